//! `quotasim init`.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use quotasim_commands::starter;
use quotasim_report::{Status, printable, shell_command};
use quotasim_scenario::Diagnostic;

use crate::console;
use crate::ending::{Ending, Failure};

const EXAMPLES: &str = "\
Examples:
  quotasim init mine.yaml                           A Roblox game
  quotasim init mine.yaml --library ProfileStore    A game that saves with a library
  quotasim init mine.yaml --platform nest-sandbox   A Nest integration
  quotasim init mine.yaml --platform custom         Any other API

`quotasim show` lists the platforms and libraries.";

/// Write a commented scenario that runs as it is
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The file to write; an existing file is never replaced
    #[arg(default_value = "scenario.yaml", value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// A built-in platform, or `custom` for any other API [default: the library's, or else roblox]
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// A built-in save library or integration
    #[arg(long, value_name = "NAME")]
    library: Option<String>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    create(&args.file, &starter(args.platform.as_deref(), args.library.as_deref())?)?;
    let file = args.file.display().to_string();
    console::tell(printable(&format!("Wrote {file}. Try it with: {}", shell_command(["quotasim", "run", &file]))));
    Ok(Status::Neutral)
}

pub(super) fn create(path: &Path, text: &str) -> Result<(), Failure> {
    let failure = || Failure::writing(path.display());
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failure())?;
    match write_whole(path, text) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let message = format!("{} already exists, and was left as it is", path.display());
            Err(Diagnostic::new(message).help("delete it, or give the new file another name").into())
        }
        written => written.map_err(failure()),
    }
}

/// The file gets its name only once all of it is written, so a full disk or a killed process never leaves a part of it.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".quotasim-").make_in(folder, |path| fs::File::create_new(path))?;
    file.as_file_mut().write_all(text.as_bytes())?;
    file.persist_noclobber(path).map(drop).map_err(|failed| failed.error)
}
