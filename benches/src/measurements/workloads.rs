//! Every workload on every peer.

use std::fs;
use std::iter::once;

use anyhow::Result;

use crate::chart::{self, Panel};
use crate::peer::Peer;
use crate::run::Run;
use crate::section::Section;
use crate::session::{Runs, Session};
use crate::statistics::{geometric_mean, percentile};
use crate::table::{Table, quantity, ratio};
use crate::workload::{FIBERS, TEMPORARIES, Workload};

const MEAN: &str = "geometric mean";

struct Metric {
    title: &'static str,
    unit: &'static str,
    of: fn(&Run) -> Result<f64>,
}

const METRICS: [Metric; 5] = [
    Metric { title: "time", unit: "s", of: |run| Ok(run.seconds) },
    Metric { title: "peak memory", unit: "MiB", of: Run::peak_mib },
    Metric { title: "median pause", unit: "ms", of: |run| Ok(percentile(&run.pauses_ms, 50)) },
    Metric {
        title: "99th-percentile pause",
        unit: "ms",
        of: |run| Ok(percentile(&run.pauses_ms, 99)),
    },
    Metric { title: "longest pause", unit: "ms", of: |run| Ok(percentile(&run.pauses_ms, 100)) },
];

/// One metric, with a row for each workload and a last one for their geometric mean.
struct Comparison {
    rootle: Vec<f64>,
    /// Each other peer's figure divided by Rootle's.
    ratios: Vec<Vec<f64>>,
}

pub fn compare(session: &Session) -> Result<Vec<Section>> {
    let peers = session.options.peers_among(&Peer::USUAL);
    let mut results = Vec::new();
    for workload in session.options.workloads() {
        eprintln!("running {}", workload.name);
        results.push(run(session, workload, &peers)?);
    }
    let rows: Vec<&str> = session.options.workloads().map(|w| w.name).chain([MEAN]).collect();
    let others: Vec<&str> = peers[1..].iter().copied().map(Peer::title).collect();
    let comparisons = METRICS.iter().map(|metric| Comparison::new(metric, &results));
    let comparisons = comparisons.collect::<Result<Vec<_>>>()?;

    let headings = |first| [first, Peer::Rootle.title()].into_iter().chain(others.iter().copied());
    let mut summary = Table::new(headings(MEAN));
    let mut details = String::new();
    for (metric, comparison) in METRICS.iter().zip(&comparisons) {
        let mut table = Table::new(headings(metric.title));
        for (index, name) in rows.iter().enumerate() {
            table.row(comparison.cells(name, index, metric.unit));
        }
        details += &format!("\n{table}");
        summary.row(comparison.cells(metric.title, results.len(), metric.unit));
    }

    if session.options.cold {
        return Ok(vec![Section::new("cold", summary)]);
    }
    if session.options.write {
        let titles = ["Time, as a multiple of Rootle's", "Peak memory, as a multiple of Rootle's"];
        let panel = |(title, Comparison { ratios, .. })| Panel { title, ratios };
        let panels: Vec<Panel> = titles.into_iter().zip(comparisons).map(panel).collect();
        let path = session.toolchain.sources.join("../docs/performance.svg");
        fs::write(path, chart::draw(&rows, &others, &panels)?)?;
    }
    Ok(vec![Section::new("summary", summary), Section::new("workloads", details.trim_start())])
}

pub fn temporaries(session: &Session) -> Result<Table> {
    let peers = session.options.peers_among(&Peer::USUAL);
    let mut table = one_workload(session, &TEMPORARIES, &peers)?;
    let allocated = |flags| {
        let program = session.rootle("workloads/c/temporaries.c", flags)?;
        session.run_once(&program.sizes(session.sizes(&TEMPORARIES)))?.figure("allocated_bytes")
    };
    let cases: [(_, &[&str]); 2] =
        [("allocated", &[]), ("with `--no-escape-analysis`", &["--no-escape-analysis"])];
    for (name, flags) in cases {
        let cells = [name.to_owned(), quantity(allocated(flags)? / 1e6, "MB")];
        table.row(cells.into_iter().chain(peers[1..].iter().map(|_| String::new())));
    }
    Ok(table)
}

pub fn fibers(session: &Session) -> Result<Table> {
    one_workload(session, &FIBERS, &session.options.peers_among(&[Peer::Go]))
}

fn one_workload(session: &Session, workload: &Workload, peers: &[Peer]) -> Result<Table> {
    let results = [run(session, workload, peers)?];
    let mut table = Table::new(once(workload.name).chain(peers.iter().copied().map(Peer::title)));
    for metric in &METRICS[..2] {
        table.row(Comparison::new(metric, &results)?.cells(metric.title, 0, metric.unit));
    }
    Ok(table)
}

fn run(session: &Session, workload: &Workload, peers: &[Peer]) -> Result<Vec<Runs>> {
    let invocation =
        |peer: &Peer| peer.invocation(session, workload.program, session.sizes(workload));
    session.compare(&peers.iter().map(invocation).collect::<Result<Vec<_>>>()?)
}

impl Comparison {
    fn new(metric: &Metric, results: &[Vec<Runs>]) -> Result<Self> {
        let (mut rootle, mut ratios) = (Vec::new(), Vec::<Vec<f64>>::new());
        for peers in results {
            let ours = peers[0].median(metric.of)?;
            let theirs = peers[1..].iter().map(|runs| Ok(runs.median(metric.of)? / ours));
            ratios.push(theirs.collect::<Result<_>>()?);
            rootle.push(ours);
        }
        let mean_of = |peer: usize| geometric_mean(ratios.iter().map(|row| row[peer]));
        ratios.push((0..ratios[0].len()).map(mean_of).collect());
        rootle.push(geometric_mean(rootle.iter().copied()));
        Ok(Self { rootle, ratios })
    }

    fn cells(&self, name: &str, row: usize, unit: &str) -> impl Iterator<Item = String> {
        let ratios = self.ratios[row].iter().copied().map(ratio);
        once(name.to_owned()).chain([quantity(self.rootle[row], unit)]).chain(ratios)
    }
}
