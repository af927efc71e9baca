//! Replaces the element-atomic `memcpy`, `memmove` and `memset` with managed loops, which then get
//! barriers and polls like any other code.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Predicate, Type, Value};
use crate::{strategy, support};

pub fn expand(job: &Job) -> Result<()> {
    let module = job.module;
    for operation in ["memcpy", "memmove", "memset"] {
        for call in module.calls_of(&format!("llvm.{operation}.element.unordered.atomic")) {
            let builder = Builder::before(call);
            let arguments =
                [call.operand(0), call.operand(1), builder.resize(call.operand(2), Type::word())];
            // A reference is a word, so wider elements need only be atomic word by word.
            let size = call.operand(3).integer().unwrap_or(1).min(8) as u32;
            let types = arguments.map(Value::ty);
            let name = format!("rootle.copy_elements {size}, {}, {}", types[0], types[1]);
            let function = module
                .function(&name)
                .unwrap_or_else(|| define_loop(module, &name, &types, size, call.function()));
            call.replace_with(call.similar_call(function.value_type(), function, &arguments, &[]));
        }
    }
    Ok(())
}

/// Defines `void (to, from, bytes)`, where `from` is a pointer, or else a byte to fill with.
fn define_loop(module: &Module, name: &str, types: &[Type], size: u32, neighbour: Value) -> Value {
    let (function, entry) =
        support::new_function(module, name, Type::function(Type::void(), types), Some(neighbour));
    // Plain pointers may be the only ones to their objects, which a conservative frame allows for.
    let is_precise = types[0].is_reference() && types[1] != Type::pointer();
    function.set_gc(Some(if is_precise { strategy::STATEPOINTS } else { strategy::SHADOW_STACK }));
    let [to, from, bytes] = function.parameters()[..] else {
        unreachable!("there are three types")
    };
    let (body, exit) = (function.append_block(), function.append_block());
    let (element, step, zero) = (Type::int(size * 8), Value::word(size.into()), Value::word(0));
    let is_fill = from.ty().bits().is_some();
    let distance = if is_fill {
        bytes
    } else {
        entry.binary(Opcode::Sub, entry.address(to), entry.address(from))
    };
    let backwards = entry.compare(Predicate::Ult, distance, bytes);
    entry.branch_if(entry.compare(Predicate::Eq, bytes, zero), exit, body);

    let builder = Builder::at_end(body);
    let done = builder.phi(Type::word());
    let next = builder.binary(Opcode::Add, done, step);
    let offset = builder.select(backwards, builder.binary(Opcode::Sub, bytes, next), done);
    let value = if is_fill {
        builder.binary(
            Opcode::Mul,
            builder.resize(from, element),
            element.constant(0x0101_0101_0101_0101),
        )
    } else {
        make_atomic(builder.load(element, builder.offset(from, offset)), size)
    };
    make_atomic(builder.store(value, builder.offset(to, offset)), size);
    builder.branch_if(builder.compare(Predicate::Ult, next, bytes), body, exit);
    done.add_incoming(zero, function.entry());
    done.add_incoming(next, body);
    Builder::at_end(exit).ret(None);
    function
}

fn make_atomic(access: Value, size: u32) -> Value {
    access.set_alignment(size);
    access.set_relaxed();
    access
}
