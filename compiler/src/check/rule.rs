//! A kind of finding. Each check defines its own, beside the code that finds it.

/// One way to lose a root or to stop a walk.
#[derive(PartialEq, Eq, Hash)]
pub struct Rule {
    /// Shown in brackets after each finding.
    pub name: &'static str,
    /// A note is advice: the file is sound as it stands.
    pub is_note: bool,
    /// What goes wrong.
    pub why: &'static str,
    /// What to do about it.
    pub cure: &'static str,
}

impl Rule {
    /// A rule that a sound file keeps.
    pub const fn error(name: &'static str, why: &'static str, cure: &'static str) -> Self {
        Self { name, is_note: false, why, cure }
    }

    /// Advice.
    pub const fn note(name: &'static str, why: &'static str, cure: &'static str) -> Self {
        Self { name, is_note: true, why, cure }
    }
}
