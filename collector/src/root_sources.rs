//! Every source of roots, as numbered tasks that workers can share.

use std::sync::Arc;

use crate::host::Host;
use crate::notes::Notes;
use crate::registry::Registry;
use crate::report::CollectionKind;
use crate::thread_record::ThreadRecord;
use crate::trace::{Origin, Roots};
use crate::world::{Member, Stopped};

pub(crate) struct RootSources<'a> {
    pub host: &'a dyn Host,
    pub world: &'a Stopped,
    pub threads: &'a [Arc<Member<ThreadRecord>>],
    pub registry: &'a Registry,
    pub notes: Notes<'a>,
    pub kind: CollectionKind,
}

impl RootSources<'_> {
    pub fn tasks(&self) -> usize {
        self.threads.len() + 1 + self.host.root_sets(self.world, self.kind)
    }

    /// Reports the noted words, and returns how many it read. It comes after all the tasks, which may drop notes.
    pub fn scan_notes(&self, roots: &mut Roots, may_stay_young: bool) -> u64 {
        roots.set_origin(Origin::Named("memory outside the heap, as from malloc or new"));
        let kind = (!roots.is_inspection()).then_some(self.kind);
        self.notes.scan(kind, may_stay_young, |word| roots.ambiguous(word))
    }

    pub fn scan(&self, task: usize, roots: &mut Roots) {
        if let Some(thread) = self.threads.get(task) {
            self.host.scan_stack(self.world, thread.data.top(), thread.data.context, roots);
            thread.data.report_held(roots);
        } else if task == self.threads.len() {
            self.registry.report_roots(self.kind, roots);
        } else {
            self.host.scan_root_set(self.world, task - self.threads.len() - 1, roots);
        }
    }
}
