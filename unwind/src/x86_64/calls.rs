//! Recognises calls.

const CALL_RELATIVE: u8 = 0xE8;
const CALL_INDIRECT: u8 = 0xFF;
const BREAKPOINT: u8 = 0xCC;
const NOP: u8 = 0x90;

pub(super) fn ends_with_call(code: &[u8]) -> bool {
    let instruction_of = |length: usize| code.len().checked_sub(length).map(|start| &code[start..]);
    (1..=8).filter_map(instruction_of).any(|instruction| match instruction {
        // A debugger's breakpoint hides the first byte of whatever was there.
        [CALL_RELATIVE, _, _, _, _] | [NOP] | [BREAKPOINT, ..] => true,
        [CALL_INDIRECT, operand @ ..] => is_one_operand(operand) && operand[0] >> 3 & 7 == 2,
        [0x0F, 0x1F, operand @ ..] => is_one_operand(operand),
        _ => false,
    })
}

/// Whether these bytes are exactly a ModR/M byte with its SIB byte and displacement.
fn is_one_operand(bytes: &[u8]) -> bool {
    let Some(modrm) = bytes.first() else {
        return false;
    };
    let (mode, memory) = (modrm >> 6, modrm & 7);
    let has_sib = mode != 3 && memory == 4;
    let base = if has_sib { bytes.get(1).map_or(0, |sib| sib & 7) } else { memory };
    let displacement = match (mode, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    bytes.len() == 1 + usize::from(has_sib) + displacement
}
