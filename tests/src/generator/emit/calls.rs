//! Signatures, and calls of the functions written so far.

use super::builder::Builder;
use super::features::Features;
use super::types::Type;
use fastrand::Rng;

/// The most allocations that calls may add up to in one function. Each is a verified collection.
const COST_LIMIT: u32 = 150;

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    /// The address of a variable of the caller.
    Address,
    /// A copy in the stack's argument area.
    ByVal,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub convention: &'static str,
    /// The first is always a node, by value.
    pub parameters: Vec<(Type, Passing)>,
    pub result: Type,
    pub cost: u32,
}

impl Signature {
    pub fn random(random: &mut Rng, features: Features, name: String) -> Self {
        if features.callbacks && random.u8(..3) == 0 {
            return Self::procedure(name);
        }
        let mut parameters = vec![(Type::Node, Passing::Value)];
        // Enough, now and then, that some go on the stack on every architecture.
        let count = if random.u8(..6) == 0 { 9 } else { random.u8(..4) };
        for _ in 0..count {
            let mut allowed = features.types();
            allowed.nesting = allowed.nesting.min(1);
            let kind = Type::random(random, allowed);
            let passing = match random.u8(..5) {
                0 => Passing::Address,
                1 | 2 if matches!(kind, Type::Struct(_)) => Passing::ByVal,
                _ => Passing::Value,
            };
            parameters.push((kind, passing));
        }
        let result = Type::random(random, features.types());
        // LLVM's conventions that preserve more registers go wrong, with no collector at all, when
        // an exception passes or when a result takes one of those registers.
        let may_preserve =
            !features.exceptions && matches!(result, Type::Node | Type::Word | Type::Integer);
        let convention = match random.u8(..8) {
            0 => "fastcc",
            1 => "tailcc",
            2 | 3 if may_preserve => "preserve_mostcc",
            _ => "ccc",
        };
        Self { name, convention, parameters, result, cost: 0 }
    }

    /// What foreign code can call: two nodes in, one out.
    pub fn procedure(name: String) -> Self {
        let parameters = vec![(Type::Node, Passing::Value); 2];
        Self { name, convention: "ccc", parameters, result: Type::Node, cost: 0 }
    }

    pub fn is_procedure(&self) -> bool {
        let model = Self::procedure(String::new());
        (self.convention, &self.parameters, &self.result)
            == (model.convention, &model.parameters, &model.result)
    }

    /// The text that follows `call` or `define`, given a name or value for each parameter.
    pub fn apply(&self, operands: &[String]) -> String {
        let operands =
            self.parameters.iter().zip(operands).map(|((kind, passing), operand)| match passing {
                Passing::Value => format!("{kind} {operand}"),
                Passing::Address => format!("ptr {operand}"),
                Passing::ByVal => format!("ptr byval({kind}) {operand}"),
            });
        let operands: Vec<_> = operands.collect();
        format!("{} {} {}({})", self.convention, self.result, self.name, operands.join(", "))
    }
}

impl Builder<'_> {
    /// Some suitable function that is cheap enough to call from here.
    pub fn affordable(&mut self, is_suitable: impl Fn(&Signature) -> bool) -> Option<Signature> {
        let callees = self
            .callees
            .iter()
            .filter(|callee| self.cost + callee.cost * self.repeats <= COST_LIMIT);
        let callees: Vec<_> = callees.filter(|callee| is_suitable(callee)).collect();
        (!callees.is_empty()).then(|| self.pick(&callees).clone())
    }

    /// Calls a function whose result is, or holds, a value of this type.
    pub fn call_returning(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let callee = self.affordable(|callee| callee.result.holds(wanted))?;
        let (mut value, mut kind) = (self.call(&callee, depth), callee.result);
        while kind != *wanted {
            let (index, member) = self.member_holding(&kind, wanted);
            (value, kind) = (self.extract(&kind, &value, index), member);
        }
        Some(value)
    }

    pub fn call(&mut self, callee: &Signature, depth: u32) -> String {
        self.spend(callee.cost);
        let arguments = callee.parameters.iter().map(|(kind, passing)| {
            let depth = if self.one_in(2) { depth } else { 0 };
            match passing {
                Passing::Value => self.value(kind, depth),
                Passing::Address | Passing::ByVal => self.find_address(kind).unwrap_or_else(|| {
                    let (value, temporary) = (self.value(kind, depth), self.alloca(kind));
                    self.perform(format!("store {kind} {value}, ptr {temporary}"));
                    temporary
                }),
            }
        });
        let arguments: Vec<_> = arguments.collect();
        self.invoke(callee.apply(&arguments))
    }
}
