//! Reads a `.heapsnapshot` as a stream, by the field names in its own header.

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;

use super::graph::{Graph, NONE};

pub fn snapshot(path: &Path) -> Result<Graph> {
    let name = path.display();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let is_empty = file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, file));
    let mut reader = Reader::default();
    let outcome = json.deserialize_map(&mut reader).and_then(|()| json.end());
    outcome.map(|()| reader.graph).map_err(|error| match error.classify() {
        Category::Io => anyhow!("cannot read {name}: {}", std::io::Error::from(error)),
        Category::Eof if is_empty => anyhow!("{name} is empty, and so no heap snapshot"),
        Category::Eof => anyhow!("{name} is truncated: the snapshot was not written to its end"),
        _ if reader.header.is_some() => anyhow!("{name} is a damaged heap snapshot: {error}"),
        _ => anyhow!(
            "{name} is not a heap snapshot, which rootle_write_heap_snapshot and ROOTLE_SNAPSHOT \
             write (a profile is for `go tool pprof`): {error}"
        ),
    })
}

#[derive(Deserialize)]
struct Header {
    meta: Meta,
    node_count: u32,
    edge_count: u32,
}

#[derive(Deserialize)]
struct Meta {
    node_fields: Vec<String>,
    edge_fields: Vec<String>,
    /// The first entry lists the values of the field `type`.
    edge_types: Vec<serde_json::Value>,
}

#[derive(Default)]
struct Reader {
    header: Option<Header>,
    graph: Graph,
    /// By node, weak edges included.
    edge_counts: Vec<u32>,
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut expected = ["snapshot", "nodes", "edges", "strings"].into_iter().peekable();
        while let Some(key) = map.next_key::<String>()? {
            match expected.next_if_eq(&key) {
                Some("snapshot") => self.header = Some(map.next_value()?),
                Some("nodes") => self.nodes(&mut map)?,
                Some("edges") => self.edges(&mut map)?,
                Some(_) => self.graph.strings = map.next_value()?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        if let Some(missing) = expected.next() {
            return Err(Error::missing_field(missing));
        }
        let Graph { names, strings, .. } = &self.graph;
        match names.iter().find(|&&name| name as usize >= strings.len()) {
            Some(name) => Err(Error::custom(format_args!("it has no string {name}"))),
            None => Ok(()),
        }
    }
}

impl Reader {
    fn nodes<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        let Self { header: Some(header), graph, edge_counts } = self else { return Ok(()) };
        let mut all_bytes = 0_u64;
        let row = |[name, bytes, edges]: [u64; 3]| {
            // Reports subtract sums of sizes.
            all_bytes = all_bytes.checked_add(bytes).filter(|&sum| sum < 1 << 62)?;
            graph.names.push(name.try_into().ok()?);
            graph.bytes.push(bytes);
            edge_counts.push(edges.try_into().ok()?);
            Some(())
        };
        let wanted = ["name", "self_size", "edge_count"];
        map.next_value_seed(Table::new(&header.meta.node_fields, wanted, header.node_count, row)?)?;
        let edges = edge_counts.iter().map(|&count| u64::from(count)).sum::<u64>();
        if edge_counts.is_empty() || edges != u64::from(header.edge_count) {
            return Err(Error::custom("its nodes do not have as many edges as its header says"));
        }
        Ok(())
    }

    fn edges<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        let Self { header: Some(header), graph, edge_counts } = self else { return Ok(()) };
        let Meta { node_fields, edge_fields, edge_types } = &header.meta;
        let kind = |name: &str| edge_types.first()?.as_array()?.iter().position(|it| it == name);
        let (weak, element, width) = (kind("weak"), kind("element"), node_fields.len() as u64);
        let (nodes, mut left) = (graph.len(), 0);
        let mut counts = std::mem::take(edge_counts).into_iter();
        let row = |[kind, label, to]: [u64; 3]| {
            while left == 0 {
                left = counts.next()?;
                graph.first_edges.push(graph.targets.len() as u32);
            }
            left -= 1;
            let (kind, target) = (Some(kind as usize), to / width);
            if kind != weak {
                graph.targets.push(target as u32);
                graph
                    .words
                    .push(u32::try_from(label).ok().filter(|_| kind == element).unwrap_or(NONE));
            }
            (to % width == 0 && target < nodes as u64).then_some(())
        };
        let wanted = ["type", "name_or_index", "to_node"];
        map.next_value_seed(Table::new(edge_fields, wanted, header.edge_count, row)?)?;
        graph.first_edges.resize(nodes + 1, graph.targets.len() as u32);
        Ok(())
    }
}

/// An array of numbers that is really a table. `row` gets three columns, and may refuse them.
struct Table<F> {
    /// By column: its place among the three.
    places: Vec<Option<usize>>,
    rows: u32,
    row: F,
}

impl<F> Table<F> {
    fn new<E: Error>(
        fields: &[String],
        wanted: [&'static str; 3],
        rows: u32,
        row: F,
    ) -> Result<Self, E> {
        if let Some(missing) = wanted.iter().find(|name| !fields.iter().any(|it| it == *name)) {
            return Err(E::missing_field(missing));
        }
        let places = fields.iter().map(|field| wanted.iter().position(|it| it == field)).collect();
        Ok(Self { places, rows, row })
    }
}

impl<'de, F: FnMut([u64; 3]) -> Option<()>> DeserializeSeed<'de> for Table<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de, F: FnMut([u64; 3]) -> Option<()>> Visitor<'de> for Table<F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array of numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut numbers: A) -> Result<(), A::Error> {
        let wrong_length = || Error::custom("a table is not as long as its header says");
        for _ in 0..self.rows {
            let mut row = [0; 3];
            for place in &self.places {
                let number = numbers.next_element()?.ok_or_else(wrong_length)?;
                place.inspect(|&place| row[place] = number);
            }
            (self.row)(row).ok_or_else(|| Error::custom("a number is out of range"))?;
        }
        numbers.next_element::<u64>()?.map_or(Ok(()), |_| Err(wrong_length()))
    }
}
