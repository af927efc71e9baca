//! Keeps copies of memory from turning references into integers.
//!
//! LLVM turns a short `memcpy` into an integer load and store, and may then hold the integer across
//! a safepoint. A copy whose layout is known becomes typed loads and stores; any other is hidden.

use anyhow::Result;

use super::undeclared_words::COPIED;
use crate::analysis::hidden_references::is_bytes;
use crate::analysis::pointers::{origin_and_offset, parameter_type, variable_type};
use crate::analysis::provenance::is_constant_memory;
use crate::analysis::runs::{WORD, runs_of};
use crate::analysis::type_tags;
use crate::job::Job;
use crate::llvm::{Builder, Layout, Module, Opcode, Place, Type, TypeKind, Value, ValueKind};
use crate::{markers, strategy};

/// Longer copies are smaller and faster as calls.
const EXPANDED_BYTES: u64 = 128;

pub fn normalise(job: &Job) -> Result<()> {
    let module = job.module;
    for name in ["memcpy", "memmove"] {
        let calls =
            module.function(name).filter(|function| function.is_declaration()).map(Value::callers);
        calls.into_iter().flatten().for_each(|call| use_intrinsic(module, call, name));
    }
    for call in ["llvm.memcpy", "llvm.memmove", "llvm.memset"]
        .into_iter()
        .flat_map(|name| module.calls_of(name))
    {
        if !strategy::uses_statepoints(call.function()) || call.callee_name().contains(".pattern") {
            continue;
        }
        let call = without_casts(module, call);
        if !call.callee_name().starts_with("llvm.memset") && call.operand(3).is_zero() {
            protect(module, call);
        }
    }
    Ok(())
}

fn use_intrinsic(module: &Module, call: Value, name: &str) {
    let [to, from, bytes] = call.arguments()[..] else { return };
    let is_usual = to.ty().kind() == TypeKind::Pointer
        && from.ty().kind() == TypeKind::Pointer
        && bytes.ty().bits().is_some();
    if !is_usual || !call.is(Opcode::Call) {
        return;
    }
    let builder = Builder::before(call);
    markers::build_copy(module, &builder, &format!("llvm.{name}"), to, from, bytes);
    if call.is_used() {
        call.replace_uses_with(if call.ty() == to.ty() {
            to
        } else {
            builder.cast(Opcode::AddrSpaceCast, to, call.ty())
        });
    }
    call.erase();
}

/// Passes references in place of their casts to plain pointers, which then need no pins.
fn without_casts(module: &Module, call: Value) -> Value {
    let is_cast =
        |value: &Value| value.is(Opcode::AddrSpaceCast) && value.operand(0).ty().is_reference();
    let old = call.arguments();
    if !old.iter().any(is_cast) {
        return call;
    }
    let arguments: Vec<_> =
        old.iter().map(|value| if is_cast(value) { value.operand(0) } else { *value }).collect();
    let overloads: Vec<_> = arguments[..3]
        .iter()
        .map(|argument| argument.ty())
        .filter(|ty| ty.bits() != Some(8))
        .collect();
    let name = call.callee_name();
    let new = Builder::before(call).call(module.intrinsic(&name, &overloads), &arguments);
    new.copy_call_properties(call);
    call.erase();
    new
}

fn protect(module: &Module, copy: Value) {
    let layout = module.layout();
    let (to, from) = (copy.operand(0), copy.operand(1));
    let bytes = copy.operand(2).integer().map(|bytes| bytes as u64);
    if bytes.is_some_and(|bytes| bytes < WORD) || is_constant_memory(from) {
        return;
    }
    let Some(bytes) = bytes.filter(|&bytes| bytes <= EXPANDED_BYTES) else {
        return markers::hide_copy(module, copy);
    };
    let views = [
        reference_words(to, bytes, layout),
        reference_words(from, bytes, layout),
        type_tags::copies_only_numbers(copy).then(Vec::new),
    ];
    match views.into_iter().flatten().max_by_key(Vec::len) {
        Some(words) if words.is_empty() => {}
        Some(words) if copy.callee_name().starts_with("llvm.memcpy") => {
            expand(module, copy, bytes, &words)
        }
        _ => markers::hide_copy(module, copy),
    }
}

/// The offsets of the references in `bytes` bytes at `pointer`, if its type tells.
fn reference_words(pointer: Value, bytes: u64, layout: Layout) -> Option<Vec<u64>> {
    let (variable, offset) = origin_and_offset(pointer, layout);
    let result_type = || {
        (variable.kind() == ValueKind::Argument).then(|| parameter_type(variable, "sret")).flatten()
    };
    let is_element = pointer.is(Opcode::Gep) && pointer.operand_count() == 2;
    let (ty, start) = match (variable_type(variable).or_else(result_type), offset) {
        (Some(ty), Some(offset @ 0..)) => (ty, offset as u64),
        _ if is_element => (pointer.indexed_type(), 0),
        _ => return None,
    };
    let has_raw_storage = ty.contains(&|part| {
        part.kind() == TypeKind::Array && is_bytes(part) && layout.size(part) >= WORD
    });
    let is_retyped_global = variable.kind() == ValueKind::GlobalVariable && ty.is_literal_struct();
    if !ty.is_sized()
        || ty.is_scalable()
        || has_raw_storage
        || is_retyped_global
        || start + bytes > layout.size(ty)
    {
        return None;
    }
    let mut words = Vec::new();
    for run in runs_of(ty, layout) {
        for word in run.words_within(start, bytes) {
            (run.is_exact() && word >= start && word + WORD <= start + bytes).then_some(())?;
            words.push(word - start);
        }
    }
    words.sort_unstable();
    Some(words)
}

fn expand(module: &Module, copy: Value, bytes: u64, words: &[u64]) {
    let (builder, to, from) = (Builder::before(copy), copy.operand(0), copy.operand(1));
    let alignment = |index| {
        copy.attribute(Place::Parameter(index), "align")
            .map_or(1, |bytes| bytes.as_number().min(WORD) as u32)
    };
    // `memcpy(&bits, &reference, 8)` is how C spells a cast that keeps every bit.
    let scalar_type = |pointer: Value| {
        pointer
            .is(Opcode::Alloca)
            .then(|| pointer.allocated_type())
            .filter(|&ty| bytes == WORD && is_word_of_data(ty, module.layout()))
    };
    let mut copied = 0;
    for &word in words.iter().chain(&[bytes]) {
        if word > copied {
            markers::build_copy(
                module,
                &builder,
                "llvm.memcpy",
                builder.field(to, copied),
                builder.field(from, copied),
                Value::word(word - copied),
            );
        }
        if word < bytes {
            let load = builder
                .load(scalar_type(from).unwrap_or(Type::reference()), builder.field(from, word));
            let store = builder.store(
                reinterpret(&builder, load, scalar_type(to).unwrap_or(Type::reference())),
                builder.field(to, word),
            );
            store.mark(COPIED);
            let is_aligned = word.is_multiple_of(WORD);
            load.set_alignment(if is_aligned { alignment(1) } else { 1 });
            store.set_alignment(if is_aligned { alignment(0) } else { 1 });
        }
        copied = word + WORD;
    }
    copy.erase();
}

pub fn is_word_of_data(ty: Type, layout: Layout) -> bool {
    matches!(ty.kind(), TypeKind::Integer | TypeKind::Float) && layout.store_size(ty) == WORD
}

/// The same bits as another type. One of the two types is a reference.
pub fn reinterpret(builder: &Builder, value: Value, ty: Type) -> Value {
    match (value.ty().is_reference(), ty.is_reference()) {
        (true, false) => builder.cast(Opcode::BitCast, builder.address(value), ty),
        (false, true) => {
            builder.cast(Opcode::IntToPtr, builder.cast(Opcode::BitCast, value, Type::word()), ty)
        }
        _ => value,
    }
}
