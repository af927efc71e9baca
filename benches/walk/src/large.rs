//! What 100,000 safepoints cost at start-up and in memory.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rootle_stackmap::unwind::{Frame, Words, with_registers};
use rootle_stackmap::{Root, RootVisitor, Walker};

use crate::library::{Library, build, program_folder};
use crate::{Result, programs};

const FUNCTIONS: usize = 10_000;
const CALLS: usize = 10;
const RUNS: usize = 300;

pub fn run(build_only: bool) -> Result<()> {
    let ir = programs::safepoints(FUNCTIONS, CALLS);
    let library = Library::compile("safepoints", &ir)?;
    let [tiny, large] = [("tiny", programs::MAIN.to_owned()), ("large", ir + programs::MAIN)];
    let (tiny, large) = (link(tiny.0, &tiny.1)?, link(large.0, &large.1)?);
    if build_only {
        return Ok(());
    }
    println!(
        "| {} safepoints | tiny program | large program | ratio |\n|---|--:|--:|--:|",
        FUNCTIONS * CALLS
    );
    for (title, arguments) in
        [("start and exit", &[][..]), ("start, collect once and exit", &["collect"])]
    {
        let [tiny, large] =
            median_runs([&tiny, &large], arguments)?.map(|time| time.as_secs_f64() * 1e3);
        println!("| {title} | {tiny:.2} ms | {large:.2} ms | {:.2} |", large / tiny);
    }
    memory(&library)
}

/// The object is kept, but is linked again with the runtime as it is now.
fn link(name: &str, ir: &str) -> Result<std::path::PathBuf> {
    let rootle = program_folder()?.join("rootle");
    let object = build(
        name,
        ir,
        &format!("{name}.o"),
        &format!("../release/rootle cc -c {name}.ll -o {name}.o"),
    )?;
    let program = object.with_extension("");
    let linked = Command::new(rootle).arg("cc").arg(&object).arg("-o").arg(&program).status()?;
    if linked.success() { Ok(program) } else { Err(format!("cannot link {name}").into()) }
}

fn median_runs(programs: [&Path; 2], arguments: &[&str]) -> Result<[Duration; 2]> {
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..RUNS {
        for (program, times) in programs.iter().zip(&mut times) {
            let start = Instant::now();
            if !Command::new(program).args(arguments).status()?.success() {
                return Err(format!("{} failed", program.display()).into());
            }
            times.push(start.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1))
}

struct Count(usize);

impl RootVisitor for Count {
    fn exact(&mut self, _: Root, _: &Frame) {
        self.0 += 1;
    }

    fn ambiguous(&mut self, _: Words, _: &Frame) {}
}

thread_local!(static STATE: RefCell<(Walker, Count)> = RefCell::new((Walker::new(), Count(0))));

extern "C" fn walk() {
    STATE
        .with_borrow_mut(|(walker, count)| {
            // SAFETY: the stack is this thread's.
            with_registers(|start| unsafe { walker.session().walk(start, count) })
        })
        .expect("the walk ends");
}

fn memory(library: &Library) -> Result<()> {
    let section = library.section(".llvm_stackmaps")?.1;
    // SAFETY: the library is never closed.
    STATE.with_borrow_mut(|(walker, _)| unsafe { walker.register_section(section) });
    let functions = library.functions(FUNCTIONS)?;
    println!("\n| memory | section | index and plans | ratio |\n|---|--:|--:|--:|");
    let before = allocated();
    for (title, count) in [("one function walked", 1), ("every safepoint walked", FUNCTIONS)] {
        STATE.with_borrow_mut(|(_, roots)| roots.0 = 0);
        for &function in &functions[..count] {
            // SAFETY: the generated functions have this type, and only read the byte.
            unsafe {
                std::mem::transmute::<usize, extern "C" fn(extern "C" fn(), &u8)>(function)(
                    walk, &0,
                )
            };
        }
        assert_eq!(STATE.with_borrow(|(_, roots)| roots.0), count * CALLS);
        let [section, own] = [section.len(), allocated() - before].map(|bytes| bytes as f64 / 1e6);
        println!("| {title} | {section:.1} MB | {own:.1} MB | {:.2} |", own / section);
    }
    println!();
    Ok(())
}

/// What `malloc` has handed out, with its overhead.
fn allocated() -> usize {
    // SAFETY: it has no preconditions.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}
