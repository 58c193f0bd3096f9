//! What a result does not cover: load that was not simulated, and limits that were not tested.

use quotasim_planner::Summary;

use super::parts::{joined, listed};
use crate::Step;

/// A sentence on the load that a passing result leaves out.
pub(super) fn unreached(result: &Summary) -> Option<String> {
    const MOST: usize = 4;
    let part =
        |path: &String| if path.ends_with(".shape") { format!("the peak of `{path}`") } else { format!("`{path}`") };
    let more = (result.unreached.len() > MOST).then(|| format!("{} more", result.unreached.len() - MOST));
    let parts = joined(result.unreached.iter().take(MOST).map(part).chain(more).collect());
    (result.passed == Some(true) && !parts.is_empty()).then(|| format!("The run leaves out {parts}."))
}

/// The step that makes a run reach the load that [`unreached`] names.
pub(super) fn reaching_step(result: &Summary) -> Option<Step> {
    let nobody_comes =
        result.servers.peak > 0 && result.users.peak > 0 && result.users.seen.0 <= result.users.peak.into();
    let sessions = if nobody_comes { " Users join and leave only if they have a `session`." } else { "" };
    let text = format!("To judge all of the load, make `duration` longer or start that load earlier.{sessions}");
    unreached(result).map(|_| Step { text, ..Step::default() })
}

pub(super) fn never_fired_note(names: &[String]) -> Option<String> {
    let (subject, pronoun) = if names.len() == 1 { ("Workload", "it") } else { ("Workloads", "them") };
    (!names.is_empty())
        .then(|| format!("{subject} {} never ran, so the result says nothing about {pronoun}.", listed(names)))
}

/// The note on limits that dropped nothing although their demand is above their allowance.
pub(super) fn overdrawn_note(limits: &[String]) -> Option<String> {
    let reason = "Saved-up budget or a long period hides that in this run, but would not in a longer run.";
    (!limits.is_empty()).then(|| format!("Steady demand is above what {} allows. {reason}", listed(limits)))
}

pub(super) fn untested_note(limits: &[String], unmeasured: &[String]) -> Option<String> {
    let (unmeasured, off): (Vec<String>, Vec<String>) =
        limits.iter().cloned().partition(|limit| unmeasured.contains(limit));
    let note = |limits: &[String], reasons: [&str; 2]| match limits.len() {
        0 => None,
        1 => Some(format!("{} was not tested, because {}.", listed(limits), reasons[0])),
        _ => Some(format!("{} were not tested, because {}.", listed(limits), reasons[1])),
    };
    let notes = [
        note(&unmeasured, ["the log does not give what it counts", "the log does not give what they count"]),
        note(&off, ["it has no allowance set", "they have no allowance set"]),
    ];
    notes.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}
