//! A host whose "stack" is an array of slots.

use std::sync::atomic::AtomicUsize;

use rootle_collector::*;

pub const STACK_SLOTS: usize = 12;

#[derive(Default)]
struct Stack([AtomicUsize; STACK_SLOTS]);

struct ArrayHost;

impl Host for ArrayHost {
    fn scan_stack(&self, _: &Stopped, top: StackTop, _: ThreadContext, roots: &mut Roots) {
        roots.set_origin(Origin::Frame(Address::new(0x1234)));
        for index in 0..STACK_SLOTS {
            let slot = word_at(top.0.get() + 8 * index);
            roots.exact(slot, slot.load());
        }
    }

    fn has_barriers(&self, _: &Stopped) -> bool {
        true
    }

    /// The tests leave it in the last slot.
    fn allocation_site(&self, top: StackTop) -> (Site, usize) {
        (Site(word_at(top.0.get() + 8 * (STACK_SLOTS - 1)).load()), 0)
    }

    fn verification_failed(&self, message: &str) -> ! {
        panic!("{message}")
    }
}

pub fn new_heap(config: Config) -> Heap {
    Heap::new(config, ArrayHost, Box::leak(Box::default())).unwrap()
}

pub fn word_at(address: usize) -> Slot {
    // SAFETY: the tests pass only words of their stacks and of live objects.
    unsafe { Slot::new(Address::new(address)) }
}

/// An attached thread and its stack.
pub struct Thread<'h> {
    pub heap: &'h Heap,
    pub mutator: Mutator<'h>,
    pub top: StackTop,
    tlab: &'static Tlab,
    _stack: Box<Stack>,
}

impl<'h> Thread<'h> {
    pub fn new(heap: &'h Heap) -> Self {
        let (stack, tlab) = (Box::<Stack>::default(), &*Box::leak(Box::default()));
        let top = StackTop(Address::new(stack.0.as_ptr().expose_provenance()));
        // SAFETY: the buffer is this mutator's alone.
        let mutator = unsafe { heap.attach(tlab, ThreadContext(0)) };
        Self { heap, mutator, top, tlab, _stack: stack }
    }

    pub fn root(&self, index: usize) -> Slot {
        assert!(index < STACK_SLOTS);
        word_at(self.top.0.get() + 8 * index)
    }

    pub fn try_allocate(&self, shape: &Shape) -> Result<usize, OutOfMemory> {
        let fast = self.tlab.try_allocate(shape);
        Ok(fast.map_or_else(|| self.mutator.allocate(self.top, shape), Ok)?.get())
    }

    pub fn allocate(&self, shape: &Shape) -> usize {
        self.try_allocate(shape).unwrap()
    }

    /// Pushes a cell of `bytes` onto the list in root `index`. Its first word is the link.
    pub fn push(&self, index: usize, bytes: usize) -> Result<usize, OutOfMemory> {
        let cell = self.try_allocate(&Shape::plain(bytes, 1))?;
        word_at(cell).store(self.root(index).load());
        self.root(index).store(cell);
        Ok(cell)
    }

    /// The cells of the list in root `index`.
    pub fn list(&self, index: usize) -> impl Iterator<Item = usize> {
        let cell = |word: usize| Some(word).filter(|&word| word != 0);
        std::iter::successors(cell(self.root(index).load()), move |&at| cell(word_at(at).load()))
    }

    pub fn store(&self, address: usize, value: usize) {
        word_at(address).store(value);
        // SAFETY: the thread is attached.
        unsafe { self.heap.remember(Address::new(address), 8) };
    }

    pub fn object(&self, word: usize) -> Object {
        // SAFETY: the tests pass only references to live objects.
        unsafe { self.heap.object(word) }.unwrap()
    }

    pub fn hash(&self, word: usize) -> u64 {
        // SAFETY: as in `object`.
        unsafe { self.heap.hash(word) }
    }

    pub fn new_weak(&self, target: usize) -> usize {
        // SAFETY: as in `object`.
        unsafe { self.mutator.new_weak(self.top, target) }.unwrap().get()
    }

    pub fn new_ephemeron(&self, key: usize, value: usize) -> usize {
        // SAFETY: as in `object`.
        unsafe { self.mutator.new_ephemeron(self.top, key, value) }.unwrap().get()
    }

    pub fn block(&self) {
        // SAFETY: the tests leave the heap alone until the thread runs again.
        unsafe { self.mutator.enter_blocking(self.top) };
    }

    pub fn collect(&self, kind: CollectionKind) {
        assert!(self.mutator.collect(self.top, kind));
    }

    pub fn stat(&self, name: &str) -> u64 {
        self.heap.stat(name).unwrap()
    }
}
