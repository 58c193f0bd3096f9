//! Who exists: users, servers, clients, homes and teams. The population announces each change, and knows nothing of
//! traffic or limits.

mod moves;
mod owners;
mod residents;
mod restarts;
mod servers;
mod steady_state;
mod teams;
mod users;

use super::clock::{Clock, PopulationEvent};
use super::ids::{OwnerSlot, Serial, ServerSlot, UserSlot};
use crate::model::{Incident, IncidentKind, Model, People, TeamId};
use crate::random::PopulationRngs;
use crate::slab::Slab;
use crate::units::{Span, Time};

pub(super) use owners::{Caller, Owner, Since};

/// A [`Caller`] has 30 bits for a number.
pub(super) const MOST_ARRIVALS: u32 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    /// A user has a slot. [`Change::UserCount`] follows when all users of this instant have one.
    UserAdded(UserSlot, Since),
    UserCount {
        has_risen: bool,
    },
    /// An owner has a record. [`Change::OwnerReady`] follows when the rest of its server or home has too.
    OwnerAdded(OwnerSlot, Since),
    OwnerReady(OwnerSlot, Since),
    /// The owner is still present, and a server still has its users.
    OwnerLeaving(OwnerSlot),
    /// The listener must release the reference that the owner's presence held.
    OwnerLeft(OwnerSlot),
    /// A user has gone, and its owner stays until the server notices.
    UserDisconnected(OwnerSlot),
    ServerOpened(ServerSlot, Since),
    ServerUsersChanged(ServerSlot),
    /// Its users are about to leave.
    ServerClosing(ServerSlot),
    /// Its users have left, and it may send until it shuts down.
    ServerClosed(ServerSlot),
    /// Instead of [`Change::ServerClosed`]. It sends nothing more, and shuts down at the end of this instant.
    ServerCrashed(ServerSlot),
    /// The listener must release one reference to the server's owner.
    ServerShutDown(ServerSlot),
}

/// The rest of the run, as the population sees it.
pub(super) trait Listener<'m> {
    fn clock(&mut self) -> &mut Clock;

    fn announce(&mut self, population: &mut Population<'m>, change: Change);
}

pub(super) struct Population<'m> {
    people: &'m People,
    incidents: &'m [Incident],
    /// The users do not rise after this time.
    end: Time,
    rngs: PopulationRngs,
    owners: Slab<OwnerSlot, Owner>,
    last_serial: Serial,
    users: users::Users,
    servers: servers::Servers,
    residents: residents::Residents,
    teams: Vec<teams::Seating>,
}

impl<'m> Population<'m> {
    pub(super) fn new(model: &'m Model, rngs: PopulationRngs) -> Self {
        Self {
            people: &model.people,
            incidents: &model.incidents,
            end: Time::at(model.duration),
            rngs,
            owners: Slab::default(),
            last_serial: Serial::ABSENT,
            users: users::Users::new(),
            servers: servers::Servers::new(model),
            residents: residents::Residents::new(model),
            teams: teams::Seating::all(model),
        }
    }

    pub(super) fn handle(&mut self, run: &mut impl Listener<'m>, event: PopulationEvent) {
        use PopulationEvent::*;
        match event {
            FollowShape => self.follow_shape(run),
            Fill => self.fill(run),
            SessionEnd(user, number, returns) if self.users.is_in_session(user, number, returns) => {
                self.end_session(run, user)
            }
            Arrive(user, number, returns) if self.users.is_in_session(user, number, returns) => self.join(run, user),
            MoveOn(owner, serial) if self.owners[owner].serial == serial && self.is_connected(owner) => {
                self.move_on(run, self.owners[owner].user)
            }
            LateLeave(owner, serial) | Kick(owner, serial)
                if self.owners[owner].serial == serial && !self.is_connected(owner) =>
            {
                self.notice_leave(run, owner)
            }
            // Without the frame, a join that is lost at once would kick its user again and again within one instant.
            Kick(owner, serial) if self.owners[owner].serial == serial => {
                self.transfer(run, self.owners[owner].user, self.people.rejoin.max(Span::FRAME));
            }
            NewSeat(server, number) if self.servers.is_open(server, number) => self.update_vacancy(run.clock(), server),
            Restart(server, number, incident) if self.servers.is_open(server, number) => {
                if let IncidentKind::Restart(restart) = &self.incidents[usize::from(incident)].kind {
                    self.restart(run, server, restart);
                }
            }
            RoundEnd(server, number) if self.servers.is_open(server, number) => self.close(run, server, Self::move_on),
            ShutDown(server) => self.shut_down(run, server),
            // The user or the server has left since the event was scheduled.
            SessionEnd(..) | Arrive(..) | MoveOn(..) | Kick(..) | LateLeave(..) | NewSeat(..) | Restart(..)
            | RoundEnd(..) => {}
        }
    }

    pub(super) fn has_too_many_arrivals(&self) -> bool {
        self.last_serial.0.max(self.users.last_number) > MOST_ARRIVALS
    }

    pub(super) fn team_of(&self, team: TeamId, user: UserSlot) -> u32 {
        self.teams[team.index()].team(user)
    }

    #[inline(always)]
    pub(super) fn prefetch_user(&self, slot: UserSlot) {
        self.users.slab.prefetch(slot);
    }

    #[inline(always)]
    pub(super) fn prefetch_server(&self, slot: ServerSlot) {
        self.servers.slab.prefetch(slot);
    }

    /// Asks memory for an owner's record, and for its place on its server.
    #[inline(always)]
    pub(super) fn prefetch_seat(&self, slot: OwnerSlot) {
        self.prefetch_owner(slot);
        self.servers.prefetch_seat(slot);
    }
}
