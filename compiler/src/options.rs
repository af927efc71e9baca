//! What to compile for, and how.

use crate::remark::Topic;
use crate::target::Target;

/// What the compiler writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// An ELF object.
    Object,
    /// Its assembly.
    Assembly,
    /// The IR that the code generator would get, as text.
    IrText,
    /// The same as bitcode.
    Bitcode,
}

/// How a function's roots are found. Each way asks less of LLVM than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lowering {
    /// LLVM's rewrite lists the live references at each call.
    #[default]
    Statepoints,
    /// References live in frame slots, which one run describes for the whole function.
    Slots,
    /// As with slots, but with no stack map, so the frame is scanned as a foreign one is.
    Ambiguous,
}

/// How far from the code its data may lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeModel {
    /// Within 2 GiB.
    Small,
    /// Anywhere, if it is large. For x86-64.
    Medium,
}

/// What an object needs to know of the running process that a JIT's linker will load it into.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Loading {
    /// The name of a function to add, which takes nothing and is to be called once it is linked.
    pub start: Option<String>,
    /// The address of what that calls, with `ticket` and the [`Manifest`](crate::Manifest).
    pub loader: u64,
    /// For the loader. No two objects of a process have the same.
    pub ticket: u64,
    /// The address of the function that returns a thread's copy of a [`ThreadLocal`](crate::ThreadLocal).
    pub thread_local_address: u64,
}

/// How to compile.
#[derive(Clone)]
pub struct Options {
    /// The architecture.
    pub target: Target,
    /// What follows `-O`: `0` to `3`, `s` or `z`.
    pub level: char,
    /// The processor, for functions that name none.
    pub cpu: String,
    /// Keeps frame pointers, for a profiler.
    pub frame_pointers: bool,
    /// What follows `-mbranch-protection=`.
    pub branch_protection: String,
    /// What follows `-mcmodel=`.
    pub code_model: CodeModel,
    /// Each function gets a section of its own.
    pub function_sections: bool,
    /// So does each variable.
    pub data_sections: bool,
    /// Without polls, a program must have only one thread.
    pub polls: bool,
    /// The module stores numbers in ambiguous words of objects that other modules allocate.
    pub ambiguous_words: bool,
    /// Objects that do not escape are kept off the heap.
    pub escape_analysis: bool,
    /// What to make remarks on.
    pub remarks: Vec<Topic>,
    /// No function gets an earlier lowering than this one.
    pub lowering: Lowering,
    /// The object goes straight into an executable, beside the static runtime.
    pub beside_runtime: bool,
    /// No other code in the program knows the names of this module's functions.
    pub whole_program: bool,
    /// The object is for a JIT's linker.
    pub loading: Option<Loading>,
    /// As after `-mllvm`.
    pub llvm_options: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::HOST,
            level: '2',
            cpu: String::new(),
            frame_pointers: false,
            branch_protection: String::new(),
            code_model: CodeModel::Small,
            function_sections: false,
            data_sections: false,
            polls: true,
            ambiguous_words: false,
            escape_analysis: true,
            remarks: Vec::new(),
            lowering: Lowering::default(),
            beside_runtime: false,
            whole_program: false,
            loading: None,
            llvm_options: Vec::new(),
        }
    }
}
