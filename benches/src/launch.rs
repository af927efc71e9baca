//! How each peer runs a workload, at its defaults.

use anyhow::Result;

use crate::peer::Peer;
use crate::run::Invocation;
use crate::session::Session;
use crate::workload::Workload;

/// OCaml 4 recurses on the system stack, whose usual 8 MiB do not hold a million frames.
const OCAML_STACK: &str = "--stack=268435456:";

impl Peer {
    /// Builds the workload if need be. Nothing is set but the logging of pauses.
    pub fn invocation(self, session: &Session, workload: &Workload) -> Result<Invocation> {
        let tools = &session.toolchain;
        let source = format!("workloads/c/{}.c", workload.program);
        let hotspot = |collector| -> Result<Invocation> {
            Ok(Invocation::new("java")
                .arguments([collector, "-Xlog:gc:stderr", "-cp"])
                .arguments([tools.java()?])
                .arguments([java_class(workload.program)]))
        };
        let invocation = match self {
            Peer::Rootle => session.rootle(&source, &[])?.variable("ROOTLE_LOG", "1"),
            Peer::Boehm => session.boehm(&source)?,
            Peer::Parallel => hotspot("-XX:+UseParallelGC")?,
            Peer::Serial => hotspot("-XX:+UseSerialGC")?,
            Peer::Go => Invocation::new(tools.go()?)
                .arguments([workload.program])
                .variable("GODEBUG", "gctrace=1"),
            Peer::Ocaml => Invocation::new("prlimit")
                .arguments([OCAML_STACK])
                .arguments([tools.ocaml(workload.program)?]),
        };
        Ok(invocation.sizes(session.sizes(workload)))
    }
}

fn java_class(program: &str) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    program.split('_').map(capitalised).collect()
}
