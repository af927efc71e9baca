//! What an instruction does with a pointer to a new object.

use super::life::Position;
use super::names::{Names, Pointer, is_merge};
use super::shape::{Form, MOST_BYTES};
use crate::analysis::addresses::reads_only_tags;
use crate::analysis::runs::WORD;
use crate::llvm::{Layout, Opcode, Predicate, Type, TypeKind, Value};
use crate::markers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Load,
    Store,
    /// A fill or a copy of known length, which can become loads and stores.
    Bulk,
    /// Only its tags are read.
    Tags,
    /// It is tested for equality.
    Compare,
    /// An object that held it has gone, and it must live as long as that would have.
    Hold,
    /// It gets another name.
    Merge,
    /// Anything else, for which the object must exist.
    Escape,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub user: Value,
    pub operand: usize,
    pub pointer: Value,
    pub role: Role,
    /// For a phi, the end of the block that the pointer comes from.
    pub at: Position,
}

/// The uses that `user` makes of names, each with the name's number.
pub fn by(user: Value, names: &Names, layout: Layout) -> Vec<(usize, Use)> {
    let result = names.pointers.get(&user).copied();
    if result.is_some() && !is_merge(user) {
        return Vec::new();
    }
    let used = |(operand, pointer)| {
        let known = *names.pointers.get(&pointer)?;
        let at = names.positions.of_use(user, operand)?;
        let role = match result {
            Some(merged) if merged.offset == known.offset => Role::Merge,
            _ => role(user, operand, known, names, layout).unwrap_or(Role::Escape),
        };
        Some((known.name, Use { user, operand, pointer, role, at }))
    };
    user.operands().enumerate().filter_map(used).collect()
}

fn role(
    user: Value,
    operand: usize,
    known: Pointer,
    names: &Names,
    layout: Layout,
) -> Option<Role> {
    let name = &names.all[known.name];
    if !user.operand(operand).ty().is_reference() {
        return reads_only_tags(user).then_some(Role::Tags);
    }
    match (user.opcode(), operand) {
        (Opcode::Load, 0) | (Opcode::Store, 1) if !user.is_atomic() && !user.is_volatile() => {
            let (_, value) = user.memory_access()?;
            let fits = |&(offset, ty): &(u64, Type)| {
                let offset = known.offset.saturating_add(offset as i64);
                name.form.admits(offset, layout.store_size(ty), ty.is_reference())
            };
            let role = if user.is(Opcode::Load) { Role::Load } else { Role::Store };
            let is_plain = pieces(value.ty(), layout)?.iter().all(fits);
            let is_fill = || value.is_constant() && is_bulk(user, known, name.form, layout);
            is_plain.then_some(role).or_else(|| is_fill().then_some(Role::Bulk))
        }
        (Opcode::ICmp, _) => {
            matches!(user.predicate(), Predicate::Eq | Predicate::Ne).then_some(Role::Compare)
        }
        (Opcode::Call, 0) if markers::is_hold(user) => Some(Role::Hold),
        (Opcode::Call, 0 | 1) => {
            // What a merge yields may also be an old object, of any shape.
            let knows_words = !is_merge(name.value)
                || name.form.shape().is_some_and(|shape| !shape.has_references());
            let is_fill = user.callee_name().starts_with("llvm.memset.p");
            ((knows_words || is_fill) && is_bulk(user, known, name.form, layout))
                .then_some(Role::Bulk)
        }
        _ => None,
    }
}

/// The parts in which a value of type `ty` is loaded or stored, with their offsets.
pub fn pieces(ty: Type, layout: Layout) -> Option<Vec<(u64, Type)>> {
    if ty.is_scalable() || layout.store_size(ty) > MOST_BYTES {
        return None;
    }
    let lane = ty.scalar();
    let bytes = layout.store_size(lane);
    let has_whole_lanes = matches!(lane.kind(), TypeKind::Pointer | TypeKind::Float)
        || matches!(lane.bits(), Some(32 | 64));
    if ty.is_vector() && has_whole_lanes {
        return Some((0..ty.length()).map(|index| (index * bytes, lane)).collect());
    }
    (ty.is_reference() || !ty.holds_references()).then(|| vec![(0, ty)])
}

/// The length of a fill with zero or of a copy, if `user` is one and that is constant.
pub fn bulk_length(user: Value, layout: Layout) -> Option<u64> {
    if user.is(Opcode::Store) {
        return user.operand(0).is_zero().then(|| layout.store_size(user.operand(0).ty()));
    }
    let name = user.callee_name();
    let is_plain = || user.operand(3).is_zero();
    let is_known = markers::is_copy(user)
        || (name.starts_with("llvm.memset.p") && user.operand(1).is_zero() && is_plain())
        || ((name.starts_with("llvm.memcpy.p") || name.starts_with("llvm.memmove.p"))
            && is_plain());
    is_known.then(|| user.operand(2).integer()?.try_into().ok())?
}

fn is_bulk(user: Value, known: Pointer, form: Form, layout: Layout) -> bool {
    let (Some(shape), Some(bytes), Ok(start)) =
        (form.shape(), bulk_length(user, layout), u64::try_from(known.offset))
    else {
        return false;
    };
    let end = start.saturating_add(bytes);
    let cuts_reference = |at: u64| !at.is_multiple_of(WORD) && shape.refers(at / WORD);
    end <= shape.words * WORD && !cuts_reference(start) && !cuts_reference(end)
}
