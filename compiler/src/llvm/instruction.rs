//! Reading and changing instructions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::api::*;
use super::numbering::numbering;
use super::{Block, Builder, Place, Type, Value, ValueKind};

/// The instructions that Rootle tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Opcode {
    Return, Branch, Invoke, CallBr, Resume, Unreachable,
    Add, Sub, Mul, URem, Shl, LShr, AShr, And, Or, Xor, ICmp,
    /// The other divisions, and all that compute with floating-point numbers.
    Arithmetic,
    Alloca, Load, Store, Gep, CmpXchg, AtomicRmw,
    Trunc, ZExt, SExt, PtrToInt, PtrToAddr, IntToPtr, BitCast, AddrSpaceCast,
    Phi, Select, Freeze, Call, VaArg, LandingPad,
    ExtractElement, InsertElement, ShuffleVector, ExtractValue, InsertValue,
    /// Any other instruction, or a value that is not one.
    Other,
}

impl Opcode {
    fn from_number(number: u32) -> Self {
        numbering().opcodes.meaning(number).unwrap_or(Self::Other)
    }

    pub(super) fn number(self) -> u32 {
        numbering().opcodes.number(self)
    }
}

/// An `LLVMIntPredicate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Eq = 32,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Predicate {
    const ALL: [Self; 10] = [
        Self::Eq,
        Self::Ne,
        Self::Ugt,
        Self::Uge,
        Self::Ult,
        Self::Ule,
        Self::Sgt,
        Self::Sge,
        Self::Slt,
        Self::Sle,
    ];

    /// The predicate that holds when this one does not.
    pub fn negated(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize - Eq as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize - Eq as usize]
    }
}

impl Value {
    /// The opcode of an instruction.
    pub fn opcode(self) -> Opcode {
        Opcode::from_number(LLVMGetInstructionOpcode(self))
    }

    /// The opcode of an instruction or a constant expression.
    pub fn operation(self) -> Opcode {
        if self.kind() == ValueKind::ConstantExpression {
            Opcode::from_number(LLVMGetConstOpcode(self))
        } else {
            self.opcode()
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == opcode
    }

    pub fn block(self) -> Block {
        LLVMGetInstructionParent(self)
    }

    pub fn next(self) -> Option<Self> {
        LLVMGetNextInstruction(self)
    }

    pub fn erase(self) {
        LLVMInstructionEraseFromParent(self);
    }

    /// Hands this instruction's uses to `new`, and erases it.
    pub fn replace_with(self, new: Self) {
        if self.ty() != Type::void() {
            self.replace_uses_with(new);
        }
        self.erase();
    }

    /// Gives each of `users`, in place of this value, what `make` builds before the instruction that it gets.
    pub fn replace_in(self, mut users: Vec<Self>, mut make: impl FnMut(Self) -> Self) {
        let mut seen = FxHashSet::default();
        users.retain(|&user| seen.insert(user));
        // Two edges from one block must carry the same value.
        let mut at_end = FxHashMap::default();
        for user in users {
            if !user.is(Opcode::Phi) {
                user.replace_operand(self, make(user));
                continue;
            }
            for index in (0..user.operand_count()).filter(|&index| user.operand(index) == self) {
                let from = user.incoming_block(index);
                user.set_operand(
                    index,
                    *at_end.entry(from).or_insert_with(|| make(from.terminator())),
                );
            }
        }
    }

    /// Erases an instruction whose uses, if it has any, are about to go too.
    pub fn discard(self) {
        if self.is_used() {
            self.replace_uses_with(self.ty().poison());
        }
        self.erase();
    }

    /// [`Self::discard`]s each. An invoke leaves a branch, and the phis of its handler are replaced.
    pub fn discard_all(instructions: impl IntoIterator<Item = Self>) {
        let (mut handlers, mut left) = (Vec::new(), FxHashSet::default());
        for instruction in instructions {
            if instruction.is(Opcode::Invoke) {
                let (block, later) = (instruction.block(), instruction.block().successors());
                Builder::before(instruction).branch(later[0]);
                handlers.push(later[1]);
                left.insert(block);
            }
            instruction.discard();
        }
        let mut seen = FxHashSet::default();
        for handler in handlers.into_iter().filter(|&handler| seen.insert(handler)) {
            handler.map_phi_predecessors(|from| (!left.contains(&from)).then_some(from));
        }
    }

    /// Puts an `if` and an `else` on `condition` before this instruction, which then begins its block.
    /// Returns the branch that ends each.
    pub fn fork(self, condition: Self) -> [Self; 2] {
        let rest = self.block();
        let head = rest.split_before(self);
        let ways = [rest.new_before(), rest.new_before()];
        head.terminator().erase();
        Builder::at_end(head).located(self).branch_if(condition, ways[0], ways[1]);
        ways.map(|way| Builder::at_end(way).located(self).branch(rest))
    }

    pub fn predicate(self) -> Predicate {
        Predicate::ALL[LLVMGetICmpPredicate(self) as usize - Predicate::Eq as usize]
    }

    /// The condition of a two-way branch.
    pub fn condition(self) -> Option<Self> {
        (self.is(Opcode::Branch) && LLVMGetNumSuccessors(self) == 2).then(|| LLVMGetCondition(self))
    }

    pub fn allocated_type(self) -> Type {
        LLVMGetAllocatedType(self)
    }

    /// Whether this is an `alloca swifterror`, which only loads, stores and such arguments may use.
    pub fn is_swift_error(self) -> bool {
        let passes_as_such = |call: &Value| {
            let is_marked = |index| call.attribute(Place::Parameter(index), "swifterror").is_some();
            call.is_call()
                && (0..).zip(call.arguments()).any(|(index, it)| it == self && is_marked(index))
        };
        self.users().iter().any(passes_as_such)
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type {
        LLVMGetGEPSourceElementType(self)
    }

    /// Whether a `getelementptr` promises to stay within its object.
    pub fn is_in_bounds(self) -> bool {
        LLVMIsInBounds(self) != 0
    }

    /// The lanes that a `shufflevector` picks. `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        let lanes = 0..LLVMGetNumMaskElements(self);
        lanes.map(|lane| LLVMGetMaskValue(self, lane).try_into().ok()).collect()
    }

    pub fn is_volatile(self) -> bool {
        LLVMGetVolatile(self) != 0
    }

    pub fn set_volatile(self) {
        LLVMSetVolatile(self, 1);
    }

    /// Whether a load, store or read-modify-write is atomic.
    pub fn is_atomic(self) -> bool {
        self.is(Opcode::CmpXchg) || LLVMGetOrdering(self) != 0
    }

    /// Whether an `atomicrmw` is an `xchg`.
    pub fn is_exchange(self) -> bool {
        LLVMGetAtomicRMWBinOp(self) == 0
    }

    /// The address that a load, store or atomic instruction uses, and the value read or written.
    pub fn memory_access(self) -> Option<(Self, Self)> {
        match self.opcode() {
            Opcode::Load => Some((self.operand(0), self)),
            Opcode::Store => Some((self.operand(1), self.operand(0))),
            Opcode::AtomicRmw => Some((self.operand(0), self.operand(1))),
            Opcode::CmpXchg => Some((self.operand(0), self.operand(2))),
            _ => None,
        }
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        // SAFETY: the instruction has that many indices, and at least one.
        unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(self), LLVMGetNumIndices(self) as usize)
        }
        .to_vec()
    }

    pub fn incoming(self) -> Vec<(Self, Block)> {
        (0..LLVMCountIncoming(self) as usize)
            .map(|index| (self.operand(index), self.incoming_block(index)))
            .collect()
    }

    pub fn incoming_block(self, index: usize) -> Block {
        LLVMGetIncomingBlock(self, index as u32)
    }

    pub fn add_incoming(self, value: Self, block: Block) {
        assert!(self.is(Opcode::Phi) && self.ty() == value.ty());
        // SAFETY: this is a phi of that type, and each array has one element.
        unsafe { LLVMAddIncoming(self, &raw const value, &raw const block, 1) };
    }

    /// Gives this `landingpad` the clauses of another.
    pub fn copy_clauses(self, source: Self) {
        LLVMSetCleanup(self, LLVMIsCleanup(source));
        for index in 0..LLVMGetNumClauses(source) {
            LLVMAddClause(self, LLVMGetClause(source, index));
        }
    }

    pub fn move_before(self, other: Self) {
        LLVMInstructionRemoveFromParent(self);
        Builder::before(other).insert(self);
    }

    /// Makes a load or store atomic, with no ordering against other addresses.
    pub fn set_relaxed(self) {
        const MONOTONIC: u32 = 2;
        LLVMSetOrdering(self, MONOTONIC);
    }

    /// Says that a two-way branch is seldom taken.
    pub fn set_unlikely(self) {
        let [seldom, often] = [1, 2000].map(|weight| Type::int(32).constant(weight));
        self.set_metadata(
            "prof",
            Some(Self::metadata_node(&[Self::metadata_string("branch_weights"), seldom, often])),
        );
    }
}
