//! Allocas and `byval` parameters that hold a reference across a safepoint which does not list them.

use rootle_contract::run::TRAILER_MAGIC;
use rustc_hash::FxHashMap;

use super::{Body, Report, Rule, calls, casts, named};
use crate::analysis::pointers::{derivations, origin, variable_type};
use crate::llvm::{Opcode, Type, Value};

static STACK_VARIABLE: Rule = Rule::error(
    "stack-variable",
    "the rewrite reports SSA values only, so the reference in this memory is neither traced nor updated",
    "list the variable as a root run in each safepoint's \"deopt\" bundle, or compile with `rootle cc`, which does",
);

static REWRITTEN_TOO_SOON: Rule = Rule::error(
    "rewritten-too-soon",
    "the rewrite reports SSA values only, and it ran before this variable was made one",
    "run mem2reg, or the whole optimiser, before rewrite-statepoints-for-gc",
);

/// What a variable may hold at some point. The later variants are the worse.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Nothing,
    Reference,
    /// A reference from before this safepoint.
    Stale(Value),
}

/// What an instruction does to a variable.
#[derive(Clone, Copy)]
enum Use {
    Reads,
    /// Writes a reference, over all of the variable or over part.
    Writes {
        whole: bool,
    },
    Clears,
    /// Hands its address to other code, which may do both.
    Lends,
}

struct Variable<'a> {
    body: &'a Body<'a>,
    address: Value,
    uses: FxHashMap<Value, Use>,
}

pub fn check(body: &Body, report: &mut Report) {
    // Only calls and memory accesses matter, and a function may have thousands of variables.
    let is_event = |it: &Value| it.is_call() || it.memory_access().is_some();
    let events_in = |block: &crate::llvm::Block| {
        block
            .instructions()
            .into_iter()
            .filter(is_event)
            .map(|it| (it, body.is_safepoint(it)))
            .collect()
    };
    let events: Vec<Vec<_>> = body.cfg.blocks.iter().map(events_in).collect();
    for address in body.function.parameters().into_iter().chain(body.instructions.iter().copied()) {
        let Some(variable) = variable_type(address).and_then(|ty| Variable::new(body, address, ty))
        else {
            continue;
        };
        let rule = match (variable.is_promotable(), body.subject.calls.is_rewritten) {
            (true, true) => &REWRITTEN_TOO_SOON,
            (true, false) => continue,
            (false, _) => &STACK_VARIABLE,
        };
        if let Some((safepoint, user)) = variable.stale_use(&events) {
            report.add(rule, || {
                let what = format!(
                    "{} holds a reference across {}",
                    named("stack variable", address),
                    calls::describe(safepoint)
                );
                let involved = [address, safepoint, user];
                body.subject.finding(user, what, &involved[..if user == safepoint { 2 } else { 3 }])
            });
        }
    }
}

impl<'a> Variable<'a> {
    /// `None` if it holds no reference, or is registered as a root.
    fn new(body: &'a Body, address: Value, ty: Type) -> Option<Self> {
        let is_reference =
            |value: Value| value.ty().holds_references() || casts::is_object_address(value);
        let (mut uses, mut holds_references) = (FxHashMap::default(), ty.holds_references());
        for pointer in derivations(address) {
            for user in pointer.users() {
                let what = match user.memory_access() {
                    Some((at, _)) if at != pointer => Use::Lends,
                    Some((_, value)) if user.is(Opcode::Store) => {
                        let layout = body.subject.module.layout();
                        let whole = pointer == address
                            && layout.size(value.ty()) >= layout.size(ty)
                            && is_single(address);
                        holds_references |= is_reference(value);
                        match is_reference(value) && !value.is_constant() {
                            true => Use::Writes { whole },
                            false if whole => Use::Clears,
                            false => continue,
                        }
                    }
                    Some((_, value)) if value.ty().bits().is_some_and(|bits| bits < 64) => continue,
                    Some((_, value))
                        if value.ty() == Type::word()
                            && ty.holds_references()
                            && pointer != address =>
                    {
                        continue;
                    }
                    Some(_) => Use::Reads,
                    None if calls::target_name(user) == "rootle_add_root" => return None,
                    None => match use_by_call(user, pointer) {
                        Some(what) => what,
                        None => continue,
                    },
                };
                uses.insert(user, what);
            }
        }
        holds_references.then_some(Self { body, address, uses })
    }

    /// Whether SROA can make SSA values of it.
    fn is_promotable(&self) -> bool {
        let has_constant_offsets = |pointer: Value| {
            !pointer.is(Opcode::Gep) || pointer.operands().skip(1).all(Value::is_constant)
        };
        self.address.is(Opcode::Alloca)
            && is_single(self.address)
            && derivations(self.address).into_iter().all(has_constant_offsets)
            && self.uses.iter().all(|(user, what)| {
                !matches!(what, Use::Lends) && (user.is_call() || !user.is_volatile())
            })
    }

    /// A safepoint, and a use of what the variable held before it. `events` lists each block's.
    fn stale_use(&self, events: &[Vec<(Value, bool)>]) -> Option<(Value, Value)> {
        let mut on_entry = vec![None; events.len()];
        on_entry[0] = Some(if self.address.is(Opcode::Alloca) {
            Contents::Nothing
        } else {
            Contents::Reference
        });
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            let mut contents = on_entry[block]?;
            for &(instruction, is_safepoint) in &events[block] {
                let what = self.uses.get(&instruction).copied();
                if let (Contents::Stale(safepoint), Some(Use::Reads | Use::Lends)) =
                    (contents, what)
                {
                    return Some((safepoint, instruction));
                }
                if contents == Contents::Reference && is_safepoint && !self.is_listed(instruction) {
                    if matches!(what, Some(Use::Lends))
                        && self.body.subject.calls.may_collect(instruction)
                    {
                        return Some((instruction, instruction));
                    }
                    contents = Contents::Stale(instruction);
                }
                contents = match (what, contents) {
                    (Some(Use::Clears), _) => Contents::Nothing,
                    (Some(Use::Writes { whole: true }), _)
                    | (Some(Use::Writes { .. } | Use::Lends), Contents::Nothing) => {
                        Contents::Reference
                    }
                    _ => contents,
                };
            }
            for &next in &self.body.cfg.successors[block] {
                if on_entry[next].is_none_or(|known: Contents| known.rank() < contents.rank()) {
                    on_entry[next] = Some(contents);
                    pending.push(next);
                }
            }
        }
        None
    }

    fn is_listed(&self, safepoint: Value) -> bool {
        safepoint.bundles().iter().any(|bundle| {
            let has_runs =
                bundle.values.last().and_then(|last| last.integer()) == Some(TRAILER_MAGIC as i64);
            let is_whole_frame = |value: Value| has_runs && value == Type::pointer().zero();
            (has_runs || (bundle.tag == "gc-live" && safepoint.is_statepoint()))
                && bundle
                    .values
                    .iter()
                    .any(|&value| origin(value) == self.address || is_whole_frame(value))
        })
    }
}

impl Contents {
    fn rank(self) -> u8 {
        match self {
            Self::Nothing => 0,
            Self::Reference => 1,
            Self::Stale(_) => 2,
        }
    }
}

/// Whether the variable has a size that is known, unlike a variable-length array.
fn is_single(address: Value) -> bool {
    !address.is(Opcode::Alloca) || address.operand(0).is_constant()
}

fn use_by_call(call: Value, pointer: Value) -> Option<Use> {
    if !call.is_call() {
        return None;
    }
    let (_, place) =
        calls::arguments(call).into_iter().find(|&(argument, _)| argument == pointer)?;
    let name = call.callee_name();
    if name.starts_with("llvm.lifetime") || name.starts_with("llvm.memset") {
        Some(Use::Clears)
    } else if name.starts_with("llvm.mem") && call.operand(0) == pointer {
        Some(Use::Writes { whole: true })
    } else if name.starts_with("llvm.mem") || call.attribute(place, "byval").is_some() {
        Some(Use::Reads)
    } else if call.attribute(place, "sret").is_some() {
        Some(Use::Writes { whole: true })
    } else {
        Some(Use::Lends)
    }
}
