//! What a result loses, and whether its thresholds would notice, for every page that shows a verdict.

use quotasim_planner::summary::CauseFigures;
use quotasim_planner::{Figures, Summary, coverage};

use super::causes;
use super::parts::{self, counted, listed};
use crate::Unit::{Count, Share};
use crate::{Answer, Step};

/// A sentence names at most this many workloads or causes.
const MOST: usize = 4;

pub(super) const PLAYERS: &str = "What players lose";
pub(super) const OTHERS: &str = "What is lost";

fn question(result: &Summary) -> &'static str {
    if result.servers.peak > 0 && result.users.peak > 0 { PLAYERS } else { OTHERS }
}

/// `context` says which result this is, if the page has several.
pub(super) fn answer(result: &Summary, context: Option<String>) -> Option<Answer> {
    let mut answer = Answer::of(question(result), [actions(result), final_saves(result), streams(result)])?;
    if let Some(context) = context {
        let mut letters = answer.text.chars();
        answer.text = format!("{context}, {}{}", letters.next()?.to_lowercase(), letters.as_str());
    }
    Some(answer)
}

fn actions(result: &Summary) -> Option<String> {
    let total = &result.total;
    if !total.lost.any() {
        let is_saved = total.dropped.any() && !total.unfinished.any() && !total.skipped.any();
        let reason = if is_saved { ": every dropped request succeeds on a retry" } else { "" };
        let when = if result.thresholds.iter().any(|judged| judged.later.is_some()) { " within the run" } else { "" };
        let skipped = total.skipped.0 - total.merged.0;
        let skipped = (skipped > 0.0).then(|| format!(", but {} are skipped", Count.format(skipped)));
        return total.actions.any().then(|| format!("No action is lost{when}{reason}{}.", skipped.unwrap_or_default()));
    }
    let mut losing: Vec<_> = result.workloads.iter().filter(|(_, figures)| figures.lost.any()).collect();
    losing.sort_by(|a, b| b.1.lost.0.total_cmp(&a.1.lost.0));
    let whose = match &losing[..] {
        [] => String::new(),
        [(name, _)] => format!(", all of `{name}`"),
        several => format!(": {}", by_workload(several)),
    };
    let users = result.users.affected.filter(|affected| *affected > 0.0);
    let users = users.map(|share| format!(" This affects {} of users.", Share.format(share))).unwrap_or_default();
    let (actions, verb) = (counted(total.lost.0, "action"), if total.lost.0 == 1.0 { "is" } else { "are" });
    let rate = parts::optional(Share, total.loss_rate);
    Some(format!("{actions} ({rate}) {verb} lost, even after any retries{whose}.{users}"))
}

fn by_workload(losing: &[(&String, &Figures)]) -> String {
    let part = |(name, figures): &(&String, &Figures)| format!("{} of `{name}`", Count.format(figures.lost.0));
    let (named, others) = losing.split_at(if losing.len() > MOST + 1 { MOST } else { losing.len() });
    let rest = Count.format(others.iter().map(|(_, figures)| figures.lost.0).sum());
    let more = (!others.is_empty()).then(|| format!("{rest} of {} other workloads", others.len()));
    parts::joined(named.iter().map(part).chain(more).collect())
}

/// A sentence on the causes of some losses. `noun` names one of them, and `heading` all.
pub(super) fn by_cause<'a>(
    [noun, heading]: [&str; 2],
    causes: impl IntoIterator<Item = (&'a String, &'a CauseFigures)>,
) -> Option<String> {
    let losing: Vec<_> = causes.into_iter().filter(|(_, figures)| figures.lost.any()).collect();
    let part = |(cause, figures): &(&String, &CauseFigures)| {
        format!("{} from {}", Count.format(figures.lost.0), causes::named(cause))
    };
    match &losing[..] {
        [] => None,
        [(cause, _)] => Some(format!("The cause of every {noun} is {}.", causes::named(cause))),
        several => {
            Some(format!("{heading} by cause: {}.", several.iter().take(MOST).map(part).collect::<Vec<_>>().join(", ")))
        }
    }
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
    let causes =
        by_cause(["lost final save", "Lost final saves"], &result.final_save_causes).map(|causes| format!(" {causes}"));
    // No setting that `advise` tries can prevent a race.
    let remedy = result
        .final_save_causes
        .keys()
        .find_map(|cause| super::game::prevention(cause))
        .map(|remedy| format!(" {remedy}"));
    Some(format!("{lost}{}.{}{}", open.unwrap_or_default(), causes.unwrap_or_default(), remedy.unwrap_or_default()))
}

fn streams(result: &Summary) -> Option<String> {
    let (all, cut_short) = (result.total.streams, Count.format(result.total.streams_cut_short.0));
    all.any().then(|| format!("Streams that ended too early: {cut_short} of {}.", Count.format(all.0)))
}

/// A sentence on the losses that a passing result's thresholds do not limit.
pub(super) fn unchecked(result: &Summary) -> Option<String> {
    let losing = coverage::unchecked_losses(result);
    if losing.is_empty() || result.passed != Some(true) {
        return None;
    }
    let lost = counted(losing.iter().map(|(_, figures)| figures.lost.0).sum(), "lost action");
    let names = listed(&Vec::from_iter(losing.iter().map(|(name, _)| (*name).clone())));
    Some(match coverage::only_workloads(result).filter(|named| losing.iter().all(|(name, _)| !named.contains(name))) {
        Some(named) => format!("The thresholds cover only {}, so they miss {lost} of {names}.", listed(&named)),
        None => format!("No threshold limits the {lost} of {names}."),
    })
}

/// The step that adds the thresholds that are missing and asks for advice. `set` are the result's own settings.
pub(super) fn checking_step(result: &Summary, set: Option<&String>) -> Step {
    let missing = coverage::missing_thresholds(result);
    let text = format!(
        "Decide whether those losses are acceptable. If not, add {} to the thresholds, and find the smallest changes that meet them.",
        listed(&missing)
    );
    Step::new(text, "advise", set.into_iter().chain([&coverage::adding_thresholds(result, &missing)]))
}
