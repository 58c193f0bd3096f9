//! An action's steps, from its trigger to its end.

use quotasim_engine::model::{ProjectId, Step};
use quotasim_engine::random::happens;
use quotasim_engine::{Cause, Span, Time};

use super::attempts::Request;
use super::firing::Firing;
use super::pools::Worker;
use super::{Turn, Who, World};

#[derive(Clone, Debug)]
pub(super) struct Action {
    pub(super) workload: usize,
    /// 0 until it starts.
    pub(super) number: u64,
    pub(super) firing: Firing,
    pub(super) project: ProjectId,
    pub(super) who: Who,
    pub(super) triggered: Time,
    pub(super) step: usize,
    /// The step's parallel requests that have not ended.
    open_parts: u32,
    /// The worst end among the requests that have ended.
    worst_part: Option<End>,
    pub(super) end: Option<(Time, End)>,
    /// Orders the ends of one instant.
    pub(super) end_ticket: u64,
    pub(super) ended_without_server: bool,
    /// When each of its legs that worked took effect.
    pub(super) effects: Vec<Time>,
    /// Whether it completed, and is lost all the same to its user's next load.
    pub(super) is_overtaken: bool,
    pub(super) has_kicked: bool,
    /// Its retries so far, and those before it last went back to its first step.
    pub(super) retries: u32,
    pub(super) earlier_retries: u32,
    pub(super) worker: Worker,
    /// Each instant at which the cause of its waiting changed, and the new cause.
    pub(super) history: Vec<(Time, Cause)>,
    /// Why the last request with the worst end stopped trying.
    pub(super) failure: Option<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    Completed,
    Skipped,
    GaveUp,
    /// Ended by its own deadline or its server's.
    CutOff,
}

impl End {
    pub(super) fn is_loss(self) -> bool {
        matches!(self, Self::GaveUp | Self::CutOff)
    }
}

impl<'m> World<'m> {
    pub(super) fn step_of(&self, request: &Request) -> &'m Step {
        &self.model.workloads[self.actions[request.action].workload].steps[request.step]
    }

    /// The action exists from now on, and starts after `delay`.
    pub(super) fn trigger_action(&mut self, firing: Firing, delay: Span) {
        let (workload, action) = (firing.workload, self.actions.len());
        self.actions.push(Action {
            workload,
            number: 0,
            firing,
            project: firing.row.map_or(self.model.workloads[workload].project, |row| self.rows[row].project),
            who: firing.actor.who,
            triggered: self.now,
            step: usize::MAX,
            open_parts: 0,
            worst_part: None,
            end: None,
            end_ticket: 0,
            ended_without_server: false,
            effects: Vec::new(),
            is_overtaken: false,
            has_kicked: false,
            retries: 0,
            earlier_retries: 0,
            worker: Worker::None,
            history: vec![(self.now, Cause::Delay)],
            failure: None,
        });
        if self.model.workloads[workload].deadline.is_some_and(|deadline| deadline < delay) {
            // A loop then pauses as after its first step.
            self.actions[action].step = 0;
            self.set_deadline(action);
        } else {
            self.now_or_later(workload, self.now + delay, move |world| world.start_action(action));
        }
    }

    fn set_deadline(&mut self, action: usize) {
        let Action { workload, who, triggered, .. } = self.actions[action];
        if let Some(deadline) = self.model.workloads[workload].deadline {
            self.schedule(triggered + deadline, Turn::Deadlines, move |world| {
                world.end_action(action, End::CutOff, world.gone_since(who).unwrap_or(world.now));
            });
        }
    }

    fn start_action(&mut self, action: usize) {
        let Action { workload, who, firing, .. } = self.actions[action];
        self.actions[action].firing.draws = self.draw_variables(workload, who, firing.draws);
        self.actions_started[workload] += 1;
        self.actions[action].number = self.actions_started[workload];
        if let Some(gone) = self.gone_since(who) {
            return self.end_action(action, End::CutOff, gone);
        }
        self.set_deadline(action);
        let only_step = firing.row.map(|row| usize::from(self.rows[row].step));
        self.actions[action].step = only_step.or_else(|| self.first_step_taken(workload, 0)).unwrap_or(usize::MAX);
        if !self.refuse_save(action) && self.find_worker(action) && self.join_series(action) {
            self.begin_step(action);
        }
    }

    /// An action that has not noticed that its server is gone was cut off then.
    pub(super) fn end_of(&self, action: &Action) -> Option<(Time, End)> {
        action
            .end
            .map(|(at, end)| (at, if action.is_overtaken { End::CutOff } else { end }))
            .or(self.gone_since(action.who).map(|gone| (gone.max(action.triggered), End::CutOff)))
    }

    fn first_step_taken(&mut self, workload: usize, from: usize) -> Option<usize> {
        let steps = &self.model.workloads[workload].steps;
        (from..steps.len()).find(|step| happens(steps[*step].chance, &mut self.workload_rngs[workload].chance))
    }

    pub(super) fn begin_step(&mut self, action: usize) {
        let Action { workload, step, who, end: None, .. } = self.actions[action] else { return };
        if let Some(gone) = self.gone_since(who) {
            return self.end_action(action, End::CutOff, gone);
        }
        self.note_wait(action, Cause::Latency);
        if step == usize::MAX {
            return self.end_action(action, End::Completed, self.now);
        }
        let parts = self.model.workloads[workload].steps[step].count;
        self.actions[action].open_parts = parts;
        for part in 1..=parts {
            let mut request = self.first_attempt(action, part);
            request.size = self.size_of(&request);
            let spec = self.step_of(&request);
            request.amounts = spec
                .amounts
                .iter()
                .map(|(id, amount)| (*id, amount.draw(&mut self.workload_rngs[workload].size).0))
                .collect();
            request.subscribers = spec.subscribers.unwrap_or(self.open_servers().len() as u32);
            self.attempt(request);
        }
    }

    /// One of a step's parallel requests has worked, or will try no more since `at`.
    pub(super) fn end_part(&mut self, request: usize, end: End, at: Time) {
        let Request { action, failure, .. } = self.requests[request];
        let state = &mut self.actions[action];
        if state.end.is_none() && Some(end) >= state.worst_part {
            state.failure = failure;
        }
        state.open_parts -= 1;
        state.worst_part = state.worst_part.max(Some(end));
        if state.open_parts > 0 || state.end.is_some() {
            return;
        }
        let (worst, workload, step) = (state.worst_part.take().unwrap(), state.workload, state.step);
        if worst == End::Completed
            && state.firing.row.is_none()
            && let Some(next) = self.first_step_taken(workload, step + 1)
        {
            let at = self.now + self.pause(action);
            self.actions[action].step = next;
            self.note_wait(action, Cause::Delay);
            self.schedule(at, Turn::RetriesAndSteps, move |world| world.begin_step(action));
        } else {
            self.end_action(action, worst, at);
        }
    }

    fn pause(&mut self, action: usize) -> Span {
        let Action { workload, step, .. } = self.actions[action];
        let wait = self.model.workloads[workload].steps.get(step).and_then(|step| step.wait);
        wait.map_or(Span::ZERO, |wait| wait.draw(&mut self.workload_rngs[workload].delay))
    }

    pub(super) fn end_action(&mut self, action: usize, end: End, at: Time) {
        let Action { workload, firing, who, triggered, end: None, .. } = self.actions[action] else { return };
        self.actions[action].end = Some((at.max(triggered), end));
        self.actions[action].ended_without_server = self.gone_since(who).is_some();
        self.actions[action].end_ticket = self.next_ticket();
        self.leave_series(action);
        self.leave_pool(action);
        if end == End::Completed {
            self.actions[action].is_overtaken = self.is_overtaken(action);
            if self.model.workloads[workload].asks_holder {
                self.remnants(action).into_iter().for_each(|owner| self.notice_leave(owner, self.now));
            }
            self.note_completed(firing);
            if firing.row.is_none() {
                self.join_rotas_after(workload, firing.actor.owner);
            }
        }
        if self.gone_since(who).is_none() {
            self.follow_end(action, end);
            if end.is_loss() {
                self.maybe_kick(action);
            }
            if self.model.workloads[workload].is_loop() {
                let next = self.now + self.pause(action);
                self.loop_again(firing, if next == triggered { next + Span::FRAME } else { next });
            }
        } else if !self.model.workloads[workload].ends_with_owner() {
            self.loop_again(firing, self.now);
        }
        self.note_ended(firing, 1);
    }
}
