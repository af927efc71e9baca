//! Which values may carry the bits of a reference, whatever their type.
//!
//! Programs and LLVM both move references as integers, doubles, bytes and plain pointers, whole or
//! in pieces. So a value is a mere number only when the way it was computed proves that.

use rustc_hash::FxHashMap;

use super::addresses::{cast_to_reference, is_number};
use super::call_graph::is_entry_point;
use super::callee::Callee;
use super::flow::{Flow, flow};
use super::library;
use super::pointers::{accesses, derivations, origin, variable_type};
use super::runs::{WORD, has_roots};
use super::type_tags;
use crate::llvm::{Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::markers;

/// What a value may hold. Each asks for all that the one before does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bits {
    /// No part of a reference.
    Number,
    /// An address that the program holds as an integer. That is no root, but storing it in an
    /// object needs a barrier.
    Integer,
    /// Part or all of a pointer that another frame answers for. Memory that is given it becomes a root.
    Lent,
    /// Part or all of a reference that is being copied. It must be pinned across a safepoint.
    Copied,
}

pub struct Provenance {
    layout: Layout,
    values: FxHashMap<Value, Bits>,
    /// Each load and store of a variable that nothing else can reach, with that variable.
    private: FxHashMap<Value, Value>,
    /// What each such variable has been given.
    contents: FxHashMap<Value, Bits>,
}

impl Provenance {
    pub fn new(module: &Module, whole_program: bool) -> Self {
        let mut this = Self {
            layout: module.layout(),
            values: FxHashMap::default(),
            private: FxHashMap::default(),
            contents: FxHashMap::default(),
        };
        let mut pending = Vec::new();
        for function in module.definitions() {
            let instructions = function.instructions();
            for &variable in instructions.iter().filter(|&&it| is_private(it, module.layout())) {
                this.private.extend(accesses(variable).into_iter().map(|it| (it, variable)));
            }
            if !function.is_exact_definition() || is_entry_point(function, whole_program) {
                let parameters = function.parameters().into_iter();
                pending.extend(parameters.map(|it| (it, this.received(it.ty()))));
            }
            pending.extend(instructions.into_iter().map(|it| (it, this.produced(it))));
            pending.retain(|&(_, bits)| bits > Bits::Number);
            this.spread(&mut pending);
        }
        this
    }

    /// For a value with references in its type, this is about its other members.
    pub fn of(&self, value: Value) -> Bits {
        self.values.get(&value).copied().unwrap_or(Bits::Number)
    }

    /// What a store or an atomic instruction puts in memory.
    pub fn stored_by(&self, store: Value, value: Value) -> Bits {
        match self.of(value) {
            _ if is_reference(value) => Bits::Copied,
            _ if has_number_tag(store) => Bits::Number,
            // clang's atomic operations on references are on integers.
            Bits::Integer if store.memory_access().is_some() && store.is_atomic() => Bits::Lent,
            bits => bits,
        }
    }

    /// The variable that a load or store uses, if nothing else can reach it.
    pub fn private_variable(&self, access: Value) -> Option<Value> {
        self.private.get(&access).copied()
    }

    fn spread(&mut self, pending: &mut Vec<(Value, Bits)>) {
        while let Some((value, bits)) = pending.pop() {
            let known = self.values.entry(value).or_insert(Bits::Number);
            if bits <= *known || value.ty().scalar().bits() == Some(1) {
                continue;
            }
            *known = bits;
            for user in value.users() {
                self.pass_on(value, bits, user, pending);
            }
        }
    }

    fn pass_on(&mut self, value: Value, bits: Bits, user: Value, to: &mut Vec<(Value, Bits)>) {
        match user.opcode() {
            Opcode::Store if user.operand(0) == value => {
                let Some(variable) = self.private_variable(user) else { return };
                let known = self.contents.entry(variable).or_insert(Bits::Number);
                if bits > *known {
                    *known = bits;
                    let loads = accesses(variable).into_iter().filter(|it| it.is(Opcode::Load));
                    to.extend(loads.map(|load| (load, bits)));
                }
            }
            Opcode::Return => to.extend(user.function().callers().into_iter().map(|it| (it, bits))),
            Opcode::Call | Opcode::Invoke
                if user.called_function().is_some_and(|it| !it.is_declaration()) =>
            {
                let passed = user.callee().parameters().into_iter().zip(user.arguments());
                to.extend(passed.filter(|pair| pair.1 == value).map(|pair| (pair.0, bits)));
            }
            _ if flow(user, value) == Flow::Ends => {}
            Opcode::Add | Opcode::Sub if user.operand(1).is_constant() => {
                to.push((user, Bits::Integer))
            }
            Opcode::IntToPtr => to.push((user, bits.max(Bits::Lent))),
            _ => to.push((user, bits)),
        }
    }

    /// What a parameter may get from another module.
    fn received(&self, ty: Type) -> Bits {
        let is_integer = |part: Type| {
            matches!(part.kind(), TypeKind::Integer | TypeKind::Float)
                && self.layout.store_size(part) >= WORD
        };
        if is_integer(ty) { Bits::Integer } else { Bits::Lent }
    }

    /// What an instruction may yield whatever its operands carry.
    fn produced(&self, instruction: Value) -> Bits {
        let ty = instruction.ty();
        if ty.scalar().is_reference() {
            return if is_reference(instruction) { Bits::Copied } else { Bits::Number };
        }
        if let Some(reference) = cast_operand(instruction) {
            return match ty.scalar().kind() {
                _ if !is_reference(reference) => Bits::Number,
                _ if markers::is_disguise(instruction) => Bits::Copied,
                TypeKind::Pointer => Bits::Lent,
                _ => Bits::Integer,
            };
        }
        match instruction.opcode() {
            _ if !ty.is_sized() => Bits::Number,
            Opcode::Load => {
                let is_proven = has_number_tag(instruction)
                    || is_constant_memory(instruction.operand(0))
                    || self.private.contains_key(&instruction);
                if is_proven { Bits::Number } else { Bits::Copied }
            }
            Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg => Bits::Copied,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => returned_by(instruction),
            Opcode::Other if ty.scalar().bits() != Some(1) => Bits::Copied,
            _ => Bits::Number,
        }
    }
}

/// Whether a value has references in its type, and is not a constant or an immediate.
pub fn is_reference(value: Value) -> bool {
    value.ty().holds_references()
        && !value.is_constant()
        && !cast_to_reference(value).is_some_and(is_number)
}

pub fn is_constant_memory(pointer: Value) -> bool {
    let variable = origin(pointer);
    variable.kind() == ValueKind::GlobalVariable && variable.is_read_only()
}

fn has_number_tag(access: Value) -> bool {
    access.metadata("tbaa").is_some_and(type_tags::is_number)
}

/// The reference, or vector of them, that `value` casts to something else.
fn cast_operand(value: Value) -> Option<Value> {
    let is_cast = markers::is_cast(value)
        || matches!(
            value.opcode(),
            Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::AddrSpaceCast | Opcode::BitCast
        );
    is_cast.then(|| value.operand(0)).filter(|operand| operand.ty().scalar().is_reference())
}

fn returned_by(call: Value) -> Bits {
    let is_pointer = |argument: &Value| argument.ty().scalar().kind() == TypeKind::Pointer;
    match call.called_function() {
        Some(callee) if callee.is_intrinsic() => {
            let may_load = !is_pointer(&call) || callee.name().starts_with("llvm.masked.");
            let loads = may_load && call.arguments().iter().any(is_pointer);
            if loads { Bits::Copied } else { Bits::Number }
        }
        _ if matches!(Callee::of(call), Callee::Defined(_)) => Bits::Number,
        _ if library::argument_pointed_into(call).is_some() && is_pointer(&call) => Bits::Lent,
        Some(callee) if library::borrowing(call).is_some() || library::is_pure(callee) => {
            Bits::Number
        }
        // Of the runtime's results, only references refer to the heap without holding it.
        Some(callee) if callee.name().starts_with("rootle_") && !is_pointer(&call) => Bits::Number,
        Some(callee) if callee.name() == "rootle_pin" => Bits::Number,
        _ => Bits::Lent,
    }
}

/// Whether `value` is a variable with no roots that only loads and stores use, as at `-O0`.
fn is_private(value: Value, layout: Layout) -> bool {
    let is_harmless = |pointer: Value, user: Value| match user.opcode() {
        Opcode::Load | Opcode::Gep => true,
        Opcode::Store => user.operand(0) != pointer,
        _ => markers::only_marks(user),
    };
    value.is(Opcode::Alloca)
        && variable_type(value).is_some_and(|ty| !has_roots(ty, layout))
        && derivations(value)
            .into_iter()
            .all(|pointer| pointer.users().into_iter().all(|user| is_harmless(pointer, user)))
}
