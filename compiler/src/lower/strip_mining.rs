//! Runs a counted loop in strips, and polls between them, so that its body gains no instruction.

use super::polls::poll_before;
use crate::analysis::counted_loop::CountedLoop;
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

/// A few microseconds of a tight loop, and enough to make the strips' own cost vanish.
pub const ITERATIONS_PER_POLL: u64 = 4096;

/// ```text
/// strip:  limit = the nearer of end and counter + ITERATIONS_PER_POLL * step
/// header: ...
/// latch:  if (tested CONTINUES limit) goto header
/// check:  if (!(tested CONTINUES end)) goto exit
/// resume: poll; goto strip
/// ```
pub fn poll_between_strips(module: &Module, counted: &CountedLoop) {
    let &CountedLoop { entry, header, latch, exit, tested, continues, end, .. } = counted;
    let function = header.function();
    let (strip, check, resume) =
        (header.new_before(), function.append_block(), function.append_block());
    let old_branch = latch.terminator();
    let at_end = |block| Builder::at_end(block).located(old_branch);

    let builder = at_end(strip);
    let mut first = counted.start;
    for phi in header.phis() {
        let outer = builder.phi(phi.ty());
        for (index, (value, block)) in phi.incoming().into_iter().enumerate() {
            outer.add_incoming(value, if block == entry { entry } else { resume });
            if block == entry {
                phi.set_operand(index, outer);
            }
        }
        if phi == counted.counter {
            first = outer;
        }
    }
    let limit = strip_limit(&builder, counted, first);
    builder.branch(header);
    entry.redirect(header, strip);

    let builder = Builder::before(old_branch);
    let new_branch = builder.branch_if(builder.compare(continues, tested, limit), header, check);
    new_branch.set_metadata("llvm.loop", old_branch.metadata("llvm.loop"));
    let builder = at_end(check);
    builder.branch_if(builder.compare(continues, tested, end), resume, exit).set_unlikely();
    let back = at_end(resume).branch(strip);
    old_branch.erase();
    poll_before(module, back);
    exit.map_phi_predecessors(|block| Some(if block == latch { check } else { block }));
    header.map_phi_predecessors(|block| Some(if block == entry { strip } else { block }));
}

fn strip_limit(builder: &Builder, counted: &CountedLoop, first: Value) -> Value {
    let (end, span) = (counted.end, counted.step * ITERATIONS_PER_POLL as i64);
    let is_integer = first.ty().bits().is_some();
    let [from, to] =
        [first, end].map(|value| if is_integer { value } else { builder.address(value) });
    let distance = if span > 0 {
        builder.binary(Opcode::Sub, to, from)
    } else {
        builder.binary(Opcode::Sub, from, to)
    };
    let mut is_far = builder.compare(Predicate::Ugt, distance, from.ty().constant(span.abs()));
    if counted.continues != Predicate::Ne {
        is_far =
            builder.binary(Opcode::And, is_far, builder.compare(counted.continues, first, end));
    }
    let span = from.ty().constant(span);
    builder.select(
        is_far,
        if is_integer {
            builder.binary(Opcode::Add, first, span)
        } else {
            builder.offset(first, span)
        },
        end,
    )
}
