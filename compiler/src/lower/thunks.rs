//! Sends the calls that a statepoint cannot make through a thunk that it can call.
//!
//! A thunk is foreign code, so the references among a variadic call's arguments are pinned there.

use rustc_hash::FxHashMap;

use crate::analysis::callee::LEAF;
use crate::llvm::{
    Attribute, Builder, CallingConvention, Layout, Module, Place, TailKind, Type, TypeKind, Value,
};
use crate::target::Target;
use crate::{markers, support};

/// Everything that makes two calls need different thunks.
type Key = (Option<Value>, Type, CallingConvention, Vec<(Type, Vec<Attribute>)>, Option<Attribute>);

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
        if !call.signature().is_variadic() && !is_in_memory && !claims_leaf {
            return call;
        }
        let mut arguments = call.arguments();
        let own = arguments.len();
        let described = arguments.iter().enumerate().map(|(index, argument)| {
            (argument.ty(), call.call_site_attributes(Place::Parameter(index)))
        });
        let features = call.function().attribute(Place::Function, "target-features");
        let key = (
            call.called_function(),
            call.signature(),
            call.convention(),
            described.collect(),
            features,
        );
        arguments.extend(call.called_function().is_none().then(|| call.callee()));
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

/// LLVM returns a large aggregate through hidden memory, which statepoints and jumps do not allow for.
pub fn is_returned_in_memory(ty: Type, layout: Layout, target: Target) -> bool {
    fn count(ty: Type, test: &impl Fn(Type) -> bool) -> u64 {
        match ty.kind() {
            TypeKind::Struct => ty.fields().into_iter().map(|field| count(field, test)).sum(),
            TypeKind::Array => ty.length() * count(ty.element(), test),
            _ => test(ty).into(),
        }
    }
    let is_integer =
        |ty: Type| ty.kind() == TypeKind::Pointer || ty.bits().is_some_and(|bits| bits <= 64);
    let is_wide = ty.is_sized() && layout.size(ty) > 32;
    let (integers, others) = (count(ty, &is_integer), count(ty, &|ty| !is_integer(ty)));
    is_wide
        || integers > target.result_registers() as u64
        || (ty.is_aggregate() && others > 0 && integers + others > 2)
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
    let inner = builder.call_site(
        call.signature(),
        call.called_function().unwrap_or_else(|| parameters[own]),
        &parameters[..own],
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

/// Copies the attributes that decide how an argument is passed.
fn copy_passing(holder: Value, call: Value, place: Place) {
    for attribute in ["byval", "align", "zeroext", "signext"]
        .iter()
        .filter_map(|name| call.call_attribute(place, name))
    {
        holder.add_attribute(place, attribute);
    }
}
