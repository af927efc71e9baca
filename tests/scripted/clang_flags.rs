//! A flag that goes to clang works as it does there, or is refused by name.

use rootle_tests::{Scratch, Target};

fn inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/flags");
    scratch
}

/// Builds and runs `answer.c`, and returns what `tool` says of the program.
fn answer(scratch: &Scratch, flags: &str, tool: &str) -> String {
    scratch.link(&format!("{flags} answer.c -o answer")).succeeds().is_quiet();
    scratch.program("answer").stress().succeeds().prints("42").collected_and_moved();
    scratch.command(&format!("{tool} answer")).succeeds().stdout
}

fn assembly(scratch: &Scratch, arguments: &str) -> String {
    scratch.rootle_cc(&format!("-S -o - {arguments}")).succeeds().stdout
}

fn is_x86() -> bool {
    Target::current().architecture() == "x86_64"
}

#[test]
fn the_linker_drops_what_has_a_section_of_its_own() {
    let scratch = inputs();
    for (flags, unused) in [
        ("", "constants data function zeros"),
        ("-ffunction-sections", "constants data zeros"),
        ("-fdata-sections -ffunction-sections", ""),
        ("-fdata-sections -ffunction-sections -fno-function-sections", "function"),
    ] {
        let symbols = answer(&scratch, &format!("{flags} -Wl,--gc-sections,-z,text"), "llvm-nm-19");
        let kept: Vec<_> =
            symbols.lines().filter_map(|line| Some(line.split_once(" unused_")?.1)).collect();
        assert_eq!(kept.join(" "), unused, "with {flags}");
    }
}

#[test]
fn sections_are_named_as_clang_names_them() {
    let scratch = inputs();
    let flags = "-c -O2 -ffunction-sections -fdata-sections answer.c";
    let names = |object: &str| {
        let headers = scratch.command(&format!("llvm-objdump-19 -h {object}")).succeeds().stdout;
        let names = headers.lines().filter_map(|line| line.split_whitespace().nth(1));
        names.map(str::to_owned).collect::<Vec<_>>()
    };
    scratch.rootle_cc(flags).succeeds();
    scratch.copy("tests/include/check.h").copy("ffi/include/rootle.h");
    let target = Target::current().clang_flags();
    scratch.command(&format!("clang-22 {target} {flags} -I. -o plain.o")).succeeds();
    let ours = names("answer.o");
    let is_compared = |name: &&String| !name.starts_with(".rela") && name.rfind('.') > Some(0);
    for name in names("plain.o").iter().filter(is_compared) {
        assert!(ours.contains(name), "{name} is not among {ours:?}");
    }
}

#[test]
fn the_hardening_flags_of_distributions_work() {
    let scratch = inputs();
    let (landing, instruction) = if is_x86() {
        ("-fcf-protection", "endbr64")
    } else {
        ("-mbranch-protection=standard", "bti")
    };
    let flags = format!(
        "-O2 -g -pipe -fexceptions -fasynchronous-unwind-tables -grecord-gcc-switches -fno-plt \
         -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 -ftrivial-auto-var-init=zero \
         -fzero-call-used-regs=used-gpr -ffile-prefix-map=/=/ -Wa,--noexecstack {landing}"
    );
    let code =
        answer(&scratch, &flags, "llvm-objdump-19 --disassemble-symbols=add,unused_function");
    assert!(code.contains("__stack_chk_fail") || !is_x86(), "{code}");
    assert!(assembly(&scratch, &format!("{flags} answer.c")).contains("__stack_chk_fail"));
    assert!(code.contains(instruction), "{code}");
}

#[test]
fn each_form_of_debug_information_is_written() {
    let scratch = inputs();
    for (flags, tool, sign) in [
        ("-gdwarf-4", "llvm-dwarfdump-19", "version = 0x0004"),
        ("-g3 -gdwarf64", "llvm-dwarfdump-19", "format = DWARF64"),
        ("-gline-tables-only", "llvm-dwarfdump-19 --debug-line", "answer.c"),
        ("-g -gdwarf-aranges", "llvm-readelf-19 --sections", ".debug_aranges"),
        ("-g -gz", "readelf --section-details", "COMPRESSED"),
        ("-g -gsplit-dwarf -gno-split-dwarf", "llvm-dwarfdump-19", "unused_zeros"),
    ] {
        scratch.rootle_cc(&format!("{flags} -c answer.c")).succeeds().is_quiet();
        let dump = scratch.command(&format!("{tool} answer.o")).succeeds();
        assert!(dump.stdout.contains(sign), "with {flags}: {dump}");
    }
    assert!(answer(&scratch, "-g -gz", "readelf --section-details").contains("COMPRESSED"));
}

#[test]
fn each_way_to_address_code_and_data_works() {
    let scratch = inputs();
    for flags in ["-fno-pic -no-pie", "-fPIC -ftls-model=initial-exec", "-fcommon -mcmodel=small"] {
        answer(&scratch, flags, "true");
    }
    if is_x86() {
        scratch.write("big.c", "char first[3L << 30], second[3L << 30];\nchar *both[2];\nvoid fill(void) { both[0] = first; both[1] = second; }");
        let sections =
            answer(&scratch, "-mcmodel=medium -fdata-sections big.c", "readelf --sections");
        assert!(sections.contains(".lbss"), "{sections}");
    }
}

#[test]
fn each_vectoriser_can_be_turned_off() {
    let scratch = inputs();
    for (flags, in_loop, in_block) in [
        ("", true, true),
        ("-fno-vectorize -fno-tree-slp-vectorize", false, false),
        ("-fno-tree-vectorize -fvectorize -fno-slp-vectorize", true, false),
    ] {
        let ir = assembly(&scratch, &format!("{flags} -emit-llvm numbers.c"));
        assert_eq!(
            (ir.contains("x i32>"), ir.contains("x double>")),
            (in_loop, in_block),
            "with {flags}"
        );
    }
}

#[test]
fn fast_mathematics_reaches_the_compiler_and_the_link() {
    let scratch = inputs();
    for (flags, said) in [
        ("-Ofast", "fast, flushes"),
        ("-ffast-math", "fast, flushes"),
        ("-Ofast -O2", "keeps"),
        ("-fno-fast-math -Ofast", "keeps"),
    ] {
        scratch.rootle_cc(&format!("{flags} numbers.c -o numbers")).succeeds().is_quiet();
        scratch.program("numbers").succeeds().prints(said);
    }
}

#[test]
fn a_header_is_precompiled() {
    let scratch = inputs();
    scratch.write("all.h", "#include <rootle.h>\n#define ANSWER 42\n");
    scratch.write("main.c", "rootle_ref root;\nint main(void) { return ANSWER; }\n");
    scratch.rootle_cc("-c -x c-header all.h -o all.pch").succeeds();
    scratch.rootle_cc("-include-pch all.pch main.c -o main").succeeds();
    scratch.program("main").run().exits_with(42);
}

#[test]
fn a_flag_that_would_be_lost_is_refused_by_name() {
    let scratch = inputs();
    let flags = "-pg --coverage -fprofile-instr-generate -fprofile-generate=here -fprofile-use=here \
        -finstrument-functions -fxray-instrument -fsanitize=address -fsanitize-coverage=trace-pc \
        -fopenmp -gsplit-dwarf -save-temps -fstack-usage -ftime-trace -Rpass=inline -femulated-tls \
        -m32 -mcmodel=large -Wa,--defsym,A=1 -fno-integrated-as -fpass-plugin=a.so -stdlib=libc++ -###";
    for flag in flags.split(' ') {
        let build = scratch.rootle_cc("answer.c").argument(flag).run();
        build.exits_with(1).complains(&format!("rootle: `{flag}` cannot be used"));
    }
    scratch.rootle_cc("-c answer.c -fopenmp -fno-openmp -fveclib=libmvec -fveclib=none").succeeds();
    scratch.rootle_cc("answer.o --coverage").fails_with("`--coverage` cannot be used");
    scratch
        .rootle_cc("-E -fopenmp -dM answer.c")
        .succeeds()
        .prints("...\n#define _OPENMP ...\n...");
    scratch.write("a.s", ".long A\n").rootle_cc("-c a.s -Wa,-defsym,A=1").succeeds();
}
