//! `ROOTLE_VERIFY`: marks again with the world stopped, once marking beside the program has ended.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EdgeKind, Snapshot};
use crate::object::Object;

impl Snapshot<'_> {
    /// Names a white object that the program can reach, if there is one.
    pub(crate) fn verify_marks(&self) -> Result<(), String> {
        let mut pending: Vec<_> = self.roots().map(|(_, root)| (None, root.1)).collect();
        let mut reached = FxHashSet::default();
        // The values of ephemerons, by the keys that they wait for.
        let mut waiting = FxHashMap::<Object, Vec<_>>::default();
        while let Some((holder, object)) = pending.pop() {
            if !reached.insert(object) {
                continue;
            }
            if self.locator.marks.is_white(object) {
                let holder = holder.map_or("a root".to_owned(), |it: Object| {
                    format!("the object at {:?}", it.address())
                });
                return Err(format!(
                    "verification failed after marking: {holder} holds the object at {:?}, which was \
                     not marked. A store missed its write barrier. Foreign code must store all \
                     references with rootle_store, old ones too",
                    object.address(),
                ));
            }
            pending.extend(waiting.remove(&object).into_iter().flatten());
            let mut unreached_key = None;
            self.for_each_pointer(object, |_, kind, pointer| {
                let Some(target) = self.locator.find(pointer) else { return };
                match (kind, unreached_key) {
                    (EdgeKind::Weak, _) => {
                        unreached_key = (!reached.contains(&target)).then_some(target)
                    }
                    (_, Some(key)) => waiting.entry(key).or_default().push((Some(object), target)),
                    (_, None) => pending.push((Some(object), target)),
                }
            });
        }
        Ok(())
    }
}
