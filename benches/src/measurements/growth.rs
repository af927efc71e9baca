//! How costs grow with the size of the job.

use anyhow::Result;

use crate::run::Invocation;
use crate::session::{Runs, Session};
use crate::statistics::percentile;
use crate::table::{Table, digits, quantity, ratio};

pub fn scaling(session: &Session) -> Result<Table> {
    let (live, depth) = (session.scaled(32), session.scaled(200_000));
    let tree_depth = if session.options.quick { 10 } else { 14 };
    let cases: [(String, &str, &[u64], &[u64]); 3] = [
        (format!("live data, from {live} MiB"), "probes/turnover.c", &[live], &[10 * live]),
        (
            format!("stack depth, from {depth} frames"),
            "workloads/c/deep_recursion.c",
            &[depth, 2],
            &[10 * depth, 2],
        ),
        ("threads, from 2".into(), "workloads/c/gcbench.c", &[tree_depth, 2], &[tree_depth, 20]),
    ];
    let mut table = Table::new(["ten times the", "before", "after", "growth", "Boehm's growth"]);
    for (name, source, small, large) in cases {
        let programs = [session.rootle(source, &[])?, session.boehm(source, &[])?];
        let at = |sizes| session.compare(&programs.clone().map(|program| program.sizes(sizes)));
        let (small, large) = (at(small)?, at(large)?);
        let growth = |peer: usize| ratio(large[peer].seconds() / small[peer].seconds());
        let time = |runs: &Runs| quantity(runs.seconds(), "s");
        table.row([name, time(&small[0]), time(&large[0]), growth(0), growth(1)]);
    }
    Ok(table)
}

pub fn minor_pause(session: &Session) -> Result<Table> {
    let (old, many) = (session.scaled(10), session.scaled(1_000_000));
    let cases = [
        (format!("{old} MiB of old data"), [old, 0, 0]),
        (format!("{} MiB", 10 * old), [10 * old, 0, 0]),
        (format!("{} MiB", 100 * old), [100 * old, 0, 0]),
        (format!("{old} MiB and {many} handles"), [old, many, 0]),
        (format!("{old} MiB and {many} finalizers"), [old, 0, many]),
    ];
    pauses_beside(session, "probes/minor_pause.c", &cases)
}

pub fn idle_stacks(session: &Session) -> Result<Table> {
    let (fibers, frames) = (session.scaled(100_000), session.scaled(1_000_000));
    let cases = [
        ("no other stack".into(), [0, 0]),
        (format!("{fibers} sleeping fibers"), [fibers, 0]),
        (format!("{frames} unchanged frames"), [0, frames]),
    ];
    pauses_beside(session, "probes/idle_stacks.c", &cases)
}

/// The probe takes each case's sizes, and then how much garbage to make.
fn pauses_beside<const N: usize>(
    session: &Session,
    source: &str,
    cases: &[(String, [u64; N])],
) -> Result<Table> {
    let program = session.rootle(source, &[])?.variable("ROOTLE_LOG", 1);
    let beside = |sizes: &[u64]| program.clone().sizes(sizes).sizes(&[session.scaled(2000)]);
    let programs: Vec<Invocation> = cases.iter().map(|(_, sizes)| beside(sizes)).collect();
    let runs = session.compare(&programs)?;
    let pause = |runs: &Runs| runs.median(|run| Ok(1e3 * percentile(&run.pauses_ms, 50)));
    let mut table = Table::new(["beside", "collections", "median pause", "against the first"]);
    for ((name, _), case) in cases.iter().zip(&runs) {
        let collections = digits(case.median(|run| Ok(run.pauses_ms.len() as f64))?);
        let (ours, first) = (pause(case)?, pause(&runs[0])?);
        table.row([name.clone(), collections, quantity(ours, "µs"), ratio(ours / first)]);
    }
    Ok(table)
}

pub fn ephemerons(session: &Session) -> Result<Table> {
    let program = session.rootle("probes/ephemerons.c", &[])?;
    let lengths = [session.scaled(100_000), session.scaled(1_000_000)];
    let [short, long] = lengths.map(|length| format!("chain of {length}"));
    let mut table = Table::new(["order in the table", &short, &long, "growth"]);
    for (order, name) in (0..).zip(["forwards", "backwards", "shuffled"]) {
        let runs =
            session.compare(&lengths.map(|length| program.clone().sizes(&[length, order])))?;
        let (short, long) = (runs[0].figure("collection_ms")?, runs[1].figure("collection_ms")?);
        table.row([name.into(), quantity(short, "ms"), quantity(long, "ms"), ratio(long / short)]);
    }
    Ok(table)
}
