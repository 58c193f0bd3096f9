//! A comparison in sentences.

use quotasim_planner::compare::{Row, Side};
use quotasim_planner::figure::{LOSS_RATE, SKIP_RATE, UNFINISHED_RATE, WORST_MINUTE};
use quotasim_planner::{Comparison, Summary};

use super::{headlines, shown};
use crate::pages::parts::listed;
use crate::pages::{causes, gaps, losses};
use crate::{Answer, Step, Unit};

/// The headline, and the findings under it. What fails comes before any ranking, which might favour the failing side.
pub(super) fn verdict_and_findings(comparison: &Comparison) -> (String, Vec<String>) {
    let sides = &comparison.sides;
    let sentences = match comparison.tolerance.filter(|_| comparison.passed.is_some()) {
        Some(tolerance) => against_baseline(comparison, tolerance),
        None if sides.iter().any(|side| side.result.passed == Some(false)) => {
            vec![own_thresholds(sides), undone_work(sides), ranking(comparison)]
        }
        None => {
            let same = || "The drop rates, the losses and the times are the same in every result.".to_owned();
            vec![undone_work(sides), Some(ranking(comparison).unwrap_or_else(same)), own_thresholds(sides)]
        }
    };
    let mut sentences = sentences.into_iter().flatten();
    (sentences.next().unwrap_or_default(), sentences.collect())
}

/// What breaks and what is lost in the last side whose thresholds fail, which is never the baseline if another fails.
pub(super) fn answers(comparison: &Comparison) -> Vec<Answer> {
    let Some(side) = comparison.sides.iter().rfind(|side| side.result.passed == Some(false)) else { return Vec::new() };
    let place = format!("In `{}`", side.label);
    let breaks = causes::headline(&side.result).map(|headline| format!("{place}: {headline}"));
    [Answer::of("What breaks first", [breaks]), losses::answer(&side.result, Some(place))]
        .into_iter()
        .flatten()
        .collect()
}

/// The commands are for the side that [`Comparison::focus`] gives.
pub(super) fn steps(comparison: &Comparison) -> Vec<Step> {
    let Some(Side { label, result }) = comparison.sides.get(comparison.focus()) else { return Vec::new() };
    if result.passed == Some(false) {
        vec![Step::new(format!("Find the smallest changes that make `{label}` fit."), "advise", [])]
    } else if comparison.has_regressed(comparison.focus()) {
        let text = format!("See what `{label}` drops, loses or delays. If that is intended, save a new baseline.");
        vec![Step::new(text, "run", [])]
    } else if comparison.passed.is_none() {
        vec![Step::new(format!("Find how much load fits in `{label}`."), "review", [])]
    } else {
        Vec::new()
    }
}

fn against_baseline(comparison: &Comparison, tolerance: f64) -> Vec<Option<String>> {
    let regressed = comparison.rows.iter().filter(|row| row.cells.iter().any(|cell| cell.regressed));
    let metrics: Vec<String> = regressed.map(|row| row.metric.clone()).collect();
    let beyond = format!("worse than the baseline by more than {}", Unit::Share.format(tolerance));
    let thresholds = own_thresholds(&comparison.sides);
    if comparison.sides.iter().any(|side| side.result.total.actions.is_zero()) {
        return vec![Some("One of the results has no actions, so there is nothing to compare.".to_owned()), thresholds];
    }
    let subject = if metrics.is_empty() { "No checked figure".to_owned() } else { listed(&metrics) };
    let regressions = Some(format!("{subject} {} {beyond}.", if metrics.len() > 1 { "are" } else { "is" }));
    let only_thresholds_fail = metrics.is_empty() && comparison.passed == Some(false);
    if only_thresholds_fail { vec![thresholds, regressions] } else { vec![regressions, thresholds] }
}

/// The sides whose own thresholds fail, and those whose thresholds hold.
fn own_thresholds(sides: &[Side]) -> Option<String> {
    let with = |passed| {
        let sides = sides.iter().filter(|side| side.result.passed == Some(passed));
        let labels: Vec<String> = sides.map(|side| side.label.clone()).collect();
        (!labels.is_empty()).then(|| format!("{} in {}", if passed { "hold" } else { "fail" }, listed(&labels)))
    };
    let clauses: Vec<String> = [false, true].into_iter().filter_map(with).collect();
    (!clauses.is_empty()).then(|| format!("The scenario's own thresholds {}.", clauses.join(", and ")))
}

/// The note that a side does clearly less of its work than another. Skipping work or piling it up also lowers the drop rate.
fn undone_work(sides: &[Side]) -> Option<String> {
    let undone = |result: &Summary| -> Option<f64> {
        [LOSS_RATE, SKIP_RATE, UNFINISHED_RATE].iter().map(|figure| figure.of(&result.total)).sum()
    };
    let mut shares: Vec<_> = sides.iter().filter_map(|side| Some((side, undone(&side.result)?))).collect();
    shares.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (&(best, least), &(worst, most)) = (shares.first()?, shares.last()?);
    // Any run ends with a few actions in progress, so a small difference means nothing.
    let is_clear = most > least * 1.1 + 0.005;
    // Otherwise the ranking by drop rate tells the same story.
    let drops_mislead = sides.iter().all(|side| side.result.total.drop_rate >= worst.result.total.drop_rate)
        || sides.iter().any(|side| side.result.total.drop_rate < best.result.total.drop_rate);
    (is_clear && drops_mislead).then(|| {
        format!(
            "`{}` leaves {} of its actions lost, skipped or unfinished, against {} with `{}`.",
            worst.label,
            Unit::Share.format(most),
            Unit::Share.format(least),
            best.label
        )
    })
}

/// Which sides are lowest and highest in the first headline figure that differs.
fn ranking(comparison: &Comparison) -> Option<String> {
    let has_handful = comparison.sides.iter().any(|side| side.result.total.worst_minute.has_few_requests());
    let differs = |row: &Row| row.cells.windows(2).any(|pair| shown(row, &pair[0]) != shown(row, &pair[1]));
    let mut telling = headlines(comparison).filter(|(_, row)| !(has_handful && row.metric == WORST_MINUTE.name));
    let (name, row) = telling.find(|(_, row)| differs(row))?;
    let measured =
        comparison.sides.iter().zip(&row.cells).filter_map(|(side, cell)| Some((&side.label, cell.value?, cell)));
    let mut sides: Vec<_> = measured.collect();
    sides.sort_by(|a, b| a.1.total_cmp(&b.1));
    let ((best, _, low), (worst, _, high)) = (sides.first()?, sides.last()?);
    let tied = sides.iter().filter(|side| side.1 == sides[0].1).map(|side| side.0.clone()).collect::<Vec<_>>();
    let best = if tied.len() < sides.len() { listed(&tied) } else { format!("`{best}`") };
    let is_noise =
        sides.len() == 2 && row.cells.iter().filter_map(|cell| cell.interval).any(|interval| interval.contains(0.0));
    let caveat = if is_noise { "; that difference may be only chance" } else { "" };
    Some(format!(
        "{name} is lowest with {best}, at {}, and highest with `{worst}`, at {}{caveat}.",
        shown(row, low),
        shown(row, high)
    ))
}

pub(super) fn notes(comparison: &Comparison) -> Vec<String> {
    let results = || comparison.sides.iter().map(|side| &side.result);
    let counted_time = |result: &Summary| result.duration - result.warmup;
    let is_single = |result: &Summary| result.replications < 2;
    let mut notes = Vec::new();
    if results().take(1).all(is_single) && results().skip(1).any(is_single) {
        notes
            .push("With one replication, a difference has no interval and may be chance. Add replications.".to_owned());
    }
    if results().zip(results().skip(1)).any(|(a, b)| counted_time(a) != counted_time(b)) {
        notes.push("The runs have different lengths, so compare their rates rather than their counts.".to_owned());
    }
    for side in &comparison.sides {
        notes.extend(
            gaps::never_fired_note(&side.result.never_fired).map(|note| format!("In `{}`: {note}", side.label)),
        );
    }
    notes
}
