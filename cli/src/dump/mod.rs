//! `rootle dump`: every safepoint of a file, as text or JSON.

mod entry;
mod json;
mod summary;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use self::entry::{Entry, FunctionHeading};
use self::summary::Summary;
use crate::safepoints::{Binary, Input, Part};

/// As for `rootle check`.
const UNREADABLE: u8 = 2;

/// The arguments of `rootle dump`.
#[derive(clap::Args)]
pub struct Request {
    /// An ELF object, archive, shared library or program, for x86-64 or AArch64
    file: PathBuf,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// Only this function, by its name or symbol; `*` and `?` are wildcards. May be repeated
    #[arg(long, short, value_name = "NAME")]
    function: Vec<String>,
    /// Only the counts and sizes
    #[arg(long)]
    summary: bool,
}

/// One output format. Safepoints are written as they are read, so a dump of any size is cheap.
trait Format {
    fn function(&mut self, heading: &FunctionHeading) -> io::Result<()>;
    fn safepoint(&mut self, entry: &Entry) -> io::Result<()>;
    fn finish(&mut self, summary: &Summary) -> io::Result<()>;
}

pub fn run(request: &Request) -> ExitCode {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let outcome = if request.json {
        dump(request, &mut json::Json::new(&mut out))
    } else {
        dump(request, &mut text::Text::new(&mut out))
    };
    let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome.and_then(|()| Ok(out.flush()?)) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed) => {
            eprintln!("rootle: {error:#}");
            ExitCode::from(UNREADABLE)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn dump(request: &Request, format: &mut impl Format) -> Result<()> {
    let input = Input::read(&request.file)?;
    let mut summary = Summary::default();
    for part in input.parts()?.iter().filter(|part| part.is_elf() || !part.is_member) {
        if part.is_bitcode() || request.file.extension().is_some_and(|it| it == "ll") {
            bail!(
                "{} is LLVM IR, not an ELF file: compile it with `rootle cc -c` first",
                part.name
            );
        }
        dump_part(request, part, format, &mut summary).with_context(|| part.name.clone())?;
    }
    ensure!(
        request.function.is_empty() || summary.functions > 0,
        "{}: no function with safepoints is named {}",
        request.file.display(),
        request.function.join(" or ")
    );
    Ok(format.finish(&summary)?)
}

fn dump_part(
    request: &Request,
    part: &Part,
    format: &mut impl Format,
    summary: &mut Summary,
) -> Result<()> {
    let binary = Binary::parse(&part.bytes)?;
    summary.add_file(&binary);
    let patterns: Vec<_> =
        request.function.iter().map(|it| wildmatch::WildMatch::new(it)).collect();
    let mut rows = binary.rows()?;
    let is_wanted = |heading: &FunctionHeading| {
        let is_named = |name| patterns.iter().any(|pattern| pattern.matches(name));
        patterns.is_empty() || heading.names().any(is_named)
    };
    let mut write = |heading: &FunctionHeading,
                     entries: &mut dyn Iterator<Item = Result<Entry>>| {
        summary.functions += 1;
        if !request.summary {
            format.function(heading)?;
        }
        for entry in entries {
            let entry = entry?;
            summary.add_safepoint(&entry);
            if !request.summary {
                format.safepoint(&entry)?;
            }
        }
        anyhow::Ok(())
    };
    for function in binary.functions()? {
        let (entry, map_offset) = (&function.entry, Some(function.map_offset));
        let heading =
            &FunctionHeading::new(part, &binary, entry.address, entry.stack_size, map_offset);
        let mut entries = function.safepoints().map(|safepoint| {
            Entry::new(&binary, heading, &safepoint, rows.at(safepoint.instruction())?)
                .with_context(|| format!("cannot read a record of {}", heading.function))
        });
        if is_wanted(heading) {
            write(heading, &mut entries)?;
        }
    }
    for function in binary.table_functions()? {
        let stack_size = function.entries[0].stack_size;
        let heading = &FunctionHeading::new(part, &binary, function.address, stack_size, None);
        let mut entries = function.safepoints().map(|(address, table)| {
            let row = rows.at(address.wrapping_sub(1))?;
            Ok(Entry::of_table(&binary, heading, function.address, address, table, row))
        });
        if is_wanted(heading) {
            write(heading, &mut entries)?;
        }
    }
    Ok(())
}
