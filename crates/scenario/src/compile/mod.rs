//! From a document's tree to a checked scenario.

mod accounts;
mod assemble;
mod data;
mod displace;
mod doubts;
mod drafts;
mod estimate;
mod events;
mod keys;
mod libraries;
mod links;
mod matters;
mod outline;
mod owners;
mod people;
mod places;
mod replay;
mod retry;
mod roster;
mod steps;
mod storage;
mod triggers;
mod wildcards;
mod workloads;

use std::path::Path;

use quotasim_engine::model::{Model, ProjectId};
use quotasim_engine::{Span, Time};

pub(crate) use self::assemble::{Assembled, assemble};
use crate::bounds;
use crate::diagnostics::Diagnostics;
use crate::loader::Loader;
use crate::names;
use crate::platform::Platform;
use crate::read::{FieldExt, Log, Read, items};
use crate::scenario::{Scenario, WorkloadSettings};
use crate::spec::{PLATFORM_SECTIONS, ScenarioSpec};
use crate::threshold::Threshold;
use crate::units::spell;

/// A model as it is built.
struct Compiler<'a> {
    spec: &'a ScenarioSpec,
    platform: &'a Platform,
    model: Model,
    settings: Vec<WorkloadSettings>,
    /// The names of the pacers that were added to the model's limits, in order.
    pacers: Vec<String>,
    /// If not, a call, limit or figure that seems to be missing may only have had a fault.
    platform_is_sound: bool,
    /// A sweep or a plan may go through a value at which a workload has no owner.
    is_point: bool,
    logged_rows: u64,
    log: &'a mut Log,
}

/// After a fault, gives an outline that is only good for checking the thresholds.
pub(crate) fn compile(assembled: &Assembled, path: &Path, files: &mut Loader<'_>, log: &mut Log) -> Option<Scenario> {
    let own = assembled.tree.filter(|key| names::position(key, PLATFORM_SECTIONS).is_none());
    let spec = ScenarioSpec::read(&own, log)?;
    let platform = &*assembled.platform;
    let model = Model { service: platform.service.clone(), ..Model::default() };
    let mut compiler = Compiler {
        spec: &spec,
        platform,
        model,
        settings: Vec::new(),
        pacers: Vec::new(),
        platform_is_sound: assembled.platform_is_sound,
        is_point: assembled.is_point,
        logged_rows: 0,
        log,
    };
    compiler.set_times();
    let faults_before = compiler.log.fault_count;
    compiler.add_people(files);
    let people_are_sound = compiler.log.fault_count == faults_before && !assembled.people_are_faulty(&spec);
    let accounts = compiler.check_accounts();
    let replay = compiler.replay(files);
    compiler.add_workloads(replay, &assembled.tree, people_are_sound);
    compiler.add_events();
    let storage = spec.storage.as_ref().and_then(|storage| compiler.storage(storage));
    let thresholds = compiler.thresholds();
    if compiler.log.fault_count > 0 {
        return Some(outline::outline(assembled, &spec, thresholds));
    }
    if compiler.model.workloads.is_empty() && storage.is_none() {
        let fault = spec.workloads.at().unwrap_or(&spec.origin).error("nothing happens in this scenario");
        return compiler.log.fail(fault.help("add `workloads`, `libraries` or `replay`"));
    }
    compiler.warn_of_idle_settings();
    let estimated_requests = compiler.estimate()?;
    let most_actions = compiler.most_actions();
    let assumptions = matters::assumptions(platform, &compiler.model);
    let stem = || path.file_stem().map_or("scenario".into(), |stem| stem.to_string_lossy().into_owned());
    Some(Scenario {
        name: spec.name.as_ref().map_or_else(stem, |name| name.replace(char::is_control, " ").trim().to_owned()),
        seed: spec.seed.or_default(1),
        replications: spec.replications.get().map_or(1, |count| count.0),
        thresholds,
        swept_paths: names::keys(items(&spec.sweep)).map(str::to_owned).collect(),
        storage,
        accounts,
        platform: platform.facts.clone(),
        assumptions,
        workloads: compiler.settings,
        estimated_requests,
        most_actions,
        files: std::mem::take(&mut files.read),
        warnings: Diagnostics::sorted(std::mem::take(&mut compiler.log.warnings)).0,
        model: compiler.model,
    })
}

impl Compiler<'_> {
    fn set_times(&mut self) {
        let spec = self.spec;
        let is_only_storage = spec.storage.is_some() && items(&spec.workloads).is_empty() && spec.replay.is_none();
        // Without a duration, nothing else is refused for coming after the end.
        self.model.duration = if is_only_storage { Span::MINUTE } else { bounds::DURATION };
        match if is_only_storage { spec.duration.as_ref() } else { spec.need(&spec.duration, "duration: 1h", self.log) }
        {
            Some(duration) if duration.value == Span::ZERO => {
                self.log.report(duration.at.error("`duration` must be above zero"))
            }
            Some(duration) if duration.value > bounds::DURATION => {
                self.log.report(duration.at.error(format!("`duration` can be at most {}", spell(bounds::DURATION))));
            }
            Some(duration) => self.model.duration = duration.value,
            None => {}
        }
        self.model.warmup = spec.warmup.or_default(Span::ZERO);
        if self.model.warmup >= self.model.duration {
            self.log.refuse(
                spec.warmup.at(),
                "`warmup` takes the whole run, so nothing is left to count",
                "make it shorter than `duration`",
            );
        }
    }

    fn end(&self) -> Time {
        Time::at(self.model.duration)
    }

    fn project_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.model.people.projects.iter().map(String::as_str)
    }

    fn project_spec(&self, project: ProjectId) -> Option<&crate::spec::ProjectSpec> {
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
            .chain(&model.people.device_types)
            .map(String::as_str)
            .chain(names::keys(items(&self.spec.workloads)))
            .collect();
        written
            .iter()
            .take(bounds::ENTRIES + 1)
            .enumerate()
            .filter_map(|(index, text)| match index {
                bounds::ENTRIES => self.log.fail(text.at.error(format!("there can be at most {index} thresholds"))),
                _ => self.log.ok(Threshold::parse(text, &text.at, &known)),
            })
            .collect()
    }
}
