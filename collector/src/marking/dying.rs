//! Hides the dead from weak references, between the end of tracing and the clearing of those.
//!
//! The marker clears every reference, then withdraws the color, and only then marks the objects
//! that finalizers revive. A reader reads the reference last, so it either sees that the object
//! is white, or that its reference is cleared.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::object::Object;
use crate::space::{BlockState, Color, Space};
use crate::sync::{RawAtomic, fence};
use crate::tagging::Tagging;

/// The color of the dead, or zero.
#[derive(Default)]
pub(crate) struct Dying(pub(super) AtomicU8);

impl Dying {
    pub(super) fn set(&self, white: Option<Color>) {
        self.0.set(white.map_or(0, Color::to_byte), Release);
        // Marks are written with no ordering of their own.
        fence(Release);
    }

    /// The key of `weak`, or 0 if that has died. `None` if it is no weak object.
    #[inline]
    pub fn key_of(&self, space: &Space, tagging: &Tagging, weak: Object) -> Option<usize> {
        let key = weak.weak_target()?;
        if let Some(white) = Color::from_byte(self.0.get(Acquire))
            && let Some(address) = tagging.target(key)
            && let state = space.state_at(address)
            && state.has(BlockState::SMALL | BlockState::LARGE)
            // SAFETY: only its mark is read. If it has been swept since, the key has been cleared.
            && space.marks(white, white.next()).is_white(unsafe { Object::of_class(address, state.class()) })
        {
            return Some(0);
        }
        Some(weak.key().load())
    }
}
