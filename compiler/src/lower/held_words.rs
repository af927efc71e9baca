//! Pins an object while its address is held across a safepoint in a value that is not a reference.
//!
//! That is a value on its way to becoming a reference again, a reference that is being copied under
//! another type, or an address that crosses only polls and late allocations, where the frontend saw no safepoint.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::polls::POLL;
use crate::analysis::addresses::{Addresses, is_number};
use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::{MADE_LATE, has_second_return, returns_twice};
use crate::analysis::cfg::Cfg;
use crate::analysis::flow::{Flow, flow};
use crate::analysis::liveness::Crossings;
use crate::analysis::provenance::{Bits, Provenance};
use crate::analysis::runs::WORD;
use crate::analysis::writes::{self, Contents};
use crate::job::Job;
use crate::llvm::{Builder, Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::remark::Topic;
use crate::{markers, strategy};

/// Finding where pins can end may follow this many edges for each instruction.
const EDGES_PER_INSTRUCTION: usize = 4;

pub fn pin(job: &Job) -> Result<()> {
    let module = job.module;
    let is_added = |call: Value| call.callee_name() == POLL || call.has_flag(MADE_LATE);
    let (all, visible) = (Safepoints::new(module), Safepoints::ignoring(module, is_added));
    let provenance = Provenance::new(module, job.options.whole_program);
    let mut held = Vec::new();
    for function in strategy::statepoint_functions(module).into_iter().filter(|&it| all.are_in(it))
    {
        let cfg = Cfg::new(function);
        let search = Search {
            layout: module.layout(),
            provenance: &provenance,
            returns_twice: has_second_return(function),
            any: Crossings::new(&cfg, |call| all.contains(call) || returns_twice(call)),
            seen_by_frontend: Crossings::new(&cfg, |call| visible.contains(call)),
        };
        held.extend(search.held_values(&cfg.instructions()));
    }
    for &(value, _) in &held {
        let message = "a value that may be an address is held across a safepoint, and pins its object meanwhile";
        job.remarks.add(Topic::Pins, value, message);
    }
    // Splitting an edge replaces phis, so invokes come last.
    held.sort_by_key(|(value, _)| value.is(Opcode::Invoke));
    held.into_iter().for_each(|(value, ends)| pin_value(module, value, &ends));
    Ok(())
}

/// The pin lasts until one of `ends`, or else until `value` is made again.
fn pin_value(module: &Module, value: Value, ends: &[Value]) {
    let is_piece = module.layout().size(value.ty()) < WORD;
    let slot = markers::new_pin_slot(
        module,
        value.function(),
        if is_piece { Type::word() } else { value.ty() },
    );
    let is_parameter = value.kind() == ValueKind::Argument;
    let builder = Builder::after(if is_parameter { slot } else { value.with_own_normal_edge() });
    let whole = if is_piece {
        // The aligned word around a piece lies in the same page, so it can be read.
        let address = builder.binary(
            Opcode::And,
            builder.address(value.operand(0)),
            Value::word(!(WORD - 1)),
        );
        let word =
            builder.load(Type::word(), builder.cast(Opcode::IntToPtr, address, Type::pointer()));
        word.set_volatile();
        word
    } else {
        value
    };
    builder.store(whole, slot).set_volatile();
    for &end in ends.iter().filter(|end| !end.is(Opcode::Return)) {
        Builder::before(end).store(whole.ty().zero(), slot);
    }
}

struct Search<'a> {
    layout: Layout,
    provenance: &'a Provenance,
    /// A value may then be needed again after it has seemed to die.
    returns_twice: bool,
    any: Crossings<'a>,
    seen_by_frontend: Crossings<'a>,
}

/// A value from which the search goes backwards.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    value: Value,
    /// Operands that carry less than this are not followed.
    least: Bits,
    /// It is only being handed to other code, which is no promise across the frontend's own safepoints.
    only_across_polls: bool,
    /// Pieces of it cross a safepoint, so it must be pinned whole.
    is_needed: bool,
}

impl Search<'_> {
    /// Each comes with the instructions at which its pin can end.
    fn held_values(&self, instructions: &[Value]) -> Vec<(Value, Vec<Value>)> {
        let addresses = Addresses::new(instructions);
        let becoming = addresses.becoming_references();
        let step = |value, least, only_across_polls| Step {
            value,
            least,
            only_across_polls,
            is_needed: false,
        };
        let mut pending: Vec<_> =
            becoming.iter().map(|&it| step(it, Bits::Integer, false)).collect();
        for &instruction in instructions {
            for (value, least, only_across_polls) in self.demands(instruction) {
                pending.extend(
                    (self.provenance.of(value) >= least)
                        .then(|| step(value, least, only_across_polls)),
                );
            }
        }
        let mut held: Vec<_> = becoming.into_iter().filter(|&it| self.crosses(it, false)).collect();
        held.extend(addresses.members().filter(|&address| self.crosses(address, true)));

        let (mut seen, mut outlived) = (FxHashSet::default(), FxHashSet::default());
        while let Some(step) = pending.pop() {
            let Step { value, least, only_across_polls, is_needed } = step;
            if value.is_constant() || !seen.insert(step) {
                continue;
            }
            let is_needed = is_needed || self.crosses(value, only_across_polls);
            let inputs = self.inputs(value, least);
            let is_piece = self.layout.size(value.ty()) < WORD;
            let is_readable =
                value.is(Opcode::Load) && !value.is_volatile() && is_addressable(value.operand(0));
            held.extend((is_needed && (!is_piece || is_readable)).then_some(value));
            outlived.extend((step.is_needed || is_piece).then_some(value));
            pending.extend(inputs.into_iter().map(|input| {
                let is_cut = is_piece || flow(value, input) == Flow::Pieces;
                let is_needed = is_needed && (is_cut || step.is_needed);
                Step { value: input, is_needed, ..step }
            }));
        }
        let mut seen = FxHashSet::default();
        held.retain(|&value| !value.is(Opcode::CallBr) && seen.insert(value));
        let mut budget =
            if self.returns_twice { 0 } else { EDGES_PER_INSTRUCTION * instructions.len() };
        let mut ends = |value| {
            let range = (budget > 0 && !outlived.contains(&value))
                .then(|| self.any.live_range(value, &mut budget));
            range.flatten().map(|range| range.ends).unwrap_or_default()
        };
        held.into_iter().map(|value| (value, ends(value))).collect()
    }

    /// The operands of `instruction` whose bits must be current, as the fields of a [`Step`].
    fn demands(&self, instruction: Value) -> Vec<(Value, Bits, bool)> {
        let is_cast = markers::is_cast(instruction) || instruction.is(Opcode::IntToPtr);
        if is_cast && instruction.ty().scalar().is_reference() {
            let bits = Some(instruction.operand(0)).filter(|&bits| !is_number(bits));
            return bits.map(|bits| (bits, Bits::Integer, false)).into_iter().collect();
        }
        let mut demands = Vec::new();
        for write in writes::of(instruction, self.provenance) {
            if let Contents::Value(value, _) | Contents::Lanes { lanes: value, .. } = write.contents
            {
                demands.push((value, Bits::Copied, false));
            }
        }
        let hands_on = instruction.is(Opcode::Return)
            || (instruction.is_call() && !instruction.callee().is_intrinsic());
        for operand in instruction.operands().filter(|operand| operand.ty().is_sized()) {
            if operand.ty().contains(&|part| part.kind() == TypeKind::Byte) {
                demands.push((operand, Bits::Integer, false));
            } else if hands_on && operand.ty().scalar().kind() != TypeKind::Pointer {
                demands.push((operand, Bits::Copied, true));
            }
        }
        // A value that is all references is a root already.
        demands.retain(|(value, ..)| {
            value
                .ty()
                .contains(&|part| !part.is_reference() && !part.is_aggregate() && !part.is_vector())
        });
        demands
    }

    fn inputs(&self, value: Value, least: Bits) -> Vec<Value> {
        if value.kind() != ValueKind::Instruction {
            return Vec::new();
        }
        let carries = |input: &Value| {
            self.provenance.of(*input) >= least && flow(value, *input) != Flow::Ends
        };
        value.operands().filter(carries).collect()
    }

    fn crosses(&self, value: Value, only_across_polls: bool) -> bool {
        self.any.crossed_by(value).is_some()
            && !(only_across_polls && self.seen_by_frontend.crossed_by(value).is_some())
    }
}

/// A pointer relative to a segment has no address.
fn is_addressable(pointer: Value) -> bool {
    pointer.ty() == Type::pointer() || pointer.ty().is_reference()
}
