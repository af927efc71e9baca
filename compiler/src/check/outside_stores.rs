//! References that are stored through a plain pointer, in memory that is no root.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Report, Rule, Subject, named};
use crate::analysis::pointers::{
    accesses, derivations, origin, origin_and_offset, parameter_index, variable_type,
};
use crate::analysis::provenance::is_reference;
use crate::analysis::writes;
use crate::llvm::{Layout, Opcode, Type, Value, ValueKind};

/// A search that meets more pointers than this stops with what it has.
const SEARCH_LIMIT: usize = 256;
const EXCEPTION: &str = "__cxa_allocate_exception";
/// The names of the functions that return new memory begin with one of these.
const ALLOCATORS: [&str; 7] =
    ["malloc", "calloc", "realloc", "aligned_alloc", "_Znw", "_Zna", EXCEPTION];

static OUTSIDE_STORE: Rule = Rule::error(
    "outside-store",
    "the collector does not look there, so the object may move or die",
    "keep a handle there, pass the word to rootle_add_root, or follow the write with rootle_remember_range, as `rootle cc` does",
);

pub fn check(subject: &Subject, report: &mut Report) {
    let module = subject.module;
    let (layout, mut answers) = (module.layout(), FxHashMap::default());
    let mut memory_at = |pointer: Value| -> Vec<Value> {
        let search = || Search { layout, seen: FxHashSet::default() }.memory_at(pointer);
        answers.entry(origin(pointer)).or_insert_with(search).clone()
    };
    let registrations =
        ["rootle_add_root", "rootle_remember_range"].map(|name| module.calls_of(name));
    let pointers =
        registrations.iter().flatten().filter_map(|call| call.arguments().first().copied());
    let registered: FxHashSet<_> = pointers.flat_map(&mut memory_at).collect();

    for write in module.definitions().into_iter().flat_map(Value::instructions) {
        let Some(address) = address_given_reference(write) else { continue };
        // Other rules judge a store straight into a variable.
        if address.ty() != Type::pointer()
            || (!write.is_call() && variable_type(origin(address)).is_some())
        {
            continue;
        }
        let is_lost = |memory: &Value| !registered.contains(memory) && !may_be_root(*memory);
        if let Some(memory) = memory_at(address).into_iter().find(is_lost) {
            report.add(&OUTSIDE_STORE, || {
                let place = match memory.callee_name().as_str() {
                    "" => named("buffer", memory),
                    EXCEPTION => "a C++ exception".to_owned(),
                    allocator => format!("memory from `{allocator}`"),
                };
                subject.finding(
                    write,
                    format!("a reference is stored in {place}"),
                    &[memory, write],
                )
            });
        }
    }
}

/// Where `write` puts a reference.
fn address_given_reference(write: Value) -> Option<Value> {
    if let Some((address, value)) = write.memory_access() {
        return (value != write && is_reference(value)).then_some(address);
    }
    let arguments = write.is_call().then(|| write.arguments())?;
    let is_typed =
        |pointer: &Value| variable_type(origin(*pointer)).is_some_and(Type::holds_references);
    if let Some(copies) = writes::copies(write) {
        let address = copies.first()?.address;
        return arguments.iter().any(|it| *it != address && is_typed(it)).then_some(address);
    }
    // A constructor that is not visible is taken to keep the references that it is given.
    let (object, rest) = arguments.split_first()?;
    let is_given = rest.iter().any(|argument| is_reference(*argument) || is_typed(argument));
    (origin(*object).callee_name() == EXCEPTION && is_given).then_some(*object)
}

/// Other rules judge a variable whose type has references, and a bundle may list any.
fn may_be_root(memory: Value) -> bool {
    let is_listed = |pointer: Value| {
        let lists =
            |user: &Value| user.bundles().iter().any(|bundle| bundle.values.contains(&pointer));
        pointer.users().iter().filter(|user| user.is_call()).any(lists)
    };
    variable_type(memory).is_some_and(Type::holds_references)
        || derivations(memory).into_iter().any(is_listed)
}

/// Finds memory that a pointer can point into. It may miss some: a finding needs only one.
struct Search {
    layout: Layout,
    seen: FxHashSet<Value>,
}

impl Search {
    /// Variables, and calls of allocators.
    fn memory_at(&mut self, pointer: Value) -> Vec<Value> {
        let pointer = origin(pointer);
        if self.seen.len() > SEARCH_LIMIT || !self.seen.insert(pointer) {
            return Vec::new();
        }
        let callee = pointer.callee_name();
        let defined = pointer
            .is_call()
            .then(|| pointer.called_function())
            .flatten()
            .filter(|it| !it.is_declaration());
        let is_allocated =
            defined.is_none() && ALLOCATORS.iter().any(|name| callee.starts_with(name));
        if is_allocated || variable_type(pointer).is_some() {
            // The same memory may hold a cursor and be what the cursor points into.
            self.seen.remove(&pointer);
            return vec![pointer];
        }
        let earlier: Vec<_> = match pointer.opcode() {
            Opcode::Phi | Opcode::Select => pointer.operands().collect(),
            Opcode::Load => self.stored_at(pointer.operand(0)),
            _ if pointer.kind() == ValueKind::Argument => {
                let (index, calls) = (parameter_index(pointer), pointer.function().callers());
                calls.iter().filter_map(|call| call.arguments().get(index).copied()).collect()
            }
            _ => {
                let exits =
                    defined.into_iter().flat_map(Value::blocks).map(|block| block.terminator());
                exits.filter(|exit| exit.is(Opcode::Return)).map(|exit| exit.operand(0)).collect()
            }
        };
        let pointers = earlier.into_iter().filter(|it| it.ty() == Type::pointer());
        pointers.flat_map(|it| self.memory_at(it)).collect()
    }

    /// What the module puts at the same offset of the memory that `address` points into.
    fn stored_at(&mut self, address: Value) -> Vec<Value> {
        let (layout, mut values) = (self.layout, Vec::new());
        let offset = |address| origin_and_offset(address, layout).1;
        for memory in self.memory_at(address) {
            let stores = accesses(memory).into_iter().filter(|it| it.is(Opcode::Store));
            let stores = stores.filter(|store| offset(store.operand(1)) == offset(address));
            values.extend(stores.map(|store| store.operand(0)));
            let is_global = memory.kind() == ValueKind::GlobalVariable;
            values.extend(is_global.then(|| memory.initializer()).flatten());
        }
        values
    }
}
