//! The folder that a report is written to.
//!
//! A manifest records which of its files are ours. Only those are ever replaced or removed, and only once the whole
//! of the new report is on the disk.

mod claim;
mod manifest;
mod names;
mod staging;
mod stand_in;
mod swap;
#[cfg(test)]
#[path = "../../tests/unit/folder.rs"]
mod tests;

use std::path::{Path, PathBuf};
use std::{fs, io};

use quotasim_report::{DataFile, Fonts, Page, junit, markdown};

pub(crate) use claim::{Claim, Owner};
use manifest::Manifest;
use names::Names;
use staging::Staging;

const HTML: &str = "report.html";
const MARKDOWN: &str = "summary.md";
const JUNIT: &str = "junit.xml";
/// Scripts and CI look for these by name, so they must not find somebody else's file there instead.
const WELL_KNOWN: [&str; 5] = [HTML, MARKDOWN, JUNIT, "summary.json", "sweep.csv"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("cannot write {}: {source}; choose another folder with --out, or write no files with --no-report", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the report would replace {}, which quotasim did not write; move it, or choose another folder with --out", path.display())]
    NotOurs { path: PathBuf },
    #[error("{} holds a report of `quotasim {command}`, which the new report would replace; choose another folder with --out, or delete that report", path.display())]
    Taken { path: PathBuf, command: String },
    #[error("the report would replace {}, which this command reads; choose another folder with --out", path.display())]
    Input { path: PathBuf },
    #[error("{} was changed after quotasim wrote it, and a new report would replace it; rename or delete it, or choose another folder with --out", path.display())]
    Edited { path: PathBuf },
    #[cfg(windows)]
    #[error("{} is open in another program, such as Excel, so the earlier report is kept; close the file and run the command again, or choose another folder with --out", path.display())]
    Open { path: PathBuf },
}

/// Says which path an error is about.
trait At<T> {
    fn at(self, path: &Path) -> Result<T, FolderError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, FolderError> {
        self.map_err(|source| FolderError::Io { path: path.to_owned(), source })
    }
}

#[derive(Debug)]
pub(crate) struct Written {
    /// The HTML page.
    pub(crate) page: PathBuf,
    /// A sentence for each file that had to take another name.
    pub(crate) notes: Vec<String>,
}

/// A folder that is known to take a report.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    /// The path that was asked for, which `path` is numbered after if that was taken.
    wanted: PathBuf,
    claim: Claim,
    staging: Option<Staging>,
    streams: Vec<String>,
}

impl Folder {
    /// Creates the folder and tries writing to it. Call this before the long run.
    pub(crate) fn claim(wanted: &Path, claim: Claim) -> Result<Self, FolderError> {
        let (mut path, mut number) = (wanted.to_owned(), 1);
        loop {
            match Self::check(&path, &claim) {
                Err(FolderError::Taken { .. }) if claim.is_default => number += 1,
                tried => break tried?,
            }
            path = wanted.to_owned();
            path.as_mut_os_string().push(format!("-{number}"));
        }
        Ok(Self { path, wanted: wanted.to_owned(), claim, staging: None, streams: Vec::new() })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    fn check(path: &Path, claim: &Claim) -> Result<(), FolderError> {
        fs::create_dir_all(path).at(path)?;
        let _lock = lock_folder(path);
        Staging::clear_leftovers(path)?;
        drop(Staging::new(path).at(path)?);
        let manifest = Manifest::read(&path.join(manifest::NAME))?;
        let inventory = manifest.inventory(path).at(path)?;
        claim.check(path, &manifest, &inventory)?;
        if let Some(name) = inventory.edited.first() {
            return Err(FolderError::Edited { path: path.join(name) });
        }
        if let Some(name) = inventory.theirs.iter().find(|name| WELL_KNOWN.contains(&name.as_str())) {
            return Err(FolderError::NotOurs { path: path.join(name) });
        }
        #[cfg(windows)]
        check_closed(path, &inventory.ours)?;
        Ok(())
    }

    /// A file to stream into during the run, which joins the report when that is written.
    pub(crate) fn stream(&mut self, name: &str) -> Result<fs::File, FolderError> {
        let _lock = lock_folder(&self.path);
        let staging = self.staging()?;
        let file = fs::File::create(staging.path(&stream_name(self.streams.len()))).at(&self.path.join(name))?;
        self.staging = Some(staging);
        self.streams.push(name.to_owned());
        Ok(file)
    }

    fn staging(&mut self) -> Result<Staging, FolderError> {
        self.staging.take().map_or_else(|| Staging::new(&self.path).at(&self.path), Ok)
    }

    /// Replaces the folder's earlier report with this page in every format.
    pub(crate) fn write(self, page: &Page) -> Result<Written, FolderError> {
        self.write_drawn(page, &page.pngs(&Fonts::with_fallback(system_fonts)))
    }

    fn write_drawn(mut self, page: &Page, charts: &[DataFile]) -> Result<Written, FolderError> {
        let lock = lock_folder(&self.path);
        let (staging, folder) = (self.staging()?, &self.path);
        Staging::clear_leftovers(folder)?;
        let manifest = Manifest::read(&folder.join(manifest::NAME))?;
        let inventory = manifest.inventory(folder).at(folder)?;
        match self.claim.check(folder, &manifest, &inventory) {
            // Another process has written its report here during the run.
            Err(FolderError::Taken { .. }) if self.claim.is_default => {
                drop(lock);
                return self.move_on(&staging)?.write_drawn(page, charts);
            }
            checked => checked?,
        }
        #[cfg(windows)]
        check_closed(folder, &inventory.ours)?;
        let mut names = Names::beside(&inventory.theirs);
        let [html_name, markdown_name, junit_name] = [HTML, MARKDOWN, JUNIT].map(|name| names.take(name));
        let put =
            |name: String, bytes: &[u8]| fs::write(staging.path(&name), bytes).at(&folder.join(&name)).map(|()| name);

        let mut staged = Vec::new();
        for file in &page.files {
            staged.push(put(names.take(&file.name), &file.bytes)?);
        }
        for (index, wanted) in self.streams.iter().enumerate() {
            let name = names.take(wanted);
            fs::rename(staging.path(&stream_name(index)), staging.path(&name)).at(&folder.join(&name))?;
            staged.push(name);
        }
        for chart in charts {
            staged.push(put(names.take(&chart.name), &chart.bytes)?);
        }
        staged.push(put(markdown_name, markdown(page).as_bytes())?);
        staged.push(put(junit_name, junit(page).as_bytes())?);
        staged.push(put(html_name.clone(), page.html(&staged).as_bytes())?);
        staging.commit(&staged, &inventory.ours, &manifest, &self.claim.owner)?;
        let note = |(wanted, name)| {
            format!(
                "{wanted} in the report's folder was not written by quotasim, so it is kept and the report uses {name}"
            )
        };
        let moved = (*folder != self.wanted).then(|| {
            format!("{} holds the report of another scenario or command, which is kept", self.wanted.display())
        });
        let notes = moved.into_iter().chain(names.displaced.into_iter().map(note)).collect();
        Ok(Written { page: folder.join(html_name), notes })
    }

    /// The next free folder, with the files that were streamed into `staging`.
    fn move_on(self, staging: &Staging) -> Result<Self, FolderError> {
        let mut next = Self::claim(&self.wanted, self.claim)?;
        for (index, name) in self.streams.iter().enumerate() {
            let mut streamed = fs::File::open(staging.path(&stream_name(index))).at(&self.path.join(name))?;
            io::copy(&mut streamed, &mut next.stream(name)?).at(&next.path.join(name))?;
        }
        Ok(next)
    }
}

#[cfg(windows)]
fn check_closed(folder: &Path, names: &[String]) -> Result<(), FolderError> {
    let open = names.iter().map(|name| folder.join(name)).find(|path| crate::windows::is_held_open(path));
    open.map_or(Ok(()), |path| Err(FolderError::Open { path }))
}

fn system_fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    fonts.load_system_fonts();
    fonts
}

fn stream_name(index: usize) -> String {
    format!(".stream-{index}")
}

/// Keeps two processes from changing the folder at once, where the system can lock a folder.
fn lock_folder(folder: &Path) -> Option<fs::File> {
    #[cfg(windows)]
    let handle = crate::windows::lock_file_of(folder);
    #[cfg(not(windows))]
    let handle = fs::File::open(folder);
    handle.ok().filter(|handle| handle.lock().is_ok())
}
