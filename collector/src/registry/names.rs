//! What the program calls its objects. An object carries no name: it is matched when one is wanted.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::object::{Form, Object};

/// A form that more types than this share is called by the first few.
const MAX_ALTERNATIVES: usize = 4;

/// Some objects. One that matches several patterns takes its name from the first of these kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// Those that were allocated in this way.
    Form(Form),
    /// The plain objects of every size that have these `ref_words`.
    AnySize(u64),
    /// Those whose first word is `tag` in the bits of `mask`.
    #[allow(missing_docs)]
    Tag { mask: u64, tag: u64 },
}

/// Names are kept until the process ends, each once, since samples of the dead refer to them.
#[derive(Default)]
pub(crate) struct Names {
    by_pattern: FxHashMap<Pattern, &'static str>,
    /// All the names of each pattern, up to one more than are shown.
    given: FxHashMap<Pattern, Vec<&'static str>>,
    /// Those of the tags, in the order of their first use.
    masks: Vec<u64>,
    texts: FxHashSet<&'static str>,
}

impl Names {
    /// A tag is renamed, since its address may have been used again. A form keeps all its names.
    pub fn add(&mut self, pattern: Pattern, name: &str) {
        let mut name = self.keep(name);
        if let Pattern::Tag { mask, .. } = pattern {
            if !self.masks.contains(&mask) {
                self.masks.push(mask);
            }
        } else {
            let given = self.given.entry(pattern).or_default();
            if given.len() > MAX_ALTERNATIVES || given.contains(&name) {
                return;
            }
            given.push(if given.len() == MAX_ALTERNATIVES { "others" } else { name });
            let joined = given.join(" or ");
            name = self.keep(&joined);
        }
        self.by_pattern.insert(pattern, name);
    }

    pub fn of(&self, object: Object) -> Option<&'static str> {
        if self.by_pattern.is_empty() {
            return None;
        }
        let find = |pattern| self.by_pattern.get(&pattern).copied();
        let form = object.form();
        let by_form = find(Pattern::Form(form)).or_else(|| {
            let Form::Plain { words, ref_words } = form else { return None };
            // An array with no elements is made as a plain object.
            find(Pattern::Form(Form::Array { prefix_words: words, ref_words }))
                .or_else(|| find(Pattern::AnySize(ref_words)))
        });
        if by_form.is_some() || matches!(form, Form::Weak | Form::Ephemeron) {
            return by_form;
        }
        let first_word = object.slot(0).load() as u64;
        self.masks.iter().find_map(|&mask| find(Pattern::Tag { mask, tag: first_word & mask }))
    }

    fn keep(&mut self, text: &str) -> &'static str {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let kept = &*Box::leak(Box::from(text));
            self.texts.insert(kept);
            kept
        })
    }
}
