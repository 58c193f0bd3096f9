//! What can be due, in which order within an instant, and who handles it.

use std::ops::ControlFlow;

use super::Sim;
use super::actions::ActionSlot;
use super::firing::FiringSlot;
use super::owners::OwnerSlot;
use super::requests::RequestSlot;
use super::servers::ServerSlot;
use super::streams::StreamSlot;
use super::users::UserSlot;
use crate::calendar::Entry;
use crate::model::{IncidentKind, LimitId, WorkloadId};
use crate::units::Time;

const SEQUENCE_BITS: u32 = 48;
const WORKLOAD_BITS: u32 = 12;
const LAP_BITS: u32 = 17;

/// The stages of one instant. Within a stage, things happen in the order in which they were scheduled.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Expiry,
    Incident,
    Leave,
    /// After the leaves that were due anyway, which may make room enough.
    ShapeFall,
    Join,
    Answer,
    /// Oldest first.
    Queued,
    /// Retries, later steps, and those that a pacer or a guard held.
    Resumed,
    /// By workload.
    NewAction,
    /// Last, so that what is done exactly at a deadline is in time.
    Deadline,
}

impl Stage {
    #[inline]
    pub(super) fn order(self, sequence: u64) -> u64 {
        (self as u64) << (SEQUENCE_BITS + WORKLOAD_BITS) | sequence & ((1 << SEQUENCE_BITS) - 1)
    }

    #[inline]
    pub(super) fn new_action(workload: WorkloadId, sequence: u64) -> u64 {
        Self::NewAction.order(sequence) | u64::from(workload.0) << SEQUENCE_BITS
    }

    /// A loop's laps go by their owners' serials, after the workload's actions that were put off.
    pub(super) fn lap(workload: WorkloadId, serial: u32, sequence: u64) -> u64 {
        let sequence = 1 << (SEQUENCE_BITS - 1) | u64::from(serial) << LAP_BITS | sequence & ((1 << LAP_BITS) - 1);
        Self::new_action(workload, sequence)
    }
}

/// A `u32` beside a slot is the stamp, number, serial or age of the tenant that is meant, who may be gone by then.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    End,
    Tick,
    WarmupEnd,
    Incident(u32),
    OutageEnd(u32),
    CountUsers(LimitId),

    /// Brings the users down to the shape, and plans its next change.
    FollowShape,
    /// Brings the users up to the shape.
    Fill,
    SessionEnd(UserSlot, u32),
    MoveOn(OwnerSlot, u32),
    Kick(OwnerSlot, u32),
    Arrive(UserSlot, u32),
    NewSeat(ServerSlot, u32),
    Restart(ServerSlot, u32),
    RoundEnd(ServerSlot, u32),
    ServerGone(ServerSlot),

    FirstFiring(WorkloadId, OwnerSlot, u32),
    Fire(FiringSlot),
    Launch(ActionSlot),
    Start(ActionSlot),
    NextStep(ActionSlot, u32),
    Deadline(ActionSlot, u32),
    Retry(RequestSlot),
    Wake(RequestSlot, u32),
    Answer(RequestSlot),

    ExtendStream(StreamSlot, u32),
    StreamExpiry(StreamSlot, u32),
    StreamEnd(StreamSlot, u32),
}

/// An event that the run's own loop sees to.
pub(super) enum Pause {
    Tick,
    End,
}

impl Sim<'_> {
    #[inline]
    pub(super) fn next_sequence(&mut self) -> u64 {
        self.sequence += 1;
        self.sequence
    }

    #[inline]
    pub(super) fn schedule_in_order(&mut self, at: Time, order: u64, what: Event) {
        if at <= self.end {
            self.calendar.push(Entry { at, order, what });
        }
    }

    #[inline]
    pub(super) fn schedule(&mut self, at: Time, stage: Stage, what: Event) {
        let order = stage.order(self.next_sequence());
        self.schedule_in_order(at, order, what);
    }

    pub(super) fn schedule_new_action(&mut self, at: Time, workload: WorkloadId, what: Event) {
        let order = Stage::new_action(workload, self.next_sequence());
        self.schedule_in_order(at, order, what);
    }

    #[inline(never)]
    pub(super) fn handle(&mut self, event: Event) -> ControlFlow<Pause> {
        match event {
            Event::End => return ControlFlow::Break(Pause::End),
            Event::Tick => return ControlFlow::Break(Pause::Tick),
            Event::WarmupEnd => self.end_warmup(),
            Event::Incident(index) => self.begin_incident(index),
            Event::OutageEnd(index) => {
                let ended = &self.model.incidents[index as usize].kind;
                self.outages.retain(|&outage| !std::ptr::eq(outage, ended));
            }
            Event::CountUsers(limit) => self.count_users_late(limit),
            Event::FollowShape => self.follow_shape(),
            Event::Fill => self.fill(),
            Event::SessionEnd(user, number) => self.end_session(user, number),
            Event::MoveOn(owner, serial) => self.end_stay(owner, serial),
            Event::Kick(owner, serial) => self.kick(owner, serial),
            Event::Arrive(user, number) => self.arrive(user, number),
            Event::NewSeat(server, number) => self.add_seat(server, number),
            Event::Restart(server, number) => self.restart_server(server, number),
            Event::RoundEnd(server, number) => self.end_round(server, number),
            Event::ServerGone(server) => self.shut_down(server),
            Event::FirstFiring(workload, owner, serial) => self.fire_first(workload, owner, serial),
            Event::Fire(firing) => self.fire_put_off(firing),
            Event::Launch(action) => self.with_action(action, Self::launch),
            Event::Start(action) => self.with_action(action, Self::start_put_off),
            Event::NextStep(action, stamp) => self.resume_action(action, stamp),
            Event::Deadline(action, stamp) => self.pass_deadline(action, stamp),
            Event::Retry(request) => self.with_request(request, Self::resume_attempt),
            Event::Wake(request, age) => self.wake(request, age),
            Event::Answer(request) => self.with_request(request, Self::answer),
            Event::ExtendStream(stream, stamp) => self.extend_stream(stream, stamp),
            Event::StreamExpiry(stream, stamp) => self.expire_stream(stream, stamp),
            Event::StreamEnd(stream, stamp) => self.end_stream(stream, stamp),
        }
        ControlFlow::Continue(())
    }

    fn begin_incident(&mut self, index: u32) {
        match &self.model.incidents[index as usize].kind {
            IncidentKind::Restart { share, over, places } => self.begin_restart(*share, *over, places),
            outage @ IncidentKind::Outage { length, .. } => {
                self.outages.push(outage);
                self.schedule(self.now + *length, Stage::Expiry, Event::OutageEnd(index));
            }
        }
    }
}
