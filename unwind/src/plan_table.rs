//! Plans by return address. Lookups take no lock; plans stay in place while the table is shared.

use std::collections::HashSet;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::ReturnAddress;
use crate::cfi::Row;
use crate::plan::{Plan, Step};

/// Multiplying by it spreads nearby addresses over the high bits.
const GOLDEN_RATIO: usize = 0x9E37_79B9_7F4A_7C15;
const FIRST_CHUNK: usize = 16;
const LARGEST_CHUNK: usize = 1024;
/// The address of a plan that was withdrawn. No code lies there, and no stack is likely to hold it.
const WITHDRAWN: ReturnAddress = ReturnAddress(0xA5C3_96E1_7B2D_4F01);

pub(crate) struct PlanTable<Note> {
    buckets: Box<[AtomicPtr<Plan<Note>>]>,
    shift: u32,
    store: Mutex<Store<Note>>,
}

struct Store<Note> {
    /// No chunk grows past its first capacity, so no plan moves. Plans lie in the order first
    /// walked, which lets the processor prefetch them.
    chunks: Vec<Vec<Plan<Note>>>,
    rows: HashSet<Arc<Row>>,
    plans: usize,
    withdrawn: usize,
}

// SAFETY: the raw pointers in plans lead only to other plans, which are immutable once published
// but for one atomic field.
unsafe impl<Note: Send + Sync> Send for PlanTable<Note> {}
// SAFETY: as above.
unsafe impl<Note: Send + Sync> Sync for PlanTable<Note> {}

impl<Note> PlanTable<Note> {
    pub fn with_buckets(count: usize) -> Self {
        let count = count.max(2).next_power_of_two();
        Self {
            buckets: (0..count).map(|_| AtomicPtr::default()).collect(),
            shift: usize::BITS - count.ilog2(),
            store: Mutex::new(Store {
                chunks: Vec::new(),
                rows: HashSet::new(),
                plans: 0,
                withdrawn: 0,
            }),
        }
    }

    #[inline]
    fn bucket(&self, address: ReturnAddress) -> &AtomicPtr<Plan<Note>> {
        &self.buckets[address.0.wrapping_mul(GOLDEN_RATIO) >> self.shift]
    }

    #[inline]
    pub fn get(&self, address: ReturnAddress) -> Option<&Plan<Note>> {
        // Acquire pairs with the release in `insert`; the mutex there orders the older plans.
        let mut next = self.bucket(address).load(Ordering::Acquire).cast_const();
        loop {
            // SAFETY: a bucket's chain holds only published plans of this table.
            let plan = unsafe { next.as_ref() }?;
            if plan.return_address == address {
                return Some(plan);
            }
            next = plan.next;
        }
    }

    /// Adds a plan, unless another thread has just done so.
    pub fn insert(
        &self,
        return_address: ReturnAddress,
        step: Step,
        row: Row,
        note: Note,
    ) -> &Plan<Note> {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = self.get(return_address) {
            return plan;
        }
        let row = store.rows.get(&row).cloned().unwrap_or_else(|| {
            let row = Arc::new(row);
            store.rows.insert(Arc::clone(&row));
            row
        });
        store.plans += 1;
        let bucket = self.bucket(return_address);
        let chunk = store.chunk_with_room();
        let place = chunk.as_mut_ptr().wrapping_add(chunk.len());
        let next = bucket.load(Ordering::Relaxed);
        chunk.push(Plan {
            return_address,
            likely_caller: AtomicPtr::new(place),
            step,
            row,
            note,
            next,
        });
        bucket.store(place, Ordering::Release);
        // SAFETY: the push wrote the plan at `place`, where it stays as long as the table.
        unsafe { &*place }
    }

    /// Has no lookup find a plan again. Other plans and the shortcuts may still point at it, but
    /// whoever follows those compares its address.
    pub fn withdraw(&mut self, address: ReturnAddress) {
        let mut next = self.bucket(address).load(Ordering::Relaxed);
        // SAFETY: the chain holds plans of this table, and nothing else is using that.
        while let Some(plan) = unsafe { next.as_mut() } {
            if plan.return_address == address {
                plan.return_address = WITHDRAWN;
                self.store().withdrawn += 1;
            }
            next = plan.next.cast_mut();
        }
    }

    /// Whether [`Self::compact`] would pay for itself.
    pub fn is_mostly_withdrawn(&mut self) -> bool {
        let store = self.store();
        store.withdrawn >= LARGEST_CHUNK.max(store.plans / 2)
    }

    /// Frees the plans that were withdrawn. The others move, so no shortcut may be kept.
    pub fn compact(&mut self) {
        let chunks = std::mem::take(&mut self.store().chunks);
        *self = Self::with_buckets(self.buckets.len());
        for plan in chunks.into_iter().flatten().filter(|plan| plan.return_address != WITHDRAWN) {
            self.insert(plan.return_address, plan.step, Arc::unwrap_or_clone(plan.row), plan.note);
        }
    }

    fn store(&mut self) -> &mut Store<Note> {
        self.store.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Note> Store<Note> {
    fn chunk_with_room(&mut self) -> &mut Vec<Plan<Note>> {
        match self.chunks.last() {
            Some(last) if last.len() < last.capacity() => {}
            Some(last) => self.chunks.push(Vec::with_capacity(LARGEST_CHUNK.min(2 * last.len()))),
            None => self.chunks.push(Vec::with_capacity(FIRST_CHUNK)),
        }
        self.chunks.last_mut().expect("there is a chunk")
    }
}

impl<Note> Plan<Note> {
    #[inline]
    pub fn likely_caller(&self) -> &Self {
        // SAFETY: it is this plan, or one that `expect_caller` found to live at least as long.
        // Acquire pairs with the release there, as this thread may not have met that plan yet.
        unsafe { &*self.likely_caller.load(Ordering::Acquire) }
    }

    /// # Safety
    /// Both plans must belong to one session, or to its unwinder.
    #[inline]
    pub unsafe fn expect_caller(&self, caller: &Self) {
        if caller.step.lasting || !self.step.lasting {
            self.likely_caller.store(ptr::from_ref(caller).cast_mut(), Ordering::Release);
        }
    }
}
