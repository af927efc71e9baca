//! How each peer runs a workload, at its defaults.

use anyhow::Result;

use crate::peer::Peer;
use crate::run::Invocation;
use crate::session::Session;

/// OCaml 4 recurses on the system stack, whose usual 8 MiB do not hold a million frames.
const OCAML_STACK: &str = "--stack=268435456:";

impl Peer {
    /// Builds the workload if need be. Nothing is set but the logging of pauses.
    pub fn invocation(self, session: &Session, program: &str, sizes: &[u64]) -> Result<Invocation> {
        let tools = &session.toolchain;
        let source = format!("workloads/c/{program}.c");
        let hotspot = |collector, log| -> Result<Invocation> {
            Ok(Invocation::new(tools.peer_tool("java"))
                .arguments([collector, log, "-cp"])
                .arguments([tools.java()?])
                .arguments([java_class(program)])
                .warming_itself())
        };
        let invocation = match self {
            Peer::Rootle => session.rootle(&source, &[])?.variable("ROOTLE_LOG", "1"),
            Peer::Boehm => session.boehm(&source, &[])?,
            Peer::Parallel => hotspot("-XX:+UseParallelGC", "-Xlog:gc:stderr")?,
            Peer::Serial => hotspot("-XX:+UseSerialGC", "-Xlog:gc:stderr")?,
            Peer::G1 => hotspot("-XX:+UseG1GC", "-Xlog:gc:stderr")?,
            Peer::Zgc => hotspot("-XX:+UseZGC", "-Xlog:gc+phases:stderr")?,
            Peer::Go => {
                Invocation::new(tools.go()?).arguments([program]).variable("GODEBUG", "gctrace=1")
            }
            Peer::Ocaml => Invocation::new("prlimit")
                .arguments([OCAML_STACK])
                .arguments([tools.ocaml(program)?]),
        };
        Ok(invocation.sizes(sizes))
    }
}

fn java_class(program: &str) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    program.split('_').map(capitalised).collect()
}
