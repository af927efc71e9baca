//! The instructions of AArch64 that reach static TLS.

use object::LittleEndian as LE;
use object::elf::{
    R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, Rela64,
};

const MOVZ_SHIFTED_BY_16: u32 = 0xd2a0_0000;
const MOVK: u32 = 0xf280_0000;
const DESTINATION: u32 = 0x1f;

pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { std::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, nomem)) };
    pointer
}

/// Applies a relocation at `place` in `file`, for a variable at `offset` from the thread pointer.
/// An `adrp` and an `ldr` of one register become a `movz` and a `movk`.
pub fn relax(file: &mut [u8], place: usize, relocation: &Rela64<LE>, offset: i64) -> Option<()> {
    let offset = u32::try_from(offset).ok()?;
    let (opcode, half) = match relocation.r_type(LE, false) {
        R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 => (MOVZ_SHIFTED_BY_16, offset >> 16),
        R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC => (MOVK, offset & 0xffff),
        _ => return None,
    };
    let instruction = file.get_mut(place..)?.first_chunk_mut()?;
    *instruction =
        (opcode | half << 5 | u32::from_le_bytes(*instruction) & DESTINATION).to_le_bytes();
    Some(())
}
