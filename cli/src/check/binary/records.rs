//! Whether each entry of a stack map describes the code at its address, and alone.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::{Report, Rule, Site};
use crate::safepoints::{Binary, Function, Safepoint};

static RECORDS_DISAGREE: Rule = Rule::error(
    "records-disagree",
    "the linker folded functions with equal code and different roots, so the frame's roots cannot be known exactly",
    "link without identical code folding (--icf=none), and compile every copy of an inline function alike",
);

static MISPLACED_RECORD: Rule = Rule::error(
    "misplaced-record",
    "records are found by return address, so the calls that this function really makes have none",
    "build the file again, and let nothing move or rewrite its code after LLVM",
);

/// The entries that the walker will use. The rest belong to copies that the linker dropped.
pub fn in_force<'a>(
    binary: &Binary,
    functions: &'a [Function<'a>],
    report: &mut Report,
) -> Vec<&'a Function<'a>> {
    let mut kept: Vec<_> = functions.iter().filter(|it| it.entry.address != 0).collect();
    kept.retain(|function| describes_code(binary, function, report));
    kept.sort_by_key(|function| function.entry.address);
    for copies in kept.chunk_by(|a, b| a.entry.address == b.entry.address).filter(|it| it.len() > 1)
    {
        compare(binary, copies, report);
    }
    kept
}

fn describes_code(binary: &Binary, function: &Function, report: &mut Report) -> bool {
    let mut statepoints = function.safepoints().filter(Safepoint::is_surely_statepoint);
    let Some(safepoint) = statepoints.find(|it| !binary.follows_call(function, it)) else {
        return true;
    };
    // A dropped weak or comdat copy keeps its entry, with the address of the copy that was kept.
    let is_code = binary.code_at(function.entry.address).is_some();
    if binary.image.is_object() || !is_code {
        let site = Site { binary, function, safepoint: &safepoint };
        report.add(&MISPLACED_RECORD, || site.finding("does not follow a call"));
    }
    false
}

fn compare(binary: &Binary, copies: &[&Function], report: &mut Report) {
    let mut first_at = BTreeMap::new();
    for &function in copies {
        for safepoint in function.safepoints().filter(|it| it.statepoint.is_some()) {
            match first_at.entry(safepoint.address) {
                Entry::Vacant(vacancy) => drop(vacancy.insert(roots(binary, &safepoint))),
                Entry::Occupied(first) if *first.get() == roots(binary, &safepoint) => {}
                Entry::Occupied(first) => report.add(&RECORDS_DISAGREE, || {
                    let site = Site { binary, function, safepoint: &safepoint };
                    let mut finding = site.finding("has two stack map records that disagree");
                    finding.excerpts = vec![first.get().clone(), roots(binary, &safepoint)];
                    finding
                }),
            }
        }
    }
}

/// A statepoint's roots, as a line that is equal for equal sets.
fn roots(binary: &Binary, safepoint: &Safepoint) -> String {
    let Some(statepoint) = &safepoint.statepoint else { return String::new() };
    let write = |location| binary.notation().location(location);
    let pairs = statepoint.pairs().flatten().map(|(base, derived)| {
        if base == derived {
            write(base)
        } else {
            format!("{} from {}", write(derived), write(base))
        }
    });
    let allocas = statepoint.allocas().flatten().map(|alloca| format!("[{}]", write(alloca)));
    let runs = statepoint
        .runs()
        .into_iter()
        .flatten()
        .map(|run| format!("{} at {} ({:?})", write(run.count), write(run.address), run.shape));
    let mut roots: Vec<_> = pairs.chain(allocas).chain(runs).collect();
    roots.sort();
    roots.dedup();
    if roots.is_empty() { "roots: none".to_owned() } else { format!("roots: {}", roots.join(", ")) }
}
