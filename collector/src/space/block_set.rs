//! A set of blocks, ordered by address.

use super::Block;

#[derive(Default)]
pub(super) struct BlockSet {
    bits: Vec<u64>,
    /// No word before this one has a bit set.
    first_word: usize,
    len: usize,
}

impl BlockSet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn contains(&self, block: Block) -> bool {
        self.bits.get(block.index() / 64).is_some_and(|word| word >> (block.index() % 64) & 1 != 0)
    }

    pub fn insert(&mut self, block: Block) {
        let word = block.index() / 64;
        if word >= self.bits.len() {
            self.bits.resize(word + 1, 0);
        }
        self.bits[word] |= 1 << (block.index() % 64);
        self.first_word = self.first_word.min(word);
        self.len += 1;
    }

    pub fn pop_lowest(&mut self) -> Option<Block> {
        self.len = self.len.checked_sub(1)?;
        while self.bits[self.first_word] == 0 {
            self.first_word += 1;
        }
        let word = &mut self.bits[self.first_word];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(Block::new(self.first_word * 64 + bit))
    }

    pub fn pop_highest(&mut self) -> Option<Block> {
        self.len = self.len.checked_sub(1)?;
        while self.bits.last() == Some(&0) {
            self.bits.pop();
        }
        let word = self.bits.len() - 1;
        let bit = self.bits[word].ilog2() as usize;
        self.bits[word] &= !(1 << bit);
        Some(Block::new(word * 64 + bit))
    }
}
