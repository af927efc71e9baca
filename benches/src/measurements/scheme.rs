//! The programs of `examples/scheme`, which are a real frontend's code, on Rootle and on Boehm.

use anyhow::Result;

use crate::run::Run;
use crate::session::Session;
use crate::statistics::geometric_mean;
use crate::table::{Table, quantity, ratio};

/// Each with the runs that take Boehm about half a second. Boehm has no ephemerons for `weak-tables`.
const PROGRAMS: [(&str, u64); 7] = [
    ("sort", 150),
    ("church", 2000),
    ("derivative", 200),
    ("primes", 150),
    ("queens", 200),
    ("strings", 2000),
    ("tak", 120),
];

pub fn compare(session: &Session) -> Result<Table> {
    let mut table = Table::new(["program", "time", "Boehm's", "peak memory", "Boehm's"]);
    let mut rows = Vec::new();
    for (name, runs) in session.options.few_if_quick(PROGRAMS.into_iter()) {
        let code = session.toolchain.scheme(name)?.display().to_string();
        let programs = [
            session.rootle("probes/scheme.c", &[&code])?,
            session.boehm("probes/scheme.c", &[&code])?,
        ];
        let runs = session.compare(&programs.map(|it| it.sizes(&[session.scaled(runs)])))?;
        let [ours, boehm] = [runs[0].median(Run::peak_mib)?, runs[1].median(Run::peak_mib)?];
        rows.push((
            name,
            [runs[0].seconds(), runs[1].seconds() / runs[0].seconds(), ours, boehm / ours],
        ));
    }
    let means = [0, 1, 2, 3].map(|column| geometric_mean(rows.iter().map(|row| row.1[column])));
    for (name, [time, times, memory, memories]) in
        rows.into_iter().chain([("geometric mean", means)])
    {
        table.row([
            name.into(),
            quantity(time, "s"),
            ratio(times),
            quantity(memory, "MiB"),
            ratio(memories),
        ]);
    }
    Ok(table)
}
