//! The file system, for the library crates, which read only through a trait.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use quotasim_scenario::Files;

#[derive(Debug)]
struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(path)?))
    }

    fn is_file(&self, path: &Path) -> io::Result<bool> {
        Ok(path.metadata()?.is_file())
    }
}

pub(crate) fn files() -> Arc<dyn Files> {
    Arc::new(Disk)
}
