//! Streams, which stay open only while they are extended in time.

use super::Sim;
use super::actions::{Action, Cell};
use super::event::{Event, Stage};
use super::firing::Draws;
use super::owners::OwnerSlot;
use crate::model::{Stream, WorkloadId};
use crate::slab::slots;
use crate::units::{Span, Time};

slots! {
    /// An [`OpenStream`].
    StreamSlot;
}

/// What an action does for a stream that has this slot and stamp.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Errand {
    #[default]
    None,
    Reopen(StreamSlot, u32),
    Extend(StreamSlot, u32),
}

/// A stream that is wanted, alive or not. It pins its owner.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenStream {
    /// New at each opening, so that nothing meant for an earlier life touches this one; 0 once it is not wanted.
    stamp: u32,
    opener: WorkloadId,
    owner: OwnerSlot,
    cell: Cell,
    wanted_until: Time,
    /// `None` while it is dead.
    expires: Option<Time>,
    extensions: u32,
}

impl<'m> Sim<'m> {
    fn stream_spec(&self, slot: StreamSlot) -> &'m Stream {
        let opener = &self.model.workloads[self.streams[slot].opener.index()];
        opener.stream.as_ref().expect("only a workload with a stream opens one")
    }

    /// Follows a completed action through to the stream that it opens or extends.
    pub(super) fn serve_stream(&mut self, action: &Action<'_>) {
        match (action.errand, &action.workload.spec.stream) {
            (Errand::Extend(slot, stamp), _) => {
                if self.streams[slot].stamp == stamp && self.streams[slot].expires.is_some() {
                    self.streams[slot].extensions += 1;
                    self.keep_alive(slot);
                }
            }
            (Errand::Reopen(slot, stamp), _) if self.streams[slot].stamp == stamp => {
                self.open_stream(slot, action.cell)
            }
            (Errand::Reopen(..), Some(spec)) => self.run_errand(spec.stop, action.owner, Errand::None, self.now),
            (Errand::None, Some(spec)) => {
                let watch =
                    spec.watch.map(|watch| watch.draw(&mut self.workload_luck[action.workload.id.index()].other));
                self.pin(action.owner);
                let slot = self.streams.insert(OpenStream {
                    stamp: 0,
                    opener: action.workload.id,
                    owner: action.owner,
                    cell: action.cell,
                    // At least a frame, or a stop that opens a stream could keep time from moving.
                    wanted_until: watch.map_or(Time::NEVER, |watch| action.start + watch.max(Span::FRAME)),
                    expires: None,
                    extensions: 0,
                });
                self.open_stream(slot, action.cell);
            }
            (_, None) => {}
        }
    }

    fn open_stream(&mut self, slot: StreamSlot, cell: Cell) {
        let stamp = self.next_stamp();
        let stream = &mut self.streams[slot];
        (stream.stamp, stream.cell, stream.extensions) = (stamp, cell, 0);
        let ends = stream.wanted_until.max(self.now);
        self.recorder.tally(cell).streams += 1;
        self.schedule(ends, Stage::Expiry, Event::StreamEnd(slot, stamp));
        self.keep_alive(slot);
    }

    fn keep_alive(&mut self, slot: StreamSlot) {
        let (spec, stream) = (self.stream_spec(slot), self.streams[slot]);
        self.streams[slot].expires = Some(self.now + spec.lives);
        self.schedule(self.now + spec.lives, Stage::Expiry, Event::StreamExpiry(slot, stream.stamp));
        if let Some(extend) = &spec.extend
            && extend.times.is_none_or(|times| stream.extensions < times)
        {
            let wait = extend.every.draw(&mut self.workload_luck[stream.opener.index()].other).max(Span(1));
            self.schedule_new_action(self.now + wait, extend.workload, Event::ExtendStream(slot, stream.stamp));
        }
    }

    fn run_errand(&mut self, workload: Option<WorkloadId>, owner: OwnerSlot, errand: Errand, at: Time) {
        let Some(id) = workload else { return };
        let mut action = Action::new(&self.plan.workloads[id.index()], owner, Draws::default());
        action.errand = errand;
        let action = self.park_action(&mut action);
        self.schedule_new_action(at, id, Event::Start(action));
    }

    pub(super) fn extend_stream(&mut self, slot: StreamSlot, stamp: u32) {
        let stream = self.streams[slot];
        if stream.stamp != stamp || stream.expires.is_none() {
            return;
        }
        if self.owners[stream.owner].serial == 0 {
            return self.end_stream(slot, stamp);
        }
        let workload = self.stream_spec(slot).extend.as_ref().map(|extend| extend.workload);
        self.run_errand(workload, stream.owner, Errand::Extend(slot, stamp), self.now);
    }

    pub(super) fn expire_stream(&mut self, slot: StreamSlot, stamp: u32) {
        let stream = self.streams[slot];
        if stream.stamp != stamp || stream.expires != Some(self.now) {
            return;
        }
        self.streams[slot].expires = None;
        let is_wanted = self.owners[stream.owner].serial != 0;
        self.recorder.tally(stream.cell).streams_cut_short += u64::from(is_wanted);
        match self.stream_spec(slot).reopen.map(|wait| self.now + wait) {
            Some(at) if is_wanted && at < stream.wanted_until => {
                self.run_errand(Some(stream.opener), stream.owner, Errand::Reopen(slot, stamp), at);
            }
            _ => self.end_stream(slot, stamp),
        }
    }

    pub(super) fn end_stream(&mut self, slot: StreamSlot, stamp: u32) {
        let stream = self.streams[slot];
        if stream.stamp != stamp {
            return;
        }
        if stream.expires.is_some() {
            self.run_errand(self.stream_spec(slot).stop, stream.owner, Errand::None, self.now);
        }
        self.streams[slot].stamp = 0;
        self.streams.free(slot);
        self.unpin(stream.owner);
    }

    /// Whether the action is to reopen a stream that is no longer wanted.
    pub(super) fn is_errand_moot(&self, errand: Errand) -> bool {
        matches!(errand, Errand::Reopen(slot, stamp) if self.streams[slot].stamp != stamp)
    }
}
