//! The texts that settings come from, and locations in them.

use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::files::File;

/// Where a setting was written. A later layer overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    /// A platform or a library.
    Included,
    Scenario,
    Override,
}

/// A file, or the text of a flag.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    /// Paths in the text are relative to this folder.
    pub(crate) folder: PathBuf,
    pub(crate) layer: Layer,
}

impl Source {
    pub(crate) fn new(name: &str, text: String, layer: Layer) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, folder: PathBuf::new(), layer })
    }

    pub(crate) fn of_file(path: &Path, text: String, layer: Layer) -> Arc<Self> {
        // Text copied from a web page has no-break spaces, which YAML does not treat as spaces.
        // An oversized file stays as it is, so that it is still refused rather than read in part.
        let text = if text.len() > bounds::FILE_BYTES { text } else { text.replace('\u{a0}', " ") };
        let folder = path.parent().unwrap_or(path).to_owned();
        Arc::new(Self { name: path.display().to_string(), text, folder, layer })
    }

    pub(crate) fn read(file: &File, layer: Layer) -> Result<Arc<Self>, Diagnostic> {
        let (path, mut text) = (&file.path, String::new());
        let most = bounds::FILE_BYTES as u64 + 1;
        match file.open().and_then(|bytes| bytes.take(most).read_to_string(&mut text)) {
            Ok(_) => Ok(Self::of_file(path, text, layer)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(Diagnostic::new(format!("{} is not UTF-8 or UTF-16 text", path.display())).help("save it as UTF-8"))
            }
            Err(error) => Err(Diagnostic::new(format!("cannot read {}: {error}", path.display()))
                .help("check the path; a path inside a file is relative to that file")),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) source: Arc<Source>,
    pub(crate) range: Range<usize>,
}

impl Location {
    pub(crate) fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        Self { source: Arc::clone(source), range }
    }

    pub(crate) fn layer(&self) -> Layer {
        self.source.layer
    }

    /// Whether the user wrote it for this scenario, rather than a platform or a library.
    pub(crate) fn is_own(&self) -> bool {
        self.layer() > Layer::Included
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self)
    }

    /// The file that a path written here names.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.source.folder.join(path.replace('\\', "/"))
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.range == other.range
    }
}

impl Eq for Location {}

impl Hash for Location {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.range.hash(state);
    }
}
