//! The checks on objects, shared libraries and programs.

mod linking;
mod records;
mod slots;
mod tables;
mod unwinding;

use super::{Finding, Report, Rule};
use crate::safepoints::{Binary, Function, Safepoint};

static CORRUPT_SECTION: Rule = Rule::error(
    "corrupt-section",
    "the first collection that needs this section ends the process",
    "build the file again; if a tool edits it after LLVM, have that tool leave the section's bytes alone",
);

pub fn check(binary: &Binary, report: &mut Report) {
    linking::check(binary, report);
    let functions = binary.functions().map_err(|error| error.to_string());
    let rows = binary.rows().map_err(|error| format!(".eh_frame has {error}"));
    let (functions, mut rows) = match (functions, rows) {
        (Ok(functions), Ok(rows)) => (functions, rows),
        (Err(what), _) | (_, Err(what)) => {
            return report.add(&CORRUPT_SECTION, || Finding::new(what));
        }
    };
    for function in records::in_force(binary, &functions, report) {
        for safepoint in function.safepoints().filter(|it| it.statepoint.is_some()) {
            let site = Site { binary, function, safepoint: &safepoint };
            match rows.at(safepoint.instruction()) {
                Ok(Some(row)) => slots::check(&site, row, report),
                Ok(None) => {
                    unwinding::report_missing(&site, report);
                    break;
                }
                Err(error) => report.add(&CORRUPT_SECTION, || site.finding(format!("has {error}"))),
            }
        }
    }
    tables::check(binary, &mut rows, report);
    unwinding::check_foreign(binary, &functions, &rows, report);
}

/// A safepoint, with all that it takes to name it.
struct Site<'a> {
    binary: &'a Binary<'a>,
    function: &'a Function<'a>,
    safepoint: &'a Safepoint<'a>,
}

impl Site<'_> {
    /// `predicate` continues the sentence "the safepoint at +0x12".
    fn finding(&self, predicate: impl std::fmt::Display) -> Finding {
        let innermost = self.binary.source(self.safepoint.instruction()).into_iter().next();
        Finding {
            what: format!("the safepoint at +{:#x} {predicate}", self.safepoint.record.offset()),
            function: Some(self.binary.function_name(self.function.entry.address)),
            source: innermost.and_then(|frame| frame.file.zip(frame.line)),
            excerpts: Vec::new(),
        }
    }
}
