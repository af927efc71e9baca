//! Backtraces name functions, files, lines and inlined frames.

use std::hint::black_box;

use rootle_unwind::elf::SourceFrame;
use rootle_unwind::{CodeAddress, Symbolizer, Unwinder, with_registers};

#[inline(never)]
fn backtrace() -> Vec<CodeAddress> {
    let unwinder = Unwinder::new(());
    // SAFETY: the frames are this thread's.
    with_registers(|start| unsafe { unwinder.session().backtrace(start) }).unwrap()
}

#[inline(always)]
fn inlined() -> (Vec<CodeAddress>, u32) {
    (backtrace(), line!())
}

#[inline(never)]
fn outer() -> ((Vec<CodeAddress>, u32), u32) {
    black_box((inlined(), line!()))
}

#[inline(never)]
fn recurse(depth: usize) -> Vec<CodeAddress> {
    black_box(if depth == 0 { backtrace() } else { recurse(depth - 1) })
}

#[test]
fn an_inlined_function_comes_before_the_one_that_has_the_frame() {
    let ((addresses, inner_line), outer_line) = outer();
    let mut symbolizer = Symbolizer::new();
    let is = |frame: &SourceFrame, name| frame.function.as_ref().is_some_and(|f| f.ends_with(name));
    let mut sites = addresses.iter().map(|&address| symbolizer.frames(address));
    let frames = sites.find(|frames| frames.iter().any(|frame| is(frame, "::outer"))).unwrap();
    let [inner, outer] = &frames[..] else { panic!("{frames:#?}") };
    assert!(is(inner, "backtraces::inlined"), "{inner}");
    assert!(inner.file.as_ref().unwrap().ends_with(file!()), "{inner}");
    assert_eq!((inner.line, outer.line), (Some(inner_line), Some(outer_line)));
}

#[test]
fn a_run_of_one_frame_is_printed_once() {
    let text = Symbolizer::new().format_backtrace(&recurse(100));
    assert!(text.contains("\n  ... and 99 more of the same\n"), "{text}");
}

#[test]
fn a_library_without_debug_information_is_named_by_its_symbols() {
    let address = CodeAddress::Interrupted(libc::qsort as *const () as usize);
    let text = Symbolizer::new().describe(address);
    assert!(text.starts_with("qsort (") && text.contains("/libc.so.6+0x"), "{text}");
}
