//! Follows each write that may be of a reference with what its destination needs: a barrier in the
//! heap, a word to the runtime outside it, and nothing where the collector looks anyway.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::barrier_code::{Barrier, Destination};
use super::new_objects::{self, NewObjects};
use crate::analysis::addresses::Addresses;
use crate::analysis::ambiguous_words::{AWARE, may_store_address};
use crate::analysis::call_graph::{Recursion, Safepoints};
use crate::analysis::callee::is_allocation;
use crate::analysis::hidden_references::writes_only_roots;
use crate::analysis::pointees::Pointees;
use crate::analysis::pointers::{origin, origin_and_offset, variable_type};
use crate::analysis::provenance::{Bits, Provenance, is_reference};
use crate::analysis::runs::{Run, WORD, has_roots, other_words, runs_of};
use crate::analysis::writes::{self, Contents, Write};
use crate::job::Job;
use crate::llvm::{Builder, Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::{markers, strategy, support};

pub fn insert(job: &Job) -> Result<()> {
    let module = job.module;
    for allocation in
        module.calls_of("rootle_alloc").into_iter().filter(|&call| is_allocation(call))
    {
        new_objects::drop_zeroing(allocation, module.layout());
    }
    let planner = Planner {
        module,
        provenance: Provenance::new(module, job.options.whole_program),
        pointees: Pointees::new(job.options.whole_program),
        root_words: root_words(module),
    };
    let safepoints = Safepoints::new(module);
    let mut new_objects = NewObjects::new(&safepoints);
    let mut planned = Vec::new();
    for function in
        Recursion::new(module, true).bottom_up.into_iter().filter(|it| it.gc().is_some())
    {
        planned.extend(planner.plan(function, &new_objects.track(function)));
    }
    // Splitting an edge replaces phis, which the writes may name. So those come last, and are read anew.
    let (invokes, others): (Vec<_>, Vec<_>) =
        planned.into_iter().partition(|it| it.0.is(Opcode::Invoke));
    for (instruction, write, destination) in others {
        Barrier { module, builder: &Builder::after(instruction), instruction }
            .add(write, destination);
    }
    for (instruction, write, destination) in invokes {
        let index = instruction.arguments().iter().position(|&it| it == write.address);
        let builder = &Builder::after(instruction.with_own_normal_edge());
        let address = index.map_or(write.address, |index| instruction.operand(index));
        Barrier { module, builder, instruction }.add(Write { address, ..write }, destination);
    }
    Ok(())
}

pub fn restore_copies(job: &Job) -> Result<()> {
    markers::restore_copies(job.module);
    Ok(())
}

/// How many words of each global the unit's table lists.
fn root_words(module: &Module) -> FxHashMap<Value, u64> {
    let mut words = FxHashMap::default();
    let table = module.global(support::ROOT_TABLE).and_then(Value::initializer);
    for run in (0..).map_while(|index| table?.member(index)) {
        if let (Some(address), Some(count)) =
            (run.member(0), run.member(1).and_then(Value::integer))
        {
            *words.entry(origin(address)).or_default() += count as u64;
        }
    }
    words
}

struct Planner<'a> {
    module: &'a Module,
    provenance: Provenance,
    pointees: Pointees,
    root_words: FxHashMap<Value, u64>,
}

impl Planner<'_> {
    /// `tracked` has each instruction with the object that is new there.
    fn plan(
        &self,
        function: Value,
        tracked: &[(Value, Option<Value>)],
    ) -> Vec<(Value, Write, Destination)> {
        let instructions: Vec<_> = tracked.iter().map(|&(instruction, _)| instruction).collect();
        let addresses = Addresses::new(&instructions);
        let has_plain_references = !strategy::uses_statepoints(function);
        let is_aware = function.has_flag(AWARE);
        let mut planned = Vec::new();
        for &(instruction, newest) in tracked {
            let mut writes = writes::of(instruction, &self.provenance);
            if let Some((address, value)) = instruction.memory_access()
                && writes.is_empty()
                && !instruction.is(Opcode::Load)
                && (addresses.contains(value) || is_aware && may_store_address(instruction))
            {
                let contents = Contents::Value(value, instruction.alignment());
                writes.push(Write { address, contents, bits: Bits::Integer });
            }
            for write in writes.into_iter().filter(|write| Some(origin(write.address)) != newest) {
                let destination = self.destination(&write, has_plain_references);
                planned.extend(destination.map(|destination| (instruction, write, destination)));
            }
        }
        planned
    }

    fn destination(&self, write: &Write, has_plain_references: bool) -> Option<Destination> {
        let variables = self.pointees.of(write.address);
        if variables.as_ref().is_some_and(|all| all.iter().all(|&it| self.is_scanned(it, write))) {
            return None;
        }
        let base = origin(write.address);
        let is_from_plain = markers::is_cast(base) && base.operand(0).ty() == Type::pointer();
        let is_object = base.ty().scalar().is_reference() && !is_from_plain && variables.is_none();
        match write.contents {
            Contents::Value(value, _)
                if !is_reference(value) && is_update(write.address, value) =>
            {
                None
            }
            _ if write.bits == Bits::Integer => variables.is_none().then_some(Destination::Heap),
            _ if is_object => Some(Destination::Heap),
            Contents::Value(value, alignment)
                if u64::from(alignment) >= WORD
                    && value.ty().kind() == TypeKind::Pointer
                    && (is_reference(value) || has_plain_references) =>
            {
                Some(Destination::AnywhereSurely)
            }
            _ => Some(Destination::Anywhere),
        }
    }

    /// Whether the collector finds what `write` puts in `variable` without being told.
    fn is_scanned(&self, variable: Value, write: &Write) -> bool {
        let (layout, ty) =
            (self.module.layout(), variable_type(variable).expect("it is a variable"));
        let is_global = variable.kind() == ValueKind::GlobalVariable;
        if !ty.is_sized() || (is_global && variable.is_declaration() && layout.size(ty) == 0) {
            return false;
        }
        // Its frame may come to be ambiguous, and that is scanned in aligned words.
        if variable.is(Opcode::Alloca) && has_unaligned_references(variable, ty, layout) {
            return false;
        }
        let is_small = layout.size(ty) < WORD
            && (!variable.is(Opcode::Alloca) || variable.operand(0).is_constant());
        if is_small || writes_only_roots(write, layout) {
            return true;
        }
        let may_be_askew = matches!(write.contents, Contents::Value(value, alignment)
            if is_reference(value) && u64::from(alignment) < WORD
                && origin_and_offset(write.address, layout).1.is_none_or(|it| it % WORD as i64 != 0));
        let is_all_roots = || {
            self.root_words.get(&variable).is_some_and(|words| words * WORD >= layout.size(ty))
                || (has_roots(ty, layout) && other_words(ty, layout).is_empty())
        };
        !may_be_askew && (!is_global || is_all_roots())
    }
}

fn has_unaligned_references(alloca: Value, ty: Type, layout: Layout) -> bool {
    let is_repeated = !alloca.operand(0).is_constant();
    let is_askew = |run: Run| {
        !run.offset.is_multiple_of(WORD) || run.count > 1 && !run.stride.is_multiple_of(WORD)
    };
    ty.holds_references()
        && !ty.is_scalable()
        && runs_of(if is_repeated { ty.array(2) } else { ty }, layout).into_iter().any(is_askew)
}

/// Whether `value` is what `address` already held, plus or minus a constant. It then leads to no other object.
fn is_update(address: Value, value: Value) -> bool {
    const NEARBY: usize = 8;
    let is_step = matches!(value.opcode(), Opcode::Add | Opcode::Sub | Opcode::Gep)
        && value.operands().skip(1).all(Value::is_constant);
    if !is_step || !value.operand(0).is(Opcode::Load) || value.operand(0).operand(0) != address {
        return false;
    }
    let later = std::iter::successors(value.operand(0).next(), |next| next.next());
    let has_effect =
        |next: &Value| next.is_call() || (next.memory_access().is_some() && !next.is(Opcode::Load));
    later
        .take(NEARBY)
        .find(has_effect)
        .is_some_and(|store| store.memory_access() == Some((address, value)) && !store.is_atomic())
}
