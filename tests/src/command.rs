//! One process, run to its end or to its time limit.

use crate::llvm::{LLVM_23_FLAG, llvm_23_folder};
use crate::{Outcome, Target, release_folder};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, iter, thread};

/// Generous, because it is there to end a hang and never to measure speed.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);

/// A command that has not run yet. It inherits no `ROOTLE_` variable.
///
/// If the last `--llvm=` among its arguments asks for 23, it is told where that library is.
#[must_use = "nothing runs until `run`, `succeeds` or `fails_with` is called"]
pub struct Command {
    folder: PathBuf,
    words: Vec<OsString>,
    environment: Vec<(String, OsString)>,
    extra_path: Vec<PathBuf>,
    input: Option<PathBuf>,
    time_limit: Duration,
}

impl Command {
    pub(crate) fn new(folder: &Path, line: &str) -> Self {
        Self {
            folder: folder.to_owned(),
            words: split(line).into_iter().map(OsString::from).collect(),
            environment: Vec::new(),
            extra_path: Vec::new(),
            input: None,
            time_limit: DEFAULT_TIME_LIMIT,
        }
    }

    /// Adds one argument, as it is.
    pub fn argument(mut self, argument: impl Into<OsString>) -> Self {
        self.words.push(argument.into());
        self
    }

    /// Adds arguments, split as a shell splits them.
    pub fn arguments(self, line: &str) -> Self {
        split(line).into_iter().fold(self, Self::argument)
    }

    /// Sets one environment variable.
    pub fn variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((name.to_owned(), value.into()));
        self
    }

    /// Sets environment variables, given as `A=1 B=2`.
    pub fn env(self, settings: &str) -> Self {
        split(settings).iter().fold(self, |command, setting| {
            let (name, value) =
                setting.split_once('=').unwrap_or_else(|| panic!("`{setting}` is not NAME=VALUE"));
            command.variable(name, value)
        })
    }

    /// Has commands be sought in this folder before the system's.
    pub fn also_on_path(mut self, folder: &str) -> Self {
        self.extra_path.push(folder.into());
        self
    }

    /// Collects at every allocation, and verifies every collection.
    pub fn stress(self) -> Self {
        self.env("ROOTLE_STRESS=1 ROOTLE_VERIFY=1")
    }

    /// Reads standard input from a file of the scratch folder.
    pub fn stdin(mut self, file: &str) -> Self {
        self.input = Some(self.folder.join(file));
        self
    }

    /// Replaces the time limit, which stretches under emulation.
    pub fn timeout(mut self, seconds: u64) -> Self {
        self.time_limit = Duration::from_secs(seconds);
        self
    }

    /// Has `SIGXCPU` end each of its processes that computes for longer, and leaves no core file.
    /// Unlike the time limit, that is an outcome which a test may weigh.
    pub fn cpu_limit(mut self, seconds: u32) -> Self {
        let limits = ["prlimit", "--core=0", &format!("--cpu={seconds}:{}", seconds + 1)];
        self.words.splice(..0, limits.map(OsString::from));
        self
    }

    /// Runs it and checks that it exits with status 0.
    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        self.run().exits_with(0)
    }

    /// Runs it and checks that it fails, with `message` on standard error.
    #[track_caller]
    pub fn fails_with(self, message: &str) -> Outcome {
        self.run().failed().complains(message)
    }

    /// Runs it. Only a command that cannot start, or outlasts its time limit, fails the test.
    #[track_caller]
    pub fn run(mut self) -> Outcome {
        let is_version = |word: &&OsString| word.as_encoded_bytes().starts_with(b"--llvm=");
        if self.words.iter().rfind(is_version).is_some_and(|word| word == LLVM_23_FLAG) {
            self.environment.insert(0, ("ROOTLE_LLVM_PATH".into(), llvm_23_folder().into()));
        }
        let report = self.folder.join("probe-report");
        let _ = fs::remove_file(&report);
        let child = (self.process().env("ROOTLE_TEST_REPORT", &report).spawn())
            .unwrap_or_else(|error| panic!("cannot start {}: {error}", self.describe()));
        let time_limit = self.time_limit * Target::current().slowdown();
        let (output, in_time) = wait(child, time_limit);
        let outcome = Outcome::new(self.describe(), output, fs::read_to_string(report).ok());
        outcome.check(in_time, format_args!("it was still running after {time_limit:?}"))
    }

    fn process(&self) -> process::Command {
        let settings = env::var("ROOTLE_TEST_ENV").unwrap_or_default();
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = iter::once(release_folder())
            .chain(self.extra_path.clone())
            .chain(env::split_paths(&inherited));
        let input = self.input.as_ref().map_or(Stdio::null(), |path| {
            fs::File::open(path).expect("the input file exists").into()
        });
        let mut process = process::Command::new(&self.words[0]);
        for (name, _) in env::vars_os() {
            // Cargo sets the library path for its tests, which would hide a missing run path.
            if name.as_encoded_bytes().starts_with(b"ROOTLE_") || name == "LD_LIBRARY_PATH" {
                process.env_remove(name);
            }
        }
        process
            .args(&self.words[1..])
            .current_dir(&self.folder)
            .env("PATH", env::join_paths(path).expect("no folder's name holds a colon"))
            .envs(settings.split_whitespace().filter_map(|it| it.split_once('=')))
            .envs(self.environment.iter().cloned())
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        process
    }

    /// A line to paste into a shell.
    fn describe(&self) -> String {
        let settings =
            self.environment.iter().map(|(name, value)| format!("{name}={} ", value.display()));
        let words = self.words.iter().map(|word| {
            let word = word.to_string_lossy();
            if word.contains([' ', '\n']) { format!("'{word}' ") } else { format!("{word} ") }
        });
        let line: String = settings.chain(words).collect();
        format!("cd {} && {}", self.folder.display(), line.trim_end())
    }
}

fn split(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in `{line}`"))
}

/// Returns the output, and whether it came in time.
fn wait(child: process::Child, time_limit: Duration) -> (Output, bool) {
    let group = libc::pid_t::try_from(child.id()).expect("a process ID fits pid_t");
    let (finished, watchdog) = mpsc::channel::<()>();
    let in_time = thread::spawn(move || {
        let in_time = watchdog.recv_timeout(time_limit) != Err(mpsc::RecvTimeoutError::Timeout);
        if !in_time {
            // SAFETY: killpg touches no memory, and the group is the one made for the child.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
        in_time
    });
    let output = child.wait_with_output().expect("the child's pipes can be read");
    drop(finished);
    (output, in_time.join().expect("the watchdog does not panic"))
}
