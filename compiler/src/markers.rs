//! Calls that stand for an operation while LLVM optimises, so that it cannot move or retype it.

use crate::llvm::{
    Attribute, Builder, Memory, Module, Opcode, Place, Type, TypeKind, Value, ValueKind,
};
use crate::strategy::LEAF;

const PREFIX: &str = "rootle.marker.";
const CAST: &str = "rootle.marker.cast";
/// A cast that only a calling convention or a copy asked for.
const DISGUISE: &str = "rootle.marker.cast.disguise";
const COPY: &str = "rootle.marker.memcpy";
const MOVE: &str = "rootle.marker.memmove";
const HOLD: &str = "rootle.marker.hold";
const VARIABLE: &str = "rootle.marker.variable.";
/// Takes a variable that must stay in memory, and whose type describes it.
pub const KEEP: &str = "rootle.marker.variable.keep";
/// Takes a variable all of whose words are ambiguous roots.
pub const AMBIGUOUS: &str = "rootle.marker.variable.ambiguous";
/// Takes a variable whose words are ambiguous roots where its type has no exact ones.
pub const EXPOSED: &str = "rootle.marker.variable.exposed";
/// Takes the variable of a list of pins.
pub const PIN_LIST: &str = "rootle.marker.variable.pin_list";
/// The metadata of a variable that Rootle added, to pin what it holds.
pub const PIN_SLOT: &str = "rootle.pin";
/// The metadata of a variable that is an object, and whose type says all that its allocation did.
pub const FRAME_OBJECT: &str = "rootle.object";
/// The attribute of a call that is given none of those.
pub const LENDS_NOTHING: &str = "rootle-lends-nothing";

/// Calls that write inaccessible memory keep their order with all unknown calls, and so with
/// safepoints, but do not hinder loads and stores.
fn call(
    module: &Module,
    builder: &Builder,
    name: &str,
    result: Type,
    arguments: &[Value],
    memory: Memory,
) -> Value {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let name = types.iter().fold(format!("{name} {result}"), |name, ty| format!("{name}, {ty}"));
    let function = module.function(&name).unwrap_or_else(|| {
        let function = module.add_function(&name, Type::function(result, &types));
        function.add_attribute(Place::Function, Attribute::memory(memory));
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
    call(module, builder, CAST, ty, &[value], Memory::Inaccessible)
}

/// Casts a reference to an integer that the program never sees as one.
pub fn disguise(module: &Module, builder: &Builder, reference: Value) -> Value {
    let ty = reference.ty().with_element(Type::word());
    call(module, builder, DISGUISE, ty, &[reference], Memory::Inaccessible)
}

pub fn is_disguise(value: Value) -> bool {
    value.callee_name().starts_with(DISGUISE)
}

pub fn is_marker(function: Value) -> bool {
    function.name().starts_with(PREFIX)
}

/// Whether `user` only says something about a variable, and neither reads, writes nor keeps it.
pub fn only_marks(user: Value) -> bool {
    let name = user.callee_name();
    name.starts_with(VARIABLE) || name.starts_with("llvm.lifetime.")
}

pub fn is_cast(value: Value) -> bool {
    value.callee_name().starts_with(CAST)
}

/// Whether `value` is a marker that touches no memory of the program's.
pub fn is_marker_of_values(value: Value) -> bool {
    is_cast(value) || is_hold(value) || only_marks(value)
}

/// Keeps what `reference` leads to alive until this point.
pub fn hold(module: &Module, builder: &Builder, reference: Value) {
    call(module, builder, HOLD, Type::void(), &[reference], Memory::Inaccessible);
}

pub fn is_hold(value: Value) -> bool {
    value.callee_name().starts_with(HOLD)
}

pub fn holds(module: &Module) -> Vec<Value> {
    module.calls_of(HOLD)
}

/// The same bits as a `ty`, by way of assembly that LLVM cannot see through.
pub fn opaque(builder: &Builder, value: Value, ty: Type) -> Value {
    let signature = Type::function(ty, &[value.ty()]);
    let code = Value::empty_assembly(signature, "=r,0");
    let copy = builder.call_site(signature, code, &[value], &[], None);
    ["nounwind", LEAF].into_iter().for_each(|flag| copy.add_flag(flag));
    copy
}

/// Whether the code generator may see `value` as the address of a place in the frame.
fn is_frame_address(mut value: Value) -> bool {
    while matches!(value.opcode(), Opcode::Gep | Opcode::PtrToInt | Opcode::Freeze) {
        value = value.operand(0);
    }
    // A parameter may be `byval`.
    value.is(Opcode::Alloca)
        || (value.kind() == ValueKind::Argument && value.ty() == Type::pointer())
}

/// Replaces the casts with the instructions that they stand for.
pub fn restore_casts(module: &Module) {
    for marker in module.calls_of(CAST) {
        let (builder, value, ty) = (Builder::before(marker), marker.operand(0), marker.ty());
        marker.replace_with(match (value.ty().scalar().kind(), ty.scalar().kind()) {
            // A statepoint would record it as a slot, and an invoke would lose it when it unwinds.
            _ if ty.is_reference() && is_frame_address(value) => opaque(&builder, value, ty),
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
        Memory::Arguments,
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
    call(module, &Builder::after(variable), name, Type::void(), &[variable], Memory::Inaccessible);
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
    let slot = Builder::at_start(function).alloca(ty);
    slot.set_alignment(slot.alignment().max(8));
    slot
}

/// A new stack slot that keeps alive and pins whatever its contents point into.
pub fn new_pin_slot(module: &Module, function: Value, ty: Type) -> Value {
    let slot = new_slot(function, ty);
    slot.mark(PIN_SLOT);
    mark_variable(module, AMBIGUOUS, slot);
    slot
}
