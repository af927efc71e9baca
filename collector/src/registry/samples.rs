//! The objects that the heap profile has sampled. They are followed, and not kept.

use rustc_hash::FxHashMap;

use super::Names;
use super::side_table::SideTable;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::{Marks, Space};
use crate::trace::Trace;

/// The host's own name for a place that allocates, such as the number of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub usize);

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub site: Site,
    /// How many objects it stands for, itself included.
    pub weight: f64,
}

/// What a line of a profile is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// `None` for live objects that resemble no sample.
    pub site: Option<Site>,
    /// What the program calls the objects.
    pub name: Option<&'static str>,
}

/// An estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// How many objects.
    pub objects: f64,
    /// What they take in the heap.
    pub bytes: f64,
}

impl Amount {
    pub(crate) fn add(&mut self, objects: f64, bytes_each: usize) {
        self.objects += objects;
        self.bytes += objects * bytes_each as f64;
    }
}

/// What has become of the objects of one [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Those that have died.
    pub freed: Amount,
    /// The rest.
    pub in_use: Amount,
}

/// All that has been allocated.
pub type Profile = FxHashMap<Source, Usage>;

/// A sample that a collection has seen.
#[derive(Clone, Copy)]
struct Named {
    sample: Sample,
    name: Option<&'static str>,
    bytes: usize,
}

#[derive(Default)]
pub(crate) struct Samples {
    /// Taken since the last collection. An object has no tag yet when it is sampled.
    new: Vec<(Object, Sample)>,
    named: SideTable<Named>,
    freed: Profile,
    was_swept_fully: bool,
}

impl Samples {
    pub fn add(&mut self, object: Object, sample: Sample) {
        self.new.push((object, sample));
    }

    /// Whether the last collection found all that had died, and nothing has been sampled since.
    pub fn are_exact(&self) -> bool {
        self.was_swept_fully && self.new.is_empty()
    }

    /// Those that no collection has found dead.
    pub fn live(&self) -> impl Iterator<Item = (Object, Sample)> {
        self.named.iter().map(|(object, it)| (object, it.sample)).chain(self.new.iter().copied())
    }

    /// A profile of the dead alone.
    pub fn freed(&self) -> Profile {
        self.freed.clone()
    }

    pub fn rough_profile(&self, names: &Names) -> Profile {
        let mut profile = self.freed();
        for (object, Sample { site, weight }) in self.live() {
            let source = Source { site: Some(site), name: names.of(object) };
            profile.entry(source).or_default().in_use.add(weight, object.size());
        }
        profile
    }

    pub(super) fn name_new(&mut self, space: &Space, names: &Names) {
        for (object, sample) in self.new.drain(..) {
            let named = Named { sample, name: names.of(object), bytes: object.size() };
            self.named.insert(space, object, named);
        }
    }

    pub(super) fn sweep_some(
        &mut self,
        space: &Space,
        cursor: &mut usize,
        count: usize,
        marks: Marks,
    ) {
        self.named.sweep_some(
            space,
            cursor,
            count,
            |it| marks.is_white(it),
            |_, it| it.add_to(&mut self.freed),
        );
    }

    pub(super) fn promote(&mut self) {
        self.named.promote();
    }

    pub(super) fn sweep(&mut self, trace: &Trace) {
        self.was_swept_fully = trace.kind == CollectionKind::Full;
        self.named.sweep(trace).into_iter().for_each(|(_, it)| it.add_to(&mut self.freed));
    }
}

impl Named {
    fn add_to(self, freed: &mut Profile) {
        let source = Source { site: Some(self.sample.site), name: self.name };
        freed.entry(source).or_default().freed.add(self.sample.weight, self.bytes);
    }
}
