//! The types in which arguments and results cross LLVM's C API.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use super::{Attribute, Block, Layout, Type, Value};

/// What every handle is. Only LLVM makes one.
pub type Raw = NonNull<c_void>;

/// A Rust argument, and what C gets for it.
pub trait Pass {
    type C;
    fn pass(self) -> Self::C;
}

macro_rules! pass {
    ($([$($generic:tt)*] $rust:ty => $c:ty, |$this:ident| $convert:expr;)*) => {
        $(impl<$($generic)*> Pass for $rust {
            type C = $c;
            fn pass(self) -> $c {
                let $this = self;
                $convert
            }
        })*
    };
    ($($same:ty),*) => { pass!($([] $same => $same, |it| it;)*); };
}

macro_rules! handles {
    ($($name:ident),*) => {
        $(#[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(Raw);)*
        pass!($($name),*);
    };
}

handles!(Context, ModuleHandle, BuilderHandle, MachineHandle, TargetHandle, BundleHandle);
handles!(Buffer, PassOptions, Use, Metadata, Comdat, Failure, Diagnostic);
pass!(i32, u32, u64, usize, Value, Type, Block, Attribute, Layout, Message);
pass!(Option<Value>, Option<Metadata>, Option<Comdat>);
pass!(extern "C" fn(Text), extern "C" fn(Diagnostic, usize));
pass! {
    [] &CStr => *const c_char, |text| text.as_ptr();
    [] Option<&CStr> => *const c_char, |text| text.map_or(std::ptr::null(), CStr::as_ptr);
    [] &str => *const u8, |text| text.as_ptr();
    [T] &[T] => *const T, |slice| slice.as_ptr();
    [T] &mut T => *mut T, |place| place;
    [T] *const T => *const T, |pointer| pointer;
    [T] *mut T => *mut T, |pointer| pointer;
}

/// A string of LLVM's that ends in NUL, or null. It is copied before LLVM is called again.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn copy(self) -> String {
        if self.0.is_null() {
            return String::new();
        }
        // SAFETY: LLVM made the value.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned()
    }
}

/// The same, where it is ours to free.
#[repr(transparent)]
pub struct Message(*const c_char);

impl Message {
    pub const NONE: Self = Self(std::ptr::null());

    pub fn text(&self) -> Text {
        Text(self.0)
    }
}

/// The start of a string of LLVM's whose [`Length`] comes separately, or null.
#[repr(transparent)]
pub struct Counted(*const u8);

#[repr(transparent)]
pub struct Length<N>(N);

/// Copies the text from a function that reports its length through a pointer.
pub fn counted_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut Length<N>) -> Counted,
) -> String {
    let mut length = Length(N::default());
    let Counted(start) = get(&mut length);
    if start.is_null() {
        return String::new();
    }
    // SAFETY: only LLVM can make the start or write the length, and it does both in one call.
    let bytes = unsafe { std::slice::from_raw_parts(start, length.0.try_into().unwrap_or(0)) };
    String::from_utf8_lossy(bytes).into_owned()
}
