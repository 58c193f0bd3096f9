//! The page of `advise`.

use quotasim_planner::advice::{Advice, Proposal, ProposalFigures, SideEffect};
use quotasim_planner::figure::{DROP_RATE, LOSS_RATE, P99};

use super::parts::{self, counted, unit_of};
use crate::chart::{Axis, Bar, Bars, Colour, Plot, Rule};
use crate::{Cell, Chart, Check, Csv, DataFile, Listing, Page, Table, Unit, shell_command};

/// The page of the changes that make a scenario pass.
pub fn advise(advice: &Advice) -> Page {
    let numbered =
        advice.proposals.iter().enumerate().map(|(index, proposal)| (format!("Change {}", index + 1), proposal));
    let named: Vec<(String, &Proposal)> =
        numbered.chain(advice.division.iter().map(|d| ("Division".to_owned(), d))).collect();
    let before = advice.before.as_ref().map(ProposalFigures::from);
    let columns = before.iter().map(|before| ("Before", before));
    let columns: Vec<(&str, &ProposalFigures)> =
        columns.chain(named.iter().map(|(name, p)| (name.as_str(), &p.after))).collect();
    let mut page = Page {
        kind: "advise",
        title: advice.name.clone(),
        status: advice.can_pass().into(),
        verdict: verdict(advice),
        findings: findings(advice, &named),
        notes: notes(advice),
        charts: vec![chart(&columns)],
        tables: vec![figures(&columns, named.is_empty()), shares(advice), not_enough(advice, !named.is_empty())],
        listings: named.iter().flat_map(|(name, proposal)| listings(name, proposal)).collect(),
        files: vec![DataFile::json("advice.json", advice), csv(&named, before.as_ref())],
        ..Page::default()
    };
    if let Some(before) = &advice.before {
        (page.about, page.assumptions) = (parts::about(before), parts::assumptions(before));
        let unchanged = |check: Check| Check { measured: format!("{}, without any change", check.measured), ..check };
        page.thresholds = parts::checks(before).into_iter().map(unchanged).collect();
        page.notes.extend(parts::untested_note(&before.untested_limits));
    }
    // The advice is good news, but the scenario as it stands is not.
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
        None => "No change that was tried makes the scenario pass, alone or with others.".to_owned(),
    }
}

fn findings(advice: &Advice, named: &[(String, &Proposal)]) -> Vec<String> {
    let overdrawn = advice.before.as_ref().filter(|_| advice.passed).map(|before| &before.overdrawn_limits);
    let mut findings: Vec<String> = overdrawn.and_then(|limits| parts::overdrawn_note(limits)).into_iter().collect();
    if let Some(before) = advice.before.as_ref().filter(|_| !advice.passed) {
        if before.passed == Some(true) {
            findings.push("As it is, it passes on average, but not surely: some runs fail.".to_owned());
        }
        findings.extend(super::causes::headline(before).map(|headline| format!("As it is, {headline}")));
    }
    if advice.interrupted {
        let passed = |(name, proposal): &(String, &Proposal)| {
            format!("{name} has passed over {}.", counted(proposal.replications.into(), "replication"))
        };
        return findings.into_iter().chain(named.iter().map(passed)).collect();
    }
    if advice.proposals.len() > 1 {
        findings.push(format!(
            "Each of the {} changes below is enough by itself. The smallest is first.",
            advice.proposals.len()
        ));
    }
    if let Some((_, first)) = named.first() {
        findings.push(format!(
            "All advice was simulated and passed over {}.",
            counted(first.replications.into(), "replication")
        ));
    }
    findings
}

fn notes(advice: &Advice) -> Vec<String> {
    let mut notes = Vec::new();
    if advice.before.is_none() {
        notes.push("Without a change, work piles up until the run cannot go on.".to_owned());
    }
    if advice.division_tried && advice.division.is_none() && !advice.interrupted {
        notes.push("No division of the shared limits among servers and jobs passed, so none is given.".to_owned());
    }
    notes
}

fn flags(proposal: &Proposal) -> String {
    shell_command(proposal.set.iter().flat_map(|setting| ["--set", setting]))
}

fn listings(name: &str, proposal: &Proposal) -> Vec<Listing> {
    let code: Vec<&str> = proposal.changes.iter().flat_map(|change| &change.code).map(String::as_str).collect();
    let code = (!code.is_empty()).then(|| Listing::new(format!("{name}, in the servers' code"), code.join("\n")));
    [Listing::new(format!("{name}: {}", words(proposal)), flags(proposal))].into_iter().chain(code).collect()
}

/// The thresholds' figures, the main ones, and what each workload got done where that changed.
fn rows(figures: &ProposalFigures) -> Vec<(String, Option<f64>, Unit)> {
    let judged = figures.thresholds.iter();
    let judged = judged.map(|judged| (judged.metric.clone(), judged.value.map(|value| value.0), unit_of(judged)));
    let main = [(DROP_RATE, figures.drop_rate), (LOSS_RATE, figures.loss_rate), (P99, figures.p99)];
    let main = main.map(|(figure, value)| (figure.name.to_owned(), value, figure.unit));
    let done = figures.completed.iter();
    let done = done.map(|(name, count)| (format!("workloads.{name}.completed"), Some(count.0), Unit::Count));
    let mut rows: Vec<(String, Option<f64>, Unit)> = Vec::new();
    for row in judged.chain(main).chain(done) {
        if rows.iter().all(|(known, ..)| *known != row.0) {
            rows.push(row);
        }
    }
    rows
}

fn figures(columns: &[(&str, &ProposalFigures)], is_alone: bool) -> Table {
    let mut table = Table::new("Before and after", ["Figure"].into_iter().chain(columns.iter().map(|(name, _)| *name)));
    let columns: Vec<_> = columns.iter().map(|(_, figures)| rows(figures)).collect();
    for (index, (metric, first, unit)) in columns.iter().take(usize::from(!is_alone)).flatten().enumerate() {
        let values = || columns.iter().map(|rows| rows.get(index).and_then(|(_, value, _)| *value));
        let differs = |value: Option<f64>| value.zip(*first).is_some_and(|(new, old)| (new - old).abs() > old / 100.0);
        if !metric.ends_with(".completed") || values().any(differs) {
            table.row([metric.into()].into_iter().chain(values().map(|value| Cell::maybe(value, *unit))));
        }
    }
    table
}

fn shares(advice: &Advice) -> Table {
    let mut table = Table::new("Division", ["Limit", "Allows", "Who", "Gets", "Share", "Why"])
        .caption("Servers and jobs draw on the same limits. With these shares, none of them can use up another's.");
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
    let mut table = Table::new("Not enough alone", ["Change", "Why"]);
    for shortfall in &advice.not_enough {
        let why = match shortfall.side_effect {
            None => "still fails, in some runs or in all",
            Some(SideEffect::LeavesWorkOut) => "passes only by leaving work undone within the run",
            Some(SideEffect::LosesWork) => "passes only by losing more actions",
            Some(SideEffect::PilesUpWork) => "passes only by piling work up",
        };
        table.row([shortfall.change.description.replace('`', "").into(), why.into()]);
    }
    Table { detail: has_advice, ..table }
}

fn csv(named: &[(String, &Proposal)], before: Option<&ProposalFigures>) -> DataFile {
    let mut csv = Csv::new(["advice", "description", "flags", "figure", "before", "after"]);
    let before = before.map(rows).unwrap_or_default();
    for (name, proposal) in named {
        for (index, (metric, after, unit)) in rows(&proposal.after).into_iter().enumerate() {
            let before = Cell::maybe(before.get(index).and_then(|(_, value, _)| *value), unit);
            csv.row([
                name.into(),
                words(proposal).into(),
                flags(proposal).into(),
                metric.into(),
                before,
                Cell::maybe(after, unit),
            ]);
        }
    }
    csv.finish("advice.csv")
}

fn chart(columns: &[(&str, &ProposalFigures)]) -> Chart {
    let panel = |(index, judged): (usize, &quotasim_planner::summary::ThresholdResult)| {
        let bar = |(name, figures): &(&str, &ProposalFigures)| {
            let judged = figures.thresholds.get(index)?;
            let colour = if judged.passed { Colour::Pass } else { Colour::Fail };
            Some(Bar { label: (*name).to_owned(), value: judged.value?.0, range: None, colour })
        };
        let (axis, bars) = (Axis::linear(&judged.metric, unit_of(judged)), columns.iter().filter_map(bar).collect());
        (
            judged.threshold.clone(),
            Bars { axis, bars, rules: vec![Rule { label: "Threshold".into(), at: judged.bound }] }.into(),
        )
    };
    let panels = columns.iter().take(1).flat_map(|(_, first)| first.thresholds.iter().enumerate().map(panel));
    Chart::new("advice", "Each threshold, before and after", parts::panels(panels.collect::<Vec<(String, Plot)>>()))
}
