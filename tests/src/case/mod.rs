//! Cases as data: a program under `tests/cases` whose opening comments say what it must do.

mod build;
mod header;

use crate::{Target, checkout, through_jit};
use header::Header;
use std::fs;
use std::path::{Path, PathBuf};

/// One way to build one case file.
pub struct Case {
    name: String,
    source: PathBuf,
    flags: String,
    header: Result<Header, String>,
}

impl Case {
    /// Every case for the target under test, in order of name.
    pub fn find_all() -> Vec<Self> {
        let mut sources = Vec::new();
        find_sources(&cases_folder(), &mut sources);
        sources.sort();
        sources.iter().flat_map(|source| Self::read(source)).collect()
    }

    /// For example `roots/interior.c:O2`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Builds and runs it, and panics if it does not do as its header says.
    pub fn run(&self) {
        match &self.header {
            Ok(header) => build::build_and_run(self, header),
            Err(problem) => panic!("{}: {problem}", self.source.display()),
        }
    }

    fn is_about_escape(&self) -> bool {
        self.name.starts_with("escape/")
    }

    fn read(source: &Path) -> Vec<Self> {
        let file =
            source.strip_prefix(cases_folder()).expect("cases are under their folder").display();
        let case = |name, flags, header| Self { name, source: source.to_owned(), flags, header };
        let text = fs::read_to_string(source).map_err(|error| error.to_string());
        let header = match text.and_then(|text| Header::parse(&text)) {
            Ok(header) => header,
            // A bad header fails its own case, and lets the others run.
            Err(problem) => return vec![case(file.to_string(), String::new(), Err(problem))],
        };
        if header.architecture.as_ref().is_some_and(|only| only != Target::current().architecture())
        {
            return Vec::new();
        }
        // The driver or clang makes some refusals, before there is any IR.
        if through_jit::is_chosen() && !header.refused.is_empty() {
            return Vec::new();
        }
        let builds = header.builds().into_iter();
        builds
            .map(|(label, flags)| case(format!("{file}:{label}"), flags, Ok(header.clone())))
            .collect()
    }
}

fn cases_folder() -> PathBuf {
    checkout().join("tests/cases")
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("the cases can be listed") {
        let path = entry.expect("the cases can be listed").path();
        if path.is_dir() && !path.ends_with("inputs") {
            find_sources(&path, sources);
        } else if path.extension().is_some_and(|kind| kind == "c" || kind == "cpp" || kind == "ll")
        {
            sources.push(path);
        }
    }
}
