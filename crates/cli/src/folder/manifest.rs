//! The record of which files in a folder are ours.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{At, FolderError, Owner};

pub(super) const NAME: &str = ".quotasim-report.json";
const FORMAT: u32 = 1;

/// The names that we wrote, each with the checksums of what we wrote there: two while a report replaces another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) owner: Option<Owner>,
    files: BTreeMap<String, BTreeSet<u32>>,
}

/// A folder's entries, by whose they are.
#[derive(Debug, Default)]
pub(super) struct Inventory {
    /// Written by us, and unchanged.
    pub(super) ours: Vec<String>,
    /// Written by us, and changed since.
    pub(super) edited: Vec<String>,
    /// All other entries, the edited ones included.
    pub(super) theirs: Vec<String>,
}

impl Manifest {
    pub(super) fn empty() -> Self {
        Self { format: FORMAT, owner: None, files: BTreeMap::new() }
    }

    pub(super) fn read(path: &Path) -> Result<Self, FolderError> {
        match fs::read(path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| FolderError::NotOurs { path: path.to_owned() }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::empty()),
            Err(error) => Err(error).at(path),
        }
    }

    pub(super) fn add(&mut self, name: &str, checksum: u32) {
        self.files.entry(name.to_owned()).or_default().insert(checksum);
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        quotasim_report::DataFile::json(NAME, self).bytes
    }

    /// Goes by the folder's listing, so that no name in a manifest can lead outside it.
    pub(super) fn inventory(&self, folder: &Path) -> io::Result<Inventory> {
        let mut inventory = Inventory::default();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(known) = self.files.get(&name) {
                if entry.file_type()?.is_file() && known.contains(&checksum(&entry.path())?) {
                    inventory.ours.push(name);
                    continue;
                }
                inventory.edited.push(name.clone());
            }
            inventory.theirs.push(name);
        }
        inventory.edited.sort();
        inventory.theirs.sort();
        Ok(inventory)
    }
}

/// Leaves out carriage returns, which git adds to a report that is checked out on Windows.
pub(super) fn checksum(path: &Path) -> io::Result<u32> {
    let mut file = BufReader::with_capacity(1 << 16, fs::File::open(path)?);
    let (mut hasher, mut stretch) = (crc32fast::Hasher::new(), Vec::new());
    while io::Read::take(&mut file, 1 << 16).read_until(b'\r', &mut stretch)? > 0 {
        hasher.update(stretch.strip_suffix(b"\r").unwrap_or(&stretch));
        stretch.clear();
    }
    Ok(hasher.finalize())
}
