//! Restarts and outages.

use quotasim_engine::model::{Incident, IncidentKind};
use quotasim_engine::{Share, Span, Time};

use super::Compiler;
use crate::read::{At, FieldExt, Name, items};
use crate::spec::EventSpec;
use crate::units::spell;

impl Compiler<'_> {
    pub(super) fn add_events(&mut self) {
        for (name, spec) in items(&self.spec.events) {
            let (Some(at), Some(kind)) = (spec.need(&spec.at, "at: 30m", self.log), self.incident_kind(spec)) else {
                continue;
            };
            if at.value >= self.model.duration {
                let message =
                    format!("the run ends at {}, before the event `{}`", spell(self.model.duration), name.value);
                self.log.warn(at.at.error(message).help("make `duration` longer"));
            }
            self.model.incidents.push(Incident { name: name.to_string(), at: Time::at(at.value), kind });
        }
    }

    fn incident_kind(&mut self, spec: &EventSpec) -> Option<IncidentKind> {
        if let Some(restart) = &spec.restart {
            let stray = spec.outage.at().or(spec.share.at()).or(spec.calls.at());
            self.log.refuse(
                stray,
                "this is for an outage, and the event is a restart",
                "write the outage as an event of its own",
            );
            if self.spec.servers.is_none() && self.spec.places.is_none() && !self.spec.is_faulty {
                return self.log.fail(
                    restart
                        .at
                        .error("there are no `servers` to restart")
                        .help("add `servers`, or make the event an `outage`"),
                );
            }
            let places = items(&spec.r#in).iter().filter_map(|name| self.place_id(name)).collect();
            return Some(IncidentKind::Restart {
                share: restart.value,
                over: spec.over.or_default(Span::ZERO),
                places,
            });
        }
        let Some(outage) = &spec.outage else {
            let fault = spec
                .origin
                .error("this event says nothing of what happens")
                .help("add `restart: 100%` or `outage: 2m`");
            return if spec.is_faulty { None } else { self.log.fail(fault) };
        };
        self.log.refuse(
            spec.over.at().or(spec.r#in.at()),
            "this is for a restart, and the event is an outage",
            "an outage takes `share` and `calls`",
        );
        let call = |name: &At<Name>| self.platform.call_id(name).or_else(|| self.unknown_call(name, []));
        Some(IncidentKind::Outage {
            length: outage.value,
            share: spec.share.or_default(Share::ALL),
            calls: items(&spec.calls).iter().filter_map(call).collect(),
        })
    }
}
