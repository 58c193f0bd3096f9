//! Results go to standard output, and everything else to standard error.
//!
//! Both streams drop colour where it is not wanted: in pipes and files, and under `NO_COLOR`.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use quotasim_report::printable;
use serde::Serialize;

use crate::ending::Failure;

/// Prints a result, with one line break at its end.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    finish(writeln!(out, "{}", text.trim_end_matches('\n')).and_then(|()| out.flush()))
}

pub(crate) fn print_json(result: &impl Serialize) -> Result<(), Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut out, result).map_err(io::Error::from);
    finish(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
}

/// A reader that has seen enough, such as `head`, is not an error.
fn finish(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        #[cfg(windows)]
        Err(error) if crate::windows::is_disconnected_pipe(&error) => Ok(()),
        written => written.map_err(Failure::writing("to standard output")),
    }
}

/// Prints a message to standard error.
pub(crate) fn tell(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Prints a one-line note, which may hold users' text.
pub(crate) fn note(text: &str) {
    tell(format_args!("note: {}", printable(text)));
}

/// The terminal's columns if results go to one, or else `COLUMNS`.
pub(crate) fn width() -> Option<u16> {
    let asked = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|columns| *columns > 0);
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0).or_else(asked)
}
