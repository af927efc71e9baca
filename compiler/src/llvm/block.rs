//! Basic blocks and the edges between them.

use super::api::*;
use super::{Builder, Opcode, Value};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(Raw);

impl Block {
    pub fn function(self) -> Value {
        LLVMGetBasicBlockParent(self)
    }

    pub fn instructions(self) -> Vec<Value> {
        list(LLVMGetFirstInstruction(self), LLVMGetNextInstruction)
    }

    fn leading(self) -> impl Iterator<Item = Value> {
        std::iter::successors(LLVMGetFirstInstruction(self), |instruction| instruction.next())
    }

    pub fn phis(self) -> Vec<Value> {
        self.leading().take_while(|instruction| instruction.is(Opcode::Phi)).collect()
    }

    /// The first instruction that others may be put before.
    pub fn start(self) -> Value {
        self.leading()
            .find(|instruction| !matches!(instruction.opcode(), Opcode::Phi | Opcode::LandingPad))
            .expect("a block ends in a terminator")
    }

    pub fn terminator(self) -> Value {
        LLVMGetBasicBlockTerminator(self).expect("a block ends in a terminator")
    }

    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator();
        (0..LLVMGetNumSuccessors(terminator))
            .map(|index| LLVMGetSuccessor(terminator, index))
            .collect()
    }

    pub fn has_one_predecessor(self) -> bool {
        LLVMGetFirstUse(LLVMBasicBlockAsValue(self))
            .is_some_and(|edge| LLVMGetNextUse(edge).is_none())
    }

    /// A new, empty block, laid out before this one.
    pub fn new_before(self) -> Self {
        LLVMInsertBasicBlockInContext(context(), self, c"")
    }

    /// Puts a new block, which only branches, on the edge to this block's successor number `index`.
    /// Phis are the caller's to mend.
    pub fn split_edge(self, index: usize) -> Self {
        let (exit, old) = (self.terminator(), LLVMGetSuccessor(self.terminator(), index as u32));
        let edge = old.new_before();
        Builder::at_end(edge).located(exit).branch(old);
        LLVMSetSuccessor(exit, index as u32, edge);
        edge
    }

    pub fn landing_pad(self) -> Option<Value> {
        self.leading()
            .find(|first| !first.is(Opcode::Phi))
            .filter(|first| first.is(Opcode::LandingPad))
    }

    /// Sends this block's edges to `old` to `new`. Phis are the caller's to mend.
    pub fn redirect(self, old: Self, new: Self) {
        for (index, successor) in self.successors().into_iter().enumerate() {
            if successor == old {
                LLVMSetSuccessor(self.terminator(), index as u32, new);
            }
        }
    }

    /// Renames, or with `None` drops, the predecessors in this block's phis. The phis are replaced.
    pub fn map_phi_predecessors(self, mut map: impl FnMut(Self) -> Option<Self>) {
        for old in self.phis() {
            let new = Builder::before(old).phi(old.ty());
            for (value, block) in old.incoming() {
                if let Some(block) = map(block) {
                    new.add_incoming(value, block);
                }
            }
            old.replace_with(new);
        }
    }

    /// Moves the instructions before `rest` to a new block, which takes over this one's predecessors.
    pub fn split_before(self, rest: Value) -> Self {
        let moved: Vec<_> = self.leading().take_while(|&instruction| instruction != rest).collect();
        let head = self.new_before();
        // While a block has no terminator, replacing its uses leaves its successors' phis alone.
        let terminator = self.terminator();
        LLVMInstructionRemoveFromParent(terminator);
        LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(self), LLVMBasicBlockAsValue(head));
        Builder::at_end(self).insert(terminator);
        let builder = Builder::at_end(head);
        for instruction in moved {
            LLVMInstructionRemoveFromParent(instruction);
            builder.insert(instruction);
        }
        builder.branch(self);
        head
    }
}
