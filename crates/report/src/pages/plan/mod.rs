//! The page of `plan`.

mod frontier;
mod words;

use quotasim_planner::plan::{AlternativePlan, Capacity, Effect, PlanResult, Probe};
use quotasim_planner::summary::ThresholdResult;
use quotasim_planner::{Count, Verdict};
pub(super) use words::answer;
use words::shown;

use super::alternatives::name;
use super::columns::{SettingColumn, plain, with_unit};
use super::parts::{self, counted};
use crate::chart::{Axis, Bar, Bars, Colour, Mark, Point, Rule, Series, Style, Xy};
use crate::{Cell, Chart, Csv, DataFile, Figure, Page, Status, Table, Unit};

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
        // The question has an answer, but the scenario's own value does not pass.
        (true, false) => Status::Neutral,
    };
    Page { kind: "plan", status, ..page }
}

pub(super) fn one(plan: &Capacity) -> Page {
    let mut page = Page {
        title: plan.name.clone(),
        verdict: words::verdict(plan),
        has_warning: has_warning(plan),
        answers: words::answers(plan),
        steps: words::steps(plan),
        figures: figures(plan),
        notes: words::notes(plan),
        charts: [probes_chart(plan)].into_iter().chain(range_chart(plan)).collect(),
        tables: vec![probes_table(plan), alternatives_table(plan)],

        files: vec![probes_csv(plan)],
        ..Page::default()
    };
    if let Some(result) = &plan.result {
        (page.about, page.assumptions) = (parts::about(result), parts::assumptions(&result.assumptions));
        page.thresholds = parts::checks(result);
        let at =
            plan.probe(plan.value).or(plan.probes.first()).map(|probe| shown(plan, probe.value)).unwrap_or_default();
        page.thresholds.iter_mut().for_each(|check| check.measured += &format!(" at {at}"));
    }
    page.about.push(counted(plan.probes.len() as f64, "value") + " tried");
    page
}

fn has_warning(plan: &Capacity) -> bool {
    let has_gap = |result| super::losses::unchecked(result).or_else(|| super::gaps::unreached(result)).is_some();
    !plan.own_value_fits() || plan.result.as_ref().is_some_and(has_gap)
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
    thresholds(plan).iter().enumerate().map(move |(index, judged)| Cell::maybe(value(index), judged.unit()))
}

/// A probe's value, its result, and how many of its runs passed.
fn probe_cells(plan: &Capacity, probe: &Probe) -> [Cell; 3] {
    let result = match probe.verdict {
        Verdict::Doubtful => "uncertain".into(),
        verdict => Cell::Status((verdict == Verdict::Pass).into()),
    };
    [Cell::Numeric(shown(plan, probe.value)), result, runs_passed(probe)]
}

fn runs_passed(probe: &Probe) -> Cell {
    Cell::Numeric(format!("{} of {}", probe.passes, probe.replications))
}

fn probes_table(plan: &Capacity) -> Table {
    let metrics = thresholds(plan).iter().map(|judged| judged.metric.as_str());
    let columns = [plan.path.as_str(), "Result", "Runs passed"].into_iter().chain(metrics).chain(["Stopped at"]);
    let mut table = Table::new("Values tried", columns);
    if plan.probes.iter().any(|probe| probe.stopped_at.is_some()) {
        table = table.caption("A run stops as soon as it is certain to fail. Its figures cover the time until then.");
    }
    for probe in by_value(plan) {
        let rest = measures(plan, probe).chain([Cell::maybe(probe.stopped_at, Unit::Clock)]);
        table.row(probe_cells(plan, probe).into_iter().chain(rest));
    }
    table
}

fn probes_csv(plan: &Capacity) -> DataFile {
    let setting = SettingColumn::new(&plan.path, plan.unit, words::written(plan));
    let names = [&setting.name, "passed", "replications", "passes", "stopped_at_s"].map(str::to_owned);
    let metrics = thresholds(plan).iter().map(|judged| with_unit(&judged.metric, judged.unit()));
    let mut csv = Csv::new(names.into_iter().chain(metrics));
    for probe in &plan.probes {
        let first = [setting.cell(probe.value.0), Cell::Status((probe.verdict == Verdict::Pass).into())];
        let numbers = [Some(probe.replications.into()), Some(probe.passes.into()), probe.stopped_at].map(plain);
        csv.row(first.into_iter().chain(numbers).chain(measures(plan, probe)));
    }
    csv.finish("probes.csv")
}

fn alternatives_table(plan: &Capacity) -> Table {
    let is_replanned = plan.alternatives.iter().any(|other| other.plan.is_some());
    let more = [plan.path.as_str(), "Bottleneck"].into_iter().filter(|_| is_replanned);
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
                under.binding_limit.as_ref().into(),
            ],
            None => vec![(&other.alternative.meaning).into()],
        };
        table.row([label(other).into(), effect.into()].into_iter().chain(rest));
    }
    Table { detail: !is_replanned, ..table }
}

/// An alternative's name, with a warning if its answer only passes because requests wait instead of being dropped.
fn label(other: &AlternativePlan) -> String {
    let piles_up = other.plan.as_ref().is_some_and(|under| !under.overdrawn_limits.is_empty());
    name(&other.alternative) + if piles_up { " (a backlog grows)" } else { "" }
}

fn probes_chart(plan: &Capacity) -> Chart {
    let probes = by_value(plan);
    let panel = |(index, judged): (usize, &ThresholdResult)| {
        let x = Axis::fitting(&plan.path, plan.unit, probes.iter().map(|probe| probe.value.0));
        let (x, scale) = parts::setting_axis(x, words::written(plan));
        let points = probes.iter().filter_map(|probe| {
            let own = probe.thresholds.get(index)?;
            let status = match (own.passed, probe.verdict) {
                (false, _) => Status::Fail,
                (true, Verdict::Pass) => Status::Pass,
                (true, _) => Status::Neutral,
            };
            Some(Point { x: probe.value.0 * scale, y: own.decisive_value()?, interval: None, status })
        });
        let is_mixed = points.clone().any(|point| point.status == Status::Neutral);
        let name = if is_mixed { "holds, but the value does not pass" } else { "" };
        let series = vec![Series::new(name, Style::Points, Colour::Muted, points)];
        let mut plot = Xy::new(x, Axis::linear(&judged.metric, judged.unit()), series);
        plot.rules.push(Rule::new("Threshold", judged.bound));
        plot.marks.extend(plan.value.map(|value| Mark { label: shown(plan, value), at: value.0 * scale, until: None }));
        (judged.threshold.clone(), plot.into())
    };
    let plot = parts::panels(thresholds(plan).iter().enumerate().map(panel).collect());
    Chart::new("probes", format!("The values tried for {}", plan.path), plot).caption(
        "A cross marks a value that fails the panel's threshold. A run that stopped early shows its figure until then.",
    )
}

/// The answer under each alternative, if each was planned.
fn range_chart(plan: &Capacity) -> Option<Chart> {
    let (axis, scale) = parts::setting_axis(Axis::linear(&plan.path, plan.unit), words::written(plan));
    let bar = |label: String, value: Option<Count>, colour| match value {
        Some(value) => Bar::new(label, value.0 * scale, colour),
        None => Bar::new(format!("{label} (nothing fits)"), 0.0, colour),
    };
    let others = plan.alternatives.iter().filter_map(|other| {
        let colour = match other.effect {
            Effect::Worse => Colour::Fail,
            Effect::Same => Colour::Muted,
            Effect::Better => Colour::Pass,
        };
        Some(bar(label(other), other.plan.as_ref()?.value, colour))
    });
    let bars: Vec<Bar> = [bar("As assumed".into(), plan.value, Colour::Plain)].into_iter().chain(others).collect();
    let rules = plan.value.iter().map(|value| Rule::new("As assumed", value.0 * scale)).collect();
    let plot = Some(Bars { axis, bars, rules }).filter(|plot| plot.bars.len() > 1)?;
    Some(Chart::new("assumptions", "The answer under other assumptions", plot))
}
