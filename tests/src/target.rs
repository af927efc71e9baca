//! The architecture that test programs are built for.

use std::env;

/// The host, or AArch64 under qemu when `ROOTLE_TEST_TARGET=aarch64`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// The machine that runs the tests.
    Host,
    /// Cross-compiled, and run by qemu.
    EmulatedAarch64,
}

impl Target {
    /// The target that the environment asks for.
    pub fn current() -> Self {
        match env::var("ROOTLE_TEST_TARGET").as_deref() {
            Err(_) | Ok("") => Self::Host,
            Ok("aarch64") => Self::EmulatedAarch64,
            Ok(other) => panic!("ROOTLE_TEST_TARGET is `{other}`; leave it unset or say `aarch64`"),
        }
    }

    /// `x86_64` or `aarch64`.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Host => env::consts::ARCH,
            Self::EmulatedAarch64 => "aarch64",
        }
    }

    /// What `rootle cc` and clang need in order to build for this target.
    pub fn clang_flags(self) -> &'static str {
        match self {
            Self::Host => "",
            Self::EmulatedAarch64 => "--target=aarch64-linux-gnu -DIS_EMULATED=1",
        }
    }

    /// What goes before `gcc`, `g++` or `strip` to name this target's tool.
    pub fn tool_prefix(self) -> &'static str {
        match self {
            Self::Host => "",
            Self::EmulatedAarch64 => "aarch64-linux-gnu-",
        }
    }

    /// What goes before a program's name to run it.
    pub fn runner(self) -> &'static str {
        match self {
            Self::Host => "",
            // qemu's default signing algorithm, QARMA, is slow to emulate. This one still signs.
            // A small address space starts faster, and shows that the heap makes do with one.
            Self::EmulatedAarch64 => {
                "qemu-aarch64 -cpu max,pauth-impdef=on -R 8G -L /usr/aarch64-linux-gnu"
            }
        }
    }

    /// By how much time limits stretch.
    pub fn slowdown(self) -> u32 {
        match self {
            Self::Host => 1,
            Self::EmulatedAarch64 => 10,
        }
    }
}
