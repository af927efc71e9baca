//! Lays a function's variables that hold roots out in one area, so that a few runs describe them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::callee::returns_twice;
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::{derivations, is_static_alloca, origin, variable_type};
use crate::analysis::runs::{self, Run, WORD};
use crate::llvm::{Builder, Layout, Module, Opcode, Type, Value};
use crate::markers;

/// A larger variable is not cleared at the end of its scope, which may be inside a hot loop. If it
/// has no exact root, it does not start as zero either.
const CLEARED_BYTES: u64 = 256;
/// A variable whose scope has more blocks than this shares its place with no other.
const SCOPE_LIMIT: usize = 256;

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
    let scopes = Scopes::new(function, &variables);
    let (mut size, mut zeroed, mut runs, mut offsets) = (0_u64, 0, Vec::<Run>::new(), Vec::new());
    for group in group_alike(variables, layout) {
        let first = &group[0];
        let alignment = u64::from(first.alloca.alignment()).max(WORD);
        let stride = layout.size(first.ty).next_multiple_of(alignment);
        let (cells, count) = scopes.share(&group);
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

fn lifetime_markers(alloca: Value) -> Vec<Value> {
    let users = derivations(alloca).into_iter().flat_map(Value::users);
    users.filter(|user| user.callee_name().starts_with("llvm.lifetime.")).collect()
}

/// Makes a variable live throughout its function, so that it shares its place with no other.
pub fn drop_lifetime(alloca: Value) {
    lifetime_markers(alloca).into_iter().for_each(Value::erase);
}

/// A marker on a phi of variables may stand for any of them, and so for the whole area.
fn drop_unclear_lifetimes(function: Value) {
    let mut markers = function.calls();
    markers.retain(|call| call.callee_name().starts_with("llvm.lifetime."));
    let is_clear =
        |marker: &Value| marker.arguments().into_iter().any(|it| origin(it).is(Opcode::Alloca));
    if !markers.iter().all(is_clear) {
        markers.into_iter().for_each(Value::erase);
    }
}

fn is_end(marker: Value) -> bool {
    marker.callee_name().starts_with("llvm.lifetime.end")
}

/// For each variable whose lifetime is marked, a span of the function's instructions that holds all of it.
struct Scopes(FxHashMap<Value, (usize, usize)>);

impl Scopes {
    fn new(function: Value, variables: &[Variable]) -> Self {
        let marked = variables.iter().map(|it| (it.alloca, lifetime_markers(it.alloca)));
        let marked: Vec<_> =
            marked.filter(|(_, markers)| markers.iter().any(|&it| !is_end(it))).collect();
        // After a second return, a variable that seemed dead is in use again.
        if marked.len() < 2 || function.calls().into_iter().any(returns_twice) {
            return Self(FxHashMap::default());
        }
        let cfg = Cfg::new(function);
        let places: FxHashMap<_, _> = cfg.instructions().into_iter().zip(0_usize..).collect();
        let span = |markers: &[Value]| {
            let mut ends = FxHashMap::<usize, Vec<usize>>::default();
            let mut pending = Vec::new();
            for &marker in markers {
                let (block, place) = (cfg.number(marker.block())?, places[&marker]);
                if is_end(marker) {
                    ends.entry(block).or_default().push(place)
                } else {
                    pending.push((block, place))
                }
            }
            let (mut span, mut seen) = ((usize::MAX, 0), FxHashSet::default());
            while let Some((block, start)) = pending.pop() {
                let end = ends
                    .get(&block)
                    .and_then(|ends| ends.iter().copied().filter(|&end| end >= start).min());
                span = (
                    span.0.min(start),
                    span.1.max(end.unwrap_or(places[&cfg.blocks[block].terminator()])),
                );
                let later = cfg.successors[block]
                    .iter()
                    .filter(|&&next| end.is_none() && seen.insert(next));
                pending.extend(later.map(|&next| (next, places[&cfg.blocks[next].start()])));
                (seen.len() <= SCOPE_LIMIT).then_some(())?;
            }
            // An end that no start leads to still clears the place.
            let last_end = ends.values().flatten();
            Some(last_end.fold(span, |(first, last), &end| (first.min(end), last.max(end))))
        };
        Self(
            marked.iter().filter_map(|(alloca, markers)| Some((*alloca, span(markers)?))).collect(),
        )
    }

    /// A cell for each of `group`, shared where scopes do not meet, and the number of cells.
    fn share(&self, group: &[Variable]) -> (Vec<u64>, u64) {
        let scope =
            |index: usize| self.0.get(&group[index].alloca).copied().unwrap_or((0, usize::MAX));
        let mut order: Vec<_> = (0..group.len()).collect();
        order.sort_by_key(|&index| scope(index));
        let (mut cells, mut in_use) =
            (vec![0; group.len()], BinaryHeap::<Reverse<(usize, u64)>>::new());
        for index in order {
            let (start, end) = scope(index);
            let is_free = in_use.peek().is_some_and(|earliest| earliest.0.0 < start);
            let freed = is_free.then(|| in_use.pop()).flatten();
            cells[index] = freed.map_or(in_use.len() as u64, |Reverse((_, cell))| cell);
            in_use.push(Reverse((end, cells[index])));
        }
        (cells, in_use.len() as u64)
    }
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
