//! Takes each input as far as the request asks, and links the results.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rootle_compiler::{Compiler, Error, Llvm, Options, Piece, Product, Source, make_linkable};

use super::arguments::{Item, Query, Request, Stage};
use super::clang::{self, Clang};
use super::input::{Input, Kind};
use super::{compression, dropped_qualifier};
use crate::carried_ir::{self, CarriedIr};
use crate::link::{self, LinkJob};

pub fn build(request: &Request) -> Result<()> {
    let builder = Builder {
        request,
        options: options_for(request),
        llvm: OnceCell::new(),
        compiler: OnceCell::new(),
    };
    match &request.query {
        Some(Query::Help) => print!("{}", include_str!("help.txt")),
        Some(Query::Version) => println!("{}", builder.version()),
        Some(Query::ForClang(flag)) => builder.run_clang(std::slice::from_ref(flag))?,
        None => builder.build()?,
    }
    Ok(())
}

/// The user's options, with what the rest of the command line shows about the link.
fn options_for(request: &Request) -> Options {
    let words = request.items.iter().map(|item| match item {
        Item::Input(input) if input.kind == Kind::ForLinker => input.path.to_string_lossy(),
        Item::Input(_) => "".into(),
        Item::LinkerFlag(flag) => flag.to_string_lossy(),
    });
    let words: Vec<_> = words.collect();
    let beside_runtime = request.stage == Stage::Link
        && !request.is_shared
        && words
            .iter()
            .all(|word| word != "-r" && (word == "-lrootle_jit" || !word.contains("rootle")));
    let is_harmless = |word: &str| {
        matches!(word, "" | "-pthread" | "-lpthread" | "-lm" | "-static" | "-pie" | "-no-pie")
    };
    let whole_program = beside_runtime
        && request.inputs().count() == 1
        && words.iter().all(|word| is_harmless(word));
    Options { beside_runtime, whole_program, ..request.options.clone() }
}

struct Builder<'a> {
    request: &'a Request,
    options: Options,
    llvm: OnceCell<Llvm>,
    compiler: OnceCell<Compiler>,
}

impl Builder<'_> {
    fn build(&self) -> Result<()> {
        let request = self.request;
        if request.verbose {
            eprintln!("{}", self.version());
        }
        if request.inputs().next().is_none() {
            let asks_linker = request
                .items
                .iter()
                .any(|item| matches!(item, Item::LinkerFlag(flag) if flag != "-pthread"));
            ensure!(
                request.verbose || asks_linker,
                "no input files: `rootle cc --help` says what it takes"
            );
            if !asks_linker {
                return Ok(());
            }
        }
        for input in request.inputs().filter(|input| !input.is_standard_input()) {
            let is_file = input
                .path
                .metadata()
                .with_context(|| format!("cannot read {}", input.path.display()))?;
            ensure!(!is_file.is_dir(), "cannot read {}: it is a folder", input.path.display());
            let is_output = request
                .output
                .as_ref()
                .is_some_and(|output| output.canonicalize().ok() == input.path.canonicalize().ok());
            ensure!(!is_output, "{} is both an input and the output", input.path.display());
        }
        if request.inputs().all(|input| input.kind == Kind::Ir || input.kind == Kind::ForLinker) {
            refuse_unknown_flags(request)?;
        }
        match request.stage {
            Stage::Preprocess => self.run_clang(
                &request
                    .output
                    .iter()
                    .flat_map(|output| ["-o".into(), output.into()])
                    .collect::<Vec<_>>(),
            ),
            Stage::Link => self.link(),
            Stage::Assembly | Stage::Object => {
                let sources: Vec<_> =
                    request.inputs().filter(|input| input.kind != Kind::ForLinker).collect();
                ensure!(
                    !sources.is_empty(),
                    "there is nothing to compile: the inputs are all for the linker"
                );
                ensure!(
                    sources.len() == 1 || request.output.is_none(),
                    "-o cannot name one output for {} inputs with -c or -S",
                    sources.len()
                );
                let (product, extension) = match (request.stage, request.emits_ir) {
                    (Stage::Assembly, true) => (Product::IrText, "ll"),
                    (Stage::Assembly, false) => (Product::Assembly, "s"),
                    (_, true) => (Product::Bitcode, "bc"),
                    (_, false) => (Product::Object, "o"),
                };
                sources.into_iter().try_for_each(|input| {
                    let output =
                        request.output.clone().unwrap_or_else(|| named_after(input, extension));
                    ensure!(
                        request.output.is_some()
                            || output.canonicalize().ok() != input.path.canonicalize().ok(),
                        "{} would be overwritten: name another output with -o",
                        output.display()
                    );
                    self.compile(input, product, &output, &output)?;
                    match &request.debug_compression {
                        Some(format) if product == Product::Object => {
                            compression::compress(self.options.target, format, &output)
                        }
                        _ => Ok(()),
                    }
                })
            }
        }
    }

    fn link(&self) -> Result<()> {
        let request = self.request;
        ensure!(!request.emits_ir, "-emit-llvm needs -S or -c");
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let output = request.output.clone().unwrap_or_else(|| "a.out".into());
        let mut arguments = Vec::new();
        for (index, item) in request.items.iter().enumerate() {
            arguments.push(match item {
                Item::LinkerFlag(flag) => flag.clone(),
                Item::Input(input) if input.kind == Kind::ForLinker => input.path.clone().into(),
                Item::Input(input) => {
                    let object = folder
                        .path()
                        .join(format!("{index}-{}", named_after(input, "o").display()));
                    self.compile(input, Product::Object, &object, &output)?;
                    object.into()
                }
            });
        }
        let cxx = request.inputs().any(|input| input.kind == Kind::Cxx);
        let merge = |modules: &[CarriedIr]| self.compile_as_one(modules);
        link::link(&LinkJob {
            target: self.options.target,
            output,
            arguments,
            cxx,
            merge: (request.lto != Some(false)).then_some(&merge),
            verbose: request.verbose,
        })
    }

    fn compile_as_one(&self, modules: &[CarriedIr]) -> Result<Vec<u8>> {
        let options = carried_ir::joint_options(modules, self.options.clone());
        let compiler = Compiler::new(self.llvm()?, options)?;
        let pieces =
            modules.iter().map(|it| Piece { ir: &it.ir, name: &it.label.name, cpu: &it.label.cpu });
        let ir = &compiler.merge(&pieces.collect::<Vec<_>>())?;
        Ok(compiler
            .compile(Source { ir, name: "the merged modules", product: Product::Object })?
            .bytes)
    }

    /// Writes `output`. `goal` is the file that the user asked for.
    fn compile(&self, input: &Input, product: Product, output: &Path, goal: &Path) -> Result<()> {
        if input.kind == Kind::Assembly {
            ensure!(product == Product::Object, "{} is assembly already", input.path.display());
            self.clang()?.assemble(input, output, goal)?;
            return write(output, &make_linkable(std::fs::read(output)?)?);
        }
        // clang runs while LLVM loads.
        let frontend =
            (input.kind != Kind::Ir).then(|| self.clang()?.start(input, goal)).transpose()?;
        let compiler = self.compiler()?;
        let ir = frontend.map_or_else(|| read(input), clang::finish)?;
        let source = Source { ir: &ir, name: &input.path.display().to_string(), product };
        let result = compiler.compile(source);
        let can_read_again = input.kind != Kind::Ir && !input.is_standard_input();
        // Such a program must cast what it allocates, and may be refused for what follows from that.
        if can_read_again && result.as_ref().map_or(true, |compiled| compiled.casts_allocations) {
            dropped_qualifier::refuse(&String::from_utf8_lossy(&self.clang()?.preprocess(input)?))?;
        }
        match result {
            Ok(compiled) => {
                eprint!("{}", compiled.printed);
                compiled.remarks.iter().for_each(|remark| eprintln!("{remark}"));
                for fallback in compiled.fallbacks.iter().filter(|_| self.request.verbose) {
                    eprintln!("rootle: {fallback}");
                }
                write(output, &compiled.bytes)?;
                // Code that is built for a debugger stays as it is.
                if self.request.lto == Some(true)
                    && product == Product::Object
                    && self.options.level != '0'
                {
                    carried_ir::add(output, source.name, &ir, &self.options)?;
                }
                Ok(())
            }
            Err(Error::Refused(mut refusal)) => {
                if input.kind == Kind::Ir {
                    refusal.locate_in_text(source.name, &String::from_utf8_lossy(&ir));
                } else if refusal.position.is_none() && can_read_again {
                    let ir = &clang::finish(self.clang()?.start_with_lines(input)?)?;
                    compiler.compile(Source { ir, ..source })?;
                }
                Err(refusal.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    fn compiler(&self) -> Result<&Compiler> {
        if let Some(compiler) = self.compiler.get() {
            return Ok(compiler);
        }
        let compiler = Compiler::new(self.llvm()?, self.options.clone())?;
        Ok(self.compiler.get_or_init(|| compiler))
    }

    fn run_clang(&self, flags: &[OsString]) -> Result<()> {
        let clang = self.clang()?;
        let mut command = clang.command()?;
        for input in self.request.inputs() {
            clang::add_input(&mut command, input);
        }
        clang::finish(clang.spawn(command.args(flags))?).map(drop)
    }

    fn llvm(&self) -> Result<&Llvm> {
        match self.llvm.get() {
            Some(llvm) => Ok(llvm),
            None => Llvm::find(self.request.llvm_major).map(|llvm| self.llvm.get_or_init(|| llvm)),
        }
    }

    fn clang(&self) -> Result<Clang<'_>> {
        Clang::find(self.request, self.llvm()?.major)
    }

    fn version(&self) -> String {
        let llvm = self.llvm().map_or("no LLVM".to_owned(), |llvm| {
            format!("LLVM {} at {}", llvm.major, llvm.path.display())
        });
        format!(
            "rootle cc {} (clang-compatible, {llvm})\nTarget: {}",
            env!("CARGO_PKG_VERSION"),
            self.options.target.triple()
        )
    }
}

/// With no C input, clang is not there to catch a misspelt flag.
pub fn refuse_unknown_flags(request: &Request) -> Result<()> {
    const FAMILIES: [&str; 17] = [
        "-R",
        "-W",
        "-f",
        "-m",
        "-g",
        "-D",
        "-U",
        "-I",
        "-i",
        "-M",
        "-X",
        "-std",
        "-p",
        "-w",
        "-ansi",
        "-nostdinc",
        "-E",
    ];
    let is_known = |flag: &str| {
        !flag.starts_with('-')
            || ["--sysroot", "--param", "--std"]
                .iter()
                .chain(&FAMILIES)
                .any(|family| flag.starts_with(family))
    };
    match request.clang_flags.iter().find(|flag| !is_known(&flag.to_string_lossy())) {
        Some(flag) => {
            bail!("unknown option `{}`: `rootle cc --help` lists them", flag.display())
        }
        None => Ok(()),
    }
}

/// The input's name with another extension, in the current folder.
fn named_after(input: &Input, extension: &str) -> PathBuf {
    Path::new(input.path.file_name().unwrap_or_default()).with_extension(extension)
}

fn read(input: &Input) -> Result<Vec<u8>> {
    if !input.is_standard_input() {
        return std::fs::read(&input.path)
            .with_context(|| format!("cannot read {}", input.path.display()));
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(bytes)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if path.as_os_str() == "-" {
        std::io::stdout().write_all(bytes)
    } else {
        std::fs::write(path, bytes)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}
