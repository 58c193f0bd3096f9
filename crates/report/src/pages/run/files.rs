//! A result as JSON and CSV.

use quotasim_planner::timeline::{DroppingLimit, TimeBin, WorkloadBin};
use quotasim_planner::{Summary, Timeline};

use crate::pages::columns::{Columns, plain};
use crate::pages::errors::Error;
use crate::{Cell, Csv, DataFile};

pub(super) fn all(result: &Summary, timeline: &Timeline, errors: &[Error]) -> Vec<DataFile> {
    vec![DataFile::json("summary.json", result), over_time(result, timeline), workloads(result, errors), limits(result)]
}

type Column<'a> = (String, Box<dyn Fn(&TimeBin) -> Option<f64> + 'a>);

fn column<'a>(name: impl Into<String>, value: impl Fn(&TimeBin) -> Option<f64> + 'a) -> Column<'a> {
    (name.into(), Box::new(value))
}

fn over_time(result: &Summary, timeline: &Timeline) -> DataFile {
    let total =
        |of: fn(&WorkloadBin) -> f64| move |bin: &TimeBin| Some(bin.workloads.iter().fold(0.0, |sum, it| sum + of(it)));
    let mut columns = vec![column("time_s", |bin| Some(bin.at)), column("length_s", |bin| Some(bin.width))];
    columns.extend((result.users.peak > 0).then(|| column("users", |bin| Some(bin.users.into()))));
    columns.extend((result.servers.peak > 0).then(|| column("servers", |bin| Some(bin.servers.into()))));
    columns.extend([
        column("requests", |bin| Some(bin.requests)),
        column("dropped", |bin| Some(bin.dropped)),
        column("drop_rate", |bin| bin.drop_rate),
        column("actions", |bin| Some(bin.actions)),
        column("completed", total(|of| of.completed)),
        column("lost", total(|of| of.lost)),
        column("p50_s", |bin| bin.p50),
        column("p99_s", |bin| bin.p99),
        column("max_s", |bin| bin.max),
    ]);
    columns.extend((!timeline.queues.is_empty()).then(|| column("waiting", |bin| Some(bin.waiting as f64))));
    if result.players.is_some() {
        columns.extend([
            column("mean_load_s", |bin| bin.mean_load),
            column("longest_load_s", |bin| bin.longest_load),
            column("play_minutes_lost", |bin| Some(bin.play_minutes_lost)),
        ]);
    }
    for (index, key) in timeline.errors.iter().enumerate() {
        columns.push(column(format!("errors.{key}"), move |bin| bin.errors.get(index).copied()));
    }
    for (index, DroppingLimit { limit, .. }) in timeline.dropping_limits.iter().enumerate() {
        columns.push(column(format!("limits.{limit}.dropped"), move |bin| bin.dropped_by.get(index).copied()));
    }
    for (index, (name, _)) in timeline.queues.iter().enumerate() {
        columns.push(column(format!("deepest_queue.{name}"), move |bin| Some((*bin.deepest_queue.get(index)?).into())));
    }
    for (index, workload) in timeline.workloads.iter().enumerate() {
        columns.extend(OF_WORKLOAD.map(|(name, of)| {
            column(format!("workloads.{workload}.{name}"), move |bin| bin.workloads.get(index).map(of))
        }));
    }
    let mut csv = Csv::new(columns.iter().map(|(name, _)| name));
    for bin in &timeline.bins {
        csv.row(columns.iter().map(|(_, value)| plain(value(bin))));
    }
    csv.finish("timeseries.csv")
}

type WorkloadColumn = (&'static str, fn(&WorkloadBin) -> f64);

const OF_WORKLOAD: [WorkloadColumn; 4] = [
    ("requests", |of| of.requests),
    ("dropped", |of| of.dropped),
    ("completed", |of| of.completed),
    ("lost", |of| of.lost),
];

fn workloads(result: &Summary, errors: &[Error]) -> DataFile {
    let columns = Columns::new([result].into_iter(), errors);
    let mut csv = Csv::new(["workload".to_owned()].into_iter().chain(columns.names()));
    for (name, figures) in &result.workloads {
        csv.row([name.into()].into_iter().chain(columns.cells(figures)));
    }
    csv.finish("workloads.csv")
}

fn limits(result: &Summary) -> DataFile {
    let peak_columns = ["peak.at_s", "peak.period_s", "peak.demand", "peak.allowance", "peak.unit"];
    let mut csv = Csv::new(["limit", "offered", "queued", "dropped", "peak_use"].into_iter().chain(peak_columns));
    let pools = result.pools.iter().map(|(name, pool)| (format!("pools.{name}"), pool));
    for (path, limit) in result.all_limits().chain(pools) {
        let counts = [Some(limit.offered.0), Some(limit.queued.0), Some(limit.dropped.0), limit.peak_use];
        let peak = limit.peak.as_ref().map_or([None; 4], |peak| {
            [Some(peak.at), Some(peak.period), Some(peak.demand as f64), peak.allowance.map(|allowance| allowance.0)]
        });
        let unit = limit.peak.as_ref().map_or(Cell::Empty, |peak| {
            peak.unit.as_deref().unwrap_or(if peak.bytes { "bytes" } else { "requests" }).into()
        });
        csv.row([Cell::from(path)].into_iter().chain(counts.into_iter().chain(peak).map(plain)).chain([unit]));
    }
    csv.finish("limits.csv")
}
