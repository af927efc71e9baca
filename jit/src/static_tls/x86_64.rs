//! The instructions of x86-64 that reach static TLS.

use object::LittleEndian as LE;
use object::elf::{R_X86_64_GOTTPOFF, R_X86_64_TPOFF32, Rela64};

const REX_W: u8 = 0x48;
const REX_R: u8 = 0x04;
const REX_B: u8 = 0x01;
const MOV_FROM_MEMORY: u8 = 0x8b;
const ADD_FROM_MEMORY: u8 = 0x03;
const MOV_IMMEDIATE: u8 = 0xc7;
const ADD_IMMEDIATE: u8 = 0x81;
const REGISTER_DIRECT: u8 = 0xc0;

pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the psABI keeps the thread pointer's own value in the word that it points at.
    unsafe { std::arch::asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly)) };
    pointer
}

/// Applies a relocation at `place` in `file`, for a variable at `offset` from the thread pointer.
pub fn relax(file: &mut [u8], place: usize, relocation: &Rela64<LE>, offset: i64) -> Option<()> {
    let value = match relocation.r_type(LE, false) {
        R_X86_64_TPOFF32 => offset + relocation.r_addend.get(LE),
        R_X86_64_GOTTPOFF => {
            let [prefix, opcode, operands] = file.get_mut(..place)?.last_chunk_mut()?;
            *opcode = match (*prefix & !REX_R, *opcode) {
                (REX_W, MOV_FROM_MEMORY) => MOV_IMMEDIATE,
                (REX_W, ADD_FROM_MEMORY) => ADD_IMMEDIATE,
                _ => return None,
            };
            // The register moves from the `reg` field to the `r/m` field.
            *prefix = if *prefix & REX_R == 0 { REX_W } else { REX_W | REX_B };
            *operands = REGISTER_DIRECT | *operands >> 3 & 7;
            offset
        }
        _ => return None,
    };
    *file.get_mut(place..)?.first_chunk_mut()? = i32::try_from(value).ok()?.to_le_bytes();
    Some(())
}
