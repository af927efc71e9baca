//! After a crash of LLVM, finds the function that causes it, and tries again with more caution there.

use anyhow::{Result, bail};

use crate::attempt::{Attempt, Compiled, Crash, Cut, Outcome, Source, Stage};
use crate::error::Error;
use crate::job::{Caution, Cautions};
use crate::options::Options;

/// Each search compiles the module several times. After this many functions, all get the caution.
const MOST_SEARCHES: usize = 4;

pub fn compile(source: Source, options: &Options) -> Result<Compiled, Error> {
    let (mut cautions, mut fallbacks, mut suspect) = (Cautions::default(), Vec::new(), None);
    loop {
        let attempt = Attempt { source, options, cautions: &cautions, cut: None };
        let crash = match attempt.run()? {
            Outcome::Finished(result) => return result.map(|done| Compiled { fallbacks, ..done }),
            Outcome::Crashed(crash) => crash,
        };
        let culprit = find_culprit(attempt, &crash, suspect.as_deref())?;
        let caution = raise(&mut cautions, &culprit, &crash, source.name)?;
        fallbacks.push(format!(
            "{}: LLVM failed on function `{culprit}` ({}), so it falls back to {}",
            source.name,
            // The first line of a panic says only where it was.
            crash.reason.lines().find(|line| !line.starts_with("thread '")).unwrap_or_default(),
            match caution {
                Caution::None | Caution::Slots => "slots",
                Caution::Ambiguous => "an ambiguous frame",
                Caution::Unoptimised => "an ambiguous frame with no optimisation",
            }
        ));
        suspect = Some(culprit);
    }
}

fn raise(cautions: &mut Cautions, culprit: &str, crash: &Crash, file: &str) -> Result<Caution> {
    let Some(next) = cautions.named(culprit).next() else {
        bail!("{file}: in function `{culprit}`: LLVM cannot compile it: {}", crash.reason);
    };
    let next = if crash.stage == Stage::Optimising { Caution::Unoptimised } else { next };
    cautions.by_name.insert(culprit.to_owned(), next);
    if cautions.by_name.len() >= MOST_SEARCHES {
        let mildest = cautions.by_name.values().filter(|&&own| own > cautions.everywhere).min();
        cautions.everywhere = mildest.copied().unwrap_or(next);
    }
    Ok(next)
}

/// The last function of the shortest run of them, from the first, with which the crash stays.
fn find_culprit(attempt: Attempt, crash: &Crash, suspect: Option<&str>) -> Result<String> {
    let crashes_with = |functions| -> Result<bool> {
        let cut = Some(Cut { stage: crash.stage, functions });
        Ok(matches!(Attempt { cut, ..attempt }.run()?, Outcome::Crashed(_)))
    };
    let (mut fewest, mut enough) = (0, crash.functions.len());
    let guess = crash.functions.iter().position(|name| Some(&name[..]) == suspect);
    let mut guesses = guess.into_iter().flat_map(|index| [index, index + 1]);
    while fewest < enough {
        let count = guesses.find(|count| (fewest..enough).contains(count));
        let count = count.unwrap_or(fewest.midpoint(enough));
        if crashes_with(count)? { enough = count } else { fewest = count + 1 }
    }
    match enough.checked_sub(1) {
        Some(index) => Ok(crash.functions[index].clone()),
        None => bail!(
            "{}: LLVM cannot compile it, whatever its functions do: {}",
            attempt.source.name,
            crash.reason
        ),
    }
}
