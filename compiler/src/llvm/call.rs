//! Calls and invokes.

use super::api::*;
use super::{Builder, Opcode, Place, Type, Value, ValueKind};

/// An `LLVMCallConv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub(super) u32);

impl CallingConvention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const CXX_FAST_TLS: Self = Self(17);
    pub const SWIFT_TAIL: Self = Self(20);

    /// `tailcc` or `swifttailcc`.
    pub fn guarantees_tail_calls(self) -> bool {
        matches!(self.0, 18 | 20)
    }

    /// `ghccc`, `cc 11` or `preserve_nonecc`, whose callees keep neither the frame nor the base pointer.
    pub fn destroys_frame_registers(self) -> bool {
        matches!(self.0, 10 | 11 | 21)
    }

    /// `coldcc`, `preserve_mostcc` or `preserve_allcc`.
    pub fn preserves_arguments(self) -> bool {
        matches!(self.0, 9 | 14 | 15)
    }
}

/// The marker before `call`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailKind {
    None,
    Tail,
    MustTail,
    NoTail,
}

/// An operand bundle, such as `"deopt"(i32 1)`.
#[derive(Clone)]
pub struct Bundle {
    pub tag: String,
    pub values: Vec<Value>,
}

impl Value {
    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    pub fn callee(self) -> Self {
        LLVMGetCalledValue(self)
    }

    /// The function that this value calls, if it is a direct call.
    pub fn called_function(self) -> Option<Self> {
        self.is_call().then(|| self.callee()).filter(|callee| callee.kind() == ValueKind::Function)
    }

    /// The name of [`Self::called_function`], or nothing.
    pub fn callee_name(self) -> String {
        self.called_function().map(Self::name).unwrap_or_default()
    }

    /// The text and the constraints of the inline assembly that this value calls, if it does.
    pub fn assembly(self) -> Option<(String, String)> {
        let code = self.is_call().then(|| self.callee());
        let code = code.filter(|code| code.kind() == ValueKind::InlineAssembly)?;
        Some((
            counted_text(|length| LLVMGetInlineAsmAsmString(code, length)),
            counted_text(|length| LLVMGetInlineAsmConstraintString(code, length)),
        ))
    }

    /// Inline assembly of no instructions.
    pub fn empty_assembly(signature: Type, constraints: &str) -> Self {
        LLVMGetInlineAsm(signature, "", constraints, 0, 0, 0, 0)
    }

    /// The signature that a call uses, which need not be its callee's.
    pub fn signature(self) -> Type {
        LLVMGetCalledFunctionType(self)
    }

    pub fn arguments(self) -> Vec<Self> {
        self.operands().take(LLVMGetNumArgOperands(self) as usize).collect()
    }

    /// The alignment that this call promises for a pointer that it passes.
    pub fn argument_alignment(self, index: usize) -> u64 {
        self.attribute(Place::Parameter(index), "align").map_or(1, |bytes| bytes.as_number())
    }

    pub fn convention(self) -> CallingConvention {
        CallingConvention(LLVMGetInstructionCallConv(self))
    }

    pub fn set_convention(self, convention: CallingConvention) {
        LLVMSetInstructionCallConv(self, convention.0);
    }

    pub fn tail_kind(self) -> TailKind {
        let kinds = [TailKind::None, TailKind::Tail, TailKind::MustTail, TailKind::NoTail];
        if self.is(Opcode::Call) {
            kinds[LLVMGetTailCallKind(self) as usize]
        } else {
            TailKind::None
        }
    }

    /// Does nothing to an invoke.
    pub fn set_tail_kind(self, kind: TailKind) {
        if self.is(Opcode::Call) {
            LLVMSetTailCallKind(self, kind as u32);
        }
    }

    pub fn is_statepoint(self) -> bool {
        self.callee_name().starts_with("llvm.experimental.gc.statepoint")
    }

    /// Whether this is a call for which the code generator writes a statepoint's record.
    pub fn has_record(self) -> bool {
        self.is_statepoint() || (self.is_call() && self.has_bundle("deopt"))
    }

    pub fn has_bundle(self, tag: &str) -> bool {
        self.bundles().iter().any(|bundle| bundle.tag == tag)
    }

    pub fn bundles(self) -> Vec<Bundle> {
        let read = |index| {
            let bundle = LLVMGetOperandBundleAtIndex(self, index);
            let tag = counted_text(|length| LLVMGetOperandBundleTag(bundle, length));
            let values = (0..LLVMGetNumOperandBundleArgs(bundle))
                .map(|index| LLVMGetOperandBundleArgAtIndex(bundle, index))
                .collect();
            // SAFETY: it is a copy, which has been read.
            unsafe { LLVMDisposeOperandBundle(bundle) };
            Bundle { tag, values }
        };
        (0..LLVMGetNumOperandBundles(self)).map(read).collect()
    }

    /// Makes a new call just before this one, or an invoke with the same successors, with no attributes.
    pub fn similar_call(
        self,
        signature: Type,
        callee: Self,
        arguments: &[Self],
        bundles: &[Bundle],
    ) -> Self {
        let successors = self.is(Opcode::Invoke).then(|| self.block().successors());
        Builder::before(self).call_site(
            signature,
            callee,
            arguments,
            bundles,
            successors.map(|blocks| (blocks[0], blocks[1])),
        )
    }

    /// Gives this call the convention and attributes of another with the same arguments.
    pub fn copy_call_properties(self, source: Self) {
        self.set_convention(source.convention());
        for place in (0..source.arguments().len())
            .map(Place::Parameter)
            .chain([Place::Function, Place::Result])
        {
            self.copy_attributes(place, source, place);
        }
    }

    /// Replaces this call, which is not variadic, with one that passes `new`, of any type, for `old`.
    pub fn pass_instead(self, old: Self, new: Self) -> Self {
        let arguments: Vec<_> =
            self.arguments().into_iter().map(|it| if it == old { new } else { it }).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let call = self.similar_call(
            Type::function(self.ty(), &types),
            self.callee(),
            &arguments,
            &self.bundles(),
        );
        call.copy_call_properties(self);
        self.replace_with(call);
        call
    }

    /// Replaces this call with one that differs only in its bundles.
    pub fn replace_bundles(self, bundles: &[Bundle]) -> Self {
        let new = self.similar_call(self.signature(), self.callee(), &self.arguments(), bundles);
        new.copy_call_properties(self);
        new.set_tail_kind(self.tail_kind());
        self.replace_with(new);
        new
    }

    /// Gives an invoke a normal destination of its own, where [`Builder::after`] can use its result.
    pub fn with_own_normal_edge(self) -> Self {
        if self.is(Opcode::Invoke) {
            let (block, normal) = (self.block(), self.block().successors()[0]);
            if !normal.has_one_predecessor() || !normal.phis().is_empty() {
                let edge = block.split_edge(0);
                normal.map_phi_predecessors(|from| Some(if from == block { edge } else { from }));
            }
        }
        self
    }
}
