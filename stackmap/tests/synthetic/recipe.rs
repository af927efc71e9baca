//! The random choices that make a process.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use rootle_stackmap::unwind::{Architecture, Register, aarch64, x86_64};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    X86_64,
    Aarch64,
}

impl Machine {
    pub fn architecture(self) -> &'static Architecture {
        match self {
            Self::X86_64 => &x86_64::ARCHITECTURE,
            Self::Aarch64 => &aarch64::ARCHITECTURE,
        }
    }

    /// What LLVM addresses slots from in a frame that is both dynamic and over-aligned.
    pub fn base_pointer(self) -> Register {
        Register(if self == Self::X86_64 { 3 } else { 19 })
    }

    /// Every register that some convention preserves.
    pub fn registers(self) -> Vec<Register> {
        match self {
            Self::X86_64 => (0..7).chain(8..16).map(Register).collect(),
            Self::Aarch64 => (9..16).chain(19..30).chain(72..80).map(Register).collect(),
        }
    }
}

/// How a frame's CFA and slots are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Both from the stack pointer.
    Fixed,
    /// Both from the frame pointer.
    Dynamic,
    /// The CFA from the frame pointer, and slots from the stack pointer.
    Realigned,
    /// The CFA from the frame pointer, and slots from the base pointer.
    DynamicAndRealigned,
    /// Both from the base pointer.
    OtherRegister,
    /// The CFA is read from memory, and registers are saved at addresses that expressions give.
    Expression,
}

/// Locations of a statepoint that belong together.
#[derive(Clone, Debug)]
pub enum Group {
    Pairs(Pairs),
    Alloca,
    /// An alloca that is also listed as a pair.
    RelocatedAlloca,
    Undef,
    /// A word of the frame, and a constant too large for a location.
    Deopt,
}

/// A base and the pointers derived from it.
#[derive(Clone, Debug)]
pub struct Pairs {
    pub lanes: usize,
    pub derived: usize,
    pub has_scalar_base: bool,
    pub prefers_registers: bool,
    /// Each derived pointer is listed as its own base, and as that of the next.
    pub is_chained: bool,
    pub base_has_own_pair: bool,
    pub repeats: bool,
    pub is_null: bool,
}

/// A function that makes one call.
#[derive(Clone, Debug)]
pub struct Function {
    pub shape: Shape,
    pub saved: Vec<Register>,
    /// The last register to be saved goes into another, not into memory.
    pub saves_in_register: bool,
    /// Each with the unused words below it. `None` in a foreign function.
    pub groups: Option<Vec<(usize, Group)>>,
    pub argument_words: usize,
    pub call_is_last: bool,
    pub remembers_state: bool,
    pub signs_return_address: bool,
    pub has_other_records: bool,
}

/// One frame: which function, and the words of each part whose size varies.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: usize,
    pub variable_words: usize,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub machine: Machine,
    pub functions: Vec<Function>,
    pub functions_in_map: usize,
    /// Outermost first.
    pub calls: Vec<Call>,
}

pub fn recipe() -> impl Strategy<Value = Recipe> {
    // Most real frames are plain, and long runs of them take paths of their own in the walker.
    let kinds = (select(&[Machine::X86_64, Machine::Aarch64][..]), select(&[0.0, 0.02, 0.5][..]));
    kinds.prop_flat_map(|(machine, oddity)| {
        let call = (any::<usize>(), 0..6usize);
        let calls = prop_oneof![vec(call.clone(), 1..12), vec(call, 1..700)];
        (vec(function(machine, oddity), 1..10), 1..5usize, calls).prop_map(
            move |(functions, functions_in_map, calls)| Recipe {
                machine,
                functions_in_map,
                calls: (calls.into_iter())
                    .map(|(index, variable_words)| Call {
                        function: index % functions.len(),
                        variable_words,
                    })
                    .collect(),
                functions,
            },
        )
    })
}

/// `odd` with this probability, and otherwise `plain`.
fn sometimes<T: std::fmt::Debug>(
    probability: f64,
    odd: impl Strategy<Value = T>,
    plain: impl Strategy<Value = T>,
) -> impl Strategy<Value = T> {
    (proptest::bool::weighted(probability), odd, plain)
        .prop_map(|(is_odd, odd, plain)| if is_odd { odd } else { plain })
}

fn function(machine: Machine, oddity: f64) -> impl Strategy<Value = Function> {
    use Shape::*;
    let shape = sometimes(
        oddity,
        select(&[DynamicAndRealigned, OtherRegister, Expression][..]),
        select(&[Fixed, Fixed, Fixed, Dynamic, Realigned][..]),
    );
    // The largest gap takes a frame past 64 KiB.
    let gap = sometimes(oddity / 8.0, select(&[70usize, 70, 8200][..]), 0..3usize);
    let groups = vec((gap, group(oddity)), 0..6).prop_map(Some);
    (
        shape,
        subsequence(machine.registers(), 0..8).prop_shuffle(),
        proptest::bool::weighted(oddity),
        sometimes(oddity / 2.0, Just(None), groups),
        0..4usize,
        any::<[bool; 4]>(),
    )
        .prop_map(move |(shape, saved, saves_in_register, groups, argument_words, flags)| {
            Function {
                shape,
                saved,
                saves_in_register,
                groups,
                argument_words,
                call_is_last: flags[0],
                remembers_state: flags[1],
                signs_return_address: flags[2] && machine == Machine::Aarch64,
                has_other_records: flags[3],
            }
        })
}

fn group(oddity: f64) -> impl Strategy<Value = Group> {
    let pairs = (
        select(&[1usize, 1, 1, 2, 4, 8][..]),
        sometimes(oddity + 0.1, 1..4usize, Just(0)),
        proptest::bool::weighted(oddity),
        proptest::bool::weighted(0.1),
        any::<[bool; 4]>(),
    );
    let pairs = pairs.prop_map(|(lanes, derived, prefers_registers, is_null, flags)| {
        Group::Pairs(Pairs {
            lanes,
            derived,
            prefers_registers,
            is_null,
            has_scalar_base: flags[0],
            is_chained: flags[1],
            base_has_own_pair: flags[2] || derived == 0,
            repeats: flags[3],
        })
    });
    let others = select(vec![Group::Alloca, Group::RelocatedAlloca, Group::Undef, Group::Deopt]);
    prop_oneof![3 => pairs, 1 => others]
}
