//! `rootle check`: lists whatever in IR or in an ELF file would lose a root or stop a walk.

mod binary;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use rootle_compiler::Llvm;
use rootle_compiler::check::{Finding, NOT_REWRITTEN, Report, Rule, Summary, check_ir};

use crate::safepoints::{Binary, Input, Part};

/// The arguments of `rootle check`.
#[derive(clap::Args)]
pub struct Request {
    /// LLVM IR (.ll or .bc), or ELF objects, archives, shared libraries and programs
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The version of LLVM that reads IR [default: the newest installed]
    #[arg(long, value_name = "MAJOR")]
    llvm: Option<u32>,
}

/// The exit status. The worst among the files counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Sound = 0,
    Findings = 1,
    Unreadable = 2,
}

struct Checker {
    llvm: Option<u32>,
}

pub fn run(request: &Request) -> ExitCode {
    let checker = Checker { llvm: request.llvm };
    let verdicts = request.files.iter().map(|path| {
        checker.check_file(path).unwrap_or_else(|error| {
            eprintln!("rootle: {error:#}");
            Verdict::Unreadable
        })
    });
    ExitCode::from(verdicts.max().unwrap_or(Verdict::Sound) as u8)
}

impl Checker {
    fn check_file(&self, path: &Path) -> Result<Verdict> {
        let input = Input::read(path)?;
        let mut errors = 0;
        for part in input.parts()? {
            let summary = self.check_part(path, &part)?;
            errors += summary.errors;
            print(summary.text);
        }
        let (verdict, tally) = match errors {
            0 => (Verdict::Sound, "sound".to_owned()),
            1 => (Verdict::Findings, "1 finding".to_owned()),
            _ => (Verdict::Findings, format!("{errors} findings")),
        };
        print(format_args!("{}: {tally}\n", path.display()));
        Ok(verdict)
    }

    fn check_part(&self, path: &Path, part: &Part) -> Result<Summary> {
        if part.is_elf() {
            let mut report = Report::new(&part.name);
            binary::check(
                &Binary::parse(&part.bytes).with_context(|| part.name.clone())?,
                &mut report,
            );
            Ok(report.summary())
        } else if part.is_bitcode() || path.extension().is_some_and(|it| it == "ll" || it == "bc") {
            self.check_ir(part)
        } else if part.is_member {
            // Rust's libraries, for one, hold metadata beside their objects.
            Ok(Summary::default())
        } else if part.bytes.contains(&0) {
            bail!("{} is not an ELF file, an archive or LLVM IR", part.name);
        } else {
            self.check_ir(part).with_context(|| {
                format!("{} is not an ELF file or an archive, so it was read as IR", part.name)
            })
        }
    }

    /// Only IR needs LLVM, so binaries can be checked on a machine without it.
    fn check_ir(&self, part: &Part) -> Result<Summary> {
        Ok(check_ir(&Llvm::find(self.llvm)?, &part.bytes, &part.name)?)
    }
}

/// A reader that has gone, as `head` does, must not change the exit status.
fn print(text: impl std::fmt::Display) {
    let _ = write!(std::io::stdout().lock(), "{text}");
}
