//! A stand-in folder shows the earlier report while the real folder is changed, so that nobody finds files of two
//! reports there, even if the process is killed.
//!
//! A new folder could simply take the old one's place, but shells and servers that have it open would be left in a deleted folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::manifest::{self, Manifest};

const PREFIX: &str = ".quotasim-beside-";

/// A folder of links that has changed names with the real one.
#[derive(Debug)]
pub(super) struct StandIn {
    folder: PathBuf,
    /// Where the real folder is meanwhile.
    pub(super) aside: PathBuf,
    _lock: Option<fs::File>,
}

impl StandIn {
    /// Fails where the system cannot exchange names, and for a folder with other people's files, which must stay put.
    pub(super) fn over(folder: &Path, earlier: &[String]) -> io::Result<Self> {
        let (folder, aside) = places(folder)?;
        let mut files = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !is_hidden(&name) && !earlier.contains(&name) {
                return Err(io::ErrorKind::DirectoryNotEmpty.into());
            }
            files.extend(entry.file_type()?.is_file().then_some(name));
        }
        // The manifest sorts first, so that whatever is linked after it is known to be ours.
        files.sort_by_key(|name| name != manifest::NAME);
        fs::create_dir(&aside)?;
        let lock = super::lock_folder(&aside);
        let exchanged = fs::set_permissions(&aside, folder.metadata()?.permissions())
            .and_then(|()| files.iter().try_for_each(|name| fs::hard_link(folder.join(name), aside.join(name))))
            .and_then(|()| exchange(&folder, &aside));
        exchanged.inspect_err(|_| clear(&folder)).map(|()| Self { folder, aside, _lock: lock })
    }

    /// Gives the real folder its name back.
    pub(super) fn remove(self) -> io::Result<()> {
        exchange(&self.folder, &self.aside).map(|()| clear(&self.folder))
    }
}

/// Removes our files of the stand-in beside a folder, if there is one. Call this while the folder is locked.
pub(super) fn clear(folder: &Path) {
    let Ok((_, aside)) = places(folder) else { return };
    let Ok(Ok(inventory)) = Manifest::read(&aside.join(manifest::NAME)).map(|manifest| manifest.inventory(&aside))
    else {
        return;
    };
    let hidden = inventory.theirs.iter().filter(|name| is_hidden(name));
    for path in inventory.ours.iter().chain(hidden).map(|name| aside.join(name)) {
        // A file that stays behind does no harm.
        let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    }
    let _ = fs::remove_dir(aside);
}

/// Whether it is a manifest, a journal or a staging folder. The stand-in of a subfolder does not count.
fn is_hidden(name: &str) -> bool {
    name.starts_with(".quotasim-") && !name.starts_with(PREFIX)
}

/// The folder without links, and the hidden name beside it.
fn places(folder: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let folder = folder.canonicalize()?;
    let name = folder.file_name().ok_or(io::ErrorKind::Unsupported)?.to_string_lossy();
    let aside = folder.with_file_name(format!("{PREFIX}{name}"));
    Ok((folder, aside))
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
