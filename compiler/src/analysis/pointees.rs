//! Proves that a pointer can point only into certain variables.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::is_entry_point;
use super::pointers::{origin, parameter_index, variable_type};
use crate::llvm::{Opcode, Value, ValueKind};
use crate::markers;

/// A search that meets more pointers than this gives up.
const SEARCH_LIMIT: usize = 256;

type Pointers = Option<Vec<Value>>;

pub struct Pointees {
    whole_program: bool,
    answers: RefCell<FxHashMap<Value, Pointers>>,
    /// For each parameter, and each variable that holds a pointer, all that it may be given.
    given: RefCell<FxHashMap<Value, Pointers>>,
}

impl Pointees {
    pub fn new(whole_program: bool) -> Self {
        Self { whole_program, answers: RefCell::default(), given: RefCell::default() }
    }

    /// The variables, in any function, or `None` if `pointer` may point anywhere else.
    pub fn of(&self, pointer: Value) -> Option<Vec<Value>> {
        let start = origin(pointer);
        self.answers.borrow_mut().entry(start).or_insert_with(|| self.search(start)).clone()
    }

    fn search(&self, start: Value) -> Pointers {
        let (mut pending, mut seen, mut found) = (vec![start], FxHashSet::default(), Vec::new());
        while let Some(pointer) = pending.pop().map(origin) {
            if !seen.insert(pointer) || (pointer != start && pointer.is_zero()) {
                continue;
            }
            if variable_type(pointer).is_some() {
                found.push(pointer);
                continue;
            }
            match pointer.opcode() {
                Opcode::Phi => pending.extend(pointer.operands().take(SEARCH_LIMIT + 1)),
                Opcode::Select => pending.extend(pointer.operands().skip(1)),
                Opcode::Load => pending.extend(self.given_to(pointer.operand(0), stored_in)?),
                _ if pointer.kind() == ValueKind::Argument => {
                    pending.extend(self.given_to(pointer, |it| self.passed_as(it))?)
                }
                _ => return None,
            }
            if seen.len() + pending.len() > SEARCH_LIMIT {
                return None;
            }
        }
        // With only null to start from, its offsets are the address.
        Some(found).filter(|found| !found.is_empty())
    }

    fn given_to(&self, holder: Value, find: impl FnOnce(Value) -> Pointers) -> Pointers {
        let few = |mut pointers: Vec<Value>| {
            let mut seen = FxHashSet::default();
            pointers.retain(|&pointer| seen.insert(origin(pointer)));
            (pointers.len() <= SEARCH_LIMIT).then_some(pointers)
        };
        self.given.borrow_mut().entry(holder).or_insert_with(|| find(holder).and_then(few)).clone()
    }

    fn passed_as(&self, parameter: Value) -> Pointers {
        let (function, index) = (parameter.function(), parameter_index(parameter));
        let has_other_callers = !function.is_exact_definition()
            || function.name() == "main"
            || is_entry_point(function, self.whole_program);
        let calls = (!has_other_callers).then(|| function.callers())?;
        calls.into_iter().map(|call| call.arguments().get(index).copied()).collect()
    }
}

/// All that a variable may hold, if only this module's loads and stores can reach it.
fn stored_in(variable: Value) -> Pointers {
    let mut pointers = match variable.kind() {
        ValueKind::GlobalVariable if variable.linkage().is_local() => vec![variable.initializer()?],
        _ if variable.is(Opcode::Alloca) => Vec::new(),
        _ => return None,
    };
    for user in variable.users() {
        match user.opcode() {
            Opcode::Store if user.operand(0) != variable => pointers.push(user.operand(0)),
            Opcode::Load => {}
            _ if markers::only_marks(user) => {}
            _ => return None,
        }
    }
    Some(pointers)
}
