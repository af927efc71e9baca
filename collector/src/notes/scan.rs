//! Reads the noted words, for a collection or for a look at the roots.

use super::Notes;
use super::reader::Reader;
use super::search::HeapPrefix;
use super::table::{Age, CARD_BYTES, CARDS_IN_GROUP, Card, Leaf};
use crate::address::{Address, WORD};
use crate::report::CollectionKind;

/// The cards that one system call reads.
const CARDS_IN_BATCH: usize = 128;

struct Scan<'a, F> {
    /// The collection, if it is for one. Only then are notes dropped or aged.
    kind: Option<CollectionKind>,
    /// What the notes that stay become.
    kept: Age,
    prefix: HeapPrefix,
    reader: Option<Reader>,
    batch: Vec<Card<'a>>,
    copies: Vec<u8>,
    words_read: u64,
    visit: F,
}

impl Notes<'_> {
    /// Calls `visit` on the noted words that a collection of that `kind` must see, drops the notes
    /// that are stale, and returns how many words it read. With no kind it visits all, and changes
    /// nothing. If their objects `may_stay_young`, the next collection sees them too. Callers take turns.
    pub(crate) fn scan(
        self,
        kind: Option<CollectionKind>,
        may_stay_young: bool,
        visit: impl FnMut(usize),
    ) -> u64 {
        if !self.are_in_use() {
            return 0;
        }
        let prefix = HeapPrefix::of(self.space);
        let (batch, copies) = (Vec::new(), Vec::new());
        let kept = if may_stay_young { Age::Recent } else { Age::Settled };
        let mut scan =
            Scan { kind, kept, prefix, reader: None, batch, copies, words_read: 0, visit };
        self.table.scans.during(|| {
            self.table.leaves().for_each(|leaf| scan.leaf(leaf));
            scan.read_batch();
        });
        scan.words_read
    }
}

impl<'a, F: FnMut(usize)> Scan<'a, F> {
    fn leaf(&mut self, leaf: &'a Leaf) {
        let least =
            if self.kind == Some(CollectionKind::Minor) { Age::Recent } else { Age::Settled };
        if !leaf.age.is_at_least(least) {
            return;
        }
        let groups = leaf.groups.iter().enumerate().filter(|(_, age)| age.is_at_least(least));
        for (group, age) in groups {
            let cards = group * CARDS_IN_GROUP..(group + 1) * CARDS_IN_GROUP;
            let wanted = cards.clone().filter(|&card| leaf.cards[card].is_at_least(least));
            wanted.for_each(|card| self.card(leaf.card(card)));
            if self.kind.is_some() {
                age.set(
                    self.kept_if(leaf.cards[cards].iter().any(|it| it.is_at_least(Age::Settled))),
                );
            }
        }
        // Memory that is noted and freed in every cycle would be faulted in again each time.
        let may_discard = self.kind == Some(CollectionKind::Full);
        if may_discard && !leaf.groups.iter().any(|group| group.is_at_least(Age::Settled)) {
            leaf.age.set(Age::Empty);
            leaf.discard();
        } else if self.kind.is_some() {
            leaf.age.set(self.kept);
        }
    }

    fn card(&mut self, card: Card<'a>) {
        let has_notes = card.has_notes();
        if self.kind.is_some() {
            card.age.set(self.kept_if(has_notes));
        }
        if has_notes {
            self.batch.push(card);
        }
        if self.batch.len() == CARDS_IN_BATCH {
            self.read_batch();
        }
    }

    fn kept_if(&self, has_notes: bool) -> Age {
        if has_notes { self.kept } else { Age::Empty }
    }

    fn read_batch(&mut self) {
        let (batch, mut copies) =
            (std::mem::take(&mut self.batch), std::mem::take(&mut self.copies));
        copies.resize(batch.len() * CARD_BYTES, 0);
        let mut quickly_read = 0;
        for (index, &card) in batch.iter().enumerate() {
            let reader = self.reader.get_or_insert_with(Reader::new);
            let rest = &mut copies[index * CARD_BYTES..];
            if index >= quickly_read {
                quickly_read =
                    index + reader.read_places(&places(&batch[index..]), rest) / CARD_BYTES;
            }
            let copy = &mut rest[..CARD_BYTES];
            if index < quickly_read || reader.read_slowly(card.start, copy) {
                self.visit_card(card, copy);
            } else if self.kind.is_some() {
                card.clear();
            }
        }
        (self.batch, self.copies) = (batch, copies);
        self.batch.clear();
    }

    fn visit_card(&mut self, card: Card, copy: &[u8]) {
        for (word, mut bits) in card.notes() {
            while bits != 0 {
                let offset = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                self.words_read += 1;
                let rest = &copy[word - card.start + offset..];
                let value = match rest.first_chunk() {
                    Some(bytes) => usize::from_le_bytes(*bytes),
                    None => self.straddling_word(rest, card.start + CARD_BYTES),
                };
                if self.prefix.may_start(value) {
                    (self.visit)(value);
                } else if self.kind.is_some() {
                    card.remove_from(word, 1 << offset);
                }
            }
        }
    }

    /// The word that starts with `first_bytes` and goes on at `next`, or 0 if that memory has gone.
    #[cold]
    fn straddling_word(&mut self, first_bytes: &[u8], next: Address) -> usize {
        let mut bytes = [0; WORD];
        let (first, rest) = bytes.split_at_mut(first_bytes.len());
        first.copy_from_slice(first_bytes);
        let is_there = self.reader.get_or_insert_with(Reader::new).read(next, rest);
        if is_there { usize::from_le_bytes(bytes) } else { 0 }
    }
}

/// The memory of `cards`, with neighbours joined.
fn places(cards: &[Card]) -> Vec<libc::iovec> {
    let runs = cards.chunk_by(|card, next| card.start + CARD_BYTES == next.start);
    runs.map(|run| libc::iovec { iov_base: run[0].start.as_ptr(), iov_len: run.len() * CARD_BYTES })
        .collect()
}
