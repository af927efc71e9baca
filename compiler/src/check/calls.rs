//! What calls may do, seen through the statepoints that wrap them.

use libloading::Library;
use rustc_hash::{FxHashMap, FxHashSet};

use super::uses_statepoints;
use crate::analysis::callee::LEAF;
use crate::llvm::{Module, Place, TailKind, Value, ValueKind};

/// The operands of a statepoint are: ID, patch bytes, callee, argument count, flags, arguments.
const CALLEE: usize = 2;
const ARGUMENT_COUNT: usize = 3;
const FIRST_ARGUMENT: usize = 5;

/// The names of the runtime's functions that may collect begin with one of these.
const COLLECTING_RUNTIME: [&str; 10] = [
    "rootle_alloc",
    "rootle_blocking",
    "rootle_collect",
    "rootle_ephemeron_new",
    "rootle_fiber_switch",
    "rootle_poll",
    "rootle_run_finalizers",
    "rootle_visit_roots",
    "rootle_weak_new",
    "rootle_write_heap_snapshot",
];

/// `operator new`, `operator delete` and names reserved to the implementation.
const SYSTEM_PREFIXES: [&str; 3] = ["_Zn", "_Zd", "__"];

const COPIES: [&str; 3] = ["memcpy", "memmove", "mempcpy"];

pub struct Calls {
    pub is_rewritten: bool,
    /// The module takes the address of `memcpy` or one of its kin.
    pub may_copy_indirectly: bool,
    /// The declared functions that belong to the C library.
    library: FxHashSet<Value>,
    /// The defined functions that may lead to a collection.
    collecting: FxHashSet<Value>,
}

impl Calls {
    pub fn new(module: &Module) -> Self {
        let mut calls = Self {
            is_rewritten: !module.calls_of("llvm.experimental.gc.statepoint").is_empty(),
            may_copy_indirectly: COPIES
                .iter()
                .filter_map(|name| module.function(name))
                .any(is_passed_on),
            library: library_functions(module),
            collecting: FxHashSet::default(),
        };
        let (mut callers, mut pending) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
        for function in module.definitions() {
            for call in function.calls() {
                match target(call) {
                    Some(callee) if !callee.is_declaration() => {
                        callers.entry(callee).or_default().push(function);
                    }
                    _ if calls.may_collect(call) => pending.push(function),
                    _ => {}
                }
            }
        }
        while let Some(function) = pending.pop() {
            if calls.collecting.insert(function) {
                pending.extend(callers.remove(&function).unwrap_or_default());
            }
        }
        calls
    }

    /// Whether `instruction` is a statepoint, or before the rewrite, whether it will be one.
    pub fn is_safepoint(&self, instruction: Value) -> bool {
        if self.is_rewritten && uses_statepoints(instruction.function()) {
            // That is how a statepoint is marked once it has been undone.
            return instruction.is_statepoint()
                || (instruction.is_call() && instruction.has_flag("statepoint-id"));
        }
        instruction.is_call()
            && self.would_be_rewritten(instruction)
            && instruction.tail_kind() != TailKind::MustTail
            && self.may_collect(instruction)
    }

    pub fn would_be_rewritten(&self, call: Value) -> bool {
        let is_builtin = self.is_library_call(call) && !has_flag(call, "nobuiltin");
        !(has_flag(call, LEAF) || is_builtin || target(call).is_some_and(Value::is_intrinsic))
    }

    /// Unknown code may, unless the frontend says that it is a leaf.
    pub fn may_collect(&self, call: Value) -> bool {
        match target(call) {
            Some(callee) if !callee.is_declaration() => self.collecting.contains(&callee),
            Some(callee) if callee.name().starts_with("rootle_") => {
                COLLECTING_RUNTIME.iter().any(|prefix| callee.name().starts_with(prefix))
            }
            Some(callee) if callee.is_intrinsic() || self.library.contains(&callee) => false,
            _ => call.callee().kind() != ValueKind::InlineAssembly && !has_flag(call, LEAF),
        }
    }

    pub fn collects(&self, function: Value) -> bool {
        self.collecting.contains(&function)
    }

    pub fn is_library_call(&self, call: Value) -> bool {
        target(call).is_some_and(|callee| self.library.contains(&callee))
    }
}

/// LLVM's C API does not give its list of library functions, so this asks the C library itself.
fn library_functions(module: &Module) -> FxHashSet<Value> {
    // SAFETY: libm has no initialiser with effects. A search of it covers libc too.
    let library = unsafe { Library::new("libm.so.6") };
    let is_in_library = |function: &Value| {
        let name = function.name();
        // SAFETY: the symbol is never used.
        let defines =
            |library: &Library| unsafe { library.get::<*const u8>(name.as_bytes()) }.is_ok();
        SYSTEM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || library.as_ref().is_ok_and(defines)
    };
    module.functions().into_iter().filter(|it| it.is_declaration()).filter(is_in_library).collect()
}

fn is_passed_on(function: Value) -> bool {
    function.users().into_iter().any(|user| !user.is_call() || target(user) != Some(function))
}

pub fn has_flag(call: Value, name: &str) -> bool {
    call.call_attribute(Place::Function, name).is_some()
}

/// The function that a direct call, or a statepoint, really calls.
pub fn target(call: Value) -> Option<Value> {
    if call.is_statepoint() {
        return Some(call.operand(CALLEE)).filter(|callee| callee.kind() == ValueKind::Function);
    }
    call.called_function()
}

/// The name of [`target`], or nothing.
pub fn target_name(call: Value) -> String {
    target(call).map(Value::name).unwrap_or_default()
}

/// What the callee gets, each with the place of its attributes.
pub fn arguments(call: Value) -> Vec<(Value, Place)> {
    let all = call.arguments().into_iter().zip((0..).map(Place::Parameter));
    if !call.is_statepoint() {
        return all.collect();
    }
    let count = call.operand(ARGUMENT_COUNT).integer().unwrap_or(0);
    all.skip(FIRST_ARGUMENT).take(count as usize).collect()
}

/// Whether `value` is the result of one of the runtime's allocators.
pub fn is_allocation(value: Value) -> bool {
    let is_result = value.callee_name().starts_with("llvm.experimental.gc.result");
    target_name(if is_result { value.operand(0) } else { value }).starts_with("rootle_alloc")
}

pub fn describe(call: Value) -> String {
    target(call)
        .map_or("an indirect call".into(), |callee| format!("the call of `{}`", callee.name()))
}

/// An instruction as LLVM prints it. A statepoint, which fills several lines, shows only its callee.
pub fn excerpt(value: Value) -> String {
    if value.is_statepoint() {
        return format!("statepoint: {}", describe(value));
    }
    let text = value.to_string();
    text.split(", !").next().unwrap_or_default().to_owned()
}
