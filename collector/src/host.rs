//! What the collector asks of the runtime that embeds it.

use std::time::Duration;

use crate::address::Address;
use crate::registry::Site;
use crate::report::{CollectionKind, Report};
use crate::trace::Roots;
use crate::world::Stopped;

/// Where a stopped thread left its registers. Only the [`Host`] knows what lies there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackTop(pub Address);

/// The host's own name for a thread, given when it attaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadContext(pub usize);

/// The runtime around the collector: it knows where the roots are.
///
/// The methods that take [`Stopped`] run in a pause, on any worker and on several at once. They
/// must not wait for anything that a stopped thread could hold.
pub trait Host: Send + Sync + 'static {
    /// Reports the roots of one stopped thread: its frames and its thread-local variables.
    fn scan_stack(&self, world: &Stopped, top: StackTop, thread: ThreadContext, roots: &mut Roots);

    /// How many other sets of roots there are: globals, suspended fibers. A minor collection needs
    /// only those that may hold young objects.
    fn root_sets(&self, _world: &Stopped, _kind: CollectionKind) -> usize {
        0
    }

    /// Reports the roots of one set. Workers share the sets out.
    fn scan_root_set(&self, _world: &Stopped, _index: usize, _roots: &mut Roots) {}

    /// Whether every store since the last collection went through the write barrier. If not, this
    /// collection is a full one.
    fn has_barriers(&self, world: &Stopped) -> bool;

    /// Whether stores of numbers into ambiguous words have the barrier too. If not, a minor
    /// collection reads all such words.
    fn numbers_have_barriers(&self, _world: &Stopped) -> bool {
        true
    }

    /// Calls `run`, which calls the program's release functions. The thread counts as blocked.
    fn run_releases(&self, run: &mut dyn FnMut()) {
        run();
    }

    /// Whether every barrier also remembers stores of old objects while those are being marked. If
    /// not, [`Config::max_pause`](crate::Config::max_pause) cannot be kept to.
    fn barriers_serve_marking(&self, _world: &Stopped) -> bool {
        true
    }

    /// Whether every pointer just past a [bare](crate::Shape::bare) object has been, and will be,
    /// given to [`Heap::note_end`](crate::Heap::note_end). Running threads ask too, with no `world`.
    fn are_ends_noted(&self, _world: Option<&Stopped>) -> bool {
        true
    }

    /// Says that a collection has left no object young. A root that does not change is then of no
    /// use to later minor collections.
    fn survivors_promoted(&self, _world: &Stopped) {}

    /// Runs first in each pause, on the collecting thread.
    fn world_stopped(&self, _world: &Stopped) {}

    /// Runs last in each pause, on the collecting thread.
    fn world_resuming(&self, _world: &Stopped) {}

    /// Runs before each pause, with the number of its first collection. The other threads still
    /// run, so it may take locks, but it must not use the heap.
    fn before_pause(&self, _collection: u64) {}

    /// Runs after each pause, on the same terms, with the collections that it held: several if
    /// memory was short.
    fn after_pause(&self, _collections: &[Report]) {}

    /// Is called again and again while `threads`, which cannot detach meanwhile, keep a pause waiting.
    /// Returning true promises that each has called [`Mutator::set_top`](crate::Mutator::set_top),
    /// outside any other call of this crate, and stays still until it is released.
    fn hold_stragglers(&self, _threads: &[ThreadContext], _waited: Duration) -> bool {
        false
    }

    /// Runs at the end of every stop, whether or not it collected or held anything.
    fn release_stragglers(&self, _world: &Stopped) {}

    /// Says where the calling thread, which is running, has just made an object that the heap
    /// profile samples, and how many frames it walked for that. It must not reach a safepoint.
    fn allocation_site(&self, _top: StackTop) -> (Site, usize) {
        (Site(0), 0)
    }

    /// Names the frame that resumes at `address`, for a message that ends the process.
    fn describe_frame(&self, address: Address) -> String {
        format!("the frame at {address:?}")
    }

    /// Tells the user of something that verification doubts. It runs in a pause.
    fn warn(&self, _message: &str) {}

    /// Ends the process: verification found `message`.
    fn verification_failed(&self, message: &str) -> !;
}
