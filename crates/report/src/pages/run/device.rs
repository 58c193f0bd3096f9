//! The busiest device's commands, by project.

use quotasim_planner::DeviceTimeline;
use quotasim_planner::timeline::{DeviceLimit, DevicePeriod};

use super::charts::time_axis;
use super::words::per;
use crate::chart::{Axis, Colour, Plot, Rule, Series, Style, Xy};
use crate::{Chart, Unit};

/// More periods than this would be too thin to see.
const MOST_PERIODS: u64 = 60;

pub(super) fn chart(device: &DeviceTimeline) -> Chart {
    let panels = device.limits.iter().map(|limit| (limit.limit.clone(), panel(&device.projects, limit)));
    let title = format!("The busiest device: {} {}", device.device_type, device.device);
    Chart::new("busiest-device", title, Plot::Separate(panels.collect())).caption(
        "The commands that the device accepted from each project, and the refused ones, around the busiest period. \
         A limit's window may not line up with these periods, so a period can show more than the allowance.",
    )
}

fn panel(projects: &[String], limit: &DeviceLimit) -> Plot {
    let number = |period: &DevicePeriod| (period.at / limit.period).round() as u64;
    let asked = |period: &&DevicePeriod| period.admitted.iter().chain(&period.refused).sum::<u64>();
    let (Some(first), Some(last), Some(busiest)) =
        (limit.periods.first(), limit.periods.last(), limit.periods.iter().rev().max_by_key(asked))
    else {
        return Plot::Empty("No command reached this limit.".to_owned());
    };
    let end = (number(busiest) + MOST_PERIODS / 2).max(number(first) + MOST_PERIODS).min(number(last) + 1);
    let start = end.saturating_sub(MOST_PERIODS).max(number(first));
    let series = |name: &str, colour, count: &dyn Fn(&DevicePeriod) -> u64| {
        let point = |index: u64| {
            let period = limit.periods.binary_search_by_key(&index, number).ok().filter(|_| index < end);
            (index as f64 * limit.period, period.map_or(0.0, |found| count(&limit.periods[found]) as f64))
        };
        Series::new(name, Style::StackedArea, colour, (start..=end).map(point))
    };
    let accepted = projects.iter().enumerate().map(|(index, name)| {
        // Workloads take their colours from the other end.
        let own = Colour::Party(Colour::PARTIES - 1 - index % Colour::PARTIES);
        let (name, colour) = if projects.len() == 1 { ("accepted", Colour::Plain) } else { (name.as_str(), own) };
        series(name, colour, &|period| period.admitted[index])
    });
    let refused = series("refused", Colour::Fail, &|period| period.refused.iter().sum());
    let y = Axis::linear(format!("Commands {}", per(limit.period)), Unit::Count);
    let rules = vec![Rule::new("allowance", limit.allowance)];
    Xy { rules, ..Xy::new(time_axis(), y, accepted.chain([refused]).collect()) }.into()
}
