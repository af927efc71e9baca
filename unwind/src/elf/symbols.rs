//! A file's symbols, by address.

use std::ops::Range;

use object::{Object, ObjectSymbol, SymbolKind};

use super::ElfImage;

/// The names lie end to end, since a string for each would take most of the time of reading them.
#[derive(Default)]
pub(super) struct Symbols {
    names: String,
    /// What each covers, and where its name is. Sorted.
    entries: Vec<(Range<u64>, Range<usize>)>,
}

impl Symbols {
    /// The functions, the global variables, and the thread-local variables.
    pub fn read(image: &ElfImage<'_>) -> [Self; 3] {
        let mut tables = <[Self; 3]>::default();
        for symbol in image.file().symbols().chain(image.file().dynamic_symbols()) {
            let is_variable = || symbol.section_index().is_some() && symbol.size() != 0;
            let Self { names, entries } = match symbol.kind() {
                SymbolKind::Text if symbol.is_definition() => &mut tables[0],
                SymbolKind::Data if is_variable() => &mut tables[1],
                SymbolKind::Tls if is_variable() => &mut tables[2],
                _ => continue,
            };
            let Ok(name) = symbol.name_bytes() else { continue };
            let (start, name_start) = (image.symbol_address(&symbol), names.len());
            match str::from_utf8(name) {
                Ok(name) => names.push_str(name),
                Err(_) => names.push_str(&String::from_utf8_lossy(name)),
            }
            entries
                .push((start..start.saturating_add(symbol.size().max(1)), name_start..names.len()));
        }
        for Self { entries, .. } in &mut tables {
            entries.sort_unstable_by_key(|(it, name)| (it.start, !it.end, name.start));
            entries.dedup_by_key(|(it, _)| it.start);
        }
        tables
    }

    /// The name of the one that covers an address, as the linker spells it.
    pub fn covering(&self, address: u64) -> Option<&str> {
        let before = &self.entries[..self.entries.partition_point(|(it, _)| it.start <= address)];
        let (_, name) = before.last().filter(|(it, _)| it.contains(&address))?;
        Some(&self.names[name.clone()])
    }
}
