//! Mixes values, and what they refer to, into the checksum that a program prints.

use super::builder::{Builder, compute, perform};
use super::types::{I64, Type};

/// Of a longer vector, only this many lanes are read.
const OBSERVED_LANES: usize = 3;

impl Builder<'_> {
    pub fn observe(&mut self, kind: &Type, value: &str) {
        let (observer, argument) = match kind {
            Type::Integer(_) | Type::Bytes(_) | Type::Float(..) => {
                ("integer(i64", self.digest(kind, value))
            }
            Type::Static | Type::Pinned | Type::Word | Type::Borrowed => {
                ("integer(i64", compute!(self, "load i64, {kind} {value}"))
            }
            Type::Code => {
                let node = self.value(&Type::Node, 0);
                self.spend(1);
                ("integer(i64", self.invoke(format!("i64 {value}(ref {node}, i64 7)")))
            }
            Type::Tag => ("integer(i64", self.read_tag(value)),
            Type::Tagged => {
                let tag = self.mask_address(value);
                self.observe(&Type::Tag, &tag);
                let payload = self.immediate_bits(value);
                self.observe(&I64, &payload);
                ("node(ref", self.untag(value))
            }
            Type::Node => ("node(ref", value.to_owned()),
            Type::Slot => ("node(ref", compute!(self, "load ref, ref {value}")),
            Type::Far(distance) => ("node(ref", self.bring_back(value, distance)),
            Type::Array => ("array(ref", value.to_owned()),
            Type::Vector(..) | Type::Row(..) | Type::Struct(_) | Type::Packed(_) => {
                let mut members: Vec<_> = kind.members().into_iter().enumerate().collect();
                self.random.shuffle(&mut members);
                if matches!(kind, Type::Vector(..)) {
                    members.truncate(OBSERVED_LANES);
                }
                for (index, member) in members {
                    self.removable("", |this| {
                        let part = this.extract(kind, value, index);
                        this.observe(&member, &part);
                    });
                }
                return;
            }
        };
        perform!(self, "call void @observe_{observer} {argument})");
    }
}
