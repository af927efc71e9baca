//! Turns a frontend's LLVM IR into an object file whose roots the runtime can find.

mod analysis;
pub mod check;
mod llvm;
mod lower;
mod markers;
mod options;
mod pipeline;
mod prepare;
mod refusal;
mod stack_map_section;
mod strategy;
mod support;
mod target;

use anyhow::Result;

pub use self::llvm::Llvm;
pub use self::options::{Lowering, Options, Product};
use self::pipeline::Compiler;
pub use self::refusal::Refusal;
pub use self::stack_map_section::{edits as stack_map_edits, make_linkable};
pub use self::target::Target;

/// What a compilation gives.
pub struct Compiled {
    /// The product.
    pub bytes: Vec<u8>,
    /// Whether the module casts the result of an allocation to a plain pointer.
    pub casts_allocations: bool,
}

/// Compiles text or bitcode. Errors call it `name`.
pub fn compile(
    llvm: &Llvm,
    options: &Options,
    ir: &[u8],
    name: &str,
    product: Product,
) -> Result<Compiled> {
    use anyhow::Context;
    llvm.load()?;
    let compiler = Compiler::new(options)?;
    let module = llvm::Module::parse_valid(ir, name)?;
    let mut uses = module.calls_of("rootle_alloc").into_iter().flat_map(|call| call.users());
    let casts_allocations = uses.any(|user| user.is(llvm::Opcode::AddrSpaceCast));
    Ok(Compiled {
        bytes: compiler.compile(module, product).with_context(|| name.to_owned())?,
        casts_allocations,
    })
}
