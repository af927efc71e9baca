//! Free stretches of address space, joined where they touch, and handed out by best fit.

use std::collections::{BTreeMap, BTreeSet};

use crate::address::{Address, Span, length};

#[derive(Default)]
pub(super) struct FreeSpans {
    ends: BTreeMap<Address, Address>,
    by_length: BTreeSet<(usize, Address)>,
    bytes: usize,
}

impl FreeSpans {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds `span`, and returns the stretch that it has become part of.
    pub fn insert(&mut self, mut span: Span) -> Span {
        if let Some((&start, &end)) = self.ends.range(..span.start).next_back()
            && end == span.start
        {
            span.start = self.remove(start..end).start;
        }
        if let Some(&end) = self.ends.get(&span.end) {
            span.end = self.remove(span.end..end).end;
        }
        self.ends.insert(span.start, span.end);
        self.by_length.insert((length(&span), span.start));
        self.bytes += length(&span);
        span
    }

    /// What [`take`](Self::take) would give.
    pub fn peek(&self, bytes: usize) -> Option<Span> {
        self.best_fit(bytes).map(|(_, start)| start..start + bytes)
    }

    fn best_fit(&self, bytes: usize) -> Option<(usize, Address)> {
        self.by_length.range((bytes, Address::default())..).next().copied()
    }

    pub fn take(&mut self, bytes: usize) -> Option<Span> {
        let (found, start) = self.best_fit(bytes)?;
        self.remove(start..start + found);
        if found > bytes {
            self.insert(start + bytes..start + found);
        }
        Some(start..start + bytes)
    }

    /// Takes up to `bytes` from the top.
    pub fn take_highest(&mut self, bytes: usize) -> Option<Span> {
        let (&start, &end) = self.ends.last_key_value()?;
        let cut = end - bytes.min(length(&self.remove(start..end)));
        if cut > start {
            self.insert(start..cut);
        }
        Some(cut..end)
    }

    fn remove(&mut self, span: Span) -> Span {
        self.ends.remove(&span.start);
        self.by_length.remove(&(length(&span), span.start));
        self.bytes -= length(&span);
        span
    }
}
