//! A dump for people.

use std::fmt::Display;
use std::io::{self, Write};

use super::entry::Run;
use super::{Entry, Format, FunctionHeading, Summary};

pub struct Text<W> {
    out: W,
    is_started: bool,
}

impl<W: Write> Text<W> {
    pub fn new(out: W) -> Self {
        Self { out, is_started: false }
    }

    fn paragraph(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_started, true) { writeln!(self.out) } else { Ok(()) }
    }

    /// Writes a labelled line, unless there are no items.
    fn list(&mut self, label: &str, items: impl IntoIterator<Item: Display>) -> io::Result<()> {
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return Ok(()) };
        write!(self.out, "    {label:<9}{first}")?;
        items.try_for_each(|item| write!(self.out, ", {item}"))?;
        writeln!(self.out)
    }
}

impl<W: Write> Format for Text<W> {
    fn function(&mut self, heading: &FunctionHeading) -> io::Result<()> {
        self.paragraph()?;
        write!(self.out, "{} at {:#x}", heading.function, heading.function_address)?;
        if let Some(member) = heading.member {
            write!(self.out, " in {member}")?;
        }
        match heading.stack_size {
            Some(bytes) => writeln!(self.out, ", stack size {bytes}"),
            None => writeln!(self.out, ", stack size varies"),
        }
    }

    fn safepoint(&mut self, entry: &Entry) -> io::Result<()> {
        let id = entry.id.map(|id| format!(" {id:#x}")).unwrap_or_default();
        write!(self.out, "  {}{id} at +{:#x}", entry.kind, entry.offset)?;
        if let Some(file) = &entry.file {
            write!(self.out, ", {file}:{}", entry.line.unwrap_or(0))?;
        }
        writeln!(self.out)?;
        self.list("inlined", &entry.inlined)?;
        self.list("cfa", [entry.cfa.as_deref().unwrap_or("unknown: there is no CFI")])?;
        let return_address = entry.return_address.iter().map(|rule| format!("ra={rule}"));
        let saved = entry.saved_registers.iter().map(|(name, rule)| format!("{name}={rule}"));
        self.list("saved", return_address.chain(saved))?;

        let contents = &entry.contents;
        self.list("roots", &contents.roots)?;
        let derived = contents.derived.iter().map(|it| format!("{} from {}", it.derived, it.base));
        self.list("derived", derived)?;
        self.list("runs", contents.runs.iter().map(describe_run))?;
        self.list("deopt", &contents.deopt)?;
        if entry.kind != "statepoint" {
            self.list("values", &entry.locations)?;
        }
        self.list("live-out", &entry.live_outs)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        self.paragraph()?;
        let lines: [(_, &dyn Display); _] = [
            ("architecture", &summary.architecture.unwrap_or("none")),
            ("functions", &summary.functions),
            ("safepoints", &summary.safepoints),
            ("roots", &summary.roots),
            ("derived pairs", &summary.derived),
            ("runs", &summary.runs),
            ("deopt values", &summary.deopt),
            ("stack map bytes", &summary.stack_map_bytes),
            (".eh_frame bytes", &summary.eh_frame_bytes),
            ("code bytes", &summary.code_bytes),
        ];
        lines.iter().try_for_each(|(label, value)| writeln!(self.out, "{label:<17}{value}"))
    }
}

fn describe_run(run: &Run) -> String {
    let Run { kind, address, offset, count, stride } = run;
    match (*kind, count.as_str()) {
        ("whole frame", _) => "the whole frame, ambiguous".to_owned(),
        (_, "1") => format!("1 {kind} at {address}+{offset}"),
        _ => format!("{count} {kind} at {address}+{offset} every {stride}"),
    }
}
