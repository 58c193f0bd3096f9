//! Running drivers: each has a queue of notices, and a port through which its submissions become actions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::BinaryHeap;

use super::actions::Action;
use super::keys::Draws;
use super::{Context, Traffic};
use crate::RunError;
use crate::calendar::Entry;
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::driver::*;
use crate::model::WorkloadId;
use crate::observer::RequestResult;
use crate::sim::clock::{Event, Stage};
use crate::sim::ids::{DeviceSlot, ServerSlot, Ticket, UserSlot};
use crate::sim::population::{Caller, Change, Owner, Population};
use crate::slab::{Slot, grown};
use crate::units::{Bytes, Span, Time};

struct Driven<'m> {
    /// `None` while it is being called.
    driver: Option<Box<dyn Driver + 'm>>,
    listens: bool,
    notices: BinaryHeap<Reverse<Entry<Notice>>>,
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
                driven.insert(workload.id, Driven { driver, listens, notices });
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

    fn next_time(&self, workload: WorkloadId) -> Time {
        self.driven.get(&workload).and_then(|driven| driven.notices.peek()).map_or(Time::NEVER, |next| next.0.at)
    }
}

impl<'m> Traffic<'m> {
    /// The error with which a driver has ended the run, if one has.
    pub(in crate::sim) fn take_error(&mut self) -> Option<RunError> {
        self.drivers.error.take()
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
    ServerId { number: population.server(slot).number, slot: slot.0 }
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
            owner.server = Some(ServerSlot(server.slot)).filter(|&slot| population.is_running(slot, server.number))?;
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

    fn set_timer(&mut self, at: Time, tag: u64) {
        self.traffic.notify(self.workload, at.max(self.cx.now()), Notice::Timer { tag });
    }

    fn submit(&mut self, submission: Submission) -> Result<(), RunError> {
        self.with_action(submission, Traffic::launch_new)
    }

    fn finish_update(&mut self, update: Update, write: Option<Bytes>) {
        self.traffic.with_attempt(self.cx, Ticket(update.0), |traffic, cx, action, attempt| {
            let Some(size) = write else { return traffic.succeed(cx, action, attempt, RequestResult::Ok, cx.now()) };
            attempt.request.size = size;
            if traffic.has_valid_size(cx, action, attempt) {
                traffic.continue_with_leg(cx, action, attempt, attempt.request.leg_index() + 1);
            }
        });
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
