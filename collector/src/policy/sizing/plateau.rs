//! Notices when a bigger nursery lets no more objects die. A small one then does as well, and its
//! survivors are still in the cache.

use crate::policy::Share;

#[derive(Default)]
pub(super) struct Plateau {
    /// The nursery of an earlier minor collection, and the share of it that the work was.
    earlier: Option<(usize, Share)>,
    pub is_reached: bool,
}

impl Plateau {
    /// Takes in a minor collection. Only a nursery that `had_all_room` can show a plateau, since a
    /// bigger one may yet outlast its objects.
    pub fn observe(&mut self, nursery: usize, work: usize, had_all_room: bool) {
        let (earlier_nursery, share) =
            *self.earlier.get_or_insert((nursery, Share::new(work, nursery)));
        let is_level = work.abs_diff(share.of(nursery)) <= share.of(nursery) / 8;
        if !is_level || !self.is_reached && !had_all_room {
            *self = Self { earlier: Some((nursery, Share::new(work, nursery))), is_reached: false };
        } else if nursery <= earlier_nursery / 3 * 2 {
            self.is_reached = true;
        }
    }
}
