//! The collectors that are compared.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Peer {
    Rootle,
    Boehm,
    /// HotSpot's Parallel collector
    Parallel,
    /// HotSpot's Serial collector
    Serial,
    /// HotSpot's default collector
    G1,
    /// HotSpot's concurrent collector, for `latency`
    Zgc,
    Go,
    Ocaml,
}

impl Peer {
    /// Those that are tuned for throughput, or are their language's only one.
    pub const USUAL: [Peer; 6] =
        [Peer::Boehm, Peer::Parallel, Peer::Serial, Peer::G1, Peer::Go, Peer::Ocaml];

    pub fn title(self) -> &'static str {
        match self {
            Peer::Rootle => "Rootle",
            Peer::Boehm => "Boehm",
            Peer::Parallel => "HotSpot Parallel",
            Peer::Serial => "HotSpot Serial",
            Peer::G1 => "HotSpot G1",
            Peer::Zgc => "HotSpot ZGC",
            Peer::Go => "Go",
            Peer::Ocaml => "OCaml",
        }
    }
}
