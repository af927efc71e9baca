//! Vectors that one instruction makes, and not lane by lane.

use super::builder::{Builder, compute, perform};
use super::features::Feature::Numbers;
use super::types::{MIN_ARRAY_LENGTH, Type};

impl Builder<'_> {
    pub fn whole_vector(&mut self, lane: &Type, count: usize, depth: u32) -> String {
        let vector_of = |lane: &Type, count| Type::Vector(lane.clone().into(), count);
        let (kind, nodes) = (vector_of(lane, count), vector_of(&Type::Node, count));
        match (lane, self.random.u8(..4)) {
            (Type::Word, 0..3) => {
                let base = self.pick(&[Type::Node, nodes]);
                self.offset_lanes(&base, count, &["i64 8", "i64 24"], depth)
            }
            (Type::Node, 0 | 1) if count <= MIN_ARRAY_LENGTH => {
                let (others, loaded) = (self.value(&nodes, 0), self.load_nodes(count, depth));
                let empty = compute!(self, "icmp eq {nodes} {loaded}, zeroinitializer");
                compute!(self, "select <{count} x i1> {empty}, {nodes} {others}, {nodes} {loaded}")
            }
            (Type::Pinned, 0 | 1) => {
                let words = vector_of(&Type::Word, count);
                let value = self.value(&words, depth);
                compute!(self, "addrspacecast {words} {value} to {kind}")
            }
            (Type::Integer(_) | Type::Float(..), 0..3) if self.has(Numbers) => {
                self.arithmetic(&kind, lane, depth)
            }
            _ => {
                let width = self.pick(&[count, 2, 4]);
                let source = vector_of(lane, width);
                let (left, right) = (self.value(&source, depth), self.value(&source, 0));
                let lanes = (0..count).map(|_| format!("i32 {}", self.random.usize(..2 * width)));
                let lanes = lanes.collect::<Vec<_>>().join(", ");
                compute!(
                    self,
                    "shufflevector {source} {left}, {source} {right}, <{count} x i32> <{lanes}>"
                )
            }
        }
    }

    /// Writes a vector of nodes into the heap: whole, masked or scattered.
    pub fn store_nodes(&mut self, depth: u32) {
        let count = self.pick(&[2, 4]);
        let kind = Type::Vector(Type::Node.into(), count);
        let (way, mask) = (self.random.u8(..3), self.lane_mask(count));
        let target = if way == 0 { self.slots(count, depth) } else { self.first_item(depth) };
        let nodes = self.young_value(&kind, depth);
        let (scatter, store) =
            (format!("scatter.v{count}p1.v{count}p1"), format!("store.v{count}p1.p1"));
        match way {
            0 => perform!(
                self,
                "call void @llvm.masked.{scatter}({kind} {nodes}, {kind} {target}, i32 8, {mask})"
            ),
            1 => perform!(
                self,
                "call void @llvm.masked.{store}({kind} {nodes}, ref {target}, i32 8, {mask})"
            ),
            _ => perform!(self, "store {kind} {nodes}, ref {target}, align 8"),
        }
    }

    /// Nodes or nulls from the heap: whole, masked or gathered.
    fn load_nodes(&mut self, count: usize, depth: u32) -> String {
        let kind = Type::Vector(Type::Node.into(), count);
        let (operation, source) = match self.random.u8(..3) {
            0 if count.is_multiple_of(2) => (
                format!("gather.v{count}p1.v{count}p1"),
                format!("{kind} {}", self.slots(count, depth)),
            ),
            1 if count.is_multiple_of(2) => {
                (format!("load.v{count}p1.p1"), format!("ref {}", self.first_item(depth)))
            }
            _ => {
                let items = self.first_item(depth);
                return compute!(self, "load {kind}, ref {items}, align 8");
            }
        };
        let mask = self.lane_mask(count);
        compute!(
            self,
            "call {kind} @llvm.masked.{operation}({source}, i32 8, {mask}, {kind} zeroinitializer)"
        )
    }

    fn first_item(&mut self, depth: u32) -> String {
        let array = self.value(&Type::Array, depth);
        self.item(&array, "0")
    }

    fn slots(&mut self, count: usize, depth: u32) -> String {
        let nodes = Type::Vector(Type::Node.into(), count);
        self.offset_lanes(&nodes, count, &["i64 0", "i64 16"], depth)
    }

    /// Adds one of the offsets, for each lane, to a base that is one node or a vector of them.
    fn offset_lanes(&mut self, base: &Type, count: usize, offsets: &[&str], depth: u32) -> String {
        let value = self.value(base, depth);
        let offsets = (0..count).map(|_| self.pick(offsets)).collect::<Vec<_>>().join(", ");
        compute!(self, "getelementptr i8, {base} {value}, <{count} x i64> <{offsets}>")
    }

    /// An operand, with its type.
    fn lane_mask(&mut self, count: usize) -> String {
        let bits = self.index_below(16);
        let bits = compute!(self, "trunc i64 {bits} to i{count}");
        format!("<{count} x i1> {}", compute!(self, "bitcast i{count} {bits} to <{count} x i1>"))
    }
}
