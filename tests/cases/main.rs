//! Runs the programs in this folder, the examples of the manual, and generated programs.

mod generated;
mod manual;

use libtest_mimic::{Arguments, Trial};
use rootle_tests::case::Case;
use std::process::ExitCode;

fn main() -> ExitCode {
    let cases = Case::find_all().into_iter().map(|case| {
        Trial::test(case.name().to_owned(), move || {
            case.run();
            Ok(())
        })
    });
    let trials = cases.chain(manual::trials()).chain(generated::trials()).collect();
    // The runner prints each panic's message as the failure; the default hook would print it twice.
    std::panic::set_hook(Box::new(|_| {}));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
