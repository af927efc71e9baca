//! Expressions. Operands stay in SSA values while later ones allocate and call.
//!
//! A value of any type is read from a variable, built from parts, or brought by a *carrier*, which
//! takes some value through a phi, memory, a call or the like. What it carries is an expression too,
//! so carriers nest in every order.

use super::builder::{Builder, compute};
use super::features::Feature::{self, *};
use super::types::{Reach, Type};

/// Gives a value of the type, from an expression of the depth; or nothing, if the type does not suit.
type Carrier<'a> = fn(&mut Builder<'a>, &Type, u32) -> Option<String>;

impl<'a> Builder<'a> {
    /// A value of this type, from an expression at most `depth` deep.
    pub fn value(&mut self, kind: &Type, depth: u32) -> String {
        let depth = if self.is_full() { 0 } else { depth };
        let chosen = match self.random.u8(..10) {
            _ if depth == 0 => self.variable(kind),
            0 => self.variable(kind),
            1..7 => self.carried(kind, depth - 1),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.construct(kind, depth))
    }

    /// Often a fresh object, which only a barrier keeps alive once it is stored in an old one.
    pub fn young_value(&mut self, kind: &Type, depth: u32) -> String {
        match kind {
            _ if self.one_in(2) => self.value(kind, depth),
            Type::Node => self.bare_node(),
            _ if kind.members().is_empty() => self.construct(kind, depth),
            _ => self.compose(kind, |this, member| this.young_value(member, 0)),
        }
    }

    fn carried(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let carriers: [(Option<Feature>, Reach, Carrier<'a>); 21] = [
            (None, Reach::Registers, Self::through_select),
            (None, Reach::Registers, Self::through_phi),
            (None, Reach::Registers, Self::through_loop),
            (None, Reach::Registers, Self::through_larger_value),
            (None, Reach::Registers, Self::through_larger_value),
            (None, Reach::Frame, Self::through_memory),
            (Some(Buffers), Reach::Frame, Self::through_memory),
            (Some(Malloc), Reach::Frame, Self::through_memory),
            (Some(Pieces), Reach::Frame, Self::through_memory),
            (None, Reach::Anywhere, Self::through_known_function),
            (None, Reach::Anywhere, Self::through_new_function),
            (None, Reach::Frame, Self::through_recursion),
            (Some(Intrinsics), Reach::Frame, Self::through_intrinsic),
            (Some(Statepoints), Reach::Frame, Self::past_patchpoint),
            (Some(Assembly), Reach::Frame, Self::through_assembly),
            (Some(Exceptions), Reach::Frame, Self::through_exception),
            (Some(Jumps), Reach::Frame, Self::through_jump),
            (Some(Jumps), Reach::Frame, Self::through_jump),
            (Some(Integers), Reach::Anywhere, Self::through_integer),
            (Some(Mistake), Reach::Anywhere, Self::through_stale_integer),
            (Some(Statepoints), Reach::Anywhere, Self::through_statepoint),
        ];
        let suitable = carriers.iter().filter(|(feature, reach, _)| {
            feature.is_none_or(|feature| self.has(feature)) && kind.reach() >= *reach
        });
        let suitable: Vec<_> = suitable.map(|(.., carrier)| *carrier).collect();
        let value = (0..3).find_map(|_| self.pick(&suitable)(self, kind, depth))?;
        if self.one_in(3) {
            self.pause();
        }
        Some(if self.one_in(10) { compute!(self, "freeze {kind} {value}") } else { value })
    }

    fn through_select(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let (yes, no) = (self.value(kind, depth), self.value(kind, 0));
        let condition = self.condition();
        Some(compute!(self, "select i1 {condition}, {kind} {yes}, {kind} {no}"))
    }

    fn through_larger_value(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let whole = self.type_around(kind)?;
        let value = self.value(&whole, depth + 1);
        Some(self.narrow(whole, value, kind))
    }

    fn variable(&mut self, kind: &Type) -> Option<String> {
        let address = self.find_address(kind)?;
        Some(self.load(kind, &address))
    }

    fn construct(&mut self, kind: &Type, outer_depth: u32) -> String {
        let depth = outer_depth.saturating_sub(1);
        match kind {
            Type::Integer(_) | Type::Bytes(_) | Type::Float(..) => self.number(kind, outer_depth),
            Type::Static => self.constant_word(""),
            Type::Code => self.code(),
            Type::Node => self.node(depth),
            Type::Array => self.new_array(depth),
            Type::Word => self.word(depth),
            Type::Slot => self.slot(depth),
            Type::Far(distance) => {
                let node = self.value(&Type::Node, depth);
                let distance = compute!(self, "load volatile i64, ptr {distance}");
                compute!(self, "getelementptr i8, ref {node}, i64 {distance}")
            }
            Type::Tagged => self.tagged(depth),
            Type::Tag => self.tag(depth),
            Type::Pinned => self.pinned(depth),
            Type::Borrowed => self.borrowed(depth),
            Type::Vector(lane, count) if outer_depth > 0 && self.random.u8(..3) > 0 => {
                self.whole_vector(lane, *count, depth)
            }
            _ => self.compose(kind, |this, member| {
                let depth = if this.one_in(2) { depth } else { 0 };
                this.value(member, depth)
            }),
        }
    }

    fn node(&mut self, depth: u32) -> String {
        match self.random.u8(..9) {
            0 => {
                let distance = self.pick(&["@far_ahead", "@far_behind"]);
                let far = self.value(&Type::Far(distance), depth);
                self.pause();
                self.bring_back(&far, distance)
            }
            1 | 2 => {
                let slot = self.value(&Type::Slot, depth);
                let node = compute!(self, "load ref, ref {slot}");
                self.or_another_node(&node)
            }
            3 if self.has(Callbacks) => self.call_back(depth),
            4 if self.has(RuntimeCalls) => self.through_runtime(depth),
            5 if self.has(Tags) => {
                let tagged = self.value(&Type::Tagged, depth);
                let node = self.untag(&tagged);
                self.or_another_node(&node)
            }
            _ => self.new_node(depth),
        }
    }

    /// Builds a vector or an aggregate member by member. A long one repeats its first members.
    pub fn compose(
        &mut self,
        kind: &Type,
        mut make: impl FnMut(&mut Self, &Type) -> String,
    ) -> String {
        let mut whole = String::from(self.pick(&["poison", "undef", "zeroinitializer"]));
        let mut values: Vec<String> = Vec::new();
        for (index, member) in kind.members().iter().enumerate() {
            let is_vector = matches!(kind, Type::Vector(..));
            let value =
                if is_vector && index > 2 { self.pick(&values) } else { make(self, member) };
            whole = match is_vector {
                true => {
                    compute!(self, "insertelement {kind} {whole}, {member} {value}, i32 {index}")
                }
                false => compute!(self, "insertvalue {kind} {whole}, {member} {value}, {index}"),
            };
            values.push(value);
        }
        whole
    }

    pub fn extract(&mut self, kind: &Type, whole: &str, index: usize) -> String {
        match kind {
            Type::Vector(_, 2..) if self.one_in(4) => {
                let lane = self.index_below(2);
                compute!(self, "extractelement {kind} {whole}, i64 {lane}")
            }
            Type::Vector(..) => compute!(self, "extractelement {kind} {whole}, i32 {index}"),
            _ => compute!(self, "extractvalue {kind} {whole}, {index}"),
        }
    }

    /// Some member of the wanted type, at any depth in `value`.
    pub fn narrow(&mut self, mut kind: Type, mut value: String, wanted: &Type) -> String {
        while kind != *wanted {
            let (index, member) = self.member_holding(&kind, wanted);
            (value, kind) = (self.extract(&kind, &value, index), member);
        }
        value
    }

    pub fn bring_back(&mut self, far: &str, distance: &str) -> String {
        let distance = compute!(self, "load volatile i64, ptr {distance}");
        let back = compute!(self, "sub i64 0, {distance}");
        compute!(self, "getelementptr i8, ref {far}, i64 {back}")
    }

    /// An index that the optimiser cannot know. `limit` is a power of two.
    pub fn index_below(&mut self, limit: u64) -> String {
        let word = self.word(0);
        let integer = compute!(self, "load i64, ref {word}");
        let shifted = compute!(self, "lshr i64 {integer}, {}", self.random.u8(..12));
        compute!(self, "and i64 {shifted}, {}", limit - 1)
    }

    pub fn condition(&mut self) -> String {
        if self.one_in(4) {
            let [left, right] = [(); 2].map(|()| self.value(&Type::Node, 0));
            return compute!(self, "icmp ne ref {left}, {right}");
        }
        let bit = self.index_below(2);
        compute!(self, "icmp ne i64 {bit}, 0")
    }
}
