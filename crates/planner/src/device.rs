//! The commands that one device got, from a traced run.

use std::collections::BTreeMap;

use quotasim_engine::model::{DeviceTypeId, Dimension, Limit, LimitId};
use quotasim_engine::{Amount, Model, Observer, RequestResult, Span, TracedRequest};
use quotasim_scenario::Scenario;

use crate::timeline::{DeviceLimit, DevicePeriod};
use crate::{DeviceTimeline, Error, Monitor, trace};

/// The device whose own limit was fullest, and the replication in which it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Busiest {
    pub(crate) fullness: f64,
    pub(crate) replication: u32,
    pub(crate) device: u32,
}

pub(crate) fn timeline(scenario: &Scenario, busiest: Busiest, monitor: &dyn Monitor) -> Result<DeviceTimeline, Error> {
    let model = &scenario.model;
    let mut log = DeviceLog { model, device: busiest.device, device_type: None, periods: BTreeMap::new() };
    trace(scenario, busiest.replication, &mut log, monitor)?;
    let limits = log.periods.into_iter().map(|(id, periods)| {
        let limit = &model.service.limits[id.index()];
        DeviceLimit {
            limit: limit.path(),
            period: limit.period.as_secs_f64(),
            allowance: limit.quota.base.as_f64(),
            periods: periods.into_values().collect(),
        }
    });
    let projects = &model.people.projects;
    Ok(DeviceTimeline {
        device_type: log.device_type.map(|kind| model.people.device_types[kind.index()].clone()).unwrap_or_default(),
        device: busiest.device,
        projects: if projects.is_empty() { vec!["default".to_owned()] } else { projects.clone() },
        limits: limits.collect(),
    })
}

struct DeviceLog<'a> {
    model: &'a Model,
    device: u32,
    device_type: Option<DeviceTypeId>,
    /// By limit, and then by the period's number.
    periods: BTreeMap<LimitId, BTreeMap<u64, DevicePeriod>>,
}

impl Observer for DeviceLog<'_> {
    fn request(&mut self, request: &TracedRequest<'_>) {
        let (Some((device_type, _)), Some(sent)) = (request.device.filter(|d| d.1 == self.device), request.sent) else {
            return;
        };
        self.device_type = Some(device_type);
        let service = &self.model.service;
        for charge in service.calls[request.call.index()].charges() {
            let limit = &service.limits[charge.limit.index()];
            let refused_by = match request.verdict {
                RequestResult::Dropped { limit, .. } => Some(limit),
                _ => None,
            };
            if !counts_commands_of(limit, device_type) || refused_by.is_some_and(|by| by != charge.limit) {
                continue;
            }
            let phase = self.model.phase(limit);
            let number = (sent + phase).0 / limit.period.0;
            let period = self.periods.entry(charge.limit).or_default().entry(number).or_insert_with(|| {
                let zeros = vec![0; self.model.people.projects.len().max(1)];
                let at = Span((number * limit.period.0).saturating_sub(phase.0)).as_secs_f64();
                DevicePeriod { at, admitted: zeros.clone(), refused: zeros }
            });
            let counts = if refused_by.is_some() { &mut period.refused } else { &mut period.admitted };
            counts[request.project.index()] += u64::from(charge.cost);
        }
    }
}

fn counts_commands_of(limit: &Limit, device_type: DeviceTypeId) -> bool {
    limit.by == [Dimension::Device]
        && limit.device_type.is_none_or(|only| only == device_type)
        && limit.is_charged()
        && limit.quota.base != Amount::UNLIMITED
        && limit.period > Span::ZERO
        && limit.counts == quotasim_engine::model::Measure::Requests
}
