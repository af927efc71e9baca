//! Types, and their sizes under a data layout.

use std::fmt;

use super::api::*;
use super::numbering::numbering;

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
    /// A vector whose length is known only at run time.
    ScalableVector,
    /// `b8`, `b64` and the like, which move memory of unknown type.
    Byte,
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
        LLVMStructTypeInContext(context(), fields, 0)
    }

    pub fn array(self, count: u64) -> Self {
        LLVMArrayType2(self, count)
    }

    pub fn function(result: Self, parameters: &[Self]) -> Self {
        LLVMFunctionType(result, parameters, 0)
    }

    pub fn kind(self) -> TypeKind {
        numbering().types.meaning(LLVMGetTypeKind(self)).unwrap_or(TypeKind::Other)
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
                TypeKind::Array | TypeKind::Vector | TypeKind::ScalableVector => {
                    self.element().contains(test)
                }
                _ => false,
            }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.element() } else { self }
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector | TypeKind::ScalableVector)
    }

    /// Whether its size is known only at run time.
    pub fn is_scalable(self) -> bool {
        self.contains(&|part| part.kind() == TypeKind::ScalableVector)
    }

    pub fn vector(self, lanes: u64) -> Self {
        LLVMVectorType(self, lanes as u32)
    }

    /// `element`, with as many lanes as this type has.
    pub fn with_element(self, element: Self) -> Self {
        match self.kind() {
            TypeKind::Vector => element.vector(self.length()),
            TypeKind::ScalableVector => LLVMScalableVectorType(element, self.length() as u32),
            _ => element,
        }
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
        // SAFETY: this is a struct, and the array has room for all.
        filled(LLVMCountStructElementTypes(self), |fields| unsafe {
            LLVMGetStructElementTypes(self, fields)
        })
    }

    pub fn field(self, index: usize) -> Self {
        LLVMStructGetTypeAtIndex(self, index as u32)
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
        self.kind() == TypeKind::Struct && LLVMGetStructName(self).copy().starts_with("union.")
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
    /// The distance in bytes between array elements of this type. For a scalable one, the least.
    pub fn size(self, ty: Type) -> u64 {
        LLVMABISizeOfType(self, fixed(ty))
    }

    /// How many bytes a store of this type writes. For a scalable one, the least.
    pub fn store_size(self, ty: Type) -> u64 {
        LLVMStoreSizeOfType(self, fixed(ty))
    }

    /// How many bytes a store of this type may write, on any processor.
    pub fn greatest_size(self, ty: Type) -> u64 {
        const GREATEST_SCALE: u64 = 16;
        self.store_size(ty) * if ty.is_scalable() { GREATEST_SCALE } else { 1 }
    }

    /// The field of a struct that holds the byte at `offset`.
    pub fn field_at(self, ty: Type, offset: u64) -> usize {
        LLVMElementAtOffset(self, ty, offset) as usize
    }

    /// Where a member of a struct, array or vector starts.
    pub fn offset(self, aggregate: Type, member: usize) -> u64 {
        match aggregate.kind() {
            TypeKind::Struct => LLVMOffsetOfElement(self, aggregate, member as u32),
            _ => self.size(aggregate.element()) * member as u64,
        }
    }
}

/// `ty` as it is at the smallest scale. Asked for the size of a scalable type, LLVM aborts.
fn fixed(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::ScalableVector => ty.element().vector(ty.length()),
        TypeKind::Array if ty.element().scalar() != ty.element() => {
            fixed(ty.element()).array(ty.length())
        }
        // The fields of such a struct are all scalable.
        TypeKind::Struct
            if LLVMCountStructElementTypes(ty) > 0
                && ty.field(0).kind() == TypeKind::ScalableVector =>
        {
            Type::structure(&ty.fields().into_iter().map(fixed).collect::<Vec<_>>())
        }
        _ => ty,
    }
}
