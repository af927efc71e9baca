//! Tracks the object that was allocated since the last safepoint. It is young, so stores into it
//! need no barrier.

use rustc_hash::FxHashSet;

use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::{Callee, is_allocation, returns_twice};
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::origin_and_offset;
use crate::llvm::{Layout, Opcode, Value};

pub struct NewObjects<'a> {
    safepoints: &'a Safepoints,
    /// The functions that always return a new object.
    constructors: FxHashSet<Value>,
}

impl<'a> NewObjects<'a> {
    pub fn new(safepoints: &'a Safepoints) -> Self {
        Self { safepoints, constructors: FxHashSet::default() }
    }

    /// Each instruction of `function`, with the object that is new there. Call it for callees first.
    pub fn track(&mut self, function: Value) -> Vec<(Value, Option<Value>)> {
        let cfg = Cfg::new(function);
        let mut at_end: Vec<Option<Value>> = Vec::with_capacity(cfg.blocks.len());
        let mut tracked = Vec::new();
        for (number, block) in cfg.blocks.iter().enumerate() {
            let mut newest = self.on_entry(&cfg, number, &at_end);
            for instruction in block.instructions() {
                tracked.push((instruction, newest));
                if self.may_age(instruction) {
                    let constructs = matches!(Callee::of(instruction), Callee::Defined(callee) if self.constructors.contains(&callee));
                    newest = (constructs || is_allocation(instruction)).then_some(instruction);
                }
            }
            at_end.push(newest);
        }
        let mut returns = tracked.iter().filter(|(instruction, _)| instruction.is(Opcode::Return));
        if returns.all(|&(exit, newest)| newest.is_some() && exit.operands().next() == newest) {
            self.constructors.insert(function);
        }
        tracked
    }

    /// A call that returns twice may do so after any number of collections.
    fn may_age(&self, instruction: Value) -> bool {
        self.safepoints.contains(instruction)
            || (instruction.is_call() && returns_twice(instruction))
    }

    fn on_entry(&self, cfg: &Cfg, number: usize, at_end: &[Option<Value>]) -> Option<Value> {
        let has_safepoint = |&block: &usize| {
            cfg.blocks[block].instructions().into_iter().any(|call| self.may_age(call))
        };
        let forward: Vec<_> = cfg.predecessors[number]
            .iter()
            .filter(|&&from| from < number)
            .map(|&from| at_end[from])
            .collect();
        let first = (*forward.first()?)?;
        if forward.iter().all(|&newest| newest == Some(first)) {
            let body = cfg.loop_body(number, |_| true);
            let is_closed = |&block: &usize| {
                block == number || cfg.predecessors[block].iter().all(|from| body.contains(from))
            };
            return (body.iter().all(is_closed) && !body.iter().any(has_safepoint))
                .then_some(first);
        }
        let is_new = |(value, from)| {
            cfg.number(from).is_none_or(|from| at_end.get(from) == Some(&Some(value)))
        };
        cfg.blocks[number].phis().into_iter().find(|phi| phi.incoming().into_iter().all(is_new))
    }
}

/// Removes the stores of zero that follow an allocation, whose memory is zeroed already.
pub fn drop_zeroing(allocation: Value, layout: Layout) {
    let mut written: Vec<std::ops::Range<i64>> = Vec::new();
    let mut cursor = allocation.next();
    while let Some(instruction) = cursor {
        cursor = instruction.next();
        let (pointer, value, bytes) = match instruction.opcode() {
            Opcode::Store if !instruction.is_atomic() && !instruction.is_volatile() => (
                instruction.operand(1),
                instruction.operand(0),
                Some(layout.store_size(instruction.operand(0).ty()) as i64),
            ),
            Opcode::Call if instruction.callee_name().starts_with("llvm.memset.p") => {
                (instruction.operand(0), instruction.operand(1), instruction.operand(2).integer())
            }
            _ if instruction.is_call()
                || (instruction.memory_access().is_some() && !instruction.is(Opcode::Load)) =>
            {
                return;
            }
            _ => continue,
        };
        let (object, offset) = origin_and_offset(pointer, layout);
        let range = offset
            .zip(bytes)
            .map_or(i64::MIN..i64::MAX, |(offset, bytes)| offset..offset.saturating_add(bytes));
        if object != allocation || written.len() > 64 {
            return;
        } else if value.is_zero()
            && written.iter().all(|other| other.end <= range.start || range.end <= other.start)
        {
            instruction.erase();
        } else {
            written.push(range);
        }
    }
}
