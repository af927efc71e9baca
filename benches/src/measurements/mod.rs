//! The measurements. Each returns its report as Markdown.

mod compiled_code;
mod growth;
mod jit;
mod latency;
mod memory;
mod profiling;
mod scheme;
mod threads;
mod workloads;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;

use crate::section::Section;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Measurement {
    /// Time, memory and pauses of every workload on every peer
    Workloads,
    /// Time against memory, as ROOTLE_HEAP_GROWTH varies
    HeapGrowth,
    /// Objects that do not escape
    Temporaries,
    /// 100,000 fibers, beside goroutines
    Fibers,
    /// The Scheme example's programs, on Rootle and on Boehm
    Scheme,
    /// The slowest requests of a server, beside Go, ZGC and G1
    Latency,
    /// The same server with a goal for pauses, and ten times the live data
    LatencyGrowth,
    /// The workloads under ROOTLE_MAX_PAUSE
    PauseGoal,
    /// The time to stop running and blocked threads, beside Boehm
    Stop,
    /// What wrapping adds to a libc call that does not block
    Wrapping,
    /// A full collection on one worker and on more
    Workers,
    /// Ten times the live data, the stack depth and the threads
    Scaling,
    /// Minor pauses beside old data, handles and finalizers
    MinorPause,
    /// Minor pauses beside sleeping fibers, and on top of a deep stack
    IdleStacks,
    /// Chains of ephemerons, in three orders
    Ephemerons,
    /// Workloads in a heap of 1.3 times their live data
    Limit,
    /// Resident memory of a tiny program, and after live data shrinks
    Resident,
    /// References in memory from malloc
    Outside,
    /// The workloads with and without polls
    Polls,
    /// Statepoints beside the shadow stack
    ShadowStack,
    /// The workloads through the JIT, beside `rootle cc`
    Jit,
    /// Adding and removing 10,000 modules of the JIT
    JitModules,
    /// The workloads with and without the heap profile
    Profile,
    /// `rootle heap` on one and ten million objects
    HeapReport,
}

impl Measurement {
    /// Whether it runs its programs once, whatever `--rounds` says.
    pub fn has_one_round(self) -> bool {
        matches!(self, Self::JitModules | Self::LatencyGrowth)
    }

    pub fn take(self, session: &Session) -> Result<Vec<Section>> {
        let table = match self {
            Self::Workloads => return workloads::compare(session),
            Self::HeapGrowth => memory::heap_growth(session),
            Self::Temporaries => workloads::temporaries(session),
            Self::Fibers => workloads::fibers(session),
            Self::Scheme => scheme::compare(session),
            Self::Latency => latency::requests(session),
            Self::LatencyGrowth => latency::growth(session),
            Self::PauseGoal => latency::pause_goal(session),
            Self::IdleStacks => growth::idle_stacks(session),
            Self::Stop => threads::stop(session),
            Self::Wrapping => threads::wrapping(session),
            Self::Workers => threads::workers(session),
            Self::Scaling => growth::scaling(session),
            Self::MinorPause => growth::minor_pause(session),
            Self::Ephemerons => growth::ephemerons(session),
            Self::Limit => memory::limit(session),
            Self::Resident => memory::resident(session),
            Self::Outside => memory::outside(session),
            Self::Polls => compiled_code::polls(session),
            Self::ShadowStack => compiled_code::shadow_stack(session),
            Self::Jit => jit::code(session),
            Self::JitModules => jit::modules(session),
            Self::Profile => profiling::profile(session),
            Self::HeapReport => profiling::heap(session),
        };
        Ok(vec![Section::new(self, table?)])
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
