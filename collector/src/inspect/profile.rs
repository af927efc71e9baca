//! The heap profile, with what is in use counted and not only estimated.
//!
//! A program may allocate a thousand times what it keeps, so few samples may be alive. But the
//! live objects of each type can be counted, and the samples need only divide them among sites.

use rustc_hash::FxHashMap;

use super::{Snapshot, StoppedObject};
use crate::object::{Form, Object};
use crate::registry::{Amount, Profile, Sample, Site, Source};

/// Types that each have less than one part in so many of the live bytes are taken together. Many
/// of them have no sample, and their sites would be left out.
const SMALLEST_SHARE: f64 = 32.0;

type Type = (Form, Option<&'static str>);

/// The live objects of one type, or of all the rare ones.
#[derive(Default)]
struct Stratum {
    /// Those that are no samples.
    unsampled: Amount,
    /// What the samples' weights make of that.
    estimated: Amount,
}

impl Snapshot<'_> {
    /// What has been allocated, and what of it is in use. Sampling must be on.
    pub fn profile(&self) -> Profile {
        let type_of = |object: Object| (object.form(), self.registry.names.of(object));
        let mut census = FxHashMap::<Type, Amount>::default();
        self.for_each_object(|it| census.entry(type_of(it.1)).or_default().add(1.0, it.size()));
        let least = census.values().map(|it| it.bytes).sum::<f64>() / SMALLEST_SHARE;
        let stratum_of =
            |it: Type| census.get(&it).is_some_and(|all| all.bytes >= least).then_some(it);

        let mut strata = FxHashMap::<Option<Type>, Stratum>::default();
        for (&it, all) in &census {
            let unsampled = &mut strata.entry(stratum_of(it)).or_default().unsampled;
            unsampled.objects += all.objects;
            unsampled.bytes += all.bytes;
        }
        let samples = &self.registry.samples;
        for (object, sample) in samples.live() {
            let stratum = strata.entry(stratum_of(type_of(object))).or_default();
            stratum.unsampled.add(-1.0, object.size());
            stratum.estimated.add(sample.weight - 1.0, object.size());
        }

        // Objects so big that they are sure to be sampled say nothing of any others.
        let is_covered = |stratum: &Stratum| stratum.estimated.objects >= 1.0;
        let mut profile = samples.freed();
        for (object, Sample { site, weight }) in samples.live() {
            let it @ (_, name) = type_of(object);
            let stratum = &strata[&stratum_of(it)];
            let scale = stratum.unsampled.bytes / stratum.estimated.bytes;
            let others = if is_covered(stratum) { (weight - 1.0) * scale } else { 0.0 };
            let usage = profile.entry(Source { site: Some(site), name }).or_default();
            usage.in_use.add(1.0 + others, object.size());
        }
        for (it, stratum) in strata.iter().filter(|(_, it)| !is_covered(it)) {
            if stratum.unsampled.objects >= 1.0 {
                let source = Source { site: None, name: it.and_then(|(_, name)| name) };
                let in_use = &mut profile.entry(source).or_default().in_use;
                in_use.objects += stratum.unsampled.objects;
                in_use.bytes += stratum.unsampled.bytes;
            }
        }
        profile
    }

    /// The objects that the profile has sampled, each with the place that made it.
    pub fn samples(&self) -> impl Iterator<Item = (StoppedObject<'_>, Site)> {
        self.registry.samples.live().map(|(object, it)| (StoppedObject(self, object), it.site))
    }
}
