//! `rootle dump` says what LLVM's own tools say, and what that means.

use rootle_tests::{Scratch, checkout};
use serde_json::{Value, json};

/// Builds `records.so` by LLVM's own pipeline.
fn records(scratch: &Scratch, architecture: &str) {
    scratch.copy("tests/scripted/inputs/dump");
    scratch
        .shell(&format!(
            "opt-19 -passes=rewrite-statepoints-for-gc -spp-rematerialization-threshold=0 records.ll |
               llc-19 -mtriple={architecture}-linux-gnu -relocation-model=pic -filetype=obj -o records.o
             ld.lld-19 -shared -z notext -Bsymbolic records.o -o records.so"
        ))
        .succeeds();
}

fn dump(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(
        &scratch.command("rootle dump --json").arguments(arguments).succeeds().stdout,
    )
    .unwrap()
}

#[test]
fn it_agrees_with_llvm_on_both_architectures() {
    let scratch = Scratch::new();
    let sources = ["soundness/locals.c", "roots/exterior.ll"]
        .map(|it| checkout().join("tests/cases").join(it));
    for (architecture, flags) in [("x86_64", ""), ("aarch64", "-mbranch-protection=standard")] {
        records(&scratch, architecture);
        assert_eq!(scratch.dump_agrees_with_llvm("records.so"), 3);

        let compile = scratch
            .command(&format!("rootle cc -c -g --target={architecture}-linux-gnu {flags} -I"));
        sources
            .iter()
            .fold(compile.argument(checkout().join("tests/include")), |it, source| {
                it.argument(source)
            })
            .succeeds();
        scratch.command("ld.lld-19 -shared -z muldefs locals.o exterior.o -o two.so").succeeds();
        assert!(scratch.dump_agrees_with_llvm("two.so") > 20);
    }
}

#[test]
fn it_tells_roots_from_derived_pointers_and_deopt_values() {
    let scratch = Scratch::new();
    records(&scratch, "x86_64");
    let linked = dump(&scratch, "records.so");
    let [derive, dynamic, mapped] = [0, 1, 2].map(|index| &linked["safepoints"][index]);
    assert_eq!((&derive["function"], &derive["id"]), (&json!("derive \"quoted\""), &json!(7)));
    assert_eq!(derive["roots"], json!([derive["derived"][0]["base"]]));
    assert_ne!(derive["derived"][0]["derived"], derive["derived"][0]["base"]);
    assert_eq!(
        derive["deopt"].as_array().unwrap()[..2],
        [json!("-5"), json!(0x12_3456_789A_u64.to_string())]
    );
    assert_eq!((&dynamic["cfa"], &dynamic["stack_size"]), (&json!("rbp+16"), &Value::Null));
    assert_eq!((&mapped["kind"], &mapped["roots"]), (&json!("stackmap"), &json!([])));

    let object = dump(&scratch, "records.o");
    for key in ["function", "offset", "cfa", "saved_registers", "locations"] {
        assert_eq!(object["safepoints"][1][key], dynamic[key]);
    }
}

#[test]
fn it_filters_by_function_and_sums_up() {
    let scratch = Scratch::new();
    records(&scratch, "aarch64");
    scratch.command("rootle dump records.o -f 'dyn*'").succeeds().prints(
        "dynamic at 0x..., stack size varies\n  statepoint 0xabcdef00 at +0x...\n    cfa      x29+...\n    \
         saved    ra=[cfa-...], ...x29=[cfa-...]\n    roots    [x29...]:16\n\n\
         architecture     aarch64\nfunctions        1\nsafepoints       1\nroots            1\n...",
    );
    let summary = dump(&scratch, "records.o --summary");
    assert_eq!(summary["safepoints"], json!([]));
    let counts = ["functions", "safepoints", "roots", "derived", "deopt"]
        .map(|key| summary["summary"][key].as_u64().unwrap());
    assert_eq!(counts, [3, 3, 2, 1, 3]);
    scratch
        .command("rootle dump records.o -f nothing")
        .fails_with("no function with safepoints is named nothing");
}
