//! The policy, run against a model of a program.

use super::*;

const MIB: usize = 1 << 20;

/// A program with a steady amount of live data, a share of whose new objects outlive a minor collection.
struct Model {
    sizing: Sizing,
    budget: Budget,
    old: usize,
    live: usize,
    survival: Share,
    usable: usize,
    growth_percent: usize,
    frames: usize,
    generational: bool,
    /// The time between collections.
    gap: Duration,
}

/// What a stretch of allocation took.
#[derive(Default)]
struct Cost {
    minors: usize,
    fulls: usize,
    traced: usize,
    peak: usize,
}

impl Model {
    /// It starts with its live data built, and a full collection behind it.
    fn new(live: usize, survival: Share) -> Self {
        let (sizing, budget, usable) = (Sizing::new(), Budget::FIRST, usize::MAX / 2);
        let mut model = Self {
            sizing,
            budget,
            old: live,
            live,
            survival,
            usable,
            growth_percent: 100,
            frames: 10,
            generational: true,
            gap: Duration::ZERO,
        };
        model.collect(CollectionKind::Full, Cause::Request);
        model
    }

    /// Fills the nursery and collects. Returns the bytes traced.
    fn collect(&mut self, kind: CollectionKind, cause: Cause) -> usize {
        let (allocated, resident) = (self.budget.nursery, self.budget.target);
        let promoted = self.survival.of(allocated);
        let survived = if kind == CollectionKind::Full { self.live } else { promoted };
        self.old = if kind == CollectionKind::Full { self.live } else { self.old + promoted };
        let outcome = Outcome {
            kind,
            cause,
            generational: self.generational,
            allocated,
            survived,
            doomed: 0,
            young_small: promoted,
            young_densely: 0,
            young_large: 0,
            young_unread: 0,
            young_again: 0,
            young_blocked: 0,
            dirty: 0,
            objects_moved: 0,
            frames: self.frames,
            settled_frames: 0,
            skipped_frames: 0,
            root_words: 0,
            threads: 1,
            nursery_for_threads: Sizing::nursery_for_thread(allocated),
            outside: 0,
        };
        let footprint = Footprint {
            occupied: self.old,
            resident,
            usable: self.usable,
            growth_percent: self.growth_percent,
        };
        self.budget = self.sizing.plan(footprint, &outcome, false);
        survived
    }

    fn allocate(&mut self, mut bytes: usize) -> Cost {
        let mut cost = Cost::default();
        while let Some(rest) = bytes.checked_sub(self.budget.nursery) {
            bytes = rest;
            cost.peak = cost.peak.max(self.old + self.budget.nursery);
            let is_full =
                self.sizing.next_kind(self.gap) == CollectionKind::Full || !self.generational;
            *if is_full { &mut cost.fulls } else { &mut cost.minors } += 1;
            let kind = if is_full { CollectionKind::Full } else { CollectionKind::Minor };
            cost.traced += self.collect(kind, Cause::Allocation);
        }
        cost
    }
}

#[test]
fn objects_that_die_young_get_the_smallest_nursery_and_no_full_collection() {
    let cost = Model::new(MIB, Share::NONE).allocate(1000 * MIB);
    assert_eq!((cost.minors, cost.fulls, cost.peak), (1000, 0, 2 * MIB));
}

#[test]
fn a_few_survivors_beside_much_old_data_get_minor_collections() {
    let cost = Model::new(200 * MIB, Share::new(1, 100)).allocate(4000 * MIB);
    assert!(cost.fulls <= 2 && cost.minors > 10, "{} full, {} minor", cost.fulls, cost.minors);
}

#[test]
fn objects_that_last_get_only_full_collections_in_bounded_memory_and_time() {
    for live in [10 * MIB, 100 * MIB, 10_000 * MIB] {
        let mut model = Model::new(live, Share::new(1, 1));
        model.allocate(10 * live);
        let cost = model.allocate(100 * live);
        assert!(cost.minors == 0 && cost.traced <= 200 * live);
        assert!((live / 2 * 3..=4 * live).contains(&cost.peak), "{} for {live}", cost.peak);
    }
}

#[test]
fn code_without_barriers_gets_all_the_room_as_its_nursery() {
    let mut model = Model { generational: false, ..Model::new(50 * MIB, Share::NONE) };
    model.allocate(500 * MIB);
    assert_eq!(model.budget.nursery, model.budget.target - 50 * MIB);
}

#[test]
fn the_target_never_passes_the_limit() {
    let mut model = Model { usable: 120 * MIB, ..Model::new(100 * MIB, Share::HALF) };
    model.collect(CollectionKind::Full, Cause::Request);
    assert!(model.allocate(2000 * MIB).peak <= 120 * MIB + MIN_NURSERY);
}

#[test]
fn a_deep_stack_is_walked_less_often() {
    let mut model = Model { frames: 1_000_000, ..Model::new(MIB, Share::NONE) };
    let cost = model.allocate(2000 * MIB);
    assert!((cost.minors + cost.fulls) * model.frames * FRAME_WORK < 1000 * MIB);
}

#[test]
fn old_objects_that_die_unseen_are_found_by_a_check() {
    let mut model = Model::new(100 * MIB, Share::NONE);
    model.live = MIB;
    assert_eq!(model.allocate(900 * MIB).fulls, 1);
    assert!(model.budget.target <= MIB + MIN_GROWTH);
}

#[test]
fn checks_on_old_objects_that_live_grow_rare() {
    let cost = Model::new(40 * MIB, Share::NONE).allocate(100_000 * MIB);
    assert!(cost.fulls > 0 && cost.traced < 1000 * MIB);
}

#[test]
fn an_idle_program_is_checked_soon_and_then_seldom() {
    let mut model = Model { gap: Duration::from_secs(3), ..Model::new(100 * MIB, Share::NONE) };
    assert_eq!(model.allocate(MIB).fulls, 1);
    assert!(model.allocate(1000 * MIB).fulls < 10);
}

#[test]
fn memory_is_kept_for_a_while_when_live_data_falls() {
    let mut model = Model::new(100 * MIB, Share::new(1, 1));
    model.allocate(1000 * MIB);
    (model.live, model.survival) = (MIB, Share::NONE);
    model.collect(CollectionKind::Full, Cause::Allocation);
    assert!((MAX_SLACK..2 * MAX_SLACK).contains(&model.budget.target));
    model.allocate(2 * SLACK_LIFETIME * MAX_SLACK);
    assert!(model.budget.target < 2 * MIB + MIN_GROWTH);
}

#[test]
fn more_growth_trades_memory_for_time() {
    let [usual, more] = [100, 400].map(|growth_percent| {
        let mut model = Model { growth_percent, ..Model::new(100 * MIB, Share::new(1, 1)) };
        model.allocate(1000 * MIB);
        model.allocate(10_000 * MIB)
    });
    assert!(more.traced < usual.traced / 3 && more.peak - 100 * MIB > 3 * (usual.peak - 100 * MIB));
}
