//! A process that compiles one module after another, for a JIT at the other end of a socket.
//!
//! A new child would take longer to fault LLVM's pages in than a small module takes to compile, so
//! this process compiles those itself. If that ends it, the JIT starts another, and asks it to be
//! careful: to use children and fallbacks as `rootle cc` does.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::attempt::{Attempt, Compiled, Source};
use crate::error::Error;
use crate::job::Cautions;
use crate::llvm::Llvm;
use crate::options::{Loading, Options, Product};
use crate::{fallback, isolation};

/// The subcommand of `rootle` that calls [`serve`].
pub const COMMAND: &str = "jit-compiler";
/// The first message. Both ends must be of one release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// For more IR than this a child costs little, and gives its memory back.
const MOST_BYTES_IN_PLACE: usize = 256 << 10;
/// LLVM leaks a little. Having grown by this much, the process makes way for a new one.
const MOST_GROWTH_BYTES: u64 = 512 << 20;

/// What the flags came to. The second message is this, or else what is wrong with them.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    /// The LLVM that compiles.
    pub llvm: Llvm,
    /// The shared libraries that they name, for `dlopen`.
    pub libraries: Vec<String>,
}

/// One module to compile. The answer is a `Result<Compiled, String>`.
#[derive(Serialize, Deserialize)]
pub struct Request {
    /// Text or bitcode.
    pub ir: Vec<u8>,
    /// What errors call it.
    pub name: String,
    /// Where it will be loaded.
    pub loading: Loading,
    /// Whether it may crash LLVM.
    pub is_suspect: bool,
}

/// Writes one message.
pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&bytes)
}

/// Reads one message.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    socket.read_exact(&mut length)?;
    socket.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// Returns at once, and leaves a process that serves the socket on standard input until its other
/// end is closed. That process first calls `configure`, which must load LLVM.
pub fn serve(configure: impl FnOnce() -> Result<(Options, Greeting)>) -> Result<()> {
    if !become_orphan()? {
        return Ok(());
    }
    let socket = &UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    send(socket, &VERSION).context("only the JIT library runs this command")?;
    let (options, greeting) = match configure() {
        Ok(configured) => configured,
        Err(error) => return Ok(send(socket, &Err::<Greeting, _>(format!("{error:#}")))?),
    };
    send(socket, &Ok::<_, String>(greeting))?;
    let printed = isolation::memory_file(c"stderr")?;
    isolation::crash_quietly(&printed);
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(isolation::STACK_BYTES).spawn_scoped(
            scope,
            || {
                _ = answer_requests(socket, &options, &printed);
                isolation::leave()
            },
        )?;
        // LLVM may loop for ever, so another thread than its own must see that the JIT has gone.
        wait_for_hang_up(socket);
        isolation::leave()
    })
}

fn answer_requests(socket: &UnixStream, options: &Options, mut printed: &File) -> Result<()> {
    let mut first_size = None;
    loop {
        let Request { ir, name, loading, is_suspect } = receive(socket)?;
        let options = &Options { loading: Some(loading), ..options.clone() };
        let source = Source { ir: &ir, name: &name, product: Product::Object };
        let answer = |result: Result<_, _>| send(socket, &result.map_err(|it| explain(it, source)));
        if is_suspect || ir.len() > MOST_BYTES_IN_PLACE {
            answer(fallback::compile(source, options))?;
        } else {
            let attempt = Attempt { source, options, cautions: &Cautions::default(), cut: None };
            attempt.run_here(|result| {
                let text = String::from_utf8_lossy(&isolation::contents(printed)?).into_owned();
                anyhow::Ok(answer(result.map(|compiled| Compiled { printed: text, ..compiled }))?)
            })?;
            printed.set_len(0)?;
            printed.rewind()?;
        }
        let size = isolation::mapped_bytes().unwrap_or(0);
        if size > *first_size.get_or_insert(size) + MOST_GROWTH_BYTES {
            return Ok(());
        }
    }
}

fn explain(mut error: Error, source: Source) -> String {
    if let Error::Refused(refusal) = &mut error {
        refusal.locate_in_text(source.name, &String::from_utf8_lossy(source.ir));
    }
    error.to_string()
}

/// Forks, and returns true in the child. Its parent ends, so the host never meets it in `wait`.
/// It gets no signal from the host's terminal, and keeps none of the host's files open.
fn become_orphan() -> Result<bool> {
    // SAFETY: this process has one thread, and has opened no file of its own.
    unsafe {
        match libc::fork() {
            0 => {}
            -1 => {
                return Err(io::Error::last_os_error()).context("cannot start a process for LLVM");
            }
            _ => return Ok(false),
        }
        libc::setsid();
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
    }
    Ok(true)
}

fn wait_for_hang_up(socket: &UnixStream) {
    let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: there is one entry.
    while unsafe { libc::poll(&raw mut watched, 1, -1) } <= 0 {}
}
