//! What the code that serves the collector costs the program.

use anyhow::Result;

use crate::session::Session;
use crate::statistics::geometric_mean;
use crate::table::{Table, quantity, ratio};
use crate::workload::BINARY_TREES;

pub fn polls(session: &Session) -> Result<Table> {
    let percent = |factor: f64| format!("{:+.1}%", 100.0 * (factor - 1.0));
    let mut table = Table::new(["workload", "without polls", "with polls"]);
    let mut factors = Vec::new();
    for workload in session.options.few_if_quick(session.options.workloads()) {
        let source = format!("workloads/c/{}.c", workload.program);
        let programs = [session.rootle(&source, &["--no-polls"])?, session.rootle(&source, &[])?];
        let runs = session.compare(&programs.map(|p| p.sizes(session.sizes(workload))))?;
        let (without, with) = (runs[0].best_seconds(), runs[1].best_seconds());
        table.row([workload.name.into(), quantity(without, "s"), percent(with / without)]);
        factors.push(with / without);
    }
    table.row(["geometric mean", "", &percent(geometric_mean(factors))]);
    Ok(table)
}

pub fn shadow_stack(session: &Session) -> Result<Table> {
    let with_trees_from = |module| -> Result<_> {
        let program = session.rootle("workloads/c/binary_trees.c", &["-DTREES_IN_IR", module])?;
        Ok(program.sizes(session.sizes(&BINARY_TREES)))
    };
    let runs = session.compare(&[
        with_trees_from("probes/tree_statepoints.ll")?,
        with_trees_from("probes/tree_shadow_stack.ll")?,
    ])?;
    let mut table = Table::new(["roots", "binary-trees", "against statepoints"]);
    for (name, case) in ["statepoints", "shadow stack"].into_iter().zip(&runs) {
        let seconds = case.seconds();
        table.row([name.into(), quantity(seconds, "s"), ratio(seconds / runs[0].seconds())]);
    }
    Ok(table)
}
