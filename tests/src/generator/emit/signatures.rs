//! Calling conventions, and the ways to pass and return a value.

use super::builder::Builder;
use super::features::Feature::{Conventions, Exceptions, Variadics};
use super::types::{I64, Reach, Type};

/// What a convention cannot do in LLVM, with no collector at all.
#[derive(Clone, Copy, PartialEq)]
enum Limit {
    None,
    /// It preserves registers that the unwinder does not restore, and that wider results need.
    Preserving,
    /// It has no stack arguments or aggregates, and the limits above as well.
    FewWords,
}

const CONVENTIONS: [(&str, Limit); 8] = [
    ("fastcc", Limit::None),
    ("tailcc", Limit::None),
    ("swiftcc", Limit::None),
    ("swifttailcc", Limit::None),
    ("preserve_nonecc", Limit::FewWords),
    ("preserve_mostcc", Limit::Preserving),
    ("preserve_allcc", Limit::Preserving),
    ("cxx_fast_tlscc", Limit::FewWords),
];
const X86_CONVENTIONS: [(&str, Limit); 5] = [
    ("coldcc", Limit::Preserving),
    ("ghccc", Limit::FewWords),
    ("x86_64_sysvcc", Limit::None),
    ("win64cc", Limit::Preserving),
    ("x86_regcallcc", Limit::FewWords),
];
const AARCH64_CONVENTIONS: [(&str, Limit); 1] = [("aarch64_vector_pcs", Limit::Preserving)];

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// With these attributes.
    Value(&'static str),
    /// The address of a variable of the caller.
    Address,
    /// A copy in the stack's argument area.
    ByVal,
    /// After the `...`.
    Variadic,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub convention: &'static str,
    /// The first is always a node, by value.
    pub parameters: Vec<(Type, Passing)>,
    pub result: Type,
    /// The result goes to an `sret` parameter.
    pub returns_in_memory: bool,
    pub may_throw: bool,
    /// How many allocations one call makes, at most.
    pub cost: u32,
}

impl Builder<'_> {
    /// A signature with this result, which code here may call.
    pub fn signature(&mut self, result: Type) -> Signature {
        let (convention, limit) = self.convention(&result);
        let mut parameters = vec![(Type::Node, Passing::Value(self.attributes(&Type::Node)))];
        // Enough, now and then, that some go on the stack on every architecture.
        let count =
            if limit != Limit::FewWords && self.one_in(8) { 9 } else { self.random.u8(..3) };
        // Its second argument would take the frame pointer's register.
        for index in 0..if convention == "ghccc" { 0 } else { count } {
            let kind = match index {
                0 if self.one_in(2) => result.clone(),
                3.. => self.pick(&[Type::Node, Type::Word, I64]),
                _ => self.random_type(Reach::Frame),
            };
            let passing = match self.random.u8(..6) {
                _ if limit == Limit::FewWords && !kind.is_word() => continue,
                0 if kind.reach() == Reach::Anywhere => Passing::Address,
                // LLVM can misplace such a copy when the callee pops its arguments.
                1 if limit != Limit::FewWords && !convention.ends_with("tailcc") => Passing::ByVal,
                _ => Passing::Value(self.attributes(&kind)),
            };
            parameters.push((kind, passing));
        }
        if convention.starts_with("swift") && self.one_in(2) {
            parameters.push((Type::Node, Passing::Value("swiftself ")));
        }
        if convention == "ccc" && self.has(Variadics) && self.one_in(2) {
            for _ in 0..self.pick(&[1, 2, 8]) {
                parameters.push((self.pick(&[Type::Node, Type::Word, I64]), Passing::Variadic));
            }
        }
        Signature {
            name: self.symbol("function"),
            convention,
            parameters,
            result,
            returns_in_memory: limit == Limit::None && self.one_in(8),
            may_throw: self.has(Exceptions) && self.function.may_throw && limit == Limit::None,
            cost: 0,
        }
    }

    /// What foreign code can call: two nodes in, one out.
    pub fn procedure_signature(&mut self) -> Signature {
        Signature {
            name: self.symbol("procedure"),
            convention: "ccc",
            parameters: vec![(Type::Node, Passing::Value("")); 2],
            result: Type::Node,
            returns_in_memory: false,
            may_throw: self.function.may_throw,
            cost: 0,
        }
    }

    fn convention(&mut self, result: &Type) -> (&'static str, Limit) {
        if !self.has(Conventions) || self.one_in(5) {
            return (self.pick(&["ccc", "ccc", "ccc", "fastcc", "tailcc"]), Limit::None);
        }
        let native: &[_] = if self.is_x86() { &X86_CONVENTIONS } else { &AARCH64_CONVENTIONS };
        let all = CONVENTIONS.iter().chain(native).copied();
        self.pick(
            &all.filter(|(_, limit)| *limit == Limit::None || result.is_word()).collect::<Vec<_>>(),
        )
    }

    fn attributes(&mut self, kind: &Type) -> &'static str {
        match kind {
            _ if !self.has(Conventions) || self.one_in(2) => "",
            Type::Node => {
                self.pick(&["noundef nonnull ", "dereferenceable(32) align 8 ", "inreg "])
            }
            Type::Integer(..32) => self.pick(&["zeroext ", "signext "]),
            _ => "",
        }
    }
}

impl Signature {
    pub fn is_variadic(&self) -> bool {
        self.parameters.iter().any(|(_, passing)| *passing == Passing::Variadic)
    }

    /// Whether a call passes nothing that lies in the caller's frame.
    pub fn allows_tail_call(&self) -> bool {
        let is_free = |(kind, passing): &(Type, Passing)| {
            matches!(passing, Passing::Value(_)) && !kind.holds(&Type::Borrowed)
        };
        !self.returns_in_memory && self.parameters.iter().all(is_free)
    }

    /// The text that follows `define`, given a name for each parameter.
    pub fn heading(&self, names: &[String]) -> String {
        let mut operands = self.operands("%result", names);
        operands.truncate(self.fixed_operands());
        operands.extend(self.is_variadic().then(|| "...".into()));
        format!("{} {} {}({})", self.convention, self.returned(), self.name, operands.join(", "))
    }

    /// The text that follows `call`. `slot` takes the result, if that is returned in memory.
    pub fn call(&self, callee: &str, slot: &str, arguments: &[String]) -> String {
        let mut returned = self.returned();
        if self.is_variadic() {
            let slot = self.returns_in_memory.then(|| "ptr, ".to_owned());
            let fixed = self.parameters.iter().filter_map(|(kind, passing)| match passing {
                Passing::Value(_) => Some(format!("{kind}, ")),
                Passing::Address | Passing::ByVal => Some("ptr, ".into()),
                Passing::Variadic => None,
            });
            returned += &format!(" ({}...)", slot.into_iter().chain(fixed).collect::<String>());
        }
        format!(
            "{} {returned} {callee}({})",
            self.convention,
            self.operands(slot, arguments).join(", ")
        )
    }

    fn returned(&self) -> String {
        if self.returns_in_memory { "void".into() } else { self.result.to_string() }
    }

    fn fixed_operands(&self) -> usize {
        let fixed = self.parameters.iter().filter(|(_, passing)| *passing != Passing::Variadic);
        fixed.count() + usize::from(self.returns_in_memory)
    }

    fn operands(&self, slot: &str, values: &[String]) -> Vec<String> {
        let slot = self.returns_in_memory.then(|| format!("ptr sret({}) {slot}", self.result));
        let operands =
            self.parameters.iter().zip(values).map(|((kind, passing), value)| match passing {
                Passing::Value(attributes) => format!("{kind} {attributes}{value}"),
                Passing::Variadic => format!("{kind} {value}"),
                Passing::Address => format!("ptr {value}"),
                Passing::ByVal => format!("ptr byval({kind}) align 8 {value}"),
            });
        slot.into_iter().chain(operands).collect()
    }
}
