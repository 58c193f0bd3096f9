//! A result in tables.

use quotasim_planner::summary::{CallFigures, CauseFigures, LimitFigures};
use quotasim_planner::{Count, Figures, Summary};

use super::words::per;
use crate::pages::cost;
use crate::pages::errors::{self, Error};
use crate::pages::parts::{amounts, in_unit};
use crate::{Cell, Table, Unit};

pub(super) fn all(result: &Summary, errors: &[Error]) -> Vec<Table> {
    let mut workloads = breakdown("Workload", &result.workloads, result);
    if result.workloads.len() > 1 {
        workloads.row(figures_row("all", &result.total, &result.total));
    }
    let mut tables = vec![workloads, by_cause(result), by_error(result, errors)];
    for (what, parts) in
        [("Place", &result.places), ("Project", &result.projects), ("Device type", &result.device_types)]
    {
        if parts.len() > 1 {
            tables.push(breakdown(what, parts, result));
        }
    }
    tables.extend([
        by_call("Service", &result.services),
        by_call("Call", &result.calls).detail(),
        waiting(result),
        cost::table(result),
    ]);
    tables.extend([contention(result), accounts(result), stores(result), limits(result), side_effects(result)]);
    tables
}

fn count(count: Count) -> Cell {
    Cell::Number(count.0, Unit::Count)
}

/// The columns of a breakdown, without those that this result has nothing for.
fn columns(figures: &Figures, total: &Figures) -> impl Iterator<Item = (&'static str, Cell)> {
    // A few actions are always in progress as a run ends.
    let is_backed_up = total.unfinished.0 > total.actions.0 * 0.01;
    let columns = [
        Some(("Requests", count(figures.requests))),
        Some(("Dropped", count(figures.dropped))),
        Some(("Drop rate", Cell::maybe(figures.drop_rate, Unit::Share))),
        Some(("Worst minute", Cell::maybe(figures.worst_minute.drop_rate, Unit::Share))),
        Some(("Actions", count(figures.actions))),
        Some(("Lost", count(figures.lost))),
        total.skipped.any().then(|| ("Skipped", count(figures.skipped))),
        is_backed_up.then(|| ("Unfinished", count(figures.unfinished))),
        Some(("p50", Cell::maybe(figures.p50, Unit::Seconds))),
        Some(("p99", Cell::maybe(figures.p99, Unit::Seconds))),
    ];
    columns.into_iter().flatten()
}

fn figures_row(name: &str, figures: &Figures, total: &Figures) -> Vec<Cell> {
    [name.into()].into_iter().chain(columns(figures, total).map(|(_, cell)| cell)).collect()
}

fn breakdown<'a>(what: &str, parts: impl IntoIterator<Item = (&'a String, &'a Figures)>, result: &Summary) -> Table {
    let names = columns(&result.total, &result.total).map(|(name, _)| name);
    let mut table = Table::new(format!("By {}", what.to_lowercase()), [what].into_iter().chain(names));
    table.rows = parts.into_iter().map(|(name, figures)| figures_row(name, figures, &result.total)).collect();
    table
}

/// What each cause did, without the columns that none has anything for.
fn by_cause(result: &Summary) -> Table {
    let cells = |cause: &String, figures: &CauseFigures| {
        let saves = result.final_save_causes.get(cause).copied().unwrap_or_default();
        [
            ("Lost", figures.lost.0, Unit::Count),
            ("Out of attempts", figures.out_of_attempts.0, Unit::Count),
            ("Past deadline", figures.past_deadline.0, Unit::Count),
            ("At shutdown", figures.at_shutdown.0, Unit::Count),
            ("Final saves lost", saves.lost.0, Unit::Count),
            ("Skipped", figures.skipped.0, Unit::Count),
            ("Total wait", figures.waited, Unit::Seconds),
        ]
    };
    let rows: Vec<_> = result.total.causes.iter().map(|(cause, figures)| (cause, cells(cause, figures))).collect();
    let shown: Vec<usize> = (0..7).filter(|&column| rows.iter().any(|(_, row)| row[column].1 > 0.0)).collect();
    let names = rows.iter().take(1).flat_map(|(_, row)| shown.iter().map(|&column| row[column].0));
    let mut table = Table::new("By cause", ["Cause"].into_iter().chain(names));
    for (cause, row) in rows.iter().filter(|(_, row)| row.iter().any(|cell| cell.1 > 0.0)) {
        let cells = shown.iter().map(|&column| Cell::Number(row[column].1, row[column].2));
        table.row([(*cause).into()].into_iter().chain(cells));
    }
    if result.total.lost.any() || result.cause.is_some() { table } else { table.detail() }
}

fn by_error(result: &Summary, errors: &[Error]) -> Table {
    let mut table = Table::new("By error", ["Error", "Requests", "Share of requests", "Main workload"]);
    for error in errors {
        let times = errors::count(&result.total, &error.key);
        let by_workload =
            result.workloads.iter().rev().map(|(name, figures)| (name, errors::count(figures, &error.key)));
        let most = by_workload.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name).into();
        let share = Cell::Number(times / result.total.requests.0, Unit::Share);
        table.row([(&error.name).into(), Cell::Number(times, Unit::Count), share, most]);
    }
    table
}

/// Empty if there is only one.
fn by_call<'a>(what: &str, parts: impl IntoIterator<Item = (&'a String, &'a CallFigures)>) -> Table {
    let mut table =
        Table::new(format!("By {}", what.to_lowercase()), [what, "Requests", "Dropped", "Drop rate", "Failed"]);
    for (name, of) in parts {
        table.row([
            name.into(),
            count(of.requests),
            count(of.dropped),
            Cell::maybe(of.drop_rate, Unit::Share),
            count(of.failed),
        ]);
    }
    if table.rows.len() == 1 {
        table.rows.clear();
    }
    table
}

/// The pools, and the limits and pacers at which anything waited.
fn waiting(result: &Summary) -> Table {
    let mut table = Table::new("Waiting", ["For", "Mean use", "Made to wait", "Deepest line", "Mean wait"])
        .caption("The mean wait includes those that did not have to wait.");
    for (name, limit) in
        reached(result).into_iter().filter(|(name, limit)| limit.waiting.is_some() || name.starts_with("pools."))
    {
        let waiting = limit.waiting.unwrap_or_default();
        let [deepest, wait] =
            [Cell::Number(waiting.deepest.into(), Unit::Count), Cell::Number(waiting.mean_wait, Unit::Seconds)];
        table.row([name.into(), Cell::maybe(limit.mean_use, Unit::Share), count(limit.queued), deepest, wait]);
    }
    if result.pools.is_empty() { table.detail() } else { table }
}

fn contention(result: &Summary) -> Table {
    let mut table = Table::new("Which projects used up the device's limit", ["Limit", "Project refused", "Used by"]);
    for (path, limit) in result.all_limits() {
        for (refused, fillers) in limit.drops.iter().flat_map(|drops| &drops.filled_by) {
            let fillers = fillers.iter().filter(|(_, share)| **share > 0.0);
            let fillers: Vec<_> =
                fillers.map(|(name, share)| format!("{name} {}", Unit::Share.format(*share))).collect();
            table.row([(&path).into(), refused.into(), fillers.join(", ").into()]);
        }
    }
    table
}

fn accounts(result: &Summary) -> Table {
    let mut table = Table::new("Account caps", ["Account", "Cap on", "In use", "Cap", "Left"]);
    for (account, caps) in &result.accounts {
        for (what, room) in caps {
            let numbers = [room.used, room.cap, room.left].map(|number| Cell::Number(number as f64, Unit::Count));
            table.row([account.into(), what.replace('_', " ").into()].into_iter().chain(numbers));
        }
    }
    table
}

fn stores(result: &Summary) -> Table {
    let mut table = Table::new("By store", ["Store", "Requests in its busiest minute"]);
    for (name, store) in &result.stores {
        table.row([name.into(), count(store.busiest_minute)]);
    }
    // A lone store's figure is already in the note on its limit.
    if result.stores.len() > 1 { table } else { table.detail() }
}

/// The limits, pacers and pools that were reached, the fullest first.
pub(super) fn reached(result: &Summary) -> Vec<(String, &LimitFigures)> {
    let pacers = result.pacers.iter().map(|(name, pacer)| (format!("{name} (pacer)"), pacer));
    let pools = result.pools.iter().map(|(name, pool)| (format!("pools.{name}"), pool));
    let mut limits: Vec<_> =
        result.all_limits().chain(pacers).chain(pools).filter(|(_, limit)| limit.offered.any()).collect();
    limits.sort_by(|a, b| b.1.peak_use.unwrap_or(-1.0).total_cmp(&a.1.peak_use.unwrap_or(-1.0)));
    limits
}

fn limits(result: &Summary) -> Table {
    let columns = ["Limit", "Requests", "Made to wait", "Dropped", "Peak use", "Peak demand", "Allowance", "At"];
    let mut table = Table::new("By limit", columns)
        .caption("The peak is the limit's worst period, on its busiest server, key or device.")
        .detail();
    for (path, limit) in reached(result) {
        let peak = limit.peak.as_ref().map_or([const { Cell::Empty }; 3], |peak| {
            let unit = amounts(peak.bytes);
            let allowance = peak.allowance.map(|allowance| {
                format!("{} {}", in_unit(allowance.0, peak.bytes, peak.unit.as_ref()), per(peak.period))
            });
            let allowance = Cell::Numeric(allowance.unwrap_or_else(|| "off".to_owned()));
            [Cell::Number(peak.demand as f64, unit), allowance, Cell::Number(peak.at, Unit::Clock)]
        });
        let counts = [limit.offered, limit.queued, limit.dropped].map(count);
        table
            .row([path.into()].into_iter().chain(counts).chain([Cell::maybe(limit.peak_use, Unit::Share)]).chain(peak));
    }
    table
}

/// The rarer counts, for the workloads and the kinds that have any.
fn side_effects(result: &Summary) -> Table {
    let counts = |figures: &Figures| {
        [
            ("From the cache", figures.cached),
            ("Failed", figures.failed),
            ("Abandoned", figures.abandoned),
            ("Merged", figures.merged),
            ("Conflicts", figures.conflicts),
            ("Writes with unknown outcome", figures.unknown_writes),
            ("Retries of those writes", figures.risky_retries),
            ("Lock waits", figures.lock_waits),
            ("Locks stolen", figures.locks_stolen),
            ("Kicks", figures.kicks),
            ("Streams ended early", figures.streams_cut_short),
        ]
    };
    let totals = counts(&result.total);
    let names = totals.iter().filter(|(_, total)| total.any()).map(|(name, _)| *name);
    let mut table = Table::new("Other counts", ["Workload"].into_iter().chain(names)).detail();
    for (name, figures) in result.workloads.iter().filter(|(_, figures)| counts(figures).iter().any(|(_, n)| n.any())) {
        let cells = counts(figures).into_iter().zip(totals).filter(|(_, (_, total))| total.any());
        table.row([name.into()].into_iter().chain(cells.map(|((_, number), _)| count(number))));
    }
    table
}
