//! What linkers do to a stack map section: drop it, patch it as text, or bind it elsewhere.

use object::elf::{SHF_ALLOC, SHF_GNU_RETAIN, SHF_WRITE};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationTarget, SectionFlags, SectionIndex, SymbolKind};

use super::{Finding, Report, Rule};
use crate::check::NOT_REWRITTEN;
use crate::safepoints::Binary;

/// A file that uses one of these expects its roots to be found.
const COLLECTING_FUNCTIONS: [&str; 3] = ["rootle_alloc", "rootle_init", "rootle_visit_roots"];

static DROPPED: Rule = Rule::error(
    "dropped-stack-maps",
    "--gc-sections silently drops .llvm_stackmaps, and IR that was never rewritten has none; either way no root is reported",
    "link with `rootle cc`, which keeps the section, or without --gc-sections; if the objects have no maps, check their IR",
);

static NOT_LOADED: Rule = Rule::error(
    "unloaded-stack-maps",
    "the walker reads stack maps from the program's memory",
    "keep the section's `alloc` flag: with objcopy, give the flags `alloc,load,data,contents`",
);

static TEXT_RELOCATIONS: Rule = Rule::error(
    "text-relocations",
    "the loader must write to read-only pages, which hardened systems and musl refuse",
    "link with `rootle cc`, or make the section writable first: objcopy --set-section-flags .llvm_stackmaps=alloc,load,data,contents",
);

static INTERPOSABLE: Rule = Rule::error(
    "interposable-function",
    "if another module defines the same name, the loader gives this library's records that function's address",
    "link with `rootle cc -shared` or -Bsymbolic-functions, or give the function hidden visibility",
);

static FRAGILE_SECTION: Rule = Rule::note(
    "fragile-section",
    "--gc-sections drops it, and in a PIE or a shared library it needs text relocations",
    "link with `rootle cc`, which mends both, and check the linked file",
);

pub fn check(binary: &Binary, report: &mut Report) {
    if binary.stack_maps.iter().all(|section| section.bytes.is_empty()) {
        return check_absence(binary, report);
    }
    let file = binary.image.file();
    for map in &binary.stack_maps {
        let Ok(section) = file.section_by_index(SectionIndex(map.index)) else { continue };
        let name = section.name().unwrap_or_default();
        let has = |flag| matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(flag));
        if !has(SHF_ALLOC) {
            report.add(&NOT_LOADED, || Finding::new(format!("{name} is not loaded into memory")));
        } else if binary.image.is_object() {
            if !has(SHF_WRITE) && !has(SHF_GNU_RETAIN) {
                report.add(&FRAGILE_SECTION, || Finding::new(format!("{name} is as llc wrote it")));
            }
        } else {
            check_relocations(binary, &section, has(SHF_WRITE), report);
        }
    }
}

fn check_relocations(
    binary: &Binary,
    section: &object::Section,
    is_writable: bool,
    report: &mut Report,
) {
    let file = binary.image.file();
    let relocations = file.dynamic_relocations().into_iter().flatten();
    let inside: Vec<_> = relocations
        .filter(|(place, _)| place.wrapping_sub(section.address()) < section.size())
        .collect();
    if !is_writable && !inside.is_empty() {
        let name = section.name().unwrap_or_default();
        report.add(&TEXT_RELOCATIONS, || {
            Finding::new(format!("{name} is read-only, and has text relocations"))
        });
    }
    // Nothing can come before a program's own definitions.
    if file.kind() != ObjectKind::Dynamic || file.section_by_name(".interp").is_some() {
        return;
    }
    for (_, relocation) in inside {
        if let RelocationTarget::Symbol(index) = relocation.target()
            && let Some(Ok(symbol)) =
                file.dynamic_symbol_table().map(|it| it.symbol_by_index(index))
            && symbol.is_global()
            && symbol.flags().elf_visibility() != Some(object::elf::STV_PROTECTED)
        {
            let name = symbol.name().unwrap_or_default();
            report.add(&INTERPOSABLE, || {
                Finding::new(format!("the stack map finds `{name}` by its name, at load time"))
            });
        }
    }
}

/// A dropped section leaves no trace, so this looks for signs that the file needed one.
fn check_absence(binary: &Binary, report: &mut Report) {
    let file = binary.image.file();
    let producers =
        file.section_by_name(".comment").and_then(|it| it.data().ok()).unwrap_or_default();
    let is_by =
        |name: &str| String::from_utf8_lossy(producers).split('\0').any(|it| it.contains(name));
    let symbols = || file.symbols().chain(file.dynamic_symbols());
    let has_shadow_stack = symbols().any(|symbol| symbol.name() == Ok("llvm_gc_root_chain"));
    if has_shadow_stack || binary.has_frame_tables() {
        return;
    }

    // A program may hold the runtime, but a library or an object that defines these is the runtime.
    let is_program =
        file.kind() == ObjectKind::Executable || file.section_by_name(".interp").is_some();
    let mut uses =
        symbols().filter(|it| is_program || it.is_undefined()).filter_map(|it| it.name().ok());
    let collects = uses.any(|name| COLLECTING_FUNCTIONS.iter().any(|it| name.starts_with(it)));
    let sources: Vec<_> = file
        .symbols()
        .filter(|it| it.kind() == SymbolKind::File)
        .filter_map(|it| it.name().ok())
        .collect();
    let from_ir = sources.iter().find(|name| name.ends_with(".ll") || name.ends_with(".bc"));

    if binary.image.is_object() {
        if let (true, Some(source)) = (collects, from_ir) {
            report.add(&NOT_REWRITTEN, || {
                Finding::new(format!(
                    "it was compiled from {source} and uses the heap, but has no stack maps"
                ))
            });
        }
    } else if let Some(source) = from_ir {
        report.add(&DROPPED, || {
            Finding::new(format!("it holds code from {source}, but no stack maps"))
        });
    } else if collects
        && (sources.is_empty() || is_by("clang") || !sources.iter().all(|it| is_foreign_source(it)))
    {
        report.add(&DROPPED, || {
            Finding::new("it uses the collector and may hold code from LLVM, but has no stack maps")
        });
    }
}

/// Whether gcc, an assembler or rustc would give a unit this name.
fn is_foreign_source(name: &str) -> bool {
    let extensions = [".c", ".cc", ".cpp", ".cxx", ".s", ".S", ".o"];
    name.is_empty() || name.contains("-cgu.") || extensions.iter().any(|it| name.ends_with(it))
}
