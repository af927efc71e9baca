//! Plans for registered code go with it, and no others do.

use std::cell::Cell;

use rootle_unwind::{
    Annotation, Annotator, CallSite, ReturnAddress, UnwindError, Unwinder, x86_64,
};

const FUNCTION_BYTES: usize = 2048;

/// Each note is the number of plans that had been made before.
#[derive(Default)]
struct Counter(Cell<usize>);

impl Annotator for Counter {
    type Note = usize;
    type Error = UnwindError;

    fn annotate(&self, _: &CallSite<'_>) -> Result<Annotation<usize>, UnwindError> {
        let note = self.0.replace(self.0.get() + 1);
        Ok(Annotation { note, needs_detail: false, may_resize_arguments: false })
    }
}

struct Function {
    code: Vec<u8>,
    eh_frame: Vec<u8>,
}

impl Function {
    fn new() -> Self {
        let code = vec![0x90; FUNCTION_BYTES];
        // Version 1, with absolute addresses. The CFA is rsp + 8, just above the return address.
        let cie = [16, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1, 0, 0];
        let [start, length] =
            [code.as_ptr().expose_provenance(), code.len()].map(usize::to_le_bytes);
        Self { eh_frame: [&cie[..], &[20, 0, 0, 0, 24, 0, 0, 0], &start, &length].concat(), code }
    }

    fn register(&self, unwinder: &mut Unwinder<Counter>) {
        // SAFETY: the functions outlive the unwinder.
        unsafe { unwinder.register_eh_frame(&raw const *self.eh_frame) }.unwrap();
    }

    fn note(&self, unwinder: &Unwinder<Counter>, offset: usize) -> Option<usize> {
        let address = ReturnAddress(self.code.as_ptr().addr() + offset);
        unwinder.session().call_site(address).ok().map(|(_, &note)| note)
    }
}

#[test]
fn other_plans_outlast_code_that_comes_and_goes() {
    let (stays, passes) = (Function::new(), Function::new());
    let mut unwinder = Unwinder::isolated(&x86_64::ARCHITECTURE, Counter::default());
    stays.register(&mut unwinder);
    assert_eq!(stays.note(&unwinder, 1), Some(0));
    // Enough plans go for the table to be compacted more than once.
    for _ in 0..8 {
        passes.register(&mut unwinder);
        let before = unwinder.annotator().0.get();
        for offset in 1..=500 {
            assert_eq!(passes.note(&unwinder, offset), Some(before + offset - 1));
            assert_eq!(passes.note(&unwinder, 1), Some(before));
        }
        unwinder.annotator_for(|_| Some(vec![passes.code.as_ptr().addr()]));
        assert_eq!(passes.note(&unwinder, 1), Some(before + 500));
        assert!(unwinder.unregister_eh_frame(passes.eh_frame.as_ptr()));
        assert_eq!(passes.note(&unwinder, 1), None);
        assert_eq!(stays.note(&unwinder, 1), Some(0));
    }
    unwinder.annotator_for(|_| None);
    assert_ne!(stays.note(&unwinder, 1), Some(0));
}
