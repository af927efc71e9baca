//! Builds a program whose managed code is compiled by the JIT, each time that it runs.

use crate::llvm::LLVM_23_FLAG;
use crate::{Command, Scratch, Target, checkout, llvm_23_folder};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Whether `ROOTLE_TEST_JIT` asks for that.
pub fn is_chosen() -> bool {
    let is_chosen = env::var_os("ROOTLE_TEST_JIT").is_some_and(|value| !value.is_empty());
    assert!(!is_chosen || Target::current() == Target::Host, "the JIT needs a native libLLVM");
    is_chosen
}

/// What `rootle cc` would be given.
pub struct Program<'a> {
    pub flags: &'a str,
    /// C, C++ or IR. Each may use the variables of those before it, and the functions of all.
    pub sources: Vec<PathBuf>,
    /// Foreign objects, in the scratch folder.
    pub objects: Vec<String>,
    /// The managed functions that libc or `dlsym` must find.
    pub entries: Vec<String>,
}

impl Program<'_> {
    /// Returns the command that links `program`.
    pub fn link(self, scratch: &Scratch) -> Command {
        let flags = scratch.chosen_flags() + " " + self.flags;
        let flags = shlex::split(&flags).expect("the quotes are closed");
        let modules: Vec<_> = self.sources.iter().map(|source| module_name(source)).collect();
        let (mut wanted, mut entries) = (BTreeSet::from_iter(self.entries), BTreeSet::new());
        for object in &self.objects {
            let undefined = scratch.command("nm -u -j").argument(object).succeeds().stdout;
            wanted.extend(undefined.lines().map(String::from));
        }
        for (source, module) in self.sources.iter().zip(&modules) {
            let ir = frontend(scratch, source, &flags, module);
            entries.extend(functions(&ir, "define").filter(|name| wanted.contains(name)));
            wanted.extend(functions(&ir, "declare"));
        }

        let list =
            |words: &[String]| words.iter().map(|it| format!("{it:?}, ")).collect::<String>();
        let entries = entries.iter().enumerate().map(|entry| format!("each{entry:?} "));
        let is_23 = version(&flags) == Some(LLVM_23_FLAG);
        let lists = format!(
            "#define FLAGS {}\n#define MODULES {}\n#define ENTRIES(each) {}\n#define LLVM_PATH {:?}\n",
            list(&flags),
            list(&modules),
            entries.collect::<String>(),
            if is_23 { llvm_23_folder() } else { PathBuf::new() },
        );
        let host = checkout().join("tests/jit/host.c");
        scratch.write("program.h", lists).foreign("gcc", "-c -I.").argument(host).succeeds();
        let objects = self.objects.join(" ");
        scratch.command(&format!("rootle cc host.o {objects} -lrootle_jit -lstdc++ -o program"))
    }
}

/// With `ONLY_MODULE` set to this, the program leaves out its other sources.
pub fn module_name(source: &Path) -> String {
    format!("{}.ir", source.file_stem().expect("a file has a name").display())
}

fn version(flags: &[String]) -> Option<&str> {
    flags.iter().rfind(|flag| flag.starts_with("--llvm=")).map(String::as_str)
}

/// Writes `module` as `rootle cc` would get it from clang, and returns its text.
fn frontend(scratch: &Scratch, source: &Path, flags: &[String], module: &str) -> String {
    if source.extension().is_some_and(|kind| kind == "ll") {
        let text = fs::read_to_string(scratch.path("").join(source)).expect("the source is text");
        scratch.write(module, &text);
        return text;
    }
    let clang = if version(flags) == Some("--llvm=19") { "clang-19" } else { "clang-22" };
    let line = "-O2 -DROOTLE_MANAGED -fPIE -fomit-frame-pointer -Qunused-arguments \
                -Xclang -disable-llvm-passes -c -emit-llvm";
    let folders = ["ffi/include", "tests/include"].map(|folder| checkout().join(folder));
    let includes = folders.iter().map(|folder| format!("-I{}", folder.display()));
    let arguments = flags.iter().filter(|flag| !flag.starts_with("--")).cloned().chain(includes);
    let command = scratch.command(&format!("{clang} {line} -o {module}")).argument(source);
    arguments.fold(command, Command::argument).succeeds();
    scratch.command(&format!("llvm-dis-22 {module} -o -")).succeeds().stdout
}

/// The names on the lines that start with `keyword`, but for those that other modules cannot use.
fn functions<'a>(ir: &'a str, keyword: &'a str) -> impl Iterator<Item = String> + 'a {
    let lines = ir.lines().filter(move |line| line.starts_with(keyword));
    let parts = lines.filter_map(|line| line.split_once('@'));
    let shared =
        parts.filter(|(before, _)| !before.contains("internal") && !before.contains("private"));
    shared.filter_map(|(_, rest)| Some(rest.split_once('(')?.0.to_owned()))
}
