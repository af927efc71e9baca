//! How locations and CFI rules are written. Brackets mean "stored at", as in assembly.

use std::fmt::Write;

use rootle_stackmap::format::Location;
use rootle_stackmap::unwind::cfi::{CfaRule, Rule};
use rootle_stackmap::unwind::{Architecture, Register};

/// Writes with one architecture's register names.
#[derive(Clone, Copy)]
pub struct Notation(pub &'static Architecture);

impl Notation {
    pub fn register(self, register: Register) -> String {
        self.0.register_name(register)
    }

    /// `rbx`, `[rsp+8]`, `rsp+8` or `42`. A size other than 8 bytes follows a colon.
    pub fn location(self, location: Location) -> String {
        let (text, size) = match location {
            Location::Constant(value) => return value.to_string(),
            Location::Direct { register, offset } => {
                (format!("{}{offset:+}", self.register(register)), 8)
            }
            Location::Register { register, size } => (self.register(register), size),
            Location::Indirect { register, offset, size } => {
                (format!("[{}{offset:+}]", self.register(register)), size)
            }
        };
        if size == 8 { text } else { format!("{text}:{size}") }
    }

    pub fn cfa(self, rule: &CfaRule) -> String {
        match rule {
            CfaRule::Offset { register, offset } => {
                format!("{}{offset:+}", self.register(*register))
            }
            CfaRule::Expression(bytes) => expression(bytes),
        }
    }

    pub fn rule(self, rule: &Rule) -> String {
        match rule {
            Rule::Undefined => "undefined".to_owned(),
            Rule::AtCfa(offset) => format!("[cfa{offset:+}]"),
            Rule::IsCfa(offset) => format!("cfa{offset:+}"),
            Rule::InRegister(register) => self.register(*register),
            Rule::AtExpression(bytes) => format!("[{}]", expression(bytes)),
            Rule::IsExpression(bytes) => expression(bytes),
        }
    }
}

fn expression(bytes: &[u8]) -> String {
    let digits = bytes.iter().fold(String::new(), |mut digits, byte| {
        let _ = write!(digits, "{byte:02x}");
        digits
    });
    format!("expression({digits})")
}
