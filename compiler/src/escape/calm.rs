//! Where an object may be made late, though the frontend saw no safepoint there.
//!
//! A program may rely on there being none between a union's tag and its value, or between the
//! pieces of a reference. So a place is *calm* only if the collector would find there what it finds
//! at the safepoints before it, or at those after it.

use super::life::{Position, Positions};
use super::plan::Facts;
use crate::analysis::callee::is_allocation;
use crate::analysis::pointers::{origin, variable_type};
use crate::analysis::provenance::Bits;
use crate::analysis::runs::WORD;
use crate::llvm::{Opcode, TypeKind, Value};
use crate::markers;

pub struct Calm {
    /// For each place in each block, the nearest calm one that is not after it.
    nearest: Vec<Vec<Option<usize>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    None,
    Safepoint,
    Disturbs,
}

impl Calm {
    pub fn new(positions: &Positions, facts: &Facts) -> Self {
        let cfg = &positions.cfg;
        let effects: Vec<Vec<_>> = (positions.bodies.iter())
            .map(|body| body.iter().map(|&it| effect(it, facts)).collect())
            .collect();
        let pass = |is_calm: &mut bool, effect: &Effect| {
            *is_calm = *effect == Effect::Safepoint || (*is_calm && *effect == Effect::None);
            *is_calm
        };
        // A function's ends and a loop's back edge count as safepoints: they may get polls.
        let mut until_next = vec![Vec::new(); effects.len()];
        for (block, effects) in effects.iter().enumerate().rev() {
            let mut later = cfg.successors[block].iter().filter(|&&next| next > block);
            let mut is_calm = later.all(|&next| until_next[next][0]);
            until_next[block] = effects.iter().rev().map(|it| pass(&mut is_calm, it)).collect();
            until_next[block].reverse();
        }
        let (mut at_end, mut nearest) = (Vec::<bool>::new(), Vec::new());
        for (block, effects) in effects.iter().enumerate() {
            let mut earlier = cfg.predecessors[block].iter().filter(|&&from| from < block);
            let (mut since_last, mut found) = (earlier.all(|&from| at_end[from]), None);
            let places = effects.iter().enumerate().map(|(place, effect)| {
                found = if since_last || until_next[block][place] { Some(place) } else { found };
                pass(&mut since_last, effect);
                found
            });
            nearest.push(places.collect());
            at_end.push(since_last);
        }
        Self { nearest }
    }

    /// The last calm place in the block of `at` that is not after it.
    pub fn before(&self, at: Position) -> Option<Position> {
        let places = &self.nearest[at.block];
        Some(Position { place: places[at.place.min(places.len() - 1)]?, ..at })
    }
}

fn effect(instruction: Value, facts: &Facts) -> Effect {
    // Only an object with a layout has a trace function.
    let may_be_traced = |pointer: Value| {
        let base = origin(pointer);
        let is_plain_object = is_allocation(base) && base.callee_name() != "rootle_alloc_layout";
        facts.has_trace_functions && variable_type(base).is_none() && !is_plain_object
    };
    let disturbs = match instruction.memory_access() {
        _ if instruction.is(Opcode::Load) || markers::is_marker_of_values(instruction) => false,
        Some((address, value)) => {
            may_be_traced(address)
                || (facts.layout.store_size(value.ty()) < WORD
                    && !value.is_constant()
                    && (facts.provenance)().stored_by(instruction, value) > Bits::Number)
        }
        None if (facts.safepoints)().contains(instruction) => return Effect::Safepoint,
        None if instruction.is_call() => {
            let is_pointer = |it: &Value| it.ty().scalar().kind() == TypeKind::Pointer;
            let writes_only_arguments = match instruction.assembly() {
                Some((_, constraints)) => !constraints.contains("~{memory}"),
                None => instruction.called_function().is_some_and(Value::is_declaration),
            };
            (facts.has_trace_functions && !writes_only_arguments)
                || instruction.arguments().into_iter().filter(is_pointer).any(may_be_traced)
        }
        None => false,
    };
    if disturbs { Effect::Disturbs } else { Effect::None }
}
