//! Plays the calls of a recipe on a model machine, and notes what a walk must find.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rootle_stackmap::Root;
use rootle_stackmap::unwind::{
    Cfa, CodeAddress, Frame, Register, ReturnAddress, Slot, StackAddress, Start, Words,
};

use crate::cfi::RETURN_OFFSET;
use crate::layout::{Home, Layout};
use crate::recipe::{Call, Machine, Recipe, Shape};

/// What is in a word that holds no root. It looks like a reference.
pub const UNUSED: usize = 0x7000_0000;
const SIGNATURE: usize = 0x5A << 56;

/// Why a frame cares where a word ends up.
#[derive(Clone, Copy)]
enum Claim {
    Root { base: usize },
    Ambiguous,
}

/// A value on its way to memory.
#[derive(Default)]
struct Content {
    value: usize,
    claims: Vec<Claim>,
}

#[derive(Default)]
pub struct Stack {
    /// The saved registers of the innermost frame, and then the frames.
    pub memory: Vec<usize>,
    /// Innermost first, each with its function's index.
    pub frames: Vec<(Frame, usize)>,
    pub roots: BTreeSet<Root>,
    /// The words that foreign code can reach.
    pub ambiguous: BTreeSet<Slot>,
    /// The roots in managed frames' own slots, which must not be pinned.
    pub spilled: BTreeSet<Slot>,
    registers: BTreeMap<Register, Content>,
}

impl Stack {
    pub fn new(recipe: &Recipe, layouts: &[Layout], code: &[Range<usize>]) -> Self {
        let registers = recipe.machine.registers();
        let most_words = |call: &Call| {
            let layout = &layouts[call.function];
            let arguments = recipe.functions[call.function].argument_words;
            layout.header_words() + layout.local_words + 2 * call.variable_words + arguments
        };
        let words = registers.len() + recipe.calls.iter().map(most_words).sum::<usize>();
        let mut stack = Self { memory: vec![UNUSED; words], ..Self::default() };
        let mut caller = (0, stack.bounds().end());
        for call in &recipe.calls {
            let sp = stack.enter(recipe, call, &layouts[call.function], caller);
            let resumes = code[call.function].start + RETURN_OFFSET;
            let address = CodeAddress::Return(ReturnAddress(resumes));
            let frame = Frame { address, sp: StackAddress(sp), cfa: Cfa(caller.1) };
            stack.frames.push((frame, call.function));
            caller = (resumes, sp);
        }
        stack.frames.reverse();
        for (register, slot) in registers.into_iter().zip(stack.bounds().slots()) {
            stack.save(register, slot);
        }
        for pair in stack.frames.windows(2) {
            let [(_, callee), (frame, caller)] = *pair else { unreachable!() };
            if recipe.functions[callee].groups.is_none() {
                let count = recipe.functions[caller].argument_words;
                stack.ambiguous.extend(Words { first: Slot(frame.sp.0), count }.slots());
            }
        }
        stack
    }

    pub fn start(&mut self, machine: Machine) -> Start {
        let (frame, bounds) = (self.frames[0].0, self.bounds());
        let mut start = Start::new(ReturnAddress(frame.address.get()), frame.sp);
        for (register, slot) in machine.registers().into_iter().zip(bounds.slots()) {
            start.set_saved(register, slot);
        }
        start.set_bounds(bounds);
        start
    }

    pub fn index(&self, slot: Slot) -> usize {
        (slot.0 - self.memory.as_ptr().addr()) / 8
    }

    fn bounds(&mut self) -> Words {
        Words {
            first: Slot(self.memory.as_mut_ptr().expose_provenance()),
            count: self.memory.len(),
        }
    }

    /// Builds a frame, and returns its stack pointer.
    fn enter(
        &mut self,
        recipe: &Recipe,
        call: &Call,
        layout: &Layout,
        (return_address, cfa): (usize, usize),
    ) -> usize {
        let (machine, function) = (recipe.machine, &recipe.functions[call.function]);
        let signature = if function.signs_return_address { SIGNATURE } else { 0 };
        self.store(Slot(cfa - 8), plain(return_address | signature));
        for (&register, depth) in layout.saved.iter().zip(2..) {
            self.save(register, Slot(cfa - 8 * depth));
        }
        if let Some((register, holder)) = layout.moved {
            let content = self.registers.remove(&register).unwrap_or_default();
            self.registers.insert(holder, content);
        }
        let anchor = cfa - 8 * layout.header_words();
        self.store(Slot(anchor), plain(cfa));

        let (padding, dynamic) = match function.shape {
            Shape::Fixed => (0, 0),
            Shape::Realigned => (call.variable_words, 0),
            Shape::DynamicAndRealigned => (call.variable_words, call.variable_words),
            Shape::Dynamic | Shape::OtherRegister | Shape::Expression => (0, call.variable_words),
        };
        let locals = anchor - 8 * (padding + layout.local_words);
        let sp = locals - 8 * (dynamic + function.argument_words);
        let (frame, base) = (machine.architecture().frame_pointer, machine.base_pointer());
        let pointers: &[_] = match function.shape {
            Shape::Fixed => &[],
            Shape::Dynamic | Shape::Realigned | Shape::Expression => &[(frame, anchor)],
            Shape::DynamicAndRealigned => &[(frame, anchor), (base, locals)],
            Shape::OtherRegister => &[(base, anchor)],
        };
        self.registers.extend(pointers.iter().map(|&(register, value)| (register, plain(value))));

        self.place_roots(layout, locals);
        if function.groups.is_none() {
            self.ambiguous.extend(Words::between(sp, cfa).slots());
            for register in machine.architecture().callee_saved.iter() {
                self.registers.entry(register).or_default().claims.push(Claim::Ambiguous);
            }
        }
        sp
    }

    fn place_roots(&mut self, layout: &Layout, locals: usize) {
        for (number, root) in layout.roots.iter().enumerate() {
            let object = (self.frames.len() + 1) << 24 | root.object << 12;
            let base = if root.has_null_base { 0 } else { object };
            let distance = if root.is_derived { 20_000 - 1001 * number as isize } else { 0 };
            let claims = Vec::from_iter((base != 0).then_some(Claim::Root { base }));
            let content = Content { value: base.wrapping_add_signed(distance), claims };
            match root.home {
                Home::Local(index) => {
                    self.spilled.insert(Slot(locals + 8 * index));
                    self.store(Slot(locals + 8 * index), content);
                }
                Home::Register(register) => drop(self.registers.insert(register, content)),
            }
        }
    }

    fn save(&mut self, register: Register, slot: Slot) {
        let content = self.registers.remove(&register).unwrap_or_default();
        self.store(slot, content);
    }

    fn store(&mut self, slot: Slot, content: Content) {
        let index = self.index(slot);
        self.memory[index] = content.value;
        for claim in content.claims {
            match claim {
                Claim::Root { base } => self.roots.insert(Root { slot, base }),
                Claim::Ambiguous => self.ambiguous.insert(slot),
            };
        }
    }
}

fn plain(value: usize) -> Content {
    Content { value, claims: Vec::new() }
}
