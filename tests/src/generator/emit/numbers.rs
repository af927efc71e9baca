//! Integers, bytes and floats: their arithmetic and conversions, none of which gives poison.

use super::builder::{Builder, compute};
use super::features::Feature::{Atomics, Casts, Numbers};
use super::types::{I64, Type};
use std::cmp::Ordering;

const DOUBLE: Type = Type::Float("double", 64);

impl Builder<'_> {
    /// At depth 0 it is a constant or comes from the heap.
    pub fn number(&mut self, kind: &Type, depth: u32) -> String {
        let choice = self.random.u8(..8);
        let (source, value) = match (kind, depth.checked_sub(1)) {
            (Type::Integer(_) | Type::Float(..), Some(depth)) if choice < 3 => {
                return self.arithmetic(kind, kind, depth);
            }
            (_, Some(depth)) if choice == 3 && self.has(Numbers) => self.comparison(depth),
            (_, Some(depth)) if choice == 4 && self.has(Numbers) => {
                let source = if self.one_in(2) { self.integer_type() } else { self.float_type() };
                let value = self.value(&source, depth);
                (source, value)
            }
            (_, Some(depth)) if choice == 5 && self.has(Casts) => {
                (I64, self.pointer_difference(depth))
            }
            (_, Some(depth)) if choice == 6 && self.has(Atomics) => (I64, self.update_word(depth)),
            _ if choice == 7 => (I64, self.random.u32(..).to_string()),
            _ => {
                let word = self.value(&Type::Word, depth.saturating_sub(1));
                (I64, compute!(self, "load i64, ref {word}"))
            }
        };
        self.convert(&source, &value, kind)
    }

    /// One operation on numbers of type `lane`, or on vectors of them.
    pub fn arithmetic(&mut self, kind: &Type, lane: &Type, depth: u32) -> String {
        let (left, right) = (self.value(kind, depth), self.value(kind, 0));
        let constant = |number: u8| match kind {
            Type::Vector(..) => format!("splat ({lane} {number})"),
            _ => number.to_string(),
        };
        let operation = match lane {
            // x86-64 has no library function for most operations on `bfloat`, nor `frem` on `fp128`.
            Type::Float("bfloat", _) => "fneg",
            Type::Float(_, 32 | 64) => self.pick(&["fneg", "fadd", "fsub", "fmul", "fdiv", "frem"]),
            Type::Float(..) => self.pick(&["fneg", "fadd", "fsub", "fmul", "fdiv"]),
            Type::Integer(4..=128) if self.one_in(2) => {
                self.pick(&["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"])
            }
            _ => self.pick(&["add", "sub", "mul", "and", "or", "xor"]),
        };
        let right = match operation {
            "fneg" => return compute!(self, "fneg {kind} {left}"),
            "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" => {
                let small = compute!(self, "and {kind} {right}, {}", constant(3));
                compute!(self, "add nuw nsw {kind} {small}, {}", constant(1))
            }
            _ => right,
        };
        compute!(self, "{operation} {kind} {left}, {right}")
    }

    /// Converts between any two types of number.
    pub fn convert(&mut self, from: &Type, value: &str, to: &Type) -> String {
        let (step, instruction) = match (from, to) {
            _ if from == to => return value.into(),
            (Type::Bytes(bits), _) => (Type::Integer(*bits), "bitcast"),
            (Type::Integer(old), Type::Integer(new) | Type::Bytes(new)) => match old.cmp(new) {
                Ordering::Less => (Type::Integer(*new), self.pick(&["zext", "sext"])),
                Ordering::Greater => (Type::Integer(*new), "trunc"),
                Ordering::Equal => (to.clone(), "bitcast"),
            },
            (Type::Integer(8), _) => (Type::Float("float", 32), self.pick(&["uitofp", "sitofp"])),
            (Type::Integer(_), _) => return self.convert_by(from, value, &Type::Integer(8), to),
            (Type::Float("float", _), Type::Float(_, 16)) => (to.clone(), "fptrunc"),
            (Type::Float("float", _), Type::Float(..)) => (to.clone(), "fpext"),
            (Type::Float(_, 16), _) => (Type::Float("float", 32), "fpext"),
            (Type::Float(..), Type::Float(..)) => (Type::Float("float", 32), "fptrunc"),
            _ => {
                let integer = self.round(from, value);
                return self.convert(&I64, &integer, to);
            }
        };
        let next = compute!(self, "{instruction} {from} {value} to {step}");
        self.convert(&step, &next, to)
    }

    fn convert_by(&mut self, from: &Type, value: &str, step: &Type, to: &Type) -> String {
        let next = self.convert(from, value, step);
        self.convert(step, &next, to)
    }

    /// A float as an `i64`, or 0 if it is out of range.
    fn round(&mut self, kind: &Type, value: &str) -> String {
        let double = self.convert(kind, value, &DOUBLE);
        let (instruction, lowest) = self.pick(&[("fptosi", "-1.0e15"), ("fptoui", "0.0")]);
        let above = compute!(self, "fcmp oge double {double}, {lowest}");
        let below = compute!(self, "fcmp olt double {double}, 1.0e15");
        let fits = compute!(self, "and i1 {above}, {below}");
        let integer = compute!(self, "{instruction} double {double} to i64");
        compute!(self, "select i1 {fits}, i64 {integer}, i64 0")
    }

    fn comparison(&mut self, depth: u32) -> (Type, String) {
        let (kind, instruction, predicates) = match self.one_in(2) {
            true => (self.integer_type(), "icmp", "eq ne ugt uge ult ule sgt sge slt sle"),
            false => (self.float_type(), "fcmp", "oeq ogt oge olt ole one ord ueq ugt ult une uno"),
        };
        let predicate = self.pick(&predicates.split(' ').collect::<Vec<_>>());
        let (left, right) = (self.value(&kind, depth), self.value(&kind, 0));
        (Type::Integer(1), compute!(self, "{instruction} {predicate} {kind} {left}, {right}"))
    }

    fn update_word(&mut self, depth: u32) -> String {
        let (word, operand) = (self.value(&Type::Word, depth), self.value(&I64, depth));
        let operation = self.pick(&["xchg", "add", "sub", "nand", "or", "xor", "max", "umin"]);
        let fence = self.pick(&["acquire", "release", r#"syncscope("singlethread") seq_cst"#]);
        self.perform(format!("fence {fence}"));
        compute!(self, "atomicrmw {operation} ref {word}, i64 {operand} monotonic, align 8")
    }

    /// An `i64` that depends on every bit of a number, and is the same for every NaN.
    pub fn digest(&mut self, kind: &Type, value: &str) -> String {
        match *kind {
            Type::Float(_, bits) => {
                let is_nan = compute!(self, "fcmp uno {kind} {value}, {value}");
                let bits = Type::Integer(bits);
                let integer = compute!(self, "bitcast {kind} {value} to {bits}");
                let integer = compute!(self, "select i1 {is_nan}, {bits} 0, {bits} {integer}");
                self.digest(&bits, &integer)
            }
            Type::Integer(bits @ 65..) | Type::Bytes(bits @ 65..) => {
                let (whole, rest) = (Type::Integer(bits), Type::Integer(bits - 64));
                let value = self.convert(kind, value, &whole);
                let high = compute!(self, "lshr {whole} {value}, 64");
                let high = self.convert(&whole, &high, &rest);
                let (high, low) = (self.digest(&rest, &high), self.convert(&whole, &value, &I64));
                let high = compute!(self, "mul i64 {high}, 31");
                compute!(self, "add i64 {high}, {low}")
            }
            _ => self.convert(kind, value, &I64),
        }
    }
}
