//! The `rootle` command that compiles for one JIT.
//!
//! LLVM crashes on some IR, and ends the process on a fatal error, so it must compile elsewhere. A
//! fork of the host would copy the page tables of its heap, and could inherit a lock that is held.

use std::ffi::{CString, OsStr};
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use rootle_compiler::Compiled;
use rootle_compiler::resident::{self, Greeting, Request, receive, send};

use crate::process_symbols;

/// Has `malloc` keep what one compilation frees for the next.
const MALLOC_TUNING: &str = "glibc.malloc.tcache_count=2000:glibc.malloc.trim_threshold=16777216:\
                             glibc.malloc.mmap_threshold=1048576";

pub struct CompilerProcess {
    command: PathBuf,
    flags: Vec<CString>,
    /// With the process that opened it, since a forked child must not talk on its parent's.
    socket: Option<(UnixStream, u32)>,
}

impl CompilerProcess {
    pub fn start(flags: Vec<CString>) -> Result<(Self, Greeting)> {
        let mut process = Self { command: find_command(), flags, socket: None };
        let greeting = process.spawn()?;
        Ok((process, greeting))
    }

    /// Returns the object. LLVM's warnings go to standard error, as they do from `rootle cc`.
    pub fn compile(&mut self, mut request: Request) -> Result<Vec<u8>> {
        let answer = self.ask(&request).or_else(|_| {
            request.is_suspect = true;
            self.ask(&request)
        });
        let compiled = answer?.map_err(anyhow::Error::msg)?;
        _ = std::io::stderr().write_all(compiled.printed.as_bytes());
        Ok(compiled.bytes)
    }

    fn ask(&mut self, request: &Request) -> Result<Result<Compiled, String>> {
        if self.socket.as_ref().is_none_or(|(_, owner)| *owner != std::process::id()) {
            self.spawn()?;
        }
        let (socket, owner) = self.socket.take().context("it has just been opened")?;
        let answer = send(&socket, request).and_then(|()| receive(&socket));
        let answer = answer.context("the JIT's compiler was ended, perhaps for want of memory")?;
        self.socket = Some((socket, owner));
        Ok(answer)
    }

    fn spawn(&mut self) -> Result<Greeting> {
        let name = self.command.display();
        let (socket, other_end) = UnixStream::pair().context("cannot open a socket")?;
        let status = Command::new(&self.command)
            .args([resident::COMMAND, "--"])
            .args(self.flags.iter().map(|flag| OsStr::from_bytes(flag.as_bytes())))
            .env("GLIBC_TUNABLES", MALLOC_TUNING)
            .stdin(OwnedFd::from(other_end))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        // It leaves an orphan to serve. A host that reaps its children may have waited first.
        _ = status
            .with_context(|| {
                format!(
                    "cannot run `{name}`, which compiles for the JIT: \
                     install it with librootle_jit.so, or put it on the PATH"
                )
            })?
            .wait();
        ensure!(
            receive::<String>(&socket).is_ok_and(|version| version == resident::VERSION),
            "`{name}` does not answer as Rootle {} does: install it again with librootle_jit.so",
            resident::VERSION
        );
        let greeting: Result<Greeting, String> =
            receive(&socket).with_context(|| format!("`{name}` ended as it loaded LLVM"))?;
        let greeting = greeting.map_err(|message| anyhow!(message))?;
        self.socket = Some((socket, std::process::id()));
        Ok(greeting)
    }
}

/// Beside this library in a build tree, or under the same prefix, or else on the `PATH`.
fn find_command() -> PathBuf {
    let library = process_symbols::file_of(find_command as *const () as usize);
    let library = library.and_then(|path| path.canonicalize().ok());
    let nearby = |name| Some(library.as_ref()?.with_file_name(name)).filter(|path| path.is_file());
    nearby("rootle").or_else(|| nearby("../bin/rootle")).unwrap_or_else(|| "rootle".into())
}
