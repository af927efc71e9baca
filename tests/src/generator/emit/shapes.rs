//! Draws random types.

use super::builder::Builder;
use super::features::Feature::*;
use super::types::{I64, Reach, Type};

/// Well within the 64 words that `ref_words` describes.
const SIZE_LIMIT: usize = 160;

impl Builder<'_> {
    /// A type whose values may travel at least as far as `reach`.
    pub fn random_type(&mut self, reach: Reach) -> Type {
        loop {
            let kind = self.nested_type(2);
            if kind.reach() >= reach && (1..=SIZE_LIMIT).contains(&kind.size()) {
                return kind;
            }
        }
    }

    /// A vector or an aggregate that has `member` among its members, if the program may have one.
    pub fn type_around(&mut self, member: &Type) -> Option<Type> {
        let whole = if self.has(Vectors) && member.is_lane() && self.one_in(2) {
            self.vector_of(member.clone())
        } else if self.has(Aggregates) {
            self.aggregate_of(member.clone(), 0)
        } else {
            return None;
        };
        (whole.size() <= SIZE_LIMIT).then_some(whole)
    }

    pub fn integer_type(&mut self) -> Type {
        Type::Integer(self.pick(&[1, 7, 8, 16, 24, 32, 48, 64, 65, 128, 128, 200]))
    }

    pub fn float_type(&mut self) -> Type {
        let (name, bits) = self.pick(&[
            ("half", 16),
            ("bfloat", 16),
            ("float", 32),
            ("double", 64),
            ("fp128", 128),
            if self.is_x86() { ("x86_fp80", 80) } else { ("double", 64) },
        ]);
        Type::Float(name, bits)
    }

    fn nested_type(&mut self, nesting: u32) -> Type {
        match self.random.u8(..10) {
            0..4 if nesting > 0 && self.has(Aggregates) => {
                let member = self.nested_type(nesting - 1);
                self.aggregate_of(member, nesting - 1)
            }
            4 | 5 if self.has(Vectors) => {
                let lane = Some(self.scalar_type()).filter(Type::is_lane);
                self.vector_of(lane.unwrap_or(Type::Node))
            }
            _ => self.scalar_type(),
        }
    }

    fn scalar_type(&mut self) -> Type {
        loop {
            return match self.random.u8(..32) {
                0..6 => Type::Node,
                6 => Type::Array,
                7 | 8 => Type::Word,
                9 => Type::Slot,
                10 => I64,
                11 => Type::Float("double", 64),
                12..16 if self.has(Numbers) => self.integer_type(),
                16..19 if self.has(Numbers) => self.float_type(),
                19 if self.has(Numbers) => Type::Bytes(self.pick(&[8, 16, 32, 64, 128])),
                20 if self.has(Numbers) => Type::Static,
                21..24 if self.has(Closures) => Type::Code,
                24 | 25 if self.has(Tags) => Type::Tagged,
                26 | 27 if self.has(Tags) => Type::Tag,
                28 | 29 if self.has(Casts) => Type::Pinned,
                30 | 31 if self.has(StackObjects) => Type::Borrowed,
                _ => continue,
            };
        }
    }

    fn vector_of(&mut self, lane: Type) -> Type {
        Type::Vector(lane.into(), self.pick(&[1, 2, 2, 2, 3, 4, 4, 8]))
    }

    fn aggregate_of(&mut self, member: Type, nesting: u32) -> Type {
        if self.one_in(4) {
            return Type::Row(member.into(), self.pick(&[1, 2, 2, 3]));
        }
        let others = self.pick(&[0, 1, 1, 1, 2, 2, 4]);
        let mut members: Vec<_> = (0..others).map(|_| self.nested_type(nesting)).collect();
        if self.one_in(12) {
            members.push(self.pick(&[Type::Struct(Vec::new()), Type::Row(Type::Node.into(), 0)]));
        }
        members.push(member);
        self.random.shuffle(&mut members);
        if self.has(Packed) && self.one_in(2) {
            Type::Packed(members)
        } else {
            Type::Struct(members)
        }
    }
}
