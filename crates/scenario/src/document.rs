//! A scenario file, parsed once and compiled for each set of overrides.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::compile::{self, Assembled};
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::files::{File, Files, MemoryFiles};
use crate::loader::{Cache, Loader};
use crate::overrides::{Origin, Override};
use crate::read::Log;
use crate::scenario::Scenario;
use crate::search::{self, Axis, Plan};
use crate::source::{Layer, Location, Source};
use crate::units::{self, Unit};
use crate::yaml::{self, Node};

/// A scenario's text and the overrides laid on it so far. Clones share the files that were read.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    root: Node,
    /// Faults of the YAML, which are reported with those of its meaning.
    slips: Vec<Diagnostic>,
    overrides: Vec<Override>,
    cache: Arc<Cache>,
}

/// What is in force at a dotted path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// The value on one line, from whichever layer gives it; `None` if none does.
    pub text: Option<String>,
    /// The kind of number that the path takes; `None` if it takes none.
    pub kind: Option<Unit>,
    /// The value in the base unit of that kind, if it is one number.
    pub number: Option<f64>,
    /// If the value comes from a variable or a library's parameter, the path of that, such as `vars.profile`.
    pub given_by: Option<String>,
}

impl Document {
    /// Reads a scenario from `files`, which also supply the files that it names.
    pub fn read(path: &Path, files: Arc<dyn Files>) -> Result<Self, Diagnostics> {
        let file = File { path: path.to_owned(), files };
        Self::parse(&Source::read(&file, Layer::Scenario)?, path, file.files)
    }

    /// Parses text as if it were the file at `path`. If it names other files, use [`Document::with_files`].
    pub fn from_text(text: &str, path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(&Source::of_file(path, text.to_owned(), Layer::Scenario), path, Arc::new(MemoryFiles::default()))
    }

    fn parse(source: &Arc<Source>, path: &Path, files: Arc<dyn Files>) -> Result<Self, Diagnostics> {
        let (root, slips) = yaml::parse_with_slips(source, 0)?;
        Ok(Self { path: path.to_owned(), root, slips, overrides: Vec::new(), cache: Arc::new(Cache::new(files)) })
    }

    /// This document, reading the files that it names from `files`.
    #[must_use]
    pub fn with_files(self, files: Arc<dyn Files>) -> Self {
        Self { cache: Arc::new(Cache::new(files)), ..self }
    }

    pub fn files(&self) -> &dyn Files {
        &*self.cache.files
    }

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
    pub fn compile(&self, overrides: &[Override]) -> Result<Scenario, Diagnostics> {
        self.compile_checking(overrides, |_| Vec::new())
    }

    /// As [`Document::compile`], with the faults that `check` finds in the thresholds among the others.
    ///
    /// If there are others, `check` gets an outline that cannot be run: the service, the workloads' names, and the
    /// thresholds that name nothing else.
    pub fn compile_checking(
        &self,
        overrides: &[Override],
        check: impl FnOnce(&Scenario) -> Vec<Diagnostic>,
    ) -> Result<Scenario, Diagnostics> {
        let mut log = Log::default();
        let scenario = self.build(overrides, &mut log);
        scenario.as_ref().map(check).into_iter().flatten().for_each(|fault| log.report(fault));
        log.finish(scenario).map_err(|faults| {
            let tried = self.overrides.iter().chain(overrides).filter(|change| change.origin != Origin::Flag);
            match tried.map(Override::to_string).collect::<Vec<_>>().join(", ") {
                point if point.is_empty() => faults,
                point => Diagnostics(faults.0.into_iter().map(|fault| fault.note(format!("with {point}"))).collect()),
            }
        })
    }

    /// The axes under `sweep`, in the file's order; empty without one.
    pub fn sweep(&self) -> Result<Vec<Axis>, Diagnostics> {
        Ok(self.section("sweep", search::read_sweep)?.unwrap_or_default())
    }

    /// What is under `plan`.
    pub fn plan(&self) -> Result<Option<Plan>, Diagnostics> {
        self.section("plan", search::read_plan)
    }

    /// Faults elsewhere are no obstacle: whoever compiles a point will meet them.
    fn section<T>(&self, name: &str, read: fn(&Node, &Self, &mut Log) -> Option<T>) -> Result<Option<T>, Diagnostics> {
        let mut log = Log::default();
        let Some(assembled) = self.assemble(&mut log) else { return log.finish(None) };
        let faults_before = log.fault_count;
        let section = assembled.tree.get(name).and_then(|node| read(node, self, &mut log));
        if log.fault_count == faults_before { Ok(section) } else { log.finish(None) }
    }

    /// What is in force at a dotted path. It takes about as long as two compilations.
    pub fn setting(&self, path: &str) -> Setting {
        let Some(assembled) = self.assemble(&mut Log::default()) else { return Setting::default() };
        let node = assembled.platform.tree.find(path).or(assembled.tree.find(path));
        let text = node.and_then(Node::as_text);
        let kind = text.and_then(Unit::written_in).or_else(|| self.kind_read_at(path));
        Setting {
            text: node.map(Node::to_string),
            kind,
            number: text.zip(kind).and_then(|(text, kind)| units::parse(text, kind).ok()),
            given_by: node
                .and_then(|node| giver(&assembled.tree, &node.at))
                .filter(|giver| !yaml::same_name(giver, path)),
        }
    }

    /// An error that points at a dotted path, or at as much of it as the file has.
    pub fn error(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        let tree = self.assemble(&mut Log::default()).map_or_else(|| self.root.clone(), |assembled| assembled.tree);
        match tree.descend(path) {
            (_, rest) if rest.len() == path.len() => {
                Diagnostic::new(format!("{}: {}", self.path.display(), message.into()))
            }
            (node, _) => node.at.error(message),
        }
    }

    fn loader(&self) -> Loader<'_> {
        Loader { cache: &self.cache, read: Vec::new() }
    }

    fn assemble(&self, log: &mut Log) -> Option<Assembled> {
        self.assemble_with(&[], &mut self.loader(), log)
    }

    fn assemble_with(&self, overrides: &[Override], files: &mut Loader<'_>, log: &mut Log) -> Option<Assembled> {
        self.slips.iter().for_each(|slip| log.report(slip.clone()));
        compile::assemble(&self.root, &self.overrides.iter().chain(overrides).collect::<Vec<_>>(), files, log)
    }

    fn build(&self, overrides: &[Override], log: &mut Log) -> Option<Scenario> {
        let mut files = self.loader();
        let assembled = self.assemble_with(overrides, &mut files, log)?;
        compile::compile(&assembled, &self.path, &mut files, log)
    }

    pub(crate) fn kind_read_at(&self, path: &str) -> Option<Unit> {
        self.read_marker(path).marked_kind
    }

    /// Whether the value at a path counts things, even where the language allows it a fraction.
    pub(crate) fn is_count_at(&self, path: &str) -> bool {
        self.read_marker(path).marked_count
    }

    /// Puts a marker at the path and sees what it is read as, which also follows variables and libraries' parameters.
    fn read_marker(&self, path: &str) -> Log {
        let at = Location::new(&Source::new(path, "1".to_owned(), Layer::Marker), 0..1);
        let mut log = Log::default();
        self.build(&[Override::of_node(path, &at, Node::text("1", &at), Origin::Probe)], &mut log);
        log
    }
}

/// The path of the variable or the library's parameter whose value was written `at`.
fn giver(tree: &Node, at: &Location) -> Option<String> {
    let within = |prefix: &str, map: &Node| {
        map.entries()
            .iter()
            .find(|entry| entry.node.at == *at)
            .map(|entry| format!("{prefix}.{}", yaml::path_segment(&entry.key)))
    };
    let mut libraries = tree.get("libraries").into_iter().flat_map(Node::entries);
    let variable = tree.get("vars").and_then(|vars| within("vars", vars));
    variable.or_else(|| {
        libraries.find_map(|library| within(&format!("libraries.{}", yaml::path_segment(&library.key)), &library.node))
    })
}
