//! Reads clang's `-Rpass` flags, whose patterns match the names of Rootle's passes here.

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use rootle_compiler::Topic;

/// What `flags` ask about. They also go to clang, which then keeps line numbers even without `-g`.
pub fn topics(flags: &[String]) -> Result<Vec<Topic>> {
    let mut topics = Vec::new();
    for flag in flags {
        let (name, pattern) = flag.split_once('=').unwrap_or((flag, ""));
        if let Some(cancelled) = name.strip_prefix("-Rno-") {
            topics.retain(|topic: &Topic| topic.flag().0.strip_prefix("-R") != Some(cancelled));
        } else if name.starts_with("-Rpass") {
            let pattern = Regex::new(pattern)
                .with_context(|| format!("`{flag}` does not end in a regular expression"))?;
            let matches =
                |topic: &Topic| topic.flag().0 == name && pattern.is_match(topic.flag().1);
            ensure!(
                Topic::ALL.iter().any(matches),
                "`{flag}` cannot be used with managed code: only Rootle's own passes make remarks. \
                 Use -Rpass=rootle-escape, or -Rpass-missed= with rootle-escape, rootle-pin or rootle-frame"
            );
            topics.extend(Topic::ALL.into_iter().filter(matches));
        }
    }
    Ok(topics)
}
