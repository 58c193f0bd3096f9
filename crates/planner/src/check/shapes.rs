//! Rates that follow a shape. They are measured at their peak, and then weighted by the shape.

use std::ops::Range;

use quotasim_engine::model::{RateShape, Trigger};
use quotasim_engine::{Model, Span, Time};

use super::small_model::with_follow_ups;

/// The fullest period is looked for at so many of a shape's highest corners, and at as many even steps.
const CANDIDATES: u64 = 128;

/// A workload's shape as a share of its peak within the run, held after the run's end as the verdict holds it.
#[derive(Debug)]
pub(super) struct Weight {
    shape: RateShape,
    peak: f64,
}

/// For each workload, its own weight, or that of the only workload that starts it.
pub(super) fn weights(model: &Model) -> Vec<Option<Weight>> {
    let mut roots = vec![Vec::new(); model.workloads.len()];
    if model.workloads.iter().any(|workload| !workload.shape.is_flat()) {
        for root in (0..roots.len()).filter(|&index| model.workloads[index].trigger != Trigger::Called) {
            with_follow_ups(model, vec![root]).into_iter().for_each(|member| roots[member].push(root));
        }
    }
    let end = Time::at(model.duration);
    let weight = |roots: Vec<usize>| {
        let [root] = roots[..] else { return None };
        let shape = Some(&model.workloads[root].shape).filter(|shape| !shape.is_flat())?;
        Some(Weight {
            shape: shape.held_after(end),
            peak: shape.peak(Time::at(model.warmup), end).max(f64::MIN_POSITIVE),
        })
    };
    roots.into_iter().map(weight).collect()
}

impl Weight {
    /// The mean over a time that is not empty.
    pub(super) fn mean(&self, during: Range<Time>) -> f64 {
        self.shape.area(during.start, during.end) / (during.end - during.start).as_secs_f64() / self.peak
    }

    /// Times at which the fullest period may begin.
    pub(super) fn starts(&self, period: Span) -> Vec<Time> {
        let mut corners = self.shape.0.clone();
        let last = corners.last().map_or(0, |(at, _)| at.0);
        corners.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let around = |at: Time| [0, period.0 / 2, period.0].map(|before| Time(at.0.saturating_sub(before)));
        let highest = corners.into_iter().take(CANDIDATES as usize).flat_map(|(at, _)| around(at));
        highest.chain((0..CANDIDATES).map(|step| Time(last / CANDIDATES * step))).collect()
    }
}
