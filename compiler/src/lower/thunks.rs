//! Sends the calls that a statepoint cannot make through a thunk that it can call.
//!
//! A thunk is foreign code, so the references among a variadic call's arguments, or among the
//! operands of assembly that makes a call, are pinned there.

use rustc_hash::FxHashMap;

use crate::analysis::callee::{LEAF, is_calling_intrinsic};
use crate::llvm::{
    Attribute, Builder, CallingConvention, Layout, Module, Opcode, Place, TailKind, Type, TypeKind,
    Value,
};
use crate::target::Target;
use crate::{markers, support};

/// Everything that makes two calls need different thunks.
type Key = (Option<Value>, Type, CallingConvention, Vec<Argument>, Option<Attribute>);
/// Its type and attributes, and its value if that is written into the thunk.
type Argument = (Type, Vec<Attribute>, Option<Value>);

/// The attributes that decide how an argument is passed, and that a statepoint honours.
const PASSING: [&str; 4] = ["byval", "align", "zeroext", "signext"];
/// Those that neither a statepoint nor a thunk can pass on.
const UNPASSABLE: [&str; 3] = ["swifterror", "inalloca", "preallocated"];

pub struct Thunks<'a> {
    module: &'a Module,
    target: Target,
    made: FxHashMap<Key, Value>,
}

impl<'a> Thunks<'a> {
    pub fn new(module: &'a Module, target: Target) -> Self {
        Self { module, target, made: FxHashMap::default() }
    }

    /// Returns the call that now stands in the place of `call`.
    pub fn wrap_if_needed(&mut self, call: Value) -> Value {
        let is_in_memory = is_returned_in_memory(call.ty(), self.module.layout(), self.target);
        // The rewrite would take the callee's word for it, which may be another pipeline's workaround.
        let claims_leaf = call
            .called_function()
            .is_some_and(|callee| callee.is_declaration() && callee.has_flag(LEAF));
        let is_assembly = call.assembly().is_some();
        // The caller's slots may be found from such a register, which the thunk saves with CFI.
        let hides_frame = call.convention().destroys_frame_registers();
        if !(call.signature().is_variadic()
            || is_in_memory
            || claims_leaf
            || is_assembly
            || hides_frame)
            || !can_be_moved(call)
        {
            return call;
        }
        let mut arguments = call.arguments();
        let own = arguments.len();
        let described = arguments.iter().enumerate().map(|(index, &argument)| {
            let attributes = call.call_site_attributes(Place::Parameter(index));
            (argument.ty(), attributes, is_written_in(call, argument).then_some(argument))
        });
        let features = call.function().attribute(Place::Function, "target-features");
        let key = (
            known_callee(call),
            call.signature(),
            call.convention(),
            described.collect(),
            features,
        );
        arguments.extend(known_callee(call).is_none().then(|| call.callee()));
        let result_slot = is_in_memory.then(|| markers::new_slot(call.function(), call.ty()));
        arguments.extend(result_slot);
        let thunk = *self
            .made
            .entry(key)
            .or_insert_with(|| define(self.module, call, &arguments, is_in_memory));

        let call = call.with_own_normal_edge();
        let new = call.similar_call(thunk.value_type(), thunk, &arguments, &call.bundles());
        (0..own).map(Place::Parameter).for_each(|place| copy_passing(new, call, place));
        for name in ["statepoint-id", "deopt-lowering"] {
            call.attribute(Place::Function, name)
                .into_iter()
                .for_each(|attribute| new.add_attribute(Place::Function, attribute));
        }
        match result_slot {
            Some(slot) => {
                let builder = Builder::after(call);
                let result = builder.load(call.ty(), slot);
                builder.fill(
                    slot,
                    Type::int(8).zero(),
                    Value::word(self.module.layout().size(call.ty())),
                    8,
                );
                call.replace_with(result);
            }
            None => call.replace_with(new),
        }
        new
    }
}

/// Whether `call`, as it stands, is one that LLVM lowers rightly as a statepoint.
pub fn can_be_statepoint(call: Value) -> bool {
    can_be_moved(call) && call.assembly().is_none() && !call.signature().is_variadic()
}

fn can_be_moved(call: Value) -> bool {
    let is_unpassable = |index| {
        UNPASSABLE.iter().any(|name| call.call_attribute(Place::Parameter(index), name).is_some())
    };
    !call.is(Opcode::CallBr)
        && !is_calling_intrinsic(call)
        && !(0..call.arguments().len()).any(is_unpassable)
        && call
            .bundles()
            .iter()
            .all(|bundle| ["deopt", "gc-transition", "gc-live"].contains(&&*bundle.tag))
}

fn known_callee(call: Value) -> Option<Value> {
    call.called_function().or_else(|| call.assembly().map(|_| call.callee()))
}

/// Assembly may need an operand to be an immediate.
fn is_written_in(call: Value, argument: Value) -> bool {
    argument.is_constant() && call.assembly().is_some()
}

/// Whether LLVM may return `ty` through hidden memory, which statepoints and jumps do not allow for.
pub fn is_returned_in_memory(ty: Type, layout: Layout, target: Target) -> bool {
    const VECTOR_REGISTERS: u64 = 2;
    const VECTOR_BYTES: u64 = 16;
    /// The general and the vector registers that it surely fits in.
    fn registers(ty: Type, layout: Layout) -> Option<(u64, u64)> {
        let is_lane = |lane: Type| {
            matches!(lane.kind(), TypeKind::Pointer | TypeKind::Float)
                || matches!(lane.bits(), Some(8 | 16 | 32 | 64))
        };
        match ty.kind() {
            TypeKind::Void | TypeKind::Token => Some((0, 0)),
            TypeKind::Pointer => Some((1, 0)),
            TypeKind::Integer | TypeKind::Byte => {
                Some((layout.size(ty).div_ceil(8).next_power_of_two(), 0))
            }
            TypeKind::Float => Some((0, 1)),
            TypeKind::Vector => {
                (is_lane(ty.element()) && ty.length() > 1 && layout.store_size(ty) == VECTOR_BYTES)
                    .then_some((0, 1))
            }
            TypeKind::Struct => {
                ty.fields().into_iter().try_fold((0, 0), |(general, vector), field| {
                    registers(field, layout).map(|more| (general + more.0, vector + more.1))
                })
            }
            TypeKind::Array => registers(ty.element(), layout).map(|(general, vector)| {
                (general.saturating_mul(ty.length()), vector.saturating_mul(ty.length()))
            }),
            TypeKind::ScalableVector | TypeKind::Other => None,
        }
    }
    registers(ty, layout).is_none_or(|(general, vector)| {
        general > target.result_registers() as u64 || vector > VECTOR_REGISTERS
    })
}

/// `arguments` are those of `call`, then its callee if that is not a function, then where to put the result.
fn define(module: &Module, call: Value, arguments: &[Value], is_in_memory: bool) -> Value {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let signature = Type::function(if is_in_memory { Type::void() } else { call.ty() }, &types);
    let (thunk, builder) = support::new_function(
        module,
        &format!("rootle.call.{}", call.callee_name()),
        signature,
        Some(call.function()),
    );
    let (parameters, own) = (thunk.parameters(), call.arguments().len());
    (0..own).map(Place::Parameter).for_each(|place| copy_passing(thunk, call, place));
    if call.convention().guarantees_tail_calls() {
        // The callee may move the stack pointer by an amount that no CFI records. On x86-64 it may
        // also pop less than is expected of it, which only a variable-sized frame survives.
        support::call_leaf(module, &builder, "rootle.anchor_frame", Type::void(), &[]);
    }
    let pass = |(&parameter, &argument): (&Value, &Value)| {
        if is_written_in(call, argument) { argument } else { parameter }
    };
    let inner = builder.call_site(
        call.signature(),
        known_callee(call).unwrap_or_else(|| parameters[own]),
        &parameters[..own].iter().zip(arguments).map(pass).collect::<Vec<_>>(),
        &[],
        None,
    );
    inner.copy_call_properties(call);
    inner.set_tail_kind(TailKind::NoTail);
    inner.add_flag("nobuiltin");
    inner.remove_attribute(Place::Function, "builtin");
    if is_in_memory {
        builder.store(inner, parameters[parameters.len() - 1]);
        builder.ret(None);
    } else {
        support::return_result(&builder, inner);
    }
    thunk
}

fn copy_passing(holder: Value, call: Value, place: Place) {
    for attribute in PASSING.iter().filter_map(|name| call.call_attribute(place, name)) {
        holder.add_attribute(place, attribute);
    }
}
