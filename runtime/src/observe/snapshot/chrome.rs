//! Writes a [`Graph`] as a `.heapsnapshot`, the JSON that V8 writes and Chrome's DevTools read.
//!
//! Node 0 is the root. One node follows for each place that holds roots, and then the objects.

use std::io::{self, Write};

use rootle_collector::EdgeKind;

use super::graph::{Edge, Graph};

const NODE_FIELDS: usize = 7;

/// The viewer finds the fields and the types by these names.
const META: &str = r#"{
"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic","concatenated string","sliced string","symbol","bigint","object shape"],"string","number","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],
"trace_function_info_fields":["function_id","name","script_name","script_id","line","column"],
"trace_node_fields":["id","function_info_index","count","size","children"],
"sample_fields":["timestamp_us","last_assigned_id"],
"location_fields":["object_index","script_id","line","column"]}"#;

const OBJECT_NODE: usize = 3;
const SYNTHETIC_NODE: usize = 9;
const ELEMENT_EDGE: usize = 1;
const INTERNAL_EDGE: usize = 3;
const WEAK_EDGE: usize = 6;

/// `class_names` has a name for each of the graph's classes.
pub fn write(out: impl Write, graph: &Graph, class_names: Vec<String>) -> io::Result<()> {
    let mut writer = Writer { out, graph, strings: class_names, rows: 0 };
    let root_edges: usize = graph.holders.iter().map(|(_, held)| 1 + held.len()).sum();
    let (nodes, edges) = (writer.node_of(graph.objects.len()), root_edges + graph.edges.len());
    let counts = format!(r#""node_count":{nodes},"edge_count":{edges},"trace_function_count":0"#);
    writeln!(writer.out, r#"{{"snapshot":{{"meta":{META},{counts}}},"#)?;
    writer.table("nodes", Writer::nodes)?;
    writer.table("edges", Writer::edges)?;
    for unused in ["trace_function_infos", "trace_tree", "samples", "locations"] {
        writer.table(unused, |_| Ok(()))?;
    }
    writer.out.write_all(br#""strings":"#)?;
    serde_json::to_writer(&mut writer.out, &writer.strings)?;
    writer.out.write_all(b"}\n")?;
    writer.out.flush()
}

struct Writer<'a, W> {
    out: W,
    graph: &'a Graph,
    strings: Vec<String>,
    /// In the table being written.
    rows: usize,
}

impl<W: Write> Writer<'_, W> {
    fn nodes(&mut self) -> io::Result<()> {
        let name = self.string(String::new());
        self.node(SYNTHETIC_NODE, name, 0, self.graph.holders.len())?;
        // The viewer measures distances from the root's children that are not synthetic.
        for (name, held) in &self.graph.holders {
            let name = self.string(name.clone());
            self.node(OBJECT_NODE, name, 0, held.len())?;
        }
        for object in &self.graph.objects {
            self.node(OBJECT_NODE, object.class, object.bytes, object.edge_count)?;
        }
        Ok(())
    }

    fn edges(&mut self) -> io::Result<()> {
        for index in 0..self.graph.holders.len() {
            self.edge(ELEMENT_EDGE, index, 1 + index)?;
        }
        for (_, held) in &self.graph.holders {
            for (index, &object) in held.iter().enumerate() {
                self.edge(ELEMENT_EDGE, index, self.node_of(object))?;
            }
        }
        let (target_name, value_name) = (self.string("target".into()), self.string("value".into()));
        for &Edge { word, kind, target } in &self.graph.edges {
            let (kind, label) = match kind {
                EdgeKind::Strong | EdgeKind::Interior | EdgeKind::Ambiguous => (ELEMENT_EDGE, word),
                EdgeKind::Weak => (WEAK_EDGE, target_name),
                EdgeKind::EphemeronValue => (INTERNAL_EDGE, value_name),
            };
            self.edge(kind, label, self.node_of(target))?;
        }
        Ok(())
    }

    fn node_of(&self, object: usize) -> usize {
        1 + self.graph.holders.len() + object
    }

    fn string(&mut self, text: String) -> usize {
        self.strings.push(text);
        self.strings.len() - 1
    }

    fn node(&mut self, kind: usize, name: usize, bytes: usize, edges: usize) -> io::Result<()> {
        // V8 gives the objects of its heap odd IDs.
        let id = 2 * self.rows + 1;
        self.row(format_args!("{kind},{name},{id},{bytes},{edges},0,0"))
    }

    fn edge(&mut self, kind: usize, label: usize, node: usize) -> io::Result<()> {
        self.row(format_args!("{kind},{label},{}", node * NODE_FIELDS))
    }

    fn row(&mut self, fields: std::fmt::Arguments) -> io::Result<()> {
        self.rows += 1;
        writeln!(self.out, "{}{fields}", if self.rows == 1 { "" } else { "," })
    }

    fn table(
        &mut self,
        name: &str,
        rows: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.rows = 0;
        write!(self.out, "\"{name}\":[")?;
        rows(self)?;
        writeln!(self.out, "],")
    }
}
