//! The constructs that one program may use.

use super::types::Allowed;
use fastrand::Rng;

/// Each program leaves some constructs out, so that the others meet more often, and so that those
/// which pin objects cannot hide a fault in every program.
#[derive(Clone, Copy)]
pub struct Features {
    pub aggregates: bool,
    pub vectors: bool,
    pub exceptions: bool,
    pub callbacks: bool,
    pub threads: bool,
    pub atomics: bool,
    pub casts: bool,
    pub dynamic_frames: bool,
    pub runtime_calls: bool,
}

impl Features {
    pub fn random(random: &mut Rng) -> Self {
        let mut percent = |chance| random.u8(..100) < chance;
        Self {
            aggregates: percent(60),
            vectors: percent(50),
            exceptions: percent(40),
            callbacks: percent(40),
            threads: percent(25),
            atomics: percent(30),
            casts: percent(30),
            dynamic_frames: percent(20),
            runtime_calls: percent(30),
        }
    }

    pub fn types(self) -> Allowed {
        Allowed {
            interior: true,
            vectors: self.vectors,
            nesting: if self.aggregates { 2 } else { 0 },
        }
    }
}
