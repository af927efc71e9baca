//! The kinds of file that a link makes, and the flags each needs to keep its stacks walkable.

use std::ffi::OsString;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    DynamicProgram,
    StaticProgram,
    SharedLibrary,
    Relocatable,
}

impl OutputKind {
    pub fn requested_by(arguments: &[OsString]) -> Self {
        let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
        if has("-r") {
            Self::Relocatable
        } else if has("-shared") {
            Self::SharedLibrary
        } else if has("-static") || has("-static-pie") {
            Self::StaticProgram
        } else {
            Self::DynamicProgram
        }
    }

    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::DynamicProgram | Self::Relocatable => &[],
            // gcc leaves the table out of static programs.
            Self::StaticProgram => &["-Wl,--eh-frame-hdr"],
            // Without the first, a stack map can name another library's function. Without the
            // second, the lazy binder clobbers registers that the slow paths must preserve.
            Self::SharedLibrary => &["-Wl,-Bsymbolic-functions", "-Wl,-z,now"],
        }
    }
}
