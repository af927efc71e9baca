//! What the program asked for when it made an object.

use rootle_contract::header::{ARRAY_PREFIX_REFS, ARRAY_PREFIX_WORDS};

use super::shape::low_bits;
use super::{Header, Kind, Layout, Object};
use crate::address::{Address, WORD};

/// The arguments of an allocation, but for the number of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are those of `Shape`'s constructors")]
pub enum Form {
    Plain { words: usize, ref_words: u64 },
    Array { prefix_words: usize, ref_words: u64 },
    Layout(Address),
    Ambiguous,
    Weak,
    Ephemeron,
}

impl Form {
    /// That of [`Shape::plain`](super::Shape::plain).
    pub fn plain(bytes: usize, ref_words: u64) -> Self {
        let words = bytes.div_ceil(WORD);
        Self::Plain { words: words.max(1), ref_words: ref_words & low_bits(words) }
    }

    /// That of [`Shape::array`](super::Shape::array), with one element or more.
    pub fn array(prefix_bytes: usize, ref_words: u64) -> Self {
        let prefix_words = prefix_bytes / WORD;
        Self::Array { prefix_words, ref_words: ref_words & low_bits(prefix_words) }
    }

    /// That of [`Shape::of_layout`](super::Shape::of_layout).
    pub fn of_layout(layout: &'static Layout) -> Self {
        match std::ptr::eq(layout, Layout::ambiguous()) {
            true => Self::Ambiguous,
            false => Self::Layout(Address::new(std::ptr::from_ref(layout).addr())),
        }
    }

    /// What sort of object it is, in a word or two.
    pub fn kind_name(self) -> &'static str {
        match self {
            Self::Plain { .. } | Self::Layout(_) => "object",
            Self::Array { .. } => "array",
            Self::Ambiguous => "ambiguous object",
            Self::Weak => "weak reference",
            Self::Ephemeron => "ephemeron",
        }
    }
}

impl Object {
    /// How many words the program asked for.
    pub(crate) fn own_words(self) -> usize {
        let header = self.header();
        let added = usize::from(header.has(Header::HASH_STORED))
            + usize::from(header.kind() == Kind::Trailed);
        (self.span().end - self.address()) / WORD - added
    }

    pub(crate) fn form(self) -> Form {
        let (header, words) = (self.header(), self.own_words());
        let detail = header.detail();
        if let Some(layout) = header.layout() {
            return Form::of_layout(layout);
        }
        match header.kind() {
            Kind::Array => Form::Array {
                prefix_words: ARRAY_PREFIX_WORDS.get(detail) as usize,
                ref_words: ARRAY_PREFIX_REFS.get(detail),
            },
            Kind::Trailed => match (detail as usize, self.slot(words).load() as u64) {
                (prefix_words, ref_words) if prefix_words < words => {
                    Form::Array { prefix_words, ref_words }
                }
                (_, ref_words) => Form::Plain { words, ref_words },
            },
            Kind::Weak => Form::Weak,
            Kind::Ephemeron => Form::Ephemeron,
            _ => Form::Plain { words, ref_words: detail },
        }
    }
}
