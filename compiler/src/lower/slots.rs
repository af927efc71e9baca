//! The second lowering: each reference that lives across a safepoint has a slot in its frame.
//!
//! It is stored there when it is made, loaded at each later use, and cleared when it dies. The slots
//! are one variable, so one run describes them at every call, and LLVM need know nothing of roots.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{derived, edges};
use crate::analysis::callee::{is_settled_safepoint, returns_twice};
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::runs::WORD;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value, ValueKind};
use crate::options::Lowering;
use crate::{markers, strategy};

/// Finding where references die may follow this many edges for each instruction, and clear this many
/// slots. Past that, a dead reference stays in its slot until the function returns.
const EDGES_PER_INSTRUCTION: usize = 64;
const CLEARINGS_PER_INSTRUCTION: usize = 2;

pub fn spill(job: &Job) -> Result<()> {
    for function in strategy::lowered_by(job.module, |lowering| lowering != Lowering::Statepoints) {
        if function.calls().into_iter().any(is_settled_safepoint) {
            edges::separate_invokes(function);
            pin_recorded_references(job.module, function);
            derived::keep_as_offsets(function, may_move_objects);
            spill_in(job.module, function);
        }
    }
    Ok(())
}

fn may_move_objects(call: Value) -> bool {
    is_settled_safepoint(call) || returns_twice(call)
}

/// Nothing here updates a reference among the frontend's own deopt values, so it must not move.
fn pin_recorded_references(module: &Module, function: Value) {
    let mut pins = FxHashMap::default();
    for call in function.calls().into_iter().filter(|&call| is_settled_safepoint(call)) {
        let recorded = call.bundles().into_iter().flat_map(|bundle| bundle.values);
        for (index, value) in recorded.filter(|it| it.ty().holds_references()).enumerate() {
            let new_pin = || markers::new_pin_slot(module, function, value.ty());
            let pin = *pins.entry((index, value.ty())).or_insert_with(new_pin);
            Builder::before(call).store(value, pin).set_volatile();
        }
    }
}

struct Spill {
    value: Value,
    /// The number of its first slot.
    slot: u64,
    /// Those that a safepoint may come before.
    users: Vec<Value>,
    /// The instructions before which it is cleared.
    ends: Vec<Value>,
}

fn spill_in(module: &Module, function: Value) {
    let (spills, count) = plan(function);
    if spills.is_empty() {
        return;
    }
    let slots = markers::new_slot(function, Type::reference().array(count));
    let first = slots.next().expect("a block ends in a terminator");
    let home = |builder: &Builder, spill: &Spill| builder.field(slots, spill.slot * WORD);
    let store =
        |builder: Builder, spill: &Spill, value| fix(builder.store(value, home(&builder, spill)));
    let scalable: FxHashMap<_, _> = spills
        .iter()
        .filter(|it| it.value.ty().is_scalable())
        .map(|it| (it.value, markers::new_pin_slot(module, function, it.value.ty())))
        .collect();
    for spill in &spills {
        let is_parameter = spill.value.kind() == ValueKind::Argument;
        let builder = if is_parameter {
            Builder::before(first).unlocated()
        } else {
            Builder::after(spill.value)
        };
        match scalable.get(&spill.value) {
            Some(&pin) => fix(builder.store(spill.value, pin)),
            None => store(builder, spill, spill.value),
        };
    }
    for spill in spills.iter().filter(|spill| !scalable.contains_key(&spill.value)) {
        spill.value.replace_in(spill.users.clone(), |place| {
            let builder = Builder::before(place);
            fix(builder.load(spill.value.ty(), home(&builder, spill)))
        });
        for &end in &spill.ends {
            store(Builder::before(end), spill, spill.value.ty().zero());
        }
    }
}

/// The collector reads and writes slots during calls, whatever their attributes promise.
fn fix(access: Value) -> Value {
    access.set_volatile();
    access.set_alignment(WORD as u32);
    access
}

/// What to spill, and how many slots that takes.
fn plan(function: Value) -> (Vec<Spill>, u64) {
    let cfg = Cfg::new(function);
    let instructions = cfg.instructions();
    let (crossings, jumps) =
        (Crossings::new(&cfg, may_move_objects), Crossings::new(&cfg, returns_twice));
    let mut edges = EDGES_PER_INSTRUCTION * instructions.len();
    let mut clearings = CLEARINGS_PER_INSTRUCTION * instructions.len();
    let (mut spills, mut count) = (Vec::new(), 0);
    let (mut free, mut freed_by) = (Vec::new(), FxHashMap::<Value, Vec<u64>>::default());
    for value in function.parameters().into_iter().chain(instructions) {
        free.extend(freed_by.remove(&value).unwrap_or_default());
        if value.is(Opcode::Load) && value.ty().holds_references() {
            value.set_metadata("invariant.load", None);
        }
        if !value.ty().scalar().is_reference() || crossings.crossed_by(value).is_none() {
            continue;
        }
        // A second return needs it again, after it has seemed to die.
        let range = jumps
            .crossed_by(value)
            .is_none()
            .then(|| crossings.live_range(value, &mut edges))
            .flatten();
        let range = range.filter(|range| range.ends.len() <= clearings);
        let is_shared =
            range.as_ref().is_some_and(|range| range.is_local && !value.ty().is_vector());
        let slot = is_shared.then(|| free.pop()).flatten().unwrap_or_else(|| {
            let lanes = if value.ty().is_vector() { value.ty().length() } else { 1 };
            count += lanes;
            count - lanes
        });
        let ends = range.map(|range| range.ends).unwrap_or_default();
        clearings -= ends.len();
        if is_shared {
            ends.iter().for_each(|&end| freed_by.entry(end).or_default().push(slot));
        }
        let users =
            value.users().into_iter().filter(|&user| !crossings.is_adjacent(value, user)).collect();
        spills.push(Spill {
            value,
            slot,
            users,
            ends: ends.into_iter().filter(|it| !it.is(Opcode::Return)).collect(),
        });
    }
    (spills, count)
}
