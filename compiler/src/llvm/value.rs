//! What all values share: a type, a name, operands and users.

use std::fmt;

use super::Type;
use super::api::*;
use super::numbering::numbering;

/// An instruction, argument, constant, function or global variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(Raw);

/// The sorts of value that Rootle tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Argument,
    Function,
    GlobalVariable,
    ConstantExpression,
    ConstantInteger,
    InlineAssembly,
    Instruction,
    Other,
}

impl Value {
    pub fn kind(self) -> ValueKind {
        numbering().values.meaning(LLVMGetValueKind(self)).unwrap_or(ValueKind::Other)
    }

    pub fn ty(self) -> Type {
        LLVMTypeOf(self)
    }

    pub fn name(self) -> String {
        counted_text(|length| LLVMGetValueName2(self, length))
    }

    pub fn operand(self, index: usize) -> Self {
        LLVMGetOperand(self, index as u32).expect("only metadata has null operands")
    }

    pub fn operand_count(self) -> usize {
        LLVMGetNumOperands(self) as usize
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count() as u32).filter_map(move |index| LLVMGetOperand(self, index))
    }

    pub fn set_operand(self, index: usize, operand: Self) {
        LLVMSetOperand(self, index as u32, operand);
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        (0..self.operand_count())
            .filter(|&index| self.operand(index) == old)
            .for_each(|index| self.set_operand(index, new));
    }

    /// One entry for each use. Not for plain constants, which keep no list of uses.
    pub fn users(self) -> Vec<Self> {
        list(LLVMGetFirstUse(self), LLVMGetNextUse).into_iter().map(LLVMGetUser).collect()
    }

    pub fn is_used(self) -> bool {
        LLVMGetFirstUse(self).is_some()
    }

    pub fn replace_uses_with(self, new: Self) {
        LLVMReplaceAllUsesWith(self, new);
    }

    /// The alignment of a global, alloca, load or store.
    pub fn alignment(self) -> u32 {
        LLVMGetAlignment(self)
    }

    pub fn set_alignment(self, bytes: u32) {
        LLVMSetAlignment(self, bytes);
    }

    /// The function that an instruction or argument belongs to.
    pub fn function(self) -> Self {
        if self.kind() == ValueKind::Argument {
            LLVMGetParamParent(self)
        } else {
            self.block().function()
        }
    }

    /// The file and line of an instruction, function or global variable that has debug information.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = LLVMGetDebugLocLine(self);
        (line != 0).then(|| (counted_text(|length| LLVMGetDebugLocFilename(self, length)), line))
    }

    /// As [`Self::source_line`], but for an inlined instruction that of the call in its present function.
    pub fn line_in_function(self) -> Option<(String, u32)> {
        let own = LLVMInstructionGetDebugLoc(self)?;
        let calls = std::iter::successors(Some(own), |&at| LLVMDILocationGetInlinedAt(at));
        let Some(line) = calls.skip(1).last().map(LLVMDILocationGetLine) else {
            return self.source_line();
        };
        self.function().source_line().filter(|_| line != 0).map(|(file, _)| (file, line))
    }

    pub fn forget_source_line(self) {
        LLVMInstructionSetDebugLoc(self, None);
    }

    /// An instruction's metadata of one kind.
    pub fn metadata(self, kind: &str) -> Option<Self> {
        LLVMGetMetadata(self, metadata_kind(kind))
    }

    pub fn set_metadata(self, kind: &str, node: Option<Self>) {
        LLVMSetMetadata(self, metadata_kind(kind), node);
    }

    /// Gives an instruction empty metadata of one kind.
    pub fn mark(self, kind: &str) {
        self.set_metadata(kind, Some(Self::metadata_node(&[])));
    }

    pub fn metadata_node(operands: &[Self]) -> Self {
        LLVMMDNodeInContext(context(), operands)
    }

    pub fn metadata_string(text: &str) -> Self {
        LLVMMDStringInContext(context(), text)
    }

    /// The operands of a metadata node; nothing for any other value.
    pub fn metadata_operands(self) -> Vec<Self> {
        LLVMIsAMDNode(self).map_or_else(Vec::new, |node| node.operands().collect())
    }

    /// The text of a metadata string; empty for any other value.
    pub fn metadata_text(self) -> String {
        counted_text(|length| LLVMGetMDString(self, length))
    }
}

fn metadata_kind(name: &str) -> u32 {
    LLVMGetMDKindIDInContext(context(), name)
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(take_message(LLVMPrintValueToString(*self)).trim())
    }
}
