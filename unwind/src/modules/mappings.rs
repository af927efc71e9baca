//! The kernel's list of what is mapped where.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// One line of `/proc/self/maps`.
pub(crate) struct Mapping {
    /// Empty if the memory is anonymous.
    pub path: PathBuf,
    /// Where the first page of the same file is mapped, readable.
    pub file_start: Option<usize>,
    end: usize,
    is_readable: bool,
}

impl Mapping {
    pub fn containing(address: usize) -> Option<Self> {
        // A process whose first thread has exited has an empty `/proc/self/maps`.
        let list = ["/proc/self/maps", "/proc/thread-self/maps"]
            .iter()
            .filter_map(|path| std::fs::read(path).ok())
            .find(|list| !list.is_empty())?;
        let hexadecimal =
            |digits: &[u8]| usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let mut first_page: Option<(&[u8], usize)> = None;
        for line in list.split(|&byte| byte == b'\n') {
            let mut fields = line.splitn(6, |&byte| byte == b' ');
            let mut bounds = fields.next()?.split(|&byte| byte == b'-').map(hexadecimal);
            let (start, end) = (bounds.next()??, bounds.next()??);
            let is_readable = fields.next()?.starts_with(b"r");
            let offset = hexadecimal(fields.next()?)?;
            let path = fields.nth(2).unwrap_or_default().trim_ascii_start();
            // lld packs several segments into the file's first page: the lowest mapping has the header.
            let continues_file = first_page.is_some_and(|(file, _)| file == path);
            if offset == 0 && is_readable && !path.is_empty() && !continues_file {
                first_page = Some((path, start));
            }
            if (start..end).contains(&address) {
                let file_start =
                    first_page.filter(|&(file, _)| file == path).map(|(_, start)| start);
                return Some(Self {
                    path: OsStr::from_bytes(path).into(),
                    file_start,
                    end,
                    is_readable,
                });
            }
        }
        None
    }

    /// A path that opens the mapped file. The program's own opens even after it was deleted or replaced.
    pub fn readable_path(&self) -> PathBuf {
        let program = PathBuf::from("/proc/self/exe");
        if program.read_link().is_ok_and(|target| target == self.path) {
            program
        } else {
            self.path.clone()
        }
    }
}

/// Whether `address` is mapped and holds `code`.
pub(crate) fn code_is_at(address: usize, code: &[u8]) -> bool {
    let is_readable = |mapping: Mapping| mapping.is_readable && code.len() <= mapping.end - address;
    if !Mapping::containing(address).is_some_and(is_readable) {
        return false;
    }
    let start = std::ptr::with_exposed_provenance::<u8>(address);
    // SAFETY: the kernel has just said that these bytes are readable.
    unsafe { std::slice::from_raw_parts(start, code.len()) == code }
}
