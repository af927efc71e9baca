//! The constructs that one program may use.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Feature {
    /// Structs and arrays as values.
    Aggregates,
    /// Packed structs, whose references may be unaligned.
    Packed,
    Vectors,
    /// Integers, bytes and floats of every width, and all their instructions.
    Numbers,
    /// Function pointers as values.
    Closures,
    /// Every calling convention and parameter attribute.
    Conventions,
    Variadics,
    /// `deopt` and `gc-transition` operands.
    Bundles,
    /// Hints, and intrinsics that return the reference that they are given.
    Intrinsics,
    /// Statepoints and patchpoints that the frontend wrote.
    Statepoints,
    /// `switch`, `indirectbr` and loops with two entries.
    Branches,
    /// Inline assembly, and `callbr`.
    Assembly,
    Exceptions,
    /// Calls that return twice.
    Jumps,
    Callbacks,
    Threads,
    Atomics,
    /// References cast to plain pointers.
    Casts,
    /// References turned into integers and back.
    Integers,
    /// One integer that holds an address across a safepoint, which `rootle cc` may refuse.
    Mistake,
    /// Tagged references, immediates, and masks that clear the address.
    Tags,
    /// References in memory that is declared as bytes or numbers.
    Buffers,
    /// References in memory from `malloc` and `new`.
    Malloc,
    /// References copied in pieces, and by libc.
    Pieces,
    /// Allocas and constants in address space 1.
    StackObjects,
    DynamicFrames,
    RuntimeCalls,
    /// Hundreds of references live at once.
    Crowds,
    /// The definitions are dealt out between two modules.
    TwoFiles,
    /// Objects that escape seldom or never.
    Temporaries,
    /// Recursion through dozens of frames, with as many objects of one shape.
    Depths,
}

/// How many programs in a hundred have each feature.
const CHANCES: [(Feature, u8); 31] = [
    (Feature::Aggregates, 60),
    (Feature::Packed, 12),
    (Feature::Vectors, 40),
    (Feature::Numbers, 40),
    (Feature::Closures, 35),
    (Feature::Conventions, 40),
    (Feature::Variadics, 15),
    (Feature::Bundles, 10),
    (Feature::Intrinsics, 15),
    (Feature::Statepoints, 8),
    (Feature::Branches, 30),
    (Feature::Assembly, 20),
    (Feature::Exceptions, 35),
    (Feature::Jumps, 25),
    (Feature::Callbacks, 25),
    (Feature::Threads, 12),
    (Feature::Atomics, 25),
    (Feature::Casts, 30),
    (Feature::Integers, 30),
    (Feature::Mistake, 8),
    (Feature::Tags, 30),
    (Feature::Buffers, 35),
    (Feature::Malloc, 30),
    (Feature::Pieces, 40),
    (Feature::StackObjects, 12),
    (Feature::DynamicFrames, 15),
    (Feature::RuntimeCalls, 15),
    (Feature::Crowds, 5),
    (Feature::TwoFiles, 25),
    (Feature::Temporaries, 40),
    (Feature::Depths, 15),
];

/// Each program leaves most features out, so that the others meet more often, and so that those
/// which pin objects cannot hide a fault in every program.
#[derive(Clone)]
pub struct Features(Vec<Feature>);

impl Features {
    /// Never one of those named in `without`.
    pub fn random(random: &mut Rng, without: &[&str]) -> Self {
        let name = |feature: &Feature| format!("{feature:?}");
        for left_out in without {
            let is_known = CHANCES.iter().any(|(feature, _)| name(feature) == *left_out);
            assert!(is_known, "the generator has no feature named `{left_out}`");
        }
        let drawn = CHANCES.iter().filter(|(_, chance)| random.u8(..100) < *chance);
        let drawn = drawn.map(|(feature, _)| *feature);
        Self(drawn.filter(|feature| !without.contains(&name(feature).as_str())).collect())
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.0.contains(&feature)
    }

    /// The comment that opens a program.
    pub fn comment(&self) -> String {
        format!("; Features: {:?}\n", self.0)
    }
}
