//! The heap profile, as `go tool pprof` reads it.

use std::collections::HashMap;

use rootle_tests::{Outcome, Scratch};

const EVERY_OBJECT: &str = "ROOTLE_PROFILE=heap.pb ROOTLE_PROFILE_PERIOD=1";

pub fn built(name: &str) -> Scratch {
    let scratch = Scratch::new();
    let inputs = scratch.copy("tests/scripted/inputs/profile");
    inputs.link(&format!("-g -pthread {name}.c -o {name}")).succeeds();
    scratch
}

fn pprof(scratch: &Scratch, arguments: &str) -> Outcome {
    scratch.command(&format!("go tool pprof {arguments}")).succeeds().is_quiet()
}

/// One of the four values, for each function and all that it calls.
pub fn totals(scratch: &Scratch, file: &str, value: &str) -> HashMap<String, f64> {
    let arguments = format!("-top -nodefraction=0 -unit=b -sample_index={value} {file}");
    let table = pprof(scratch, &arguments).stdout;
    let rows = table.lines().skip_while(|line| !line.contains("flat%")).skip(1);
    let entry = |row: &str| {
        let cells: Vec<_> = row.split_whitespace().collect();
        (cells[5].to_owned(), cells[3].trim_end_matches(['B', 'b']).parse().unwrap())
    };
    rows.map(entry).collect()
}

#[test]
fn each_site_is_estimated_within_a_tenth() {
    let scratch = built("known");
    // By default what `small` keeps has only some 250 samples to tell it from what `twin` does.
    for (period, error_in_small) in [("", 0.25), ("4k", 0.1)] {
        let run = scratch.program("known").variable("ROOTLE_PROFILE_PERIOD", period);
        run.env("ROOTLE_PROFILE=heap.pb").succeeds().collected_and_moved();
        check_estimates(&scratch, error_in_small);
    }
    pprof(&scratch, "-traces -lines -focus=twin heap.pb").prints(
        "...\n... make ...known.c:12 (inline)\n... twin ...known.c:24\n... work ...known.c:41\n...",
    );
}

fn check_estimates(scratch: &Scratch, error_in_small: f64) {
    for (value, sites) in [
        ("alloc", [1_000_000, 1_000_000, 20_000, 2000, 400_000]),
        ("inuse", [200_000, 500_000, 4000, 400, 0]),
    ] {
        let [objects, space] =
            ["objects", "space"].map(|it| totals(scratch, "heap.pb", &format!("{value}_{it}")));
        let sizes =
            [("small", 24), ("twin", 24), ("medium", 2000), ("large", 20_000), ("brief", 104)];
        for ((site, bytes), count) in sizes.into_iter().zip(sites) {
            let [objects, space] =
                [&objects, &space].map(|it| it.get(site).copied().unwrap_or(0.0));
            let (count, bytes) = (f64::from(count), f64::from(bytes));
            let error = if (value, site) == ("inuse", "small") { error_in_small } else { 0.1 };
            assert!((objects - count).abs() <= count * error, "{value} at {site}: {objects}");
            // With or without a header.
            let is_sized =
                (objects * (bytes - 1.0) * 0.99..=objects * (bytes + 8.0) * 1.01).contains(&space);
            assert!(is_sized, "{value} at {site}: {space} bytes in {objects} objects");
        }
    }
}

#[test]
fn the_profile_is_written_however_the_process_ends() {
    let scratch = built("events");
    let in_use = |file: &str| {
        let objects = totals(&scratch, file, "inuse_objects");
        // Old words in libc's frames may keep a few cells.
        let count = |site| objects.get(site).copied().filter(|&it| it > 20.0).unwrap_or(0.0);
        ["keep", "drop"].map(count)
    };
    for mode in ["return", "collected", "thread", "signal", "region"] {
        scratch.program(&format!("events {mode}")).env(EVERY_OBJECT).succeeds().is_quiet();
        assert_eq!(in_use("heap.pb"), [100.0, 0.0], "{mode}");
        std::fs::remove_file(scratch.path("heap.pb")).unwrap();
    }
    scratch.program("events now").env(EVERY_OBJECT).stress().succeeds().collected_and_moved();
    assert_eq!([in_use("now.pb"), in_use("heap.pb")], [[100.0, 0.0], [0.0, 0.0]]);

    scratch.program("events config").succeeds().is_quiet();
    assert_eq!(totals(&scratch, "field.pb", "alloc_objects")["drop"], 1000.0);

    let child = scratch.program("events fork").env(EVERY_OBJECT).succeeds().stdout;
    let childs = format!("heap.pb.{}", child.trim());
    assert_eq!([in_use("heap.pb"), in_use(&childs)], [[100.0, 0.0], [150.0, 0.0]]);

    let exhaust =
        scratch.program("events exhaust").env("ROOTLE_PROFILE=heap.pb ROOTLE_MAX_HEAP=1m");
    exhaust.fails_with("rootle: out of memory");
    assert!(in_use("heap.pb")[0] > 20_000.0);

    scratch.program("events now").run().exits_with(4).complains("now.pb: nothing is sampled");
    for (variable, value) in
        [("ROOTLE_PROFILE", "nowhere/file"), ("ROOTLE_PROFILE_PERIOD", "often")]
    {
        let outcome = scratch.program("events return").variable(variable, value).run();
        outcome.exits_with(3).complains(&format!("rootle: {variable}=\"{value}\" makes no sense"));
    }
}

#[test]
fn stacks_reach_main_from_deep_recursion_and_from_libraries_that_are_gone() {
    let scratch = built("events");
    scratch.program("events deep").env(EVERY_OBJECT).succeeds();
    let objects = totals(&scratch, "heap.pb", "alloc_objects");
    assert_eq!((objects["descend"], objects["main"]), (1.0, 1101.0));

    for name in ["first", "other"] {
        scratch
            .rootle_cc(&format!("-g -shared -DNAME={name} library.c -o lib{name}.so"))
            .succeeds();
    }
    scratch.program("events libraries").env(EVERY_OBJECT).succeeds().is_quiet();
    let objects = totals(&scratch, "heap.pb", "alloc_objects");
    assert_eq!([objects["first"], objects["other"], objects["visit_library"]], [7.0, 7.0, 14.0]);
}

#[test]
fn samples_bear_the_names_of_their_types() {
    let scratch = built("named");
    scratch.program("named").env(EVERY_OBJECT).succeeds().collected_and_moved();
    let tags = pprof(&scratch, "-tags -sample_index=alloc_objects heap.pb");
    let has = |text: &str| tags.stdout.contains(text);
    let names = [": \"Entry\"\n", "\\ 項目\n", ": Text \u{fffd}\n", ": Table\n", ": Nine\n"];
    assert!(names.into_iter().all(has), "{tags}");
}

#[test]
fn a_jits_functions_keep_their_names_when_others_take_their_place() {
    let scratch = crate::jit::with_host("profiled.c", "");
    scratch.program("host").env(EVERY_OBJECT).succeeds().is_quiet().collected();
    let objects = totals(&scratch, "heap.pb", "alloc_objects");
    assert_eq!(["maker1", "maker2", "maker3", "main"].map(|it| objects[it]), [1.0, 2.0, 3.0, 6.0]);
    let report = scratch.command("rootle heap heap.heapsnapshot").succeeds();
    report.prints("...\n... the global variable newest\n... object from maker3\n...");
}
