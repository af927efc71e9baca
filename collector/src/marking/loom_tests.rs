//! The marker's steps beside a thread, in every interleaving.

use loom::thread;

use super::{Context, Dying, Marking, Progress, Tables};
use crate::config::Config;
use crate::notes::{NoteTable, Notes};
use crate::object::{Object, Shape};
use crate::policy::{Memory, Wanted, sort_holes};
use crate::registry::{Finalizer, Registry};
use crate::report::CollectionKind;
use crate::space::{Color, LINE_BYTES, Space};
use crate::sync::{Mutex, PoliteMutex, shadow};
use crate::trace::Worker;

const WHITE: Color = Color::FIRST;

/// A heap of two old objects, in which a cycle has begun with the first as its root.
struct Rig {
    space: Space,
    memory: PoliteMutex<Memory>,
    registry: PoliteMutex<Registry>,
    marking: Mutex<Marking>,
    dying: Dying,
    objects: [Object; 2],
}

// SAFETY: a model's threads all run on one real thread.
unsafe impl Sync for Rig {}

impl Rig {
    fn new(first: Shape) -> &'static Self {
        Self::with_block(first, false)
    }

    fn with_block(first: Shape, is_leaving: bool) -> &'static Self {
        let space = Space::reserve(0, false).unwrap();
        let (mut memory, marks) = (Memory::new(&space, 1 << 20, false), space.marks(WHITE, WHITE));
        let block = memory.take_block(&space, Wanted::Empty).unwrap().block;
        let objects = [(0, first), (1, Shape::plain(8, 0))].map(|(line, shape)| {
            // SAFETY: the block is empty, and nothing else writes it.
            let object = unsafe { shape.place(space.span_of(block).start + line * LINE_BYTES) };
            marks.mark(object);
            marks.tables.mark_lines(object.start(), object.size());
            object
        });
        memory.blocks.add_live_bytes(block, 32);
        memory.blocks.sweep(&space, marks, CollectionKind::Minor, 1, sort_holes);
        let (mut marking, registry, mut worker) =
            (Marking::default(), Registry::default(), Worker::default());
        if is_leaving {
            let kept = space.concurrent_marks(WHITE, WHITE).tables;
            objects.iter().for_each(|it| kept.mark_lines(it.start(), it.size()));
            memory.blocks.begin_lazy_sweep();
            memory.blocks.sweep_lazily(&space, block, 32, 1, sort_holes, |_| true);
            marking.compaction.choose(block);
        }
        marking.begin(&space, WHITE);
        worker.old_roots.push(objects[0].address());
        marking.take_over(&space, &memory, &[Mutex::new(worker)]);
        let (memory, registry, marking) =
            (PoliteMutex::new(memory), PoliteMutex::new(registry), Mutex::new(marking));
        Box::leak(Box::new(Self {
            space,
            memory,
            registry,
            marking,
            dying: Dying::default(),
            objects,
        }))
    }

    /// Takes steps until one gives another answer than `More`.
    fn run(&self, tables: Tables) -> Progress {
        let (config, notes) = (Config::default(), NoteTable::default());
        let (space, notes) = (&self.space, Notes::new(&notes, &self.space));
        let mut context = Context {
            config: &config,
            space,
            notes,
            dying: &self.dying,
            tables,
            are_all_old: true,
            number: 2,
        };
        let mut marking = self.marking.lock();
        std::iter::repeat_with(|| marking.step(&mut context))
            .find(|&it| it != Progress::More)
            .unwrap()
    }

    fn run_in_pause(&self) -> Progress {
        self.run(Tables::Paused(&mut self.memory.lock(), &mut self.registry.lock()))
    }

    /// Runs `thread` while the marker goes as far as it can.
    fn race<R: 'static>(&'static self, thread: impl FnOnce() -> R + 'static) -> R {
        let [holder, held] = self.objects;
        shadow::add(holder.slot(0).word());
        shadow::add(&self.dying.0);
        self.space.marks(WHITE, WHITE).shadow(&self.space, held);
        let thread = thread::spawn(thread);
        assert!(self.run(Tables::Shared(&self.memory, &self.registry)) == Progress::None);
        thread.join().unwrap()
    }

    /// # Safety
    /// Nothing may use it again.
    unsafe fn end(&'static self) {
        shadow::clear();
        // SAFETY: `new` leaked the box.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(self).cast_mut()) });
    }
}

#[test]
fn a_weak_reference_never_gives_an_object_that_a_finalizer_revives() {
    loom::model(|| {
        let rig = Rig::new(Shape::weak());
        let [weak, key] = rig.objects;
        weak.key().store(key.address().get());
        rig.registry.lock().finalizers.set(&rig.space, key, Some(Finalizer(1)));
        assert!(rig.run_in_pause() == Progress::Traced);

        let read = rig.race(move || rig.dying.key_of(&rig.space, &Config::default().tagging, weak));
        assert_eq!((read, rig.registry.lock().finalizers.queued()), (Some(0), 1));
        // SAFETY: the model is over.
        unsafe { rig.end() };
    });
}

#[test]
fn an_object_that_is_stored_behind_the_marker_is_left_on_a_dirty_line_for_the_pause() {
    loom::model(|| {
        let rig = Rig::new(Shape::plain(8, 1));
        let [holder, held] = rig.objects;
        rig.race(move || {
            holder.slot(0).store(held.address().get());
            rig.space.remember(&holder.span());
        });
        assert!(rig.space.is_remembered(holder.address()), "the marker must not clean a line");
        assert!(rig.marking.lock().is_tracing(), "only a pause may end the trace");
        // SAFETY: the model is over.
        unsafe { rig.end() };
    });
}

#[test]
fn an_object_that_gets_a_finalizer_while_the_tables_are_swept_is_not_moved() {
    loom::model(|| {
        let rig = Rig::with_block(Shape::plain(8, 1), true);
        let [holder, held] = rig.objects;
        holder.slot(0).store(held.address().get());
        assert!(rig.run_in_pause() == Progress::Traced);

        rig.race(move || rig.registry.lock().finalizers.set(&rig.space, held, Some(Finalizer(1))));
        let (mut marking, mut memory) = (rig.marking.lock(), rig.memory.lock());
        assert!(marking.end().is_some());
        let marks = marking.marks(&rig.space, WHITE.next());
        let step = marking.compaction.step(&rig.space, &mut memory.blocks, marks, 1);
        assert!(step.anchored == [holder, held]);
        drop((marking, memory));
        // SAFETY: the model is over.
        unsafe { rig.end() };
    });
}
