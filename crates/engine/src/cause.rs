//! Why actions wait and are lost.

use crate::durations::Durations;
use crate::model::LimitId;
use crate::units::{Span, Time};

/// What made an action wait or lose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// A limit or a pacer had no room, or a budget guard found too little.
    Limit(LimitId),
    Outage,
    /// The server crashed.
    Crash,
    /// Another caller held the key's session lock.
    Lock,
    /// Another caller wrote the key between the request's read and its write.
    Conflict,
    /// The user's next load read the data before this final save wrote it.
    Race,
    /// The value was larger than the call takes.
    TooLarge,
    /// The workload's own `delay`, `merge` or pause between steps.
    Delay,
    /// The time that the service takes to answer.
    #[default]
    Latency,
    /// The service's failure rate failed the request.
    RandomFailures,
}

/// Lost actions, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    pub attempts: u64,
    pub deadline: u64,
    pub shutdown: u64,
}

impl Losses {
    pub fn total(self) -> u64 {
        self.attempts + self.deadline + self.shutdown
    }
}

/// What one cause did to some actions.
///
/// An action that used up its attempts is lost to its last failure, or to an earlier one if the last was random. An
/// action that is cut off, unfinished or slow belongs to the cause of its longest wait.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Harm {
    pub lost: Losses,
    /// Actions skipped by a budget guard, or merged.
    pub skipped: u64,
    /// Actions under way at the end.
    pub unfinished: u64,
    /// Requests that were dropped, failed or found a lock held.
    pub refused: u64,
    /// The most refusals in one minute on the clock.
    pub most_refused_in_a_minute: u64,
    /// The minute of the latest refusal, and that minute's count.
    latest_minute: (u64, u64),
    /// The time that actions waited for it, in all. Not kept for [`Cause::Latency`].
    pub waited_seconds: f64,
    /// The times of the actions whose longest wait was for this cause. Not kept for [`Cause::Latency`], which has the rest.
    pub durations: Durations,
    /// Seconds of play lost with final saves.
    pub play_lost_seconds: f64,
    /// When it first refused a request, or made an action wait or skip.
    pub first_seen: Option<Time>,
    pub first_loss: Option<Time>,
}

impl Harm {
    pub(crate) fn refuse(&mut self, now: Time) {
        let minute = now.0 / Span::MINUTE.0;
        self.latest_minute = (minute, if self.latest_minute.0 == minute { self.latest_minute.1 + 1 } else { 1 });
        self.most_refused_in_a_minute = self.most_refused_in_a_minute.max(self.latest_minute.1);
        self.refused += 1;
        self.first_seen.get_or_insert(now);
    }
}
