//! Writes a random program as LLVM IR, in the shorthand that [`super::spelling`] spells out.
//! `tests/generated` holds the parts that all programs share.

mod builder;
mod calls;
mod casts;
mod checksum;
mod control;
mod copies;
mod depths;
mod features;
mod foreign;
mod functions;
mod heap;
mod intrinsics;
mod memory;
mod numbers;
mod places;
mod shapes;
mod signatures;
mod statements;
mod tags;
mod temporaries;
mod types;
mod unwinding;
mod values;
mod vectors;

use builder::{Builder, compute, perform};
use fastrand::Rng;
use features::{Feature, Features};
use places::THREADS;
use std::ops::Range;
use tags::Tagging;
use types::Type;

/// How many instructions a program has before it starts to wind up. Many short programs find more
/// faults in a second than a few long ones, and their faults are easier to read.
const LENGTH: Range<usize> = 150..450;

/// The program of this seed, which has none of the features named in `without`.
pub fn program(seed: u64, architecture: &'static str, without: &[&str]) -> String {
    let mut random = Rng::with_seed(seed);
    let features = Features::random(&mut random, without);
    let mut builder = Builder::new(&mut random, features, architecture);
    for _ in 0..builder.random.u8(..2) {
        builder.add_global();
    }
    builder.initialiser();
    builder.limit = builder.instructions + builder.random.usize(LENGTH);
    builder.main();
    builder.text
}

impl Builder<'_> {
    /// `@.initialise` gives the calling thread's globals their first values.
    fn initialiser(&mut self) {
        self.define("@.initialise", "void @.initialise(ref %node)", "", |this| {
            let globals = std::mem::take(&mut this.function.places);
            this.bind(Type::Node, "%node");
            for global in &globals {
                let (value, address) = (this.value(&global.kind, 0), this.address(global));
                this.store(&global.kind, &value, &address);
            }
            this.perform("ret void");
        });
    }

    fn main(&mut self) {
        self.define("@.main", "void @.main()", "", |this| {
            let Tagging { address_mask, test_mask } = this.tagging;
            perform!(this, "call void @support_start(i64 {address_mask}, i64 {test_mask})");
            let node = this.bare_node();
            this.perform("call void @rootle_collect()");
            this.run_outermost(&node, |this| {
                if this.has(Feature::Threads) {
                    this.removable("", Self::run_threads);
                }
                if this.has(Feature::Depths) {
                    this.removable("", Self::descend);
                }
                match this.has(Feature::Crowds) {
                    true => this.amid_crowd(Self::fill_up),
                    false => this.fill_up(),
                }
            });
            this.perform("ret void");
        });
    }

    /// Writes statements until the program is long enough.
    fn fill_up(&mut self) {
        while !self.is_full() {
            if self.has(Feature::Exceptions) && self.one_in(2) {
                self.removable("", |this| this.catch(|this| this.block(2, 1), |_| {}));
            } else {
                self.statements(1, 2);
            }
        }
    }

    /// The life of a thread: sets its globals, runs `body`, and reads its variables.
    fn run_outermost(&mut self, node: &str, body: impl FnOnce(&mut Self)) {
        perform!(self, "call void @.initialise(ref {node})");
        self.bind(Type::Node, node);
        body(self);
        self.close_scope(0);
    }

    /// No thread stores `%shared`, so none changes what another reads.
    fn run_threads(&mut self) {
        self.define("@.worker", "ref @.worker(ref %node, ref %shared)", "", |this| {
            let field = this.field("%node", 1);
            let number = compute!(this, "load i64, ref {field}");
            perform!(this, "store i64 {number}, ptr @support_thread_number");
            this.run_outermost("%node", |this| this.block(3, 1));
            this.observe(&Type::Node, "%shared");
            this.perform("ret ref %node");
        });
        let (shared, count) = (self.value(&Type::Node, 0), self.random.usize(2..THREADS));
        let results = self
            .invoke(format!("ref @support_run_threads(ptr @.worker, ref {shared}, i64 {count})"));
        self.pause();
        self.observe(&Type::Array, &results);
    }
}
