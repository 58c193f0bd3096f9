//! Real dates and times.

use jiff::Timestamp;
use jiff::tz::Offset;
use quotasim_engine::model::{WallClock, Zone};

/// A clock's time in a `strftime` format, in the zone in which it was written.
pub fn format_clock(clock: WallClock, format: &str) -> String {
    let shown = Timestamp::from_nanosecond(clock.shown().0.into()).unwrap_or_default();
    Offset::UTC.to_datetime(shown).strftime(format).to_string()
}

/// `UTC` or `UTC+05:30`; `None` if the zone is not known.
fn zone_name(clock: WallClock) -> Option<String> {
    let Zone::Offset(seconds) = clock.zone else { return None };
    let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
    Some(if seconds == 0 { "UTC".to_owned() } else { format!("UTC{sign}{:02}:{:02}", minutes / 60, minutes % 60) })
}

/// `2026-11-13 21:00:00 UTC`, or as much of that as is known.
pub fn clock_time(clock: WallClock) -> String {
    let time = format_clock(clock, if clock.zone == Zone::Undated { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" });
    zone_name(clock).map_or(time.clone(), |zone| format!("{time} {zone}"))
}
