//! Writes a profile as pprof's `profile.proto`, gzipped, with all its names in it.

use std::io::{self, Write};
use std::time::SystemTime;

use flate2::{Compression, write::GzEncoder};
use quick_protobuf::Writer;
use rootle_collector::{Profile, Source, Usage};
use rootle_stackmap::unwind::elf::SourceFrame;
use rustc_hash::FxHashMap;

use super::stacks::{Catalog, only_named};

/// The numbers of the fields of `Profile`. Those of its parts are named where they are written.
const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const MAPPING: u32 = 3;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING_TABLE: u32 = 6;
const TIME_NANOS: u32 = 9;
const PERIOD_TYPE: u32 = 11;

/// Viewers show the last by default.
const VALUES: [(&str, &str); 4] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("inuse_objects", "count"),
    ("inuse_space", "bytes"),
];
const THE_MAPPING: u64 = 1;

pub fn write(out: impl Write, profile: &Profile, catalog: &mut Catalog) -> io::Result<()> {
    let mut encoder = Encoder::default();
    encoder.begin();
    let mut lines: Vec<_> = profile.iter().collect();
    lines.sort_unstable_by_key(|(source, _)| *source);
    lines.into_iter().for_each(|(source, usage)| encoder.sample(source, usage, catalog));
    let mut compressed = GzEncoder::new(out, Compression::fast());
    compressed.write_all(&encoder.profile.0)?;
    compressed.finish()?.flush()
}

/// The fields of a message may come in any order, so each table's entry is written at its first use.
#[derive(Default)]
struct Encoder {
    profile: Message,
    strings: FxHashMap<String, u64>,
    /// By the strings of the name and the file.
    functions: FxHashMap<(u64, u64), u64>,
    /// By place. `None` is that of the objects with no sample.
    locations: FxHashMap<Option<u32>, u64>,
}

impl Encoder {
    fn begin(&mut self) {
        self.string("");
        for (field, (kind, unit)) in VALUES
            .map(|it| (SAMPLE_TYPE, it))
            .into_iter()
            .chain([(PERIOD_TYPE, ("space", "bytes"))])
        {
            let value_type = Message::of([(1, self.string(kind)), (2, self.string(unit))]);
            self.profile.bytes(field, &value_type.0);
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.profile.number(TIME_NANOS, now.as_nanos() as u64);

        let program = self.string(&std::env::current_exe().unwrap_or_default().to_string_lossy());
        // id and filename; then that it has functions, files, lines and inlined frames already.
        let mapping =
            Message::of([(1, THE_MAPPING), (5, program), (7, 1), (8, 1), (9, 1), (10, 1)]);
        self.profile.bytes(MAPPING, &mapping.0);
    }

    fn sample(&mut self, source: &Source, Usage { freed, in_use }: &Usage, catalog: &mut Catalog) {
        let places = match source.site {
            Some(site) => catalog.places(site).into_iter().map(Some).collect(),
            None => vec![None],
        };
        let values = [
            freed.objects + in_use.objects,
            freed.bytes + in_use.bytes,
            in_use.objects,
            in_use.bytes,
        ];
        // location_id, value, and a label of key and str.
        let mut sample = Message::default();
        sample.packed(1, places.into_iter().map(|place| self.location(place, catalog)));
        sample.packed(2, values.into_iter().map(|value| (value + 0.5) as u64));
        if let Some(name) = source.name {
            sample.bytes(3, &Message::of([(1, self.string("type")), (2, self.string(name))]).0);
        }
        self.profile.bytes(SAMPLE, &sample.0);
    }

    fn location(&mut self, place: Option<u32>, catalog: &mut Catalog) -> u64 {
        if let Some(&id) = self.locations.get(&place) {
            return id;
        }
        let id = self.locations.len() as u64 + 1;
        self.locations.insert(place, id);
        let frames = match place {
            Some(place) => catalog.frames(place),
            None => [only_named("(not sampled)".into())].into(),
        };
        // id and mapping_id; then lines of function_id and line.
        let mut location = Message::of([(1, id), (2, THE_MAPPING)]);
        for frame in frames.iter() {
            let line = frame.line.unwrap_or(0).into();
            location.bytes(4, &Message::of([(1, self.function(frame)), (2, line)]).0);
        }
        self.profile.bytes(LOCATION, &location.0);
        id
    }

    fn function(&mut self, frame: &SourceFrame) -> u64 {
        let [name, file] =
            [&frame.function, &frame.file].map(|it| self.string(it.as_deref().unwrap_or("")));
        let next = self.functions.len() as u64 + 1;
        *self.functions.entry((name, file)).or_insert_with(|| {
            // id, name and filename. With no system_name, pprof does not take the name for C++.
            self.profile.bytes(FUNCTION, &Message::of([(1, next), (2, name), (4, file)]).0);
            next
        })
    }

    fn string(&mut self, text: &str) -> u64 {
        self.strings.get(text).copied().unwrap_or_else(|| {
            let index = self.strings.len() as u64;
            self.strings.insert(text.to_owned(), index);
            self.profile.bytes(STRING_TABLE, text.as_bytes());
            index
        })
    }
}

/// Encoded fields. Writing to a vector cannot fail.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn of<const N: usize>(numbers: [(u32, u64); N]) -> Self {
        let mut message = Self::default();
        numbers.into_iter().for_each(|(field, value)| message.number(field, value));
        message
    }

    fn number(&mut self, field: u32, value: u64) {
        let _ = Writer::new(&mut self.0).write_with_tag(field << 3, |it| it.write_uint64(value));
    }

    fn bytes(&mut self, field: u32, bytes: &[u8]) {
        const LENGTH_DELIMITED: u32 = 2;
        let tag = field << 3 | LENGTH_DELIMITED;
        let _ = Writer::new(&mut self.0).write_with_tag(tag, |it| it.write_bytes(bytes));
    }

    fn packed(&mut self, field: u32, values: impl Iterator<Item = u64>) {
        let mut bytes = Vec::new();
        values.for_each(|value| _ = Writer::new(&mut bytes).write_uint64(value));
        self.bytes(field, &bytes);
    }
}
