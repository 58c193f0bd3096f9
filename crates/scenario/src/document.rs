//! A scenario file, parsed once and compiled for each set of overrides.

use std::path::{Path, PathBuf};

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::overrides::Override;
use crate::scenario::Scenario;
use crate::search::{Axis, Plan};
use crate::source::{Layer, Source};
use crate::units::Kind;
use crate::yaml::{self, Node};

/// A scenario's text and the overrides laid on it so far. Clones share the files that were read.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    root: Node,
    overrides: Vec<Override>,
}

/// What is in force at a dotted path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// The value on one line, from whichever layer gives it; `None` if none does.
    pub text: Option<String>,
    /// The kind of number that the path takes; `None` if it takes none.
    pub kind: Option<Kind>,
    /// The value in the base unit of that kind, if it is one number.
    pub number: Option<f64>,
    /// If the value comes from a variable or a library's parameter, the path of that, such as `vars.profile`.
    pub given_by: Option<String>,
}

impl Document {
    /// Reads and parses a file.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let root = yaml::parse(&Source::read(path, Layer::Scenario)?, 0)?;
        Ok(Self { path: path.to_owned(), root, overrides: Vec::new() })
    }

    /// Parses text as if it were the file at `path`.
    pub fn from_text(text: &str, path: &Path) -> Result<Self, Diagnostics> {
        let root = yaml::parse(&Source::of_file(path, text.to_owned(), Layer::Scenario), 0)?;
        Ok(Self { path: path.to_owned(), root, overrides: Vec::new() })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        &self.root.at.source.text
    }

    /// The overrides laid on it so far, in order.
    pub fn overrides(&self) -> &[Override] {
        &self.overrides
    }

    /// This document with more overrides, which win over those before them.
    #[must_use]
    pub fn with(&self, overrides: &[Override]) -> Self {
        let mut document = self.clone();
        document.overrides.extend_from_slice(overrides);
        document
    }

    /// Checks the scenario under these further overrides, and builds its model.
    pub fn compile(&self, _overrides: &[Override]) -> Result<Scenario, Diagnostics> {
        Err(Diagnostic::new("scenarios cannot be compiled yet").into())
    }

    /// The axes under `sweep`, in the file's order; empty without one.
    pub fn sweep(&self) -> Result<Vec<Axis>, Diagnostics> {
        Ok(Vec::new())
    }

    /// What is under `plan`.
    pub fn plan(&self) -> Result<Option<Plan>, Diagnostics> {
        Ok(None)
    }

    /// What is in force at a dotted path. It takes about as long as two compilations.
    pub fn setting(&self, _path: &str) -> Setting {
        Setting::default()
    }

    /// An error that points at a dotted path, or at as much of it as the file has.
    pub fn error(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        self.root.descend(path).0.at.error(message)
    }
}
