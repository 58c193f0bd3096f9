//! How a rate changes over time.

use crate::units::{Share, Time};

/// Shares of a rate at strictly rising times: joined by straight lines, and level before and after. With no points, the
/// whole rate throughout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RateShape(pub Vec<(Time, Share)>);

impl RateShape {
    #[inline(always)]
    pub fn is_flat(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, at: Time) -> f64 {
        let next = self.0.partition_point(|&(time, _)| time <= at);
        match (next.checked_sub(1).map(|last| self.0[last]), self.0.get(next)) {
            (Some((from, Share(first))), Some(&(until, Share(last)))) => {
                first + (last - first) * (at - from).as_secs_f64() / (until - from).as_secs_f64()
            }
            (Some((_, share)), None) | (None, Some(&(_, share))) => share.0,
            (None, None) => 1.0,
        }
    }

    /// The corners from one time to another, both included.
    fn between(&self, from: Time, until: Time) -> impl DoubleEndedIterator<Item = (Time, f64)> + Clone + '_ {
        let later = &self.0[self.0.partition_point(|&(time, _)| time <= from)..];
        let inside = later[..later.partition_point(|&(time, _)| time < until)].iter().map(|&(at, share)| (at, share.0));
        [(from, self.at(from))].into_iter().chain(inside).chain([(until, self.at(until))])
    }

    pub fn peak(&self, from: Time, until: Time) -> f64 {
        self.between(from, until).fold(0.0, |peak, (_, share)| share.max(peak))
    }

    /// The seconds at the whole rate that make as many firings.
    pub fn area(&self, from: Time, until: Time) -> f64 {
        let corners = self.between(from, until);
        corners.clone().zip(corners.skip(1)).map(|(a, b)| (b.0 - a.0).as_secs_f64() * a.1.midpoint(b.1)).sum()
    }

    /// The same until `end`, after which it falls with this shape but never rises.
    pub fn held_after(&self, end: Time) -> Self {
        let mut points: Vec<_> = self.0.iter().copied().filter(|&(time, _)| time < end).collect();
        let (mut last, mut level) = ((end, self.at(end)), self.at(end));
        points.extend((!self.is_flat()).then_some((end, Share(level))));
        for &(at, Share(share)) in self.0.iter().filter(|&&(time, _)| time > end) {
            if share < level {
                let crossing = Time(last.0.0 + ((at - last.0).0 as f64 * (last.1 - level) / (last.1 - share)) as u64);
                points.extend((last.0 < crossing && crossing < at).then_some((crossing, Share(level))));
                if crossing == last.0 && points.last().is_some_and(|point| point.0 < last.0) {
                    points.push((last.0, Share(level)));
                }
                points.push((at, Share(share)));
                level = share;
            }
            last = (at, share);
        }
        Self(points)
    }

    /// Going back from `end`, the time until which the share passes `test`; 0s if it always has.
    pub(crate) fn since(&self, end: Time, test: impl Fn(f64) -> bool) -> Time {
        let passing = self.between(Time::ZERO, end).rev().take_while(|&(_, share)| test(share));
        passing.last().map_or(end, |(at, _)| at)
    }
}
