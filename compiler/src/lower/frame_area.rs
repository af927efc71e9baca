//! Lays a function's variables that hold roots out in one area, so that a few runs describe them all.

use rustc_hash::FxHashMap;

use super::scopes::{Scopes, drop_unclear_lifetimes, is_end, lifetime_markers};
use crate::analysis::pointers::{is_static_alloca, variable_type};
use crate::analysis::runs::{self, Run, WORD};
use crate::llvm::{Builder, Layout, Module, Opcode, Type, Value};
use crate::markers;

/// A larger variable is not cleared at the end of its scope, which may be inside a hot loop. If it
/// has no exact root, it does not start as zero either.
const CLEARED_BYTES: u64 = 256;

pub struct Variable {
    pub alloca: Value,
    pub ty: Type,
    pub runs: Vec<Run>,
}

impl Variable {
    fn is_raw(&self) -> bool {
        self.runs.iter().all(|run| !run.is_exact())
    }
}

/// Replaces `variables` with one area. Returns its runs, and where each variable now is.
pub fn gather(
    module: &Module,
    function: Value,
    variables: Vec<Variable>,
) -> (Vec<(Value, Run)>, FxHashMap<Value, Value>) {
    let layout = module.layout();
    let alignments = variables.iter().map(|variable| variable.alloca.alignment().max(WORD as u32));
    let Some(alignment) = alignments.max() else { return Default::default() };
    drop_unclear_lifetimes(function);
    let allocas = |variables: &[Variable]| variables.iter().map(|it| it.alloca).collect::<Vec<_>>();
    let scopes = Scopes::new(function, &allocas(&variables));
    let (mut size, mut zeroed, mut runs, mut offsets) = (0_u64, 0, Vec::<Run>::new(), Vec::new());
    for group in group_alike(variables, layout) {
        let first = &group[0];
        let alignment = u64::from(first.alloca.alignment()).max(WORD);
        let stride = layout.size(first.ty).next_multiple_of(alignment);
        let (cells, count) = scopes.share(&allocas(&group));
        let start = size.next_multiple_of(alignment);
        if first.is_raw() {
            // It takes in the padding before it, so as to join the last such run.
            runs.push(Run::ambiguous(start - size + count * stride).moved_by(size));
        } else {
            runs.extend(
                runs::repeated(&first.runs, count, stride)
                    .into_iter()
                    .map(|run| run.moved_by(start)),
            );
        }
        size = start + count * stride;
        zeroed = if is_zeroed(first, layout) { size } else { zeroed };
        offsets.extend(
            group.into_iter().zip(cells).map(|(variable, cell)| (variable, start + cell * stride)),
        );
    }

    let area = markers::new_slot(function, Type::int(8).array(size));
    area.set_alignment(alignment);
    markers::mark_variable(module, markers::KEEP, area);
    let builder = Builder::after(area);
    builder.fill(area, Type::int(8).zero(), Value::word(zeroed), alignment);
    let places: FxHashMap<_, _> =
        offsets.iter().map(|(it, offset)| (it.alloca, builder.field(area, *offset))).collect();
    for (variable, _) in offsets {
        clear_at_end_of_scope(&variable, layout);
        variable.alloca.replace_with(places[&variable.alloca]);
    }
    (runs::joined(runs).into_iter().map(|run| (area, run)).collect(), places)
}

fn is_zeroed(variable: &Variable, layout: Layout) -> bool {
    !variable.is_raw()
        || variable.ty.holds_references()
        || layout.size(variable.ty) <= CLEARED_BYTES
}

/// Groups of one size, alignment and runs. Those that are roots throughout come last, where they join.
fn group_alike(variables: Vec<Variable>, layout: Layout) -> Vec<Vec<Variable>> {
    let mut groups: Vec<Vec<Variable>> = Vec::new();
    let mut numbers = FxHashMap::default();
    for variable in variables {
        let key = (
            is_zeroed(&variable, layout),
            layout.size(variable.ty),
            variable.alloca.alignment(),
            variable.runs.clone(),
        );
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(variable);
    }
    groups.sort_by_key(|group| {
        let first = &group[0];
        (
            !is_zeroed(first, layout),
            first.is_raw(),
            first.runs[0].count * WORD == layout.size(first.ty),
        )
    });
    groups
}

/// With lifetime markers, another variable could take the slot. Without them, it would keep garbage alive.
fn clear_at_end_of_scope(variable: &Variable, layout: Layout) {
    let bytes = layout.size(variable.ty);
    for marker in lifetime_markers(variable.alloca) {
        let is_final = marker.block().terminator().is(Opcode::Return)
            && std::iter::successors(marker.next(), |next| next.next())
                .take(16)
                .all(|next| !next.is_call() || next.callee().is_intrinsic());
        if is_end(marker) && bytes <= CLEARED_BYTES && !is_final {
            Builder::before(marker).fill(
                variable.alloca,
                Type::int(8).zero(),
                Value::word(bytes),
                WORD as u32,
            );
        }
        marker.erase();
    }
}

/// A function that cannot collect has no roots, but may copy a member that it never set to one.
pub fn clear_small_variables(function: Value, layout: Layout) {
    for alloca in
        function.entry().instructions().into_iter().filter(|&value| is_static_alloca(value))
    {
        let ty = variable_type(alloca).expect("an alloca is a variable");
        let bytes = layout.size(ty);
        if ty.holds_references() && bytes <= CLEARED_BYTES && !alloca.is_swift_error() {
            let starts = lifetime_markers(alloca).into_iter().filter(|&marker| !is_end(marker));
            for start in starts.chain([alloca]) {
                Builder::after(start).fill(alloca, Type::int(8).zero(), Value::word(bytes), 1);
            }
        }
    }
}
