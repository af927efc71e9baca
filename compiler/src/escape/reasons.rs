//! Says in words how an object escapes.

use crate::llvm::{Opcode, Value};
use crate::markers;

/// A clause that says what `user` does to the object.
pub fn escape(user: Value) -> String {
    let what = match user.opcode() {
        Opcode::Return => "it is returned".to_owned(),
        Opcode::Load | Opcode::Store if user.is_volatile() => {
            "a volatile access uses it".to_owned()
        }
        Opcode::Load => "it is read atomically or under another type".to_owned(),
        Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => "it is stored".to_owned(),
        Opcode::Phi | Opcode::Select => "it gets a second name".to_owned(),
        Opcode::Gep => "it is indexed".to_owned(),
        Opcode::ICmp => "its address is compared".to_owned(),
        _ if user.is(Opcode::PtrToInt) || markers::is_cast(user) => "it is cast".to_owned(),
        _ if markers::is_copy(user) => "it is copied".to_owned(),
        _ if user.is_call() => match user.called_function() {
            Some(callee) => format!("it is passed to `{}`", callee.name()),
            None => "it is passed to an indirect call or to assembly".to_owned(),
        },
        _ => "it is put in a vector or an aggregate".to_owned(),
    };
    what + &on_line(user)
}

pub fn on_line(instruction: Value) -> String {
    instruction.line_in_function().map(|(_, line)| format!(" on line {line}")).unwrap_or_default()
}
