//! The bodies of functions.

use super::builder::{Builder, compute, perform};
use super::features::Feature::Conventions;
use super::signatures::{Passing, Signature};
use super::types::Type;

impl Builder<'_> {
    /// Defines a function with a random body, which may take half of the room that is left.
    pub fn new_function(&mut self, mut signature: Signature) -> Signature {
        let limit = self.limit;
        self.limit = self.instructions.midpoint(limit);
        let names: Vec<_> =
            (0..signature.parameters.len()).map(|index| format!("%parameter{index}")).collect();
        let (traits, mut cost) = (self.function_traits(signature.may_throw), 0);
        self.define(&signature.name, &signature.heading(&names), &traits, |this| {
            this.function.may_throw = signature.may_throw;
            this.function_body(&signature, &names);
            cost = this.function.cost / this.function.repeats;
        });
        self.limit = limit;
        signature.cost = cost;
        if self.one_in(5) {
            self.add_forwarder(&mut signature, &names);
        }
        if signature.convention == "ghccc" {
            self.add_entry_stub(&mut signature, &names);
        }
        self.callees.push(signature.clone());
        signature
    }

    /// Defines a function that has no variables, and so no expressions.
    pub fn define_small(&mut self, name: &str, heading: &str, body: impl FnOnce(&mut Self)) {
        let inlining = self.pick(&["", "noinline", "noinline"]);
        self.define(name, heading, inlining, body);
    }

    /// The code of a closure, which allocates before it reads its environment.
    pub fn code(&mut self) -> String {
        let (name, factor) = (self.symbol("code"), self.random.u16(..));
        self.define_small(&name, &format!("i64 {name}(ref %node, i64 %number)"), |this| {
            this.perform("call ref @rootle_alloc(i64 8, i64 0)");
            let field = this.field("%node", 3);
            let number = compute!(this, "load i64, ref {field}");
            let product = compute!(this, "mul i64 %number, {factor}");
            let sum = compute!(this, "add i64 {number}, {product}");
            perform!(this, "ret i64 {sum}");
        });
        name
    }

    /// Through a function that calls itself, with two values that change places.
    pub fn through_recursion(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let (first, second) = (self.value(kind, depth), self.value(kind, 0));
        let name = self.symbol("recurse");
        let call = |count: &str, a: &str, b: &str| {
            format!("{kind} {name}(i64 {count}, {kind} {a}, {kind} {b})")
        };
        self.define_small(&name, &call("%count", "%a", "%b"), |this| {
            let is_last = compute!(this, "icmp eq i64 %count, 0");
            perform!(this, "br i1 {is_last}, label %last, label %again");
            this.start_block("%last");
            perform!(this, "ret {kind} %a");
            this.start_block("%again");
            this.pause();
            let fewer = compute!(this, "sub i64 %count, 1");
            let result = compute!(this, "call {}", call(&fewer, "%b", "%a"));
            if this.one_in(2) {
                this.pause();
            }
            perform!(this, "ret {kind} {result}");
        });
        self.spend(4);
        let count = self.opaque("i64", 2);
        Some(self.invoke(call(&count, &first, &second)))
    }

    fn function_traits(&mut self, may_throw: bool) -> String {
        let inlining = self.pick(&["", "", "noinline", "noinline", "noinline", "noinline optnone"]);
        if !self.has(Conventions) {
            return inlining.into();
        }
        let unwinding = if may_throw { "uwtable" } else { self.pick(&["", "nounwind"]) };
        let other = self.pick(&[
            "",
            "cold",
            "sspreq",
            "noredzone",
            r#""frame-pointer"="all""#,
            r#""probe-stack"="inline-asm""#,
            r#"gc "statepoint-example""#,
        ]);
        format!("{inlining} {unwinding} {other}")
    }

    fn function_body(&mut self, signature: &Signature, names: &[String]) {
        let globals = self.function.places.len();
        let mut list = None;
        for ((kind, passing), name) in signature.parameters.iter().zip(names) {
            match passing {
                Passing::Value(_) => self.bind(kind.clone(), name),
                Passing::Address | Passing::ByVal => self.add_variable(name.clone(), kind.clone()),
                Passing::Variadic => {
                    let list = list.get_or_insert_with(|| self.start_variadic()).clone();
                    let value = self.next_variadic(&list, kind);
                    self.bind(kind.clone(), &value);
                }
            }
        }
        if let Some(list) = list {
            perform!(self, "call void @llvm.va_end.p0(ptr {list})");
        }
        self.pause();
        let count = self.random.u8(..3);
        self.statements(count, 2);
        let result = self.young_value(&signature.result, 2);
        // With nothing read after the result, its last call may become a tail call.
        if self.random.u8(..4) > 0 {
            self.close_scope(globals);
        }
        if signature.returns_in_memory {
            self.store(&signature.result, &result, "%result");
            self.perform("ret void");
        } else {
            perform!(self, "ret {} {result}", signature.result);
        }
    }

    fn start_variadic(&mut self) -> String {
        let list = self.alloca("[32 x i8], align 8");
        perform!(self, "call void @llvm.va_start.p0(ptr {list})");
        self.pause();
        list
    }

    fn next_variadic(&mut self, list: &str, kind: &Type) -> String {
        // On AArch64 Linux, LLVM leaves `va_arg` to the frontend.
        match self.is_x86() {
            true => compute!(self, "va_arg ptr {list}, {kind}"),
            false if kind.is_reference() => {
                compute!(self, "call ref @support_next_node(ptr {list})")
            }
            false => compute!(self, "call i64 @support_next_integer(ptr {list})"),
        }
    }

    /// LLVM lets a call under `ghccc` destroy the frame pointer, so its caller must need none.
    fn add_entry_stub(&mut self, signature: &mut Signature, names: &[String]) {
        let call = signature.call(&signature.name, "", names);
        signature.name += ".enter";
        signature.convention = "ccc";
        self.define(&signature.name, &signature.heading(names), "noinline", |this| {
            let result = compute!(this, "call {call}");
            perform!(this, "call void @observe_node(ref {})", names[0]);
            perform!(this, "ret {} {result}", signature.result);
        });
    }

    /// Puts a function before this one that allocates, and then goes on by `musttail`.
    fn add_forwarder(&mut self, signature: &mut Signature, names: &[String]) {
        let can_jump = matches!(
            signature.convention,
            "ccc" | "fastcc" | "tailcc" | "swiftcc" | "swifttailcc" | "ghccc" | "preserve_nonecc"
        );
        // LLVM cannot forward a result that it returns in memory, nor `inreg` under `tailcc`.
        let is_simple = signature.result.size() <= 16 && signature.result.members().len() <= 2;
        // `rootle cc` refuses to pass a reference in a register that is restored before the jump.
        let is_barred = |(_, passing): &(Type, Passing)| {
            *passing == Passing::Value("inreg ")
                || (*passing == Passing::Value("swiftself ") && signature.convention == "swiftcc")
        };
        if !(can_jump && is_simple && signature.allows_tail_call())
            || signature.parameters.iter().any(is_barred)
        {
            return;
        }
        let call = signature.call(&signature.name, "", names);
        signature.name += ".forward";
        self.define(&signature.name, &signature.heading(names), "noinline", |this| {
            this.pause();
            let result = compute!(this, "musttail call {call}");
            perform!(this, "ret {} {result}", signature.result);
        });
    }
}
