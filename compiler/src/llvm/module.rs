//! Reading, checking and writing whole modules.

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::api::*;
use super::{Layout, Linkage, Type, Value};

/// A module of IR.
pub struct Module(pub(super) ModuleHandle);

impl Module {
    /// Parses and verifies text or bitcode. Errors call it `name`.
    pub fn parse_valid(bytes: &[u8], name: &str) -> Result<Self> {
        let module = Self::parse(bytes, name)?;
        module.verify().with_context(|| format!("{name} is not valid LLVM IR"))?;
        Ok(module)
    }

    /// Parses text or bitcode. Errors call it `name`.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, &c_string(name));
        let (mut module, mut error) = (None, Message::NONE);
        // SAFETY: it takes the buffer, which is not used again.
        unsafe { LLVMParseIRInContext(context(), buffer, &mut module, &mut error) };
        module
            .map(Self)
            .ok_or_else(|| explain_parse_error(name, take_message(error).trim_end(), bytes))
    }

    /// Reads Rootle's own bitcode, to be linked. The body of a function is read only if it is needed.
    pub fn read_lazily(bitcode: &[u8]) -> Result<Self> {
        let (buffer, mut module) = (LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode, c""), None);
        // SAFETY: it takes the buffer, which is not used again.
        unsafe { LLVMGetBitcodeModuleInContext2(context(), buffer, &mut module) };
        module.map(Self).context("LLVM cannot read the bitcode that it wrote")
    }

    pub fn verify(&self) -> Result<()> {
        const RETURN_STATUS: u32 = 2;
        let mut error = Message::NONE;
        let broken = LLVMVerifyModule(self.0, RETURN_STATUS, &mut error) != 0;
        let message = take_message(error);
        if broken {
            bail!("{}", message.lines().take(12).collect::<Vec<_>>().join("\n"));
        }
        Ok(())
    }

    /// Moves the contents of `other` into this module.
    pub fn link(&self, other: Self) -> Result<()> {
        other.set_target(&self.triple(), &self.layout_text());
        let consumed = std::mem::ManuallyDrop::new(other);
        // SAFETY: it takes the other module, which is not dropped here.
        let failed = unsafe { LLVMLinkModules2(self.0, consumed.0) } != 0;
        ensure!(!failed, "the module defines a name that Rootle reserves");
        Ok(())
    }

    pub fn copy(&self) -> Self {
        Self(LLVMCloneModule(self.0))
    }

    /// Whether `llvm.module.flags` has an entry called `name`.
    pub fn has_flag(&self, name: &str) -> bool {
        LLVMGetModuleFlag(self.0, name).is_some()
    }

    /// Whether its debug information has variables, and not only lines.
    pub fn describes_variables(&self) -> bool {
        let name = c"llvm.dbg.cu";
        let units = filled(LLVMGetNamedMetadataNumOperands(self.0, name), |units| {
            // SAFETY: the array has room for all.
            unsafe { LLVMGetNamedMetadataOperands(self.0, name, units) }
        });
        // The C API cannot read this field.
        units.iter().any(|unit| unit.to_string().contains("emissionKind: FullDebug"))
    }

    pub fn add_assembly(&self, text: &str) {
        LLVMAppendModuleInlineAsm(self.0, text);
    }

    pub fn text(&self) -> String {
        take_message(LLVMPrintModuleToString(self.0))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.0))
    }

    pub fn triple(&self) -> String {
        LLVMGetTarget(self.0).copy()
    }

    pub fn layout_text(&self) -> String {
        LLVMGetDataLayoutStr(self.0).copy()
    }

    pub fn layout(&self) -> Layout {
        LLVMGetModuleDataLayout(self.0)
    }

    pub fn set_target(&self, triple: &str, layout: &str) {
        LLVMSetTarget(self.0, &c_string(triple));
        LLVMSetDataLayout(self.0, &c_string(layout));
    }

    /// Definitions and declarations.
    pub fn functions(&self) -> Vec<Value> {
        list(LLVMGetFirstFunction(self.0), LLVMGetNextFunction)
    }

    pub fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn globals(&self) -> Vec<Value> {
        list(LLVMGetFirstGlobal(self.0), LLVMGetNextGlobal)
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        LLVMGetNamedFunction(self.0, &c_string(name))
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        LLVMGetNamedGlobal(self.0, &c_string(name))
    }

    /// The direct calls of every function whose name starts with `prefix`.
    pub fn calls_of(&self, prefix: &str) -> Vec<Value> {
        self.functions()
            .into_iter()
            .filter(|function| function.name().starts_with(prefix))
            .flat_map(Value::callers)
            .collect()
    }

    /// Adds a function. LLVM changes the name if it is taken.
    pub fn add_function(&self, name: &str, signature: Type) -> Value {
        LLVMAddFunction(self.0, &c_string(name), signature)
    }

    /// Adds a variable. LLVM changes the name if it is taken.
    pub fn add_global(&self, name: &str, initializer: Value, linkage: Linkage) -> Value {
        let global = LLVMAddGlobal(self.0, initializer.ty(), &c_string(name));
        global.set_initializer(initializer);
        global.set_linkage(linkage);
        global
    }

    /// Declares a variable, unless the module has one of that name.
    pub fn declare_global(&self, name: &str, ty: Type) -> Value {
        self.global(name).unwrap_or_else(|| LLVMAddGlobal(self.0, ty, &c_string(name)))
    }

    /// Declares a symbol of the executable or library that this module will be part of.
    pub fn declare_hidden(&self, name: &str, linkage: Linkage) -> Value {
        const HIDDEN: u32 = 1;
        let global = self.declare_global(name, Type::int(8));
        global.set_linkage(linkage);
        LLVMSetVisibility(global, HIDDEN);
        global
    }

    /// Declares the intrinsic `name`, overloaded on `types`.
    pub fn intrinsic(&self, name: &str, types: &[Type]) -> Value {
        let id = LLVMLookupIntrinsicID(name);
        LLVMGetIntrinsicDeclaration(self.0, id, types)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this value owns it.
        unsafe { LLVMDisposeModule(self.0) };
    }
}

pub(super) fn take_buffer(buffer: Buffer) -> Vec<u8> {
    let (start, length) = (LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    // SAFETY: the buffer has that many bytes, and each caller has just been given it.
    unsafe {
        let bytes = std::slice::from_raw_parts(start, length).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Bitcode errors name their producer, and text from clang names it in `llvm.ident`.
fn explain_parse_error(name: &str, message: &str, input: &[u8]) -> anyhow::Error {
    let major_after = |text: &str, mark: &str| -> Option<u32> {
        text.split_once(mark)?.1.split('.').next()?.trim().parse().ok()
    };
    let producer = major_after(message, "Producer: 'LLVM")
        .or_else(|| major_after(&String::from_utf8_lossy(input), "clang version "));
    let reader = super::major_version();
    match producer {
        Some(producer) if producer > reader => anyhow!(
            "{name} is too new: LLVM {producer} wrote it, and LLVM {reader} cannot read it. \
             Install LLVM {producer} or newer, and select it with --llvm={producer}\n{message}"
        ),
        // LLVM promises to read older bitcode, but not older text.
        _ if producer != Some(reader) && str::from_utf8(input).is_ok() => anyhow!(
            "{name} is not valid LLVM IR, as LLVM {reader} reads it. If an older LLVM wrote it, \
             pass bitcode instead, which that version's llvm-as makes from the text\n{message}"
        ),
        _ => anyhow!("{name} is not valid LLVM IR, as LLVM {reader} reads it\n{message}"),
    }
}
