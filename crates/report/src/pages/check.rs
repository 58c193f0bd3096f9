//! The page of `check`.

use quotasim_planner::check::{Crossing, Estimate, Hazard, LoadUnit, SteadyUse, Warning};

use super::parts::{self, counted, listed};
use crate::chart::{Axis, Bar, Bars, Colour, Plot, Rule};
use crate::{Cell, Chart, Csv, DataFile, Page, Status, Table, Unit};

/// The page of a scenario's steady demand.
pub fn check(estimate: &Estimate) -> Page {
    let fullest = estimate.limits.iter().find(|steady| steady.over);
    let fullest = fullest.or_else(|| estimate.limits.iter().find(|steady| steady.used.is_some()));
    let off: Vec<String> = estimate.limits.iter().filter(|s| s.allowance.is_none()).map(|s| s.limit.clone()).collect();
    let not_counted = (!estimate.not_counted.is_empty()).then(|| {
        format!(
            "No steady rate can be given for {}, so the table leaves that traffic out.",
            listed(&estimate.not_counted)
        )
    });
    let averages =
        "These are averages, without bursts or the retries that drops set off. `quotasim run` gives the verdict.";
    let (possible, moments): (Vec<_>, Vec<_>) =
        estimate.warnings.iter().partition(|warning| warning.kind == Hazard::ServersTogether);
    let is_hiding = moments.iter().any(|warning| warning.demand > warning.room);
    let findings = moments.into_iter().map(warning).chain(first_to_cross(estimate));
    Page {
        kind: "check",
        title: estimate.name.clone(),
        about: estimate.platform.iter().cloned().chain(["not simulated".to_owned()]).collect(),
        status: if fullest.is_some_and(|steady| steady.over) { Status::Fail } else { Status::Neutral },
        verdict: verdict(fullest) + if is_hiding { " Averages hide a moment that does not fit." } else { "" },
        findings: findings.chain([averages.to_owned()]).collect(),
        notes: possible.into_iter().map(warning).chain(not_counted).chain(parts::untested_note(&off)).collect(),
        charts: vec![chart(estimate)],
        tables: vec![table(estimate)],
        assumptions: parts::taken(&estimate.assumptions),
        files: vec![DataFile::json("check.json", estimate), csv(estimate)],
        ..Page::default()
    }
}

fn verdict(fullest: Option<&SteadyUse>) -> String {
    let Some(steady) = fullest else { return "The scenario is valid. No steady traffic reaches a limit.".to_owned() };
    let used = steady.used.map_or("more than all".to_owned(), |used| Unit::Share.format(used));
    let most = steady.workloads.keys().next().map(|name| format!(", most of it from `{name}`")).unwrap_or_default();
    match steady.over {
        true => format!("Steady demand is {used} of what `{}` allows{most}.", steady.limit),
        false => format!("Steady demand fits every limit. The fullest is `{}`, at {used}{most}.", steady.limit),
    }
}

/// For each measure of load, the limit that growth reaches first.
fn first_to_cross(estimate: &Estimate) -> Vec<String> {
    let first = |of: LoadUnit| {
        let crossings = estimate.limits.iter().filter_map(|steady| Some((steady, steady.crosses?)));
        let rising = crossings.filter(|(_, crossing)| crossing.of == of && crossing.over_above);
        let (steady, crossing) = rising.min_by(|a, b| a.1.at.total_cmp(&b.1.at))?;
        let growth = if of == LoadUnit::UsersPerServer { "servers get larger" } else { "load grows" };
        Some(format!("As {growth}, the first limit to be exceeded is `{}`, {}.", steady.limit, load(crossing)))
    };
    [LoadUnit::Users, LoadUnit::UsersPerServer, LoadUnit::Homes].into_iter().filter_map(first).collect()
}

fn load(crossing: Crossing) -> String {
    let load = match crossing.of {
        LoadUnit::Users => counted(crossing.at, "user"),
        LoadUnit::UsersPerServer => counted(crossing.at, "user") + " a server",
        LoadUnit::Homes => counted(crossing.at, "home"),
    };
    format!("{} {load}", if crossing.over_above { "above" } else { "below" })
}

fn unit(bytes: bool) -> Unit {
    if bytes { Unit::Bytes } else { Unit::Count }
}

fn warning(warning: &Warning) -> String {
    let (demand, room) = (unit(warning.bytes).format(warning.demand), unit(warning.bytes).format(warning.room));
    let (limit, workloads) = (&warning.limit, listed(&warning.workloads));
    let of_place = warning.place.as_ref().map(|place| format!(" of `{place}`")).unwrap_or_default();
    let excess = (warning.demand - warning.room).ceil();
    let dropped = excess - f64::from(warning.queue);
    let outcome = match (excess > 0.0, dropped > 0.0) {
        (false, _) => "That fits, but leaves less for other traffic at that moment.".to_owned(),
        (_, false) => format!("About {} must wait in its queue.", Unit::Count.format(excess)),
        _ if warning.queue == 0 => "The rest is refused.".to_owned(),
        _ => format!("Its queue holds {}, so about {} are dropped.", warning.queue, Unit::Count.format(dropped)),
    };
    match warning.kind {
        Hazard::JoinStorm => format!(
            "Join storm: as a new server{of_place} fills, `{limit}` is asked for {demand} by {workloads}, and has {room}. {outcome}"
        ),
        Hazard::InPhase => format!(
            "Timers in phase: `{limit}` is asked for {demand} at once by {workloads}, and has {room} at the most. {outcome}"
        ),
        Hazard::Burst => {
            format!(
                "Burst: `{limit}` is asked for {demand} at once by {workloads}, and has {room} at the most. {outcome}"
            )
        }
        Hazard::ServersTogether => format!(
            "Servers together may exceed `{limit}`: their own budgets add up to {demand}, and it allows {room}."
        ),
    }
}

fn label(steady: &SteadyUse) -> String {
    steady.place.as_ref().map_or_else(|| steady.limit.clone(), |place| format!("{} ({place})", steady.limit))
}

fn table(estimate: &Estimate) -> Table {
    let mut table = Table::new("Steady demand", ["Limit", "Demand", "Allowance", "Per", "Use", "Exceeded"])
        .caption("On each limit's busiest counter, at the load of the run that is worst for it.");
    for steady in &estimate.limits {
        let always = if steady.over { "at any load" } else { "-" };
        table.row([
            label(steady).into(),
            Cell::Number(steady.demand, unit(steady.bytes)),
            steady
                .allowance
                .map_or(Cell::Numeric("off".into()), |allowance| Cell::Number(allowance, unit(steady.bytes))),
            steady.period.map_or("in flight".to_owned(), |period| Unit::Seconds.format(period)).into(),
            Cell::maybe(steady.used, Unit::Share),
            steady.crosses.map_or(always.to_owned(), load).into(),
        ]);
    }
    table
}

fn csv(estimate: &Estimate) -> DataFile {
    let mut csv =
        Csv::new(["limit", "place", "demand", "allowance", "unit", "period", "use", "crosses_at", "exceeded"]);
    for steady in &estimate.limits {
        csv.row([
            (&steady.limit).into(),
            steady.place.as_ref().map_or(Cell::Empty, Cell::from),
            Cell::Number(steady.demand, Unit::Count),
            Cell::maybe(steady.allowance, Unit::Count),
            if steady.bytes { "bytes" } else { "requests" }.into(),
            Cell::maybe(steady.period, Unit::Seconds),
            Cell::maybe(steady.used, Unit::Share),
            Cell::maybe(steady.crosses.map(|crossing| crossing.at), Unit::Count),
            steady.crosses.map_or(Cell::Empty, |crossing| load(crossing).into()),
        ]);
    }
    csv.finish("check.csv")
}

fn chart(estimate: &Estimate) -> Chart {
    let bar = |steady: &SteadyUse| {
        let colour = if steady.over { Colour::Fail } else { Colour::Nth(0) };
        Some(Bar { label: label(steady), value: steady.used?, range: None, colour })
    };
    let bars: Vec<Bar> = estimate.limits.iter().filter_map(bar).take(20).collect();
    let rules = vec![Rule { label: "The allowance".into(), at: 1.0 }];
    let plot = match bars.is_empty() {
        true => Plot::Empty("No steady traffic reaches a limit.".into()),
        false => Bars { axis: Axis::linear("Share of the allowance", Unit::Share), bars, rules }.into(),
    };
    Chart::new("steady-demand", "Steady demand on each limit", plot)
}
