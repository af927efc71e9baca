//! Stacks deep enough for a collection to pass over part of them, and runs of objects of one shape
//! long enough to lose their headers.

use super::builder::{Builder, compute, perform};
use super::types::{I64, Type};

impl Builder<'_> {
    /// Each frame holds a new node, and may lend a variable to its callee. Collections run at the
    /// bottom, and at a few depths on the way down and up.
    pub fn descend(&mut self) {
        let name = self.symbol("descend");
        let call = |depth: &str, above: &str, lent: &str| {
            format!("ref {name}(i64 {depth}, ref {above}, ptr {lent})")
        };
        self.define(&name, &call("%depth", "%above", "%lent"), "noinline", |this| {
            let held = this.bare_node();
            perform!(this, "store ref %above, ref {held}");
            let own = this.one_in(2).then(|| this.alloca("ref"));
            own.iter().for_each(|own| perform!(this, "store ref {held}, ptr {own}"));
            this.collect_at_some_depths();
            let is_last = compute!(this, "icmp eq i64 %depth, 0");
            perform!(this, "br i1 {is_last}, label %last, label %again");
            this.start_block("%last");
            perform!(this, "ret ref {held}");
            this.start_block("%again");
            let fewer = compute!(this, "sub i64 %depth, 1");
            let below =
                compute!(this, "call {}", call(&fewer, &held, own.as_deref().unwrap_or("%lent")));
            // A frame far above, which has not run since the last collection, gets a young object.
            let (young, slot) = (this.bare_node(), this.field(&held, 2));
            perform!(this, "store ref {below}, ref {young}");
            perform!(this, "store ref {young}, ptr %lent");
            let replaced = own.map_or(young, |own| compute!(this, "load ref, ptr {own}"));
            perform!(this, "store ref {replaced}, ref {slot}");
            this.collect_at_some_depths();
            this.observe(&Type::Node, &held);
            perform!(this, "ret ref {held}");
        });
        let (depth, node, variable) =
            (self.random.u32(40..90), self.value(&Type::Node, 0), self.alloca("ref"));
        self.spend(2 * depth);
        perform!(self, "store ref {node}, ptr {variable}");
        let depth = self.opaque(I64, depth);
        let top = self.invoke(call(&depth, &node, &variable));
        let given = compute!(self, "load ref, ptr {variable}");
        [top, given].iter().for_each(|node| self.observe(&Type::Node, node));
    }

    fn collect_at_some_depths(&mut self) {
        let [collect, after] = ["collect", "after"].map(|stem| self.name(stem));
        let period = self.random.u32(25..60);
        let remainder = compute!(self, "urem i64 %depth, {period}");
        let is_due = compute!(self, "icmp ult i64 {remainder}, 2");
        perform!(self, "br i1 {is_due}, label {collect}, label {after}");
        self.start_block(&collect);
        self.perform("call void @rootle_collect_minor()");
        perform!(self, "br label {after}");
        self.start_block(&after);
    }
}
