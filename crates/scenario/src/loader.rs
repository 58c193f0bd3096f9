//! The files that a scenario names, each read once however often the scenario is compiled.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::builtin::Builtin;
use crate::diagnostics::Diagnostic;
use crate::diagnostics::Diagnostics;
use crate::expand::layers::PlatformKey;
use crate::files::{File, Files};
use crate::game::{GameSetup, LoadedGame};
use crate::lower::platform::Platform;
use crate::syntax::{At, Layer, Location, Name, Node, Source, yaml};
use crate::table::{Curve, LogFile, LogOptions, RequestCounts};
use quotasim_engine::driver::SharedFactory;

/// Caches the values for the last few keys.
#[derive(Debug)]
pub(crate) struct RecentCache<K, V>(Mutex<Vec<(K, V)>>);

impl<K, V> Default for RecentCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> RecentCache<K, V> {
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

/// What all compilations of one document share.
#[derive(Debug)]
pub(crate) struct Cache {
    pub(crate) files: Arc<dyn Files>,
    builtins: RecentCache<&'static str, Node>,
    trees: RecentCache<PathBuf, Node>,
    games: RecentCache<GameSetup, LoadedGame>,
    curves: RecentCache<(PathBuf, Option<String>), Arc<Curve>>,
    requests: RecentCache<PathBuf, Arc<RequestCounts>>,
    logs: RecentCache<(PathBuf, LogOptions), (Arc<LogFile>, Diagnostics)>,
    pub(crate) platforms: RecentCache<PlatformKey, Arc<Platform>>,
}

impl Cache {
    pub(crate) fn new(files: Arc<dyn Files>) -> Self {
        let (builtins, trees, curves, requests, logs, games, platforms) = Default::default();
        Self { files, builtins, trees, curves, requests, logs, games, platforms }
    }

    pub(crate) fn text_of_tree(&self, path: &Path) -> Option<String> {
        let tree = self.trees.get_or_make(path.to_owned(), || Err(())).ok()?;
        Some(tree.at.source.text.clone())
    }
}

/// Loads the files for one compilation, and records their paths.
pub(crate) struct Loader<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) read: Vec<PathBuf>,
}

impl Loader<'_> {
    /// One of the `builtins`, or else a file. `what` names their type in an error.
    pub(crate) fn tree(&mut self, name: &At<Name>, builtins: &[Builtin], what: &str) -> Result<Node, Diagnostics> {
        if let Some(builtin) = Builtin::among(builtins, name) {
            return self.cache.builtins.get_or_make(builtin.name, || builtin.parse());
        }
        let file = self.file(name);
        self.cache.trees.get_or_make(file.path.clone(), || {
            if !file.is_file().unwrap_or(false) && !name.trim_end_matches('.').contains(['/', '\\', '.']) {
                let error =
                    name.at.error(format!("there is no built-in {what} named `{}`, and no such file", name.value));
                return Err(error.suggest(name, builtins.iter().map(|builtin| builtin.name)).into());
            }
            yaml::parse(&Source::read(&file, Layer::Included).map_err(|error| error.at(&name.at))?, 0)
        })
    }

    /// A scenario that another extends.
    pub(crate) fn scenario(&mut self, name: &At<Name>) -> Result<Node, Diagnostics> {
        let file = self.file(name);
        let parse = || yaml::parse(&Source::read(&file, Layer::Scenario).map_err(|error| error.at(&name.at))?, 0);
        self.cache.trees.get_or_make(file.path.clone(), parse)
    }

    pub(crate) fn curve(&mut self, name: &At<Name>, column: Option<&str>) -> Result<Arc<Curve>, Diagnostics> {
        let file = self.file(name);
        let read = || Curve::read(&file, column).map(Arc::new).map_err(|errors| locate_errors(errors, &file, &name.at));
        self.cache.curves.get_or_make((file.path.clone(), column.map(str::to_owned)), read)
    }

    pub(crate) fn requests(&mut self, name: &At<Name>) -> Result<Arc<RequestCounts>, Diagnostics> {
        let file = self.file(name);
        let read = || RequestCounts::read(&file).map(Arc::new).map_err(|errors| locate_errors(errors, &file, &name.at));
        self.cache.requests.get_or_make(file.path.clone(), read)
    }

    /// A description of the log's valid rows, and the errors of the other rows.
    pub(crate) fn log(
        &mut self,
        name: &At<Name>,
        options: &LogOptions,
    ) -> Result<(Arc<LogFile>, Diagnostics), Diagnostics> {
        let file = self.file(name);
        let scan = || LogFile::scan(&file, options).map(|(log, errors)| (Arc::new(log), errors));
        match self.cache.logs.get_or_make((file.path.clone(), options.clone()), scan) {
            Ok((log, errors)) => Ok((log, locate_errors(errors, &file, &name.at))),
            Err(error) => Err(locate_errors(error.into(), &file, &name.at)),
        }
    }

    pub(crate) fn game(&mut self, setup: &GameSetup) -> Result<SharedFactory, Diagnostic> {
        let game = self.cache.games.get_or_make(setup.clone(), || self.cache.files.load_game(setup))?;
        self.read.extend(game.files);
        Ok(game.factory)
    }

    pub(crate) fn file(&mut self, name: &At<Name>) -> File {
        let path = name.at.resolve(name);
        crate::names::intern(&mut self.read, path.clone());
        File { path, files: Arc::clone(&self.cache.files) }
    }
}

pub(crate) fn locate_errors(errors: Diagnostics, file: &File, named_at: &Location) -> Diagnostics {
    Diagnostics(errors.0.into_iter().map(|error| error.in_file(file, named_at)).collect())
}
