//! Code without call frame information.

use object::{Object, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Finding, Report, Rule, Site};
use crate::safepoints::{Binary, Function, Rows};

pub static MISSING_CFI: Rule = Rule::error(
    "missing-cfi",
    "frames are stepped by .eh_frame alone, so a collection under this call ends the process",
    "give the function the `uwtable` attribute (-O2 infers `nounwind`, which drops its CFI), and do not strip .eh_frame",
);

static FOREIGN_WITHOUT_CFI: Rule = Rule::note(
    "foreign-without-cfi",
    "if it calls anything that allocates, polls or blocks, a collection cannot step its frame",
    "unless it calls nothing of the kind, compile it with -fasynchronous-unwind-tables, or give assembly .cfi directives",
);

pub fn report_missing(site: &Site, report: &mut Report) {
    report.add(&MISSING_CFI, || site.finding("has no call frame information (CFI) in .eh_frame"));
}

/// Functions of a linked file that have neither a stack map nor CFI.
pub fn check_foreign(binary: &Binary, managed: &[Function], rows: &Rows, report: &mut Report) {
    if managed.is_empty() || binary.image.is_object() {
        return;
    }
    let mut seen: FxHashSet<u64> = managed.iter().map(|function| function.entry.address).collect();
    for symbol in binary.image.file().symbols() {
        // Start-up files and linkers add functions without CFI, which have no size or a reserved name.
        let name = symbol.name().unwrap_or_default();
        let is_system = symbol.size() == 0 || name.starts_with("__") || name.contains('$');
        let is_function = symbol.kind() == SymbolKind::Text && symbol.is_definition();
        if is_function
            && !is_system
            && seen.insert(symbol.address())
            && !rows.cover(symbol.address())
        {
            report.add(&FOREIGN_WITHOUT_CFI, || {
                Finding::new(format!(
                    "the foreign function `{}` has no CFI",
                    binary.function_name(symbol.address())
                ))
            });
        }
    }
}
