//! The memory that an instruction writes, where it may write a reference.

use super::library;
use super::provenance::{Bits, Provenance, is_constant_memory};
use super::type_tags;
use crate::llvm::{Opcode, Place, TypeKind, Value};
use crate::markers;

/// For each function that copies: the arguments that it writes through, and the one that it reads.
const COPIES: [(&str, &[usize], Option<usize>, Length); 17] = [
    ("memcpy", &[0], Some(1), Length::Argument(2)),
    ("memmove", &[0], Some(1), Length::Argument(2)),
    ("mempcpy", &[0], Some(1), Length::Argument(2)),
    ("bcopy", &[1], Some(0), Length::Argument(2)),
    ("wmemcpy", &[0], Some(1), Length::Scaled(2, 4)),
    ("wmemmove", &[0], Some(1), Length::Scaled(2, 4)),
    ("wmempcpy", &[0], Some(1), Length::Scaled(2, 4)),
    ("qsort", &[0], None, Length::Product(1, 2)),
    ("qsort_r", &[0], None, Length::Product(1, 2)),
    ("__atomic_load", &[2], Some(1), Length::Argument(0)),
    ("__atomic_store", &[1], Some(2), Length::Argument(0)),
    ("__atomic_exchange", &[1, 3], None, Length::Argument(0)),
    ("__atomic_compare_exchange", &[1, 2], None, Length::Argument(0)),
    ("__atomic_store_16", &[0], None, Length::Fixed(16)),
    ("__atomic_exchange_16", &[0], None, Length::Fixed(16)),
    ("__atomic_compare_exchange_16", &[0, 1], None, Length::Fixed(16)),
    ("__atomic_compare_exchange_8", &[0, 1], None, Length::Fixed(8)),
];

/// A length in bytes, from a call's arguments.
#[derive(Clone, Copy)]
pub enum Length {
    Fixed(u64),
    Argument(usize),
    Scaled(usize, u64),
    Product(usize, usize),
}

/// What is written at an address.
#[derive(Clone, Copy)]
pub enum Contents {
    /// This value, at this alignment.
    Value(Value, u32),
    /// The lanes of a vector that a mask enables. The address may be a vector too.
    Lanes { lanes: Value, mask: Value },
    /// Bytes from elsewhere, at this alignment.
    Range(Length, u32),
}

#[derive(Clone, Copy)]
pub struct Write {
    pub address: Value,
    pub contents: Contents,
    pub bits: Bits,
}

/// The writes of `instruction`, but for those that are proven to be of numbers.
pub fn of(instruction: Value, provenance: &Provenance) -> Vec<Write> {
    let of_value = |address, value, contents| Write {
        address,
        contents,
        bits: provenance.stored_by(instruction, value),
    };
    let mut writes = match (instruction.opcode(), instruction.memory_access()) {
        (Opcode::Load, _) => Vec::new(),
        (Opcode::AtomicRmw, _)
            if !instruction.is_exchange()
                && provenance.of(instruction.operand(1)) < Bits::Copied =>
        {
            Vec::new()
        }
        (_, Some((address, value))) => {
            vec![of_value(address, value, Contents::Value(value, instruction.alignment()))]
        }
        (Opcode::Call | Opcode::Invoke, _) => match copies(instruction) {
            Some(copies) => copies,
            None if instruction.callee().is_intrinsic() => by_intrinsic(instruction, of_value),
            None => by_assembly(instruction),
        },
        _ => Vec::new(),
    };
    writes.retain(|write| write.bits > Bits::Number);
    writes
}

/// `None` unless `call` is one of the ways to copy memory.
pub fn copies(call: Value) -> Option<Vec<Write>> {
    let name = call.called_function().filter(|callee| callee.is_declaration())?.name();
    let is_builtin = name.starts_with("llvm.memcpy.") || name.starts_with("llvm.memmove.");
    let name =
        if is_builtin || markers::is_copy(call) { "memcpy" } else { library::standard_name(&name) };
    let &(_, targets, source, length) = COPIES.iter().find(|copy| copy.0 == name)?;
    let arguments = call.arguments();
    let is = |index: usize, kind| arguments.get(index).is_some_and(|it| it.ty().kind() == kind);
    let has_length = match length {
        Length::Fixed(_) => true,
        Length::Argument(index) | Length::Scaled(index, _) => is(index, TypeKind::Integer),
        Length::Product(count, size) => is(count, TypeKind::Integer) && is(size, TypeKind::Integer),
    };
    if !has_length || !targets.iter().chain(&source).all(|&index| is(index, TypeKind::Pointer)) {
        return None;
    }
    if source.is_some_and(|index| is_constant_memory(arguments[index]))
        || type_tags::copies_only_numbers(call)
    {
        return Some(Vec::new());
    }
    let write = |&index: &usize| {
        let alignment = call.attribute(Place::Parameter(index), "align");
        let contents = Contents::Range(length, alignment.map_or(1, |it| it.as_number() as u32));
        Write { address: arguments[index], contents, bits: Bits::Copied }
    };
    Some(targets.iter().map(write).collect())
}

/// Masked, scattered and interleaved stores, and those of each processor, all take vectors and a pointer.
fn by_intrinsic(call: Value, write: impl Fn(Value, Value, Contents) -> Write) -> Vec<Write> {
    let (name, arguments) = (call.callee_name(), call.arguments());
    if ["llvm.masked.store.", "llvm.masked.scatter."].iter().any(|it| name.starts_with(it))
        && let [lanes, address, .., mask] = arguments[..]
        && !lanes.ty().is_scalable()
    {
        return vec![write(address, lanes, Contents::Lanes { lanes, mask })];
    }
    let is_exclusive_store = name.starts_with("llvm.aarch64.st");
    let data: Vec<_> = arguments
        .iter()
        .filter(|it| it.ty().is_vector() || (is_exclusive_store && it.ty().bits() == Some(64)))
        .collect();
    let address = arguments.iter().find(|it| it.ty().kind() == TypeKind::Pointer);
    let Some(&address) = address.filter(|_| is_exclusive_store || !call.ty().is_sized()) else {
        return Vec::new();
    };
    let layout = call.function().layout();
    let size = |value: &&Value| layout.greatest_size(value.ty());
    let written = data.iter().filter(|it| it.ty().scalar().bits() != Some(1)).map(size).sum();
    let contents = Contents::Range(Length::Fixed(written), 1);
    let writes = data.into_iter().map(|&value| write(address, value, contents));
    writes.max_by_key(|write| write.bits).into_iter().collect()
}

/// The operands of inline assembly that are in memory, if it writes any.
fn by_assembly(call: Value) -> Vec<Write> {
    if !call.assembly().is_some_and(|(_, constraints)| constraints.contains("=*")) {
        return Vec::new();
    }
    let write = |(index, address)| {
        let ty = call.attribute(Place::Parameter(index), "elementtype")?.as_type();
        let bytes = ty.is_sized().then(|| call.function().layout().greatest_size(ty))?;
        Some(Write {
            address,
            contents: Contents::Range(Length::Fixed(bytes), 1),
            bits: Bits::Copied,
        })
    };
    call.arguments().into_iter().enumerate().filter_map(write).collect()
}
