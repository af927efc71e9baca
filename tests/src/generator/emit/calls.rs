//! Calls of generated functions.

use super::builder::{Builder, compute};
use super::features::Feature::{Bundles, Closures, Packed};
use super::signatures::{Passing, Signature};
use super::types::{Reach, Type};

/// The most allocations that calls may add up to in one function. Each is a verified collection.
const COST_LIMIT: u32 = 150;

impl Builder<'_> {
    /// Calls a finished function whose result is, or holds, a value of this type.
    pub fn through_known_function(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let callee = self.affordable(|callee| callee.result.holds(wanted))?;
        let result = self.call(&callee, depth);
        Some(self.narrow(callee.result, result, wanted))
    }

    pub fn through_new_function(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let signature = self.signature(wanted.clone());
        let callee = self.new_function(signature);
        Some(self.call(&callee, depth))
    }

    pub fn call_and_observe(&mut self) {
        let known = if self.one_in(3) { self.affordable(|_| true) } else { None };
        let callee = known.unwrap_or_else(|| {
            let result = self.random_type(Reach::Anywhere);
            let signature = self.signature(result);
            self.new_function(signature)
        });
        let result = self.call(&callee, 1);
        if self.one_in(2) {
            self.pause();
        }
        self.observe(&callee.result, &result);
    }

    /// Some suitable function that is safe and cheap enough to call from here.
    fn affordable(&mut self, is_suitable: impl Fn(&Signature) -> bool) -> Option<Signature> {
        let here = &self.function;
        let callees = self.callees.iter().filter(|callee| {
            here.cost + callee.cost * here.repeats <= COST_LIMIT
                && (here.may_throw || !callee.may_throw)
                && is_suitable(callee)
        });
        let callees: Vec<_> = callees.cloned().collect();
        (!callees.is_empty()).then(|| self.pick(&callees))
    }

    fn call(&mut self, callee: &Signature, depth: u32) -> String {
        self.spend(callee.cost);
        let arguments = callee.parameters.iter();
        let arguments: Vec<_> =
            arguments.map(|(kind, passing)| self.argument(kind, *passing, depth)).collect();
        let slot =
            if callee.returns_in_memory { self.alloca(&callee.result) } else { String::new() };
        let is_indirect = self.has(Closures) && self.one_in(3);
        let target =
            if is_indirect { self.opaque("ptr", &callee.name) } else { callee.name.clone() };
        let call = callee.call(&target, &slot, &arguments) + &self.bundle(callee);
        let is_tail =
            callee.allows_tail_call() && self.function.landing.is_none() && self.one_in(4);
        // A call that returns twice needs its frame, which a tail call would say is done with.
        let result = match is_tail && !self.function.is_sealed {
            true => compute!(self, "tail call {call}"),
            false => self.invoke(call),
        };
        if callee.returns_in_memory { self.load(&callee.result, &slot) } else { result }
    }

    fn argument(&mut self, kind: &Type, passing: Passing, depth: u32) -> String {
        let depth = if self.one_in(2) { depth } else { 0 };
        let may_share = match passing {
            Passing::Value(_) | Passing::Variadic => return self.value(kind, depth),
            Passing::Address => !self.function.is_sealed,
            Passing::ByVal => kind.alignment() >= 8 && !self.has(Packed),
        };
        let variable = if may_share { self.find_address(kind) } else { None };
        variable.unwrap_or_else(|| {
            let (value, temporary) =
                (self.value(kind, depth), self.alloca(format!("{kind}, align 8")));
            self.store(kind, &value, &temporary);
            temporary
        })
    }

    fn bundle(&mut self, callee: &Signature) -> String {
        if !self.has(Bundles) || callee.is_variadic() || self.one_in(3) {
            return String::new();
        }
        let (name, node) =
            (self.pick(&["deopt", "deopt", "gc-transition"]), self.value(&Type::Node, 0));
        match name {
            "deopt" => format!(r#" [ "deopt"(i32 1, ref {node}) ]"#),
            _ => r#" [ "gc-transition"(i32 0) ]"#.into(),
        }
    }
}
