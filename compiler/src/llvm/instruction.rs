//! Reading and changing instructions.

use super::api::*;
use super::{Block, Builder, Type, Value, ValueKind};

macro_rules! opcodes {
    ($($name:ident = $number:literal,)*) => {
        /// The `LLVMOpcode`s that Rootle tells apart.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            /// Any other instruction, or a value that is not one.
            Other = 0,
            $($name = $number,)*
        }

        impl Opcode {
            fn from_number(number: u32) -> Self {
                match number {
                    $($number => Self::$name,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

opcodes! {
    Return = 1, Branch = 2, Invoke = 5, Unreachable = 7, Add = 8, Sub = 10, Mul = 12, URem = 17,
    Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25, Alloca = 26, Load = 27, Store = 28,
    Gep = 29, Trunc = 30, ZExt = 31, SExt = 32, PtrToInt = 39, IntToPtr = 40, BitCast = 41,
    ICmp = 42, Phi = 44, Call = 45, Select = 46, VaArg = 49, ExtractElement = 50, InsertElement = 51,
    ShuffleVector = 52, ExtractValue = 53, InsertValue = 54, CmpXchg = 56, AtomicRmw = 57,
    Resume = 58, LandingPad = 59, AddrSpaceCast = 60, CallBr = 67, Freeze = 68, PtrToAddr = 69,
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

    /// Erases an instruction whose uses, if it has any, are about to go too.
    pub fn discard(self) {
        if self.is_used() {
            self.replace_uses_with(self.ty().poison());
        }
        self.erase();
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

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type {
        LLVMGetGEPSourceElementType(self)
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
        copy_indices(LLVMGetIndices(self), LLVMGetNumIndices(self))
    }

    pub fn incoming(self) -> Vec<(Self, Block)> {
        (0..LLVMCountIncoming(self))
            .map(|index| (self.operand(index as usize), LLVMGetIncomingBlock(self, index)))
            .collect()
    }

    pub fn add_incoming(self, value: Self, block: Block) {
        LLVMAddIncoming(self, &raw const value, &raw const block, 1);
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
