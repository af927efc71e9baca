//! `rootle.h` says what the Rust source does, and the manual leaves none of it out.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use rootle_tests::{Scratch, checkout, release_folder};

/// Only compiled code calls these.
const NOT_IN_THE_HEADER: [&str; 7] = [
    "rootle_alloc_slow",
    "rootle_poll_slow",
    "rootle_enter_managed",
    "rootle_leave_managed",
    "rootle_register_unit",
    "rootle_unregister_unit",
    "rootle_register_thread_roots",
];

fn read(path: &str) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

fn leading_name(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
}

/// Each name that follows `before`, begins `rootle_`, and is followed by `after`; with what follows it.
fn names<'a>(text: &'a str, before: &str, after: &str) -> Vec<(&'a str, &'a str)> {
    let starts = text.match_indices("rootle_").filter(|(at, _)| text[..*at].ends_with(before));
    let names = starts.map(|(at, _)| text[at..].split_at(leading_name(&text[at..]).len()));
    names.filter(|(_, rest)| rest.starts_with(after)).collect()
}

/// The items of the bracketed list that opens `text`, and what follows it.
fn list(text: &str) -> (Vec<&str>, &str) {
    let (mut depth, mut start, mut items) = (0, 1, Vec::new());
    for (at, letter) in text.char_indices() {
        depth += i32::from("({".contains(letter)) - i32::from(")}".contains(letter));
        if depth == 0 || depth == 1 && letter == ',' {
            items.extend(Some(text[start..at].trim()).filter(|item| !item.is_empty()));
            start = at + 1;
        }
        if depth == 0 {
            break;
        }
    }
    (items, &text[start..])
}

/// The runtime's Rust source, translated into the types of `shapes.hpp`.
struct Rust(String);

impl Rust {
    fn shape(&self, name: &str) -> String {
        let name = name.strip_prefix("Option<").map_or(name, |inner| &inner[..inner.len() - 1]);
        let after = |opening: String| self.0.split_once(&opening).map(|(_, rest)| rest);
        if let Some(signature) = name.strip_prefix("unsafe extern \"C\" fn") {
            self.function(signature)
        } else if name.starts_with(['*', '&']) || ["usize", "u64"].contains(&name) {
            "Word".into()
        } else if name == "c_int" {
            "int".into()
        } else if let Some(length) = name.strip_prefix("[u64; ") {
            format!("Words<{}>", length.trim_end_matches(']'))
        } else if let Some(alias) = after(format!("type {name} =")) {
            self.shape(alias.split(';').next().unwrap().trim())
        } else {
            let mut structs = self.structs().into_iter();
            let found = structs.find(|(_, own, _)| *own == name);
            found.unwrap_or_else(|| panic!("no C type for `{name}`")).0.into()
        }
    }

    fn function(&self, signature: &str) -> String {
        let (parameters, rest) = list(signature);
        let result =
            rest.strip_prefix(" -> ").map(|rest| rest.split(['{', '=', ';']).next().unwrap());
        let mut shapes = vec![result.map_or("void".into(), |result| self.shape(result.trim()))];
        for parameter in parameters {
            let unnamed = parameter[leading_name(parameter).len()..].strip_prefix(": ");
            shapes.push(self.shape(unnamed.unwrap_or(parameter)));
        }
        format!("Function<{}>", shapes.join(", "))
    }

    /// The C name, Rust name and fields of each struct whose comment is its C name.
    fn structs(&self) -> Vec<(&str, &str, Vec<&str>)> {
        let commented = names(&self.0, "/// `", "`.\n").into_iter();
        let structs = commented.filter_map(|(name, rest)| {
            let item = rest.lines().skip(1).find(|line| !line.starts_with('#'))?;
            let own = leading_name(item.split_once("struct ")?.1);
            Some((name, own, list(&rest[rest.find('{')?..]).0))
        });
        structs.collect()
    }
}

#[test]
fn the_header_agrees_with_the_rust_source() {
    agrees_with_the_header(Rust(
        sources(&checkout().join("ffi/src"))
            + &read("runtime/src/process/mod.rs")
            + &read("collector/src/object/layout.rs"),
    ));
}

#[test]
fn the_header_agrees_with_the_raw_module_of_rootle_gc() {
    agrees_with_the_header(Rust(read("rust/src/raw.rs")));
}

fn agrees_with_the_header(rust: Rust) {
    let header = read("ffi/include/rootle.h");
    let mut functions = names(&rust.0, "fn ", "(");
    functions.retain(|(name, _)| !NOT_IN_THE_HEADER.contains(name));
    let structs = rust.structs();

    let set =
        |names: Vec<(&str, &str)>| names.iter().map(|it| it.0.to_owned()).collect::<BTreeSet<_>>();
    assert_eq!(set(names(&header, "", "(")), set(functions.clone()));
    assert_eq!(
        set(names(&header, "struct ", " {")),
        structs.iter().map(|it| it.0.into()).collect()
    );

    let mut program = "#include \"shapes.hpp\"\n".to_owned();
    for (name, signature) in functions {
        writeln!(program, "FUNCTION({name}, {})", rust.function(signature)).unwrap();
    }
    for (name, _, fields) in structs {
        let fields = fields.iter().map(|field| {
            field
                .trim_start_matches("pub(crate) ")
                .trim_start_matches("pub ")
                .split_once(": ")
                .unwrap()
        });
        let members: String =
            fields.clone().map(|(field, of)| format!("{} {field}; ", rust.shape(of))).collect();
        writeln!(program, "STRUCT({name}, {members})").unwrap();
        fields.for_each(|(field, _)| writeln!(program, "FIELD({name}, {field})").unwrap());
    }
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/abi").write("agree.cpp", program);
    scratch.foreign("g++", "agree.cpp").argument(release_folder().join("librootle.so")).succeeds();
}

#[test]
fn the_header_compiles_as_c_and_cxx_managed_and_foreign() {
    let scratch = Scratch::new();
    let text = "#include <rootle.h>\n#include <rootle.h>\nrootle_ref make(void);\n\
                rootle_ref make(void) { return rootle_alloc(8, 0); }\n";
    scratch.write("use.c", text).write("use.cpp", text);
    for (compiler, source) in [("gcc", "-std=c99 use.c"), ("g++", "-std=c++11 use.cpp")] {
        let arguments = format!("-c -Wall -Wextra -pedantic -Werror {source}");
        scratch.foreign(compiler, &arguments).succeeds().is_quiet();
        scratch.rootle_cc(&arguments).succeeds().is_quiet();
    }
}

#[test]
fn the_reference_names_every_function_and_statistic() {
    let (header, reference) = (read("ffi/include/rootle.h"), read("docs/c-abi.md"));
    for (name, _) in names(&header, "", "(") {
        assert!(reference.contains(&format!("`{name}(")), "docs/c-abi.md leaves out {name}");
    }
    let scratch = Scratch::new();
    scratch.write("ask.c", "#include <rootle.h>\nint main(void) { return rootle_stat(\"x\"); }");
    scratch.rootle_cc("ask.c -o ask").succeeds();
    let warning = scratch.program("ask").succeeds().complains("rootle_stat knows no \"x\"").stderr;
    for name in warning.split_once("only ").unwrap().1.trim().split(", ") {
        assert!(reference.contains(&format!("`{name}`")), "docs/c-abi.md leaves out {name}");
    }
}
