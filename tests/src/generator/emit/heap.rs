//! Allocation, pointers into objects, and every kind of store into the heap.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{Aggregates, Atomics, Casts, Vectors};
use super::memory::Pointer;
use super::types::{I64, MIN_ARRAY_LENGTH, Type};

/// Long enough for the large-object space.
const LARGE_ARRAY_LENGTH: usize = 1100;

impl Builder<'_> {
    /// A node with null references and a random number.
    pub fn bare_node(&mut self) -> String {
        self.spend(1);
        let node = self.invoke("ref @rootle_alloc(i64 32, i64 5)");
        let (field, number) = (self.field(&node, 3), self.random.u32(..));
        perform!(self, "store i64 {number}, ref {field}");
        node
    }

    /// One reference is computed before the allocation and one after, when the node may be old.
    pub fn new_node(&mut self, depth: u32) -> String {
        let left = self.value(&Type::Node, depth / 2);
        let node = self.bare_node();
        perform!(self, "store ref {left}, ref {node}");
        if self.one_in(2) {
            let (field, right) = (self.field(&node, 2), self.young_value(&Type::Node, depth));
            perform!(self, "store ref {right}, ref {field}");
        }
        let (field, number) = (self.field(&node, 1), self.random.u32(..));
        perform!(self, "store i64 {number}, ref {field}");
        node
    }

    pub fn new_array(&mut self, depth: u32) -> String {
        let length = match self.random.u8(..12) {
            0 => LARGE_ARRAY_LENGTH.to_string(),
            1..6 => self.random.usize(MIN_ARRAY_LENGTH..60).to_string(),
            _ => {
                let extra = self.index_below(32);
                compute!(self, "add i64 {extra}, {MIN_ARRAY_LENGTH}")
            }
        };
        self.spend(1);
        let array = self.invoke(format!("ref @rootle_alloc_array(i64 8, i64 0, i64 {length})"));
        perform!(self, "store i64 {length}, ref {array}");
        let index = self.random.usize(..MIN_ARRAY_LENGTH).to_string();
        let (item, node) = (self.item(&array, &index), self.value(&Type::Node, depth));
        perform!(self, "store ref {node}, ref {item}");
        array
    }

    pub fn field(&mut self, node: &str, index: usize) -> String {
        compute!(self, "getelementptr inbounds %Node, ref {node}, i32 0, i32 {index}")
    }

    pub fn item(&mut self, array: &str, index: &str) -> String {
        compute!(self, "getelementptr inbounds %Array, ref {array}, i32 0, i32 1, i64 {index}")
    }

    pub fn word(&mut self, depth: u32) -> String {
        if depth > 0 && self.has(Casts) && self.one_in(4) {
            let plain = self.value(&Type::Pinned, depth - 1);
            return compute!(self, "addrspacecast ptr {plain} to ref");
        }
        // Reading a row's member takes an index, which takes a word: here that recursion ends.
        let node = if depth == 0 { self.plain_node() } else { self.value(&Type::Node, depth) };
        let index = self.pick(&[1, 3]);
        self.field(&node, index)
    }

    /// The value of a variable that is just a node. Every function has one.
    fn plain_node(&mut self) -> String {
        let nodes: Vec<_> =
            self.function.places.iter().filter(|place| place.kind == Type::Node).cloned().collect();
        let place = self.pick(&nodes);
        let address = self.address(&place);
        self.load(&Type::Node, &address)
    }

    pub fn slot(&mut self, depth: u32) -> String {
        if self.one_in(3) {
            let array = self.value(&Type::Array, depth);
            let (length, any) =
                (compute!(self, "load i64, ref {array}"), self.index_below(1 << 20));
            let index = compute!(self, "urem i64 {any}, {length}");
            return self.item(&array, &index);
        }
        let (node, index) = (self.value(&Type::Node, depth), self.pick(&[0, 2]));
        self.field(&node, index)
    }

    pub fn or_another_node(&mut self, nullable: &str) -> String {
        let other = self.plain_node();
        let is_null = compute!(self, "icmp eq ref {nullable}, null");
        compute!(self, "select i1 {is_null}, ref {other}, ref {nullable}")
    }

    /// Changes the heap in one of the ways that a barrier must see.
    pub fn mutate_heap(&mut self, depth: u32) {
        match self.random.u8(..12) {
            0 => {
                let (word, value) = (self.value(&Type::Word, depth), self.value(&I64, depth));
                perform!(self, "store i64 {value}, ref {word}");
            }
            1 | 2 if self.has(Atomics) => self.exchange(depth),
            3 | 4 if self.has(Vectors) => self.store_nodes(depth),
            5 if self.has(Aggregates) => self.copy_node(depth),
            6 | 9 => self.copy_slot(depth),
            7 => self.shift_items(depth),
            8 => self.fill_array(depth),
            _ => {
                let (slot, node) =
                    (self.value(&Type::Slot, depth), self.young_value(&Type::Node, depth));
                self.write(&Pointer { space: "ref", name: slot }, &Type::Node, &node);
            }
        }
    }

    fn exchange(&mut self, depth: u32) {
        let slot = self.value(&Type::Slot, depth);
        let expected = compute!(self, "load atomic ref, ref {slot} acquire, align 8");
        let node = self.young_value(&Type::Node, depth);
        let old = if self.one_in(2) {
            compute!(self, "atomicrmw xchg ref {slot}, ref {node} seq_cst")
        } else {
            let result =
                compute!(self, "cmpxchg ref {slot}, ref {expected}, ref {node} seq_cst seq_cst");
            compute!(self, "extractvalue {{ ref, i1 }} {result}, 0")
        };
        self.observe(&Type::Node, &old);
    }

    /// Copies a node's contents over another's, which is computed while they are in flight.
    fn copy_node(&mut self, depth: u32) {
        let from = self.value(&Type::Node, depth);
        if self.one_in(2) {
            let contents = compute!(self, "load %Node, ref {from}");
            let to = self.value(&Type::Node, depth);
            perform!(self, "store %Node {contents}, ref {to}");
        } else {
            let buffer = self.alloca("%Node");
            perform!(
                self,
                "call void @llvm.memcpy.p0.p1.i64(ptr {buffer}, ref {from}, i64 32, i1 false)"
            );
            let to = self.value(&Type::Node, depth);
            perform!(
                self,
                "call void @llvm.memcpy.p1.p0.i64(ref {to}, ptr {buffer}, i64 32, i1 false)"
            );
        }
    }

    /// Copies a young reference from a new node into any slot.
    fn copy_slot(&mut self, depth: u32) {
        let (slot, holder, young) =
            (self.value(&Type::Slot, depth), self.bare_node(), self.bare_node());
        perform!(self, "store ref {young}, ref {holder}");
        let [to, from] = [slot, holder].map(|name| Pointer { space: "ref", name });
        self.copy(&to, &from, &Type::Node);
        self.pause();
        self.observe(&Type::Slot, &to.name);
    }

    fn shift_items(&mut self, depth: u32) {
        let [to, from] = ["1", "0"].map(|index| {
            let array = self.value(&Type::Array, depth);
            self.item(&array, index)
        });
        let bytes = 8 * self.random.usize(1..MIN_ARRAY_LENGTH);
        perform!(
            self,
            "call void @llvm.memmove.p1.p1.i64(ref {to}, ref {from}, i64 {bytes}, i1 false)"
        );
    }

    /// A loop that LLVM may vectorise.
    fn fill_array(&mut self, depth: u32) {
        let (array, node) = (self.value(&Type::Array, depth), self.young_value(&Type::Node, depth));
        let length = compute!(self, "load i64, ref {array}");
        self.count_up(&length, 1, |this, index| {
            let item = this.item(&array, index);
            perform!(this, "store ref {node}, ref {item}");
        });
    }

    /// Steps a pointer over an array's last items, until it is just past the end of the object.
    pub fn walk_array(&mut self, body: impl FnOnce(&mut Self)) {
        let array = self.value(&Type::Array, 1);
        let length = compute!(self, "load i64, ref {array}");
        let end = self.item(&array, &length);
        let start = compute!(self, "getelementptr inbounds ref, ref {end}, i64 -3");
        let cursor = self.alloca("ref");
        perform!(self, "store ref {start}, ptr {cursor}");
        self.repeat(3, |this| {
            let slot = compute!(this, "load ref, ptr {cursor}");
            let next = compute!(this, "getelementptr inbounds ref, ref {slot}, i64 1");
            perform!(this, "store ref {next}, ptr {cursor}");
            this.bind(Type::Slot, &slot);
            body(this);
            this.function.places.pop();
            compute!(this, "icmp ne ref {next}, {end}")
        });
    }
}
