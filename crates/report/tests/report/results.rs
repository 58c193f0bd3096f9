//! Made-up results whose figures the tests know.

use quotasim_planner::compare::{Compared, Row, Side};
use quotasim_planner::summary::{
    Drops, ErrorName, FirstDrop, LimitFigures, PeakPeriod, PlayerFigures, ThresholdResult,
};
use quotasim_planner::sweep::{Axis, Point};
use quotasim_planner::timeline::{
    Demand, DeviceLimit, DevicePeriod, Event, EventKind, LimitTimeline, TimeBin, WorkloadBin,
};
use quotasim_planner::{Comparison, Count, DeviceTimeline, Figures, Interval, Summary, Sweep, Timeline, Unit};

/// 1,000 requests of the workload `save`, of which so many are dropped with each error, against `drop_rate < 1%`.
pub(crate) fn result(errors: &[(&str, f64)]) -> Summary {
    let dropped = Count(errors.iter().fold(0.0, |sum, error| sum + error.1));
    let (rate, passed) = (dropped.0 / 1000.0, dropped.0 < 10.0);
    let mut total =
        Figures { requests: Count(1000.0), actions: Count(1000.0), dropped, lost: dropped, ..Figures::default() };
    (total.drop_rate, total.loss_rate, total.worst_minute.drop_rate) = (Some(rate), Some(rate), Some(rate * 2.0));
    total.worst_minute.at = dropped.any().then_some(1260.0);
    total.errors = errors.iter().map(|(key, count)| ((*key).to_owned(), Count(*count))).collect();
    let drops = Drops {
        first_at: 1274.0,
        on_new_servers: dropped,
        workloads: [("save".into(), dropped)].into(),
        ..Drops::default()
    };
    let limit = LimitFigures {
        offered: total.requests,
        dropped,
        peak_use: Some(1.5),
        peak: Some(Box::new(PeakPeriod {
            at: 1260.0,
            period: 60.0,
            demand: 150,
            allowance: Some(Count(100.0)),
            bytes: false,
            unit: None,
        })),
        drops: dropped.any().then(|| Box::new(drops)),
        ..LimitFigures::default()
    };
    let first_drop = errors.first().map(|(error, _)| FirstDrop {
        at: 1274.0,
        limit: "server.Write".into(),
        workload: "save".into(),
        error: (*error).into(),
        on_new_servers: true,
    });
    let (threshold, metric, comparison) = ("drop_rate < 1%".into(), "drop_rate".into(), "<".into());
    Summary {
        name: "Sample".into(),
        replications: 1,
        duration: 3600.0,
        passed: Some(passed),
        thresholds: vec![ThresholdResult {
            threshold,
            metric,
            comparison,
            bound: 0.01,
            value: Some(Count(rate)),
            passed,
            ..ThresholdResult::default()
        }],
        binding_limit: Some("server.Write".into()),
        first_drop,
        error_names: [("302".into(), ErrorName { label: "SetAsync".into(), aliases: Vec::new() })].into(),
        workloads: [("save".into(), total.clone())].into(),
        limits: [("server".into(), [("Write".into(), limit)].into())].into(),
        total,
        ..Summary::default()
    }
}

/// A week in which everything that has a chart changes in each of 504 bins.
pub(crate) fn busy_week(workloads: Vec<String>) -> (Summary, Timeline) {
    let errors = ["301", "302", "303", "304", "305", "306", "502", "KeyThrottled", "StandardWriteExperienceThrottled"];
    let mut result = result(&errors.map(|key| (key, 50.0)));
    result.duration = 7.0 * 86_400.0;
    result.workloads = workloads.iter().map(|name| (name.clone(), result.total.clone())).collect();
    let some = Count(9.0);
    result.players =
        Some(PlayerFigures { loads: some, final_saves: some, final_saves_lost: some, ..PlayerFigures::default() });
    let wave = |bin: usize, series: usize| {
        (1.2 + (bin as f64 / 11.5 + series as f64 / 3.0).sin() + ((bin * 7 + series * 3) % 5) as f64 / 20.0) * 1234.5
    };
    let bin = |bin: usize| TimeBin {
        at: bin as f64 * 1200.0,
        width: 1200.0,
        drop_rate: Some(wave(bin, 0) / 1e4),
        errors: (0..errors.len()).map(|series| wave(bin, series)).collect(),
        workloads: (0..workloads.len())
            .map(|series| WorkloadBin { lost: wave(bin, series), ..WorkloadBin::default() })
            .collect(),
        users: wave(bin, 0) as u32 * 300,
        servers: wave(bin, 0) as u32 * 10,
        deepest_queue: (0..4).map(|series| wave(bin, series * 4) as u32 / 100).collect(),
        mean_load: Some(wave(bin, 0) / 1e3),
        longest_load: Some(wave(bin, 0) / 1e2),
        play_minutes_lost: wave(bin, 0),
        ..TimeBin::default()
    };
    let limit = |series: usize| LimitTimeline {
        phase: 0.0,
        limit: format!("server.Limit{series}"),
        period: 60.0,
        bytes: series == 1,
        unit: None,
        waiting: Vec::new(),
        stretch: 1200.0,
        peaks: (0..504).map(|bin| Some(Demand { demand: wave(bin, series), allowance: Some(wave(bin, 2)) })).collect(),
    };
    let event = |(index, name): (usize, &String)| Event {
        name: name.clone(),
        at: (index * index * 7000) as f64,
        length: (index % 2 * 9000) as f64,
        kind: [EventKind::Restart, EventKind::Outage][index % 2],
    };
    let timeline = Timeline {
        errors: errors.map(str::to_owned).into(),
        queues: ["get", "set", "sorted", "list"].map(|name| (name.to_owned(), 30)).into(),
        bins: (0..504).map(bin).collect(),
        limits: (0..6).map(limit).collect(),
        events: workloads.iter().take(10).enumerate().map(event).collect(),
        workloads,
        ..Timeline::default()
    };
    (result, timeline)
}

/// A sweep over paths `a`, `b` and so on, in which a point drops with 302 as many as its values' product exceeds 10.
pub(crate) fn sweep(axes: &[&[f64]]) -> Sweep {
    let axis = |(numbers, path): (&&[f64], char)| Axis {
        path: path.into(),
        values: numbers.iter().map(f64::to_string).collect(),
        numbers: Some(numbers.to_vec()),
        unit: Unit::Count,
        log: false,
    };
    let mut sweep =
        Sweep { name: "Sample".into(), axes: axes.iter().zip('a'..).map(axis).collect(), ..Sweep::default() };
    for index in 0..axes.iter().map(|numbers| numbers.len()).product() {
        let mut point = Point { index, ..Point::default() };
        let product: f64 =
            axes.iter().zip(sweep.position(&point)).map(|(numbers, position)| numbers[position]).product();
        point.result = if product > 10.0 { result(&[("302", product - 10.0)]) } else { result(&[]) };
        sweep.points.push(point);
    }
    sweep
}

/// A thermostat that takes a command from project `a` every ten minutes for a day. In minute 600 it also takes four
/// from `b`, and refuses two more.
pub(crate) fn device() -> DeviceTimeline {
    let period = |minute: u32| {
        let busy = u64::from(minute == 600);
        DevicePeriod { at: f64::from(minute) * 60.0, admitted: vec![1, 4 * busy], refused: vec![0, 2 * busy] }
    };
    let periods = (0..1440).step_by(10).map(period).collect();
    let limits = vec![DeviceLimit { limit: "device.minute".into(), period: 60.0, allowance: 5.0, periods }];
    DeviceTimeline { device_type: "thermostat".into(), device: 1, projects: vec!["a".into(), "b".into()], limits }
}

/// Sides `side 0`, `side 1` and so on that drop so many requests each, give or take 5. Nothing guards them.
pub(crate) fn comparison(dropped: &[f64]) -> Comparison {
    let side =
        |(index, dropped): (usize, &f64)| Side { label: format!("side {index}"), result: result(&[("302", *dropped)]) };
    let cell = |(index, own): (usize, &f64)| {
        let difference = (index > 0).then(|| (own - dropped[0]) / 1000.0);
        let interval = difference.map(|difference| Interval { low: difference - 0.005, high: difference + 0.005 });
        Compared { value: Some(own / 1000.0), difference, interval, regressed: false }
    };
    let row = |metric: &str| Row {
        metric: metric.into(),
        unit: Unit::Share,
        guarded: false,
        cells: dropped.iter().enumerate().map(cell).collect(),
    };
    let rows = ["drop_rate", "loss_rate"].map(row).into();
    Comparison { rows, sides: dropped.iter().enumerate().map(side).collect(), ..Comparison::default() }
}
