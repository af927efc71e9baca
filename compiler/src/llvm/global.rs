//! Functions and global variables.

use super::api::*;
use super::{Block, CallingConvention, Layout, Type, Value};

/// Values of `LLVMThreadLocalMode`.
const GENERAL_DYNAMIC: u32 = 1;
const INITIAL_EXEC: u32 = 3;

/// An `LLVMLinkage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linkage(u32);

impl Linkage {
    pub const EXTERNAL: Self = Self(0);
    pub const AVAILABLE_EXTERNALLY: Self = Self(1);
    pub const LINK_ONCE: Self = Self(2);
    pub const LINK_ONCE_ODR: Self = Self(3);
    pub const WEAK: Self = Self(5);
    pub const APPENDING: Self = Self(7);
    pub const INTERNAL: Self = Self(8);
    pub const PRIVATE: Self = Self(9);
    pub const EXTERNAL_WEAK: Self = Self(12);
    pub const COMMON: Self = Self(14);

    /// Whether other modules cannot name the symbol.
    pub fn is_local(self) -> bool {
        self == Self::INTERNAL || self == Self::PRIVATE
    }

    /// Whether each module that uses the symbol has a copy of it, as with an inline function.
    pub fn is_copied(self) -> bool {
        [Self::AVAILABLE_EXTERNALLY, Self::LINK_ONCE, Self::LINK_ONCE_ODR].contains(&self)
    }
}

impl Value {
    /// The data layout of the module that this function or variable is in.
    pub fn layout(self) -> Layout {
        LLVMGetModuleDataLayout(LLVMGetGlobalParent(self))
    }

    pub fn is_declaration(self) -> bool {
        LLVMIsDeclaration(self) != 0
    }

    /// Whether this definition is the one that will run, and not one copy among several.
    pub fn is_exact_definition(self) -> bool {
        !self.is_declaration() && (self.linkage() == Linkage::EXTERNAL || self.linkage().is_local())
    }

    pub fn linkage(self) -> Linkage {
        Linkage(LLVMGetLinkage(self))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        LLVMSetLinkage(self, linkage.0);
    }

    /// Promises that the symbol is in the same executable, so that it is reached without the GOT.
    pub fn set_dso_local(self) {
        // The C API has no setter, but hidden visibility implies `dso_local`, which then stays.
        LLVMSetVisibility(self, 1);
        LLVMSetVisibility(self, 0);
    }

    pub fn set_name(self, name: &str) {
        LLVMSetValueName2(self, name);
    }

    /// Empty if it is left to LLVM.
    pub fn section(self) -> String {
        LLVMGetSection(self).copy()
    }

    pub fn has_section(self) -> bool {
        !self.section().is_empty()
    }

    pub fn set_section(self, name: &str) {
        LLVMSetSection(self, &c_string(name));
    }

    pub fn join_comdat_of(self, other: Self) {
        LLVMSetComdat(self, LLVMGetComdat(other));
    }

    pub fn leave_comdat(self) {
        LLVMSetComdat(self, None);
    }

    /// The type of a global variable's contents, or a function's signature.
    pub fn value_type(self) -> Type {
        LLVMGlobalGetValueType(self)
    }

    pub fn initializer(self) -> Option<Self> {
        LLVMGetInitializer(self)
    }

    pub fn set_initializer(self, initializer: Self) {
        LLVMSetInitializer(self, initializer);
    }

    pub fn is_read_only(self) -> bool {
        LLVMIsGlobalConstant(self) != 0
    }

    pub fn is_thread_local(self) -> bool {
        LLVMIsThreadLocal(self) != 0
    }

    /// Makes a variable thread-local, in a block that the loader may allocate on first use.
    pub fn set_thread_local(self) {
        LLVMSetThreadLocalMode(self, GENERAL_DYNAMIC);
    }

    /// Makes a variable thread-local, at one offset from every thread's pointer.
    pub fn set_initial_exec(self) {
        LLVMSetThreadLocalMode(self, INITIAL_EXEC);
    }

    /// Whether a variable is at one offset from every thread's pointer.
    pub fn has_static_tls(self) -> bool {
        LLVMGetThreadLocalMode(self) >= INITIAL_EXEC
    }

    pub fn delete_global(self) {
        LLVMDeleteGlobal(self);
    }

    pub fn is_intrinsic(self) -> bool {
        LLVMGetIntrinsicID(self) != 0
    }

    pub fn parameters(self) -> Vec<Self> {
        // SAFETY: this is a function, and the array has room for all.
        filled(LLVMCountParams(self), |parameters| unsafe { LLVMGetParams(self, parameters) })
    }

    pub fn blocks(self) -> Vec<Block> {
        list(LLVMGetFirstBasicBlock(self), LLVMGetNextBasicBlock)
    }

    pub fn entry(self) -> Block {
        LLVMGetFirstBasicBlock(self).expect("the function is a definition")
    }

    pub fn append_block(self) -> Block {
        LLVMAppendBasicBlockInContext(context(), self, c"")
    }

    /// All of a function's instructions, in layout order.
    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// All of a function's calls and invokes, in layout order.
    pub fn calls(self) -> Vec<Self> {
        self.instructions().into_iter().filter(|instruction| instruction.is_call()).collect()
    }

    /// The direct calls of a function.
    pub fn callers(self) -> Vec<Self> {
        self.users().into_iter().filter(|user| user.is_call() && user.callee() == self).collect()
    }

    /// The name of a function's `gc` strategy.
    pub fn gc(self) -> Option<String> {
        Some(LLVMGetGC(self).copy()).filter(|name| !name.is_empty())
    }

    pub fn set_gc(self, strategy: Option<&str>) {
        let name = strategy.map(c_string);
        LLVMSetGC(self, name.as_deref());
    }

    /// Puts `data` just before the function's code, unless something is there already.
    pub fn set_prefix_if_free(self, data: Self) {
        if LLVMHasPrefixData(self) == 0 {
            LLVMSetPrefixData(self, data);
        }
    }

    pub fn function_convention(self) -> CallingConvention {
        CallingConvention(LLVMGetFunctionCallConv(self))
    }

    pub fn personality(self) -> Option<Self> {
        (LLVMHasPersonalityFn(self) != 0).then(|| LLVMGetPersonalityFn(self))
    }

    pub fn set_personality(self, personality: Self) {
        LLVMSetPersonalityFn(self, personality);
    }
}
