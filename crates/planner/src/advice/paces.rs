//! Slowing a workload with a pacer.

use quotasim_engine::Span;
use quotasim_engine::model::{Limit, Owners, Trigger, WhenFull};
use quotasim_scenario::{Document, WorkloadSettings};

use super::Remedy;
use super::ladders::{Ladder, Subject, readable};
use crate::check;

impl Subject<'_> {
    /// Slows the named pacer that it has, or else gives each of its callers one.
    pub(super) fn pace(&self) -> Ladder {
        let (name, limits) = (&self.workload.name, &self.scenario.model.service.limits);
        let pacers = self.workload.steps.iter().filter_map(|step| Some(&limits[step.pace?.index()]));
        let mut named = pacers.map(|pacer| (pacer, format!("pacers.{}.rate", pacer.name)));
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
            self.change(Remedy::SlowerPace, 0.2 + 0.3 * libm::log2(factor), description, set)
        };
        let factors = (1..=31).map(|step| libm::pow(1.07, f64::from(step) * (1.0 + f64::from(step) / 16.0)));
        factors.filter(|_| fastest.is_finite() && fastest > 0.0 && self.strains(|_| true)).map(change).collect()
    }

    /// Requests a minute above which a pace does nothing: what a job asks, or what a limit that refuses allows.
    fn fastest_pace(&self) -> f64 {
        let model = &self.scenario.model;
        if let (Owners::Clients(group), Trigger::Loop(_)) = (self.workload.owners, &self.workload.trigger) {
            let asked = check::rate_of_loop(model, self.workload) * 60.0;
            let callers = f64::from(model.people.clients[group.index()].count);
            let served = self.figures().map(|of| of.ok.0 / callers / self.run_length() * 60.0);
            return served.filter(|rate| *rate > 0.0).map_or(asked, |served| asked.min(served * 10.0));
        }
        let refuses_requests = |limit: &&Limit| {
            let is_fixed = limit.period > Span::ZERO && limit.quota.per_user.0 == 0;
            is_fixed && limit.when_full == WhenFull::Refuse && limit.bytes_rounded_to.is_none()
        };
        let strained = self.workload.steps.iter().flat_map(|step| self.strained(step));
        strained.filter(refuses_requests).map(per_minute).fold(f64::INFINITY, f64::min)
    }
}

fn per_minute(limit: &Limit) -> f64 {
    limit.quota.base.as_f64() / limit.period.as_secs_f64() * 60.0
}

/// The settings that put one pace, in place of any other, in front of all of a workload's requests.
pub(super) fn paced(document: &Document, workload: &WorkloadSettings, rate: &str) -> Vec<String> {
    let of_steps = workload.steps.iter().filter(|step| **step != workload.path).map(|step| format!("{step}.pace"));
    let removed = of_steps.filter(|path| document.setting(path).text.is_some()).map(|path| format!("{path}=null"));
    removed.chain([format!("{}.pace={{rate: {rate}, burst: 1}}", workload.path)]).collect()
}
