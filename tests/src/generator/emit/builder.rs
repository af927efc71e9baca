//! Writes the definitions of a program, and the instructions of the function in hand.

use super::features::{Feature, Features};
use super::places::Place;
use super::signatures::Signature;
use super::tags::Tagging;
use crate::generator::spelling::FILE_MARK;
use fastrand::Rng;
use std::fmt::Display;
use std::mem;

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

/// A program being written. Functions and globals are defined when code first wants them.
pub struct Builder<'a> {
    pub random: &'a mut Rng,
    pub tagging: Tagging,
    pub globals: Vec<Place>,
    /// The functions that are finished. Only they are called, so every program ends.
    pub callees: Vec<Signature>,
    pub function: Function,
    /// The count of instructions beyond which expressions stay small.
    pub limit: usize,
    pub instructions: usize,
    pub has_erred: bool,
    /// The definitions that are finished.
    pub text: String,
    features: Features,
    architecture: &'static str,
    names: u32,
}

/// The function in hand.
#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The variables in scope.
    pub places: Vec<Place>,
    /// Where an exception thrown here lands.
    pub landing: Option<String>,
    /// Whether something would catch an exception thrown here.
    pub may_throw: bool,
    /// Between `setjmp` and `longjmp`, where a change to a variable would leave it undefined.
    pub is_sealed: bool,
    /// How often the current instruction runs, at most, if the function has just its first caller.
    pub repeats: u32,
    /// How many allocations the function makes, at most, in all those runs.
    pub cost: u32,
    allocas: String,
    body: String,
}

impl<'a> Builder<'a> {
    pub fn new(random: &'a mut Rng, features: Features, architecture: &'static str) -> Self {
        Self {
            tagging: Tagging::random(random, &features),
            random,
            globals: Vec::new(),
            callees: Vec::new(),
            function: Function { repeats: 1, ..Function::default() },
            limit: 0,
            instructions: 0,
            has_erred: false,
            text: features.comment(),
            features,
            architecture,
            names: 0,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub fn is_x86(&self) -> bool {
        self.architecture == "x86_64"
    }

    pub fn is_full(&self) -> bool {
        self.instructions >= self.limit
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

    /// A new name for a function or a global.
    pub fn symbol(&mut self, stem: &str) -> String {
        self.name(stem).replace('%', "@.")
    }

    /// Defines a function. `heading` runs from its convention to its parameters.
    pub fn define(
        &mut self,
        name: &str,
        heading: &str,
        traits: &str,
        body: impl FnOnce(&mut Self),
    ) {
        let (places, repeats) = (self.globals.clone(), self.function.repeats);
        let inner = Function { name: name.into(), places, repeats, ..Function::default() };
        let outer = mem::replace(&mut self.function, inner);
        body(self);
        let Function { allocas, body, .. } = mem::replace(&mut self.function, outer);
        let personality =
            if body.contains("landingpad") { " personality ptr @__gxx_personality_v0" } else { "" };
        let linkage = self.linkage(name);
        let definition =
            format!("define {linkage}{heading} {traits}{personality} {{\n{allocas}{body}}}");
        self.add(name, &format!("declare {heading}"), &definition);
    }

    /// Defines a variable. `nature` is all between its linkage and its value, such as `global i64`.
    pub fn define_global(&mut self, nature: &str, value: &str) -> String {
        let name = self.symbol("global");
        let linkage = self.linkage(&name);
        let definition = format!("{name} = {linkage}{nature} {value}");
        self.add(&name, &format!("{name} = external {nature}"), &definition);
        name
    }

    fn linkage(&mut self, name: &str) -> &'static str {
        match self.has(Feature::TwoFiles) {
            _ if name == "@.main" => "",
            true => self.pick(&["", "", "hidden ", "weak "]),
            false => self.pick(&["", "internal ", "internal ", "linkonce_odr ", "weak "]),
        }
    }

    fn add(&mut self, name: &str, declaration: &str, definition: &str) {
        let file = u8::from(self.has(Feature::TwoFiles) && self.one_in(2));
        let text = format!("{FILE_MARK}{file}: {declaration}\n{definition}\n");
        let is_needed = name == "@.main";
        self.text += &if is_needed { text } else { format!("; {{ {name}\n{text}; }}\n") };
    }

    pub fn perform(&mut self, instruction: impl Display) {
        self.instructions += 1;
        self.function.body += &format!("  {instruction}\n");
    }

    pub fn compute(&mut self, instruction: impl Display) -> String {
        let name = self.name("v");
        perform!(self, "{name} = {instruction}");
        name
    }

    /// A slot in the entry block.
    pub fn alloca(&mut self, operands: impl Display) -> String {
        let name = self.name("local");
        self.function.allocas += &format!("  {name} = alloca {operands}\n");
        name
    }

    pub fn start_block(&mut self, label: &str) {
        self.function.body += &format!("{}:\n", &label[1..]);
    }

    /// A call that may throw. `call` is the instruction without its first word.
    pub fn invoke(&mut self, call: impl Display) -> String {
        let (result, call) = (self.name("v"), call.to_string());
        let is_void = call.split('(').next().is_some_and(|start| start.contains("void"));
        let assignment = if is_void { String::new() } else { format!("{result} = ") };
        if let Some(landing) = self.function.landing.clone() {
            let next = self.name("returned");
            perform!(self, "{assignment}invoke {call} to label {next} unwind label {landing}");
            self.start_block(&next);
        } else {
            perform!(self, "{assignment}call {call}");
        }
        result
    }

    pub fn spend(&mut self, allocations: u32) {
        self.function.cost += allocations * self.function.repeats;
    }

    /// Brackets code that the reducer may delete. `declared` is the name it initialises, if any.
    pub fn removable(&mut self, declared: &str, code: impl FnOnce(&mut Self)) {
        self.function.body += &format!("{}\n", format!("  ; {{ {declared}").trim_end());
        code(self);
        self.function.body += "  ; }\n";
    }

    /// The same value, which the optimiser cannot know.
    pub fn opaque(&mut self, kind: impl Display, value: impl Display) -> String {
        let cell = self.alloca(&kind);
        perform!(self, "store volatile {kind} {value}, ptr {cell}");
        compute!(self, "load volatile {kind}, ptr {cell}")
    }
}
