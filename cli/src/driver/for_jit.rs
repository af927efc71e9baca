//! `rootle jit-compiler`, which `librootle_jit.so` runs with the flags of `rootle_jit_new`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use rootle_compiler::resident::{self, Greeting};
use rootle_compiler::{Compiler, Llvm, Options, Target};

use super::arguments::{Item, Request, Stage};
use super::build::refuse_unknown_flags;

/// Every module sees these without asking.
const ALWAYS_THERE: [&str; 9] =
    ["c", "m", "dl", "rt", "pthread", "atomic", "stdc++", "rootle", "rootle_jit"];

pub fn compile_for_jit(mut flags: Vec<OsString>) -> Result<ExitCode> {
    // Some flags are refused only where there is managed code.
    const STAND_IN: &str = "module.ll";
    flags.insert(0, STAND_IN.into());
    resident::serve(|| {
        let request = Request::parse(flags)?;
        refuse_unknown_flags(&request)?;
        ensure!(
            request.stage == Stage::Link && request.output.is_none() && request.query.is_none(),
            "the JIT writes no file, so it takes no -c, -S, -E, -o or query"
        );
        ensure!(request.options.target == Target::HOST, "the JIT compiles only for this machine");
        let libraries = libraries(&request.items[1..])?;
        // The runtime's thread-local variables are at known offsets, as in a program that holds it.
        let options = Options { beside_runtime: true, data_sections: false, ..request.options };
        let llvm = Llvm::find(request.llvm_major)?;
        Compiler::new(&llvm, options.clone())?;
        Ok((options, Greeting { llvm, libraries }))
    })?;
    Ok(ExitCode::SUCCESS)
}

/// The shared libraries that are named, or asked for by `-l`.
fn libraries(items: &[Item]) -> Result<Vec<String>> {
    let (mut words, mut libraries) = (Vec::<String>::new(), Vec::new());
    for item in items {
        match (item, words.last_mut()) {
            (Item::Input(input), _) if input.path.to_string_lossy().contains(".so") => {
                libraries.push(std::path::absolute(&input.path)?.display().to_string())
            }
            (Item::Input(input), _) => bail!(
                "the JIT takes no file but a shared library, so not {}: give IR to rootle_jit_add",
                input.path.display()
            ),
            (Item::LinkerFlag(value), Some(flag)) if flag == "-l" || flag == "-L" => {
                *flag += &value.to_string_lossy()
            }
            (Item::LinkerFlag(flag), _) => words.push(flag.display().to_string()),
        }
    }
    let values = |flag| words.iter().filter_map(move |word| word.strip_prefix(flag));
    for name in values("-l").filter(|name| !ALWAYS_THERE.contains(name)) {
        let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.so"), str::to_owned);
        let found =
            values("-L").map(|folder| Path::new(folder).join(&file)).find(|it| it.is_file());
        libraries.push(found.map_or(file, |path| path.display().to_string()));
    }
    Ok(libraries)
}
