//! Allocators that mislead the optimiser or the rewrite.

use super::{Body, Finding, Report, Rule, Subject, calls};
use crate::analysis::pointers::origin;
use crate::llvm::{Opcode, Place, Value, ValueKind};

/// In the `memory` attribute: the bit for reading memory that is neither an argument's nor inaccessible.
/// LLVM 21 put `errno` before it, and allocators either read both or neither.
const READS_OTHER_MEMORY: u64 = 0b0101_0000;

static ALLOCATOR_ATTRIBUTES: Rule = Rule::error(
    "allocator-attributes",
    "LLVM may then delete or delay stores that the collector reads while it allocates",
    "declare the allocator with no `noalias` and no `memory`, `readnone` or `inaccessiblememonly`",
);

static DERIVED_OBJECT: Rule = Rule::error(
    "derived-object",
    "the rewrite takes the new object for a pointer into the one before it, or cannot find its base and makes invalid IR",
    "keep the cursor an integer, in a \"gc-leaf-function\" call that is inlined after the rewrite",
);

pub fn check_declarations(subject: &Subject, report: &mut Report) {
    let is_allocator = |function: &Value| {
        function.is_declaration()
            && function.value_type().result().is_reference()
            && function.name().contains("alloc")
    };
    for allocator in subject.module.functions().into_iter().filter(is_allocator) {
        let mut holders = [allocator].into_iter().chain(allocator.callers());
        if let Some(attribute) = holders.find_map(misleading_attribute) {
            report.add(&ALLOCATOR_ATTRIBUTES, || {
                Finding::new(format!("the allocator `{}` {attribute}", allocator.name()))
            });
        }
    }
}

fn misleading_attribute(holder: Value) -> Option<&'static str> {
    if holder.attribute(Place::Result, "noalias").is_some() {
        return Some("returns `noalias`");
    }
    let memory = holder.attribute(Place::Function, "memory")?;
    (memory.as_number() & READS_OTHER_MEMORY == 0).then_some("claims not to read the heap")
}

/// Whether `value` is loaded from a global that is then given `value` plus a size.
pub fn is_cursor(value: Value) -> bool {
    if !value.is(Opcode::Load) || origin(value.operand(0)).kind() != ValueKind::GlobalVariable {
        return false;
    }
    let is_stored_back = |sum: &Value| {
        sum.users().into_iter().any(|user| user.memory_access() == Some((value.operand(0), *sum)))
    };
    let sums: Vec<_> = value
        .users()
        .into_iter()
        .filter(|it| matches!(it.opcode(), Opcode::Add | Opcode::Gep))
        .collect();
    // A counter is never used as an address.
    let is_pointer = |it: &Value| {
        it.ty().is_reference()
            || it.users().iter().any(|user| user.is(Opcode::IntToPtr) && user.ty().is_reference())
    };
    sums.iter().any(is_stored_back) && sums.iter().chain([&value]).any(is_pointer)
}

pub fn check_cursor(body: &Body, report: &mut Report) {
    let is_rewritten = body.subject.calls.is_rewritten;
    for &value in body.instructions.iter().filter(|value| value.ty().is_reference()) {
        let is_held = || body.crossings.crossed_by(value).is_some();
        let what = if is_cursor(value)
            && body.calls().any(|call| calls::target_name(call).contains("alloc"))
        {
            "an inline allocator's cursor is a reference"
        } else if !is_rewritten && value.is(Opcode::AddrSpaceCast) && is_held() {
            "a reference that is held across a safepoint is made by `addrspacecast`"
        } else {
            continue;
        };
        report.add(&DERIVED_OBJECT, || body.subject.finding(value, what, &[value]));
    }
}
