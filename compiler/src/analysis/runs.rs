//! Where the references in a type lie, as the runtime's evenly spaced runs of root words.

use rootle_contract::run::{AMBIGUOUS, Shape};

use super::pointers::{origin, terms_from_origin, variable_type};
use crate::llvm::{Layout, Type, TypeKind, Value};

pub const WORD: u64 = rootle_contract::WORD as u64;

/// An array that would take more runs than this is scanned as ambiguous instead.
const RUN_LIMIT: u64 = 4096;

/// `count` words, `stride` bytes apart, from `offset`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Run {
    pub offset: u64,
    pub count: u64,
    pub stride: u64,
    pub flags: u64,
}

impl Run {
    pub fn exact(words: u64) -> Self {
        Self { offset: 0, count: words, stride: WORD, flags: 0 }
    }

    /// Every word in `bytes`: any may be a reference, so none can be rewritten.
    pub fn ambiguous(bytes: u64) -> Self {
        Self { flags: AMBIGUOUS, ..Self::exact(bytes / WORD) }
    }

    pub fn moved_by(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn is_exact(self) -> bool {
        self.flags & AMBIGUOUS == 0
    }

    /// The offsets of the run's words that overlap `bytes` bytes from `start`.
    pub fn words_within(self, start: u64, bytes: u64) -> impl Iterator<Item = u64> {
        let first = (start + 1).saturating_sub(self.offset + WORD).div_ceil(self.stride);
        (first..self.count)
            .map(move |index| self.offset + index * self.stride)
            .take_while(move |&word| word < start + bytes)
    }

    /// The count and the shape, as the runtime reads them. `None` if the offset is too great.
    pub fn encoded(self) -> Option<[Value; 2]> {
        let shape = Shape { offset: self.offset, stride: self.stride, flags: self.flags };
        Some([self.count, shape.encode()?].map(Value::word))
    }
}

/// Whether a variable of this type has any root words. A union's type shows only one of its members.
pub fn has_roots(ty: Type, layout: Layout) -> bool {
    ty.contains(&|part| part.is_reference() || is_wide_union(part, layout))
}

pub fn is_wide_union(ty: Type, layout: Layout) -> bool {
    ty.is_union()
        && ty.is_sized()
        && layout.size(ty) >= WORD
        && layout.size(ty).is_multiple_of(WORD)
}

/// The root words of a variable of type `ty`.
pub fn runs_of(ty: Type, layout: Layout) -> Vec<Run> {
    if !has_roots(ty, layout) || ty.is_scalable() {
        return Vec::new();
    }
    match ty.kind() {
        TypeKind::Struct if ty.is_union() => vec![Run::ambiguous(layout.size(ty))],
        TypeKind::Struct => {
            let field_runs = |(index, field)| {
                runs_of(field, layout)
                    .into_iter()
                    .map(move |run| run.moved_by(layout.offset(ty, index)))
            };
            joined(ty.fields().into_iter().enumerate().flat_map(field_runs))
        }
        TypeKind::Array | TypeKind::Vector => {
            repeated(&runs_of(ty.element(), layout), ty.length(), layout.size(ty.element()))
        }
        _ => vec![Run::exact(1)],
    }
}

/// The words of a variable of type `ty` that [`runs_of`] leaves out, as ambiguous runs.
pub fn other_words(ty: Type, layout: Layout) -> Vec<Run> {
    let gap = |start: u64, end: u64| {
        let start = start.next_multiple_of(WORD);
        Some(Run::ambiguous(end.saturating_sub(start)).moved_by(start)).filter(|run| run.count > 0)
    };
    match ty.kind() {
        _ if !has_roots(ty, layout) => gap(0, layout.size(ty)).into_iter().collect(),
        TypeKind::Struct if !ty.is_union() => {
            let (mut runs, mut covered) = (Vec::new(), 0);
            let fields = ty.fields().into_iter().enumerate();
            for (index, field) in fields.filter(|&(_, field)| has_roots(field, layout)) {
                let start = layout.offset(ty, index);
                runs.extend(gap(covered, start));
                runs.extend(other_words(field, layout).into_iter().map(|run| run.moved_by(start)));
                covered = start + layout.size(field);
            }
            joined(runs.into_iter().chain(gap(covered, layout.size(ty))))
        }
        TypeKind::Array => {
            repeated(&other_words(ty.element(), layout), ty.length(), layout.size(ty.element()))
        }
        _ => Vec::new(),
    }
}

/// Whether each reference in a value of type `held`, at `address`, lies on a root word of a variable.
pub fn is_declared(address: Value, held: Type, layout: Layout) -> bool {
    let ty = variable_type(origin(address)).filter(|ty| ty.is_sized() && !ty.is_scalable());
    let (Some(ty), Some((start @ 0.., indices))) = (ty, terms_from_origin(address, layout)) else {
        return false;
    };
    let strides: Vec<_> = indices.into_iter().map(|(_, stride)| stride).collect();
    let is_root = |offset| has_root_at(ty, start as u64 + offset, strides.clone(), layout);
    !held.is_scalable()
        && runs_of(held, layout).into_iter().all(|run| run.words_within(0, u64::MAX).all(is_root))
}

/// `offset` may be more by any multiples of `strides`, each within the array that it steps through.
fn has_root_at(ty: Type, offset: u64, mut strides: Vec<u64>, layout: Layout) -> bool {
    match ty.kind() {
        _ if offset >= layout.size(ty) => false,
        _ if is_wide_union(ty, layout) => offset.is_multiple_of(WORD),
        TypeKind::Struct => {
            let index = layout.field_at(ty, offset);
            has_root_at(ty.field(index), offset - layout.offset(ty, index), strides, layout)
        }
        TypeKind::Array | TypeKind::Vector => {
            let size = layout.size(ty.element());
            strides.retain(|stride| !stride.is_multiple_of(size) || *stride >= layout.size(ty));
            has_root_at(ty.element(), offset % size, strides, layout)
        }
        _ => ty.is_reference() && offset == 0 && strides.is_empty(),
    }
}

/// Joins each run to the one before, where it only continues it.
pub fn joined(runs: impl IntoIterator<Item = Run>) -> Vec<Run> {
    let mut result: Vec<Run> = Vec::new();
    for run in runs {
        match result.last_mut() {
            Some(last)
                if (last.stride, last.flags, last.offset + last.count * last.stride)
                    == (run.stride, run.flags, run.offset) =>
            {
                last.count += run.count
            }
            _ => result.push(run),
        }
    }
    result
}

/// The runs of `times` elements of `size` bytes, each of which has `runs`.
pub fn repeated(runs: &[Run], times: u64, size: u64) -> Vec<Run> {
    let mut result = Vec::new();
    for &run in runs.iter().filter(|_| times > 0) {
        if run.count * run.stride == size {
            result.push(Run { count: run.count * times, ..run });
        } else if run.count < times && size <= Shape::MAX_STRIDE && run.count <= RUN_LIMIT {
            result.extend((0..run.count).map(|word| Run {
                count: times,
                stride: size,
                ..run.moved_by(word * run.stride)
            }));
        } else if times <= RUN_LIMIT {
            result.extend((0..times).map(|element| run.moved_by(element * size)));
        } else {
            return vec![Run::ambiguous(times * size)];
        }
    }
    result
}
