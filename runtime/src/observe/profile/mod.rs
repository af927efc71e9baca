//! The heap profile: where the collector's samples were allocated, and the file that says so.

mod pprof;
mod stacks;
mod walk;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rootle_collector::{ConfigError, Heap, Mutator, Profile, Sampling, Site};
use rustix_futex_sync::{Mutex, RwLock};

pub use self::stacks::Catalog;
use self::stacks::Stacks;
use self::walk::Allowance;
use super::destination::Destination;
use crate::code::Code;
use crate::stub::StubFrame;

/// Which collection tells the objects in use from the dead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Judgement {
    /// A full one, now.
    Now,
    /// The same, unless the last was a full one and nothing has been allocated since.
    Latest,
    /// The last. This thread cannot collect where it is.
    Past,
}

pub struct Profiler {
    at_exit: Option<Destination>,
    code: &'static RwLock<Code>,
    /// Taken only while `code` is read, so `fork` never finds it taken.
    stacks: Mutex<Stacks>,
    allowance: Allowance,
}

impl Profiler {
    /// `None` if nothing asks for a profile. `program` holds the addresses of the program's own code.
    pub fn start(
        path: Option<OsString>,
        sampling: &mut Option<Sampling>,
        code: &'static RwLock<Code>,
        program: Range<usize>,
    ) -> Result<Option<Self>, ConfigError> {
        let at_exit = match Destination::from_variable("ROOTLE_PROFILE")? {
            None => Destination::new("rootle_config.profile", path.unwrap_or_default())?,
            from_variable => from_variable,
        };
        *sampling = sampling.or(at_exit.as_ref().map(|_| Sampling::Thinning));
        let stacks = Mutex::new(Stacks::new(program));
        Ok(sampling.map(|_| Self { at_exit, code, stacks, allowance: Allowance::new() }))
    }

    /// Where the profile goes when the process ends.
    pub fn last_path(&self) -> Option<PathBuf> {
        self.at_exit.as_ref().map(Destination::path)
    }

    /// The stack of the calling thread, which has come into the runtime at `frame`, and its length.
    pub fn site(&self, frame: &StubFrame) -> (Site, usize) {
        let code = self.code.read();
        let addresses = self.allowance.walk(&code.walker, frame);
        let frames = addresses.len();
        (self.stacks.lock().site(addresses), frames)
    }

    /// Some code may be about to go, so what has been seen of it is named while it can be.
    pub fn before_unloading(&self) {
        self.with_stacks(Stacks::settle);
    }

    /// Other code may come to these addresses. `None` stands for those of any JIT's code.
    pub fn after_unloading(&self, module: Option<&Range<usize>>) {
        self.with_stacks(|stacks| stacks.forget(module));
    }

    /// The functions of all the sites so far.
    pub fn catalog(&self) -> Catalog {
        self.with_stacks(Stacks::catalog)
    }

    pub fn write(
        &self,
        heap: &Heap,
        mutator: &Mutator,
        frame: &StubFrame,
        path: &Path,
        judgement: Judgement,
    ) -> io::Result<()> {
        let mut profile: Option<Profile> = None;
        match judgement {
            Judgement::Now => _ = mutator.inspect(frame.top(), |it| profile = Some(it.profile())),
            Judgement::Latest => {
                mutator.inspect_lazily(frame.top(), |it| profile = Some(it.profile()));
            }
            Judgement::Past => {}
        }
        // A thread that could not collect may not be fit to be scanned, so it does not block.
        let Some(profile) = profile else { return self.save(&heap.rough_profile(), path) };
        // SAFETY: reading debug information takes long, and needs nothing of the heap.
        unsafe { mutator.enter_blocking(frame.top()) };
        let written = self.save(&profile, path);
        mutator.leave_blocking();
        written
    }

    fn save(&self, profile: &Profile, path: &Path) -> io::Result<()> {
        pprof::write(File::create(path)?, profile, &mut self.catalog())
    }

    fn with_stacks<R>(&self, action: impl FnOnce(&mut Stacks) -> R) -> R {
        let _code = self.code.read();
        action(&mut self.stacks.lock())
    }
}
