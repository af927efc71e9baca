//! Puts reports into `docs/performance.md`, between `<!-- NAME -->` and `<!-- /NAME -->`.

use std::fs;

use anyhow::{Context, Result};

use crate::machine;
use crate::measurements::Measurement;
use crate::session::Session;

pub fn write(session: &Session, measurement: Measurement, report: &str) -> Result<()> {
    let path = session.toolchain.sources.join("../docs/performance.md");
    let rounds = session.options.rounds;
    let command = format!("`benches/run {measurement} --rounds {rounds}`");
    let caption = format!("From {command}, on {}.", machine::processor()?);
    let page = fs::read_to_string(&path)?;
    let mut page = replace(&page, &measurement.to_string(), &format!("{report}\n{caption}\n"))?;
    if measurement == Measurement::Workloads {
        page = replace(&page, "machine", &machine::description(&session.toolchain)?)?;
    }
    Ok(fs::write(path, page)?)
}

fn replace(page: &str, name: &str, text: &str) -> Result<String> {
    let (opening, closing) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let missing = |marker| format!("docs/performance.md has no {marker}");
    let (before, rest) = page.split_once(&opening).with_context(|| missing(&opening))?;
    let (_, after) = rest.split_once(&closing).with_context(|| missing(&closing))?;
    Ok(format!("{before}{opening}\n\n{text}\n{closing}{after}"))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn only_the_marked_text_is_replaced() {
        let page = replace("a<!-- x -->old<!-- /x -->b", "x", "new\n").unwrap();
        assert_eq!(page, "a<!-- x -->\n\nnew\n\n<!-- /x -->b");
        assert!(replace("a<!-- x -->old", "x", "new").is_err());
    }

    #[test]
    fn the_page_has_a_place_for_every_measurement() {
        for measurement in Measurement::value_variants() {
            replace(include_str!("../../docs/performance.md"), &measurement.to_string(), "")
                .unwrap();
        }
    }
}
