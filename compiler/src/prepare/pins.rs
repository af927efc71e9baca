//! Pins an object from the cast of its reference to a plain pointer until that function returns.
//!
//! When a cast runs again, its earlier object stays pinned only if its pointer may still be in use.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::variables;
use crate::analysis::addresses::cast_from;
use crate::analysis::callee::has_second_return;
use crate::analysis::cfg::Cfg;
use crate::analysis::library;
use crate::analysis::pointees::Pointees;
use crate::analysis::pointer_fate::Fate;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, TailKind, Type, Value};
use crate::refusal::Refusal;
use crate::remark::Topic;
use crate::{markers, strategy, support};

/// A pointer that needs a slot, and whether its earlier values need a list too.
type Pin = (Value, bool);

pub fn add(job: &Job) -> Result<()> {
    let functions = strategy::statepoint_functions(job.module);
    let casts = functions.iter().flat_map(|it| it.instructions()).filter_map(plain_pointer_made_by);
    // Each pointer, and whether it surely points into the heap.
    let mut pending: Vec<_> = casts.map(|cast| (cast, true)).collect();
    let pointees = Pointees::new(job.options.whole_program);
    let mut pins = FxHashMap::<Value, Vec<Pin>>::default();
    let (mut loops, mut returning, mut holders) =
        (FxHashMap::default(), FxHashSet::default(), Vec::new());
    while let Some((pointer, is_sure)) = pending.pop() {
        let (function, fate) = (pointer.function(), Fate::of(pointer, &pointees));
        if is_sure && !job.keeps_variables {
            refuse_ended_pin(&fate, job.options.whole_program)?;
        }
        // An accessor that returns the plain pointer hands the pin on to its callers.
        let is_sure = is_sure && fate.exit.is_some();
        if fate.may_be_returned && returning.insert((function, is_sure)) {
            pending.extend(receiving_calls(function).map(|call| (call, is_sure)));
        }
        let (cfg, repeated, has_setjmp) = loops.entry(function).or_insert_with(|| {
            let cfg = Cfg::new(function);
            let repeated = cfg.repeated_blocks();
            (cfg, repeated, has_second_return(function))
        });
        // `longjmp` closes loops that the graph does not show.
        let is_repeated = *has_setjmp || repeated.contains(&pointer.block());
        pins.entry(function).or_default().push((pointer, is_repeated && fate.is_kept));
        if !pointer.is_call() {
            job.remarks.add(Topic::Pins, pointer, extent(is_repeated && fate.is_kept, is_sure));
        }
        // A caller's variable outlives the pin, and takes it over.
        let is_handed_out = fate.variables.iter().any(|variable| variable.function() != function);
        if (is_repeated && !fate.is_kept) || is_handed_out {
            // But for `longjmp`, only a phi that comes before the cast can be live when it runs again.
            let is_earlier =
                |phi: &Value| *has_setjmp || cfg.number(phi.block()) <= cfg.number(pointer.block());
            for copy in fate.phis.into_iter().filter(is_earlier).chain(fate.reloads) {
                pins.entry(copy.function()).or_default().push((copy, false));
            }
            holders.extend(fate.variables);
        }
    }
    let mut seen = FxHashSet::default();
    holders.retain(|&holder| seen.insert(holder));
    holders.into_iter().for_each(|it| variables::keep_current(job.module, markers::EXPOSED, it));
    for function in functions {
        if let Some(pins) = pins.remove(&function) {
            pin_in(job.module, function, pins);
        }
    }
    Ok(())
}

fn extent(keeps_all: bool, is_returned: bool) -> &'static str {
    if keeps_all {
        "a cast to a plain pointer in a loop pins every object that it meets until the function returns, since the pointer cannot be followed"
    } else if is_returned {
        "a cast to a plain pointer pins the object until the function's caller returns"
    } else {
        "a cast to a plain pointer pins the object until the function returns"
    }
}

/// The plain pointer into the heap that `instruction` makes. One that the C library will make from
/// a reference is made explicit.
fn plain_pointer_made_by(instruction: Value) -> Option<Value> {
    let is_plain = instruction.ty().scalar() == Type::pointer();
    match instruction.opcode() {
        Opcode::AddrSpaceCast if instruction.is_used() => {
            instruction.operand(0).ty().scalar().is_reference().then_some(instruction)
        }
        Opcode::IntToPtr if is_plain => {
            is_from_reference(instruction.operand(0)).then_some(instruction)
        }
        Opcode::Call | Opcode::Invoke => {
            let reference = library::argument_pointed_into(instruction)
                .filter(|argument| argument.ty().is_reference() && !argument.is_constant())?;
            let cast = Builder::before(instruction).cast(
                Opcode::AddrSpaceCast,
                reference,
                Type::pointer(),
            );
            instruction.pass_instead(reference, cast);
            Some(cast)
        }
        _ => None,
    }
}

/// `(void *)(uintptr_t)reference`, perhaps less its tags, is C++'s way to write the cast.
fn is_from_reference(mut integer: Value) -> bool {
    while matches!(integer.opcode(), Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or) {
        integer = integer.operand(0);
    }
    cast_from(integer).is_some()
}

/// The calls that get a function's result: its own, and those of the runtime that run it.
fn receiving_calls(function: Value) -> impl Iterator<Item = Value> {
    function.users().into_iter().filter(move |&call| {
        call.is_call()
            && (call.callee() == function || is_of_runtime(call))
            && call.ty().contains(&|part| part == Type::pointer())
            && call.tail_kind() != TailKind::MustTail
            && strategy::uses_statepoints(call.function())
    })
}

fn is_of_runtime(call: Value) -> bool {
    call.callee_name().starts_with("rootle_")
}

fn refuse_ended_pin(fate: &Fate, whole_program: bool) -> Result<()> {
    if let Some(call) = fate.tail_call {
        let problem = "a reference cast to a plain pointer is passed by a `musttail` call, which ends its pin";
        let cure = "pass the reference itself, and cast it in the callee";
        return Err(Refusal::new(call, problem, cure).into());
    }
    let Some(exit) = fate.exit else { return Ok(()) };
    let function = exit.function();
    let linkage = function.linkage();
    let is_exported = !linkage.is_local() && !linkage.is_copied() && !whole_program;
    let is_followed = |user: &Value| {
        user.is_call() && (!user.arguments().contains(&function) || is_of_runtime(*user))
    };
    let pins_by_hand = function.calls().iter().any(|call| call.callee_name() == "rootle_pin");
    if pins_by_hand || (!is_exported && function.users().iter().all(is_followed)) {
        return Ok(());
    }
    let problem = "a reference cast to a plain pointer is returned after its pin has ended, to callers that cannot be seen";
    let cure = "return the reference itself, or the result of rootle_pin; or make the function static, and call it directly";
    Err(Refusal::new(exit, problem, cure).into())
}

fn pin_in(module: &Module, function: Value, mut pins: Vec<Pin>) {
    let mut seen = FxHashSet::default();
    pins.sort_by_key(|&(_, needs_list)| !needs_list);
    pins.retain(|&(pointer, _)| !pointer.is(Opcode::CallBr) && seen.insert(pointer));
    // This replaces phis, so those are stored first.
    let (phis, others): (Vec<_>, Vec<_>) = pins.into_iter().partition(|pin| pin.0.is(Opcode::Phi));
    let list_type = Type::structure(&[Type::pointer(), Type::word(), Type::word()]);
    let (mut list, mut released) = (None, Vec::new());
    for (pointer, needs_list) in phis.into_iter().chain(others) {
        let builder = Builder::after(pointer.with_own_normal_edge());
        let parts = if needs_list { plain_pointers_in(&builder, pointer) } else { vec![pointer] };
        for part in parts {
            let slot = markers::new_pin_slot(module, function, part.ty());
            released.push(slot);
            if !needs_list {
                builder.store(part, slot).set_volatile();
                continue;
            }
            let list = *list.get_or_insert_with(|| {
                let list = markers::new_pin_slot(module, function, list_type);
                markers::mark_variable(module, markers::PIN_LIST, list);
                released.push(list);
                list
            });
            support::call(
                module,
                &builder,
                "rootle.pin_another",
                Type::void(),
                &[list, slot, part],
            );
        }
    }
    // Once the function is inlined, its slots outlive it.
    for block in function.blocks().into_iter().filter(|block| block.terminator().is(Opcode::Return))
    {
        if block.instructions().iter().all(|call| call.tail_kind() != TailKind::MustTail) {
            let builder = Builder::before(block.terminator());
            released
                .iter()
                .for_each(|&slot| builder.store(slot.allocated_type().zero(), slot).set_volatile());
        }
    }
}

fn plain_pointers_in(builder: &Builder, value: Value) -> Vec<Value> {
    let ty = value.ty();
    match ty {
        _ if !ty.contains(&|part| part == Type::pointer()) => Vec::new(),
        _ if ty.is_vector() => (0..ty.length()).map(|lane| builder.lane(value, lane)).collect(),
        _ if ty.is_aggregate() => (0..ty.members().len())
            .flat_map(|index| plain_pointers_in(builder, builder.extract(value, index)))
            .collect(),
        _ => vec![value],
    }
}
