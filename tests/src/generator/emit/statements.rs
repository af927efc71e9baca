//! Statements: assignment, control flow, exceptions and explicit collections.

use super::builder::{Builder, compute, perform};
use super::types::Type;

const EXPRESSION_DEPTH: u32 = 2;

impl Builder<'_> {
    /// A scope of `count` statements, in which others nest `nesting` deep.
    pub fn block(&mut self, count: u8, nesting: u32) {
        let outer = self.places.len();
        self.statements(count, nesting);
        self.close_scope(outer);
    }

    pub fn statements(&mut self, count: u8, nesting: u32) {
        for index in 0..count {
            if self.one_in(u32::from(index) + 2) {
                self.declare(EXPRESSION_DEPTH);
            }
            self.removable("", |this| {
                if nesting > 0 && this.one_in(3) {
                    this.compound(nesting - 1)
                } else {
                    this.simple()
                }
            });
        }
    }

    fn simple(&mut self) {
        match self.random.u8(..14) {
            0..3 => self.mutate_heap(EXPRESSION_DEPTH),
            3 => self.collect(),
            4 if self.features.aggregates => self.copy_variable(),
            5 if self.features.casts => self.use_libc(EXPRESSION_DEPTH),
            6 if self.features.exceptions => self.maybe_throw(),
            7..10 => self.call_and_observe(),
            _ => {
                let kind = self.type_in_scope();
                let address = self.find_address(&kind).expect("the type is in scope");
                let value = self.value(&kind, EXPRESSION_DEPTH);
                perform!(self, "store {kind} {value}, ptr {address}");
            }
        }
    }

    fn compound(&mut self, nesting: u32) {
        let count = self.random.u8(1..3);
        let body = move |this: &mut Self| this.block(count, nesting);
        match self.random.u8(..7) {
            0 | 1 if self.features.exceptions => self.catch(body, |this| this.block(1, 0)),
            2 if self.features.exceptions => self.clean_up(body),
            3 => self.walk_array(body),
            4 | 5 => {
                let extra = self.index_below(2);
                let trips = compute!(self, "add i64 {extra}, 2");
                self.count_up(&trips, 3, |this, _| body(this));
            }
            _ => {
                let condition = self.condition();
                self.either(&condition, body, |this| this.block(1, 0));
            }
        }
    }

    pub fn call_and_observe(&mut self) {
        let newest = self.callees.last().map(|callee| callee.name.clone());
        let callee = self.affordable(|callee| Some(&callee.name) == newest.as_ref());
        let Some(callee) = callee.or_else(|| self.affordable(|_| true)) else {
            return self.collect();
        };
        let result = self.call(&callee, 1);
        if self.one_in(2) {
            self.bare_node();
        }
        self.observe(&callee.result, &result);
    }

    pub fn collect(&mut self) {
        self.spend(1);
        let flag = compute!(self, "load i8, ptr @support_collects");
        let collects = compute!(self, "icmp ne i8 {flag}, 0");
        let call = self.pick(&["void @rootle_collect()", "void @rootle_collect_minor()"]);
        self.either(&collects, |this| drop(this.invoke(call)), |_| {});
    }

    fn maybe_throw(&mut self) {
        // Most throws that nothing here catches are left out, or little would run to its end.
        let draw = self.index_below(if self.landing.is_some() { 2 } else { 8 });
        let throws = compute!(self, "icmp eq i64 {draw}, 1");
        let throw = |this: &mut Self| {
            let payload = this.value(&Type::Integer, 1);
            let exception = compute!(this, "call ptr @__cxa_allocate_exception(i64 8)");
            perform!(this, "store i64 {payload}, ptr {exception}");
            this.invoke(format!("void @__cxa_throw(ptr {exception}, ptr @_ZTIl, ptr null)"));
        };
        self.either(&throws, throw, |_| {});
    }

    /// `try { body } catch (long) { handler }`, where the body ends by throwing half the time.
    pub fn catch(&mut self, body: impl FnOnce(&mut Self), handler: impl FnOnce(&mut Self)) {
        let after = self.protect(body);
        let caught = compute!(self, "landingpad {{ ptr, i32 }} catch ptr @_ZTIl");
        let exception = compute!(self, "extractvalue {{ ptr, i32 }} {caught}, 0");
        let payload = compute!(self, "call ptr @__cxa_begin_catch(ptr {exception})");
        let payload = compute!(self, "load i64, ptr {payload}");
        self.observe(&Type::Integer, &payload);
        self.perform("call void @__cxa_end_catch()");
        handler(self);
        perform!(self, "br label {after}");
        self.start_block(&after);
    }

    /// A destructor that allocates while an exception leaves the function.
    fn clean_up(&mut self, body: impl FnOnce(&mut Self)) {
        // `resume` leaves the function, so it would skip a handler around it.
        if self.landing.is_some() {
            return body(self);
        }
        let after = self.protect(body);
        let caught = compute!(self, "landingpad {{ ptr, i32 }} cleanup");
        let (slot, node) = (self.slot(0), self.new_node(0));
        perform!(self, "store ref {node}, ref {slot}");
        self.observe(&Type::Node, &node);
        perform!(self, "resume {{ ptr, i32 }} {caught}");
        self.start_block(&after);
    }

    /// Writes `body` with a new landing block, starts that block, and returns the label after both.
    fn protect(&mut self, body: impl FnOnce(&mut Self)) -> String {
        let [landing, after] = ["landing", "after"].map(|stem| self.name(stem));
        let outer = self.landing.replace(landing.clone());
        body(self);
        self.removable("", Self::maybe_throw);
        self.landing = outer;
        perform!(self, "br label {after}");
        self.start_block(&landing);
        after
    }
}
