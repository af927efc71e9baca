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
    Go,
    Ocaml,
}

impl Peer {
    pub fn title(self) -> &'static str {
        match self {
            Peer::Rootle => "Rootle",
            Peer::Boehm => "Boehm",
            Peer::Parallel => "HotSpot Parallel",
            Peer::Serial => "HotSpot Serial",
            Peer::Go => "Go",
            Peer::Ocaml => "OCaml",
        }
    }
}
