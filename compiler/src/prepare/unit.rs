//! Adds the constructor that tells the runtime about this object's stack map and global roots.

use anyhow::Result;
use rootle_contract::run::{SHADOW_CHAIN, THREAD_LOCAL};
use rootle_contract::unit::{
    BARRIERS_SERVE_MARKING, HAS_BARRIERS, NOTES_ENDS, NUMBERS_HAVE_BARRIERS, REGISTER_SYMBOL,
    SECTION, UNREGISTER_SYMBOL,
};
use rootle_contract::{ABI_VERSION, stack_maps};

use super::{ambiguous_words, attributes, thread_locals};
use crate::analysis::callee::has_second_return;
use crate::analysis::hidden_references::HiddenReferences;
use crate::analysis::provenance::Provenance;
use crate::analysis::runs::Run;
use crate::job::Job;
use crate::llvm::{Builder, Linkage, Module, TailKind, Type, Value};
use crate::strategy::{self, CHAIN, UNIT};
use crate::support::{self, ROOT_TABLE, run_type};

/// Before the program's own constructors, and after its destructors.
const PRIORITY: i64 = 1;

pub fn register(job: &Job) -> Result<()> {
    let module = job.module;
    // Only an executable is sure to find room in static TLS.
    let is_in_executable = job.options.beside_runtime || module.has_flag("PIE Level");
    let (lazy, roots): (Vec<_>, Vec<_>) = global_roots(job).into_iter().partition(|(global, _)| {
        global.is_thread_local()
            && match job.options.loading {
                Some(_) => global.name() != CHAIN,
                None => !global.has_static_tls() && !is_in_executable,
            }
    });
    let encode = |&(global, run): &(Value, Run)| {
        let (address, flags) = if global.is_thread_local() {
            global.set_initial_exec();
            (Type::pointer().zero(), run.flags | THREAD_LOCAL)
        } else {
            (global.as_plain_pointer().constant_field(run.offset), run.flags)
        };
        let [count, shape] = Run { offset: 0, flags, ..run }.encoded().expect("it has no offset");
        Value::structure(&[address, count, shape])
    };
    let runs: Vec<_> = roots.iter().map(encode).collect();
    let table = module.add_global(ROOT_TABLE, Value::array(run_type(), &runs), Linkage::INTERNAL);
    let numbers =
        if ambiguous_words::numbers_have_barriers(module) { NUMBERS_HAVE_BARRIERS } else { 0 };
    // References that are plain pointers cannot be told from others.
    let ends = if attributes::has_plain_references(module) { 0 } else { NOTES_ENDS };
    let fields = [
        Type::int(32).constant(ABI_VERSION.into()),
        Type::int(32).constant((HAS_BARRIERS | BARRIERS_SERVE_MARKING | numbers | ends).into()),
        module.declare_hidden(stack_maps::MAP_SYMBOL, Linkage::EXTERNAL),
        module.declare_hidden(stack_maps::START_SYMBOL, Linkage::EXTERNAL_WEAK),
        module.declare_hidden(stack_maps::STOP_SYMBOL, Linkage::EXTERNAL_WEAK),
        table,
        Value::word(runs.len() as u64),
    ];
    let unit = module.add_global(UNIT, Value::structure(&fields), Linkage::INTERNAL);
    if job.options.loading.is_some() {
        // A JIT makes both calls itself, since each function takes a while to compile. It cannot
        // know the addresses of thread-local roots.
        unit.set_linkage(Linkage::EXTERNAL);
        if lazy.is_empty() && !roots.iter().any(|root| root.0.is_thread_local()) {
            return Ok(());
        }
    } else {
        unit.set_section(SECTION);
        unit.set_alignment(8);
    }

    let builder = add_to_list(module, "llvm.global_ctors", strategy::CONSTRUCTOR);
    for (index, &(global, run)) in (0..).zip(&roots).filter(|(_, root)| root.0.is_thread_local()) {
        let address = builder.field(support::thread_address(module, &builder, global), run.offset);
        builder.store(address, builder.field(table, index * module.layout().size(run_type())));
    }
    // As a statepoint, this call also ensures that there is a stack map to refer to.
    support::call(module, &builder, REGISTER_SYMBOL, Type::void(), &[unit, unit])
        .set_tail_kind(TailKind::NoTail);
    let exit = builder.ret(None);
    if !lazy.is_empty() {
        thread_locals::register_on_first_use(module, unit, &lazy, &Builder::before(exit));
    }

    if job.options.loading.is_none() {
        let builder = add_to_list(module, "llvm.global_dtors", "rootle.unregister_unit");
        support::call(module, &builder, UNREGISTER_SYMBOL, Type::void(), &[unit]);
        builder.ret(None);
    }
    Ok(())
}

fn global_roots(job: &Job) -> Vec<(Value, Run)> {
    let (module, layout) = (job.module, job.module.layout());
    let hidden = HiddenReferences::new(module, &Provenance::new(module, job.options.whole_program));
    let (chain, has_plain_references) =
        (shadow_chain(module), attributes::has_plain_references(module));
    let mut roots: Vec<_> =
        chain.iter().map(|&chain| (chain, Run { flags: SHADOW_CHAIN, ..Run::exact(1) })).collect();
    for global in module.globals() {
        let ty = global.value_type();
        // A variable that foreign code defines is a root too, if managed code uses it.
        let may_be_absent = global.is_declaration()
            && (!global.is_used() || global.linkage() == Linkage::EXTERNAL_WEAK);
        if global.is_read_only()
            || may_be_absent
            || !ty.is_sized()
            || global.linkage() == Linkage::APPENDING
            || Some(global) == chain
        {
            continue;
        }
        let is_plain = has_plain_references
            && !global.is_declaration()
            && ty.contains(&|part| part == Type::pointer());
        let is_registered =
            || global.users().iter().any(|user| user.callee_name() == "rootle_add_root");
        let runs = if is_plain && !is_registered() {
            vec![Run::ambiguous(layout.size(ty))]
        } else {
            hidden.ambiguity(global, ty).runs(ty, layout)
        };
        roots.extend(runs.into_iter().map(|run| (global, run)));
    }
    roots
}

/// LLVM would define one chain for the whole process; each thread needs its own.
fn shadow_chain(module: &Module) -> Option<Value> {
    // A `longjmp` to this module may skip the shadow-stack frames of another.
    let uses_chain = |function: Value| {
        function.gc().as_deref() == Some(strategy::SHADOW_STACK) || has_second_return(function)
    };
    if !module.definitions().into_iter().any(uses_chain) {
        return None;
    }
    let chain = module
        .global(CHAIN)
        .unwrap_or_else(|| module.add_global(CHAIN, Type::pointer().zero(), Linkage::WEAK));
    chain.set_initializer(chain.value_type().zero());
    chain.set_linkage(Linkage::WEAK);
    chain.set_initial_exec();
    Some(chain)
}

/// Starts a function, and appends it to the module's constructors or destructors.
fn add_to_list(module: &Module, list: &str, name: &str) -> Builder {
    let (function, builder) = support::new_function(
        module,
        name,
        Type::function(Type::void(), &[]),
        module.definitions().first().copied(),
    );
    function.set_gc(Some(strategy::STATEPOINTS));
    let entry =
        Value::structure(&[Type::int(32).constant(PRIORITY), function, Type::pointer().zero()]);
    let mut entries = vec![entry];
    if let Some(old) = module.global(list) {
        entries.extend(
            (0..old.value_type().length() as usize)
                .filter_map(|index| old.initializer()?.member(index)),
        );
        old.delete_global();
    }
    // Frontends may name the type of an entry, and an array has only one.
    let entries: Vec<_> = entries
        .iter()
        .map(|entry| {
            Value::structure(&(0..3).filter_map(|index| entry.member(index)).collect::<Vec<_>>())
        })
        .collect();
    module.add_global(list, Value::array(entry.ty(), &entries), Linkage::APPENDING);
    builder
}
