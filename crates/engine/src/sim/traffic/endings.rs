//! An action's end: how it is counted, and what it starts.

use super::actions::{Action, End, Status};
use super::streams::StreamTask;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::compiled::OwnerKind;
use crate::driver::Notice;
use crate::model::Ending;
use crate::random::happens;
use crate::sim::clock::{PopulationEvent, Stage};
use crate::sim::recorder;
use crate::sim::recorder::{Count, Loss};
use crate::units::{Span, Time};

impl<'m> Traffic<'m> {
    #[inline(always)]
    pub(super) fn end_action(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, end: End, at: Time) {
        action.status = Status::Ended;
        if end == End::Completed && action.workload.ends_quietly && action.workload.spec.role.is_none() {
            self.count_completion(cx, action, at);
        } else {
            self.follow_end(cx, action, end, at);
        }
    }

    #[inline(always)]
    fn count_completion(&self, cx: &mut Context<'_, 'm>, action: &Action<'m>, at: Time) {
        cx.recorder.completed(action.cell, at - action.triggered);
        if action.has_waited {
            self.count_waits(cx, action, at, true);
        }
    }

    /// The same, kept out of the hot path.
    #[inline(never)]
    pub(super) fn end_action_cold(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, end: End, at: Time) {
        self.end_action(cx, action, end, at);
    }

    #[inline(never)]
    fn follow_end(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, end: End, at: Time) {
        let (workload, slot) = (action.workload, action.owner);
        let is_overtaken = workload.may_race && self.races.is_overtaken(cx.population[slot].user, action);
        if end != End::Completed {
            self.count_end(cx, action, end, at);
        } else if is_overtaken {
            // Its server knows nothing of the loss, and goes on as after a completion.
            action.failure = Cause::Race;
            self.count_end(cx, action, End::CutOff, at);
        } else {
            self.count_completion(cx, action, at);
            self.count_end(cx, action, end, at);
        }
        if let Some(pool) = workload.spec.pool {
            self.leave_pool(cx, action, pool);
        } else if workload.spec.serial.is_some() {
            self.leave_series(cx, action);
        }
        if end == End::Completed {
            if workload.spec.asks_holder {
                cx.population.hand_over_now(cx.clock, slot);
            }

            if workload.gate != 0 {
                self.open_gate(cx, workload, slot);
            }
            self.serve_stream(cx, action);
        } else if let StreamTask::Reopen(stream, stamp) = action.task {
            self.end_stream(cx, stream, stamp);
        } else if self.is_observed {
            self.tell_driver(action, cx.now(), |tag| Notice::GaveUp { tag });
        }
        if cx.population.shutdown_time(slot).is_some() {
            // The rest of a loop that its owner had begun is lost too.
            if !workload.spec.ends_with_owner() {
                self.continue_loop(cx, action, cx.now());
            }
            return;
        }
        let is_lost = end >= End::GaveUp;

        let after = if workload.is_cyclic && at == action.triggered { Span::FRAME } else { Span::ZERO };
        self.start_follow_ups(cx, action, after, |on| match on {
            Ending::Completed => end == End::Completed,
            Ending::Lost => is_lost,
            Ending::Unknown => is_lost && action.has_unknown_write,
            Ending::Locked => false,
        });
        let owner = &cx.population[slot];
        let can_be_kicked = owner.is_present() && owner.kind == OwnerKind::User && self.model.people.users.is_some();
        if is_lost && can_be_kicked && happens(workload.spec.kick, &mut self.rngs[workload.id.index()].other) {
            cx.recorder.count(action.cell, Count::Kick);
            cx.clock.schedule_after(Span::ZERO, Stage::Leave, PopulationEvent::Kick(slot, owner.serial));
        }
        if workload.spec.is_loop() {
            let next = cx.now() + self.draw_pause(action);
            self.continue_loop(cx, action, if next == action.triggered { next + Span::FRAME } else { next });
        }
    }

    pub(super) fn start_follow_ups(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        after: Span,
        is_due: impl Fn(Ending) -> bool,
    ) {
        let has_left = !cx.population[cx.population.lasting_owner(action.owner)].is_present();
        for (follow_up, &leads_back) in action.workload.spec.follow_ups.iter().zip(&action.workload.leads_back) {
            if is_due(follow_up.on) && !(leads_back && has_left) {
                // A try at a lock may take no time.
                let after = if leads_back && follow_up.on == Ending::Locked { Span::FRAME } else { after };
                self.follow_up(cx, self.workload(follow_up.workload), action, after);
            }
        }
    }

    /// Counts all of an end but a completion's own figures.
    pub(super) fn count_end(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>, end: End, at: Time) {
        let play = action
            .workload
            .spec
            .role
            .map(|role| self.saves.settle(cx.recorder, action, role, end, at))
            .unwrap_or_default();
        if end == End::Completed {
            return;
        }
        let longest_wait = self.count_waits(cx, action, at, end == End::CutOff);
        let (cause, ending) = match end {
            End::Skipped => return cx.recorder.skipped(action.cell, action.failure, at),
            End::CutOff if action.failure == Cause::Race => (Cause::Race, recorder::Ending::Deadline),
            End::CutOff if cx.population.has_server_crashed(action.owner) => (Cause::Crash, recorder::Ending::Shutdown),
            End::CutOff if cx.population.shutdown_time(action.owner).is_some() => {
                (longest_wait, recorder::Ending::Shutdown)
            }
            End::CutOff => (longest_wait, recorder::Ending::Deadline),
            End::GaveUp | End::Completed => (action.failure, recorder::Ending::Attempts),
        };
        self.saves.note_loss(action, cause);
        let (workload, user) = (action.workload.id, cx.population[action.owner].user);
        cx.recorder.lost(action.cell, &Loss { workload, user, triggered: action.triggered, at, cause, ending, play });
    }
}
