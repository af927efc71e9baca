//! Looks for the place where a stale reference was kept: an object, a global variable, or a frame.

use std::ops::Range;

use rootle_collector::{Address, Heap};
use rootle_contract::heap_bounds::ADDRESS_MASK;
use rootle_stackmap::unwind::{Symbolizer, Words};

/// The most global variables that are named.
const MAX_VARIABLES: usize = 3;

/// The memory outside the heap that is searched.
pub struct Scene {
    /// The writable segments of the program and its libraries.
    pub variables: Vec<Range<usize>>,
    /// The faulting thread's registers, and the top of its stack.
    pub frames: [Range<usize>; 2],
}

impl Scene {
    /// A line for each place that holds the reference. Without the `object` that it referred to, any
    /// reference to no object is taken for it.
    ///
    /// # Safety
    /// The scene's memory must be readable.
    pub unsafe fn causes(
        &self,
        heap: &Heap,
        object: Option<&Range<Address>>,
        symbolizer: &mut Symbolizer,
    ) -> Vec<String> {
        let is_suspect = |address| object.is_none_or(|it| it.contains(&address));
        let holds_it = |word: usize| {
            let address = Address::new(word & ADDRESS_MASK as usize);
            is_suspect(address) && heap.is_dangling(address)
        };
        let has_unknown_tag = |word: usize| {
            word as u64 & !ADDRESS_MASK != 0 && !heap.contains(heap.config().tagging.untagged(word))
        };
        let unknown_tag = |word| {
            format!("holds it as {word:#x}, whose tag the config's tagging does not describe")
        };

        let mut causes = Vec::from_iter(heap.holder_of(is_suspect));
        // SAFETY: the caller's promise.
        let in_variables = unsafe { words(&self.variables) }.filter(|&(_, word)| holds_it(word));
        let in_variables = in_variables.filter_map(|(address, word)| {
            let name = match symbolizer.variable(address) {
                // The runtime's own variables hold the heap's bounds.
                Some(name) if name.to_lowercase().contains("rootle_") => return None,
                Some(name) => name,
                None => object.map(|_| format!("at {address:#x}"))?,
            };
            Some(match has_unknown_tag(word) {
                true => format!("the global variable {name} {}", unknown_tag(word)),
                false => format!(
                    "the global variable {name} holds it, and is no root, since it is foreign or \
                     an integer: give its address to rootle_add_root"
                ),
            })
        });
        causes.extend(in_variables.take(MAX_VARIABLES));
        if causes.is_empty() {
            // SAFETY: the caller's promise.
            let mut in_frames = unsafe { words(&self.frames) }.map(|(_, word)| word);
            let tagged = in_frames.find(|&word| has_unknown_tag(word) && holds_it(word));
            causes.extend(tagged.map(|word| format!("a frame {}", unknown_tag(word))));
        }
        causes
    }
}

/// The address and value of each word.
///
/// # Safety
/// The memory must be readable.
unsafe fn words(memory: &[Range<usize>]) -> impl Iterator<Item = (usize, usize)> {
    let slots = memory.iter().flat_map(|it| Words::between(it.start, it.end).slots());
    // SAFETY: the caller's promise.
    slots.map(|slot| (slot.0, unsafe { slot.read() }))
}
