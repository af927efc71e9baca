//! Gives edges of control flow blocks of their own, where a value needs a place to be worked on.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::job::Job;
use crate::llvm::{Block, Builder, Opcode, Type, Value};
use crate::markers;

/// The result of `asm goto` arrives on several edges. Each stores it in a variable at once,
/// since LLVM would spill it only on the edge that does not jump.
pub fn define_assembly_results(job: &Job) -> Result<()> {
    let calls = job.module.definitions().into_iter().flat_map(Value::calls);
    let jumps: Vec<_> = calls.filter(|call| call.is(Opcode::CallBr) && call.is_used()).collect();
    for &jump in &jumps {
        let (block, slot) = (jump.block(), markers::new_slot(jump.function(), jump.ty()));
        let edges: Vec<_> =
            (0..block.successors().len()).map(|index| block.split_edge(index)).collect();
        let mut entered = FxHashMap::<Block, Vec<Block>>::default();
        edges.iter().for_each(|&edge| entered.entry(edge.successors()[0]).or_default().push(edge));
        for (target, edges) in entered {
            let mut edges = edges.into_iter().cycle();
            target
                .map_phi_predecessors(|from| if from == block { edges.next() } else { Some(from) });
        }
        jump.replace_in(jump.users(), |place| Builder::before(place).load(jump.ty(), slot));
        for edge in edges {
            let builder = Builder::before(edge.start());
            builder.store(builder.freeze(jump), slot).set_volatile();
        }
    }
    Ok(())
}

/// Makes sure that no phi of references takes its value straight from an invoke's block, where it
/// would be read before the call.
pub fn separate_invokes(function: Value) {
    let mut throwers = FxHashMap::<Block, Vec<Block>>::default();
    let mut pads = Vec::new();
    for invoke in function.calls().into_iter().filter(|call| call.is(Opcode::Invoke)) {
        let block = invoke.with_own_normal_edge().block();
        let pad = block.successors()[1];
        throwers
            .entry(pad)
            .or_insert_with(|| {
                pads.push(pad);
                Vec::new()
            })
            .push(block);
    }
    for block in pads {
        if let Some(pad) = block.landing_pad()
            && block.phis().iter().any(|phi| phi.ty().holds_references())
        {
            give_own_pads(pad, &throwers[&block]);
        }
    }
}

fn give_own_pads(pad: Value, throwers: &[Block]) {
    let block = pad.block();
    let mut copies = FxHashMap::default();
    for &thrower in throwers {
        let edge = thrower.split_edge(1);
        copies.insert(thrower, Builder::before(edge.terminator()).copy_of(pad));
    }
    block.map_phi_predecessors(|from| Some(copies.get(&from).map_or(from, |copy| copy.block())));
    if pad.ty() == Type::token() {
        return pad.erase();
    }
    let merged = Builder::before(pad).phi(pad.ty());
    throwers
        .iter()
        .for_each(|thrower| merged.add_incoming(copies[thrower], copies[thrower].block()));
    pad.replace_with(merged);
}
