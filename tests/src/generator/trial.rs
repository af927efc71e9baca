//! Builds a batch of generated programs with and without Rootle, and compares their runs.

use super::settings::{CPU_SECONDS, Settings, report_fallbacks};
use super::spelling::{self, MISTAKE, PLAIN_LLVM, Program};
use crate::{Command, Outcome, Scratch, Target, checkout, through_jit};
use std::sync::OnceLock;
use std::{env, fmt};

/// LLVM 22 crashes when it lists the registers that are live after a patchpoint.
const LLC_FLAGS: &str =
    "-global-isel=false -enable-patchpoint-liveness=false -relocation-model=pic -filetype=obj";
const LINK_FLAGS: &str = "support.o -rdynamic -lstdc++ -lm";

pub struct Trial<'a> {
    pub scratch: &'a Scratch,
    pub settings: &'a Settings,
}

/// The step that went wrong, and what its process did.
pub struct Failure {
    step: &'static str,
    outcome: Outcome,
}

impl Trial<'_> {
    pub fn run(&self, program: &Program) -> Result<(), Box<Failure>> {
        self.build(std::slice::from_ref(program))?;
        self.compare_runs(program)
    }

    /// All the programs go into one executable, whose argument says which to run.
    pub fn build(&self, programs: &[Program]) -> Result<(), Box<Failure>> {
        let scratch = self.scratch;
        let [support, plain_heap] = support_objects(scratch);
        scratch.write("support.o", support).write("plain_heap.o", plain_heap);
        self.build_plain(programs)?;
        self.build_managed(programs)
    }

    /// Whether the optimiser and code generator get the program wrong with no part of Rootle too.
    /// There are no such tools for LLVM 23, so those of 22 stand in.
    pub fn is_fault_of_llvm(&self, program: &Program) -> bool {
        let Settings { llvm, level, .. } = *self.settings;
        let (llvm, programs) = (llvm.min(PLAIN_LLVM), std::slice::from_ref(program));
        let Ok(expected) = self.build_plain(programs).and_then(|()| self.run_plain(program)) else {
            return false;
        };
        self.scratch.write("plain.ll", spelling::plain_module(programs, llvm));
        let optimise = format!("opt-{llvm} {level} {} plain.ll -S -o plain.ll", triple_flag());
        let outcome = step("opt", self.scratch.command(&optimise).cpu_limit(CPU_SECONDS), |_| true)
            .and_then(|_| self.compile_plain(llvm, &level.replace("-Os", "-O2")))
            .and_then(|()| self.run_plain(program));
        !outcome.is_ok_and(|checksum| checksum == expected)
    }

    fn build_plain(&self, programs: &[Program]) -> Result<(), Box<Failure>> {
        let module = spelling::plain_module(programs, PLAIN_LLVM);
        self.scratch.write("plain.ll", spelling::with_c_convention(&module));
        self.compile_plain(PLAIN_LLVM, "-O0")
    }

    fn compile_plain(&self, llvm: u32, level: &str) -> Result<(), Box<Failure>> {
        let compile = format!("llc-{llvm} {level} {} {LLC_FLAGS} plain.ll", triple_flag());
        let compile = self.scratch.command(&compile).cpu_limit(CPU_SECONDS);
        step("the build by plain llc", compile, |_| true)?;
        let link = format!("-fuse-ld=gold -no-pie plain.o plain_heap.o {LINK_FLAGS} -o plain");
        step("the link without Rootle", self.scratch.foreign("gcc", &link), |_| true).map(drop)
    }

    fn run_plain(&self, program: &Program) -> Result<String, Box<Failure>> {
        Ok(step("the run without Rootle", self.start("plain", program), |_| true)?.stdout)
    }

    fn start(&self, executable: &str, program: &Program) -> Command {
        self.scratch.program(&format!("{executable} {}", program.entry())).cpu_limit(CPU_SECONDS)
    }

    fn build_managed(&self, programs: &[Program]) -> Result<(), Box<Failure>> {
        let mut files = String::new();
        for program in programs {
            let mut written = self.write(program);
            if program.text.contains(MISTAKE) && self.is_refused(&written) {
                let text = program.text.replace(MISTAKE, "");
                written = self.write(&Program { text, ..*program });
            }
            files += &written;
        }
        if through_jit::is_chosen() {
            let program = through_jit::Program {
                flags: &self.settings.flags,
                sources: files.split_whitespace().map(Into::into).collect(),
                objects: vec!["support.o".into(), self.scratch.probe().into()],
                entries: programs.iter().map(Program::entry).collect(),
            };
            return step("the build of the JIT's host", program.link(self.scratch), |_| true)
                .map(drop);
        }
        let arguments = format!("{files} {} {LINK_FLAGS} -o program", self.scratch.probe());
        report_fallbacks(&step("the build", self.settings.link(self.scratch, &arguments), |_| {
            true
        })?);
        if env::var_os("ROOTLE_TEST_INSPECT").is_some() {
            let emit = self.settings.compile(self.scratch, &format!("-c -emit-llvm {files}"));
            step("the build of bitcode", emit, |_| true)?;
            let check = format!("rootle check --llvm={} program", self.settings.llvm);
            let check = self.scratch.command(&check).arguments(&files.replace(".ll", ".bc"));
            step("the check", check, |_| true)?;
        }
        Ok(())
    }

    /// Returns the names of the program's files.
    fn write(&self, program: &Program) -> String {
        let modules = program.modules(self.settings.llvm, self.settings.has_debug_info);
        let write = |(module, letter)| {
            let name = format!("{}{letter}.ll", program.seed);
            self.scratch.write(&name, module);
            name + " "
        };
        modules.iter().zip(["", "b"]).map(write).collect()
    }

    fn is_refused(&self, files: &str) -> bool {
        let build = self.settings.compile(self.scratch, &format!("-c {files}")).run();
        build.status.code() == Some(1)
            && build.stderr.contains("an integer is turned back into a reference")
    }

    pub fn compare_runs(&self, program: &Program) -> Result<(), Box<Failure>> {
        let expected = self.run_plain(program)?;
        let agrees =
            |outcome: &Outcome| outcome.stdout == expected && outcome.stat("collections") > 0;
        let workers = if program.seed.is_multiple_of(4) { 2 } else { 1 };
        let module = through_jit::module_name(program.seed.to_string().as_ref());
        let verified = || {
            self.start("program", program)
                .variable("ONLY_MODULE", &module)
                .env(&format!("ROOTLE_VERIFY=1 ROOTLE_WORKERS={workers}"))
        };
        // Without stress, allocation takes its inline path and objects grow old where they are.
        step("the run with explicit collections", verified(), agrees)?;
        let period = [1, 1, 1, 2, 3][(program.seed % 5) as usize];
        let goal = if program.seed.is_multiple_of(3) { "ROOTLE_MAX_PAUSE=2ms" } else { "" };
        step(
            "the run under stress",
            verified().env(&format!("ROOTLE_STRESS={period} {goal}")),
            |outcome| agrees(outcome) && outcome.stat("objects_moved") > 0,
        )
        .map(drop)
    }
}

fn triple_flag() -> String {
    format!("-mtriple={}-linux-gnu", Target::current().architecture())
}

fn support_objects(scratch: &Scratch) -> &'static [Vec<u8>; 2] {
    static OBJECTS: OnceLock<[Vec<u8>; 2]> = OnceLock::new();
    OBJECTS.get_or_init(|| {
        ["support.c", "plain_heap.c"].map(|file| {
            let source = checkout().join("tests/generated").join(file);
            scratch.foreign("gcc", "-c -o object.o").argument(source).succeeds();
            scratch.read("object.o")
        })
    })
}

fn step(
    step: &'static str,
    command: Command,
    is_right: impl Fn(&Outcome) -> bool,
) -> Result<Outcome, Box<Failure>> {
    let outcome = command.run();
    if outcome.status.success() && is_right(&outcome) {
        return Ok(outcome);
    }
    Err(Box::new(Failure { step, outcome }))
}

impl Failure {
    /// Whether both show one fault, as far as the step, status and first words can tell.
    pub fn is_like(&self, other: &Self) -> bool {
        let symptom = |failure: &Self| {
            let words = failure.outcome.stderr.split_whitespace().take(4);
            let words: String =
                words.filter(|word| word.bytes().all(|byte| !byte.is_ascii_digit())).collect();
            (failure.step, failure.outcome.status, words)
        };
        symptom(self) == symptom(other)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = if self.outcome.status.success() {
            "gave the wrong checksum or counts"
        } else {
            "failed"
        };
        write!(out, "{} {problem}\n{}", self.step, self.outcome)
    }
}
