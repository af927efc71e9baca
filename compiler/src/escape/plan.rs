//! Decides which objects become variables.
//!
//! Each name gets variables of its own, and a merge copies them. That is right if the old name is
//! not used again, or if neither can ever be told from the other. Otherwise the merge is an escape.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calm::Calm;
use super::fields::Fields;
use super::life::{Life, Position};
use super::names::{Name, Names, is_merge};
use super::shape::Form;
use super::uses::{Role, Use};
use crate::analysis::ambiguous_words::may_store_address;
use crate::analysis::call_graph::Safepoints;
use crate::analysis::graph::{self, Edges};
use crate::analysis::loops;
use crate::analysis::provenance::{Bits, Provenance};
use crate::llvm::{Block, Layout, Opcode, Predicate, Value};

/// The most merges and makings in a web whose objects may or may not exist. LLVM's time on a chain of
/// them grows with about the fourth power: 100 took 0.3 s, and 200 over 4 s.
const MOST_UNCERTAINTIES: usize = 32;

/// What is known of the whole module. The analyses run only if they are asked for.
pub struct Facts<'a> {
    pub layout: Layout,
    pub provenance: &'a dyn Fn() -> &'a Provenance,
    pub safepoints: &'a dyn Fn() -> &'a Safepoints,
    pub seldom: &'a dyn Fn() -> &'a FxHashSet<Block>,
    pub has_trace_functions: bool,
    pub has_ambiguous_layouts: bool,
}

pub struct Plan {
    pub names: Names,
    pub webs: Vec<Web>,
}

/// Names that merges join. They have the same fields, and become variables together or not at all.
pub struct Web {
    pub members: Vec<Member>,
    pub fields: Fields,
    /// Whether any name may stand for an object in the heap.
    pub may_be_real: bool,
}

pub struct Member {
    pub name: usize,
    pub life: Life,
    /// Each escape at which the object may not exist yet, with the place to make it.
    pub makings: Vec<(Use, Position)>,
    /// Whether a collection may run in its life.
    pub meets_collections: bool,
}

/// What may become of an object under one name, before it first escapes.
#[derive(Default)]
struct Fate {
    /// The greatest rank of a place where it dies.
    death: Option<u32>,
    escapes: Vec<Use>,
    merges: Vec<usize>,
}

impl Plan {
    /// `None` if no allocation is worth removing.
    pub fn new(mut names: Names, facts: &Facts) -> Option<Self> {
        let mut budget = names.positions.budget();
        let life = |name: &Name| {
            let uses = name.uses.iter().map(|used| used.at);
            Life::new(&names.positions.cfg, name.at.block, uses, &mut budget)
        };
        let mut lives: Vec<_> = names.all.iter().map(life).collect();
        part_aliases(&mut names, &lives);
        let ranks = loops::ranks(&names.positions.cfg);
        let fate = |(name, life): (usize, &Option<Life>)| {
            life.as_ref().map(|life| Fate::of(&names, name, life, &ranks)).unwrap_or_default()
        };
        let fates: Vec<_> = lives.iter().enumerate().map(fate).collect();
        let chosen = choose(&names, &fates, &ranks);

        // A merge that no chosen object reaches unmade stays as it is.
        let mut joins: Edges = vec![Vec::new(); chosen.len()];
        for name in (0..chosen.len()).filter(|&name| chosen[name]) {
            for used in names.all[name].uses.iter_mut().filter(|used| used.role == Role::Merge) {
                let to = names.pointers[&used.user].name;
                if chosen[to] {
                    joins[name].push(to);
                    joins[to].push(name);
                } else {
                    used.role = Role::Escape;
                }
            }
        }
        let calm = LazyCell::new(|| Calm::new(&names.positions, facts));
        let collecting = LazyCell::new(|| collecting_blocks(&names, &chosen, facts));
        let mut seen: Vec<_> = chosen.iter().map(|is_chosen| !is_chosen).collect();
        let mut webs = Vec::new();
        for name in 0..chosen.len() {
            let member = |name: usize| {
                let life = lives[name].take()?;
                let making = |used: &Use| Some((*used, making_place(&names, name, used, &calm)?));
                let makings = fates[name].escapes.iter().map(making).collect::<Option<_>>()?;
                let meets_collections = life.blocks().any(|block| collecting[block]);
                Some(Member { name, life, makings, meets_collections })
            };
            let members: Option<Vec<_>> =
                graph::postorder(&joins, name, &mut seen).into_iter().map(member).collect();
            let members = members.filter(|members| !members.is_empty());
            webs.extend(members.and_then(|members| Web::new(members, &names, facts)));
        }
        drop((calm, collecting));
        (!webs.is_empty()).then_some(Self { names, webs })
    }
}

impl Web {
    fn new(members: Vec<Member>, names: &Names, facts: &Facts) -> Option<Self> {
        let is_made = members.iter().any(|member| !member.makings.is_empty());
        let all = || members.iter().map(|member| &names.all[member.name]);
        // Where the collector is told of a word at run time, only a number is surely no reference.
        let has_layout = all().any(|name| name.form == Form::Unknown && !is_merge(name.value));
        let may_hide_reference = |used: &Use| {
            let value = used.user.operand(0);
            used.role == Role::Store
                && !value.ty().holds_references()
                && ((has_layout && facts.has_ambiguous_layouts && may_store_address(used.user))
                    || (facts.provenance)().stored_by(used.user, value) > Bits::Number)
        };
        let is_unproven =
            |name: &Name| name.form == Form::Unknown && name.uses.iter().any(may_hide_reference);
        let is_seldom =
            |at: Position| (facts.seldom)().contains(&names.positions.cfg.blocks[at.block]);
        if all().all(|name| is_seldom(name.at) && name.uses.iter().all(|used| is_seldom(used.at)))
            || (is_made && !can_be_made_late(&members, names))
            || all().any(is_unproven)
        {
            return None;
        }
        let fields = Fields::new(all().flat_map(|name| &name.uses), names, facts.layout)?;
        let merged = all().flat_map(|name| &name.uses).filter(|it| it.role == Role::Merge).count();
        let inputs = |value: Value| value.operands().filter(|it| it.ty().is_reference()).count();
        let merging = all().filter(|name| is_merge(name.value));
        let may_be_real = is_made || merging.map(|name| inputs(name.value)).sum::<usize>() > merged;
        let uncertainties = all().filter(|name| is_merge(name.value)).count()
            + members.iter().map(|member| member.makings.len()).sum::<usize>();
        (!may_be_real || uncertainties <= MOST_UNCERTAINTIES).then_some(Self {
            members,
            fields,
            may_be_real,
        })
    }
}

/// Running out of memory must mean what it did: no test for null, and no handler, may be passed by.
fn can_be_made_late(members: &[Member], names: &Names) -> bool {
    let all = || members.iter().map(|member| &names.all[member.name]);
    let is_null_test =
        |used: &Use| used.role == Role::Compare && used.user.operands().any(Value::is_zero);
    let is_tested = all().any(|name| name.uses.iter().any(is_null_test));
    let trusts_result = |name: &Name| {
        let is_access = |used: &Use| matches!(used.role, Role::Load | Role::Store | Role::Bulk);
        name.uses.iter().any(|used| used.at.block == name.at.block && is_access(used))
    };
    let may_unwind =
        |block: usize| names.positions.cfg.blocks[block].terminator().is(Opcode::Invoke);
    all().all(|name| name.form != Form::Unknown)
        && all().all(|name| !is_tested || is_merge(name.value) || trusts_result(name))
        && !members.iter().any(|member| member.life.blocks().any(may_unwind))
}

fn making_place(names: &Names, name: usize, used: &Use, calm: &Calm) -> Option<Position> {
    let place = calm.before(used.at)?.max(names.positions.start_of(used.at.block));
    let home = names.all[name].at;
    (place.block != home.block || place > home).then_some(place)
}

/// The blocks that have a safepoint which stays, or may get a poll.
fn collecting_blocks(names: &Names, chosen: &[bool], facts: &Facts) -> Vec<bool> {
    let goes = |value| names.pointers.get(&value).is_some_and(|known| chosen[known.name]);
    let collects = |&value: &Value| (facts.safepoints)().contains(value) && !goes(value);
    let positions = &names.positions;
    let blocks = positions.bodies.iter().enumerate();
    blocks
        .map(|(block, body)| !positions.cfg.latches(block).is_empty() || body.iter().any(collects))
        .collect()
}

/// Makes an escape of each merge after which two names could be told to be one object.
fn part_aliases(names: &mut Names, lives: &[Option<Life>]) {
    let count = names.all.len();
    let mut earlier: Edges = vec![Vec::new(); count];
    let mut aliases = vec![Vec::new(); count];
    for (name, life) in lives.iter().enumerate() {
        names.merges(name).for_each(|(to, _)| earlier[to].push(name));
        for (index, to) in life.iter().flat_map(|life| aliasing_merges(names, name, life)) {
            aliases[name].push((name, index));
            aliases[to].push((name, index));
        }
    }
    // A name is touched if it, or any that it is merged into, may be written or told from a copy.
    let mut pending = Vec::new();
    for (number, name) in names.all.iter().enumerate() {
        let mut is_copied = false;
        for used in &name.uses {
            let is_identity = || !used.user.operands().any(Value::is_constant);
            let writes = used.role == Role::Store || (used.role == Role::Bulk && !is_source(used));
            is_copied |= used.role == Role::Merge;
            if used.role == Role::Escape
                || (used.role == Role::Compare && is_identity())
                || (writes && (is_copied || is_merge(name.value) || used.at.block != name.at.block))
            {
                pending.push(number);
            }
        }
        pending.extend(lives[number].is_none().then_some(number));
    }
    let mut is_touched = vec![false; count];
    while let Some(name) = pending.pop() {
        if !std::mem::replace(&mut is_touched[name], true) {
            pending.extend(&earlier[name]);
            for &(source, index) in &aliases[name] {
                names.all[source].uses[index].role = Role::Escape;
                pending.push(source);
            }
        }
    }
}

fn is_source(used: &Use) -> bool {
    used.user.is_call() && used.operand == 1
}

/// The merges after which the object of `name` has another name too: the use's index, and that name.
fn aliasing_merges(names: &Names, name: usize, life: &Life) -> Vec<(usize, usize)> {
    let target = |used: &Use| names.pointers[&used.user].name;
    let edge = |used: &Use| (used.at.block, names.all[target(used)].at.block);
    let merges = || names.all[name].uses.iter().enumerate().filter(|it| it.1.role == Role::Merge);
    let mut phis = FxHashMap::<_, FxHashSet<Value>>::default();
    for (_, used) in merges().filter(|(_, used)| used.user.is(Opcode::Phi)) {
        phis.entry(edge(used)).or_default().insert(used.user);
    }
    let aliases = |used: &Use| match used.user.opcode() {
        Opcode::Phi => life.enters(edge(used).1) || phis[&edge(used)].len() > 1,
        _ => life.is_needed_after(&names.positions.cfg, used.at),
    };
    merges().filter(|(_, used)| aliases(used)).map(|(index, used)| (index, target(used))).collect()
}

impl Fate {
    fn of(names: &Names, name: usize, life: &Life, ranks: &[u32]) -> Self {
        let (cfg, number, name) = (&names.positions.cfg, name, &names.all[name]);
        let mut fate = Self::default();
        let (mut pending, mut seen) = (vec![name.at.block], FxHashSet::default());
        'blocks: while let Some(block) = pending.pop() {
            let first = name.uses.partition_point(|used| used.at.block < block);
            // For each successor with a phi that takes the object, whether it escapes there.
            let mut taken = FxHashMap::<usize, bool>::default();
            for used in name.uses[first..].iter().take_while(|used| used.at.block == block) {
                let escapes = used.role == Role::Escape;
                if used.user.is(Opcode::Phi) {
                    let to = cfg.number(used.user.block()).expect("it can be reached");
                    *taken.entry(to).or_default() |= escapes;
                }
                if used.role == Role::Merge {
                    fate.merges.push(names.pointers[&used.user].name);
                } else if escapes {
                    fate.escapes.push(*used);
                    if !is_merge(used.user) {
                        continue 'blocks;
                    }
                }
            }
            if cfg.successors[block].is_empty() {
                fate.death = fate.death.max(Some(ranks[block]));
            }
            let untaken = untaken_successor(names, number, block);
            for (way, &next) in cfg.successors[block].iter().enumerate() {
                match taken.get(&next) {
                    _ if untaken == Some(way) => {}
                    Some(true) => {}
                    _ if life.enters(next) => pending.extend(seen.insert(next).then_some(next)),
                    Some(false) => {}
                    None => fate.death = fate.death.max(Some(ranks[block].min(ranks[next]))),
                }
            }
        }
        fate
    }
}

/// If `block` ends by comparing `name` with a constant, the way that it never goes for a new object.
fn untaken_successor(names: &Names, name: usize, block: usize) -> Option<usize> {
    let test = names.positions.cfg.blocks[block].terminator().condition()?;
    let is_of_name = test.is(Opcode::ICmp)
        && test.operand(1).is_constant()
        && test.operand(0).ty().is_reference()
        && names.pointers.get(&test.operand(0)).is_some_and(|pointer| pointer.name == name);
    match is_of_name.then(|| test.predicate())? {
        Predicate::Eq => Some(0),
        Predicate::Ne => Some(1),
        _ => None,
    }
}

/// The allocations that never escape, or may die unmade as often as they run; and their other names.
fn choose(names: &Names, fates: &[Fate], ranks: &[u32]) -> Vec<bool> {
    let count = fates.len();
    let later: Edges = fates.iter().map(|fate| fate.merges.clone()).collect();
    let earlier = graph::reversed(&later);
    let mut by_death = Vec::from_iter(0..count);
    by_death.sort_by_key(|&name| std::cmp::Reverse(fates[name].death));
    let (mut deaths, mut seen) = (vec![None; count], vec![false; count]);
    for name in by_death {
        for source in graph::postorder(&earlier, name, &mut seen) {
            deaths[source] = fates[name].death;
        }
    }
    let mut may_escape = vec![false; count];
    for name in (0..count).filter(|&name| !fates[name].escapes.is_empty()) {
        graph::postorder(&earlier, name, &mut may_escape);
    }
    let mut chosen = vec![false; count];
    for (number, name) in names.all.iter().enumerate().filter(|(_, it)| !is_merge(it.value)) {
        if !may_escape[number] || deaths[number] >= Some(ranks[name.at.block]) {
            graph::postorder(&later, number, &mut chosen);
        }
    }
    chosen
}
