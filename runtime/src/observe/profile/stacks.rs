//! Numbers the stacks of samples, and names their frames, those of code that has gone included.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rootle_collector::Site;
use rootle_stackmap::unwind::elf::SourceFrame;
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress, Symbolizer};
use rustc_hash::FxHashMap;

use super::walk::{CUT_SHORT, fold_recursion};
use crate::linux::module::is_in_module;

/// A recursion over a tree has a new stack for each sample. After this many stacks, it is folded.
const MAX_UNFOLDED: usize = 512;

/// A call in some code. Once that is unloaded, its address may be another place's.
#[derive(Clone)]
enum Place {
    /// The program is never unloaded, so its debug information is read last, and under no lock.
    InProgram(usize),
    Named(Arc<[SourceFrame]>),
}

pub struct Stacks {
    program: Range<usize>,
    /// Only for code that is still loaded.
    sites: FxHashMap<Arc<[usize]>, Site>,
    /// The places of the first sites.
    settled: Vec<Arc<[u32]>>,
    /// The addresses of the rest.
    unsettled: Vec<Arc<[usize]>>,
    places: Vec<Place>,
    /// The places by address: in programs and libraries, and elsewhere.
    in_modules: BTreeMap<usize, u32>,
    in_jit_code: FxHashMap<usize, u32>,
}

impl Stacks {
    pub fn new(program: Range<usize>) -> Self {
        let (sites, settled, unsettled, places, in_modules, in_jit_code) = Default::default();
        Self { program, sites, settled, unsettled, places, in_modules, in_jit_code }
    }

    pub fn site(&mut self, mut addresses: Vec<usize>) -> Site {
        if self.settled.len() + self.unsettled.len() >= MAX_UNFOLDED {
            fold_recursion(&mut addresses);
        }
        self.sites.get(&addresses[..]).copied().unwrap_or_else(|| {
            let (site, stack) =
                (Site(self.settled.len() + self.unsettled.len()), Arc::from(addresses));
            self.sites.insert(Arc::clone(&stack), site);
            self.unsettled.push(stack);
            site
        })
    }

    /// Ties every stack to the code that is at its addresses now.
    pub fn settle(&mut self) {
        let (mut symbolizer, mut met) = (Symbolizer::new(), FxHashMap::default());
        for stack in std::mem::take(&mut self.unsettled) {
            let mut place = |at| *met.entry(at).or_insert_with(|| self.place(at, &mut symbolizer));
            let places = stack.iter().map(|&address| place(address)).collect();
            self.settled.push(places);
        }
    }

    /// Frees the addresses of a module, or of all that JITs have made, for new places.
    pub fn forget(&mut self, module: Option<&Range<usize>>) {
        let known = self.in_modules.len() + self.in_jit_code.len();
        match module {
            Some(module) => self.in_modules.extract_if(module.clone(), |_, _| true).for_each(drop),
            None => self.in_jit_code = FxHashMap::default(),
        }
        if self.in_modules.len() + self.in_jit_code.len() < known {
            self.sites = FxHashMap::default();
        }
    }

    pub fn catalog(&mut self) -> Catalog {
        self.settle();
        let (stacks, places) = (self.settled.clone(), self.places.clone());
        Catalog { stacks, places, symbolizer: Symbolizer::new() }
    }

    fn place(&mut self, address: usize, symbolizer: &mut Symbolizer) -> u32 {
        if let Some(&place) = self.in_modules.get(&address).or(self.in_jit_code.get(&address)) {
            return place;
        }
        let number = self.places.len() as u32;
        self.places.push(match address {
            CUT_SHORT => Place::Named([only_named("(more frames)".into())].into()),
            _ if self.program.contains(&address) => Place::InProgram(address),
            _ => Place::Named(name(symbolizer, address)),
        });
        if address == CUT_SHORT || is_in_module(address) {
            self.in_modules.insert(address, number);
        } else {
            self.in_jit_code.insert(address, number);
        }
        number
    }
}

/// The sites up to some moment. It holds no lock.
pub struct Catalog {
    stacks: Vec<Arc<[u32]>>,
    places: Vec<Place>,
    symbolizer: Symbolizer,
}

impl Catalog {
    /// The numbers of a site's places, innermost first.
    pub fn places(&mut self, site: Site) -> Vec<u32> {
        let mut places = self.stacks[site.0].to_vec();
        // A giant function calls the allocation's fast path, and does not inline it.
        if places.len() > 1 && self.frames(places[0]).is_empty() {
            places.remove(0);
        }
        places
    }

    /// The functions at a place, those inlined first. Each has a name.
    pub fn frames(&mut self, place: u32) -> Arc<[SourceFrame]> {
        let place = &mut self.places[place as usize];
        let frames = match place {
            Place::Named(frames) => return Arc::clone(frames),
            Place::InProgram(address) => name(&mut self.symbolizer, *address),
        };
        *place = Place::Named(Arc::clone(&frames));
        frames
    }

    /// The function and line that allocate at `site`.
    pub fn allocator(&mut self, site: Site) -> Option<String> {
        let innermost = *self.places(site).first()?;
        self.frames(innermost).first().map(SourceFrame::to_string)
    }
}

fn name(symbolizer: &mut Symbolizer, address: usize) -> Arc<[SourceFrame]> {
    let address = CodeAddress::Return(ReturnAddress(address));
    let mut frames = symbolizer.frames(address);
    if frames.is_empty() {
        frames.push(SourceFrame::default());
    }
    for frame in frames.iter_mut().filter(|frame| frame.function.is_none()) {
        frame.function = Some(symbolizer.describe(address));
    }
    frames.retain(|it| !it.function.as_ref().is_some_and(|name| name.starts_with("rootle.alloc")));
    frames.into()
}

pub fn only_named(function: String) -> SourceFrame {
    SourceFrame { function: Some(function), ..SourceFrame::default() }
}
