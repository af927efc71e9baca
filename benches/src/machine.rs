//! Describes the hardware and the compilers behind a figure.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::toolchain::Toolchain;

pub fn cores() -> Result<usize> {
    Ok(std::thread::available_parallelism()?.get())
}

pub fn processor() -> Result<String> {
    let model = field(&printed(&["lscpu"])?, "Model name:")?;
    Ok(format!("{} cores of {model}", cores()?))
}

pub fn description(toolchain: &Toolchain) -> Result<String> {
    let cache = field(&printed(&["lscpu"])?, "L3 cache:").unwrap_or_else(|_| "none".into());
    let memory = field(&fs::read_to_string("/proc/meminfo")?, "MemTotal:")?;
    let gibibytes = memory.trim_end_matches(" kB").parse::<u64>()? >> 20;
    let huge_pages = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let huge_pages = huge_pages.as_deref().ok().and_then(|modes| modes.split(['[', ']']).nth(1));
    let version = |words: &[&str]| -> Result<String> {
        Ok(printed(words)?.lines().next().unwrap_or_default().to_owned())
    };
    let peer = |name, flag| version(&[&toolchain.peer_tool(name).to_string_lossy(), flag]);
    let lines = [
        format!("{}; L3 cache: {cache}; {gibibytes} GiB of memory", processor()?),
        format!("Transparent huge pages: {}", huge_pages.unwrap_or("never")),
        version(&[&toolchain.clang(), "--version"])?,
        format!("Boehm {}", version(&["pkg-config", "--modversion", "bdw-gc"])?),
        peer("java", "--version")?,
        peer("go", "version")?,
        format!("OCaml {}", peer("ocamlopt", "-version")?),
    ];
    Ok(lines.map(|line| format!("- {line}\n")).concat())
}

fn printed(words: &[&str]) -> Result<String> {
    let output = Command::new(words[0]).args(&words[1..]).env("LC_ALL", "C").output();
    Ok(String::from_utf8(output.with_context(|| format!("cannot run {}", words[0]))?.stdout)?)
}

fn field(text: &str, name: &str) -> Result<String> {
    let value = text.lines().find_map(|line| line.trim_start().strip_prefix(name));
    Ok(value.with_context(|| format!("no line begins `{name}`"))?.trim().to_owned())
}
