//! Refuses an address that is held as an integer across a safepoint and then made a reference again.
//!
//! A tagged immediate may take the same path, and no analysis can always tell it from an address.
//! So this refuses only on evidence of an address. What it lets through is made sound, by
//! [`super::casts`] or by pinning.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::analysis::addresses::{Addresses, cast_from, cast_to_reference};
use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::is_allocation;
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::pointers::{accesses, derivations, origin, origin_and_offset, variable_type};
use crate::analysis::runs::has_roots;
use crate::job::Job;
use crate::llvm::{Layout, Opcode, Type, Value};
use crate::refusal::Refusal;
use crate::strategy;

/// What has happened to an address since it was cast.
#[derive(Clone, Copy)]
struct History {
    safepoint: Option<Value>,
    is_of_new_object: bool,
    change: Change,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    XorWith(Value),
    Other,
}

pub fn refuse(job: &Job) -> Result<()> {
    if job.keeps_variables {
        return Ok(());
    }
    let (safepoints, layout) = (Safepoints::new(job.module), job.module.layout());
    let functions = strategy::statepoint_functions(job.module);
    functions.into_iter().try_for_each(|function| refuse_in(function, &safepoints, layout))
}

fn refuse_in(function: Value, safepoints: &Safepoints, layout: Layout) -> Result<()> {
    let cfg = Cfg::new(function);
    let instructions = cfg.instructions();
    if !instructions.iter().any(|&value| cast_to_reference(value).is_some()) {
        return Ok(());
    }
    let reloads = reloaded_addresses(&instructions, layout);
    let addresses = Addresses::with_sources(&instructions, reloads.keys().copied().collect());
    let crossings = Crossings::new(&cfg, |call| safepoints.contains(call));
    let mut histories: FxHashMap<Value, History> = FxHashMap::default();
    // The second round follows back edges.
    for value in addresses.members().chain(addresses.members()) {
        let arrive = |input: Value, after: Value| {
            let history = *histories.get(&input)?;
            Some(History {
                safepoint: history.safepoint.or_else(|| crossings.between(after, &[value])),
                ..history
            })
        };
        let history = if let Some(reference) = cast_from(value) {
            Some(History {
                safepoint: None,
                is_of_new_object: is_allocation(origin(reference)),
                change: Change::None,
            })
        } else if let Some(store) = reloads.get(&value) {
            arrive(store.operand(0), *store)
        } else {
            let arrivals =
                addresses.inputs(value).into_iter().filter_map(|input| arrive(input, input));
            arrivals
                .max_by_key(|history| history.safepoint.is_some())
                .map(|history| History { change: changed(history.change, value), ..history })
        };
        histories.extend(history.map(|history| (value, history)));
    }

    for &cast in &instructions {
        let Some((integer, history)) =
            cast_to_reference(cast).and_then(|integer| Some((integer, histories.get(&integer)?)))
        else {
            continue;
        };
        let is_address =
            history.is_of_new_object || history.change == Change::None || is_dereferenced(cast);
        if is_address
            && let Some(safepoint) =
                history.safepoint.or_else(|| crossings.between(integer, &[cast]))
        {
            let callee =
                safepoint.called_function().map_or("an indirect call".to_owned(), |callee| {
                    format!("the call of `{}`", callee.name())
                });
            let line = safepoint
                .source_line()
                .map(|(_, line)| format!(" on line {line}"))
                .unwrap_or_default();
            let problem = format!(
                "an integer is turned back into a reference across a safepoint: its object may move or die during {callee}{line}"
            );
            let cure = "keep the reference itself across the call, and cast it afterwards; or hold it with rootle_handle_new or rootle_pin";
            return Err(Refusal::new(cast, problem, cure).into());
        }
    }
    Ok(())
}

fn changed(before: Change, operation: Value) -> Change {
    let key = operation.is(Opcode::Xor).then(|| operation.operand(1));
    match (before, key) {
        (Change::None, Some(key)) => Change::XorWith(key),
        (Change::XorWith(first), Some(second)) if first == second => Change::None,
        _ => Change::Other,
    }
}

/// Whether a reference is used as an address, with no look at its tags.
fn is_dereferenced(reference: Value) -> bool {
    !accesses(reference).is_empty()
        && reference.users().into_iter().all(|user| cast_from(user).is_none())
}

/// The loads from integer variables in memory, each with the last store of an address before it.
fn reloaded_addresses(instructions: &[Value], layout: Layout) -> FxHashMap<Value, Value> {
    let addresses = Addresses::new(instructions);
    let (mut stores, mut reloads, mut rooted) =
        (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    for &access in instructions {
        let Some((pointer, value)) =
            access.memory_access().filter(|(_, value)| value.ty() == Type::word())
        else {
            continue;
        };
        let variable = origin(pointer);
        let key = (variable, origin_and_offset(pointer, layout).1);
        if access.is(Opcode::Load) {
            reloads.extend(stores.get(&key).map(|&store| (access, store)));
        } else if access.is(Opcode::Store)
            && addresses.contains(value)
            && !*rooted.entry(variable).or_insert_with(|| may_be_root(variable, layout))
        {
            stores.insert(key, access);
        }
    }
    reloads
}

fn may_be_root(variable: Value, layout: Layout) -> bool {
    let is_registered = || {
        derivations(variable)
            .into_iter()
            .flat_map(Value::users)
            .any(|user| user.callee_name() == "rootle_add_root")
    };
    variable_type(variable).is_none_or(|ty| has_roots(ty, layout) || is_registered())
}
