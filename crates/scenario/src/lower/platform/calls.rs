//! Calls, and the limits that each of their legs pays.

use quotasim_engine::model::{Algorithm, Call, Charge, Effect, ItemChange, Leg, LimitId, Measure, WhenFull};
use quotasim_engine::{Span, Varying};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, device_type, services};
use crate::syntax::{
    At, CallSpec, Either, Field, FieldExt, LegSpec, Name, RefusedCalls, ServiceSpec, Sink, items, present, same_name,
};

type LimitIds = FxHashMap<String, LimitId>;

/// A call of one leg holds that leg's fields itself.
fn legs(call: &CallSpec) -> Vec<LegSpec> {
    let CallSpec { origin, has_errors, charges, cost, latency, effect, cached, legs, .. } = call.clone();
    match legs {
        Some(legs) => legs.value.0.into_iter().map(|leg| leg.value).collect(),
        None => vec![LegSpec { origin, has_errors, charges, cost, latency, effect, cached }],
    }
}

/// The limits that a leg names, each with its own cost if it has one.
fn charges(leg: &LegSpec) -> impl Iterator<Item = (At<Name>, Option<u32>)> {
    items(&leg.charges).iter().flat_map(|charge| match &charge.value {
        Either::Short(path) => vec![(charge.with(path.clone()), None)],
        Either::Long(costs) => costs.iter().map(|(path, cost)| (path.clone(), Some(cost.0))).collect(),
    })
}

/// The setting from the latest layer. Within a layer the last one wins, so list them from general to specific.
fn latest<T: Copy, const N: usize>(settings: [&Field<T>; N]) -> Option<T> {
    settings.into_iter().flatten().max_by_key(|setting| setting.at.layer()).map(|setting| setting.value)
}

/// The service's latency for a leg with this effect, unless `particular` overrides it.
fn latency(service: &ServiceSpec, particular: &Field<Varying<Span>>, effect: Effect) -> Varying<Span> {
    let by_effect = if effect == Effect::Write { &service.write_latency } else { &service.read_latency };
    latest([&service.latency, by_effect, particular]).unwrap_or(Varying::Fixed(Span::ZERO))
}

impl Builder<'_> {
    /// The paths of the limits that calls name, in lower case.
    pub(super) fn charged_paths(&self) -> FxHashSet<String> {
        let legs: Vec<LegSpec> = items(&self.spec.calls).iter().flat_map(|(_, call)| legs(call)).collect();
        legs.iter().flat_map(charges).map(|(path, _)| path.to_ascii_lowercase()).collect()
    }

    pub(super) fn add_calls(&mut self, sink: &mut Sink) {
        let calls = items(&self.spec.calls);
        let paths = self.service.limits.iter().map(|limit| limit.path().to_ascii_lowercase());
        let ids: LimitIds = paths.zip((0..).map(LimitId::from_index)).collect();
        let mut attached = vec![Vec::new(); calls.len()];
        let names = self.call_and_service_names();
        let names: Vec<_> = names.iter().map(|(call, service)| (&**call, &**service)).collect();
        for (index, limit) in self.limit_specs.iter().enumerate() {
            for call in items(&limit.calls).iter().flat_map(|name| services::calls_named(&names, name, sink)) {
                attached[call.index()].push(LimitId::from_index(index));
            }
        }
        for ((name, spec), attached) in calls.iter().zip(attached) {
            let service = spec
                .service
                .as_ref()
                .and_then(|name| services::find(self.services, name, sink))
                .unwrap_or(&self.services[0]);
            let settings = &service.spec;
            let leg_specs = legs(spec);
            if let Some(legs) = &spec.legs {
                if !matches!(leg_specs.len(), 1 | 2) {
                    sink.report(legs.at.error("a call has one leg, or two: a read and then a write"));
                }
                let misplaced = present!(spec: charges, cost, latency, effect, cached).next();
                sink.refuse(misplaced, "in a call with `legs`, this field belongs in a leg", "move it into a leg");
            }
            let mut call = Call {
                name: name.to_string(),
                service: service.name.clone(),
                items: spec.items.or_default(ItemChange::Put),
                cumulative: spec.cumulative.or_default(false),
                hides_retry_time: !latest([&settings.retry_after, &spec.retry_after]).unwrap_or(true),
                ..Call::default()
            };
            for (index, leg) in leg_specs.iter().enumerate() {
                let cacheable = leg.cached.or_default(false);
                let is_plain = leg_specs.len() == 1 && !cacheable;
                let effect = if is_plain { Effect::None } else { [Effect::Read, Effect::Write][index.min(1)] };
                let attached = if index == 0 { &attached[..] } else { &[] };
                let effect = leg.effect.or_default(effect);
                let levels = self.levels(leg, attached, &ids, settings, sink);
                call.legs.push(Leg { levels, latency: latency(settings, &leg.latency, effect), effect, cacheable });
                call.refusal_latencies.push(latency(settings, &settings.refusal_latency, effect));
            }
            call.queue_full_error = spec.queue_full.as_ref().map(|error| self.error(error));
            items(&spec.devices).iter().for_each(|name| _ = device_type(self.spec, &mut self.device_types, name, sink));
            self.service.calls.push(call);
        }
        self.name_limits_errors();
        let mut calls = std::mem::take(&mut self.service.calls);
        for call in &mut calls {
            let service =
                self.services.iter().find(|service| service.name == call.service).unwrap_or(&self.services[0]);
            self.apply_service(call, &service.spec, sink);
        }
        self.service.calls = calls;
    }

    fn levels(
        &self,
        leg: &LegSpec,
        attached: &[LimitId],
        ids: &LimitIds,
        settings: &ServiceSpec,
        sink: &mut Sink,
    ) -> Vec<Vec<Charge>> {
        let limits = &self.service.limits;
        let usual_cost = |limit: LimitId| match leg.cost.get() {
            Some(cost)
                if limits[limit.index()].counts == Measure::Requests
                    && limits[limit.index()].algorithm != Algorithm::Held =>
            {
                cost.0
            }
            _ => 1,
        };
        let mut paid: Vec<Charge> = Vec::new();
        for (path, cost) in charges(leg) {
            match ids.get(&path.to_ascii_lowercase()) {
                Some(&limit) if paid.iter().any(|charge| charge.limit == limit) => {
                    let error = path.at.error("this limit is charged twice");
                    sink.report(error.help(format!("write `{}: 2` to charge two units", path.value)));
                }
                Some(&limit) => paid.push(Charge { limit, cost: cost.unwrap_or_else(|| usual_cost(limit)) }),
                None if self.was_removed(&path) || sink.is_full() => {}
                None => {
                    let known: Vec<String> = limits.iter().map(|limit| limit.path()).collect();
                    let error = path.at.error(format!("there is no limit named `{}`", path.value));
                    sink.report(error.suggest(&path, known.iter().map(String::as_str)));
                }
            }
        }
        for &limit in attached {
            if paid.iter().all(|charge| charge.limit != limit) {
                paid.push(Charge { limit, cost: usual_cost(limit) });
            }
        }
        // The caller's own limits come before any of the service's, whatever their levels.
        let is_callers = |charge: &Charge| matches!(limits[charge.limit.index()].when_full, WhenFull::Wait(_));
        paid.sort_by_key(|charge| (!is_callers(charge), charge.limit));
        let all_or_none = settings.refused_calls.get() == Some(RefusedCalls::Free);
        let together = |a: &Charge, b: &Charge| {
            is_callers(a) == is_callers(b)
                && (is_callers(a) || all_or_none || limits[a.limit.index()].level == limits[b.limit.index()].level)
        };
        paid.chunk_by(together).map(<[Charge]>::to_vec).collect()
    }

    /// Whether a `null` removed the limit or its level.
    pub(super) fn was_removed(&self, path: &str) -> bool {
        let (Some(levels), Some((level, name))) = (&self.spec.limits, path.split_once('.')) else { return false };
        levels.removed.iter().any(|removed| same_name(removed, level))
            || levels.iter().any(|(other, limits)| {
                same_name(other, level) && limits.removed.iter().any(|removed| same_name(removed, name))
            })
    }

    /// A caller's limit needs no error of its own if each of its calls has one for a full queue.
    fn name_limits_errors(&mut self) {
        let mut queue_errors = vec![None; self.service.limits.len()];
        for call in &self.service.calls {
            for charge in call.charges() {
                let shared = queue_errors[charge.limit.index()].get_or_insert(call.queue_full_error);
                *shared = call.queue_full_error.and(*shared);
            }
        }
        for (index, queue_error) in queue_errors.into_iter().enumerate() {
            let limit = &self.service.limits[index];
            self.service.limits[index].error = match (limit.when_full, queue_error.flatten()) {
                (WhenFull::Wait(_), Some(error)) => error,
                _ => self.error(&self.limit_specs[index].error.or_default(limit.name.as_str().into())),
            };
        }
    }
}
