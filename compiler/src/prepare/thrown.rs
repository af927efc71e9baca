//! Makes the references in a C++ exception roots, from its allocation until it is destroyed.
//!
//! Destructors and handlers may allocate while the exception lies in the C++ runtime's memory. So
//! it is registered as a unit of ambiguous roots, whose one run is kept just after it.

use super::unit;
use crate::analysis::hidden_references::HiddenReferences;
use crate::analysis::runs::{Run, WORD};
use crate::llvm::{Builder, Module, Type, Value};
use crate::support;

pub fn register(module: &Module) {
    let allocations = module.calls_of("__cxa_allocate_exception");
    if allocations.is_empty() {
        return;
    }
    let hidden = HiddenReferences::new(module);
    for exception in
        allocations.into_iter().filter(|&exception| hidden.may_receive_references(exception))
    {
        let Some(bytes) =
            exception.operand(0).integer().map(|bytes| (bytes as u64).next_multiple_of(WORD))
        else {
            continue;
        };
        for user in exception.users() {
            match user.callee_name().as_str() {
                "__cxa_throw" | "__cxa_init_primary_exception" => {
                    user.set_operand(2, destructor(module, user.operand(2), user.function()))
                }
                "__cxa_free_exception" => {
                    unit::unregister(module, &Builder::before(user), exception)
                }
                _ => {}
            }
        }
        exception.set_operand(0, Value::word(bytes + 3 * WORD));
        let builder = Builder::after(exception.with_own_normal_edge());
        let (run, [count, shape]) =
            (builder.field(exception, bytes), Run::ambiguous(bytes).encoded());
        builder.store(builder.aggregate(unit::run_type(), [exception, count, shape]), run);
        unit::register_runs(module, &builder, exception, run);
    }
}

/// A destructor that runs `original`, which may be null, and then unregisters the exception.
fn destructor(module: &Module, original: Value, neighbour: Value) -> Value {
    let signature = Type::function(Type::void(), &[Type::pointer()]);
    let (function, builder) =
        support::new_function(module, "rootle.destroy_exception", signature, Some(neighbour));
    function.set_gc(Some(crate::strategy::STATEPOINTS));
    if !original.is_zero() {
        builder.call_site(signature, original, &function.parameters(), &[], None);
    }
    unit::unregister(module, &builder, function.parameters()[0]);
    builder.ret(None);
    function
}
