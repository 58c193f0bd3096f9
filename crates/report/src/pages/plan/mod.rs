//! The page of `plan`.

mod frontier;
mod words;

use quotasim_planner::Verdict;
use quotasim_planner::plan::{AlternativePlan, Capacity, Effect, PlanResult, Probe};
use quotasim_planner::summary::ThresholdResult;
use words::shown;

use super::alternatives::name;
use super::parts::{self, counted, unit_of};
use crate::chart::{Axis, Bar, Bars, Colour, Mark, Point, Rule, Series, Style, Xy};
use crate::{Cell, Chart, Csv, DataFile, Figure, Listing, Page, Status, Table, Unit, shell_command};

/// The page of one plan, or of the frontier of a plan at every point of a sweep.
pub fn plan(planned: &PlanResult) -> Page {
    let mut page = match planned {
        PlanResult::One(plan) => one(plan),
        PlanResult::Frontier(frontier) => frontier::page(frontier),
    };
    page.files.insert(0, DataFile::json("plan.json", planned));
    let status = match (planned.fits(), planned.own_value_fits()) {
        (false, _) => Status::Fail,
        (true, true) => Status::Pass,
        // The question has an answer, but the scenario as it stands is no pass.
        (true, false) => Status::Neutral,
    };
    Page { kind: "plan", status, ..page }
}

fn one(plan: &Capacity) -> Page {
    let setting = |probe: &Probe| shell_command(["--set", &format!("{}={}", plan.path, probe.spelled)]);
    let mut page = Page {
        title: plan.name.clone(),
        verdict: words::verdict(plan),
        findings: words::findings(plan),
        figures: figures(plan),
        notes: words::notes(plan),
        charts: [probes_chart(plan)].into_iter().chain(range_chart(plan)).collect(),
        tables: vec![probes_table(plan), alternatives_table(plan)],
        listings: plan
            .probe(plan.value)
            .map(|probe| Listing::new("To run the answer", setting(probe)))
            .into_iter()
            .collect(),
        files: vec![probes_csv(plan)],
        ..Page::default()
    };
    if let Some(result) = &plan.result {
        (page.about, page.assumptions) = (parts::about(result), parts::assumptions(result));
        page.thresholds = parts::checks(result);
        let at =
            plan.probe(plan.value).or(plan.probes.first()).map(|probe| shown(plan, probe.value)).unwrap_or_default();
        page.thresholds.iter_mut().for_each(|check| check.measured += &format!(" at {at}"));
    }
    page.about.push(counted(plan.probes.len() as f64, "probe"));
    page
}

fn figures(plan: &Capacity) -> Vec<Figure> {
    let label = format!("{} {}", if plan.maximize { "Largest" } else { "Smallest" }, plan.path);
    let value =
        plan.value.map(|value| Figure::new(label, shown(plan, value), format!("searched {}", words::range(plan))));
    let headroom = plan.headroom.zip(plan.own_value).map(|(headroom, own)| {
        Figure::new("Headroom", Unit::Share.format(headroom), format!("from the scenario's {}", shown(plan, own)))
    });
    value.into_iter().chain(headroom).collect()
}

/// The thresholds, as the first probe that has a result judged them.
fn thresholds(plan: &Capacity) -> &[ThresholdResult] {
    plan.probes.iter().map(|probe| &probe.thresholds[..]).find(|judged| !judged.is_empty()).unwrap_or_default()
}

fn by_value(plan: &Capacity) -> Vec<&Probe> {
    let mut probes: Vec<&Probe> = plan.probes.iter().collect();
    probes.sort_by(|a, b| a.value.0.total_cmp(&b.value.0));
    probes
}

fn measures<'a>(plan: &'a Capacity, probe: &'a Probe) -> impl Iterator<Item = Cell> + 'a {
    let value = |index: usize| probe.thresholds.get(index)?.decisive_value();
    thresholds(plan).iter().enumerate().map(move |(index, judged)| Cell::maybe(value(index), unit_of(judged)))
}

fn probes_table(plan: &Capacity) -> Table {
    let metrics = thresholds(plan).iter().map(|judged| judged.metric.as_str());
    let mut table = Table::new(
        "Probes",
        [plan.path.as_str(), "Result", "Runs passed"].into_iter().chain(metrics).chain(["Stopped at"]),
    );
    if plan.probes.iter().any(|probe| probe.stopped_at.is_some()) {
        table = table.caption("A probe is stopped once it must fail. Its figures then cover the run so far.");
    }
    for probe in by_value(plan) {
        let result = match probe.verdict {
            Verdict::Doubtful => "unsure".into(),
            verdict => Cell::Status((verdict == Verdict::Pass).into()),
        };
        let first = [
            Cell::Numeric(shown(plan, probe.value)),
            result,
            Cell::Numeric(format!("{} of {}", probe.passes, probe.replications)),
        ];
        table.row(first.into_iter().chain(measures(plan, probe)).chain([Cell::maybe(probe.stopped_at, Unit::Clock)]));
    }
    table
}

fn probes_csv(plan: &Capacity) -> DataFile {
    let metrics = thresholds(plan).iter().map(|judged| judged.metric.as_str());
    let mut csv =
        Csv::new([plan.path.as_str(), "passed", "replications", "passes", "stopped_at"].into_iter().chain(metrics));
    for probe in &plan.probes {
        let first = [
            Cell::Number(probe.value.0, Unit::Count),
            Cell::Status((probe.verdict == Verdict::Pass).into()),
            Cell::Number(probe.replications.into(), Unit::Count),
            Cell::Number(probe.passes.into(), Unit::Count),
            Cell::maybe(probe.stopped_at, Unit::Seconds),
        ];
        csv.row(first.into_iter().chain(measures(plan, probe)));
    }
    csv.finish("probes.csv")
}

fn alternatives_table(plan: &Capacity) -> Table {
    let is_replanned = plan.alternatives.iter().any(|other| other.plan.is_some());
    let more = [plan.path.as_str(), "Binding limit"].into_iter().filter(|_| is_replanned);
    let meaning = (!is_replanned).then_some("Meaning");
    let mut table =
        Table::new("Under other assumptions", ["Assumption", "Answer"].into_iter().chain(more).chain(meaning));
    for other in &plan.alternatives {
        let effect = match other.effect {
            Effect::Worse => "worse",
            Effect::Same => "same",
            Effect::Better => "better",
        };
        let rest = match &other.plan {
            Some(under) => vec![
                Cell::Numeric(under.value.map_or("nothing fits".to_owned(), |value| shown(plan, value))),
                under.binding_limit.as_ref().map_or(Cell::Empty, Cell::from),
            ],
            None => vec![(&other.alternative.meaning).into()],
        };
        table.row([caveated(other).into(), effect.into()].into_iter().chain(rest));
    }
    Table { detail: !is_replanned, ..table }
}

/// An alternative's name, with a warning if its answer only passes because requests wait instead of being dropped.
fn caveated(other: &AlternativePlan) -> String {
    let piles_up = other.plan.as_ref().is_some_and(|under| !under.overdrawn_limits.is_empty());
    name(&other.alternative) + if piles_up { " (work piles up)" } else { "" }
}

fn probes_chart(plan: &Capacity) -> Chart {
    let probes = by_value(plan);
    let panel = |(index, judged): (usize, &ThresholdResult)| {
        let points = probes.iter().filter_map(|probe| {
            let status = Status::from(probe.verdict == Verdict::Pass);
            Some(Point { x: probe.value.0, y: probe.thresholds.get(index)?.decisive_value()?, interval: None, status })
        });
        let series = vec![Series::new("Probes", Style::Points, Colour::Nth(0), points)];
        let x = Axis::fitting(&plan.path, plan.unit, probes.iter().map(|probe| probe.value.0));
        let mut plot = Xy::new(x, Axis::linear(&judged.metric, unit_of(judged)), series);
        plot.rules.push(Rule { label: "Threshold".into(), at: judged.bound });
        plot.marks.extend(plan.value.map(|value| Mark { label: shown(plan, value), at: value.0, until: None }));
        (judged.threshold.clone(), plot.into())
    };
    let plot = parts::panels(thresholds(plan).iter().enumerate().map(panel).collect());
    Chart::new("probes", format!("Every probe of {}", plan.path), plot)
        .caption("A cross failed some threshold. A probe that was stopped early shows its figure so far.")
}

/// The answer under each alternative, if each was planned.
fn range_chart(plan: &Capacity) -> Option<Chart> {
    let bar = |label: String, value: Option<quotasim_planner::Count>, colour| Bar {
        label: if value.is_some() { label } else { format!("{label} (nothing fits)") },
        value: value.map_or(0.0, |value| value.0),
        range: None,
        colour,
    };
    let others = plan.alternatives.iter().filter_map(|other| {
        let colour = match other.effect {
            Effect::Worse => Colour::Fail,
            Effect::Same => Colour::Muted,
            Effect::Better => Colour::Pass,
        };
        Some(bar(caveated(other), other.plan.as_ref()?.value, colour))
    });
    let bars: Vec<Bar> = [bar("As assumed".into(), plan.value, Colour::Nth(0))].into_iter().chain(others).collect();
    let rules = plan.value.iter().map(|value| Rule { label: "As assumed".into(), at: value.0 }).collect();
    let plot =
        Some(Bars { axis: Axis::linear(&plan.path, plan.unit), bars, rules }).filter(|plot| plot.bars.len() > 1)?;
    Some(Chart::new("assumptions", "The answer under other assumptions", plot))
}
