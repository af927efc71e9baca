//! Every workload on every peer.

use std::fs;
use std::iter::once;

use anyhow::Result;

use crate::chart::{self, Panel};
use crate::peer::Peer;
use crate::run::Run;
use crate::session::{Runs, Session};
use crate::statistics::{geometric_mean, percentile};
use crate::table::{Table, quantity, ratio};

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

pub fn compare(session: &Session) -> Result<String> {
    let peers = session.options.peers();
    let mut results = Vec::new();
    for workload in session.options.workloads() {
        eprintln!("running {}", workload.name);
        let programs = peers.iter().map(|peer| peer.invocation(session, workload));
        results.push(session.compare(&programs.collect::<Result<Vec<_>>>()?)?);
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

    if session.options.write {
        let titles = ["Time, as a multiple of Rootle's", "Peak memory, as a multiple of Rootle's"];
        let panel = |(title, Comparison { ratios, .. })| Panel { title, ratios };
        let panels: Vec<Panel> = titles.into_iter().zip(comparisons).map(panel).collect();
        let path = session.toolchain.sources.join("../docs/performance.svg");
        fs::write(path, chart::draw(&rows, &others, &panels)?)?;
    }
    Ok(format!("{summary}{details}"))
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
