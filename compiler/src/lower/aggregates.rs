//! Splits struct and array values that hold references, which the rewrite would not relocate.
//!
//! Each is taken apart where it is made, and put together again just before each use.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::analysis::callee::is_settled_safepoint;
use crate::analysis::cfg::Cfg;
use crate::job::Job;
use crate::llvm::{Builder, Opcode, TailKind, Type, Value};
use crate::strategy;

/// A value, in pieces none of which is an aggregate that holds references.
#[derive(Clone)]
enum Parts {
    Whole(Value),
    Members(Vec<Parts>),
}

fn needs_splitting(ty: Type) -> bool {
    ty.is_aggregate() && ty.holds_references()
}

impl Parts {
    /// Makes each piece of a value of type `ty` with `make`.
    fn new(ty: Type, make: &mut impl FnMut(Type) -> Value) -> Self {
        if needs_splitting(ty) {
            Self::Members(ty.members().into_iter().map(|member| Self::new(member, make)).collect())
        } else {
            Self::Whole(make(ty))
        }
    }

    fn of(builder: &Builder, value: Value) -> Self {
        if !needs_splitting(value.ty()) {
            return Self::Whole(value);
        }
        Self::Members(
            (0..value.ty().members().len())
                .map(|index| Self::of(builder, builder.extract(value, index)))
                .collect(),
        )
    }

    fn pieces(&self) -> Vec<Value> {
        match self {
            Self::Whole(value) => vec![*value],
            Self::Members(members) => members.iter().flat_map(Self::pieces).collect(),
        }
    }

    fn join(&self, builder: &Builder, ty: Type) -> Value {
        match self {
            Self::Whole(value) => *value,
            Self::Members(members) => builder.aggregate(
                ty,
                members.iter().zip(ty.members()).map(|(member, ty)| member.join(builder, ty)),
            ),
        }
    }

    fn get(&self, builder: &Builder, path: &[u32]) -> Self {
        match (self, path) {
            (_, []) => self.clone(),
            (Self::Members(members), [index, rest @ ..]) => {
                members[*index as usize].get(builder, rest)
            }
            (Self::Whole(value), [index, rest @ ..]) => {
                Self::Whole(builder.extract(*value, *index as usize)).get(builder, rest)
            }
        }
    }

    fn set(&mut self, builder: &Builder, path: &[u32], new: Self) {
        match (&mut *self, path) {
            (_, []) => *self = new,
            (Self::Members(members), [index, rest @ ..]) => {
                members[*index as usize].set(builder, rest, new)
            }
            (Self::Whole(value), [index, rest @ ..]) => {
                let mut member = Self::Whole(builder.extract(*value, *index as usize));
                member.set(builder, rest, new);
                *value = builder.with_member(*value, member.pieces()[0], *index);
            }
        }
    }
}

pub fn split(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().for_each(split_in);
    Ok(())
}

fn split_in(function: Value) {
    let parameters = function.parameters();
    if !parameters.iter().chain(&function.instructions()).any(|value| needs_splitting(value.ty()))
        || !function.calls().into_iter().any(is_settled_safepoint)
    {
        return;
    }
    function
        .calls()
        .into_iter()
        .filter(|call| needs_splitting(call.ty()))
        .for_each(|call| _ = call.with_own_normal_edge());
    let instructions = Cfg::new(function).instructions();
    let mut splitter = Splitter::default();
    for parameter in parameters.into_iter().filter(|parameter| needs_splitting(parameter.ty())) {
        splitter.parts.insert(parameter, Parts::of(&Builder::after(parameter), parameter));
    }
    instructions.into_iter().for_each(|instruction| splitter.visit(instruction));
    splitter.finish();
}

#[derive(Default)]
struct Splitter {
    parts: FxHashMap<Value, Parts>,
    replaced: Vec<Value>,
}

impl Splitter {
    /// Constants are folded, so `builder` makes no instruction here.
    fn parts_of(&self, builder: &Builder, value: Value) -> Parts {
        self.parts.get(&value).cloned().unwrap_or_else(|| {
            Parts::of(
                builder,
                if value.is_constant() || !needs_splitting(value.ty()) {
                    value
                } else {
                    value.ty().poison()
                },
            )
        })
    }

    fn visit(&mut self, instruction: Value) {
        let ty = instruction.ty();
        if !needs_splitting(ty)
            && !instruction.operands().any(|operand| needs_splitting(operand.ty()))
        {
            return;
        }
        let builder = Builder::before(instruction);
        let operand = |index| self.parts_of(&builder, instruction.operand(index));
        let parts = match instruction.opcode() {
            Opcode::Phi => Parts::new(ty, &mut |ty| builder.phi(ty)),
            Opcode::ExtractValue => match self.parts.get(&instruction.operand(0)) {
                Some(whole) => whole.get(&builder, &instruction.indices()),
                None => operand(0).get(&builder, &instruction.indices()),
            },
            Opcode::InsertValue => {
                let mut parts = operand(0);
                parts.set(&builder, &instruction.indices(), operand(1));
                parts
            }
            Opcode::Select => {
                let mut pairs = operand(1).pieces().into_iter().zip(operand(2).pieces());
                Parts::new(ty, &mut |ty| {
                    pairs.next().map_or(ty.poison(), |(then, otherwise)| {
                        builder.select(instruction.operand(0), then, otherwise)
                    })
                })
            }
            Opcode::Freeze => {
                let mut pieces = operand(0).pieces().into_iter();
                Parts::new(ty, &mut |ty| builder.freeze(pieces.next().unwrap_or(ty.poison())))
            }
            _ => return self.visit_opaque(&builder, instruction),
        };
        if let Parts::Whole(value) = parts {
            instruction.replace_uses_with(value);
        } else {
            self.parts.insert(instruction, parts);
        }
        self.replaced.push(instruction);
    }

    /// Loads, stores, calls and returns keep their whole values.
    fn visit_opaque(&mut self, builder: &Builder, instruction: Value) {
        for (index, operand) in instruction.operands().enumerate().collect::<Vec<_>>() {
            instruction.set_operand(
                index,
                self.parts.get(&operand).map_or(operand, |parts| parts.join(builder, operand.ty())),
            );
        }
        if needs_splitting(instruction.ty()) {
            // Nothing may come between a `musttail` call and its return.
            let is_returned = instruction.tail_kind() == TailKind::MustTail;
            let parts = if is_returned || instruction.is(Opcode::CallBr) {
                Parts::Whole(instruction)
            } else {
                Parts::of(&Builder::after(instruction), instruction)
            };
            self.parts.insert(instruction, parts);
        }
    }

    fn finish(self) {
        for &phi in self.replaced.iter().filter(|value| value.is(Opcode::Phi)) {
            let (builder, pieces) = (Builder::before(phi), self.parts[&phi].pieces());
            for (value, from) in phi.incoming() {
                let parts = self.parts_of(&builder, value);
                pieces
                    .iter()
                    .zip(parts.pieces())
                    .for_each(|(piece, value)| piece.add_incoming(value, from));
            }
        }
        self.replaced.iter().for_each(|old| old.replace_uses_with(old.ty().poison()));
        self.replaced.into_iter().for_each(Value::erase);
    }
}
