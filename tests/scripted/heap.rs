//! `rootle heap`, and the names in snapshots.

use rootle_tests::Scratch;

use crate::profile::built;

#[test]
fn it_shows_what_holds_memory_and_what_has_grown() {
    let scratch = built("named");
    scratch.program("named").env("ROOTLE_PROFILE_PERIOD=512").succeeds().collected_and_moved();
    scratch.command("rootle heap early.heapsnapshot").succeeds().prints(
        "... KiB in 2502 objects

       size    objects  name
  ... KiB       1000  Text \u{fffd}
   ... KiB        500  object from unnamed at ...named.c:23
   ... KiB       1000  \"Entry\"\\n\\ 項目
   ... KiB          1  Nine

   retained      shared    objects  path from a root
  ... KiB                         the global variable cache
  ... KiB                      1    Table
  ... KiB                   1000      [3] \"Entry\"\\n\\ 項目
  ... KiB                   1000        [1] Text \u{fffd}
        0 B    ... KiB             the global variable ...t
   ... KiB                    500    object from unnamed at ...named.c:23 (shared)
   ... KiB                         the thread-local variable per_thread
   ... KiB                      1    Nine",
    );
    scratch.command("rootle heap early.heapsnapshot late.heapsnapshot").succeeds().prints(
        "+... KiB in +6000 objects
...
   retained      shared    objects  path from a root
 +... KiB                         the global variable cache
 +... KiB                           Table
 +... KiB                  +3000      [3] \"Entry\"\\n\\ 項目
 +... KiB                  +3000        [1] Text \u{fffd}",
    );
    let shrunk = scratch.command("rootle heap late.heapsnapshot early.heapsnapshot").succeeds();
    shrunk.prints("-... KiB in -6000 objects\nNothing has grown.");
}

/// A root that holds a list of `length` cells, as the first release wrote it.
fn list(length: usize) -> String {
    let cell = |index| format!(",3,2,{},24,{},0,0", 2 * index + 5, u8::from(index + 1 < length));
    let link = |index| format!(",1,0,{}", 7 * (index + 2));
    format!(
        r#"{{"snapshot":{{"meta":{{
"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"]
}},"node_count":{},"edge_count":{},"trace_function_count":0}},
"nodes":[9,0,1,0,1,0,0,3,1,3,0,1,0,0{}],
"edges":[1,0,7{}],
"samples":[],
"strings":["","a global variable","object, 24 bytes"]}}"#,
        length + 2,
        length + 1,
        (0..length).map(cell).collect::<String>(),
        (0..length).map(link).collect::<String>(),
    )
}

#[test]
fn a_long_list_is_one_line() {
    let scratch = Scratch::new();
    scratch.write("list", list(300_000)).command("rootle heap list").succeeds().prints(
        "6.9 MiB in 300000 objects
...
    6.9 MiB                         a global variable
    6.9 MiB                 300000    object, 24 bytes",
    );
}

#[test]
fn a_file_that_is_no_whole_snapshot_is_refused() {
    let (scratch, whole) = (Scratch::new(), list(3));
    let refuses = |contents: &[u8], message: &str| {
        let outcome = scratch.write("file", contents).command("rootle heap file").run();
        outcome.exits_with(2).complains(&format!("rootle: file {message}"));
    };
    refuses(b"", "is empty");
    (1..whole.len()).step_by(37).for_each(|end| refuses(&whole.as_bytes()[..end], "is truncated"));
    for foreign in [&b"\x1f\x8b\x08"[..], b"[{\"ph\":\"M\"}]", b"{\"name\":1}", b"{\"snapshot\":7}"]
    {
        refuses(foreign, "is not a heap snapshot");
    }
    for (sound, damaged) in [
        ("\"node_count\":5", "\"node_count\":4000000000"),
        ("\"node_count\":5", "\"node_count\":4"),
        ("\"edge_count\":4", "\"edge_count\":5"),
        (",1,0,28", ",1,0,35"),
        (",1,0,28", ",1,0,27"),
        (",1,0,28", ",1,0,-7"),
        (",3,2,5,24", ",3,3,5,24"),
        (",3,2,5,24", ",3,2,5,18446744073709551615"),
        ("\"self_size\"", "\"size\""),
        ("\"edges\"", "\"links\""),
    ] {
        assert!(whole.contains(sound), "{sound}");
        refuses(whole.replace(sound, damaged).as_bytes(), "is a damaged heap snapshot");
    }
    scratch.command("rootle heap absent").run().exits_with(2).complains("cannot read absent");
}
