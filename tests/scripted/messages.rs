//! Each common mistake gives one clear message.

use rootle_tests::{Command, Scratch, checkout, release_folder};

/// The command fails with one message, which holds `text`. A backtrace may follow it.
#[track_caller]
fn says(command: Command, text: &str) {
    let outcome = command.fails_with(text);
    let messages = outcome.stderr.lines().filter(|line| line.starts_with("rootle: ")).count();
    let is_clear = outcome.stderr.starts_with("rootle: ")
        && messages == 1
        && !outcome.stderr.contains("panicked");
    outcome.check(is_clear, "expected one message, beginning `rootle: `");
}

#[test]
fn mistakes_at_run_time_are_named() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/messages");
    scratch.rootle_cc("mistakes.c -o mistakes -pthread").succeeds();
    let mistake = |name: &str| scratch.program(&format!("mistakes {name}"));

    mistake("none").succeeds().is_quiet();
    says(mistake("exhaust").env("ROOTLE_MAX_HEAP=8m"), "rootle: out of memory...live...limit");
    for size in ["0x1000000000000", "0x8000000000000000", "0xFFFFFFFFFFFFFFFF"] {
        says(mistake(&format!("huge {size}")), "rootle: out of memory");
        says(mistake(&format!("huge-array {size}")), "rootle: out of memory");
    }
    says(mistake("alloc-before-init"), "rootle_init");
    says(mistake("collect-before-init"), "rootle_init");
    says(mistake("unattached"), "rootle_thread_attach");
    for variable in ["MAX_HEAP", "WORKERS", "STRESS", "VERIFY", "LOG"] {
        let variable = format!("ROOTLE_{variable}");
        says(mistake("none").variable(&variable, "lots"), &variable);
    }
}

#[test]
fn invalid_ir_is_named_with_its_place() {
    let scratch = Scratch::new();
    scratch.write("syntax.ll", "define i32 @main() {\n  ret i32 %nothing\n}\n");
    says(scratch.rootle_cc("syntax.ll"), "syntax.ll:2...nothing");
    scratch.write(
        "order.ll",
        "define i32 @main() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n",
    );
    says(scratch.rootle_cc("order.ll"), "order.ll...does not dominate");
}

#[test]
fn a_missing_llvm_is_named() {
    let scratch = Scratch::new();
    says(scratch.copy("examples/hello.ll").rootle_cc("--llvm=99 hello.ll"), "LLVM 99");
}

#[test]
fn a_missing_clang_is_named() {
    let scratch = Scratch::new();
    let command = scratch.command("env PATH=").argument(release_folder().join("rootle"));
    says(command.argument("cc").argument(checkout().join("examples/hello.c")), "clang");
}

#[test]
fn ir_that_is_too_new_names_both_versions() {
    let scratch = Scratch::new();
    scratch.write("new.c", "int first(int *numbers) { return *numbers; }");
    scratch
        .shell("clang-22 -O1 -emit-llvm -c new.c && clang-22 -O1 -emit-llvm -S new.c")
        .succeeds();
    for input in ["new.bc", "new.ll"] {
        let command = scratch.rootle_cc("--llvm=19 -c").argument(input);
        says(command, &format!("{input} is too new: LLVM 22 wrote it, and LLVM 19 cannot"));
    }
}

#[test]
fn text_that_is_too_old_is_told_to_come_as_bitcode() {
    let scratch = Scratch::new();
    let size = "ptrtoint (i16* getelementptr (i16, i16* null, i32 1) to i8)";
    scratch
        .write("old.ll", format!("define i32 @main() {{\n  ret i32 zext (i8 {size} to i32)\n}}\n"));
    says(scratch.rootle_cc("old.ll"), "old.ll is not valid...pass bitcode...llvm-as");
    scratch.command("llvm-as-14 old.ll").succeeds();
    scratch.rootle_cc("old.bc -o old").succeeds();
    scratch.program("old").run().exits_with(2);
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let scratch = Scratch::new();
    scratch.copy("examples/hello.ll");
    let mistakes = [
        ("", "no input files"),
        ("absent.c", "cannot read absent.c"),
        ("hello.ll --optimise", "unknown option `--optimise`"),
        ("hello.ll -O9", "`-O9` is not an optimisation level"),
        ("hello.ll --llvm=14", "--llvm=14 is too old"),
        ("hello.ll --target=riscv64-linux-gnu", "riscv64-linux-gnu` is not supported"),
        ("hello.ll -fsanitize=address", "cannot be used with managed code"),
        ("hello.ll -o hello.ll", "both an input and the output"),
    ];
    for (arguments, message) in mistakes {
        says(scratch.command(&format!("rootle cc {arguments}")), message);
    }
}
