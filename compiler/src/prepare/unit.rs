//! Adds the constructor that tells the runtime about this object's stack map and global roots.

use crate::analysis::callee::returns_twice;
use crate::analysis::hidden_references::HiddenReferences;
use crate::analysis::runs::{self, Run};
use crate::llvm::{Builder, Linkage, Module, TailKind, Type, Value};
use crate::{markers, strategy, support};

const ABI_VERSION: i64 = 1;
const HAS_BARRIERS: i64 = 1;
/// Before the program's own constructors, and after its destructors.
const PRIORITY: i64 = 1;

pub fn register(module: &Module, has_plain_references: bool) {
    let roots = global_roots(module, has_plain_references);
    let encode = |&(global, run): &(Value, Run)| {
        let [count, shape] = run.encoded();
        Value::structure(&[
            if global.is_thread_local() {
                Type::pointer().zero()
            } else {
                global.as_plain_pointer()
            },
            count,
            shape,
        ])
    };
    let runs: Vec<_> = roots.iter().map(encode).collect();
    let table =
        module.add_global("rootle.roots", Value::array(run_type(), &runs), Linkage::INTERNAL);
    let symbol = |name, linkage| module.declare_hidden(name, linkage);
    let sections = [
        symbol("__LLVM_StackMaps", Linkage::EXTERNAL),
        symbol("__start_llvm_stackmaps", Linkage::EXTERNAL_WEAK),
        symbol("__stop_llvm_stackmaps", Linkage::EXTERNAL_WEAK),
    ];
    let unit = module.add_global(
        "rootle.unit",
        Value::structure(&unit_fields(sections, table, runs.len())),
        Linkage::INTERNAL,
    );

    let builder = add_to_list(module, "llvm.global_ctors", "rootle.register_unit");
    for (index, &(global, _)) in
        roots.iter().enumerate().filter(|(_, (global, _))| global.is_thread_local())
    {
        let address =
            builder.call(module.intrinsic("llvm.threadlocal.address", &[global.ty()]), &[global]);
        builder
            .store(address, builder.field(table, index as u64 * module.layout().size(run_type())));
    }
    // As a statepoint, this call also ensures that there is a `__LLVM_StackMaps` to refer to.
    support::call(module, &builder, "rootle_register_unit", Type::void(), &[unit, unit])
        .set_tail_kind(TailKind::NoTail);
    builder.ret(None);

    let builder = add_to_list(module, "llvm.global_dtors", "rootle.unregister_unit");
    unregister(module, &builder, unit);
    builder.ret(None);
}

/// Registers, under `key`, a unit with no code and the one run at `run`.
pub fn register_runs(module: &Module, builder: &Builder, key: Value, run: Value) {
    let fields = unit_fields([Type::pointer().zero(); 3], run, 1);
    let ty = Type::structure(&fields.map(Value::ty));
    let unit = markers::new_slot(key.function(), ty);
    builder.store(builder.aggregate(ty, fields), unit);
    support::call(module, builder, "rootle_register_unit", Type::void(), &[key, unit]);
}

pub fn unregister(module: &Module, builder: &Builder, key: Value) {
    support::call(module, builder, "rootle_unregister_unit", Type::void(), &[key]);
}

/// `rootle_root_run`.
pub fn run_type() -> Type {
    Type::structure(&[Type::pointer(), Type::word(), Type::word()])
}

/// The fields of a `rootle_unit`.
fn unit_fields([map, start, end]: [Value; 3], runs: Value, count: usize) -> [Value; 7] {
    [
        Type::int(32).constant(ABI_VERSION),
        Type::int(32).constant(HAS_BARRIERS),
        map,
        start,
        end,
        runs,
        Value::word(count as u64),
    ]
}

fn global_roots(module: &Module, has_plain_references: bool) -> Vec<(Value, Run)> {
    let (hidden, layout) = (HiddenReferences::new(module), module.layout());
    let chain = shadow_chain(module);
    let mut roots: Vec<_> = chain
        .iter()
        .map(|&chain| {
            (chain, Run { flags: runs::THREAD_LOCAL | runs::SHADOW_CHAIN, ..Run::exact(1) })
        })
        .collect();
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
            hidden.runs(global, ty)
        };
        let locality = if global.is_thread_local() { runs::THREAD_LOCAL } else { 0 };
        if locality != 0 && !runs.is_empty() {
            global.set_initial_exec();
        }
        roots.extend(
            runs.into_iter().map(|run| (global, Run { flags: run.flags | locality, ..run })),
        );
    }
    roots
}

/// LLVM would define one chain for the whole process; each thread needs its own.
fn shadow_chain(module: &Module) -> Option<Value> {
    const NAME: &str = "llvm_gc_root_chain";
    // A `longjmp` to this module may skip the shadow-stack frames of another.
    let uses_chain = |function: Value| {
        function.gc().as_deref() == Some(strategy::SHADOW_STACK)
            || function.calls().into_iter().any(returns_twice)
    };
    if !module.definitions().into_iter().any(uses_chain) {
        return None;
    }
    let chain = module
        .global(NAME)
        .unwrap_or_else(|| module.add_global(NAME, Type::pointer().zero(), Linkage::WEAK));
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
