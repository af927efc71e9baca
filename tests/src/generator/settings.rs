//! How a batch of programs is compiled.

use crate::product::cargo_target_folder;
use crate::{Command, LLVM_VERSIONS, Outcome, Scratch, Target, release_folder};
use fastrand::Rng;
use std::env;

/// What `rootle cc -v` says when LLVM has crashed and it tries a more conservative lowering.
const FALLBACK_NOTICE: &str = "falls back";

/// For each step. LLVM has endless loops, and some eat memory.
pub const CPU_SECONDS: u32 = 15;

pub struct Settings {
    pub llvm: u32,
    pub level: &'static str,
    pub has_debug_info: bool,
    pub flags: String,
    /// Linking the static runtime takes longer than all other steps together, so few batches do.
    has_static_runtime: bool,
}

impl Settings {
    /// Consecutive numbers take turns with the versions of LLVM.
    pub fn choose(number: u64) -> Self {
        let mut random = Rng::with_seed(!number);
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let level = pick(&["-O0", "-O0", "-O0", "-O1", "-O2", "-O2", "-O2", "-O2", "-O3", "-Os"]);
        let roots =
            pick(&["", "", "", "", "", "--roots=slots", "--roots=slots", "--roots=ambiguous"]);
        let statepoints = pick(&[
            "",
            "",
            "",
            "-mllvm -spp-rematerialization-threshold=0",
            "-mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr",
        ]);
        let debug = pick(&["", "", "", "-g"]);
        let asked = |variable| env::var(variable).ok().filter(|value| !value.is_empty());
        let roots = if asked("ROOTLE_TEST_ROOTS").is_some() { "" } else { roots };
        let turn = LLVM_VERSIONS[(number % LLVM_VERSIONS.len() as u64) as usize];
        let llvm = asked("ROOTLE_TEST_LLVM")
            .map_or(turn, |major| major.parse().expect("ROOTLE_TEST_LLVM is a number"));
        Self {
            llvm,
            level,
            has_debug_info: !debug.is_empty(),
            flags: format!("-v --llvm={llvm} {level} {debug} {roots} {statepoints}"),
            has_static_runtime: random.u8(..10) == 0,
        }
    }

    pub fn compile(&self, scratch: &Scratch, arguments: &str) -> Command {
        scratch.rootle_cc(&format!("{} {arguments}", self.flags)).cpu_limit(CPU_SECONDS)
    }

    /// Compiles and links.
    pub fn link(&self, scratch: &Scratch, arguments: &str) -> Command {
        let command = self.compile(scratch, arguments);
        if self.has_static_runtime {
            return command;
        }
        let folder = match Target::current() {
            Target::Host => release_folder(),
            Target::EmulatedAarch64 => {
                cargo_target_folder().join("aarch64-unknown-linux-gnu/release")
            }
        };
        let command = command.arguments("-fuse-ld=gold -lrootle -L").argument(&folder);
        command.arguments("-Xlinker -rpath -Xlinker").argument(&folder)
    }
}

/// Prints each time that a build fell back, so that a long run can count them. Only LLVM may be the cause.
pub fn report_fallbacks(build: &Outcome) {
    for line in build.stderr.lines().filter(|line| line.contains(FALLBACK_NOTICE)) {
        assert!(!line.contains("a bug in Rootle"), "{line}");
        println!("{line}");
    }
}
