//! The numbers that the loaded LLVM gives to opcodes, kinds and attributes.
//!
//! They move between versions, so they are read from a small module that has one of each.

use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::api::*;
use super::{Module, Opcode, Place, Type, TypeKind, Value, ValueKind};

static NUMBERING: OnceLock<Numbering> = OnceLock::new();

/// Each instruction, with the opcode that it shows.
const INSTRUCTIONS: &[(Opcode, &str)] = &[
    (Opcode::Add, "add i64 %n, %n"),
    (Opcode::Sub, "sub i64 %n, %n"),
    (Opcode::Mul, "mul i64 %n, %n"),
    (Opcode::URem, "urem i64 %n, %n"),
    (Opcode::Arithmetic, "srem i64 %n, %n"),
    (Opcode::Arithmetic, "udiv i64 %n, %n"),
    (Opcode::Arithmetic, "sdiv i64 %n, %n"),
    (Opcode::Arithmetic, "fneg double %x"),
    (Opcode::Arithmetic, "fadd double %x, %x"),
    (Opcode::Arithmetic, "fsub double %x, %x"),
    (Opcode::Arithmetic, "fmul double %x, %x"),
    (Opcode::Arithmetic, "fdiv double %x, %x"),
    (Opcode::Arithmetic, "frem double %x, %x"),
    (Opcode::Arithmetic, "fptoui double %x to i64"),
    (Opcode::Arithmetic, "fptosi double %x to i64"),
    (Opcode::Arithmetic, "uitofp i64 %n to double"),
    (Opcode::Arithmetic, "sitofp i64 %n to double"),
    (Opcode::Arithmetic, "fptrunc double %x to float"),
    (Opcode::Arithmetic, "fpext double %x to fp128"),
    (Opcode::Shl, "shl i64 %n, %n"),
    (Opcode::LShr, "lshr i64 %n, %n"),
    (Opcode::AShr, "ashr i64 %n, %n"),
    (Opcode::And, "and i64 %n, %n"),
    (Opcode::Or, "or i64 %n, %n"),
    (Opcode::Xor, "xor i64 %n, %n"),
    (Opcode::Alloca, "alloca i8"),
    (Opcode::Load, "load i8, ptr %p"),
    (Opcode::Store, "store i8 0, ptr %p"),
    (Opcode::Gep, "getelementptr i8, ptr %p, i64 %n"),
    (Opcode::Trunc, "trunc i64 %n to i8"),
    (Opcode::ZExt, "zext i64 %n to i128"),
    (Opcode::SExt, "sext i64 %n to i128"),
    (Opcode::PtrToInt, "ptrtoint ptr %p to i64"),
    (Opcode::IntToPtr, "inttoptr i64 %n to ptr"),
    (Opcode::BitCast, "bitcast i64 %n to double"),
    (Opcode::AddrSpaceCast, "addrspacecast ptr %p to ptr addrspace(1)"),
    (Opcode::ICmp, "icmp eq i64 %n, %n"),
    (Opcode::Phi, "phi i64 [ 0, %entry ]"),
    (Opcode::Call, "call void %p()"),
    (Opcode::Select, "select i1 true, i64 %n, i64 %n"),
    (Opcode::VaArg, "va_arg ptr %p, i64"),
    (Opcode::ExtractElement, "extractelement <2 x i8> %v, i64 0"),
    (Opcode::InsertElement, "insertelement <2 x i8> %v, i8 0, i64 0"),
    (Opcode::ShuffleVector, "shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> poison"),
    (Opcode::ExtractValue, "extractvalue { i8 } %s, 0"),
    (Opcode::InsertValue, "insertvalue { i8 } %s, i8 0, 0"),
    (Opcode::CmpXchg, "cmpxchg ptr %p, i64 0, i64 1 monotonic monotonic"),
    (Opcode::AtomicRmw, "atomicrmw xchg ptr %p, i64 0 monotonic"),
    (Opcode::LandingPad, "landingpad i8 cleanup"),
    (Opcode::Freeze, "freeze i64 %n"),
    (Opcode::Return, "ret void"),
    (Opcode::Branch, "br label %exit"),
    (Opcode::Branch, "br i1 true, label %exit, label %exit"),
    (Opcode::Invoke, "invoke void %p() to label %exit unwind label %exit"),
    (Opcode::CallBr, "callbr void asm \"\", \"\"() to label %exit []"),
    (Opcode::Resume, "resume i8 0"),
    (Opcode::Unreachable, "unreachable"),
];
/// Those that older versions lack.
const NEWER_INSTRUCTIONS: &[(Opcode, &str)] = &[(Opcode::PtrToAddr, "ptrtoaddr ptr %p to i64")];

const TYPES: &[(TypeKind, &str)] = &[
    (TypeKind::Void, "void"),
    (TypeKind::Float, "float"),
    (TypeKind::Float, "double"),
    (TypeKind::Integer, "i8"),
    (TypeKind::Struct, "{ i8 }"),
    (TypeKind::Array, "[1 x i8]"),
    (TypeKind::Pointer, "ptr"),
    (TypeKind::Vector, "<2 x i8>"),
    (TypeKind::ScalableVector, "<vscale x 2 x i8>"),
    (TypeKind::Token, "token"),
];
const NEWER_TYPES: &[(TypeKind, &str)] = &[(TypeKind::Byte, "b8")];

const VALUES: &str = r#"
@global = global i8 0
declare void @arguments() memory(argmem: readwrite)
declare void @inaccessible() memory(inaccessiblemem: readwrite)
define void @values(i8 %argument) uwtable(async) {
  call void asm "", ""()
  call void @values(i8 %argument, ptr @global, i64 ptrtoint (ptr @global to i64), i8 1)
  ret void
}"#;

pub(super) struct Numbering {
    pub opcodes: Table<Opcode>,
    pub types: Table<TypeKind>,
    pub values: Table<ValueKind>,
    pub argument_memory: u64,
    pub inaccessible_memory: u64,
    pub asynchronous_tables: u64,
}

/// What each number means.
pub(super) struct Table<T>(Vec<Option<T>>);

impl<T: Copy + PartialEq> Table<T> {
    pub fn meaning(&self, number: u32) -> Option<T> {
        *self.0.get(number as usize)?
    }

    pub fn number(&self, meaning: T) -> u32 {
        self.0.iter().position(|&known| known == Some(meaning)).expect("LLVM has it") as u32
    }
}

impl<T: Copy> FromIterator<(u32, T)> for Table<T> {
    fn from_iter<I: IntoIterator<Item = (u32, T)>>(pairs: I) -> Self {
        let mut table = Vec::new();
        for (number, meaning) in pairs {
            table.resize(table.len().max(number as usize + 1), None);
            table[number as usize] = Some(meaning);
        }
        Self(table)
    }
}

pub(super) fn numbering() -> &'static Numbering {
    NUMBERING.get().expect("libLLVM is loaded before it is used")
}

pub(super) fn learn() -> Result<()> {
    if NUMBERING.get().is_some() {
        return Ok(());
    }
    let module = parse(VALUES)?;
    let named = |name| module.function(name).context("a function is missing");
    let number = |function, name| -> Result<u64> {
        Ok(LLVMGetEnumAttributeValue(
            named(function)?.function_attribute(Place::Function, name).context("no attribute")?,
        ))
    };
    let [assembly, call, _] = named("values")?.instructions()[..] else {
        unreachable!("there are three instructions")
    };
    let values = [
        (call, ValueKind::Instruction),
        (assembly.operand(0), ValueKind::InlineAssembly),
        (call.operand(0), ValueKind::Argument),
        (call.operand(1), ValueKind::GlobalVariable),
        (call.operand(2), ValueKind::ConstantExpression),
        (call.operand(3), ValueKind::ConstantInteger),
        (call.operand(4), ValueKind::Function),
    ];
    let numbering = Numbering {
        opcodes: read(INSTRUCTIONS, NEWER_INSTRUCTIONS, opcode_of)?,
        types: read(TYPES, NEWER_TYPES, kind_of)?,
        values: values.into_iter().map(|(value, kind)| (LLVMGetValueKind(value), kind)).collect(),
        argument_memory: number("arguments", "memory")?,
        inaccessible_memory: number("inaccessible", "memory")?,
        asynchronous_tables: number("values", "uwtable")?,
    };
    NUMBERING.get_or_init(|| numbering);
    Ok(())
}

fn read<T: Copy>(
    required: &[(T, &str)],
    newer: &[(T, &str)],
    number_of: fn(&str) -> Result<u32>,
) -> Result<Table<T>> {
    let entry = |&(meaning, text): &(T, &str)| Ok((number_of(text)?, meaning));
    required.iter().map(entry).chain(newer.iter().map(entry).filter(Result::is_ok)).collect()
}

fn opcode_of(instruction: &str) -> Result<u32> {
    let module = parse(&format!(
        "define void @f(i64 %n, double %x, ptr %p, <2 x i8> %v, {{ i8 }} %s) {{\n\
         entry:\n{instruction}\nunreachable\nexit:\nunreachable\n}}"
    ))?;
    let first: Value = module.functions()[0].instructions()[0];
    Ok(LLVMGetInstructionOpcode(first))
}

fn kind_of(ty: &str) -> Result<u32> {
    let module = parse(&format!("declare {ty} @f()"))?;
    let result: Type = LLVMGetReturnType(module.functions()[0].value_type());
    Ok(LLVMGetTypeKind(result))
}

fn parse(text: &str) -> Result<Module> {
    Module::parse(text.as_bytes(), "a sample of IR")
}
