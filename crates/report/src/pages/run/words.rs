//! A result in sentences.

use quotasim_planner::Summary;
use quotasim_planner::summary::{CauseFigures, Drops, PeakPeriod};

use crate::Unit::{Clock, Count, Seconds, Share};
use crate::pages::causes;
use crate::pages::parts::{self, amounts, counted, listed};

/// The first failure and its cause. Without one: what happens to the requests, and whether the thresholds hold.
pub(super) fn verdict(result: &Summary) -> String {
    causes::headline(result).unwrap_or_else(|| overview(result))
}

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
    let is_piling_up = total.unfinished.0 > (total.actions.0 / 10.0).max(1.0);
    if is_piling_up {
        let link = if total.dropped.any() || total.lost.any() || !total.requests.any() { "and" } else { "but" };
        what_happens += &format!(", {link} {} are unfinished at the end", of_actions(total.unfinished.0));
    }
    let failed: Vec<_> = result.thresholds.iter().filter(|judged| !judged.passed).collect();
    let has_problem = total.dropped.any() || total.lost.any() || is_piling_up;
    let every = |count| if count == 2 { "both thresholds".to_owned() } else { format!("all {count} thresholds") };
    let thresholds = match (&failed[..], result.thresholds.len()) {
        (_, 0) => return what_happens + ".",
        ([], 1) => "the threshold holds".to_owned(),
        ([], all) => format!("{} hold", every(all)),
        ([one], _) => causes::failure(one),
        (several, all) if several.len() == all => format!("{} fail", every(all)),
        (several, all) => format!("{} of {all} thresholds fail", several.len()),
    };
    let is_surprise = has_problem == failed.is_empty() && total.requests.any();
    format!("{what_happens}; {}{thresholds}.", if is_surprise { "however, " } else { "" })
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
    let with =
        error.filter(|error| !limit.ends_with(*error)).map(|error| format!(" with error {error},")).unwrap_or_default();
    format!("From {}, {whose}requests{place} are dropped{with} by `{limit}`", Clock.format(drops.first_at))
}

fn share(value: Option<f64>) -> String {
    parts::optional(Share, value)
}

/// The sentences under the verdict.
pub(super) fn findings(result: &Summary) -> Vec<String> {
    let overdrawn = |result: &Summary| {
        let others = result.overdrawn_limits.iter().filter(|limit| Some(*limit) != result.cause.as_ref());
        parts::overdrawn_note(&others.cloned().collect::<Vec<_>>())
    };
    let findings = [
        other_failures,
        causes::chance_note,
        overdrawn,
        drops_of_cause,
        binding,
        worst_minute,
        earlier_drops,
        losses,
        loads,
        final_saves,
        unknown_writes,
        streams,
        replay,
        averages,
    ];
    findings.iter().filter_map(|finding| finding(result)).collect()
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

fn drops_of_cause(result: &Summary) -> Option<String> {
    let (limit, drops) = binding_drops(result).filter(|_| result.cause.is_some())?;
    Some(who_is_dropped(result, limit, drops) + ".")
}

fn binding(result: &Summary) -> Option<String> {
    let path = result.binding_limit.as_ref()?;
    let limit = result.limit_or_pacer(path)?;
    // A headline on the same cause has already said where.
    let place = if result.cause.as_ref() == Some(path) { String::new() } else { causes::details(limit) };
    let average = if result.replications > 1 { " in an average run" } else { "" };
    let opening = if limit.dropped.any() {
        format!("`{path}` drops {}{average}{place}", counted(limit.dropped.0, "request"))
    } else if limit.queued.any() {
        format!("`{path}` makes {} wait{average}{place}", counted(limit.queued.0, "request"))
    } else if result.passed == Some(false) && result.cause.is_some() {
        return None;
    } else {
        format!("No limit drops or delays a request. The most used limit is `{path}`")
    };
    let peak = limit.peak.as_ref().zip(limit.peak_use).map(|(peak, used)| {
        let asked = format!("{} of its allowance ({})", Share.format(used), demand(peak));
        match (limit.dropped.any(), used > 1.0) {
            (true, false) if limit.drops.as_deref().is_some_and(is_on_new_servers) => String::new(),
            (true, false) => {
                format!(
                    " Demand over a whole period is at most {asked}, so the cause is a burst or a shrinking allowance."
                )
            }
            (false, true) if result.cause.as_ref() != Some(path) => {
                format!(" Its peak demand is {asked}, but too briefly to drop anything.")
            }
            _ => format!(" Its peak demand is {asked}."),
        }
    });
    Some(format!("{opening}.{}", peak.unwrap_or_default()))
}

/// `a minute`, `per 10s`.
pub(super) fn per(period: f64) -> String {
    match Seconds.format(period).as_str() {
        "1s" => "a second".to_owned(),
        "1m" => "a minute".to_owned(),
        "1h" => "an hour".to_owned(),
        "1d" => "a day".to_owned(),
        other => format!("per {other}"),
    }
}

fn demand(peak: &PeakPeriod) -> String {
    let unit = amounts(peak.bytes);
    let against = peak.allowance.map(|allowance| format!(" against {}", unit.format(allowance.0)));
    format!("{}{} {}", unit.format(peak.demand as f64), against.unwrap_or_default(), per(peak.period))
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
        "The first drops come from `{}`, at {at}: mostly requests of `{}`, with error {}.",
        first.limit, first.workload, first.error
    ))
}

fn losses(result: &Summary) -> Option<String> {
    let total = &result.total;
    if !total.lost.any() {
        let is_saved = total.dropped.any() && !total.unfinished.any() && !total.skipped.any();
        return is_saved.then(|| "No action is lost: every dropped request succeeds on a retry.".to_owned());
    }
    let users = result.users.affected.filter(|affected| *affected > 0.0);
    let users = users.map(|share| format!(" This affects {} of users.", Share.format(share))).unwrap_or_default();
    let (actions, verb) = (counted(total.lost.0, "action"), if total.lost.0 == 1.0 { "is" } else { "are" });
    let (rate, causes) = (share(total.loss_rate), lost_to(&total.causes));
    Some(format!("{actions} ({rate}) {verb} lost, even after any retries.{users}{causes}"))
}

/// A sentence on the causes of some losses.
fn lost_to<'a>(causes: impl IntoIterator<Item = (&'a String, &'a CauseFigures)>) -> String {
    const MOST: usize = 4;
    let losing: Vec<_> = causes.into_iter().filter(|(_, figures)| figures.lost.any()).collect();
    let part = |(cause, figures): &(&String, &CauseFigures)| {
        format!("{} from {}", Count.format(figures.lost.0), causes::named(cause))
    };
    match &losing[..] {
        [] => String::new(),
        [(cause, _)] => format!(" The cause of every loss is {}.", causes::named(cause)),
        several => format!(" Losses by cause: {}.", several.iter().take(MOST).map(part).collect::<Vec<_>>().join(", ")),
    }
}

fn loads(result: &Summary) -> Option<String> {
    let players = result.players?;
    let [median, p99] = [players.load_p50?, players.load_p99?].map(|time| Seconds.format(time));
    let (failed, all) = (Count.format(players.loads_lost.0), counted(players.loads.0, "load"));
    Some(format!("Loading a player's data takes {median} (median) and {p99} (p99); {failed} of {all} fail."))
}

fn final_saves(result: &Summary) -> Option<String> {
    let players = result.players.filter(|players| players.final_saves.any())?;
    let all = counted(players.final_saves.0, "final save");
    let lost = if players.final_saves_lost.any() {
        let play = counted(players.play_minutes_lost, "minute");
        format!("{} of {all} are lost, which loses {play} of player progress", Count.format(players.final_saves_lost.0))
    } else {
        format!("None of {all} is lost")
    };
    let open = players.final_saves_unfinished;
    let verb = if open.0 == 1.0 { "was" } else { "were" };
    let open = open.any().then(|| format!("; {} {verb} still in progress at the end", counted(open.0, "save")));
    Some(format!("{lost}{}.{}", open.unwrap_or_default(), lost_to(&result.final_save_causes)))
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

fn streams(result: &Summary) -> Option<String> {
    let total = &result.total;
    let cut_short = Count.format(total.streams_cut_short.0);
    total
        .streams
        .any()
        .then(|| format!("Streams that ended too early: {cut_short} of {}.", Count.format(total.streams.0)))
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
    let untested = result.untested_limits.iter().filter_map(|path| {
        let peak = result.limit(path).and_then(|limit| limit.peak.as_ref());
        let busiest = peak.map(|peak| format!(" Its peak demand is {}.", demand(peak)));
        Some(parts::untested_note(std::slice::from_ref(path))? + &busiest.unwrap_or_default())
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
    too_close.into_iter().chain(parts::never_fired_note(&result.never_fired)).chain(untested).collect()
}
