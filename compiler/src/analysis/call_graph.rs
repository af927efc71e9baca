//! Which functions may call which.

use rustc_hash::{FxHashMap, FxHashSet};

use super::callee::Callee;
use super::graph;
use crate::llvm::{Module, Value};

/// The defined functions for which `test` holds, and all that call them directly or not.
pub fn with_callers(module: &Module, test: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let mut pending: Vec<_> =
        module.definitions().into_iter().filter(|&function| test(function)).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        pending.extend(
            function
                .callers()
                .into_iter()
                .map(Value::function)
                .filter(|&caller| found.insert(caller)),
        );
    }
    found
}

/// Tells which calls a collection can happen in.
pub struct Safepoints {
    collecting: FxHashSet<Value>,
    is_ignored: fn(Value) -> bool,
}

impl Safepoints {
    pub fn new(module: &Module) -> Self {
        Self::ignoring(module, |_| false)
    }

    /// As if the calls of unknown code that `is_ignored` accepts were not there.
    pub fn ignoring(module: &Module, is_ignored: fn(Value) -> bool) -> Self {
        let direct = Self { collecting: FxHashSet::default(), is_ignored };
        let collecting = with_callers(module, |function| {
            function.calls().into_iter().any(|call| direct.contains(call))
        });
        Self { collecting, is_ignored }
    }

    pub fn contains(&self, instruction: Value) -> bool {
        instruction.is_call()
            && match Callee::of(instruction) {
                Callee::Leaf => false,
                Callee::Defined(function) => self.are_in(function),
                Callee::Unknown => !(self.is_ignored)(instruction),
            }
    }

    pub fn are_in(&self, function: Value) -> bool {
        self.collecting.contains(&function)
    }
}

/// Whether code outside the module may call `function`, after the program has started.
/// `whole_program`: no other code that is linked knows its name.
pub fn is_entry_point(function: Value, whole_program: bool) -> bool {
    let is_address_taken = || {
        function.users().iter().any(|user| !user.is_call() || user.arguments().contains(&function))
    };
    (!function.linkage().is_local() && !whole_program && function.name() != "main")
        || is_address_taken()
}

/// The groups of functions that may call one another in a cycle, counting cycles through unknown code.
pub struct Recursion {
    /// Callees come before their callers, except within a group.
    pub bottom_up: Vec<Value>,
    groups: FxHashMap<Callee, usize>,
}

impl Recursion {
    pub fn new(module: &Module, whole_program: bool) -> Self {
        let functions = module.definitions();
        let nodes: Vec<_> =
            functions.iter().copied().map(Callee::Defined).chain([Callee::Unknown]).collect();
        let numbers: FxHashMap<_, _> = nodes.iter().copied().zip(0..).collect();
        let callees = |function: &Value| {
            function
                .calls()
                .into_iter()
                .filter_map(|call| numbers.get(&destination(call)).copied())
                .collect()
        };
        let mut edges: graph::Edges = functions.iter().map(callees).collect();
        let is_entry = |function: Value| {
            !function.is_exact_definition() || is_entry_point(function, whole_program)
        };
        edges.push((0..functions.len()).filter(|&number| is_entry(functions[number])).collect());

        let components = graph::components(&edges);
        let members = components
            .iter()
            .enumerate()
            .flat_map(|(group, members)| members.iter().map(move |&member| (member, group)));
        Self {
            bottom_up: members
                .clone()
                .filter_map(|(member, _)| functions.get(member).copied())
                .collect(),
            groups: members.map(|(member, group)| (nodes[member], group)).collect(),
        }
    }

    /// Whether `call` may lead back to the function that makes it.
    pub fn includes(&self, call: Value) -> bool {
        self.groups.get(&destination(call)) == self.groups.get(&Callee::Defined(call.function()))
    }
}

/// The runtime does not call back in a cycle, except for the few functions that are given code to run.
fn destination(call: Value) -> Callee {
    let name = call.callee_name();
    let runs_code =
        matches!(name.as_str(), "rootle_blocking" | "rootle_callback" | "rootle_with_stack");
    match Callee::of(call) {
        Callee::Unknown
            if (name.starts_with("rootle_") || name.starts_with("rootle.")) && !runs_code =>
        {
            Callee::Leaf
        }
        callee => callee,
    }
}
