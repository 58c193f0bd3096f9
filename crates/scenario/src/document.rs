//! A scenario file, parsed once and compiled for each set of overrides.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::expand::{self, Expanded};
use crate::files::{File, Files, MemoryFiles};
use crate::loader::{Cache, Loader};
use crate::overrides::{Origin, Override};
use crate::scenario::Scenario;
use crate::search::{self, Axis, PlanRange};
use crate::syntax::{
    At, Layer, Location, Name, Node, NumberType, Read, ScenarioSpec, Sink, Source, is_platform_section, number_at, yaml,
};
use crate::units::{self, Unit};
use crate::{lint, lower};

/// A parsed scenario and its overrides. Clones share the files that were read.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    root: Node,
    /// Errors that still left a tree, such as a repeated key. Each compilation reports them with its own.
    yaml_errors: Vec<Diagnostic>,
    overrides: Vec<Override>,
    cache: Arc<Cache>,
}

/// The setting at a dotted path, after all layers and overrides.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// The value on one line, from whichever layer gives it; `None` if none does.
    pub text: Option<String>,
    /// `None` if the path takes no number.
    pub unit: Option<Unit>,
    /// The value in that unit, if it is a single number.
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
        let (root, yaml_errors) = yaml::parse_with_errors(source, 0)?;
        Ok(Self { path: path.to_owned(), root, yaml_errors, overrides: Vec::new(), cache: Arc::new(Cache::new(files)) })
    }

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

    pub fn text(&self) -> &str {
        &self.root.at.source.text
    }

    /// The text of one of [`Scenario::files`], if a compilation has read it as a platform or a library.
    pub fn included_text(&self, path: &Path) -> Option<String> {
        self.cache.text_of_tree(path)
    }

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

    /// Like [`Document::compile`], but also reports the errors that `check` finds in the thresholds.
    ///
    /// If the scenario has other errors, `check` gets a stub that cannot be run. It has the service, the workloads'
    /// names, and the thresholds that refer only to those.
    pub fn compile_checking(
        &self,
        overrides: &[Override],
        check: impl FnOnce(&Scenario) -> Vec<Diagnostic>,
    ) -> Result<Scenario, Diagnostics> {
        let mut sink = Sink::default();
        let scenario = self.build(overrides, &mut sink);
        scenario.as_ref().map(check).into_iter().flatten().for_each(|error| sink.report(error));
        sink.finish(scenario).map_err(|errors| {
            let tried = self.overrides.iter().chain(overrides).filter(|change| change.origin != Origin::Flag);
            match tried.map(Override::to_string).collect::<Vec<_>>().join(", ") {
                point if point.is_empty() => errors,
                point => Diagnostics(errors.0.into_iter().map(|error| error.note(format!("with {point}"))).collect()),
            }
        })
    }

    /// The axes under `sweep`, in the file's order; empty without one.
    pub fn sweep(&self) -> Result<Vec<Axis>, Diagnostics> {
        Ok(self.section("sweep", search::read_sweep)?.unwrap_or_default())
    }

    pub fn plan(&self) -> Result<Option<PlanRange>, Diagnostics> {
        self.section("plan", search::read_plan)
    }

    /// Ignores errors outside the section, which are reported when a point is compiled.
    fn section<T>(&self, name: &str, read: fn(&Node, &Self, &mut Sink) -> Option<T>) -> Result<Option<T>, Diagnostics> {
        let mut sink = Sink::default();
        let Some(expanded) = self.expand(&mut sink) else { return sink.finish(None) };
        let errors_before = sink.error_count;
        let section = expanded.tree.get(name).and_then(|node| read(node, self, &mut sink));
        if sink.error_count == errors_before { Ok(section) } else { sink.finish(None) }
    }

    /// The setting at a dotted path, after all layers and overrides.
    pub fn setting(&self, path: &str) -> Setting {
        let Some(expanded) = self.expand(&mut Sink::default()) else { return Setting::default() };
        let node = expanded.platform.tree.find(path).or(expanded.tree.find(path));
        let text = node.and_then(Node::as_text);
        let declared = || number_at(path).or_else(|| type_where_used(&expanded.tree, node?));
        let unit = text.and_then(Unit::written_in).or_else(|| Some(declared()?.unit));
        Setting {
            text: node.map(Node::to_string),
            unit,
            number: text.zip(unit).and_then(|(text, unit)| units::parse(text, unit).ok()),
            given_by: node
                .and_then(|node| definition(&expanded.tree, &node.at))
                .filter(|by| !yaml::same_name(by, path)),
        }
    }

    /// An error that points at a dotted path, or at as much of it as the file has.
    pub fn error(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        let tree = self.expand(&mut Sink::default()).map_or_else(|| self.root.clone(), |expanded| expanded.tree);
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

    fn expand(&self, sink: &mut Sink) -> Option<Expanded> {
        self.expand_with(&[], &mut self.loader(), sink)
    }

    fn expand_with(&self, overrides: &[Override], files: &mut Loader<'_>, sink: &mut Sink) -> Option<Expanded> {
        self.yaml_errors.iter().for_each(|error| sink.report(error.clone()));
        expand::expand(&self.root, &self.overrides.iter().chain(overrides).collect::<Vec<_>>(), files, sink)
    }

    fn build(&self, overrides: &[Override], sink: &mut Sink) -> Option<Scenario> {
        let mut loader = self.loader();
        let expanded = self.expand_with(overrides, &mut loader, sink)?;
        let spec = ScenarioSpec::read(&expanded.tree.filter(|key| !is_platform_section(key)), sink)?;
        let mut lowered = lower::lower(&expanded, &spec, &self.path, &mut loader, sink);
        if sink.error_count == 0 {
            lint::check_workloads(&spec, &lowered.scenario.model, sink);
        }
        if sink.error_count > 0 {
            return Some(lower::stub(&expanded, &spec, lowered.scenario.thresholds));
        }
        lint::lint(&mut lowered, &spec, &expanded.platform, sink)?;
        Some(lowered.scenario)
    }

    /// The type of number that a path takes. For a variable, that depends on where its `value` ends up.
    pub(crate) fn number_type(&self, path: &At<Name>, value: &Node) -> Option<NumberType> {
        number_at(path).or_else(|| {
            let change = Override::of_node(path, &path.at, value.clone(), Origin::Probe);
            let expanded = self.expand_with(&[change], &mut self.loader(), &mut Sink::default())?;
            type_where_used(&expanded.tree, value)
        })
    }
}

/// The type of the settings that use a variable's or a parameter's value. If one needs a whole number, that wins.
fn type_where_used(tree: &Node, value: &Node) -> Option<NumberType> {
    let types = tree.paths_of(&value.at).into_iter().filter_map(|path| number_at(&path));
    types.min_by_key(|number| (number.unit != Unit::Count, !number.is_count))
}

/// The path of the variable or the library's parameter whose value was written `at`.
fn definition(tree: &Node, at: &Location) -> Option<String> {
    let within = |prefix: &str, map: &Node| {
        let entry = map.entries().iter().find(|entry| entry.node.at == *at)?;
        Some(format!("{prefix}.{}", yaml::path_segment(&entry.key)))
    };
    let mut libraries = tree.get("libraries").into_iter().flat_map(Node::entries);
    let variable = tree.get("vars").and_then(|vars| within("vars", vars));
    variable.or_else(|| {
        libraries.find_map(|library| within(&format!("libraries.{}", yaml::path_segment(&library.key)), &library.node))
    })
}
