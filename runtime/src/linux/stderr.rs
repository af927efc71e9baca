//! Standard error, past the locks of stdio and `std`, which a stopped thread may hold.

/// Writes all of `text`, or as much as can be written.
pub fn write(text: &str) {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::retry_on_intr(|| rustix::io::write(rustix::stdio::stderr(), rest)) {
            Ok(written @ 1..) => rest = &rest[written..],
            _ => return,
        }
    }
}
