//! The `KEY: value` lines in the comments that open a case.

/// What must be true of the collector when a case ends.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub enum Activity {
    #[default]
    Moves,
    Collects,
    Unchecked,
}

/// One field for each key; `docs/testing.md` gives their meanings.
#[derive(Clone, Default, Debug)]
pub struct Header {
    pub architecture: Option<String>,
    pub levels: Vec<String>,
    pub llvm_versions: Vec<String>,
    pub variants: Vec<(String, String)>,
    pub flags: Vec<String>,
    pub managed: Vec<String>,
    pub foreign: Vec<String>,
    pub libraries: Vec<String>,
    pub environments: Vec<String>,
    pub arguments: String,
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
    pub fails: Vec<String>,
    pub refused: Vec<String>,
    pub exit_status: i32,
    pub timeout: Option<u64>,
    pub activity: Activity,
}

impl Header {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut header = Self::default();
        let comments = source.lines().filter(|line| !line.is_empty());
        let comments =
            comments.map_while(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
        for (key, value) in comments.filter_map(|comment| comment.trim_start().split_once(':')) {
            if key.len() > 1 && key.bytes().all(|byte| byte.is_ascii_uppercase()) {
                header.set(key, value.strip_prefix(' ').unwrap_or(value))?;
            }
        }
        if header.stdout.is_empty() && header.fails.is_empty() && header.refused.is_empty() {
            return Err("a case needs STDOUT, FAILS or REFUSED; other files go in inputs/".into());
        }
        if header.levels.is_empty() {
            header.levels = vec!["O0".into(), "O2".into()];
        }
        if header.environments.is_empty() {
            header.environments.push(String::new());
        }
        Ok(header)
    }

    /// The label and the flags of each build: every level with every LLVM and every variant.
    pub fn builds(&self) -> Vec<(String, String)> {
        let levels = self.levels.iter().map(|level| (level.clone(), format!("-{level}")));
        let versions = self.llvm_versions.iter();
        let versions = versions.map(|major| (format!("llvm{major}"), format!("--llvm={major}")));
        combine(combine(levels.collect(), &versions.collect::<Vec<_>>()), &self.variants)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let bad_value = || format!("`{value}` is no value for {key}");
        let text = value.to_owned();
        match (key, value) {
            ("ARCH", "x86_64" | "aarch64") => self.architecture = Some(text),
            ("OPT", _) => self.levels.extend(value.split_whitespace().map(String::from)),
            ("LLVM", _) => self.llvm_versions.extend(value.split_whitespace().map(String::from)),
            ("VARIANT", _) => {
                let (name, flags) = value.split_once(' ').unwrap_or((value, ""));
                self.variants.push((name.into(), flags.into()));
            }
            ("FLAGS", _) => self.flags.push(text),
            ("MANAGED", _) => self.managed.push(text),
            ("FOREIGN", _) => self.foreign.push(text),
            ("LIBRARY", _) => self.libraries.push(text),
            ("ENV", _) => self.environments.push(text),
            ("ARGS", _) => self.arguments = text,
            ("STDOUT", _) => self.stdout.push(text),
            ("STDERR", _) => self.stderr.push(text),
            ("FAILS", _) => self.fails.push(text),
            ("REFUSED", _) => self.refused.push(text),
            ("EXIT", _) => self.exit_status = value.parse().map_err(|_| bad_value())?,
            ("TIMEOUT", _) => self.timeout = Some(value.parse().map_err(|_| bad_value())?),
            ("GC", "collects") => self.activity = Activity::Collects,
            ("GC", "unchecked") => self.activity = Activity::Unchecked,
            ("ARCH" | "GC", _) => return Err(bad_value()),
            _ => return Err(format!("unknown key {key}")),
        }
        Ok(())
    }
}

/// Each build with each choice, or as it is if there is nothing to choose.
fn combine(builds: Vec<(String, String)>, choices: &[(String, String)]) -> Vec<(String, String)> {
    if choices.is_empty() {
        return builds;
    }
    let with_choices = |(label, flags): (String, String)| {
        choices
            .iter()
            .map(move |(name, more)| (format!("{label}:{name}"), format!("{flags} {more}")))
    };
    builds.into_iter().flat_map(with_choices).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_is_built_with_every_variant() {
        let header = Header::parse("; VARIANT: pie -pie\n; VARIANT: plain\n; STDOUT: ok").unwrap();
        let labels: Vec<_> = header.builds().into_iter().map(|(label, _)| label).collect();
        assert_eq!(labels, ["O0:pie", "O0:plain", "O2:pie", "O2:plain"]);
    }

    #[test]
    fn a_case_is_built_by_each_llvm_that_it_names() {
        let header = Header::parse("; OPT: O2\n; LLVM: 19 23\n; STDOUT: ok").unwrap();
        let flags: Vec<_> = header.builds().into_iter().map(|(_, flags)| flags).collect();
        assert_eq!(flags, ["-O2 --llvm=19", "-O2 --llvm=23"]);
    }

    #[test]
    fn a_misspelt_key_is_an_error() {
        assert_eq!(Header::parse("// STDOUT: ok\n// EVN: A=1").unwrap_err(), "unknown key EVN");
    }

    #[test]
    fn a_case_that_expects_nothing_is_an_error() {
        assert!(Header::parse("// OPT: O2\nint main;\n// STDOUT: too late").is_err());
    }
}
