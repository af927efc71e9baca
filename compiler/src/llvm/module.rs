//! Reading, checking and writing whole modules.

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::api::*;
use super::{Layout, Linkage, Type, Value};

/// A module of IR.
pub struct Module(pub(super) Raw);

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
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            bytes.as_ptr().cast(),
            bytes.len(),
            c_string(name).as_ptr(),
        );
        let (mut module, mut error) = (None, std::ptr::null_mut());
        LLVMParseIRInContext(context(), buffer, &raw mut module, &raw mut error);
        module
            .map(Self)
            .ok_or_else(|| explain_parse_error(name, take_message(error).trim_end(), bytes))
    }

    pub fn verify(&self) -> Result<()> {
        const RETURN_STATUS: u32 = 2;
        let mut error = std::ptr::null_mut();
        let broken = LLVMVerifyModule(self.0, RETURN_STATUS, &raw mut error) != 0;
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
        ensure!(
            LLVMLinkModules2(self.0, consumed.0) == 0,
            "the module defines a name that Rootle reserves"
        );
        Ok(())
    }

    pub fn copy(&self) -> Self {
        Self(LLVMCloneModule(self.0))
    }

    /// Whether `llvm.module.flags` has an entry called `name`.
    pub fn has_flag(&self, name: &str) -> bool {
        LLVMGetModuleFlag(self.0, name.as_ptr().cast(), name.len()).is_some()
    }

    /// Whether its debug information has variables, and not only lines.
    pub fn describes_variables(&self) -> bool {
        let name = c"llvm.dbg.cu".as_ptr();
        let units = filled(LLVMGetNamedMetadataNumOperands(self.0, name), |units| {
            LLVMGetNamedMetadataOperands(self.0, name, units)
        });
        // The C API cannot read this field.
        units.iter().any(|unit| unit.to_string().contains("emissionKind: FullDebug"))
    }

    pub fn add_assembly(&self, text: &str) {
        LLVMAppendModuleInlineAsm(self.0, text.as_ptr().cast(), text.len());
    }

    pub fn text(&self) -> String {
        take_message(LLVMPrintModuleToString(self.0))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.0))
    }

    pub fn triple(&self) -> String {
        copy_c_string(LLVMGetTarget(self.0))
    }

    pub fn layout_text(&self) -> String {
        copy_c_string(LLVMGetDataLayoutStr(self.0))
    }

    pub fn layout(&self) -> Layout {
        LLVMGetModuleDataLayout(self.0)
    }

    pub fn set_target(&self, triple: &str, layout: &str) {
        LLVMSetTarget(self.0, c_string(triple).as_ptr());
        LLVMSetDataLayout(self.0, c_string(layout).as_ptr());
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
        LLVMGetNamedFunction(self.0, c_string(name).as_ptr())
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        LLVMGetNamedGlobal(self.0, c_string(name).as_ptr())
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
        LLVMAddFunction(self.0, c_string(name).as_ptr(), signature)
    }

    /// Adds a variable. LLVM changes the name if it is taken.
    pub fn add_global(&self, name: &str, initializer: Value, linkage: Linkage) -> Value {
        let global = LLVMAddGlobal(self.0, initializer.ty(), c_string(name).as_ptr());
        global.set_initializer(initializer);
        global.set_linkage(linkage);
        global
    }

    /// Declares a symbol of the executable or library that this module will be part of.
    pub fn declare_hidden(&self, name: &str, linkage: Linkage) -> Value {
        const HIDDEN: u32 = 1;
        let global = self
            .global(name)
            .unwrap_or_else(|| LLVMAddGlobal(self.0, Type::int(8), c_string(name).as_ptr()));
        global.set_linkage(linkage);
        LLVMSetVisibility(global, HIDDEN);
        global
    }

    /// Declares the intrinsic `name`, overloaded on `types`.
    pub fn intrinsic(&self, name: &str, types: &[Type]) -> Value {
        let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
        LLVMGetIntrinsicDeclaration(self.0, id, types.as_ptr(), types.len())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        LLVMDisposeModule(self.0);
    }
}

pub(super) fn take_buffer(buffer: Raw) -> Vec<u8> {
    let bytes = copy_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    bytes
}

/// Bitcode errors name their producer, and text from clang names it in `llvm.ident`.
fn explain_parse_error(name: &str, message: &str, input: &[u8]) -> anyhow::Error {
    let major_after = |text: &str, mark: &str| -> Option<u32> {
        text.split_once(mark)?.1.split('.').next()?.trim().parse().ok()
    };
    let producer = major_after(message, "Producer: 'LLVM")
        .or_else(|| major_after(&String::from_utf8_lossy(input), "clang version "));
    let (mut reader, mut minor, mut patch) = (0, 0, 0);
    LLVMGetVersion(&raw mut reader, &raw mut minor, &raw mut patch);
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
