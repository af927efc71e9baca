//! What the heap profile and `rootle heap` cost.

use std::fs;

use anyhow::Result;

use crate::run::{Invocation, Run};
use crate::session::Session;
use crate::statistics::geometric_mean;
use crate::table::{Table, quantity};

pub fn profile(session: &Session) -> Result<Table> {
    let file = session.toolchain.outputs.join("workload.pb");
    let change = |factor: f64| format!("{:+.1}%", 100.0 * (factor - 1.0));
    let mut table = Table::new(["workload", "without", "with ROOTLE_PROFILE", "file"]);
    let mut factors = Vec::new();
    for workload in session.options.few_if_quick(session.options.workloads()) {
        let plain = session.rootle(&format!("workloads/c/{}.c", workload.program), &[])?;
        let plain = plain.sizes(session.sizes(workload));
        let runs =
            session.compare(&[plain.clone(), plain.variable("ROOTLE_PROFILE", file.display())])?;
        let factor = runs[1].best_seconds() / runs[0].best_seconds();
        let size = quantity(fs::metadata(&file)?.len() as f64 / 1024.0, "KiB");
        table.row([
            workload.name.into(),
            quantity(runs[0].best_seconds(), "s"),
            change(factor),
            size,
        ]);
        factors.push(factor);
    }
    table.row(["geometric mean", "", &change(geometric_mean(factors)), ""]);
    Ok(table)
}

pub fn heap(session: &Session) -> Result<Table> {
    let outputs = &session.toolchain.outputs;
    let file = outputs.join("probe.heapsnapshot");
    let writer = session.rootle("probes/snapshot.c", &[])?.variable("SNAPSHOT", file.display());
    let reader =
        Invocation::new(outputs.join("../release/rootle")).arguments(["heap"]).arguments([&file]);
    let mut table = Table::new(["heap", "objects", "file", "time", "peak memory"]);
    for (shape, name) in (0..).zip(["a list", "a doubly linked list", "a list with random links"]) {
        for objects in [1_000_000, 10_000_000].map(|objects| session.scaled(objects)) {
            session.run_once(&writer.clone().sizes(&[objects, shape]))?;
            let runs = &session.compare(std::slice::from_ref(&reader))?[0];
            table.row([
                name.into(),
                objects.to_string(),
                quantity(fs::metadata(&file)?.len() as f64 / f64::from(1 << 20), "MiB"),
                quantity(runs.seconds(), "s"),
                quantity(runs.median(Run::peak_mib)?, "MiB"),
            ]);
        }
    }
    fs::remove_file(file)?;
    Ok(table)
}
