//! Functions from `llvm-stress`, with their pointers made references, which must compile.
//!
//! They have undefined behaviour, so nothing runs them.

use super::settings::{CPU_SECONDS, Settings, report_fallbacks};
use crate::{Scratch, Target};
use fastrand::Rng;
use std::ops::Range;

/// Panics unless `rootle cc` compiles each of these functions whose original `llc` compiles.
pub fn check_seeds(seeds: Range<u64>) {
    let scratch = Scratch::named(&format!("llvm-stress-{}", seeds.start));
    let settings = Settings::choose(seeds.start / super::BATCH);
    for seed in seeds.clone() {
        let size = 50 + seed % 4 * 50;
        let stress = format!("llvm-stress-19 -seed={seed} -size={size} -o {seed}-original.ll");
        scratch.command(&stress).succeeds();
        let original = String::from_utf8(scratch.read(&format!("{seed}-original.ll")));
        let original = original.expect("IR is text");
        scratch.write(&format!("{seed}.ll"), with_references(&original, &mut Rng::with_seed(seed)));
    }
    let files: String = seeds.clone().map(|seed| format!(" {seed}.ll")).collect();
    let together = settings.compile(&scratch, &format!("-c {files}")).run();
    if together.status.success() {
        return report_fallbacks(&together);
    }
    for seed in seeds {
        let build = settings.compile(&scratch, &format!("-c {seed}.ll")).run();
        report_fallbacks(&build);
        if !build.status.success() {
            let (llc, architecture) = (settings.llvm.min(22), Target::current().architecture());
            let llc = format!("llc-{llc} -mtriple={architecture}-linux-gnu {seed}-original.ll");
            let is_excused = !scratch.command(&llc).cpu_limit(CPU_SECONDS).run().status.success();
            build.check(is_excused, "llc compiles the original");
            println!("llc cannot compile the function of llvm-stress's seed {seed} either");
        }
    }
}

/// Puts every pointer in address space 1, and adds calls, so that references live across safepoints.
fn with_references(original: &str, random: &mut Rng) -> String {
    let mut text = String::new();
    for line in original.lines() {
        let is_gap = |letter: char| !letter.is_alphanumeric();
        let pieces =
            line.split_inclusive(is_gap).map(|piece| match piece.trim_end_matches(is_gap) {
                "ptr" => piece.replace("ptr", "ptr addrspace(1)"),
                _ => piece.to_owned(),
            });
        if line.starts_with("  ") && random.u8(..8) == 0 {
            text += "  call void @unknown()\n";
        }
        text.extend(pieces);
        text += if line.contains(" = alloca ") { ", addrspace(1)\n" } else { "\n" };
    }
    text + "declare void @unknown()\n"
}
