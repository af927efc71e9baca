//! Follows the addresses of objects through integer arithmetic.
//!
//! An integer *is an address* if it is a reference cast to an integer, perhaps with tags or an
//! offset. A shifted address, or the sum or difference of two, is only a number: that is how
//! tagged immediates are computed.

use rootle_contract::heap_bounds::ADDRESS_MASK;
use rustc_hash::FxHashSet;

use super::ambiguous_words;
use crate::llvm::{Opcode, Type, Value, ValueKind};
use crate::markers;

/// Bits that differ between any two far-apart addresses. A mask without them all yields no address.
const ADDRESS_BITS: i64 = 0xFFFF_FFFF << 12;
/// Bits that are the same before and after an object moves: the low three, and the top sixteen.
pub const TAG_BITS: i64 = 7 | !ADDRESS_MASK as i64;

/// The reference that `value` casts to an integer.
pub fn cast_from(value: Value) -> Option<Value> {
    let is_cast =
        matches!(value.opcode(), Opcode::PtrToInt | Opcode::PtrToAddr) || markers::is_cast(value);
    (is_cast && value.ty() == Type::word() && value.operand(0).ty().is_reference())
        .then(|| value.operand(0))
}

/// The integer that `value` casts to a reference.
pub fn cast_to_reference(value: Value) -> Option<Value> {
    let is_cast = value.is(Opcode::IntToPtr) || markers::is_cast(value);
    (is_cast && value.ty().is_reference() && value.operand(0).ty() == Type::word())
        .then(|| value.operand(0))
}

/// Whether an integer is computed in a way that no address is, as a tagged immediate is.
pub fn is_number(mut value: Value) -> bool {
    while matches!(value.opcode(), Opcode::Or | Opcode::Add | Opcode::Sub)
        && value.operand(1).is_constant()
    {
        value = value.operand(0);
    }
    match value.opcode() {
        Opcode::Shl => unshifted(value).is_none(),
        Opcode::Mul => true,
        Opcode::ZExt | Opcode::SExt => value.operand(0).ty().bits().is_some_and(|bits| bits <= 32),
        Opcode::And => value.operands().any(drops_address),
        _ => value.integer().is_some(),
    }
}

pub fn drops_address(mask: Value) -> bool {
    mask.integer().is_some_and(|mask| mask & ADDRESS_BITS != ADDRESS_BITS)
}

/// Whether `user` learns nothing from an address but its tags.
pub fn reads_only_tags(user: Value) -> bool {
    match user.opcode() {
        Opcode::And => user.operand(1).integer().is_some_and(|mask| mask & !TAG_BITS == 0),
        Opcode::LShr | Opcode::AShr => user.operand(1).integer().is_some_and(|shift| shift >= 48),
        Opcode::Trunc => user.ty().bits().is_some_and(|bits| bits <= 3),
        _ => false,
    }
}

/// The `x` of `x << n >> n` or `x >> n << n`, which only clear tags.
pub fn unshifted(outer: Value) -> Option<Value> {
    let is_left = |value: Value| match value.opcode() {
        Opcode::Shl => Some(true),
        Opcode::LShr | Opcode::AShr => Some(false),
        _ => None,
    };
    let direction = is_left(outer)?;
    let inner = outer.operand(0);
    (is_left(inner)? != direction && inner.operand(1) == outer.operand(1)).then(|| inner.operand(0))
}

/// The integers of one function that are addresses.
pub struct Addresses<'a> {
    instructions: &'a [Value],
    members: FxHashSet<Value>,
}

impl<'a> Addresses<'a> {
    /// `instructions` are in the order of [`super::cfg::Cfg::instructions`].
    pub fn new(instructions: &'a [Value]) -> Self {
        Self::with_sources(instructions, FxHashSet::default())
    }

    /// Also takes `members` for addresses.
    pub fn with_sources(instructions: &'a [Value], mut members: FxHashSet<Value>) -> Self {
        let is_immediate = |reference: Value| cast_to_reference(reference).is_some_and(is_number);
        members.extend(
            instructions.iter().filter(|&&value| {
                cast_from(value).is_some_and(|reference| !is_immediate(reference))
            }),
        );
        let mut this = Self { instructions, members };
        let mut known = 0;
        while std::mem::replace(&mut known, this.members.len()) != this.members.len() {
            for &instruction in instructions {
                if this.inputs(instruction).iter().any(|&input| this.contains(input)) {
                    this.members.insert(instruction);
                }
            }
        }
        this
    }

    pub fn contains(&self, value: Value) -> bool {
        self.members.contains(&value)
    }

    /// The addresses, in the function's order.
    pub fn members(&self) -> impl Iterator<Item = Value> {
        self.instructions.iter().copied().filter(|&value| self.contains(value))
    }

    /// The operands that make `value` an address, if any of them is one.
    pub fn inputs(&self, value: Value) -> Vec<Value> {
        if !value.ty().contains(&|part| part == Type::word()) {
            return Vec::new();
        }
        match value.opcode() {
            Opcode::Phi | Opcode::Freeze | Opcode::ExtractValue | Opcode::InsertValue => {
                value.operands().collect()
            }
            Opcode::Select => value.operands().skip(1).collect(),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => unshifted(value).into_iter().collect(),
            Opcode::And if value.operands().any(drops_address) => Vec::new(),
            Opcode::Sub if self.contains(value.operand(1)) => Vec::new(),
            Opcode::Sub => vec![value.operand(0)],
            Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor => {
                let (addresses, others): (Vec<_>, Vec<_>) =
                    value.operands().partition(|&operand| self.contains(operand));
                match addresses.len() {
                    0 => others,
                    1 => addresses,
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// The integers that may hold an address on its way to becoming a reference again, whether it
    /// was cast in this function or came from a parameter, a call or memory.
    pub fn becoming_references(&self) -> Vec<Value> {
        let mut pending: Vec<_> =
            self.instructions.iter().copied().filter_map(cast_to_reference).collect();
        // clang's atomic operations on references are on integers.
        let atomics = self
            .instructions
            .iter()
            .filter(|instruction| instruction.memory_access().is_some() && instruction.is_atomic());
        pending.extend(
            atomics.flat_map(|atomic| atomic.operands()).filter(|&operand| self.contains(operand)),
        );
        pending
            .extend(self.instructions.iter().copied().flat_map(ambiguous_words::stored_integers));
        self.leading_to(pending)
    }

    /// Those of `pending` that may hold an address, and all that may have handed it to them.
    pub fn leading_to(&self, mut pending: Vec<Value>) -> Vec<Value> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            if value.is_constant() || is_number(value) || !seen.insert(value) {
                continue;
            }
            let inputs = self.inputs(value);
            let comes_from_outside = value.is_call()
                || value.memory_access().is_some()
                || value.kind() == ValueKind::Argument;
            if !inputs.is_empty() || comes_from_outside || self.contains(value) {
                found.push(value);
            }
            pending.extend(inputs);
        }
        found
    }
}
