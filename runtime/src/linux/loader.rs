//! The dynamic loader's list of modules, and how it has changed.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use libc::dl_phdr_info;
use rustix_futex_sync::{Mutex, RwLock, RwLockWriteGuard};

use super::cancellation::without_cancellation;
use super::module::Module;

pub struct Loader {
    /// `fork` takes this for writing. glibc does not free the list's lock in a child, so no other
    /// thread of the runtime may be holding it then.
    list_users: RwLock<()>,
    /// Taken only inside the list's lock.
    known: Mutex<Known>,
    landmarks: OnceLock<Landmarks>,
}

/// The modules that never go.
pub struct Landmarks {
    pub program: Range<usize>,
    /// The program or library that holds this runtime.
    pub own: Range<usize>,
    pub is_dynamic: bool,
}

pub enum Change<'a> {
    Loaded(&'a Module<'a>),
    Unloaded(&'a Range<usize>),
}

/// How many modules have ever been loaded and unloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Counts {
    loads: u64,
    unloads: u64,
}

struct Known {
    counts: Counts,
    /// The end of each module, by its start.
    extents: BTreeMap<usize, usize>,
}

impl Loader {
    pub const fn new() -> Self {
        let known = Known { counts: Counts { loads: 0, unloads: 0 }, extents: BTreeMap::new() };
        Self { list_users: RwLock::new(()), known: Mutex::new(known), landmarks: OnceLock::new() }
    }

    /// The first call takes the list's lock.
    pub fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| {
            self.with_list_locked(|list, _| {
                let modules = list.modules();
                let own = modules.iter().find(|module| module.holds(iterate as *const () as usize));
                Landmarks {
                    program: modules[0].extent(),
                    own: own.map_or(0..0, Module::extent),
                    is_dynamic: modules[0].has_interpreter(),
                }
            })
        })
    }

    /// Reports what has changed since the last call, with the list locked. It costs a few
    /// nanoseconds if nothing has.
    pub fn report_changes(&self, report: impl FnMut(Change)) {
        self.with_list_locked(|list, counts| {
            let mut known = self.known.lock();
            if known.counts != counts {
                without_cancellation(|| known.update(&list.modules(), counts, report));
            }
        });
    }

    /// Runs `action` with the list locked.
    pub fn with_modules<R>(&self, action: impl FnOnce(&[Module]) -> R) -> R {
        self.with_list_locked(|list, _| action(&list.modules()))
    }

    pub fn before_fork(&self) -> RwLockWriteGuard<'_, ()> {
        self.list_users.write()
    }

    /// No module is unmapped while `action` runs.
    fn with_list_locked<R>(&self, action: impl FnOnce(&List, Counts) -> R) -> R {
        let _no_fork = self.list_users.read();
        let (mut action, mut result) = (Some(action), None);
        iterate(&mut |info| {
            let counts = Counts { loads: info.dlpi_adds, unloads: info.dlpi_subs };
            result = action.take().map(|action| action(&List(()), counts));
            false
        });
        result.expect("the program itself is a module")
    }
}

impl Known {
    fn update(&mut self, modules: &[Module], counts: Counts, mut report: impl FnMut(Change)) {
        let was_seen = |module: &Module| {
            self.extents.get(&module.extent().start) == Some(&module.extent().end)
        };
        let unseen = modules.iter().filter(|module| !was_seen(module)).count();
        // If the counts differ, a module may have been replaced by another at the same address.
        let are_all_accounted_for = counts.loads - self.counts.loads == unseen as u64;
        let (mut ready, mut new) = (BTreeMap::new(), Vec::new());
        for (index, module) in modules.iter().enumerate() {
            let is_program = index == 0;
            if !(was_seen(module) && (are_all_accounted_for || is_program) || module.is_vdso()) {
                if !is_program && !module.is_relocated() {
                    continue;
                }
                new.push(module);
            }
            ready.insert(module.extent().start, module.extent().end);
        }
        for (&start, &end) in &self.extents {
            if ready.get(&start) != Some(&end) {
                report(Change::Unloaded(&(start..end)));
            }
        }
        new.into_iter().for_each(|module| report(Change::Loaded(module)));
        // The next call must look again for the modules that were not ready.
        let pending = (modules.len() - ready.len()) as u64;
        self.counts = Counts { loads: counts.loads - pending, ..counts };
        self.extents = ready;
    }
}

/// Proof that the list is locked.
struct List(());

impl List {
    /// The program comes first.
    fn modules(&self) -> Vec<Module<'_>> {
        let mut modules = Vec::new();
        // The lock is recursive.
        iterate(&mut |info| {
            // SAFETY: the loader keeps the name and the headers while the module is in its list.
            modules.push(unsafe {
                Module {
                    bias: info.dlpi_addr as usize,
                    path: OsStr::from_bytes(CStr::from_ptr(info.dlpi_name).to_bytes()).as_ref(),
                    segments: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                    thread_locals: info.dlpi_tls_data.addr(),
                }
            });
            true
        });
        modules
    }
}

/// The first definition of `name` in the process, or zero.
pub fn find_symbol(name: &CStr) -> usize {
    // SAFETY: the name ends in NUL.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.expose_provenance()
}

fn iterate(mut wants_more: &mut dyn FnMut(&dl_phdr_info) -> bool) {
    unsafe extern "C" fn visit(info: *mut dl_phdr_info, _: usize, closure: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and the closure below.
        unsafe { (!(*closure.cast::<&mut dyn FnMut(&dl_phdr_info) -> bool>())(&*info)).into() }
    }
    // SAFETY: `visit` gets the argument that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut wants_more).cast()) };
}
