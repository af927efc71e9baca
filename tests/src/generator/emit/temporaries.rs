//! Objects that escape seldom or never, in a few variables that are copied, merged and compared.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{Exceptions, Tags, Vectors};
use super::types::{I64, Type};

struct Variables {
    slots: Vec<String>,
    /// Whether the references in them have a tag.
    are_tagged: bool,
}

impl Builder<'_> {
    /// Half of them get a function of their own, where no `setjmp` keeps their objects on the heap.
    pub fn play_with_temporaries(&mut self) {
        let start = self.instructions;
        if self.one_in(2) {
            self.temporaries();
        } else {
            let (name, mut cost) = (self.symbol("temporaries"), 0);
            self.define_small(&name, &format!("void {name}(ref %node)"), |this| {
                this.bind(Type::Node, "%node");
                this.temporaries();
                this.perform("ret void");
                cost = this.function.cost / this.function.repeats;
            });
            let node = self.value(&Type::Node, 0);
            self.spend(cost);
            self.invoke(format!("void {name}(ref {node})"));
        }
        // They count for half, or little else would fit in the program.
        self.instructions = start.midpoint(self.instructions);
    }

    fn temporaries(&mut self) {
        let slots = (0..self.random.u8(1..4)).map(|_| self.alloca("ref")).collect();
        let variables = Variables { slots, are_tagged: self.has(Tags) && self.one_in(2) };
        for slot in &variables.slots {
            let node = if self.one_in(6) { self.value(&Type::Node, 0) } else { self.bare_node() };
            self.set_temporary(&variables, slot, node);
        }
        self.steps(&variables, 2);
        for _ in 0..self.random.u8(..3) {
            self.read_temporary(&variables);
        }
    }

    fn steps(&mut self, variables: &Variables, nesting: u32) {
        for _ in 0..self.random.u32(1..3 + nesting) {
            let inner = |this: &mut Self| this.steps(variables, nesting - 1);
            self.removable("", |this| match this.random.u8(..12) {
                0 | 1 if nesting > 0 => this.either(inner, |_| {}),
                2 | 3 if nesting > 0 && this.may_loop() => {
                    let trips = this.opaque("i64", 3);
                    this.count_up(&trips, 3, |this, _| inner(this));
                }
                4 if nesting > 0 && this.has(Exceptions) => {
                    this.catch(inner, |this| this.read_temporary(variables))
                }
                5 => this.either(|this| this.let_escape(variables), |_| {}),
                6 => this.pause(),
                7 => this.read_temporary(variables),
                8 => this.write_temporary(variables),
                _ => this.assign_temporary(variables),
            });
        }
    }

    fn set_temporary(&mut self, variables: &Variables, slot: &str, mut node: String) {
        if variables.are_tagged && self.one_in(2) {
            node = compute!(self, "getelementptr i8, ref {node}, i64 2");
        } else if variables.are_tagged {
            let address = compute!(self, "ptrtoint ref {node} to i64");
            let bits = compute!(self, "or i64 {address}, 2");
            node = compute!(self, "inttoptr i64 {bits} to ref");
        }
        perform!(self, "store ref {node}, ptr {slot}");
    }

    fn temporary(&mut self, variables: &Variables) -> String {
        let slot = self.pick(&variables.slots);
        let held = compute!(self, "load ref, ptr {slot}");
        if !variables.are_tagged {
            return held;
        }
        let bits = compute!(self, "ptrtoint ref {held} to i64");
        let tag = compute!(self, "and i64 {bits}, 7");
        self.observe(&I64, &tag);
        match self.one_in(2) {
            true => compute!(self, "getelementptr i8, ref {held}, i64 -2"),
            false => compute!(self, "call ref @llvm.ptrmask.p1.i64(ref {held}, i64 -8)"),
        }
    }

    fn assign_temporary(&mut self, variables: &Variables) {
        let old = self.temporary(variables);
        let node = match self.random.u8(..8) {
            0 => old,
            1 => {
                let (condition, new) = (self.condition(), self.bare_node());
                compute!(self, "select i1 {condition}, ref {old}, ref {new}")
            }
            2 => {
                let left = compute!(self, "load ref, ref {old}");
                self.or_another_node(&left)
            }
            3 => {
                let new = self.bare_node();
                perform!(
                    self,
                    "call void @llvm.memcpy.p1.p1.i64(ref {new}, ref {old}, i64 32, i1 false)"
                );
                new
            }
            _ => {
                let (number, new) = (self.number_in(&old), self.bare_node());
                let (field, next) = (self.field(&new, 1), compute!(self, "add i64 {number}, 7"));
                perform!(self, "store i64 {next}, ref {field}");
                if self.one_in(3) {
                    let left = self.referent(variables);
                    perform!(self, "store ref {left}, ref {new}");
                }
                new
            }
        };
        let slot = self.pick(&variables.slots);
        self.set_temporary(variables, &slot, node);
    }

    /// Another temporary, or an object that only a temporary may come to refer to.
    fn referent(&mut self, variables: &Variables) -> String {
        match self.one_in(2) {
            true => self.temporary(variables),
            false => self.young_value(&Type::Node, 0),
        }
    }

    fn write_temporary(&mut self, variables: &Variables) {
        let node = self.temporary(variables);
        let (field, number) = (self.field(&node, 1), self.random.u16(..));
        match self.random.u8(..6) {
            0 => {
                perform!(self, "call void @llvm.memset.p1.i64(ref {node}, i8 0, i64 16, i1 false)")
            }
            1 => perform!(self, "store i32 {number}, ref {field}"),
            2 if self.has(Vectors) => {
                perform!(self, "store <2 x i32> <i32 {number}, i32 3>, ref {field}, align 8")
            }
            3 => perform!(self, "store i64 {number}, ref {field}"),
            _ => {
                let (index, referent) = (self.pick(&[0, 2]), self.referent(variables));
                let slot = self.field(&node, index);
                perform!(self, "store ref {referent}, ref {slot}");
            }
        }
    }

    fn read_temporary(&mut self, variables: &Variables) {
        let node = self.temporary(variables);
        let number = match self.random.u8(..8) {
            0 => {
                let left = compute!(self, "load ref, ref {node}");
                return self.observe(&Type::Node, &left);
            }
            1 | 2 => {
                let other = self.referent(variables);
                let is_same = compute!(self, "icmp eq ref {node}, {other}");
                compute!(self, "zext i1 {is_same} to i64")
            }
            // It collects and then reads the node, but does not keep it.
            3 => {
                let code = self.code();
                self.spend(1);
                self.invoke(format!("i64 {code}(ref {node}, i64 7)"))
            }
            4 => self.through_new_closure(&node),
            _ => self.number_in(&node),
        };
        self.observe(&I64, &number);
    }

    fn through_new_closure(&mut self, captured: &str) -> String {
        let (inner, code) = (self.code(), self.symbol("closure"));
        self.define(&code, &format!("i64 {code}(ref %closure)"), "", |this| {
            let node = compute!(this, "load ref, ref %closure");
            let result = compute!(this, "call i64 {inner}(ref {node}, i64 3)");
            perform!(this, "ret i64 {result}");
        });
        self.spend(2);
        let closure = self.invoke("ref @rootle_alloc(i64 16, i64 1)");
        let slot = self.field(&closure, 1);
        perform!(self, "store ref {captured}, ref {closure}");
        perform!(self, "store ptr {code}, ref {slot}");
        self.pause();
        let callee = compute!(self, "load ptr, ref {slot}");
        self.invoke(format!("i64 {callee}(ref {closure})"))
    }

    fn let_escape(&mut self, variables: &Variables) {
        let node = self.temporary(variables);
        if self.one_in(2) {
            return self.observe(&Type::Node, &node);
        }
        // Whoever finds it there must see the writes that follow.
        let slot = self.value(&Type::Slot, 0);
        perform!(self, "store ref {node}, ref {slot}");
    }

    fn number_in(&mut self, node: &str) -> String {
        let index = self.pick(&[1, 3]);
        let field = self.field(node, index);
        compute!(self, "load i64, ref {field}")
    }
}
