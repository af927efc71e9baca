//! One attempt at one module.

use anyhow::{Context, Result, bail};

use crate::llvm::{self, FileKind, Machine, Module};
use crate::options::{Options, Product};
use crate::stack_map_section::make_linkable;
use crate::target::Target;
use crate::{lower, prepare};

/// Options that turn off what LLVM gets wrong around statepoints.
const WORKAROUNDS: [&str; 2] = [
    // A stack map cannot describe a vector whose length is known only at run time.
    "-scalable-vectorization=off",
    // In a realigned frame, LLVM adds pushed arguments to the offsets of roots from rbp too.
    "-no-x86-call-frame-opt",
];

/// LLVM, loaded and set up for one target.
pub struct Compiler<'a> {
    pub options: &'a Options,
    machine: Machine,
}

impl<'a> Compiler<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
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

    pub fn run_passes(&self, module: &Module, passes: &str) -> Result<()> {
        self.machine.run_passes(module, passes)
    }
}
