//! Each replication's own worst minute. Minutes that were pooled first would average away a spike whose time varies.

use std::collections::BTreeMap;

use quotasim_engine::Span;
use quotasim_engine::outcome::{Cell, Minute};

use super::sums::add_minutes;
use crate::Count;
use crate::count::ratio;
use crate::summary::WorstMinute;

/// A part of a result that has figures of its own, by its index in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Breakdown {
    Total,
    Workload(usize),
    Place(usize),
    Project(usize),
    DeviceType(usize),
}

impl Breakdown {
    pub(super) fn all_of(cell: &Cell) -> impl Iterator<Item = Self> + use<> {
        [Self::Total, Self::Workload(cell.workload.index()), Self::Project(cell.project.index())]
            .into_iter()
            .chain(cell.place.map(|place| Self::Place(place.index())))
            .chain(cell.device_type.map(|device_type| Self::DeviceType(device_type.index())))
    }
}

/// The worst minutes of some replications, for each part that made a request.
#[derive(Clone, Debug, Default)]
pub(super) struct WorstMinutes(BTreeMap<Breakdown, Worst>);

#[derive(Clone, Copy, Debug, Default)]
struct Worst {
    /// The replications in which the part made a request.
    replications: u32,
    /// The mean of their worst drop rates.
    mean_rate: f64,
    /// The worst of their worst minutes.
    minute: WorstMinute,
}

impl WorstMinutes {
    /// Takes the minutes out of one replication's cells, and keeps only the worst.
    pub(super) fn take_from(cells: &mut [Cell]) -> Self {
        let mut parts = BTreeMap::<Breakdown, Vec<Minute>>::new();
        for cell in cells {
            let minutes = std::mem::take(&mut cell.tally.minutes);
            Breakdown::all_of(cell).for_each(|part| add_minutes(parts.entry(part).or_default(), &minutes));
        }
        let worst = parts.into_iter().filter_map(|(part, minutes)| {
            let minute = worst_of(&minutes);
            Some((part, Worst { replications: 1, mean_rate: minute.drop_rate?, minute }))
        });
        Self(worst.collect())
    }

    pub(super) fn absorb(&mut self, later: Self) {
        for (part, later) in later.0 {
            let worst = self.0.entry(part).or_default();
            worst.replications += later.replications;
            // A running mean, so that equal rates give exactly that rate.
            let weight = f64::from(later.replications) / f64::from(worst.replications);
            worst.mean_rate += (later.mean_rate - worst.mean_rate) * weight;
            if later.minute.drop_rate > worst.minute.drop_rate {
                worst.minute = later.minute;
            }
        }
    }

    pub(super) fn of(&self, part: Breakdown) -> WorstMinute {
        let pooled = |worst: &Worst| WorstMinute { drop_rate: Some(worst.mean_rate), ..worst.minute };
        self.0.get(&part).map(pooled).unwrap_or_default()
    }
}

fn worst_of(minutes: &[Minute]) -> WorstMinute {
    let mut worst = WorstMinute::default();
    for (index, minute) in minutes.iter().enumerate() {
        let drop_rate = ratio(minute.dropped, minute.requests);
        if drop_rate > worst.drop_rate {
            let at = (minute.dropped > 0).then(|| index as f64 * Span::MINUTE.as_secs_f64());
            let [requests, dropped] = [minute.requests, minute.dropped].map(|count| Count(count as f64));
            worst = WorstMinute { drop_rate, at, requests, dropped };
        }
    }
    worst
}

#[cfg(test)]
mod tests {
    use quotasim_engine::model::{DeviceTypeId, PlaceId};

    use super::*;

    #[test]
    fn every_part_averages_the_replications_in_which_it_made_requests() {
        let replication = |place: usize, dropped: [u64; 2]| {
            let mut cell = Cell { place: Some(PlaceId::from_index(place)), ..Cell::default() };
            cell.device_type = Some(DeviceTypeId::from_index(0));
            cell.tally.minutes = dropped.map(|dropped| Minute { requests: 8, dropped }).into();
            WorstMinutes::take_from(&mut [cell])
        };
        let mut pooled = replication(0, [2, 0]);
        pooled.absorb(replication(1, [0, 4]));
        let mean = WorstMinute { drop_rate: Some(0.375), at: Some(60.0), requests: Count(8.0), dropped: Count(4.0) };
        for part in [Breakdown::Total, Breakdown::Workload(0), Breakdown::Project(0), Breakdown::DeviceType(0)] {
            assert_eq!(pooled.of(part), mean);
        }
        assert_eq!([0, 1, 2].map(|place| pooled.of(Breakdown::Place(place)).drop_rate), [Some(0.25), Some(0.5), None]);
    }
}
