//! The measurements. Each returns its report as Markdown.

mod compiled_code;
mod growth;
mod memory;
mod profiling;
mod threads;
mod workloads;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;

use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Measurement {
    /// Time, memory and pauses of every workload on every peer
    Workloads,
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
    /// The workloads with and without the heap profile
    Profile,
    /// `rootle heap` on one and ten million objects
    HeapReport,
}

impl Measurement {
    pub fn take(self, session: &Session) -> Result<String> {
        let table = match self {
            Self::Workloads => return workloads::compare(session),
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
            Self::Profile => profiling::profile(session),
            Self::HeapReport => profiling::heap(session),
        };
        Ok(table?.to_string())
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
