//! Lets a library have thread-local roots with no static TLS, of which `dlopen` has little to give.
//!
//! The loader then makes each thread's copy on first use, so that is when the runtime is told.

use crate::analysis::runs::Run;
use crate::llvm::{Builder, Linkage, Module, Opcode, Predicate, Type, Value};
use crate::{markers, support};

/// `roots` belong to the unit whose key is `unit`. `constructor` is where it has just been registered.
pub fn register_on_first_use(
    module: &Module,
    unit: Value,
    roots: &[(Value, Run)],
    constructor: &Builder,
) {
    let mut variables: Vec<_> = roots.iter().map(|root| root.0).collect();
    variables.dedup();
    let uses: Vec<_> = variables.into_iter().flat_map(using_instructions).collect();
    let adopt = define_check(module, unit, roots);
    constructor.call(adopt, &[]);
    for user in uses {
        let place = if user.is(Opcode::Phi) { user.function().entry().start() } else { user };
        Builder::before(place).call(adopt, &[]);
    }
}

/// The instructions that use `constant`, perhaps inside another.
fn using_instructions(constant: Value) -> Vec<Value> {
    let through = |user: Value| match user.operation() {
        _ if !user.is_constant() => vec![user],
        Opcode::Other => Vec::new(),
        _ => using_instructions(user),
    };
    constant.users().into_iter().flat_map(through).collect()
}

fn define_check(module: &Module, unit: Value, roots: &[(Value, Run)]) -> Value {
    let is_known =
        module.add_global("rootle.is_thread_known", Type::int(8).zero(), Linkage::INTERNAL);
    is_known.set_thread_local();
    let (signature, neighbour) =
        (Type::function(Type::void(), &[]), module.definitions().first().copied());

    let (register, builder) =
        support::new_function(module, "rootle.register_thread", signature, neighbour);
    register.add_flag("cold");
    let exit = builder.ret(None);
    let (table, builder) = (support::run_type().array(roots.len() as u64), Builder::before(exit));
    let runs = roots.iter().map(|&(variable, run)| {
        let address =
            builder.field(support::thread_address(module, &builder, variable), run.offset);
        let [count, shape] = Run { offset: 0, ..run }.encoded().expect("it has no offset");
        builder.aggregate(support::run_type(), [address, count, shape])
    });
    let slot = markers::new_slot(register, table);
    builder.store(builder.aggregate(table, runs), slot);
    let arguments = [unit, slot, Value::word(roots.len() as u64)];
    support::call_leaf(module, &builder, "rootle_register_thread_roots", Type::void(), &arguments);
    builder.store(Type::int(8).constant(1), support::thread_address(module, &builder, is_known));

    let (check, builder) = support::new_function(module, "rootle.know_thread", signature, None);
    check.always_inline();
    let (first_use, done) = (check.append_block(), check.append_block());
    let flag = builder.load(Type::int(8), support::thread_address(module, &builder, is_known));
    let is_first = builder.compare(Predicate::Eq, flag, flag.ty().zero());
    builder.branch_if(is_first, first_use, done).set_unlikely();
    let builder = Builder::at_end(first_use);
    builder.call(register, &[]);
    builder.branch(done);
    Builder::at_end(done).ret(None);
    check
}
