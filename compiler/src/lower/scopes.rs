//! Where variables are alive, as their lifetime markers tell, so that those which never meet can share a place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::callee::has_second_return;
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::{derivations, origin};
use crate::llvm::{Opcode, Value};

/// A variable whose scope has more blocks than this shares its place with no other.
const SCOPE_LIMIT: usize = 256;

pub fn lifetime_markers(alloca: Value) -> Vec<Value> {
    let users = derivations(alloca).into_iter().flat_map(Value::users);
    users.filter(|user| user.callee_name().starts_with("llvm.lifetime.")).collect()
}

/// Makes a variable live throughout its function, so that it shares its place with no other.
pub fn drop_lifetime(alloca: Value) {
    lifetime_markers(alloca).into_iter().for_each(Value::erase);
}

/// A marker on a phi of variables may stand for any of them, and so for the whole area.
pub fn drop_unclear_lifetimes(function: Value) {
    let mut markers = function.calls();
    markers.retain(|call| call.callee_name().starts_with("llvm.lifetime."));
    let is_clear =
        |marker: &Value| marker.arguments().into_iter().any(|it| origin(it).is(Opcode::Alloca));
    if !markers.iter().all(is_clear) {
        markers.into_iter().for_each(Value::erase);
    }
}

pub fn is_end(marker: Value) -> bool {
    marker.callee_name().starts_with("llvm.lifetime.end")
}

/// For each variable whose lifetime is marked, a span of the function's instructions that holds all of it.
pub struct Scopes(FxHashMap<Value, (usize, usize)>);

impl Scopes {
    pub fn new(function: Value, allocas: &[Value]) -> Self {
        let marked = allocas.iter().map(|&alloca| (alloca, lifetime_markers(alloca)));
        let marked: Vec<_> =
            marked.filter(|(_, markers)| markers.iter().any(|&it| !is_end(it))).collect();
        // After a second return, a variable that seemed dead is in use again.
        if marked.len() < 2 || has_second_return(function) {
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
    pub fn share(&self, group: &[Value]) -> (Vec<u64>, u64) {
        let scope = |index: usize| self.0.get(&group[index]).copied().unwrap_or((0, usize::MAX));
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
