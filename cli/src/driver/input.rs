//! The kinds of file that `rootle cc` takes.

use std::path::PathBuf;

use anyhow::{Result, bail};

/// What happens to an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ir,
    C,
    Cxx,
    Assembly,
    ForLinker,
}

pub struct Input {
    pub path: PathBuf,
    pub kind: Kind,
    /// What followed the `-x` in force.
    pub language: Option<String>,
}

impl Input {
    pub fn new(path: PathBuf, language: Option<&str>) -> Result<Self> {
        let extension =
            path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        // Only `.C` means something else in capitals.
        let extension = if extension == "C" { "cpp".into() } else { extension.to_lowercase() };
        let kind = match (language, extension.as_str()) {
            (Some("ir"), _) | (None, "ll" | "bc") => Kind::Ir,
            (Some("c" | "c-header" | "cpp-output"), _) | (None, "c" | "i" | "h") => Kind::C,
            (Some("c++" | "c++-header" | "c++-cpp-output"), _)
            | (None, "cpp" | "cc" | "cxx" | "c++" | "ii" | "hpp") => Kind::Cxx,
            (Some("assembler" | "assembler-with-cpp"), _) | (None, "s" | "sx") => Kind::Assembly,
            (Some(language), _) => {
                bail!("`-x {language}` is not supported: use c, c++, ir or assembler")
            }
            (None, _) if path.as_os_str() == "-" => Kind::C,
            (None, _) => Kind::ForLinker,
        };
        Ok(Self { path, kind, language: language.map(str::to_owned) })
    }

    /// Whether clang would precompile it.
    pub fn is_header(&self) -> bool {
        let has_extension = |name| self.path.extension().is_some_and(|own| own == name);
        let by_name = ["h", "hpp"].into_iter().any(has_extension);
        self.language.as_ref().map_or(by_name, |language| language.ends_with("-header"))
    }

    pub fn is_standard_input(&self) -> bool {
        self.path.as_os_str() == "-"
    }
}
