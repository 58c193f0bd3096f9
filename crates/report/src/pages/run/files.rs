//! A result as JSON and CSV.

use quotasim_planner::timeline::TimeBin;
use quotasim_planner::{Summary, Timeline};

use crate::pages::columns::{Columns, plain};
use crate::pages::errors::Error;
use crate::{Cell, Csv, DataFile};

pub(super) fn all(result: &Summary, timeline: &Timeline, errors: &[Error]) -> Vec<DataFile> {
    vec![DataFile::json("summary.json", result), over_time(timeline), workloads(result, errors), limits(result)]
}

type Column = (&'static str, fn(&TimeBin) -> Option<f64>);

const OVER_TIME: [Column; 13] = [
    ("time", |bin| Some(bin.at)),
    ("seconds", |bin| Some(bin.width)),
    ("users", |bin| Some(bin.users.into())),
    ("servers", |bin| Some(bin.servers.into())),
    ("requests", |bin| Some(bin.requests)),
    ("dropped", |bin| Some(bin.dropped)),
    ("drop_rate", |bin| bin.drop_rate),
    ("actions", |bin| Some(bin.actions)),
    ("lost", |bin| Some(bin.lost.iter().fold(0.0, |sum, lost| sum + lost))),
    ("waiting", |bin| Some(bin.waiting as f64)),
    ("mean_load", |bin| bin.mean_load),
    ("longest_load", |bin| bin.longest_load),
    ("play_minutes_lost", |bin| Some(bin.play_minutes_lost)),
];

fn over_time(timeline: &Timeline) -> DataFile {
    let names = OVER_TIME.iter().map(|(name, _)| (*name).to_owned());
    let errors = timeline.errors.iter().map(|key| format!("errors.{key}"));
    let queues = timeline.queues.iter().map(|(name, _)| format!("deepest_queue.{name}"));
    let mut csv = Csv::new(names.chain(errors).chain(queues));
    for bin in &timeline.bins {
        let counts = bin.errors.iter().copied().chain(bin.deepest_queue.iter().map(|depth| f64::from(*depth)));
        csv.row(OVER_TIME.iter().map(|(_, value)| value(bin)).chain(counts.map(Some)).map(plain));
    }
    csv.finish("timeseries.csv")
}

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
    for (path, limit) in result.all_limits() {
        let counts = [Some(limit.offered.0), Some(limit.queued.0), Some(limit.dropped.0), limit.peak_use];
        let peak = limit.peak.as_ref().map_or([None; 4], |peak| {
            [Some(peak.at), Some(peak.period), Some(peak.demand as f64), peak.allowance.map(|allowance| allowance.0)]
        });
        let unit = limit.peak.as_ref().map_or(Cell::Empty, |peak| if peak.bytes { "bytes" } else { "requests" }.into());
        csv.row([Cell::from(path)].into_iter().chain(counts.into_iter().chain(peak).map(plain)).chain([unit]));
    }
    csv.finish("limits.csv")
}
