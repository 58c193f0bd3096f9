//! A plan at every point of a sweep.

use quotasim_planner::plan::{Capacity, Effect, Frontier, FrontierPoint, PlanOutcome, Probe};

use super::words::{self, shown};
use crate::chart::{Axis, Colour, Plot, Rule, Series, Style, Xy};
use crate::pages::columns::{self, SettingColumn};
use crate::pages::parts::{self, counted, listed};
use crate::pages::{gaps, losses};
use crate::{Answer, Cell, Chart, Check, Csv, DataFile, Page, Step, Table, Unit};

pub(super) fn page(frontier: &Frontier) -> Page {
    let Some(first) = plans(frontier).next() else { return Page::default() };
    let check = |point: &FrontierPoint| Check {
        threshold: format!("something fits at {}", label(frontier, point, 0)),
        measured: answer(&point.plan),
        passed: point.plan.value.is_some(),
    };
    let mut page = Page {
        title: frontier.name.clone(),
        verdict: own_value(frontier).into_iter().chain([verdict(frontier, first)]).collect::<Vec<_>>().join(" "),
        has_warning: plans(frontier).any(super::has_warning),
        answers: answers(frontier),
        steps: steps(frontier),
        notes: notes(frontier),
        thresholds: frontier.points.iter().map(check).filter(|check| !check.passed).collect(),
        charts: vec![chart(frontier, first)],
        tables: vec![table(frontier, first), probes(frontier, first)],
        files: vec![csv(frontier, first)],
        ..Page::default()
    };
    if let Some(result) = plans(frontier).find_map(|plan| plan.result.as_ref()) {
        (page.about, page.assumptions) = (parts::about(result), parts::assumptions(&result.assumptions));
        page.assumptions.retain(|taken| {
            frontier.axes.iter().all(|axis| !axis.path.eq_ignore_ascii_case(&format!("assume.{}", taken.name)))
        });
    }
    page.about.push(counted(frontier.points.len() as f64, "point"));
    page
}

fn plans(frontier: &Frontier) -> impl Iterator<Item = &Capacity> + Clone {
    frontier.points.iter().map(|point| &point.plan)
}

fn spelled<'a>(frontier: &'a Frontier, point: &'a FrontierPoint) -> impl Iterator<Item = &'a String> {
    frontier.axes.iter().zip(&point.position).map(|(axis, &place)| &axis.values[place])
}

/// A point's settings, without the first so many.
fn label(frontier: &Frontier, point: &FrontierPoint, skip: usize) -> String {
    let settings = frontier.axes.iter().zip(spelled(frontier, point)).skip(skip);
    settings.map(|(axis, value)| format!("{}={value}", axis.path)).collect::<Vec<_>>().join(", ")
}

fn answer(plan: &Capacity) -> String {
    match plan.value.map(|value| shown(plan, value)) {
        None => "nothing fits".to_owned(),
        Some(value) if plan.outcome == PlanOutcome::AllFits => format!("{value} (all)"),
        Some(value) if plan.outcome == PlanOutcome::AtCap => format!("{value} (cap)"),
        Some(value) => value,
    }
}

/// A sentence on the points at which the scenario's own value does not fit.
fn own_value(frontier: &Frontier) -> Option<String> {
    let too_far = plans(frontier).filter(|plan| plan.value.is_some() && !plan.own_value_fits());
    let own = too_far.clone().find_map(|plan| Some(shown(plan, plan.own_value?)))?;
    let all = counted(frontier.points.len() as f64, "point");
    Some(format!("The scenario's own value, {own}, does not fit at {} of {all}.", too_far.count()))
}

fn verdict(frontier: &Frontier, first: &Capacity) -> String {
    let mut fitting: Vec<_> = frontier.points.iter().filter_map(|point| Some((point.plan.value?, point))).collect();
    fitting.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let which = format!("The {} `{}` that fits", if first.maximize { "largest" } else { "smallest" }, first.path);
    let at = |(value, point): &(_, &FrontierPoint)| {
        format!("{} at `{}`", shown(&point.plan, *value), label(frontier, point, 0))
    };
    match (fitting.first(), fitting.last()) {
        (Some(low), Some(high)) if low.0 != high.0 => format!("{which} ranges from {} to {}.", at(low), at(high)),
        (Some((value, point)), _) => {
            format!("{which} is {} at every point that has an answer.", shown(&point.plan, *value))
        }
        _ => format!(
            "Nothing fits at any point: no `{}` that was tried, {}, meets the thresholds.",
            first.path,
            words::range(first)
        ),
    }
}

/// The names that any point's plan gives, each once.
fn gathered(frontier: &Frontier, of: impl Fn(&Capacity) -> Vec<String>) -> Vec<String> {
    parts::distinct(plans(frontier).flat_map(of))
}

fn answers(frontier: &Frontier) -> Vec<Answer> {
    let sentence =
        |start: &str, names: Vec<String>| (!names.is_empty()).then(|| format!("{start} {}.", listed(&names)));
    let whole = plans(frontier).filter(|plan| plan.outcome == PlanOutcome::AllFits).count();
    let caps = |plan: &Capacity| {
        plan.cap.iter().filter(|_| plan.outcome == PlanOutcome::AtCap).map(|cap| cap.name.clone()).collect()
    };
    let with_effect = |effect| gathered(frontier, |plan| words::with_effect(plan, effect));
    let limits = [
        sentence("Bottlenecks:", gathered(frontier, |plan| plan.cause.iter().cloned().collect())),
        (whole > 0).then(|| format!("At {}, marked (all), the whole range fits.", counted(whole as f64, "point"))),
        sentence("At the points marked (cap), the answer is the platform's cap:", gathered(frontier, caps)),
    ];
    let assumptions = [
        sentence("Some answers depend on assumptions, and fail under", with_effect(Effect::Worse)),
        sentence("At some points more would fit under", with_effect(Effect::Better)),
    ];
    let results = || plans(frontier).filter_map(|plan| plan.result.as_ref());
    let unchecked = [results().find_map(losses::unchecked), results().find_map(gaps::unreached)];
    [
        Answer::of("Not checked", unchecked),
        Answer::of("What breaks first", limits),
        Answer::of("How sure this is", assumptions),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The run of the point at which most fits.
fn steps(frontier: &Frontier) -> Vec<Step> {
    let fitting = frontier.points.iter().rev().filter_map(|point| Some((point, point.plan.probe(point.plan.value)?)));
    let reach =
        |(point, probe): &(&FrontierPoint, &Probe)| if point.plan.maximize { probe.value.0 } else { -probe.value.0 };
    let Some((point, probe)) = fitting.max_by(|a, b| reach(a).total_cmp(&reach(b))) else {
        return vec![Step::new("Find the smallest changes that make the scenario fit.", "advise", [])];
    };
    let settings = paths(frontier).zip(spelled(frontier, point)).chain([(point.plan.path.as_str(), &probe.spelled)]);
    let set: Vec<String> = settings.map(|(path, value)| format!("{path}={value}")).collect();
    vec![Step::new("See the run at the point that goes furthest.", "run", &set)]
}

fn notes(frontier: &Frontier) -> Vec<String> {
    let at_points = |note: &str, is: fn(&Capacity) -> bool| {
        let points = frontier.points.iter().filter(|point| is(&point.plan));
        let labels: Vec<String> = points.map(|point| label(frontier, point, 0)).collect();
        (!labels.is_empty()).then(|| format!("{note} at {}.", listed(&labels)))
    };
    let notes = [
        at_points(
            "Passing and failing values are mixed, so the answer is only the end of the first range that passes,",
            |plan| !plan.monotone,
        ),
        at_points("Steady demand is above an allowance, by too little to fail a threshold,", |plan| {
            !plan.overdrawn_limits.is_empty()
        }),
        gaps::untested_note(
            &gathered(frontier, |plan| plan.untested_limits.clone()),
            &gathered(frontier, |plan| plan.unmeasured_limits.clone()),
        ),
    ];
    notes.into_iter().flatten().collect()
}

fn paths(frontier: &Frontier) -> impl Iterator<Item = &str> {
    frontier.axes.iter().map(|axis| axis.path.as_str())
}

fn table(frontier: &Frontier, first: &Capacity) -> Table {
    let columns = paths(frontier).chain([first.path.as_str(), "Bottleneck", "Headroom", "Runs passed"]);
    let mut table = Table::new("The answer at each point", columns);
    for point in &frontier.points {
        let plan = &point.plan;
        let runs = plan.probe(plan.value).map_or(Cell::Empty, super::runs_passed);
        let headroom = Cell::maybe(plan.headroom, Unit::Share);
        let rest = [Cell::Numeric(answer(plan)), plan.cause.as_ref().into(), headroom, runs];
        table.row(spelled(frontier, point).map(Cell::from).chain(rest));
    }
    table
}

fn probes(frontier: &Frontier, first: &Capacity) -> Table {
    let mut table =
        Table::new("Values tried", paths(frontier).chain([first.path.as_str(), "Result", "Runs passed"])).detail();
    for point in &frontier.points {
        for probe in super::by_value(&point.plan) {
            table.row(spelled(frontier, point).map(Cell::from).chain(super::probe_cells(&point.plan, probe)));
        }
    }
    table
}

fn csv(frontier: &Frontier, first: &Capacity) -> DataFile {
    let value = SettingColumn::new("value", first.unit, words::written(first));
    let rest = [&value.name, "all_fits", "binding_limit", "headroom", "monotone", "worse_under"].map(str::to_owned);
    let mut csv = Csv::new(frontier.axes.iter().map(|axis| SettingColumn::of(axis).name).chain(rest));
    for FrontierPoint { position, plan, .. } in &frontier.points {
        let set = frontier.axes.iter().zip(position).map(|(axis, &place)| columns::swept(axis, place));
        csv.row(set.chain([
            value.cell(plan.value.map(|value| value.0)),
            Cell::Status((plan.outcome == PlanOutcome::AllFits).into()),
            plan.binding_limit.as_ref().into(),
            Cell::maybe(plan.headroom, Unit::Share),
            Cell::Status(plan.monotone.into()),
            words::with_effect(plan, Effect::Worse).join(" ").into(),
        ]));
    }
    csv.finish("frontier.csv")
}

/// The first swept path runs across, and each combination of the others is a line.
fn chart(frontier: &Frontier, first: &Capacity) -> Chart {
    let title = format!("The {} {} that fits", if first.maximize { "largest" } else { "smallest" }, first.path);
    let Some(across) = frontier.axes.first().filter(|_| plans(frontier).any(|plan| plan.value.is_some())) else {
        return Chart::new("frontier", title, Plot::Empty("Nothing fits at any point.".into()));
    };
    let lines = frontier.points.len() / across.values.len();
    let x = match &across.numbers {
        Some(numbers) => Axis::fitting(&across.path, across.unit, numbers.iter().copied()),
        None => Axis::categories(&across.path, across.values.clone()),
    };
    let y = Axis::fitting(&first.path, first.unit, plans(frontier).filter_map(|plan| Some(plan.value?.0)));
    let ((x, x_scale), (y, y_scale)) =
        (parts::setting_axis(x, &across.values[0]), parts::setting_axis(y, words::written(first)));
    let line = |index: usize| {
        let points = frontier.points.iter().skip(index).step_by(lines);
        let x =
            |point: &FrontierPoint| across.numbers.as_ref().map_or(point.position[0] as f64, |n| n[point.position[0]]);
        let mut points: Vec<(f64, f64)> = points
            .map(|point| (x(point) * x_scale, point.plan.value.map_or(f64::NAN, |value| value.0 * y_scale)))
            .collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let name = if lines == 1 { first.path.clone() } else { label(frontier, &frontier.points[index], 1) };
        let style = if across.numbers.is_some() { Style::Line } else { Style::Points };
        Series::new(name, style, Colour::Nth(index), points)
    };
    let mut plot = Xy::new(x, y, (0..lines.min(Colour::DISTINCT)).map(line).collect());
    let end = plans(frontier).find(|plan| plan.outcome == PlanOutcome::AllFits).and_then(|plan| plan.value);
    plot.rules.extend(end.map(|end| Rule::new("End of the range", end.0 * y_scale)));
    let side = if first.maximize { "below" } else { "above" };
    let mut caption = format!("Values {side} the line fit. Where a point is missing, nothing fits.");
    if lines > Colour::DISTINCT {
        caption += &format!(" These are the first {} of {lines} lines.", Colour::DISTINCT);
    }
    Chart::new("frontier", title, plot).caption(caption)
}
