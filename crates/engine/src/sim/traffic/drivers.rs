//! Running drivers: each has a queue of notices, and a port through which its submissions become actions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::{BTreeSet, BinaryHeap};

use rand::Rng;

use super::actions::Action;
use super::attempts::Attempt;
use super::keys::Draws;
use super::{Context, Traffic};
use crate::RunError;
use crate::calendar::Entry;
use crate::cause::Cause;
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::driver::*;
use crate::game::GameOutcome;
use crate::model::{LimitId, Model, QueueId, WorkloadId};
use crate::observer::RequestResult;
use crate::sim::clock::{Event, PopulationEvent, Stage};
use crate::sim::ids::{DeviceSlot, ServerSlot, Ticket, UserSlot};
use crate::sim::population::{Caller, Change, Owner, Population};
use crate::sim::service::Answer;
use crate::slab::{Slot, grown};
use crate::units::{Amount, Bytes, Span, Time};

struct Driven<'m> {
    /// `None` while it is being called.
    driver: Option<Box<dyn Driver + 'm>>,
    listens: bool,
    notices: BinaryHeap<Reverse<Entry<Notice>>>,
    /// The tags of the writes that will be answered as conflicts.
    conflicts: BTreeSet<u64>,
    /// The numbers of the servers from which it sends nothing more.
    stopped: BTreeSet<u32>,
}

pub(super) struct Drivers<'m> {
    driven: BTreeMap<WorkloadId, Driven<'m>>,
    /// For the slot of each owner that a submission has made.
    submissions: Vec<Submission>,
    sequence: u64,
    error: Option<RunError>,
}

impl<'m> Drivers<'m> {
    pub(super) fn new(compiled: &Compiled<'m>) -> Result<Self, RunError> {
        let mut driven = BTreeMap::new();
        for workload in &compiled.workloads {
            if let Some(factory) = workload.spec.trigger.driver() {
                let (driver, listens) = (Some(factory.create(workload.spec)?), factory.listens());
                let notices = BinaryHeap::from([Reverse(Entry { at: Time::ZERO, order: 0, what: Notice::Start })]);
                driven.insert(
                    workload.id,
                    Driven { driver, listens, notices, conflicts: BTreeSet::new(), stopped: BTreeSet::new() },
                );
            }
        }
        Ok(Self { driven, submissions: Vec::new(), sequence: 0, error: None })
    }

    pub(super) fn any_listens(&self) -> bool {
        self.driven.values().any(|driven| driven.listens)
    }

    pub(super) fn listens(&self, workload: WorkloadId) -> bool {
        self.driven.get(&workload).is_some_and(|driven| driven.listens)
    }

    #[inline]
    pub(super) fn submission(&self, action: &Action<'_>) -> Option<&Submission> {
        (action.workload.kind == OwnerKind::Driven).then(|| &self.submissions[action.owner.index()])
    }

    /// Whether the driver has reported a conflict of the action's write.
    #[inline(never)]
    pub(super) fn take_conflict(&mut self, action: &Action<'_>) -> bool {
        let tag = self.submission(action).map(|submission| submission.tag);
        self.driven.get_mut(&action.workload.id).zip(tag).is_some_and(|(driven, tag)| driven.conflicts.remove(&tag))
    }

    fn next_time(&self, workload: WorkloadId) -> Time {
        self.driven.get(&workload).and_then(|driven| driven.notices.peek()).map_or(Time::NEVER, |next| next.0.at)
    }
}

impl<'m> Traffic<'m> {
    /// The error with which a driver has ended the run, if one has.
    pub(in crate::sim) fn take_error(&mut self) -> Option<RunError> {
        self.drivers.error.take()
    }

    pub(in crate::sim) fn finish_drivers(&mut self, end: Time) -> Result<Option<Box<GameOutcome>>, RunError> {
        let mut drivers = self.drivers.driven.values_mut().filter_map(|driven| driven.driver.as_mut());
        drivers.try_fold(None, |found, driver| Ok(found.or(driver.finish(end)?.map(Box::new))))
    }

    /// Tells a listening driver what a leg that has just been sent will do. Returns when its answer arrives.
    #[inline(never)]
    pub(super) fn announce_leg(
        &mut self,
        now: Time,
        action: &Action<'m>,
        attempt: &Attempt<'m>,
        answer: Answer,
        at: Time,
    ) -> Time {
        if !self.drivers.listens(action.workload.id) {
            return at;
        }
        // An update's write needs an instant before its answer, in which the driver may report a conflict.
        let at = if attempt.request.leg_index() > 0 { at.max(now + Span(2)) } else { at };
        let (halfway, effect) = (now.halfway_to(at), attempt.request.leg().effect);
        match answer {
            Answer::Outage | Answer::RandomFailure => {
                let cause = if answer == Answer::Outage { Cause::Outage } else { Cause::RandomFailures };
                self.tell_driver(action, halfway, |tag| Notice::Failing { tag, cause, effect });
            }
            _ if answer.took_effect() => self.tell_driver(action, halfway, |tag| Notice::Applied { tag, effect }),
            _ => {}
        }
        at
    }

    fn notify(&mut self, workload: &CompiledWorkload<'_>, at: Time, notice: Notice) {
        let Some(driven) = self.drivers.driven.get_mut(&workload.id).filter(|_| at < workload.spec.until) else {
            return;
        };
        self.drivers.sequence += 1;
        driven.notices.push(Reverse(Entry { at, order: self.drivers.sequence, what: notice }));
        self.triggers.set_clock(workload.id, self.drivers.next_time(workload.id));
    }

    /// Tells the driver that submitted an action, if it listens.
    #[inline(never)]
    pub(super) fn tell_driver(&mut self, action: &Action<'m>, at: Time, notice: impl FnOnce(u64) -> Notice) {
        if let Some(submission) = self.drivers.submission(action).filter(|_| self.drivers.listens(action.workload.id)) {
            self.notify(action.workload, at, notice(submission.tag));
        }
    }

    pub(super) fn announce_to_drivers(&mut self, cx: &Context<'_, 'm>, change: Change) {
        let server = |slot: ServerSlot| (slot != ServerSlot::NONE).then(|| server_id(cx.population, slot));
        let notice = || match change {
            Change::ServerShutDown(slot) => server(slot).map(Notice::ServerShutDown),
            Change::ServerCrashed(slot) => server(slot).map(Notice::ServerCrashed),
            Change::OwnerLeaving(slot) if cx.population.has_server_crashed(slot) => None,
            Change::UserDisconnected(slot) => {
                let Owner { user, server, .. } = cx.population[slot];
                Some(Notice::UserDisconnected(user_id(cx.population, user), server_id(cx.population, server)))
            }
            Change::OwnerReady(slot, _) | Change::OwnerLeaving(slot) => {
                let (owner, arrives) = (&cx.population[slot], matches!(change, Change::OwnerReady(..)));
                match (owner.kind, arrives) {
                    (OwnerKind::User, true) => {
                        Some(Notice::UserJoined(user_id(cx.population, owner.user), server(owner.server)))
                    }
                    (OwnerKind::User, false) => {
                        Some(Notice::UserLeft(user_id(cx.population, owner.user), server(owner.server)))
                    }
                    (OwnerKind::Server, false) => server(owner.server).map(Notice::ServerClosing),
                    _ => None,
                }
            }
            // Not when it is ready: at 0s its users join before that.
            Change::OwnerAdded(slot, _) if cx.population[slot].kind == OwnerKind::Server => {
                server(cx.population[slot].server).map(Notice::ServerOpened)
            }
            _ => None,
        };
        let listeners: Vec<_> =
            self.drivers.driven.iter().filter(|(_, driven)| driven.listens).map(|(id, _)| *id).collect();
        for (workload, notice) in listeners.into_iter().filter_map(|id| Some((id, notice()?))) {
            self.notify(self.workload(workload), cx.now(), notice);
        }
    }

    /// Hands a driver its next notice. Returns when the one after that is due.
    #[inline(never)]
    pub(super) fn run_driver(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>) -> Time {
        if let Some(driven) = self.drivers.driven.get_mut(&workload.id)
            && let Some(Reverse(Entry { what: notice, .. })) = driven.notices.pop()
            && let Some(mut driver) = driven.driver.take()
        {
            if let Err(error) = driver.handle(notice, &mut DriverPort { traffic: self, cx, workload }) {
                self.drivers.error = Some(error);
                cx.clock.schedule_after(Span::ZERO, Stage::Expiry, Event::Pause);
                return Time::NEVER;
            }
            self.drivers.driven.entry(workload.id).and_modify(|driven| driven.driver = Some(driver));
        }
        self.drivers.next_time(workload.id)
    }
}

fn server_id(population: &Population<'_>, slot: ServerSlot) -> ServerId {
    ServerId { number: population.server(slot).number, place: population.server(slot).place, slot: slot.0 }
}

fn user_id(population: &Population<'_>, slot: UserSlot) -> UserId {
    UserId { number: population.user(slot).number, slot: slot.0 }
}

struct DriverPort<'p, 'a, 'm> {
    traffic: &'p mut Traffic<'m>,
    cx: &'p mut Context<'a, 'm>,
    workload: &'m CompiledWorkload<'m>,
}

impl<'m> DriverPort<'_, '_, 'm> {
    fn driven(&mut self) -> Option<&mut Driven<'m>> {
        self.traffic.drivers.driven.get_mut(&self.workload.id)
    }

    fn running(&self, server: ServerId) -> Option<ServerSlot> {
        Some(ServerSlot(server.slot)).filter(|&slot| self.cx.population.is_running(slot, server.number))
    }

    /// The owner that stands for a submission's callers; `None` if the run lacks one of them.
    fn owner_of(&self, submission: &Submission) -> Option<Owner> {
        let (population, mut owner) = (&*self.cx.population, Owner { kind: OwnerKind::Driven, ..Owner::default() });
        if let Some(user) = submission.user {
            owner.user = Some(UserSlot(user.slot)).filter(|&slot| population.knows_user(slot, user.number))?;
        }
        owner.caller = Caller::user(population.user(owner.user).number);
        if let Some(position) = submission.client {
            owner.caller = (position < population.last_client()).then(|| Caller::client(position + 1))?;
        }
        if let Some(server) = submission.server {
            owner.server = self.running(server)?;
            (owner.caller, owner.segment) =
                (Caller::server(server.number), population.server(owner.server).place.0 as u8);
        }
        if let Some((kind, position)) = submission.device {
            (owner.device, owner.segment) =
                (DeviceSlot(population.devices_of(kind).nth(position as usize)?), kind.0 as u8);
        }
        let projects = self.traffic.model.people.projects.len().max(1);
        (usize::from(submission.step) < self.workload.steps.len() && submission.project.index() < projects)
            .then_some(owner)
    }

    fn with_action<T>(
        &mut self,
        submission: Submission,
        work: impl FnOnce(&mut Traffic<'m>, &mut Context<'_, 'm>, &mut Action<'m>) -> T,
    ) -> Result<T, RunError> {
        let Some(owner) = self.owner_of(&submission) else {
            return Err(RunError::Submission { workload: self.workload.spec.name.clone(), tag: submission.tag });
        };
        let owner = self.cx.population.add_temporary_owner(owner);
        let mut action = Action::new(self.workload, owner, Draws::default());
        (action.step, action.steps_end, action.project) = (submission.step, submission.step + 1, submission.project);
        self.traffic.is_observed |= submission.known_result.is_some();
        *grown(&mut self.traffic.drivers.submissions, owner.index()) = submission;
        let result = work(self.traffic, self.cx, &mut action);
        self.traffic.release(self.cx, owner);
        Ok(result)
    }
}

impl Port for DriverPort<'_, '_, '_> {
    fn now(&self) -> Time {
        self.cx.now()
    }

    fn model(&self) -> &Model {
        self.traffic.model
    }

    fn draw_seed(&mut self) -> u64 {
        self.traffic.rngs[self.workload.id.index()].other.next_u64()
    }

    fn set_timer(&mut self, at: Time, tag: u64) {
        self.traffic.notify(self.workload, at.max(self.cx.now()), Notice::Timer { tag });
    }

    fn submit(&mut self, submission: Submission) -> Result<(), RunError> {
        self.with_action(submission, Traffic::launch_new)
    }

    fn finish_update(&mut self, update: Update, write: Option<Bytes>) {
        self.traffic.with_attempt(self.cx, Ticket(update.0), |traffic, cx, action, attempt| {
            let server = traffic.drivers.submission(action).and_then(|submission| submission.server);
            let driven = traffic.drivers.driven.get(&action.workload.id);
            if driven.zip(server).is_some_and(|(driven, server)| driven.stopped.contains(&server.number)) {
                return traffic.abandon(cx, action, attempt);
            }
            let Some(size) = write else { return traffic.succeed(cx, action, attempt, RequestResult::Ok, cx.now()) };
            attempt.request.size = size;
            if traffic.has_valid_size(cx, action, attempt) {
                traffic.continue_with_leg(cx, action, attempt, attempt.request.leg_index() + 1);
            }
        });
    }

    fn report_conflict(&mut self, tag: u64) {
        self.driven().into_iter().for_each(|driven| _ = driven.conflicts.insert(tag));
    }

    fn stop_sending(&mut self, server: ServerId) {
        self.driven().into_iter().for_each(|driven| _ = driven.stopped.insert(server.number));
        for queue in (0..self.traffic.model.service.queues.len()).map(QueueId::from_index) {
            for ticket in self.cx.service.queued_by(Caller::server(server.number), queue) {
                if self.traffic.attempts[ticket].request.workload == self.workload.id {
                    self.traffic.with_attempt(self.cx, ticket, Traffic::abandon);
                }
            }
        }
    }

    fn kick(&mut self, user: UserId) {
        let (population, slot) = (&*self.cx.population, UserSlot(user.slot));
        if let Some(owner) = population.knows_user(slot, user.number).then(|| population.visit_of(slot)).flatten() {
            self.cx.clock.schedule_after(
                Span::ZERO,
                Stage::Leave,
                PopulationEvent::Kick(owner, population[owner].serial),
            );
        }
    }

    fn set_quota(&mut self, server: ServerId, limit: LimitId, base: Amount, per_user: Amount) {
        if let Some(slot) = self.running(server) {
            self.cx.service.set_server_quota(self.cx.clock, slot, limit, base, per_user);
        }
    }

    fn budget(&mut self, submission: Submission) -> Result<Option<u64>, RunError> {
        self.with_action(submission, |traffic, cx, action| {
            let request = traffic.new_request(cx, action, &action.workload.steps[usize::from(action.step)], 1);
            let budget = cx.service.budget(cx.clock.now(), cx.population, &request);
            cx.service.forget_details(&request);
            budget
        })
    }

    fn open_servers(&self) -> usize {
        self.cx.population.open_servers().len()
    }

    fn server_at(&self, position: u32) -> Option<ServerId> {
        Some(server_id(self.cx.population, *self.cx.population.open_servers().get(position as usize)?))
    }

    fn user_at(&self, position: u32) -> Option<UserId> {
        Some(user_id(self.cx.population, *self.cx.population.reserved_users().get(position as usize)?))
    }
}
