//! Builds one generated program in a random way, and compares its runs.

use crate::product::cargo_target_folder;
use crate::{Command, Outcome, Scratch, Target, checkout, release_folder};
use fastrand::Rng;
use std::fmt;
use std::sync::OnceLock;

/// How a program is built and stressed.
pub struct Trial<'a> {
    scratch: &'a Scratch,
    flags: String,
    stress: String,
    /// Both runs share one build, so now and then a build with no part of Rootle checks that one.
    checks_compiler: bool,
    /// Linking the static runtime takes longer than all other steps together, so few trials do.
    has_static_runtime: bool,
}

/// The step that went wrong, and what its process did.
pub struct Failure {
    step: &'static str,
    outcome: Outcome,
}

impl<'a> Trial<'a> {
    pub fn choose(scratch: &'a Scratch, random: &mut Rng) -> Self {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let flags = [
            pick(&["-O0", "-O0", "-O1", "-O2", "-O2", "-O2", "-O3"]),
            pick(&["--llvm=19", "--llvm=22"]),
            pick(&["", "", "-mllvm -spp-rematerialization-threshold=0"]),
            pick(&[
                "",
                "",
                "",
                "-mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr",
            ]),
        ];
        let stress = [
            pick(&["ROOTLE_STRESS=1", "ROOTLE_STRESS=1", "ROOTLE_STRESS=2", "ROOTLE_STRESS=3"]),
            pick(&["ROOTLE_WORKERS=1", "ROOTLE_WORKERS=1", "ROOTLE_WORKERS=2"]),
        ];
        let [checks_compiler, has_static_runtime] = [(); 2].map(|()| random.u8(..20) == 0);
        let (flags, stress) = (flags.join(" "), stress.join(" "));
        Self { scratch, flags, stress, checks_compiler, has_static_runtime }
    }

    pub fn run(&self, program: &str) -> Result<(), Box<Failure>> {
        let scratch = self.scratch;
        scratch.write("program.ll", program).write("support.o", support_object(scratch));
        let libraries = if program.contains("personality ptr") { "-lstdc++" } else { "" };
        let build = format!("{} program.ll support.o -o program {libraries}", self.flags);
        let mut build = scratch.link(&build);
        if !self.has_static_runtime {
            let folder = match Target::current() {
                Target::Host => release_folder(),
                Target::EmulatedAarch64 => {
                    cargo_target_folder().join("aarch64-unknown-linux-gnu/release")
                }
            };
            build = build.arguments("-fuse-ld=gold -lrootle -L").argument(&folder);
            build = build.arguments("-Xlinker -rpath -Xlinker").argument(&folder);
        }
        step("the build", build, |_| true)?;

        let run = |settings: &str| scratch.program("program").env(settings).timeout(20);
        let expected = step("the run that never collects", run("NEVER_COLLECT=1"), |outcome| {
            outcome.stat("collections") == 0
        })?
        .stdout;
        if self.checks_compiler {
            step("the build by plain clang", self.plain_build(libraries), |_| true)?;
            step("the run without Rootle", scratch.program("plain"), |plain| {
                plain.stdout == expected
            })?;
        }
        let agrees =
            |outcome: &Outcome| outcome.stdout == expected && outcome.stat("collections") > 0;
        // Without stress, allocation takes its inline path and objects grow old where they are.
        step("the run with explicit collections", run("ROOTLE_VERIFY=1"), agrees)?;
        step("the run under stress", run("ROOTLE_VERIFY=1").env(&self.stress), |outcome| {
            agrees(outcome) && outcome.stat("objects_moved") > 0
        })?;
        Ok(())
    }

    fn plain_build(&self, libraries: &str) -> Command {
        let target = Target::current().clang_flags();
        self.scratch
            .command(&format!("clang-22 {target} -w -funwind-tables program.ll support.o -o plain"))
            .argument(checkout().join("tests/generated/plain_heap.c"))
            .argument("-I")
            .argument(checkout().join("ffi/include"))
            .arguments(libraries)
    }
}

fn support_object(scratch: &Scratch) -> &'static [u8] {
    static OBJECT: OnceLock<Vec<u8>> = OnceLock::new();
    OBJECT.get_or_init(|| {
        let source = checkout().join("tests/generated/support.c");
        scratch.foreign("gcc", "-c -o support.o").argument(source).succeeds();
        scratch.read("support.o")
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
