//! Fractions, in integers: a collection must leave the program's floating-point flags alone.

/// A part of a whole, from none of it to all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Share(u64);

impl Share {
    const BITS: u32 = 32;
    pub const NONE: Self = Self(0);
    pub const HALF: Self = Self::new(1, 2);
    const ALL: Self = Self(1 << Self::BITS);

    /// A `part` greater than the `whole` counts as all of it.
    pub const fn new(part: usize, whole: usize) -> Self {
        match part {
            0 => Self::NONE,
            _ if part >= whole => Self::ALL,
            _ => Self((((part as u128) << Self::BITS) / whole as u128) as u64),
        }
    }

    pub fn of(self, amount: usize) -> usize {
        ((amount as u128 * self.0 as u128) >> Self::BITS) as usize
    }

    /// The most that fits in `total` beside this share of itself.
    pub fn fitting(self, total: usize) -> usize {
        (((total as u128) << Self::BITS) / (Self::ALL.0 + self.0) as u128) as usize
    }
}

/// The square root of the product.
pub(super) fn geometric_mean(one: usize, other: usize) -> usize {
    (one as u128 * other as u128).isqrt() as usize
}
