//! Counts of what was dumped, and the sizes of the sections that it came from.

use object::{Object, ObjectSection, SectionKind};
use rootle_stackmap::unwind::elf::Section;
use serde::Serialize;

use super::entry::Entry;
use crate::safepoints::Binary;

#[derive(Default, Serialize)]
pub struct Summary {
    pub architecture: Option<&'static str>,
    pub functions: usize,
    pub safepoints: usize,
    pub roots: usize,
    pub derived: usize,
    pub runs: usize,
    pub deopt: usize,
    pub stack_map_bytes: usize,
    pub eh_frame_bytes: usize,
    pub code_bytes: u64,
}

impl Summary {
    pub fn add_file(&mut self, binary: &Binary) {
        let bytes = |sections: &[Section]| sections.iter().map(|it| it.bytes.len()).sum::<usize>();
        let code = binary.image.file().sections().filter(|it| it.kind() == SectionKind::Text);
        self.architecture = Some(binary.architecture().name);
        self.stack_map_bytes += bytes(&binary.stack_maps);
        self.eh_frame_bytes += bytes(&binary.eh_frames);
        self.code_bytes += code.map(|section| section.size()).sum::<u64>();
    }

    pub fn add_safepoint(&mut self, entry: &Entry) {
        self.safepoints += 1;
        self.roots += entry.contents.roots.len();
        self.derived += entry.contents.derived.len();
        self.runs += entry.contents.runs.len();
        self.deopt += entry.contents.deopt.len();
    }
}
