//! References that are needed after `setjmp`, or a call like it, has returned again.

use rustc_hash::FxHashSet;

use super::{Body, Report, Rule, stale_values};
use crate::analysis::callee::returns_twice;
use crate::analysis::liveness::Crossings;
use crate::llvm::{Opcode, Predicate, Value};

static RETURNS_TWICE: Rule = Rule::error(
    "returns-twice",
    "no stack map lists the reference between the two returns, so its object may move, die or grow old",
    "keep it in a root, such as a word given to rootle_add_root, and load it after the call; or compile with `rootle cc`",
);

pub fn check(body: &Body, report: &mut Report) {
    for call in body.calls().filter(|&call| returns_twice(call)) {
        let crossings = Crossings::new(body.cfg, |other| other == call);
        let later = blocks_after_second_return(body, call);
        let is_later =
            |user: &Value| body.cfg.number(user.block()).is_some_and(|it| later.contains(&it));
        for value in stale_values::movable_values(body) {
            let mut users = value.users().into_iter().filter(is_later);
            if let Some(user) = users.find(|&user| crossings.between(value, &[user]).is_some()) {
                report.add(&RETURNS_TWICE, || body.crossing("reference", value, call, user));
            }
        }
    }
}

/// The numbers of the blocks that may run then.
fn blocks_after_second_return(body: &Body, call: Value) -> FxHashSet<usize> {
    let block = call.block();
    let tests_result = |test: &Value| {
        call.callee_name().contains("setjmp")
            && test.is(Opcode::ICmp)
            && test.operand(0) == call
            && test.operand(1).is_zero()
    };
    let start = match block.terminator().condition().filter(tests_result).map(Value::predicate) {
        Some(Predicate::Eq) => block.successors()[1],
        Some(Predicate::Ne) => block.successors()[0],
        _ => block,
    };
    let (mut pending, mut found) = (Vec::from_iter(body.cfg.number(start)), FxHashSet::default());
    while let Some(number) = pending.pop() {
        if found.insert(number) {
            pending.extend(&body.cfg.successors[number]);
        }
    }
    found
}
