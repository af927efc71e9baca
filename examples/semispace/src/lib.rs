//! Cheney's copying collector for one thread, with roots from `rootle-stackmap`.
//!
//! Every object is a tree node of two references. `trees.ll` is a program that uses it.

use std::cell::RefCell;

use rootle_stackmap::unwind::{Frame, Words, with_registers};
use rootle_stackmap::{Root, RootVisitor, Walker};

type Node = [usize; 2];

/// In a node's first word: it has been copied, and the second word says where to.
const FORWARDED: usize = 1;
const CAPACITY: usize = 1 << 14;

thread_local! {
    static WALKER: RefCell<Walker> = RefCell::new(Walker::new());
    static SPACE: RefCell<Space> = RefCell::new(Space::new());
}

/// It is never filled past its capacity, so nodes move only when they are copied.
struct Space(Vec<Node>);

impl Space {
    fn new() -> Self {
        Self(Vec::with_capacity(CAPACITY))
    }

    fn add(&mut self, node: Node) -> usize {
        assert!(self.0.len() < CAPACITY, "out of memory");
        self.0.push(node);
        self.0.as_mut_ptr().wrapping_add(self.0.len() - 1).expose_provenance()
    }

    /// Copies a node here, unless that has been done, and returns its new address.
    fn evacuate(&mut self, address: usize) -> usize {
        // SAFETY: a reference is null, or points at a node of the old space.
        let node = unsafe { std::ptr::with_exposed_provenance_mut::<Node>(address).as_mut() };
        let Some(node) = node else { return 0 };
        if node[0] != FORWARDED {
            *node = [FORWARDED, self.add(*node)];
        }
        node[1]
    }

    fn collect(&mut self) {
        let mut new = Self::new();
        let walked = WALKER.with_borrow(|walker| {
            // SAFETY: the frames are this thread's, and wait for it.
            with_registers(|start| unsafe { walker.session().walk(start, &mut new) })
        });
        if let Err(error) = walked {
            panic!("{error}");
        }
        let mut scanned = 0;
        while let Some(&node) = new.0.get(scanned) {
            new.0[scanned] = node.map(|child| new.evacuate(child));
            scanned += 1;
        }
        eprintln!("moved {} of {} nodes", new.0.len(), self.0.len());
        *self = new;
    }
}

impl RootVisitor for Space {
    fn exact(&mut self, root: Root, _: &Frame) {
        // SAFETY: the walk is still going on.
        unsafe { root.relocate(self.evacuate(root.base)) };
    }

    /// The only foreign frames are this library's and libc's, and they hold no references.
    fn ambiguous(&mut self, _: Words, _: &Frame) {}
}

/// Registers one object's stack map.
///
/// # Safety
/// `map` must be the `__LLVM_StackMaps` of code that stays loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn semispace_register(map: *const u8) {
    // SAFETY: the caller's promise.
    WALKER.with_borrow_mut(|walker| unsafe { walker.register_map(map) });
}

/// A node with no children. Every other node may move.
#[unsafe(no_mangle)]
pub extern "C" fn semispace_new_node() -> usize {
    SPACE.with_borrow_mut(|space| {
        if space.0.len() == CAPACITY {
            space.collect();
        }
        space.add([0; 2])
    })
}
