//! From a return address to its roots, in all registered frame tables.

use std::collections::BTreeMap;

use rootle_unwind::{CallSite, CodeAddress};

use crate::format::TableEntry;

/// Each module's tables, by a key of the runtime's.
#[derive(Default)]
pub(crate) struct Tables(BTreeMap<usize, Module>);

struct Module {
    entries: Vec<TableEntry>,
    /// Each safepoint with the number of its entry, sorted.
    safepoints: Vec<(u64, usize)>,
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, key: usize) -> bool {
        self.0.contains_key(&key)
    }

    pub fn set(&mut self, key: usize, entries: Vec<TableEntry>) {
        let numbered = entries.iter().zip(0..);
        let all = numbered
            .flat_map(|(entry, number)| entry.safepoints.iter().map(move |&it| (it, number)));
        let mut safepoints: Vec<_> = all.collect();
        safepoints.sort_unstable();
        if safepoints.is_empty() {
            self.0.remove(&key);
        } else {
            self.0.insert(key, Module { entries, safepoints });
        }
    }

    /// The entries that describe `site`. There are several when the linker merged functions.
    ///
    /// Between safepoints there is none, so the function counts as foreign there. It has no polls,
    /// and only that lets a signal stop it.
    pub fn entries<'a>(&'a self, site: &CallSite<'_>) -> impl Iterator<Item = &'a TableEntry> {
        let start = site.code.as_ptr().addr() as u64;
        let code = start..=start + site.code.len() as u64;
        let wanted =
            matches!(site.address, CodeAddress::Return(_)).then(|| site.address.get() as u64);
        let at_address = self.0.values().flat_map(move |Module { entries, safepoints }| {
            let first = safepoints.partition_point(|&(address, _)| Some(address) < wanted);
            let same = safepoints[first..].iter().take_while(move |it| Some(it.0) == wanted);
            same.map(|&(_, number)| &entries[number])
        });
        // A function that the linker dropped keeps its entry, with addresses that mean nothing.
        at_address.filter(move |entry| {
            [entry.safepoints.first(), entry.safepoints.last()]
                .into_iter()
                .flatten()
                .all(|it| code.contains(it))
        })
    }
}
