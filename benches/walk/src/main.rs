//! Times the root walker beside other unwinders, and prints Markdown tables.
//!
//! `cargo run --release -p rootle-walk-bench -- [frames] [large] [--build-only]`
//!
//! It needs `opt-19`, `llc-19`, `cc` and libunwind, and for `large` a built `rootle` beside it.
//! What it compiles is kept in `walk-bench` under the target folder.

#[cfg(target_arch = "x86_64")]
mod frames;
mod large;
mod library;
#[cfg(target_arch = "x86_64")]
mod peers;
mod programs;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn run() -> Result<()> {
    let mut parts: Vec<String> = std::env::args().skip(1).collect();
    let build_only = parts.extract_if(.., |part| part == "--build-only").count() > 0;
    if parts.is_empty() {
        parts = vec!["frames".into(), "large".into()];
    }
    parts.iter().try_for_each(|part| match part.as_str() {
        #[cfg(target_arch = "x86_64")]
        "frames" => frames::run(build_only),
        "large" => large::run(build_only),
        _ => Err(format!(
            "unknown argument `{part}`; give `frames` (x86-64 only), `large` or `--build-only`"
        )
        .into()),
    })
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("rootle-walk-bench: {error}");
    ExitCode::FAILURE
}
