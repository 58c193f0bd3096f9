//! The commands that the busiest device got. Which device that is shows only at the end, so a run keeps the commands
//! of all devices. If they are too many, a second run keeps those of that device.

use std::collections::BTreeMap;

use quotasim_engine::model::{CallId, DeviceTypeId, Dimension, Limit, LimitId, Measure, ProjectId};
use quotasim_engine::{Amount, Model, Observer, RequestResult, Span, Time, TracedRequest};
use quotasim_scenario::Scenario;

use crate::timeline::{DeviceLimit, DevicePeriod};
use crate::{DeviceTimeline, Error, Monitor, trace};

/// About 50 MB.
const MOST_COMMANDS: usize = 2_000_000;

/// The device whose own limit was fullest, and the replication in which it was.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Busiest {
    pub(crate) fullness: f64,
    pub(crate) replication: u32,
    pub(crate) device: u32,
    /// If its run has kept its commands.
    pub(crate) timeline: Option<DeviceTimeline>,
}

pub(crate) fn timeline(scenario: &Scenario, busiest: Busiest, monitor: &dyn Monitor) -> Result<DeviceTimeline, Error> {
    if let Some(timeline) = busiest.timeline {
        return Ok(timeline);
    }
    let mut log = DeviceLog { only: Some(busiest.device), ..DeviceLog::new(&scenario.model) };
    trace(scenario, busiest.replication, &mut log, monitor)?;
    Ok(log.timeline_of(busiest.device))
}

struct Command {
    sent: Time,
    device: u32,
    device_type: DeviceTypeId,
    call: CallId,
    project: ProjectId,
    refused_by: Option<LimitId>,
}

pub(crate) struct DeviceLog<'a> {
    model: &'a Model,
    only: Option<u32>,
    /// For each call, whether a device's own limit counts it.
    is_command: Vec<bool>,
    commands: Vec<Command>,
    has_overflowed: bool,
    /// A request that is pending at the end is shown again if the run goes on.
    has_ended: bool,
}

impl<'a> DeviceLog<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        let limits = &model.service.limits;
        let calls = model.service.calls.iter();
        let is_command = calls.map(|call| call.charges().any(|charge| counts_commands(&limits[charge.limit.index()])));
        Self {
            model,
            only: None,
            is_command: is_command.collect(),
            commands: Vec::new(),
            has_overflowed: false,
            has_ended: false,
        }
    }

    pub(crate) fn can_have_commands(&self) -> bool {
        !self.model.people.homes.is_empty() && self.is_command.contains(&true)
    }

    pub(crate) fn complete(&self, busiest: &mut Busiest) {
        busiest.timeline = (!self.has_overflowed).then(|| self.timeline_of(busiest.device));
    }

    fn timeline_of(&self, device: u32) -> DeviceTimeline {
        let (model, mut device_type) = (self.model, None);
        // By limit, and then by the period's number.
        let mut periods = BTreeMap::<LimitId, BTreeMap<u64, DevicePeriod>>::new();
        for command in self.commands.iter().filter(|command| command.device == device) {
            device_type = Some(model.people.device_types[command.device_type.index()].clone());
            for charge in model.service.calls[command.call.index()].charges() {
                let limit = &model.service.limits[charge.limit.index()];
                let judges = counts_commands(limit) && limit.device_type.is_none_or(|only| only == command.device_type);
                if !judges || command.refused_by.is_some_and(|by| by != charge.limit) {
                    continue;
                }
                let phase = model.phase(limit);
                let number = (command.sent + phase).0 / limit.period.0;
                let period = periods.entry(charge.limit).or_default().entry(number).or_insert_with(|| {
                    let zeros = vec![0; model.people.projects.len().max(1)];
                    let at = Span((number * limit.period.0).saturating_sub(phase.0)).as_secs_f64();
                    DevicePeriod { at, admitted: zeros.clone(), refused: zeros }
                });
                let counts = if command.refused_by.is_some() { &mut period.refused } else { &mut period.admitted };
                counts[command.project.index()] += u64::from(charge.cost);
            }
        }
        let limits = periods.into_iter().map(|(id, periods)| {
            let limit = &model.service.limits[id.index()];
            DeviceLimit {
                limit: limit.path(),
                period: limit.period.as_secs_f64(),
                allowance: limit.quota.base.as_f64(),
                periods: periods.into_values().collect(),
            }
        });
        let projects = &model.people.projects;
        DeviceTimeline {
            device_type: device_type.unwrap_or_default(),
            device,
            projects: if projects.is_empty() { vec!["default".to_owned()] } else { projects.clone() },
            limits: limits.collect(),
        }
    }
}

impl Observer for DeviceLog<'_> {
    fn request(&mut self, request: &TracedRequest<'_>) {
        let is_pending = request.verdict == RequestResult::Pending;
        self.has_ended |= is_pending;
        let is_in_run = request.made < Time::at(self.model.duration) && (is_pending || !self.has_ended);
        if let (Some((device_type, device)), Some(sent)) = (request.device, request.sent)
            && is_in_run
            && !self.has_overflowed
            && self.is_command[request.call.index()]
            && self.only.is_none_or(|only| only == device)
        {
            let refused_by =
                if let RequestResult::Dropped { limit, .. } = request.verdict { Some(limit) } else { None };
            self.commands.push(Command {
                sent,
                device,
                device_type,
                call: request.call,
                project: request.project,
                refused_by,
            });
            if self.only.is_none() && self.commands.len() > MOST_COMMANDS {
                (self.commands, self.has_overflowed) = (Vec::new(), true);
            }
        }
    }
}

fn counts_commands(limit: &Limit) -> bool {
    limit.by == [Dimension::Device]
        && limit.is_charged()
        && limit.quota.base != Amount::UNLIMITED
        && limit.period > Span::ZERO
        && limit.counts == Measure::Requests
}

#[cfg(test)]
mod tests {
    use quotasim_scenario::Document;

    use super::*;
    use crate::{Recording, replicate};

    #[test]
    fn a_run_that_goes_on_keeps_the_commands_that_a_second_run_finds() {
        let text = "\
platform: nest-sandbox
duration: 10m
service: {latency: 20s}
homes: {house: {count: 3, devices: {thermostat: 1}}}
workloads:
  dial: {per: thermostat, rate: 6/min, call: ThermostatTemperatureSetpoint.SetHeat}
thresholds: [drop_rate < 99%]
";
        let scenario = Document::from_text(text, "scenario.yaml".as_ref()).unwrap().compile(&[]).unwrap();
        let pool = replicate(&scenario, 0..3, Recording { series: true, stop: None }, &()).unwrap();
        let mut busiest = pool.busiest_device.unwrap();
        let kept = busiest.timeline.take().unwrap();
        assert!(!kept.limits.is_empty());
        assert_eq!(kept, timeline(&scenario, busiest, &()).unwrap());
    }
}
