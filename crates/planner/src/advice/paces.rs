//! Slowing a workload with a pacer.

use quotasim_engine::Model;
use quotasim_engine::model::{Charge, Limit, Measure, Owners, Step, Trigger, WhenFull, Workload};
use quotasim_scenario::{Document, WorkloadSettings, path_segment};

use super::candidates::{Series, readable};
use super::target::Target;
use super::{Change, ChangeKind};
use crate::check;
use crate::queries::pacers;

impl Target<'_> {
    /// Slows the workload's named pacer, or else gives each caller of a job a new pacer.
    pub(super) fn pace(&self) -> Series {
        let (name, pacers) = (&self.workload.name, pacers(&self.scenario.model, self.workload));
        let mut named = pacers.map(|pacer| (pacer, format!("pacers.{}.rate", path_segment(&pacer.name))));
        let named = named.find(|(_, path)| self.document.setting(path).number.is_some());
        let fastest = named.as_ref().map_or_else(|| self.fastest_pace(), |(pacer, _)| per_minute(pacer));
        let change = |factor: f64| {
            let rate = format!("{}/min", readable(fastest / factor));
            let (description, set) = match &named {
                Some((pacer, path)) => (
                    format!("Slow the pacer `{}` to {rate}", pacer.name),
                    vec![format!("{}={rate}", self.source_of(path.clone()))],
                ),
                None => (format!("Pace each caller of `{name}` at {rate}"), paced(self.document, self.settings, &rate)),
            };
            self.change(ChangeKind::SlowerPace, 0.2 + 0.3 * libm::log2(factor), description, set)
        };
        let factors = (1..=31).map(|step| libm::pow(1.07, f64::from(step) * (1.0 + f64::from(step) / 16.0)));
        factors.filter(|_| fastest.is_finite() && fastest > 0.0 && self.is_congested_at(|_| true)).map(change).collect()
    }

    /// A job's own requests a minute, above which a new pace has no effect. Infinite for a workload that is not a job.
    fn fastest_pace(&self) -> f64 {
        let model = &self.scenario.model;
        if let (Owners::Clients(group), Trigger::Loop(_)) = (self.workload.owners, &self.workload.trigger) {
            let asked = (check::rate_of_loop(model, self.workload) * 60.0).min(own_pace(model, self.workload));
            let callers = f64::from(model.people.clients[group.index()].count);
            let served = self.figures().map(|of| of.ok.0 / callers / self.run_length() * 60.0);
            return served.filter(|rate| *rate > 0.0).map_or(asked, |served| asked.min(served * 10.0));
        }
        f64::INFINITY
    }

    /// For each limit that refuses this workload: one pacer for all of the project's workloads that the limit counts.
    /// Game servers are left out, because they have no shared memory for such a pacer.
    pub(super) fn shared_pacers(&self) -> Vec<Series> {
        let model = &self.scenario.model;
        let refuses_requests = |limit: &&Limit| {
            let is_fixed = limit.algorithm.has_period() && limit.quota.per_user.0 == 0;
            is_fixed && limit.when_full == WhenFull::Refuse && limit.counts == Measure::Requests
        };
        let series = |limit: &Limit| {
            let is_this = |charge: &Charge| std::ptr::eq(&model.service.limits[charge.limit.index()], limit);
            let counts = |step: &Step| model.service.charges(step).any(is_this);
            let all = model.workloads.iter().zip(&self.scenario.workloads);
            let ours = all.filter(|(other, _)| other.project == self.workload.project && other.owners != Owners::Rows);
            let counted: Vec<_> = ours.filter(|(other, _)| other.steps.iter().any(counts)).collect();
            let pacer =
                format!("for-{}", limit.name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-"));
            let by: Vec<&str> = limit.by.iter().map(|dimension| dimension.word()).collect();
            let change = |factor: f64| {
                let rate = readable(per_minute(limit) / factor);
                // The new pacer takes the place of a workload's own, and must not let it go faster.
                let paced: Vec<_> = counted.iter().filter(|(other, _)| own_pace(model, other) >= rate).collect();
                let workloads: Vec<String> = paced.iter().map(|(workload, _)| workload.name.clone()).collect();
                let rate = format!("{rate}/min");
                let mut set = vec![format!("pacers.{pacer}={{rate: {rate}, burst: 1, by: [{}]}}", by.join(", "))];
                set.extend(paced.iter().flat_map(|(_, settings)| with_pace(self.document, settings, &pacer)));
                let description =
                    format!("Send `{}` through one pacer of {rate} for `{}`", workloads.join("`, `"), limit.path());
                let change = self.change(ChangeKind::SlowerPace, 0.3 + 0.3 * libm::log2(factor), description, set);
                Change { workloads, ..change }
            };
            [1.1, 1.25, 1.5, 2.0, 3.0].into_iter().map(change).filter(|change| !change.workloads.is_empty()).collect()
        };
        let congested = self.workload.steps.iter().flat_map(|step| self.congested(step));
        congested.filter(refuses_requests).filter(|_| model.people.places.is_empty()).map(series).collect()
    }
}

/// Requests a minute that the slowest of a workload's pacers lets through; infinite without one.
pub(super) fn own_pace(model: &Model, workload: &Workload) -> f64 {
    pacers(model, workload).map(per_minute).fold(f64::INFINITY, f64::min)
}

pub(super) fn per_minute(limit: &Limit) -> f64 {
    limit.quota.base.as_f64() / limit.period.as_secs_f64() * 60.0
}

/// The settings that put one pace, in place of any other, in front of all of a workload's requests.
pub(super) fn paced(document: &Document, workload: &WorkloadSettings, rate: &str) -> Vec<String> {
    with_pace(document, workload, &format!("{{rate: {rate}, burst: 1}}"))
}

fn with_pace(document: &Document, workload: &WorkloadSettings, pace: &str) -> Vec<String> {
    let of_steps = workload.steps.iter().filter(|step| **step != workload.path).map(|step| format!("{step}.pace"));
    let removed = of_steps.filter(|path| document.setting(path).text.is_some()).map(|path| format!("{path}=null"));
    removed.chain([format!("{}.pace={pace}", workload.path)]).collect()
}
