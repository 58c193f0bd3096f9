//! Restarts, crashes and outages.

use quotasim_engine::model::{Incident, IncidentKind, Restart};
use quotasim_engine::{Share, Span, Time};

use super::Lowering;
use crate::syntax::{At, EventSpec, FieldExt, Name, items};
use crate::units::spell;

impl Lowering<'_> {
    pub(super) fn add_events(&mut self) {
        for (name, spec) in items(&self.spec.events) {
            let (Some(at), Some(kind)) = (spec.need(&spec.at, "at: 30m", self.sink), self.incident_kind(spec)) else {
                continue;
            };
            if at.value >= self.model.duration {
                let message =
                    format!("the run ends at {}, before the event `{}`", spell(self.model.duration), name.value);
                self.sink.warn(at.at.error(message).help("make `duration` longer"));
            }
            self.model.incidents.push(Incident { name: name.to_string(), at: Time::at(at.value), kind });
        }
    }

    fn restart(&mut self, spec: &EventSpec, share: &At<Share>) -> Option<Restart> {
        let is_crash = spec.restart.is_none();
        let kind = if is_crash { "crash" } else { "restart" };
        let both = spec.crash.at().filter(|_| !is_crash);
        self.sink.refuse(both, "an event is a restart or a crash, not both", "write the crash as a separate event");
        let misplaced = spec.outage.at().or(spec.share.at()).or(spec.calls.at()).or(spec.service.at());
        let help = "write the outage as a separate event";
        self.sink.refuse(misplaced, &format!("this field is for an outage, but the event is a {kind}"), help);
        if self.spec.servers.is_none() && self.spec.places.is_none() && !self.spec.has_errors {
            let error = share.at.error(format!("there are no `servers` to {kind}"));
            return self.sink.fail(error.help("add `servers`, or make the event an `outage`"));
        }
        Some(Restart {
            share: share.value,
            over: spec.over.or_default(Span::ZERO),
            places: items(&spec.r#in).iter().filter_map(|name| self.place_id(name)).collect(),
            is_crash,
            to: self.destinations(&spec.to, spec.has_errors),
            rejoin: spec.rejoin.get(),
        })
    }

    fn incident_kind(&mut self, spec: &EventSpec) -> Option<IncidentKind> {
        if let Some(share) = spec.restart.as_ref().or(spec.crash.as_ref()) {
            return self.restart(spec, share).map(IncidentKind::Restart);
        }
        let Some(outage) = &spec.outage else {
            let error = spec.origin.error("this event is not a restart, a crash or an outage");
            let help = "add `restart: 100%`, `crash: 10%` or `outage: 2m`";
            return if spec.has_errors { None } else { self.sink.fail(error.help(help)) };
        };
        let help = "an outage takes `share` and `calls`";
        let misplaced = spec.over.at().or(spec.r#in.at()).or(spec.to.at()).or(spec.rejoin.at());
        self.sink.refuse(misplaced, "this field is for a restart, but the event is an outage", help);
        let call = |name: &At<Name>| self.platform.call_id(name).or_else(|| self.unknown_call(name, Vec::new()));
        let mut calls: Vec<_> = items(&spec.calls).iter().filter_map(call).collect();
        if spec.calls.is_none() || spec.service.is_some() {
            calls.extend(self.platform.calls_of(items(&spec.service), self.sink));
            if calls.is_empty() && self.platform_is_valid && !self.platform.service.calls.is_empty() {
                self.sink.refuse(Some(&outage.at), "no call belongs to the service that is down", "name a `service`");
            }
        }
        Some(IncidentKind::Outage { length: outage.value, share: spec.share.or_default(Share::ALL), calls })
    }
}
