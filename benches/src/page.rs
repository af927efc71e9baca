//! Puts reports into the manual, between `<!-- NAME -->` and `<!-- /NAME -->`.

use std::fs;

use anyhow::{Result, bail};

use crate::machine;
use crate::measurements::Measurement;
use crate::section::Section;
use crate::session::Session;

const PAGES: [&str; 2] = ["performance.md", "measurements.md"];

pub fn write(session: &Session, measurement: Measurement, sections: &[Section]) -> Result<()> {
    let (rounds, cold) =
        (session.options.rounds, if session.options.cold { " --cold" } else { "" });
    let rounds =
        if measurement.has_one_round() { String::new() } else { format!(" --rounds {rounds}") };
    let command = format!("`benches/run {measurement}{cold}{rounds}`");
    let caption = format!("From {command}, on {}.", machine::processor()?);
    for Section { name, text } in sections {
        put(session, name, &format!("{text}\n{caption}\n"))?;
    }
    if measurement == Measurement::Workloads {
        put(session, "machine", &machine::description(&session.toolchain)?)?;
    }
    Ok(())
}

fn put(session: &Session, name: &str, text: &str) -> Result<()> {
    for page in PAGES {
        let path = session.toolchain.sources.join("../docs").join(page);
        if let Some(new) = replace(&fs::read_to_string(&path)?, name, text) {
            return Ok(fs::write(path, new)?);
        }
    }
    bail!("neither of {PAGES:?} has both <!-- {name} --> and <!-- /{name} -->")
}

fn replace(page: &str, name: &str, text: &str) -> Option<String> {
    let (opening, closing) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) = page.split_once(&opening)?;
    let (_, after) = rest.split_once(&closing)?;
    Some(format!("{before}{opening}\n\n{text}\n{closing}{after}"))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn only_the_marked_text_is_replaced() {
        let page = replace("a<!-- x -->old<!-- /x -->b", "x", "new\n").unwrap();
        assert_eq!(page, "a<!-- x -->\n\nnew\n\n<!-- /x -->b");
        assert!(replace("a<!-- x -->old", "x", "new").is_none());
    }

    #[test]
    fn the_page_has_a_place_for_every_measurement() {
        let pages =
            [include_str!("../../docs/performance.md"), include_str!("../../docs/measurements.md")];
        let measurements = Measurement::value_variants().iter().map(Measurement::to_string);
        for name in measurements.chain(["summary", "cold", "machine"].map(String::from)) {
            assert_eq!(
                pages.iter().filter_map(|page| replace(page, &name, "")).count(),
                1,
                "{name}"
            );
        }
    }
}
