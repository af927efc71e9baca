//! Puts constructors in `.init_array`, and destructors in `.fini_array`.
//!
//! A target machine made through the C API writes `.ctors` and `.dtors`, which nothing runs in a
//! file that lld or mold linked.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Linkage, Module, Value};

const DEFAULT_PRIORITY: i64 = 65535;

pub fn place(job: &Job) -> Result<()> {
    let module = job.module;
    for (list, section) in
        [("llvm.global_ctors", ".init_array"), ("llvm.global_dtors", ".fini_array")]
    {
        let Some(list) = module.global(list) else { continue };
        let indices = 0..list.value_type().length() as usize;
        let entries: Vec<_> = indices.filter_map(|i| list.initializer()?.member(i)).collect();
        list.delete_global();
        for entry in entries {
            place_entry(module, entry, section);
        }
    }
    Ok(())
}

/// An entry is a priority, a function, and a global without which the function must not run.
fn place_entry(module: &Module, entry: Value, section: &str) {
    let member = |index| entry.member(index).filter(|member| !member.is_zero());
    let (Some(function), key) = (member(1), member(2)) else { return };
    if key.is_some_and(Value::is_declaration) {
        return;
    }
    let word = module.add_global("rootle.array_entry", function, Linkage::PRIVATE);
    word.set_alignment(8);
    word.set_section(&match member(0).and_then(Value::integer).unwrap_or(0) {
        DEFAULT_PRIORITY => section.to_owned(),
        priority => format!("{section}.{priority:05}"),
    });
    if let Some(key) = key {
        word.join_comdat_of(key);
    }
}
