//! Writes a random program as LLVM IR. `tests/generated` holds the parts that all programs share.

mod builder;
mod calls;
mod features;
mod foreign;
mod heap;
mod places;
mod statements;
mod types;
mod values;

use builder::{Builder, compute, perform};
use calls::{Passing, Signature};
use fastrand::Rng;
use features::Features;
use places::{Place, Storage, THREADS};
use types::{Allowed, Type};

/// The text of a whole program.
pub fn program(random: &mut Rng) -> String {
    let features = Features::random(random);
    let mut program = Program { random, features, globals: Vec::new(), callees: Vec::new() };
    let mut text = String::from(include_str!("../../../generated/prelude.ll"));
    for index in 0..program.random.u8(..3) {
        text += &program.global(format!("@global{index}"));
    }
    text += &program.initialise();
    // A function calls only those before it, so every program ends.
    for index in 0..program.random.u8(2..5) {
        text += &program.function(format!("@function{index}"));
    }
    if features.threads {
        text += &program.worker();
    }
    text += &program.main();
    spell_out_references(&text)
}

struct Program<'a> {
    random: &'a mut Rng,
    features: Features,
    globals: Vec<Place>,
    callees: Vec<Signature>,
}

impl Program<'_> {
    fn builder(&mut self) -> Builder<'_> {
        Builder::new(self.random, self.features, &self.callees, &self.globals)
    }

    fn global(&mut self, name: String) -> String {
        let kind = Type::random(self.random, Allowed { interior: false, ..self.features.types() });
        let (storage, definition) = match self.random.bool() {
            true => (Storage::ThreadLocal, format!("thread_local global {kind}")),
            false if self.features.threads => {
                (Storage::PerThread, format!("global [{THREADS} x {kind}]"))
            }
            false => (Storage::Direct, format!("global {kind}")),
        };
        let linkage = if self.random.bool() { "internal " } else { "" };
        let text = format!("{name} = {linkage}{definition} zeroinitializer\n");
        self.globals.push(Place { name, kind, storage });
        text
    }

    /// `@initialise` gives the calling thread's globals their first values.
    fn initialise(&mut self) -> String {
        let features = Features { exceptions: false, ..self.features };
        let mut builder = Builder::new(self.random, features, &[], &[]);
        builder.bind(Type::Node, "%node");
        for global in &self.globals {
            let (value, address) = (builder.value(&global.kind, 1), builder.address(global));
            perform!(builder, "store {} {value}, ptr {address}", global.kind);
        }
        builder.perform("ret void");
        builder.finish("internal void @initialise(ref %node)")
    }

    fn function(&mut self, name: String) -> String {
        let mut signature = Signature::random(self.random, self.features, name);
        let names: Vec<_> =
            (0..signature.parameters.len()).map(|index| format!("%parameter{index}")).collect();
        let mut builder = self.builder();
        let globals = builder.places.len();
        for ((kind, passing), name) in signature.parameters.iter().zip(&names) {
            match passing {
                Passing::Value => builder.bind(kind.clone(), name),
                Passing::Address | Passing::ByVal => {
                    builder.add_variable(name.clone(), kind.clone())
                }
            }
        }
        let count = builder.random.u8(1..4);
        builder.statements(count, 2);
        let result = builder.value(&signature.result, 2);
        builder.close_scope(globals);
        perform!(builder, "ret {} {result}", signature.result);
        signature.cost = builder.cost;
        let (linkage, inlining) =
            (builder.pick(&["", "internal "]), builder.pick(&["", " noinline", " noinline"]));
        let text = builder.finish(&format!("{linkage}{}{inlining}", signature.apply(&names)));
        let mut text = removable(&signature.name, &text);

        let can_forward =
            signature.parameters.iter().all(|(_, passing)| *passing != Passing::ByVal)
                && signature.convention != "preserve_mostcc";
        if can_forward && signature.result.members().is_empty() && self.random.u8(..6) == 0 {
            let call = signature.apply(&names);
            signature.name += ".forward";
            let mut builder = self.builder();
            builder.bare_node();
            let result = compute!(builder, "musttail call {call}");
            perform!(builder, "ret {} {result}", signature.result);
            text += &removable(
                &signature.name,
                &builder.finish(&format!("{} noinline", signature.apply(&names))),
            );
        }
        self.callees.push(signature);
        text
    }

    /// What each thread runs. It never stores `%shared`, so no thread changes what another reads.
    fn worker(&mut self) -> String {
        let mut builder = self.builder();
        let field = builder.field("%node", 1);
        let number = compute!(builder, "load i64, ref {field}");
        perform!(builder, "store i64 {number}, ptr @thread_number");
        run_outermost(&mut builder, "%node", |builder| builder.block(2, 1));
        builder.observe(&Type::Node, "%shared");
        builder.perform("ret ref %node");
        removable("@worker", &builder.finish("internal ref @worker(ref %node, ref %shared)"))
    }

    fn main(&mut self) -> String {
        let mut builder = self.builder();
        builder.perform("call void @support_start()");
        let node = builder.bare_node();
        let child = builder.bare_node();
        perform!(builder, "store ref {child}, ref {node}");
        builder.collect();
        run_outermost(&mut builder, &node, |builder| {
            let outer = builder.places.len();
            builder.statements(2, 2);
            if builder.features.threads {
                builder.removable("", run_threads);
            }
            builder.statements(2, 1);
            builder.close_scope(outer);
        });
        builder.perform("call void @support_finish()");
        builder.perform("ret i32 0");
        builder.finish("i32 @main()")
    }
}

/// The life of a thread: sets its globals, runs `body`, catches all, and reads its globals.
fn run_outermost<'a>(builder: &mut Builder<'a>, node: &str, body: impl FnOnce(&mut Builder<'a>)) {
    perform!(builder, "call void @initialise(ref {node})");
    builder.bind(Type::Node, node);
    let call = |builder: &mut Builder<'a>| builder.removable("", Builder::call_and_observe);
    if builder.features.exceptions {
        builder.catch(call, |_| {});
        builder.catch(body, |_| {});
    } else {
        call(builder);
        body(builder);
    }
    builder.close_scope(0);
}

fn run_threads(builder: &mut Builder) {
    let (shared, count) = (builder.value(&Type::Node, 1), builder.random.usize(2..THREADS));
    let results =
        builder.invoke(format!("ref @support_run_threads(ptr @worker, ref {shared}, i64 {count})"));
    builder.collect();
    builder.observe(&Type::Array, &results);
}

fn removable(name: &str, function: &str) -> String {
    format!("\n; {{ {name}\n{function}; }}\n")
}

/// Replaces the word `ref`, which keeps the generator's instructions short.
fn spell_out_references(text: &str) -> String {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '`');
    let spelt = words.map(|word| match word.strip_prefix("ref") {
        Some(rest) if !rest.starts_with(|letter: char| letter.is_alphanumeric()) => {
            format!("ptr addrspace(1){rest}")
        }
        _ => word.to_owned(),
    });
    spelt.collect()
}
