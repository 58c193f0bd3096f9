//! What the roles of actions bring: series, leases, handovers, and loads that overtake a final save.

use quotasim_engine::Cause;
use quotasim_engine::model::{Owners, Role, SaveId, Serial, Workload};

use super::actions::End;
use super::pools::Worker;
use super::{Turn, World};

impl<'m> World<'m> {
    fn workload_of(&self, action: usize) -> &'m Workload {
        &self.model.workloads[self.actions[action].workload]
    }

    fn owner_of(&self, action: usize) -> usize {
        self.actions[action].firing.actor.owner
    }

    /// The actions of the same owner on the same data.
    fn fellows(&self, action: usize) -> impl Iterator<Item = usize> {
        let data = |action| self.workload_of(action).role.map(|(_, data)| data);
        (0..self.actions.len())
            .filter(move |&other| self.owner_of(other) == self.owner_of(action) && data(other) == data(action))
    }

    /// Ends a save that starts after its lease was lost.
    pub(super) fn refuse_save(&mut self, action: usize) -> bool {
        let Some((Role::Save | Role::FinalSave, _)) = self.workload_of(action).role else { return false };
        let leases =
            self.fellows(action).filter(|&other| matches!(self.workload_of(other).role, Some((Role::Lease, _))));
        let lost =
            leases.map(|lease| &self.actions[lease]).filter(|lease| lease.end.is_some_and(|(_, end)| end.is_loss()));
        let Some(lease) = lost.min_by_key(|lease| lease.end_ticket) else { return false };
        self.actions[action].failure = lease.failure;
        self.end_action(action, End::GaveUp, self.now);
        true
    }

    /// Skips a save that meets a note after its user has gone, and makes its server notice that.
    pub(super) fn hands_over(&mut self, request: usize) -> bool {
        let action = self.requests[request].action;
        let (owner, user) = (self.owner_of(action), self.actions[action].who.user);
        let has_gone = user.is_some_and(|user| self.user(user).owner != Some(owner));
        let is_due =
            matches!(self.workload_of(action).role, Some((Role::Save, _))) && has_gone && self.meets_note(request);
        if is_due {
            self.notice_leave(owner, self.now);
            self.requests[request].failure = Some(Cause::Lock);
            self.end_part(request, End::Skipped, self.now);
        }
        is_due
    }

    /// The other owners that stand for an action's user on servers that it has left.
    pub(super) fn remnants(&self, action: usize) -> Vec<usize> {
        let Some(user) = self.actions[action].who.user.filter(|_| self.model.people.users.is_some()) else {
            return Vec::new();
        };
        let is_remnant = |&owner: &usize| {
            let is_its = self.owners[owner].is_present && self.owners[owner].who.user == Some(user);
            is_its && owner != self.owner_of(action) && self.user(user).owner != Some(owner)
        };
        (0..self.owners.len()).filter(is_remnant).collect()
    }

    /// The action that runs in an action's series, and those that wait, in their order.
    fn series(&self, action: usize) -> (Option<usize>, Vec<usize>) {
        let members = || self.fellows(action).filter(|&other| self.workload_of(other).serial.is_some());
        let ticket =
            |other: usize| if let Worker::Awaited(ticket) = self.actions[other].worker { Some(ticket) } else { None };
        let mut waiting: Vec<_> = members().filter(|&other| ticket(other).is_some()).collect();
        waiting.sort_by_key(|&other| ticket(other));
        (members().find(|&other| self.actions[other].worker == Worker::Held), waiting)
    }

    /// Whether an action that starts may begin its first step.
    pub(super) fn join_series(&mut self, action: usize) -> bool {
        if self.workload_of(action).serial.is_none() {
            return true;
        }
        let (Some(running), waiting) = self.series(action) else {
            self.actions[action].worker = Worker::Held;
            return true;
        };
        let (_, cause) = *self.actions[running].history.last().unwrap();
        self.actions[action].worker = Worker::Awaited(self.next_ticket());
        self.note_wait(action, if cause == Cause::Latency { Cause::Delay } else { cause });
        if let Some(&last) = waiting.last().filter(|&&last| self.workload_of(last).serial == Some(Serial::Latest)) {
            self.actions[last].failure = Some(Cause::Delay);
            self.end_action(last, End::Skipped, self.now);
        }
        false
    }

    pub(super) fn leave_series(&mut self, action: usize) {
        if self.workload_of(action).serial.is_some()
            && std::mem::replace(&mut self.actions[action].worker, Worker::None) == Worker::Held
            && let Some(&next) = self.series(action).1.first()
        {
            self.actions[next].worker = Worker::Held;
            self.schedule(self.now, Turn::RetriesAndSteps, move |world| world.begin_step(next));
        }
    }

    /// Whether a user's workload has this role, and uses a store of a user's workload with the other.
    fn is_paired(&self, workload: &Workload, [role, other_role]: [Role; 2], data: SaveId) -> bool {
        let has = |workload: &Workload, role| workload.role == Some((role, data)) && workload.actors() == Owners::Users;
        let others = self.model.workloads.iter().filter(|other| has(other, other_role));
        has(workload, role)
            && others
                .flat_map(|other| &other.steps)
                .any(|theirs| workload.steps.iter().any(|own| own.store == theirs.store))
    }

    /// Whether a final save wrote after a load, with no lock, had read for the same user on a later visit.
    pub(super) fn is_overtaken(&self, save: usize) -> bool {
        let Some((_, data)) = self.workload_of(save).role else { return false };
        let mut loads = self.model.workloads.iter().filter(|load| load.role == Some((Role::Load, data)));
        let is_earlier_load = |load: usize| {
            self.is_paired(self.workload_of(load), [Role::Load, Role::FinalSave], data)
                && self.actions[load].who.user == self.actions[save].who.user
                && self.owner_of(load) > self.owner_of(save)
                && self.actions[load]
                    .effects
                    .iter()
                    .any(|read| self.actions[save].effects.iter().any(|write| read < write))
        };
        self.is_paired(self.workload_of(save), [Role::FinalSave, Role::Load], data)
            && loads.all(|load| load.steps.iter().all(|step| step.lock.is_none()))
            && (0..self.actions.len()).any(is_earlier_load)
    }

    /// A leg has worked. The legs of an action that has ended give nobody any data.
    pub(super) fn note_effect(&mut self, request: usize) {
        let (at, action) = (self.requests[request].takes_effect, &mut self.actions[self.requests[request].action]);
        action.effects.extend(action.end.is_none().then_some(at));
    }
}
