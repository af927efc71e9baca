//! Calls that stand for an operation while LLVM optimises, so that it cannot move or retype it.

use super::analysis::callee::LEAF;
use crate::llvm::{Attribute, Builder, Module, Opcode, Place, Type, TypeKind, Value};

const CAST: &str = "rootle.marker.cast";
const COPY: &str = "rootle.marker.memcpy";
const MOVE: &str = "rootle.marker.memmove";
/// Takes an alloca that must stay in memory, and whose type describes it.
pub const KEEP: &str = "rootle.marker.keep";
/// Takes an alloca all of whose words are ambiguous roots.
pub const AMBIGUOUS: &str = "rootle.marker.ambiguous";
/// Takes the alloca of a list of pins.
pub const PIN_LIST: &str = "rootle.marker.pin_list";

/// Values of the `memory` attribute. Calls that write inaccessible memory keep their order with
/// all unknown calls, and so with safepoints, but do not hinder loads and stores.
const ARGUMENT_MEMORY: u64 = 0b0011;
const INACCESSIBLE_MEMORY: u64 = 0b1100;

fn call(
    module: &Module,
    builder: &Builder,
    name: &str,
    result: Type,
    arguments: &[Value],
    memory: u64,
) -> Value {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let name = types.iter().fold(format!("{name} {result}"), |name, ty| format!("{name}, {ty}"));
    let function = module.function(&name).unwrap_or_else(|| {
        let function = module.add_function(&name, Type::function(result, &types));
        function.add_attribute(Place::Function, Attribute::number("memory", memory));
        ["nounwind", "willreturn", "nofree", "nocallback", LEAF]
            .into_iter()
            .for_each(|flag| function.add_flag(flag));
        // The inliner should not charge for a call that will become at most an instruction.
        function.add_attribute(Place::Function, Attribute::text("call-inline-cost", "5"));
        function
    });
    builder.call(function, arguments)
}

/// Casts to or from a reference, at this very point.
pub fn cast(module: &Module, builder: &Builder, value: Value, ty: Type) -> Value {
    call(module, builder, CAST, ty, &[value], INACCESSIBLE_MEMORY)
}

pub fn is_cast(value: Value) -> bool {
    value.callee_name().starts_with(CAST)
}

pub fn casts(module: &Module) -> Vec<Value> {
    module.calls_of(CAST)
}

/// Replaces the casts with the instructions that they stand for.
pub fn restore_casts(module: &Module) {
    for marker in casts(module) {
        let (builder, value, ty) = (Builder::before(marker), marker.operand(0), marker.ty());
        marker.replace_with(match (value.ty().scalar().kind(), ty.scalar().kind()) {
            (TypeKind::Pointer, TypeKind::Pointer) => {
                builder.cast(Opcode::AddrSpaceCast, value, ty)
            }
            (TypeKind::Pointer, _) => builder.cast(Opcode::PtrToInt, value, ty),
            _ => builder.cast(Opcode::IntToPtr, value, ty),
        });
    }
}

/// Replaces an `llvm.memcpy` or `llvm.memmove`, which LLVM would turn into integer loads and stores.
pub fn hide_copy(module: &Module, copy: Value) {
    let name = if copy.callee_name().starts_with("llvm.memmove") { MOVE } else { COPY };
    let marker = call(
        module,
        &Builder::before(copy),
        name,
        Type::void(),
        &copy.arguments()[..3],
        ARGUMENT_MEMORY,
    );
    copy_alignments(marker, copy);
    copy.erase();
}

pub fn is_copy(value: Value) -> bool {
    let name = value.callee_name();
    name.starts_with(COPY) || name.starts_with(MOVE)
}

pub fn restore_copies(module: &Module) {
    for (name, intrinsic) in [(COPY, "llvm.memcpy"), (MOVE, "llvm.memmove")] {
        for marker in module.calls_of(name) {
            let [to, from, bytes] = [0, 1, 2].map(|index| marker.operand(index));
            copy_alignments(
                build_copy(module, &Builder::before(marker), intrinsic, to, from, bytes),
                marker,
            );
            marker.erase();
        }
    }
}

/// Calls `llvm.memcpy` or `llvm.memmove`.
pub fn build_copy(
    module: &Module,
    builder: &Builder,
    intrinsic: &str,
    to: Value,
    from: Value,
    bytes: Value,
) -> Value {
    builder.call(
        module.intrinsic(intrinsic, &[to.ty(), from.ty(), bytes.ty()]),
        &[to, from, bytes, Type::int(1).zero()],
    )
}

fn copy_alignments(new: Value, old: Value) {
    for place in [Place::Parameter(0), Place::Parameter(1)] {
        old.attribute(place, "align")
            .into_iter()
            .for_each(|alignment| new.add_attribute(place, alignment));
    }
}

/// Lets `variable` escape, so that it stays in memory and any call may change it. `name` says why.
pub fn mark_variable(module: &Module, name: &str, variable: Value) {
    call(module, &Builder::after(variable), name, Type::void(), &[variable], INACCESSIBLE_MEMORY);
}

/// Removes the markers called `name`, and returns the variables that they took.
pub fn take_marked(module: &Module, name: &str) -> Vec<Value> {
    let take = |marker: Value| {
        let variable = marker.operand(0);
        marker.erase();
        variable
    };
    module.calls_of(name).into_iter().map(take).collect()
}

/// A new stack slot in `function`.
pub fn new_slot(function: Value, ty: Type) -> Value {
    let slot = Builder::before(function.entry().start()).alloca(ty);
    slot.set_alignment(slot.alignment().max(8));
    slot
}

/// A new stack slot that keeps alive and pins whatever its contents point into.
pub fn new_pin_slot(module: &Module, function: Value, ty: Type) -> Value {
    let slot = new_slot(function, ty);
    mark_variable(module, AMBIGUOUS, slot);
    slot
}
