//! Where each register of a frame was saved.

use crate::Slot;

/// A register, by its DWARF number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u16);

/// DWARF numbers 0 to 31, and AArch64's callee-saved d8 to d15, where compilers park pointers.
const TRACKED: usize = 40;
const D8: u16 = 72;

impl Register {
    #[inline]
    const fn index(self) -> Option<usize> {
        match self.0 {
            0..32 => Some(self.0 as usize),
            D8..80 => Some((self.0 - D8) as usize + 32),
            _ => None,
        }
    }
}

/// A set of the registers that can hold a pointer across a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub(crate) u64);

impl RegisterSet {
    /// All of them.
    pub const ALL: Self = Self((1 << TRACKED) - 1);

    /// The set with these DWARF numbers.
    pub const fn of(mut numbers: &[u16]) -> Self {
        let mut set = Self(0);
        while let [number, rest @ ..] = numbers {
            set = set.with(Register(*number));
            numbers = rest;
        }
        set
    }

    /// This set and one more register.
    #[inline]
    pub const fn with(self, register: Register) -> Self {
        match register.index() {
            Some(index) => Self(self.0 | 1 << index),
            None => self,
        }
    }

    /// Whether the register is in the set.
    #[inline]
    pub fn contains(self, register: Register) -> bool {
        register.index().is_some_and(|index| self.0 >> index & 1 != 0)
    }

    /// The members, in the order of their numbers.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros() as u16)?;
            rest &= rest - 1;
            Some(Register(if index < 32 { index } else { index - 32 + D8 }))
        })
    }
}

/// What is known of one register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Whereabouts {
    Unknown,
    Saved(Slot),
    /// CFI gave its value but no address.
    Computed(usize),
}

/// The address at which each register of one frame was saved.
#[derive(Clone, Debug)]
pub struct Registers {
    words: [usize; TRACKED],
    saved: u64,
    computed: u64,
}

impl Default for Registers {
    fn default() -> Self {
        Self { words: [0; TRACKED], saved: 0, computed: 0 }
    }
}

impl Registers {
    /// Where the register is saved: its frame gets back whatever is written there.
    #[inline]
    pub fn slot(&self, register: Register) -> Option<Slot> {
        match self.get(register) {
            Whereabouts::Saved(slot) => Some(slot),
            _ => None,
        }
    }

    /// The registers of `set` that are saved somewhere, with their slots.
    #[inline]
    pub fn slots(&self, set: RegisterSet) -> impl Iterator<Item = (Register, Slot)> {
        RegisterSet(set.0 & self.saved)
            .iter()
            .filter_map(|register| Some((register, self.slot(register)?)))
    }

    #[inline]
    pub(crate) fn get(&self, register: Register) -> Whereabouts {
        match register.index() {
            Some(index) if self.saved >> index & 1 != 0 => {
                Whereabouts::Saved(Slot(self.words[index]))
            }
            Some(index) if self.computed >> index & 1 != 0 => {
                Whereabouts::Computed(self.words[index])
            }
            _ => Whereabouts::Unknown,
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, register: Register, whereabouts: Whereabouts) {
        let Some(index) = register.index() else {
            return;
        };
        let bit = 1 << index;
        (self.words[index], self.saved, self.computed) = match whereabouts {
            Whereabouts::Unknown => (0, self.saved & !bit, self.computed & !bit),
            Whereabouts::Saved(slot) => (slot.0, self.saved | bit, self.computed & !bit),
            Whereabouts::Computed(value) => (value, self.saved & !bit, self.computed | bit),
        };
    }
}
