//! An action's steps, from its start to its end.

use quotasim_engine::luck::happens;
use quotasim_engine::model::{ProjectId, Step, Trigger};
use quotasim_engine::{Span, Time};

use super::attempts::Request;
use super::firing::Firing;
use super::{Turn, Who, World};

#[derive(Clone, Debug)]
pub(super) struct Action {
    pub(super) workload: usize,
    pub(super) number: u64,
    pub(super) firing: Firing,
    pub(super) project: ProjectId,
    pub(super) who: Who,
    pub(super) started: Time,
    pub(super) step: usize,
    /// The step's parallel requests that have not ended.
    open_parts: u32,
    /// The worst end among those that have.
    worst_part: Option<End>,
    pub(super) end: Option<(Time, End)>,
    pub(super) has_kicked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    Completed,
    Skipped,
    GaveUp,
    /// By its own deadline or its server's.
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

    pub(super) fn start_action(&mut self, mut firing: Firing) {
        let (workload, who) = (firing.workload, firing.actor.who);
        firing.draws = self.draw_variables(workload, who, firing.draws);
        let number =
            self.actions.iter().rev().find(|other| other.workload == workload).map_or(0, |last| last.number) + 1;
        let (action, started, row) = (self.actions.len(), self.now, firing.row.map(|row| &self.rows[row]));
        let project = row.map_or(self.model.workloads[workload].project, |row| row.project);
        let only_step = row.map(|row| usize::from(row.step));
        self.actions.push(Action {
            workload,
            number,
            firing,
            project,
            who,
            started,
            step: usize::MAX,
            open_parts: 0,
            worst_part: None,
            end: None,
            has_kicked: false,
        });
        if let Some(gone) = self.gone_since(who) {
            return self.end_action(action, End::CutOff, gone);
        }
        if let Some(deadline) = self.model.workloads[workload].deadline {
            self.schedule(started + deadline, Turn::Deadlines, move |world| {
                world.end_action(action, End::CutOff, world.gone_since(who).unwrap_or(world.now));
            });
        }
        match only_step.or_else(|| self.first_step_taken(workload, 0)) {
            Some(step) => {
                self.actions[action].step = step;
                self.begin_step(action);
            }
            None => self.end_action(action, End::Completed, started),
        }
    }

    fn first_step_taken(&mut self, workload: usize, from: usize) -> Option<usize> {
        let steps = &self.model.workloads[workload].steps;
        (from..steps.len()).find(|step| happens(steps[*step].chance, &mut self.workload_luck[workload].chance))
    }

    fn begin_step(&mut self, action: usize) {
        let Action { workload, step, who, end: None, .. } = self.actions[action] else { return };
        if let Some(gone) = self.gone_since(who) {
            return self.end_action(action, End::CutOff, gone);
        }
        let parts = self.model.workloads[workload].steps[step].count;
        self.actions[action].open_parts = parts;
        for part in 1..=parts {
            let mut request = self.first_attempt(action, part);
            request.size = self.size_of(&request);
            self.attempt(request);
        }
    }

    /// One of a step's parallel requests has worked, or will try no more since `at`.
    pub(super) fn end_part(&mut self, action: usize, end: End, at: Time) {
        let state = &mut self.actions[action];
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
            self.schedule(at, Turn::RetriesAndSteps, move |world| world.begin_step(action));
        } else {
            self.end_action(action, worst, at);
        }
    }

    fn pause(&mut self, action: usize) -> Span {
        let Action { workload, step, .. } = self.actions[action];
        let wait = self.model.workloads[workload].steps.get(step).and_then(|step| step.wait);
        wait.map_or(Span::ZERO, |wait| wait.draw(&mut self.workload_luck[workload].delay))
    }

    fn end_action(&mut self, action: usize, end: End, at: Time) {
        let Action { workload, firing, who, started, end: None, .. } = self.actions[action] else { return };
        self.actions[action].end = Some((at, end));
        if end == End::Completed {
            self.note_completed(firing);
        }
        if self.gone_since(who).is_none() {
            self.follow_up(action, end);
            if end.is_loss() {
                self.maybe_kick(action);
            }
            if let Trigger::Loop(_) = self.model.workloads[workload].trigger {
                let next = self.now + self.pause(action);
                self.loop_again(firing, if next == started { next + Span::FRAME } else { next });
            }
        }
        self.note_ended(firing, 1);
    }
}
