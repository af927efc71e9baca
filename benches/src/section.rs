//! A part of a report.

/// Markdown, and the name of its place.
pub struct Section {
    pub name: String,
    pub text: String,
}

impl Section {
    pub fn new(name: impl ToString, text: impl ToString) -> Self {
        Self { name: name.to_string(), text: text.to_string() }
    }
}
