//! Function names and source lines, from DWARF where there is some, and from symbols.

use std::fmt;
use std::sync::Arc;

use gimli::{EndianArcSlice, LittleEndian};

use super::ElfImage;
use super::symbols::Symbols;

/// A function, and a place in its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFrame {
    /// Demangled.
    pub function: Option<String>,
    /// The source file's path.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Counted from 1.
    pub column: Option<u32>,
}

impl fmt::Display for SourceFrame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.function.as_deref().unwrap_or("an unnamed function"))?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, " at {file}:{line}"),
            (Some(file), None) => write!(out, " in {file}"),
            (None, _) => Ok(()),
        }
    }
}

/// The names in one file. Debug information that is damaged or compressed counts as absent.
pub struct DebugInfo {
    functions: Symbols,
    variables: Symbols,
    thread_locals: Symbols,
    dwarf: Option<addr2line::Context<EndianArcSlice<LittleEndian>>>,
}

impl DebugInfo {
    pub(super) fn read(image: &ElfImage<'_>) -> Self {
        let dwarf = gimli::Dwarf::load(|id| {
            let sections = image.sections(&[id.name()])?;
            let bytes =
                sections.last().map_or_else(Arc::default, |section| Arc::from(&*section.bytes));
            Ok::<_, super::ElfError>(EndianArcSlice::new(bytes, LittleEndian))
        });
        let [functions, variables, thread_locals] = Symbols::read(image);
        Self {
            functions,
            variables,
            thread_locals,
            dwarf: dwarf.ok().and_then(|dwarf| addr2line::Context::from_dwarf(dwarf).ok()),
        }
    }

    /// The symbol that covers an address in the code, as the linker spells it.
    pub fn symbol(&self, address: u64) -> Option<&str> {
        self.functions.covering(address)
    }

    /// The name of the global variable that covers an address, demangled.
    pub fn variable(&self, address: u64) -> Option<String> {
        self.variables.covering(address).map(demangled)
    }

    /// The same for an offset among the thread-local variables of a linked file.
    pub fn thread_local(&self, offset: u64) -> Option<String> {
        self.thread_locals.covering(offset).map(demangled)
    }

    /// The functions at an address: those inlined first, the one that has the frame last.
    /// For a call, pass the return address minus one.
    pub fn frames(&self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        if let Some(Ok(mut found)) =
            self.dwarf.as_ref().map(|dwarf| dwarf.find_frames(address).skip_all_loads())
        {
            while let Ok(Some(frame)) = found.next() {
                let location = frame.location.as_ref();
                frames.push(SourceFrame {
                    function: frame
                        .function
                        .as_ref()
                        .and_then(|name| Some(name.demangle().ok()?.into_owned())),
                    file: location.and_then(|location| location.file).map(String::from),
                    line: location.and_then(|location| location.line),
                    column: location
                        .and_then(|location| location.column)
                        .filter(|&column| column != 0),
                });
            }
        }
        if let Some(symbol) = self.symbol(address) {
            if frames.is_empty() {
                frames.push(SourceFrame::default());
            }
            if let Some(SourceFrame { function: function @ None, .. }) = frames.last_mut() {
                *function = Some(demangled(symbol));
            }
        }
        frames
    }
}

fn demangled(symbol: &str) -> String {
    addr2line::demangle_auto(symbol.into(), None).into_owned()
}
