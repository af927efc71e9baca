//! Notices the modules that come and go. Each new one has its imports rebound, and its stack maps
//! registered even if nothing in it asks for that.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use rustix_futex_sync::Mutex;

use super::module::{self, Changes, List, Module};
use super::sections::stack_map_sections;
use crate::fatal;
use crate::thread::fork;
use crate::wrappers::rebind;

#[derive(Default)]
struct Known {
    changes: Changes,
    extents: FxHashSet<Range<usize>>,
}

/// Taken only inside the loader's lock.
static KNOWN: Mutex<Option<Known>> = Mutex::new(None);

static PROGRAM: OnceLock<Range<usize>> = OnceLock::new();
static OWN_MODULE: OnceLock<Range<usize>> = OnceLock::new();

pub(super) fn is_in_program(address: usize) -> bool {
    PROGRAM.get().is_some_and(|extent| extent.contains(&address))
}

/// Whether the address is in the program or library that holds this runtime.
pub(crate) fn is_in_own_module(address: usize) -> bool {
    OWN_MODULE.get().is_some_and(|extent| extent.contains(&address))
}

/// Costs a few nanoseconds if nothing has changed. The thread must be in the runtime.
pub(crate) fn find_new_modules() {
    // These may take the loader's locks themselves.
    super::prepare();
    rebind::prepare();
    fork::install();

    module::with_list_locked(|list, changes| {
        let mut known = KNOWN.lock();
        let known = known.get_or_insert_default();
        if known.changes != changes {
            without_cancellation(|| known.update(list, changes));
        }
    });
}

impl Known {
    fn update(&mut self, list: &List, changes: Changes) {
        let modules = list.modules();
        PROGRAM.get_or_init(|| modules[0].extent());
        let own = modules.iter().find(|module| module.holds(is_in_program as *const () as usize));
        OWN_MODULE.get_or_init(|| own.map_or(0..0, Module::extent));

        let mut ready = FxHashSet::default();
        let unknown =
            modules.iter().filter(|module| !self.extents.contains(&module.extent())).count();
        // If the counts differ, a module may have been replaced by another at the same address.
        let are_all_accounted_for = changes.loads - self.changes.loads == unknown as u64;
        let mut new = Vec::new();
        for module in &modules {
            let extent = module.extent();
            let is_known = self.extents.contains(&extent)
                && (are_all_accounted_for || is_in_program(extent.start));
            if !is_known
                && !is_in_program(extent.start)
                && !is_vdso(module)
                && !module.is_relocated()
            {
                continue;
            }
            if !is_known {
                new.push(module);
            }
            ready.insert(extent);
        }
        for gone in self.extents.difference(&ready) {
            super::write().replace_found_sections(gone, Vec::new());
        }
        new.into_iter().filter(|module| !is_vdso(module)).for_each(admit);
        // The next call must look again for the modules that were not ready.
        let pending = (modules.len() - ready.len()) as u64;
        self.changes = Changes { loads: changes.loads - pending, ..changes };
        self.extents = ready;
    }
}

fn admit(module: &Module) {
    let name = || match module.path.as_os_str().is_empty() {
        true => "the program".into(),
        false => module.path.display().to_string(),
    };
    if let Err(error) = rebind::rebind(module) {
        fatal::warn(format_args!(
            "cannot wrap the blocking calls of {} ({error}), so they will hold up collections",
            name()
        ));
    }
    let extent = module.extent();
    match stack_map_sections(module) {
        Ok(sections) => super::write().replace_found_sections(&extent, sections),
        Err(error) => {
            let uses_runtime = is_in_program(extent.start)
                || module.imports().any(|import| import.name.starts_with(b"rootle_"));
            if uses_runtime && !super::read().has_unit_within(&extent) {
                fatal::warn(format_args!(
                    "cannot look for stack maps in {} ({error}); if it has any, link it with `rootle cc` or call rootle_register_code",
                    name()
                ));
            }
        }
    }
}

fn is_vdso(module: &Module) -> bool {
    // SAFETY: it only reads the auxiliary vector.
    module.holds(unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize)
}

/// Reading a file is a cancellation point, and the runtime's frames cannot be unwound.
pub(crate) fn without_cancellation(action: impl FnOnce()) {
    const PTHREAD_CANCEL_DISABLE: i32 = 1;
    unsafe extern "C" {
        safe fn pthread_setcancelstate(state: i32, previous: &mut i32) -> i32;
    }
    let mut previous = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut previous);
    action();
    pthread_setcancelstate(previous, &mut 0);
}
