//! The checks on LLVM IR, before or after `rewrite-statepoints-for-gc`.

mod allocation;
mod barriers;
mod calls;
mod casts;
mod ended_pins;
mod globals;
mod missed_safepoints;
mod outside_stores;
mod report;
mod rewrite;
mod rule;
mod second_returns;
mod stack_variables;
mod stale_values;

use self::calls::Calls;
pub use self::report::{Finding, Report, Summary};
pub use self::rule::Rule;
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::provenance::Provenance;
use crate::error::Error;
use crate::isolation;
use crate::llvm::{Llvm, Module, Value, ValueKind};
use crate::prepare::{statepoints, undeclared_words};
use crate::refusal::Refusal;

/// IR shows this, and so does an object.
pub static NOT_REWRITTEN: Rule = Rule::error(
    "not-rewritten",
    "llc, clang and LTO never run rewrite-statepoints-for-gc, so no root is reported",
    "compile the IR with `rootle cc`, or run `opt -passes='default<O2>,rewrite-statepoints-for-gc'` before llc",
);

static UNDECLARED_WORD: Rule = Rule::error(
    "undeclared-word",
    "the collector takes that word for data, so the object that it refers to may move or die",
    "set the word's bit in ref_words; past word 63, use rootle_alloc_array or a layout",
);

/// The strategies that `rewrite-statepoints-for-gc` acts on.
const STATEPOINT_STRATEGIES: [&str; 2] = ["statepoint-example", "coreclr"];

/// A module, with what every check asks about it.
struct Subject<'a> {
    module: &'a Module,
    calls: Calls,
    file: &'a str,
    /// Empty for bitcode.
    text: &'a str,
}

/// A function that is to have a stack map.
struct Body<'a> {
    subject: &'a Subject<'a>,
    function: Value,
    cfg: &'a Cfg,
    instructions: Vec<Value>,
    /// Its safepoints.
    crossings: Crossings<'a>,
}

/// Checks the text or bitcode in `bytes`, which were read from `file`.
pub fn check_ir(llvm: &Llvm, bytes: &[u8], file: &str) -> Result<Summary, Error> {
    llvm.load()?;
    let remains = isolation::run(bytes.len(), |journal| {
        let checked = Module::parse_valid(bytes, file).and_then(|module| {
            let mut report = Report::new(file);
            check(&module, file, bytes, &mut report)?;
            Ok(report.summary())
        });
        journal.write(&checked.map_err(Error::from));
    })?;
    let crashed = || format!("LLVM crashed on {file}\n{}", remains.printed);
    remains.last.unwrap_or_else(|| Err(Error::Failed(crashed())))
}

fn check(module: &Module, file: &str, bytes: &[u8], report: &mut Report) -> anyhow::Result<()> {
    let text = str::from_utf8(bytes).unwrap_or_default();
    let subject = Subject { module, calls: Calls::new(module), file, text };
    // `rootle cc` pins casts, lists variables and spills roots in ways that its IR no longer shows.
    let is_from_rootle_cc = module.global("rootle.unit").is_some();
    if !is_from_rootle_cc {
        rewrite::check_module(&subject, report);
        rewrite::check_strategies(&subject, report);
        allocation::check_declarations(&subject, report);
        globals::check(&subject, report);
    }
    subject.for_each_body(|body| {
        rewrite::check_function(body, report);
        missed_safepoints::check(body, report);
        stale_values::check(body, report);
        if !is_from_rootle_cc {
            allocation::check_cursor(body, report);
            casts::check(body, report);
            stack_variables::check(body, report);
        }
    });
    if !is_from_rootle_cc {
        statepoints::undo(module)?;
        check_across_calls(&subject, report);
    }
    Ok(())
}

/// These follow values through calls, so they need statepoints and their relocations undone.
fn check_across_calls(subject: &Subject, report: &mut Report) {
    let module = subject.module;
    outside_stores::check(subject, report);
    for mistake in undeclared_words::find(module) {
        report.add(&UNDECLARED_WORD, || {
            subject.finding(mistake.store, mistake.problem, &[mistake.store])
        });
    }
    let provenance = barriers::are_promised(module).then(|| Provenance::new(module, false));
    subject.for_each_body(|body| {
        second_returns::check(body, report);
        ended_pins::check(body, report);
        if let Some(provenance) = &provenance {
            barriers::check(body, provenance, report);
        }
    });
}

fn uses_statepoints(function: Value) -> bool {
    function.gc().is_some_and(|strategy| STATEPOINT_STRATEGIES.contains(&strategy.as_str()))
}

impl Subject<'_> {
    fn for_each_body(&self, mut check: impl FnMut(&Body)) {
        for function in self.module.definitions().into_iter().filter(|&it| uses_statepoints(it)) {
            check(&Body::new(self, function, &Cfg::new(function)));
        }
    }

    /// A finding at `instruction`, which shows the `involved` values.
    fn finding(&self, instruction: Value, what: impl Into<String>, involved: &[Value]) -> Finding {
        let mut place = Refusal::new(instruction, "", "");
        place.locate_in_text(self.file, self.text);
        Finding {
            what: what.into(),
            function: Some(place.function),
            source: place.position,
            excerpts: involved.iter().map(|&value| calls::excerpt(value)).collect(),
        }
    }
}

impl<'a> Body<'a> {
    fn new(subject: &'a Subject, function: Value, cfg: &'a Cfg) -> Self {
        let crossings = Crossings::new(cfg, |call| subject.calls.is_safepoint(call));
        Self { subject, function, cfg, instructions: cfg.instructions(), crossings }
    }

    fn calls(&self) -> impl Iterator<Item = Value> {
        self.instructions.iter().copied().filter(|instruction| instruction.is_call())
    }

    fn is_safepoint(&self, instruction: Value) -> bool {
        self.subject.calls.is_safepoint(instruction)
    }

    /// `value` was made before `safepoint`, and `user` needs it afterwards.
    fn crossing(&self, noun: &str, value: Value, safepoint: Value, user: Value) -> Finding {
        let what = format!("{} is held across {}", named(noun, value), calls::describe(safepoint));
        self.subject.finding(user, what, &[value, safepoint, user])
    }
}

/// "the reference %list", or "a reference" if it has no name.
fn named(noun: &str, value: Value) -> String {
    let sigil = if value.kind() == ValueKind::GlobalVariable { '@' } else { '%' };
    match value.name().as_str() {
        "" if noun.starts_with(['a', 'i']) => format!("an {noun}"),
        "" => format!("a {noun}"),
        name => format!("the {noun} {sigil}{name}"),
    }
}
