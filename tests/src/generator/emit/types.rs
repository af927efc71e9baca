//! The types of a generated program's values.

use fastrand::Rng;
use std::fmt;

/// No reference of any of these types is null; only the fields of heap objects may be.
#[derive(Clone, PartialEq, Debug)]
pub enum Type {
    Integer,
    Float,
    /// A `%Node` in the heap.
    Node,
    /// An `%Array` in the heap, of at least [`MIN_ARRAY_LENGTH`] nodes.
    Array,
    /// Points at an integer inside a node.
    Word,
    /// Points at a reference inside a node or an array.
    Slot,
    /// A node's address plus or minus the named global, so far outside its object.
    Far(&'static str),
    /// An LLVM vector of nodes or of words.
    Vector(Box<Type>, usize),
    /// An LLVM array.
    Row(Box<Type>, usize),
    Struct(Vec<Type>),
}

pub const MIN_ARRAY_LENGTH: usize = 4;

/// What a random type may be made of.
#[derive(Clone, Copy)]
pub struct Allowed {
    pub interior: bool,
    pub vectors: bool,
    pub nesting: u32,
}

impl Type {
    /// Never `Far`, which must stay within its function.
    pub fn random(random: &mut Rng, allowed: Allowed) -> Self {
        let inner = Allowed { nesting: allowed.nesting.saturating_sub(1), ..allowed };
        match random.u8(..14) {
            0 => Self::Integer,
            1 => Self::Float,
            2 => Self::Array,
            3 | 4 if allowed.interior => Self::Word,
            5 if allowed.interior => Self::Slot,
            6 | 7 if allowed.vectors => {
                let lane = if allowed.interior && random.bool() { Self::Word } else { Self::Node };
                Self::Vector(lane.into(), 2 << random.u8(..2))
            }
            8 if allowed.nesting > 0 => Self::Row(Self::random(random, inner).into(), 2),
            9 | 10 if allowed.nesting > 0 => {
                Self::Struct((0..random.u8(1..4)).map(|_| Self::random(random, inner)).collect())
            }
            _ => Self::Node,
        }
    }

    /// The members of a vector, row or struct; none for the other types.
    pub fn members(&self) -> Vec<Type> {
        match self {
            Self::Vector(member, count) | Self::Row(member, count) => {
                vec![(**member).clone(); *count]
            }
            Self::Struct(members) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether `wanted` is this type or a member of it, at any depth.
    pub fn holds(&self, wanted: &Type) -> bool {
        self == wanted || self.members().iter().any(|member| member.holds(wanted))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer => write!(out, "i64"),
            Self::Float => write!(out, "double"),
            Self::Node | Self::Array | Self::Word | Self::Slot | Self::Far(_) => write!(out, "ref"),
            Self::Vector(lane, count) => write!(out, "<{count} x {lane}>"),
            Self::Row(member, count) => write!(out, "[{count} x {member}]"),
            Self::Struct(members) => {
                let members: Vec<_> = members.iter().map(Type::to_string).collect();
                write!(out, "{{ {} }}", members.join(", "))
            }
        }
    }
}
