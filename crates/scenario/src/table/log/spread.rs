//! A dashboard exports counts of calls for each interval. Each row's calls are spread evenly over its interval.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use quotasim_engine::model::Row;
use quotasim_engine::{Bytes, Span, Time};

use super::order::Counted;

/// So many distinct times are enough to tell the interval.
const MOST_TIMES: usize = 100_000;

/// Finds the interval from the rows' times.
#[derive(Default)]
pub(super) struct Intervals(BTreeSet<i128>);

impl Intervals {
    pub(super) fn note(&mut self, time: i128) {
        if self.0.len() < MOST_TIMES {
            self.0.insert(time);
        }
    }

    /// The shortest gap between two times. Since idle intervals may have no row, a shorter number of whole minutes
    /// wins if it divides every gap.
    pub(super) fn interval(&self) -> Option<Span> {
        let gaps = || self.0.iter().zip(self.0.iter().skip(1)).map(|(earlier, later)| (later - earlier) as u64);
        let divisor = gaps().reduce(greatest_common_divisor).filter(|divisor| divisor.is_multiple_of(Span::MINUTE.0));
        divisor.or_else(|| gaps().min()).map(Span)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The rows whose calls have not all been made.
pub(super) struct Spread {
    interval: Span,
    /// Whether a row's size and amounts are those of all its calls together.
    has_totals: bool,
    /// Each row's next call: its time, the row, and how many of the row's calls came before it.
    due: BinaryHeap<Reverse<(Time, Counted, u32)>>,
    /// The time of the last row that was added.
    latest: Time,
}

impl Spread {
    pub(super) fn new(interval: Span, has_totals: bool) -> Self {
        Self { interval, has_totals, due: BinaryHeap::new(), latest: Time::ZERO }
    }

    /// Whether a later row could have a call before the next one here.
    pub(super) fn needs_row(&self) -> bool {
        self.due.peek().is_none_or(|Reverse((at, ..))| *at > self.latest)
    }

    /// Rows come in order of time.
    pub(super) fn add(&mut self, row: Counted) {
        self.latest = row.row.at;
        if row.count > 0 {
            self.due.push(Reverse((row.row.at, row, 0)));
        }
    }

    pub(super) fn next(&mut self, call: &mut Row) -> bool {
        let Some(Reverse((at, counted, made))) = self.due.pop() else { return false };
        let part = |whole: u64, calls: u32| (u128::from(whole) * u128::from(calls) / u128::from(counted.count)) as u64;
        let share = |value: u64| if self.has_totals { part(value, made + 1) - part(value, made) } else { value };
        *call = Row { at, size: counted.row.size.map(|size| Bytes(share(size.0))), ..counted.row.clone() };
        call.amounts.iter_mut().for_each(|(_, amount)| amount.0 = share(amount.0));
        if made + 1 < counted.count {
            self.due.push(Reverse((counted.row.at + Span(part(self.interval.0, made + 1)), counted, made + 1)));
        }
        true
    }
}
