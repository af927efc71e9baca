//! What a dump says of one safepoint. The field names are the keys of the JSON.

use std::collections::BTreeMap;

use rootle_stackmap::format::{Location, Locations, RecordError, Statepoint, Strategy, TableEntry};
use rootle_stackmap::unwind::cfi::Row;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::safepoints::{Binary, Notation, Part, Safepoint};

/// What the safepoints of one function share.
#[derive(Serialize)]
pub struct FunctionHeading<'a> {
    pub function: String,
    pub symbol: Option<&'a str>,
    pub function_address: u64,
    /// Absent for a frame whose size varies.
    pub stack_size: Option<u64>,
    /// The archive and its member.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<&'a str>,
    /// Absent for a function of a frame table.
    pub map_offset: Option<usize>,
}

#[derive(Serialize)]
pub struct Entry<'a> {
    #[serde(flatten)]
    pub heading: &'a FunctionHeading<'a>,
    pub offset: u32,
    pub address: u64,
    /// `statepoint`, or `stackmap` for the record of a `stackmap` or a `patchpoint`. In a frame
    /// table, `ocaml` or `erlang`.
    pub kind: &'static str,
    pub id: Option<u64>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The functions inlined here, innermost first.
    pub inlined: Vec<String>,
    /// Absent if no CFI covers the safepoint.
    pub cfa: Option<String>,
    pub return_address: Option<String>,
    pub saved_registers: BTreeMap<String, String>,
    #[serde(flatten)]
    pub contents: Contents,
    /// The record as LLVM wrote it.
    pub locations: Vec<String>,
    pub live_outs: Vec<String>,
}

/// What a statepoint's locations mean.
#[derive(Default, Serialize)]
pub struct Contents {
    /// The places that hold bases, each once.
    pub roots: Vec<String>,
    pub derived: Vec<DerivedPair>,
    pub runs: Vec<Run>,
    pub deopt: Vec<String>,
}

#[derive(Serialize)]
pub struct DerivedPair {
    pub base: String,
    pub derived: String,
}

/// Root words in a local variable: `count` of them, `stride` bytes apart.
#[derive(Default, Serialize)]
pub struct Run {
    /// `exact`, `ambiguous` or `whole frame`.
    pub kind: &'static str,
    pub address: String,
    pub offset: u32,
    pub count: String,
    pub stride: u32,
}

impl<'a> FunctionHeading<'a> {
    pub fn new(
        part: &'a Part,
        binary: &'a Binary,
        address: u64,
        stack_size: Option<u64>,
        map_offset: Option<usize>,
    ) -> Self {
        Self {
            function: binary.function_name(address),
            symbol: binary.symbol(address),
            function_address: binary.stated_address(address),
            stack_size,
            member: part.is_member.then_some(&part.name),
            map_offset,
        }
    }

    /// What a user may call the function. In C++ that includes its name without the parameters.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [Some(self.function.as_str()), self.function.split('(').next(), self.symbol]
            .into_iter()
            .flatten()
    }
}

impl<'a> Entry<'a> {
    pub fn new(
        binary: &Binary,
        heading: &'a FunctionHeading,
        safepoint: &Safepoint,
        row: Option<&Row>,
    ) -> Result<Self, RecordError> {
        let (notation, record) = (binary.notation(), &safepoint.record);
        let contents = safepoint.statepoint.as_ref().map(|it| Contents::new(it, notation));
        Ok(Self {
            kind: if contents.is_some() { "statepoint" } else { "stackmap" },
            id: Some(record.id()),
            contents: contents.transpose()?.unwrap_or_default(),
            locations: written(record.locations(), notation)?,
            live_outs: record.live_outs().map(|it| notation.register(it.register)).collect(),
            ..Self::placed(binary, heading, record.offset(), safepoint.instruction(), row)
        })
    }

    /// The safepoint of a frame table that returns to `address`, in the function that starts at `function`.
    pub fn of_table(
        binary: &Binary,
        heading: &'a FunctionHeading,
        function: u64,
        address: u64,
        table: &TableEntry,
        row: Option<&Row>,
    ) -> Self {
        let mut contents = Contents::default();
        match row.and_then(|row| table.slots(binary.architecture(), row)) {
            Some(slots) => contents.roots.extend(slots.iter().map(|slot| format!("[cfa{slot:+}]"))),
            None => contents.runs.push(Run { kind: "whole frame", ..Run::default() }),
        }
        let kind = match table.strategy {
            Strategy::Ocaml => "ocaml",
            Strategy::Erlang => "erlang",
        };
        let offset = address.wrapping_sub(function) as u32;
        Self {
            kind,
            contents,
            ..Self::placed(binary, heading, offset, address.wrapping_sub(1), row)
        }
    }

    /// What is known of any safepoint, from the source lines and the CFI at `instruction`.
    fn placed(
        binary: &Binary,
        heading: &'a FunctionHeading,
        offset: u32,
        instruction: u64,
        row: Option<&Row>,
    ) -> Self {
        let (notation, mut frames) = (binary.notation(), binary.source(instruction));
        let (file, line) = frames.first_mut().map_or((None, None), |it| (it.file.take(), it.line));
        frames.pop();
        let saved = row.iter().flat_map(|row| &row.registers);
        Self {
            heading,
            offset,
            address: heading.function_address.wrapping_add(offset.into()),
            kind: "",
            id: None,
            file,
            line,
            inlined: frames.into_iter().filter_map(|frame| frame.function).collect(),
            cfa: row.map(|row| notation.cfa(&row.cfa)),
            return_address: row.map(|row| notation.rule(&row.return_address)),
            saved_registers: saved
                .map(|(it, rule)| (notation.register(*it), notation.rule(rule)))
                .collect(),
            contents: Contents::default(),
            locations: Vec::new(),
            live_outs: Vec::new(),
        }
    }
}

impl Contents {
    fn new(statepoint: &Statepoint, notation: Notation) -> Result<Self, RecordError> {
        let mut contents =
            Self { deopt: written(statepoint.deopt(), notation)?, ..Self::default() };
        let mut seen = FxHashSet::default();
        for pair in statepoint.pairs() {
            let (base, derived) = pair?;
            if matches!(base, Location::Constant(_) | Location::Direct { .. }) {
                continue;
            }
            if seen.insert((base, base)) {
                contents.roots.push(notation.location(base));
            }
            if seen.insert((base, derived)) {
                let (base, derived) = (notation.location(base), notation.location(derived));
                contents.derived.push(DerivedPair { base, derived });
            }
        }
        for alloca in statepoint.allocas() {
            let alloca = alloca?;
            if seen.insert((alloca, alloca)) {
                contents.roots.push(format!("[{}]", notation.location(alloca)));
            }
        }
        for run in statepoint.runs()? {
            contents.runs.push(Run {
                kind: match run.shape {
                    shape if shape.is_whole_frame => "whole frame",
                    shape if shape.is_watermark => "watermark",
                    shape if shape.is_ambiguous => "ambiguous",
                    _ => "exact",
                },
                address: notation.location(run.address),
                offset: run.shape.offset,
                count: notation.location(run.count),
                stride: run.shape.stride,
            });
        }
        Ok(contents)
    }
}

fn written(locations: Locations, notation: Notation) -> Result<Vec<String>, RecordError> {
    locations.map(|location| Ok(notation.location(location?))).collect()
}
