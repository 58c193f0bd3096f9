//! The run beside the live service's own counts.

use quotasim_planner::observed::{ComparedCall, LiveComparison, Requests};

use crate::chart::{Axis, Colour, Plot, Series, Style, Xy};
use crate::pages::parts::{counted, listed};
use crate::{Cell, Chart, Table, Unit};

const MOST_PANELS: usize = 9;
const MOST_NAMED: usize = 4;
const MOST_STEPS: usize = 360;
/// Shares of dropped requests that differ by more than this tell of a limit that the scenario has wrong.
const DROP_RATE_TOLERANCE: f64 = 0.01;

/// The scale by which each call is off.
pub(super) fn finding(comparison: &LiveComparison) -> String {
    let in_export = || comparison.calls.iter().filter(|(_, call)| call.live.is_some());
    let mut off: Vec<String> =
        in_export().filter(|(_, call)| !call.matches).map(|(name, call)| difference(name, call)).collect();
    let minutes = counted(comparison.minutes as f64, "minute");
    let mut finding = if off.is_empty() {
        format!("Over {minutes}, every call in the live export is within 10% of the run, or within chance.")
    } else {
        let more = off.drain(MOST_NAMED.min(off.len())..).count();
        let more = if more > 0 { format!("; and {more} more") } else { String::new() };
        format!("The scenario does not match the live export over {minutes}: {}{more}.", off.join("; "))
    };
    let drops_differ = |call: &ComparedCall| {
        let [live, simulated] = [&call.live, &call.simulated].map(|requests| drop_rate(requests.as_ref()?));
        live.zip(simulated).is_some_and(|(live, simulated)| (live - simulated).abs() > DROP_RATE_TOLERANCE)
    };
    let dropping: Vec<String> =
        in_export().filter(|(_, call)| drops_differ(call)).map(|(name, _)| name.clone()).collect();
    if !dropping.is_empty() {
        finding += &format!(" The live drop rate is not the run's for {}.", listed(&dropping));
    }
    let unseen = comparison.calls.iter().filter(|(_, call)| call.live.is_none());
    let unseen: Vec<String> = unseen.map(|(name, _)| name.clone()).collect();
    if !unseen.is_empty() {
        finding += &format!(" The run also calls {}, which the export does not have.", listed(&unseen));
    }
    finding
}

fn difference(name: &str, call: &ComparedCall) -> String {
    match (call.scale, &call.simulated) {
        (Some(scale), _) => format!("live `{name}` is {} times the run's", Unit::Number.format(scale)),
        (None, Some(_)) => format!("the run never calls `{name}`"),
        (None, None) => format!("the platform has no call named `{name}`"),
    }
}

fn drop_rate(requests: &Requests) -> Option<f64> {
    requests.dropped.filter(|_| requests.requests.any()).map(|dropped| dropped.0 / requests.requests.0)
}

fn failure_rate(requests: &Requests) -> Option<f64> {
    requests.failed.filter(|_| requests.requests.any()).map(|failed| failed.0 / requests.requests.0)
}

pub(super) fn table(comparison: &LiveComparison) -> Table {
    let columns = ["Call", "Live", "Run", "Scale", "Live dropped", "Run dropped", "Live failed", "Run failed"];
    let mut table = Table::new("Live requests against the run", columns).caption(
        "Scale is live over run: multiply the scenario's calls by it. Retries count, and answers from the cache do not.",
    );
    for (name, call) in &comparison.calls {
        let both = |value: fn(&Requests) -> Option<f64>, unit| {
            [&call.live, &call.simulated].map(|requests| Cell::maybe(requests.as_ref().and_then(value), unit))
        };
        let requests = both(|requests| Some(requests.requests.0), Unit::Count);
        let rates = [both(drop_rate, Unit::Share), both(failure_rate, Unit::Share)].concat();
        table
            .row([name.into()].into_iter().chain(requests).chain([Cell::maybe(call.scale, Unit::Number)]).chain(rates));
    }
    table
}

pub(super) fn chart(comparison: &LiveComparison, time: &Axis) -> Chart {
    let step = comparison.minutes.div_ceil(MOST_STEPS);
    let at = |minute: usize| comparison.from + 60.0 * minute as f64;
    let series = |name, style, colour, requests: &Option<Requests>| {
        let counts = requests.as_ref().map_or(&[][..], |requests| &requests.by_minute);
        let mean = |first: usize| {
            let minutes = first..comparison.minutes.min(first + step);
            counts.get(minutes.clone()).map_or(0.0, |counts| counts.iter().sum()) / minutes.len() as f64
        };
        let points = (0..comparison.minutes).step_by(step).map(|first| (at(first), mean(first)));
        Series::new(name, style, colour, points.chain([(at(comparison.minutes), f64::NAN)]))
    };
    let panel = |(name, call): (&String, &ComparedCall)| {
        let title = call.scale.map_or_else(
            || name.clone(),
            |scale| format!("{name}: live is {} times the run", Unit::Number.format(scale)),
        );
        let series = vec![
            series("run", Style::Area, Colour::Nth(0), &call.simulated),
            series("live", Style::Steps, Colour::Ink, &call.live),
        ];
        (title, Xy::new(time.clone(), Axis::linear("Requests a minute", Unit::Count), series).into())
    };
    let panels = comparison.calls.iter().filter(|(_, call)| call.live.is_some()).take(MOST_PANELS).map(panel);
    Chart::new("live", "Live requests against the run", Plot::Separate(panels.collect()))
        .caption("Lines of the same shape need only a scale. Different shapes mean that a trigger or the curve of users is wrong.")
}
