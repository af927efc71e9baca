//! Defines what the C library leaves to each linked file: `__dso_handle`, and the functions that
//! pass it on. By that handle, `__cxa_finalize` finds what a module has registered.

use crate::llvm::{Module, Type, Value};
use crate::support;

/// Each function, how many of its arguments it passes on, the nulls that follow them, and to whom.
const FORWARDERS: [(&str, usize, usize, &str); 3] = [
    ("atexit", 1, 1, "__cxa_atexit"),
    ("at_quick_exit", 1, 0, "__cxa_at_quick_exit"),
    ("pthread_atfork", 3, 0, "__register_atfork"),
];

pub fn define(module: &Module, handle: Value) {
    if let Some(declared) = module.global("__dso_handle").filter(|it| it.is_declaration()) {
        declared.replace_uses_with(handle.constant_cast(declared.ty()));
        declared.delete_global();
    }
    let (int, pointer) = (Type::int(32), Type::pointer());
    for (name, count, nulls, callee) in FORWARDERS {
        let Some(declared) = module.function(name).filter(|it| it.is_declaration()) else {
            continue;
        };
        let signature = Type::function(int, &vec![pointer; count]);
        let (function, builder) =
            support::new_function(module, &format!("rootle.{name}"), signature, None);
        declared.replace_uses_with(function);
        let arguments = [function.parameters(), vec![pointer.zero(); nulls], vec![handle]].concat();
        builder.ret(Some(support::call_leaf(module, &builder, callee, int, &arguments)));
    }
}
