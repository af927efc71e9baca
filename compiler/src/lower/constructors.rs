//! Puts constructors in `.init_array`, and destructors in `.fini_array`.
//!
//! A target machine made through the C API writes `.ctors` and `.dtors`, which nothing runs in a
//! file that lld or mold linked.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Linkage, Module, Value};

pub const DEFAULT_PRIORITY: i64 = 65535;

pub struct Entry {
    pub priority: i64,
    pub function: Value,
    /// A global without which the function must not run.
    key: Option<Value>,
}

pub fn place(job: &Job) -> Result<()> {
    for (list, section) in
        [("llvm.global_ctors", ".init_array"), ("llvm.global_dtors", ".fini_array")]
    {
        take(job.module, list).into_iter().for_each(|it| place_entry(job.module, it, section));
    }
    Ok(())
}

/// Removes one of LLVM's lists from the module, and returns the entries that are to run.
pub fn take(module: &Module, list: &str) -> Vec<Entry> {
    let Some(list) = module.global(list) else { return Vec::new() };
    let read = |index| {
        let entry = list.initializer()?.member(index)?;
        let member = |index| entry.member(index).filter(|member| !member.is_zero());
        let priority = member(0).and_then(Value::integer).unwrap_or(0);
        Some(Entry { priority, function: member(1)?, key: member(2) })
    };
    let entries = (0..list.value_type().length() as usize).filter_map(read);
    let entries = entries.filter(|entry| !entry.key.is_some_and(Value::is_declaration)).collect();
    list.delete_global();
    entries
}

fn place_entry(module: &Module, entry: Entry, section: &str) {
    let word = module.add_global("rootle.array_entry", entry.function, Linkage::PRIVATE);
    word.set_alignment(8);
    word.set_section(&match entry.priority {
        DEFAULT_PRIORITY => section.to_owned(),
        priority => format!("{section}.{priority:05}"),
    });
    if let Some(key) = entry.key {
        word.join_comdat_of(key);
    }
}
