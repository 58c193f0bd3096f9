//! The rows of the table, by the kind of scope that they belong to. The fields that they read say what each means.

use super::Explanation::{Cause, Conflict, DroppedRequests, FailedRequests, Lock, LostActions, SkippedActions};
use super::Explanation::{Limit as ByLimit, Nothing};
use super::Reader::{Call, Limit, Queue, Summary, Traffic};
use super::rows::{attempts, backlog, constant, count, extreme, mean, peak, share, time};
use super::{Explanation, Figure, Floor, Pooling, Quantile};
use crate::Unit;
use crate::summary::{AccountCapFigures, CauseFigures, Figures, LimitFigures};

/// A count of requests or actions that has the same name in a result and in the engine's tally.
macro_rules! tallied {
    ($field:ident) => {
        count(stringify!($field), Traffic(|of, _| Some(of.$field.0))).floor(Floor::Count(|tally| tally.$field))
    };
}

pub const REQUESTS: Figure = attempts("requests", Traffic(|of, _| Some(of.requests.0)));
pub const OK: Figure = count("ok", Traffic(|of, _| Some(of.ok.0))).good(DroppedRequests);
pub const CACHED: Figure = count("cached", Traffic(|of, _| Some(of.cached.0)));
pub const DROPPED: Figure = tallied!(dropped).bad(DroppedRequests);
pub const FAILED: Figure = tallied!(failed).bad(FailedRequests);
pub const ABANDONED: Figure = tallied!(abandoned).bad(LostActions);
pub const PENDING: Figure = backlog("pending", Traffic(|of, _| Some(of.pending.0)));
pub const DROP_RATE: Figure =
    share("drop_rate", Traffic(|of, _| of.drop_rate)).bad(DroppedRequests).floor(Floor::DropRate);
pub const WORST_MINUTE: Figure = Figure {
    pooling: Pooling::Mean,
    ..share("worst_minute.drop_rate", Traffic(|of, _| of.worst_minute.drop_rate))
        .bad(DroppedRequests)
        .floor(Floor::WorstMinute)
};
pub const ACTIONS: Figure = attempts("actions", Traffic(|of, _| Some(of.actions.0)));
pub const COMPLETED: Figure = count("completed", Traffic(|of, _| Some(of.completed.0))).good(LostActions);
pub const LOST: Figure = tallied!(lost).bad(LostActions);
pub const SKIPPED: Figure = tallied!(skipped).bad(SkippedActions);
pub const UNFINISHED: Figure = backlog("unfinished", Traffic(|of, _| Some(of.unfinished.0)));
pub const LOSS_RATE: Figure = share("loss_rate", Traffic(|of, _| of.loss_rate)).bad(LostActions).floor(Floor::LossRate);
/// The share of actions skipped. A merged action is not among them, since another does its work.
pub const SKIP_RATE: Figure =
    share("skip_rate", Traffic(|of, _| share_of_actions(of, of.skipped.0 - of.merged.0))).bad(SkippedActions);
pub const UNFINISHED_RATE: Figure =
    share("unfinished_rate", Traffic(|of, _| share_of_actions(of, of.unfinished.0))).bad(Explanation::UnfinishedWork);
pub const P50: Figure = time("p50", Quantile::P50, Traffic(|of, _| of.p50));
pub const P95: Figure = time("p95", Quantile::P95, Traffic(|of, _| of.p95));
pub const P99: Figure = time("p99", Quantile::P99, Traffic(|of, _| of.p99));
pub const MAX: Figure = time("max", Quantile::Max, Traffic(|of, _| of.max));
pub const STREAMS_CUT_SHORT: Figure = tallied!(streams_cut_short).bad(LostActions);

/// A result leaves out the errors that did not occur.
pub const ERRORS: Figure =
    count("errors.{error}", Traffic(|of, keys| Some(of.errors.get(keys.first()?).map_or(0.0, |count| count.0))))
        .bad(Explanation::Error)
        .floor(Floor::ErrorCount);

/// The figures of all requests and actions, and of each workload, place, project and device type.
pub(super) static TRAFFIC: &[Figure] = &[
    REQUESTS,
    OK,
    CACHED,
    DROPPED,
    FAILED,
    ABANDONED,
    PENDING,
    DROP_RATE,
    WORST_MINUTE,
    extreme("worst_minute.at", Unit::Seconds, Traffic(|of, _| of.worst_minute.at)).explained(DroppedRequests),
    extreme("worst_minute.requests", Unit::Count, Traffic(|of, _| Some(of.worst_minute.requests.0))),
    extreme("worst_minute.dropped", Unit::Count, Traffic(|of, _| Some(of.worst_minute.dropped.0))).bad(DroppedRequests),
    ACTIONS,
    COMPLETED,
    LOST,
    SKIPPED,
    tallied!(merged).explained(SkippedActions),
    UNFINISHED,
    LOSS_RATE,
    SKIP_RATE,
    UNFINISHED_RATE,
    P50,
    P95,
    P99,
    MAX,
    ERRORS,
    tallied!(conflicts).bad(Conflict),
    tallied!(unknown_writes).bad(FailedRequests),
    tallied!(risky_retries).bad(FailedRequests),
    tallied!(lock_waits).bad(Lock),
    tallied!(locks_stolen).bad(Lock),
    tallied!(kicks).bad(LostActions),
    count("streams", Traffic(|of, _| Some(of.streams.0))),
    STREAMS_CUT_SHORT,
    count("causes.{cause}.lost", Traffic(|of, keys| Some(cause(of, keys)?.lost.0))).bad(Cause),
    count("causes.{cause}.out_of_attempts", Traffic(|of, keys| Some(cause(of, keys)?.out_of_attempts.0))).bad(Cause),
    count("causes.{cause}.past_deadline", Traffic(|of, keys| Some(cause(of, keys)?.past_deadline.0))).bad(Cause),
    count("causes.{cause}.at_shutdown", Traffic(|of, keys| Some(cause(of, keys)?.at_shutdown.0))).bad(Cause),
    count("causes.{cause}.skipped", Traffic(|of, keys| Some(cause(of, keys)?.skipped.0))).bad(Cause),
    count("causes.{cause}.refused", Traffic(|of, keys| Some(cause(of, keys)?.refused.0))).bad(Cause),
];

pub const PEAK_USE: Figure = peak("peak_use", Unit::Share, Limit(|of, _| of.peak_use)).bad(ByLimit);
pub const PEAK_DEMAND: Figure =
    extreme("peak.demand", Unit::Count, Limit(|of, _| Some(of.peak.as_ref()?.demand as f64))).bad(ByLimit);
pub const PEAK_ALLOWANCE: Figure =
    extreme("peak.allowance", Unit::Count, Limit(|of, _| Some(of.peak.as_ref()?.allowance?.0))).good(ByLimit);

/// The figures of a limit, a pacer or a pool. A result leaves out `drops` where there were none.
pub(super) static LIMIT: &[Figure] = &[
    count("offered", Limit(|of, _| Some(of.offered.0))).explained(ByLimit),
    count("dropped", Limit(|of, _| Some(of.dropped.0))).bad(ByLimit).floor(Floor::LimitCount(|seen| seen.dropped)),
    count("queued", Limit(|of, _| Some(of.queued.0))).bad(ByLimit).floor(Floor::LimitCount(|seen| seen.queued)),
    PEAK_USE,
    share("mean_use", Limit(|of, _| of.mean_use)).bad(ByLimit),
    peak("waiting.deepest", Unit::Count, Limit(|of, _| Some(of.waiting.unwrap_or_default().deepest.into())))
        .bad(ByLimit),
    mean("waiting.mean_wait", Unit::Seconds, Limit(|of, _| Some(of.waiting.unwrap_or_default().mean_wait)))
        .bad(ByLimit),
    extreme("peak.at", Unit::Seconds, Limit(|of, _| Some(of.peak.as_ref()?.at))).explained(ByLimit),
    constant("peak.period", Unit::Seconds, Limit(|of, _| Some(of.peak.as_ref()?.period))),
    PEAK_DEMAND,
    PEAK_ALLOWANCE,
    extreme("drops.first_at", Unit::Seconds, Limit(|of, _| Some(of.drops.as_ref()?.first_at))).good(ByLimit),
    count("drops.on_new_servers", Limit(|of, _| Some(of.drops.as_ref().map_or(0.0, |drops| drops.on_new_servers.0))))
        .bad(ByLimit),
    count("drops.workloads.{workload}", Limit(drops_of_workload)).bad(ByLimit),
    share("drops.filled_by.{project}.{project}", Limit(filled_by)).explained(ByLimit),
];

/// A result leaves out the queues in which nothing waited.
pub(super) static QUEUE: &[Figure] = &[
    constant("length", Unit::Count, Queue(|of| (of.deepest > 0).then_some(of.length.into()))),
    peak("deepest", Unit::Count, Queue(|of| Some(of.deepest.into()))).bad(ByLimit),
    mean("mean_wait", Unit::Seconds, Queue(|of| Some(of.mean_wait))).bad(ByLimit),
];

/// The figures of a service or a call.
pub(super) static CALL: &[Figure] = &[
    attempts("requests", Call(|of, _| Some(of.requests.0))),
    count("ok", Call(|of, _| Some(of.ok.0))).good(DroppedRequests),
    count("cached", Call(|of, _| Some(of.cached.0))),
    count("dropped", Call(|of, _| Some(of.dropped.0))).bad(DroppedRequests),
    count("failed", Call(|of, _| Some(of.failed.0))).bad(FailedRequests),
    share("drop_rate", Call(|of, _| of.drop_rate)).bad(DroppedRequests),
    count("amounts.{amount}", Call(|of, keys| Some(of.amounts.get(keys.first()?).map_or(0.0, |used| used.0)))),
];

/// A result leaves out what cost nothing.
pub(super) static COST: &[Figure] = &[
    mean("total", Unit::Number, Summary(|of, _| Some(of.cost.as_ref().map_or(0.0, |cost| cost.total)))).bad(Nothing),
    mean("monthly", Unit::Number, Summary(|of, _| Some(of.cost.as_ref().map_or(0.0, |cost| cost.monthly))))
        .bad(Nothing),
    mean("items.{price}.total", Unit::Number, Summary(|of, keys| Some(paid(of, keys).map_or(0.0, |it| it.total))))
        .bad(Nothing),
    mean("items.{price}.monthly", Unit::Number, Summary(|of, keys| Some(paid(of, keys).map_or(0.0, |it| it.monthly))))
        .bad(Nothing),
];

pub const LOADS_LOST: Figure = count("loads_lost", Summary(|of, _| Some(of.players?.loads_lost.0)))
    .bad(LostActions)
    .floor(Floor::Count(|tally| tally.lost));
pub const LOAD_P95: Figure = time("load_p95", Quantile::P95, Summary(|of, _| of.players?.load_p95));

pub(super) static LOADS: &[Figure] = &[
    attempts("loads", Summary(|of, _| Some(of.players?.loads.0))),
    LOADS_LOST,
    time("load_p50", Quantile::P50, Summary(|of, _| of.players?.load_p50)),
    LOAD_P95,
    time("load_p99", Quantile::P99, Summary(|of, _| of.players?.load_p99)),
    time("load_max", Quantile::Max, Summary(|of, _| of.players?.load_max)),
];

pub const FINAL_SAVES_LOST: Figure = count("final_saves_lost", Summary(|of, _| Some(of.players?.final_saves_lost.0)))
    .bad(LostActions)
    .floor(Floor::Count(|tally| tally.lost));
pub const PLAY_MINUTES_LOST: Figure =
    count("play_minutes_lost", Summary(|of, _| Some(of.players?.play_minutes_lost))).bad(LostActions);

pub(super) static FINAL_SAVES: &[Figure] = &[
    attempts("final_saves", Summary(|of, _| Some(of.players?.final_saves.0))),
    FINAL_SAVES_LOST,
    backlog("final_saves_unfinished", Summary(|of, _| Some(of.players?.final_saves_unfinished.0))),
    PLAY_MINUTES_LOST,
];

pub const USERS_AFFECTED: Figure = share("affected", Summary(|of, _| of.users.affected)).bad(LostActions);

pub(super) static USERS: &[Figure] = &[
    peak("peak", Unit::Count, Summary(|of, _| Some(of.users.peak.into()))),
    count("seen", Summary(|of, _| Some(of.users.seen.0))),
    USERS_AFFECTED,
];

pub(super) static SERVERS: &[Figure] = &[peak("peak", Unit::Count, Summary(|of, _| Some(of.servers.peak.into())))];

pub(super) static STORES: &[Figure] = &[peak(
    "{store}.busiest_minute",
    Unit::Count,
    Summary(|of, keys| Some(of.stores.get(keys.first()?)?.busiest_minute.0)),
)
.bad(Nothing)];

pub(super) static ACCOUNTS: &[Figure] = &[
    constant("{account}.{cap}.used", Unit::Count, Summary(|of, keys| Some(cap(of, keys)?.used as f64))).bad(Nothing),
    constant("{account}.{cap}.cap", Unit::Count, Summary(|of, keys| Some(cap(of, keys)?.cap as f64))),
    constant("{account}.{cap}.left", Unit::Count, Summary(|of, keys| Some(cap(of, keys)?.left as f64))).good(Nothing),
];

pub(super) static REPLAY: &[Figure] = &[
    count("compared", Summary(|of, _| Some(of.replay.as_ref()?.compared.0))),
    count("agreed", Summary(|of, _| Some(of.replay.as_ref()?.agreed.0))).good(Nothing),
    share("agreement", Summary(|of, _| of.replay.as_ref()?.agreement)).good(Nothing),
    count("refusals_predicted", Summary(|of, _| Some(of.replay.as_ref()?.refusals_predicted.0))),
    count("refusals_missed", Summary(|of, _| Some(of.replay.as_ref()?.refusals_missed.0))).bad(Nothing),
    count("false_refusals", Summary(|of, _| Some(of.replay.as_ref()?.false_refusals.0))).bad(Nothing),
    extreme(
        "first_mismatch.line",
        Unit::Count,
        Summary(|of, _| Some(of.replay.as_ref()?.first_mismatch.as_ref()?.line as f64)),
    ),
    extreme("first_mismatch.at", Unit::Seconds, Summary(|of, _| Some(of.replay.as_ref()?.first_mismatch.as_ref()?.at))),
];

pub(super) static STORAGE: &[Figure] = &[
    constant("days_left", Unit::Count, Summary(|of, _| Some(of.storage?.days_left.into()))).good(ByLimit),
    constant("days", Unit::Count, Summary(|of, _| Some(of.storage?.days.into()))),
    constant("peak_use", Unit::Share, Summary(|of, _| Some(of.storage?.peak_use))).bad(ByLimit),
    constant("stored_bytes", Unit::Bytes, Summary(|of, _| Some(of.storage?.stored_bytes))).bad(ByLimit),
    constant("allowed_bytes", Unit::Bytes, Summary(|of, _| Some(of.storage?.allowed_bytes))).good(ByLimit),
];

pub(super) static RUN: &[Figure] = &[
    constant("format", Unit::Count, Summary(|of, _| Some(of.format.number().into()))),
    constant("seed", Unit::Count, Summary(|of, _| Some(of.seed as f64))),
    constant("replications", Unit::Count, Summary(|of, _| Some(of.replications.into()))),
    constant("duration", Unit::Seconds, Summary(|of, _| Some(of.duration))),
    constant("warmup", Unit::Seconds, Summary(|of, _| Some(of.warmup))),
    extreme("first_drop.at", Unit::Seconds, Summary(|of, _| Some(of.first_drop.as_ref()?.at))).good(DroppedRequests),
];

fn share_of_actions(figures: &Figures, count: f64) -> Option<f64> {
    figures.actions.any().then(|| count / figures.actions.0)
}

/// A result leaves out the causes that did nothing.
fn cause(figures: &crate::Figures, keys: &[String]) -> Option<CauseFigures> {
    Some(figures.causes.get(keys.first()?).copied().unwrap_or_default())
}

fn drops_of_workload(limit: &LimitFigures, keys: &[String]) -> Option<f64> {
    let workload = keys.first()?;
    Some(limit.drops.as_ref().and_then(|drops| drops.workloads.get(workload)).map_or(0.0, |count| count.0))
}

fn filled_by(limit: &LimitFigures, keys: &[String]) -> Option<f64> {
    let [refused, filler] = keys else { return None };
    Some(limit.drops.as_ref().and_then(|drops| drops.filled_by.get(refused)?.get(filler)).copied().unwrap_or(0.0))
}

fn paid<'a>(summary: &'a crate::Summary, keys: &[String]) -> Option<&'a crate::cost::CostItem> {
    summary.cost.as_ref()?.items.get(keys.first()?)
}

fn cap<'a>(summary: &'a crate::Summary, keys: &[String]) -> Option<&'a AccountCapFigures> {
    let [account, cap] = keys else { return None };
    summary.accounts.get(account)?.get(cap)
}
