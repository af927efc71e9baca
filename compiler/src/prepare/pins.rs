//! Pins an object from the cast of its reference to a plain pointer until that function returns.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::addresses::cast_from;
use crate::analysis::callee::{Callee, only_borrows, retains_arguments};
use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Module, Opcode, TailKind, Type, TypeKind, Value};
use crate::{Refusal, markers, strategy, support};

/// How many calls deep to look for a use that keeps a pointer, before supposing that one does.
const CALL_DEPTH: u32 = 3;

pub fn add(module: &Module) -> Result<()> {
    let functions = strategy::statepoint_functions(module);
    let mut pending: Vec<_> = functions
        .iter()
        .flat_map(|function| function.instructions())
        .flat_map(plain_pointers_made_by)
        .collect();
    let mut pins = FxHashMap::<Value, Vec<(Value, Fate)>>::default();
    let mut returning = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        let (function, fate) = (pointer.function(), Fate::of(pointer, 0));
        if let Some(call) = fate.tail_call {
            let problem = "a reference cast to a plain pointer is passed by a `musttail` call, which ends its pin";
            return Err(Refusal::new(
                call,
                problem,
                "pass the reference itself, and cast it in the callee",
            )
            .into());
        }
        // An accessor that returns the plain pointer hands the pin on to its callers.
        if fate.is_returned && returning.insert(function) {
            let takes_pin = |call: &Value| {
                call.ty() == Type::pointer()
                    && call.tail_kind() != TailKind::MustTail
                    && strategy::uses_statepoints(call.function())
            };
            pending.extend(function.callers().into_iter().filter(takes_pin));
        }
        pins.entry(function).or_default().push((pointer, fate));
    }
    for function in functions {
        if let Some(pins) = pins.get(&function) {
            pin_in(module, function, pins);
        }
    }
    Ok(())
}

/// The plain pointers into the heap that `instruction` makes. Those that the C library will make
/// from a reference are made explicit.
fn plain_pointers_made_by(instruction: Value) -> Vec<Value> {
    match instruction.opcode() {
        Opcode::AddrSpaceCast
            if instruction.operand(0).ty().scalar().is_reference() && instruction.is_used() =>
        {
            vec![instruction]
        }
        Opcode::IntToPtr
            if instruction.ty() == Type::pointer() && is_from_reference(instruction.operand(0)) =>
        {
            vec![instruction]
        }
        Opcode::Call | Opcode::Invoke if retains_arguments(instruction) => {
            let first = instruction
                .arguments()
                .into_iter()
                .take(if instruction.callee_name() == "bsearch" { 2 } else { 1 });
            let references =
                first.filter(|argument| argument.ty().is_reference() && !argument.is_constant());
            references
                .map(|reference| {
                    Builder::before(instruction).cast(
                        Opcode::AddrSpaceCast,
                        reference,
                        Type::pointer(),
                    )
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// `(void *)(uintptr_t)reference`, perhaps less its tags, is C++'s way to write the cast.
fn is_from_reference(mut integer: Value) -> bool {
    while matches!(integer.opcode(), Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or) {
        integer = integer.operand(0);
    }
    cast_from(integer).is_some()
}

/// Where a plain pointer goes.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// It may still be in use when the same cast runs again.
    is_kept: bool,
    is_returned: bool,
    tail_call: Option<Value>,
}

impl Fate {
    fn of(pointer: Value, depth: u32) -> Self {
        let mut fate = Self::default();
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                let is_derived = match user.opcode() {
                    Opcode::Load | Opcode::ICmp | Opcode::PtrToInt | Opcode::AddrSpaceCast => false,
                    Opcode::Gep | Opcode::Select | Opcode::InsertValue => true,
                    Opcode::Return => {
                        fate.is_returned = true;
                        false
                    }
                    Opcode::Store if user.operand(0) != pointer => false,
                    // A callee's own loops end before the cast runs again.
                    Opcode::Phi => {
                        fate.is_kept |= depth == 0;
                        true
                    }
                    Opcode::Call | Opcode::Invoke => {
                        fate.tail_call = fate
                            .tail_call
                            .or((user.tail_kind() == TailKind::MustTail).then_some(user));
                        let mut positions = user
                            .arguments()
                            .into_iter()
                            .enumerate()
                            .filter(|&(_, argument)| argument == pointer);
                        fate.is_kept |= positions.any(|(index, _)| keeps(user, index, depth));
                        user.ty().kind() == TypeKind::Pointer && !user.ty().is_reference()
                    }
                    _ => {
                        fate.is_kept = true;
                        false
                    }
                };
                if is_derived && seen.insert(user) {
                    pending.push(user);
                }
            }
        }
        fate
    }
}

fn keeps(call: Value, index: usize, depth: u32) -> bool {
    let is_printed = index >= call.signature().parameter_count()
        && ["printf", "scanf"].iter().any(|family| call.callee_name().contains(family));
    match Callee::of(call) {
        _ if only_borrows(call, index) || is_printed || call.callee_name() == "rootle_blocking" => {
            false
        }
        Callee::Leaf => false,
        Callee::Defined(function) if depth < CALL_DEPTH => function
            .parameters()
            .get(index)
            .is_none_or(|&parameter| Fate::of(parameter, depth + 1).is_kept),
        _ => true,
    }
}

fn pin_in(module: &Module, function: Value, pins: &[(Value, Fate)]) {
    let repeated = Cfg::new(function).repeated_blocks();
    let list_type = Type::structure(&[Type::pointer(), Type::word(), Type::word()]);
    let mut list = None;
    let mut released = Vec::new();
    for &(pointer, fate) in pins {
        let is_repeated = repeated.contains(&pointer.block());
        let slot = markers::new_pin_slot(module, function, pointer.ty());
        let builder = Builder::after(pointer.with_own_normal_edge());
        if fate.is_kept && is_repeated && pointer.ty() == Type::pointer() {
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
                &[list, slot, pointer],
            );
        } else {
            builder.store(pointer, slot).set_volatile();
        }
        released.push(slot);
    }
    // Once the function is inlined, its slots outlive it.
    for block in function.blocks().into_iter().filter(|block| block.terminator().is(Opcode::Return))
    {
        if block
            .instructions()
            .iter()
            .all(|instruction| instruction.tail_kind() != TailKind::MustTail)
        {
            let builder = Builder::before(block.terminator());
            released
                .iter()
                .for_each(|&slot| builder.store(slot.allocated_type().zero(), slot).set_volatile());
        }
    }
}
