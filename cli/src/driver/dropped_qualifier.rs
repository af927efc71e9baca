//! Catches `struct { ... } ROOTLE_GC *`. clang gives the attribute to the struct and then drops it
//! with no warning, which leaves a plain pointer where the program meant a reference.

use anyhow::{Result, bail};

const QUALIFIER: &str = "__attribute__((address_space(1)))";

/// `source` is clang's preprocessed output.
pub fn refuse(source: &str) -> Result<()> {
    let is_dropped = |&(start, _): &(usize, &str)| {
        source[..start].trim_end().ends_with('}')
            && source[start + QUALIFIER.len()..].trim_start().starts_with('*')
    };
    let Some((start, _)) = source.match_indices(QUALIFIER).find(is_dropped) else { return Ok(()) };
    bail!(
        "{}ROOTLE_GC has no effect straight after a closing brace, so this is a plain pointer and not a root\n  \
         cure: name the struct first, and then write `struct Name ROOTLE_GC *`",
        position_after(&source[..start]).unwrap_or_default()
    )
}

/// Counts from the last line marker, `# LINE "FILE"`.
fn position_after(source: &str) -> Option<String> {
    source.rsplit('\n').enumerate().find_map(|(distance, line)| {
        let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
        let line = number.parse::<usize>().ok()? + distance - 1;
        Some(format!("{}:{line}: ", rest.rsplit_once('"')?.0))
    })
}
