//! The three ways in which stack maps arrive: units, sections found in modules, and JITs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::ptr::{slice_from_raw_parts, with_exposed_provenance};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rootle_stackmap::unwind::NamedCode;
use rootle_stackmap::{WalkError, Walker, format};

use super::shadow::Chain;
use super::unit::{Place, Run, Unit};
use crate::linux::sections::RootTables;

/// All the managed code of the process.
#[derive(Default)]
pub struct Code {
    /// It has every stack map and all CFI.
    pub walker: Walker,
    /// The addresses of the program, which is never unloaded.
    program: Range<usize>,
    units: BTreeMap<usize, Unit>,
    /// By the address of the section in its module.
    found: BTreeMap<usize, FoundSection>,
    jit: BTreeMap<usize, JitCode>,
    jit_names: BTreeMap<usize, NamedCode>,
    last_jit_id: usize,
    /// Code that may have lacked barriers has gone since the last collection. Relaxed: the
    /// code's lock orders it.
    may_have_missed_stores: AtomicBool,
    /// The maps of the library that is being unloaded, and whether all code had barriers before its
    /// first unit went.
    unloading: Option<(Option<usize>, bool)>,
    /// Code has been loaded that may store an address in an ambiguous word with no barrier.
    pub(crate) numbers_lack_barriers: bool,
    /// Code has been loaded that may keep a pointer just past an object, and not say so.
    has_unnoted_ends: bool,
    /// Code has been loaded whose barriers may pass over a store of an old object.
    hinders_marking: bool,
    has_barriers: OnceLock<Result<bool, WalkError>>,
    globals: OnceLock<Globals>,
}

/// The global roots of all units, each once.
#[derive(Default)]
pub struct Globals {
    /// Those that all threads share.
    pub fixed: Vec<Run>,
    /// Those of which each thread has a copy.
    pub thread_local: Vec<Run>,
    /// The heads of shadow stacks.
    pub chains: Vec<Chain>,
}

struct FoundSection {
    end: usize,
    /// A library with no unit does not say when it is unloaded, so the walker reads a copy.
    copy: Option<Box<[u64]>>,
    /// The offsets of the maps whose code has barriers, whether or not their units have come.
    with_barriers: Vec<usize>,
}

impl FoundSection {
    /// Where the walker reads it, if its module has it at `start`.
    fn walked_start(&self, start: usize) -> *const u8 {
        self.copy.as_ref().map_or(with_exposed_provenance(start), |copy| copy.as_ptr().cast())
    }
}

/// Code made at run time.
#[derive(Clone)]
pub struct JitCode {
    /// The addresses of its stack maps.
    pub stack_maps: Range<usize>,
    /// The addresses of its CFI.
    pub eh_frame: Range<usize>,
    /// Whether each store of a reference has the write barrier.
    pub has_barriers: bool,
}

impl Code {
    pub(crate) fn new(program: Range<usize>) -> Self {
        Self { program, ..Self::default() }
    }

    /// [`add_section_of`](Self::add_section_of) must follow.
    ///
    /// # Safety
    /// The unit's maps and variables must stay mapped until it is removed.
    pub(crate) unsafe fn add_unit(&mut self, key: usize, unit: Unit) {
        self.remove_unit(key);
        if let Some(start) = unit.maps_start() {
            // SAFETY: the caller's promise, which covers the whole module.
            unsafe {
                if unit.section.is_empty() {
                    self.walker.register_map(with_exposed_provenance(start));
                }
                if let Some(section) =
                    self.found_around(start).filter(|it| self.found[&it.start].copy.is_some())
                    && let Some(found) = self.remove_found(section.start)
                {
                    self.add_found(section.start, FoundSection { copy: None, ..found });
                }
            }
        }
        self.numbers_lack_barriers |= !unit.numbers_have_barriers;
        self.has_unnoted_ends |= !unit.notes_ends;
        self.hinders_marking |= !unit.serves_marking;
        self.unit_changed(&unit);
        self.units.insert(key, unit);
        self.unloading = None;
    }

    /// Adds all the maps of a unit's module, in case its file cannot be read. Until that has been
    /// tried, the maps of the units that are still to come would seem to lack barriers.
    pub(crate) fn add_section_of(&mut self, key: usize) {
        if let Some(unit) = self.units.get(&key).filter(|unit| !unit.section.is_empty()) {
            // SAFETY: the promise of `add_unit`'s caller.
            unsafe { self.walker.register_section(bytes(&unit.section)) };
            self.has_barriers.take();
        }
    }

    pub(crate) fn remove_unit(&mut self, key: usize) {
        let Some(maps) = self.units.get(&key).map(Unit::maps_start) else { return };
        let had_barriers = match self.unloading {
            Some((same, had_barriers)) if same == maps => had_barriers,
            _ => self.all_code_has_barriers() == Ok(true),
        };
        self.unloading = Some((maps, had_barriers));
        let Some(unit) = self.units.remove(&key) else { return };
        if let Some(start) = unit.maps_start() {
            self.walker.unregister_section(with_exposed_provenance(start));
            if let Some(section) =
                self.found_around(start).filter(|_| !self.program.contains(&start))
            {
                self.remove_found(section.start);
            }
        }
        self.may_have_missed_stores.fetch_or(!had_barriers, Relaxed);
        self.unit_changed(&unit);
    }

    pub(crate) fn has_unit_within(&self, module: &Range<usize>) -> bool {
        self.units.range(module.clone()).next().is_some()
    }

    /// Says what the module at these addresses holds now. It must stay loaded during the call.
    pub(crate) fn replace_found_sections(
        &mut self,
        module: &Range<usize>,
        RootTables { stack_maps: sections, maps_with_barriers, frame_tables }: RootTables,
    ) {
        if !frame_tables.is_empty() || self.walker.has_frame_tables(module.start) {
            self.walker.set_frame_tables(module.start, frame_tables);
            // Such code has no barriers.
            self.may_have_missed_stores.store(true, Relaxed);
            self.changed();
        }
        while let Some((&start, _)) = self.found.range(module.clone()).next() {
            let had_barriers = self.all_code_has_barriers() == Ok(true);
            self.may_have_missed_stores.fetch_or(!had_barriers, Relaxed);
            self.remove_found(start);
        }
        for section in sections {
            let mut starts = self.units.values().filter_map(Unit::maps_start);
            let stays = self.program.contains(&section.start)
                || starts.any(|start| section.contains(&start));
            let copy = (!stays).then(|| {
                let mut words = vec![0u64; section.len().div_ceil(8)].into_boxed_slice();
                // SAFETY: the section is mapped, and the copy has room for it.
                unsafe {
                    words.as_mut_ptr().cast::<u8>().copy_from(bytes(&section).cast(), section.len())
                };
                words
            });
            let own = maps_with_barriers.iter().filter(|map| section.contains(map));
            let with_barriers = own.map(|map| map - section.start).collect();
            let found = FoundSection { end: section.end, copy, with_barriers };
            // SAFETY: without a copy, the section is never unmapped, or goes with its unit.
            unsafe { self.add_found(section.start, found) };
        }
    }

    /// Returns a number for the code, never zero, or what is wrong with it.
    ///
    /// # Safety
    /// Both sections and the code must stay mapped until it is removed.
    pub(crate) unsafe fn add_jit(&mut self, code: JitCode) -> Result<usize, String> {
        // SAFETY: the caller's promise.
        unsafe {
            if !code.stack_maps.is_empty() {
                let mut maps = format::maps(&*bytes(&code.stack_maps));
                maps.try_for_each(|map| map.map(drop))
                    .map_err(|error| format!("its stack maps are malformed: {error}"))?;
            }
            if !code.eh_frame.is_empty() {
                let registered = self.walker.register_eh_frame(bytes(&code.eh_frame));
                registered.map_err(|error| format!("its .eh_frame is malformed: {error}"))?;
            }
            self.walker.register_section(bytes(&code.stack_maps));
        }
        self.numbers_lack_barriers |= !code.stack_maps.is_empty();
        self.has_unnoted_ends |= !code.stack_maps.is_empty();
        self.hinders_marking |= !code.stack_maps.is_empty();
        self.last_jit_id += 1;
        if !code.stack_maps.is_empty() {
            self.changed();
        }
        self.jit.insert(self.last_jit_id, code);
        Ok(self.last_jit_id)
    }

    /// Has backtraces name the code by `object`, or says what is wrong.
    pub(crate) fn name_jit(&mut self, id: usize, object: &[u8]) -> Result<(), String> {
        if !self.jit.contains_key(&id) {
            return Err("the code is not registered".into());
        }
        self.jit_names.insert(id, NamedCode::new(object).map_err(|error| error.to_string())?);
        Ok(())
    }

    /// Returns false if there is no such code.
    pub(crate) fn remove_jit(&mut self, id: usize) -> bool {
        let Some(code) = self.jit.remove(&id) else { return false };
        if !code.stack_maps.is_empty() {
            self.walker.unregister_section(bytes(&code.stack_maps).cast());
            self.may_have_missed_stores.fetch_or(!code.has_barriers, Relaxed);
            self.changed();
        }
        self.walker.unregister_eh_frame(bytes(&code.eh_frame).cast());
        self.jit_names.remove(&id);
        true
    }

    /// Whether all managed code that has run since this was last asked has write barriers.
    pub(crate) fn take_barrier_promise(&self) -> Result<bool, WalkError> {
        Ok(self.all_code_has_barriers()? & !self.may_have_missed_stores.swap(false, Relaxed))
    }

    /// Whether all managed code that has run says when it keeps a pointer just past an object.
    /// Code that no unit describes lacks barriers too.
    pub(crate) fn notes_ends(&self) -> bool {
        !self.has_unnoted_ends
            && !self.may_have_missed_stores.load(Relaxed)
            && self.all_code_has_barriers() == Ok(true)
    }

    /// Whether the barriers of all managed code let the old objects be marked while it runs.
    pub(crate) fn serves_marking(&self) -> bool {
        !self.hinders_marking && self.all_code_has_barriers() == Ok(true)
    }

    fn all_code_has_barriers(&self) -> Result<bool, WalkError> {
        let has_barriers = self.has_barriers.get_or_init(|| {
            let found = self.found.iter().flat_map(|(&start, section)| {
                let start = section.walked_start(start).addr();
                section.with_barriers.iter().map(move |offset| start + offset)
            });
            let marked: BTreeSet<usize> =
                self.units.values().map(|unit| unit.stack_map).chain(found).collect();
            let jit = self.jit.values().filter(|code| code.has_barriers);
            let jit: BTreeMap<usize, usize> =
                jit.map(|code| (code.stack_maps.start, code.stack_maps.end)).collect();
            let is_marked = |map: usize| {
                marked.contains(&map)
                    || jit.range(..=map).next_back().is_some_and(|(_, &end)| map < end)
            };
            let is_any_marked = !marked.is_empty() || !jit.is_empty();
            Ok(is_any_marked
                && self.units.values().all(|unit| unit.has_barriers)
                && self.walker.all_maps(|map| is_marked(map.addr()))?)
        });
        has_barriers.clone()
    }

    /// The global roots.
    pub fn globals(&self) -> &Globals {
        self.globals.get_or_init(|| {
            // The linker merges the copies of an inline variable, and each unit lists the one left.
            let runs: BTreeSet<Run> =
                self.units.values().flat_map(|unit| unit.runs.iter().copied()).collect();
            let chains: BTreeSet<Chain> =
                self.units.values().flat_map(|unit| unit.chains.iter().copied()).collect();
            let (fixed, thread_local) =
                runs.into_iter().partition(|run| matches!(run.first, Place::Fixed(_)));
            Globals { fixed, thread_local, chains: chains.into_iter().collect() }
        })
    }

    fn found_around(&self, address: usize) -> Option<Range<usize>> {
        let (&start, section) = self.found.range(..=address).next_back()?;
        (address < section.end).then_some(start..section.end)
    }

    unsafe fn add_found(&mut self, start: usize, section: FoundSection) {
        let maps = slice_from_raw_parts(section.walked_start(start), section.end - start);
        // SAFETY: the caller keeps the section mapped, or the copy is kept here.
        unsafe { self.walker.register_section(maps) };
        self.found.insert(start, section);
        self.changed();
    }

    fn remove_found(&mut self, start: usize) -> Option<FoundSection> {
        let section = self.found.remove(&start)?;
        self.walker.unregister_section(section.walked_start(start));
        self.changed();
        Some(section)
    }

    /// `unit` is coming or going, and is not among the units. A JIT has thousands, so what is known
    /// of them all is worked out again only if this one can change it.
    fn unit_changed(&mut self, unit: &Unit) {
        let has_own_map = unit.section.is_empty() && self.found_around(unit.stack_map).is_none();
        let is_neutral = unit.has_barriers && has_own_map && !self.units.is_empty();
        if !is_neutral || self.has_barriers.get().is_some_and(Result::is_err) {
            self.has_barriers.take();
        }
        if !unit.runs.is_empty() || !unit.chains.is_empty() {
            self.globals.take();
        }
    }

    fn changed(&mut self) {
        self.has_barriers.take();
        self.globals.take();
    }
}

fn bytes(addresses: &Range<usize>) -> *const [u8] {
    slice_from_raw_parts(with_exposed_provenance(addresses.start), addresses.len())
}
