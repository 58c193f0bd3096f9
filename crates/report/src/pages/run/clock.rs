//! Real times on the charts of a run whose log or curve has them.

use quotasim_engine::model::WallClock;
use quotasim_planner::clock_time;

use crate::Unit;
use crate::chart::{Plot, Scale};

pub(super) fn show_on(plot: &mut Plot, start: WallClock) {
    match plot {
        Plot::Xy(xy) if xy.x.unit == Unit::Clock => {
            (xy.x.label, xy.x.scale) = (format!("Time, from {}", clock_time(start)), Scale::Clock(start));
        }
        Plot::Multiples(panels) | Plot::Separate(panels) => {
            panels.iter_mut().for_each(|(_, plot)| show_on(plot, start))
        }
        _ => {}
    }
}
