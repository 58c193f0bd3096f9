//! A run over time.

use std::cmp::Reverse;

use quotasim_planner::figure::{DROP_RATE, WORST_MINUTE};
use quotasim_planner::timeline::{Demand, EventKind, LimitTimeline, TimeBin};
use quotasim_planner::{Summary, Timeline};

use super::tables::reached;
use super::words::per;
use crate::chart::{Axis, Bar, Bars, Colour, Mark, Plot, Rule, Series, Style, Xy};
use crate::pages::errors::{self, Error};
use crate::pages::parts::{self, amounts};
use crate::{Chart, Unit};

const MOST_DEMAND_PANELS: usize = 4;
const MOST_QUEUE_PANELS: usize = 9;
const MOST_BARS: usize = 12;
const MOST_STACKED_WORKLOADS: usize = 6;

pub(super) fn all(result: &Summary, timeline: &Timeline, errors: &[Error], device: Option<Chart>) -> Vec<Chart> {
    let run = Run { result, timeline };
    let charts = [
        Some(run.drop_rate()),
        Some(run.errors(errors)),
        timeline.worst_server.as_ref().map(super::server::chart),
        device,
        Some(run.demand()),
        peak_use(result),
        (!timeline.queues.is_empty()).then(|| run.queues()),
        run.waiting(),
        run.lost(),
        run.load_time(),
        run.play_lost(),
        run.people(),
    ];
    let mut charts: Vec<Chart> = charts.into_iter().flatten().collect();
    // Where no limit drops anything, as in a crash or an outage, what players lose is the story.
    let is_of_losses = |chart: &Chart| ["lost-actions", "load-time", "play-lost"].contains(&chart.name.as_str());
    let leads_with_losses = result.passed == Some(false) && !result.total.dropped.any();
    charts.sort_by_key(|chart| (chart.is_empty(), !(leads_with_losses && is_of_losses(chart))));
    charts
}

pub(super) fn time_axis() -> Axis {
    Axis::linear("Time from the start", Unit::Clock)
}

#[derive(Clone, Copy)]
struct Run<'a> {
    result: &'a Summary,
    timeline: &'a Timeline,
}

impl Run<'_> {
    /// A value for each bin, and the point that ends the last.
    fn series(self, name: &str, style: Style, colour: Colour, value: impl Fn(&TimeBin) -> Option<f64>) -> Series {
        let points = self.timeline.bins.iter().map(|bin| (bin.at, value(bin).unwrap_or(f64::NAN)));
        Series::new(name, style, colour, points.chain([(self.result.duration, f64::NAN)]))
    }

    /// The series over time, with the warm-up and the events marked.
    fn plot(self, y: Axis, series: Vec<Series>, rules: Vec<Rule>) -> Plot {
        let warmup = self.result.warmup;
        let warmup = (warmup > 0.0).then(|| Mark { label: "warm-up".to_owned(), at: 0.0, until: Some(warmup) });
        let events = self.timeline.events.iter().map(|event| {
            let kind = match event.kind {
                EventKind::Restart => "restart",
                EventKind::Crash => "crash",
                EventKind::Outage => "outage",
            };
            let label = if event.name.contains(kind) { event.name.clone() } else { format!("{} ({kind})", event.name) };
            Mark { label, at: event.at, until: Some(event.at + event.length) }
        });
        Xy { x: time_axis(), y, series, rules, marks: warmup.into_iter().chain(events).collect() }.into()
    }

    fn bin_width(self) -> f64 {
        self.timeline.bins.first().map_or(self.result.duration, |bin| bin.width)
    }

    /// An axis of counts in each bin.
    fn counts(self, what: &str) -> Axis {
        Axis::linear(format!("{what} {}", per(self.bin_width())), Unit::Count)
    }

    fn drop_rate(self) -> Chart {
        let total = &self.result.total;
        let chart = |plot| Chart::new("drop-rate", "Drop rate", plot);
        if !total.dropped.any() {
            let reason = if total.requests.any() { "No request was dropped." } else { "No request was made." };
            return chart(Plot::Empty(reason.to_owned()));
        }
        let series = self.series("", Style::Area, Colour::Fail, |bin| bin.drop_rate.or(Some(0.0)));
        let rules = parts::rules(self.result, |judged| parts::is_on(judged, &[DROP_RATE, WORST_MINUTE], self.result));
        let share = |rate| parts::optional(Unit::Share, rate);
        let worst = Some(total.worst_minute).filter(|worst| !worst.has_few_requests());
        chart(self.plot(Axis::linear("Requests dropped", Unit::Share), vec![series], rules)).caption(format!(
            "In steps of {}. The whole run drops {}{}.",
            Unit::Seconds.format(self.bin_width()),
            share(total.drop_rate),
            worst.map(|worst| format!(", and its worst minute {}", share(worst.drop_rate))).unwrap_or_default()
        ))
    }

    fn errors(self, errors: &[Error]) -> Chart {
        let chart = |plot| Chart::new("errors", "Errors by code", plot);
        if errors.is_empty() {
            return chart(Plot::Empty("No request was dropped or failed.".to_owned()));
        }
        let mut spare =
            (0..Colour::DISTINCT).map(Colour::Nth).filter(|&it| errors.iter().all(|error| error.colour != Some(it)));
        let mut series = Vec::new();
        for (name, colour, keys) in errors::grouped(errors) {
            let all = |bin: &TimeBin| -> f64 {
                let counts = self.timeline.errors.iter().zip(&bin.errors);
                counts.filter(|(key, _)| keys.contains(&key.as_str())).map(|(_, count)| count).sum()
            };
            // A code that several limits share does not say which of them refused.
            let limits = self.timeline.dropping_limits.iter().enumerate();
            let limits =
                limits.filter(|(_, limit)| matches!(keys[..], [key] if limit.shared_error.as_deref() == Some(key)));
            let limits: Vec<_> = limits.zip([colour].into_iter().chain(&mut spare)).collect();
            for &((index, limit), colour) in &limits {
                let name = format!("{name} from {}", limit.limit);
                series.push(self.series(&name, Style::StackedArea, colour, |bin| Some(bin.dropped_by[index])));
            }
            let rest =
                |bin: &TimeBin| all(bin) - limits.iter().map(|((index, _), _)| bin.dropped_by[*index]).sum::<f64>();
            if limits.is_empty() {
                series.push(self.series(&name, Style::StackedArea, colour, |bin| Some(all(bin))));
            } else if self.timeline.bins.iter().any(|bin| rest(bin) > 1e-6) {
                let (name, colour) = (format!("{name} from elsewhere"), spare.next().unwrap_or(Colour::Muted));
                series.push(self.series(&name, Style::StackedArea, colour, |bin| Some(rest(bin).max(0.0))));
            }
        }
        chart(self.plot(self.counts("Errors"), series, Vec::new()))
            .caption("Dropped and failed requests, stacked by error, at the time they were made.")
    }

    fn demand(self) -> Chart {
        let chart = |plot| Chart::new("demand", "Demand against allowance", plot);
        let is_on = |limit: &&LimitTimeline| limit.peaks.iter().flatten().any(|peak| peak.allowance.is_some());
        let mut limits: Vec<&LimitTimeline> = self.timeline.limits.iter().filter(is_on).collect();
        // A limit that drops matters more than a fuller limit that saved-up budget covers.
        let dropped =
            |limit: &LimitTimeline| self.result.limit_or_pacer(&limit.limit).map_or(0.0, |limit| limit.dropped.0);
        limits.sort_by(|a, b| dropped(b).total_cmp(&dropped(a)));
        if limits.is_empty() {
            return chart(Plot::Empty("No request reached a limit with an allowance for each period.".to_owned()));
        }
        let panels = limits
            .iter()
            .take(MOST_DEMAND_PANELS)
            .map(|limit| (self.demand_title(&limit.limit), self.demand_on(limit)));
        let bursts = self
            .timeline
            .worst_server
            .as_ref()
            .map(|_| " A burst can be dropped in a period that is under the allowance: see the worst server.");
        chart(Plot::Separate(panels.collect())).caption(format!(
 "Each limit is shown on its busiest server, key or device at each time. Demand includes refused requests.{}", bursts.unwrap_or_default()))
    }

    /// Says what a limit drops, since a burst can be dropped while the period's demand is under the allowance.
    fn demand_title(self, path: &str) -> String {
        let Some(limit) = self.result.limit_or_pacer(path).filter(|limit| limit.dropped.any()) else {
            return path.to_owned();
        };
        let how = if limit.peak_use.is_some_and(|used| used <= 1.0) { " in bursts" } else { "" };
        format!("{path}: drops {}{how}", Unit::Count.format(limit.dropped.0))
    }

    fn demand_on(self, limit: &LimitTimeline) -> Plot {
        let series = |name, style, colour, value: &dyn Fn(Option<Demand>) -> Option<f64>| {
            let points = limit.peaks.iter().zip(0..).map(|(peak, index)| {
                ((f64::from(index) * limit.stretch - limit.phase).max(0.0), value(*peak).unwrap_or(f64::NAN))
            });
            let points = points.filter(|(at, _)| *at < self.result.duration);
            Series::new(name, style, colour, points.chain([(self.result.duration, f64::NAN)]))
        };
        if has_jumpy_allowance(limit) {
            let used = |peak: Option<Demand>| peak.map_or(Some(0.0), |peak| Some(peak.demand / peak.allowance?));
            let series = vec![
                series("demand", Style::Area, Colour::Plain, &used),
                series("allowance", Style::Steps, Colour::Ink, &|_| Some(1.0)),
            ];
            return self.plot(Axis::linear("Share of the allowance", Unit::Share), series, Vec::new());
        }
        let mut allowances = limit.peaks.iter().flatten().map(|peak| peak.allowance);
        let steady = allowances.next().flatten().filter(|first| allowances.all(|other| other == Some(*first)));
        let series = vec![
            series("demand", Style::Area, Colour::Plain, &|peak| Some(peak.map_or(0.0, |peak| peak.demand))),
            series("allowance", Style::Steps, Colour::Ink, &|peak| steady.or_else(|| peak?.allowance)),
        ];
        let counted = limit.unit.as_deref().unwrap_or(if limit.bytes { "bytes" } else { "requests" });
        let label = format!("Demand {}, in {counted}", per(limit.period));
        self.plot(Axis::linear(label, amounts(limit.bytes)), series, Vec::new())
    }

    fn queues(self) -> Chart {
        let chart = |plot| Chart::new("queue-depth", "Queue depth", plot);
        let mut panels = Vec::new();
        for (index, (name, places)) in self.timeline.queues.iter().enumerate() {
            let depth = |bin: &TimeBin| bin.deepest_queue.get(index).map(|depth| f64::from(*depth));
            if self.timeline.bins.iter().any(|bin| depth(bin) > Some(0.0)) {
                let series = vec![self.series("", Style::Area, Colour::Plain, depth)];
                let rules = vec![Rule::new(format!("full at {places}"), f64::from(*places))];
                let plot = self.plot(Axis::linear("Requests waiting", Unit::Count), series, rules);
                panels.push((format!("The {name} queue"), plot));
            }
        }
        if panels.is_empty() {
            return chart(Plot::Empty("No request waited in a queue.".to_owned()));
        }
        panels.truncate(MOST_QUEUE_PANELS);
        chart(Plot::Multiples(panels))
            .caption("The longest queue of each kind, over all callers. A full queue drops new requests.")
    }

    fn waiting(self) -> Option<Chart> {
        let most = |limit: &LimitTimeline| limit.waiting.iter().copied().max().unwrap_or(0);
        // A limit with a queue has the chart of that queue.
        let is_pool_or_pacer = |limit: &LimitTimeline| self.result.limit(&limit.limit).is_none();
        let mut limits: Vec<_> =
            self.timeline.limits.iter().filter(|limit| is_pool_or_pacer(limit) && most(limit) > 0).collect();
        limits.sort_by_key(|limit| Reverse(most(limit)));
        let panel = |limit: &&LimitTimeline| {
            let counts = limit.waiting.iter().copied().chain(std::iter::repeat(0));
            let points = self.timeline.bins.iter().zip(counts).map(|(bin, count)| (bin.at, count as f64));
            let series = Series::new("", Style::Area, Colour::Plain, points.chain([(self.result.duration, f64::NAN)]));
            (limit.limit.clone(), self.plot(Axis::linear("Waiting", Unit::Count), vec![series], Vec::new()))
        };
        let panels: Vec<_> = limits.iter().take(MOST_DEMAND_PANELS).map(panel).collect();
        (!panels.is_empty()).then(|| {
            Chart::new("waiting", "Waiting for a pool or a pacer", Plot::Separate(panels))
                .caption("The most that waited at once. A line that keeps rising is a backlog.")
        })
    }

    fn lost(self) -> Option<Chart> {
        let lost = |index: usize| self.timeline.bins.iter().map(|bin| bin.workloads[index].lost).sum::<f64>();
        let mut losing: Vec<usize> = (0..self.timeline.workloads.len()).filter(|index| lost(*index) > 0.0).collect();
        // A lost final save matters more than any count of other losses, so it always has its own name.
        losing.sort_by_cached_key(|index| Reverse((self.timeline.final_saves.contains(index), lost(*index).to_bits())));
        let named = if losing.len() > MOST_STACKED_WORKLOADS + 1 { MOST_STACKED_WORKLOADS } else { losing.len() };
        let (named, rest) = losing.split_at(named);
        let stack = |name: &str, colour, workloads: &[usize]| {
            let lost = |bin: &TimeBin| Some(workloads.iter().map(|index| bin.workloads[*index].lost).sum());
            self.series(name, Style::StackedArea, colour, lost)
        };
        let one =
            |(place, index): (usize, &usize)| stack(&self.timeline.workloads[*index], Colour::Party(place), &[*index]);
        let mut series: Vec<Series> = named.iter().enumerate().map(one).collect();
        if !rest.is_empty() {
            series.push(stack(&format!("{} other workloads", rest.len()), Colour::Muted, rest));
        }
        let chart = Chart::new("lost-actions", "Actions lost", self.plot(self.counts("Actions"), series, Vec::new()));
        (!losing.is_empty()).then(|| {
            chart.caption("Actions that failed even after retries, stacked by workload, at the time they started.")
        })
    }

    fn load_time(self) -> Option<Chart> {
        let players = self.result.players.filter(|players| players.loads.any())?;
        let series = vec![
            self.series("longest", Style::Steps, Colour::Muted, |bin| bin.longest_load),
            self.series("mean", Style::Steps, Colour::Plain, |bin| bin.mean_load),
        ];
        let plot = self.plot(Axis::linear("Time to load", Unit::Seconds), series, Vec::new());
        let failed = Unit::Count.format(players.loads_lost.0);
        let caption = format!("Completed loads, at the time they started. Failed loads: {failed}.");
        Some(Chart::new("load-time", "Time until a player's data is loaded", plot).caption(caption))
    }

    fn play_lost(self) -> Option<Chart> {
        let players = self.result.players.filter(|players| players.final_saves.any())?;
        let chart = |plot| Chart::new("play-lost", "Player progress lost with final saves", plot);
        if !players.final_saves_lost.any() {
            return Some(chart(Plot::Empty("No final save was lost.".to_owned())));
        }
        let series = self.series("", Style::Area, Colour::Fail, |bin| Some(bin.play_minutes_lost));
        let caption = "When a final save is lost, the player loses all progress since the last successful save.";
        Some(chart(self.plot(self.counts("Minutes of play lost"), vec![series], Vec::new())).caption(caption))
    }

    fn people(self) -> Option<Chart> {
        let panel = |label: &str, value: fn(&TimeBin) -> u32| {
            let series = self.series("", Style::Area, Colour::Plain, |bin| Some(value(bin).into()));
            let plot = self.plot(Axis::linear(label, Unit::Count), vec![series], Vec::new());
            self.timeline.bins.iter().any(|bin| value(bin) > 0).then(|| (String::new(), plot))
        };
        let servers = panel("Open servers", |bin| bin.servers)?;
        let panels = panel("Concurrent users", |bin| bin.users).into_iter().chain([servers]).collect();
        Some(Chart::new("users", "Users and servers", Plot::Separate(panels)))
    }
}

/// Whether the busiest counter keeps changing between large and small servers, which would make amounts unreadable.
fn has_jumpy_allowance(limit: &LimitTimeline) -> bool {
    const MOST_JUMPS: usize = 8;
    let allowances: Vec<f64> = limit.peaks.iter().flatten().filter_map(|peak| peak.allowance).collect();
    let highest = allowances.iter().copied().fold(0.0, f64::max);
    allowances.windows(2).filter(|pair| (pair[0] - pair[1]).abs() > highest * 0.2).count() > MOST_JUMPS
}

fn peak_use(result: &Summary) -> Option<Chart> {
    let bars = reached(result).into_iter().filter_map(|(label, limit)| {
        let colour = if limit.dropped.any() { Colour::Fail } else { Colour::Plain };
        let label = if limit.dropped.any() { format!("{label} (drops)") } else { label };
        Some(Bar::new(label, limit.peak_use?, colour))
    });
    let bars: Vec<Bar> = bars.take(MOST_BARS).collect();
    let rules = vec![Rule::new("the allowance", 1.0)];
    let has_several = bars.len() > 1;
    let plot = Bars { axis: Axis::linear("Peak demand over allowance", Unit::Share), bars, rules };
    let caption = "Each limit's worst period. Saved-up budget or a queue can let demand exceed 100% for a short time.";
    has_several.then(|| Chart::new("peak-use", "Peak use of each limit", plot).caption(caption))
}
