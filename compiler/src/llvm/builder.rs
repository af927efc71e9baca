//! Making instructions.

use std::ffi::CStr;

use super::api::*;
use super::{Block, Bundle, Opcode, Predicate, Type, Value, ValueKind};

const UNNAMED: &CStr = c"";

/// A position at which instructions are made. They take the source line of their neighbour.
pub struct Builder(BuilderHandle);

impl Builder {
    pub fn before(instruction: Value) -> Self {
        let builder = Self(LLVMCreateBuilderInContext(context()));
        LLVMPositionBuilderBefore(builder.0, instruction);
        builder.located(instruction)
    }

    /// The first place at which an argument or instruction is available. An invoke's result needs a
    /// normal destination that has no other predecessor, and a `callbr`'s has no such place.
    pub fn after(value: Value) -> Self {
        if value.kind() == ValueKind::Argument {
            return Self::at_start(value.function());
        }
        let next = match value.opcode() {
            Opcode::Phi => value.block().start(),
            Opcode::Invoke => value.block().successors()[0].start(),
            _ => value.next().expect("only a terminator ends a block"),
        };
        Self::before(next).located(value)
    }

    /// Before all of a function's code.
    pub fn at_start(function: Value) -> Self {
        Self::before(function.entry().start()).unlocated()
    }

    /// Takes no source line, so that debuggers pass over what is made.
    pub fn unlocated(self) -> Self {
        LLVMSetCurrentDebugLocation2(self.0, None);
        self
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self(LLVMCreateBuilderInContext(context()));
        LLVMPositionBuilderAtEnd(builder.0, block);
        builder
    }

    /// Takes the source line of `instruction`. In a function with debug information, every call needs one.
    pub fn located(self, instruction: Value) -> Self {
        let line_zero = || {
            Some(LLVMDIBuilderCreateDebugLocation(
                context(),
                0,
                0,
                LLVMGetSubprogram(instruction.function())?,
                None,
            ))
        };
        LLVMSetCurrentDebugLocation2(
            self.0,
            LLVMInstructionGetDebugLoc(instruction).or_else(line_zero),
        );
        self
    }

    pub(super) fn insert(&self, instruction: Value) {
        LLVMInsertIntoBuilderWithName(self.0, instruction, &c_string(&instruction.name()));
    }

    /// A copy of `instruction`, with the same operands.
    pub fn copy_of(&self, instruction: Value) -> Value {
        let copy = LLVMInstructionClone(instruction);
        self.insert(copy);
        copy
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        LLVMBuildBinOp(self.0, opcode.number(), left, right, UNNAMED)
    }

    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        LLVMBuildCast(self.0, opcode.number(), value, ty, UNNAMED)
    }

    /// Zero-extends or truncates an integer.
    pub fn resize(&self, value: Value, ty: Type) -> Value {
        LLVMBuildIntCast2(self.0, value, ty, 0, UNNAMED)
    }

    /// The address in a pointer or reference, or in each lane of a vector of them.
    pub fn address(&self, pointer: Value) -> Value {
        self.cast(Opcode::PtrToInt, pointer, pointer.ty().with_element(Type::word()))
    }

    /// The same address, in address space 0.
    pub fn plain_pointer(&self, pointer: Value) -> Value {
        if pointer.ty() == Type::pointer() {
            return pointer;
        }
        self.cast(Opcode::IntToPtr, self.address(pointer), Type::pointer())
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        LLVMBuildICmp(self.0, predicate as u32, left, right, UNNAMED)
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        LLVMBuildSelect(self.0, condition, then, otherwise, UNNAMED)
    }

    pub fn freeze(&self, value: Value) -> Value {
        LLVMBuildFreeze(self.0, value, UNNAMED)
    }

    /// It goes first in the block, since no debug record may come before it.
    pub fn phi(&self, ty: Type) -> Value {
        let block = LLVMGetInsertBlock(self.0);
        let builder = Self::at_end(block);
        if let Some(first) = LLVMGetFirstInstruction(block) {
            LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.0, first);
        }
        LLVMBuildPhi(builder.0, ty, UNNAMED)
    }

    pub fn alloca(&self, ty: Type) -> Value {
        LLVMBuildAlloca(self.0, ty, UNNAMED)
    }

    pub fn array_alloca(&self, ty: Type, count: Value) -> Value {
        LLVMBuildArrayAlloca(self.0, ty, count, UNNAMED)
    }

    /// `value` in every lane of the vector type `ty`. It stays as it is if it has that type.
    pub fn splat(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        let first = LLVMBuildInsertElement(self.0, ty.zero(), value, Value::word(0), UNNAMED);
        LLVMBuildShuffleVector(self.0, first, first, ty.with_element(Type::int(32)).zero(), UNNAMED)
    }

    /// A `getelementptr` that may leave its object.
    pub fn index(&self, ty: Type, pointer: Value, indices: &[Value]) -> Value {
        LLVMBuildGEP2(self.0, ty, pointer, indices, UNNAMED)
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        LLVMBuildLoad2(self.0, ty, pointer, UNNAMED)
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        LLVMBuildStore(self.0, value, pointer)
    }

    /// `pointer` plus `bytes`, which may leave its object.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        LLVMBuildGEP2(self.0, Type::int(8), pointer, &[bytes], UNNAMED)
    }

    /// `pointer` plus `bytes`, within its object.
    pub fn field(&self, pointer: Value, bytes: u64) -> Value {
        let bytes = Value::word(bytes);
        LLVMBuildInBoundsGEP2(self.0, Type::int(8), pointer, &[bytes], UNNAMED)
    }

    pub fn extract(&self, aggregate: Value, index: usize) -> Value {
        LLVMBuildExtractValue(self.0, aggregate, index as u32, UNNAMED)
    }

    /// A struct or array made of `members`.
    pub fn aggregate(&self, ty: Type, members: impl IntoIterator<Item = Value>) -> Value {
        (0..).zip(members).fold(ty.poison(), |whole, (index, member)| {
            LLVMBuildInsertValue(self.0, whole, member, index, UNNAMED)
        })
    }

    /// A vector made of `lanes`.
    pub fn vector(&self, ty: Type, lanes: Vec<Value>) -> Value {
        (0..).zip(lanes).fold(ty.poison(), |whole, (index, lane)| {
            LLVMBuildInsertElement(self.0, whole, lane, Value::word(index), UNNAMED)
        })
    }

    pub fn with_member(&self, aggregate: Value, member: Value, index: u32) -> Value {
        LLVMBuildInsertValue(self.0, aggregate, member, index, UNNAMED)
    }

    pub fn lane(&self, vector: Value, index: u64) -> Value {
        LLVMBuildExtractElement(self.0, vector, Value::word(index), UNNAMED)
    }

    pub fn with_lane(&self, vector: Value, lane: Value, index: u64) -> Value {
        LLVMBuildInsertElement(self.0, vector, lane, Value::word(index), UNNAMED)
    }

    pub fn shuffle(&self, first: Value, second: Value, mask: &[u32]) -> Value {
        let mask: Vec<_> = mask.iter().map(|&lane| Type::int(32).constant(lane.into())).collect();
        LLVMBuildShuffleVector(self.0, first, second, Value::vector(&mask), UNNAMED)
    }

    pub fn fill(&self, pointer: Value, byte: Value, length: Value, alignment: u32) -> Value {
        LLVMBuildMemSet(self.0, pointer, byte, length, alignment)
    }

    pub fn landing_pad(&self, ty: Type) -> Value {
        LLVMBuildLandingPad(self.0, ty, None, 0, UNNAMED)
    }

    pub fn branch(&self, target: Block) -> Value {
        LLVMBuildBr(self.0, target)
    }

    /// A branch that LLVM does not see through: an `asm goto` with no instructions and no labels.
    pub fn opaque_branch(&self, target: Block) -> Value {
        let signature = Type::function(Type::void(), &[]);
        let code = Value::empty_assembly(signature, "");
        LLVMBuildCallBr(self.0, signature, code, target, &[], &[], &[], UNNAMED)
    }

    pub fn branch_if(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        LLVMBuildCondBr(self.0, condition, then, otherwise)
    }

    pub fn ret(&self, result: Option<Value>) -> Value {
        LLVMBuildRet(self.0, result)
    }

    pub fn unreachable(&self) -> Value {
        LLVMBuildUnreachable(self.0)
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let call = self.call_site(function.value_type(), function, arguments, &[], None);
        call.set_convention(function.function_convention());
        call
    }

    /// A call, or with `successors` (normal, unwind) an invoke.
    pub fn call_site(
        &self,
        signature: Type,
        callee: Value,
        arguments: &[Value],
        bundles: &[Bundle],
        successors: Option<(Block, Block)>,
    ) -> Value {
        let create = |Bundle { tag, values }: &Bundle| LLVMCreateOperandBundle(tag, values);
        let bundles: Vec<_> = bundles.iter().map(create).collect();
        let call = match successors {
            None => LLVMBuildCallWithOperandBundles(
                self.0, signature, callee, arguments, &bundles, UNNAMED,
            ),
            Some((normal, unwind)) => LLVMBuildInvokeWithOperandBundles(
                self.0, signature, callee, arguments, normal, unwind, &bundles, UNNAMED,
            ),
        };
        // SAFETY: the call has copied them.
        bundles.into_iter().for_each(|bundle| unsafe { LLVMDisposeOperandBundle(bundle) });
        call
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: this value owns it.
        unsafe { LLVMDisposeBuilder(self.0) };
    }
}
