//! Names the code of this process.

use std::fmt::Write;
use std::path::PathBuf;

use crate::CodeAddress;
use crate::elf::{DebugInfo, ElfImage, SourceFrame};
use crate::modules::{Mapping, Module};
use crate::named_code::NamedSection;

/// Gives code addresses their function, file and line. It reads each module's file once, and takes
/// no lock of the dynamic loader. Make a new one after a library is unloaded.
#[derive(Default)]
pub struct Symbolizer {
    files: Vec<LoadedFile>,
}

struct LoadedFile {
    module: Module,
    path: PathBuf,
    debug_info: Option<DebugInfo>,
}

impl Symbolizer {
    /// One that has read nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The functions at an address: those inlined first, the one that has the frame last.
    /// Empty if nothing names the address.
    pub fn frames(&mut self, address: CodeAddress) -> Vec<SourceFrame> {
        let address = address.for_lookup();
        match self.file(address) {
            Some(LoadedFile { module, debug_info: Some(info), .. }) => {
                info.frames(address.wrapping_sub(module.bias()) as u64)
            }
            _ => Vec::new(),
        }
    }

    /// The name of the global variable around an address.
    pub fn variable(&mut self, address: usize) -> Option<String> {
        let LoadedFile { module, debug_info, .. } = self.file(address)?;
        debug_info.as_ref()?.variable(address.wrapping_sub(module.bias()) as u64)
    }

    /// The name of the thread-local variable around `offset`, in the module that holds `address`.
    pub fn thread_local(&mut self, address: usize, offset: usize) -> Option<String> {
        self.file(address)?.debug_info.as_ref()?.thread_local(offset as u64)
    }

    /// One line, such as `push at list.c:12, inlined in main at list.c:30 (/bin/list+0x1234)`.
    pub fn describe(&mut self, address: CodeAddress) -> String {
        let frames: Vec<String> = self.frames(address).iter().map(ToString::to_string).collect();
        let place = match self.file(address.for_lookup()) {
            Some(file) => format!(
                "{}+{:#x}",
                file.path.display(),
                address.get().wrapping_sub(file.module.bias())
            ),
            None => format!("{:#x}", address.get()),
        };
        if frames.is_empty() {
            place
        } else {
            format!("{} ({place})", frames.join(", inlined in "))
        }
    }

    /// One numbered line for each frame. A run of the same frame takes one line more.
    pub fn format_backtrace(&mut self, addresses: &[CodeAddress]) -> String {
        let mut text = String::new();
        let mut number = 0;
        for run in addresses.chunk_by(PartialEq::eq) {
            let _ = writeln!(text, "  #{number} {}", self.describe(run[0]));
            if run.len() > 1 {
                let _ = writeln!(text, "  ... and {} more of the same", run.len() - 1);
            }
            number += run.len();
        }
        text
    }

    fn read_named_code(&mut self, address: usize) {
        if self.files.iter().any(|file| file.module.holds(address)) {
            return;
        }
        self.files.extend(NamedSection::containing(address).map(|section| LoadedFile {
            debug_info: ElfImage::parse(&section.object).ok().map(|image| image.debug_info()),
            // SAFETY: it has no CFI to read.
            module: unsafe { Module::new(section.bias, vec![section.addresses], None) },
            path: "JIT code".into(),
        }));
    }

    fn file(&mut self, address: usize) -> Option<&LoadedFile> {
        self.read_named_code(address);
        if !self.files.iter().any(|file| file.module.holds(address)) {
            let module = Module::containing(address)?;
            // Zeroed data is mapped from no file.
            let mapping = Mapping::containing(module.addresses().start)?;
            let file = std::fs::File::open(mapping.readable_path());
            // SAFETY: the process runs this file's code, so it relies on its staying as it is anyway.
            let bytes = file.and_then(|file| unsafe { memmap2::Mmap::map(&file) });
            let debug_info =
                bytes.ok().and_then(|it| Some(ElfImage::parse(&it).ok()?.debug_info()));
            self.files.push(LoadedFile { module, path: mapping.path, debug_info });
        }
        self.files.iter().find(|file| file.module.holds(address))
    }
}

/// Names the function and source line. This reads files: use a [`Symbolizer`] for many.
impl std::fmt::Display for CodeAddress {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&Symbolizer::new().describe(*self))
    }
}
