//! Carries out a plan: gives each name variables for its object's fields, which LLVM then promotes.
//!
//! A name also has a flag that says whether its object is still *unmade*, and a reference to it once
//! it is not. Each use tests the flag, and LLVM folds most of those tests away.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::life::{End, Position};
use super::names::{Names, is_merge};
use super::plan::{Member, Plan, Web};
use super::reasons;
use super::uses::{Role, Use, pieces};
use crate::analysis::callee::MADE_LATE;
use crate::analysis::runs::WORD;
use crate::job::Job;
use crate::llvm::{Block, Builder, Module, Opcode, Predicate, Type, Value};
use crate::lower::fast_paths::hoist_allocas;
use crate::markers;
use crate::remark::Topic;

/// The variables of one name.
struct State<'a> {
    web: &'a Web,
    member: &'a Member,
    /// An allocation to copy when the object is made.
    allocation: Value,
    is_unmade: Value,
    real: Value,
    /// All fields but the references, at their offsets.
    data: Value,
    references: FxHashMap<u64, Value>,
}

struct Rewrite<'a> {
    module: &'a Module,
    names: &'a Names,
    states: FxHashMap<usize, State<'a>>,
    /// What each phi that stays has been given from each block, since two edges from one must agree.
    on_edges: RefCell<FxHashMap<(Value, Block), Value>>,
}

/// Code goes in before the instruction at a position, so at each the steps run in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Make,
    Hold,
    /// A store may both use one object and let another escape, and is copied.
    Escape,
    Use,
}

pub fn rewrite(job: &Job, plan: &Plan) {
    let names = &plan.names;
    let function = names.all[0].value.function();
    let members = || plan.webs.iter().flat_map(|web| web.members.iter().map(move |it| (web, it)));
    let mut steps = Vec::new();
    for (_, member) in members() {
        let name = member.name;
        steps.extend(member.makings.iter().map(|&(used, at)| (at, Step::Make, name, Some(used))));
        steps.extend(holding_places(names, member).map(|at| (at, Step::Hold, name, None)));
        for &used in &names.all[name].uses {
            let step = if used.role == Role::Escape { Step::Escape } else { Step::Use };
            steps.push((used.at, step, name, Some(used)));
        }
    }
    // In the function's order, no instruction is moved by more than one split of its block.
    let place = |at: Position| names.positions.of(names.positions.instruction(at));
    steps.sort_by_key(|&(at, step, ..)| (place(at), step));

    let mut states = FxHashMap::default();
    for web in &plan.webs {
        remark_on(job, web, names);
        let values = web.members.iter().map(|member| names.all[member.name].value);
        let allocation = values.into_iter().find(|&it| !is_merge(it)).expect("a web has one");
        states.extend(web.members.iter().map(|it| (it.name, State::new(web, it, allocation))));
    }
    hoist_allocas(function);
    let rewrite = Rewrite { module: job.module, names, states, on_edges: RefCell::default() };
    // A merge's variables are set before the first instruction after it, and so before any step.
    let (mut merged, mut replaced) = (Vec::new(), Replaced::new());
    for (_, member) in members() {
        merged.extend(rewrite.begin(member.name));
    }
    for (at, step, name, used) in steps {
        let (state, before) = (&rewrite.states[&name], names.positions.instruction(at));
        match (step, used) {
            (Step::Make, Some(used)) => rewrite.make(state, &used, before),
            (_, Some(used)) => rewrite.apply(state, &used, before, &mut replaced),
            _ => state.hold_all(job.module, &Builder::before(before)),
        }
    }
    merged.into_iter().for_each(|(merge, contents)| rewrite.fill_merge(merge, &contents));
    for (old, new) in replaced {
        new.map_or_else(|| old.erase(), |new| old.replace_with(new));
    }
    rewrite.erase_pointers();
}

fn remark_on(job: &Job, web: &Web, names: &Names) {
    let mut makings = web.members.iter().flat_map(|member| &member.makings);
    let message = match makings.next() {
        Some((escape, _)) => format!("the object is made only if {}", reasons::escape(escape.user)),
        None => "the object is kept in registers".to_owned(),
    };
    let values = web.members.iter().map(|member| names.all[member.name].value);
    for allocation in values.filter(|&it| !is_merge(it) && !it.has_flag(MADE_LATE)) {
        job.remarks.add(Topic::Removed, allocation, &message);
    }
}

/// What an object refers to must live for as long as the object would have.
fn holding_places(names: &Names, member: &Member) -> impl Iterator<Item = Position> {
    let (positions, cfg) = (&names.positions, &names.positions.cfg);
    let ends = if member.meets_collections { member.life.ends(cfg) } else { Vec::new() };
    ends.into_iter().map(|end| match end {
        End::LastUse(at) => at,
        End::Edge { to, .. } if cfg.predecessors[to].len() == 1 => positions.start_of(to),
        End::Edge { from, .. } => positions.end_of(from),
    })
}

impl<'a> State<'a> {
    fn new(web: &'a Web, member: &'a Member, allocation: Value) -> Self {
        let slot = |ty| markers::new_slot(allocation.function(), ty);
        Self {
            web,
            member,
            allocation,
            is_unmade: slot(Type::int(1)),
            real: slot(Type::reference()),
            data: slot(Type::word().array(web.fields.words())),
            references: web.fields.references().map(|it| (it, slot(Type::reference()))).collect(),
        }
    }

    fn field(&self, builder: &Builder, offset: u64) -> Value {
        self.references.get(&offset).copied().unwrap_or_else(|| builder.field(self.data, offset))
    }

    fn load(&self, builder: &Builder, offset: u64, ty: Type) -> Value {
        let load = builder.load(ty, self.field(builder, offset));
        load.set_alignment(alignment(offset));
        load
    }

    fn store(&self, builder: &Builder, offset: u64, value: Value) {
        builder.store(value, self.field(builder, offset)).set_alignment(alignment(offset));
    }

    fn is_unmade(&self, builder: &Builder) -> Value {
        builder.load(Type::int(1), self.is_unmade)
    }

    fn real(&self, builder: &Builder) -> Value {
        builder.load(Type::reference(), self.real)
    }

    /// All of the variables: the flag, the reference, and each field.
    fn read(&self, builder: &Builder) -> Vec<Value> {
        let fields = self.web.fields.all().map(|(offset, ty)| self.load(builder, offset, ty));
        [self.is_unmade(builder), self.real(builder)].into_iter().chain(fields).collect()
    }

    fn write(&self, builder: &Builder, contents: &[Value]) {
        builder.store(contents[0], self.is_unmade);
        builder.store(contents[1], self.real);
        let fields = self.web.fields.all().zip(&contents[2..]);
        fields.for_each(|((offset, _), &value)| self.store(builder, offset, value));
    }

    /// The variables of a new object, or of one that is in the heap.
    fn contents(&self, real: Option<Value>) -> Vec<Value> {
        let flag = Type::int(1).constant(real.is_none().into());
        let fields = self.web.fields.all().map(|(_, ty)| ty.zero());
        [flag, real.unwrap_or(Type::reference().zero())].into_iter().chain(fields).collect()
    }

    fn hold(&self, module: &Module, builder: &Builder, offset: u64) {
        markers::hold(module, builder, self.load(builder, offset, Type::reference()));
    }

    fn hold_all(&self, module: &Module, builder: &Builder) {
        self.web.fields.references().for_each(|offset| self.hold(module, builder, offset));
    }
}

impl Rewrite<'_> {
    /// Sets the variables where the name is defined. For a merge, it returns the new merges of
    /// each variable, which have no inputs yet.
    fn begin(&self, name: usize) -> Option<(Value, Vec<Value>)> {
        let (state, value) = (&self.states[&name], self.names.all[name].value);
        let mut contents = state.contents(None);
        if !is_merge(value) {
            state.write(&Builder::before(value), &contents);
            return None;
        }
        let builder = Builder::before(value);
        for part in &mut contents {
            *part = match value.opcode() {
                Opcode::Phi => builder.phi(part.ty()),
                // A stand-in, until the inputs are known.
                _ => builder.freeze(*part),
            };
        }
        state.write(&Builder::after(value), &contents);
        Some((value, contents))
    }

    fn fill_merge(&self, merge: Value, contents: &[Value]) {
        let state = &self.states[&self.names.pointers[&merge].name];
        let read = |input: Value, before: Value| match self.state_of(input) {
            Some(source) => {
                let builder = Builder::before(before);
                let mut contents = source.read(&builder);
                let real = self.names.rebuild(&builder, input, contents[1]);
                if real != contents[1] {
                    contents[1] = builder.select(contents[0], contents[1], real);
                }
                contents
            }
            None => state.contents(Some(input)),
        };
        if merge.is(Opcode::Select) {
            let [then, otherwise] = [1, 2].map(|index| read(merge.operand(index), merge));
            let builder = Builder::before(merge);
            for (index, part) in contents.iter().enumerate() {
                part.replace_with(builder.select(merge.operand(0), then[index], otherwise[index]));
            }
            return;
        }
        // Two edges from one block must carry the same values.
        let mut at_end = FxHashMap::default();
        for (input, from) in merge.incoming() {
            let values = at_end.entry(from).or_insert_with(|| read(input, from.terminator()));
            contents.iter().zip(values).for_each(|(phi, value)| phi.add_incoming(*value, from));
        }
    }

    fn state_of(&self, pointer: Value) -> Option<&State<'_>> {
        self.states.get(&self.names.pointers.get(&pointer)?.name)
    }

    /// Puts the object in the heap, unless it is there.
    fn make(&self, state: &State, escape: &Use, before: Value) {
        let builder = Builder::before(before);
        let mut is_needed = state.is_unmade(&builder);
        if let Some((condition, is_true)) = escape_condition(escape, before) {
            let wanted = Type::int(1).constant(is_true.into());
            let is_taken = builder.compare(Predicate::Eq, builder.freeze(condition), wanted);
            is_needed = builder.binary(Opcode::And, is_needed, is_taken);
        }
        let [builder, _] = before.fork(is_needed).map(Builder::before);
        let object = builder.copy_of(state.allocation);
        object.add_flag(MADE_LATE);
        for (offset, ty) in state.web.fields.all() {
            let value = state.load(&builder, offset, ty);
            builder.store(value, builder.field(object, offset)).set_alignment(alignment(offset));
        }
        let name = self.names.all[state.member.name].value;
        let tagged = builder.offset(object, Value::word(self.names.pointers[&name].offset as u64));
        state.write(&builder, &state.contents(Some(tagged)));
    }

    /// What replaces an instruction goes into `replaced`, so that each position keeps its instruction.
    fn apply(&self, state: &State, used: &Use, before: Value, replaced: &mut Replaced) {
        let (user, known) = (used.user, self.names.pointers[&used.pointer]);
        let builder = Builder::before(before);
        let real = |at: &Builder| self.names.rebuild(at, used.pointer, state.real(at));
        match used.role {
            Role::Merge => {}
            Role::Bulk => unreachable!("fills and copies have been expanded"),
            Role::Escape if user.is(Opcode::Phi) => {
                let edge = (user, user.incoming_block(used.operand));
                let mut on_edges = self.on_edges.borrow_mut();
                user.set_operand(
                    used.operand,
                    *on_edges.entry(edge).or_insert_with(|| real(&builder)),
                );
            }
            Role::Escape => user.set_operand(used.operand, real(&builder)),
            Role::Tags => {
                let stand_in = Type::word().constant(known.stand_in());
                let bits = builder.select(state.is_unmade(&builder), stand_in, real(&builder));
                user.set_operand(used.operand, bits);
            }
            Role::Hold => {
                state.hold_all(self.module, &builder);
                user.set_operand(0, state.real(&builder));
            }
            Role::Compare if replaced.last().is_some_and(|last| last.0 == user) => {}
            Role::Compare => replaced.push((user, Some(self.compare(&builder, user)))),
            Role::Load | Role::Store => {
                replaced.push((user, self.access(state, used, known.offset as u64)))
            }
        }
    }

    /// An unmade object has one name, so it equals no other pointer.
    fn compare(&self, builder: &Builder, test: Value) -> Value {
        let (predicate, sides) = (test.predicate(), [test.operand(0), test.operand(1)]);
        let is_same = match sides.map(|side| self.names.pointers.get(&side)) {
            [Some(left), Some(right)] => left.name == right.name && left.offset == right.offset,
            _ => false,
        };
        let answer = Type::int(1).constant((is_same == (predicate == Predicate::Eq)).into());
        let [left, right] = sides.map(|side| match self.state_of(side) {
            Some(state) => self.names.rebuild(builder, side, state.real(builder)),
            None => side,
        });
        let states = sides.into_iter().filter_map(|side| self.state_of(side));
        states.fold(builder.compare(predicate, left, right), |result, state| {
            builder.select(state.is_unmade(builder), answer, result)
        })
    }

    /// Returns what a load yields.
    fn access(&self, state: &State, used: &Use, offset: u64) -> Option<Value> {
        let (user, home) = (used.user, self.names.all[state.member.name].at);
        let is_new = used.at.block == home.block
            && !is_merge(self.names.all[state.member.name].value)
            && state.member.makings.first().is_none_or(|&(_, at)| at > used.at);
        if is_new || !state.web.may_be_real {
            return self.access_variables(state, &Builder::before(user), user, offset);
        }
        let [unmade, made] = user.fork(state.is_unmade(&Builder::before(user)));
        let loaded = self.access_variables(state, &Builder::before(unmade), user, offset);
        let builder = Builder::before(made);
        let address = self.names.rebuild(&builder, used.pointer, state.real(&builder));
        let copy = builder.copy_of(user);
        copy.set_operand(used.operand, address);
        loaded.map(|loaded| {
            let result = Builder::before(user).phi(user.ty());
            result.add_incoming(loaded, unmade.block());
            result.add_incoming(copy, made.block());
            result
        })
    }

    fn access_variables(
        &self,
        state: &State,
        builder: &Builder,
        access: Value,
        start: u64,
    ) -> Option<Value> {
        let (_, value) = access.memory_access().expect("it is a load or a store");
        let pieces = pieces(value.ty(), self.module.layout()).expect("it has been checked");
        let mut loaded = value.ty().poison();
        for (lane, (offset, ty)) in (0..).zip(pieces) {
            let (offset, is_whole) = (start + offset, ty == value.ty());
            if access.is(Opcode::Load) {
                let piece = state.load(builder, offset, ty);
                loaded = if is_whole { piece } else { builder.with_lane(loaded, piece, lane) };
                continue;
            }
            if ty.is_reference() && state.member.meets_collections {
                state.hold(self.module, builder, offset);
            }
            state.store(builder, offset, if is_whole { value } else { builder.lane(value, lane) });
        }
        access.is(Opcode::Load).then_some(loaded)
    }

    fn erase_pointers(&self) {
        let gone = self.names.pointers.iter().filter(|(_, it)| self.states.contains_key(&it.name));
        let mut gone: Vec<_> = gone.map(|(&pointer, _)| pointer).collect();
        gone.sort_by_key(|&pointer| self.names.positions.of(pointer));
        Value::discard_all(gone);
    }
}

/// Each instruction that is to go, with the value that takes its place.
type Replaced = Vec<(Value, Option<Value>)>;

/// If the object escapes only along one way of the branch or select `before`: the condition, and its value then.
fn escape_condition(escape: &Use, before: Value) -> Option<(Value, bool)> {
    let user = escape.user;
    if user == before && user.is(Opcode::Select) {
        return Some((user.operand(0), escape.operand == 1));
    }
    let condition = before.condition().filter(|_| user.is(Opcode::Phi))?;
    let ways = before.block().successors();
    (ways[0] != ways[1]).then_some((condition, ways[0] == user.block()))
}

fn alignment(offset: u64) -> u32 {
    1 << (offset | WORD).trailing_zeros()
}
