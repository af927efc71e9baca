//! The options of the command line.

use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::peer::Peer;
use crate::workload::{WORKLOADS, Workload};

#[derive(Args)]
pub struct Options {
    /// Only these workloads
    #[arg(short, long, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.map(|workload| workload.name)))]
    workload: Vec<String>,
    /// Only these peers beside Rootle
    #[arg(short, long, value_delimiter = ',')]
    peer: Vec<Peer>,
    /// Runs of each program; the figure is their median
    #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// The live data of `latency`, and the lesser of `latency-growth`
    #[arg(long, value_name = "MEGABYTES", default_value_t = 400, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    pub live: u64,
    /// Small sizes, one round and the system's peers: checks the programs, and measures nothing of use
    #[arg(long, conflicts_with = "rounds")]
    pub quick: bool,
    /// Rests before each run, in place of an untimed run, so that a hypervisor may take free memory back
    #[arg(long, conflicts_with = "quick")]
    pub cold: bool,
    /// A variable for Rootle's runs, which otherwise get none
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// The LLVM for Rootle and the clang for Boehm [default: the newest clang installed]
    #[arg(long, value_name = "MAJOR")]
    pub llvm: Option<u32>,
    /// Put the tables and the chart in docs/
    #[arg(long, conflicts_with_all = ["workload", "peer", "quick", "env", "live"])]
    pub write: bool,
}

impl Options {
    pub fn workloads(&self) -> impl Iterator<Item = &'static Workload> {
        WORKLOADS.iter().filter(|workload| {
            self.workload.is_empty() || self.workload.iter().any(|name| name == workload.name)
        })
    }

    /// `--quick` checks a measurement on its first item alone.
    pub fn few_if_quick<T>(&self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.take(if self.quick { 1 } else { usize::MAX })
    }

    /// Rootle first, since ratios are taken against it. `--quick` checks Java on one collector.
    pub fn peers_among(&self, peers: &[Peer]) -> Vec<Peer> {
        let chosen = |peer: &Peer| match self.peer[..] {
            [] => !self.quick || ![Peer::Parallel, Peer::G1].contains(peer),
            _ => self.peer.contains(peer),
        };
        [Peer::Rootle].into_iter().chain(peers.iter().copied().filter(chosen)).collect()
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
