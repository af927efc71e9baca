//! Function names and source lines, from DWARF where there is some, and from symbols.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use gimli::{EndianArcSlice, LittleEndian};
use object::{Object, ObjectSymbol, SymbolKind};

use super::ElfImage;

/// A function in a symbol table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionSymbol {
    /// As the linker spells it.
    pub name: String,
    /// Its code.
    pub code: Range<u64>,
}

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
    symbols: Vec<FunctionSymbol>,
    variables: Vec<FunctionSymbol>,
    thread_locals: Vec<FunctionSymbol>,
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
        Self {
            symbols: sorted_symbols(image, SymbolKind::Text),
            variables: sorted_symbols(image, SymbolKind::Data),
            thread_locals: sorted_symbols(image, SymbolKind::Tls),
            dwarf: dwarf.ok().and_then(|dwarf| addr2line::Context::from_dwarf(dwarf).ok()),
        }
    }

    /// The symbol that covers an address.
    pub fn symbol(&self, address: u64) -> Option<&FunctionSymbol> {
        covering(&self.symbols, address)
    }

    /// The name of the global variable that covers an address, demangled.
    pub fn variable(&self, address: u64) -> Option<String> {
        covering(&self.variables, address).map(demangled)
    }

    /// The same for an offset among the thread-local variables of a linked file.
    pub fn thread_local(&self, offset: u64) -> Option<String> {
        covering(&self.thread_locals, offset).map(demangled)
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

fn sorted_symbols(image: &ElfImage<'_>, kind: SymbolKind) -> Vec<FunctionSymbol> {
    let all = image.file().symbols().chain(image.file().dynamic_symbols());
    let mut symbols: Vec<_> = all
        .filter(|symbol| symbol.kind() == kind)
        .filter(|symbol| match kind {
            SymbolKind::Text => symbol.is_definition(),
            _ => symbol.section_index().is_some() && symbol.size() != 0,
        })
        .filter_map(|symbol| {
            let start = image.symbol_address(&symbol);
            let name = String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned();
            Some(FunctionSymbol { name, code: start..start.saturating_add(symbol.size().max(1)) })
        })
        .collect();
    symbols.sort_by_key(|symbol| (symbol.code.start, std::cmp::Reverse(symbol.code.end)));
    symbols.dedup_by_key(|symbol| symbol.code.start);
    symbols
}

fn covering(symbols: &[FunctionSymbol], address: u64) -> Option<&FunctionSymbol> {
    let before = &symbols[..symbols.partition_point(|symbol| symbol.code.start <= address)];
    before.last().filter(|symbol| symbol.code.contains(&address))
}

fn demangled(symbol: &FunctionSymbol) -> String {
    addr2line::demangle_auto(symbol.name.as_str().into(), None).into_owned()
}
