//! Expressions. Operands stay in SSA values while later ones allocate and call.

use super::builder::{Builder, compute, perform};
use super::types::Type;

impl Builder<'_> {
    /// A value of this type, from an expression at most `depth` deep.
    pub fn value(&mut self, kind: &Type, depth: u32) -> String {
        let chosen = match self.random.u8(..10) {
            _ if depth == 0 => self.variable(kind),
            0..3 => self.variable(kind),
            3..6 => self.call_returning(kind, depth - 1),
            6 if self.one_in(2) => {
                let (yes, no) = (self.value(kind, depth - 1), self.value(kind, 0));
                let condition = self.condition();
                Some(compute!(self, "select i1 {condition}, {kind} {yes}, {kind} {no}"))
            }
            _ => None,
        };
        chosen.unwrap_or_else(|| self.construct(kind, depth.saturating_sub(1)))
    }

    fn variable(&mut self, kind: &Type) -> Option<String> {
        let address = self.find_address(kind)?;
        Some(compute!(self, "load {kind}, ptr {address}"))
    }

    fn construct(&mut self, kind: &Type, depth: u32) -> String {
        match kind {
            Type::Integer => self.integer(depth),
            Type::Float => {
                let integer = self.value(&Type::Integer, depth);
                compute!(self, "sitofp i64 {integer} to double")
            }
            Type::Node => self.node(depth),
            Type::Array => self.new_array(depth),
            Type::Word => self.word(depth),
            Type::Slot => self.slot(depth),
            Type::Far(distance) => {
                let node = self.value(&Type::Node, depth);
                let distance = compute!(self, "load volatile i64, ptr {distance}");
                compute!(self, "getelementptr i8, ref {node}, i64 {distance}")
            }
            Type::Vector(lane, count) if self.one_in(2) => self.whole_vector(lane, *count, depth),
            Type::Vector(..) | Type::Row(..) | Type::Struct(_) => self.compose(kind, depth),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        match self.random.u8(..6) {
            0 => self.random.u32(..).to_string(),
            1 => {
                let (left, right) = (self.value(&Type::Integer, depth), self.random.u32(..));
                let operation = self.pick(&["add", "mul", "xor"]);
                compute!(self, "{operation} i64 {left}, {right}")
            }
            2 if self.features.casts => self.pointer_difference(depth),
            _ => {
                let word = self.value(&Type::Word, depth);
                compute!(self, "load i64, ref {word}")
            }
        }
    }

    fn node(&mut self, depth: u32) -> String {
        let mut far = self.places.iter().filter_map(|place| match place.kind {
            Type::Far(distance) => Some(distance),
            _ => None,
        });
        match (far.next_back(), self.random.u8(..8)) {
            (Some(distance), 0 | 1) => {
                let far = self.value(&Type::Far(distance), 0);
                self.bring_back(&far, distance)
            }
            (_, 2 | 3) => {
                let slot = self.value(&Type::Slot, depth);
                let node = compute!(self, "load ref, ref {slot}");
                self.or_another_node(&node)
            }
            (_, 4) if self.features.callbacks => self.call_back(depth),
            (_, 5) if self.features.runtime_calls => self.through_runtime(depth),
            _ => self.new_node(depth),
        }
    }

    /// A vector made by one instruction, and not lane by lane.
    fn whole_vector(&mut self, lane: &Type, count: usize, depth: u32) -> String {
        let nodes = Type::Vector(Type::Node.into(), count);
        if *lane == Type::Word {
            // The base is one node or a vector of them.
            let base_kind = self.pick(&[Type::Node, nodes]);
            let base = self.value(&base_kind, depth);
            let offsets: Vec<_> = (0..count).map(|_| self.pick(&["i64 8", "i64 24"])).collect();
            let offsets = offsets.join(", ");
            return compute!(
                self,
                "getelementptr i8, {base_kind} {base}, <{count} x i64> <{offsets}>"
            );
        }
        let others = self.value(&nodes, 0);
        if self.one_in(2) {
            let more = self.compose(&nodes, depth);
            let lanes: Vec<_> =
                (0..count).map(|_| format!("i32 {}", self.random.usize(..2 * count))).collect();
            let lanes = lanes.join(", ");
            return compute!(
                self,
                "shufflevector {nodes} {others}, {nodes} {more}, <{count} x i32> <{lanes}>"
            );
        }
        let array = self.value(&Type::Array, depth);
        let items = self.item(&array, "0");
        let loaded = compute!(self, "load {nodes}, ref {items}, align 8");
        let empty = compute!(self, "icmp eq {nodes} {loaded}, zeroinitializer");
        compute!(self, "select <{count} x i1> {empty}, {nodes} {others}, {nodes} {loaded}")
    }

    fn compose(&mut self, kind: &Type, depth: u32) -> String {
        let mut whole = String::from("poison");
        for (index, member) in kind.members().iter().enumerate() {
            let depth = if self.one_in(2) { depth } else { 0 };
            let value = self.value(member, depth);
            whole = match kind {
                Type::Vector(..) => {
                    compute!(self, "insertelement {kind} {whole}, {member} {value}, i32 {index}")
                }
                _ => compute!(self, "insertvalue {kind} {whole}, {member} {value}, {index}"),
            };
        }
        whole
    }

    pub fn extract(&mut self, kind: &Type, whole: &str, index: usize) -> String {
        match kind {
            Type::Vector(..) => compute!(self, "extractelement {kind} {whole}, i32 {index}"),
            _ => compute!(self, "extractvalue {kind} {whole}, {index}"),
        }
    }

    fn bring_back(&mut self, far: &str, distance: &str) -> String {
        let distance = compute!(self, "load volatile i64, ptr {distance}");
        let back = compute!(self, "sub i64 0, {distance}");
        compute!(self, "getelementptr i8, ref {far}, i64 {back}")
    }

    /// An index that the optimiser cannot know. `limit` is a power of two.
    pub fn index_below(&mut self, limit: u64) -> String {
        let word = self.word(0);
        let integer = compute!(self, "load i64, ref {word}");
        compute!(self, "and i64 {integer}, {}", limit - 1)
    }

    pub fn condition(&mut self) -> String {
        if self.one_in(3) {
            let [left, right] = [(); 2].map(|()| self.value(&Type::Node, 0));
            return compute!(self, "icmp ne ref {left}, {right}");
        }
        let bit = self.index_below(2);
        compute!(self, "icmp ne i64 {bit}, 0")
    }

    /// Mixes a value, and what it refers to, into the checksum.
    pub fn observe(&mut self, kind: &Type, value: &str) {
        let (observer, argument) = match kind {
            Type::Integer => ("integer(i64", value.to_owned()),
            Type::Float => ("integer(i64", compute!(self, "bitcast double {value} to i64")),
            Type::Word => ("integer(i64", compute!(self, "load i64, ref {value}")),
            Type::Node => ("node(ref", value.to_owned()),
            Type::Slot => ("node(ref", compute!(self, "load ref, ref {value}")),
            Type::Far(distance) => ("node(ref", self.bring_back(value, distance)),
            Type::Array => ("array(ref", value.to_owned()),
            Type::Vector(..) | Type::Row(..) | Type::Struct(_) => {
                for (index, member) in kind.members().iter().enumerate() {
                    let part = self.extract(kind, value, index);
                    self.observe(member, &part);
                }
                return;
            }
        };
        perform!(self, "call void @observe_{observer} {argument})");
    }
}
