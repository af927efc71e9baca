//! The error for code that cannot be made sound.

use std::fmt;

use crate::llvm::Value;

/// What was refused, where, and what to do about it.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Refusal {
    /// The name of the function.
    pub function: String,
    /// The file and line.
    pub position: Option<(String, u32)>,
    /// The name of the instruction's result, which may be empty.
    pub result: String,
    problem: String,
    cure: String,
}

impl Refusal {
    pub(crate) fn new(instruction: Value, problem: impl Into<String>, cure: &str) -> Self {
        Self {
            function: instruction.function().name(),
            position: instruction.source_line(),
            result: instruction.name(),
            problem: problem.into(),
            cure: cure.to_owned(),
        }
    }

    /// Without debug information, takes the position from the text of the IR: the line that
    /// defines the instruction's result, or else its function.
    pub fn locate_in_text(&mut self, file: &str, text: &str) {
        let names = [format!("@{}(", self.function), format!("@\"{}\"(", self.function)];
        let starts_function =
            |line: &str| line.starts_with("define") && names.iter().any(|name| line.contains(name));
        let mut lines =
            (1..).zip(text.lines().map(str::trim)).skip_while(|(_, line)| !starts_function(line));
        let Some((first, _)) = lines.next().filter(|_| self.position.is_none()) else { return };
        let defines_result = |line: &str| {
            line.split_once('=')
                .is_some_and(|(name, _)| name.trim_matches(['%', '"', ' ']) == self.result)
        };
        let found =
            lines.take_while(|&(_, line)| line != "}").find(|(_, line)| defines_result(line));
        self.position = Some((file.to_owned(), found.map_or(first, |(number, _)| number)));
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.position {
            write!(formatter, "{file}:{line}: ")?;
        }
        write!(
            formatter,
            "in function `{}`: {}\n  cure: {}",
            self.function, self.problem, self.cure
        )
    }
}

impl std::error::Error for Refusal {}
