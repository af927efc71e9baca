//! References that pass through foreign code, libc and the runtime.

use super::builder::{Builder, compute, perform};
use super::types::{I64, Type};

impl Builder<'_> {
    /// Calls managed code from a foreign frame that holds references.
    pub fn call_back(&mut self, depth: u32) -> String {
        if self.is_full() {
            return self.bare_node();
        }
        let signature = self.procedure_signature();
        let procedure = self.new_function(signature);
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
                self.pause();
                let node = compute!(self, "call ref @rootle_handle_get(ptr {handle})");
                perform!(self, "call void @rootle_handle_free(ptr {handle})");
                return node;
            }
            1 => {
                let pinned = compute!(self, "call ptr @rootle_pin(ref {node})");
                self.pause();
                let field = compute!(self, "getelementptr %Node, ptr {pinned}, i32 0, i32 3");
                let number = compute!(self, "load volatile i64, ptr {field}");
                self.observe(&I64, &number);
                perform!(self, "call void @rootle_unpin(ref {node})");
            }
            2 => {
                let before = compute!(self, "call i64 @rootle_hash(ref {node})");
                self.pause();
                let after = compute!(self, "call i64 @rootle_hash(ref {node})");
                let change = compute!(self, "sub i64 {after}, {before}");
                self.observe(&I64, &change);
            }
            _ => {
                let weak = compute!(self, "call ref @rootle_weak_new(ref {node})");
                self.pause();
                let target = compute!(self, "call ref @rootle_weak_get(ref {weak})");
                self.observe(&Type::Node, &target);
                self.observe(&Type::Node, &node);
            }
        }
        node
    }

    /// Hands libc a plain pointer to a heap buffer, and then reads the buffer through its reference.
    pub fn use_libc(&mut self) {
        self.spend(8);
        let buffer = self.invoke("ref @rootle_alloc(i64 24, i64 0)");
        let plain = compute!(self, "addrspacecast ref {buffer} to ptr");
        let words =
            [0, 1, 2].map(|index| compute!(self, "getelementptr i64, ref {buffer}, i64 {index}"));
        for word in &words {
            let number = self.value(&I64, 0);
            perform!(self, "store i64 {number}, ref {word}");
        }
        let number = self.value(&I64, 0);
        let call = match self.random.u8(..4) {
            0 => format!(
                "i32 (ptr, i64, ptr, ...) @snprintf(ptr {plain}, i64 24, ptr @decimal, i64 {number})"
            ),
            1 => format!("i64 @write(i32 2, ptr {plain}, i64 0)"),
            _ => format!("void @qsort(ptr {plain}, i64 3, i64 8, ptr {})", self.comparator()),
        };
        self.invoke(call);
        for word in &words {
            self.observe(&Type::Word, word);
        }
    }

    /// For `qsort`. It allocates while `qsort` holds pointers into the heap.
    fn comparator(&mut self) -> String {
        let name = self.symbol("compare");
        self.define_small(&name, &format!("i32 {name}(ptr %a, ptr %b)"), |this| {
            let left = compute!(this, "load i64, ptr %a");
            this.pause();
            let right = compute!(this, "load i64, ptr %b");
            let order = compute!(this, "call i32 @llvm.ucmp.i32.i64(i64 {left}, i64 {right})");
            perform!(this, "ret i32 {order}");
        });
        name
    }
}
