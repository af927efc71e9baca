//! `rootle heap`: what holds the memory in a heap snapshot, or what has grown between two.

mod dominators;
mod graph;
mod holdings;
mod read;
mod report;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use self::holdings::Holdings;

/// As for `rootle check`.
const UNREADABLE: u8 = 2;

/// The arguments of `rootle heap`.
#[derive(clap::Args)]
pub struct Request {
    /// A file from rootle_write_heap_snapshot or ROOTLE_SNAPSHOT
    snapshot: PathBuf,
    /// A later one: show what has grown
    later: Option<PathBuf>,
    /// Leave out what has less than this percentage of the bytes, or of the growth
    #[arg(long, value_name = "PERCENT", default_value_t = 1.0, value_parser = percentage)]
    least: f64,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}

pub fn run(request: &Request) -> ExitCode {
    let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match show(request) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed) => {
            eprintln!("rootle: {error:#}");
            ExitCode::from(UNREADABLE)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn show(request: &Request) -> Result<()> {
    // Only one graph is in memory at a time.
    let analyse = |path: &Path| read::snapshot(path).map(|graph| Holdings::of(&graph));
    let (first, least) = (analyse(&request.snapshot)?, request.least / 100.0);
    let mut out = BufWriter::new(io::stdout().lock());
    match &request.later {
        None => report::holdings(&mut out, &first, least)?,
        Some(later) => report::growth(&mut out, &analyse(later)?.since(&first), least)?,
    }
    Ok(out.flush()?)
}
