//! The table of C functions. Each signature is the one in `llvm-c/*.h` of LLVM 19 and newer.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context as _, Result, ensure};
use libloading::Library;

use super::Opcode::{self, *};
pub(super) use super::passing::*;
use super::{Attribute, Block, Layout, Type, TypeKind, Value, ValueKind};

static TABLE: OnceLock<Table> = OnceLock::new();

thread_local!(static CONTEXT: Cell<Option<Context>> = const { Cell::new(None) });

macro_rules! functions {
    (safe {
        $(fn $name:ident($($argument:ident: $ty:ty $(; $length:ty)?),*) $(-> $result:ty)? $(where $needs:expr)?;)*
    }
    unsafe {
        $(fn $raw:ident($($raw_argument:ident: $raw_ty:ty),*) $(-> $raw_result:ty)?;)*
    }) => {
        struct Table {
            library: Library,
            $($name: unsafe extern "C" fn($(<$ty as Pass>::C $(, $length)?),*) $(-> $result)?,)*
            $($raw: unsafe extern "C" fn($(<$raw_ty as Pass>::C),*) $(-> $raw_result)?,)*
        }

        impl Table {
            fn resolve(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of LLVM's headers, and the table keeps the library loaded.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)*
                        $($raw: *library.get(concat!(stringify!($raw), "\0").as_bytes())?,)*
                        library,
                    })
                }
            }
        }

        $(pub(super) fn $name($($argument: $ty),*) $(-> $result)? {
            $(assert!($needs, concat!("a bug in Rootle misuses ", stringify!($name)));)?
            // SAFETY: pointers come from references, with their own lengths, each handle is of the
            // kind that LLVM expects, and handles are live, as this module's parent says.
            unsafe { (table().$name)($($argument.pass() $(, $argument.len() as $length)?),*) }
        })*

        $(pub(super) unsafe fn $raw($($raw_argument: $raw_ty),*) $(-> $raw_result)? {
            // SAFETY: the caller keeps the rules of LLVM's header.
            unsafe { (table().$raw)($($raw_argument.pass()),*) }
        })*
    };
}

include!("functions.rs");

fn is(value: Value, opcodes: &[Opcode]) -> bool {
    opcodes.contains(&value.opcode())
}

fn is_instruction(value: Value) -> bool {
    LLVMIsAInstruction(value).is_some()
}

fn is_function(value: Value) -> bool {
    LLVMIsAFunction(value).is_some()
}

fn is_variable(value: Value) -> bool {
    LLVMIsAGlobalVariable(value).is_some()
}

fn is_global(value: Value) -> bool {
    LLVMIsAGlobalObject(value).is_some()
}

fn has_operands(value: Value) -> bool {
    LLVMIsAUser(value).or_else(|| LLVMIsAMDNode(value)).is_some()
}

fn are_constants(values: &[Value]) -> bool {
    values.iter().all(|value| value.is_constant())
}

/// The kinds of type are not known yet when the first signatures are read.
fn is_signature(ty: Type) -> bool {
    LLVMGetTypeKind(ty) == LLVMGetTypeKind(Type::function(Type::void(), &[]))
}

fn member_count(ty: Type) -> u64 {
    if ty.kind() == TypeKind::Array { ty.length() } else { LLVMCountStructElementTypes(ty).into() }
}

fn fits(signature: Type, arguments: &[Value]) -> bool {
    let named = signature.parameter_count();
    arguments.len() == named || (arguments.len() > named && signature.is_variadic())
}

fn table() -> &'static Table {
    TABLE.get().expect("libLLVM is loaded before it is used")
}

/// Loads the library. A process can have only one.
pub(super) fn load(path: &Path) -> Result<()> {
    static LOADED: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if loaded.is_none() {
        // SAFETY: libLLVM's initialisers only register its own options and passes.
        let library = unsafe { Library::new(path) }?;
        let table = Table::resolve(library).context("it is not LLVM 19 or newer")?;
        TABLE.get_or_init(|| table);
    }
    let first = loaded.get_or_insert_with(|| path.to_owned());
    ensure!(first == path, "this process has loaded {} already", first.display());
    super::numbering::learn()
}

pub(super) fn is_loaded() -> bool {
    TABLE.get().is_some()
}

/// Calls one of the `LLVMInitialize...` functions, which exist only for the targets built in.
pub(super) fn initialize(name: &str) -> Result<()> {
    // SAFETY: all of these functions take and return nothing.
    unsafe { optional_function::<unsafe extern "C" fn()>(name)?() };
    Ok(())
}

/// A function that is not in the table, since few programs need it.
///
/// # Safety
/// `F` must be its type.
pub(super) unsafe fn optional_function<F: Copy>(name: &str) -> Result<F> {
    // SAFETY: the caller's promise, and the table keeps the library loaded.
    Ok(*unsafe { table().library.get::<F>(name.as_bytes()) }?)
}

pub(super) fn context() -> Context {
    let context = CONTEXT.get().unwrap_or_else(LLVMContextCreate);
    CONTEXT.set(Some(context));
    context
}

/// Frees this thread's modules, with all their types and constants.
///
/// # Safety
/// No handle that the thread has been given may be used again.
pub unsafe fn discard_context() {
    // SAFETY: the caller's promise.
    CONTEXT.take().into_iter().for_each(|context| unsafe { LLVMContextDispose(context) });
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("the NULs are gone")
}

/// Collects a linked list, so that the caller may change it while iterating.
pub(super) fn list<T: Copy>(first: Option<T>, next: fn(T) -> Option<T>) -> Vec<T> {
    std::iter::successors(first, |&item| next(item)).collect()
}

/// Collects `count` handles from a function that fills an array.
pub(super) fn filled<T: Copy>(count: u32, fill: impl FnOnce(*mut Option<T>)) -> Vec<T> {
    let mut handles = vec![None; count as usize];
    fill(handles.as_mut_ptr());
    handles.into_iter().flatten().collect()
}

pub(super) fn take_message(message: Message) -> String {
    let text = message.text().copy();
    // SAFETY: a message cannot be copied, so it is freed once. It may be null.
    unsafe { LLVMDisposeMessage(message) };
    text
}
