//! How long a program waits for the collector, with and without a goal for pauses.

use anyhow::Result;

use crate::peer::Peer;
use crate::run::Run;
use crate::session::Session;
use crate::statistics::{geometric_mean, percentile};
use crate::table::{Table, quantity, ratio};

const GOAL_MS: f64 = 2.0;
/// Together they replace the live data twice over, so that every collector must reclaim old objects.
const REQUESTS_PER_MEGABYTE: u64 = 1000;

fn live_megabytes(session: &Session) -> u64 {
    if session.options.quick { 2 } else { session.options.live }
}

pub fn requests(session: &Session) -> Result<Table> {
    let live = live_megabytes(session);
    let sizes = [live, live * REQUESTS_PER_MEGABYTE];
    let rootle = Peer::Rootle.invocation(session, "latency", &sizes)?;
    let mut names = vec![format!("Rootle, `ROOTLE_MAX_PAUSE={GOAL_MS}ms`"), "Rootle".into()];
    let mut programs =
        vec![rootle.clone().variable("ROOTLE_MAX_PAUSE", format!("{GOAL_MS}ms")), rootle];
    for peer in session.options.peers_among(&[Peer::Go, Peer::Zgc, Peer::G1]).into_iter().skip(1) {
        names.push(peer.title().into());
        programs.push(peer.invocation(session, "latency", &sizes)?);
    }
    let first = format!("{live} MB live");
    let mut table = Table::new([
        &first,
        "slowest request",
        "99.99th percentile",
        "all requests",
        "peak memory",
        "99th-percentile pause",
    ]);
    for (name, runs) in names.into_iter().zip(session.compare(&programs)?) {
        table.row([
            name,
            quantity(runs.figure("slowest_ns")? / 1e6, "ms"),
            quantity(runs.figure("rare_ns")? / 1e6, "ms"),
            quantity(runs.figure("requests_ns")? / 1e9, "s"),
            quantity(runs.median(Run::peak_mib)?, "MiB"),
            quantity(runs.median(|run| Ok(percentile(&run.pauses_ms, 99)))?, "ms"),
        ]);
    }
    Ok(table)
}

pub fn growth(session: &Session) -> Result<Table> {
    let mut table = Table::new([
        "live",
        "median pause",
        "99th-percentile pause",
        "longest pause",
        "slowest request",
        "peak memory",
    ]);
    for live in [1, 10].map(|factor| factor * live_megabytes(session)) {
        let program =
            Peer::Rootle.invocation(session, "latency", &[live, live * REQUESTS_PER_MEGABYTE])?;
        let run =
            session.run_once(&program.variable("ROOTLE_MAX_PAUSE", format!("{GOAL_MS}ms")))?;
        let [median, rare, longest] =
            [50, 99, 100].map(|it| quantity(percentile(&run.pauses_ms, it), "ms"));
        let slowest = quantity(run.figure("slowest_ns")? / 1e6, "ms");
        table.row([
            format!("{live} MB"),
            median,
            rare,
            longest,
            slowest,
            quantity(run.peak_mib()?, "MiB"),
        ]);
    }
    Ok(table)
}

pub fn pause_goal(session: &Session) -> Result<Table> {
    let within = format!("pauses within {GOAL_MS} ms");
    let mut table =
        Table::new(["workload", &within, "longest", "time, against no goal", "peak memory"]);
    let (mut shares, mut times, mut memories) = (Vec::new(), Vec::new(), Vec::new());
    for workload in session.options.few_if_quick(session.options.workloads()) {
        let free = Peer::Rootle.invocation(session, workload.program, session.sizes(workload))?;
        let bound = free.clone().variable("ROOTLE_MAX_PAUSE", format!("{GOAL_MS}ms"));
        let runs = session.compare(&[free, bound])?;
        let share = runs[1].median(|run| {
            let met = run.pauses_ms.iter().filter(|&&pause| pause <= GOAL_MS).count();
            Ok(100.0 * met as f64 / run.pauses_ms.len() as f64)
        })?;
        let longest = runs[1].median(|run| Ok(percentile(&run.pauses_ms, 100)))?;
        let time = runs[1].seconds() / runs[0].seconds();
        let memory = runs[1].median(Run::peak_mib)? / runs[0].median(Run::peak_mib)?;
        table.row([
            workload.name.into(),
            format!("{share:.1}%"),
            quantity(longest, "ms"),
            ratio(time),
            ratio(memory),
        ]);
        shares.push(share);
        times.push(time);
        memories.push(memory);
    }
    let [share, time, memory] = [shares, times, memories].map(geometric_mean);
    table.row([
        "geometric mean".into(),
        format!("{share:.1}%"),
        String::new(),
        ratio(time),
        ratio(memory),
    ]);
    Ok(table)
}
