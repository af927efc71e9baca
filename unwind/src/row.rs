//! One row of the CFI table, owned, so that it outlives its section.

use crate::{Register, RegisterSet};

/// How to compute the CFA.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CfaRule {
    /// A register plus a constant.
    Offset {
        /// The base.
        register: Register,
        /// In bytes.
        offset: i64,
    },
    /// The value of this DWARF expression.
    Expression(Box<[u8]>),
}

/// How to recover one of the caller's registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// It is lost. For the return address: there is no caller.
    Undefined,
    /// It is saved at the CFA plus this many bytes.
    AtCfa(i64),
    /// Its value is the CFA plus this many bytes.
    IsCfa(i64),
    /// It is in this register.
    InRegister(Register),
    /// It is saved at the address that this DWARF expression gives.
    AtExpression(Box<[u8]>),
    /// Its value is that of this DWARF expression.
    IsExpression(Box<[u8]>),
}

/// The rules that hold at one instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// How to compute the CFA.
    pub cfa: CfaRule,
    /// How to recover the return address.
    pub return_address: Rule,
    /// Sorted by register. One that is not listed still holds the caller's value.
    pub registers: Box<[(Register, Rule)]>,
    /// Whether this is a signal trampoline, whose caller was interrupted.
    pub is_signal: bool,
    pub(crate) changed: RegisterSet,
}

impl Row {
    pub(crate) fn new(
        cfa: CfaRule,
        return_address: Rule,
        mut registers: Vec<(Register, Rule)>,
        is_signal: bool,
    ) -> Self {
        registers.sort_unstable_by_key(|&(register, _)| register);
        let changed =
            registers.iter().fold(RegisterSet::default(), |set, &(register, _)| set.with(register));
        Self { cfa, return_address, registers: registers.into(), is_signal, changed }
    }

    /// The row of a frame that has neither contents nor a caller.
    pub(crate) fn outermost(stack_pointer: Register) -> Self {
        Self::new(
            CfaRule::Offset { register: stack_pointer, offset: 0 },
            Rule::Undefined,
            Vec::new(),
            false,
        )
    }

    /// The rule for one register, if it has one.
    pub fn rule(&self, register: Register) -> Option<&Rule> {
        self.registers.iter().find(|(listed, _)| *listed == register).map(|(_, rule)| rule)
    }

    /// The offset from the CFA of the lowest save slot, the return address included; at most 0.
    pub fn lowest_save(&self) -> i64 {
        let rules = self.registers.iter().map(|(_, rule)| rule).chain([&self.return_address]);
        rules.fold(
            0,
            |lowest, rule| {
                if let Rule::AtCfa(offset) = *rule { lowest.min(offset) } else { lowest }
            },
        )
    }
}
