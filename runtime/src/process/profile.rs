//! Writes the heap profile, and keeps its names right as code comes and goes.

use std::path::Path;

use rootle_stackmap::WalkError;
use rootle_stackmap::unwind::Obstacle;

use super::Runtime;
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
use crate::observe::profile::{Judgement, Profiler};
use crate::scan;
use crate::stub::StubFrame;

impl Runtime {
    pub(crate) fn profiler(&self) -> Option<&Profiler> {
        self.observers()?.profiler.as_ref()
    }

    /// Collects, and writes the profile to the file at `path`. Returns false after a message.
    pub fn write_profile(&self, frame: &StubFrame, path: &Path) -> bool {
        self.write_profile_by(Judgement::Now, frame, path)
    }

    /// Writes the profile that is due when the process ends, if one is. The thread must be attached.
    pub fn write_last_profile(&self, frame: &StubFrame) {
        if let Some(path) = self.profiler().and_then(Profiler::last_path) {
            self.write_profile_by(Judgement::Latest, frame, &path);
        }
    }

    fn write_profile_by(&self, judgement: Judgement, frame: &StubFrame, path: &Path) -> bool {
        let function = "rootle_write_heap_profile";
        self.with_mutator(function, |mutator| {
            // The path may lie in the heap, so it is copied before anything can move.
            let path = path.to_path_buf();
            let judgement = if self.has_all_records(frame) { judgement } else { Judgement::Past };
            let written = match self.profiler() {
                Some(profiler) => without_cancellation(|| {
                    profiler.write(self.heap_for(function), mutator, frame, &path, judgement)
                }),
                None => Err(std::io::Error::other(
                    "nothing is sampled; set ROOTLE_PROFILE, or ROOTLE_PROFILE_PERIOD",
                )),
            };
            let warn = |error: &_| {
                fatal::warn(format_args!(
                    "cannot write the heap profile {}: {error}",
                    path.display()
                ))
            };
            written.inspect_err(warn).is_ok()
        })
    }

    /// A frontend may have made its call of `exit` a leaf, from where a collection would abort.
    fn has_all_records(&self, frame: &StubFrame) -> bool {
        let code = self.code().read();
        // SAFETY: these are the caller's own frames.
        let reach = unsafe {
            scan::stack_to_obstacle(&code.walker.session(), frame, std::iter::empty(), &mut NoRoots)
        };
        matches!(
            reach.obstacle,
            None | Some(Obstacle::Signal | Obstacle::Error(WalkError::Unwind(_)))
        )
    }
}

struct NoRoots;

impl scan::RootSink for NoRoots {
    fn exact(&mut self, _: rootle_stackmap::Root, _: rootle_collector::Origin) {}
    fn ambiguous(&mut self, _: usize, _: rootle_collector::Origin) {}
}
