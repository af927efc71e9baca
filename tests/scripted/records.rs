//! Every kind of record and frame that LLVM makes, from each version's own `opt` and `llc`.
//!
//! Each file of `inputs/records/facts` defines a function of its own name. Its opening comments
//! may give flags (`LLC:`), its one architecture (`ARCH:`), the oldest LLVM that it works with
//! (`SINCE:`), and text that `llvm-readobj` must print (`SHOWS:`), which proves that the record is of the
//! kind meant. A key may be followed by the architecture that it is for.

use rootle_tests::{Scratch, Target, checkout};
use std::fs;

const INPUTS: &str = "tests/scripted/inputs/records";

struct Fact {
    name: String,
    source: String,
}

impl Fact {
    fn all() -> Vec<Self> {
        let files = fs::read_dir(checkout().join(INPUTS).join("facts")).unwrap();
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        paths.sort();
        let facts = paths.iter().map(|path| Self {
            name: path.file_stem().unwrap().display().to_string(),
            source: fs::read_to_string(path).unwrap(),
        });
        let architecture = Target::current().architecture();
        facts.filter(|fact| fact.values("ARCH").all(|only| only == architecture)).collect()
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let prefixes =
            [format!("; {key}: "), format!("; {key} {}: ", Target::current().architecture())];
        let lines = self.source.lines();
        lines.filter_map(move |line| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix)))
    }
}

/// Writes each fact, after the prelude, to a file of its name.
fn sources(facts: &[Fact]) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(format!("{INPUTS}/driver.c"));
    let prelude = fs::read_to_string(checkout().join(INPUTS).join("prelude.ll")).unwrap();
    for Fact { name, source } in facts {
        scratch.write(&format!("{name}.ll"), format!("{prelude}{source}"));
    }
    scratch
}

fn compile(scratch: &Scratch, version: u32, fact: &Fact) {
    let (name, architecture) = (&fact.name, Target::current().architecture());
    let flags = fact.values("LLC").collect::<Vec<_>>().join(" ");
    let script = format!(
        "opt-{version} -passes=rewrite-statepoints-for-gc -spp-rematerialization-threshold=0 {name}.ll |
         llc-{version} -O2 -mtriple={architecture}-linux-gnu -relocation-model=pic {flags} -filetype=obj -o {name}.o"
    );
    scratch.shell(&script).succeeds();
}

fn link(scratch: &Scratch, facts: &[Fact]) {
    let each = |format: fn(&str) -> String| -> String {
        facts.iter().map(|fact| format(&fact.name)).collect()
    };
    let list = format!("-DFACTS={}", each(|name| format!("FACT({name})")));
    scratch.foreign("gcc", "-c -D_GNU_SOURCE driver.c").argument(list).succeeds();
    scratch.link(&format!("driver.o {} -o program", each(|name| format!("{name}.o ")))).succeeds();
}

/// What the driver prints.
fn names(facts: &[Fact]) -> String {
    facts.iter().map(|fact| format!("{}\n", fact.name)).collect()
}

fn check_version(version: u32) {
    let mut facts = Fact::all();
    facts.retain(|fact| fact.values("SINCE").all(|oldest| version >= oldest.parse().unwrap()));
    let scratch = sources(&facts);
    for fact in &facts {
        compile(&scratch, version, fact);
        let map = scratch.command(&format!("llvm-readobj-19 --stackmap {}.o", fact.name));
        let shows =
            |map: rootle_tests::Outcome, text| map.prints(&format!("...\n...{text}...\n..."));
        fact.values("SHOWS").fold(map.succeeds(), shows);
    }
    link(&scratch, &facts);
    let names = names(&facts);
    scratch.program("program").succeeds().prints(&names);
    scratch.program("program heap").stress().succeeds().prints(&names).collected_and_moved();
}

#[test]
fn from_llvm_14() {
    check_version(14);
}

#[test]
fn from_llvm_16() {
    check_version(16);
}

#[test]
fn from_llvm_19() {
    check_version(19);
}

#[test]
fn from_llvm_22() {
    check_version(22);
}

#[test]
fn from_rootle_cc() {
    let facts = Fact::all();
    let scratch = sources(&facts);
    let files: String = facts.iter().map(|fact| format!("{}.ll ", fact.name)).collect();
    scratch.rootle_cc(&format!("-c {files}")).succeeds();
    link(&scratch, &facts);
    let names = names(&facts);
    scratch.program("program heap").stress().succeeds().prints(&names).collected_and_moved();
}

/// Builds one function that holds a reference across a call of `collect`, and runs it.
fn check_fatal(attributes: &str, call_attributes: &str, message: &str) {
    let source = format!(
        "define void @faulty() {attributes} gc \"statepoint-example\" {{
           %a = call %ref @new_object(i64 10)
           call void @collect() {call_attributes}
           call void @expect(%ref %a, i64 10)
           ret void
         }}"
    );
    let facts = [Fact { name: "faulty".into(), source }];
    let scratch = sources(&facts);
    compile(&scratch, 19, &facts[0]);
    link(&scratch, &facts);
    for program in ["program", "program heap"] {
        scratch.program(program).fails_with(message);
    }
}

#[test]
fn a_nounwind_function_without_uwtable_is_named_with_the_cure() {
    check_fatal("nounwind", "", "rootle: cannot step the frame of faulty...`uwtable`");
}

#[test]
fn a_leaf_call_that_collects_is_named_with_the_cure() {
    let message = "rootle: no stack map record for the call in faulty...gc-leaf-function";
    check_fatal("uwtable", "\"gc-leaf-function\"", message);
}
