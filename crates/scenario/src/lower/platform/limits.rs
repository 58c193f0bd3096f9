//! Limits and their queues.

use quotasim_engine::model::{Algorithm, AmountId, Cap, Dimension, Limit, Measure, Queue, QueueId, Quota, WhenFull};
use quotasim_engine::{Amount, Bytes, Span};

use super::{Builder, device_type};
use crate::bounds;
use crate::facts::{Certainty, LimitFacts, Setter};
use crate::names::{self, keys, text};
use crate::syntax::{
    Allowance, At, Field, FieldExt, LimitSpec, Location, Name, QueueOrder, Sink, WhenFullWord, items, present,
    same_name,
};

impl Builder<'_> {
    pub(super) fn add_limits(&mut self, sink: &mut Sink) {
        let charged = self.charged_paths();
        for (level, limits) in items(&self.spec.limits) {
            for (name, spec) in limits.iter() {
                if self.service.limits.len() == bounds::ENTRIES {
                    return sink.report(name.at.error(format!("there can be at most {} limits", bounds::ENTRIES)));
                }
                let path = format!("{}.{}", level.value, name.value);
                if name.at.is_own() && spec.calls.is_none() && !charged.contains(&path.to_ascii_lowercase()) {
                    sink.report(self.uncharged(level, name));
                    continue;
                }
                let limit = self.limit(level, name, spec, sink);
                let mut figures = present!(spec: algorithm, base, per_user, per_server, period, start, cap);
                self.facts.limits.push(LimitFacts {
                    source: text(&spec.source),
                    date: text(&spec.date),
                    certainty: spec.certainty.or_default(Certainty::Unstated),
                    note: text(&spec.note).trim().to_owned(),
                    overridden: !name.at.is_own() && figures.any(Location::is_own),
                });
                self.service.limits.push(limit);
                self.limit_specs.push(spec.clone());
            }
        }
        let is_used = |name: &str| self.service.queues.iter().any(|queue| queue.name == name);
        for (name, _) in items(&self.spec.queues).iter().filter(|(name, _)| name.at.is_own() && !is_used(name)) {
            let error = name.at.error(format!("no limit uses a queue named `{}`", name.value));
            let error = error.help("use it as the `queue` of a limit, or remove it");
            sink.report(error.suggest(name, self.service.queues.iter().map(|queue| queue.name.as_str())));
        }
    }

    /// A limit that no call pays is usually a typo for one of the platform's limits.
    fn uncharged(&self, level: &At<Name>, name: &At<Name>) -> crate::Diagnostic {
        let levels = items(&self.spec.limits);
        let error = |at: &Location| {
            at.error(format!("no call is charged to the limit `{}.{}`", level.value, name.value))
                .help("list the limit under a call's `charges`, or give the limit a list of `calls`")
        };
        let included = |name: &&At<Name>| !name.at.is_own();
        if level.at.is_own() {
            error(&level.at)
                .suggest(level, levels.iter().map(|(name, _)| name).filter(included).map(|name| &*name.value))
        } else {
            let siblings =
                levels.iter().filter(|(other, _)| other.value == level.value).flat_map(|(_, limits)| limits.iter());
            error(&name.at).suggest(name, siblings.map(|(name, _)| name).filter(included).map(|name| &*name.value))
        }
    }

    /// After an error the limit is a placeholder, so that its calls can still be checked.
    fn limit(&mut self, level: &str, name: &str, spec: &LimitSpec, sink: &mut Sink) -> Limit {
        spec.need(&spec.algorithm, "algorithm: sliding_log", sink);
        let algorithm = spec.algorithm.or_default(Algorithm::TokenBucket);
        if spec.per_user.is_none() && spec.per_server.is_none() {
            spec.need(&spec.base, "base: 100", sink);
        }
        if !algorithm.has_period() {
            let (message, help) = match algorithm {
                Algorithm::Held => {
                    ("a `held` limit has no `period`", "remove it; a step's `expires` says how long an item counts")
                }
                _ => ("a concurrency limit has no `period`", "remove it; `base` requests may be in flight at once"),
            };
            sink.refuse(own(&spec.period), message, help);
        } else if spec.need(&spec.period, "period: 1m", sink).is_some() {
            sink.refuse_below_1ms(&spec.period, "period", "write it as in `period: 1m`");
        }
        let by = names::distinct(items(&spec.by).iter().map(|dimension| dimension.value));
        let is_by_server = by.contains(&Dimension::Server);
        if is_by_server {
            let help = "remove it, or `server` from `by`";
            sink.refuse(own(&spec.users_lag), "`users_lag` is for limits that follow all concurrent users", help);
            sink.refuse(spec.per_server.at(), "`per_server` is for limits that servers share", help);
        }
        let lag = spec.users_lag.clone().filter(|lag| lag.value > Span::ZERO);
        sink.refuse_below_1ms(&lag, "users_lag", "leave it out to follow the users without a delay");
        let counts = match &spec.unit {
            Some(unit) if same_name(unit, "bytes") => Measure::Bytes(spec.round.or_default(Bytes(1)).max(Bytes(1))),
            Some(unit) if same_name(unit, "copies") => Measure::Copies,
            Some(unit) if !same_name(unit, "requests") && !same_name(unit, "items") => {
                Measure::Amount(self.amount(unit, sink))
            }
            _ => Measure::Requests,
        };
        if !counts.is_bytes() {
            sink.refuse(spec.round.at(), "`round` is for limits that count bytes", "add `unit: bytes`");
        }
        let when_full = match (&spec.queue, spec.when_full.get()) {
            (Some(queue), _) => {
                let help = "remove `when_full` or `queue`";
                sink.refuse(own(&spec.when_full), "a limit with a `queue` cannot have `when_full`", help);
                self.queue(queue, sink).map_or(WhenFull::Refuse, WhenFull::Wait)
            }
            (None, Some(WhenFullWord::SendBack)) => WhenFull::SendBack,
            (None, _) => WhenFull::Refuse,
        };
        check_kind(spec, algorithm, &by, when_full, sink);
        let types = &mut self.device_types;
        // Its error is set once the calls are known.
        let mut limit = Limit {
            by,
            counts,
            ban: spec.ban.get(),
            users_peak: spec.users_peak.get().filter(|_| algorithm == Algorithm::Held),
            device_type: spec.device_type.as_ref().and_then(|name| device_type(self.spec, types, name, sink)),
            users_lag: lag.get().filter(|_| !is_by_server),
            when_full,
            ..Limit::new(level, name, algorithm, Amount::ZERO, spec.period.or_default(Span::MINUTE))
        };
        limit.quota = quota(&limit, spec, self.facts.setter.as_ref(), sink);
        limit
    }

    pub(super) fn amount(&mut self, unit: &At<Name>, sink: &mut Sink) -> AmountId {
        let known = &mut self.service.amounts;
        if ["byte", "bytes", "kb", "mb", "request"].iter().any(|word| same_name(unit, word)) {
            let error = unit.at.error(format!("`{}` cannot be the name of an amount", unit.value));
            sink.report(error.help("a limit's `unit` is `requests`, `bytes` or a word of your own, such as `tokens`"));
        } else if known.len() == bounds::KINDS {
            sink.report(unit.at.error(format!("there can be at most {} kinds of amount", bounds::KINDS)));
        }
        AmountId::from_index(
            names::position(unit, known.iter().map(String::as_str))
                .unwrap_or_else(|| names::intern(known, unit.to_string())),
        )
    }

    fn queue(&mut self, name: &At<Name>, sink: &mut Sink) -> Option<QueueId> {
        let queues = items(&self.spec.queues);
        let (name, length) = &queues[names::find(name, "queue under `queues`", keys(queues), sink)?];
        let strict = self.services[0].spec.queue_order.get() == Some(QueueOrder::Strict);
        let queue = Queue { name: name.to_string(), length: length.0, strict };
        Some(QueueId::from_index(names::intern(&mut self.service.queues, queue)))
    }
}

/// Refuses the fields that a limit of this kind cannot have.
fn check_kind(spec: &LimitSpec, algorithm: Algorithm, by: &[Dimension], when_full: WhenFull, sink: &mut Sink) {
    let waits = spec.queue.at().or(spec.when_full.at()).filter(|_| when_full != WhenFull::Refuse);
    sink.refuse(
        waits.filter(|_| spec.ban.is_some()),
        "a limit with a `ban` refuses, so nothing waits for it",
        "remove this or `ban`",
    );
    if algorithm != Algorithm::Held {
        return sink.refuse(own(&spec.users_peak), "`users_peak` is for a `held` limit", "remove it");
    }
    sink.refuse(waits, "a `held` limit refuses, so nothing waits for it", "remove this field");
    if by.iter().any(|by| matches!(by, Dimension::User | Dimension::Device | Dimension::Key)) {
        sink.refuse(
            spec.by.at(),
            "a `held` limit cannot count by user, device or key",
            "count by store, server, client or project",
        );
    }
    let peak = spec.users_peak.at().filter(|_| by.contains(&Dimension::Server));
    sink.refuse(
        peak,
        "`users_peak` is for limits that follow all concurrent users",
        "remove it, or `server` from `by`",
    );
}

/// The location of a field if the user wrote it. A platform's own field may be meant for another choice.
fn own<T: Clone>(field: &Field<T>) -> Option<&Location> {
    field.at().filter(|at| at.is_own())
}

/// The figures of a limit, checked against its kind and against what the platform's setter takes.
pub(crate) fn quota(limit: &Limit, spec: &LimitSpec, setter: Option<&Setter>, sink: &mut Sink) -> Quota {
    let is_bucket = limit.algorithm.saves_up();
    if !is_bucket {
        let bucket_field = own(&spec.start).or(own(&spec.cap)).or(own(&spec.closing_lift));
        let help = "remove this, or write `algorithm: token_bucket`";
        sink.refuse(bucket_field, "only a token bucket has a balance", help);
    }
    let base: Field<Allowance> = spec.base.as_ref().and_then(|base| Some(base.with(base.0?)));
    let setter = setter.filter(|setter| same_name(&setter.level, &limit.level));
    let figures = [
        ("base", &base, setter.map(|it| it.ranges(&limit.name)[0])),
        ("per_user", &spec.per_user, setter.map(|it| it.ranges(&limit.name)[1])),
    ];
    let allowances = [&base, &spec.per_user, &spec.per_server]
        .into_iter()
        .flatten()
        .filter(|figure| figure.is_size)
        .map(|it| &it.at);
    let balances = [&spec.start, &spec.cap].into_iter().flatten().filter(|figure| figure.is_size).map(|it| &it.at);
    for at in allowances.chain(balances).filter(|_| !limit.counts.is_bytes()) {
        let error = at.error(if limit.counts == Measure::Requests {
            "this limit counts requests, not bytes"
        } else {
            "this limit does not count bytes"
        });
        sink.report(error.help("write a plain number, or add `unit: bytes`"));
    }
    for (field, figure, range) in figures {
        let Some(figure) = figure.as_ref().filter(|figure| !figure.is_size) else { continue };
        if let Some((setter, range)) = setter.zip(range).filter(|(_, range)| !range.contains(&figure.amount.as_f64())) {
            let message = format!("{} takes a `{field}` from {} to {}", setter.function, range.start(), range.end());
            sink.report(figure.at.error(message).help("write a value in that range").of_cap(&setter.function));
        }
    }
    let without_figure = if spec.base.is_none() { Amount::ZERO } else { Amount::UNLIMITED };
    let base = base.map_or(without_figure, |base| base.amount);
    let has_balance = is_bucket && base != Amount::UNLIMITED;
    let (start, start_times) = match spec.start.get().filter(|_| has_balance).map(|start| start.level) {
        None => (None, None),
        Some(Cap::At(start)) => (Some(start), None),
        Some(Cap::Unlimited) => (Some(Amount::UNLIMITED), None),
        Some(Cap::Times(times)) => (None, Some(times)),
    };
    let lifted = |times: f64| Amount::from_f64((base.as_f64() * times).min(bounds::ALLOWANCE));
    Quota {
        base,
        per_user: spec.per_user.get().map_or(Amount::ZERO, |per_user| per_user.amount),
        per_server: spec.per_server.get().map_or(Amount::ZERO, |per_server| per_server.amount),
        start,
        start_times,
        cap: spec.cap.get().filter(|_| has_balance).map(|cap| cap.level).unwrap_or_default(),
        closing_balance: spec.closing_lift.get().filter(|_| has_balance).map(lifted),
    }
}
