//! Global variables that hold references, of which the collector is never told.

use super::{Report, Rule, Subject, named};
use crate::analysis::pointers::derivations;
use crate::llvm::{Opcode, Value};

const WHY: &str = "no stack map covers a global, so its object may move or die";
const CURE: &str =
    "pass each such word to rootle_add_root before the first store, or compile with `rootle cc`";

static UNREGISTERED_GLOBAL: Rule = Rule::error("unregistered-global", WHY, CURE);
/// Another module may register it.
static EXPORTED_GLOBAL: Rule = Rule::note("exported-global", WHY, CURE);

pub fn check(subject: &Subject, report: &mut Report) {
    let starts_runtime = subject.module.function("rootle_init").is_some_and(Value::is_used);
    for global in subject.module.globals().into_iter().filter(|global| !global.is_declaration()) {
        if let Some(store) = unreported_store(global) {
            let is_ours = global.linkage().is_local() || starts_runtime;
            report.add(if is_ours { &UNREGISTERED_GLOBAL } else { &EXPORTED_GLOBAL }, || {
                let what = format!(
                    "{} is given a reference, and this module never makes it a root",
                    named("global", global)
                );
                subject.finding(store, what, &[store])
            });
        }
    }
}

/// A store of a reference in `global`, unless its address goes somewhere that may register it.
fn unreported_store(global: Value) -> Option<Value> {
    let is_local_copy = |user: &Value| user.callee_name().starts_with("llvm.threadlocal.address");
    let copies = global.users().into_iter().filter(is_local_copy).chain([global]);
    let mut found = None;
    for address in copies.flat_map(derivations) {
        for user in address.users() {
            match user.memory_access() {
                Some((at, value)) if at == address => {
                    let is_reference =
                        value != user && value.ty().holds_references() && !value.is_constant();
                    found = is_reference.then_some(user).or(found);
                }
                _ if user.operation() == Opcode::Gep || is_local_copy(&user) => {}
                _ => return None,
            }
        }
    }
    found
}
