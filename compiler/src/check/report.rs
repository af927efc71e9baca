//! Gathers the findings in one file, and writes them as a compiler would.

use std::fmt;

use super::Rule;

/// One mistake in a frontend repeats thousands of times, so the rest are only counted.
const SHOWN_FOR_EACH_RULE: usize = 10;

/// One place that breaks a rule.
#[derive(Default)]
pub struct Finding {
    /// What is wrong.
    pub what: String,
    /// The function that it is in.
    pub function: Option<String>,
    /// The source file and line.
    pub source: Option<(String, u32)>,
    /// The instructions or records involved.
    pub excerpts: Vec<String>,
}

/// The findings in one file.
pub struct Report {
    file: String,
    groups: Vec<Group>,
}

/// A finished report.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Summary {
    /// How many findings are not notes.
    pub errors: usize,
    /// The findings, for the user.
    pub text: String,
}

struct Group {
    rule: &'static Rule,
    count: usize,
    shown: Vec<Finding>,
}

impl Finding {
    /// A finding about the whole file.
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), ..Self::default() }
    }
}

impl Report {
    /// An empty report.
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), groups: Vec::new() }
    }

    /// Counts a finding. `describe` runs only if it will be shown, since printing IR is slow.
    pub fn add(&mut self, rule: &'static Rule, describe: impl FnOnce() -> Finding) {
        let index = self.groups.iter().position(|group| group.rule == rule).unwrap_or_else(|| {
            self.groups.push(Group { rule, count: 0, shown: Vec::new() });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        group.count += 1;
        if group.count <= SHOWN_FOR_EACH_RULE {
            group.shown.push(describe());
        }
    }

    /// What has been found.
    pub fn summary(&self) -> Summary {
        let errors = self.groups.iter().filter(|group| !group.rule.is_note);
        Summary { errors: errors.map(|group| group.count).sum(), text: self.to_string() }
    }

    fn write_finding(
        &self,
        out: &mut fmt::Formatter<'_>,
        rule: &Rule,
        finding: &Finding,
    ) -> fmt::Result {
        match &finding.source {
            Some((file, line)) => write!(out, "{file}:{line}: ")?,
            None => write!(out, "{}: ", self.file)?,
        }
        out.write_str(if rule.is_note { "note: " } else { "error: " })?;
        if let Some(function) = &finding.function {
            write!(out, "in `{function}`: ")?;
        }
        writeln!(out, "{} [{}]", finding.what, rule.name)?;
        let mut lines = finding.excerpts.iter().flat_map(|excerpt| excerpt.lines());
        lines.try_for_each(|line| writeln!(out, "  | {line}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Group { rule, count, shown } in &self.groups {
            shown.iter().try_for_each(|finding| self.write_finding(out, rule, finding))?;
            if *count > shown.len() {
                writeln!(out, "  and {} more of this kind", count - shown.len())?;
            }
            writeln!(out, "  why:  {}\n  cure: {}\n", rule.why, rule.cure)?;
        }
        Ok(())
    }
}
