//! The page of `run`.

mod charts;
mod clock;
mod device;
mod files;
mod observed;
mod server;
mod tables;
mod words;

use quotasim_planner::{DeviceTimeline, Summary, Timeline};

use super::errors::{self, ErrorColours};
use super::parts::{self, counted, optional};
use crate::Unit::{Clock, Count, Seconds, Share};
use crate::{Figure, Page};

/// The page of one scenario's result. Without a timeline it has no charts and no files, which suits the terminal.
pub fn run(
    result: &Summary,
    timeline: Option<&Timeline>,
    device: Option<&DeviceTimeline>,
    colours: &ErrorColours,
) -> Page {
    let errors = errors::occurring([result], colours);
    let mut page = Page {
        kind: "run",
        title: result.name.clone(),
        about: parts::about(result),
        status: result.passed.into(),
        verdict: words::verdict(result),
        has_warning: super::losses::unchecked(result).is_some() || super::gaps::unreached(result).is_some(),
        answers: words::answers(result),
        steps: words::steps(result),
        findings: words::findings(result),
        figures: figures(result),
        notes: words::notes(result),
        thresholds: parts::checks(result),
        tables: tables::all(result, &errors),
        assumptions: parts::assumptions(&result.assumptions),
        ..Page::default()
    };
    super::game::add_to(&mut page, result);
    page.tables.splice(..0, result.observed.as_ref().map(observed::table));
    if let Some(timeline) = timeline {
        page.charts = charts::all(result, timeline, &errors, device.map(device::chart));
        page.charts.splice(..0, result.observed.as_ref().map(|live| observed::chart(live, &charts::time_axis())));
        if let Some(start) = timeline.clock {
            page.charts.iter_mut().for_each(|chart| clock::show_on(&mut chart.plot, start));
        }
        page.files = files::all(result, timeline, &errors);
    }
    page
}

fn figures(result: &Summary) -> Vec<Figure> {
    let total = &result.total;
    let interval = parts::interval(result, "drop_rate").map(|(low, high)| Share.range(low, high));
    let of_requests = format!("of {}", counted(total.requests.0, "request"));
    let worst = total.worst_minute;
    let worst_at = match worst.at {
        Some(_) if result.replications > 1 => "dropped, on average".to_owned(),
        Some(at) => format!("dropped, from {}", Clock.format(at)),
        None => "dropped".to_owned(),
    };
    let drop_detail = interval.map_or(of_requests, |interval| format!("95% interval {interval}"));
    let [p50, p99] = [total.p50, total.p99].map(|time| optional(Seconds, time));
    let mut figures = vec![
        Figure::new("Drop rate", optional(Share, total.drop_rate), drop_detail),
        Figure::new("Actions lost", Count.format(total.lost.0), format!("of {}", Count.format(total.actions.0))),
        Figure::new("Action time, p99", p99, format!("median {p50}")),
    ];
    if !worst.has_few_requests() {
        figures.insert(1, Figure::new("Worst minute", optional(Share, worst.drop_rate), worst_at));
    }
    if result.users.peak > 0 {
        let servers = Some(f64::from(result.servers.peak)).filter(|peak| *peak > 0.0);
        let servers = servers.map(|peak| format!("on up to {}", counted(peak, "server"))).unwrap_or_default();
        figures.push(Figure::new("Peak users", Count.format(result.users.peak.into()), servers));
        let affected = result.users.affected.map(|share| Share.format(share));
        figures.extend(affected.map(|share| Figure::new("Users affected", share, "lost an action")));
    }
    figures
}
