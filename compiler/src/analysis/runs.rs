//! Where the references in a type lie, as the runtime's evenly spaced runs of root words.

use crate::llvm::{Layout, Type, TypeKind, Value};

pub const WORD: u64 = 8;

/// The flags of a run, as the runtime defines them.
pub const AMBIGUOUS: u64 = 1;
pub const WHOLE_FRAME: u64 = 2;
pub const THREAD_LOCAL: u64 = 4;
pub const SHADOW_CHAIN: u64 = 8;

/// A run's shape has 24 bits for its stride.
const STRIDE_LIMIT: u64 = 1 << 24;
/// An array that would take more runs than this is scanned as ambiguous instead.
const RUN_LIMIT: u64 = 4096;

/// `count` words, `stride` bytes apart, from `offset`.
#[derive(Clone, Copy)]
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

    /// The count and the shape, as the runtime reads them.
    pub fn encoded(self) -> [Value; 2] {
        [self.count, self.offset << 32 | self.stride << 8 | self.flags].map(Value::word)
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
    if !has_roots(ty, layout) {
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
        } else if run.count < times && size < STRIDE_LIMIT && run.count <= RUN_LIMIT {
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
