//! Proves that an object is only lent: nothing keeps it, or learns its address, past its last use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::addresses::reads_only_tags;
use crate::analysis::callee::Callee;
use crate::llvm::{Opcode, Place, Value};
use crate::{markers, strategy};

/// Where a pointer goes within its own function.
#[derive(Default)]
pub struct Loan {
    /// The pointer, and all that are made from it.
    pub pointers: Vec<Value>,
    /// The parameters that it is passed as, each with the call.
    pub borrowers: Vec<(Value, Value)>,
    /// An instruction that may keep it.
    pub keeper: Option<Value>,
}

impl Loan {
    /// Each use that is looked at takes one from `budget`. When that runs out, the use counts as keeping it.
    pub fn of(pointer: Value, budget: &mut usize) -> Self {
        let mut loan = Self { pointers: vec![pointer], ..Self::default() };
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(&pointer) = loan.pointers.get(next) {
            next += 1;
            for user in pointer.users() {
                *budget = budget.saturating_sub(1);
                if passes_on(user) && *budget > 0 {
                    loan.pointers.extend(seen.insert(user).then_some(user));
                } else if *budget == 0 || !(is_harmless(user, pointer) || loan.lend(user, pointer))
                {
                    return Self { keeper: Some(user), ..loan };
                }
            }
        }
        loan
    }

    /// Whether `call` passes `pointer` only as parameters whose uses can be seen.
    fn lend(&mut self, call: Value, pointer: Value) -> bool {
        let Some(Callee::Defined(callee)) = call.is_call().then(|| Callee::of(call)) else {
            return false;
        };
        let is_plain = callee.value_type() == call.signature()
            && !call.signature().is_variadic()
            && call.bundles().is_empty()
            && strategy::uses_statepoints(callee);
        let passed = call.arguments().into_iter().zip(callee.parameters()).enumerate();
        let mut passed = passed.filter(|(_, (argument, _))| *argument == pointer);
        is_plain
            && passed.all(|(index, (_, parameter))| {
                self.borrowers.push((parameter, call));
                call.call_attribute(Place::Parameter(index), "byval").is_none()
            })
    }
}

fn passes_on(user: Value) -> bool {
    user.ty().is_reference()
        && (matches!(user.opcode(), Opcode::Gep | Opcode::Phi | Opcode::Select | Opcode::Freeze)
            || user.callee_name().starts_with("llvm.ptrmask"))
}

fn is_harmless(user: Value, pointer: Value) -> bool {
    let name = user.callee_name();
    match user.opcode() {
        Opcode::ICmp => true,
        // What is volatile is meant to be seen.
        Opcode::Load => !user.is_volatile(),
        Opcode::Store => user.operand(0) != pointer && !user.is_volatile(),
        Opcode::AtomicRmw | Opcode::CmpXchg => user.operands().skip(1).all(|it| it != pointer),
        Opcode::PtrToInt => user.users().into_iter().all(reads_only_tags),
        _ => {
            markers::is_hold(user)
                || markers::is_copy(user)
                || ["llvm.memset.p", "llvm.memcpy.p", "llvm.memmove.p"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
        }
    }
}

/// Which parameters only borrow what they are given.
pub struct Borrowers {
    keeps: FxHashMap<Value, bool>,
}

impl Borrowers {
    pub fn new() -> Self {
        Self { keeps: FxHashMap::default() }
    }

    pub fn only_borrows(&mut self, parameter: Value) -> bool {
        let (mut pending, mut keeping) = (vec![parameter], Vec::new());
        let mut lenders = FxHashMap::<Value, Vec<Value>>::default();
        while let Some(next) = pending.pop() {
            if let Some(&keeps) = self.keeps.get(&next) {
                keeping.extend(keeps.then_some(next));
                continue;
            }
            self.keeps.insert(next, false);
            let loan = Loan::of(next, &mut MOST_USES.clone());
            if loan.keeper.is_some() {
                keeping.push(next);
                continue;
            }
            for (borrower, _) in loan.borrowers {
                lenders.entry(borrower).or_default().push(next);
                pending.push(borrower);
            }
        }
        while let Some(keeper) = keeping.pop() {
            self.keeps.insert(keeper, true);
            keeping.extend(lenders.remove(&keeper).into_iter().flatten());
        }
        !self.keeps[&parameter]
    }
}

/// A parameter is followed through this many uses.
const MOST_USES: usize = 1000;
