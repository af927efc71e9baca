//! The trap for stale references, the hooks, the trace and the heap snapshot.

use rootle_tests::Scratch;
use serde_json::{Value, json};
use std::os::unix::process::ExitStatusExt;

fn built(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .copy("tests/scripted/inputs/observe")
        .link(&format!("-g {name}.c -o {name}"))
        .succeeds();
    scratch
}

fn read_json(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_slice(&scratch.read(file)).unwrap()
}

#[test]
fn a_stale_reference_stops_the_program_where_it_is_used() {
    let scratch = built("stale");
    let crash = |mode: &str| {
        let outcome = scratch.program(&format!("stale {mode}")).env("ROOTLE_STRESS=1000").run();
        let is_fault = outcome.status.signal() == Some(libc::SIGSEGV);
        outcome.check(is_fault, "expected SIGSEGV")
    };
    for mode in ["plain", "handler"] {
        crash(mode).complains(
            "rootle: a stale reference was used in main at ...stale.c:33 ...\n  \
             collection 1, called from hide_and_collect at ...stale.c:12 ... moved or freed the object at 0x",
        );
    }
    crash("neighbour")
        .complains("rootle: a stale reference was used in main at ...stale.c:34 ...moved or freed");
    for mode in ["null", "sent"] {
        let outcome = crash(mode);
        assert!(!outcome.stderr.contains("rootle:"), "{outcome}");
    }
    scratch.program("stale null-handler").stress().run().exits_with(42).is_quiet();
}

#[test]
fn the_trace_is_whole_however_a_process_ends() {
    let scratch = built("watched");
    let child = scratch
        .program("watched fork")
        .env("ROOTLE_TRACE=trace.json")
        .succeeds()
        .collected_and_moved()
        .stdout;
    let collections = |file: &str| {
        let trace = read_json(&scratch, file);
        let events = trace.as_array().unwrap();
        let nanoseconds =
            |event: &Value, key: &str| (event[key].as_f64().unwrap() * 1e3).round() as u64;
        let span = |event| {
            (nanoseconds(event, "ts"), nanoseconds(event, "ts") + nanoseconds(event, "dur"))
        };
        let summary = events[1..].chunks(5).map(|events| {
            let (mut start, end) = span(&events[0]);
            for (phase_start, phase_end) in events[1..4].iter().map(span) {
                assert!(
                    start == phase_start && phase_end <= end,
                    "phases nest in their collection"
                );
                start = phase_end;
            }
            assert!(events[4]["ph"] == "C" && events[4]["args"]["bytes"].as_u64() > Some(0));
            json!([events[0]["args"]["number"], events[0]["name"]])
        });
        summary.collect::<Value>()
    };
    assert_eq!(
        collections("trace.json"),
        json!([[1, "minor collection"], [2, "full collection"], [3, "full collection"]])
    );
    assert_eq!(
        collections(&format!("trace.json.{}", child.trim())),
        json!([[3, "full collection"]])
    );

    for variable in ["ROOTLE_TRACE", "ROOTLE_SNAPSHOT"] {
        let outcome = scratch.program("watched").variable(variable, "nowhere/file").run();
        outcome
            .exits_with(3)
            .complains(&format!("rootle: {variable}=\"nowhere/file\" makes no sense"));
    }
}

/// A `.heapsnapshot`, read by the field names in its own header, as the viewer does.
struct Snapshot {
    names: Vec<String>,
    /// For each node: the type, the label and the target of each edge.
    edges: Vec<Vec<(String, u64, usize)>>,
}

impl Snapshot {
    fn read(scratch: &Scratch, file: &str) -> Self {
        let snapshot = read_json(scratch, file);
        let meta = &snapshot["snapshot"]["meta"];
        let table = |kind: &str| {
            let fields = meta[format!("{kind}_fields")].as_array().unwrap();
            let rows = snapshot[format!("{kind}s")].as_array().unwrap().chunks(fields.len());
            assert_eq!(snapshot["snapshot"][format!("{kind}_count")], rows.len());
            rows.map(move |row| {
                move |name: &str| {
                    row[fields.iter().position(|it| it == name).unwrap()].as_u64().unwrap()
                }
            })
        };
        let (mut edges, node_fields) =
            (table("edge"), meta["node_fields"].as_array().unwrap().len());
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let nodes = table("node").map(|node| {
            let own = edges.by_ref().take(node("edge_count") as usize).map(|edge| {
                let kind = text(&meta["edge_types"][0][edge("type") as usize]);
                (kind, edge("name_or_index"), edge("to_node") as usize / node_fields)
            });
            (text(&snapshot["strings"][node("name") as usize]), own.collect::<Vec<_>>())
        });
        let (names, edges) = nodes.unzip();
        Self { names, edges }
    }

    /// The one object that the root of this name holds.
    fn held_by(&self, name: &str) -> usize {
        let root = self.edges[0].iter().find(|edge| self.names[edge.2].contains(name));
        let held = &self.edges[root.unwrap_or_else(|| panic!("no {name} in {:?}", self.names)).2];
        assert_eq!(held.len(), 1);
        held[0].2
    }

    fn list_length(&self, first: usize) -> usize {
        std::iter::successors(Some(first), |&cell| self.edges[cell].first().map(|edge| edge.2))
            .count()
    }
}

#[test]
fn a_snapshot_says_why_each_object_is_alive() {
    let scratch = built("watched");
    let outcome = scratch.program("watched unwritable").succeeds().collected_and_moved();
    outcome.complains("rootle: cannot write the heap snapshot nowhere/heap: No such file");
    let heap = Snapshot::read(&scratch, "heap.heapsnapshot");
    let (array, global) = (heap.held_by("watched.c:26"), heap.held_by("variable in_global"));
    assert!(heap.names.iter().any(|name| name.starts_with("the frame of snapshot at ")));
    assert_eq!(heap.names[array], "array, 800 bytes");
    let [(_, 7, list), (_, 8, weak)] = heap.edges[array][..] else {
        panic!("{:?}", heap.edges[array])
    };
    assert_eq!((heap.list_length(list), heap.list_length(global)), (3, 5));
    assert_eq!((heap.edges[weak][0].0.as_str(), heap.edges[weak][0].2), ("weak", global));
    assert!(heap.names[heap.held_by("handle")].starts_with("object, 200"));
    assert_eq!(
        heap.names.iter().filter(|name| *name == "object, 16 bytes").count(),
        8,
        "no garbage"
    );

    let exhaust = scratch
        .program("watched exhaust")
        .env("ROOTLE_MAX_HEAP=1m ROOTLE_SNAPSHOT=full.heapsnapshot");
    exhaust.fails_with("rootle: out of memory");
    let heap = Snapshot::read(&scratch, "full.heapsnapshot");
    assert!(heap.list_length(heap.held_by("inlined in main at")) > 20_000);
}
