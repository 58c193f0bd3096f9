//! Limits tight enough to bind, and calls that pay them.

use quotasim_engine::model::Dimension::{Call as ByCall, Client, Key, Project, Server, Store, User};
use quotasim_engine::model::*;
use quotasim_engine::{Amount, Bytes, Share, Span, Varying};

use super::Dice;

const ERRORS: usize = 4;
const BY: [&[Dimension]; 18] = [
    &[],
    &[],
    &[Server],
    &[Server],
    &[Server],
    &[Key],
    &[Store, Key],
    &[User],
    &[Client],
    &[Store],
    &[ByCall],
    &[Project],
    &[Server, Key],
    &[Server, Store],
    &[Server, Client],
    &[Server, User],
    &[Project, User, ByCall],
    &[User, Key],
];

pub(super) fn service(dice: &mut Dice, model: &Model) -> Service {
    let queues = dice.several(1..=2, |dice, index| Queue {
        name: format!("queue {index}"),
        length: dice.any(&[0, 1, 2, 3, 5, 8, 30]),
        strict: dice.one_in(3),
    });
    let mut limits = dice.several(1..=7, |dice, index| {
        let wait = WhenFull::Wait(QueueId::from_index(dice.index(queues.len())));
        let when_full = dice.any(&[wait, wait, wait, WhenFull::Refuse, WhenFull::Refuse, WhenFull::SendBack]);
        limit(dice, index, when_full, model)
    });
    let mut calls = dice.several(1..=4, |dice, index| call(dice, index, &limits));
    let mut pacer = limit(dice, limits.len(), WhenFull::Pace, model);
    (pacer.algorithm, pacer.counts) = (Algorithm::TokenBucket, Measure::Requests);
    keep_to_the_rules(&mut pacer);
    limits.push(pacer);
    let conflict_error = error(dice);
    let (failure_rate, failure_error, cache_lifetime) = (dice.share(Share::NONE), error(dice), dice.span(0..=8));
    let on_conflict =
        dice.any(&[Conflict::Overwrite, Conflict::Rerun, Conflict::Rerun, Conflict::Fail(conflict_error)]);
    for call in &mut calls {
        *call = Call { failure_rate, failure_error, cache_lifetime, on_conflict, ..call.clone() };
    }
    Service {
        calls,
        limits,
        queues,
        errors: (0..ERRORS).map(|index| ErrorKind { key: format!("e{index}"), ..ErrorKind::default() }).collect(),
        amounts: Vec::new(),
    }
}

fn error(dice: &mut Dice) -> ErrorId {
    ErrorId::from_index(dice.index(ERRORS))
}

fn limit(dice: &mut Dice, index: usize, when_full: WhenFull, model: &Model) -> Limit {
    use Algorithm::*;
    let by = dice.any(&BY).to_vec();
    let counts = dice.maybe(5, |dice| Measure::Bytes(Bytes(dice.any(&[1, 300, 1024])))).unwrap_or_default();
    let unit = unit(counts);
    let has_places = by.contains(&Server) && !model.people.places.is_empty();
    let mut limit = Limit {
        level: "level".into(),
        name: format!("limit {index}"),
        algorithm: dice.any(&[TokenBucket, TokenBucket, SlidingLog, FixedWindow, AnchoredWindow, Concurrency]),
        period: Span::from_secs(dice.any(&[1, 2, 3, 6, 10])),
        quota: quota(dice, unit),
        place_quotas: dice
            .maybe(8, |dice| (PlaceId(0), quota(dice, unit)))
            .filter(|_| has_places)
            .into_iter()
            .collect(),
        counts,
        device_type: None,
        users_peak: None,
        ban: None,
        is_lifted: false,
        users_lag: dice.maybe(5, |dice| dice.span(2..=20)),
        when_full,
        error: error(dice),
        by,
    };
    keep_to_the_rules(&mut limit);
    limit
}

/// One request for each key in up to a minute, whose counters are found through the key or else hashed.
pub(super) fn one_for_a_key(dice: &mut Dice, model: &Model) -> Limit {
    let when_full = dice.any(&[WhenFull::Refuse, WhenFull::Wait(QueueId(0))]);
    Limit {
        by: dice.any(&[vec![Key], vec![Client, Key]]),
        period: dice.span(10..=120),
        quota: Quota { base: Amount::ONE, ..Quota::default() },
        place_quotas: Vec::new(),
        counts: Measure::Requests,
        ..limit(dice, model.service.limits.len(), when_full, model)
    }
}

/// Another quota in the limit's unit.
pub(super) fn quota_for(dice: &mut Dice, limit: &Limit) -> Quota {
    quota(dice, unit(limit.counts))
}

/// About what one request is charged.
fn unit(counts: Measure) -> u64 {
    if counts.is_bytes() { 1500 } else { 1 }
}

fn quota(dice: &mut Dice, unit: u64) -> Quota {
    let amount = |dice: &mut Dice, halves| Amount(500_000 * unit * u64::from(dice.within(halves)));
    let at = Cap::At(amount(dice, 2..=16));
    Quota {
        base: if dice.one_in(25) { Amount::UNLIMITED } else { amount(dice, 1..=14) },
        per_user: dice.maybe(2, |dice| amount(dice, 1..=3)).unwrap_or_default(),
        per_server: Amount::ZERO,
        start: dice.maybe(2, |dice| amount(dice, 0..=16)),
        start_times: dice.maybe(3, |dice| Amount::whole(dice.within(0..=3).into())),
        cap: dice.any(&[Cap::default(), Cap::default(), Cap::Times(Amount(2_500_000)), at, Cap::Unlimited]),
        closing_balance: dice.maybe(4, |dice| amount(dice, 2..=12)),
    }
}

/// Takes out what a model may not say, and what the rules leave open: the past of a bucket that follows users and
/// is itself as young as a key or a user.
pub(super) fn keep_to_the_rules(limit: &mut Limit) {
    if limit.by.contains(&Server) {
        limit.users_lag = None;
    }
    let has_known_past = matches!(limit.by[..], [] | [Server | Client | ByCall | Project | Dimension::Device]);
    if limit.algorithm == Algorithm::TokenBucket && !has_known_past {
        for quota in limit.place_quotas.iter_mut().map(|(_, quota)| quota).chain([&mut limit.quota]) {
            (quota.per_user, quota.closing_balance) = (Amount::ZERO, None);
        }
    }
}

fn call(dice: &mut Dice, index: usize, limits: &[Limit]) -> Call {
    use Effect::{Read, Write};
    let effects = dice.any::<&[Effect]>(&[&[Read], &[Read], &[Write], &[Effect::None], &[Read, Write], &[Read, Write]]);
    let legs = effects.iter().map(|&effect| Leg {
        levels: levels(dice, limits),
        latency: if dice.one_in(4) { Varying::Fixed(Span::ZERO) } else { dice.varying(1..=4) },
        effect,
        cacheable: effects == [Read] && !dice.one_in(3),
    });
    Call {
        name: format!("call {index}"),
        legs: legs.collect(),
        refusal_latencies: dice
            .maybe(2, |dice| effects.iter().map(|_| dice.varying(0..=2)).collect())
            .unwrap_or_default(),
        queue_full_error: dice.maybe(2, error),
        max_size: dice.maybe(6, |dice| (Bytes(1800), error(dice))),
        cumulative: dice.one_in(2),
        hides_retry_time: dice.one_in(2),
        ..Call::default()
    }
}

fn levels(dice: &mut Dice, limits: &[Limit]) -> Vec<Vec<Charge>> {
    let mut levels = vec![Vec::new(); 3];
    for (index, limit) in limits.iter().enumerate() {
        let level = if matches!(limit.when_full, WhenFull::Wait(_)) { 0 } else { 1 + dice.index(2) };
        if dice.one_in(2) {
            levels[level].push(Charge { limit: LimitId::from_index(index), cost: dice.any(&[1, 1, 1, 1, 1, 2]) });
        }
    }
    levels.retain(|level| !level.is_empty());
    levels
}
