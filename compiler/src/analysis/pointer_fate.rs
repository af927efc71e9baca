//! Follows a plain pointer into the heap, to learn for how long its object must stay pinned.

use rustc_hash::{FxHashMap, FxHashSet};

use super::callee::{Callee, only_borrows};
use super::flow::{Flow, flow};
use super::library::{self, Borrowing};
use super::pointees::Pointees;
use super::writes;
use crate::llvm::{Opcode, TailKind, Type, TypeKind, Value};
use crate::markers;

/// A pointer with more uses than this is taken to be kept.
const SEARCH_LIMIT: usize = 4096;

/// Where a plain pointer goes.
#[derive(Default)]
pub struct Fate {
    /// It may reach code or memory that is not followed, and be in use there at any later time.
    pub is_kept: bool,
    /// Its own function may return it.
    pub may_be_returned: bool,
    /// A `ret` of its own function that surely can.
    pub exit: Option<Value>,
    pub tail_call: Option<Value>,
    /// The phis of its own function that it reaches directly.
    pub phis: Vec<Value>,
    /// The local variables that are given it.
    pub variables: Vec<Value>,
    /// The values that take it out of those variables again.
    pub reloads: Vec<Value>,
}

/// How a value is related to the pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// It is computed from the pointer.
    Derived,
    /// It is the result of unknown code that was given the pointer.
    Guessed,
    /// It was read from a variable that holds the pointer, so it may be that, or lead to it.
    Reloaded,
    /// It points into such a variable.
    Holder,
}

struct Search<'a> {
    function: Value,
    pointees: &'a Pointees,
    fate: Fate,
    pending: Vec<(Value, Role)>,
    seen: FxHashSet<(Value, Role)>,
    /// The calls by which the pointer has entered each function, and the ways in which it leaves.
    visits: FxHashMap<Value, (Vec<Value>, Vec<Role>)>,
}

impl Fate {
    pub fn of(pointer: Value, pointees: &Pointees) -> Self {
        let mut search = Search {
            function: pointer.function(),
            pointees,
            fate: Self::default(),
            pending: vec![(pointer, Role::Derived)],
            seen: FxHashSet::default(),
            visits: FxHashMap::default(),
        };
        let mut steps = 0;
        while let Some((value, role)) = search.pending.pop() {
            for user in value.users() {
                search.follow(value, role, user);
                steps += 1;
            }
            if steps > SEARCH_LIMIT {
                return Self { is_kept: true, may_be_returned: true, ..search.fate };
            }
        }
        search.fate
    }
}

impl Search<'_> {
    fn reach(&mut self, value: Value, role: Role) {
        if !self.seen.insert((value, role)) {
            return;
        }
        self.pending.push((value, role));
        match (role, value.opcode()) {
            (Role::Reloaded, Opcode::Load | Opcode::Phi | Opcode::Call | Opcode::Invoke) => {
                self.fate.reloads.push(value)
            }
            (Role::Derived | Role::Guessed, Opcode::Phi) if value.function() == self.function => {
                self.fate.phis.push(value)
            }
            _ => {}
        }
    }

    fn follow(&mut self, value: Value, role: Role, user: Value) {
        let leads_to_it = matches!(role, Role::Holder | Role::Reloaded);
        match user.opcode() {
            Opcode::Load if leads_to_it && may_be_pointer(user.ty()) => {
                self.reach(user, Role::Reloaded)
            }
            Opcode::Load | Opcode::ICmp => {}
            Opcode::Store if user.operand(0) == value => self.store_at(user.operand(1)),
            Opcode::Store => {}
            Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.fate.is_kept |= leads_to_it || user.operand(0) != value
            }
            Opcode::Return => self.leave(user, role),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                let arguments = user.arguments().into_iter().enumerate();
                for (index, _) in arguments.filter(|&(_, argument)| argument == value) {
                    self.pass(user, index, role);
                }
            }
            // The program now answers for the integer, but may make a pointer of it again.
            Opcode::PtrToInt | Opcode::PtrToAddr if role == Role::Derived => {
                self.reach(user, Role::Guessed)
            }
            // Unless the member holds all of the pointers, it may hold only others.
            Opcode::ExtractValue if role == Role::Derived => match pointers_in(user.ty()) {
                0 => {}
                count if count == pointers_in(value.ty()) => self.reach(user, role),
                _ => self.reach(user, Role::Guessed),
            },
            Opcode::Sub if user.operand(1).is(Opcode::PtrToInt) => {}
            Opcode::Add | Opcode::Sub => self.reach(user, role),
            _ if flow(user, value) != Flow::Ends => self.reach(user, role),
            _ => {}
        }
    }

    fn store_at(&mut self, address: Value) {
        let variables = self.pointees.of(address);
        match variables.filter(|variables| variables.iter().all(|it| it.is(Opcode::Alloca))) {
            None => self.fate.is_kept = true,
            Some(variables) => {
                for variable in variables {
                    if !self.seen.contains(&(variable, Role::Holder)) {
                        self.fate.variables.push(variable);
                        self.reach(variable, Role::Holder);
                    }
                }
            }
        }
    }

    fn leave(&mut self, exit: Value, role: Role) {
        if exit.function() == self.function {
            self.fate.may_be_returned = true;
            self.fate.exit = self.fate.exit.or((role == Role::Derived).then_some(exit));
        }
        let (calls, roles) = self.visits.entry(exit.function()).or_default();
        roles.push(role);
        calls.clone().into_iter().for_each(|call| self.reach(call, role));
    }

    fn pass(&mut self, call: Value, index: usize, role: Role) {
        if call.tail_kind() == TailKind::MustTail && call.function() == self.function {
            self.fate.tail_call = self.fate.tail_call.or((role == Role::Derived).then_some(call));
        }
        let leads_to_it = matches!(role, Role::Holder | Role::Reloaded);
        let body = call.called_function().filter(|callee| {
            callee.is_exact_definition()
                || (!callee.is_declaration() && callee.linkage().is_copied())
        });
        if let Some(&parameter) = body.map(Value::parameters).unwrap_or_default().get(index) {
            let (calls, roles) = self.visits.entry(parameter.function()).or_default();
            calls.push(call);
            roles.clone().into_iter().for_each(|role| self.reach(call, role));
            self.reach(parameter, role);
        } else if let Some(copies) = writes::copies(call).filter(|_| leads_to_it) {
            copies.into_iter().for_each(|copy| self.store_at(copy.address));
        } else if let Some(Borrowing { returned, end }) = library::borrowing(call) {
            let end = end.and_then(|end| call.arguments().get(end).copied());
            end.filter(|end| index == 0 && !end.is_zero()).inspect(|&end| self.store_at(end));
            // `strtok_r` finds its string through its last argument.
            if returned == Some(index) || (returned.is_some() && end.is_some() && leads_to_it) {
                self.reach(call, if leads_to_it { Role::Reloaded } else { role });
                // `strtok` goes on with this string until it is given another.
                self.fate.reloads.extend((call.callee_name() == "strtok").then_some(call));
            }
        } else if !markers::only_marks(call) {
            let is_harmless = Callee::of(call) == Callee::Leaf
                && call
                    .called_function()
                    .is_some_and(|it| it.is_intrinsic() || markers::is_marker(it));
            let is_lent = only_borrows(call, index) || call.callee_name() == "rootle_blocking";
            self.fate.is_kept |= !is_harmless && (leads_to_it || !is_lent);
            if call.ty().contains(&|part| part == Type::pointer()) {
                self.reach(call, if is_harmless { role } else { Role::Guessed });
            }
        }
    }
}

fn pointers_in(ty: Type) -> u64 {
    match ty.kind() {
        TypeKind::Struct => ty.fields().into_iter().map(pointers_in).sum(),
        TypeKind::Array => ty.length().saturating_mul(pointers_in(ty.element())),
        _ => may_be_pointer(ty).into(),
    }
}

/// Numbers that lie beside a pointer in a variable are not followed.
fn may_be_pointer(ty: Type) -> bool {
    ty.contains(&|part| part == Type::pointer() || part.kind() == TypeKind::Byte)
}
