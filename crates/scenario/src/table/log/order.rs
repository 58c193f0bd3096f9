//! Logs are written as calls end, or gathered from several machines, so their rows are often a little out of order.

use std::cmp::Ordering;
use std::collections::VecDeque;

use quotasim_engine::model::Row;

use crate::diagnostics::Diagnostic;
use crate::table::errors::invalid;

/// The most rows that are held back to put a log in order.
const MOST_HELD: usize = 1_000_000;
/// Rows between two marks.
const STRIDE: usize = 256;

/// Measures how far rows are from their place in order of time.
#[derive(Default)]
pub(super) struct Disorder {
    rows: usize,
    /// The earliest and the latest time so far.
    pub(super) range: Option<(i128, i128)>,
    /// The latest time at the end of each recent stride.
    marks: VecDeque<i128>,
    /// The most rows with a later time that come before any one row.
    pub(super) most: usize,
}

impl Disorder {
    pub(super) fn note(&mut self, time: i128) -> Result<(), Diagnostic> {
        let (earliest, latest) = self.range.unwrap_or((time, time));
        if time < latest {
            let later_marks = self.marks.len() - self.marks.partition_point(|&mark| mark <= time);
            self.most = self.most.max(later_marks * STRIDE + self.rows % STRIDE);
            if self.most > MOST_HELD {
                let help = "sort the log by time, oldest first";
                return Err(invalid("this row is out of order by more than a million rows", help));
            }
        }
        self.range = Some((earliest.min(time), latest.max(time)));
        self.rows += 1;
        if self.rows.is_multiple_of(STRIDE) {
            self.marks.push_back(latest.max(time));
            if self.marks.len() > MOST_HELD / STRIDE + 1 {
                self.marks.pop_front();
            }
        }
        Ok(())
    }
}

/// A row and how many calls it stands for. Rows are ordered by time, and then as in the file.
#[derive(Default)]
pub(super) struct Counted {
    pub(super) row: Row,
    pub(super) count: u32,
    /// Its position in the file, since one line may hold many rows.
    pub(super) position: u64,
}

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.row.at, self.position).cmp(&(other.row.at, other.position))
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position
    }
}

impl Eq for Counted {}
