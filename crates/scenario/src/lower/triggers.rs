//! When a workload fires.

use quotasim_engine::model::{Owners, Service, Trigger, Workload};
use quotasim_engine::{Span, Time};

use super::Lowering;
use super::owners::Selector;
use crate::syntax::{Either, FieldExt, Location, TRIGGERS, When, WorkloadSpec, items};
use crate::units::spell;

pub(super) fn written(spec: &WorkloadSpec) -> impl Iterator<Item = (&'static str, &Location)> {
    let triggers =
        TRIGGERS.into_iter().zip([spec.at.at(), spec.every.at(), spec.rate.at(), spec.when.at(), spec.r#loop.at()]);
    triggers.filter_map(|(name, at)| Some((name, at?)))
}

impl Lowering<'_> {
    pub(super) fn trigger(&mut self, spec: &WorkloadSpec, owners: Owners, is_follow_up: bool) -> Option<Trigger> {
        let mut triggers = written(spec).filter(|(name, _)| *name != "loop");
        if let (Some((first, _)), Some((second, at))) = (triggers.next(), triggers.next()) {
            let error = at.error(format!("a workload has one trigger, and this has both `{first}` and `{second}`"));
            return self.sink.fail(error.help("remove one, or set it to `null`"));
        }
        if spec.every.is_none() {
            let misplaced = spec.phase.at().or(spec.first.at()).filter(|at| at.is_own());
            let help = "remove it; use `from` or `delay` to delay another trigger";
            self.sink.refuse(misplaced, "this field works only in a workload with `every`", help);
        }
        Some(if let Some(times) = &spec.at {
            let mut times: Vec<Time> = times.iter().map(|time| Time::at(time.value)).collect();
            times.sort_unstable();
            Trigger::At(times)
        } else if let Some(every) = &spec.every {
            if every.value == Span::ZERO {
                let error = every.at.error("`every` is zero, which would stop the simulated clock");
                return self.sink.fail(error.help("write an interval such as `1s`, or use `loop`"));
            }
            match spec.phase.get() {
                Some(phase) => {
                    let first = spec.first.at().filter(|at| at.is_own());
                    self.sink.refuse(first, "`first` cannot be combined with `phase`", "remove `first` or `phase`");
                    Trigger::InPhase { interval: every.value, phase: Time::at(phase) }
                }
                None => Trigger::Every {
                    interval: every.value,
                    first: spec.first.get().map(|first| first.at_interval(every.value)),
                },
            }
        } else if let Some(rate) = &spec.rate {
            Trigger::Rate { per_second: rate.per_second() }
        } else if let Some(when) = &spec.when {
            let (needed, help) = match when.value {
                When::Join | When::Leave => {
                    (Owners::Users, "`join` and `leave` are for `per: user`; a server has `start` and `close`")
                }
                When::Start | When::Close => {
                    (Owners::Servers, "`start` and `close` are for `per: server`; a user has `join` and `leave`")
                }
            };
            if owners != needed {
                let error = when.at.error("this event never happens to the owner of this workload");
                return self.sink.fail(error.help(help));
            } else if self.spec.homes.is_some() {
                let error = when.at.error("the users of `homes` neither join nor leave");
                return self.sink.fail(error.help("write `at: 0s` for the start of the run"));
            }
            if matches!(when.value, When::Join | When::Start) { Trigger::Arrival } else { Trigger::Departure }
        } else {
            spec.r#loop.get().filter(|_| !is_follow_up).map_or(Trigger::Called, |actions| Trigger::Loop(actions.0))
        })
    }

    /// The least age of a user whose server fires for its users in turn. A scenario's own `first` or `phase` replaces a
    /// library's turns.
    pub(super) fn turns(&mut self, spec: &WorkloadSpec, selector: &Selector, trigger: &Trigger) -> Option<Span> {
        let turns = spec.in_turn.as_ref().filter(|turns| !matches!(turns.value, Either::Short(false)))?;
        let is_for_users =
            selector.owners == Owners::Users && selector.fan_out.is_none() && !self.model.people.places.is_empty();
        match (trigger, &turns.value) {
            (&Trigger::Every { interval, first: None }, Either::Long(turns)) if is_for_users => {
                Some(turns.min_age.get().map_or(Span::ZERO, |age| age.at_interval(interval).mean()))
            }
            (Trigger::Every { first: None, .. }, _) if is_for_users => Some(Span::ZERO),
            _ => {
                let help = "write `per: user` and `every`, with `servers`, and without `first` or `phase`";
                self.sink.refuse(
                    Some(&turns.at).filter(|at| at.is_own()),
                    "only a server's timer for its users can go in turn",
                    help,
                );
                None
            }
        }
    }

    /// Refuses a workload that would stop the clock, and points out one that can never be counted.
    pub(super) fn check_timing(&mut self, spec: &WorkloadSpec, workload: &Workload) {
        if workload.loop_length().is_none()
            && action_time(&self.model.service, workload) == Span::ZERO
            && self.platform_is_valid
        {
            let help = "add a `wait` or a `pace`, or give the service a `latency`";
            let message = "`loop: forever` with neither latency nor `wait` would stop the simulated clock";
            self.sink.refuse(spec.r#loop.at(), message, help);
        }
        if workload.until <= workload.from {
            let help = "make `until` later than `from`";
            self.sink.refuse(spec.until.at(), "`until` is not after `from`, so the workload never fires", help);
        }
        let first = items(&spec.at).iter().min_by_key(|time| time.value).or(spec.phase.as_ref());
        let (mut starts, end) = ([first, spec.from.as_ref()].into_iter().flatten(), self.model.duration);
        if let Some(late) = starts.find(|time| time.value >= end && time.at.is_own()) {
            let message = format!("the run ends at {}, before the workload `{}` fires", spell(end), workload.name);
            self.sink.warn(late.at.error(message).help("make `duration` longer"));
        }
    }
}

/// The mean time that one action of a loop takes when nothing holds it up.
pub(crate) fn action_time(service: &Service, workload: &Workload) -> Span {
    let mut time = workload.delay.map_or(Span::ZERO, |delay| delay.mean());
    for step in &workload.steps {
        let pacer = step.pace.map(|pacer| &service.limits[pacer.index()]);
        let paced = pacer
            .map_or(Span::ZERO, |pacer| Span::from_secs_f64(pacer.period.as_secs_f64() / pacer.quota.base.as_f64()));
        let latency = service.legs(step).iter().fold(Span::ZERO, |sum, leg| sum + leg.latency.mean());
        time = time + paced.max(latency + step.wait.map_or(Span::ZERO, |wait| wait.mean()));
    }
    time
}
