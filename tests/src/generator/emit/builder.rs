//! Writes the instructions and blocks of one function.

use super::calls::Signature;
use super::features::Features;
use super::places::Place;
use fastrand::Rng;
use std::fmt::Display;

/// Appends an instruction, and gives the name of its result.
macro_rules! compute {
    ($builder:expr, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        $builder.compute(instruction)
    }};
}

/// Appends an instruction that has no result.
macro_rules! perform {
    ($builder:expr, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        $builder.perform(instruction)
    }};
}

pub(super) use {compute, perform};

/// A function being written. Variables are allocas, so no instruction names the block it came from.
pub struct Builder<'a> {
    pub random: &'a mut Rng,
    pub features: Features,
    pub callees: &'a [Signature],
    /// The variables in scope.
    pub places: Vec<Place>,
    /// Where an exception thrown here lands.
    pub landing: Option<String>,
    /// How often the current instruction runs, at most, for each call of the function.
    pub repeats: u32,
    /// How many allocations a call of the function makes, at most.
    pub cost: u32,
    allocas: String,
    body: String,
    names: u32,
}

impl<'a> Builder<'a> {
    pub fn new(
        random: &'a mut Rng,
        features: Features,
        callees: &'a [Signature],
        globals: &[Place],
    ) -> Self {
        Self {
            random,
            features,
            callees,
            places: globals.to_vec(),
            landing: None,
            repeats: 1,
            cost: 0,
            allocas: String::new(),
            body: String::new(),
            names: 0,
        }
    }

    /// The function's text, given all of its first line between `define` and the brace.
    pub fn finish(self, heading: &str) -> String {
        let personality = if self.body.contains("landingpad") {
            " personality ptr @__gxx_personality_v0"
        } else {
            ""
        };
        format!("define {heading}{personality} {{\n{}{}}}\n", self.allocas, self.body)
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("%{stem}{}", self.names)
    }

    pub fn perform(&mut self, instruction: impl Display) {
        self.body += &format!("  {instruction}\n");
    }

    pub fn compute(&mut self, instruction: impl Display) -> String {
        let name = self.name("v");
        perform!(self, "{name} = {instruction}");
        name
    }

    /// A slot in the entry block.
    pub fn alloca(&mut self, operands: impl Display) -> String {
        let name = self.name("local");
        self.allocas += &format!("  {name} = alloca {operands}\n");
        name
    }

    pub fn start_block(&mut self, label: &str) {
        self.body += &format!("{}:\n", &label[1..]);
    }

    /// A call that may throw. `call` is the instruction without its first word.
    pub fn invoke(&mut self, call: impl Display) -> String {
        let result = self.name("v");
        let assignment = if call.to_string().starts_with("void") {
            String::new()
        } else {
            format!("{result} = ")
        };
        if let Some(landing) = self.landing.clone() {
            let next = self.name("returned");
            perform!(self, "{assignment}invoke {call} to label {next} unwind label {landing}");
            self.start_block(&next);
        } else {
            perform!(self, "{assignment}call {call}");
        }
        result
    }

    pub fn spend(&mut self, allocations: u32) {
        self.cost += allocations * self.repeats;
    }

    /// Brackets code that the reducer may delete. `declared` is the name it initialises, if any.
    pub fn removable(&mut self, declared: &str, code: impl FnOnce(&mut Self)) {
        self.perform(format!("; {{ {declared}").trim_end());
        code(self);
        self.perform("; }");
    }

    pub fn either(
        &mut self,
        condition: &str,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let [yes, no, after] = ["then", "else", "after"].map(|stem| self.name(stem));
        perform!(self, "br i1 {condition}, label {yes}, label {no}");
        self.start_block(&yes);
        then(self);
        perform!(self, "br label {after}");
        self.start_block(&no);
        otherwise(self);
        perform!(self, "br label {after}");
        self.start_block(&after);
    }

    /// Runs `body` until the condition that it gives is false, which takes at most `trips`.
    pub fn repeat(&mut self, trips: u32, body: impl FnOnce(&mut Self) -> String) {
        let [top, after] = ["loop", "after"].map(|stem| self.name(stem));
        perform!(self, "br label {top}");
        self.start_block(&top);
        self.repeats *= trips;
        let again = body(self);
        self.repeats /= trips;
        perform!(self, "br i1 {again}, label {top}, label {after}");
        self.start_block(&after);
    }

    /// Runs `body` with each index below `count`, which is from 1 to `trips`.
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
}
