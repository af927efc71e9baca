//! What `rootle cc` says about its choices. The manual's example shows the usual ones.

use rootle_tests::Scratch;

const SOURCE: &str = "#include <rootle.h>
#include <setjmp.h>
typedef long ROOTLE_GC *Box;
void work(void *), keep(Box);
jmp_buf again;
long *last;
Box returned(void) { return rootle_alloc(8, 0); }
void passed(void) { keep(rootle_alloc(8, 0)); }
long sized(long bytes) { return *(Box)rootle_alloc(bytes, 0); }
long jumps(void) { setjmp(again); return *(Box)rootle_alloc(8, 0); }
void pins_all(Box *boxes, long count) { for (long i = 0; i < count; i++) last = (long *)boxes[i]; }
void variadic(int count, ...) { work(0); }
void with_union(void) { union { Box box; long number; } either; work(&either); }
long vanishes(void) { return *(Box)rootle_alloc(8, 0); }
";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", SOURCE);
    scratch
}

#[test]
fn each_miss_has_its_line_and_its_reason() {
    let scratch = scratch();
    let mut build = scratch.rootle_cc("-c -Rpass-missed=.* a.c").succeeds();
    for (line, function, reason) in [
        (7, "returned", "the object goes to the heap: it is returned on line 7"),
        (8, "passed", "the object goes to the heap: it is passed to `keep` on line 8"),
        (9, "sized", "the object goes to the heap: its size or its references are not constant"),
        (10, "jumps", "the object goes to the heap: the function calls `setjmp`"),
        (11, "pins_all", "a cast to a plain pointer in a loop pins every object"),
        (12, "variadic", "the frame is ambiguous: the function is variadic"),
        (13, "with_union", "a variable of 8 bytes is ambiguous"),
    ] {
        build = build.complains(&format!("a.c:{line}: remark: in function `{function}`: {reason}"));
    }
    assert!(!build.stderr.contains("vanishes"), "{build}");
}

#[test]
fn only_what_is_asked_for_is_said() {
    let scratch = scratch();
    scratch.rootle_cc("-c -Rpass=rootle -Rno-pass a.c").succeeds().is_quiet();
    scratch.rootle_cc("-c -Rpass=rootle --no-escape-analysis a.c").succeeds().is_quiet();
    scratch.rootle_cc("-c -Rpass=( a.c").fails_with("does not end in a regular expression");
    let build = scratch.rootle_cc("-c -Rpass=escape|inline -Rpass-missed=pin$ a.c").succeeds();
    assert_eq!(build.stderr.lines().count(), 2, "{build}");
}

#[test]
fn ir_without_debug_information_is_named_by_function() {
    let scratch = Scratch::new();
    let ir = "declare ptr addrspace(1) @rootle_alloc(i64, i64)
        define i64 @zero() {
          %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
          %number = load i64, ptr addrspace(1) %box
          ret i64 %number
        }";
    let build = scratch.write("a.ll", ir).rootle_cc("-c -Rpass a.ll").succeeds();
    build.complains("remark: in function `zero`: the object is kept in registers");
}
