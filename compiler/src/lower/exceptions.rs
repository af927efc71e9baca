//! Lets statepoints unwind to C++ landing pads.
//!
//! A statepoint's landing pad must have type `token`, and so cannot yield the exception and its
//! selector. A wrapper around the personality leaves them in a thread-local variable instead.

use anyhow::Result;

use crate::analysis::callee::is_settled_safepoint;
use crate::job::Job;
use crate::llvm::{Builder, Linkage, Module, Opcode, Predicate, Type, Value};
use crate::options::Lowering;
use crate::{strategy, support};

/// What a personality returns when it has chosen a landing pad.
const INSTALL_CONTEXT: i64 = 7;

pub fn prepare(job: &Job) -> Result<()> {
    for function in strategy::statepoint_functions(job.module) {
        if !function.calls().into_iter().any(is_settled_safepoint) {
            continue;
        }
        if strategy::lowering(function) == Lowering::Statepoints {
            use_token_pads(job.module, function);
        }
        resume_by_calls(job.module, function);
    }
    Ok(())
}

fn use_token_pads(module: &Module, function: Value) {
    let pads: Vec<_> = function
        .instructions()
        .into_iter()
        .filter(|pad| pad.is(Opcode::LandingPad) && pad.ty() != Type::token())
        .collect();
    let Some(personality) = function.personality().filter(|_| !pads.is_empty()) else { return };
    let landing = landing_variable(module);
    function.set_personality(wrapper(module, personality, landing, function));
    for pad in pads {
        Builder::before(pad).landing_pad(Type::token()).copy_clauses(pad);
        let builder = Builder::after(pad);
        let load = builder.load(pad.ty(), thread_address(module, &builder, landing));
        load.set_volatile();
        pad.replace_with(load);
    }
}

/// The call that LLVM would make of a `resume` has no record, though it may block.
fn resume_by_calls(module: &Module, function: Value) {
    for resume in function.instructions().into_iter().filter(|resume| resume.is(Opcode::Resume)) {
        let builder = Builder::before(resume);
        let thrown = resume.operand(0);
        if thrown.ty() == Type::token() {
            continue;
        }
        support::call(
            module,
            &builder,
            "_Unwind_Resume",
            Type::void(),
            &[if thrown.ty().is_aggregate() { builder.extract(thrown, 0) } else { thrown }],
        );
        builder.unreachable();
        resume.erase();
    }
}

fn landing_variable(module: &Module) -> Value {
    const NAME: &str = "rootle.landing";
    module.global(NAME).unwrap_or_else(|| {
        let landing = module.add_global(NAME, Type::word().array(2).zero(), Linkage::WEAK);
        landing.set_thread_local();
        landing
    })
}

/// Calls a function for the address, since LLVM might reuse one from before a fiber changed threads.
fn thread_address(module: &Module, builder: &Builder, landing: Value) -> Value {
    const NAME: &str = "rootle.landing_address";
    if module.function(NAME).is_none() {
        let (_, body) = support::new_function(
            module,
            NAME,
            Type::function(Type::pointer(), &[]),
            module.definitions().first().copied(),
        );
        body.ret(Some(support::thread_address(module, &body, landing)));
    }
    support::call_leaf(module, builder, NAME, Type::pointer(), &[])
}

fn wrapper(module: &Module, personality: Value, landing: Value, neighbour: Value) -> Value {
    let name = format!("rootle.{}", personality.name());
    if let Some(wrapper) = module.function(&name) {
        return wrapper;
    }
    let (int, pointer) = (Type::int(32), Type::pointer());
    let signature = Type::function(int, &[int, int, Type::word(), pointer, pointer]);
    let (wrapper, builder) = support::new_function(module, &name, signature, Some(neighbour));
    let parameters = wrapper.parameters();
    let reason = builder.call_site(signature, personality, &parameters, &[], None);
    let (save, done) = (wrapper.append_block(), wrapper.append_block());
    builder.branch_if(
        builder.compare(Predicate::Eq, reason, int.constant(INSTALL_CONTEXT)),
        save,
        done,
    );

    // On both architectures, a landing pad gets its two values in DWARF registers 0 and 1.
    let builder = Builder::at_end(save);
    let address = thread_address(module, &builder, landing);
    for register in 0..2 {
        let value = support::call(
            module,
            &builder,
            "_Unwind_GetGR",
            Type::word(),
            &[parameters[4], int.constant(register)],
        );
        builder.store(value, builder.field(address, 8 * register as u64));
    }
    builder.branch(done);
    Builder::at_end(done).ret(Some(reason));
    wrapper
}
