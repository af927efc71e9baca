//! The walkers that are timed. Each reads every return address, and returns how many frames it saw.

use std::arch::asm;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::path::Path;

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module, Unwinder as _};
use rootle_stackmap::unwind::{Frame, FrameVisitor, Register, Start, UnwindError, Unwinder, Words};
use rootle_stackmap::{Root, RootVisitor, Walker};

use crate::Result;
use crate::library::Library;

/// The innermost frame of the generated stack.
pub struct Top {
    pub start: Start,
    pub return_address: usize,
    pub sp: usize,
    pub frame_pointer: usize,
    pub depth: usize,
}

impl Top {
    pub fn new(return_address: usize, sp: usize, saved: &[usize; 6], depth: usize) -> Self {
        use rootle_stackmap::unwind::{ReturnAddress, Slot, StackAddress};
        let mut start = Start::new(ReturnAddress(return_address), StackAddress(sp));
        for (number, slot) in [3, 6, 12, 13, 14, 15].into_iter().zip(saved) {
            start.set_saved(Register(number), Slot(std::ptr::from_ref(slot).expose_provenance()));
        }
        Self { start, return_address, sp, frame_pointer: saved[1], depth }
    }
}

pub type Walk = Box<dyn FnMut(&Top) -> usize>;

struct SumOfAddresses(usize);

impl FrameVisitor<()> for SumOfAddresses {
    #[inline]
    fn frame(&mut self, frame: Frame, _: &()) -> std::result::Result<(), UnwindError> {
        self.0 = self.0.wrapping_add(frame.address.get());
        Ok(())
    }
}

pub fn rootle_frames(library: &Library) -> Result<Walk> {
    let mut unwinder = Unwinder::new(());
    // A registered stack map section does the same for the root walker: it lets plans last.
    // SAFETY: the library is never closed.
    unsafe { unwinder.register_eh_frame(library.section(".eh_frame")?.1) }?;
    Ok(Box::new(move |top| {
        let mut sum = SumOfAddresses(0);
        // SAFETY: the stack is this thread's.
        let frames =
            unsafe { unwinder.session().walk(&top.start, &mut sum) }.expect("the walk ends");
        black_box(sum.0);
        frames
    }))
}

/// Stores the roots, as a collector that gathers them would.
#[derive(Default)]
struct Gather(Vec<Root>);

impl RootVisitor for Gather {
    #[inline]
    fn exact(&mut self, root: Root, _: &Frame) {
        self.0.push(root);
    }

    fn ambiguous(&mut self, words: Words, _: &Frame) {
        black_box(words);
    }
}

/// A cold walker has to index the section and compile every plan, each time.
pub fn rootle_roots(library: &Library, cold: bool) -> Result<Walk> {
    let section = library.section(".llvm_stackmaps")?.1;
    let (mut walker, mut roots) = (Walker::new(), Gather::default());
    // SAFETY: the library is never closed.
    unsafe { walker.register_section(section) };
    Ok(Box::new(move |top| {
        if cold {
            walker.unregister_section(section.as_ptr());
            // SAFETY: as above.
            unsafe { walker.register_section(section) };
        }
        roots.0.clear();
        // SAFETY: the stack is this thread's.
        let frames =
            unsafe { walker.session().walk(&top.start, &mut roots) }.expect("the walk ends");
        assert_eq!(black_box(&roots.0).len(), 2 * top.depth);
        frames
    }))
}

pub fn libgcc() -> Walk {
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: unsafe extern "C" fn(*mut c_void, *mut usize) -> c_int,
            frames: *mut usize,
        ) -> c_int;
        fn _Unwind_GetIP(context: *mut c_void) -> usize;
    }
    unsafe extern "C" fn visit(context: *mut c_void, frames: *mut usize) -> c_int {
        // SAFETY: libgcc passes its context and our counter.
        unsafe { *frames += usize::from(_Unwind_GetIP(context) != 0) };
        0
    }
    Box::new(|_| {
        let mut frames = 0;
        // SAFETY: `visit` gets the counter that it expects.
        unsafe { _Unwind_Backtrace(visit, &raw mut frames) };
        frames
    })
}

/// libunwind is loaded privately, since it defines `_Unwind_Backtrace` too.
fn libunwind(name: &str) -> Result<usize> {
    Library::open(Path::new("libunwind.so.8"))?.symbol(name)
}

pub fn unw_backtrace() -> Result<Walk> {
    // SAFETY: that is the function's type.
    let backtrace: unsafe extern "C" fn(*mut usize, c_int) -> c_int =
        unsafe { std::mem::transmute(libunwind("unw_backtrace")?) };
    let mut addresses = Vec::new();
    Ok(Box::new(move |top| {
        addresses.resize(top.depth + 64, 0);
        // SAFETY: the buffer has that length.
        unsafe { backtrace(addresses.as_mut_ptr(), addresses.len() as c_int) as usize }
    }))
}

pub fn unw_step() -> Result<Walk> {
    type Call = unsafe extern "C" fn(*mut usize, *mut usize) -> c_int;
    let addresses = [
        libunwind("_Ux86_64_getcontext")?,
        libunwind("_ULx86_64_init_local")?,
        libunwind("_ULx86_64_step")?,
    ];
    // SAFETY: each takes one or two pointers, and returns an int.
    let [get_context, init, step] =
        addresses.map(|address| unsafe { std::mem::transmute::<usize, Call>(address) });
    Ok(Box::new(move |_| {
        let (mut context, mut cursor, none) = ([0usize; 128], [0usize; 128], std::ptr::null_mut());
        // SAFETY: the buffers are as large as `unw_context_t` and `unw_cursor_t`.
        unsafe {
            get_context(context.as_mut_ptr(), none);
            init(cursor.as_mut_ptr(), context.as_mut_ptr());
            (1..).find(|_| step(cursor.as_mut_ptr(), none) <= 0).unwrap_or(0)
        }
    }))
}

pub fn framehop(library: &Library) -> Result<Walk> {
    let [(text, _), (eh_frame_svma, eh_frame), (header_svma, header)] = [
        library.section(".text")?,
        library.section(".eh_frame")?,
        library.section(".eh_frame_hdr")?,
    ];
    let bias = library.bias() as u64;
    let sections = ExplicitModuleSectionInfo {
        text_svma: Some(text.clone()),
        eh_frame_svma: Some(eh_frame_svma),
        eh_frame: Some(eh_frame),
        eh_frame_hdr_svma: Some(header_svma),
        eh_frame_hdr: Some(header),
        ..Default::default()
    };
    let mut unwinder: UnwinderX86_64<&'static [u8]> = UnwinderX86_64::new();
    unwinder.add_module(Module::new(
        "chain".into(),
        bias + text.start..bias + text.end,
        bias,
        sections,
    ));
    let mut cache = CacheX86_64::new();
    Ok(Box::new(move |top| {
        let mut address = top.return_address as u64;
        let mut registers = UnwindRegsX86_64::new(address, top.sp as u64, top.frame_pointer as u64);
        let mut read = |address: u64| {
            // SAFETY: framehop reads only this thread's stack.
            Ok(unsafe { *std::ptr::with_exposed_provenance::<u64>(address as usize) })
        };
        let mut frames = 0;
        // It knows only the generated library, so it stops at the end of that.
        while (bias + text.start..bias + text.end).contains(&address) {
            let frame = FrameAddress::from_return_address(address).expect("it is not null");
            address = unwinder
                .unwind_frame(frame, &mut registers, &mut cache, &mut read)
                .expect("the step works")
                .unwrap_or(0);
            frames += 1;
        }
        frames
    }))
}

/// Needs a stack built with frame pointers.
pub fn frame_pointers() -> Walk {
    Box::new(|top| {
        let (mut frame, mut sum) = (top.frame_pointer, 0usize);
        for _ in 0..top.depth {
            // SAFETY: each generated frame begins with its caller's frame pointer and return address.
            unsafe {
                asm!("add {0}, [{1} + 8]", "mov {1}, [{1}]", inout(reg) sum, inout(reg) frame, options(nostack, readonly))
            };
        }
        black_box(sum);
        top.depth
    })
}
