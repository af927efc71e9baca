//! Writes the code and the `.eh_frame` of functions.

use std::ops::Range;

use gimli::write::CallFrameInstruction::{self as Instruction, *};
use gimli::write::{
    Address, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Format, LittleEndian};
use rootle_stackmap::unwind;

use crate::layout::Layout;
use crate::recipe::{Function, Machine, Recipe, Shape};

/// Where each function's call returns.
pub const RETURN_OFFSET: usize = 16;

pub fn code(machine: Machine, function: &Function) -> Vec<u8> {
    let call: &[u8] = match machine {
        Machine::X86_64 => &[0xE8, 0, 0, 0, 0],
        Machine::Aarch64 => &[0, 0, 0, 0x94],
    };
    let mut code = [&vec![0; RETURN_OFFSET - call.len()], call].concat();
    code.resize(RETURN_OFFSET * if function.call_is_last { 1 } else { 2 }, 0);
    code
}

pub fn eh_frame(recipe: &Recipe, layouts: &[Layout], code: &[Range<usize>]) -> Vec<u8> {
    let sp = number(recipe.machine.architecture().stack_pointer);
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let cie = match recipe.machine {
        Machine::X86_64 => {
            let mut cie = CommonInformationEntry::new(encoding, 1, -8, gimli::X86_64::RA);
            cie.add_instruction(Cfa(sp, 8));
            cie.add_instruction(Offset(gimli::X86_64::RA, -8));
            cie
        }
        Machine::Aarch64 => {
            let mut cie = CommonInformationEntry::new(encoding, 4, -4, gimli::AArch64::X30);
            cie.add_instruction(Cfa(sp, 0));
            cie
        }
    };
    let mut table = FrameTable::default();
    let cie = table.add_cie(cie);
    for ((function, layout), code) in recipe.functions.iter().zip(layouts).zip(code) {
        let mut fde =
            FrameDescriptionEntry::new(Address::Constant(code.start as u64), code.len() as u32);
        let mut add = |offset, rules: &[Instruction]| {
            rules.iter().for_each(|rule| fde.add_instruction(offset, rule.clone()));
        };
        // These hold just before the call and just after it, but not at it.
        let epilogue = [Cfa(sp, 4096), Undefined(number(recipe.machine.base_pointer()))];
        add(4, &prologue(recipe.machine, function, layout));
        if function.remembers_state {
            add(8, &[RememberState]);
            add(8, &epilogue);
            add(12, &[RestoreState]);
        }
        if !function.call_is_last {
            add(RETURN_OFFSET as u32, &epilogue);
        }
        table.add_fde(cie, fde);
    }
    let mut section = EhFrame(EndianVec::new(LittleEndian));
    table.write_eh_frame(&mut section).unwrap();
    section.0.into_vec()
}

fn prologue(machine: Machine, function: &Function, layout: &Layout) -> Vec<Instruction> {
    let architecture = machine.architecture();
    let header = 8 * layout.header_words() as i32;
    let above_anchor = |offset: i32| {
        let mut expression = gimli::write::Expression::new();
        expression.op_breg(number(architecture.frame_pointer), offset.into());
        expression
    };
    let mut rules = vec![match function.shape {
        Shape::Fixed => {
            let body = 8 * (layout.local_words + function.argument_words) as i32;
            Cfa(number(architecture.stack_pointer), header + body)
        }
        Shape::Dynamic | Shape::Realigned | Shape::DynamicAndRealigned => {
            Cfa(number(architecture.frame_pointer), header)
        }
        Shape::OtherRegister => Cfa(number(machine.base_pointer()), header),
        Shape::Expression => {
            let mut expression = above_anchor(0);
            expression.op_deref();
            CfaExpression(expression)
        }
    }];
    rules.extend(function.signs_return_address.then_some(NegateRaState));
    rules.extend((machine == Machine::Aarch64).then_some(Offset(gimli::AArch64::X30, -8)));
    rules.extend(layout.saved.iter().zip(2..).map(|(&register, depth)| match function.shape {
        Shape::Expression => Expression(number(register), above_anchor(header - 8 * depth)),
        _ => Offset(number(register), -8 * depth),
    }));
    rules.extend(layout.moved.map(|(register, holder)| Register(number(register), number(holder))));
    rules
}

fn number(register: unwind::Register) -> gimli::Register {
    gimli::Register(register.0)
}
