//! Gives each of a function's saved registers and roots its place, as a compiler would.
//!
//! From the CFA down, a frame holds: the return address, the saved registers, the *anchor* (a copy
//! of the CFA, where the CFA's register points), padding, locals, dynamic allocas, and arguments.

use rootle_stackmap::unwind::Register;

use crate::recipe::{Function, Group, Machine, Pairs, Shape};

pub const LARGE_CONSTANT: i64 = 0x1234_5678_9ABC;

/// Where one word lies.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    Local(usize),
    Register(Register),
}

/// A location, in terms of the frame.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Stored { first: Home, lanes: usize },
    AddressOfLocal(usize),
    Constant(i64),
}

pub struct RootWord {
    pub home: Home,
    /// Words with the same number point into the same object.
    pub object: usize,
    pub is_derived: bool,
    pub has_null_base: bool,
}

#[derive(Default)]
pub struct Layout {
    /// From the highest slot down.
    pub saved: Vec<Register>,
    /// A register, and the saved one that holds its value meanwhile.
    pub moved: Option<(Register, Register)>,
    pub local_words: usize,
    pub roots: Vec<RootWord>,
    pub deopt: Vec<Value>,
    pub pairs: Vec<(Value, Value)>,
    pub allocas: Vec<Value>,
    free_registers: Vec<Register>,
}

impl Layout {
    pub fn new(machine: Machine, function: &Function) -> Self {
        let (frame, base) = (machine.architecture().frame_pointer, machine.base_pointer());
        let reserved = match function.shape {
            Shape::Fixed => vec![],
            Shape::Dynamic | Shape::Realigned | Shape::Expression => vec![frame],
            Shape::DynamicAndRealigned => vec![frame, base],
            Shape::OtherRegister => vec![base],
        };
        let mut free = function.saved.clone();
        free.retain(|register| !reserved.contains(register));
        let mut layout = Self { saved: [&*reserved, &free].concat(), ..Self::default() };
        if function.saves_in_register && free.len() >= 2 {
            layout.moved = layout.saved.pop().map(|register| (register, free.remove(0)));
        }
        layout.free_registers = free;
        for (gap, group) in function.groups.iter().flatten() {
            layout.local_words += gap;
            layout.add(group);
        }
        layout
    }

    /// From the CFA down to the anchor.
    pub fn header_words(&self) -> usize {
        self.saved.len() + 2
    }

    fn add(&mut self, group: &Group) {
        let next = self.local_words;
        match group {
            Group::Pairs(pairs) => self.add_pairs(pairs),
            Group::Alloca | Group::RelocatedAlloca => {
                let (home, object) = (Home::Local(next), self.roots.len());
                self.local_words += 1;
                self.roots.push(RootWord { home, object, is_derived: false, has_null_base: false });
                let address = Value::AddressOfLocal(next);
                self.allocas.push(address);
                if matches!(group, Group::RelocatedAlloca) {
                    self.pairs.push((address, address));
                }
            }
            Group::Undef => {
                let undef = Value::Constant(0xFEFE_FEFE);
                self.pairs.push((undef, undef));
            }
            Group::Deopt => {
                self.local_words += 1;
                self.deopt.push(Value::Stored { first: Home::Local(next), lanes: 1 });
                self.deopt.push(Value::Constant(LARGE_CONSTANT));
            }
        }
    }

    fn add_pairs(&mut self, pairs: &Pairs) {
        let first_object = self.roots.len();
        let base_lanes = if pairs.has_scalar_base { 1 } else { pairs.lanes };
        let mut place = |lanes: usize, is_derived| {
            let register = self.free_registers.pop_if(|_| pairs.prefers_registers && lanes == 1);
            let first = self.local_words;
            let home = |lane| register.map_or(Home::Local(first + lane), Home::Register);
            self.local_words += lanes;
            self.roots.extend((0..lanes).map(|lane| RootWord {
                home: home(lane),
                object: first_object + lane % base_lanes,
                is_derived,
                has_null_base: pairs.is_null && lane % base_lanes == 0,
            }));
            Value::Stored { first: home(0), lanes }
        };
        let mut base = place(base_lanes, false);
        let mut listed = Vec::from_iter(pairs.base_has_own_pair.then_some((base, base)));
        for _ in 0..pairs.derived {
            let derived = place(pairs.lanes, true);
            listed.push((base, derived));
            if pairs.is_chained {
                listed.insert(0, (derived, derived));
                base = derived;
            }
        }
        self.pairs.extend(listed.repeat(1 + usize::from(pairs.repeats)));
    }
}
