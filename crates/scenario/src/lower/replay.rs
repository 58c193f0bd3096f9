//! A log of real calls as a workload.

use std::sync::Arc;

use quotasim_engine::Share;
use quotasim_engine::model::*;

use super::Lowering;
use super::keys::{DEFAULT_STORE, own_key};
use super::log::ScannedLog;
use crate::bounds;
use crate::loader::locate_errors;
use crate::names::{self, text};
use crate::syntax::{At, Caller, FieldExt, items};
use crate::table::{Binding, ErrorNames, Field, Label, LoggedCall, LoggedDevice};
use crate::units::spell;

impl Lowering<'_> {
    pub(super) fn replay(&mut self, log: ScannedLog<'_>) -> Option<Workload> {
        let steps: Vec<Option<Step>> = log.file.calls.iter().map(|call| self.logged_step(&log, call)).collect();
        self.check_servers(&log);
        self.check_length(&log);
        let mut steps: Vec<Step> = steps.into_iter().collect::<Option<_>>()?;

        self.warn_of_absent_callers(&log, &steps);
        self.add_quantities(&log, &mut steps);
        if let Some(lookalike) = log.file.lookalike_stores() {
            self.sink.warn(lookalike.in_file(&log.source, &log.at).note("the simulation treats them as two stores"));
        }

        let projects = log.file.labels(Field::Project).iter();
        let projects = projects.map(|label| self.logged_project(&log, label)).collect::<Option<_>>()?;
        let device_types = self.logged_device_types(&log, &steps)?;

        let device_type_count = self.model.people.device_types.len();
        let default_scope = self.platform.spec.data.as_ref().map(|data| text(&data.default_scope)).unwrap_or_default();
        let binding = Binding {
            projects,
            default_scope,
            device_types,
            device_type_count,
            errors: self.error_names(),
            speed: log.speed,
            interval: log.interval,
            has_totals: log.spec.is_some_and(|spec| spec.totals.or_default(false)),
        };
        let replay =
            self.sink.ok(log.file.bind(binding).map_err(|errors| locate_errors(errors, &log.source, &log.at)))?;
        Some(Workload::new("replay", Owners::Rows, Trigger::Replay(replay), steps))
    }

    fn logged_step(&mut self, log: &ScannedLog<'_>, logged: &LoggedCall) -> Option<Step> {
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
    fn warn_of_absent_callers(&mut self, log: &ScannedLog<'_>, steps: &[Step]) {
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

    /// A scenario that describes no servers gets the log's.
    fn check_servers(&mut self, log: &ScannedLog<'_>) {
        let (labels, spec) = (log.file.labels(Field::Server), self.spec);
        if !labels.is_empty() && spec.servers.is_none() && spec.places.is_none() && spec.homes.is_none() {
            let hosting = Hosting::Fleet(labels.len() as u32);
            self.model.people.places.push(Place {
                name: "servers".to_owned(),
                share: Share::ALL,
                hosting,
                stay: None,
                lifetime: None,
                next: Vec::new(),
            });
        }
        // Only the run knows how many servers open on demand, and it refuses a row whose server is not there.
        let fleets = self.model.people.places.iter().map(|place| match place.hosting {
            Hosting::Fleet(servers) => Some(servers as usize),
            Hosting::OnDemand { .. } => None,
        });
        if let Some(servers) = fleets.sum::<Option<usize>>()
            && let Some(extra) = labels.get(servers)
        {
            let message = format!("the log has {} servers, and the scenario has {servers}", labels.len());
            self.sink
                .report(log.error(extra.line, &message).help(format!("write `servers: {{count: {}}}`", labels.len())));
        }
    }

    /// Thresholds must not hold only because the run ends before the rows that break them.
    fn check_length(&mut self, log: &ScannedLog<'_>) {
        if let Some(duration) = self.spec.duration.as_ref().filter(|_| log.last_call() >= self.model.duration) {
            let (lasts, end) = (spell(log.length()), spell(self.model.duration));
            let problem = duration
                .at
                .error(format!("the log lasts up to {lasts}, and its rows from {end} on would not be played"));
            let problem = problem.help("leave `duration` out to play them all, or cut the log short");
            if items(&self.spec.thresholds).is_empty() {
                self.sink.warn(problem)
            } else {
                self.sink.report(problem.note("thresholds are judged on a whole log"))
            }
        }
    }

    /// If the scenario declares no projects, the log's projects are added.
    fn logged_project(&mut self, log: &ScannedLog<'_>, label: &Label) -> Option<ProjectId> {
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
    fn logged_device_types(&mut self, log: &ScannedLog<'_>, steps: &[Step]) -> Option<Vec<DeviceTypeId>> {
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

    /// An error that the platform declares, but that no limit or queue gives, is a failure.
    pub(super) fn error_names(&self) -> ErrorNames {
        let service = &self.model.service;
        let of_limits = service.limits.iter().filter(|limit| limit.is_charged()).map(|limit| limit.error);
        let refusing: Vec<_> = of_limits.chain(service.calls.iter().filter_map(|call| call.queue_full_error)).collect();
        let (mut refusals, mut failures) = (Vec::new(), Vec::new());
        for (index, error) in service.errors.iter().enumerate() {
            let names = if refusing.contains(&ErrorId::from_index(index)) { &mut refusals } else { &mut failures };
            names.extend([&error.key].into_iter().chain(&error.aliases).cloned());
        }
        for (key, error) in items(&self.platform.spec.errors) {
            failures.extend([key].into_iter().chain(items(&error.aliases)).map(|name| name.to_string()));
        }
        ErrorNames { refusals, failures }
    }
}
