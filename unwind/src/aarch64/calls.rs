//! Recognises calls.

/// Each is a mask and the value of the masked instruction.
const CALLS: [(u32, u32); 5] = [
    (0xFC00_0000, 0x9400_0000), // bl
    (0xFFFF_FC1F, 0xD63F_0000), // blr
    (0xFEFF_F800, 0xD63F_0800), // blraa, blrab and their zero forms
    (0xFFFF_FFFF, 0xD503_201F), // nop
    (0xFFE0_001F, 0xD420_0000), // brk: a debugger's breakpoint hides whatever was there
];

pub(super) fn ends_with_call(code: &[u8]) -> bool {
    code.last_chunk().is_some_and(|&bytes| {
        let instruction = u32::from_le_bytes(bytes);
        CALLS.iter().any(|&(mask, value)| instruction & mask == value)
    })
}
