//! Making and reading constants.

use super::api::*;
use super::{Type, Value, ValueKind};

impl Type {
    /// An integer of this type, cut to its width.
    pub fn constant(self, number: i64) -> Value {
        let unused_bits = 64_u32.saturating_sub(self.bits().unwrap_or(64));
        LLVMConstInt(self, (number << unused_bits >> unused_bits) as u64, 1)
    }

    pub fn zero(self) -> Value {
        LLVMConstNull(self)
    }

    pub fn poison(self) -> Value {
        LLVMGetPoison(self)
    }
}

impl Value {
    /// An `i64`.
    pub fn word(number: u64) -> Self {
        LLVMConstInt(Type::word(), number, 0)
    }

    pub fn structure(fields: &[Self]) -> Self {
        LLVMConstStructInContext(context(), fields, 0)
    }

    pub fn array(element: Type, items: &[Self]) -> Self {
        LLVMConstArray2(element, items)
    }

    pub fn vector(lanes: &[Self]) -> Self {
        LLVMConstVector(lanes)
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        LLVMIsUndef(self) != 0
    }

    pub fn is_constant(self) -> bool {
        LLVMIsConstant(self) != 0
    }

    /// Whether this is a constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        LLVMIsNull(self) != 0
    }

    /// The value of a constant integer of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        (self.kind() == ValueKind::ConstantInteger && self.ty().bits()? <= 64)
            .then(|| LLVMConstIntGetSExtValue(self))
    }

    /// A member of a constant struct, array or vector.
    pub fn member(self, index: usize) -> Option<Self> {
        LLVMGetAggregateElement(self, index as u32)
    }

    /// A constant pointer plus `bytes`.
    pub fn constant_field(self, bytes: u64) -> Self {
        let bytes = Self::word(bytes);
        LLVMConstGEP2(Type::int(8), self, &[bytes])
    }

    /// A constant pointer, in address space 0.
    pub fn as_plain_pointer(self) -> Self {
        self.constant_cast(Type::pointer())
    }

    /// A constant pointer, in the address space of `ty`.
    pub fn constant_cast(self, ty: Type) -> Self {
        LLVMConstPointerCast(self, ty)
    }
}
