//! Sorts a `cc` command line into what is ours, what is clang's and what is the linker's.
//!
//! The grammar of `cc` (`-Wl,x`, `-ofile`, `-isystem dir`, order that matters) is not one that clap can express.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use rootle_compiler::{Lowering, Options, Target};

use super::clang_flags;
use super::input::Input;

/// Flags whose value may be the next argument.
const CLANG_WITH_VALUE: [&str; 31] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-iprefix",
    "-iwithprefix",
    "-include",
    "-imacros",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Xclang",
    "-Xpreprocessor",
    "-Xassembler",
    "--param",
    "-include-pch",
    "-iwithprefixbefore",
    "-iwithsysroot",
    "-cxx-isystem",
    "-stdlib++-isystem",
    "-ivfsoverlay",
    "-resource-dir",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
    "-dependency-file",
    "-mthread-model",
    "--config",
];
const LINKER_WITH_VALUE: [&str; 8] = ["-l", "-L", "-Xlinker", "-T", "-u", "-z", "-e", "-B"];
const LINKER_PREFIXES: [&str; 10] = [
    "--entry=",
    "--no-undefined",
    "-l",
    "-L",
    "-B",
    "-Wl,",
    "-fuse-ld=",
    "-static",
    "-shared-lib",
    "-T",
];
const LINKER_FLAGS: [&str; 11] = [
    "-t",
    "-nolibc",
    "-shared",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "-s",
    "-r",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
];
const QUERY_PREFIXES: [&str; 4] = ["-print-", "--print-", "-dumpmachine", "-dumpversion"];
/// Response files may name others, to this many in all.
const RESPONSE_FILE_LIMIT: usize = 256;

/// How far to take the inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Only clang runs: `-E`, `-M`, `-fsyntax-only`, or a header to precompile.
    Preprocess,
    Assembly,
    Object,
    Link,
}

/// A question that is answered in place of a build.
pub enum Query {
    Help,
    Version,
    ForClang(OsString),
}

/// An argument whose place among the linker's matters.
pub enum Item {
    Input(Input),
    LinkerFlag(OsString),
}

/// A command line, understood.
pub struct Request {
    pub query: Option<Query>,
    pub stage: Stage,
    pub emits_ir: bool,
    pub output: Option<PathBuf>,
    pub items: Vec<Item>,
    pub clang_flags: Vec<OsString>,
    /// The format that `-gz` asks for.
    pub debug_compression: Option<String>,
    pub llvm_major: Option<u32>,
    /// The last of `-flto` and `-fno-lto`.
    pub lto: Option<bool>,
    pub is_shared: bool,
    pub verbose: bool,
    pub options: Options,
}

impl Request {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut request = Self {
            query: None,
            stage: Stage::Link,
            emits_ir: false,
            output: None,
            items: Vec::new(),
            clang_flags: Vec::new(),
            debug_compression: None,
            llvm_major: None,
            lto: None,
            is_shared: false,
            verbose: false,
            options: Options::default(),
        };
        let (mut language, mut for_clang) = (None, Vec::new());
        let arguments = expand_response_files(arguments)?;
        let last_level = arguments.iter().rfind(|argument| argument.as_bytes().starts_with(b"-O"));
        let is_ofast = last_level.is_some_and(|level| level == "-Ofast");
        let mut rest = arguments.into_iter();
        while let Some(argument) = rest.next() {
            let text = argument.to_string_lossy().into_owned();
            let mut value = |flag: &str| match argument.as_bytes()[flag.len()..].as_ref() {
                [] => rest.next().with_context(|| format!("`{flag}` needs a value")),
                joined => Ok(OsStr::from_bytes(
                    joined.strip_prefix(b"=").filter(|_| flag.len() > 2).unwrap_or(joined),
                )
                .to_owned()),
            };
            let is = |flag: &str| {
                text == flag || text.strip_prefix(flag).is_some_and(|rest| rest.starts_with('='))
            };
            match text.as_str() {
                _ if text == "-" || !text.starts_with('-') => request
                    .items
                    .push(Item::Input(Input::new(argument.into(), language.as_deref())?)),
                _ if text.starts_with("-o") => request.output = Some(value("-o")?.into()),
                _ if text.starts_with("-x") => {
                    language =
                        Some(value("-x")?.display().to_string()).filter(|name| name != "none")
                }
                _ if is("-mllvm") => {
                    request.options.llvm_options.push(value("-mllvm")?.display().to_string())
                }
                _ if is("--target") => {
                    request.options.target =
                        Target::from_triple(&value("--target")?.to_string_lossy())?
                }
                "-target" => {
                    request.options.target =
                        Target::from_triple(&value("-target")?.to_string_lossy())?
                }
                _ if is("--llvm") => {
                    let major = value("--llvm")?.display().to_string();
                    request.llvm_major = Some(major.parse().ok().with_context(|| {
                        format!("--llvm takes a major version such as 19, not `{major}`")
                    })?);
                }
                _ if is("--sysroot") => {
                    request.pass_to_both(&format!("--sysroot={}", value("--sysroot")?.display()))
                }
                flag if CLANG_WITH_VALUE.contains(&flag) => {
                    let value = value(flag)?;
                    for_clang.push(match flag {
                        "-Xassembler" => format!("-Wa,{}", value.display()),
                        _ => flag.to_owned(),
                    });
                    request.clang_flags.extend([flag.into(), value])
                }
                flag if LINKER_WITH_VALUE.contains(&flag) => {
                    request.items.extend([flag.into(), value(flag)?].map(Item::LinkerFlag))
                }
                "-rpath" => request.items.extend(
                    ["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), value("-rpath")?]
                        .map(Item::LinkerFlag),
                ),
                "--shared" | "--static" => {
                    request.take_flag(&text[1..], text[1..].into(), &mut for_clang)?
                }
                flag => request.take_flag(flag, argument, &mut for_clang)?,
            }
        }
        if is_ofast {
            // In front, so that the user's own flags override it, as they do -Ofast.
            request.clang_flags.splice(..0, ["-ffast-math".into(), "-fstrict-aliasing".into()]);
            for_clang.insert(0, "-ffast-math".into());
        }
        if request.inputs().next().is_some() && request.inputs().all(Input::is_header) {
            request.stage = Stage::Preprocess;
        }
        clang_flags::carry_out(&mut request, &for_clang)?;
        Ok(request)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.items.iter().filter_map(|item| match item {
            Item::Input(input) => Some(input),
            Item::LinkerFlag(_) => None,
        })
    }

    /// Takes a flag that has no separate value, and adds it to `for_clang` if it is one of clang's.
    fn take_flag(
        &mut self,
        flag: &str,
        argument: OsString,
        for_clang: &mut Vec<String>,
    ) -> Result<()> {
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
        match flag {
            "--help" | "-h" => self.query = Some(Query::Help),
            "--version" => self.query = Some(Query::Version),
            "-v" | "--verbose" => self.verbose = true,
            "-c" => self.stage = self.stage.min(Stage::Object),
            "-S" => self.stage = self.stage.min(Stage::Assembly),
            "-emit-llvm" => self.emits_ir = true,
            "--no-escape-analysis" => self.options.escape_analysis = false,
            "--no-polls" => self.options.polls = false,
            "--ambiguous-words" => self.options.ambiguous_words = true,
            "--roots=statepoints" => self.options.lowering = Lowering::Statepoints,
            "--roots=slots" => self.options.lowering = Lowering::Slots,
            "--roots=ambiguous" => self.options.lowering = Lowering::Ambiguous,
            _ if flag.starts_with("--roots") => {
                bail!("`{flag}` is not a lowering: use --roots=statepoints, slots or ambiguous")
            }
            "-pthread" => self.pass_to_both(flag),
            "-O" | "-Og" | "-O1" => self.options.level = '1',
            "-O0" => self.options.level = '0',
            "-O2" => self.options.level = '2',
            "-O3" | "-O4" | "-Ofast" => self.options.level = '3',
            "-Os" => self.options.level = 's',
            "-Oz" => self.options.level = 'z',
            _ if flag.starts_with("-O") => {
                bail!("`{flag}` is not an optimisation level: use -O0 to -O3, -Os or -Oz")
            }
            "-fno-lto" => self.lto = Some(false),
            _ if flag == "-flto" || flag.starts_with("-flto=") => self.lto = Some(true),
            // Objects always hold machine code too, since a linker would never rewrite bitcode.
            _ if has_prefix(&["-flto-", "-ffat-lto-objects", "-fno-fat-lto-objects"]) => {}
            _ if has_prefix(&QUERY_PREFIXES) => self.query = Some(Query::ForClang(argument)),
            _ if LINKER_FLAGS.contains(&flag) || has_prefix(&LINKER_PREFIXES) => {
                self.is_shared |= flag == "-shared";
                self.items.push(Item::LinkerFlag(argument));
            }
            _ if flag.starts_with("-u") && !has_prefix(&["-undef", "-unwindlib="]) => {
                self.items.push(Item::LinkerFlag(argument))
            }
            _ => {
                for_clang.push(flag.to_owned());
                self.clang_flags.push(argument);
            }
        }
        Ok(())
    }

    fn pass_to_both(&mut self, flag: &str) {
        self.clang_flags.push(flag.into());
        self.items.push(Item::LinkerFlag(flag.into()));
    }
}

/// Replaces each `@file` with the words in that file.
fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut expanded, mut files) = (Vec::new(), 0);
    pending.reverse();
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            expanded.push(argument);
            continue;
        };
        files += 1;
        ensure!(
            files <= RESPONSE_FILE_LIMIT,
            "the response file {} includes itself",
            path.display()
        );
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read the response file {}", path.display()))?;
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        pending.extend(
            words
                .with_context(|| {
                    format!("the response file {} has an unclosed quote", path.display())
                })?
                .into_iter()
                .rev()
                .map(OsString::from),
        );
    }
    Ok(expanded)
}
