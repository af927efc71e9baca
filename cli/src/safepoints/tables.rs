//! The safepoints that a file's `ocaml` and `erlang` frame tables describe.

use std::collections::BTreeMap;

use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rootle_stackmap::format::{self, ERLANG_SECTION, TableEntry};

use super::Binary;

/// The entries of one function.
pub struct TableFunction {
    /// Its first instruction, or without a symbol its first safepoint.
    pub address: u64,
    pub entries: Vec<TableEntry>,
}

impl TableFunction {
    pub fn safepoints(&self) -> impl Iterator<Item = (u64, &TableEntry)> {
        self.entries.iter().flat_map(|entry| entry.safepoints.iter().map(move |&it| (it, entry)))
    }
}

impl Binary<'_> {
    /// Whether it has any table, even one without safepoints.
    pub fn has_frame_tables(&self) -> bool {
        self.image.file().section_by_name(ERLANG_SECTION).is_some()
            || !self.ocaml_tables().is_empty()
    }

    /// The functions of all its tables, by address, but for those that the linker dropped.
    pub fn table_functions(&self) -> Result<Vec<TableFunction>> {
        let mut entries = Vec::new();
        for section in self.image.sections(&[ERLANG_SECTION])? {
            entries.extend(format::erlang_tables(&section.bytes, 0)?);
        }
        let mut relocated = BTreeMap::new();
        for (address, index) in self.ocaml_tables() {
            if !relocated.contains_key(&index.0) {
                let name = self.image.file().section_by_index(index)?.name()?;
                relocated
                    .extend(self.image.sections(&[name])?.into_iter().map(|it| (it.index, it)));
            }
            let section = &relocated[&index.0];
            let bytes = section.bytes.get(address.wrapping_sub(section.address) as usize..);
            entries.extend(format::ocaml_table(bytes.unwrap_or_default(), address)?);
        }
        let code =
            self.image.file().symbols().filter(|it| it.kind() == SymbolKind::Text && it.size() > 0);
        let sizes: BTreeMap<_, _> =
            code.map(|it| (self.image.symbol_address(&it), it.size())).collect();
        let mut functions: BTreeMap<u64, Vec<_>> = BTreeMap::new();
        for entry in entries {
            let call = entry.safepoints[0].wrapping_sub(1);
            if self.code_at(call).is_some() {
                let before = sizes.range(..=call).next_back();
                let start = before
                    .filter(|&(start, size)| call - start < *size)
                    .map_or(call + 1, |it| *it.0);
                functions.entry(start).or_default().push(entry);
            }
        }
        Ok(functions
            .into_iter()
            .map(|(address, entries)| TableFunction { address, entries })
            .collect())
    }

    fn ocaml_tables(&self) -> BTreeMap<u64, object::SectionIndex> {
        let file = self.image.file();
        let symbols = || file.symbols().chain(file.dynamic_symbols());
        let names = format::ocaml_table_names(symbols().filter_map(|it| it.name_bytes().ok()));
        let tables = symbols()
            .filter(|it| it.name_bytes().is_ok_and(|name| names.binary_search(&name).is_ok()));
        tables
            .filter_map(|it| Some((self.image.symbol_address(&it), it.section_index()?)))
            .collect()
    }
}
