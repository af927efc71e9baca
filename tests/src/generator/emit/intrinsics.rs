//! References as the operands and results of LLVM's intrinsics.

use super::builder::{Builder, compute, perform};
use super::types::Type;

impl Builder<'_> {
    pub fn through_intrinsic(&mut self, kind: &Type, depth: u32) -> Option<String> {
        if let Type::Vector(lane, count) = kind
            && lane.is_reference()
        {
            let lanes = self.value(kind, depth);
            return Some(compute!(
                self,
                "call {kind} @llvm.vector.reverse.v{count}p1({kind} {lanes})"
            ));
        }
        let value = kind.is_reference().then(|| self.value(kind, depth))?;
        let is_aligned = !matches!(kind, Type::Tagged | Type::Tag);
        let call = match self.random.u8(..5) {
            0 => format!("launder.invariant.group.p1(ref {value})"),
            1 => format!("strip.invariant.group.p1(ref {value})"),
            2 if is_aligned => format!("ptrmask.p1.i64(ref {value}, i64 -8)"),
            3 if is_aligned => {
                self.pause();
                perform!(
                    self,
                    r#"call void @llvm.assume(i1 true) [ "align"(ref {value}, i64 8) ]"#
                );
                return Some(value);
            }
            _ => {
                perform!(self, "call void @llvm.prefetch.p1(ref {value}, i32 0, i32 3, i32 1)");
                return Some(value);
            }
        };
        Some(compute!(self, "call ref @llvm.{call}"))
    }

    /// A patchpoint or a stack map that calls nothing records the value.
    pub fn past_patchpoint(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let value = kind.is_word().then(|| self.value(kind, depth))?;
        let call = self.pick(&[
            "anyregcc void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 3, i32 16, ptr null, i32 1",
            "void (i64, i32, ...) @llvm.experimental.stackmap(i64 4, i32 0",
        ]);
        perform!(self, "call {call}, {kind} {value})");
        Some(value)
    }

    /// Through a function whose statepoint is written out already.
    pub fn through_statepoint(&mut self, kind: &Type, depth: u32) -> Option<String> {
        let value = matches!(kind, Type::Node | Type::Array).then(|| self.value(kind, depth))?;
        let name = self.symbol("explicit");
        let traits = r#"noinline gc "statepoint-example""#;
        self.define(&name, &format!("ref {name}(ref %object)"), traits, |this| {
            let token = compute!(
                this,
                "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 7, i32 0, \
                 ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) [ \"gc-live\"(ref %object) ]"
            );
            let moved = compute!(this, "call ref @llvm.experimental.gc.relocate.p1(token {token}, i32 0, i32 0)");
            perform!(this, "ret ref {moved}");
        });
        self.spend(1);
        Some(self.invoke(format!("ref {name}(ref {value})")))
    }
}
