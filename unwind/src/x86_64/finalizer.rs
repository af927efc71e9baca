//! gcc's `__do_global_dtors_aux`, which runs a library's static destructors in `dlclose`.
//!
//! `crtbeginS.o` is built with frame pointers and without CFI, so the function is known by its code.

use crate::Register;
use crate::cfi::{CfaRule, Row, Rule};

const RBP: Register = Register(6);

pub(super) fn row(code: &[u8]) -> Option<Row> {
    // `mov rbp, rsp; je <past the call>; mov rdi, [__dso_handle]`, and a direct or indirect call.
    let is_finalizer = [12, 13].into_iter().any(|skipped: u8| {
        let start = code.len().saturating_sub(5 + usize::from(skipped));
        code[start..].starts_with(&[0x48, 0x89, 0xE5, 0x74, skipped, 0x48, 0x8B, 0x3D])
    });
    let cfa = CfaRule::Offset { register: RBP, offset: 16 };
    is_finalizer.then(|| Row::new(cfa, Rule::AtCfa(-8), vec![(RBP, Rule::AtCfa(-16))], false))
}
