//! For a `build.rs`: compiles managed code with `rootle cc`, and links it into the package.
//!
//! ```
//! # let folder = std::env::temp_dir().join(format!("rootle-gc-{}", std::process::id()));
//! # std::fs::create_dir_all(&folder)?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("program.ll", "define i32 @answer() { ret i32 42 }")?;
//! # unsafe { std::env::set_var("OUT_DIR", &folder) };
//! # unsafe { std::env::set_var("TARGET", format!("{}-unknown-linux-gnu", std::env::consts::ARCH)) };
//! rootle_gc::build::Build::new().file("program.ll").flag("-g").compile("program");
//! # assert!(folder.join("libprogram.a").is_file());
//! # std::fs::remove_dir_all(folder)?;
//! # Ok::<(), std::io::Error>(())
//! ```

use std::ffi::OsString;
use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command::{cargo_variable, rootle, run, runtime_folder};

/// The sources and flags of one library of managed code. The [module](self) has an example.
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    flags: Vec<OsString>,
}

impl Build {
    /// No sources yet, and the flags `-O2 -fPIC`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds LLVM IR, bitcode, C or C++.
    pub fn file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.files.push(path.into());
        self
    }

    /// Adds a flag of `rootle cc`.
    pub fn flag(&mut self, flag: impl Into<OsString>) -> &mut Self {
        self.flags.push(flag.into());
        self
    }

    /// Compiles the sources into `lib{name}.a`, and has cargo link all of it. Cargo does so again
    /// when a source or a header changes. On an error it prints the message, and exits.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    /// As [`compile`](Self::compile), but returns the error.
    ///
    /// ```
    /// let error = rootle_gc::build::Build::new().try_compile("program").unwrap_err();
    /// assert!(error.to_string().contains("call this in build.rs"));
    /// ```
    pub fn try_compile(&self, name: &str) -> Result<()> {
        let folder = PathBuf::from(cargo_variable("OUT_DIR")?);
        println!("cargo::rerun-if-env-changed=ROOTLE");
        let runtime = runtime_folder()?;
        // A new runtime comes with a new compiler.
        watch(&runtime.join("librootle.a"));
        let mut objects = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let object = folder.join(format!("{name}-{index}.o"));
            let mut compiler = rootle("cc")?;
            run(compiler
                .args(["-fPIC", "-MMD"])
                .args(&self.flags)
                .arg("-c")
                .arg(file)
                .arg("-o")
                .arg(&object))?;
            watch(file);
            watch_headers(&object.with_extension("d"));
            objects.push(object);
        }
        let archive = folder.join(format!("lib{name}.a"));
        if archive.exists() {
            fs::remove_file(&archive)?;
        }
        let archiver = std::env::var_os("AR").unwrap_or("ar".into());
        run(Command::new(archiver).arg("crs").arg(archive).args(objects))?;
        println!("cargo::rustc-link-search=native={}", folder.display());
        // Nothing may name an object's constructor, which registers its roots.
        println!("cargo::rustc-link-lib=static:+whole-archive={name}");
        if cfg!(feature = "shared") {
            println!("cargo::rustc-link-arg=-Wl,-rpath,{}", runtime.display());
        } else {
            // Managed libraries and JIT code find the runtime by these names.
            for names in ["rootle_*", "__llvm_mem*_unordered_atomic_*"] {
                println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={names}");
            }
        }
        Ok(())
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// `rule` is the rule for Make that clang wrote. IR has none.
fn watch_headers(rule: &Path) {
    let rule =
        fs::read_to_string(rule).unwrap_or_default().replace("\\\n", " ").replace("\\ ", "\0");
    for path in rule.split_whitespace().skip(1) {
        watch(path.replace('\0', " ").as_ref());
    }
}
