//! What the compiler says about its choices, when it is asked.

use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::llvm::{Value, ValueKind};

/// What a remark is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// An allocation is gone, is made only on some paths, or is in the frame.
    Removed,
    /// An allocation stays on the heap.
    Escapes,
    /// An object cannot move for a while.
    Pins,
    /// A frame, or a variable in it, is scanned ambiguously.
    Ambiguous,
}

/// One choice, and its reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    /// The file and line in the function, if the IR has them.
    pub position: Option<(String, u32)>,
    /// The name of the function.
    pub function: String,
    /// What it is about.
    pub topic: Topic,
    /// What was done, and why.
    pub message: String,
}

impl Topic {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Removed, Self::Escapes, Self::Pins, Self::Ambiguous];

    /// The flag of clang's that asks for such remarks, and the name of the pass that it must match.
    pub fn flag(self) -> (&'static str, &'static str) {
        match self {
            Self::Removed => ("-Rpass", "rootle-escape"),
            Self::Escapes => ("-Rpass-missed", "rootle-escape"),
            Self::Pins => ("-Rpass-missed", "rootle-pin"),
            Self::Ambiguous => ("-Rpass-missed", "rootle-frame"),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.position {
            write!(formatter, "{file}:{line}: ")?;
        }
        let (Self { function, message, .. }, (flag, pass)) = (self, self.topic.flag());
        write!(formatter, "remark: in function `{function}`: {message} [{flag}={pass}]")
    }
}

/// Gathers the remarks of one compilation.
pub struct Remarks {
    topics: Vec<Topic>,
    made: RefCell<Vec<Remark>>,
}

impl Remarks {
    pub fn on(topics: &[Topic]) -> Self {
        Self { topics: topics.to_vec(), made: RefCell::default() }
    }

    /// `subject` is a function, or one of its instructions or parameters.
    pub fn add(&self, topic: Topic, subject: Value, message: impl fmt::Display) {
        if !self.topics.contains(&topic) {
            return;
        }
        let is_function = subject.kind() == ValueKind::Function;
        let function = if is_function { subject } else { subject.function() };
        let own = (subject.kind() == ValueKind::Instruction).then(|| subject.line_in_function());
        let position = own.flatten().or_else(|| function.source_line());
        let (function, message) = (function.name(), message.to_string());
        self.made.borrow_mut().push(Remark { position, function, topic, message });
    }

    /// In the order of the source, and once each, however often LLVM copied the code.
    pub fn finish(self) -> Vec<Remark> {
        let mut remarks = self.made.into_inner();
        remarks.sort();
        remarks.dedup();
        remarks
    }
}
