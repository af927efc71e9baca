//! Follows each write that may be of a reference with what its destination needs: a barrier in the
//! heap, a word to the runtime outside it, and nothing where the collector looks anyway.

use anyhow::Result;
use rootle_contract::barrier::LINE_BYTES;
use rustc_hash::FxHashMap;

use super::address_tests::AddressTests;
use super::new_objects::{self, NewObjects};
use crate::analysis::addresses::Addresses;
use crate::analysis::call_graph::{Recursion, Safepoints};
use crate::analysis::callee::is_allocation;
use crate::analysis::hidden_references::writes_only_roots;
use crate::analysis::pointees::Pointees;
use crate::analysis::pointers::{origin, origin_and_offset, variable_type};
use crate::analysis::provenance::{Bits, Provenance, is_reference};
use crate::analysis::runs::{WORD, has_roots, other_words};
use crate::analysis::writes::{self, Contents, Length, Write};
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value, ValueKind};
use crate::{markers, strategy, support};

/// A copy of up to this many bytes is read back and tested inline.
const SHORT_COPY: u64 = 4 * WORD;

pub fn insert(job: &Job) -> Result<()> {
    let module = job.module;
    for allocation in
        module.calls_of("rootle_alloc").into_iter().filter(|&call| is_allocation(call))
    {
        new_objects::drop_zeroing(allocation, module.layout());
    }
    let planner = Planner {
        module,
        provenance: Provenance::new(module, job.options.whole_program),
        pointees: Pointees::new(job.options.whole_program),
        root_words: root_words(module),
    };
    let safepoints = Safepoints::new(module);
    let mut new_objects = NewObjects::new(&safepoints);
    let mut planned = Vec::new();
    for function in
        Recursion::new(module, true).bottom_up.into_iter().filter(|it| it.gc().is_some())
    {
        planned.extend(planner.plan(function, &new_objects.track(function)));
    }
    // Splitting an edge replaces phis, which the writes may name. So those come last, and are read anew.
    let (invokes, others): (Vec<_>, Vec<_>) =
        planned.into_iter().partition(|it| it.0.is(Opcode::Invoke));
    for (instruction, write, destination) in others {
        Barrier { module, builder: &Builder::after(instruction), instruction }
            .add(write, destination);
    }
    for (instruction, write, destination) in invokes {
        let index = instruction.arguments().iter().position(|&it| it == write.address);
        let builder = &Builder::after(instruction.with_own_normal_edge());
        let address = index.map_or(write.address, |index| instruction.operand(index));
        Barrier { module, builder, instruction }.add(Write { address, ..write }, destination);
    }
    Ok(())
}

pub fn restore_copies(job: &Job) -> Result<()> {
    markers::restore_copies(job.module);
    Ok(())
}

/// How many words of each global the unit's table lists.
fn root_words(module: &Module) -> FxHashMap<Value, u64> {
    let mut words = FxHashMap::default();
    let table = module.global(support::ROOT_TABLE).and_then(Value::initializer);
    for run in (0..).map_while(|index| table?.member(index)) {
        if let (Some(address), Some(count)) =
            (run.member(0), run.member(1).and_then(Value::integer))
        {
            *words.entry(origin(address)).or_default() += count as u64;
        }
    }
    words
}

/// Where a write may land, of the places that matter for it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Heap,
    /// In the heap, or in memory that the runtime must be told about. The write is seldom of a reference.
    Anywhere,
    /// The same, for a reference.
    AnywhereSurely,
}

struct Planner<'a> {
    module: &'a Module,
    provenance: Provenance,
    pointees: Pointees,
    root_words: FxHashMap<Value, u64>,
}

impl Planner<'_> {
    /// `tracked` has each instruction with the object that is new there.
    fn plan(
        &self,
        function: Value,
        tracked: &[(Value, Option<Value>)],
    ) -> Vec<(Value, Write, Destination)> {
        let instructions: Vec<_> = tracked.iter().map(|&(instruction, _)| instruction).collect();
        let addresses = Addresses::new(&instructions);
        let has_plain_references = !strategy::uses_statepoints(function);
        let mut planned = Vec::new();
        for &(instruction, newest) in tracked {
            let mut writes = writes::of(instruction, &self.provenance);
            if let Some((address, value)) = instruction.memory_access()
                && writes.is_empty()
                && !instruction.is(Opcode::Load)
                && addresses.contains(value)
            {
                let contents = Contents::Value(value, instruction.alignment());
                writes.push(Write { address, contents, bits: Bits::Integer });
            }
            for write in writes.into_iter().filter(|write| Some(origin(write.address)) != newest) {
                let destination = self.destination(&write, has_plain_references);
                planned.extend(destination.map(|destination| (instruction, write, destination)));
            }
        }
        planned
    }

    fn destination(&self, write: &Write, has_plain_references: bool) -> Option<Destination> {
        let variables = self.pointees.of(write.address);
        if variables.as_ref().is_some_and(|all| all.iter().all(|&it| self.is_scanned(it, write))) {
            return None;
        }
        let base = origin(write.address);
        let is_from_plain = markers::is_cast(base) && base.operand(0).ty() == Type::pointer();
        let is_object = base.ty().scalar().is_reference() && !is_from_plain && variables.is_none();
        match write.contents {
            Contents::Value(value, _)
                if !is_reference(value) && is_update(write.address, value) =>
            {
                None
            }
            _ if write.bits == Bits::Integer => variables.is_none().then_some(Destination::Heap),
            _ if is_object => Some(Destination::Heap),
            Contents::Value(value, alignment)
                if u64::from(alignment) >= WORD
                    && value.ty().kind() == TypeKind::Pointer
                    && (is_reference(value) || has_plain_references) =>
            {
                Some(Destination::AnywhereSurely)
            }
            _ => Some(Destination::Anywhere),
        }
    }

    /// Whether the collector finds what `write` puts in `variable` without being told.
    fn is_scanned(&self, variable: Value, write: &Write) -> bool {
        let (layout, ty) =
            (self.module.layout(), variable_type(variable).expect("it is a variable"));
        let is_global = variable.kind() == ValueKind::GlobalVariable;
        if !ty.is_sized() || (is_global && variable.is_declaration() && layout.size(ty) == 0) {
            return false;
        }
        let is_small = layout.size(ty) < WORD
            && (!variable.is(Opcode::Alloca) || variable.operand(0).is_constant());
        if is_small || writes_only_roots(write, layout) {
            return true;
        }
        let may_be_askew = matches!(write.contents, Contents::Value(value, alignment)
            if is_reference(value) && u64::from(alignment) < WORD
                && origin_and_offset(write.address, layout).1.is_none_or(|it| it % WORD as i64 != 0));
        let is_all_roots = || {
            self.root_words.get(&variable).is_some_and(|words| words * WORD >= layout.size(ty))
                || (has_roots(ty, layout) && other_words(ty, layout).is_empty())
        };
        !may_be_askew && (!is_global || is_all_roots())
    }
}

/// Whether `value` is what `address` already held, plus or minus a constant. It then leads to no other object.
fn is_update(address: Value, value: Value) -> bool {
    const NEARBY: usize = 8;
    let is_step = matches!(value.opcode(), Opcode::Add | Opcode::Sub | Opcode::Gep)
        && value.operands().skip(1).all(Value::is_constant);
    if !is_step || !value.operand(0).is(Opcode::Load) || value.operand(0).operand(0) != address {
        return false;
    }
    let later = std::iter::successors(value.operand(0).next(), |next| next.next());
    let has_effect =
        |next: &Value| next.is_call() || (next.memory_access().is_some() && !next.is(Opcode::Load));
    later
        .take(NEARBY)
        .find(has_effect)
        .is_some_and(|store| store.memory_access() == Some((address, value)) && !store.is_atomic())
}

/// Builds what follows one instruction.
struct Barrier<'a> {
    module: &'a Module,
    builder: &'a Builder,
    instruction: Value,
}

impl Barrier<'_> {
    fn add(&self, Write { address, contents, .. }: Write, destination: Destination) {
        let builder = self.builder;
        match contents {
            Contents::Value(value, alignment) => {
                self.after_value(address, value, alignment, None, destination)
            }
            Contents::Lanes { lanes, .. }
                if destination == Destination::Heap && !address.ty().is_vector() =>
            {
                self.after_value(address, lanes, 1, None, destination)
            }
            Contents::Lanes { lanes, mask } => {
                let size = self.module.layout().store_size(lanes.ty().element());
                for lane in 0..lanes.ty().length() {
                    let place = if address.ty().is_vector() {
                        builder.freeze(builder.plain_pointer(builder.lane(address, lane)))
                    } else {
                        builder.offset(address, Value::word(lane * size))
                    };
                    let (value, is_enabled) = (builder.lane(lanes, lane), builder.lane(mask, lane));
                    self.after_value(
                        place,
                        builder.freeze(value),
                        1,
                        Some(is_enabled),
                        destination,
                    );
                }
            }
            Contents::Range(length, alignment) => {
                self.after_range(address, self.bytes(length), alignment, destination)
            }
        }
    }

    fn bytes(&self, length: Length) -> Value {
        let argument = |index| self.builder.resize(self.instruction.operand(index), Type::word());
        match length {
            Length::Fixed(bytes) => Value::word(bytes),
            Length::Argument(index) => argument(index),
            Length::Scaled(index, size) => {
                self.builder.binary(Opcode::Mul, argument(index), Value::word(size))
            }
            Length::Product(count, size) => {
                self.builder.binary(Opcode::Mul, argument(count), argument(size))
            }
        }
    }

    fn after_value(
        &self,
        address: Value,
        value: Value,
        alignment: u32,
        is_enabled: Option<Value>,
        destination: Destination,
    ) {
        let (builder, ty) = (self.builder, value.ty());
        let tests = AddressTests { module: self.module, builder };
        let bytes = self.size_of(ty);
        let word = match ty.kind() {
            _ if u64::from(alignment) < WORD && !ty.is_reference() => None,
            TypeKind::Pointer => Some(builder.address(value)),
            _ => (ty == Type::word()).then_some(value),
        };
        match (destination, word) {
            (Destination::Heap, Some(word)) => self.mark_line(builder.address(address), Some(word)),
            (Destination::Heap, None) => self.after_range(address, bytes, alignment, destination),
            (Destination::AnywhereSurely, Some(word)) => {
                let slot = builder.address(address);
                let may_refer = tests.may_refer(word, alignment).expect("a word has a test");
                self.call(
                    "rootle.barrier_anywhere",
                    &[slot, word, may_refer, tests.is_in_heap(slot)],
                );
            }
            _ => {
                let may_refer = tests.may_refer(value, alignment);
                let both = may_refer
                    .zip(is_enabled)
                    .map(|(one, other)| builder.binary(Opcode::And, one, other));
                match both.or(may_refer).or(is_enabled) {
                    Some(test) => self
                        .call("rootle.remember_if", &[test, builder.plain_pointer(address), bytes]),
                    None => support::remember_range(self.module, builder, address, bytes),
                }
            }
        }
    }

    fn size_of(&self, ty: Type) -> Value {
        let least = Value::word(self.module.layout().store_size(ty));
        if !ty.is_scalable() {
            return least;
        }
        let scale = self.builder.call(self.module.intrinsic("llvm.vscale", &[Type::word()]), &[]);
        self.builder.binary(Opcode::Mul, scale, least)
    }

    fn after_range(&self, start: Value, bytes: Value, alignment: u32, destination: Destination) {
        let builder = self.builder;
        match (bytes.integer().map(|bytes| bytes as u64), destination) {
            (Some(0), _) => {}
            (Some(bytes), Destination::Heap) if bytes <= LINE_BYTES as u64 => {
                let first = builder.address(start);
                self.mark_line(first, None);
                if bytes > alignment.into() {
                    self.mark_line(
                        builder.binary(Opcode::Add, first, Value::word(bytes - 1)),
                        None,
                    );
                }
            }
            (Some(bytes @ ..=SHORT_COPY), _)
                if bytes.is_multiple_of(WORD) && u64::from(alignment) >= WORD =>
            {
                let tests = AddressTests { module: self.module, builder };
                let test = |offset| {
                    tests.may_refer(
                        builder.load(Type::word(), builder.field(start, offset)),
                        alignment,
                    )
                };
                let any = (0..bytes).step_by(WORD as usize).filter_map(test);
                let any = any
                    .reduce(|one, other| builder.binary(Opcode::Or, one, other))
                    .expect("there is a word");
                self.call(
                    "rootle.remember_if",
                    &[any, builder.plain_pointer(start), Value::word(bytes)],
                );
            }
            _ => support::remember_range(self.module, builder, start, bytes),
        }
    }

    fn mark_line(&self, slot: Value, value: Option<Value>) {
        let is_known = Type::int(1).constant(value.is_some().into());
        self.call("rootle.barrier", &[slot, value.unwrap_or(Value::word(0)), is_known]);
    }

    fn call(&self, name: &str, arguments: &[Value]) {
        support::call_leaf(self.module, self.builder, name, Type::void(), arguments);
    }
}
