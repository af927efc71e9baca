//! How little memory is enough, and what references outside the heap cost.

use anyhow::Result;

use crate::peer::Peer;
use crate::run::Run;
use crate::session::Session;
use crate::statistics::geometric_mean;
use crate::table::{Table, quantity, ratio};

const HEADROOM: f64 = 1.3;
/// Under a lower limit every object has a header, so the live data would not be what was sampled.
const MIN_LIMIT_KIB: f64 = 16.0 * 1024.0;
/// The workloads that mark their peaks with `sample_live_bytes`.
const SAMPLED: [&str; 4] = ["binary-trees", "tree-churn", "hash-table", "fragment"];

pub fn limit(session: &Session) -> Result<Table> {
    let mut table =
        Table::new(["workload", "live", "limit", "peak memory", "time, against no limit"]);
    for workload in session.options.workloads().filter(|w| SAMPLED.contains(&w.name)) {
        let (source, sizes) =
            (format!("workloads/c/{}.c", workload.program), session.sizes(workload));
        let sampling = session.rootle(&source, &["-DSAMPLE_LIVE_BYTES"])?.sizes(sizes);
        let live_kib = session.run_once(&sampling)?.figure("live_bytes")? / 1024.0;
        let limit_kib = (HEADROOM * live_kib).floor().max(MIN_LIMIT_KIB);
        let free = session.rootle(&source, &[])?.sizes(sizes);
        let limited = free.clone().variable("ROOTLE_MAX_HEAP", format!("{limit_kib}k"));
        let runs = session.compare(&[free, limited])?;
        table.row([
            workload.name.into(),
            quantity(live_kib / 1024.0, "MiB"),
            quantity(limit_kib / 1024.0, "MiB"),
            quantity(runs[1].median(Run::peak_mib)?, "MiB"),
            ratio(runs[1].seconds() / runs[0].seconds()),
        ]);
    }
    Ok(table)
}

/// The curve of time against memory, by geometric mean over the workloads.
pub fn heap_growth(session: &Session) -> Result<Table> {
    const PERCENTAGES: [u32; 5] = [25, 50, 100, 200, 400];
    let mut results = Vec::new();
    for workload in session.options.few_if_quick(session.options.workloads()) {
        let of = |peer: Peer| peer.invocation(session, workload.program, session.sizes(workload));
        let rootle = of(Peer::Rootle)?;
        let ours = PERCENTAGES.map(|it| rootle.clone().variable("ROOTLE_HEAP_GROWTH", it));
        let runs = session.compare(&[&ours[..], &[of(Peer::Boehm)?]].concat())?;
        let figures = runs.iter().map(|runs| Ok([runs.seconds(), runs.median(Run::peak_mib)?]));
        results.push(figures.collect::<Result<Vec<_>>>()?);
    }
    let means =
        |case: usize| [0, 1].map(|it| geometric_mean(results.iter().map(|row| row[case][it])));
    let [boehm_time, boehm_memory] = means(PERCENTAGES.len());
    let mut table = Table::new([
        "`ROOTLE_HEAP_GROWTH`",
        "time",
        "peak memory",
        "speed, against Boehm's",
        "memory, against Boehm's",
    ]);
    for (case, percentage) in PERCENTAGES.into_iter().enumerate() {
        let [time, memory] = means(case);
        table.row([
            percentage.to_string(),
            quantity(time, "s"),
            quantity(memory, "MiB"),
            ratio(boehm_time / time),
            ratio(memory / boehm_memory),
        ]);
    }
    Ok(table)
}

pub fn resident(session: &Session) -> Result<Table> {
    let live = session.scaled(1000);
    let tiny = session.compare(&[session.rootle("probes/tiny.c", &[])?])?;
    let shrink = session.compare(&[session.rootle("probes/shrink.c", &[])?.sizes(&[live])])?;
    let after = format!("{} MiB live, after {} MiB more of young garbage", live / 100, 8 * live);
    let mut table = Table::new(["state", "resident"]);
    for (state, mebibytes) in [
        ("a program of 1000 objects, at its peak".into(), tiny[0].figure("peak_mib")?),
        (format!("{live} MiB live"), shrink[0].figure("before_mib")?),
        (after, shrink[0].figure("running_on_mib")?),
        ("the same, after `rootle_collect`".into(), shrink[0].figure("collected_mib")?),
    ] {
        table.row([state, quantity(mebibytes, "MiB")]);
    }
    Ok(table)
}

pub fn outside(session: &Session) -> Result<Table> {
    let batches = session.scaled(1000);
    let runs = session.compare(&[session.rootle("probes/outside.c", &[])?.sizes(&[batches])])?;
    let collection = |words| format!("A full collection, for each of {words} noted words");
    let mut table = Table::new(["operation", "time"]);
    for (name, operation) in [
        ("note_word", "Noting one reference"),
        ("note_references", "Noting a range of references, for each word"),
        ("note_data", "Searching a range of random data, for each word"),
        ("copy_data", "`memcpy` of that range, for each word"),
        ("plain_free", "`malloc` and libc's `free`"),
        ("free_without_notes", "The same with the wrapper, in a program that notes nothing"),
        ("free_with_notes", "The same, once it has noted something"),
        ("collect_few", &collection(1000 * batches)),
        ("collect_many", &collection(10_000 * batches)),
    ] {
        table.row([operation.into(), quantity(runs[0].figure(name)?, "ns")]);
    }
    Ok(table)
}
