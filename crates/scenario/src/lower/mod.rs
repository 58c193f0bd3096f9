//! The third phase: builds the engine's model from the typed fields.

mod accounts;
mod data;
mod declarations;
mod events;
mod game;
mod keys;
mod links;
mod log;
mod log_quantities;
mod observed;
pub(crate) mod owners;
mod people;
mod places;
pub(crate) mod platform;
mod pools;
mod relevance;
mod replay;
mod retry;
mod shapes;
mod steps;
mod storage;
mod stub;
pub(crate) mod triggers;
mod usage;
mod workload_table;
mod workloads;

use std::path::Path;

use quotasim_engine::Span;
use quotasim_engine::model::{LimitId, Model, ProjectId};

pub(crate) use self::stub::stub;
use crate::bounds;
use crate::expand::Expanded;
use crate::loader::Loader;
use crate::lower::platform::Platform;
use crate::names;
use crate::scenario::{Scenario, WorkloadSettings};
use crate::syntax::{At, FieldExt, Name, ProjectSpec, ScenarioSpec, Sink, items, or_one};
use crate::threshold::Threshold;
use crate::units::spell;

struct Lowering<'a> {
    spec: &'a ScenarioSpec,
    platform: &'a Platform,
    model: Model,
    settings: Vec<WorkloadSettings>,
    /// The names of the pacers that were added to the model's limits, in order.
    pacers: Vec<String>,
    /// If false, a call, limit or figure may be missing only because of an error that was already reported.
    platform_is_valid: bool,
    /// A sweep or a plan may go through a value at which a workload has no owner.
    is_point: bool,
    logged_rows: u64,
    unmeasured_limits: Vec<LimitId>,
    sink: &'a mut Sink,
}

/// A scenario, and what the lints need besides. After an error, only its thresholds may be used.
pub(crate) struct Lowered {
    pub(crate) scenario: Scenario,
    pub(crate) pacers: Vec<String>,
    pub(crate) logged_rows: u64,
}

pub(crate) fn lower(
    expanded: &Expanded,
    spec: &ScenarioSpec,
    path: &Path,
    files: &mut Loader<'_>,
    sink: &mut Sink,
) -> Lowered {
    let platform = &*expanded.platform;
    let model = Model { service: platform.service.clone(), ..Model::default() };
    let mut lowering = Lowering {
        spec,
        platform,
        model,
        settings: Vec::new(),
        pacers: Vec::new(),
        platform_is_valid: expanded.platform_is_valid,
        is_point: expanded.is_point,
        logged_rows: 0,
        unmeasured_limits: Vec::new(),
        sink,
    };
    let log = lowering.scan_log(files);
    lowering.set_times(log.as_ref().map(|log| log.length()));
    let errors_before = lowering.sink.error_count;
    lowering.add_people(files);
    let people_are_valid = lowering.sink.error_count == errors_before && !expanded.people_have_errors(spec);
    lowering.add_events();
    let accounts = lowering.check_accounts();
    lowering.add_pools();
    let replay = log.and_then(|log| lowering.replay(log));
    lowering.add_workloads(replay, &expanded.tree, people_are_valid, files);
    let observed = lowering.observed(files);
    let game = lowering.add_game(files);

    let storage = spec.storage.as_ref().and_then(|storage| lowering.storage(storage)).map(|mut storage| {
        storage.limit.base += platform.facts.bought_storage();
        storage
    });
    let thresholds = lowering.thresholds();
    let is_valid = lowering.sink.error_count == 0;
    let assumptions = if is_valid { relevance::assumptions(platform, &lowering.model) } else { Vec::new() };
    let stem = || path.file_stem().map_or("scenario".into(), |stem| stem.to_string_lossy().into_owned());
    let scenario = Scenario {
        name: spec.name.as_ref().map_or_else(stem, |name| name.replace(char::is_control, " ").trim().to_owned()),
        seed: spec.seed.or_default(1),
        replications: or_one(&spec.replications),
        thresholds,
        swept_paths: names::keys(items(&spec.sweep)).map(str::to_owned).collect(),
        storage,
        game,
        accounts,
        platform: platform.facts.clone(),
        assumptions,
        workloads: lowering.settings,
        unmeasured_limits: lowering.unmeasured_limits,
        observed,
        files: std::mem::take(&mut files.read),
        model: lowering.model,
        ..Scenario::default()
    };
    Lowered { scenario, pacers: lowering.pacers, logged_rows: lowering.logged_rows }
}

impl Lowering<'_> {
    fn set_times(&mut self, log_length: Option<Span>) {
        let spec = self.spec;
        let is_only_storage = spec.storage.is_some() && items(&spec.workloads).is_empty() && spec.replay.is_none();
        // Without a duration, nothing else is refused for coming after the end.
        self.model.duration = if is_only_storage { Span::MINUTE } else { bounds::DURATION };
        if !is_only_storage && spec.replay.is_none() {
            spec.need(&spec.duration, "duration: 1h", self.sink);
        }
        match &spec.duration {
            Some(duration) if duration.value == Span::ZERO => {
                self.sink.report(duration.at.error("`duration` must be above zero"))
            }
            Some(duration) if duration.value > bounds::DURATION => {
                self.sink.report(duration.at.error(format!("`duration` can be at most {}", spell(bounds::DURATION))));
            }
            Some(duration) => self.model.duration = duration.value,
            None if log_length > Some(bounds::DURATION) => {
                let message = format!("the log lasts longer than {}, the most that a run can", spell(bounds::DURATION));
                self.sink.refuse(
                    spec.replay.at(),
                    &message,
                    "check its times and their `time_unit`, or set a `duration`",
                );
            }
            None => self.model.duration = log_length.unwrap_or(self.model.duration),
        }
        self.model.warmup = spec.warmup.or_default(Span::ZERO);
        if self.model.warmup >= self.model.duration {
            let help = "make it shorter than `duration`";
            self.sink.refuse(spec.warmup.at(), "`warmup` lasts for the whole run, so nothing would be counted", help);
        }
    }

    fn project_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.model.people.projects.iter().map(String::as_str)
    }

    fn project_spec(&self, project: ProjectId) -> Option<&ProjectSpec> {
        items(&self.spec.projects).get(project.index()).map(|(_, project)| project)
    }

    fn thresholds(&mut self) -> Vec<Threshold> {
        let (model, written) = (&self.model, items(&self.spec.thresholds));
        if written.is_empty() {
            return Vec::new();
        }
        let known: Vec<&str> = (model.workloads.iter().map(|workload| &workload.name))
            .chain(model.service.errors.iter().map(|error| &error.key))
            .chain(model.service.limits.iter().flat_map(|limit| [&limit.level, &limit.name]))
            .chain(model.people.places.iter().map(|place| &place.name))
            .chain(&model.people.projects)
            .chain(model.service.calls.iter().flat_map(|call| [&call.name, &call.service]))
            .chain(&model.people.device_types)
            .chain(model.service.queues.iter().map(|queue| &queue.name))
            .chain(&model.service.amounts)
            .chain(self.platform.facts.prices.iter().map(|price| &price.name))
            .map(String::as_str)
            .chain(names::keys(items(&self.spec.workloads)))
            .chain(names::keys(items(&self.spec.audit)))
            .collect();
        let threshold = |(index, text): (usize, &At<Name>)| match index {
            bounds::ENTRIES => self.sink.fail(text.at.error(format!("there can be at most {index} thresholds"))),
            _ => self.sink.ok(Threshold::parse(text, &text.at, &known)),
        };
        written.iter().take(bounds::ENTRIES + 1).enumerate().filter_map(threshold).collect()
    }
}
