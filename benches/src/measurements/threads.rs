//! What threads cost and what they gain.

use std::iter::successors;

use anyhow::Result;

use crate::machine;
use crate::session::Session;
use crate::table::{Table, quantity, ratio};

pub fn stop(session: &Session) -> Result<Table> {
    let source = "probes/stop.c";
    let programs = [session.rootle(source, &[])?, session.boehm(source, &[])?];
    let mut table =
        Table::new(["other threads", "Rootle, median", "Boehm", "Rootle, mean", "Boehm"]);
    let states: [(_, _, &[u64]); 3] = [
        ("running", 1, &[1, 8, 64]),
        ("blocked", 0, &[1, 8, 64]),
        ("spinning in foreign code", 2, &[1]),
    ];
    for (state, number, counts) in states {
        for &threads in counts {
            // Between collections, every running thread must get a turn on a core.
            let collections = if number != 0 { 12 + 100 / threads } else { 100 };
            let sizes = [threads, number, session.scaled(collections)];
            let runs = session.compare(&programs.clone().map(|program| program.sizes(&sizes)))?;
            let mut row = vec![format!("{threads} {state}")];
            for name in ["median_us", "mean_us"] {
                let (ours, boehm) = (runs[0].figure(name)?, runs[1].figure(name)?);
                row.extend([quantity(ours, "µs"), ratio(boehm / ours)]);
            }
            table.row(row);
        }
    }
    Ok(table)
}

pub fn wrapping(session: &Session) -> Result<Table> {
    let program = session.rootle("probes/wrapping.c", &[])?.sizes(&[session.scaled(3000)]);
    let runs = session.compare(&[program])?;
    let mut table = Table::new(["call", "plain", "wrapped", "added"]);
    for (name, call) in [
        ("pthread_mutex_lock", "`pthread_mutex_lock` and unlock"),
        ("sem_wait", "`sem_wait` and post"),
        ("fgetc", "`fgetc`"),
        ("fread", "`fread` of one byte"),
        ("read", "`read` of one byte"),
    ] {
        let figure = |way: &str| runs[0].figure(&format!("{way}_{name}"));
        let (wrapped, plain) = (figure("wrapped")?, figure("plain")?);
        let added = format!("{:+.1} ns", wrapped - plain);
        table.row([call.into(), quantity(plain, "ns"), quantity(wrapped, "ns"), added]);
    }
    Ok(table)
}

pub fn workers(session: &Session) -> Result<Table> {
    let program = session.rootle("probes/full_collection.c", &[])?.sizes(&[session.scaled(500)]);
    let most = machine::cores()?.max(2);
    let counts: Vec<usize> =
        successors(Some(1), |&count| (count < most).then_some(most.min(2 * count))).collect();
    let with_workers = |count| program.clone().variable("ROOTLE_WORKERS", count);
    let runs = session.compare(&counts.iter().map(with_workers).collect::<Vec<_>>())?;
    let alone = runs[0].figure("collection_ms")?;
    let mut table = Table::new(["workers", "full collection", "speed-up"]);
    for (count, runs) in counts.iter().zip(&runs) {
        let time = runs.figure("collection_ms")?;
        table.row([count.to_string(), quantity(time, "ms"), ratio(alone / time)]);
    }
    Ok(table)
}
