//! The top-level modules of each crate depend one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Item, UseTree};

/// For each top-level module, those that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

#[test]
fn no_crate_has_a_circle_of_modules() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let is_root = |file: &PathBuf| file.ends_with("lib.rs") || file.ends_with("main.rs");
    let roots: Vec<_> = rust_files(&checkout).into_iter().filter(is_root).collect();
    assert!(roots.contains(&checkout.join("collector/src/lib.rs")));
    let circles = roots.iter().filter_map(|root| {
        Some(format!("{}: {}", root.display(), circle(&imports(root))?.join(" -> ")))
    });
    let circles: Vec<_> = circles.collect();
    assert!(circles.is_empty(), "modules import each other:\n{}", circles.join("\n"));
}

#[test]
fn every_way_to_name_a_module_closes_a_circle() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("modules");
    fs::create_dir_all(folder.join("low")).unwrap();
    fs::write(folder.join("lib.rs"), "mod high; mod low; pub use high::{Item as Renamed};")
        .unwrap();
    fs::write(folder.join("high.rs"), "use super::low;").unwrap();
    for (text, is_circle) in [
        ("use crate::high::Item;", true),
        ("use crate::{low::inner, high::Item};", true),
        ("use super::super::high;", true),
        ("mod tests { use super::super::super::high; }", true),
        ("fn f(_: crate::Renamed) {}", true),
        ("macro_rules! m { () => { $crate::high::f() } }", true),
        ("/// [`crate::high`]\npub(crate) use {super::high, crate::low::high};", false),
    ] {
        fs::write(folder.join("low/inner.rs"), text).unwrap();
        assert_eq!(circle(&imports(&folder.join("lib.rs"))).is_some(), is_circle, "{text}");
    }
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    let is_source = |path: &PathBuf| !path.ends_with("target") && !path.is_symlink();
    match fs::read_dir(path) {
        Ok(entries) => {
            let paths = entries.map(|entry| entry.unwrap().path()).filter(is_source);
            paths.flat_map(|path| rust_files(&path)).collect()
        }
        Err(_) if path.is_file() && path.extension().is_some_and(|it| it == "rs") => {
            vec![path.to_owned()]
        }
        Err(_) => Vec::new(),
    }
}

fn imports(root: &Path) -> Imports {
    let (mut modules, mut homes) = (BTreeSet::new(), BTreeMap::new());
    for item in syn::parse_file(&fs::read_to_string(root).unwrap()).unwrap().items {
        match item {
            Item::Mod(module) => _ = modules.insert(module.ident.to_string()),
            Item::Use(import) => add_homes(&import.tree, None, &mut homes),
            _ => {}
        }
    }
    let imports_of = |module: &String| {
        let (folder, mut names) = (root.with_file_name(module), BTreeSet::new());
        for file in [rust_files(&folder), rust_files(&folder.with_extension("rs"))].concat() {
            let levels = file.strip_prefix(root.with_file_name("")).unwrap().components().count();
            let depth = levels - usize::from(file.ends_with("mod.rs"));
            add_root_names(fs::read_to_string(file).unwrap().parse().unwrap(), depth, &mut names);
        }
        let named = names.into_iter().map(|name| homes.get(&name).cloned().unwrap_or(name));
        named.filter(|name| name != module && modules.contains(name)).collect()
    };
    modules.iter().map(|module| (module.clone(), imports_of(module))).collect()
}

/// Adds the module that each name comes from, which the crate's root imports.
fn add_homes(tree: &UseTree, home: Option<String>, homes: &mut BTreeMap<String, String>) {
    match tree {
        UseTree::Path(path) => {
            let first =
                Some(path.ident.to_string()).filter(|name| name != "self" && name != "crate");
            add_homes(&path.tree, home.or(first), homes);
        }
        UseTree::Group(group) => {
            group.items.iter().for_each(|it| add_homes(it, home.clone(), homes))
        }
        UseTree::Name(name) => homes.extend(home.map(|home| (name.ident.to_string(), home))),
        UseTree::Rename(name) => homes.extend(home.map(|home| (name.rename.to_string(), home))),
        UseTree::Glob(_) => {}
    }
}

/// Adds the names that `code`, which lies `depth` modules down, takes from the crate's root. It
/// reads tokens, so that it sees into macros too.
fn add_root_names(code: TokenStream, depth: usize, names: &mut BTreeSet<String>) {
    let tokens: Vec<_> = code.into_iter().collect();
    let is = |at: usize, text: &str| match tokens.get(at) {
        Some(TokenTree::Group(_)) | None => false,
        Some(token) => token.to_string() == text,
    };
    let starts_path = |at: usize, name: &str| is(at, name) && is(at + 1, ":") && is(at + 2, ":");
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = group.delimiter() == Delimiter::Brace && at >= 2 && is(at - 2, "mod");
            add_root_names(group.stream(), depth + usize::from(is_module), names);
        }
        let steps = if starts_path(at, "crate") {
            1
        } else if (0..depth).all(|step| starts_path(at + 3 * step, "super")) {
            depth
        } else {
            continue;
        };
        match tokens.get(at + 3 * steps) {
            Some(TokenTree::Group(list)) => {
                let list: Vec<_> = list.stream().into_iter().map(|it| it.to_string()).collect();
                names.extend(
                    list.split(|token| token == ",").filter_map(|path| path.first().cloned()),
                );
            }
            name => names.extend(name.map(ToString::to_string)),
        }
    }
}

/// Some modules that lead back to the first, if any do.
fn circle(imports: &Imports) -> Option<Vec<&str>> {
    let mut left: BTreeSet<_> = imports.keys().collect();
    while let Some(&lowest) =
        left.iter().find(|&&it| imports[it].iter().all(|to| !left.contains(to)))
    {
        left.remove(lowest);
    }
    let mut path = vec![left.first()?.as_str()];
    loop {
        let next = imports[*path.last()?].iter().find(|to| left.contains(to))?.as_str();
        let seen = path.iter().position(|&module| module == next);
        path.push(next);
        if let Some(first) = seen {
            return Some(path.split_off(first));
        }
    }
}
