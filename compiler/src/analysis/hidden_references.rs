//! Finds variables that hold references where their types show none: byte buffers, integers that
//! are cast back, and unions whose initialiser gave them another type.

use rustc_hash::FxHashSet;

use super::addresses::Addresses;
use super::callee::{Callee, only_borrows};
use super::cfg::Cfg;
use super::pointers::{self, parameter_index};
use super::runs::{self, Run, WORD};
use crate::llvm::{Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::markers;

/// How the module uses its allocas and globals, followed through offsets, phis and direct calls.
pub struct HiddenReferences {
    layout: Layout,
    as_references: FxHashSet<Value>,
    as_unions: FxHashSet<Value>,
    copied_to: FxHashSet<Value>,
    copied_from: FxHashSet<Value>,
    given_away: FxHashSet<Value>,
}

impl HiddenReferences {
    pub fn new(module: &Module) -> Self {
        let layout = module.layout();
        let [mut as_references, mut as_unions, mut copied_to, mut copied_from, mut given_away] =
            [const { Vec::new() }; 5];
        for function in module.definitions() {
            let cfg = Cfg::new(function);
            let instructions = cfg.instructions();
            let loads = Addresses::new(&instructions)
                .becoming_references()
                .into_iter()
                .filter(|value| value.is(Opcode::Load));
            as_references.extend(loads.map(|load| load.operand(0)));
            for instruction in instructions {
                if let Some((address, value)) = instruction.memory_access() {
                    as_references.extend(value.ty().holds_references().then_some(address));
                } else if instruction.is(Opcode::Gep)
                    && instruction
                        .indexed_type()
                        .contains(&|part| runs::is_wide_union(part, layout))
                {
                    as_unions.push(instruction);
                } else if markers::is_copy(instruction) {
                    copied_to.push(instruction.operand(0));
                    copied_from.push(instruction.operand(1));
                } else if instruction.is_call() && Callee::of(instruction) == Callee::Unknown {
                    let named = 0..instruction.signature().parameter_count();
                    given_away.extend(
                        named
                            .filter(|&index| !only_borrows(instruction, index))
                            .map(|index| instruction.operand(index)),
                    );
                }
            }
        }
        Self {
            layout,
            as_references: sources(as_references),
            as_unions: sources(as_unions),
            copied_to: sources(copied_to),
            copied_from: sources(copied_from),
            given_away: sources(given_away),
        }
    }

    /// The root words of a variable whose declared type is `ty`.
    pub fn runs(&self, variable: Value, ty: Type) -> Vec<Run> {
        if self.hides_references(variable, ty) {
            return vec![Run::ambiguous(self.layout.size(ty))]
                .into_iter()
                .filter(|run| run.count > 0)
                .collect();
        }
        runs::runs_of(ty, self.layout)
    }

    /// Whether the memory at `pointer`, which has no declared type, may be given a reference.
    pub fn may_receive_references(&self, pointer: Value) -> bool {
        [&self.as_references, &self.as_unions, &self.copied_to]
            .iter()
            .any(|uses| uses.contains(&pointer))
    }

    pub fn hides_references(&self, variable: Value, ty: Type) -> bool {
        if self.as_unions.contains(&variable) && !ty.contains(&Type::is_union) {
            return true;
        }
        if runs::has_roots(ty, self.layout) {
            return is_used_against_its_type(variable, ty, self.layout);
        }
        let is_global = variable.kind() == ValueKind::GlobalVariable;
        let passes_through =
            self.copied_to.contains(&variable) && self.copied_from.contains(&variable);
        let lent = !is_global
            && self.given_away.contains(&variable)
            && u64::from(variable.alignment()) >= WORD;
        self.as_references.contains(&variable)
            || (is_bytes(ty) && ((passes_through && !is_global) || lent))
            || (is_global && ty.is_literal_struct() && self.copied_to.contains(&variable))
    }
}

/// Whether `ty` is raw storage, which says nothing about its contents.
pub fn is_bytes(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array => is_bytes(ty.element()),
        _ => ty.bits() == Some(8),
    }
}

/// Whether some access puts a reference where `ty` has data, or data where it has a reference.
pub fn is_used_against_its_type(variable: Value, ty: Type, layout: Layout) -> bool {
    let declared = runs::runs_of(ty, layout);
    pointers::accesses(variable)
        .into_iter()
        .filter_map(|access| Some((access, access.memory_access()?)))
        .any(|(access, (address, value))| {
            let (_, Some(offset @ 0..)) = pointers::origin_and_offset(address, layout) else {
                return false;
            };
            let (offset, bytes) = (offset as u64, layout.store_size(value.ty()));
            let words = |runs: &[Run]| -> FxHashSet<u64> {
                runs.iter().flat_map(|run| run.words_within(offset, bytes)).collect()
            };
            let used: Vec<_> = runs::runs_of(value.ty(), layout)
                .into_iter()
                .map(|run| run.moved_by(offset))
                .collect();
            let exact: Vec<_> = declared.iter().copied().filter(|run| run.is_exact()).collect();
            let is_harmless = value.is_zero() || (access.is_atomic() && value.ty() == Type::word());
            !words(&used).is_subset(&words(&declared))
                || (!is_harmless && !words(&exact).is_subset(&words(&used)))
        })
}

/// `pointers`, and all that they may have come from.
fn sources(mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        let origin = pointers::origin(pointer);
        if origin.ty().kind() != TypeKind::Pointer || !found.insert(origin) {
            continue;
        }
        if matches!(origin.operation(), Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast)
            || markers::is_cast(origin)
        {
            pending.extend(origin.operands());
        } else if origin.kind() == ValueKind::Argument {
            let index = parameter_index(origin);
            pending.extend(
                origin
                    .function()
                    .callers()
                    .into_iter()
                    .filter_map(|call| call.arguments().get(index).copied()),
            );
        }
    }
    found
}
