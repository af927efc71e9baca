//! Notices the modules that come and go. Each new one has its imports rebound, and its stack maps
//! registered even if nothing in it asks for that.

use super::{allocator, table};
use crate::fatal;
use crate::linux::imports::{Bindings, Replacement};
use crate::linux::loader::Change;
use crate::linux::module::Module;
use crate::linux::sections::{RootTables, root_tables};
use crate::process::Runtime;
use crate::signals::actions;

impl Runtime {
    /// Costs a few nanoseconds if nothing has changed. The thread must be in the runtime.
    pub(crate) fn find_new_modules(&self) {
        // These may take the loader's locks themselves.
        let (code, bindings) = (self.code(), self.bindings());
        self.prepare_for_forks();

        // A new module's constructors may have installed signal handlers past the wrappers.
        let mut has_adopted = self.heap().is_none();
        self.loader.report_changes(|change| match change {
            Change::Loaded(module) => {
                if !std::mem::replace(&mut has_adopted, true) {
                    actions::adopt_all();
                }
                // It may have taken the place of one that went unseen.
                self.profiler().inspect(|it| it.after_unloading(Some(&module.extent())));
                self.admit(module, bindings);
            }
            Change::Unloaded(extent) => {
                self.profiler().inspect(|it| it.after_unloading(Some(extent)));
                code.write().replace_found_sections(extent, RootTables::default());
            }
        });
    }

    /// The first call takes the loader's lock.
    pub(super) fn bindings(&self) -> &Bindings {
        self.bindings.get_or_init(|| match self.loader.landmarks().is_dynamic {
            true => {
                let mut bindings = Bindings::new(table::ALL.iter().map(|wrapper| Replacement {
                    name: wrapper.name,
                    address: wrapper.thunk as usize,
                    real: wrapper.real,
                }));
                allocator::bind(&mut bindings);
                bindings
            }
            false => Bindings::default(),
        })
    }

    fn admit(&self, module: &Module, bindings: &Bindings) {
        if let Err(error) = bindings.rebind(module) {
            fatal::warn(format_args!(
                "cannot wrap the blocking calls of {} ({error}), so it will take a signal to stop them",
                module.name()
            ));
        }
        let extent = module.extent();
        let uses_runtime = extent == self.loader.landmarks().program
            || module.imports().any(|import| import.name.starts_with(b"rootle_"));
        match root_tables(module, uses_runtime) {
            Ok(tables) => self.code().write().replace_found_sections(&extent, tables),
            Err(error) => {
                if uses_runtime && !self.code().read().has_unit_within(&extent) {
                    fatal::warn(format_args!(
                        "cannot look for stack maps in {} ({error}); if it has any, link it with `rootle cc` or call rootle_register_code",
                        module.name()
                    ));
                }
            }
        }
    }
}
