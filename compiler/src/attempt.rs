//! Takes one module from IR to its product, in a process that may crash.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::isolation::{self, Journal};
use crate::job::{Cautions, Job};
use crate::llvm::{self, FileKind, Machine, Module, Opcode, Value};
use crate::options::{CodeModel, Options, Product};
use crate::remark::{Remark, Remarks};
use crate::stack_map_section::make_linkable;
use crate::target::Target;
use crate::{lower, passes, prepare};

/// Options that turn off what LLVM gets wrong around statepoints.
const WORKAROUNDS: [&str; 3] = [
    // A stack map cannot describe a vector whose length is known only at run time.
    "-scalable-vectorization=off",
    // In a realigned frame, LLVM adds pushed arguments to the offsets of roots from rbp too.
    "-no-x86-call-frame-opt",
    // LLVM 22 crashes as it lists the registers that are live after a patchpoint.
    "-enable-patchpoint-liveness=false",
];

fn workarounds() -> Vec<String> {
    // GVN takes what it has learnt from a load wider than its object for a narrower load too, and
    // so misses stores (LLVM issue 111585). A vectorised loop has such loads, and is optimised again.
    let no_cached_loads = (llvm::major_version() < 20).then_some("-enable-gvn-memdep=false");
    WORKAROUNDS.into_iter().chain(no_cached_loads).map(String::from).collect()
}

/// What to compile, and into what.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Text or bitcode.
    pub ir: &'a [u8],
    /// What errors call it.
    pub name: &'a str,
    /// What to make of it.
    pub product: Product,
}

/// What a compilation gives.
#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    /// The product.
    pub bytes: Vec<u8>,
    /// LLVM's warnings, and whatever its options made it print.
    pub printed: String,
    /// One line for each time that LLVM crashed and was asked for less.
    pub fallbacks: Vec<String>,
    /// On the topics that the options ask for.
    pub remarks: Vec<Remark>,
    /// Whether the module casts the result of an allocation to a plain pointer.
    pub casts_allocations: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Reading,
    Optimising,
    Lowering,
}

/// Empties all but the first `functions` at the start of `stage`, to see whether a crash stays.
#[derive(Clone, Copy)]
pub struct Cut {
    pub stage: Stage,
    pub functions: usize,
}

pub struct Crash {
    pub stage: Stage,
    /// The functions that were defined when the stage began.
    pub functions: Vec<String>,
    pub reason: String,
}

pub enum Outcome {
    Finished(Result<Compiled, Error>),
    Crashed(Crash),
}

#[derive(Serialize, Deserialize)]
enum Progress {
    Began(Stage, Vec<String>),
    Finished(Result<Compiled, Error>),
}

pub struct Attempt<'a> {
    pub source: Source<'a>,
    pub options: &'a Options,
    pub cautions: &'a Cautions,
    pub cut: Option<Cut>,
}

impl Attempt<'_> {
    pub fn run(&self) -> Result<Outcome> {
        let remains = isolation::run(self.source.ir.len(), |journal| {
            journal.write(&Progress::Finished(self.compile(Some(journal)).map_err(Error::from)))
        })?;
        let (stage, functions) = match remains.last {
            Some(Progress::Finished(result)) => {
                let printed = remains.printed;
                return Ok(Outcome::Finished(result.map(|done| Compiled { printed, ..done })));
            }
            Some(Progress::Began(stage, functions)) => (stage, functions),
            None => (Stage::Reading, Vec::new()),
        };
        let reason = match (remains.printed.trim(), remains.signal) {
            ("", Some(signal)) => format!("it crashed with signal {signal}"),
            (printed, _) => printed.lines().take(12).collect::<Vec<_>>().join("\n"),
        };
        Ok(Outcome::Crashed(Crash { stage, functions, reason }))
    }

    /// Compiles in this very process, which ends if LLVM crashes.
    /// It passes the result on before it tidies up.
    pub fn run_here<T>(&self, deliver: impl FnOnce(Result<Compiled, Error>) -> T) -> T {
        let compile = || self.compile(None).map_err(Error::from);
        let result = deliver(isolation::with_memory_limit(self.source.ir.len(), compile));
        // SAFETY: handles do not outlive a compilation, but for machines, which have no context.
        unsafe { llvm::discard_context() };
        result
    }

    fn compile(&self, journal: Option<&Journal<Progress>>) -> Result<Compiled> {
        let (options, name) = (self.options, self.source.name);
        llvm::set_options(&[&workarounds()[..], &options.llvm_options].concat());
        let level = options.level.to_digit(10).unwrap_or(2);
        let (target, is_medium) = (options.target, options.code_model == CodeModel::Medium);
        let new_machine =
            |level| Machine::new(target.backend(), target.triple(), &options.cpu, level, is_medium);
        let mut machine = new_machine(level)?;
        let module = Module::parse_valid(self.source.ir, name)?;
        if level == 0 && is_miscompiled_unoptimised(&module) {
            machine = new_machine(1)?;
        }
        let mut uses = module.calls_of("rootle_alloc").into_iter().flat_map(Value::users);
        let casts_allocations = uses.any(|user| user.is(Opcode::AddrSpaceCast));
        let keeps_variables = options.level == '0' && module.describes_variables();
        let remarks = Remarks::on(&options.remarks);
        let job = Job {
            module: &module,
            options,
            machine: &machine,
            cautions: self.cautions,
            remarks: &remarks,
            keeps_variables,
        };
        let bytes = self.transform(&job, journal).with_context(|| name.to_owned())?;
        // It goes sooner with its context, or with the process.
        std::mem::forget(module);
        Ok(Compiled { bytes, remarks: remarks.finish(), casts_allocations, ..Compiled::default() })
    }

    fn transform(&self, job: &Job, journal: Option<&Journal<Progress>>) -> Result<Vec<u8>> {
        let module = job.module;
        set_target(job)?;
        self.begin(Stage::Optimising, module, journal);
        passes::optimise(job)?;
        self.begin(Stage::Lowering, module, journal);
        passes::lower(job)?;
        if let Err(flaw) = module.verify() {
            panic!("`rootle cc` made invalid IR from this input, which is a bug in Rootle: {flaw}");
        }
        let emit = |kind| {
            lower::jumps::force(module);
            job.machine.emit(module, kind)
        };
        match self.source.product {
            Product::IrText => Ok(module.text().into_bytes()),
            Product::Bitcode => Ok(module.bitcode()),
            Product::Assembly => emit(FileKind::Assembly),
            Product::Object => make_linkable(emit(FileKind::Object)?),
        }
    }

    fn begin(&self, stage: Stage, module: &Module, journal: Option<&Journal<Progress>>) {
        let Some(journal) = journal else { return };
        let mut functions = module.definitions();
        functions.retain(|function| !function.name().starts_with("rootle."));
        journal.write(&Progress::Began(stage, functions.iter().map(|it| it.name()).collect()));
        if let Some(cut) = self.cut.filter(|cut| cut.stage == stage) {
            let rest = functions.into_iter().skip(cut.functions);
            rest.flat_map(Value::blocks).for_each(prepare::dead_code::empty);
        }
    }
}

/// Where `asm goto` jumps to, the quick register allocator of LLVM 19 reloads its result before saving it.
fn is_miscompiled_unoptimised(module: &Module) -> bool {
    let mut calls = module.definitions().into_iter().flat_map(Value::calls);
    llvm::major_version() < 22 && calls.any(|call| call.is(Opcode::CallBr) && call.is_used())
}

fn set_target(job: &Job) -> Result<()> {
    let (written, target) = (job.module.triple(), job.options.target);
    let architecture = written.split('-').next().unwrap_or_default();
    if !matches!(architecture, "" | "unknown")
        && Target::from_architecture(architecture) != Some(target)
    {
        bail!(
            "the IR is for {written}, not for {}: pass --target, or generate it for this target",
            target.gnu_triple()
        );
    }
    // `ni:1` tells LLVM that a reference has no fixed integer value.
    job.module.set_target(target.triple(), &format!("{}-ni:1", job.machine.layout_text()));
    Ok(())
}
