//! The ways to copy memory that hide the type of what is copied.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{Atomics, Pieces, Threads};
use super::memory::Pointer;
use super::types::Type;

/// What a piece is loaded as, and its size.
const PIECES: [(&str, usize); 16] = [
    ("i8", 1),
    ("i8", 1),
    ("b8", 1),
    ("i16", 2),
    ("i32", 4),
    ("b32", 4),
    ("i64", 8),
    ("b64", 8),
    ("ptr", 8),
    ("double", 8),
    ("[2 x i32]", 8),
    ("i128", 16),
    ("b128", 16),
    ("<2 x i64>", 16),
    ("<2 x b64>", 16),
    ("<16 x i8>", 16),
];

/// More pieces than this are copied by a loop.
const UNROLLED_PIECES: usize = 8;

impl Builder<'_> {
    /// Copies a value of this type between two places that are aligned to 8 and do not overlap.
    pub fn copy(&mut self, to: &Pointer, from: &Pointer, kind: &Type) {
        let size = kind.size();
        match self.random.u8(..10) {
            0..6 if self.has(Pieces) && self.copy_in_pieces(to, from, size).is_some() => {}
            6..8 if self.has(Pieces) => self.copy_by_libc(to, from, size),
            _ => self.copy_by_intrinsic(to, from, size),
        }
    }

    fn copy_by_intrinsic(&mut self, to: &Pointer, from: &Pointer, size: usize) {
        let types = format!("{}.{}.i64", self.mangled(to), self.mangled(from));
        let [to, from] =
            [to, from].map(|pointer| format!("{} align 8 {}", pointer.space, pointer.name));
        if self.one_in(8) {
            let scope = self.name("scope");
            let scope = format!(r#"!{{!{{!"{scope}", !{{!"domain"}}}}}}"#);
            perform!(self, "call void @llvm.experimental.noalias.scope.decl(metadata {scope})");
        }
        let name = self.pick(&["memcpy", "memmove", "memcpy.inline"]);
        let is_known = name == "memcpy.inline" || self.one_in(2);
        let length = if is_known { size.to_string() } else { self.opaque("i64", size) };
        let is_atomic = self.has(Atomics) && name != "memcpy.inline" && size.is_multiple_of(8);
        let (variant, last) = match is_atomic && self.one_in(2) {
            true => (".element.unordered.atomic", "i32 8"),
            false => ("", self.pick(&["i1 false", "i1 false", "i1 true"])),
        };
        perform!(
            self,
            "call void @llvm.{name}{variant}.{types}({to}, {from}, i64 {length}, {last})"
        );
    }

    fn copy_by_libc(&mut self, to: &Pointer, from: &Pointer, size: usize) {
        let [to, from] = [to, from].map(|pointer| self.cast_to_plain(pointer));
        let name = self.pick(&["@memcpy", "@memmove", "@mempcpy"]);
        let callee = if self.one_in(3) { name.into() } else { self.opaque("ptr", name) };
        perform!(self, "call ptr {callee}({to}, {from}, i64 {size})");
    }

    fn copy_in_pieces(&mut self, to: &Pointer, from: &Pointer, size: usize) -> Option<()> {
        // At a poll in a loop, another thread's collection could meet half a reference.
        let may_loop = !self.has(Threads);
        let fits = |(_, width): &&(&str, usize)| {
            size.is_multiple_of(*width) && (may_loop || size / width <= UNROLLED_PIECES)
        };
        let pieces: Vec<_> = PIECES.iter().filter(fits).collect();
        let (piece, width) = *(!pieces.is_empty()).then(|| self.pick(&pieces))?;
        let (count, swaps) = (size / width, self.one_in(4));
        if swaps {
            self.clear(to, size);
        }
        let alignment = self.pick(&[1, width.min(8)]);
        let step = move |this: &mut Self, pointers: [&Pointer; 2], index: &str| {
            let [to, from] = pointers.map(|pointer| {
                let name = compute!(this, "getelementptr inbounds {piece}, {pointer}, i64 {index}");
                format!("{}, align {alignment}", pointer.renamed(&name))
            });
            let new = compute!(this, "load {piece}, {from}");
            if swaps {
                let old = compute!(this, "load {piece}, {to}");
                perform!(this, "store {piece} {old}, {from}");
            }
            perform!(this, "store {piece} {new}, {to}");
        };
        // A loop runs at least once.
        let is_loop = may_loop && (count > UNROLLED_PIECES || self.one_in(2)) && count > 0;
        let all = move |this: &mut Self, pointers: [&Pointer; 2], length: &str| match is_loop {
            true => this.count_up(length, 1, |this, index| step(this, pointers, index)),
            false => (0..count).for_each(|index| step(this, pointers, &index.to_string())),
        };
        let length = if self.one_in(2) { self.opaque("i64", count) } else { count.to_string() };
        if self.one_in(2) {
            all(self, [to, from], &length);
            return Some(());
        }
        let (name, inner) = (self.symbol("copy"), [to.renamed("%to"), from.renamed("%from")]);
        let heading = format!("void {name}({}, {}, i64 %count)", inner[0], inner[1]);
        self.define_small(&name, &heading, |this| {
            all(this, inner.each_ref(), "%count");
            this.perform("ret void");
        });
        perform!(self, "call void {name}({to}, {from}, i64 {length})");
        Some(())
    }
}
