//! The speed of the JIT's code, and what a module costs.

use anyhow::Result;

use crate::run::Run;
use crate::session::Session;
use crate::statistics::geometric_mean;
use crate::table::{Table, quantity};

const LIBRARY: [&str; 1] = ["-lrootle_jit"];

pub fn code(session: &Session) -> Result<Table> {
    let change = |factor: f64| format!("{:+.1}%", 100.0 * (factor - 1.0));
    let mut table = Table::new(["workload", "`rootle cc`", "the JIT, less compiling", "compiling"]);
    let (host, mut factors) = (session.rootle("probes/jit_host.c", &LIBRARY)?, Vec::new());
    for workload in session.options.few_if_quick(session.options.workloads()) {
        let source = format!("workloads/c/{}.c", workload.program);
        let module = session.toolchain.bitcode(&source)?;
        let programs =
            [session.rootle(&source, &[])?, host.clone().variable("MODULE", module.display())];
        let runs = session.compare(&programs.map(|it| it.sizes(session.sizes(workload))))?;
        let running = |run: &Run| Ok(run.seconds - run.figure("compile_s")?);
        let factor = runs[1].least(running)? / runs[0].best_seconds();
        table.row([
            workload.name.into(),
            quantity(runs[0].best_seconds(), "s"),
            change(factor),
            quantity(runs[1].figure("compile_s")?, "s"),
        ]);
        factors.push(factor);
    }
    table.row(["geometric mean", "", &change(geometric_mean(factors)), ""]);
    Ok(table)
}

pub fn modules(session: &Session) -> Result<Table> {
    let count = if session.options.quick { 40 } else { 10_000 };
    let run =
        session.run_once(&session.rootle("probes/jit_modules.c", &LIBRARY)?.sizes(&[count]))?;
    let mut table = Table::new([format!("{count} modules of ten lines").as_str(), ""]);
    for (name, figure, unit) in [
        ("`rootle_jit_new`", "new_ms", "ms"),
        ("adding the first", "first_ms", "ms"),
        ("adding one of the first hundred, the median", "early_ms", "ms"),
        ("adding one of the last hundred, the median", "late_ms", "ms"),
        ("removing one, the mean", "remove_ms", "ms"),
        ("a full collection beside them all", "collection_ms", "ms"),
        ("the host's resident memory before", "before_mib", "MiB"),
        ("with them all", "loaded_mib", "MiB"),
        ("after removing them", "after_mib", "MiB"),
    ] {
        table.row([name.into(), quantity(run.figure(figure)?, unit)]);
    }
    Ok(table)
}
