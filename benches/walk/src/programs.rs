//! The LLVM IR that is walked.

use std::fmt::Write;

const GC: &str = "uwtable gc \"statepoint-example\"";
const REFERENCE: &str = "ptr addrspace(1)";

/// Functions `f0` and up. Each calls the next function in the array `path`, with two references
/// live across the call. They differ in frame size and in how many registers they save.
pub fn chain(functions: usize, frame_pointers: bool) -> String {
    let pointer = if frame_pointers { "all" } else { "none" };
    let mut ir = String::new();
    for number in 0..functions {
        let (words, integers) = (1 + number * 7 % 9, number % 5);
        let each = |line: fn(usize) -> String| (0..integers).map(line).collect::<String>();
        let before = each(|index| format!("  %n{index} = load volatile i64, ptr %path\n"));
        let after = each(|index| format!("  store volatile i64 %n{index}, ptr %local\n"));
        let _ = write!(
            ir,
            "define protected void @f{number}(ptr %path, {REFERENCE} %a, {REFERENCE} %b) \"frame-pointer\"=\"{pointer}\" {GC} {{
  %local = alloca [{words} x i64]
  store volatile i64 0, ptr %local
{before}  %next = load ptr, ptr %path
  %rest = getelementptr ptr, ptr %path, i64 1
  call void %next(ptr %rest, {REFERENCE} %a, {REFERENCE} %b)
{after}  %x = load volatile i8, {REFERENCE} %a
  %y = load volatile i8, {REFERENCE} %b
  ret void
}}
"
        );
    }
    ir
}

/// Functions `f0` and up, each of which calls `callback` `calls` times with one reference live.
pub fn safepoints(functions: usize, calls: usize) -> String {
    let body = "  call void %callback()\n".repeat(calls);
    let mut ir = String::new();
    for number in 0..functions {
        let _ = write!(
            ir,
            "define protected void @f{number}(ptr %callback, {REFERENCE} %a) {GC} {{
{body}  %x = load volatile i8, {REFERENCE} %a
  ret void
}}
"
        );
    }
    ir
}

/// Starts the runtime and exits. With an argument it first collects once.
pub const MAIN: &str = "declare i32 @rootle_init(ptr)
declare void @rootle_collect()
define i32 @main(i32 %argc) {
  %status = call i32 @rootle_init(ptr null)
  %collects = icmp sgt i32 %argc, 1
  br i1 %collects, label %collect, label %done
collect:
  call void @rootle_collect()
  br label %done
done:
  ret i32 %status
}
";
