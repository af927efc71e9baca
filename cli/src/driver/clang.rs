//! Finds clang, and runs it as the frontend for C and C++.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::arguments::Request;
use super::input::Input;
use crate::link;

/// The oldest clang that is tested.
const OLDEST_MAJOR: u32 = 14;

pub struct Clang<'a> {
    path: PathBuf,
    request: &'a Request,
}

impl<'a> Clang<'a> {
    /// `ROOTLE_CLANG`, or else the newest clang whose IR LLVM `major` can read.
    pub fn find(request: &'a Request, major: u32) -> Result<Self> {
        if let Some(path) = env::var_os("ROOTLE_CLANG").filter(|path| !path.is_empty()) {
            return Ok(Self { path: path.into(), request });
        }
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let mut names = (OLDEST_MAJOR..=major)
            .rev()
            .map(|major| format!("clang-{major}"))
            .chain(["clang".to_owned()]);
        let path = names.find_map(|name| {
            folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file())
        });
        let path = path.with_context(|| {
            format!("cannot find clang, which compiles C and C++. Install version {major} or older (on Debian: apt install clang), or set ROOTLE_CLANG to it")
        })?;
        Ok(Self { path, request })
    }

    /// clang with the user's flags, set up for managed code.
    pub fn command(&self) -> Result<Command> {
        let (request, mut command) = (self.request, Command::new(&self.path));
        command
            .arg(format!("--target={}", request.options.target.gnu_triple()))
            .arg(format!("-O{}", request.options.level));
        command.args([
            "-DROOTLE_MANAGED",
            "-fomit-frame-pointer",
            "-Qunused-arguments",
            if request.is_shared { "-fPIC" } else { "-fPIE" },
        ]);
        command.args(&request.clang_flags).arg("-isystem").arg(link::include_directory()?);
        Ok(command)
    }

    /// Starts turning `input` into unoptimised bitcode. `product` is the file that a dependency list should name.
    pub fn start(&self, input: &Input, product: &Path) -> Result<Child> {
        let mut command = self.command()?;
        command.args(self.dependency_flags(product));
        self.spawn(emit_bitcode(&mut command, input))
    }

    /// As [`Self::start`], silently and with source lines.
    pub fn start_with_lines(&self, input: &Input) -> Result<Child> {
        let mut command = self.command()?;
        command.args(["-gline-tables-only", "-w", "-MF", "/dev/null"]);
        self.spawn(emit_bitcode(&mut command, input))
    }

    /// The text of `input` after preprocessing, with line markers.
    pub fn preprocess(&self, input: &Input) -> Result<Vec<u8>> {
        let mut command = self.command()?;
        command.args(["-E", "-w", "-MF", "/dev/null"]).stdout(Stdio::piped());
        finish(self.spawn(add_input(&mut command, input))?)
    }

    pub fn assemble(&self, input: &Input, object: &Path, product: &Path) -> Result<()> {
        let mut command = self.command()?;
        command.args(self.dependency_flags(product)).args(["-c", "-o"]).arg(object);
        finish(self.spawn(add_input(&mut command, input))?).map(drop)
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Child> {
        if self.request.verbose {
            eprintln!("{command:?}");
        }
        command.spawn().with_context(|| format!("cannot run clang, which compiles C and C++, as {}: install it, or set ROOTLE_CLANG to it", self.path.display()))
    }

    /// clang would name the dependency file and its target after its own output, which is a pipe.
    fn dependency_flags(&self, product: &Path) -> Vec<OsString> {
        let has = |prefixes: &[&str]| {
            self.request.clang_flags.iter().any(|flag| {
                prefixes.iter().any(|prefix| flag.as_encoded_bytes().starts_with(prefix.as_bytes()))
            })
        };
        let mut flags = Vec::new();
        if has(&["-MD", "-MMD"]) && !has(&["-MF"]) {
            flags.extend(["-MF".into(), product.with_extension("d").into()]);
        }
        if has(&["-MD", "-MMD", "-Wp,-MD", "-Wp,-MMD"]) && !has(&["-MT", "-MQ"]) {
            flags.extend(["-MQ".into(), product.into()]);
        }
        flags
    }
}

fn emit_bitcode<'c>(command: &'c mut Command, input: &Input) -> &'c mut Command {
    command.args(["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", "-"]);
    add_input(command.stdout(Stdio::piped()), input)
}

pub fn add_input<'c>(command: &'c mut Command, input: &Input) -> &'c mut Command {
    let language =
        input.language.as_deref().unwrap_or(if input.is_standard_input() { "c" } else { "none" });
    command.args(["-x", language]).arg(&input.path)
}

/// Waits for clang, and returns what it wrote.
pub fn finish(clang: Child) -> Result<Vec<u8>> {
    let output = clang.wait_with_output().context("cannot read clang's output")?;
    ensure!(output.status.success(), "clang failed");
    Ok(output.stdout)
}
