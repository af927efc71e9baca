//! References that pass through foreign code, libc and the runtime.

use super::builder::{Builder, compute, perform};
use super::types::Type;

impl Builder<'_> {
    /// Calls managed code from a foreign frame that holds references.
    pub fn call_back(&mut self, depth: u32) -> String {
        let Some(procedure) = self.affordable(|callee| callee.is_procedure()) else {
            return self.new_node(depth);
        };
        self.spend(procedure.cost + 1);
        let [a, b, word] =
            [Type::Node, Type::Node, Type::Word].map(|kind| self.value(&kind, depth));
        self.invoke(format!(
            "ref @support_call_back(ptr {}, ref {a}, ref {b}, ref {word})",
            procedure.name
        ))
    }

    /// Gives a node to the runtime, and gets it back after other code has run.
    pub fn through_runtime(&mut self, depth: u32) -> String {
        let node = self.value(&Type::Node, depth);
        match self.random.u8(..4) {
            0 => {
                let handle = compute!(self, "call ptr @rootle_handle_new(ref {node})");
                self.bare_node();
                let node = compute!(self, "call ref @rootle_handle_get(ptr {handle})");
                perform!(self, "call void @rootle_handle_free(ptr {handle})");
                return node;
            }
            1 => {
                let pinned = compute!(self, "call ptr @rootle_pin(ref {node})");
                self.bare_node();
                let field = compute!(self, "getelementptr %Node, ptr {pinned}, i32 0, i32 3");
                let number = compute!(self, "load volatile i64, ptr {field}");
                self.observe(&Type::Integer, &number);
                perform!(self, "call void @rootle_unpin(ref {node})");
            }
            2 => {
                let before = compute!(self, "call i64 @rootle_hash(ref {node})");
                self.bare_node();
                let after = compute!(self, "call i64 @rootle_hash(ref {node})");
                let change = compute!(self, "sub i64 {after}, {before}");
                self.observe(&Type::Integer, &change);
            }
            _ => {
                let weak = compute!(self, "call ref @rootle_weak_new(ref {node})");
                self.bare_node();
                let target = compute!(self, "call ref @rootle_weak_get(ref {weak})");
                self.observe(&Type::Node, &target);
                self.observe(&Type::Node, &node);
            }
        }
        node
    }

    /// `p - q`, as C computes it, for pointers that have both lived across a safepoint.
    pub fn pointer_difference(&mut self, depth: u32) -> String {
        let node = self.value(&Type::Node, depth);
        let word = self.field(&node, 3);
        self.bare_node();
        let [high, low] =
            [word, node].map(|pointer| compute!(self, "ptrtoint ref {pointer} to i64"));
        compute!(self, "sub i64 {high}, {low}")
    }

    /// Hands libc a plain pointer to a heap buffer, and then reads the buffer through its reference.
    pub fn use_libc(&mut self, depth: u32) {
        self.spend(8);
        let buffer = self.invoke("ref @rootle_alloc(i64 24, i64 0)");
        let plain = compute!(self, "addrspacecast ref {buffer} to ptr");
        let words =
            [0, 1, 2].map(|index| compute!(self, "getelementptr i64, ref {buffer}, i64 {index}"));
        for word in &words {
            let number = self.value(&Type::Integer, depth.min(1));
            perform!(self, "store i64 {number}, ref {word}");
        }
        let number = self.value(&Type::Integer, 0);
        let choice = self.random.u8(..4);
        self.invoke(match choice {
            0 => format!("i32 (ptr, i64, ptr, ...) @snprintf(ptr {plain}, i64 24, ptr @decimal, i64 {number})"),
            1 => format!("i64 @write(i32 2, ptr {plain}, i64 0)"),
            _ => format!("void @qsort(ptr {plain}, i64 3, i64 8, ptr @compare)"),
        });
        for word in &words {
            self.observe(&Type::Word, word);
        }
    }
}
