//! One attempt at one module: what every pass is given.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::llvm::{Machine, Module, Value};
use crate::options::{Lowering, Options};
use crate::remark::Remarks;

pub struct Job<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub machine: &'a Machine,
    pub cautions: &'a Cautions,
    pub remarks: &'a Remarks,
    /// Every variable stays in memory, where a debugger can read and write it.
    pub keeps_variables: bool,
}

impl Job<'_> {
    /// LLVM's pipeline for the level of optimisation.
    pub fn pipeline(&self) -> String {
        match self.options.level {
            '0' => "default<O0>,elim-avail-extern,globaldce".to_owned(),
            's' | 'z' => self.machine.pipeline_for_size(self.options.level),
            level => format!("default<O{level}>"),
        }
    }

    /// Runs a pipeline written as for `opt -passes=`.
    pub fn run_llvm(&self, passes: &str) -> Result<()> {
        self.machine.run_passes(self.module, passes)
    }
}

/// How much less is asked of LLVM for a function that it has crashed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caution {
    #[default]
    None,
    Slots,
    Ambiguous,
    Unoptimised,
}

impl Caution {
    pub fn next(self) -> Option<Self> {
        match self {
            Self::None => Some(Self::Slots),
            Self::Slots => Some(Self::Ambiguous),
            Self::Ambiguous => Some(Self::Unoptimised),
            Self::Unoptimised => None,
        }
    }

    pub fn lowering(self) -> Lowering {
        match self {
            Self::None => Lowering::Statepoints,
            Self::Slots => Lowering::Slots,
            Self::Ambiguous | Self::Unoptimised => Lowering::Ambiguous,
        }
    }
}

/// What earlier attempts have taught.
#[derive(Default)]
pub struct Cautions {
    pub everywhere: Caution,
    pub by_name: FxHashMap<String, Caution>,
}

impl Cautions {
    pub fn named(&self, name: &str) -> Caution {
        self.by_name.get(name).map_or(self.everywhere, |&own| own.max(self.everywhere))
    }

    pub fn of(&self, function: Value) -> Caution {
        self.named(&function.name())
    }
}
