//! Opening the results and shards that earlier commands saved.

use std::path::Path;
use std::{fs, io};

use quotasim_planner::sweep::Shard;
use quotasim_planner::{Summary, parse_stored};
use quotasim_scenario::Diagnostic;
use serde::de::DeserializeOwned;

/// Opens a `summary.json`, the output of `run --json`, or a report's folder.
pub(crate) fn summary(path: &Path) -> Result<Summary, Diagnostic> {
    open(path, "summary.json", "the result of one run")
        .map_err(|error| error.help("save a result with `quotasim run SCENARIO --json > FILE.json`"))
}

pub(crate) fn shard(path: &Path) -> Result<Shard, Diagnostic> {
    open(path, Shard::FILE, "a shard")
        .map_err(|error| error.help("name folders that `quotasim sweep --shard I/N` has finished writing"))
}

/// Opens `path`, or the file called `name` in it if `path` is a folder.
fn open<T: DeserializeOwned>(path: &Path, name: &str, what: &str) -> Result<T, Diagnostic> {
    let path = if path.is_dir() { path.join(name) } else { path.to_owned() };
    let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", path.display()));
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(Diagnostic::new(format!("{} is not a file", path.display())));
    }
    // Windows shells save a command's output as UTF-16.
    let decoded = fs::File::open(&path).map(encoding_rs_io::DecodeReaderBytes::new);
    let text = decoded.and_then(io::read_to_string).map_err(unreadable)?;
    parse_stored(&text).map_err(|error| Diagnostic::new(format!("cannot open {} as {what}: {error}", path.display())))
}
