//! Gives each function and variable a section of its own, so that the linker can drop it.
//!
//! LLVM has options for this, but its C API cannot set them.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::job::Job;
use crate::llvm::{Linkage, TypeKind, Value};
use crate::options::CodeModel;

/// Under the medium code model, a variable that is larger must go where LLVM puts it.
const LARGE_DATA_BYTES: u64 = 1 << 16;

pub fn assign(job: &Job) -> Result<()> {
    let (module, options) = (job.module, job.options);
    let may_move = |global: &Value| {
        !global.is_declaration()
            && !global.has_section()
            && ![Linkage::PRIVATE, Linkage::COMMON, Linkage::APPENDING].contains(&global.linkage())
    };
    let is_large = |variable: &Value| {
        options.code_model == CodeModel::Medium
            && module.layout().size(variable.value_type()) > LARGE_DATA_BYTES
    };
    if options.function_sections {
        for function in module.definitions().into_iter().filter(may_move) {
            function.set_section(&format!(".text.{}", function.name()));
        }
    }
    if options.data_sections {
        for variable in module.globals().into_iter().filter(|it| may_move(it) && !is_large(it)) {
            variable.set_section(&format!("{}.{}", prefix(variable), variable.name()));
        }
    }
    Ok(())
}

/// Linkers merge sections by these prefixes.
fn prefix(variable: Value) -> &'static str {
    let contents = variable.initializer();
    let is_zero = contents.is_none_or(|it| it.is_zero() || it.is_undefined());
    match (variable.is_thread_local(), variable.is_read_only()) {
        (true, _) if is_zero => ".tbss",
        (true, _) => ".tdata",
        (_, true) if contents.is_some_and(holds_address) => ".data.rel.ro",
        (_, true) => ".rodata",
        _ if is_zero => ".bss",
        _ => ".data",
    }
}

/// Whether the loader may have to patch the constant.
fn holds_address(constant: Value) -> bool {
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if part.ty().kind() == TypeKind::Pointer && !part.is_zero() {
            return true;
        }
        pending.extend(part.operands().filter(|&operand| seen.insert(operand)));
    }
    false
}
