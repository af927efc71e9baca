//! Puts files in place by renaming, so that programs which have the old ones open keep working.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};

pub fn write(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    in_folder_of(path, |folder| {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    })
}

pub fn copy(source: &Path, path: &Path, mode: u32) -> Result<()> {
    let contents = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
    write(path, &contents, mode)
}

pub fn link(path: &Path, target: &str) -> Result<()> {
    in_folder_of(path, |folder| {
        let link =
            tempfile::Builder::new().make_in(folder, |temporary| symlink(target, temporary))?;
        Ok(link.persist(path)?)
    })
}

fn in_folder_of(path: &Path, create: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
    let folder = path.parent().context("a file needs a folder")?;
    fs::create_dir_all(folder)
        .and_then(|()| create(folder))
        .with_context(|| format!("cannot write {}", path.display()))
}
