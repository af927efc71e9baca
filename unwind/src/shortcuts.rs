//! A direct-mapped cache in front of the lasting plans.
//!
//! A walk is one chain of dependent loads: return address, plan, frame size, next return address.
//! An entry here holds the frame size beside the plan's address, which takes a load off that chain.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::ReturnAddress;
use crate::plan::Plan;

/// One for every 4 bytes of 128 KiB of code. Only the pages that are used become resident.
const ENTRIES: usize = 1 << 15;
const OFFSET_BITS: u32 = u16::BITS;

pub(crate) struct Shortcuts<Note> {
    entries: Box<[AtomicUsize; ENTRIES]>,
    plans: PhantomData<fn() -> Note>,
}

impl<Note> Shortcuts<Note> {
    pub fn new() -> Self {
        // SAFETY: zero is a valid atomic integer.
        Self { entries: unsafe { Box::new_zeroed().assume_init() }, plans: PhantomData }
    }

    #[inline(always)]
    fn entry(&self, address: ReturnAddress) -> &AtomicUsize {
        &self.entries[address.0 / 4 % ENTRIES]
    }

    /// The plan for `address` and its `return_address_offset`, if they are here. The bits of the
    /// address outside `mask` are a signature.
    #[inline(always)]
    pub fn get(&self, address: ReturnAddress, mask: usize) -> Option<(&Plan<Note>, usize)> {
        // Acquire pairs with the release in `set`, as this thread may not have met that plan yet.
        let entry = self.entry(address).load(Ordering::Acquire);
        // SAFETY: the entry is 0, or `set` made it from a plan that outlives this cache.
        let plan = unsafe {
            std::ptr::with_exposed_provenance::<Plan<Note>>(entry >> OFFSET_BITS).as_ref()
        }?;
        (plan.return_address.0 == address.0 & mask).then_some((plan, usize::from(entry as u16)))
    }

    /// # Safety
    /// The plan must outlive every later use of this cache.
    pub unsafe fn set(&self, plan: &Plan<Note>) {
        let address = std::ptr::from_ref(plan).expose_provenance();
        // A tagged or very high address does not fit, and its plan is then found the slower way.
        if address.leading_zeros() >= OFFSET_BITS {
            let entry = address << OFFSET_BITS | usize::from(plan.step.return_address_offset);
            self.entry(plan.return_address).store(entry, Ordering::Release);
        }
    }
}
