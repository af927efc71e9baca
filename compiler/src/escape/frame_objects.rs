//! Gives an object a place in its function's frame, if it is only lent to the module's own functions,
//! or must stay in memory because it is indexed.

use std::cell::LazyCell;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::lending::{Borrowers, Loan};
use super::life::{End, Life, Positions};
use super::reasons;
use super::shape::{Form, Shape};
use crate::analysis::call_graph::Recursion;
use crate::analysis::callee::{MADE_LATE, is_allocation};
use crate::analysis::pointers::origin_and_offset;
use crate::analysis::runs::WORD;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, TailKind, Type, Value};
use crate::markers;
use crate::remark::Topic;

/// The most bytes of objects in one frame. A stack does not grow, so a function that recurses gets fewer.
const FRAME_BYTES: u64 = 1024;
const RECURSIVE_FRAME_BYTES: u64 = 64;

const TOO_LARGE: &str = "the function is too large to follow it";

/// An object that can live in the frame.
struct Resident {
    allocation: Value,
    shape: Shape,
    loan: Loan,
    /// The instructions before which it is dead.
    ends: Vec<Value>,
}

pub fn place(job: &Job) -> Result<()> {
    let module = job.module;
    let recursion = LazyCell::new(|| Recursion::new(module, job.options.whole_program));
    let mut borrowers = Borrowers::new();
    let seldom = LazyCell::new(|| super::seldom::blocks(module));
    let mut residents = Vec::new();
    let stays = |allocation: Value, reason: &str| {
        if !allocation.has_flag(MADE_LATE) {
            let message = format_args!("the object goes to the heap: {reason}");
            job.remarks.add(Topic::Escapes, allocation, message);
        }
    };
    for function in super::allocating_functions(module) {
        if let Some(reason) = super::obstacle(job, function) {
            let allocations = function.calls().into_iter().filter(|&it| is_allocation(it));
            allocations.for_each(|allocation| stays(allocation, reason));
            continue;
        }
        let positions = Positions::new(function);
        let (mut budget, mut used) = (positions.budget(), 0);
        let room = LazyCell::new(|| {
            let recurses = function.calls().into_iter().any(|call| recursion.includes(call));
            if recurses { RECURSIVE_FRAME_BYTES } else { FRAME_BYTES }
        });
        for allocation in positions.instructions().into_iter().filter(|&it| is_allocation(it)) {
            let resident = Resident::new(allocation, &positions, &mut borrowers, &mut budget);
            let resident = resident.and_then(|resident| {
                if seldom.contains(&allocation.block()) {
                    return Err("it is made too seldom to matter".into());
                }
                let needed = used + resident.shape.words * WORD;
                (needed <= *room).then(|| used = needed).ok_or("the frame has no more room")?;
                Ok(resident)
            });
            match resident {
                Ok(resident) => {
                    job.remarks.add(Topic::Removed, allocation, "the object lives in the frame");
                    residents.push(resident);
                }
                Err(reason) => stays(allocation, &reason),
            }
        }
    }
    residents
        .chunk_by(|a, b| a.allocation.function() == b.allocation.function())
        .for_each(mark_other_calls);
    // The places are all used before any allocation, which may be one of them, goes.
    let references: Vec<_> = residents.iter().map(|resident| resident.move_in(module)).collect();
    let allocations = residents.iter().map(|resident| resident.allocation);
    allocations.clone().zip(references).for_each(|(old, new)| old.replace_uses_with(new));
    Value::discard_all(allocations);
    Ok(())
}

/// Marks the calls in which none of one function's `residents` can be written.
fn mark_other_calls(residents: &[Resident]) {
    let pointers = residents.iter().flat_map(|resident| &resident.loan.pointers);
    let users: FxHashSet<_> = pointers.flat_map(|pointer| pointer.users()).collect();
    for call in residents[0].allocation.function().calls() {
        if !users.contains(&call) && !call.callee().is_intrinsic() {
            call.add_flag(markers::LENDS_NOTHING);
        }
    }
}

impl Resident {
    /// The error says why the object needs the heap.
    fn new(
        allocation: Value,
        positions: &Positions,
        borrowers: &mut Borrowers,
        budget: &mut usize,
    ) -> Result<Self, String> {
        let form = Form::of(allocation)?;
        let loan = Loan::of(allocation, budget);
        let kept = || loan.borrowers.iter().find(|it| !borrowers.only_borrows(it.0)).map(|it| it.1);
        if let Some(keeper) = loan.keeper.or_else(kept) {
            return Err(if *budget == 0 { TOO_LARGE.into() } else { reasons::escape(keeper) });
        }
        if let Some(&(_, call)) = loan.borrowers.iter().find(|it| may_become_jump(it.1)) {
            return Err(format!("it is passed by a tail call{}", reasons::on_line(call)));
        }
        let shape = form.shape().ok_or("its layout is known only at run time")?;
        let home = positions.of(allocation).expect("it can be reached");
        // Only a merge that comes before the allocation can be live when that runs again.
        let is_earlier = |&pointer: &Value| positions.of(pointer).is_none_or(|at| at < home);
        if loan.pointers.iter().any(is_earlier) {
            return Err("it is still in use when the next one is made".into());
        }
        let ends = match shape.has_references() {
            true => ends(&loan, positions, budget).ok_or(TOO_LARGE)?,
            false => Vec::new(),
        };
        Ok(Self { allocation, shape, loan, ends })
    }

    /// Returns the reference that stands for the object.
    fn move_in(&self, module: &Module) -> Value {
        let Self { allocation, shape, .. } = *self;
        let words: Vec<_> = (0..shape.words.max(1)).map(|word| shape.word_type(word)).collect();
        let slot = markers::new_slot(allocation.function(), Type::structure(&words));
        slot.mark(markers::FRAME_OBJECT);
        let clear = |builder: Builder, only_references: bool| {
            for (word, ty) in (0..).zip(&words).filter(|it| it.1.is_reference() || !only_references)
            {
                builder.store(ty.zero(), builder.field(slot, word * WORD));
            }
        };
        // The collector reads the slot for as long as the frame lasts.
        self.ends.iter().for_each(|&end| clear(Builder::before(end), true));
        clear(Builder::before(allocation), false);
        self.loan.borrowers.iter().for_each(|(_, call)| call.set_tail_kind(TailKind::None));
        for &pointer in &self.loan.pointers {
            let (base, Some(offset)) = origin_and_offset(pointer, module.layout()) else {
                continue;
            };
            let is_access = |user: &Value| matches!(user.opcode(), Opcode::Load | Opcode::Store);
            for access in
                pointer.users().into_iter().filter(|it| base == allocation && is_access(it))
            {
                let field = Builder::before(access).offset(slot, Value::word(offset as u64));
                access.replace_operand(pointer, field);
            }
        }
        // Unlike a cast, this gets the barrier of any object, and not that of memory from `malloc`.
        markers::opaque(&Builder::before(allocation), slot, Type::reference())
    }
}

/// The instructions before which nothing needs the object, where a collection may still follow.
fn ends(loan: &Loan, positions: &Positions, budget: &mut usize) -> Option<Vec<Value>> {
    let (cfg, home) = (&positions.cfg, positions.of(loan.pointers[0])?);
    let users = loan.pointers.iter().flat_map(|pointer| pointer.users());
    let life = Life::new(cfg, home.block, users.filter_map(|user| positions.of(user)), budget)?;
    let mut ends = Vec::new();
    for end in life.ends(cfg) {
        match end {
            End::Edge { to, .. } => ends.push(cfg.blocks[to].start()),
            End::LastUse(at) => match positions.bodies[at.block].get(at.place + 1) {
                Some(&next) => {
                    let start = positions.start_of(at.block);
                    ends.push(if at < start { positions.instruction(start) } else { next })
                }
                None => {
                    ends.extend(cfg.successors[at.block].iter().map(|&it| cfg.blocks[it].start()))
                }
            },
        }
    }
    ends.retain(|end| !end.is(Opcode::Return));
    Some(ends)
}

/// Whether `call` is the last thing that its function does.
fn may_become_jump(call: Value) -> bool {
    let mut later = std::iter::successors(call.next(), |next| next.next());
    let Some(next) = later.find(|&next| !markers::only_marks(next)) else { return false };
    let returns = |exit: Value| {
        let is_result =
            |it: Value| it == call || (it.is(Opcode::Phi) && it.block() == exit.block());
        exit.is(Opcode::Return) && exit.operands().all(|it| is_result(it) || it.is_undefined())
    };
    call.tail_kind() != TailKind::None
        && (returns(next)
            || (next.is(Opcode::Branch) && returns(next.block().successors()[0].start())))
}
