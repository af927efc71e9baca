//! Calls that the rewrite leaves alone, though a collection can happen under them.

use super::{Body, Report, Rule, calls};
use crate::analysis::callee::LEAF;
use crate::llvm::{TailKind, Value, ValueKind};

/// Functions that LLVM knows as part of libc, and that call the program back.
pub const CALLING_BACK: [&str; 1] = ["qsort"];
/// Those that wait for input, for another process or for a lock.
const WAITING: [&str; 14] = [
    "__isoc99_scanf",
    "fgetc",
    "fgets",
    "flockfile",
    "fread",
    "fscanf",
    "getc",
    "getchar",
    "pclose",
    "pread",
    "read",
    "scanf",
    "system",
    "vscanf",
];

static FALSE_LEAF: Rule = Rule::error(
    "false-leaf",
    "the call has no stack map record, so a collection under it cannot find this frame's roots, and ends the process",
    "take \"gc-leaf-function\" off the call and its callee",
);

static LIBRARY_CALL: Rule = Rule::error(
    "library-call",
    "the rewrite skips the calls that LLVM knows as libc: a collection in a callback ends the process, and a wait holds up every other thread",
    "mark the call `nobuiltin` before the rewrite",
);

static MISSING_STATEPOINT: Rule = Rule::error(
    "missing-statepoint",
    "the call has no stack map record, so a collection under it cannot find this frame's roots, and ends the process",
    "run rewrite-statepoints-for-gc after every pass that adds calls; mark the call \"gc-leaf-function\" if it cannot collect",
);

pub fn check(body: &Body, report: &mut Report) {
    let Body { subject, .. } = body;
    let is_skipped = |call: &Value| {
        !call.is_statepoint()
            && (subject.calls.is_rewritten || !subject.calls.would_be_rewritten(*call))
    };
    for call in body.calls().filter(is_skipped).filter(|&call| !is_jump(call)) {
        let (rule, what) = if subject.calls.is_library_call(call) {
            let Some(danger) = library_danger(body, call) else { continue };
            (&LIBRARY_CALL, format!("is no statepoint, and it {danger}"))
        } else if !subject.calls.may_collect(call) {
            continue;
        } else if calls::has_flag(call, LEAF) {
            (&FALSE_LEAF, "is marked as a leaf, and it may collect".to_owned())
        } else {
            (&MISSING_STATEPOINT, "is no statepoint, and it may collect".to_owned())
        };
        report.add(rule, || {
            subject.finding(call, format!("{} {what}", calls::describe(call)), &[call])
        });
    }
}

/// The caller's frame is gone before the callee runs. `rootle cc` marks the calls that it will make so.
fn is_jump(call: Value) -> bool {
    call.tail_kind() == TailKind::MustTail || call.has_flag("rootle-jump")
}

fn library_danger(body: &Body, call: Value) -> Option<&'static str> {
    let name = call.callee_name();
    let is_harmless = |callback: Value| {
        callback.kind() == ValueKind::Function
            && !callback.is_declaration()
            && !body.subject.calls.collects(callback)
    };
    if CALLING_BACK.contains(&name.as_str()) && !call.arguments().into_iter().any(is_harmless) {
        Some("calls back into code that may collect")
    } else {
        (WAITING.contains(&name.as_str()) && !calls::has_flag(call, LEAF)).then_some("may block")
    }
}
