//! Leaving by an exception, or by a jump to a call that returns twice.

use super::builder::{Builder, compute, perform};
use super::memory::{Pointer, has_aligned_pointers};
use super::types::{I64, Type};
use std::mem;

/// Room for a `jmp_buf` or a `ucontext_t` on either architecture.
const JUMP_BUFFER: &str = "[4608 x i8], align 16";

/// Each call that returns twice, with the call that makes it return again.
const RETURNING_TWICE: [(&str, &str); 4] = [
    ("@_setjmp(ptr BUFFER)", "void @longjmp(ptr BUFFER, i32 1)"),
    ("@_setjmp(ptr BUFFER)", "void @_longjmp(ptr BUFFER, i32 1)"),
    ("@__sigsetjmp(ptr BUFFER, i32 0)", "void @siglongjmp(ptr BUFFER, i32 1)"),
    ("@getcontext(ptr BUFFER)", "i32 @setcontext(ptr BUFFER)"),
];

impl Builder<'_> {
    /// Throws one time in `odds`, which is a power of two.
    pub fn maybe_throw(&mut self, odds: u64) {
        let [throw, after] = ["throw", "after"].map(|stem| self.name(stem));
        let draw = self.index_below(odds);
        let throws = compute!(self, "icmp eq i64 {draw}, 1");
        perform!(self, "br i1 {throws}, label {throw}, label {after}");
        self.start_block(&throw);
        let payload = self.value(&I64, 0);
        self.throw(&I64, &payload);
        self.start_block(&after);
    }

    /// `try { body } catch (long) { handler }`, where the body ends by throwing half the time.
    pub fn catch(&mut self, body: impl FnOnce(&mut Self), handler: impl FnOnce(&mut Self)) {
        let could_throw = mem::replace(&mut self.function.may_throw, true);
        let after = self.protect(body);
        self.function.may_throw = could_throw;
        let payload = self.handle(&I64);
        self.observe(&I64, &payload);
        handler(self);
        perform!(self, "br label {after}");
        self.start_block(&after);
    }

    /// A destructor that allocates while an exception leaves the function.
    pub fn clean_up(&mut self, body: impl FnOnce(&mut Self)) {
        // `resume` leaves the function, so it would skip a handler around it.
        if self.function.landing.is_some() {
            return body(self);
        }
        let after = self.protect(body);
        let caught = compute!(self, "landingpad {{ ptr, i32 }} cleanup");
        let (slot, node) = (self.slot(0), self.bare_node());
        perform!(self, "store ref {node}, ref {slot}");
        self.observe(&Type::Node, &node);
        perform!(self, "resume {{ ptr, i32 }} {caught}");
        self.start_block(&after);
    }

    /// Throws the value, here or in a function of its own, and catches it.
    pub fn through_exception(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let value = has_aligned_pointers(kind).then(|| self.young_value(kind, depth))?;
        let landing = self.name("landing");
        let outer = self.function.landing.replace(landing.clone());
        if self.one_in(2) {
            self.throw(kind, &value);
        } else {
            let name = self.symbol("throw");
            let heading = format!("void {name}({kind} %value)");
            self.define_small(&name, &heading, |this| this.throw(kind, "%value"));
            self.invoke(format!("void {name}({kind} {value})"));
            self.perform("unreachable");
        }
        self.function.landing = outer;
        self.start_block(&landing);
        Some(self.handle(kind))
    }

    /// Makes the value after a call that returns twice, and reads it after the second return.
    pub fn through_jump(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let (home, buffer) = (self.home(kind), self.alloca(JUMP_BUFFER));
        // Nothing that the compiler can see comes between this allocation and the store into it.
        let fresh = self.one_in(2).then(|| self.bare_node());
        let (save, jump) = self.pick(&RETURNING_TWICE);
        let has_jumped = self.alloca("i1");
        perform!(self, "store volatile i1 false, ptr {has_jumped}");
        let result = compute!(self, "call i32 {} returns_twice", save.replace("BUFFER", &buffer));
        let is_second = match save.contains("setjmp") {
            true => compute!(self, "icmp ne i32 {result}, 0"),
            false => compute!(self, "load volatile i1, ptr {has_jumped}"),
        };
        let [first, second] = ["first", "second"].map(|stem| self.name(stem));
        perform!(self, "br i1 {is_second}, label {second}, label {first}");

        self.start_block(&first);
        let was_sealed = mem::replace(&mut self.function.is_sealed, true);
        self.pause();
        let value = self.young_value(kind, depth);
        perform!(self, "store volatile {kind} {value}, {}, align 8", home.pointer);
        let mail = fresh.map(|node| {
            let (cell, young) = (self.alloca("ref"), self.bare_node());
            perform!(self, "store volatile ref {young}, ptr {cell}");
            (node, cell)
        });
        self.function.is_sealed = was_sealed;
        perform!(self, "store volatile i1 true, ptr {has_jumped}");
        self.long_jump(jump, &buffer);

        self.start_block(&second);
        let value = compute!(self, "load volatile {kind}, {}, align 8", home.pointer);
        if let Some((node, cell)) = mail {
            self.removable("", |this| {
                let young = compute!(this, "load volatile ref, ptr {cell}");
                perform!(this, "store ref {young}, ref {node}");
                this.pause();
                this.observe(&Type::Node, &node);
            });
        }
        self.release(home);
        Some(value)
    }

    fn long_jump(&mut self, call: &str, buffer: &str) {
        let jump = |this: &mut Self, buffer: &str| {
            perform!(this, "call {}", call.replace("BUFFER", buffer));
            this.perform("unreachable");
        };
        if self.one_in(2) {
            return jump(self, buffer);
        }
        let name = self.symbol("jump");
        self.define_small(&name, &format!("void {name}(ptr %buffer)"), |this| {
            jump(this, "%buffer")
        });
        self.invoke(format!("void {name}(ptr {buffer})"));
        self.perform("unreachable");
    }

    /// Every exception has the type `long`, whatever it holds. Ends the block.
    fn throw(&mut self, kind: &Type, value: &str) {
        let exception = compute!(self, "call ptr @__cxa_allocate_exception(i64 {})", kind.size());
        self.write(&Pointer::plain(exception.clone()), kind, value);
        if self.one_in(3) {
            self.pause();
        }
        self.invoke(format!("void @__cxa_throw(ptr {exception}, ptr @_ZTIl, ptr null)"));
        self.perform("unreachable");
    }

    /// Opens a landing block, and returns the value that was thrown.
    fn handle(&mut self, kind: &Type) -> String {
        let clause = self.pick(&["catch ptr @_ZTIl", "catch ptr null", "cleanup catch ptr @_ZTIl"]);
        let caught = compute!(self, "landingpad {{ ptr, i32 }} {clause}");
        let exception = compute!(self, "extractvalue {{ ptr, i32 }} {caught}, 0");
        let payload = compute!(self, "call ptr @__cxa_begin_catch(ptr {exception})");
        if *kind != I64 {
            self.pause();
        }
        let value = self.read(&Pointer::plain(payload), kind);
        self.perform("call void @__cxa_end_catch()");
        value
    }

    /// Writes `body` with a new landing block, starts that block, and returns the label after both.
    fn protect(&mut self, body: impl FnOnce(&mut Self)) -> String {
        let [landing, after] = ["landing", "after"].map(|stem| self.name(stem));
        let outer = self.function.landing.replace(landing.clone());
        body(self);
        self.removable("", |this| this.maybe_throw(2));
        self.function.landing = outer;
        perform!(self, "br label {after}");
        self.start_block(&landing);
        after
    }
}
