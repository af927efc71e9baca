//! Code that LLVM's ORC makes at run time.

use rootle_tests::Scratch;

#[test]
fn jit_code_is_walked_while_registered_and_forgotten_afterwards() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/jit");
    scratch.foreign("gcc", "-c jit.c -I/usr/lib/llvm-19/include").succeeds();
    scratch.link("jit.o -L/usr/lib/llvm-19/lib -lLLVM-19 -o jit").succeeds();
    scratch
        .program("jit")
        .stress()
        .succeeds()
        .prints("100, moved\n101, moved\n102, moved")
        .collected_and_moved();
}
