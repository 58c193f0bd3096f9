//! The simulated time, the events that are due, and their order within an instant.

use super::ids::{ActionSlot, FiringSlot, OwnerSlot, Serial, ServerSlot, Stamp, StreamSlot, Ticket, UserSlot};
use crate::calendar::{Calendar, Entry};
use crate::model::{LimitId, WorkloadId};
use crate::units::{Span, Time};

const SEQUENCE_BITS: u32 = 48;
const WORKLOAD_BITS: u32 = 12;
const LAP_BITS: u32 = 17;

/// The stages of one instant. Within a stage, events happen in the order in which they were scheduled.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Expiry,
    Incident,
    Leave,
    /// After the users who were leaving anyway, whose leaving may be enough.
    ShapeFall,
    Join,
    Answer,
    /// The oldest request first.
    Queued,
    /// Retries, later steps, and requests that a pacer or a guard held.
    Resumed,
    /// In the order of the workloads.
    NewAction,
    /// Last, so that an action that ends exactly at its deadline is in time.
    Deadline,
}

impl Stage {
    #[inline]
    pub(super) fn order(self, sequence: u64) -> u64 {
        (self as u64) << (SEQUENCE_BITS + WORKLOAD_BITS) | sequence & ((1 << SEQUENCE_BITS) - 1)
    }

    #[inline]
    fn new_action(workload: WorkloadId, sequence: u64) -> u64 {
        Self::NewAction.order(sequence) | u64::from(workload.0) << SEQUENCE_BITS
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Pause,
    Tick,
    WarmupEnd,
    Incident(u32),
    OutageEnd(u32),
    CountUsers(LimitId),
    Population(PopulationEvent),
    Traffic(TrafficEvent),
}

/// A `u32` beside a slot is the number of the user or server that is meant, which may have left by then.
#[derive(Clone, Copy, Debug)]
pub(super) enum PopulationEvent {
    /// Brings the users down to the shape, and schedules its next change.
    FollowShape,
    /// Brings the users up to the shape.
    Fill,
    /// With the number of times that the user has come back.
    SessionEnd(UserSlot, u32, u16),
    MoveOn(OwnerSlot, Serial),
    Kick(OwnerSlot, Serial),
    Arrive(UserSlot, u32, u16),
    /// A server notices that a user has left.
    LateLeave(OwnerSlot, Serial),
    NewSeat(ServerSlot, u32),
    /// With the index of its incident.
    Restart(ServerSlot, u32, u16),
    RoundEnd(ServerSlot, u32),
    ShutDown(ServerSlot),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TrafficEvent {
    FirstFiring(WorkloadId, OwnerSlot, Serial),
    Turn(WorkloadId, ServerSlot),
    Fire(FiringSlot),
    Launch(ActionSlot),
    Start(ActionSlot),
    NextStep(ActionSlot, Stamp),
    Deadline(ActionSlot, Stamp),
    Retry(Ticket),
    /// With the low bits of the waiter's place in line.
    Wake(Ticket, u32),
    Answer(Ticket),
    ExtendStream(StreamSlot, Stamp),
    StreamExpiry(StreamSlot, Stamp),
    StreamEnd(StreamSlot, Stamp),
}

impl From<PopulationEvent> for Event {
    fn from(event: PopulationEvent) -> Self {
        Self::Population(event)
    }
}

impl From<TrafficEvent> for Event {
    fn from(event: TrafficEvent) -> Self {
        Self::Traffic(event)
    }
}

pub(super) struct Clock {
    now: Time,
    /// An event after this time would never be handled.
    horizon: Time,
    calendar: Calendar<Event>,
    /// Orders the events of one instant, and the waiters of a line.
    sequence: u64,
}

impl Clock {
    pub(super) fn new(horizon: Time) -> Self {
        // Orders 0 and 1 are for a pause and for the recorder's tick.
        Self { now: Time::ZERO, horizon, calendar: Calendar::default(), sequence: 1 }
    }

    #[inline(always)]
    pub(super) fn now(&self) -> Time {
        self.now
    }

    pub(super) fn horizon(&self) -> Time {
        self.horizon
    }

    /// Moves on to the next event, or else to a workload's turn at `due` if that comes first.
    #[inline(always)]
    pub(super) fn advance(&mut self, due: Time, workload: WorkloadId) -> Option<Event> {
        let entry = self.calendar.pop_until(due, Stage::new_action(workload, u64::MAX));
        self.now = entry.map_or(due, |entry| entry.at);
        entry.map(|entry| entry.what)
    }

    #[inline(always)]
    pub(super) fn look_ahead(&mut self, events: usize) {
        self.calendar.look_ahead(self.now, events);
    }

    /// The event that will probably come after `skipped` others, if that is known yet.
    #[inline(always)]
    pub(super) fn upcoming(&self, skipped: usize) -> Option<Event> {
        self.calendar.upcoming(skipped).copied()
    }

    #[inline]
    pub(super) fn next_sequence(&mut self) -> u64 {
        self.sequence += 1;
        self.sequence
    }

    #[inline(always)]
    pub(super) fn schedule_in_order(&mut self, at: Time, order: u64, event: impl Into<Event>) {
        if at <= self.horizon {
            self.calendar.push(Entry { at, order, what: event.into() });
        }
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, at: Time, stage: Stage, event: impl Into<Event>) {
        let order = stage.order(self.next_sequence());
        self.schedule_in_order(at, order, event);
    }

    #[inline(always)]
    pub(super) fn schedule_after(&mut self, wait: Span, stage: Stage, event: impl Into<Event>) {
        self.schedule(self.now + wait, stage, event);
    }

    pub(super) fn schedule_new_action(&mut self, at: Time, workload: WorkloadId, event: TrafficEvent) {
        let order = Stage::new_action(workload, self.next_sequence());
        self.schedule_in_order(at, order, event);
    }

    /// A loop's later actions start in the order of their owners, after the workload's deferred actions.
    pub(super) fn schedule_lap(&mut self, at: Time, workload: WorkloadId, owner: Serial, event: TrafficEvent) {
        let sequence = self.next_sequence() & ((1 << LAP_BITS) - 1);
        let order = Stage::new_action(workload, 1 << (SEQUENCE_BITS - 1) | u64::from(owner.0) << LAP_BITS | sequence);
        self.schedule_in_order(at, order, event);
    }
}
