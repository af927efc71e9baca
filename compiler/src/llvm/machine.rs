//! Running passes and generating code.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use super::Module;
use super::api::*;
use super::module::take_buffer;

thread_local! {
    /// Errors that LLVM reported without failing the call, such as bad inline assembly.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// A machine takes longer to set itself up than a small module takes to compile.
    static MACHINES: RefCell<FxHashMap<String, MachineHandle>> = RefCell::default();
}

/// What the code generator writes.
#[derive(Clone, Copy)]
pub enum FileKind {
    Assembly,
    Object,
}

/// A code generator for one processor, which makes position-independent code.
pub struct Machine(MachineHandle);

impl Machine {
    /// `backend` is LLVM's name for the architecture, `cpu` may be `native`, and `level` is 0 to 3.
    pub fn new(
        backend: &str,
        triple: &str,
        cpu: &str,
        level: u32,
        has_large_data: bool,
    ) -> Result<Self> {
        LLVMInstallFatalErrorHandler(end_with_reason);
        LLVMContextSetDiagnosticHandler(context(), record_diagnostic, 0);
        ERRORS.take();
        let key = format!("{triple} {cpu} {level} {has_large_data}");
        let machine = match MACHINES.with_borrow(|machines| machines.get(&key).copied()) {
            Some(machine) => machine,
            None => Self::create(backend, triple, cpu, level, has_large_data)?,
        };
        MACHINES.with_borrow_mut(|machines| machines.insert(key, machine));
        Ok(Self(machine))
    }

    fn create(
        backend: &str,
        triple: &str,
        cpu: &str,
        level: u32,
        has_large_data: bool,
    ) -> Result<MachineHandle> {
        const PIC: u32 = 2;
        const MEDIUM_CODE_MODEL: u32 = 5;
        initialize_backend(backend)
            .with_context(|| format!("this libLLVM cannot compile for {triple}"))?;
        let triple = c_string(triple);
        let (mut target, mut error) = (None, Message::NONE);
        LLVMGetTargetFromTriple(&triple, &mut target, &mut error);
        let target = target.ok_or_else(|| anyhow!(take_message(error)))?;
        let (cpu, features) = match cpu {
            "native" => {
                (take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures()))
            }
            _ => (cpu.to_owned(), String::new()),
        };
        let machine = LLVMCreateTargetMachine(
            target,
            &triple,
            &c_string(&cpu),
            &c_string(&features),
            level,
            PIC,
            if has_large_data { MEDIUM_CODE_MODEL } else { 0 },
        );
        // GlobalISel cannot lower statepoints.
        LLVMSetTargetMachineGlobalISel(machine, 0);
        Ok(machine)
    }

    pub fn layout_text(&self) -> String {
        let layout = LLVMCreateTargetDataLayout(self.0);
        let text = take_message(LLVMCopyStringRepOfTargetData(layout));
        // SAFETY: it is not used again.
        unsafe { LLVMDisposeTargetData(layout) };
        text
    }

    /// Runs a pipeline written as for `opt -passes=`.
    pub fn run_passes(&self, module: &Module, passes: &str) -> Result<()> {
        let options = LLVMCreatePassBuilderOptions();
        LLVMPassBuilderOptionsSetLoopVectorization(options, 1);
        LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
        let error = LLVMRunPasses(module.0, &c_string(passes), self.0, options);
        // SAFETY: they are not used again.
        unsafe { LLVMDisposePassBuilderOptions(options) };
        match error {
            Some(error) => {
                // SAFETY: it takes the error, which is not used again.
                let message = unsafe { LLVMGetErrorMessage(error) }.copy();
                bail!("LLVM cannot run `{passes}`: {message}")
            }
            None => Ok(()),
        }
    }

    /// The pipeline for `-Os` or `-Oz`. Since LLVM 23 the functions' attributes alone say that.
    pub fn pipeline_for_size(&self, level: char) -> String {
        format!("default<O{}>", if major_version() < 23 { level } else { '2' })
    }

    pub fn emit(&self, module: &Module, kind: FileKind) -> Result<Vec<u8>> {
        let (mut buffer, mut error) = (None, Message::NONE);
        let failed = LLVMTargetMachineEmitToMemoryBuffer(
            self.0,
            module.0,
            kind as u32,
            &mut error,
            &mut buffer,
        ) != 0;
        ensure!(!failed, "LLVM cannot generate code: {}", take_message(error));
        let errors = ERRORS.take();
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        Ok(buffer.map(take_buffer).unwrap_or_default())
    }
}

pub(super) fn initialize_backend(backend: &str) -> Result<()> {
    ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"]
        .iter()
        .try_for_each(|part| initialize(&format!("LLVMInitialize{backend}{part}")))
}

/// LLVM would call `exit`, which runs the handlers of the process that this one was forked from.
extern "C" fn end_with_reason(reason: Text) {
    eprintln!("{}", reason.copy());
    std::process::abort();
}

extern "C" fn record_diagnostic(info: Diagnostic, _: usize) {
    let describe = || take_message(LLVMGetDiagInfoDescription(info));
    match LLVMGetDiagInfoSeverity(info) {
        0 => ERRORS.with_borrow_mut(|errors| errors.push(describe())),
        // Standard error is a file here, which the caller gets as text.
        1 => eprintln!("rootle: warning: {}", describe()),
        _ => {}
    }
}

/// Of the library that is loaded.
pub fn major_version() -> u32 {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    LLVMGetVersion(&mut major, &mut minor, &mut patch);
    major
}

/// Sets LLVM's own command-line options. Only a process's first call has any effect.
pub fn set_options(options: &[String]) {
    static ARE_SET: AtomicBool = AtomicBool::new(false);
    // Relaxed: a process that calls this compiles on one thread.
    if ARE_SET.swap(true, Relaxed) {
        return;
    }
    let words: Vec<_> =
        std::iter::once("rootle").chain(options.iter().map(String::as_str)).map(c_string).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: there are that many strings, and each ends in NUL.
    unsafe { LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"") };
}
