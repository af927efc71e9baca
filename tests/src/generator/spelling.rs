//! Turns the generator's shorthand into modules that LLVM reads.
//!
//! | shorthand | becomes |
//! |---|---|
//! | `ref` | `ptr addrspace(1)` |
//! | `@.name` | A name that no other seed's program has. |
//! | `b64`, `bytesof`, `pointerof` | A byte type and `bitcast`; before LLVM 23, an integer and its casts. |
//! | `ptrtoaddr` | Itself; before LLVM 22, `ptrtoint`. |

use super::debug_info;
use crate::through_jit;

/// Comes before each definition, with the number of its module and its declaration for the other.
pub const FILE_MARK: &str = "; file ";
/// The safepoint across which a program holds an address as an integer.
pub const MISTAKE: &str = "call void @support_collect_by_mistake()";
/// The version of the `llc` that gives the right answers.
pub const PLAIN_LLVM: u32 = 22;

const PRELUDE: &str = include_str!("../../generated/prelude.ll");

/// A generated program, in shorthand.
#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub text: String,
}

impl Program {
    /// The function that runs it.
    pub fn entry(&self) -> String {
        format!("s{}.main", self.seed)
    }

    /// Its one or two modules, for `rootle cc`.
    pub fn modules(&self, llvm: u32, has_debug_info: bool) -> Vec<String> {
        // Each of two may use the other's variables, and a JIT's module sees only earlier ones.
        let is_split = self.text.contains(&format!("{FILE_MARK}1")) && !through_jit::is_chosen();
        let files = if is_split { 2 } else { 1 };
        let module = |file| {
            let text = self.part(is_split.then_some(file));
            let text = if has_debug_info { debug_info::add(&text) } else { text };
            spell(&(PRELUDE.to_owned() + &self.named(&text)), llvm)
        };
        (0..files).map(module).collect()
    }

    /// The definitions of one module, and declarations of the rest; or else all the definitions.
    fn part(&self, file: Option<u8>) -> String {
        let (mut text, mut lines) = (String::new(), self.text.lines());
        while let Some(line) = lines.next() {
            match line.strip_prefix(FILE_MARK).and_then(|mark| mark.split_once(": ")) {
                None => text += line,
                Some((owner, _)) if file.is_none_or(|file| owner == file.to_string()) => continue,
                Some((_, declaration)) => {
                    text += declaration;
                    if lines.next().is_some_and(|first| first.starts_with("define")) {
                        lines.find(|line| *line == "}");
                    }
                }
            }
            text += "\n";
        }
        text
    }

    fn named(&self, text: &str) -> String {
        text.replace("@.", &format!("@s{}.", self.seed))
    }
}

/// All the programs in one module, for plain `llc`.
pub fn plain_module(programs: &[Program], llvm: u32) -> String {
    let text: String = programs.iter().map(|program| program.named(&program.text) + "\n").collect();
    spell(&(PRELUDE.to_owned() + &without_bundles(&text)), llvm)
}

/// A convention changes nothing that a program prints, and `llc -O0` gets some of them wrong.
pub fn with_c_convention(module: &str) -> String {
    let is_kept = |word: &&str| {
        let is_convention = word.ends_with("cc") || *word == "aarch64_vector_pcs";
        *word == "anyregcc" || !(is_convention || ["inreg", "swiftself"].contains(word))
    };
    module.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ")
}

/// These operands change nothing that a program prints, and `llc` alone cannot compile them all.
fn without_bundles(text: &str) -> String {
    let strip = |line: &str| {
        let start = line.find(r#" [ "deopt""#).or_else(|| line.find(r#" [ "gc-transition""#))?;
        Some(format!("{}{}\n", &line[..start], line[start..].split_once(']')?.1))
    };
    text.lines().map(|line| strip(line).unwrap_or_else(|| format!("{line}\n"))).collect()
}

fn spell(text: &str, llvm: u32) -> String {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '`';
    let mut spelt = String::new();
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        spelt += match word {
            "ref" => "ptr addrspace(1)",
            "ptrtoaddr" if llvm < 22 => "ptrtoint",
            "bytesof" | "pointerof" if llvm >= 23 => "bitcast",
            "bytesof" => "ptrtoint",
            "pointerof" => "inttoptr",
            "b8" if llvm < 23 => "i8",
            "b16" if llvm < 23 => "i16",
            "b32" if llvm < 23 => "i32",
            "b64" if llvm < 23 => "i64",
            "b128" if llvm < 23 => "i128",
            _ => word,
        };
        spelt += &piece[word.len()..];
    }
    spelt
}
