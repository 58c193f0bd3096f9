//! Running a scenario at every combination of its swept values: whole, in shards, or after an interruption.

mod grid;
mod journal;
mod result;
mod shard;

use std::collections::BTreeMap;

pub use grid::Grid;
pub use journal::Journal;
pub(crate) use result::position;
pub use result::{Axis, Point, Sweep};
pub use shard::{Part, Recipe, Shard, merge};

use crate::queue::in_order;
use crate::{Error, Format, Monitor, Recording, replicate};

impl Grid {
    /// Runs one part of the points. Those that the journal holds are not run again, and the others are added to it.
    pub fn run(&self, part: Part, journal: Option<&mut Journal>, monitor: &dyn Monitor) -> Result<Sweep, Error> {
        let (mut done, journal) = match journal {
            Some(journal) => (std::mem::take(&mut journal.points), Some(&*journal)),
            None => (BTreeMap::new(), None),
        };
        let mut points = Vec::new();
        let mut due = self.costliest_first(part);
        due.retain(|index| done.remove(index).map(|point| points.push(point)).is_none());
        monitor.expect(due.iter().map(|&index| self.costs[index]).sum());
        let one = |job: usize| {
            let point = self.run_point(due[job], monitor)?;
            journal.map(|journal| journal.record(&point)).transpose().map_err(Error::Journal)?;
            Ok::<_, Error>(point)
        };
        points.reserve_exact(due.len());
        in_order(due.len(), one, |point| points.push(point))?;
        points.sort_unstable_by_key(|point| point.index);
        Ok(Sweep { format: Format::CURRENT, name: self.first().name.clone(), axes: self.axes().to_vec(), points })
    }

    fn run_point(&self, index: usize, monitor: &dyn Monitor) -> Result<Point, Error> {
        let overrides = self.overrides(index);
        let scenario = self.document.compile(&overrides)?;
        let spelled = || overrides.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let monitor = Weighted { monitor, weight: self.costs[index] / f64::from(scenario.replications) };
        match replicate(&scenario, 0..scenario.replications, Recording::default(), &monitor) {
            Ok(pool) => Ok(Point { index, set: self.set(index), result: pool.summary(&scenario) }),
            Err(Error::Run(source)) => Err(Error::Point { point: spelled(), source }),
            Err(error) => Err(error),
        }
    }
}

/// Counts each run at its estimated cost, so that the time remaining holds when points differ.
struct Weighted<'a> {
    monitor: &'a dyn Monitor,
    weight: f64,
}

impl Monitor for Weighted<'_> {
    fn advance(&self, runs: f64) {
        self.monitor.advance(runs * self.weight);
    }

    fn cancelled(&self) -> bool {
        self.monitor.cancelled()
    }
}
