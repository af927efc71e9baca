//! Calls a new closure's code directly, behind a test that it still is its code.
//!
//! To LLVM any call may change any object, so it forgets which code a closure was given. Once the
//! direct call is inlined and the closure is in variables, the test folds and the indirect call goes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Name, Names, is_merge};
use super::uses::{Role, Use};
use crate::analysis::runs::WORD;
use crate::llvm::{
    Attribute, Block, Builder, Layout, Opcode, Place, Predicate, TailKind, Value, ValueKind,
};

/// The attribute of an indirect call that runs only if its callee is not the function named there.
const GUESSED: &str = "rootle-guessed";
/// Each may be inlined, so more would cost too much code.
const MOST_GUESSES: usize = 2;
/// How many values are looked at to find what a phi or select may be.
const MOST_SOURCES: usize = 16;

/// Guesses that an indirect call which is given a new object calls a function that was stored in it.
/// Returns whether it changed anything.
pub fn call_directly(names: &Names, seldom: &FxHashSet<Block>) -> bool {
    let mut code = vec![Vec::new(); names.all.len()];
    for (number, name) in names.all.iter().enumerate() {
        // To inline its code would not save a closure that is stored or returned.
        if name.uses.iter().any(|used| used.role == Role::Escape && !used.user.is_call()) {
            continue;
        }
        let stores = name.uses.iter().filter(|used| used.role == Role::Store);
        let stored = stores.flat_map(|store| sources(store.user.operand(0)).unwrap_or_default());
        let functions = stored.filter(|it| it.kind() == ValueKind::Function);
        for function in functions.take(MOST_SOURCES) {
            for holder in names.merges(number).map(|merge| merge.0).chain([number]) {
                if code[holder].len() < MOST_SOURCES && !code[holder].contains(&function) {
                    code[holder].push(function);
                }
            }
        }
    }
    let mut guesses = Vec::new();
    for call in names.positions.instructions() {
        let is_indirect = matches!(call.opcode(), Opcode::Call | Opcode::Invoke)
            && call.callee().kind() == ValueKind::Instruction
            && !call.has_flag(GUESSED)
            && !seldom.contains(&call.block());
        let passed = is_indirect.then(|| call.arguments()).into_iter().flatten();
        let closures = passed.filter_map(|argument| names.pointers.get(&argument));
        let mut functions = closures.map(|closure| {
            code[closure.name].iter().filter(|&&it| can_be_inlined(call, it)).collect::<Vec<_>>()
        });
        let functions = functions.find(|all| (1..=MOST_GUESSES).contains(&all.len()));
        guesses.extend(functions.into_iter().flatten().map(|&function| (call, function)));
    }
    guesses.iter().for_each(|&(call, function)| guess(call, function));
    !guesses.is_empty()
}

/// Folds the tests of each closure that escapes only where they fail: then it never does, and nothing
/// can change its code. This needs no place at which the closure could be made late.
pub fn confirm_guesses(names: &Names, layout: Layout) -> bool {
    let closures = names.all.iter().filter(|name| !is_merge(name.value));
    let known: Vec<_> = closures.filter_map(|name| loads_of_code(name, names, layout)).collect();
    for (function, loads) in &known {
        loads.iter().for_each(|load| load.replace_with(*function));
    }
    !known.is_empty()
}

fn loads_of_code(name: &Name, names: &Names, layout: Layout) -> Option<(Value, Vec<Value>)> {
    let with_role = |role| name.uses.iter().filter(move |used| used.role == role);
    let guessed = |used: &Use| {
        let call = Some(used.user).filter(|user| user.is_call())?;
        Some(call.attribute(Place::Function, GUESSED)?.as_text())
    };
    let symbol = guessed(with_role(Role::Escape).next()?)?;
    let is_code = |value: Value| value.kind() == ValueKind::Function && value.name() == symbol;
    let store = with_role(Role::Store).find(|store| is_code(store.user.operand(0)))?;
    let (function, slot) = (store.user.operand(0), names.pointers[&store.pointer].offset);
    let offset = |used: &Use| names.pointers[&used.pointer].offset;
    let overwrites = |other: &Use| {
        let bytes = layout.store_size(other.user.operand(0).ty()) as i64;
        other.user != store.user
            && offset(other) < slot + WORD as i64
            && slot < offset(other) + bytes
    };
    let reads_code = |load: &&Use| offset(load) == slot && load.user.ty() == function.ty();
    let loads: FxHashMap<_, _> =
        with_role(Role::Load).filter(reads_code).map(|load| (load.user, load.at)).collect();
    let is_never_run = |call: &Use| {
        let is_known = |source: &Value| *source == function || loads.contains_key(source);
        guessed(call).as_ref() == Some(&symbol)
            && sources(call.user.callee()).is_some_and(|all| all.iter().all(is_known))
    };
    let is_proven = store.at.block == name.at.block
        && loads.values().all(|&at| at > store.at)
        && !name.uses.iter().any(|used| matches!(used.role, Role::Bulk | Role::Merge))
        && !with_role(Role::Store).any(overwrites)
        && with_role(Role::Escape).all(is_never_run);
    (is_proven && !loads.is_empty()).then(|| (function, loads.into_keys().collect()))
}

/// All that `value` may be, through phis and selects. `None` if there are too many.
fn sources(value: Value) -> Option<Vec<Value>> {
    let (mut found, mut next) = (vec![value], 0);
    let is_choice = |value: Value| matches!(value.opcode(), Opcode::Phi | Opcode::Select);
    while let Some(&choice) = found.get(next) {
        next += 1;
        if !is_choice(choice) {
            continue;
        }
        for input in choice.operands().skip(usize::from(choice.is(Opcode::Select))) {
            found.extend((!found.contains(&input)).then_some(input));
            (found.len() <= MOST_SOURCES).then_some(())?;
        }
    }
    found.retain(|&it| !is_choice(it));
    Some(found)
}

fn can_be_inlined(call: Value, function: Value) -> bool {
    !function.is_declaration()
        && !function.has_flag("noinline")
        && !function.name().is_empty()
        && function.value_type() == call.signature()
        && function.function_convention() == call.convention()
        && function.ty() == call.callee().ty()
        && call.bundles().is_empty()
}

fn guess(call: Value, function: Value) {
    let block = call.with_own_normal_edge().block();
    let joined = match call.opcode() {
        Opcode::Invoke => Some(block.successors()[0]),
        _ if call.tail_kind() == TailKind::MustTail => None,
        _ => {
            block.split_before(call.next().expect("only a terminator ends a block"));
            Some(block)
        }
    };
    let indirect = call.block();
    let test = indirect.split_before(call);
    let direct = indirect.new_before();
    test.terminator().erase();
    let builder = Builder::at_end(test).located(call);
    builder.branch_if(builder.compare(Predicate::Eq, call.callee(), function), direct, indirect);

    let builder = Builder::at_end(direct).located(call);
    let copies: Vec<_> =
        indirect.instructions().into_iter().map(|it| builder.copy_of(it)).collect();
    let copy = copies[0];
    copy.set_operand(copy.operand_count() - 1, function);
    copy.remove_attribute(Place::Function, GUESSED);
    call.add_attribute(Place::Function, Attribute::text(GUESSED, &function.name()));
    copies[1..].iter().for_each(|rest| rest.replace_operand(call, copy));
    for phi in direct.successors().into_iter().flat_map(|next| next.phis()) {
        let (value, _) =
            phi.incoming().into_iter().find(|it| it.1 == indirect).expect("it has one");
        phi.add_incoming(value, direct);
    }
    if let Some(joined) = joined.filter(|_| call.is_used()) {
        let result = Builder::before(joined.start()).phi(call.ty());
        call.replace_uses_with(result);
        result.add_incoming(call, indirect);
        result.add_incoming(copy, direct);
    }
}
