//! The parts of an object that its loads and stores tell apart.

use std::collections::{BTreeMap, BTreeSet};

use super::names::Names;
use super::uses::{Role, Use, pieces};
use crate::analysis::runs::WORD;
use crate::llvm::{Layout, Type, TypeKind};

/// Offsets and types, in order. They do not overlap, and all else in the object stays zero and unread.
pub struct Fields(Vec<(u64, Type)>);

impl Fields {
    /// `None` if some word is used both as a reference and as data.
    pub fn new<'a>(
        uses: impl Iterator<Item = &'a Use>,
        names: &Names,
        layout: Layout,
    ) -> Option<Self> {
        let mut types = BTreeMap::<(u64, u64), Type>::new();
        let mut is_reference = BTreeMap::new();
        for used in uses.filter(|used| matches!(used.role, Role::Load | Role::Store)) {
            let (_, value) = used.user.memory_access()?;
            for (offset, ty) in pieces(value.ty(), layout)? {
                let start = names.pointers[&used.pointer].offset as u64 + offset;
                let end = start + layout.store_size(ty);
                for word in start / WORD..end.div_ceil(WORD) {
                    let known = *is_reference.entry(word).or_insert(ty.is_reference());
                    (known == ty.is_reference()).then_some(())?;
                }
                // A copy moves integers, whatever the field is.
                let known = types.entry((start, end)).or_insert(ty);
                *known = if known.bits().is_some() { ty } else { *known };
            }
        }
        let mut cuts: BTreeSet<_> = types.keys().flat_map(|&(start, end)| [start, end]).collect();
        cuts.extend(is_reference.keys().map(|word| word * WORD));
        let is_used = |start| types.keys().any(|&(from, to)| (from..to).contains(&start));
        let field = |(&start, &end): (&u64, &u64)| {
            let is_scalar = |ty: &Type| matches!(ty.kind(), TypeKind::Float | TypeKind::Pointer);
            let own = types.get(&(start, end)).copied().filter(is_scalar);
            is_used(start).then(|| (start, own.unwrap_or(Type::int(8 * (end - start) as u32))))
        };
        Some(Self(cuts.iter().zip(cuts.iter().skip(1)).filter_map(field).collect()))
    }

    pub fn all(&self) -> impl Iterator<Item = (u64, Type)> {
        self.0.iter().copied()
    }

    pub fn references(&self) -> impl Iterator<Item = u64> {
        self.all().filter(|field| field.1.is_reference()).map(|field| field.0)
    }

    /// Enough to hold them all.
    pub fn words(&self) -> u64 {
        self.0.last().map_or(0, |field| field.0 / WORD + 1)
    }
}
