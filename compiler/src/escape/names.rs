//! The values by which a function knows its new objects.
//!
//! A *name* is an allocation, or a phi or select that may yield one. Each pointer that is made from
//! a name by constant offsets and tags is known by its distance from the object's start.

use rustc_hash::{FxHashMap, FxHashSet};

use super::life::{Position, Positions};
use super::shape::{self, Form};
use super::uses::{self, Role, Use};
use crate::analysis::addresses::{TAG_BITS, cast_from, cast_to_reference, reads_only_tags};
use crate::analysis::pointers::constant_offset;
use crate::llvm::{Builder, Layout, Opcode, Value};

/// A pointer is made again from its name at each use, so the chain between them must be short.
const MOST_STEPS: usize = 8;
/// Stands for the address of an object that has none. Only its tag bits are ever read.
const SOME_ADDRESS: i64 = 1 << 40;

pub struct Name {
    pub value: Value,
    pub at: Position,
    pub form: Form,
    /// In the function's order.
    pub uses: Vec<Use>,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub name: usize,
    /// From the object's start, tags included.
    pub offset: i64,
    steps: usize,
}

pub struct Names {
    pub positions: Positions,
    pub all: Vec<Name>,
    pub pointers: FxHashMap<Value, Pointer>,
}

impl Names {
    /// `None` if `function` has no allocation that may be left out.
    pub fn find(function: Value, layout: Layout) -> Option<Self> {
        let positions = Positions::new(function);
        let instructions = positions.instructions();
        let mut this = Self { positions, all: Vec::new(), pointers: FxHashMap::default() };
        this.follow(&instructions, &FxHashSet::default(), layout);
        let cursors: FxHashSet<_> =
            this.all.iter().filter(|name| this.is_cursor(name)).map(|name| name.value).collect();
        if !cursors.is_empty() {
            this.follow(&instructions, &cursors, layout);
        }
        for user in instructions {
            for (name, used) in uses::by(user, &this, layout) {
                this.all[name].uses.push(used);
            }
        }
        this.all.iter_mut().for_each(|name| name.uses.sort_by_key(|used| used.at));
        (!this.all.is_empty()).then_some(this)
    }

    fn follow(&mut self, instructions: &[Value], excluded: &FxHashSet<Value>, layout: Layout) {
        self.all.clear();
        self.pointers.clear();
        let mut pending = Vec::new();
        for (allocation, form) in shape::removable(instructions) {
            self.add(allocation, form, 0);
            pending.push(allocation);
        }
        // Earlier allocations go first, and give a merge its offset.
        pending.reverse();
        let mut merges = Vec::new();
        while let Some(value) = pending.pop() {
            let pointer = self.pointers[&value];
            for user in value.users() {
                if self.positions.of(user).is_none() {
                    continue;
                }
                let known = self.pointers.get(&user).copied();
                if !is_merge(user) {
                    let offset = stepped(user, value, pointer.offset, layout);
                    if let Some(offset) = offset.filter(|_| pointer.steps < MOST_STEPS) {
                        let steps = pointer.steps + 1;
                        self.pointers.insert(user, Pointer { offset, steps, ..pointer });
                        pending.push(user);
                    }
                } else if known.is_none() && !excluded.contains(&user) && !is_result(user) {
                    merges.push((pointer.name, self.all.len()));
                    self.add(user, self.all[pointer.name].form, pointer.offset);
                    pending.push(user);
                } else if let Some(known) = known.filter(|it| it.offset == pointer.offset) {
                    merges.push((pointer.name, known.name));
                }
            }
        }
        self.blur_forms(&merges);
    }

    fn add(&mut self, value: Value, form: Form, offset: i64) {
        self.pointers.insert(value, Pointer { name: self.all.len(), offset, steps: 0 });
        let at = self.positions.of(value).expect("it can be reached");
        self.all.push(Name { value, at, form, uses: Vec::new() });
    }

    /// A merge of different shapes has no known one, and nor has any merge of that.
    fn blur_forms(&mut self, merges: &[(usize, usize)]) {
        let mut later = vec![Vec::new(); self.all.len()];
        merges.iter().for_each(|&(from, to)| later[from].push(to));
        let differs = |&&(from, to): &&(usize, usize)| self.all[from].form != self.all[to].form;
        let mut pending: Vec<_> = merges.iter().filter(differs).map(|merge| merge.1).collect();
        while let Some(name) = pending.pop() {
            self.all[name].form = Form::Unknown;
            pending.append(&mut later[name]);
        }
    }

    /// Whether a loop's phi moves on to other objects, as in a walk along a list. To ask at each
    /// step whether the object has been made would cost more than one allocation.
    fn is_cursor(&self, name: &Name) -> bool {
        let offset = self.pointers[&name.value].offset;
        let comes_round = |&(input, from): &(Value, _)| {
            self.positions.cfg.number(from) >= Some(name.at.block)
                && !input.is_constant()
                && self.pointers.get(&input).is_none_or(|it| it.offset != offset)
        };
        name.value.is(Opcode::Phi) && name.value.incoming().iter().any(comes_round)
    }

    /// `pointer`, made again from `real`, which stands for its name.
    pub fn rebuild(&self, builder: &Builder, pointer: Value, real: Value) -> Value {
        if self.pointers[&pointer].steps == 0 {
            return real;
        }
        let source = self.rebuild(builder, pointer.operand(0), real);
        let copy = builder.copy_of(pointer);
        copy.set_operand(0, source);
        copy
    }

    /// Each name that `name` is merged into, with the use that does it.
    pub fn merges(&self, name: usize) -> impl Iterator<Item = (usize, &Use)> {
        let merging = self.all[name].uses.iter().filter(|used| used.role == Role::Merge);
        merging.map(|used| (self.pointers[&used.user].name, used))
    }
}

impl Pointer {
    /// An integer with the tag bits that the pointer has.
    pub fn stand_in(self) -> i64 {
        SOME_ADDRESS.wrapping_add(self.offset)
    }
}

pub fn is_merge(value: Value) -> bool {
    matches!(value.opcode(), Opcode::Phi | Opcode::Select) && value.ty().is_reference()
}

/// Whether a phi is what its block returns. Code there would keep the calls before it from being jumps.
fn is_result(merge: Value) -> bool {
    let exit = merge.block().terminator();
    merge.is(Opcode::Phi) && exit.is(Opcode::Return) && exit.operands().next() == Some(merge)
}

/// The offset of `user`, if it only adds a constant to `source`, changes its tags, or casts it in
/// order to do so.
fn stepped(user: Value, source: Value, offset: i64, layout: Layout) -> Option<i64> {
    if user.operand(0) != source {
        return None;
    }
    let address = SOME_ADDRESS.wrapping_add(offset);
    let stepped = match user.opcode() {
        Opcode::Gep => address.wrapping_add(constant_offset(user, layout)?),
        Opcode::Freeze if user.ty().is_reference() => address,
        _ if cast_from(user).is_some() => is_only_retagged(user, 0).then_some(address)?,
        _ if cast_to_reference(user).is_some() => address,
        _ => retagged(user, address)?,
    };
    // Further from its object, a pointer's tags would depend on where that lies.
    let is_near = ((stepped & !TAG_BITS) - SOME_ADDRESS).abs() < 1 << 12;
    is_near.then_some(stepped.wrapping_sub(SOME_ADDRESS))
}

/// What `step` makes of `address`, if it only adds a constant or changes tags.
fn retagged(step: Value, address: i64) -> Option<i64> {
    let is_mask = step.callee_name().starts_with("llvm.ptrmask");
    if !is_mask && (step.ty().bits() != Some(64) || step.is_call() || step.operand_count() != 2) {
        return None;
    }
    let number = step.operand(1).integer()?;
    match step.opcode() {
        Opcode::Add => Some(address.wrapping_add(number)),
        Opcode::Sub => Some(address.wrapping_sub(number)),
        Opcode::Or if number & !TAG_BITS == 0 => Some(address | number),
        Opcode::Xor if number & !TAG_BITS == 0 => Some(address ^ number),
        Opcode::And | Opcode::Call if number | TAG_BITS == -1 => Some(address & number),
        _ => None,
    }
}

/// Whether nothing is learned from `integer` but its tags, however it is tagged and cast back.
fn is_only_retagged(integer: Value, depth: usize) -> bool {
    integer.users().into_iter().all(|user| {
        reads_only_tags(user)
            || cast_to_reference(user).is_some()
            || (depth < MOST_STEPS / 2
                && retagged(user, 0).is_some()
                && is_only_retagged(user, depth + 1))
    })
}
