//! Defines the object's [`Manifest`](crate::Manifest), and the function that hands it over.

use anyhow::{Context, Result, ensure};

use crate::llvm::{Linkage, Module, Opcode, Type, Value};
use crate::lower::constructors;
use crate::manifest::{LOCATED_SECTIONS, MANIFEST_SYMBOL};
use crate::options::Loading;
use crate::strategy::{CONSTRUCTOR, UNIT};
use crate::support;

/// Returns the manifest.
pub fn define(module: &Module, loading: &Loading, thread_locals: &[Value]) -> Result<Value> {
    let (pointer, word) = (Type::pointer(), Type::word());
    let list = |items: &[Value]| {
        let items = Value::array(pointer, &[items, &[pointer.zero()]].concat());
        module.add_global("rootle.list", items, Linkage::PRIVATE)
    };
    let constructors = by_priority(module, "llvm.global_ctors", ".init_array");
    let mut destructors = by_priority(module, "llvm.global_dtors", ".fini_array");
    destructors.reverse();
    let sections = LOCATED_SECTIONS.map(|name| section_start(module, name));
    let registers_unit = constructors.iter().any(|function| function.name() == CONSTRUCTOR);
    let unit = [module.global(UNIT).context("it has no unit")?, Value::word(registers_unit.into())];
    let lists = [&constructors[..], &destructors, thread_locals].map(list);
    let fields = Value::structure(&[&sections[..], &unit, &lists].concat());
    let manifest = module.add_global(MANIFEST_SYMBOL, fields, Linkage::EXTERNAL);
    let Some(name) = &loading.start else { return Ok(manifest) };

    ensure!(
        module.function(name).or(module.global(name)).is_none(),
        "it has a `{name}` already: choose another name for the start function"
    );
    manifest.set_linkage(Linkage::INTERNAL);
    let neighbour = module.definitions().first().copied();
    let (start, builder) =
        support::new_function(module, name, Type::function(Type::void(), &[]), neighbour);
    start.set_linkage(Linkage::EXTERNAL);
    let loader = builder.cast(Opcode::IntToPtr, Value::word(loading.loader), pointer);
    let arguments = [Value::word(loading.ticket), manifest];
    let signature = Type::function(Type::void(), &[word, pointer]);
    builder.call_site(signature, loader, &arguments, &[], None);
    builder.ret(None);
    Ok(manifest)
}

/// The assembler has a symbol for each section, under the section's name.
fn section_start(module: &Module, name: &str) -> Value {
    module.add_assembly(&format!(".pushsection {name}\n.popsection"));
    module.declare_global(name, Type::int(8))
}

/// The functions of one of LLVM's lists, and those that the module puts in `section` itself.
fn by_priority(module: &Module, list: &str, section: &str) -> Vec<Value> {
    let mut entries: Vec<_> = constructors::take(module, list)
        .into_iter()
        .map(|entry| (entry.priority, entry.function))
        .collect();
    for variable in module.globals() {
        let name = variable.section();
        let (Some(suffix), Some(contents)) = (name.strip_prefix(section), variable.initializer())
        else {
            continue;
        };
        let priority = suffix.trim_start_matches('.').parse();
        let priority = priority.unwrap_or(constructors::DEFAULT_PRIORITY);
        let functions = match contents.ty().is_aggregate() {
            true => contents.operands().collect(),
            false => vec![contents],
        };
        let functions =
            functions.into_iter().filter(|it| it.ty() == Type::pointer() && !it.is_zero());
        entries.extend(functions.map(|function| (priority, function)));
        variable.set_section("");
    }
    entries.sort_by_key(|entry| entry.0);
    entries.into_iter().map(|entry| entry.1).collect()
}
