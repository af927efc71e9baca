//! Statements, and the safepoints that come between other things.

use super::builder::{Builder, compute, perform};
use super::features::Feature::*;
use super::types::{Reach, Type};

const EXPRESSION_DEPTH: u32 = 3;

impl Builder<'_> {
    /// A scope of `count` statements, in which others nest `nesting` deep.
    pub fn block(&mut self, count: u8, nesting: u32) {
        let outer = self.function.places.len();
        self.statements(count, nesting);
        self.close_scope(outer);
    }

    /// Fewer, if the program is long enough.
    pub fn statements(&mut self, count: u8, nesting: u32) {
        for _ in 0..count {
            if self.is_full() {
                return;
            }
            if self.one_in(3) {
                self.declare(EXPRESSION_DEPTH - 1);
            }
            self.removable("", |this| {
                if nesting > 0 && this.one_in(4) {
                    this.compound(nesting - 1)
                } else {
                    this.simple()
                }
            });
        }
    }

    /// A safepoint that changes nothing and throws nothing.
    pub fn pause(&mut self) {
        self.spend(1);
        let call = self.pick(&[
            "ref @rootle_alloc(i64 8, i64 0)",
            "void @rootle_collect_minor()",
            "void @rootle_collect_minor()",
            "void @rootle_collect()",
        ]);
        self.removable("", |this| drop(this.invoke(call)));
    }

    fn simple(&mut self) {
        if self.has(Temporaries) && self.one_in(2) {
            return self.play_with_temporaries();
        }
        match self.random.u8(..18) {
            0..4 => self.mutate_heap(EXPRESSION_DEPTH - 1),
            4 if self.has(Aggregates) => self.copy_variable(),
            5 if self.has(Casts) => self.use_libc(),
            6 if self.has(Casts) && self.may_loop() => self.cast_in_loop(),
            7 if self.function.may_throw => self.maybe_throw(4),
            8..11 => self.call_and_observe(),
            11..13 => {
                let kind = self.type_in_scope();
                let address = self.find_address(&kind).expect("the type is in scope");
                let value = self.value(&kind, EXPRESSION_DEPTH - 1);
                self.store(&kind, &value, &address);
            }
            _ => {
                let kind = self.random_type(Reach::Frame);
                let value = self.value(&kind, EXPRESSION_DEPTH);
                self.pause();
                self.observe(&kind, &value);
            }
        }
    }

    fn compound(&mut self, nesting: u32) {
        let count = self.random.u8(1..3);
        let body = move |this: &mut Self| this.block(count, nesting);
        match self.random.u8(..7) {
            0 | 1 if self.has(Exceptions) => self.catch(body, |this| this.block(1, 0)),
            2 if self.function.may_throw => self.clean_up(body),
            3 if self.may_loop() => self.walk_array(body),
            4 | 5 if self.may_loop() => {
                let extra = self.index_below(2);
                let trips = compute!(self, "add i64 {extra}, 2");
                self.count_up(&trips, 3, |this, _| body(this));
            }
            _ => self.either(body, |this| this.block(1, 0)),
        }
    }

    /// Keeps many references live across `body`: far more than there are registers.
    pub fn amid_crowd(&mut self, body: impl FnOnce(&mut Self)) {
        let (count, start) = (self.pick(&[20, 40, 70, 150]), self.instructions);
        let array = self.invoke(format!("ref @support_new_nodes(i64 {count})"));
        let members = (0..count).map(|index| {
            let item = self.item(&array, &index.to_string());
            let node = compute!(self, "load ref, ref {item}");
            if index % 4 == 0 { (Type::Word, self.field(&node, 1)) } else { (Type::Node, node) }
        });
        let members: Vec<_> = members.collect();
        // The crowd does not count against the length of the program.
        self.instructions = start;
        body(self);
        for (kind, value) in members {
            self.observe(&kind, &value);
        }
        perform!(self, "call void @observe_array(ref {array})");
    }
}
