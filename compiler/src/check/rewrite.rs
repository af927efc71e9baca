//! Whether `rewrite-statepoints-for-gc` has run, can run, and leaves frames that can be stepped.

use super::{Body, Finding, Report, Rule, Subject, calls, stale_values, uses_statepoints};
use crate::analysis::cfg::Cfg;
use crate::check::NOT_REWRITTEN;
use crate::llvm::{Opcode, TailKind, Type, Value, ValueKind};

static NO_STRATEGY: Rule = Rule::error(
    "no-strategy",
    "the rewrite skips the function, so its frame has no stack map and its references are not relocated",
    "give it `gc \"statepoint-example\"`",
);

static MISSING_UWTABLE: Rule = Rule::error(
    "missing-uwtable",
    "llc writes no CFI for it, so a collection under any of its calls ends the process",
    "give every function the `uwtable` attribute, since -O2 infers `nounwind`",
);

static UNREWRITABLE_CALL: Rule = Rule::error(
    "unrewritable-call",
    "no statepoint can wrap such a call, so the rewrite crashes or makes invalid IR",
    "mark the call \"gc-leaf-function\"; if a variadic callee can collect, call it through a function of fixed signature",
);

static TYPED_LANDING_PAD: Rule = Rule::error(
    "typed-landing-pad",
    "references are relocated through the pad's token, so the rewrite makes invalid IR",
    "give the pad the type `token` and fetch the exception from the personality, or compile with `rootle cc`",
);

static DROPPED_BUNDLE: Rule = Rule::error(
    "dropped-bundle",
    "the rewrite replaces the bundle with its own, so what it lists is not reported",
    "list stack variables as root runs in a \"deopt\" bundle, or compile with `rootle cc`",
);

pub fn check_module(subject: &Subject, report: &mut Report) {
    if subject.calls.is_rewritten {
        return;
    }
    let is_managed = |function: &Value| {
        let has_references = || {
            let mut values = function.parameters().into_iter().chain(function.instructions());
            values.any(|value| value.ty().holds_references())
        };
        uses_statepoints(*function) || (function.gc().is_none() && has_references())
    };
    let functions = subject.module.definitions().into_iter().filter(is_managed);
    if let Some(call) = functions.flat_map(Value::calls).find(|&it| subject.calls.is_safepoint(it))
    {
        report.add(&NOT_REWRITTEN, || {
            let what = format!(
                "the module was never rewritten: {} is no statepoint",
                calls::describe(call)
            );
            subject.finding(call, what, &[call])
        });
    }
}

/// A function without a strategy is foreign code, which may pass references on but not keep them.
pub fn check_strategies(subject: &Subject, report: &mut Report) {
    for function in subject.module.definitions().into_iter().filter(|&it| !uses_statepoints(it)) {
        let cfg = Cfg::new(function);
        let body = Body::new(subject, function, &cfg);
        match function.gc().as_deref() {
            Some("shadow-stack" | "ocaml" | "erlang") => {}
            Some(strategy) => report.add(&NO_STRATEGY, || {
                about_function(
                    &body,
                    format!("Rootle cannot read the tables of the strategy \"{strategy}\""),
                )
            }),
            None => {
                if let Some((value, safepoint, user)) = stale_values::find(&body).next() {
                    report.add(&NO_STRATEGY, || {
                        let mut finding = body.crossing("reference", value, safepoint, user);
                        finding.what += ", and the function has no `gc` strategy";
                        finding
                    });
                }
            }
        }
        check_unwind_table(&body, report);
    }
}

pub fn check_function(body: &Body, report: &mut Report) {
    check_unwind_table(body, report);
    let subject = body.subject;
    for call in body.calls().filter(|&call| !call.is_statepoint()) {
        if call.bundles().iter().any(|bundle| bundle.tag == "gc-live") {
            let what = "an ordinary call has a \"gc-live\" bundle";
            report.add(&DROPPED_BUNDLE, || subject.finding(call, what, &[call]));
        }
        if subject.calls.is_rewritten || !subject.calls.would_be_rewritten(call) {
            continue;
        }
        if let Some(kind) = unrewritable_kind(call) {
            let what = format!("{kind} is not marked as a leaf");
            report.add(&UNREWRITABLE_CALL, || subject.finding(call, what, &[call]));
        }
        if let Some(pad) = landing_pad(call).filter(|pad| pad.ty() != Type::token()) {
            let what =
                format!("{} unwinds to a landing pad that is not a token", calls::describe(call));
            report.add(&TYPED_LANDING_PAD, || subject.finding(pad, what, &[pad]));
        }
    }
}

fn check_unwind_table(body: &Body, report: &mut Report) {
    let function = body.function;
    let has_cfi = function.has_flag("uwtable")
        || !function.has_flag("nounwind")
        || function.personality().is_some();
    if !has_cfi && body.calls().any(|call| body.is_safepoint(call)) {
        report.add(&MISSING_UWTABLE, || {
            about_function(body, "it is `nounwind`, and has no `uwtable`")
        });
    }
}

fn unrewritable_kind(call: Value) -> Option<&'static str> {
    if call.callee().kind() == ValueKind::InlineAssembly {
        Some("inline assembly")
    } else if call.tail_kind() == TailKind::MustTail {
        Some("a `musttail` call")
    } else {
        (call.signature().is_variadic() && call.ty() != Type::void())
            .then_some("a variadic call with a result")
    }
}

fn landing_pad(call: Value) -> Option<Value> {
    let block = call.is(Opcode::Invoke).then(|| call.block().successors()[1])?;
    block.instructions().into_iter().find(|pad| pad.is(Opcode::LandingPad))
}

fn about_function(body: &Body, what: impl Into<String>) -> Finding {
    body.subject.finding(body.function.entry().terminator(), what, &[])
}
