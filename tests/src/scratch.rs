//! A test's own folder, and the commands that run in it.

use crate::product::cargo_target_folder;
use crate::{Command, Target, checkout};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

/// A folder under `target/scratch`. It is removed when its test passes, and kept when it fails.
///
/// Command lines are split into words as a shell splits them, but nothing is expanded.
pub struct Scratch {
    folder: PathBuf,
    target: Target,
}

impl Scratch {
    /// An empty folder named after the running `#[test]`.
    #[expect(clippy::new_without_default, reason = "it creates a folder")]
    pub fn new() -> Self {
        Self::named(thread::current().name().expect("test threads have names"))
    }

    /// An empty folder of the given name, which no other running test may use.
    pub fn named(name: &str) -> Self {
        let target = Target::current();
        let folder = cargo_target_folder()
            .join("scratch")
            .join(target.architecture())
            .join(name.replace("::", "-").replace(['/', ':'], "-"));
        // It exists only if the last run failed.
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).expect("the scratch folder can be created");
        Self { folder, target }
    }

    /// The full path of a file in this folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a file has a folder"))
            .and_then(|()| fs::write(&path, contents))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        self
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Copies in a file, or each file of a folder. The path starts at the root of the checkout.
    pub fn copy(&self, source: impl AsRef<Path>) -> &Self {
        let source = checkout().join(source);
        if let Ok(entries) = fs::read_dir(&source) {
            for entry in entries {
                self.copy(entry.expect("the folder can be listed").path());
            }
        } else {
            fs::copy(&source, self.folder.join(source.file_name().expect("a file has a name")))
                .unwrap_or_else(|error| panic!("cannot copy {}: {error}", source.display()));
        }
        self
    }

    /// Any program of the host. `rootle` is the release build.
    pub fn command(&self, line: &str) -> Command {
        Command::new(&self.folder, line)
    }

    /// A bash script that stops at its first failure, with `rootle` on its path.
    pub fn shell(&self, script: &str) -> Command {
        self.command("bash -euo pipefail -c").argument(script)
    }

    /// `rootle cc` for the target under test.
    pub fn rootle_cc(&self, arguments: &str) -> Command {
        self.command(&format!("rootle cc {} {arguments}", self.chosen_flags()))
            .argument("-I")
            .argument(checkout().join("tests/include"))
    }

    /// The flags of `rootle cc` that the environment asks for.
    pub(crate) fn chosen_flags(&self) -> String {
        let llvm = flag_from("ROOTLE_TEST_LLVM", "--llvm");
        let roots = flag_from("ROOTLE_TEST_ROOTS", "--roots");
        format!("{} {llvm} {roots} {}", self.target.clang_flags(), extra_flags())
    }

    /// `rootle cc` with the probe linked in, so that the program's collections can be checked.
    pub fn link(&self, arguments: &str) -> Command {
        self.rootle_cc(arguments).argument(self.probe())
    }

    /// The target's `gcc` or `g++`, for foreign code: optimised, and without frame pointers.
    pub fn foreign(&self, compiler: &str, arguments: &str) -> Command {
        let (prefix, extra) = (self.target.tool_prefix(), extra_flags());
        self.command(&format!(
            "{prefix}{compiler} -O2 -fPIC -fomit-frame-pointer {extra} {arguments}"
        ))
        .argument("-I")
        .argument(checkout().join("ffi/include"))
        .argument("-I")
        .argument(checkout().join("tests/include"))
    }

    /// Runs a program that was built here for the target under test. Arguments may follow its name.
    pub fn program(&self, line: &str) -> Command {
        self.command(&format!("{} ./{line}", self.target.runner()))
    }

    /// Puts `probe.o` here and returns its name. [`crate::Outcome::collected`] needs it linked in.
    pub fn probe(&self) -> &'static str {
        static OBJECT: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
        let object = OBJECT.get_or_init(|| {
            let source = checkout().join("tests/probe/probe.c");
            self.foreign("gcc", "-c -o probe.o").argument(source).succeeds();
            self.read("probe.o")
        });
        self.write("probe.o", object);
        "probe.o"
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !thread::panicking() && env::var_os("ROOTLE_TEST_KEEP").is_none() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// Flags for every compilation, managed or foreign, such as `-mbranch-protection=standard`.
fn extra_flags() -> String {
    env::var("ROOTLE_TEST_FLAGS").unwrap_or_default()
}

/// `flag=VALUE` if the variable has a value, and otherwise nothing.
fn flag_from(variable: &str, flag: &str) -> String {
    let value = env::var(variable).ok().filter(|value| !value.is_empty());
    value.map(|value| format!("{flag}={value}")).unwrap_or_default()
}
