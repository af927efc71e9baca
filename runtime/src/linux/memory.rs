//! Asks the kernel about memory that may not be mapped.

use std::ops::Range;

use super::cancellation::without_cancellation;
use super::context::system_call;

/// No Linux has smaller pages.
pub const SMALLEST_PAGE: usize = 4096;

/// Whether the word at `address` can be read.
pub fn is_readable(address: usize) -> bool {
    let no_such_request = usize::MAX;
    // SAFETY: the kernel reads the set before it refuses the request, so nothing changes.
    let result = unsafe {
        system_call(libc::SYS_rt_sigprocmask, [no_such_request, address, 0, size_of::<u64>()])
    };
    address != 0 && result != -libc::EFAULT as isize
}

/// Whether `bytes`, at most a page of them, are at `address`, which need not be mapped.
pub fn has_bytes(address: usize, bytes: &[u8]) -> bool {
    let words = [address, address.wrapping_add(bytes.len() - 1)]
        .map(|byte| byte & !(size_of::<usize>() - 1));
    // SAFETY: the kernel has just read both ends.
    words.into_iter().all(is_readable)
        && unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance::<u8>(address),
                bytes.len(),
            )
        } == bytes
}

/// The mapping that holds `address`. This is slow.
pub fn mapping_around(address: usize) -> Option<Range<usize>> {
    let hexadecimal = |digits: &[u8]| usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    // A process whose first thread has exited has an empty `/proc/self/maps`.
    let lists = ["/proc/self/maps", "/proc/thread-self/maps"].into_iter();
    let list = without_cancellation(|| {
        lists.filter_map(|path| std::fs::read(path).ok()).find(|list| !list.is_empty())
    })?;
    list.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.split(|byte| b"- ".contains(byte)).map(hexadecimal);
        Some(fields.next()??..fields.next()??).filter(|mapping| mapping.contains(&address))
    })
}
