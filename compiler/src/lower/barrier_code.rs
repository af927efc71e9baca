//! The code of a barrier, for each kind of write and of destination.

use rootle_contract::barrier::LINE_BYTES;

use super::address_tests::AddressTests;
use crate::analysis::runs::WORD;
use crate::analysis::writes::{Contents, Length, Write};
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};
use crate::support;

/// A copy of up to this many bytes is read back and tested inline.
const SHORT_COPY: u64 = 4 * WORD;

/// Where a write may land, of the places that matter for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Heap,
    /// In the heap, or in memory that the runtime must be told about. The write is seldom of a reference.
    Anywhere,
    /// The same, for a reference.
    AnywhereSurely,
}

/// Builds what follows one instruction.
pub struct Barrier<'a> {
    pub module: &'a Module,
    pub builder: &'a Builder,
    pub instruction: Value,
}

impl Barrier<'_> {
    pub fn add(&self, Write { address, contents, .. }: Write, destination: Destination) {
        let builder = self.builder;
        match contents {
            Contents::Value(value, alignment) => {
                self.after_value(address, value, alignment, None, destination)
            }
            Contents::Lanes { lanes, .. }
                if destination == Destination::Heap && !address.ty().is_vector() =>
            {
                self.after_value(address, lanes, 1, None, destination)
            }
            Contents::Lanes { lanes, mask } => {
                let size = self.module.layout().store_size(lanes.ty().element());
                for lane in 0..lanes.ty().length() {
                    let place = if address.ty().is_vector() {
                        builder.freeze(builder.plain_pointer(builder.lane(address, lane)))
                    } else {
                        builder.offset(address, Value::word(lane * size))
                    };
                    let (value, is_enabled) = (builder.lane(lanes, lane), builder.lane(mask, lane));
                    self.after_value(
                        place,
                        builder.freeze(value),
                        1,
                        Some(is_enabled),
                        destination,
                    );
                }
            }
            Contents::Range(length, alignment) => {
                self.after_range(address, self.bytes(length), alignment, destination)
            }
        }
    }

    fn bytes(&self, length: Length) -> Value {
        let argument = |index| self.builder.resize(self.instruction.operand(index), Type::word());
        match length {
            Length::Fixed(bytes) => Value::word(bytes),
            Length::Argument(index) => argument(index),
            Length::Scaled(index, size) => {
                self.builder.binary(Opcode::Mul, argument(index), Value::word(size))
            }
            Length::Product(count, size) => {
                self.builder.binary(Opcode::Mul, argument(count), argument(size))
            }
        }
    }

    fn after_value(
        &self,
        address: Value,
        value: Value,
        alignment: u32,
        is_enabled: Option<Value>,
        destination: Destination,
    ) {
        let (builder, ty) = (self.builder, value.ty());
        let tests = AddressTests { module: self.module, builder };
        let bytes = self.size_of(ty);
        let word = match ty.kind() {
            _ if u64::from(alignment) < WORD && !ty.is_reference() => None,
            TypeKind::Pointer => Some(builder.address(value)),
            _ => (ty == Type::word()).then_some(value),
        };
        match (destination, word) {
            (Destination::Heap, Some(word)) => self.mark_line(builder.address(address), Some(word)),
            (Destination::Heap, None) => self.after_range(address, bytes, alignment, destination),
            (Destination::AnywhereSurely, Some(word)) => {
                let slot = builder.address(address);
                let may_refer = tests.may_refer(word, alignment).expect("a word has a test");
                self.call(
                    "rootle.barrier_anywhere",
                    &[slot, word, may_refer, tests.is_in_heap(slot)],
                );
            }
            _ => {
                let may_refer = tests.may_refer(value, alignment);
                let both = may_refer
                    .zip(is_enabled)
                    .map(|(one, other)| builder.binary(Opcode::And, one, other));
                match both.or(may_refer).or(is_enabled) {
                    Some(test) => self
                        .call("rootle.remember_if", &[test, builder.plain_pointer(address), bytes]),
                    None => support::remember_range(self.module, builder, address, bytes),
                }
            }
        }
    }

    fn size_of(&self, ty: Type) -> Value {
        let least = Value::word(self.module.layout().store_size(ty));
        if !ty.is_scalable() {
            return least;
        }
        let scale = self.builder.call(self.module.intrinsic("llvm.vscale", &[Type::word()]), &[]);
        self.builder.binary(Opcode::Mul, scale, least)
    }

    fn after_range(&self, start: Value, bytes: Value, alignment: u32, destination: Destination) {
        let builder = self.builder;
        match (bytes.integer().map(|bytes| bytes as u64), destination) {
            (Some(0), _) => {}
            (Some(bytes), Destination::Heap) if bytes <= LINE_BYTES as u64 => {
                let first = builder.address(start);
                self.mark_line(first, None);
                if bytes > alignment.into() {
                    self.mark_line(
                        builder.binary(Opcode::Add, first, Value::word(bytes - 1)),
                        None,
                    );
                }
            }
            (Some(bytes @ ..=SHORT_COPY), _)
                if bytes.is_multiple_of(WORD) && u64::from(alignment) >= WORD =>
            {
                let tests = AddressTests { module: self.module, builder };
                let test = |offset| {
                    tests.may_refer(
                        builder.load(Type::word(), builder.field(start, offset)),
                        alignment,
                    )
                };
                let any = (0..bytes).step_by(WORD as usize).filter_map(test);
                let any = any
                    .reduce(|one, other| builder.binary(Opcode::Or, one, other))
                    .expect("there is a word");
                self.call(
                    "rootle.remember_if",
                    &[any, builder.plain_pointer(start), Value::word(bytes)],
                );
            }
            _ => support::remember_range(self.module, builder, start, bytes),
        }
    }

    fn mark_line(&self, slot: Value, value: Option<Value>) {
        let is_known = Type::int(1).constant(value.is_some().into());
        self.call("rootle.barrier", &[slot, value.unwrap_or(Value::word(0)), is_known]);
    }

    fn call(&self, name: &str, arguments: &[Value]) {
        support::call_leaf(self.module, self.builder, name, Type::void(), arguments);
    }
}
