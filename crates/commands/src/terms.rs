//! What a platform's errors and limits mean, in the words of its own settings.

use std::collections::HashSet;

use quotasim_engine::Amount;
use quotasim_engine::model::{Call, Conflict, Dimension, ErrorId, Limit, Service, WhenFull};
use quotasim_scenario::{Certainty, LimitFacts, Scenario, Unit};

/// A meaning names at most this many limits or calls.
const MOST_NAMED: usize = 3;

/// Each error's key and meaning.
pub(crate) fn errors(scenario: &Scenario) -> impl Iterator<Item = (String, String)> {
    let service = &scenario.model.service;
    service.errors.iter().enumerate().filter_map(|(index, error)| {
        let sentences = sources(service, ErrorId::from_index(index));
        let label = (!error.label.is_empty()).then(|| format!("{}.", error.label));
        let meaning = if sentences.is_empty() { label? } else { sentences.join(" ") };
        Some((error.key.clone(), meaning))
    })
}

fn sources(service: &Service, error: ErrorId) -> Vec<String> {
    let calls = |has: &dyn Fn(&Call) -> bool| {
        named(
            service
                .calls
                .iter()
                .filter(|call| has(call))
                .filter_map(|call| call.name.rsplit('.').next().map(str::to_owned)),
        )
    };
    let refusing = service.limits.iter().filter(|limit| limit.error == error && limit.is_charged());
    // A call's own error takes the place of the error of a limit with a queue.
    let has_own_errors = service.calls.iter().any(|call| call.queue_full_error.is_some());
    let refusing = refusing.filter(|limit| !(has_own_errors && matches!(limit.when_full, WhenFull::Wait(_))));
    let refusal = match refusing.clone().count() {
        many if many > MOST_NAMED => {
            Some(format!("The request was over a limit. {many} limits share this error, so it does not say which."))
        }
        _ => named(refusing.map(Limit::path))
            .map(|limits| format!("The request was refused, because it was over the limit {limits}.")),
    };
    let sentences = [
        calls(&|call| call.queue_full_error == Some(error)).map(|calls| {
            format!("A call of {calls} was dropped before it was sent: its caller had no budget left, and the queue was full.")
        }),
        refusal,
calls(&|call| call.max_size.is_some_and(|(_, of)| of == error)).map(|_| "The value is too large to be written.".to_owned()),
        service.calls.iter().any(|call| call.on_conflict == Conflict::Fail(error)).then(|| "Another caller wrote the key during the update.".to_owned()),
        service.calls.iter().any(|call| call.failure_error == error)
            .then(|| "The service itself failed, at random or in an outage. That happens at any load.".to_owned()),
    ];
    sentences.into_iter().flatten().collect()
}

fn named(names: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = HashSet::new();
    let mut names: Vec<String> =
        names.map(|name| format!("`{name}`")).filter(|name| seen.insert(name.clone())).collect();
    if names.len() > MOST_NAMED {
        names.splice(MOST_NAMED - 1.., ["another".to_owned()]);
    }
    (!names.is_empty()).then(|| names.join(" or "))
}

/// Each limit's path, and what it allows.
pub(crate) fn limits(scenario: &Scenario) -> impl Iterator<Item = (String, String)> {
    let service = &scenario.model.service;
    service
        .limits
        .iter()
        .zip(&scenario.platform.limits)
        .map(|(limit, facts)| (limit.path(), allowance(service, limit, facts)))
}

fn allowance(service: &Service, limit: &Limit, facts: &LimitFacts) -> String {
    if limit.quota.base == Amount::UNLIMITED {
        return "It is turned off, so it refuses nothing here.".to_owned();
    }
    let mut charges = service.calls.iter().flat_map(Call::charges);
    let has_costs = charges.any(|charge| charge.cost != 1 && service.limits[charge.limit.index()] == *limit);
    let noun = format!(" {}", service.unit_of(limit).unwrap_or(if has_costs { "units" } else { "requests" }));
    let (unit, noun) = if limit.counts.is_bytes() { (Unit::Bytes, "") } else { (Unit::Count, &*noun) };
    let base = unit.exact(limit.quota.base.as_f64());
    let who = match Vec::from_iter(limit.by.iter().map(|dimension| dimension.word())).join(" and ") {
        nobody if nobody.is_empty() => "All callers together get".to_owned(),
        each => format!("Each {each} gets"),
    };
    let when = match limit.algorithm.has_period() {
        true => format!("every {}", Unit::Seconds.format(limit.period.as_secs_f64())),
        false => "at once".to_owned(),
    };
    let users = if limit.by.contains(&Dimension::Server) { "user on it" } else { "concurrent user" };
    let more = [(limit.quota.per_user, users), (limit.quota.per_server, "open server")]
        .into_iter()
        .filter(|part| part.0 > Amount::ZERO);
    let more: String =
        more.map(|(each, of)| format!(", plus {} for each {of}", unit.with_figures(each.as_f64(), 4))).collect();
    let excess = match limit.when_full {
        WhenFull::Wait(queue) => format!("More wait in a queue that holds {}.", service.queues[queue.index()].length),
        _ if limit.is_lifted => "More are paid for.".to_owned(),
        WhenFull::Refuse => limit.ban.map_or("More are refused.".to_owned(), |ban| {
            format!("After one more, all are refused for {}.", Unit::Seconds.format(ban.as_secs_f64()))
        }),
        _ => "More wait.".to_owned(),
    };
    let places = if limit.place_quotas.is_empty() { "" } else { " Some places have other figures." };
    let certainty = match facts.certainty {
        Certainty::Assumed | Certainty::Unpublished if !facts.overridden => " These figures are a guess.".to_owned(),
        _ if facts.note.is_empty() || facts.overridden => String::new(),
        _ => format!(" {}", facts.note),
    };
    format!("{who} {base}{noun} {when}{more}. {excess}{places}{certainty}")
}
