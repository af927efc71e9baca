//! The frame tables of `llvm.gcroot`.

use super::unwinding::MISSING_CFI;
use super::{CORRUPT_SECTION, Finding, Report, Rule};
use crate::safepoints::{Binary, Rows};

static UNPLACED_ROOTS: Rule = Rule::note(
    "unplaced-roots",
    "a frame table does not say which register its offsets are from, so this frame is scanned conservatively",
    "keep over-aligned and variable-sized allocas out of the function, and give it no frame pointer",
);

pub fn check(binary: &Binary, rows: &mut Rows, report: &mut Report) {
    let functions = match binary.table_functions() {
        Ok(functions) => functions,
        Err(error) => return report.add(&CORRUPT_SECTION, || Finding::new(format!("{error:#}"))),
    };
    for function in functions {
        // One finding says it for the whole function.
        let fault = function.safepoints().find_map(|(address, entry)| {
            let (rule, predicate) = match rows.at(address.wrapping_sub(1)) {
                Ok(Some(row)) if entry.slots(binary.architecture(), row).is_some() => return None,
                Ok(Some(_)) => (&UNPLACED_ROOTS, "has roots whose places are unknown".to_owned()),
                Ok(None) => {
                    (&MISSING_CFI, "has no call frame information (CFI) in .eh_frame".to_owned())
                }
                Err(error) => (&CORRUPT_SECTION, format!("has {error}")),
            };
            Some((rule, address.wrapping_sub(function.address), predicate))
        });
        if let Some((rule, offset, predicate)) = fault {
            report.add(rule, || Finding {
                function: Some(binary.function_name(function.address)),
                ..Finding::new(format!("the safepoint at +{offset:#x} {predicate}"))
            });
        }
    }
}
