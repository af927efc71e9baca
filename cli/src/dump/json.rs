//! A dump for programs: one JSON object, with each safepoint on a line of its own.

use std::io::{self, Write};

use super::{Entry, Format, FunctionHeading, Summary};

const OPENING: &str = "{\"safepoints\":[";

pub struct Json<W> {
    out: W,
    is_open: bool,
}

impl<W> Json<W> {
    pub fn new(out: W) -> Self {
        Self { out, is_open: false }
    }
}

impl<W: Write> Format for Json<W> {
    fn function(&mut self, _: &FunctionHeading) -> io::Result<()> {
        Ok(())
    }

    fn safepoint(&mut self, entry: &Entry) -> io::Result<()> {
        writeln!(self.out, "{}", if self.is_open { "," } else { OPENING })?;
        self.is_open = true;
        Ok(serde_json::to_writer(&mut self.out, entry)?)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        write!(self.out, "{}],\"summary\":", if self.is_open { "\n" } else { OPENING })?;
        serde_json::to_writer(&mut self.out, summary)?;
        writeln!(self.out, "}}")
    }
}
