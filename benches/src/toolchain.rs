//! Builds programs into `target/benches`, again only when a source or the compiler has changed.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const OLDEST_LLVM: u32 = 19;
const C_FOLDERS: [&str; 2] = ["workloads/c", "probes"];

pub struct Toolchain {
    pub llvm: u32,
    /// `benches/`, where compilers run.
    pub sources: PathBuf,
    pub outputs: PathBuf,
    release: PathBuf,
    /// The programs that `scripts/install-peers` has installed.
    current_peers: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(llvm: Option<u32>, wants_current_peers: bool) -> Result<Self> {
        let executable = std::env::current_exe()?;
        let target = executable.ancestors().nth(2).context("no target folder")?;
        let outputs = target.join("benches");
        fs::create_dir_all(&outputs)?;
        Ok(Self {
            llvm: llvm.map_or_else(newest_clang, Ok)?,
            sources: PathBuf::from(env!("CARGO_MANIFEST_DIR")),
            outputs,
            release: target.join("release"),
            current_peers: current_peers().filter(|_| wants_current_peers),
        })
    }

    pub fn clang(&self) -> String {
        format!("clang-{}", self.llvm)
    }

    /// `java`, `go` or another program of a peer's.
    pub fn peer_tool(&self, name: &str) -> PathBuf {
        let current = self.current_peers.as_ref().map(|folder| folder.join(name));
        current.filter(|path| path.exists()).unwrap_or_else(|| name.into())
    }

    pub fn rootle(&self, source: &str, flags: &[&str]) -> Result<PathBuf> {
        let compiler = self.release.join("rootle");
        let output = self.output("rootle", source, flags);
        let mut command = Command::new(&compiler);
        command.args(["cc", &format!("--llvm={}", self.llvm), "-O2", "-pthread"]);
        command.args(["-Iworkloads/c", source]).args(flags).arg("-o").arg(&output);
        let mut inputs = self.c_inputs(flags)?;
        inputs.extend([compiler, self.release.join("librootle.a")]);
        self.build(command, &inputs, output)
    }

    /// The IR that `rootle cc` would get from clang.
    pub fn bitcode(&self, source: &str) -> Result<PathBuf> {
        let output = self.output("bitcode", source, &[]);
        let mut command = Command::new(self.clang());
        command.args([
            "-O2",
            "-fPIE",
            "-fomit-frame-pointer",
            "-DROOTLE_MANAGED",
            "-I../ffi/include",
        ]);
        command
            .args(["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", source, "-o"])
            .arg(&output);
        self.build(command, &self.c_inputs(&[])?, output)
    }

    pub fn boehm(&self, source: &str, flags: &[&str]) -> Result<PathBuf> {
        let output = self.output("boehm", source, flags);
        let mut command = Command::new(self.clang());
        // The static library, so that Boehm's calls do not pay for a PLT when Rootle's do not.
        command.args([
            "-O2",
            "-pthread",
            "-DBOEHM",
            "-Iworkloads/c",
            "-Wno-override-module",
            source,
        ]);
        command.args(flags).args(["-l:libgc.a", "-o"]).arg(&output);
        self.build(command, &self.c_inputs(flags)?, output)
    }

    /// Returns the IR of one of the Scheme example's programs, fit to be linked with `probes/scheme.c`.
    pub fn scheme(&self, program: &str) -> Result<PathBuf> {
        let mut command = Command::new(self.sources.join("../target/venv/bin/python"));
        command.args(["-m", "scheme", &format!("programs/{program}.scm")]);
        let printed = command.current_dir(self.sources.join("../examples/scheme")).output();
        let printed = printed.context("cannot run Python: run scripts/install-python")?;
        ensure!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
        let code = String::from_utf8(printed.stdout)?
            .replace(r#"@"main""#, r#"@"scheme_main""#)
            .replace(r#"@"rootle_init""#, r#"@"scheme_start""#);
        let output = self.outputs.join(format!("{program}.ll"));
        if fs::read_to_string(&output).ok().as_ref() != Some(&code) {
            fs::write(&output, code)?;
        }
        Ok(output)
    }

    /// Returns the class path.
    pub fn java(&self) -> Result<PathBuf> {
        let (inputs, output) = (self.files_in(&["workloads/java"])?, self.outputs.join("java"));
        let mut command = Command::new(self.peer_tool("javac"));
        command.args(["-Xlint:all", "-Werror", "-d"]).arg(&output).args(&inputs);
        self.build(command, &inputs, output)
    }

    pub fn go(&self) -> Result<PathBuf> {
        let output = self.outputs.join("go");
        let mut command = Command::new(self.peer_tool("go"));
        command.args(["build", "-buildvcs=false", "-o"]).arg(&output);
        command.current_dir(self.sources.join("workloads/go"));
        self.build(command, &self.files_in(&["workloads/go"])?, output)
    }

    pub fn ocaml(&self, program: &str) -> Result<PathBuf> {
        // ocamlopt writes beside its sources, so it gets copies.
        let (sources, copies) = (self.sources.join("workloads/ocaml"), self.outputs.join("ocaml"));
        let main = format!("{program}.ml");
        fs::create_dir_all(&copies)?;
        for name in ["workload.ml", &main] {
            fs::copy(sources.join(name), copies.join(name))?;
        }
        let output = self.output("ocaml", program, &[]);
        let mut command = Command::new(self.peer_tool("ocamlopt"));
        if let Some(folder) = &self.current_peers {
            // conda-forge's knows neither where its library is, nor its assembler and C compiler.
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = [folder.clone()].into_iter().chain(std::env::split_paths(&path));
            command.env("PATH", std::env::join_paths(folders)?);
            command.env("OCAMLLIB", folder.join("../lib/ocaml"));
        }
        command.args(["-w", "+a-4-42-70", "-warn-error", "+a", "-inline", "100"]);
        if fs::read_to_string(sources.join(&main))?.contains("Thread.") {
            command.args(["-I", "+unix", "-I", "+threads", "unix.cmxa", "threads.cmxa"]);
        }
        command.arg(sources.join("pauses.c")).args(["workload.ml", &main, "-o"]).arg(&output);
        command.current_dir(copies);
        self.build(command, &self.files_in(&["workloads/ocaml"])?, output)
    }

    fn output(&self, peer: &str, source: &str, flags: &[&str]) -> PathBuf {
        let stem = |word: &str| Path::new(word.trim_start_matches('-')).file_stem().map(Into::into);
        let words = [peer, source].into_iter().chain(flags.iter().copied());
        let words: Vec<std::ffi::OsString> = words.filter_map(stem).collect();
        self.outputs.join(words.join("-".as_ref()))
    }

    fn c_inputs(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let modules = flags.iter().filter(|flag| flag.ends_with(".ll"));
        let modules = modules.map(|module| self.sources.join(module));
        Ok(self.files_in(&C_FOLDERS)?.into_iter().chain(modules).collect())
    }

    fn files_in(&self, folders: &[&str]) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for folder in folders {
            for entry in fs::read_dir(self.sources.join(folder))? {
                files.push(entry?.path());
            }
        }
        files.sort();
        Ok(files)
    }

    fn build(&self, mut command: Command, inputs: &[PathBuf], output: PathBuf) -> Result<PathBuf> {
        if command.get_current_dir().is_none() {
            command.current_dir(&self.sources);
        }
        let stamp_file = output.with_extension("stamp");
        let stamp = stamp(&command, inputs)?;
        if output.exists() && fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp) {
            return Ok(output);
        }
        let status = command.status().with_context(|| {
            let compiler = command.get_program().display();
            format!("cannot run {compiler}: run scripts/set-up")
        })?;
        ensure!(status.success(), "{command:?} failed");
        fs::write(stamp_file, stamp)?;
        Ok(output)
    }
}

fn stamp(command: &Command, inputs: &[PathBuf]) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    format!("{command:?}").hash(&mut hasher);
    for input in inputs {
        let metadata = fs::metadata(input).with_context(|| input.display().to_string())?;
        (input, metadata.modified()?).hash(&mut hasher);
    }
    Ok(hasher.finish().to_string())
}

fn current_peers() -> Option<PathBuf> {
    let home = || Some(PathBuf::from(std::env::var_os("HOME")?).join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?;
    Some(cache.join("rootle/peers/bin")).filter(|folder| folder.exists())
}

fn newest_clang() -> Result<u32> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten();
    let major = |program: fs::DirEntry| -> Option<u32> {
        program.file_name().to_str()?.strip_prefix("clang-")?.parse().ok()
    };
    match programs.filter_map(major).max() {
        Some(newest) if newest >= OLDEST_LLVM => Ok(newest),
        _ => bail!("clang-{OLDEST_LLVM} or newer is not on the path"),
    }
}
