//! A result in sentences.

use quotasim_planner::summary::{Drops, LimitFigures, PeakPeriod};
use quotasim_planner::{Summary, coverage};

use crate::Unit::{Clock, Count, Seconds, Share};
pub(super) use crate::pages::parts::per;
use crate::pages::parts::{self, amounts, counted, listed};
use crate::pages::{causes, gaps, losses};
use crate::{Answer, Step};

pub(super) fn verdict(result: &Summary) -> String {
    let untested = gaps::untested_note(&result.unmeasured_limits, &result.unmeasured_limits);
    gaps::unreached(result).into_iter().chain(untested).fold(fit(result), |fit, gap| format!("{fit} {gap}"))
}

/// Whether the load fits. If not, the first failure and its cause.
fn fit(result: &Summary) -> String {
    let hold = match result.thresholds.len() {
        1 => "the threshold holds".to_owned(),
        2 => "both thresholds hold".to_owned(),
        all => format!("all {all} thresholds hold"),
    };
    let failed: Vec<_> = result.thresholds.iter().filter(|judged| !judged.passed).map(causes::failure).collect();
    match (result.passed, losses::unchecked(result)) {
        (None, _) => format!("{}.", overview(result)),
        (Some(true), Some(unchecked)) => format!("Work is lost, although {hold}. {unchecked}"),
        (Some(true), None) if !result.unreached.is_empty() => {
            format!("Only a part of this load was simulated, and for that part {hold}.")
        }
        (Some(true), None) if has_harm(result) => format!("This load fits: {hold}."),
        (Some(true), None) => format!("This load fits: {hold}. {}.", overview(result)),
        (Some(false), _) => {
            let why = causes::headline(result).unwrap_or_else(|| format!("{}.", parts::joined(failed)));
            format!("This load does not fit. {why}")
        }
    }
}

fn has_harm(result: &Summary) -> bool {
    result.total.dropped.any() || result.total.lost.any()
}

/// What breaks first, why, and what is lost.
pub(super) fn answers(result: &Summary) -> Vec<Answer> {
    // Without thresholds, the verdict has said which limit drops most.
    let most = binding_drops(result).filter(|_| result.passed.is_some());
    let most = most.map(|(limit, drops)| who_is_dropped(result, limit, drops) + ".");
    let binds = result.binding_limit.as_ref().and_then(|path| result.limit_or_pacer(path));
    let binds = binds.is_some_and(|limit| limit.dropped.any() || limit.queued.any());
    let answers = [
        Answer::of("What breaks first", [earlier_drops(result), most]),
        Answer::of(if binds { "Why" } else { "The nearest limit" }, [binding(result), causes::chance_note(result)]),
        Answer::of("What else fails", [other_failures(result)]),
        losses::answer(result, None).filter(|_| {
            has_harm(result) || result.passed == Some(false) || result.players.is_some() || result.total.streams.any()
        }),
        Answer::of("In a longer run", [overdrawn(result)]),
        crate::pages::cost::answer(result),
        Answer::of("Against the log", [replay(result)]),
        Answer::of("Against the live export", [result.observed.as_ref().map(super::observed::finding)]),
    ];
    answers.into_iter().flatten().collect()
}

pub(super) fn steps(result: &Summary) -> Vec<Step> {
    let assumptions = || {
        Step::new("See whether the verdict depends on what the vendor has not published.", "run", [])
            .flag("--each-assumption")
    };
    let steps = match result.passed {
        Some(false) => [
            Some(Step::new("Find the smallest changes that make it fit.", "advise", [])),
            Some(Step::new("Get those changes on one page, with the largest load that fits.", "review", [])),
        ],
        Some(true) if losses::unchecked(result).is_some() => [
            Some(losses::checking_step(result, None)),
            Some(Step::new("Get those changes on one page, with the largest load that fits.", "review", [])),
        ],
        Some(true) => [
            Some(Step::new("Find how much more load fits.", "review", [])),
            (!result.assumptions.is_empty()).then(assumptions),
        ],
        None => {
            let text = "The scenario has no thresholds, so it neither passes nor fails. Say what must hold, as here.";
            [
                Some(Step::new(
                    text,
                    "run",
                    [&coverage::adding_thresholds(result, &coverage::missing_thresholds(result))],
                )),
                None,
            ]
        }
    };
    gaps::reaching_step(result).into_iter().chain(steps.into_iter().flatten()).collect()
}

/// What happens to the requests, as a sentence without its full stop.
fn overview(result: &Summary) -> String {
    let total = &result.total;
    let of_actions = |some: f64| format!("{} of {}", Count.format(some), counted(total.actions.0, "action"));
    let mut what_happens = match binding_drops(result) {
        Some((limit, drops)) => who_is_dropped(result, limit, drops),
        None if total.dropped.any() => format!("{} of requests are dropped", share(total.drop_rate)),
        None if !total.requests.any() => "No request is made".to_owned(),
        None if total.lost.any() => {
            let losing: Vec<_> = total.causes.iter().filter(|(_, figures)| figures.lost.any()).collect();
            let to = losing.first().map(|(cause, _)| {
                format!("{} because of {}", if losing.len() > 1 { ", mostly" } else { "" }, causes::named(cause))
            });
            let verb = if total.lost.0 == 1.0 { "is" } else { "are" };
            format!("No request is dropped, but {} {verb} lost{}", of_actions(total.lost.0), to.unwrap_or_default())
        }
        None => format!("Nothing is dropped or lost in {}", counted(total.requests.0, "request")),
    };
    // Any run ends with a few actions in progress.
    if total.unfinished.0 > (total.actions.0 / 10.0).max(1.0) {
        let link = if total.dropped.any() || total.lost.any() || !total.requests.any() { "and" } else { "but" };
        what_happens += &format!(", {link} {} are unfinished at the end", of_actions(total.unfinished.0));
    }
    what_happens
}

fn binding_drops(result: &Summary) -> Option<(&str, &Drops)> {
    let limit = result.binding_limit.as_deref()?;
    Some((limit, result.limit(limit)?.drops.as_deref()?))
}

fn dropped(drops: &Drops) -> f64 {
    drops.workloads.values().map(|count| count.0).sum()
}

fn is_on_new_servers(drops: &Drops) -> bool {
    drops.on_new_servers.0 > dropped(drops) / 2.0
}

fn who_is_dropped(result: &Summary, limit: &str, drops: &Drops) -> String {
    let main = drops.workloads.first().filter(|(_, count)| count.0 >= dropped(drops) * 0.8).map(|(name, _)| name);
    let whose = main.map(|name| format!("`{name}` ")).unwrap_or_default();
    let place = if is_on_new_servers(drops) { " on new servers" } else { "" };
    let errors =
        main.and_then(|name| result.workloads.get(name)).map_or(&result.total.errors, |figures| &figures.errors);
    let error = match &result.first_drop {
        Some(first) if first.limit == limit => Some(&first.error),
        // A result does not say which error a limit's drops were, but the counts tell.
        _ => {
            let own = main.map_or(dropped(drops), |name| drops.workloads[name].0);
            let mut enough = errors.iter().filter(|(_, count)| count.0 >= own).map(|(key, _)| key);
            let first = enough.next();
            first.filter(|_| enough.next().is_none()).filter(|key| errors[*key].0 == own || errors.len() == 1)
        }
    };
    let with = error
        .filter(|error| !limit.ends_with(*error))
        .map(|error| format!(" with error `{error}`,"))
        .unwrap_or_default();
    format!("From {}, {whose}requests{place} are dropped{with} by `{limit}`", Clock.format(drops.first_at))
}

fn share(value: Option<f64>) -> String {
    parts::optional(Share, value)
}

/// The details under the decision.
pub(super) fn findings(result: &Summary) -> Vec<String> {
    let by_cause = |result: &Summary| losses::by_cause(["loss", "Losses"], &result.total.causes);
    let findings = [worst_minute, by_cause, loads, unknown_writes, averages];
    findings.iter().filter_map(|finding| finding(result)).collect()
}

fn overdrawn(result: &Summary) -> Option<String> {
    let others = result.overdrawn_limits.iter().filter(|limit| Some(*limit) != result.cause.as_ref());
    gaps::overdrawn_note(&others.cloned().collect::<Vec<_>>())
}

/// The failures that the headline leaves out, if any has another cause.
fn other_failures(result: &Summary) -> Option<String> {
    let thresholds =
        result.thresholds.iter().filter_map(|judged| Some((causes::failure(judged), judged.cause.as_ref()?)));
    let backlog = result.backlog.iter().map(|backlog| (causes::piling_up(backlog), &backlog.cause));
    let others = thresholds.chain(backlog).filter(|(_, cause)| Some(*cause) != result.cause.as_ref());
    let others: Vec<String> = others.map(|(what, cause)| causes::with_cause(&what, result, cause)).collect();
    (!others.is_empty()).then(|| others.join(" "))
}

fn binding(result: &Summary) -> Option<String> {
    let path = result.binding_limit.as_ref()?;
    let limit = result.limit_or_pacer(path)?;
    // A headline on the same cause has already said where.
    let place = if result.cause.as_ref() == Some(path) { String::new() } else { causes::details(limit) };
    let average = if result.replications > 1 { " in an average run" } else { "" };
    if path.starts_with("pools.") && (limit.dropped.any() || limit.queued.any()) {
        return Some(busy_pool(path, limit));
    }
    let opening = if limit.dropped.any() {
        format!("`{path}` drops {}{average}{place}", counted(limit.dropped.0, "request"))
    } else if limit.queued.any() {
        format!("`{path}` makes {} wait{average}{place}", counted(limit.queued.0, "request"))
    } else if result.passed == Some(false) && result.cause.is_some() {
        return None;
    } else {
        format!("No limit drops or delays a request. The most used limit is `{path}`")
    };
    let is_paid_for =
        result.cost.iter().flat_map(|cost| cost.items.values()).any(|item| item.lifts.as_ref() == Some(path));
    let peak = limit.peak.as_ref().zip(limit.peak_use).map(|(peak, used)| {
        let asked = format!("{} of its allowance ({})", Share.format(used), demand(peak));
        match (limit.dropped.any(), used > 1.0) {
            (true, false) if limit.drops.as_deref().is_some_and(is_on_new_servers) => String::new(),
            (true, false) => {
                format!(
                    " Demand over a whole period is at most {asked}, so the cause is a burst or a shrinking allowance."
                )
            }
            (false, true) if result.cause.as_ref() != Some(path) && !is_paid_for => {
                format!(" Its peak demand is {asked}, but too briefly to drop anything.")
            }
            _ => format!(" Its peak demand is {asked}."),
        }
    });
    Some(format!("{opening}.{}", peak.unwrap_or_default()))
}

fn busy_pool(path: &str, pool: &LimitFigures) -> String {
    let waiting = pool.waiting.unwrap_or_default();
    let full =
        pool.dropped.any().then(|| format!(" Its queue is full for {}.", counted(pool.dropped.0, "more action")));
    format!(
        "`{path}` makes {} wait for a worker, up to {} at once. Its workers are busy {} of the time.{}",
        counted(pool.queued.0, "action"),
        Count.format(waiting.deepest.into()),
        share(pool.mean_use),
        full.unwrap_or_default()
    )
}

fn demand(peak: &PeakPeriod) -> String {
    let last = |amount| parts::in_unit(amount, peak.bytes, peak.unit.as_ref());
    let amount = match peak.allowance {
        Some(allowance) => format!("{} against {}", amounts(peak.bytes).format(peak.demand as f64), last(allowance.0)),
        None => last(peak.demand as f64),
    };
    format!("{amount} {}", per(peak.period))
}

fn worst_minute(result: &Summary) -> Option<String> {
    let worst = Some(result.total.worst_minute).filter(|worst| !worst.has_few_requests())?;
    let (at, rate, overall) = (Clock.format(worst.at?), share(worst.drop_rate), share(result.total.drop_rate));
    let counts = format!("{} of {}", Count.format(worst.dropped.0), counted(worst.requests.0, "request"));
    Some(if result.replications > 1 {
        format!(
            "The worst minute of a run drops {rate} on average (at most {counts}, from {at}); the whole run drops {overall}."
        )
    } else {
        format!("The worst minute, from {at}, drops {rate} ({counts}); the whole run drops {overall}.")
    })
}

fn earlier_drops(result: &Summary) -> Option<String> {
    let first = result.first_drop.as_ref().filter(|first| Some(&first.limit) != result.binding_limit.as_ref())?;
    let at = Clock.format(first.at);
    Some(format!(
        "The first drops come from `{}`, at {at}: mostly requests of `{}`, with error `{}`.",
        first.limit, first.workload, first.error
    ))
}

fn loads(result: &Summary) -> Option<String> {
    let players = result.players?;
    let [median, p99] = [players.load_p50?, players.load_p99?].map(|time| Seconds.format(time));
    let (failed, all) = (Count.format(players.loads_lost.0), counted(players.loads.0, "load"));
    Some(format!("Loading a player's data takes {median} (median) and {p99} (p99); {failed} of {all} fail."))
}

fn unknown_writes(result: &Summary) -> Option<String> {
    let total = &result.total;
    let cases = counted(total.risky_retries.0, "case");
    let twice = total.risky_retries.any().then(|| format!(" In {cases}, a retry could apply the same change twice."));
    let writes = counted(total.unknown_writes.0, "write");
    let applied = format!("{writes} returned an error, but may still have changed the data.");
    total.unknown_writes.any().then(|| applied + &twice.unwrap_or_default())
}

fn averages(result: &Summary) -> Option<String> {
    let runs = Some(result.replications).filter(|runs| *runs > 1)?;
    Some(format!(
        "Counts are averages over {runs} replications (runs with different seeds), so they can have decimals."
    ))
}

fn replay(result: &Summary) -> Option<String> {
    let replay = result.replay.as_ref()?;
    let first_wrong = replay.first_mismatch.as_ref().map(|row| match &row.refused_by {
        Some(limit) => {
            format!(" The first mismatch is on line {}: the call succeeded, but `{limit}` refuses it here.", row.line)
        }
        None => {
            format!(" The first mismatch is on line {}: the call was refused, but no limit refuses it here.", row.line)
        }
    });
    Some(format!(
        "{} of the log's {} are predicted correctly ({}).{}",
        Count.format(replay.agreed.0),
        counted(replay.compared.0, "outcome"),
        share(replay.agreement),
        first_wrong.unwrap_or_default()
    ))
}

/// Reasons to doubt the result.
pub(super) fn notes(result: &Summary) -> Vec<String> {
    let off = result.untested_limits.iter().filter(|path| !result.unmeasured_limits.contains(path));
    let untested = off.filter_map(|path| {
        let peak = result.limit(path).and_then(|limit| limit.peak.as_ref());
        let busiest = peak.map(|peak| format!(" Its peak demand is {}.", demand(peak)));
        let note = gaps::untested_note(std::slice::from_ref(path), &[])? + &busiest.unwrap_or_default();
        Some(format!("{note} To test a figure, set `limits.{path}.base`."))
    });
    let close = result.thresholds.iter().filter(|judged| {
        parts::interval(result, &judged.metric).is_some_and(|(low, high)| low < judged.bound && judged.bound < high)
    });
    let close: Vec<String> = close.map(|judged| judged.threshold.clone()).collect();
    let too_close = (!close.is_empty()).then(|| {
        format!(
            "The result of {} is uncertain: the bound is inside the 95% interval. Add replications.",
            listed(&close)
        )
    });
    too_close.into_iter().chain(gaps::never_fired_note(&result.never_fired)).chain(untested).collect()
}
