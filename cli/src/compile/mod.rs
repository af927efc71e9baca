//! Turns a frontend's IR into an object file whose roots the runtime can find.
//!
//! [`prepare`] makes the IR safe to optimise, LLVM optimises it, and [`lower`] adds polls, barriers,
//! inline allocation and statepoints.

pub mod analysis;
mod lower;
mod markers;
mod prepare;
mod refusal;
mod stack_map_section;
mod strategy;
mod support;

use anyhow::{Context, Result, bail};

pub use self::refusal::Refusal;
pub use self::stack_map_section::{edits as stack_map_edits, make_linkable};
use crate::llvm::{self, FileKind, Llvm, Machine, Module};
use crate::target::Target;

/// Options that turn off what LLVM gets wrong around statepoints.
const WORKAROUNDS: [&str; 2] = [
    // A stack map cannot describe a vector whose length is known only at run time.
    "-scalable-vectorization=off",
    // In a realigned frame, LLVM adds pushed arguments to the offsets of roots from rbp too.
    "-no-x86-call-frame-opt",
];

/// What the compiler writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Object,
    Assembly,
    IrText,
    Bitcode,
}

/// How to compile.
#[derive(Clone)]
pub struct Options {
    pub target: Target,
    /// What follows `-O`: `0` to `3`, `s` or `z`.
    pub level: char,
    /// The processor, for functions that name none.
    pub cpu: String,
    pub frame_pointers: bool,
    /// What follows `-mbranch-protection=`.
    pub branch_protection: String,
    pub polls: bool,
    /// The object goes straight into an executable, beside the static runtime.
    pub beside_runtime: bool,
    /// No other code in the program knows the names of this module's functions.
    pub whole_program: bool,
    pub llvm_options: Vec<String>,
}

/// LLVM, loaded and set up for one target.
pub struct Compiler<'a> {
    options: &'a Options,
    machine: Machine,
}

impl<'a> Compiler<'a> {
    pub fn new(llvm: &Llvm, options: &'a Options) -> Result<Self> {
        llvm.load()?;
        llvm::set_options(&[&WORKAROUNDS.map(String::from)[..], &options.llvm_options].concat());
        let level = options.level.to_digit(10).unwrap_or(2);
        let machine =
            Machine::new(options.target.backend(), options.target.triple(), &options.cpu, level)?;
        Ok(Self { options, machine })
    }

    /// Compiles `module`, which must have passed the verifier.
    pub fn compile(&self, module: Module, product: Product) -> Result<Vec<u8>> {
        self.set_target(&module)?;
        prepare::run(self, &module)?;
        self.run_passes(
            &module,
            &match self.options.level {
                '0' => "default<O0>,elim-avail-extern,globaldce".to_owned(),
                level => format!("default<O{level}>"),
            },
        )?;
        lower::run(self, &module)?;
        module
            .verify()
            .context("`rootle cc` made invalid IR from this input, which is a bug in Rootle")?;
        match product {
            Product::IrText => Ok(module.text().into_bytes()),
            Product::Bitcode => Ok(module.bitcode()),
            Product::Assembly => self.emit(&module, FileKind::Assembly),
            Product::Object => make_linkable(self.emit(&module, FileKind::Object)?),
        }
    }

    fn emit(&self, module: &Module, kind: FileKind) -> Result<Vec<u8>> {
        lower::force_jumps(module);
        self.machine.emit(module, kind)
    }

    fn set_target(&self, module: &Module) -> Result<()> {
        let (written, target) = (module.triple(), self.options.target);
        let architecture = written.split('-').next().unwrap_or_default();
        if !matches!(architecture, "" | "unknown")
            && Target::from_architecture(architecture) != Some(target)
        {
            bail!(
                "the IR is for {written}, not for {}: pass --target, or generate it for this target",
                target.gnu_triple()
            );
        }
        // `ni:1` tells LLVM that a reference has no fixed integer value.
        module.set_target(target.triple(), &format!("{}-ni:1", self.machine.layout_text()));
        Ok(())
    }

    fn run_passes(&self, module: &Module, passes: &str) -> Result<()> {
        self.machine.run_passes(module, passes)
    }
}
