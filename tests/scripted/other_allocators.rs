//! References in memory from a `malloc` that is not glibc's.

use rootle_tests::Scratch;

use crate::linkers::{LINKERS, link_with};

fn outside_cases() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/cases/outside").copy("tests/scripted/inputs/allocator");
    scratch.command("ln -s . inputs").succeeds();
    scratch.foreign("gcc", "-c store.c").succeeds();
    scratch
}

fn passes(scratch: &Scratch, arguments: &str, environment: &str) {
    passes_with(scratch, LINKERS[0], arguments, environment);
}

fn passes_with(scratch: &Scratch, linker: &str, arguments: &str, environment: &str) {
    link_with(scratch, linker, &format!("{arguments} store.o -o program")).succeeds();
    scratch
        .program("program")
        .env(environment)
        .succeeds()
        .prints("done")
        .is_quiet()
        .collected_and_moved();
}

#[test]
fn notes_follow_jemalloc_whether_it_is_preloaded_or_linked() {
    let scratch = outside_cases();
    for source in ["allocators.c", "delete.cpp -std=c++17 -fsized-deallocation"] {
        for flags in ["", "-no-pie -fno-pic"] {
            passes(&scratch, &format!("{source} {flags}"), "LD_PRELOAD=libjemalloc.so.2");
        }
        passes(&scratch, &format!("{source} -ljemalloc"), "");
    }
}

#[test]
fn notes_follow_an_allocator_in_the_program() {
    let scratch = outside_cases();
    scratch.foreign("gcc", "-c -fno-builtin -DHAS_SIZES bump.c").succeeds();
    for source in ["growing.c", "delete.cpp -std=c++17 -fsized-deallocation"] {
        passes(&scratch, &format!("{source} bump.o -static"), "");
        for linker in LINKERS {
            passes_with(&scratch, linker, &format!("{source} bump.o"), "");
        }
    }
}

#[test]
fn notes_follow_an_allocator_that_does_not_tell_sizes() {
    let scratch = outside_cases();
    scratch.foreign("gcc", "-shared -fPIC -fno-builtin bump.c -o libbump.so").succeeds();
    scratch.foreign("gcc", "-c -fno-builtin bump.c").succeeds();
    passes(&scratch, "growing.c", "LD_PRELOAD=./libbump.so");
    passes(&scratch, "growing.c bump.o -static", "");
}

#[test]
fn valgrind_finds_nothing_to_say() {
    let scratch = outside_cases();
    scratch.link("growing.c store.o -o program").succeeds();
    for tool in ["memcheck", "callgrind"] {
        let run = scratch.shell(&format!("valgrind -q --error-exitcode=9 --tool={tool} ./program"));
        run.succeeds().prints("done").is_quiet();
    }
}
