//! Builds a case, runs it, and holds it to its header.

use super::Case;
use super::header::{Activity, Header};
use crate::{Command, Outcome, Scratch, Target, through_jit};
use std::path::PathBuf;

pub fn build_and_run(case: &Case, header: &Header) {
    let scratch = Scratch::named(&case.name);
    let build = build_command(&scratch, case, header);
    if !header.refused.is_empty() {
        header
            .refused
            .iter()
            .fold(build.run().exits_with(1), |outcome, message| outcome.complains(message));
        return;
    }
    // The objects that a case means to move may not escape, and so never reach the heap.
    let has_vanished = build.argument("-Rpass=rootle-escape").succeeds().stderr.contains("remark:");
    if has_vanished && !case.is_about_escape() {
        run(&scratch, case, &Header { activity: Activity::Unchecked, ..header.clone() });
        build_command(&scratch, case, header).argument("--no-escape-analysis").succeeds();
    }
    run(&scratch, case, header);
}

fn run(scratch: &Scratch, case: &Case, header: &Header) {
    if is_inspected(case) {
        scratch.command("rootle check program").succeeds();
        assert!(scratch.dump_agrees_with_llvm("program") > 0, "every unit has safepoints");
    }
    for environment in &header.environments {
        let mut program =
            scratch.program(&format!("program {}", header.arguments)).env(environment);
        if let Some(seconds) = header.timeout {
            program = program.timeout(seconds);
        }
        check(program.run(), header);
    }
}

/// Whether `rootle check` and `rootle dump` are tried on the program too.
fn is_inspected(case: &Case) -> bool {
    let is_about_roots = ["roots/", "soundness/"].iter().any(|it| case.name.starts_with(it));
    let is_usual_build = Target::current() == Target::Host && !through_jit::is_chosen();
    std::env::var_os("ROOTLE_TEST_INSPECT").is_some()
        || is_about_roots && is_usual_build && !case.name.contains(":O0")
}

/// Builds the case's libraries and foreign objects, and returns the command that builds the rest.
fn build_command(scratch: &Scratch, case: &Case, header: &Header) -> Command {
    for line in &header.libraries {
        let (source, flags) = input(case, line);
        let name = source.file_stem().expect("a file has a name").display();
        let arguments = format!("{} -shared -o lib{name}.so {flags}", case.flags);
        scratch.rootle_cc(&arguments).argument(&source).succeeds();
    }
    let mut objects = Vec::new();
    for (index, line) in header.foreign.iter().enumerate() {
        let (source, flags) = input(case, line);
        let object = format!("foreign{index}.o");
        scratch.foreign("gcc", &format!("-c -o {object} {flags}")).argument(source).succeeds();
        objects.push(object);
    }
    if header.activity != Activity::Unchecked && header.fails.is_empty() {
        objects.push(scratch.probe().into());
    }
    let others = header.managed.iter().map(|line| input(case, line).0);
    if through_jit::is_chosen() {
        // The JIT prints no remarks, so nothing would tell that the case's objects had vanished.
        let on_heap = if case.is_about_escape() { "" } else { "--no-escape-analysis" };
        let flags = &format!("{} {} {on_heap}", case.flags, header.flags.join(" "));
        let sources = others.chain([case.source.clone()]).collect();
        let entries = vec!["main".into()];
        return through_jit::Program { flags, sources, objects, entries }.link(scratch);
    }
    let command = scratch.rootle_cc(&format!("{} -o program", case.flags)).argument(&case.source);
    let command = others.fold(command, Command::argument).arguments(&objects.join(" "));
    command.arguments(&header.flags.join(" "))
}

/// Splits `FILE FLAGS...`, where the file is named from the case's folder.
fn input<'a>(case: &Case, line: &'a str) -> (PathBuf, &'a str) {
    let (file, flags) = line.split_once(' ').unwrap_or((line, ""));
    (case.source.with_file_name(file), flags)
}

fn check(outcome: Outcome, header: &Header) {
    let fails = !header.fails.is_empty();
    let mut outcome = if fails { outcome.failed() } else { outcome.exits_with(header.exit_status) };
    for message in header.fails.iter().chain(&header.stderr) {
        outcome = outcome.complains(message);
    }
    if !header.stdout.is_empty() {
        outcome = outcome.prints(&(header.stdout.join("\n") + "\n"));
    }
    if fails {
        return;
    }
    if header.stderr.is_empty() {
        outcome = outcome.is_quiet();
    }
    match header.activity {
        Activity::Moves => outcome.collected_and_moved(),
        Activity::Collects => outcome.collected(),
        Activity::Unchecked => outcome,
    };
}
