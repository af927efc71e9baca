//! Collections under frames that only a tool can make.

use rootle_tests::Scratch;

const CALLER: &str = r#"
#include "check.h"
#include <dlfcn.h>
static int count_frame(const rootle_frame *frame, void *count) { return ++*(int *)count, 0; }
static void collect(void) {
  int frames = 0;
  rootle_collect();
  rootle_visit_frames(NULL, count_frame, &frames);
  CHECK(frames > 3);
}
NOINLINE void checkpoint(void) { __asm__ volatile(""); }
int main(int count, char **words) {
  rootle_init(NULL);
  List kept = count_to(10);
  checkpoint();
  if (count > 1) ((void (*)(void (*)(void)))dlsym(dlopen(words[1], RTLD_NOW), "call"))(collect);
  printf("%ld after %d\n", sum(kept), (int)rootle_stat("collections"));
}
"#;

#[test]
fn a_library_whose_program_headers_were_moved_is_stepped() {
    const PHOFF: std::ops::Range<usize> = 0x20..0x28;
    const PHNUM: usize = 0x38;
    const PHDR_BYTES: usize = 56;
    let scratch = Scratch::new();
    scratch.write("call.c", "void call(void (*f)(void)) { f(); __asm__ volatile(\"\"); }");
    scratch.foreign("gcc", "-shared -fPIC call.c -o libcall.so").succeeds();
    // As patchelf does when the table grows, it goes to the end of the file.
    let mut file = scratch.read("libcall.so");
    let start = usize::from_le_bytes(file[PHOFF].try_into().unwrap());
    let moved = file.len().next_multiple_of(8);
    file.resize(moved, 0);
    file.extend_from_within(start..start + PHDR_BYTES * usize::from(file[PHNUM]));
    file[PHOFF].copy_from_slice(&moved.to_le_bytes());
    scratch.write("libmoved.so", file).write("main.c", CALLER);
    scratch.link("main.c -o program").succeeds();
    scratch.program("program ./libmoved.so").succeeds().prints("55 after 1").collected_and_moved();
}

#[test]
fn a_call_from_gdb_may_collect() {
    let scratch = Scratch::new();
    scratch.write("main.c", CALLER);
    for level in ["-O0", "-O2"] {
        scratch.rootle_cc(&format!("-g {level} main.c -o program")).succeeds();
        let steps = "-ex 'break checkpoint' -ex run -ex 'call (void)rootle_collect()' -ex continue";
        let gdb =
            scratch.command(&format!("gdb -q -batch {steps} ./program")).env("ROOTLE_VERIFY=1");
        gdb.succeeds().prints("...\n55 after 1\n...exited normally...");
    }
}
