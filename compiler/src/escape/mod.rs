//! Keeps objects that do not escape off the heap.
//!
//! After LLVM has inlined, the words of such an object become variables. One that escapes only on
//! some paths is made on those. One that is only lent to the module's functions gets a place in the frame.
//!
//! | module | job |
//! |---|---|
//! | `shape` | which allocations may go, and which of their words are references |
//! | `names`, `uses` | the pointers to them, and what is done with each |
//! | `life` | where an object is still needed |
//! | `plan` | which objects become variables, and where they must be made after all |
//! | `seldom` | the code in which that would save nothing |
//! | `calm` | the places where a new safepoint does no harm |
//! | `bulk`, `fields`, `dissolve` | the rewrite |
//! | `holds` | what an object that has gone still keeps alive |
//! | `closures` | direct calls of a new closure's code |
//! | `lending`, `frame_objects` | objects in the frame |
//! | `reasons` | the words of remarks |

mod bulk;
mod calm;
mod closures;
mod dissolve;
mod fields;
pub mod frame_objects;
pub mod holds;
mod lending;
mod life;
mod names;
mod plan;
mod reasons;
mod seldom;
mod shape;
mod uses;

use std::cell::LazyCell;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::names::Names;
use self::plan::{Facts, Plan};
use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::{has_second_return, is_allocation};
use crate::analysis::provenance::Provenance;
use crate::job::Job;
use crate::llvm::{Module, Place, Value};
use crate::strategy;

/// Each round uncovers the objects that only the last round's held.
const MOST_ROUNDS: usize = 8;
/// Each time that LLVM optimises again, it may inline closures whose code has become known.
const MOST_OPTIMISATIONS: usize = 4;
/// Enough to turn the variables into registers, and to fold the tests of whether an object is made.
const TIDY: &str = "function(sroa<modify-cfg>,sccp,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,simplifycfg)";

/// Marks a function in which something has changed since LLVM last optimised it.
const CHANGED: &str = "rootle-changed";
/// Marks a function that has `optnone` only for the length of one pipeline.
const RESTING: &str = "rootle-resting";

/// An allocation whose result the program never looks at is there for its effect on the collector.
pub fn keep_ignored(job: &Job) -> Result<()> {
    let calls = job.module.calls_of("rootle_alloc").into_iter();
    calls.filter(|&call| is_allocation(call) && !call.is_used()).for_each(shape::keep);
    Ok(())
}

pub fn remove_allocations(job: &Job) -> Result<()> {
    let module = job.module;
    let mut functions = candidates(job);
    for _ in 0..MOST_OPTIMISATIONS {
        for _ in 0..MOST_ROUNDS {
            functions = run_round(job, functions);
            if functions.is_empty() {
                break;
            }
            let tidied: FxHashSet<_> = functions.iter().copied().collect();
            run_on(job, TIDY, |function| tidied.contains(&function))?;
        }
        if !module.functions().iter().any(|function| function.has_flag(CHANGED)) {
            break;
        }
        holds::thin_out(module);
        run_on(job, &job.pipeline(), |function| function.has_flag(CHANGED))?;
        functions = candidates(job);
        functions.retain(|function| function.has_flag(CHANGED));
        remove_flag(module, CHANGED);
    }
    Ok(())
}

fn allocating_functions(module: &Module) -> Vec<Value> {
    let allocating: FxHashSet<_> =
        module.calls_of("rootle_alloc").into_iter().map(Value::function).collect();
    module.definitions().into_iter().filter(|function| allocating.contains(function)).collect()
}

fn candidates(job: &Job) -> Vec<Value> {
    let mut functions = allocating_functions(job.module);
    functions.retain(|&function| obstacle(job, function).is_none());
    functions
}

/// Why all of a function's allocations must stay, if they must.
fn obstacle(job: &Job, function: Value) -> Option<&'static str> {
    if !job.options.escape_analysis {
        Some("escape analysis is off")
    } else if job.options.level == '0' || function.has_flag("optnone") {
        Some("the function is not optimised")
    } else if !strategy::uses_statepoints(function) {
        Some("the function uses the shadow stack")
    } else {
        // After `longjmp`, an object has its latest contents, and a register may not.
        has_second_return(function).then_some("the function calls `setjmp`")
    }
}

/// Returns those of `functions` in which another round may find more.
fn run_round(job: &Job, functions: Vec<Value>) -> Vec<Value> {
    let (module, whole_program) = (job.module, job.options.whole_program);
    let seldom = LazyCell::new(|| seldom::blocks(module));
    let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
    for function in functions {
        let Some(names) = Names::find(function, module.layout()) else { continue };
        if closures::call_directly(&names, &seldom) {
            // Its closures escape until LLVM has inlined those calls.
            function.add_flag(CHANGED);
        } else if closures::confirm_guesses(&names, module.layout()) {
            changed.push(function);
        } else {
            unchanged.push((function, names));
        }
    }
    let provenance = LazyCell::new(|| Provenance::new(module, whole_program));
    let safepoints = LazyCell::new(|| Safepoints::new(module));
    let may_call = |name| !whole_program || module.function(name).is_some();
    let facts = Facts {
        layout: module.layout(),
        provenance: &|| &provenance,
        safepoints: &|| &safepoints,
        seldom: &|| &seldom,
        has_trace_functions: may_call("rootle_layout_new"),
        has_ambiguous_layouts: may_call("rootle_layout_with_ambiguous"),
    };
    // All is planned before anything changes, since the facts describe the module as it is.
    let plan = |(function, names)| Some((function, Plan::new(names, &facts)?));
    for (function, plan) in unchanged.into_iter().filter_map(plan).collect::<Vec<_>>() {
        if !bulk::expand(module, &plan) {
            dissolve::rewrite(job, &plan);
        }
        changed.push(function);
    }
    changed.iter().for_each(|function| function.add_flag(CHANGED));
    changed
}

/// LLVM 19 cannot run a pipeline on chosen functions, but passes over those that have `optnone`.
fn run_on(job: &Job, passes: &str, is_chosen: impl Fn(Value) -> bool) -> Result<()> {
    for function in job.module.definitions() {
        if !is_chosen(function) && !function.has_flag("optnone") {
            function.add_flag("optnone");
            function.add_flag(RESTING);
        }
    }
    job.run_llvm(passes)?;
    for function in job.module.functions().into_iter().filter(|it| it.has_flag(RESTING)) {
        function.remove_attribute(Place::Function, "optnone");
    }
    remove_flag(job.module, RESTING);
    Ok(())
}

fn remove_flag(module: &Module, name: &str) {
    module.functions().into_iter().for_each(|it| it.remove_attribute(Place::Function, name));
}
