//! On every row of libc and libstdc++, a cached plan steps as gimli does when asked anew.

use std::ffi::CString;
use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EndianSlice, EvaluationResult, LittleEndian, RegisterRule,
    UnwindContext, UnwindExpression, UnwindSection, UnwindTableRow,
};
use object::{Object, ObjectSection, ObjectSegment};
use rootle_unwind::*;

type EhFrame<'a> = gimli::EhFrame<EndianSlice<'a, LittleEndian>>;

/// The largest frame of these libraries fits above the middle.
const STACK_WORDS: usize = 1 << 19;
const PLACE_OF_REGISTERS: usize = STACK_WORDS / 4;

/// Asks for the registers at one return address, and lets plans last.
struct DetailAt(usize);

#[derive(Debug)]
enum Stop {
    /// The second frame's stack pointer, and where its registers are.
    AtCaller(StackAddress, Vec<(Register, Slot)>),
    Failed(UnwindError),
}

impl From<UnwindError> for Stop {
    fn from(error: UnwindError) -> Self {
        Self::Failed(error)
    }
}

impl Annotator for DetailAt {
    type Note = ();
    type Error = Stop;

    fn annotate(&self, site: &CallSite<'_>) -> Result<Annotation<()>, Stop> {
        let needs_detail = site.address.get() == self.0;
        Ok(Annotation { note: (), needs_detail, may_resize_arguments: false })
    }

    fn tracks_module(&self, _: &Range<usize>) -> bool {
        true
    }
}

/// Keeps the first frame's CFA, and stops at the second frame.
struct OneStep(Option<Cfa>);

impl FrameVisitor<DetailAt> for OneStep {
    fn frame(&mut self, frame: Frame, _: &()) -> Result<(), Stop> {
        assert_eq!(self.0.replace(frame.cfa), None, "the wrong return address was read");
        Ok(())
    }

    fn detailed_frame(&mut self, frame: Frame, _: &(), detail: &FrameDetail) -> Result<(), Stop> {
        if self.0.is_none() {
            return self.frame(frame, &());
        }
        Err(Stop::AtCaller(frame.sp, detail.registers().slots(RegisterSet::ALL).collect()))
    }
}

/// A stack whose every word, and so every register, is a different address further up it.
struct Machine<'a> {
    architecture: &'static Architecture,
    eh_frame: EhFrame<'a>,
    stack: Words,
    pc: usize,
}

impl Machine<'_> {
    fn word(&self, index: usize) -> Slot {
        Slot(self.stack.first.0 + 8 * index)
    }

    fn sp(&self) -> usize {
        self.word(STACK_WORDS / 2).0
    }

    fn read(&self, slot: Slot) -> usize {
        assert!(self.stack.contains(slot));
        // SAFETY: it is in the stack.
        unsafe { slot.read() }
    }

    /// Writes the slot, and returns what it held.
    fn replace(&self, slot: Slot, value: usize) -> usize {
        let old = self.read(slot);
        // SAFETY: reading has checked it.
        unsafe { slot.write(value) };
        old
    }

    fn slot(&self, register: u16) -> Slot {
        self.word(PLACE_OF_REGISTERS + usize::from(register))
    }

    fn value(&self, register: u16) -> usize {
        match (self.architecture.name, register) {
            ("x86_64", 16) => self.pc,
            _ if register == self.architecture.stack_pointer.0 => self.sp(),
            _ => self.read(self.slot(register)),
        }
    }

    fn evaluate(&self, expression: UnwindExpression<usize>, cfa: Option<usize>) -> usize {
        let encoding =
            gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation = expression.get(&self.eh_frame).unwrap().evaluation(encoding);
        cfa.inspect(|&cfa| evaluation.set_initial_value(cfa as u64));
        let mut state = evaluation.evaluate();
        let generic = |value: usize| gimli::Value::Generic(value as u64);
        loop {
            state = match state.unwrap() {
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(generic(self.value(register.0)))
                }
                EvaluationResult::RequiresMemory { address, .. } => {
                    evaluation.resume_with_memory(generic(self.read(Slot(address as usize))))
                }
                _ => return evaluation.value_result().unwrap().to_u64(!0).unwrap() as usize,
            };
        }
    }

    fn cfa(&self, row: &UnwindTableRow<usize>) -> usize {
        match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                self.value(register.0).wrapping_add_signed(offset as isize)
            }
            CfaRule::Expression(expression) => self.evaluate(expression, None),
        }
    }

    /// Where the caller's value of a register is, if it is in memory.
    fn saved(&self, row: &UnwindTableRow<usize>, register: u16) -> Option<Slot> {
        match row.register(gimli::Register(register)).unwrap_or(RegisterRule::SameValue) {
            RegisterRule::SameValue => Some(self.slot(register)),
            RegisterRule::Register(other) => Some(self.slot(other.0)),
            RegisterRule::Offset(offset) => {
                Some(Slot(self.cfa(row).wrapping_add_signed(offset as isize)))
            }
            RegisterRule::Expression(at) => Some(Slot(self.evaluate(at, Some(self.cfa(row))))),
            _ => None,
        }
    }

    fn callers_sp(&self, row: &UnwindTableRow<usize>) -> usize {
        let register = self.architecture.stack_pointer.0;
        match row.register(gimli::Register(register)) {
            None => self.cfa(row),
            Some(RegisterRule::ValOffset(offset)) => {
                self.cfa(row).wrapping_add_signed(offset as isize)
            }
            Some(_) => self.read(self.saved(row, register).unwrap()),
        }
    }

    /// Steps from `self.pc` with a new plan, and then with the cached one. Returns false if no call
    /// can be there, so that stepping is refused.
    fn check(&self, session: &Session<DetailAt>, row: &UnwindTableRow<usize>, link: u16) -> bool {
        let registers = || RegisterSet::ALL.iter();
        let mut start = Start::new(ReturnAddress(self.pc), StackAddress(self.sp()));
        registers().for_each(|register| start.set_saved(register, self.slot(register.0)));
        start.set_bounds(self.stack);
        let walk = || {
            let mut step = OneStep(None);
            // SAFETY: the walk has bounds.
            (unsafe { session.walk(&start, &mut step) }, step.0)
        };
        let place = format_args!("at {:#x}: {row:?}", self.pc);

        let Some(return_address) = self.saved(row, link) else {
            assert_eq!(walk().0.unwrap(), 1, "{place}");
            return true;
        };
        let (cfa, sp) = (self.cfa(row), self.callers_sp(row));
        let is_compared = |register: &Register| {
            register.0 != link && *register != self.architecture.stack_pointer
        };
        let slots = registers().filter_map(|r| Some((r, self.saved(row, r.0)?)));
        let slots: Vec<_> = slots.filter(|(register, _)| is_compared(register)).collect();
        let old = self.replace(return_address, session.annotator().0);
        let walks = [walk(), walk()];
        self.replace(return_address, old);
        for (walked, found_cfa) in walks {
            match walked {
                Err(Stop::AtCaller(found_sp, mut found)) => {
                    found.retain(|(register, _)| is_compared(register));
                    let expected = (Some(Cfa(cfa)), sp, &slots);
                    assert_eq!((found_cfa, found_sp.0, &found), expected, "{place}");
                }
                Err(Stop::Failed(error)) if sp <= self.sp() => {
                    assert_eq!(error.cause, StepError::OutsideStack(sp), "{place}");
                }
                other => panic!("{other:?} {place}"),
            }
        }
        sp > self.sp()
    }
}

/// Checks each row at its last byte, where a return address belongs to the next row.
fn check_rows(
    architecture: &'static Architecture,
    section: &[u8],
    new_unwinder: impl FnOnce(DetailAt) -> Unwinder<DetailAt>,
) {
    let mut eh_frame = EhFrame::new(section, LittleEndian);
    eh_frame.set_vendor(gimli::Vendor::AArch64);
    let bases = BaseAddresses::default().set_eh_frame(section.as_ptr().addr() as u64);
    let (mut entries, mut fdes) = (eh_frame.entries(&bases), Vec::new());
    while let Some(entry) = entries.next().unwrap() {
        if let CieOrFde::Fde(fde) = entry {
            fdes.push(fde.parse(EhFrame::cie_from_offset).unwrap());
        }
    }
    // The caller is just inside a function, where no row begins or ends.
    let unwinder = new_unwinder(DetailAt(fdes[fdes.len() / 2].initial_address() as usize + 1));
    let session = unwinder.session();

    let mut memory = vec![0usize; STACK_WORDS];
    let stack = Words { first: Slot(memory.as_mut_ptr().expose_provenance()), count: STACK_WORDS };
    let mut machine = Machine { architecture, eh_frame, stack, pc: 0 };
    for (index, slot) in stack.slots().enumerate() {
        machine.replace(slot, machine.sp() + 4096 + index % 1021 * 64);
    }
    let (mut context, mut rows, mut stepped) = (UnwindContext::new(), 0, 0);
    for fde in fdes {
        let link = fde.cie().return_address_register().0;
        let mut table = fde.rows(&eh_frame, &bases, &mut context).unwrap();
        while let Some(row) = table.next_row().unwrap() {
            if row.start_address() < row.end_address() {
                machine.pc = row.end_address() as usize;
                stepped += usize::from(machine.check(&session, row, link));
                rows += 1;
            }
        }
    }
    println!("{rows} rows, of which {stepped} can be at a call");
    assert!(rows > 10_000 && stepped > rows / 2);
}

/// A library that the dynamic loader has mapped, whose FDEs are found through `.eh_frame_hdr`.
fn check_loaded(name: &str) {
    #[repr(C)]
    struct LinkMap {
        bias: usize,
        path: *const libc::c_char,
    }
    // SAFETY: a glibc handle is a `link_map`, and the library is never closed.
    let (bias, path) = unsafe {
        let handle = libc::dlopen(CString::new(name).unwrap().as_ptr(), libc::RTLD_NOW);
        let library = handle.cast::<LinkMap>().as_ref().expect("the library is installed");
        (library.bias, std::ffi::CStr::from_ptr(library.path))
    };
    let file = std::fs::read(path.to_str().unwrap()).unwrap();
    let file = object::File::parse(&*file).unwrap();
    let section = file.section_by_name(".eh_frame").unwrap();
    let start = std::ptr::with_exposed_provenance(bias + section.address() as usize);
    // SAFETY: the section is loaded there.
    let section = unsafe { std::slice::from_raw_parts(start, section.size() as usize) };
    check_rows(NATIVE, section, Unwinder::new);
}

/// A library of Debian's cross toolchain, laid out in memory as a loader would.
fn check_aarch64(name: &str) {
    let file = std::fs::read(format!("/usr/aarch64-linux-gnu/lib/{name}")).unwrap();
    let file = object::File::parse(&*file).unwrap();
    let mut image = Vec::new();
    for segment in file.segments() {
        image.resize(segment.address() as usize, 0);
        image.extend(segment.data().unwrap());
    }
    image.as_ptr().expose_provenance();
    let section = file.section_by_name(".eh_frame").unwrap();
    let section = &image[section.address() as usize..][..section.size() as usize];
    check_rows(&aarch64::ARCHITECTURE, section, |annotator| {
        let mut unwinder = Unwinder::isolated(&aarch64::ARCHITECTURE, annotator);
        // SAFETY: the image outlives the unwinder.
        unsafe { unwinder.register_eh_frame(section) }.unwrap();
        unwinder
    });
}

#[test]
fn every_row_of_libc() {
    check_loaded("libc.so.6");
}

#[test]
fn every_row_of_libstdcxx() {
    check_loaded("libstdc++.so.6");
}

#[test]
fn every_row_of_libc_for_aarch64() {
    check_aarch64("libc.so.6");
}

#[test]
fn every_row_of_libstdcxx_for_aarch64() {
    check_aarch64("libstdc++.so.6");
}
