//! The file system, for the library crates, which read only through a trait.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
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

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut entries = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| entry.is_file() || entry.is_dir());
        entries.sort();
        Ok(entries)
    }

    #[cfg(feature = "luau")]
    fn load_game(
        &self,
        setup: &quotasim_scenario::game::GameSetup,
    ) -> Result<quotasim_scenario::game::LoadedGame, quotasim_scenario::Diagnostic> {
        quotasim_luau::load(setup, self)
    }
}

pub(crate) fn files() -> Arc<dyn Files> {
    Arc::new(Disk)
}
