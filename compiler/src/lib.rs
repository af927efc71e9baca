//! Turns a frontend's LLVM IR into an object file whose roots the runtime can find.
//!
//! It depends on `rootle-contract`, and is the only crate that loads libLLVM. LLVM runs in a child
//! process, so nothing here prints or ends the process, and threads may compile at once.
//!
//! ```
//! use rootle_compiler::{Compiler, Llvm, Options, Product, Source};
//!
//! let compiler = Compiler::new(&Llvm::find(None)?, Options::default())?;
//! let ir = b"define i32 @answer() { ret i32 42 }";
//! let compiled = compiler.compile(Source { ir, name: "answer.ll", product: Product::Object })?;
//! assert!(compiled.bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | job |
//! |---|---|
//! | `passes` | every pass, in order, with the reasons for that order |
//! | `prepare` | before optimisation: hides what LLVM would break, and refuses mistakes |
//! | `escape` | between optimisations: keeps objects that do not escape off the heap |
//! | `lower` | after it: polls, barriers, inline allocation and roots |
//! | `analysis` | the proofs by which those leave something out |
//! | `attempt`, `fallback`, `isolation` | one try in a child process, and the next after a crash |
//! | `resident`, `manifest` | for the JIT: a process that compiles module after module, and what its objects list |
//! | `check` | `rootle check`, for IR from other pipelines |
//! | `llvm` | handles over LLVM's C API |

mod analysis;
mod attempt;
pub mod check;
mod derivation;
mod error;
mod escape;
mod fallback;
mod isolation;
mod job;
mod llvm;
mod lower;
mod manifest;
mod markers;
mod merge;
mod options;
mod passes;
mod prepare;
mod refusal;
mod remark;
pub mod resident;
mod self_check;
mod stack_map_section;
mod strategy;
mod support;
mod target;

use anyhow::Context;

pub use self::attempt::{Compiled, Source};
pub use self::error::Error;
pub use self::llvm::{Linked, Linker, Llvm};
pub use self::manifest::{
    LOCATED_SECTIONS, MANIFEST_SYMBOL, Manifest, Procedure, THREAD_LOCAL_SUFFIX, ThreadLocal,
};
pub use self::merge::Piece;
pub use self::options::{CodeModel, Loading, Lowering, Options, Product};
pub use self::refusal::Refusal;
pub use self::remark::{Remark, Topic};
pub use self::stack_map_section::{edits as stack_map_edits, make_linkable};
pub use self::target::Target;

impl Linker {
    /// Loads `llvm`, unless this crate has loaded one already: any will link another's objects.
    pub fn new(llvm: &Llvm) -> Result<Self, Error> {
        Ok(Self::with_backend(llvm, Target::HOST.backend())?)
    }
}

/// LLVM, loaded, with the options for one build.
pub struct Compiler {
    options: Options,
}

impl Compiler {
    /// Loads `llvm`. A version that is not tested must first compile a sample rightly.
    pub fn new(llvm: &Llvm, options: Options) -> Result<Self, Error> {
        llvm.load()?;
        if !llvm.is_tested() {
            self_check::run(&options).with_context(|| {
                format!(
                    "LLVM {} has not been tested with Rootle, and fails its self-check. Install one of {:?}",
                    llvm.major,
                    Llvm::TESTED
                )
            })?;
        }
        Ok(Self { options })
    }

    /// The bitcode of one module that holds all of `pieces`.
    pub fn merge(&self, pieces: &[Piece]) -> Result<Vec<u8>, Error> {
        merge::merge(pieces, self.options.target)
    }

    /// Compiles one module.
    pub fn compile(&self, source: Source) -> Result<Compiled, Error> {
        fallback::compile(source, &self.options)
    }
}
