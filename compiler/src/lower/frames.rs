//! Reports the stack variables that hold references, which the rewrite knows nothing of.
//!
//! They are gathered into one area, and described by runs at the end of each safepoint's deopt
//! values: `(address, count, shape)` for each, their number, and a signature. In a function that
//! the rewrite does not see, that bundle alone makes LLVM write the call's record.

use anyhow::Result;
use rootle_contract::run::{
    NO_STACK_ARGUMENTS, PRIVATE, TRAILER_MAGIC, VALUES_PER_RUN, WATERMARK, WHOLE_FRAME,
};
use rootle_contract::stack_maps::DEFAULT_STATEPOINT_ID;
use rustc_hash::FxHashMap;

use super::frame_area::{self, Variable};
use super::{jumps, scopes};
use crate::analysis::call_graph::Recursion;
use crate::analysis::callee::is_settled_safepoint;
use crate::analysis::hidden_references::Ambiguity;
use crate::analysis::pointers::{derivations, is_static_alloca, origin, variable_type};
use crate::analysis::runs::{Run, WORD};
use crate::job::Job;
use crate::llvm::{Attribute, Builder, Bundle, Opcode, Place, Type, Value};
use crate::options::Lowering;
use crate::remark::Topic;
use crate::{markers, strategy};

/// Every record repeats every run, so a frame that needs more is ambiguous as a whole.
const MOST_RUNS: usize = 64;

pub fn describe(job: &Job) -> Result<()> {
    let module = job.module;
    markers::take_marked(module, markers::KEEP);
    let mut ambiguities = FxHashMap::default();
    for (marker, ambiguity) in
        [(markers::EXPOSED, Ambiguity::Rest), (markers::AMBIGUOUS, Ambiguity::All)]
    {
        ambiguities.extend(
            markers::take_marked(module, marker).into_iter().map(|it| (origin(it), ambiguity)),
        );
    }
    let mut pin_lists = FxHashMap::<Value, Vec<Value>>::default();
    for list in markers::take_marked(module, markers::PIN_LIST) {
        // Every record reads it as a list.
        scopes::drop_lifetime(list);
        let lists = pin_lists.entry(list.function()).or_default();
        lists.extend((!lists.contains(&list)).then_some(list));
    }
    let recursion = Recursion::new(module, job.options.whole_program);
    for function in strategy::statepoint_functions(module) {
        let safepoints: Vec<_> =
            function.calls().into_iter().filter(|&it| is_settled_safepoint(it)).collect();
        if safepoints.is_empty() {
            frame_area::clear_small_variables(function, module.layout());
            continue;
        }
        let trailer = Trailer::lay_out(
            job,
            function,
            &ambiguities,
            pin_lists.remove(&function).unwrap_or_default(),
        );
        let lowering = strategy::lowering(function);
        let mut watermark = None;
        for call in safepoints.into_iter().filter(|_| lowering != Lowering::Ambiguous) {
            // Only recursion makes a stack deep.
            let watermark = recursion.includes(call).then(|| {
                *watermark.get_or_insert_with(|| markers::new_slot(function, Type::word()))
            });
            if lowering == Lowering::Slots {
                // Dead copies lie below the slots, and would be taken for a foreign callee's arguments.
                let is_in_registers = jumps::passes_in_registers(call, job.options.target);
                let flags = if is_in_registers { NO_STACK_ARGUMENTS } else { 0 };
                trailer.describe_at(call, flags, watermark);
            } else if !trailer.runs.is_empty() || watermark.is_some() {
                trailer.describe_at(call, 0, watermark);
            }
        }
    }
    Ok(())
}

/// The roots in one function's frame, other than its SSA values.
struct Trailer {
    /// The values of the trailer.
    runs: Vec<Value>,
    pin_lists: Vec<Value>,
    sharing: Sharing,
}

/// When other code may write a frame's variables. Every minor collection must then read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sharing {
    Never,
    WhileLent,
    Always,
}

impl Sharing {
    fn of(alloca: Value) -> Self {
        let is_kept_here = |address: Value| {
            address.users().into_iter().all(|user| match user.opcode() {
                Opcode::Load | Opcode::Gep => true,
                Opcode::Store => user.operand(0) != address,
                _ => markers::only_marks(user),
            })
        };
        if alloca.metadata(markers::FRAME_OBJECT).is_some() {
            Self::WhileLent
        } else if derivations(alloca).into_iter().all(is_kept_here) {
            Self::Never
        } else {
            Self::Always
        }
    }
}

impl Trailer {
    fn lay_out(
        job: &Job,
        function: Value,
        ambiguities: &FxHashMap<Value, Ambiguity>,
        pin_lists: Vec<Value>,
    ) -> Self {
        let (module, layout) = (job.module, job.module.layout());
        let ambiguity = |variable| ambiguities.get(&variable).copied().unwrap_or(Ambiguity::None);
        let mut runs = Vec::new();
        for parameter in function.parameters() {
            let own = variable_type(parameter)
                .map(|ty| ambiguity(parameter).runs(ty, layout))
                .unwrap_or_default();
            if !own.is_empty() {
                markers::mark_variable(module, markers::KEEP, parameter);
            }
            runs.extend(own.into_iter().map(|run| (parameter, run)));
        }
        // `va_start` saves the argument registers in the frame, with nothing to say what they hold.
        let mut is_wholly_ambiguous = function.value_type().is_variadic();
        let mut variables = Vec::new();
        for alloca in function.instructions().into_iter().filter(|value| value.is(Opcode::Alloca)) {
            let ty = variable_type(alloca).expect("an alloca is a variable");
            let runs = ambiguity(alloca).runs(ty, layout);
            if !is_static_alloca(alloca) || ty.is_scalable() || alloca.is_swift_error() {
                is_wholly_ambiguous |= !runs.is_empty() || ambiguity(alloca) != Ambiguity::None;
            } else if !runs.is_empty() {
                variables.push(Variable { alloca, ty, runs });
            }
        }
        let of_parameters = if runs.is_empty() { Sharing::Never } else { Sharing::Always };
        let sharing =
            variables.iter().map(|it| Sharing::of(it.alloca)).fold(of_parameters, Ord::max);
        let (area_runs, places) = frame_area::gather(module, function, variables);
        runs.extend(area_runs);
        let encode = |(address, run): (Value, Run)| {
            run.encoded().map(|[count, shape]| [address, count, shape])
        };
        let encoded: Option<Vec<_>> = runs.into_iter().map(encode).collect();
        let encoded = encoded.filter(|runs| runs.len() <= MOST_RUNS);
        if is_wholly_ambiguous || encoded.is_none() {
            let reason = match is_wholly_ambiguous {
                true if function.value_type().is_variadic() => "the function is variadic",
                true => "a variable that may hold references has no fixed size or place",
                false => "its variables are too many or too irregular to list",
            };
            let message = format_args!("the frame is ambiguous: {reason}");
            job.remarks.add(Topic::Ambiguous, function, message);
        }
        let whole = (is_wholly_ambiguous || encoded.is_none())
            .then(|| encode((Type::pointer().zero(), Run { flags: WHOLE_FRAME, ..Run::exact(0) })));
        let by_value = || {
            function
                .parameters()
                .into_iter()
                .filter_map(|it| encode((it, Run::ambiguous(layout.size(variable_type(it)?)))))
        };
        Self {
            sharing,
            runs: encoded
                .unwrap_or_else(|| by_value().collect())
                .into_iter()
                .chain(whole.flatten())
                .flatten()
                .collect(),
            pin_lists: pin_lists.iter().filter_map(|list| places.get(list).copied()).collect(),
        }
    }

    /// `flags` are added to the first run's.
    fn describe_at(&self, call: Value, flags: u64, watermark: Option<Value>) {
        let mut values = self.runs.clone();
        let is_private = self.sharing == Sharing::Never
            || self.sharing == Sharing::WhileLent && call.has_flag(markers::LENDS_NOTHING);
        for (index, run) in values.chunks_mut(VALUES_PER_RUN).enumerate() {
            let shape = &mut run[VALUES_PER_RUN - 1];
            let added = if index == 0 { flags } else { 0 } | if is_private { PRIVATE } else { 0 };
            *shape = Value::word(shape.integer().expect("a shape is constant") as u64 | added);
        }
        for &list in &self.pin_lists {
            let builder = Builder::before(call);
            let [_, shape] = Run::ambiguous(0).encoded().expect("it has no offset");
            let [buffer, count] = [(Type::pointer(), 0), (Type::word(), WORD)]
                .map(|(ty, offset)| builder.load(ty, builder.field(list, offset)));
            values.extend([buffer, count, shape]);
        }
        if let Some(watermark) = watermark {
            Builder::before(call).store(Value::word(0), watermark).set_volatile();
            let run = Run { flags: WATERMARK, ..Run::exact(0) };
            values.extend([watermark].into_iter().chain(run.encoded().expect("it has no offset")));
        }
        if !values.is_empty() {
            values.extend([(values.len() / VALUES_PER_RUN) as u64, TRAILER_MAGIC].map(Value::word));
        }
        let mut bundles = call.bundles();
        match bundles.iter_mut().find(|bundle| bundle.tag == "deopt") {
            Some(own) => own.values.extend(values),
            None => bundles.push(Bundle { tag: "deopt".to_owned(), values }),
        }
        if !call.has_flag("statepoint-id") {
            call.add_attribute(
                Place::Function,
                Attribute::text("statepoint-id", &DEFAULT_STATEPOINT_ID.to_string()),
            );
        }
        call.replace_bundles(&bundles);
    }
}
