//! Has a call find each thread's copy of a variable, since only the system's loader can make TLS.

use anyhow::{Result, ensure};

use super::uses;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value, ValueKind};
use crate::manifest::THREAD_LOCAL_SUFFIX;
use crate::options::Loading;
use crate::strategy::{CHAIN, LEAF};

/// Of a variable that states none. No type needs more.
const DEFAULT_ALIGNMENT: u32 = 64;

/// Returns the [`ThreadLocal`](crate::ThreadLocal) of each variable that the module defines.
pub fn emulate(module: &Module, loading: &Loading) -> Result<Vec<Value>> {
    for call in module.calls_of("llvm.threadlocal.address") {
        if !is_of_runtime(call.operand(0)) {
            call.replace_with(call.operand(0));
        }
    }
    let mut defined = Vec::new();
    for variable in module.globals().into_iter().filter(|variable| variable.is_thread_local()) {
        if is_of_runtime(variable) {
            if !variable.has_static_tls() {
                variable.set_initial_exec();
            }
            continue;
        }
        let is_alias = |user: &Value| user.kind() == ValueKind::Other && !user.name().is_empty();
        ensure!(
            !variable.users().iter().any(is_alias),
            "the JIT cannot make an alias of the thread-local variable `{}`: use its own name",
            variable.name()
        );
        let descriptor = describe(module, variable);
        uses::replace(variable, |builder| find_copy(builder, loading, descriptor))?;
        // What is left is `llvm.used`, and constants that nothing uses.
        variable.replace_uses_with(descriptor.constant_cast(variable.ty()));
        variable.delete_global();
        defined.extend((!descriptor.is_declaration()).then_some(descriptor));
    }
    Ok(defined)
}

/// The runtime's variables are in static TLS, and the process writes their offsets into the code.
fn is_of_runtime(variable: Value) -> bool {
    let name = variable.name();
    name == CHAIN || name.starts_with("rootle_") && variable.is_declaration()
}

fn describe(module: &Module, variable: Value) -> Value {
    let name = variable.name() + THREAD_LOCAL_SUFFIX;
    let Some(contents) = variable.initializer() else {
        return module.declare_global(&name, Type::int(8));
    };
    let template = match contents.is_zero() || contents.is_undefined() {
        true => Type::pointer().zero(),
        false => module.add_global("rootle.template", contents, Linkage::PRIVATE),
    };
    let alignment = Some(variable.alignment()).filter(|&bytes| bytes != 0);
    let numbers = [
        0,
        0,
        module.layout().size(variable.value_type()),
        alignment.unwrap_or(DEFAULT_ALIGNMENT).into(),
    ];
    let fields: Vec<_> = numbers.into_iter().map(Value::word).chain([template]).collect();
    let is_shared = !variable.is_exact_definition();
    let linkage = if is_shared { Linkage::WEAK } else { variable.linkage() };
    module.add_global(&name, Value::structure(&fields), linkage)
}

fn find_copy(builder: &Builder, loading: &Loading, descriptor: Value) -> Value {
    let pointer = Type::pointer();
    let function =
        builder.cast(Opcode::IntToPtr, Value::word(loading.thread_local_address), pointer);
    let signature = Type::function(pointer, &[pointer]);
    let call = builder.call_site(signature, function, &[descriptor], &[], None);
    call.add_flag(LEAF);
    call.add_flag("nounwind");
    call
}
