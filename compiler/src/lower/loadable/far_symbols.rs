//! Takes back each promise that a symbol of another object is near.
//!
//! Code reaches a `dso_local` or hidden symbol by a 32-bit distance, and a JIT's objects may lie
//! anywhere. The C API cannot clear that mark, so instructions get a second declaration of the same
//! symbol, which has none. Direct calls need nothing, since the linker gives them stubs.

use anyhow::Result;

use super::uses;
use crate::llvm::{Linkage, Module, Type};

/// LLVM leaves this first character of a name out of the symbol.
const VERBATIM: char = '\u{1}';

pub fn reach_through_table(module: &Module) -> Result<()> {
    let functions = module.functions().into_iter().filter(|function| !function.is_intrinsic());
    let variables = module.globals().into_iter().filter(|variable| !variable.is_thread_local());
    for global in functions.chain(variables).filter(|it| it.is_used() && !it.is_exact_definition())
    {
        let name = global.name();
        let other =
            name.strip_prefix(VERBATIM).map_or_else(|| format!("{VERBATIM}{name}"), str::to_owned);
        let twin = module.declare_global(&other, Type::int(8));
        if global.linkage() == Linkage::EXTERNAL_WEAK {
            twin.set_linkage(Linkage::EXTERNAL_WEAK);
        }
        uses::replace(global, |_| twin)?;
        if !twin.is_used() {
            twin.delete_global();
        }
    }
    Ok(())
}
