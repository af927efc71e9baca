//! Adds a write barrier after each instruction that may put a reference into an old object.

use rustc_hash::FxHashSet;

use super::new_objects::{self, NewObjects};
use crate::analysis::addresses::{Addresses, is_number};
use crate::analysis::call_graph::{Recursion, Safepoints};
use crate::analysis::callee::is_allocation;
use crate::analysis::pointers::{self, origin, variable_type};
use crate::analysis::runs::WORD;
use crate::analysis::type_tags;
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::{strategy, support};

/// The bytes of heap that one byte of the barrier's table stands for.
const LINE: u64 = 128;

pub fn insert(module: &Module, safepoints: &Safepoints) {
    for allocation in
        module.calls_of("rootle_alloc").into_iter().filter(|&call| is_allocation(call))
    {
        new_objects::drop_zeroing(allocation, module.layout());
    }
    let into_heap = pointers::cast_from_references(module);
    let mut new_objects = NewObjects::new(safepoints);
    for function in Recursion::new(module, true)
        .bottom_up
        .into_iter()
        .filter(|function| function.gc().is_some())
    {
        let tracked = new_objects.track(function);
        let instructions: Vec<_> = tracked.iter().map(|&(instruction, _)| instruction).collect();
        let inserter = Inserter {
            module,
            into_heap: &into_heap,
            addresses: Addresses::new(&instructions),
            has_plain_references: !strategy::uses_statepoints(function),
        };
        for &(instruction, newest) in &tracked {
            inserter.visit(instruction, newest);
        }
    }
}

struct Inserter<'a> {
    module: &'a Module,
    into_heap: &'a FxHashSet<Value>,
    addresses: Addresses<'a>,
    has_plain_references: bool,
}

impl Inserter<'_> {
    fn visit(&self, instruction: Value, newest: Option<Value>) {
        // A plain pointer may be a pinned object's, or the address of a field passed to a helper.
        let may_be_old =
            |pointer| Some(origin(pointer)) != newest && variable_type(origin(pointer)).is_none();
        if let Some((slot, value)) = instruction.memory_access() {
            let writes = !instruction.is(Opcode::Load)
                && (!instruction.is(Opcode::AtomicRmw) || instruction.is_exchange());
            if writes && may_be_old(slot) && self.may_be_reference(instruction, value) {
                self.after_store(&Builder::after(instruction), slot, value);
            }
            return;
        }
        let name = instruction.callee_name();
        let argument = |index| instruction.operand(index);
        let is = |names: &[&str], arguments| {
            names
                .iter()
                .any(|known| name == *known || (known.ends_with('.') && name.starts_with(known)))
                && instruction.arguments().len() >= arguments
        };
        if is(
            &[
                "llvm.memcpy.",
                "llvm.memmove.",
                "__memcpy_chk",
                "__memmove_chk",
                "mempcpy",
                "memcpy",
                "memmove",
            ],
            3,
        ) {
            let source = origin(argument(1));
            if may_be_old(argument(0))
                && !(source.kind() == ValueKind::GlobalVariable && source.is_read_only())
            {
                self.after_range(
                    &Builder::after(instruction.with_own_normal_edge()),
                    argument(0),
                    argument(2),
                );
            }
        } else if is(&["llvm.masked.store.", "llvm.masked.compressstore."], 2)
            && self.may_be_reference(instruction, argument(0))
        {
            self.after_store(&Builder::after(instruction), argument(1), argument(0));
        } else if is(&["llvm.masked.scatter."], 2)
            && self.may_be_reference(instruction, argument(0))
        {
            let builder = Builder::after(instruction);
            for lane in 0..argument(1).ty().length() {
                self.mark_line(
                    &builder,
                    builder.freeze(builder.address(builder.lane(argument(1), lane))),
                    None,
                );
            }
        } else if is(&["qsort", "qsort_r"], 4)
            && may_be_old(argument(0))
            && argument(1).ty().bits().is_some()
        {
            // It moves references between lines, and no collection happens before it has done so.
            let builder = Builder::before(instruction);
            self.after_range(
                &builder,
                argument(0),
                builder.binary(
                    Opcode::Mul,
                    argument(1),
                    builder.resize(argument(2), argument(1).ty()),
                ),
            );
        }
    }

    fn may_be_reference(&self, store: Value, value: Value) -> bool {
        let ty = value.ty();
        if value.is_constant() || (value.is(Opcode::IntToPtr) && is_number(value.operand(0))) {
            return false;
        }
        if ty.holds_references() || self.addresses.contains(value) {
            return true;
        }
        let is_in_heap = self.has_plain_references
            || store
                .memory_access()
                .is_none_or(|(slot, _)| slot.ty().is_reference() || self.into_heap.contains(&slot));
        if ty.contains(&|part| part == Type::pointer()) {
            return self.into_heap.contains(&value)
                || (is_in_heap && variable_type(origin(value)).is_none());
        }
        let tag = store.metadata("tbaa");
        ty.contains(&|part| part.bits().is_some_and(|bits| bits >= 64))
            && (is_in_heap || store.is_atomic() || tag.is_some_and(type_tags::is_pointer))
            && !tag.is_some_and(type_tags::is_number)
            && is_only_moved(value)
    }

    fn after_store(&self, builder: &Builder, slot: Value, value: Value) {
        match value.ty().kind() {
            TypeKind::Pointer => {
                self.mark_line(builder, builder.address(slot), Some(builder.address(value)))
            }
            _ if value.ty() == Type::word() => {
                self.mark_line(builder, builder.address(slot), Some(value))
            }
            _ => self.after_range(
                builder,
                slot,
                Value::word(self.module.layout().store_size(value.ty())),
            ),
        }
    }

    fn after_range(&self, builder: &Builder, start: Value, bytes: Value) {
        if start.ty().kind() != TypeKind::Pointer || bytes.ty().bits().is_none() {
            return;
        }
        match bytes.integer().map(|bytes| bytes as u64) {
            Some(..WORD) => {}
            Some(WORD) => self.mark_line(builder, builder.address(start), None),
            Some(bytes @ ..=LINE) => {
                let first = builder.address(start);
                self.mark_line(builder, first, None);
                self.mark_line(
                    builder,
                    builder.binary(Opcode::Add, first, Value::word(bytes - 1)),
                    None,
                );
            }
            _ => {
                let arguments = [
                    builder.cast(Opcode::IntToPtr, builder.address(start), Type::pointer()),
                    builder.resize(bytes, Type::word()),
                ];
                support::call_leaf(
                    self.module,
                    builder,
                    "rootle_remember_range",
                    Type::void(),
                    &arguments,
                );
            }
        }
    }

    fn mark_line(&self, builder: &Builder, slot: Value, value: Option<Value>) {
        let arguments =
            [slot, value.unwrap_or(Value::word(0)), Type::int(1).constant(value.is_some().into())];
        support::call_leaf(self.module, builder, "rootle.barrier", Type::void(), &arguments);
    }
}

/// Whether integer data may be bits from elsewhere, unchanged: copies and atomics disguise references so.
fn is_only_moved(value: Value) -> bool {
    const SEARCH_LIMIT: usize = 32;
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if value.is_constant() || !seen.insert(value) => {}
            _ if seen.len() > SEARCH_LIMIT => return true,
            Opcode::Select => pending.extend(value.operands().skip(1)),
            Opcode::ExtractElement => pending.push(value.operand(0)),
            Opcode::InsertElement => pending.extend(value.operands().take(2)),
            Opcode::Phi
            | Opcode::Freeze
            | Opcode::BitCast
            | Opcode::ShuffleVector
            | Opcode::ExtractValue
            | Opcode::InsertValue => pending.extend(value.operands()),
            Opcode::Load if value.metadata("tbaa").is_some_and(type_tags::is_number) => {}
            Opcode::Load
            | Opcode::CmpXchg
            | Opcode::AtomicRmw
            | Opcode::PtrToInt
            | Opcode::Invoke => return true,
            Opcode::Call
                if !value.callee().is_intrinsic()
                    || value.callee_name().starts_with("llvm.masked.") =>
            {
                return true;
            }
            _ if value.kind() == ValueKind::Argument => return true,
            _ => {}
        }
    }
    false
}
