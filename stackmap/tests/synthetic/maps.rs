//! Writes stack maps, version 3, as LLVM's manual lays them out.

use std::ops::Range;

use rootle_stackmap::unwind::Register;

use crate::cfi::RETURN_OFFSET;
use crate::layout::{Home, Layout, Value};
use crate::recipe::{Function, Machine, Recipe, Shape};

/// A statepoint's ID is this plus its function's index.
pub const FIRST_ID: u64 = 1000;

pub fn section(recipe: &Recipe, layouts: &[Layout], code: &[Range<usize>]) -> Vec<u8> {
    let indices = 0..recipe.functions.len();
    let managed: Vec<_> = indices.filter(|&i| recipe.functions[i].groups.is_some()).collect();
    // Linkers do not sort maps by address.
    let maps = managed.chunks(recipe.functions_in_map).rev().map(|indices| {
        let mut map = Map::default();
        for &index in indices {
            let (function, layout) = (&recipe.functions[index], &layouts[index]);
            map.add(recipe.machine, function, layout, code[index].start, FIRST_ID + index as u64);
        }
        map.finish()
    });
    maps.flatten().collect()
}

#[derive(Default)]
struct Map {
    functions: Vec<[u64; 3]>,
    constants: Vec<i64>,
    records: Vec<Vec<u8>>,
}

impl Map {
    fn add(
        &mut self,
        machine: Machine,
        function: &Function,
        layout: &Layout,
        address: usize,
        id: u64,
    ) {
        let first_record = self.records.len();
        let mut values = [0, 0, layout.deopt.len() as i64].map(Value::Constant).to_vec();
        values.extend(&layout.deopt);
        values.extend(layout.pairs.iter().flat_map(|&(base, derived)| [base, derived]));
        values.extend(&layout.allocas);
        let locals = locals(machine, function, layout);
        let locations: Vec<_> = values.iter().map(|&value| self.location(value, locals)).collect();
        if function.has_other_records {
            let (zero, word) = (locations[0].clone(), location(3, 8, locals.0, locals.1));
            let patchpoint = record(1, 8, std::slice::from_ref(&word), 3);
            // Only its place after the statepoint tells this from one.
            let lookalike = [zero.clone(), zero.clone(), zero, word.clone(), word];
            let stackmap = record(2, RETURN_OFFSET, &lookalike, 0);
            self.records.extend([patchpoint, record(id, RETURN_OFFSET, &locations, 0), stackmap]);
        } else {
            self.records.push(record(id, RETURN_OFFSET, &locations, 0));
        }
        // LLVM leaves pushed arguments out.
        let bytes = 8 * (layout.header_words() + layout.local_words);
        let stack_size = match function.shape {
            Shape::Fixed => (bytes - machine.architecture().call_pushes) as u64,
            _ => u64::MAX,
        };
        let records = self.records.len() - first_record;
        self.functions.push([address as u64, stack_size, records as u64]);
    }

    fn location(&mut self, value: Value, (register, offset): (Register, i32)) -> Vec<u8> {
        let local = |index: usize| offset + 8 * index as i32;
        match value {
            Value::Stored { first: Home::Register(register), .. } => location(1, 8, register, 0),
            Value::AddressOfLocal(index) => location(2, 8, register, local(index)),
            Value::Stored { first: Home::Local(index), lanes } => {
                location(3, 8 * lanes as u16, register, local(index))
            }
            Value::Constant(value) => match i32::try_from(value) {
                Ok(small) => location(4, 8, Register(0), small),
                Err(_) => {
                    self.constants.push(value);
                    location(5, 8, Register(0), self.constants.len() as i32 - 1)
                }
            },
        }
    }

    fn finish(self) -> Vec<u8> {
        let header = [3, self.functions.len(), self.constants.len(), self.records.len()];
        (header.into_iter().flat_map(|field| (field as u32).to_le_bytes()))
            .chain(self.functions.into_iter().flatten().flat_map(u64::to_le_bytes))
            .chain(self.constants.into_iter().flat_map(i64::to_le_bytes))
            .chain(self.records.into_iter().flatten())
            .collect()
    }
}

/// The register and offset of the lowest local.
fn locals(machine: Machine, function: &Function, layout: &Layout) -> (Register, i32) {
    let (architecture, bytes) = (machine.architecture(), 8 * layout.local_words as i32);
    match function.shape {
        Shape::Fixed | Shape::Realigned => {
            (architecture.stack_pointer, 8 * function.argument_words as i32)
        }
        Shape::Dynamic | Shape::Expression => (architecture.frame_pointer, -bytes),
        Shape::DynamicAndRealigned => (machine.base_pointer(), 0),
        Shape::OtherRegister => (machine.base_pointer(), -bytes),
    }
}

fn location(kind: u16, size: u16, register: Register, offset: i32) -> Vec<u8> {
    let fields = [kind, size, register.0, 0].into_iter().flat_map(u16::to_le_bytes);
    fields.chain(offset.to_le_bytes()).collect()
}

fn record(id: u64, offset: usize, locations: &[Vec<u8>], live_outs: u16) -> Vec<u8> {
    let mut bytes = id.to_le_bytes().to_vec();
    bytes.extend((offset as u32).to_le_bytes());
    bytes.extend([0, locations.len() as u16].map(u16::to_le_bytes).as_flattened());
    bytes.extend(locations.iter().flatten());
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes.extend([0, live_outs].map(u16::to_le_bytes).as_flattened());
    bytes.extend((0..live_outs as u8).flat_map(|register| [register, 0, 0, 8]));
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}
