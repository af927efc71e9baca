//! The architecture that this code was built for.

use crate::Architecture;
#[cfg(target_arch = "aarch64")]
pub(crate) use crate::aarch64::host;
#[cfg(target_arch = "x86_64")]
pub(crate) use crate::x86_64::host;

/// The architecture that this code was built for.
pub static NATIVE: &Architecture = &host::ARCHITECTURE;
