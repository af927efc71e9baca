//! Neighbouring bits of a word.

/// `bits` bits of a word, from bit `shift` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    /// The number of the lowest bit.
    pub shift: u32,
    /// How many there are.
    pub bits: u32,
}

impl BitField {
    /// The greatest value that fits.
    #[inline(always)]
    pub const fn max(self) -> u64 {
        u64::MAX >> (u64::BITS - self.bits)
    }

    /// The field's bits, in their place.
    #[inline(always)]
    pub const fn mask(self) -> u64 {
        self.max() << self.shift
    }

    /// The field's value in `word`.
    #[inline(always)]
    pub const fn get(self, word: u64) -> u64 {
        word >> self.shift & self.max()
    }

    /// `value`, which must fit, moved to the field's place.
    #[inline(always)]
    pub const fn place(self, value: u64) -> u64 {
        value << self.shift
    }

    /// Whether each bit of a word belongs to exactly one of `fields`.
    pub(crate) const fn fill_a_word(fields: &[Self]) -> bool {
        let (mut covered, mut bits, mut index) = (0, 0, 0);
        while index < fields.len() {
            covered |= fields[index].mask();
            bits += fields[index].bits;
            index += 1;
        }
        covered == u64::MAX && bits == u64::BITS
    }
}
