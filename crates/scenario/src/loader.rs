//! The files that a scenario names, each read once however often the scenario is compiled.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use quotasim_engine::{Amount, Time};

use crate::builtin::Builtin;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::files::{File, Files};
use crate::platform::{Platform, PlatformKey};
use crate::read::{At, Name};
use crate::source::{Layer, Location, Source};
use crate::table::{self, LogFile, Problems};
use crate::yaml::{self, Node};

/// Remembers what was made for the last few keys.
#[derive(Debug)]
pub(crate) struct Memo<K, V>(Mutex<Vec<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    const MOST: usize = 32;

    pub(crate) fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = lock().iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = make()?;
        let mut entries = lock();
        // Another thread may have been quicker, and models are equal only if they share one log.
        if let Some((_, value)) = entries.iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        entries.truncate(Self::MOST - 1);
        entries.insert(0, (key, value.clone()));
        Ok(value)
    }
}

type Curve = Arc<Vec<(Time, Amount)>>;

/// What all compilations of one document share.
#[derive(Debug)]
pub(crate) struct Cache {
    pub(crate) files: Arc<dyn Files>,
    builtins: Memo<&'static str, Node>,
    trees: Memo<PathBuf, Node>,
    curves: Memo<PathBuf, Curve>,
    logs: Memo<PathBuf, (Arc<LogFile>, Problems)>,
    pub(crate) platforms: Memo<PlatformKey, Arc<Platform>>,
}

impl Cache {
    pub(crate) fn new(files: Arc<dyn Files>) -> Self {
        let (builtins, trees, curves, logs, platforms) = Default::default();
        Self { files, builtins, trees, curves, logs, platforms }
    }
}

/// One compilation's way to the files.
pub(crate) struct Loader<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) read: Vec<PathBuf>,
}

impl Loader<'_> {
    /// One of the `builtins`, or else a file. `what` they are goes into the error.
    pub(crate) fn tree(&mut self, name: &At<Name>, builtins: &[Builtin], what: &str) -> Result<Node, Diagnostics> {
        if let Some(builtin) = Builtin::among(builtins, name) {
            return self.cache.builtins.get_or_make(builtin.name, || builtin.parse());
        }
        let file = self.file(name);
        self.cache.trees.get_or_make(file.path.clone(), || {
            if !file.is_file().unwrap_or(false) && !name.trim_end_matches('.').contains(['/', '\\', '.']) {
                let fault =
                    name.at.error(format!("there is no built-in {what} named `{}`, and no such file", name.value));
                return Err(fault.suggest(name, builtins.iter().map(|builtin| builtin.name)).into());
            }
            yaml::parse(&Source::read(&file, Layer::Included).map_err(|fault| fault.at(&name.at))?, 0)
        })
    }

    pub(crate) fn curve(&mut self, name: &At<Name>) -> Result<Curve, Diagnostics> {
        let file = self.file(name);
        let read =
            || table::read_curve(&file).map(Arc::new).map_err(|problems| table_faults(&problems, &file, &name.at));
        self.cache.curves.get_or_make(file.path.clone(), read)
    }

    /// What the log's sound rows hold, and the faults of the others.
    pub(crate) fn log(&mut self, name: &At<Name>) -> Result<(Arc<LogFile>, Diagnostics), Diagnostics> {
        let file = self.file(name);
        let scan = || LogFile::scan(&file).map(|(log, problems)| (Arc::new(log), problems));
        match self.cache.logs.get_or_make(file.path.clone(), scan) {
            Ok((log, problems)) => Ok((log, table_faults(&problems, &file, &name.at))),
            Err(problem) => Err(table_faults(&problem.into(), &file, &name.at)),
        }
    }

    pub(crate) fn file(&mut self, name: &At<Name>) -> File {
        let path = name.at.resolve(name);
        crate::names::intern(&mut self.read, path.clone());
        File { path, files: Arc::clone(&self.cache.files) }
    }
}

/// The faults of a CSV file: each at its row, or else at the setting that names the file.
pub(crate) fn table_faults(problems: &Problems, file: &File, named_at: &Location) -> Diagnostics {
    let fault = |problem: &table::Problem| {
        let fault = match problem.line {
            Some(line) => Diagnostic::new(&problem.message).in_row(file, line),
            None => named_at.error(format!("{}: {}", file.path.display(), problem.message)),
        };
        fault.help(&problem.remedy)
    };
    Diagnostics(problems.0.iter().map(fault).collect())
}
