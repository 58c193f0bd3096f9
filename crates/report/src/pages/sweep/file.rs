//! A sweep as CSV.

use quotasim_planner::figure::{DROP_RATE, Metric, Scope};
use quotasim_planner::{Summary, Sweep};

use super::{judged, judged_metrics, results};
use crate::pages::columns::{self, Columns, OF_WORKLOAD, SettingColumn, plain, with_unit};
use crate::pages::errors::Error;
use crate::pages::parts;
use crate::{Cell, Csv, DataFile};

type Reading<'a> = Box<dyn Fn(&Summary) -> Option<f64> + 'a>;

pub(super) fn csv(sweep: &Sweep, errors: &[Error]) -> DataFile {
    let columns = Columns::new(results(sweep), errors);
    let mut more = more_columns(sweep);
    more.retain(|(name, _)| columns.names().all(|known| known != *name));
    let settings = sweep.axes.iter().map(|axis| SettingColumn::of(axis).name).chain(["passed".to_owned()]);
    let names = settings.chain(columns.names()).chain(more.iter().map(|(name, _)| name.clone()));
    let mut csv = Csv::new(names.chain(["binding_limit", "cause"].map(str::to_owned)));
    for point in &sweep.points {
        let result = &point.result;
        let set = sweep.axes.iter().zip(sweep.position(point)).map(|(axis, index)| columns::swept(axis, index));
        let figures = columns.cells(&result.total).chain(more.iter().map(|(_, value)| plain(value(result))));
        let causes = [&result.binding_limit, &result.cause].map(|name| name.as_ref().into());
        csv.row(set.chain([Cell::Status(result.passed.into())]).chain(figures).chain(causes));
    }
    csv.finish("sweep.csv")
}

/// The drop rate's interval, the users and servers if there are any, the thresholds' figures, and the workloads'.
fn more_columns(sweep: &Sweep) -> Vec<(String, Reading<'_>)> {
    let interval = |result: &Summary| result.intervals.get(DROP_RATE.name).copied();
    let mut more: Vec<(String, Reading<'_>)> = vec![
        ("drop_rate.low".into(), Box::new(move |result| Some(interval(result)?.low.max(0.0)))),
        ("drop_rate.high".into(), Box::new(move |result| Some(interval(result)?.high))),
    ];
    if results(sweep).any(|result| result.users.peak > 0) {
        more.push(("users.peak".into(), Box::new(|result| Some(result.users.peak.into()))));
        more.push(("users.affected".into(), Box::new(|result| result.users.affected)));
    }
    if results(sweep).any(|result| result.servers.peak > 0) {
        more.push(("servers.peak".into(), Box::new(|result| Some(result.servers.peak.into()))));
    }
    let mut add = |name: String, reading| {
        if more.iter().all(|(known, _)| *known != name) {
            more.push((name, reading));
        }
    };
    for of in judged_metrics(sweep, &[]) {
        add(with_unit(&of.metric, of.unit()), Box::new(|result| judged(result, &of.metric)));
    }
    let workloads = parts::distinct(results(sweep).flat_map(|result| result.workloads.keys().cloned()));
    for (workload, figure) in workloads.iter().flat_map(|workload| OF_WORKLOAD.iter().map(move |it| (workload, it))) {
        let metric = Metric::new(Scope::Workload(workload.clone()), figure);
        add(with_unit(&metric.to_string(), figure.unit), Box::new(move |result| metric.value(result)));
    }
    more
}
