//! What a finished process did, and the checks on it.

use crate::pattern;
use std::fmt;
use std::process::{ExitStatus, Output};

/// How much of each stream a failure shows.
const SHOWN_LINES: usize = 40;

/// A finished process. Each check returns it, so that checks chain.
pub struct Outcome {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    command: String,
    probe_report: Option<String>,
}

impl Outcome {
    pub(crate) fn new(command: String, output: Output, probe_report: Option<String>) -> Self {
        Self {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            command,
            probe_report,
        }
    }

    /// Fails the test unless `holds`, showing `problem`, the command and its output.
    #[track_caller]
    pub fn check(self, holds: bool, problem: impl fmt::Display) -> Self {
        assert!(holds, "{problem}\n{self}");
        self
    }

    /// It exited with this status.
    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        let holds = self.status.code() == Some(status);
        self.check(holds, format_args!("expected exit status {status}"))
    }

    /// It exited with a status other than 0, or a signal ended it.
    #[track_caller]
    pub fn failed(self) -> Self {
        let holds = !self.status.success();
        self.check(holds, "expected it to fail")
    }

    /// Its whole output is these lines. `...` stands for any text in a line, or alone, any lines.
    #[track_caller]
    pub fn prints(self, expected: &str) -> Self {
        let holds = pattern::matches(expected, &self.stdout);
        self.check(holds, format_args!("expected this output:\n{}", expected.trim_end()))
    }

    /// Its standard error holds `message`, in which `...` stands for any text.
    #[track_caller]
    pub fn complains(self, message: &str) -> Self {
        let holds = pattern::occurs(message, &self.stderr);
        self.check(holds, format_args!("expected `{message}` on standard error"))
    }

    /// Its standard error is empty.
    #[track_caller]
    pub fn is_quiet(self) -> Self {
        let holds = self.stderr.is_empty();
        self.check(holds, "expected nothing on standard error")
    }

    /// At least one collection ran.
    #[track_caller]
    pub fn collected(self) -> Self {
        let holds = self.stat("collections") > 0;
        self.check(holds, "no collection ran")
    }

    /// At least one collection ran, and at least one object moved.
    #[track_caller]
    pub fn collected_and_moved(self) -> Self {
        let holds = self.stat("objects_moved") > 0;
        self.collected().check(holds, "no object moved")
    }

    /// `collections`, `objects_moved` or `frames_walked` at exit; after a fork, the largest.
    #[track_caller]
    pub fn stat(&self, name: &str) -> u64 {
        let lines = self.probe_report.iter().flat_map(|report| report.lines());
        let values = lines.filter_map(|line| line.strip_prefix(name)?.trim().parse().ok());
        values.max().unwrap_or_else(|| {
            panic!("no `{name}` was reported: link the probe, and end through exit()\n{self}")
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "--- command: {}\n--- {}", self.command, self.status)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let count = text.lines().count();
            if count > 0 {
                writeln!(out, "--- {name} ({count} lines)")?;
            }
            for (index, line) in text.lines().enumerate() {
                if index < SHOWN_LINES / 2 || index + SHOWN_LINES / 2 >= count {
                    writeln!(out, "{line}")?;
                }
            }
        }
        Ok(())
    }
}
