//! Tries an LLVM that Rootle has not been tested with on a small function, before trusting it.

use anyhow::{Result, ensure};

use crate::attempt::{Attempt, Outcome, Source};
use crate::job::Cautions;
use crate::options::{Lowering, Options, Product};
use crate::stack_map_section;

/// A reference lives across a loop that needs a poll, and is then stored with a barrier.
const SAMPLE: &str = "
declare i1 @more()
define void @sample(ptr addrspace(1) %slot, ptr addrspace(1) %value) {
entry:
  br label %loop
loop:
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  store ptr addrspace(1) %value, ptr addrspace(1) %slot
  ret void
}";

pub fn run(options: &Options) -> Result<()> {
    for (lowering, roots) in
        [(Lowering::Statepoints, "gc.relocate"), (Lowering::Slots, "\"deopt\"")]
    {
        let options = Options { target: options.target, lowering, ..Options::default() };
        let compile = |product| -> Result<Vec<u8>> {
            let source = Source { ir: SAMPLE.as_bytes(), name: "the sample", product };
            let attempt =
                Attempt { source, options: &options, cautions: &Cautions::default(), cut: None };
            match attempt.run()? {
                Outcome::Finished(compiled) => Ok(compiled?.bytes),
                Outcome::Crashed(crash) => Err(anyhow::anyhow!(crash.reason)),
            }
        };
        let ir = String::from_utf8(compile(Product::IrText)?)?;
        let needed = [
            (roots, "roots"),
            (rootle_contract::STOP_FLAG_SYMBOL, "poll"),
            (rootle_contract::barrier::SYMBOL, "barrier"),
        ];
        for (text, what) in needed {
            ensure!(ir.contains(text), "the sample got no {what}");
        }
        stack_map_section::check_version(&compile(Product::Object)?)?;
    }
    Ok(())
}
