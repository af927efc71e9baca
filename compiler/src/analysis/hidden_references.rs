//! Finds variables that may hold references where their types show none: byte buffers, arenas,
//! integers that are cast back, and unions whose initialiser gave them another type.

use rustc_hash::FxHashSet;

use super::addresses::Addresses;
use super::callee::{Callee, is_calling_intrinsic, only_reads};
use super::cfg::Cfg;
use super::library;
use super::pointers::{self, parameter_index};
use super::provenance::{Bits, Provenance};
use super::runs::{self, Run};
use super::writes::{self, Contents, Write};
use crate::llvm::{Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::markers;

/// How the module uses its variables, followed through offsets, phis and direct calls.
pub struct HiddenReferences {
    layout: Layout,
    /// A reference is read or written where the type may have none.
    as_references: FxHashSet<Value>,
    as_unions: FxHashSet<Value>,
    /// It is given bits that may be a reference's, or its address goes where it is not followed.
    exposed: FxHashSet<Value>,
    /// Its address is cast to a reference, so stores into it do not tell the runtime.
    as_objects: FxHashSet<Value>,
}

/// Which words of a variable are ambiguous roots, besides those of its unions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ambiguity {
    None,
    /// Those that its type does not make exact.
    Rest,
    All,
}

#[derive(Default)]
struct Uses {
    as_references: Vec<Value>,
    as_unions: Vec<Value>,
    exposed: Vec<Value>,
    as_objects: Vec<Value>,
}

impl HiddenReferences {
    pub fn new(module: &Module, provenance: &Provenance) -> Self {
        let (layout, mut uses) = (module.layout(), Uses::default());
        for function in module.definitions() {
            let instructions = Cfg::new(function).instructions();
            uses.note_addresses(&instructions, provenance);
            instructions.into_iter().for_each(|it| uses.note(it, provenance, layout));
        }
        Self {
            layout,
            as_references: sources(uses.as_references),
            as_unions: sources(uses.as_unions),
            exposed: sources(uses.exposed),
            as_objects: sources(uses.as_objects),
        }
    }

    pub fn ambiguity(&self, variable: Value, ty: Type) -> Ambiguity {
        if (self.as_unions.contains(&variable) && !ty.contains(&Type::is_union))
            || (ty.holds_references() && is_used_against_its_type(variable, ty, self.layout))
        {
            return Ambiguity::All;
        }
        // What else is stored in a global is reported to the runtime as it happens.
        let is_exposed = if variable.kind() == ValueKind::GlobalVariable {
            let is_cast = |user: &Value| user.operation() == Opcode::AddrSpaceCast;
            variable.ty().is_reference()
                || self.as_objects.contains(&variable)
                || variable.users().iter().any(is_cast)
        } else {
            self.exposed.contains(&variable)
        };
        if is_exposed || self.as_references.contains(&variable) {
            Ambiguity::Rest
        } else {
            Ambiguity::None
        }
    }
}

impl Ambiguity {
    /// The root words of a variable whose declared type is `ty`.
    pub fn runs(self, ty: Type, layout: Layout) -> Vec<Run> {
        let mut runs = match self {
            Self::None => runs::runs_of(ty, layout),
            Self::Rest => [runs::runs_of(ty, layout), runs::other_words(ty, layout)].concat(),
            Self::All => vec![Run::ambiguous(layout.size(ty))],
        };
        runs.retain(|run| run.count > 0);
        runs
    }
}

impl Uses {
    /// Memory holds references if what is read from it becomes one, even by way of other variables.
    fn note_addresses(&mut self, instructions: &[Value], provenance: &Provenance) {
        let addresses = Addresses::new(instructions);
        let (mut pending, mut seen) = (addresses.becoming_references(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !value.is(Opcode::Load) {
                continue;
            }
            self.as_references.push(value.operand(0));
            if let Some(variable) = provenance.private_variable(value).filter(|&it| seen.insert(it))
            {
                let stores = pointers::accesses(variable).into_iter();
                let stored = stores.filter(|it| it.is(Opcode::Store)).map(|it| it.operand(0));
                pending.extend(addresses.leading_to(stored.collect()));
            }
        }
    }

    fn note(&mut self, instruction: Value, provenance: &Provenance, layout: Layout) {
        for write in writes::of(instruction, provenance) {
            if write.bits >= Bits::Lent && !writes_only_roots(&write, layout) {
                self.exposed.push(write.address);
            }
        }
        let is_pointer = |value: &Value| value.ty().scalar().kind() == TypeKind::Pointer;
        match instruction.opcode() {
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                let (address, value) = instruction.memory_access().expect("it accesses memory");
                let is_declared = || runs::is_declared(address, value.ty(), layout);
                let is_hidden =
                    value.ty().holds_references() && !value.is_constant() && !is_declared();
                self.as_references.extend(is_hidden.then_some(address));
                self.exposed.extend(Some(value).filter(|it| is_pointer(it) && *it != instruction));
            }
            Opcode::Gep if !instruction.ty().is_vector() => {
                let is_union = |part| runs::is_wide_union(part, layout);
                self.as_unions
                    .extend(instruction.indexed_type().contains(&is_union).then_some(instruction));
            }
            Opcode::Phi | Opcode::Select | Opcode::ICmp | Opcode::VaArg => {}
            _ if instruction.is(Opcode::AddrSpaceCast) || markers::is_cast(instruction) => {
                self.exposed.push(instruction.operand(0));
                self.as_objects
                    .extend(instruction.ty().is_reference().then(|| instruction.operand(0)));
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.note_call(instruction),
            _ => self.exposed.extend(instruction.operands().filter(is_pointer)),
        }
    }

    fn note_call(&mut self, call: Value) {
        let arguments = call.arguments();
        if let Some(borrowing) = library::borrowing(call) {
            let returned = borrowing.returned.filter(|_| call.is_used());
            let exposed = returned.into_iter().chain(borrowing.end);
            self.exposed.extend(exposed.filter_map(|index| arguments.get(index)));
            return;
        }
        let followed = match Callee::of(call) {
            Callee::Defined(callee) => callee.value_type().parameter_count(),
            _ if markers::only_marks(call) || markers::is_copy(call) => return,
            _ if call.callee().is_intrinsic()
                && !call.ty().is_sized()
                && !is_calling_intrinsic(call) =>
            {
                return;
            }
            _ => 0,
        };
        let given = arguments.into_iter().enumerate().skip(followed);
        self.exposed.extend(given.filter(|&(index, _)| !only_reads(call, index)).map(|it| it.1));
    }
}

/// Whether `write` is of references alone, to words that its variable's type declares as such.
pub fn writes_only_roots(write: &Write, layout: Layout) -> bool {
    matches!(write.contents, Contents::Value(value, _)
        if value.ty().scalar().is_reference() && runs::is_declared(write.address, value.ty(), layout))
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
    let exact: Vec<_> = declared.iter().copied().filter(|run| run.is_exact()).collect();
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
        if origin.ty().scalar().kind() != TypeKind::Pointer || !found.insert(origin) {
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
