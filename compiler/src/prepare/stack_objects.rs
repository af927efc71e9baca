//! Makes an `alloca` in the address space of references a plain one, with a cast.
//!
//! LLVM would list its address among a statepoint's roots, where the walker takes it for a slot.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, Opcode, Value};
use crate::markers;

pub fn move_to_plain_space(job: &Job) -> Result<()> {
    let instructions = job.module.definitions().into_iter().flat_map(Value::instructions);
    let objects: Vec<_> =
        instructions.filter(|it| it.is(Opcode::Alloca) && it.ty().is_reference()).collect();
    for object in objects {
        object.users().into_iter().filter(|&user| markers::only_marks(user)).for_each(Value::erase);
        let builder = Builder::before(object);
        let variable = builder.array_alloca(object.allocated_type(), object.operand(0));
        variable.set_alignment(object.alignment());
        object.replace_with(builder.cast(Opcode::AddrSpaceCast, variable, object.ty()));
    }
    Ok(())
}
