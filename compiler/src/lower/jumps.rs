//! Keeps tail calls as jumps. A statepoint is never one, so these become leaves: the caller's
//! frame is gone before the callee runs, and has nothing to report.

use rustc_hash::{FxHashMap, FxHashSet};

use super::thunks::is_returned_in_memory;
use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::{LEAF, returns_twice};
use crate::llvm::{
    Attribute, Block, Builder, CallingConvention, Layout, Module, Opcode, Place, TailKind, Type,
    TypeKind, Value,
};
use crate::support;
use crate::target::Target;

/// Marks a call that has no stack map record, and so must not return to its caller.
const JUMP: &str = "rootle-jump";
const FLOAT_REGISTERS: usize = 8;

/// `is_wary`: LLVM has failed on the function, so only the jumps that it must make are kept.
pub fn choose(
    function: Value,
    safepoints: &Safepoints,
    layout: Layout,
    target: Target,
    is_wary: bool,
) {
    let calls = function.calls();
    let may_jump = !calls.iter().any(|&call| returns_twice(call))
        && function
            .attribute(Place::Function, "disable-tail-calls")
            .is_none_or(|disabled| disabled.as_text() != "true");
    for call in calls {
        if may_jump
            && (!is_wary || call.convention().guarantees_tail_calls())
            && call.tail_kind() == TailKind::Tail
            && safepoints.contains(call)
            && is_last(call)
            && !is_returned_in_memory(call.ty(), layout, target)
            && fits(call, function, target)
        {
            call.add_flag(JUMP);
        }
    }
}

/// Where the callee pops its arguments, its tail calls move the caller's stack pointer. No CFI
/// says by how much, so the caller's frame must not be found from it.
pub fn anchor_frame(module: &Module, function: Value) {
    let may_shift =
        |call: &Value| call.convention().guarantees_tail_calls() && !call.has_flag(LEAF);
    if let Some(call) = function.calls().into_iter().find(may_shift) {
        support::call_leaf(
            module,
            &Builder::before(call),
            "rootle.anchor_frame",
            Type::void(),
            &[],
        );
    }
}

pub fn is_jump(call: Value) -> bool {
    call.tail_kind() == TailKind::MustTail || call.has_flag(JUMP)
}

/// Makes the chosen calls `musttail`, so that the code generator cannot quietly decline. It needs no
/// equal prototypes for that, but the verifier does, so this comes after all other passes.
pub fn force(module: &Module) {
    for function in module.definitions() {
        let mut bypassed = FxHashMap::<Block, FxHashSet<Block>>::default();
        for call in function.calls().into_iter().filter(|call| call.has_flag(JUMP)) {
            call.set_tail_kind(TailKind::MustTail);
            let block = call.block();
            let exit = block.terminator();
            block
                .successors()
                .into_iter()
                .for_each(|next| _ = bypassed.entry(next).or_default().insert(block));
            let builder = Builder::before(exit);
            let between: Vec<_> = std::iter::successors(call.next(), |next| next.next()).collect();
            if function.value_type().result() == Type::void() {
                _ = builder.ret(None)
            } else {
                support::return_result(&builder, call)
            }
            // All that followed only passed the result on, perhaps member by member.
            between.into_iter().for_each(Value::discard);
        }
        // LLVM 22 leaves out the stack arguments of `musttail` here, where `tail` is as binding.
        for call in function.calls().into_iter().filter(|&call| is_jump(call)) {
            if call.convention().guarantees_tail_calls() {
                call.set_tail_kind(TailKind::Tail);
                function.remove_attribute(Place::Function, "disable-tail-calls");
            }
        }
        // LLVM would check a signed return address against the moved stack pointer, and fault.
        if may_move_stack_pointer(function) {
            function.add_attribute(Place::Function, Attribute::text("sign-return-address", "none"));
        }
        for (block, gone) in bypassed {
            block.map_phi_predecessors(|from| (!gone.contains(&from)).then_some(from));
        }
    }
}

/// Whether `function` may return or jump with the stack pointer elsewhere than it found it.
fn may_move_stack_pointer(function: Value) -> bool {
    const SURELY_IN_REGISTERS: usize = 8;
    let may_use_stack = |values: Vec<Value>| {
        let is_small = |ty: Type| {
            matches!(ty.kind(), TypeKind::Pointer | TypeKind::Float)
                || ty.bits().is_some_and(|bits| bits <= 64)
        };
        values.len() > SURELY_IN_REGISTERS || !values.iter().all(|value| is_small(value.ty()))
    };
    let may_grow =
        |call: Value| call.tail_kind() != TailKind::None && may_use_stack(call.arguments());
    let mut calls = function.calls().into_iter().filter(|call| call.is(Opcode::Call));
    let is_copied = |index| function.attribute(Place::Parameter(index), "byval").is_some();
    let has_copies = (0..function.parameters().len()).any(is_copied);
    function.function_convention().guarantees_tail_calls()
        && (may_use_stack(function.parameters()) || has_copies || calls.any(may_grow))
}

/// Whether nothing follows `call` but returning its result, perhaps in a shared block.
fn is_last(call: Value) -> bool {
    let Some(mut exit) = call.next() else { return false };
    let mut result = exit.operands().next();
    if exit.is(Opcode::Branch) && exit.condition().is_none() {
        exit = call.block().successors()[0].start();
        result = exit.operands().next();
        if let Some(phi) = result.filter(|&phi| phi.is(Opcode::Phi) && phi.block() == exit.block())
        {
            result = phi
                .incoming()
                .into_iter()
                .find(|&(_, from)| from == call.block())
                .map(|(value, _)| value);
        }
    }
    exit.is(Opcode::Return) && result.is_none_or(|result| result == call)
}

/// Whether `call` surely passes all its arguments in the usual registers.
pub fn passes_in_registers(call: Value, target: Target) -> bool {
    let arguments = call.arguments();
    let count = |test: fn(Type) -> bool| arguments.iter().filter(|it| test(it.ty())).count();
    let (integers, floats) = (count(is_integer), count(|ty| ty.kind() == TypeKind::Float));
    is_usual(call.convention())
        && !has_special_parameters(call, arguments.len())
        && integers + floats == arguments.len()
        && integers <= target.argument_registers()
        && floats <= FLOAT_REGISTERS
}

fn is_usual(convention: CallingConvention) -> bool {
    [CallingConvention::C, CallingConvention::FAST].contains(&convention)
}

fn is_integer(ty: Type) -> bool {
    ty.kind() == TypeKind::Pointer || ty.bits().is_some_and(|bits| bits <= 64)
}

fn has_special_parameters(holder: Value, count: usize) -> bool {
    const SPECIAL: &str =
        "byval sret inalloca preallocated nest inreg swifterror swiftself swiftasync";
    let has = |index, name| holder.attribute(Place::Parameter(index), name).is_some();
    (0..count).any(|index| SPECIAL.split(' ').any(|name| has(index, name)))
}

/// Whether the code generator is sure to manage the jump.
fn fits(call: Value, caller: Value, target: Target) -> bool {
    let (convention, arguments) = (call.convention(), call.arguments());
    let extends_alike = ["zeroext", "signext"].iter().all(|name| {
        caller.attribute(Place::Result, name).is_none()
            || call.call_attribute(Place::Result, name).is_some()
    });
    // The runtime's messages and backtraces should name the function that called it.
    let is_plain = !call.callee_name().starts_with("rootle")
        && call.assembly().is_none()
        && !call.callee().is_intrinsic()
        && call.bundles().is_empty()
        && !call.has_flag("statepoint-id")
        && !call.signature().is_variadic()
        && !caller.value_type().is_variadic()
        && !has_special_parameters(call, arguments.len())
        && !has_special_parameters(caller, caller.parameters().len());
    if !is_plain || !extends_alike {
        return false;
    }
    if convention.guarantees_tail_calls() {
        return convention == caller.function_convention();
    }
    let result = call.ty();
    let is_scalar =
        |ty: Type| is_integer(ty) || matches!(ty.kind(), TypeKind::Void | TypeKind::Float);
    passes_in_registers(call, target)
        && is_usual(caller.function_convention())
        && (is_scalar(result)
            || (result.kind() == TypeKind::Struct
                && result.fields().len() <= 2
                && result.fields().into_iter().all(is_scalar)))
}
