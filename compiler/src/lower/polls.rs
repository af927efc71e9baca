//! Places the fewest polls with which every loop and every recursion reaches one in bounded time.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::strip_mining::{self, ITERATIONS_PER_POLL};
use crate::analysis::call_graph::Recursion;
use crate::analysis::callee::{Callee, LEAF, is_allocation};
use crate::analysis::cfg::Cfg;
use crate::analysis::counted_loop::CountedLoop;
use crate::analysis::library;
use crate::analysis::piecewise::copies_in_pieces;
use crate::analysis::provenance::Provenance;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::support;

/// The fast path of a poll.
pub const POLL: &str = "rootle.poll";

pub fn place(job: &Job) -> Result<()> {
    if !job.options.polls {
        return Ok(());
    }
    let (module, whole_program) = (job.module, job.options.whole_program);
    let recursion = Recursion::new(module, whole_program);
    let mut placer = Placer {
        module,
        provenance: Provenance::new(module, whole_program),
        always_polling: FxHashSet::default(),
    };
    for &function in &recursion.bottom_up {
        // Other modules call these with no stack map record.
        if function.gc().is_none() || function.has_flag(LEAF) || library::is_pure(function) {
            continue;
        }
        placer.cover_loops(function);
        if placer.cover_recursion(function, &recursion) {
            placer.always_polling.insert(function);
        }
    }
    Ok(())
}

pub fn poll_before(module: &Module, instruction: Value) {
    support::call(module, &Builder::before(instruction), POLL, Type::void(), &[]);
}

struct Placer<'a> {
    module: &'a Module,
    provenance: Provenance,
    /// The functions that cannot return without polling.
    always_polling: FxHashSet<Value>,
}

impl Placer<'_> {
    /// An allocation counts: within a few kilobytes it takes the slow path, which polls.
    fn polls(&self, instruction: Value) -> bool {
        instruction.is_call()
            && match Callee::of(instruction) {
                Callee::Leaf => false,
                Callee::Defined(function) => self.always_polling.contains(&function),
                Callee::Unknown => {
                    is_allocation(instruction)
                        || matches!(
                            instruction.callee_name().as_str(),
                            POLL | "rootle_poll" | "rootle_collect"
                        )
                }
            }
    }

    fn polling_blocks(&self, cfg: &Cfg) -> Vec<bool> {
        cfg.blocks
            .iter()
            .map(|block| {
                block.instructions().into_iter().any(|instruction| self.polls(instruction))
            })
            .collect()
    }

    /// Every cycle has a block with the lowest number, and a back edge into it. Inner loops go first.
    fn cover_loops(&self, function: Value) {
        let cfg = Cfg::new(function);
        let mut polling = self.polling_blocks(&cfg);
        let mut counted = Vec::new();
        for header in (0..cfg.blocks.len()).rev() {
            let body = cfg.loop_body(header, |block| !polling[block]);
            if !body.contains(&header) {
                continue;
            }
            let makes_calls = || {
                body.iter()
                    .flat_map(|&block| cfg.blocks[block].instructions())
                    .any(|call| call.is_call() && Callee::of(call) != Callee::Leaf)
            };
            match CountedLoop::recognise(&cfg, header, &body, self.module.layout()) {
                // A poll could find a reference half copied. Like `memcpy`, the loop ends with its memory.
                _ if copies_in_pieces(&cfg, header, &body, &self.provenance) && !makes_calls() => {}
                Some(short)
                    if short.most_iterations().is_some_and(|most| most <= ITERATIONS_PER_POLL)
                        && !makes_calls() => {}
                Some(_) if !makes_calls() => counted.push(header),
                _ => {
                    for latch in reached_latches(&cfg, header, &body) {
                        poll_before(self.module, cfg.blocks[latch].terminator());
                        polling[latch] = true;
                    }
                }
            }
        }
        // Splitting a loop replaces phis, and may give the next loop a new way in. Going backwards,
        // each is recognised while the snapshot still describes it.
        for header in counted {
            let body = cfg.loop_body(header, |_| true);
            match CountedLoop::recognise(&cfg, header, &body, self.module.layout()) {
                Some(counted) => strip_mining::poll_between_strips(self.module, &counted),
                None => poll_before(self.module, cfg.blocks[cfg.latches(header)[0]].terminator()),
            }
        }
    }

    /// Puts a poll on each path from entry to exit that recurses and has none. Between polls the stack
    /// can then only grow and shrink once. Returns whether every path polls.
    fn cover_recursion(&self, function: Value, recursion: &Recursion) -> bool {
        let cfg = Cfg::new(function);
        let polling = self.polling_blocks(&cfg);
        let is_exit = |block: usize| {
            matches!(cfg.blocks[block].terminator().opcode(), Opcode::Return | Opcode::Resume)
        };
        // The blocks from whose end the function can be left with no poll.
        let mut escapes = vec![false; cfg.blocks.len()];
        let mut pending: Vec<_> = (0..cfg.blocks.len()).filter(|&block| is_exit(block)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut escapes[block], true) && !polling[block] {
                pending.extend(&cfg.predecessors[block]);
            }
        }

        let mut always_polls = true;
        let mut seen = vec![false; cfg.blocks.len()];
        pending.push(0);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut seen[block], true) || polling[block] || !escapes[block] {
                continue;
            }
            match cfg.blocks[block]
                .instructions()
                .into_iter()
                .find(|&call| call.is_call() && recursion.includes(call))
            {
                Some(call) => poll_before(self.module, call),
                None if is_exit(block) => always_polls = false,
                None => pending.extend(&cfg.successors[block]),
            }
        }
        always_polls
    }
}

/// The latches that `header` reaches within `body`.
fn reached_latches(cfg: &Cfg, header: usize, body: &FxHashSet<usize>) -> Vec<usize> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![header]);
    while let Some(block) = pending.pop() {
        if body.contains(&block) && reached.insert(block) {
            pending.extend(&cfg.successors[block]);
        }
    }
    cfg.latches(header).into_iter().filter(|latch| reached.remove(latch)).collect()
}
