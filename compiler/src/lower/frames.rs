//! Reports the stack variables that hold references, which the rewrite knows nothing of.
//!
//! They are gathered into one zeroed area, and described by runs at the end of each safepoint's
//! deopt values: `(address, count, shape)` for each, their number, and a signature.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::LEAF;
use crate::analysis::hidden_references::HiddenReferences;
use crate::analysis::pointers::{derivations, is_static_alloca, origin, variable_type};
use crate::analysis::runs::{self, Run, WORD};
use crate::llvm::{Builder, Bundle, Layout, Module, Opcode, Type, Value};
use crate::{markers, strategy};

/// "RootleR1".
const SIGNATURE: u64 = 0x526F_6F74_6C65_5231;
/// A larger variable is not cleared at the end of its scope, which may be inside a hot loop.
const CLEARED_BYTES: u64 = 256;

/// The roots in one function's frame, other than its SSA values.
pub struct Frame {
    function: Value,
    runs: Vec<(Value, Run)>,
    pin_lists: Vec<Value>,
}

struct Variable {
    alloca: Value,
    ty: Type,
    runs: Vec<Run>,
}

pub fn lay_out(module: &Module, hidden: &HiddenReferences, safepoints: &Safepoints) -> Vec<Frame> {
    let layout = module.layout();
    markers::take_marked(module, markers::KEEP);
    let ambiguous: FxHashSet<_> =
        markers::take_marked(module, markers::AMBIGUOUS).into_iter().map(origin).collect();
    let pin_lists: FxHashSet<_> =
        markers::take_marked(module, markers::PIN_LIST).into_iter().collect();
    let runs_of = |variable, ty| {
        if ambiguous.contains(&variable) {
            vec![Run::ambiguous(layout.size(ty))]
        } else {
            hidden.runs(variable, ty)
        }
    };
    let mut frames = Vec::new();
    for function in strategy::statepoint_functions(module) {
        if !safepoints.are_in(function) {
            clear_small_variables(function, layout);
            continue;
        }
        let mut frame = Frame { function, runs: Vec::new(), pin_lists: Vec::new() };
        for parameter in function.parameters() {
            let runs =
                variable_type(parameter).map(|ty| runs_of(parameter, ty)).unwrap_or_default();
            if !runs.is_empty() {
                markers::mark_variable(module, markers::KEEP, parameter);
            }
            frame.runs.extend(runs.into_iter().map(|run| (parameter, run)));
        }
        // `va_start` saves the argument registers in the frame, with nothing to say what they hold.
        let mut is_wholly_ambiguous = function.value_type().is_variadic();
        let mut variables = Vec::new();
        for alloca in function.instructions().into_iter().filter(|value| value.is(Opcode::Alloca)) {
            let ty = variable_type(alloca).expect("an alloca is a variable");
            let runs = runs_of(alloca, ty);
            if !is_static_alloca(alloca) {
                is_wholly_ambiguous |= !runs.is_empty() || hidden.hides_references(alloca, ty);
            } else if !runs.is_empty() {
                variables.push(Variable { alloca, ty, runs });
            }
        }
        if is_wholly_ambiguous {
            frame
                .runs
                .push((Type::pointer().zero(), Run { flags: runs::WHOLE_FRAME, ..Run::exact(0) }));
        }
        frame.gather(module, variables, &pin_lists);
        frames.extend((!frame.runs.is_empty()).then_some(frame));
    }
    frames
}

impl Frame {
    /// Replaces `variables` with one area. Alike ones lie together, so that a few runs describe them all.
    fn gather(&mut self, module: &Module, variables: Vec<Variable>, pin_lists: &FxHashSet<Value>) {
        let Some(alignment) =
            variables.iter().map(|variable| variable.alloca.alignment().max(WORD as u32)).max()
        else {
            return;
        };
        let layout = module.layout();
        let (mut size, mut runs, mut places) = (0_u64, Vec::new(), Vec::new());
        for group in group_alike(variables, layout) {
            let alignment = u64::from(group[0].alloca.alignment()).max(WORD);
            let stride = layout.size(group[0].ty).next_multiple_of(alignment);
            size = size.next_multiple_of(alignment);
            runs.extend(
                runs::repeated(&group[0].runs, group.len() as u64, stride)
                    .into_iter()
                    .map(|run| run.moved_by(size)),
            );
            for variable in group {
                places.push((variable, size));
                size += stride;
            }
        }
        let area = markers::new_slot(self.function, Type::int(8).array(size));
        area.set_alignment(alignment);
        markers::mark_variable(module, markers::KEEP, area);
        let builder = Builder::after(area);
        builder.fill(area, Type::int(8).zero(), Value::word(size), alignment);
        for (variable, offset) in places {
            clear_at_end_of_scope(&variable, layout);
            let place = builder.field(area, offset);
            self.pin_lists.extend(pin_lists.contains(&variable.alloca).then_some(place));
            variable.alloca.replace_with(place);
        }
        self.runs.extend(runs::joined(runs).into_iter().map(|run| (area, run)));
    }

    /// Call this once the slow paths are inlined.
    pub fn describe_at_safepoints(&self) {
        let is_leaf = |call: &Value| {
            call.has_flag(LEAF)
                || call
                    .called_function()
                    .is_some_and(|callee| callee.is_intrinsic() || callee.has_flag(LEAF))
        };
        for call in self.function.calls().into_iter().filter(|call| !is_leaf(call)) {
            let mut values = Vec::new();
            for &(address, run) in &self.runs {
                values.push(address);
                values.extend(run.encoded());
            }
            for &list in &self.pin_lists {
                let builder = Builder::before(call);
                let [_, shape] = Run::ambiguous(0).encoded();
                values.extend([
                    builder.load(Type::pointer(), list),
                    builder.load(Type::word(), builder.field(list, WORD)),
                    shape,
                ]);
            }
            values.extend([values.len() as u64 / 3, SIGNATURE].map(Value::word));
            let mut bundles = call.bundles();
            match bundles.iter_mut().find(|bundle| bundle.tag == "deopt") {
                Some(own) => own.values.extend(values),
                None => bundles.push(Bundle { tag: "deopt".to_owned(), values }),
            }
            call.replace_bundles(&bundles);
        }
    }
}

/// A function that cannot collect has no roots, but may copy a member that it never set to one.
fn clear_small_variables(function: Value, layout: Layout) {
    for alloca in
        function.entry().instructions().into_iter().filter(|&value| is_static_alloca(value))
    {
        let ty = variable_type(alloca).expect("an alloca is a variable");
        let bytes = layout.size(ty);
        if ty.holds_references() && bytes <= CLEARED_BYTES {
            let starts = alloca
                .users()
                .into_iter()
                .filter(|user| user.callee_name().starts_with("llvm.lifetime.start"));
            for start in starts.chain([alloca]) {
                Builder::after(start).fill(alloca, Type::int(8).zero(), Value::word(bytes), 1);
            }
        }
    }
}

/// Groups of one type, alignment and kind of root. Those that are roots throughout come last, where they join.
fn group_alike(variables: Vec<Variable>, layout: Layout) -> Vec<Vec<Variable>> {
    let mut groups: Vec<Vec<Variable>> = Vec::new();
    let mut numbers = FxHashMap::default();
    for variable in variables {
        let key = (
            variable.ty,
            variable.alloca.alignment(),
            variable.runs[0].flags,
            variable.runs[0].count,
            variable.runs.len(),
        );
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(variable);
    }
    groups.sort_by_key(|group| {
        (group[0].runs[0].count * WORD == layout.size(group[0].ty), group[0].runs[0].flags)
    });
    groups
}

/// With lifetime markers, another variable could take the slot. Without them, it would keep garbage alive.
fn clear_at_end_of_scope(variable: &Variable, layout: Layout) {
    let bytes = layout.size(variable.ty);
    for marker in derivations(variable.alloca)
        .into_iter()
        .flat_map(Value::users)
        .filter(|user| user.callee_name().starts_with("llvm.lifetime."))
        .collect::<Vec<_>>()
    {
        let is_final = marker.block().terminator().is(Opcode::Return)
            && std::iter::successors(marker.next(), |next| next.next())
                .take(16)
                .all(|next| !next.is_call() || next.callee().is_intrinsic());
        if marker.callee_name().starts_with("llvm.lifetime.end")
            && bytes <= CLEARED_BYTES
            && !is_final
        {
            Builder::before(marker).fill(
                variable.alloca,
                Type::int(8).zero(),
                Value::word(bytes),
                WORD as u32,
            );
        }
        marker.erase();
    }
}
