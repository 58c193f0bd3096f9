//! Questions about a model that several commands ask.

use quotasim_engine::model::{Effect, Limit, People, Step, Trigger, Workload};
use quotasim_engine::{Model, Span};

pub(crate) fn timer_interval(workload: &Workload) -> Option<Span> {
    match workload.trigger {
        Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => Some(interval),
        _ => None,
    }
}

pub(crate) fn pacers<'a>(model: &'a Model, workload: &'a Workload) -> impl Iterator<Item = &'a Limit> {
    workload.steps.iter().filter_map(|step| Some(&model.service.limits[step.pace?.index()]))
}

pub(crate) fn writes(model: &Model, step: &Step) -> bool {
    model.service.legs(step).iter().any(|leg| leg.effect == Effect::Write)
}

pub(crate) fn homes(people: &People) -> f64 {
    people.homes.iter().map(|kind| f64::from(kind.count)).sum()
}

/// Users without groups count as one group.
pub(crate) fn group_count(people: &People) -> usize {
    people.users.as_ref().map_or(0, |users| users.groups.len()).max(1)
}
