//! The finished points of a sweep that is under way, kept so that it can resume.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::{Part, Point};
use crate::Error;

/// A hidden file with a line of JSON for each finished point. Its name holds the input's fingerprint, so that the
/// points of other input are never read.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    /// How the names of this part's journals begin, whatever their input.
    prefix: String,
    file: File,
    points: BTreeMap<usize, Point>,
}

impl Journal {
    /// Opens the journal of this part of this input in `folder`, or starts one.
    pub fn open(folder: &Path, fingerprint: &str, part: Part) -> Result<Self, Error> {
        let prefix = format!(".quotasim-progress-{}-of-{}-", part.number(), part.of());
        let path = folder.join(format!("{prefix}{fingerprint}.jsonl"));
        match read(&path) {
            Ok((file, points)) => Ok(Self { path, prefix, file, points }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    /// How many finished points it held when it was opened.
    pub fn finished(&self) -> usize {
        self.points.len()
    }

    /// Removes it, with those that other input left for the same part. Call this once the report is written.
    pub fn remove(self) {
        drop(self.file);
        let entries = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix)) {
            // One that stays behind is only litter.
            let _ = fs::remove_file(entry.path());
        }
    }

    pub(super) fn take_points(&mut self) -> BTreeMap<usize, Point> {
        std::mem::take(&mut self.points)
    }

    pub(super) fn record(&self, point: &Point) -> Result<(), Error> {
        // One write, so that threads' lines do not mix. It begins with the break, which closes a line that a kill tore.
        let mut line = Vec::with_capacity(1 << 13);
        line.push(b'\n');
        let written = serde_json::to_writer(&mut line, point).map_err(io::Error::from);
        written
            .and_then(|()| (&self.file).write_all(&line))
            .map_err(|source| Error::Write { path: self.path.clone(), source })
    }
}

fn read(path: &Path) -> io::Result<(File, BTreeMap<usize, Point>)> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    let mut points = BTreeMap::new();
    for line in BufReader::new(&file).split(b'\n') {
        // A torn line's point is simply run again.
        points.extend(serde_json::from_slice::<Point>(&line?).ok().map(|point| (point.index, point)));
    }
    Ok((file, points))
}
