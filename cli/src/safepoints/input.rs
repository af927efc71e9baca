//! A file named on the command line, taken apart if it is an archive.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::read::archive::ArchiveFile;
use object::{archive, elf};

/// A whole file, in memory.
pub struct Input {
    path: PathBuf,
    bytes: Vec<u8>,
}

/// A file, or one member of an archive.
pub struct Part<'a> {
    /// The path, or `archive(member)`.
    pub name: String,
    pub is_member: bool,
    pub bytes: Cow<'a, [u8]>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!bytes.is_empty(), "{} is empty", path.display());
        Ok(Self { path: path.to_owned(), bytes })
    }

    /// The objects of an archive, or else the file itself.
    pub fn parts(&self) -> Result<Vec<Part<'_>>> {
        let name = self.path.display().to_string();
        if self.bytes.starts_with(&archive::MAGIC) || self.bytes.starts_with(&archive::THIN_MAGIC) {
            self.members().with_context(|| format!("{name}: a truncated or corrupt archive"))
        } else {
            Ok(vec![Part { name, is_member: false, bytes: self.bytes.as_slice().into() }])
        }
    }

    fn members(&self) -> Result<Vec<Part<'_>>> {
        let mut parts = Vec::new();
        for member in ArchiveFile::parse(self.bytes.as_slice())?.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name());
            let bytes = if member.is_thin() {
                Self::read(&self.path.with_file_name(&*name))?.bytes.into()
            } else {
                member.data(self.bytes.as_slice())?.into()
            };
            let name = format!("{}({name})", self.path.display());
            parts.push(Part { name, is_member: true, bytes });
        }
        Ok(parts)
    }
}

impl Part<'_> {
    pub fn is_elf(&self) -> bool {
        self.bytes.starts_with(&elf::ELFMAG)
    }

    pub fn is_bitcode(&self) -> bool {
        self.bytes.starts_with(b"BC\xc0\xde") || self.bytes.starts_with(b"\xde\xc0\x17\x0b")
    }
}
