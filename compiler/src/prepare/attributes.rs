//! Gives each function its `gc` strategy and the attributes that a walk depends on.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::analysis::callee::is_allocation;
use crate::job::{Caution, Job};
use crate::llvm::{Attribute, Module, Opcode, Place, Value};
use crate::remark::Topic;
use crate::strategy::{SHADOW_STACK, STATEPOINTS};
use crate::support;

pub fn set(job: &Job) -> Result<()> {
    let (module, options) = (job.module, job.options);
    let protections: Vec<_> = options.branch_protection.split('+').collect();
    let protects = |kind| protections.contains(&"standard") || protections.contains(&kind);
    for function in module.definitions() {
        let set = |key, text| function.add_attribute(Place::Function, Attribute::text(key, text));
        support::add_unwind_table(function);
        set("frame-pointer", if options.frame_pointers { "all" } else { "none" });
        // It would skip the passes that put references in registers.
        function.remove_attribute(Place::Function, "optnone");
        if job.cautions.of(function) == Caution::Unoptimised {
            function.leave_unoptimised();
        } else if matches!(options.level, 's' | 'z') {
            function.add_flag("optsize");
            if options.level == 'z' {
                function.add_flag("minsize");
            }
        }
        if protects("pac-ret") && !function.has_flag("sign-return-address") {
            set(
                "sign-return-address",
                if protections.contains(&"leaf") { "all" } else { "non-leaf" },
            );
            set(
                "sign-return-address-key",
                if protections.contains(&"b-key") { "b_key" } else { "a_key" },
            );
        }
        if protects("bti") {
            set("branch-target-enforcement", "");
        }
    }
    Ok(())
}

/// Whether the module types its references as plain pointers, as `llvm.gcroot` frontends do.
pub fn has_plain_references(module: &Module) -> bool {
    let is_plain =
        |call: &Value| is_allocation(*call) && !call.ty().is_reference() && !is_only_cast(*call);
    module.calls_of("rootle_alloc").iter().any(is_plain)
        || module.calls_of("llvm.gcroot").iter().any(|call| {
            call.operand(0).is(Opcode::Alloca)
                && !call.operand(0).allocated_type().holds_references()
        })
}

pub fn choose_strategies(job: &Job) -> Result<()> {
    let (module, has_plain_references) = (job.module, has_plain_references(job.module));
    let with_gcroot: FxHashSet<_> =
        module.calls_of("llvm.gcroot").into_iter().map(Value::function).collect();
    for function in module.definitions() {
        let is_shadow = with_gcroot.contains(&function)
            || function.gc().as_deref() == Some(SHADOW_STACK)
            || (has_plain_references && !handles_references(function));
        if is_shadow {
            let message =
                "the frame is ambiguous, but for its `llvm.gcroot` slots: it uses the shadow stack";
            job.remarks.add(Topic::Ambiguous, function, message);
        }
        let strategy = if is_shadow { SHADOW_STACK } else { STATEPOINTS };
        function.set_gc((!function.has_flag("naked")).then_some(strategy));
    }
    Ok(())
}

/// Whether a plain pointer is used only to make references.
pub fn is_only_cast(pointer: Value) -> bool {
    pointer.users().iter().all(|user| user.is(Opcode::AddrSpaceCast) && user.ty().is_reference())
}

fn handles_references(function: Value) -> bool {
    function
        .parameters()
        .into_iter()
        .chain(function.instructions())
        .any(|value| value.ty().holds_references())
}
