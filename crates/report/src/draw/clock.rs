//! The labels of a time axis that shows real times.

use quotasim_engine::Span;
use quotasim_engine::model::{WallClock, Zone};
use quotasim_planner::format_clock;

use super::ruler::round_step;
use crate::Unit;

const DAY: f64 = 86_400.0;

fn at(start: WallClock, seconds: f64, format: &str) -> String {
    format_clock(start.after(Span::from_millis((seconds * 1e3).round() as u64)), format)
}

/// Ticks on round times of the clock. One at midnight shows the date.
pub(super) fn ticks(start: WallClock, low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
    let step = round_step(Unit::Clock, ((high - low) / most.max(1) as f64).max(1.0), high);
    let since_midnight = Span(start.shown().0 % Span::from_secs(DAY as u64).0).as_secs_f64();
    let multiples = ((low + since_midnight) / step).ceil() as i64..=((high + since_midnight) / step).floor() as i64;
    let tick = |multiple: i64| {
        let shown = multiple as f64 * step;
        let seconds = shown - since_midnight;
        let label = match start.zone {
            Zone::Undated if shown % DAY == 0.0 && shown > 0.0 => format!("day {}", shown / DAY + 1.0),
            Zone::Local | Zone::Offset(_) if shown % DAY == 0.0 => at(start, seconds, "%-d %b"),
            _ => at(start, seconds, if step < 60.0 { "%H:%M:%S" } else { "%H:%M" }),
        };
        (seconds, label)
    };
    multiples.map(tick).collect()
}

/// A time in full, with its date once that is not the first day's.
pub(super) fn name(start: WallClock, seconds: f64) -> String {
    let is_later_day = start.zone != Zone::Undated && at(start, seconds, "%F") != at(start, 0.0, "%F");
    at(start, seconds, if is_later_day { "%-d %b %H:%M:%S" } else { "%H:%M:%S" })
}
