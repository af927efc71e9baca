//! Refuses a reference that is stored in a word which the object's allocation says holds none.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::analysis::callee::{Callee, is_allocation};
use crate::analysis::pointers::{accesses, derivations, parameter_index, terms_from_origin};
use crate::analysis::runs::WORD;
use crate::job::Job;
use crate::llvm::{Layout, Module, Opcode, Predicate, Value, ValueKind};
use crate::refusal::Refusal;

/// Marks a store that stands for part of a copy, which may well be of a member that is not in use.
pub const COPIED: &str = "rootle.copied";
/// How many functions deep an object is followed, from its allocation and into those that fill it.
const CALL_DEPTH: u32 = 3;

/// The arguments of an allocation. They may be parameters of the function that makes it.
#[derive(Clone, Copy)]
struct Allocation {
    ref_words: Value,
    /// Of an array. References follow it.
    prefix_bytes: Option<Value>,
}

/// The same, once they are constants.
#[derive(Clone, Copy)]
struct Shape {
    ref_words: u64,
    prefix_words: Option<u64>,
}

/// A store of a reference in a word that is not declared to hold one.
pub struct Mistake {
    pub store: Value,
    pub problem: String,
    cure: &'static str,
}

pub fn refuse(job: &Job) -> Result<()> {
    let first = find(job.module).into_iter().next();
    first.map_or(Ok(()), |it| Err(Refusal::new(it.store, it.problem, it.cure).into()))
}

pub fn find(module: &Module) -> Vec<Mistake> {
    let (mut pending, mut found) = (Vec::new(), Vec::new());
    for (name, is_array) in [("rootle_alloc", false), ("rootle_alloc_array", true)] {
        let allocator = module.function(name).filter(|function| function.is_declaration());
        for call in allocator.into_iter().flat_map(Value::callers) {
            let prefix_bytes = is_array.then(|| call.operand(0));
            pending.push((call, Allocation { ref_words: call.operand(1), prefix_bytes }, 0));
        }
    }
    let mut wrappers = FxHashSet::default();
    while let Some((object, allocation, depth)) = pending.pop() {
        if let Some(shape) = allocation.shape() {
            shape.check(object, None, module.layout(), &mut found);
        }
        let function = object.function();
        if depth < CALL_DEPTH && is_only_result(object) && wrappers.insert(function) {
            let calls = function.callers().into_iter();
            let calls = calls.filter(|call| call.signature() == function.value_type());
            pending.extend(calls.map(|call| (call, allocation.as_seen_from(call), depth + 1)));
        }
    }
    found
}

/// Whether its function always returns `object`.
fn is_only_result(object: Value) -> bool {
    let function = object.function();
    let mut exits = function.blocks().into_iter().map(|block| block.terminator());
    object.users().iter().any(|user| user.is(Opcode::Return))
        && function.is_exact_definition()
        && exits.all(|exit| !exit.is(Opcode::Return) || exit.operand(0) == object)
}

/// What `value` is in the caller, if it is a parameter of the function that `call` calls.
fn passed_by(call: Value, value: Value) -> Value {
    let is_parameter = value.kind() == ValueKind::Argument && value.function() == call.callee();
    if is_parameter { call.operand(parameter_index(value)) } else { value }
}

impl Allocation {
    fn as_seen_from(self, call: Value) -> Self {
        Self {
            ref_words: passed_by(call, self.ref_words),
            prefix_bytes: self.prefix_bytes.map(|bytes| passed_by(call, bytes)),
        }
    }

    fn shape(self) -> Option<Shape> {
        let prefix_words = match self.prefix_bytes {
            Some(bytes) => Some(bytes.integer()? as u64 / WORD),
            None => None,
        };
        Some(Shape { ref_words: self.ref_words.integer()? as u64, prefix_words })
    }
}

impl Shape {
    fn declares(self, word: u64) -> bool {
        self.prefix_words.is_some_and(|prefix| word >= prefix)
            || (word < u64::BITS.into() && self.ref_words >> word & 1 != 0)
    }

    /// With `call`, `object` is a parameter that it passes, and only what surely runs is judged.
    fn check(self, object: Value, call: Option<Value>, layout: Layout, found: &mut Vec<Mistake>) {
        for store in accesses(object).into_iter().filter(|access| access.is(Opcode::Store)) {
            let value = call.map_or(store.operand(0), |call| passed_by(call, store.operand(0)));
            if (call.is_none() || store.block() == store.function().entry())
                && (store.metadata(COPIED).is_none() || is_allocation(value))
                && let Some(word) = self.undeclared_word(store, layout)
                && may_be_object(value)
            {
                found.push(self.mistake(store, word));
            }
        }
        for user in object.users().into_iter().filter(|user| call.is_none() && user.is_call()) {
            if let Callee::Defined(callee) = Callee::of(user)
                && user.signature() == callee.value_type()
            {
                let passed = callee.parameters().into_iter().zip(user.arguments());
                for (parameter, _) in passed.filter(|pair| pair.1 == object) {
                    self.check(parameter, Some(user), layout, found);
                }
            }
        }
    }

    fn undeclared_word(self, store: Value, layout: Layout) -> Option<u64> {
        let (start, indices) = terms_from_origin(store.operand(1), layout)?;
        let start = match indices[..] {
            [] => start,
            // Whatever the index is, there is no word for it.
            _ if self.ref_words == 0 && self.prefix_words.is_none() => start.max(0),
            [(index, scale)] => {
                last_value(index, store)?.checked_mul(scale as i64)?.checked_add(start)?
            }
            _ => return None,
        };
        Some(u64::try_from(start).ok()? / WORD).filter(|&word| !self.declares(word))
    }

    fn mistake(self, store: Value, word: u64) -> Mistake {
        let (problem, cure) = if word >= u64::BITS.into() {
            (
                format!(
                    "a reference is stored in word {word} of an object, and ref_words describes only words 0 to 63"
                ),
                "allocate it with rootle_alloc_array, or with a layout",
            )
        } else {
            (
                format!(
                    "a reference is stored in word {word} of an object whose ref_words, {:#x}, leaves that word out",
                    self.ref_words
                ),
                "set that word's bit in ref_words, or store an integer there if it never refers to an object",
            )
        };
        Mistake { store, problem, cure }
    }
}

/// An immediate, a pointer from outside the heap and a pinned object need no declared word.
fn may_be_object(value: Value) -> bool {
    let is_pinned = || {
        let mut uses = derivations(value).into_iter().flat_map(Value::users);
        uses.any(|user| user.callee_name() == "rootle_pin")
    };
    value.ty().is_reference()
        && !value.is_constant()
        && !matches!(value.opcode(), Opcode::IntToPtr | Opcode::AddrSpaceCast)
        && !is_pinned()
}

/// The greatest value of `index` at `store`, if the store begins the body of `for (i = a; i < n; i++)`.
fn last_value(mut index: Value, store: Value) -> Option<i64> {
    if matches!(index.opcode(), Opcode::SExt | Opcode::ZExt) {
        index = index.operand(0);
    }
    let header = index.is(Opcode::Phi).then(|| index.block())?;
    let test = header.terminator().condition().filter(|test| test.is(Opcode::ICmp))?;
    let is_step = |next: Value| {
        next.is(Opcode::Add) && next.operand(0) == index && next.operand(1).integer() == Some(1)
    };
    let is_counted = test.operand(0) == index
        && index.operands().any(is_step)
        && header.successors()[0] == store.block()
        && !store.block().successors().contains(&header.successors()[1]);
    match (test.predicate(), test.operand(1).integer().filter(|_| is_counted)?) {
        (Predicate::Slt | Predicate::Ult | Predicate::Ne, end) => end.checked_sub(1),
        (Predicate::Sle | Predicate::Ule, last) => Some(last),
        _ => None,
    }
}
