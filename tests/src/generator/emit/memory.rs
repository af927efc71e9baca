//! Values of any type in memory of any kind, reached by any route.

use super::builder::{Builder, compute, perform};
use super::features::Feature::*;
use super::types::{Reach, Type};
use std::fmt;

/// A plain pointer or a reference. It prints as an operand, with its type.
#[derive(Clone)]
pub struct Pointer {
    pub space: &'static str,
    pub name: String,
}

impl Pointer {
    pub fn plain(name: String) -> Self {
        Self { space: "ptr", name }
    }

    /// A parameter of the same type.
    pub fn renamed(&self, name: &str) -> Self {
        Self { space: self.space, name: name.into() }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.space, self.name)
    }
}

/// Room for one value, aligned to 8 bytes.
pub struct Home {
    pub pointer: Pointer,
    release: Release,
}

enum Release {
    Nothing,
    /// The function that frees it.
    Call(&'static str),
    /// The stack pointer to go back to.
    Restore(String),
}

impl Builder<'_> {
    /// Writes a value, perhaps copies it elsewhere, and reads it back after a safepoint.
    pub fn through_memory(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let count = if self.one_in(if self.has(Pieces) { 4 } else { 2 }) { 1 } else { 2 };
        let mut homes: Vec<_> = (0..count).map(|_| self.home(kind)).collect();
        let value = self.young_value(kind, depth);
        self.write(&homes[0].pointer, kind, &value);
        if let [first, second] = &homes[..] {
            if self.one_in(3) {
                self.pause();
            }
            let [to, from] = [second, first].map(|home| self.route(&home.pointer));
            self.copy(&to, &from, kind);
            self.removable("", |this| this.clear(&first.pointer, kind.size()));
        }
        self.pause();
        self.grow(&mut homes[count - 1], kind);
        let value = self.read(&homes[count - 1].pointer, kind);
        homes.into_iter().rev().for_each(|home| self.release(home));
        Some(value)
    }

    pub fn home(&mut self, kind: &Type) -> Home {
        let size = kind.size().next_multiple_of(8);
        let (is_aligned, lasts) = (has_aligned_pointers(kind), kind.reach() == Reach::Anywhere);
        let mut release = Release::Nothing;
        let pointer = loop {
            break match self.random.u8(..16) {
                0 | 1 => Pointer::plain(self.alloca(format!("{kind}, align 8"))),
                2 if lasts => self.global_memory(kind),
                3..7 if is_aligned && lasts => self.heap_object(kind, size),
                7..11 if is_aligned && self.has(Buffers) => self.buffer(size),
                11..14 if is_aligned && self.has(Malloc) => {
                    let (call, free) = self.pick(&[
                        ("malloc(", "free"),
                        ("calloc(i64 1, ", "free"),
                        ("realloc(ptr null, ", "free"),
                        ("aligned_alloc(i64 8, ", "free"),
                        ("_Znwm(", "_ZdlPv"),
                        ("_Znam(", "_ZdaPv"),
                    ]);
                    release = Release::Call(free);
                    Pointer::plain(compute!(self, "call ptr @{call}i64 {size})"))
                }
                14 if self.has(DynamicFrames) => {
                    release = Release::Restore(compute!(self, "call ptr @llvm.stacksave.p0()"));
                    let as_bytes = is_aligned && self.has(Buffers) && self.one_in(2);
                    let (element, count) =
                        if as_bytes { (&Type::Integer(8), size) } else { (kind, 2) };
                    let count = self.opaque("i64", count);
                    Pointer::plain(compute!(self, "alloca {element}, i64 {count}, align 8"))
                }
                15 if self.has(StackObjects) => Pointer {
                    space: "ref",
                    name: self.alloca(format!("{kind}, align 8, addrspace(1)")),
                },
                _ => continue,
            };
        };
        Home { pointer, release }
    }

    pub fn release(&mut self, home: Home) {
        match home.release {
            Release::Nothing => {}
            Release::Call(free) => perform!(self, "call void @{free}({})", home.pointer),
            Release::Restore(top) => perform!(self, "call void @llvm.stackrestore.p0(ptr {top})"),
        }
    }

    /// Stores the value here, or has a function of its own do so.
    pub fn write(&mut self, to: &Pointer, kind: &Type, value: &str) {
        let to = self.route(to);
        if self.random.u8(..4) > 0 {
            return self.store_anyhow(&to, kind, value);
        }
        let (name, inner) = (self.symbol("put"), to.renamed("%to"));
        self.define_small(&name, &format!("void {name}({inner}, {kind} %value)"), |this| {
            this.store_anyhow(&inner, kind, "%value");
            this.perform("ret void");
        });
        self.invoke(format!("void {name}({to}, {kind} {value})"));
    }

    pub fn read(&mut self, from: &Pointer, kind: &Type) -> String {
        let (from, volatile) = (self.route(from), self.pick(&["", "", "volatile "]));
        compute!(self, "load {volatile}{kind}, {from}, align 8")
    }

    pub fn clear(&mut self, pointer: &Pointer, bytes: usize) {
        let space = self.mangled(pointer);
        perform!(
            self,
            "call void @llvm.memset.{space}.i64({pointer}, i8 0, i64 {bytes}, i1 false)"
        );
    }

    /// The pointer's type, as the name of an intrinsic has it.
    pub fn mangled(&self, pointer: &Pointer) -> &'static str {
        if pointer.space == "ref" { "p1" } else { "p0" }
    }

    pub fn cast_to_plain(&mut self, pointer: &Pointer) -> Pointer {
        match pointer.space {
            "ref" => Pointer::plain(compute!(self, "addrspacecast {pointer} to ptr")),
            _ => pointer.clone(),
        }
    }

    fn store_anyhow(&mut self, to: &Pointer, kind: &Type, value: &str) {
        let is_atomic = self.has(Atomics) && kind.is_word();
        match self.random.u8(..4) {
            0 if is_atomic => perform!(self, "store atomic {kind} {value}, {to} release, align 8"),
            1 if is_atomic => {
                perform!(self, "atomicrmw xchg {to}, {kind} {value} seq_cst, align 8")
            }
            2 => perform!(self, "store volatile {kind} {value}, {to}, align 8"),
            _ => perform!(self, "store {kind} {value}, {to}, align 8"),
        }
    }

    /// The same address, by a way that may hide where it points.
    fn route(&mut self, pointer: &Pointer) -> Pointer {
        let space = pointer.space;
        let name = match self.random.u8(..12) {
            0 => self.opaque(space, &pointer.name),
            1 if space == "ptr" => {
                let cursor = self.global_memory(&Type::Static);
                perform!(self, "store {pointer}, {cursor}");
                compute!(self, "load volatile ptr, {cursor}")
            }
            2 => {
                let name = self.symbol("same");
                let heading = format!("{space} {name}({space} %pointer)");
                self.define_small(&name, &heading, |this| perform!(this, "ret {space} %pointer"));
                compute!(self, "call {space} {name}({pointer})")
            }
            3 if space == "ptr" => compute!(self, "call ptr @support_same_pointer({pointer})"),
            4 if space == "ptr" => {
                let address = compute!(self, "ptrtoint {pointer} to i64");
                let address = self.opaque("i64", address);
                compute!(self, "inttoptr i64 {address} to ptr")
            }
            5 => {
                let offset = self.opaque("i64", 0);
                compute!(self, "getelementptr i8, {pointer}, i64 {offset}")
            }
            6 => {
                let yes = self.opaque("i1", true);
                compute!(self, "select i1 {yes}, {pointer}, {space} null")
            }
            7 | 8 if space == "ref" && self.has(Casts) => {
                let plain = self.cast_to_plain(pointer);
                return self.route(&plain);
            }
            _ => return pointer.clone(),
        };
        Pointer { space, name }
    }

    fn global_memory(&mut self, kind: impl fmt::Display) -> Pointer {
        if !self.has(Threads) && self.random.u8(..3) > 0 {
            return Pointer::plain(
                self.define_global(&format!("global {kind}"), "zeroinitializer, align 8"),
            );
        }
        let name =
            self.define_global(&format!("thread_local global {kind}"), "zeroinitializer, align 8");
        Pointer::plain(compute!(self, "call ptr @llvm.threadlocal.address.p0(ptr {name})"))
    }

    /// Part of a local or a global whose type says nothing of references.
    fn buffer(&mut self, size: usize) -> Pointer {
        let (offset, words) = (self.pick(&[0, 8]), size / 8 + 1);
        let declared = self.pick(&[
            format!("[{} x i8]", 8 * words),
            format!("{{ i64, [{size} x i8] }}"),
            format!("[{words} x i64]"),
            format!("{{ double, [{size} x i8] }}"),
        ]);
        let start = match self.one_in(3) {
            true => self.global_memory(declared),
            false => Pointer::plain(self.alloca(format!("{declared}, align 8"))),
        };
        Pointer::plain(compute!(self, "getelementptr inbounds i8, {start}, i64 {offset}"))
    }

    fn heap_object(&mut self, kind: &Type, size: usize) -> Pointer {
        let words =
            kind.heap_pointers().iter().fold(0_u64, |words, (offset, _)| words | 1 << (offset / 8));
        let is_interior = kind.holds(&Type::Word) || kind.holds(&Type::Slot);
        let allocator = if is_interior { "support_alloc_interior" } else { "rootle_alloc" };
        self.spend(1);
        Pointer {
            space: "ref",
            name: self.invoke(format!("ref @{allocator}(i64 {size}, i64 {words})")),
        }
    }

    /// Moves memory from `malloc`, as a growing array does.
    fn grow(&mut self, home: &mut Home, kind: &Type) {
        if matches!(home.release, Release::Call("free")) && self.one_in(2) {
            let size = kind.size() + self.pick(&[8, 4096, 1 << 18]);
            home.pointer.name = compute!(self, "call ptr @realloc({}, i64 {size})", home.pointer);
            self.pause();
        }
    }
}

/// Only an exact root may be unaligned.
pub fn has_aligned_pointers(kind: &Type) -> bool {
    kind.heap_pointers().iter().all(|(offset, _)| offset % 8 == 0)
}
