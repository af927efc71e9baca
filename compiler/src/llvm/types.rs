//! Types, and their sizes under a data layout.

use std::fmt;

use super::api::*;

/// The address space of references.
const HEAP_SPACE: u32 = 1;

/// An LLVM type. Equal types are the same handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(Raw);

/// The sorts of type that Rootle tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    /// `float` or `double`.
    Float,
    Integer,
    Struct,
    Array,
    Pointer,
    Vector,
    Token,
    Other,
}

impl Type {
    pub fn int(bits: u32) -> Self {
        LLVMIntTypeInContext(context(), bits)
    }

    pub fn word() -> Self {
        Self::int(64)
    }

    pub fn void() -> Self {
        LLVMVoidTypeInContext(context())
    }

    pub fn token() -> Self {
        LLVMTokenTypeInContext(context())
    }

    /// `ptr`.
    pub fn pointer() -> Self {
        LLVMPointerTypeInContext(context(), 0)
    }

    /// `ptr addrspace(1)`.
    pub fn reference() -> Self {
        LLVMPointerTypeInContext(context(), HEAP_SPACE)
    }

    pub fn structure(fields: &[Self]) -> Self {
        LLVMStructTypeInContext(context(), fields.as_ptr(), fields.len() as u32, 0)
    }

    pub fn array(self, count: u64) -> Self {
        LLVMArrayType2(self, count)
    }

    pub fn function(result: Self, parameters: &[Self]) -> Self {
        LLVMFunctionType(result, parameters.as_ptr(), parameters.len() as u32, 0)
    }

    pub fn kind(self) -> TypeKind {
        match LLVMGetTypeKind(self) {
            0 => TypeKind::Void,
            2 | 3 => TypeKind::Float,
            8 => TypeKind::Integer,
            10 => TypeKind::Struct,
            11 => TypeKind::Array,
            12 => TypeKind::Pointer,
            13 => TypeKind::Vector,
            16 => TypeKind::Token,
            _ => TypeKind::Other,
        }
    }

    pub fn is_reference(self) -> bool {
        self.kind() == TypeKind::Pointer && LLVMGetPointerAddressSpace(self) == HEAP_SPACE
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Struct | TypeKind::Array)
    }

    /// Whether this is a reference, or has one anywhere inside it.
    pub fn holds_references(self) -> bool {
        self.contains(&Self::is_reference)
    }

    /// Whether `test` accepts this type or any type inside it.
    pub fn contains(self, test: &impl Fn(Self) -> bool) -> bool {
        test(self)
            || match self.kind() {
                TypeKind::Struct => self.fields().into_iter().any(|field| field.contains(test)),
                TypeKind::Array | TypeKind::Vector => self.element().contains(test),
                _ => false,
            }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        if self.kind() == TypeKind::Vector { self.element() } else { self }
    }

    /// The width of an integer type.
    pub fn bits(self) -> Option<u32> {
        (self.kind() == TypeKind::Integer).then(|| LLVMGetIntTypeWidth(self))
    }

    /// The element of an array or vector.
    pub fn element(self) -> Self {
        LLVMGetElementType(self)
    }

    /// The length of an array or vector.
    pub fn length(self) -> u64 {
        if self.kind() == TypeKind::Array {
            LLVMGetArrayLength2(self)
        } else {
            LLVMGetVectorSize(self).into()
        }
    }

    /// The fields of a struct.
    pub fn fields(self) -> Vec<Self> {
        filled(LLVMCountStructElementTypes(self), |fields| LLVMGetStructElementTypes(self, fields))
    }

    /// The fields of a struct, or each element of an array.
    pub fn members(self) -> Vec<Self> {
        if self.kind() == TypeKind::Struct {
            self.fields()
        } else {
            vec![self.element(); self.length() as usize]
        }
    }

    /// Whether clang made this type for a C or C++ union.
    pub fn is_union(self) -> bool {
        self.kind() == TypeKind::Struct
            && copy_c_string(LLVMGetStructName(self)).starts_with("union.")
    }

    /// Whether this is a struct with no name.
    pub fn is_literal_struct(self) -> bool {
        self.kind() == TypeKind::Struct && LLVMIsLiteralStruct(self) != 0
    }

    pub fn is_sized(self) -> bool {
        LLVMTypeIsSized(self) != 0
    }

    /// The result of a function type.
    pub fn result(self) -> Self {
        LLVMGetReturnType(self)
    }

    /// How many named parameters a function type has.
    pub fn parameter_count(self) -> usize {
        LLVMCountParamTypes(self) as usize
    }

    pub fn is_variadic(self) -> bool {
        LLVMIsFunctionVarArg(self) != 0
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&take_message(LLVMPrintTypeToString(*self)))
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Layout(Raw);

impl Layout {
    /// The distance in bytes between array elements of this type.
    pub fn size(self, ty: Type) -> u64 {
        LLVMABISizeOfType(self, ty)
    }

    /// How many bytes a store of this type writes.
    pub fn store_size(self, ty: Type) -> u64 {
        LLVMStoreSizeOfType(self, ty)
    }

    /// Where a member of a struct, array or vector starts.
    pub fn offset(self, aggregate: Type, member: usize) -> u64 {
        match aggregate.kind() {
            TypeKind::Struct => LLVMOffsetOfElement(self, aggregate, member as u32),
            _ => self.size(aggregate.element()) * member as u64,
        }
    }
}
