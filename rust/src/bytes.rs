//! Strings of bytes in the heap.

use std::ops::Deref;

use crate::handle::Handle;
use crate::pin::Pinned;
use crate::raw;

/// Stands for bytes in the heap that never change. Managed code sees
/// `struct { size_t length; char bytes[]; }`, with a zero after the last.
///
/// ```
/// # use rootle_gc::{Bytes, Handle};
/// # let _attached = rootle_gc::attach().unwrap();
/// let text: Handle<Bytes> = Handle::from_bytes(b"rootle");
/// rootle_gc::collect();
/// assert!(text.pin().starts_with(b"root"));
/// assert_eq!(text.to_vec(), b"rootle");
/// ```
#[derive(Debug)]
pub enum Bytes {}

impl Handle<Bytes> {
    /// Copies `bytes` into the heap. [`Bytes`] has an example.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        // SAFETY: the object has room for the length, the bytes and a zero.
        unsafe {
            let object = raw::rootle_alloc(size_of::<usize>() + bytes.len() + 1, 0);
            Self::of_new(object, || {
                let length = object.cast::<usize>();
                length.write(bytes.len());
                length.add(1).cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            })
        }
    }

    /// Copies the bytes out.
    pub fn to_vec(&self) -> Vec<u8> {
        self.pin().to_vec()
    }
}

impl Deref for Pinned<Bytes> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let length = self.as_ptr().cast::<usize>();
        // SAFETY: `from_bytes` made the object, which stays for as long as the pin does.
        unsafe { std::slice::from_raw_parts(length.add(1).cast(), length.read()) }
    }
}
