//! The page of `review`: the decisions of `run`, `plan`, `advise` and `storage`, without their details.

use quotasim_planner::advice::Advice;

use quotasim_planner::plan::Capacity;
use quotasim_planner::review::{Review, Search};
use quotasim_planner::storage::Projection;

use super::parts::{counted, listed};
use super::{ErrorColours, losses};
use crate::{Answer, DataFile, Figure, Page, Status, Step, Table, Unit};

/// The charts of the run that explain the decision.
const RUN_CHARTS: [&str; 5] = ["drop-rate", "lost-actions", "worst-server", "busiest-device", "play-lost"];
const LAST_ANSWERS: [&str; 4] = ["How much fits", "What to change", "Storage", "Cost"];
const RUN_FIGURES: [&str; 3] = ["Peak users", "Actions lost", "Users affected"];

pub fn review(review: &Review, colours: &ErrorColours) -> Page {
    let run = super::run(&review.result, review.timeline.as_ref(), review.device.as_ref(), colours);
    let mut page = Page { kind: "review", steps: Vec::from_iter(super::gaps::reaching_step(&review.result)), ..run };
    page.figures.retain(|figure| RUN_FIGURES.contains(&figure.label.as_str()));
    page.charts.retain(|chart| RUN_CHARTS.contains(&chart.name.as_str()) && !chart.is_empty());
    page.tables.iter_mut().skip(1).for_each(|table| table.detail = true);
    page.files.insert(0, DataFile::json("review.json", review));
    if review.passed.is_none() {
        let added = listed(&review.added_thresholds);
        page.notes.push(format!("The scenario has no thresholds, so the plan and the advice use {added}."));
    }
    add_advice(&mut page, review, &review.advice);
    match &review.plan {
        Some(plan) => add_plan(&mut page, review, plan),
        None => page.notes.push("The scenario has no load to scale. Give it a `plan` to find how much fits.".into()),
    }
    if let Some(projection) = &review.storage {
        add_storage(&mut page, projection);
    }
    page.answers.sort_by_key(|answer| LAST_ANSWERS.iter().position(|last| *last == answer.question));
    page.figures.extend(super::cost::figure(&review.result));
    if page.steps.is_empty() {
        page.steps.push(Step::new("Nothing has to change. The run's own page has the details.", "run", []));
    }
    page
}

fn add_advice(page: &mut Page, review: &Review, search: &Search<Advice>) {
    let is_needed = review.passed == Some(false) || page.has_warning || review.result.total.dropped.any();
    let again = |text: &str| Step::new(text, "advise", &search.set);
    let Some(advice) = search.result.as_ref().filter(|advice| !advice.passed) else {
        let is_missing = search.result.is_none() && is_needed;
        page.steps.extend(
            is_missing.then(|| again("The time ran out before a change was found. Search without a time limit.")),
        );
        return;
    };
    let own = super::advise(advice);
    let goal = match &review.added_thresholds[..] {
        [] if review.passed == Some(true) => {
            page.has_warning = true;
            page.verdict += " But it is too near a threshold to pass with every seed.";
            None
        }
        [] => None,
        added if review.passed.is_none() => Some(format!("To meet {}:", listed(added))),
        added => Some(format!("If those losses are not acceptable, add {} to the thresholds.", listed(added))),
    };
    let certainty = own.answers.iter().find(|answer| answer.question == "How sure this is");
    let verdict = match advice.proposals.first().filter(|_| advice.interrupted) {
        Some(best) => {
            let changes = best.changes.iter().map(|change| format!("{}. ", change.description));
            changes.collect::<String>() + "The time ran out, so a smaller change may be enough."
        }
        None => own.verdict,
    };
    page.answers.extend(Answer::of("What to change", [goal, Some(verdict), certainty.map(|it| it.text.clone())]));
    let first: Vec<String> = search.set.iter().flat_map(|setting| ["--set".to_owned(), setting.clone()]).collect();
    for mut step in own.steps.into_iter().filter(|_| advice.can_pass()) {
        step.command.iter_mut().for_each(|command| drop(command.flags.splice(..0, first.clone())));
        page.steps.push(step);
    }
    if !search.complete {
        page.steps
            .push(again("The time was too short to test changes with more seeds. Do that before you rely on one."));
    } else if !advice.can_pass() {
        page.steps.push(again("Lower the load, or loosen a threshold. This lists the changes that were not enough."));
    }
    if advice.can_pass() {
        page.charts.extend(own.charts);
    }
    page.tables.extend(own.tables.into_iter().map(Table::detail));
}

fn add_plan(page: &mut Page, review: &Review, search: &Search<Capacity>) {
    let again = |text: &str| Step::new(text, "plan", &search.set);
    let Some(plan) = &search.result else {
        page.answers.extend(Answer::of("How much fits", [Some("The time ran out before the search ended.".into())]));
        page.steps.push(again("Find how much fits, without a time limit."));
        return;
    };
    let own = super::plan::one(plan);
    let answer = |question| own.answers.iter().find(|answer| answer.question == question).map(|it| it.text.clone());
    let scope = losses::unchecked(&review.result).map(|_| "That is by the scenario's own thresholds alone.".to_owned());
    let sentences = [Some(super::plan::answer(plan)), scope, answer("Headroom"), answer("How sure this is")];
    page.answers.extend(Answer::of("How much fits", sentences));
    if !search.complete {
        page.steps.push(again(
            "The time was too short to confirm how much fits with more seeds. Confirm it before you rely on it.",
        ));
    }
    page.figures.extend(own.figures);
    page.charts.extend(own.charts);
    page.tables.extend(own.tables.into_iter().map(Table::detail));
    let notes: Vec<String> =
        own.notes.into_iter().filter(|note| !page.notes.iter().any(|it| it.starts_with(note))).collect();
    page.notes.extend(notes);
}

fn add_storage(page: &mut Page, projection: &Projection) {
    let (own, figures) = (super::storage(projection), &projection.storage);
    if own.has_warning && page.status != Status::Fail {
        page.has_warning = true;
        page.verdict = format!("{} {}", page.verdict, own.verdict);
    }
    let step = "Store less for each user, or delete old data. This shows the growth by day.";
    page.steps.extend((own.has_warning || own.status == Status::Fail).then(|| Step::new(step, "storage", [])));
    page.notes.extend(own.notes);
    let lasts = if figures.runs_out { counted(figures.days_left.into(), "day") } else { "100+ years".to_owned() };
    let used = format!("peak use {} in {}", Unit::Share.format(figures.peak_use), counted(figures.days.into(), "day"));
    page.figures.push(Figure::new("Storage lasts", lasts, used));
    let stored = own.figures.first().map(|it| format!("{}: {} {}.", it.label, it.value, it.detail));
    page.answers.extend(Answer::of("Storage", [Some(own.verdict), stored]));
    page.charts.extend(own.charts);
}
