//! Opening the files that users keep.

use std::fs;
use std::path::{Path, PathBuf};

use quotasim_scenario::Diagnostic;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Format, Summary};

impl Summary {
    /// Opens a `summary.json`, the output of `run --json`, or the one in a report's folder.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let opened = open(&within(path, "summary.json"), "the result of one run");
        opened.map_err(|fault| fault.help("save one with `quotasim run SCENARIO --json > FILE.json`"))
    }
}

/// The file called `name` if `path` is a folder, and else `path` itself.
pub(crate) fn within(path: &Path, name: &str) -> PathBuf {
    if path.is_dir() { path.join(name) } else { path.to_owned() }
}

pub(crate) fn open<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T, Diagnostic> {
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "format")]
        _format: Format,
    }
    let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", path.display()));
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(Diagnostic::new(format!("{} is not a file", path.display())));
    }
    // Windows shells save a command's output as UTF-16.
    let decoded = fs::File::open(path).map(encoding_rs_io::DecodeReaderBytes::new);
    let text = decoded.and_then(std::io::read_to_string).map_err(unreadable)?;
    let text = text.trim_start_matches('\u{feff}');
    // The version first: of a later layout, that is all that can be told.
    let opened = serde_json::from_str::<Header>(text).and_then(|_| serde_json::from_str(text));
    opened.map_err(|error| Diagnostic::new(format!("cannot open {} as {what}: {error}", path.display())))
}
