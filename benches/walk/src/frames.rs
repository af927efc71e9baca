//! The time to walk one frame.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::time::{Duration, Instant};

use crate::library::Library;
use crate::peers::{self, Top, Walk};
use crate::{Result, programs};

const FUNCTIONS: usize = 2000;
const ROUNDS: usize = 5;
/// Each walker gets this long on each stack in each round, and at least two walks.
const SLICE: Duration = Duration::from_millis(15);

struct Stack {
    title: &'static str,
    depth: usize,
    functions: usize,
    /// Whether the functions are drawn again before each walk. That defeats all prediction.
    changes: bool,
}

const STACKS: [Stack; 5] = [
    Stack { title: "8 functions", depth: 1000, functions: 8, changes: false },
    Stack { title: "2,000 functions", depth: 1000, functions: FUNCTIONS, changes: false },
    Stack { title: "8, reshuffled", depth: 1000, functions: 8, changes: true },
    Stack { title: "2,000, reshuffled", depth: 1000, functions: FUNCTIONS, changes: true },
    Stack { title: "1 function, a million deep", depth: 1_000_000, functions: 1, changes: false },
];

struct Row {
    title: &'static str,
    functions: Vec<usize>,
    walk: Walk,
    /// Nanoseconds a frame on each stack: the lowest median of any round.
    best: [f64; STACKS.len()],
}

pub fn run(build_only: bool) -> Result<()> {
    let plain = Library::compile("chain", &programs::chain(FUNCTIONS, false))?;
    let chained = Library::compile("chain-with-frame-pointers", &programs::chain(FUNCTIONS, true))?;
    if build_only {
        return Ok(());
    }
    let row = |title, library: &Library, walk| -> Result<Row> {
        Ok(Row {
            title,
            functions: library.functions(FUNCTIONS)?,
            walk,
            best: [f64::INFINITY; STACKS.len()],
        })
    };
    let rows = vec![
        row("libgcc `_Unwind_Backtrace`", &plain, peers::libgcc())?,
        row("libunwind `unw_step`", &plain, peers::unw_step()?)?,
        row("libunwind `unw_backtrace`", &plain, peers::unw_backtrace()?)?,
        row("framehop", &plain, peers::framehop(&plain)?)?,
        row("frame-pointer chain", &chained, peers::frame_pointers())?,
        row("**Rootle**, frames only", &plain, peers::rootle_frames(&plain)?)?,
        row("**Rootle**, two roots a frame", &plain, peers::rootle_roots(&plain, false)?)?,
        row(
            "Rootle, two roots, built with frame pointers",
            &chained,
            peers::rootle_roots(&chained, false)?,
        )?,
        row("Rootle, two roots, cold", &plain, peers::rootle_roots(&plain, true)?)?,
    ];
    let rows = on_deep_stack(rows)?;
    println!(
        "Nanoseconds a frame, and in brackets the speed relative to libgcc. Stacks are 1,000 deep unless stated.\n"
    );
    println!("| walker | {} |", STACKS.map(|stack| stack.title).join(" | "));
    println!("|---|{}", "--:|".repeat(STACKS.len()));
    for row in &rows {
        let cells = row
            .best
            .iter()
            .zip(rows[0].best)
            .map(|(time, libgcc)| format!("{time:.1} ({:.1}×)", libgcc / time));
        println!("| {} | {} |", row.title, cells.collect::<Vec<_>>().join(" | "));
    }
    println!();
    Ok(())
}

/// Measures on a bare thread, so that few frames lie under the generated ones.
fn on_deep_stack(mut rows: Vec<Row>) -> Result<Vec<Row>> {
    extern "C" fn measure_all(rows: *mut c_void) -> *mut c_void {
        // SAFETY: the creator waits for this thread before it uses the rows again.
        let rows = unsafe { &mut *rows.cast::<Vec<Row>>() };
        for _ in 0..ROUNDS {
            for (column, stack) in STACKS.iter().enumerate() {
                rows.iter_mut()
                    .for_each(|row| row.best[column] = row.best[column].min(measure(row, stack)));
            }
        }
        std::ptr::null_mut()
    }
    // SAFETY: the attributes are initialised before use, and the thread is joined.
    let failed = unsafe {
        let (mut attributes, mut thread) = std::mem::zeroed();
        libc::pthread_attr_init(&raw mut attributes);
        libc::pthread_attr_setstacksize(&raw mut attributes, 256 << 20);
        libc::pthread_create(
            &raw mut thread,
            &raw const attributes,
            measure_all,
            (&raw mut rows).cast(),
        ) != 0
            || libc::pthread_join(thread, std::ptr::null_mut()) != 0
    };
    if failed { Err("cannot start a thread with a 256 MiB stack".into()) } else { Ok(rows) }
}

/// The median time of a frame, in nanoseconds.
fn measure(row: &mut Row, stack: &Stack) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let (began, mut times) = (Instant::now(), Vec::new());
    let is_done = |times: &[Duration]| times.len() >= 2 && began.elapsed() > SLICE;
    while !is_done(&times) {
        let path =
            (0..stack.depth).map(|_| row.functions[random.usize(..stack.functions)]).collect();
        descend(path, &mut |top| {
            loop {
                let start = Instant::now();
                let frames = (row.walk)(top);
                times.push(start.elapsed());
                assert!(
                    (stack.depth..stack.depth + 32).contains(&frames),
                    "{} saw {frames} frames",
                    row.title
                );
                if stack.changes || is_done(&times) {
                    break;
                }
            }
        });
    }
    times.sort();
    times[(times.len() - 1) / 2].as_nanos() as f64 / stack.depth as f64
}

struct Visit<'a> {
    depth: usize,
    body: &'a mut dyn FnMut(&Top),
}

/// Calls the functions of `path`, each from the one before, and then `body`.
fn descend(mut path: Vec<usize>, body: &mut dyn FnMut(&Top)) {
    let mut visit = Visit { depth: path.len(), body };
    path.extend([top_of_stack as *const () as usize, (&raw mut visit).expose_provenance()]);
    let objects = [0u8; 2];
    // SAFETY: the generated functions have this type, and follow the path to its end.
    unsafe {
        let first: unsafe extern "C" fn(*const usize, *const u8, *const u8) =
            std::mem::transmute(path[0]);
        first(path[1..].as_ptr(), &raw const objects[0], &raw const objects[1]);
    }
}

/// Saves the registers, as the runtime's entry stubs do.
#[unsafe(naked)]
unsafe extern "C" fn top_of_stack() {
    unsafe extern "C" fn visit(
        rest_of_path: &*mut Visit<'_>,
        saved: &[usize; 6],
        sp: usize,
        return_address: usize,
    ) {
        // SAFETY: `descend` put it there, and is waiting.
        let Visit { depth, body } = unsafe { &mut **rest_of_path };
        body(&Top::new(return_address, sp, saved, *depth));
    }
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, r15, r14, r13, r12, rbp, rbx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rsi, rsp",
        "lea rdx, [rsp + 64]",
        "mov rcx, [rsp + 56]",
        "call {}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        sym visit,
    )
}
