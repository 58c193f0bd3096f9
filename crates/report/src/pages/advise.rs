//! The page of `advise`.

use std::collections::HashSet;

use quotasim_planner::advice::{Advice, Proposal, ProposalFigures, SideEffect};
use quotasim_planner::figure::{COMPLETED, DROP_RATE, LOSS_RATE, Metric, P99, Scope};
use quotasim_planner::summary::ThresholdResult;

use super::columns::{plain, unit_cell};
use super::gaps;
use super::losses;
use super::parts::{self, counted};
use crate::chart::{Axis, Bar, Bars, Colour, Rule};
use crate::{Answer, Cell, Chart, Check, Csv, DataFile, Page, Step, Table, Unit, shell_command};

/// The name of the proposal that splits the shared limits among servers and jobs.
const SPLIT: &str = "Budget split";

pub fn advise(advice: &Advice) -> Page {
    let numbered =
        advice.proposals.iter().enumerate().map(|(index, proposal)| (format!("Change {}", index + 1), proposal));
    let named: Vec<(String, &Proposal)> =
        numbered.chain(advice.division.iter().map(|d| (SPLIT.to_owned(), d))).collect();
    let before = advice.before.as_ref().map(ProposalFigures::from);
    let columns = before.iter().map(|before| ("Before", before));
    let columns: Vec<(&str, &ProposalFigures)> =
        columns.chain(named.iter().map(|(name, p)| (name.as_str(), &p.after))).collect();
    let mut page = Page {
        kind: "advise",
        title: advice.name.clone(),
        status: advice.can_pass().into(),
        verdict: verdict(advice),
        answers: answers(advice, &named),
        steps: steps(advice, &named),
        notes: notes(advice),
        charts: vec![chart(&columns)],
        tables: vec![figures(&columns, named.is_empty()), shares(advice), not_enough(advice, !named.is_empty())],

        files: vec![DataFile::json("advice.json", advice), csv(&named, before.as_ref())],
        ..Page::default()
    };
    if let Some(before) = &advice.before {
        (page.about, page.assumptions) = (parts::about(before), parts::assumptions(&before.assumptions));
        let unchanged = |check: Check| Check { measured: format!("{}, without any change", check.measured), ..check };
        page.thresholds = parts::checks(before).into_iter().map(unchanged).collect();
        page.notes.extend(gaps::untested_note(&before.untested_limits, &before.unmeasured_limits));
        if let Some(unchecked) = losses::unchecked(before).filter(|_| advice.passed) {
            page.verdict = format!("The scenario passes as it is. {unchecked}");
            page.has_warning = true;
            page.steps.insert(0, losses::checking_step(before, None));
        }
        if let Some(unreached) = gaps::unreached(before) {
            (page.verdict, page.has_warning) = (format!("{} {unreached}", page.verdict), true);
            page.steps.splice(..0, gaps::reaching_step(before));
        }
    }
    // A change makes the scenario pass, but the unchanged scenario does not pass.
    if advice.interrupted || (!advice.passed && advice.can_pass()) {
        page.status = crate::Status::Neutral;
    }
    page
}

fn words(proposal: &Proposal) -> String {
    proposal.changes.iter().map(|change| format!("{}.", change.description)).collect::<Vec<_>>().join(" ")
}

fn verdict(advice: &Advice) -> String {
    match advice.proposals.first().or(advice.division.as_ref()) {
        None if advice.interrupted && !advice.passed => "Interrupted before any change had passed.".to_owned(),
        Some(best) if advice.interrupted && !advice.passed => {
            format!("Interrupted. The best change so far: {}", words(best))
        }
        _ if advice.passed => "The scenario passes as it is, and needs no change.".to_owned(),
        Some(best) if best.changes.len() == 1 => format!("One change makes the scenario pass. {}", words(best)),
        Some(best) => format!("{} changes together make the scenario pass. {}", best.changes.len(), words(best)),
        None => "No change that was tried makes the scenario pass, alone or combined.".to_owned(),
    }
}

fn answers(advice: &Advice, named: &[(String, &Proposal)]) -> Vec<Answer> {
    let before = advice.before.as_ref();
    let overdrawn = before.filter(|_| advice.passed).and_then(|before| gaps::overdrawn_note(&before.overdrawn_limits));
    let failing = before.filter(|_| !advice.passed);
    let by_chance = failing.filter(|before| before.passed == Some(true));
    let by_chance =
        by_chance.map(|_| "Without a change, the scenario passes on average, but some runs fail.".to_owned());
    let headline = failing.and_then(super::causes::headline).map(|headline| format!("Without a change: {headline}"));
    let answers = [
        Answer::of("What breaks first", [overdrawn, by_chance, headline]),
        before.and_then(|before| losses::answer(before, (!advice.passed).then(|| "Without a change".to_owned()))),
        Answer::of("How sure this is", certainty(advice, named).into_iter().map(Some)),
    ];
    answers.into_iter().flatten().collect()
}

fn certainty(advice: &Advice, named: &[(String, &Proposal)]) -> Vec<String> {
    let runs = |proposal: &Proposal| counted(proposal.replications.into(), "replication");
    if advice.interrupted {
        return named.iter().map(|(name, it)| format!("{name} has passed a test of {}.", runs(it))).collect();
    }
    let tested =
        named.first().map(|(_, first)| format!("Each change was simulated, and passed a test of {}.", runs(first)));
    let count = advice.proposals.len();
    let alone =
        (count > 1).then(|| format!("Each of the {count} changes below is enough by itself. The smallest is first."));
    tested.into_iter().chain(alone).collect()
}

fn steps(advice: &Advice, named: &[(String, &Proposal)]) -> Vec<Step> {
    let step = |(name, proposal): &(String, &Proposal)| {
        let place = if advice.passed { " (optional)" } else { "" };
        let code = proposal.changes.iter().flat_map(|change| change.code.clone()).collect();
        Step { code, ..Step::new(format!("{name}{place}: {}", words(proposal)), "run", &proposal.set) }
    };
    let review = match (advice.passed, advice.can_pass() || advice.interrupted) {
        (true, _) => Some("Find how much more load fits."),
        (_, false) => Some("Find the largest load that fits without a change."),
        _ => None,
    };
    review.map(|text| Step::new(text, "review", [])).into_iter().chain(named.iter().map(step)).collect()
}

fn notes(advice: &Advice) -> Vec<String> {
    let mut notes = Vec::new();
    if advice.before.is_none() {
        notes.push("Without a change, the backlog grows until the run has to stop.".to_owned());
    }
    if advice.division_tried && advice.division.is_none() && !advice.interrupted {
        notes.push(
            "Splitting the shared limits into budgets for servers and jobs was tried, and did not pass.".to_owned(),
        );
    }
    notes
}

fn flags(proposal: &Proposal) -> String {
    shell_command(proposal.set.iter().flat_map(|setting| ["--set", setting]))
}

/// A figure of a result, before or after a change.
struct Row {
    metric: String,
    value: Option<f64>,
    unit: Unit,
    /// Whether the table shows the figure only if a change moves it.
    is_minor: bool,
}

/// The thresholds' figures, the main figures, and the actions that each workload completed.
fn rows(figures: &ProposalFigures) -> Vec<Row> {
    let row = |metric, value, unit, is_minor| Row { metric, value, unit, is_minor };
    let judged = figures.thresholds.iter().map(|of| row(of.metric.clone(), of.value.map(|v| v.0), of.unit(), false));
    let main = [(DROP_RATE, figures.drop_rate), (LOSS_RATE, figures.loss_rate), (P99, figures.p99)];
    let main = main.map(|(figure, value)| row(figure.name.to_owned(), value, figure.unit, false));
    let completed = figures.completed.iter().map(|(name, count)| {
        row(Metric::new(Scope::Workload(name.clone()), &COMPLETED).to_string(), Some(count.0), COMPLETED.unit, true)
    });
    let mut seen = HashSet::new();
    judged.chain(main).chain(completed).filter(|row| seen.insert(row.metric.clone())).collect()
}

fn figures(columns: &[(&str, &ProposalFigures)], is_alone: bool) -> Table {
    let mut table = Table::new("Before and after", ["Figure"].into_iter().chain(columns.iter().map(|(name, _)| *name)));
    let columns: Vec<_> = columns.iter().map(|(_, figures)| rows(figures)).collect();
    for (index, first) in columns.iter().take(usize::from(!is_alone)).flatten().enumerate() {
        let values = || columns.iter().map(|rows| rows.get(index)?.value);
        let differs = |new: Option<f64>| new.zip(first.value).is_some_and(|(new, old)| (new - old).abs() > old / 100.0);
        if !first.is_minor || values().any(differs) {
            table.row([(&first.metric).into()].into_iter().chain(values().map(|value| Cell::maybe(value, first.unit))));
        }
    }
    table
}

fn shares(advice: &Advice) -> Table {
    let mut table = Table::new(SPLIT, ["Limit", "Allows", "Caller", "Budget", "Share", "Why"]).caption(
        "Servers and jobs share these limits. If each stays within its budget, none can use up the budget of another.",
    );
    for share in advice.division.iter().flat_map(|division| &division.changes).flat_map(|change| &change.shares) {
        table.row([
            (&share.limit).into(),
            Cell::Numeric(format!("{} in {}", Unit::Count.format(share.allowance), Unit::Seconds.format(share.period))),
            (&share.party).into(),
            Cell::Number(share.amount.round(), Unit::Count),
            Cell::Number(share.amount / share.allowance, Unit::Share),
            (&share.reason).into(),
        ]);
    }
    table
}

fn not_enough(advice: &Advice, has_advice: bool) -> Table {
    let mut table = Table::new("Changes that are not enough alone", ["Change", "Why"]);
    for shortfall in &advice.not_enough {
        let why = match shortfall.side_effect {
            None => "still fails, in some runs or in all",
            Some(SideEffect::LeavesWorkOut) => "passes only because work is left undone",
            Some(SideEffect::LosesWork) => "passes only because more actions are lost",
            Some(SideEffect::PilesUpWork) => "passes only because a backlog grows",
        };
        table.row([shortfall.change.description.replace('`', "").into(), why.into()]);
    }
    Table { detail: has_advice, ..table }
}

fn csv(named: &[(String, &Proposal)], before: Option<&ProposalFigures>) -> DataFile {
    let mut csv = Csv::new(["advice", "description", "flags", "figure", "before", "after", "unit"]);
    let before = before.map(rows).unwrap_or_default();
    for (name, proposal) in named {
        // Scripts know the budget split by the name of its JSON key.
        let name = if name == SPLIT { "Division" } else { name };
        for (index, after) in rows(&proposal.after).into_iter().enumerate() {
            let texts = [name.to_owned(), words(proposal), flags(proposal), after.metric].map(Cell::from);
            let values = [before.get(index).and_then(|row| row.value), after.value].map(plain);
            csv.row(texts.into_iter().chain(values).chain([unit_cell(after.unit)]));
        }
    }
    csv.finish("advice.csv")
}

fn chart(columns: &[(&str, &ProposalFigures)]) -> Chart {
    let panel = |(index, judged): (usize, &ThresholdResult)| {
        let bar = |(name, figures): &(&str, &ProposalFigures)| {
            let judged = figures.thresholds.get(index)?;
            let colour = if judged.passed { Colour::Pass } else { Colour::Fail };
            Some(Bar::new(*name, judged.value?.0, colour))
        };
        let (axis, bars) = (Axis::linear(&judged.metric, judged.unit()), columns.iter().filter_map(bar).collect());
        (judged.threshold.clone(), Bars { axis, bars, rules: vec![Rule::new("Threshold", judged.bound)] }.into())
    };
    let panels = columns.iter().take(1).flat_map(|(_, first)| first.thresholds.iter().enumerate().map(panel));
    Chart::new("advice", "Each threshold, before and after", parts::panels(panels.collect()))
}
