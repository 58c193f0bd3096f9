//! The page of `check`.

use quotasim_planner::check::{Conflicts, Crossing, Estimate, LoadUnit, SteadyUse, Warning, WarningKind};

use super::columns::plain;
use super::gaps;
use super::parts::{self, amounts, counted, listed};
use crate::chart::{Axis, Bar, Bars, Colour, Plot, Rule};
use crate::{Answer, Cell, Chart, Csv, DataFile, Page, Status, Step, Table, Unit};

/// The findings name at most this many bursts.
const MOST_BURSTS: usize = 8;
/// Rarer conflicts are only in the table.
const NOTABLE_CONFLICTS: f64 = 0.01;

pub fn check(estimate: &Estimate) -> Page {
    let fullest = estimate.limits.iter().find(|steady| steady.over);
    let fullest = fullest.or_else(|| estimate.limits.iter().find(|steady| steady.used.is_some()));
    let off: Vec<String> = estimate.limits.iter().filter(|s| s.allowance.is_none()).map(|s| s.limit.clone()).collect();
    let not_estimated = (!estimate.not_estimated.is_empty()).then(|| {
        format!(
            "The table leaves out {}. Only `run` follows what is stored, replaced and removed.",
            listed(&estimate.not_estimated)
        )
    });
    let not_counted = (!estimate.not_counted.is_empty()).then(|| {
        format!("The table leaves out {}, because that traffic has no steady rate.", listed(&estimate.not_counted))
    });
    let averages = "These figures are averages with the limits turned off, so they leave out retries after drops. Run the scenario for the verdict, and to see what is lost.";
    let (possible, mut bursts): (Vec<_>, Vec<_>) =
        estimate.warnings.iter().partition(|warning| warning.kind == WarningKind::ServersTogether);
    bursts.sort_by_key(|warning| warning.demand <= warning.room);
    let has_large_burst = bursts.iter().any(|warning| warning.demand > warning.room);
    let findings = bursts.iter().take(MOST_BURSTS).map(|burst| warning(burst));
    let more = (bursts.len() > MOST_BURSTS).then(|| format!("`check.json` lists {} more.", bursts.len() - MOST_BURSTS));
    let findings = findings.chain(more).chain(estimate.conflicts.first().and_then(conflict));
    let mut findings: Vec<String> = findings.collect();
    // The bursts that exceed a limit are first.
    let worst_burst = has_large_burst.then(|| findings.remove(0));
    let breaks = [worst_burst].into_iter().chain(first_to_cross(estimate).into_iter().map(Some));
    let is_over = fullest.is_some_and(|steady| steady.over);
    let burst = if is_over { " A burst also exceeds a limit." } else { " But a burst exceeds a limit." };
    Page {
        kind: "check",
        title: estimate.name.clone(),
        about: estimate.platform.iter().cloned().chain(["limits measured, not enforced".to_owned()]).collect(),
        status: if is_over { Status::Fail } else { Status::Neutral },
        verdict: verdict(estimate, fullest) + if has_large_burst { burst } else { "" },
        has_warning: has_large_burst,
        answers: Answer::of("What breaks first", breaks).into_iter().collect(),
        steps: vec![Step::new(averages, "run", [])],
        findings,
        notes: possible
            .into_iter()
            .map(warning)
            .chain(not_counted)
            .chain(not_estimated)
            .chain(gaps::untested_note(&off, &[]))
            .collect(),
        charts: vec![chart(estimate)],
        tables: vec![table(estimate), conflicts(estimate)],
        assumptions: parts::assumptions(&estimate.assumptions),
        files: vec![DataFile::json("check.json", estimate), csv(estimate)],
        ..Page::default()
    }
}

fn verdict(estimate: &Estimate, fullest: Option<&SteadyUse>) -> String {
    let Some(steady) = fullest else { return "The scenario is valid. No steady traffic reaches a limit.".to_owned() };
    let used = steady.used.map_or("more than all".to_owned(), |used| Unit::Share.format(used));
    let most = steady.workloads.keys().next().map(|name| format!(", most of it from `{name}`")).unwrap_or_default();
    let subject = estimate
        .load
        .map_or("Steady demand".to_owned(), |load| format!("At {}, steady demand", amount(load.at, load.of)));
    match steady.over {
        true => format!("{subject} is {used} of what `{}` allows{most}.", steady.limit),
        false if !estimate.not_estimated.is_empty() => format!(
            "{subject} fits every limit on requests, but only `run` can judge {}. The most used limit is `{}`, at {used}{most}.",
            listed(&estimate.not_estimated),
            steady.limit
        ),
        false => format!("{subject} fits every limit. The most used limit is `{}`, at {used}{most}.", steady.limit),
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

fn amount(load: f64, of: LoadUnit) -> String {
    match of {
        LoadUnit::Users => counted(load, "user"),
        LoadUnit::UsersPerServer => counted(load, "user") + " a server",
        LoadUnit::Homes => counted(load, "home"),
    }
}

fn load(crossing: Crossing) -> String {
    format!("{} {}", if crossing.over_above { "above" } else { "below" }, amount(crossing.at, crossing.of))
}

fn conflict(most: &Conflicts) -> Option<String> {
    (most.per_request >= NOTABLE_CONFLICTS).then(|| {
        let (each, workload) = (Unit::Count.format((100.0 * most.per_request).round()), &most.workload);
        match most.growing {
            true => format!("Conflicts: `{workload}` writes to one key so often that its requests keep being repeated, and the demand keeps growing. Spread the writes over more keys."),
            false => format!("Conflicts: `{workload}` has {each} conflicts with another caller's write for every 100 requests."),
        }
    })
}

fn conflicts(estimate: &Estimate) -> Table {
    let mut table = Table::new("Conflicts", ["Workload", "Per minute", "Per 100 requests"]).caption(
        "In a conflict, another caller writes the key between a request's read and its write. The demand includes the repeats.",
    );
    for of in &estimate.conflicts {
        let (a_minute, in_100) =
            (Cell::Number(of.per_minute, Unit::Count), Cell::Number(100.0 * of.per_request, Unit::Count));
        table.row([(&of.workload).into(), a_minute, in_100]);
    }
    table
}

fn warning(warning: &Warning) -> String {
    let [demand, room] =
        [warning.demand, warning.room].map(|amount| parts::in_unit(amount, warning.bytes, warning.unit.as_ref()));
    let (limit, workloads) = (&warning.limit, listed(&warning.workloads));
    let of_place = warning.place.as_ref().map(|place| format!(" of `{place}`")).unwrap_or_default();
    let excess = (warning.demand - warning.room).ceil();
    let dropped = excess - f64::from(warning.queue);
    let outcome = match (excess > 0.0, dropped > 0.0) {
        (false, _) => "That fits, but leaves less budget for other requests.".to_owned(),
        (_, false) => format!("About {} must wait in the queue.", Unit::Count.format(excess)),
        _ if warning.queue == 0 => "The rest is refused.".to_owned(),
        _ => format!("The queue holds {}, so about {} are dropped.", warning.queue, Unit::Count.format(dropped)),
    };
    let asks = format!("`{limit}` gets a demand of {demand} from {workloads}, and has a budget of {room}");
    match warning.kind {
        WarningKind::JoinStorm => format!("Join storm: as a new server{of_place} fills, {asks}. {outcome}"),
        WarningKind::InPhase => format!("Timers fire at the same time: {asks}. {outcome}"),
        WarningKind::Burst => format!("Burst: {asks}. {outcome}"),
        WarningKind::ServersTogether => format!(
            "Servers together may exceed `{limit}`: their own budgets add up to {demand}, and it allows {room}."
        ),
    }
}

fn label(steady: &SteadyUse) -> String {
    steady.place.as_ref().map_or_else(|| steady.limit.clone(), |place| format!("{} ({place})", steady.limit))
}

fn table(estimate: &Estimate) -> Table {
    let at = estimate.load.map_or(String::new(), |load| {
        let servers =
            if load.servers > 0.0 { format!(" on {}", counted(load.servers, "server")) } else { String::new() };
        format!(", at the run's peak of {}{servers}", amount(load.at, load.of))
    });
    let mut table = Table::new("Steady demand", ["Limit", "Demand", "Allowance", "Per", "Use", "Exceeded"])
        .caption(format!("Average demand on each limit's busiest server, key or device{at}."));
    for steady in &estimate.limits {
        let allowance = steady
            .allowance
            .map(|allowance| Cell::Numeric(parts::in_unit(allowance, steady.bytes, steady.unit.as_ref())));
        let always = if steady.over { "at any load" } else { "-" };
        table.row([
            label(steady).into(),
            Cell::Number(steady.demand, amounts(steady.bytes)),
            allowance.unwrap_or(Cell::Numeric("off".into())),
            steady.period.map_or("at once".to_owned(), |period| Unit::Seconds.format(period)).into(),
            Cell::maybe(steady.used, Unit::Share),
            steady.crosses.map_or(always.to_owned(), load).into(),
        ]);
    }
    table
}

fn csv(estimate: &Estimate) -> DataFile {
    let mut csv =
        Csv::new(["limit", "place", "demand", "allowance", "unit", "period_s", "use", "crosses_at", "exceeded"]);
    for steady in &estimate.limits {
        csv.row([
            (&steady.limit).into(),
            steady.place.as_ref().into(),
            plain(steady.demand),
            plain(steady.allowance),
            steady.unit.as_deref().unwrap_or(if steady.bytes { "bytes" } else { "requests" }).into(),
            plain(steady.period),
            plain(steady.used),
            plain(steady.crosses.map(|crossing| crossing.at)),
            steady.crosses.map(load).as_ref().into(),
        ]);
    }
    csv.finish("check.csv")
}

fn chart(estimate: &Estimate) -> Chart {
    let bar = |steady: &SteadyUse| {
        let colour = if steady.over { Colour::Fail } else { Colour::Plain };
        Some(Bar::new(label(steady), steady.used?, colour))
    };
    let bars: Vec<Bar> = estimate.limits.iter().filter_map(bar).take(20).collect();
    let rules = vec![Rule::new("The allowance", 1.0)];
    let plot = match bars.is_empty() {
        true => Plot::Empty("No steady traffic reaches a limit.".into()),
        false => Bars { axis: Axis::linear("Share of the allowance", Unit::Share), bars, rules }.into(),
    };
    Chart::new("steady-demand", "Steady demand on each limit", plot)
}
