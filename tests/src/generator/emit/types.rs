//! The types of a generated program's values, and how they lie in memory.

use std::fmt;

/// No pointer of any of these types is null, bar `Tag`; the fields of heap objects may be.
#[derive(Clone, PartialEq, Debug)]
pub enum Type {
    Integer(u32),
    /// A number in LLVM 23's byte type.
    Bytes(u32),
    /// Its name, and its width.
    Float(&'static str, u32),
    /// A plain pointer to a constant integer.
    Static,
    /// A function from a node and an integer to an integer.
    Code,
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
    /// A node with tag bits, or an immediate.
    Tagged,
    /// What is left of a `Tagged` when a mask has cleared its address.
    Tag,
    /// A `Word` cast to a plain pointer.
    Pinned,
    /// Points at an integer in a node, in a frame or in a constant.
    Borrowed,
    Vector(Box<Type>, usize),
    /// An LLVM array.
    Row(Box<Type>, usize),
    Struct(Vec<Type>),
    Packed(Vec<Type>),
}

pub const I64: Type = Type::Integer(64);
pub const MIN_ARRAY_LENGTH: usize = 4;

/// How far a value may travel from the instruction that made it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Registers,
    /// To memory and to callees, until its function returns.
    Frame,
    Anywhere,
}

impl Type {
    /// The members of a vector, row or struct; none for the other types.
    pub fn members(&self) -> Vec<Type> {
        match self {
            Self::Vector(member, count) | Self::Row(member, count) => {
                vec![(**member).clone(); *count]
            }
            Self::Struct(members) | Self::Packed(members) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether `wanted` is this type or a member of it, at any depth.
    pub fn holds(&self, wanted: &Type) -> bool {
        self == wanted || self.members().iter().any(|member| member.holds(wanted))
    }

    pub fn reach(&self) -> Reach {
        match self {
            Self::Far(_) => Reach::Registers,
            Self::Pinned | Self::Borrowed => Reach::Frame,
            _ => self.members().iter().map(Self::reach).min().unwrap_or(Reach::Anywhere),
        }
    }

    pub fn is_reference(&self) -> bool {
        self.to_string() == "ref"
    }

    /// Whether it is a pointer or an `i64`.
    pub fn is_word(&self) -> bool {
        matches!(self.to_string().as_str(), "ref" | "ptr" | "i64")
    }

    /// Whether a vector may be made of it.
    pub fn is_lane(&self) -> bool {
        let is_number = matches!(
            self,
            Self::Integer(8 | 16 | 32 | 64) | Self::Bytes(8 | 64) | Self::Float(_, 32 | 64)
        );
        is_number || self.is_word()
    }

    /// The bytes from one such value to the next, on both architectures.
    pub fn size(&self) -> usize {
        match self {
            Self::Integer(bits) | Self::Bytes(bits) | Self::Float(_, bits) => {
                (bits.div_ceil(8) as usize).next_power_of_two()
            }
            Self::Vector(lane, count) => (lane.size() * count).next_power_of_two(),
            Self::Row(..) | Self::Struct(_) | Self::Packed(_) => {
                let last = self.placed_members().pop();
                let end = last.map_or(0, |(offset, member)| offset + member.size());
                end.next_multiple_of(self.alignment())
            }
            _ => 8,
        }
    }

    pub fn alignment(&self) -> usize {
        match self {
            Self::Vector(..) => self.size(),
            Self::Row(member, _) => member.alignment(),
            Self::Struct(members) => members.iter().map(Self::alignment).max().unwrap_or(1),
            Self::Packed(_) => 1,
            _ => self.size().min(16),
        }
    }

    /// The offset of each reference and each pinned pointer, with its type.
    pub fn heap_pointers(&self) -> Vec<(usize, Type)> {
        if self.is_reference() || *self == Self::Pinned {
            return vec![(0, self.clone())];
        }
        let within = |(start, member): (usize, Type)| {
            member.heap_pointers().into_iter().map(move |(offset, kind)| (start + offset, kind))
        };
        self.placed_members().into_iter().flat_map(within).collect()
    }

    fn placed_members(&self) -> Vec<(usize, Type)> {
        let mut end = 0_usize;
        let place = |member: Type| {
            let alignment = if matches!(self, Self::Packed(_)) { 1 } else { member.alignment() };
            let offset = end.next_multiple_of(alignment);
            end = offset + member.size();
            (offset, member)
        };
        self.members().into_iter().map(place).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |members: &[Type]| members.iter().map(Type::to_string).collect::<Vec<_>>();
        match self {
            Self::Integer(bits) => write!(out, "i{bits}"),
            Self::Bytes(bits) => write!(out, "b{bits}"),
            Self::Float(name, _) => write!(out, "{name}"),
            Self::Static | Self::Code | Self::Pinned => write!(out, "ptr"),
            Self::Vector(lane, count) => write!(out, "<{count} x {lane}>"),
            Self::Row(member, count) => write!(out, "[{count} x {member}]"),
            Self::Struct(members) => write!(out, "{{ {} }}", list(members).join(", ")),
            Self::Packed(members) => write!(out, "<{{ {} }}>", list(members).join(", ")),
            _ => write!(out, "ref"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_aligned_unless_packed() {
        let members = vec![Type::Integer(7), Type::Node, Type::Integer(65), Type::Word];
        let (plain, packed) = (Type::Struct(members.clone()), Type::Packed(members));
        assert_eq!(plain.heap_pointers(), [(8, Type::Node), (32, Type::Word)]);
        assert_eq!(packed.heap_pointers(), [(1, Type::Node), (25, Type::Word)]);
        assert_eq!((plain.size(), packed.size()), (48, 33));
    }
}
