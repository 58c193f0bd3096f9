//! What the worker does for the module: it reads the user's files and the clock, and hears of progress and panics.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use quotasim_planner::Monitor;
use quotasim_scenario::Files;
use wasm_bindgen::prelude::wasm_bindgen;

/// Each read is a round trip to the browser's storage.
const READ_BYTES: usize = 1 << 20;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    /// Fills `buffer` from a byte of the file with this index on, and gives the number of bytes read.
    #[wasm_bindgen(catch)]
    fn read(file: usize, offset: f64, buffer: &mut [u8]) -> Result<usize, wasm_bindgen::JsValue>;
    /// A clock that never goes back.
    pub(crate) fn seconds() -> f64;
    fn progress(share: f64);
    fn panicked(message: &str);
}

/// A panic and a failed allocation both end as a trap. The worker tells them apart by this message.
pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
}

/// The names of the files that came with the scenario. They are streamed, so a long log takes no memory.
#[derive(Debug)]
pub(crate) struct Attachments(pub(crate) Vec<PathBuf>);

impl Attachments {
    /// A browser does not tell a dropped file's folder, so the name alone finds it too.
    pub(crate) fn position(&self, path: &Path) -> Option<usize> {
        let by_name = || self.0.iter().position(|name| Some(name.as_os_str()) == path.file_name());
        self.0.iter().position(|name| name == path).or_else(by_name)
    }
}

impl Files for Attachments {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "drop the file on this page to add it");
        let file = self.position(path).ok_or_else(missing)?;
        Ok(Box::new(BufReader::with_capacity(READ_BYTES, Stream { file, offset: 0 })))
    }
}

struct Stream {
    file: usize,
    offset: u64,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = read(self.file, self.offset as f64, buffer)
            .map_err(|_| io::Error::other("the browser can no longer read it; drop the file on this page again"))?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// Passes on the share of the work that is done. The page cancels by ending the worker.
#[derive(Debug, Default)]
pub(crate) struct Progress(Mutex<Work>);

#[derive(Debug, Default)]
struct Work {
    expected: f64,
    done: f64,
}

impl Monitor for Progress {
    fn expect(&self, more: f64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).expected += more;
    }

    fn advance(&self, more: f64) {
        let mut work = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        work.done += more;
        progress((work.done / work.expected).min(1.0));
    }
}
