//! Branches and loops, and values that pass through their phis.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{Assembly, Branches};
use super::types::Type;

impl Builder<'_> {
    pub fn either(&mut self, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let [yes, no, after] = ["then", "else", "after"].map(|stem| self.name(stem));
        self.fork(&yes, &no);
        self.start_block(&yes);
        then(self);
        perform!(self, "br label {after}");
        self.start_block(&no);
        otherwise(self);
        perform!(self, "br label {after}");
        self.start_block(&after);
    }

    /// Whether a loop here would leave the program quick to run.
    pub fn may_loop(&self) -> bool {
        self.function.repeats <= 9
    }

    /// Runs `body` until the condition that it gives is false, which takes at most `trips`.
    pub fn repeat(&mut self, trips: u32, body: impl FnOnce(&mut Self) -> String) {
        let [top, middle, after] = ["loop", "middle", "after"].map(|stem| self.name(stem));
        if self.has(Branches) && trips > 1 && self.one_in(2) {
            self.fork(&top, &middle);
            self.start_block(&top);
            self.pause();
            perform!(self, "br label {middle}");
            self.start_block(&middle);
        } else {
            perform!(self, "br label {top}");
            self.start_block(&top);
        }
        self.function.repeats *= trips;
        let again = body(self);
        self.function.repeats /= trips;
        perform!(self, "br i1 {again}, label {top}, label {after}");
        self.start_block(&after);
    }

    /// Runs `body` with each index below `count`, at least once. It allocates `trips` times at most.
    pub fn count_up(&mut self, count: &str, trips: u32, body: impl FnOnce(&mut Self, &str)) {
        let counter = self.alloca("i64");
        perform!(self, "store i64 0, ptr {counter}");
        self.repeat(trips, |this| {
            let index = compute!(this, "load i64, ptr {counter}");
            body(this, &index);
            let next = compute!(this, "add i64 {index}, 1");
            perform!(this, "store i64 {next}, ptr {counter}");
            compute!(this, "icmp ult i64 {next}, {count}")
        });
    }

    /// One value comes straight along an edge of the fork, and the other from a block of its own.
    pub fn through_phi(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let early = self.value(kind, depth / 2);
        let [side, after] = ["side", "after"].map(|stem| self.name(stem));
        let (origin, edges) = self.fork(&side, &after);
        self.start_block(&side);
        let late = self.value(kind, depth);
        let end = self.jump_from_new_block(&after);
        self.start_block(&after);
        let direct = format!("[ {early}, {origin} ], ").repeat(edges);
        Some(compute!(self, "phi {kind} {direct}[ {late}, {end} ]"))
    }

    /// Each turn makes a new value, and the result is that of two turns before the last.
    pub fn through_loop(&mut self, kind: &Type, depth: u32) -> Option<String> {
        if !self.may_loop() {
            return None;
        }
        let (first, turns) = (self.value(kind, 0), self.opaque("i64", 3));
        let [top, latch, after, new, next] =
            ["loop", "latch", "after", "new", "next"].map(|stem| self.name(stem));
        let origin = self.jump_from_new_block(&top);
        self.start_block(&top);
        let turn = compute!(self, "phi i64 [ 0, {origin} ], [ {next}, {latch} ]");
        let old = compute!(self, "phi {kind} [ {first}, {origin} ], [ {new}, {latch} ]");
        let older = compute!(self, "phi {kind} [ {first}, {origin} ], [ {old}, {latch} ]");
        self.function.repeats *= 3;
        let made = self.value(kind, depth);
        self.pause();
        self.function.repeats /= 3;
        perform!(self, "br label {latch}");
        self.start_block(&latch);
        perform!(self, "{new} = select i1 true, {kind} {made}, {kind} {old}");
        perform!(self, "{next} = add i64 {turn}, 1");
        let again = compute!(self, "icmp ult i64 {next}, {turns}");
        perform!(self, "br i1 {again}, label {top}, label {after}");
        self.start_block(&after);
        Some(older)
    }

    /// Through a register that inline assembly holds, on the way out of a call or of a `callbr`.
    pub fn through_assembly(&mut self, kind: &Type, depth: u32) -> Option<String> {
        if !kind.is_word() {
            return None;
        }
        let value = self.value(kind, depth);
        if self.one_in(2) {
            let effect = self.pick(&["", "sideeffect "]);
            return Some(compute!(self, r#"call {kind} asm {effect}"", "=r,0"({kind} {value})"#));
        }
        let [fall, taken, after] = ["fall", "taken", "after"].map(|stem| self.name(stem));
        let (bit, jump) = (self.index_below(2), self.jump_unless_zero(2));
        let output = compute!(
            self,
            r#"callbr {kind} asm "{jump}", "=r,0,r,!i,~{{cc}}"({kind} {value}, i64 {bit}) to label {fall} [label {taken}]"#
        );
        for label in [fall, taken] {
            self.start_block(&label);
            self.pause();
            perform!(self, "br label {after}");
        }
        self.start_block(&after);
        Some(output)
    }

    /// Goes to either label. Returns the block that it leaves, and how many edges lead to `no`.
    fn fork(&mut self, yes: &str, no: &str) -> (String, usize) {
        let (terminator, edges) = match self.random.u8(..5) {
            0 if self.has(Branches) => {
                let index = self.index_below(8);
                let cases =
                    (0..6).map(|case| format!("i64 {case}, label {} ", [yes, no][case % 2]));
                (format!("switch i64 {index}, label {yes} [ {}]", cases.collect::<String>()), 3)
            }
            1 if self.has(Branches) => {
                let (condition, function) = (self.condition(), self.function.name.clone());
                let [first, second] =
                    [yes, no].map(|label| format!("ptr blockaddress({function}, {label})"));
                let target = compute!(self, "select i1 {condition}, {first}, {second}");
                let target = self.opaque("ptr", target);
                (format!("indirectbr ptr {target}, [label {yes}, label {no}]"), 1)
            }
            2 if self.has(Assembly) => {
                let (bit, jump) = (self.index_below(2), self.jump_unless_zero(0));
                let assembly = format!(r#"asm "{jump}", "r,!i,~{{cc}}"(i64 {bit})"#);
                (format!("callbr void {assembly} to label {yes} [label {no}]"), 1)
            }
            _ => (format!("br i1 {}, label {yes}, label {no}", self.condition()), 1),
        };
        let origin = self.new_block();
        self.perform(terminator);
        (origin, edges)
    }

    /// Assembly that tests the operand of this number, and jumps to the next operand.
    fn jump_unless_zero(&self, operand: u8) -> String {
        let label = format!("${{{}:l}}", operand + 1);
        match self.is_x86() {
            true => format!("test ${operand}, ${operand}; jnz {label}"),
            false => format!("cbnz ${operand}, {label}"),
        }
    }

    fn jump_from_new_block(&mut self, target: &str) -> String {
        let origin = self.new_block();
        perform!(self, "br label {target}");
        origin
    }

    /// A block for a phi to name, which stays whatever the reducer deletes before it.
    fn new_block(&mut self) -> String {
        let label = self.name("edge");
        perform!(self, "br label {label}");
        self.start_block(&label);
        label
    }
}
