//! Inline tests that tell most values from references, so that the runtime is seldom called.

use rootle_contract::heap_bounds::{ADDRESS_MASK, TOP_BYTE};

use crate::analysis::runs::WORD;
use crate::llvm::{Builder, Module, Opcode, Predicate, Type, TypeKind, Value};
use crate::support;

/// A wider value is left to the runtime.
const TESTED_BYTES: u64 = 64;

pub struct AddressTests<'a> {
    pub module: &'a Module,
    pub builder: &'a Builder,
}

impl AddressTests<'_> {
    /// Whether `value`, stored at `alignment`, may be or complete a reference. `None` if there is no quick test.
    pub fn may_refer(&self, value: Value, alignment: u32) -> Option<Value> {
        let (builder, ty) = (self.builder, value.ty());
        let bytes = self.module.layout().store_size(ty);
        let is_whole =
            |bits: u32| u64::from(bits) == 8 * self.module.layout().store_size(ty.scalar());
        let bits = match ty.scalar().kind() {
            _ if ty.is_scalable() || bytes > TESTED_BYTES => return None,
            TypeKind::Pointer => builder.address(value),
            TypeKind::Integer if !ty.scalar().bits().is_some_and(is_whole) => return None,
            TypeKind::Integer | TypeKind::Float | TypeKind::Byte => value,
            _ => return None,
        };
        let bytes = self.module.layout().store_size(bits.ty());
        let as_lanes = |lane: Type, count| {
            builder.cast(Opcode::BitCast, bits, if count == 1 { lane } else { lane.vector(count) })
        };
        let lanes = if bytes.is_multiple_of(WORD) && u64::from(alignment) >= WORD {
            self.is_in_heap(self.untagged(as_lanes(Type::word(), bytes / WORD)))
        } else if bytes > 1 && bytes.is_power_of_two() && u64::from(alignment) >= bytes {
            // Only one of its bytes can be the top one of an aligned word's address.
            let whole = as_lanes(Type::int(8 * bytes as u32), 1);
            let shift = whole.ty().constant(8 * (TOP_BYTE as i64 % bytes as i64));
            self.is_top_byte(
                builder.resize(builder.binary(Opcode::LShr, whole, shift), Type::int(8)),
            )
        } else {
            self.is_top_byte(as_lanes(Type::int(8), bytes))
        };
        Some(self.any(lanes))
    }

    pub fn is_in_heap(&self, addresses: Value) -> Value {
        let [start, bytes] =
            ["rootle.heap_start", "rootle.heap_bytes"].map(|it| self.bound(it, addresses));
        self.builder.compare(
            Predicate::Ult,
            self.builder.binary(Opcode::Sub, addresses, start),
            bytes,
        )
    }

    fn is_top_byte(&self, bytes: Value) -> Value {
        let [first, span] = ["rootle.top_first", "rootle.top_span"].map(|it| self.bound(it, bytes));
        self.builder.compare(Predicate::Ule, self.builder.binary(Opcode::Sub, bytes, first), span)
    }

    fn untagged(&self, words: Value) -> Value {
        self.builder.binary(
            Opcode::And,
            words,
            self.builder.splat(Value::word(ADDRESS_MASK), words.ty()),
        )
    }

    /// A field of the heap's bounds, in as many lanes as `like` has.
    fn bound(&self, name: &str, like: Value) -> Value {
        let bound = support::call_leaf(self.module, self.builder, name, like.ty().scalar(), &[]);
        self.builder.splat(bound, like.ty())
    }

    /// What is stored may be poison, on which no branch may depend.
    fn any(&self, flags: Value) -> Value {
        let flags = self.builder.freeze(flags);
        if !flags.ty().is_vector() {
            return flags;
        }
        let bits = self.builder.cast(Opcode::BitCast, flags, Type::int(flags.ty().length() as u32));
        self.builder.compare(Predicate::Ne, bits, bits.ty().zero())
    }
}
