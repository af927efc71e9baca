//! Recognises innermost loops that step a counter towards a fixed end.

use rustc_hash::FxHashSet;

use super::cfg::Cfg;
use super::pointers::constant_offset;
use crate::llvm::{Block, Layout, Opcode, Predicate, Value, ValueKind};

const STEP_LIMIT: i64 = 1 << 16;

/// `do { ...; next = counter + step; } while (tested CONTINUES end)`, where `tested` is either of them.
pub struct CountedLoop {
    pub entry: Block,
    pub header: Block,
    pub latch: Block,
    pub exit: Block,
    /// A phi: an integer or a pointer.
    pub counter: Value,
    pub start: Value,
    pub step: i64,
    pub tested: Value,
    pub continues: Predicate,
    pub end: Value,
}

impl CountedLoop {
    pub fn recognise(
        cfg: &Cfg,
        header: usize,
        body: &FxHashSet<usize>,
        layout: Layout,
    ) -> Option<Self> {
        let [first, second] = cfg.predecessors[header][..] else { return None };
        let (entry, latch) = (first.min(second), first.max(second));
        let is_inner = |&block: &usize| {
            block == header
                || cfg.predecessors[block].iter().all(|from| *from < block && body.contains(from))
        };
        if entry >= header
            || !body.iter().all(is_inner)
            || !cfg.blocks[entry].terminator().is(Opcode::Branch)
        {
            return None;
        }
        let test =
            cfg.blocks[latch].terminator().condition().filter(|test| test.is(Opcode::ICmp))?;
        let [entry, header, latch] = [entry, header, latch].map(|number| cfg.blocks[number]);
        // Not from `cfg`: if the exit is the next loop's header, splitting that loop has changed it.
        let (continues, exit) = match latch.successors()[..] {
            [taken, exit] if taken == header => (test.predicate(), exit),
            [exit, _] => (test.predicate().negated(), exit),
            _ => return None,
        };
        let is_fixed = |value: Value| {
            value.kind() != ValueKind::Instruction
                || cfg.number(value.block()).is_some_and(|at| !body.contains(&at))
        };
        let (tested, continues, end) = match (test.operand(0), test.operand(1)) {
            (tested, end) if is_fixed(end) => (tested, continues, end),
            (end, tested) if is_fixed(end) => (tested, continues.swapped(), end),
            _ => return None,
        };
        header.phis().into_iter().find_map(|counter| {
            let from = |block| Some(counter.incoming().into_iter().find(|edge| edge.1 == block)?.0);
            let (start, next) = (from(entry)?, from(latch)?);
            let step =
                step(counter, next, layout).filter(|_| tested == counter || tested == next)?;
            approaches(continues, step).then_some(Self {
                entry,
                header,
                latch,
                exit,
                counter,
                start,
                step,
                tested,
                continues,
                end,
            })
        })
    }

    /// The most iterations that the loop can run, where constants show it.
    pub fn most_iterations(&self) -> Option<u64> {
        // What is left after unrolling counts between zero and a masked number.
        let masked = |value: Value| {
            value.is(Opcode::And).then(|| u64::try_from(value.operand(1).integer()?).ok()).flatten()
        };
        match (self.start.integer(), self.end.integer(), self.step) {
            (Some(start @ 0..), Some(end @ 0..), step) if (end - start) % step == 0 => {
                u64::try_from((end - start) / step).ok()
            }
            (Some(0), None, 1) => masked(self.end),
            (None, Some(0), -1) => masked(self.start),
            _ => None,
        }
    }
}

fn step(counter: Value, next: Value, layout: Layout) -> Option<i64> {
    let step = match next.opcode() {
        Opcode::Add if next.ty().bits()? >= 32 => next.operand(1).integer()?,
        Opcode::Gep if next.ty() == next.ty().scalar() => constant_offset(next, layout)?,
        _ => return None,
    };
    (next.operand(0) == counter && step != 0 && (-STEP_LIMIT..=STEP_LIMIT).contains(&step))
        .then_some(step)
}

fn approaches(continues: Predicate, step: i64) -> bool {
    match continues {
        Predicate::Eq => false,
        Predicate::Ne => true,
        Predicate::Ult | Predicate::Ule | Predicate::Slt | Predicate::Sle => step > 0,
        Predicate::Ugt | Predicate::Uge | Predicate::Sgt | Predicate::Sge => step < 0,
    }
}
