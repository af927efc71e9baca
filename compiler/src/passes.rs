//! Every pass, in order, and why the order is so.

use anyhow::Result;

use crate::job::Job;
use crate::{escape, lower, prepare};

type Pass = (&'static str, fn(&Job) -> Result<()>);

/// These keep LLVM from hiding a reference, and refuse what cannot be made sound.
const PREPARE: &[Pass] = &[
    ("set attributes", prepare::attributes::set),
    ("empty dead blocks", prepare::dead_code::remove),
    ("infer attributes", |job| job.run_llvm("inferattrs")),
    ("undo statepoints", |job| prepare::statepoints::undo(job.module)),
    ("choose strategies", prepare::attributes::choose_strategies),
    ("move stack objects", prepare::stack_objects::move_to_plain_space),
    ("normalise runtime calls", prepare::runtime_calls::normalise),
    ("mark for ambiguous words", prepare::ambiguous_words::mark_functions),
    ("expand atomic copies", prepare::element_atomic::expand),
    ("protect copies", prepare::copies::normalise),
    ("protect variables", prepare::variables::protect),
    ("pin far variables", prepare::far_variables::pin_bases),
    ("promote variables", |job| job.run_llvm("function(sroa<preserve-cfg>)")),
    ("keep ignored allocations", escape::keep_ignored),
    ("keep loose loads whole", prepare::loose_loads::keep_whole),
    ("inline tag helpers", prepare::casts::inline_helpers),
    ("spell out casts", prepare::spellings::normalise),
    ("expand masks", prepare::masks::expand),
    ("refuse round trips", prepare::round_trips::refuse),
    ("refuse undeclared words", prepare::undeclared_words::refuse),
    ("refuse tail calls", prepare::tail_calls::refuse_restored_arguments),
    ("refuse coroutines", prepare::coroutines::refuse_references),
    ("pin casts", prepare::pins::add),
    ("fix casts in place", prepare::casts::fix_in_place),
    ("report exceptions", prepare::thrown::report),
    ("register unit", prepare::unit::register),
];

const OPTIMISE: &[Pass] = &[
    ("optimise", |job| job.run_llvm(&job.pipeline())),
    ("remove allocations", escape::remove_allocations),
    ("move objects to frames", escape::frame_objects::place),
    ("make holds instructions", escape::holds::make_instructions),
];

/// These add polls, barriers and inline allocation, and make every root explicit.
const LOWER: &[Pass] = &[
    ("drop type tags", prepare::ambiguous_words::drop_type_tags),
    ("spell out casts again", prepare::spellings::normalise),
    ("split asm goto edges", lower::edges::define_assembly_results),
    ("catch indirect copies", lower::indirect_copies::redirect),
    ("place polls", lower::polls::place),
    ("redirect sorts", lower::sorts::redirect),
    ("pin held words", lower::held_words::pin),
    ("mark variables", lower::variables::mark),
    ("note end pointers", lower::end_pointers::note),
    ("insert barriers", lower::barriers::insert),
    ("restore copies", lower::barriers::restore_copies),
    ("settle safepoints", lower::safepoints::settle),
    ("split aggregates", lower::aggregates::split),
    ("derive masked pointers", lower::bases::derive_masked_pointers),
    ("define references", lower::undefined::make_null),
    ("choose lowerings", lower::choice::choose),
    ("outline long copies", lower::whole_copies::outline),
    ("prepare exceptions", lower::exceptions::prepare),
    ("spill to slots", lower::slots::spill),
    ("restore shadow chain", lower::shadow_chain::restore_after_jumps),
    ("guard callbacks", lower::callbacks::guard),
    ("inline fast paths", lower::fast_paths::inline),
    ("describe frames", lower::frames::describe),
    ("mark bases", lower::bases::mark),
    ("rewrite statepoints", lower::rewrite::run),
    ("separate reloads", lower::reloads::separate),
    ("separate callees", lower::reloads::separate_callees),
    ("cut long blocks", lower::long_blocks::cut),
    ("expose registers", lower::fast_paths::expose_registers),
    ("share shadow chain", lower::shadow_chain::use_the_runtimes),
    ("mark unmapped functions", lower::unmapped::mark),
    ("make loadable", lower::loadable::make),
    ("place constructors", lower::constructors::place),
    ("assign sections", lower::sections::assign),
];

/// The first of each pair must run before the second, for the reason given.
#[cfg(test)]
#[rustfmt::skip]
const ORDER: &[(&str, &str, &str)] = &[
    ("empty dead blocks", "undo statepoints", "in dead code an instruction may use its own result"),
    ("undo statepoints", "choose strategies", "allocations must be plain calls to be seen"),
    ("choose strategies", "normalise runtime calls", "a shadow-stack function may allocate plain pointers"),
    ("move stack objects", "protect variables", "the new variables need protecting too"),
    ("mark for ambiguous words", "protect variables", "a variable whose integer goes into an object is a root"),
    ("drop type tags", "pin held words", "a number that is copied between objects may be a reference"),
    ("protect copies", "promote variables", "promotion turns an untyped copy into integers"),
    ("protect variables", "promote variables", "promotion turns a union's reference into an integer"),
    ("promote variables", "keep loose loads whole", "a variable that is read by a volatile load is not promoted"),
    ("promote variables", "inline tag helpers", "a helper is known by its size once promoted"),
    ("inline tag helpers", "refuse round trips", "an address is followed only within a function"),
    ("spell out casts", "refuse round trips", "that knows only inttoptr"),
    ("expand masks", "pin casts", "a mask that depends on the address becomes a cast"),
    ("refuse round trips", "fix casts in place", "a round trip is then rewritten, and no longer seen"),
    ("pin casts", "fix casts in place", "pins are for casts as the frontend wrote them"),
    ("fix casts in place", "optimise", "LLVM would move casts across safepoints"),
    ("register unit", "optimise", "a global in the table of roots is not split up or dropped"),
    ("keep ignored allocations", "optimise", "afterwards an object that was used may look ignored"),
    ("optimise", "remove allocations", "an object that is passed or returned escapes until that call is inlined"),
    ("remove allocations", "move objects to frames", "registers are better, and LLVM would drop the stores that clear a dead object"),
    ("remove allocations", "place polls", "a loop that no longer allocates needs a poll"),
    ("optimise", "place polls", "a poll keeps a loop from being vectorised"),
    ("spell out casts again", "pin held words", "inlining may have made a base null"),
    ("split asm goto edges", "pin held words", "a result needs a place at which to be stored"),
    ("catch indirect copies", "redirect sorts", "it makes direct calls of qsort"),
    ("place polls", "redirect sorts", "a comparison that polls can collect"),
    ("place polls", "pin held words", "polls are safepoints that the frontend did not see"),
    ("place polls", "insert barriers", "an object is new only until the next safepoint"),
    ("mark variables", "insert barriers", "a barrier takes addresses, which would look like escapes"),
    ("insert barriers", "settle safepoints", "a call that a barrier follows cannot become a jump"),
    ("note end pointers", "insert barriers", "a barrier takes the address of its slot, which would seem to be kept"),
    ("settle safepoints", "choose lowerings", "the choice counts safepoints, and sees through no thunk"),
    ("split aggregates", "choose lowerings", "the choice counts single references"),
    ("derive masked pointers", "spill to slots", "a masked pointer must follow its base"),
    ("define references", "spill to slots", "a slot must never hold an undefined value"),
    ("choose lowerings", "outline long copies", "only a frame with no stack map needs that"),
    ("choose lowerings", "prepare exceptions", "only statepoints need token landing pads"),
    ("prepare exceptions", "spill to slots", "it adds calls that may collect"),
    ("spill to slots", "inline fast paths", "fewer blocks make liveness cheaper"),
    ("guard callbacks", "inline fast paths", "its test is a fast path"),
    ("inline fast paths", "describe frames", "slow paths are safepoints too"),
    ("inline fast paths", "rewrite statepoints", "and no pass of LLVM's between, which would move their casts"),
    ("mark bases", "rewrite statepoints", "the rewrite crashes on bases that it does not know"),
    ("rewrite statepoints", "separate reloads", "its clean-up would join them again"),
    ("rewrite statepoints", "cut long blocks", "a cut must not part a statepoint from its relocations"),
    ("rewrite statepoints", "mark unmapped functions", "only then is it known which have no statepoint"),
    ("share shadow chain", "make loadable", "the chain is then the runtime's, and needs no copies"),
    ("make loadable", "place constructors", "it takes the lists of constructors for itself"),
    ("rewrite statepoints", "expose registers", "its clean-up takes a mismatched convention for an error"),
];

pub fn optimise(job: &Job) -> Result<()> {
    if job.keeps_variables {
        // Mistakes are found by following values, which variables in memory would hide.
        run(PREPARE, &Job { module: &job.module.copy(), keeps_variables: false, ..*job })?;
    }
    run(PREPARE, job)?;
    run(OPTIMISE, job)
}

pub fn lower(job: &Job) -> Result<()> {
    run(LOWER, job)
}

fn run(passes: &[Pass], job: &Job) -> Result<()> {
    passes.iter().try_for_each(|(_, pass)| pass(job))
}

#[test]
fn the_passes_keep_their_ordering_rules() {
    let place = |name| [PREPARE, OPTIMISE, LOWER].concat().iter().position(|pass| pass.0 == name);
    for &(first, second, reason) in ORDER {
        assert!(
            place(first).is_some() && place(first) < place(second),
            "`{first}` must come before `{second}`: {reason}"
        );
    }
}
