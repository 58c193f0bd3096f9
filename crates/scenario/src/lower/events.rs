//! Restarts and outages.

use quotasim_engine::model::{Incident, IncidentKind};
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

    fn incident_kind(&mut self, spec: &EventSpec) -> Option<IncidentKind> {
        if let Some(restart) = &spec.restart {
            let misplaced = spec.outage.at().or(spec.share.at()).or(spec.calls.at());
            let help = "write the outage as a separate event";
            self.sink.refuse(misplaced, "this field is for an outage, but the event is a restart", help);
            if self.spec.servers.is_none() && self.spec.places.is_none() && !self.spec.has_errors {
                let error = restart.at.error("there are no `servers` to restart");
                return self.sink.fail(error.help("add `servers`, or make the event an `outage`"));
            }
            let places = items(&spec.r#in).iter().filter_map(|name| self.place_id(name)).collect();
            let over = spec.over.or_default(Span::ZERO);
            return Some(IncidentKind::Restart { share: restart.value, over, places });
        }
        let Some(outage) = &spec.outage else {
            let error = spec.origin.error("this event is neither a restart nor an outage");
            let help = "add `restart: 100%` or `outage: 2m`";
            return if spec.has_errors { None } else { self.sink.fail(error.help(help)) };
        };
        let help = "an outage takes `share` and `calls`";
        let misplaced = spec.over.at().or(spec.r#in.at());
        self.sink.refuse(misplaced, "this field is for a restart, but the event is an outage", help);
        let call = |name: &At<Name>| self.platform.call_id(name).or_else(|| self.unknown_call(name, Vec::new()));
        let calls = items(&spec.calls).iter().filter_map(call).collect();
        Some(IncidentKind::Outage { length: outage.value, share: spec.share.or_default(Share::ALL), calls })
    }
}
