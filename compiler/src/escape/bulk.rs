//! Turns the fills and copies of objects that are to go into loads and stores of their words.

use rustc_hash::FxHashSet;

use super::plan::Plan;
use super::uses::{Role, Use, bulk_length};
use crate::analysis::runs::WORD;
use crate::llvm::{Builder, Module, Opcode, Type, Value};

/// Returns whether there were any, and so whether the plan is out of date.
pub fn expand(module: &Module, plan: &Plan) -> bool {
    let mut expanded = FxHashSet::default();
    for name in plan.webs.iter().flat_map(|web| &web.members).map(|it| &plan.names.all[it.name]) {
        for used in name.uses.iter().filter(|used| used.role == Role::Bulk) {
            if !expanded.insert(used.user) {
                continue;
            }
            let shape = name.form.shape().expect("only a known shape is filled or copied");
            let start = plan.names.pointers[&used.pointer].offset as u64;
            let bytes = bulk_length(used.user, module.layout()).expect("its length is constant");
            let (mut parts, mut at) = (Vec::new(), start);
            while at < start + bytes {
                let end = (at + 1).next_multiple_of(WORD).min(start + bytes);
                let is_word = end - at == WORD;
                let part = Type::int(8 * (end - at) as u32);
                parts.push((at - start, if is_word { shape.word_type(at / WORD) } else { part }));
                at = end;
            }
            replace(used, &parts);
        }
    }
    !expanded.is_empty()
}

/// All is read before anything is written, since the two sides may overlap.
fn replace(used: &Use, parts: &[(u64, Type)]) {
    let (user, builder) = (used.user, Builder::before(used.user));
    let is_store = user.is(Opcode::Store);
    let (to, from) = (user.operand(usize::from(is_store)), user.operand(usize::from(!is_store)));
    let is_fill = is_store || from.ty().bits().is_some();
    let read = |&(offset, ty): &(u64, Type)| {
        if is_fill {
            return ty.zero();
        }
        let load = builder.load(ty, builder.field(from, offset));
        load.set_alignment(alignment(user, 1, offset));
        load
    };
    let values: Vec<_> = parts.iter().map(read).collect();
    for (&(offset, _), value) in parts.iter().zip(values) {
        builder.store(value, builder.field(to, offset)).set_alignment(alignment(user, 0, offset));
    }
    user.erase();
}

fn alignment(user: Value, argument: usize, offset: u64) -> u32 {
    let promised = match user.opcode() {
        Opcode::Store => user.alignment().into(),
        _ => user.argument_alignment(argument),
    };
    1 << (promised | offset | WORD).trailing_zeros()
}
