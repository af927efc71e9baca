//! The frame tables that `llc` writes for `llvm.gcroot`, under the `ocaml` and `erlang` strategies.
//!
//! Both give a function's return addresses, the size of its frame, and an offset for each root.
//! Neither says which register an offset is from, and both cut it to 16 bits.

use rootle_unwind::Architecture;
use rootle_unwind::cfi::{CfaRule, Row, Rule};

use super::FormatError;

const WORD: i64 = 8;
/// The section of Erlang's tables. It is not loaded, and holds the addresses that the file states.
pub const ERLANG_SECTION: &str = ".note.gc";
/// OCaml's tables lie among the data, under a symbol that begins with `caml` and ends with this.
pub const OCAML_SUFFIX: &str = "__frametable";

/// The `gc` strategy that a table was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// `gc "ocaml"`.
    Ocaml,
    /// `gc "erlang"`.
    Erlang,
}

/// The roots at some safepoints of one function. A root is live at all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableEntry {
    /// Its format.
    pub strategy: Strategy,
    /// The return addresses, in the order of the code. There is at least one.
    pub safepoints: Vec<u64>,
    /// The size of the frame, if that is constant. It leaves out pushed arguments.
    pub stack_size: Option<u64>,
    /// For each root, its offset in bytes, modulo what 16 bits hold.
    offsets: Box<[u32]>,
}

/// Those of a file's symbols that name a table of LLVM's. OCaml's own compiler uses the same names
/// for another format, and gives each of its modules a list of roots too.
pub fn ocaml_table_names<'a>(symbols: impl Iterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    let symbols: std::collections::BTreeSet<_> =
        symbols.filter(|it| it.starts_with(b"caml")).collect();
    let is_table = |name: &&[u8]| {
        name.strip_suffix(OCAML_SUFFIX.as_bytes()).is_some_and(|module| {
            !matches!(module, b"caml_system" | b"caml_startup" | b"caml_shared_startup")
                && !symbols.contains(&*[module, b"__gc_roots"].concat())
        })
    };
    symbols.iter().copied().filter(is_table).collect()
}

/// Reads the table that begins `bytes`, which lie at `address` and may go on past its end.
pub fn ocaml_table(bytes: &[u8], address: u64) -> Result<Vec<TableEntry>, FormatError> {
    let mut fields = Fields { bytes, position: 0, address };
    let entry = |fields: &mut Fields| {
        fields.align();
        let safepoints = vec![u64::from_le_bytes(fields.take()?)];
        let stack_size = Some(fields.short()?.into());
        Ok(TableEntry {
            strategy: Strategy::Ocaml,
            safepoints,
            stack_size,
            offsets: fields.offsets(1)?,
        })
    };
    (0..fields.short()?).map(|_| entry(&mut fields)).collect()
}

/// Reads a whole [`ERLANG_SECTION`], of a file that was loaded `bias` bytes above its addresses.
pub fn erlang_tables(section: &[u8], bias: u64) -> Result<Vec<TableEntry>, FormatError> {
    let (mut fields, mut entries) =
        (Fields { bytes: section, position: 0, address: 0 }, Vec::new());
    while fields.position < section.len() {
        let count = fields.short()?;
        let address = |_| Ok(bias.wrapping_add(u32::from_le_bytes(fields.take()?).into()));
        let safepoints: Vec<_> = (0..count).map(address).collect::<Result<_, _>>()?;
        let words = Some(fields.short()?).filter(|&words| words != u16::MAX);
        let stack_size = words.map(|words| u64::from(words) * WORD as u64);
        let _stack_arguments = fields.short()?;
        let offsets = fields.offsets(WORD as u32)?;
        if count > 0 {
            entries.push(TableEntry {
                strategy: Strategy::Erlang,
                safepoints,
                stack_size,
                offsets,
            });
        }
        fields.align();
    }
    Ok(entries)
}

impl TableEntry {
    /// Where the roots are, as sorted offsets from the CFA, at a safepoint with this `row`. `None`
    /// if that cannot be told, and the frame must be scanned conservatively.
    ///
    /// Each offset is tried from each register that LLVM may have meant. It must fit just one.
    pub fn slots(&self, architecture: &Architecture, row: &Row) -> Option<Vec<i64>> {
        let CfaRule::Offset { register, offset: to_cfa } = row.cfa else { return None };
        let modulus = match self.strategy {
            Strategy::Ocaml => 1 << 16,
            Strategy::Erlang => WORD << 16,
        };
        let pushed = architecture.call_pushes as i64;
        let bottom = self.stack_size.map(|bytes| -pushed - bytes as i64);
        let (from_stack_pointer, from_frame_pointer) = if register == architecture.stack_pointer {
            // The size has been cut short, or is not this function's.
            (0..modulus).contains(&bottom?.checked_add(to_cfa)?).then_some(())?;
            (bottom, None)
        } else if register == architecture.frame_pointer {
            // With a frame pointer, x86-64 uses nothing else for a frame of constant size.
            (bottom.filter(|_| pushed == 0), Some(to_cfa.checked_neg()?))
        } else {
            return None;
        };
        let is_saved = |slot| {
            let rules = row.registers.iter().map(|(_, rule)| rule);
            rules.chain([&row.return_address]).any(|rule| *rule == Rule::AtCfa(slot))
        };
        let slot = |&offset: &u32| {
            let offset = i64::from(offset);
            // A realigned frame counts upward from a register that the table does not name.
            (bottom.is_some() || offset >= modulus / 2).then_some(())?;
            let places = [
                from_stack_pointer.map(|base| base + offset),
                from_frame_pointer.and_then(|base| base.checked_add(offset)),
                from_frame_pointer.and_then(|base| base.checked_add(offset - modulus)),
            ];
            let frame = bottom.unwrap_or(-modulus)..=-WORD;
            let mut fitting =
                places.into_iter().flatten().filter(|it| frame.contains(it) && !is_saved(*it));
            let first = fitting.next()?;
            fitting.all(|other| other == first).then_some(first)
        };
        let mut slots = self.offsets.iter().map(slot).collect::<Option<Vec<_>>>()?;
        slots.sort_unstable();
        slots.dedup();
        Some(slots)
    }
}

struct Fields<'a> {
    bytes: &'a [u8],
    position: usize,
    address: u64,
}

impl Fields<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], FormatError> {
        let field = self.bytes.get(self.position..).and_then(|rest| rest.first_chunk());
        let field = field.ok_or(FormatError::TruncatedTable(self.position))?;
        self.position += N;
        Ok(*field)
    }

    fn short(&mut self) -> Result<u16, FormatError> {
        self.take().map(u16::from_le_bytes)
    }

    /// A count, and then that many offsets in units of `scale` bytes.
    fn offsets(&mut self, scale: u32) -> Result<Box<[u32]>, FormatError> {
        (0..self.short()?).map(|_| Ok(u32::from(self.short()?) * scale)).collect()
    }

    fn align(&mut self) {
        let here = self.address.wrapping_add(self.position as u64);
        self.position += (here.wrapping_neg() % WORD as u64) as usize;
    }
}
