//! Streams, which stay open only while they are extended in time.

use super::actions::Action;
use super::keys::Draws;
use super::{Context, Traffic};
use crate::model::{Stream, WorkloadId};
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::ids::{OwnerSlot, Stamp, StreamSlot};
use crate::sim::recorder::{CellIndex, Count};
use crate::units::{Span, Time};

/// What an action does for the stream that has this slot and stamp.
#[derive(Clone, Copy, Debug)]
pub(super) enum StreamTask {
    None,
    Reopen(StreamSlot, Stamp),
    Extend(StreamSlot, Stamp),
}

/// A stream that is wanted, alive or not. It holds a reference to its owner.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenStream {
    /// New at each opening, so that nothing meant for an earlier life touches this one. `NONE` once it is not wanted.
    stamp: Stamp,
    opener: WorkloadId,
    owner: OwnerSlot,
    cell: CellIndex,
    opened: Time,
    wanted_until: Time,
    /// `None` while it is dead.
    expires: Option<Time>,
    extensions: u32,
}

impl<'m> Traffic<'m> {
    fn stream_spec(&self, slot: StreamSlot) -> &'m Stream {
        self.workload(self.streams[slot].opener).spec.stream.as_ref().expect("only a workload with a stream opens one")
    }

    /// Opens or extends the stream of a completed action, if it has one.
    pub(super) fn serve_stream(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'_>) {
        match (action.task, &action.workload.spec.stream) {
            (StreamTask::Extend(slot, stamp), _) => {
                if self.streams[slot].stamp == stamp && self.streams[slot].expires.is_some() {
                    self.streams[slot].extensions += 1;
                    self.keep_alive(cx, slot);
                }
            }
            (StreamTask::Reopen(slot, stamp), _) if self.streams[slot].stamp == stamp => {
                self.open_stream(cx, slot, action.cell)
            }
            (StreamTask::Reopen(..), Some(spec)) => {
                self.start_task(cx, spec.stop, action.owner, StreamTask::None, cx.now())
            }
            (StreamTask::None, Some(spec)) => {
                let watch = spec.watch.map(|watch| watch.draw(&mut self.rngs[action.workload.id.index()].other));
                // At least a frame, or a stop that opens a stream could keep time from moving.
                let wanted_until = watch.map_or(Time::NEVER, |watch| action.start + watch.max(Span::FRAME));
                let (opener, owner, cell) = (action.workload.id, action.owner, action.cell);
                cx.population.retain(owner);
                let stream = OpenStream {
                    stamp: Stamp::NONE,
                    opener,
                    owner,
                    cell,
                    opened: action.start,
                    wanted_until,
                    expires: None,
                    extensions: 0,
                };
                let slot = self.streams.insert(stream);
                self.open_stream(cx, slot, cell);
            }
            (_, None) => {}
        }
    }

    fn open_stream(&mut self, cx: &mut Context<'_, 'm>, slot: StreamSlot, cell: CellIndex) {
        let stream = &mut self.streams[slot];
        (stream.stamp, stream.cell, stream.extensions) = (self.last_stamp.advance(), cell, 0);
        cx.recorder.count(cell, Count::Stream);
        cx.clock.schedule(
            stream.wanted_until.max(cx.clock.now()),
            Stage::Expiry,
            TrafficEvent::StreamEnd(slot, stream.stamp),
        );
        self.keep_alive(cx, slot);
    }

    fn keep_alive(&mut self, cx: &mut Context<'_, 'm>, slot: StreamSlot) {
        let (spec, stream, now) = (self.stream_spec(slot), self.streams[slot], cx.now());
        self.streams[slot].expires = Some(now + spec.lives);
        cx.clock.schedule_after(spec.lives, Stage::Expiry, TrafficEvent::StreamExpiry(slot, stream.stamp));
        if let Some(extend) = &spec.extend
            && extend.times.is_none_or(|times| stream.extensions < times)
        {
            let wait = extend.every.draw(&mut self.rngs[stream.opener.index()].other).max(Span(1));
            cx.clock.schedule_new_action(now + wait, extend.workload, TrafficEvent::ExtendStream(slot, stream.stamp));
        }
    }

    fn start_task(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: Option<WorkloadId>,
        owner: OwnerSlot,
        task: StreamTask,
        at: Time,
    ) {
        let Some(id) = workload else { return };
        let mut action = Action::new(self.workload(id), owner, Draws::default());
        action.task = task;
        let slot = self.park_action(cx, &mut action);
        cx.clock.schedule_new_action(at, id, TrafficEvent::Start(slot));
    }

    pub(super) fn extend_stream(&mut self, cx: &mut Context<'_, 'm>, slot: StreamSlot, stamp: Stamp) {
        let stream = self.streams[slot];
        if stream.stamp != stamp || stream.expires.is_none() {
            return;
        }
        if !cx.population[stream.owner].is_present() {
            return self.end_stream(cx, slot, stamp);
        }
        let workload = self.stream_spec(slot).extend.as_ref().map(|extend| extend.workload);
        self.start_task(cx, workload, stream.owner, StreamTask::Extend(slot, stamp), cx.now());
    }

    pub(super) fn expire_stream(&mut self, cx: &mut Context<'_, 'm>, slot: StreamSlot, stamp: Stamp) {
        let stream = self.streams[slot];
        if stream.stamp != stamp || stream.expires != Some(cx.now()) {
            return;
        }
        self.streams[slot].expires = None;
        let is_wanted = cx.population[stream.owner].is_present();
        if is_wanted {
            cx.recorder.count(stream.cell, Count::StreamCutShort);
        }
        match self
            .stream_spec(slot)
            .reopen
            .map(|wait| cx.now() + wait)
            .filter(|at| is_wanted && *at < stream.wanted_until)
        {
            Some(at) => self.start_task(cx, Some(stream.opener), stream.owner, StreamTask::Reopen(slot, stamp), at),
            None => self.end_stream(cx, slot, stamp),
        }
    }

    pub(super) fn end_stream(&mut self, cx: &mut Context<'_, 'm>, slot: StreamSlot, stamp: Stamp) {
        let stream = self.streams[slot];
        if stream.stamp != stamp {
            return;
        }
        if stream.expires.is_some() {
            self.start_task(cx, self.stream_spec(slot).stop, stream.owner, StreamTask::None, cx.now());
        }
        self.streams[slot].stamp = Stamp::NONE;
        self.streams.free(slot);
        self.release(cx, stream.owner);
    }

    /// The opener, the start and the cell of each stream that will end by itself: when it is no longer wanted, or sooner.
    pub(super) fn streams_at_risk(&self) -> impl Iterator<Item = (WorkloadId, Time, CellIndex)> {
        let is_endless = |slot| {
            let is_extended = self.stream_spec(slot).extend.as_ref().is_some_and(|extend| extend.times.is_none());
            is_extended && self.streams[slot].wanted_until == Time::NEVER
        };
        let at_risk =
            self.streams.slots().filter(move |&slot| self.streams[slot].stamp != Stamp::NONE && !is_endless(slot));
        at_risk.map(|slot| &self.streams[slot]).map(|stream| (stream.opener, stream.opened, stream.cell))
    }

    pub(super) fn carry_streams(&mut self) {
        self.streams.slots().for_each(|slot| self.streams[slot].cell = self.streams[slot].cell.carried());
    }

    /// Whether the task is to reopen a stream that is no longer wanted.
    pub(super) fn is_unwanted(&self, task: StreamTask) -> bool {
        matches!(task, StreamTask::Reopen(slot, stamp) if self.streams[slot].stamp != stamp)
    }
}
