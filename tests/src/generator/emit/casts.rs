//! References as integers and as plain pointers, in each way that IR can spell the change.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{Casts, Integers};
use super::types::{I64, Type};
use crate::generator::spelling::MISTAKE;

impl Builder<'_> {
    /// To an integer and back, with no safepoint between.
    pub fn through_integer(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let reference = kind.is_reference().then(|| self.value(kind, depth))?;
        let bits = self.reference_to_integer(&reference, true);
        let bits = self.shuffle_bits(bits);
        let reference = self.integer_to_reference(&bits, true);
        self.pause();
        Some(reference)
    }

    /// To an integer and back around a collection, once in a program. It is refused, or it works.
    pub fn through_stale_integer(&mut self, kind: &Type, depth: u32) -> Option<String> {
        if self.has_erred || *kind != Type::Node {
            return None;
        }
        self.has_erred = true;
        let reference = self.value(kind, depth);
        let bits = self.reference_to_integer(&reference, false);
        self.perform(MISTAKE);
        Some(self.integer_to_reference(&bits, false))
    }

    fn reference_to_integer(&mut self, reference: &str, by_any_means: bool) -> String {
        match self.random.u8(..7) {
            0 => {
                let lanes = compute!(
                    self,
                    "insertelement <2 x ref> zeroinitializer, ref {reference}, i32 1"
                );
                let lanes = compute!(self, "ptrtoint <2 x ref> {lanes} to <2 x i64>");
                compute!(self, "extractelement <2 x i64> {lanes}, i32 1")
            }
            1 => {
                let wide = compute!(self, "ptrtoint ref {reference} to i128");
                compute!(self, "trunc i128 {wide} to i64")
            }
            2 => {
                let bytes = compute!(self, "bytesof ref {reference} to b64");
                compute!(self, "bitcast b64 {bytes} to i64")
            }
            3 if by_any_means => self.reinterpret("ref", reference, "i64"),
            4 if by_any_means && self.has(Casts) => {
                let plain = compute!(self, "addrspacecast ref {reference} to ptr");
                compute!(self, "ptrtoint ptr {plain} to i64")
            }
            _ => compute!(self, "ptrtoint ref {reference} to i64"),
        }
    }

    pub fn integer_to_reference(&mut self, bits: &str, by_any_means: bool) -> String {
        match self.random.u8(..9) {
            0 | 1 => compute!(self, "getelementptr i8, ref null, i64 {bits}"),
            2 => {
                let rest = compute!(self, "sub i64 {bits}, 8");
                compute!(self, "getelementptr i8, ref inttoptr (i64 8 to ref), i64 {rest}")
            }
            3 => {
                let lanes =
                    compute!(self, "insertelement <2 x i64> zeroinitializer, i64 {bits}, i32 0");
                let lanes = match self.one_in(2) {
                    true => compute!(self, "inttoptr <2 x i64> {lanes} to <2 x ref>"),
                    false => compute!(self, "getelementptr i8, ref null, <2 x i64> {lanes}"),
                };
                compute!(self, "extractelement <2 x ref> {lanes}, i32 0")
            }
            4 if self.has(Integers) => {
                let bytes = compute!(self, "bitcast i64 {bits} to b64");
                compute!(self, "pointerof b64 {bytes} to ref")
            }
            5 if by_any_means => self.reinterpret("i64", bits, "ref"),
            6 if by_any_means => {
                let plain = compute!(self, "inttoptr i64 {bits} to ptr");
                compute!(self, "addrspacecast ptr {plain} to ref")
            }
            _ => compute!(self, "inttoptr i64 {bits} to ref"),
        }
    }

    /// Instructions that leave the bits as they were.
    fn shuffle_bits(&mut self, bits: String) -> String {
        match self.random.u8(..4) {
            0 => {
                let key = self.opaque("i64", 6);
                let (there, back) = self.pick(&[("add", "sub"), ("xor", "xor")]);
                let changed = compute!(self, "{there} i64 {bits}, {key}");
                compute!(self, "{back} i64 {changed}, 6")
            }
            1 => {
                let other = self.pick(&["double", "<2 x i32>", "<8 x i8>"]);
                let changed = compute!(self, "bitcast i64 {bits} to {other}");
                compute!(self, "bitcast {other} {changed} to i64")
            }
            _ => bits,
        }
    }

    /// As through a union.
    fn reinterpret(&mut self, from: &str, value: &str, to: &str) -> String {
        let declared = self.pick(&[from, to]);
        let cell = self.alloca(declared);
        perform!(self, "store {from} {value}, ptr {cell}");
        compute!(self, "load {to}, ptr {cell}")
    }

    pub fn pinned(&mut self, depth: u32) -> String {
        if self.one_in(2) {
            let word = self.young_value(&Type::Word, depth);
            return compute!(self, "addrspacecast ref {word} to ptr");
        }
        let node = self.young_value(&Type::Node, depth);
        let plain = compute!(self, "addrspacecast ref {node} to ptr");
        compute!(self, "getelementptr inbounds i8, ptr {plain}, i64 24")
    }

    /// `p - q`, as C computes it, for pointers that have both lived across a safepoint.
    pub fn pointer_difference(&mut self, depth: u32) -> String {
        let node = self.value(&Type::Node, depth);
        let word = self.field(&node, 3);
        self.pause();
        let instruction = self.pick(&["ptrtoint", "ptrtoaddr"]);
        let [high, low] =
            [word, node].map(|pointer| compute!(self, "{instruction} ref {pointer} to i64"));
        compute!(self, "sub i64 {high}, {low}")
    }

    /// A loop that casts a fresh object in each turn. The plain pointers alone keep them.
    pub fn cast_in_loop(&mut self) {
        let (kept, turns) = (self.alloca("[3 x ptr]"), self.opaque("i64", 3));
        let keeps_all = self.one_in(2);
        self.count_up(&turns, 3, |this, turn| {
            let plain = this.pinned(1);
            this.pause();
            let cell = compute!(
                this,
                "getelementptr ptr, ptr {kept}, i64 {}",
                if keeps_all { turn } else { "1" }
            );
            let plain = match this.one_in(2) {
                true => compute!(this, "call ptr @support_same_pointer(ptr {plain})"),
                false => plain,
            };
            perform!(this, "store ptr {plain}, ptr {cell}");
        });
        self.pause();
        for index in if keeps_all { 0..3 } else { 1..2 } {
            let cell = compute!(self, "getelementptr ptr, ptr {kept}, i64 {index}");
            let plain = compute!(self, "load ptr, ptr {cell}");
            self.observe(&Type::Pinned, &plain);
        }
    }

    /// A reference that may be to something outside the heap.
    pub fn borrowed(&mut self, depth: u32) -> String {
        match self.random.u8(..4) {
            0 => self.value(&Type::Word, depth),
            1 => self.constant_word("addrspace(1) "),
            _ => {
                let declared = self.pick(&["i64", "[8 x i8]"]);
                let object = self.alloca(format!("{declared}, align 8, addrspace(1)"));
                let number = self.value(&I64, depth);
                // Volatile, since a `longjmp` may come before it is read.
                perform!(self, "store volatile i64 {number}, ref {object}");
                object
            }
        }
    }

    pub fn constant_word(&mut self, address_space: &str) -> String {
        let number = self.random.u32(..).to_string();
        self.define_global(&format!("{address_space}constant i64"), &number)
    }
}
