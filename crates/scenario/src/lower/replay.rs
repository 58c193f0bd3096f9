//! A log of real calls as a workload.

use std::sync::Arc;

use quotasim_engine::Span;
use quotasim_engine::model::*;

use super::Lowering;
use super::keys::{DEFAULT_STORE, own_key};
use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::files::File;
use crate::loader::{Loader, locate_errors};
use crate::names::{self, text};
use crate::syntax::{At, Caller, Either, FieldExt, Location, items};
use crate::table::{Binding, Field, Label, LogFile, LoggedCall, LoggedDevice};
use crate::units::spell;

/// A scanned log, and the setting that names it.
struct ScannedLog {
    file: Arc<LogFile>,
    source: File,
    at: Location,
}

impl ScannedLog {
    fn error(&self, line: u64, message: &str) -> Diagnostic {
        Diagnostic::new(message).at_line(line).in_file(&self.source, &self.at)
    }
}

impl Lowering<'_> {
    pub(super) fn replay(&mut self, files: &mut Loader<'_>) -> Option<Workload> {
        let written = self.spec.replay.as_ref()?;
        let (name, speed, size) = match &written.value {
            Either::Short(file) => (written.with(file.clone()), None, None),
            Either::Long(spec) => {
                (spec.need(&spec.file, "file: calls.csv", self.sink)?.clone(), spec.speed.as_ref(), spec.size.get())
            }
        };
        if let Some(speed) = speed.filter(|speed| !(1e-3..=1e9).contains(&speed.value)) {
            let error = speed.at.error("`speed` must be from 0.001 to 1000000000");
            return self.sink.fail(error.help("2 plays the log twice as fast"));
        }
        let speed = speed.map_or(1.0, |speed| speed.value);
        let (file, errors) = self.sink.ok(files.log(&name))?;
        errors.0.into_iter().for_each(|error| self.sink.report(error));
        let log = ScannedLog { file, source: files.file(&name), at: name.at };
        if !self.platform_is_valid {
            return None;
        }
        self.logged_rows = log.file.rows;
        let steps: Vec<Option<Step>> = log.file.calls.iter().map(|call| self.logged_step(&log, call)).collect();
        self.check_extent(&log, speed);
        let mut steps: Vec<Step> = steps.into_iter().collect::<Option<_>>()?;
        steps.iter_mut().for_each(|step| step.size = size.unwrap_or(step.size));
        self.warn_of_absent_callers(&log, &steps);
        if let Some(lookalike) = log.file.lookalike_stores() {
            self.sink.warn(lookalike.in_file(&log.source, &log.at).note("the simulation treats them as two stores"));
        }

        let projects = log.file.labels(Field::Project).iter();
        let projects = projects.map(|label| self.logged_project(&log, label)).collect::<Option<_>>()?;
        let device_types = self.logged_device_types(&log, &steps)?;
        let (refusals, failures) = self.error_names();
        let device_type_count = self.model.people.device_types.len();
        let default_scope = self.platform.spec.data.as_ref().map(|data| text(&data.default_scope)).unwrap_or_default();
        let binding = Binding { projects, default_scope, device_types, device_type_count, refusals, failures, speed };
        let replay =
            self.sink.ok(log.file.bind(binding).map_err(|errors| locate_errors(errors, &log.source, &log.at)))?;
        Some(Workload::new("replay", Owners::Rows, Trigger::Replay(replay), steps))
    }

    fn logged_step(&mut self, log: &ScannedLog, logged: &LoggedCall) -> Option<Step> {
        let name = &logged.call.text;
        let Some(call) = self.platform.call_id(name) else {
            let error = log.error(logged.call.line, &format!("there is no call named `{name}`"));
            return self.sink.fail(error.suggest(name, self.platform.call_names()));
        };
        let spec = self.platform.call_spec(call);
        let needs = [
            (Field::Server, spec.caller.get() == Some(Caller::Server)),
            (Field::Device, spec.devices.is_some()),
            (Field::Project, items(&self.spec.projects).len() > 1),
        ];
        for (field, _) in needs.into_iter().filter(|(_, is_needed)| *is_needed) {
            if let Some(line) = logged.first_without(field) {
                let error = log.error(line, &format!("`{name}` needs a `{}`", field.name()));
                self.sink.report(error.help("add that column, and fill it in on this row"));
            }
        }
        if let (Some(line), Some(_), true) =
            (logged.first_without(Field::User), logged.first_with(Field::User), self.counts_by(call, Dimension::User))
        {
            let error = log.error(line, &format!("`{name}` is counted by user, but this row has no user"));
            self.sink.report(error.help("fill in its `user`"));
        }
        let owners =
            [(Field::Device, Owners::Devices(None)), (Field::User, Owners::Users), (Field::Server, Owners::Servers)];
        let owner = owners.into_iter().find_map(|(field, owner)| logged.first_with(field).and(Some(owner)));
        let store = Template::literal(if logged.store.is_empty() { DEFAULT_STORE } else { &logged.store });
        Some(Step::new(
            call,
            self.store(self.platform.family_of(call), store, &log.at)?,
            own_key(owner.unwrap_or(Owners::Rows)),
        ))
    }

    fn counts_by(&self, call: CallId, dimension: Dimension) -> bool {
        let service = &self.model.service;
        let mut charges = service.calls[call.index()].charges();
        charges.any(|charge| service.limits[charge.limit.index()].by.contains(&dimension))
    }

    /// A log of a single caller needs no column for the caller, but a log of several callers does.
    fn warn_of_absent_callers(&mut self, log: &ScannedLog, steps: &[Step]) {
        let callers =
            [(Field::Server, Dimension::Server), (Field::Client, Dimension::Client), (Field::User, Dimension::User)];
        let has_several = |field| log.file.labels(field).len() > 1;
        let Some((other, _)) = callers.into_iter().find(|(field, _)| has_several(*field)) else { return };
        for (field, dimension) in callers.into_iter().filter(|(field, _)| log.file.labels(*field).is_empty()) {
            if steps.iter().any(|step| self.counts_by(step.call, dimension)) {
                let (name, other) = (field.name(), other.name());
                let message = format!(
                    "a limit counts by {name}, and the log has no `{name}` column, so every {other} shares one counter"
                );
                let warning = log.at.error(message);
                self.sink.warn(warning.help(format!("add the column, or change the limit's `by` to `{other}`")));
            }
        }
    }

    /// Whether the scenario has the log's servers, and lasts as long.
    fn check_extent(&mut self, log: &ScannedLog, speed: f64) {
        // Only the run knows how many servers open on demand, and it refuses a row whose server is not there.
        let fleets = self.model.people.places.iter().map(|place| match place.hosting {
            Hosting::Fleet(servers) => Some(servers as usize),
            Hosting::OnDemand { .. } => None,
        });
        let labels = log.file.labels(Field::Server);
        if let Some(servers) = fleets.sum::<Option<usize>>()
            && let Some(extra) = labels.get(servers)
        {
            let message = format!("the log has {} servers, and the scenario has {servers}", labels.len());
            self.sink
                .report(log.error(extra.line, &message).help(format!("write `servers: {{count: {}}}`", labels.len())));
        }
        let span = Span::from_secs_f64(log.file.span.as_secs_f64() / speed);
        if span >= self.model.duration {
            let (lasts, end) = (spell(span), spell(self.model.duration));
            let message = format!("the log lasts {lasts}, and its rows from {end} on are not played");
            let enough = Span::from_secs((span.0 / Span::MINUTE.0 + 1) * 60);
            self.sink.warn(log.at.error(message).help(format!("write `duration: {}` to play them all", spell(enough))));
        }
    }

    /// If the scenario declares no projects, the log's projects are added.
    fn logged_project(&mut self, log: &ScannedLog, label: &Label) -> Option<ProjectId> {
        if let Some(index) = names::position(&label.text, self.project_names()) {
            return Some(ProjectId::from_index(index));
        }
        let projects = &mut self.model.people.projects;
        if self.spec.projects.is_some() {
            let error = log.error(label.line, &format!("there is no project named `{}` under `projects`", label.text));
            return self.sink.fail(error.suggest(&label.text, projects.iter().map(String::as_str)));
        } else if projects.len() == bounds::KINDS {
            return self.sink.fail(log.error(label.line, &format!("there can be at most {} projects", bounds::KINDS)));
        }
        projects.push(label.text.to_string());
        Some(ProjectId::from_index(projects.len() - 1))
    }

    /// If the log gives no type for a device, its first call decides, provided that only one type accepts that call.
    fn logged_device_types(&mut self, log: &ScannedLog, steps: &[Step]) -> Option<Vec<DeviceTypeId>> {
        let type_named =
            |this: &mut Self, name: &Arc<str>| this.device_type(&At { value: name.clone(), at: log.at.clone() });
        let labels = log.file.labels(Field::DeviceType).iter();
        let labelled: Vec<DeviceTypeId> = labels.map(|label| type_named(self, &label.text)).collect::<Option<_>>()?;
        for (logged, step) in log.file.calls.iter().zip(steps) {
            for label in &logged.device_types {
                let device_type = type_named(self, &label.text)?;
                if let Some(error) = self.lacks_call(device_type, step.call) {
                    self.sink.report(error.at_line(label.line).in_file(&log.source, &log.at));
                }
            }
        }
        let platform = self.platform;
        let able = |device: &LoggedDevice| items(&platform.call_spec(steps[device.call].call).devices);
        let device_type = |device: &LoggedDevice| match (device.device_type, able(device)) {
            (Some(label), _) => Some(labelled[label]),
            (None, [only]) => type_named(self, only),
            (None, []) if platform.device_types.is_empty() => type_named(self, &"device".into()),
            (None, _) => self.sink.fail(
                log.error(device.line, "the type of this device is not known").help("add a `device_type` column"),
            ),
        };
        log.file.devices.iter().map(device_type).collect()
    }

    /// The names of the errors with which limits and queues refuse, and those of the others.
    fn error_names(&self) -> (Vec<String>, Vec<String>) {
        let service = &self.model.service;
        let of_limits = service.limits.iter().filter(|limit| limit.is_charged()).map(|limit| limit.error);
        let refusing: Vec<_> = of_limits.chain(service.calls.iter().filter_map(|call| call.queue_full_error)).collect();
        let (mut refusals, mut failures) = (Vec::new(), Vec::new());
        for (index, error) in service.errors.iter().enumerate() {
            let names = if refusing.contains(&ErrorId::from_index(index)) { &mut refusals } else { &mut failures };
            names.extend([&error.key].into_iter().chain(&error.aliases).cloned());
        }
        (refusals, failures)
    }
}
