//! Servers: which one a user joins, and how they open, restart and close.

use std::collections::BTreeSet;

use super::{Caller, Change, Listener, Owner, Population, Since};
use crate::compiled::OwnerKind;
use crate::model::{Hosting, Model, PlaceId};
use crate::sim::clock::{Clock, PopulationEvent, Stage};
use crate::sim::ids::{OwnerSlot, ServerSlot, UserSlot};
use crate::slab::{Slab, Slot, grown};
use crate::units::{Span, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Life {
    #[default]
    Open,
    /// Its users have left, and it may still send.
    Closing,
    /// It crashed at this instant. A driver that has not heard of that yet may still name it.
    Crashing(Time),
    ShutDown(Time),
}

#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Server {
    pub(in crate::sim) number: u32,
    pub(in crate::sim) place: PlaceId,
    pub(in crate::sim) owner: OwnerSlot,
    pub(in crate::sim) members: Vec<OwnerSlot>,
    /// `None` if it was there at 0s.
    pub(in crate::sim) opened: Option<Time>,
    life: Life,
    pub(in crate::sim) has_crashed: bool,
    /// How many users it takes once it has filled.
    pub(super) seats: u32,
    /// Its rank among the servers with room, if it has any.
    rank: Option<u32>,
    /// Its position among the open servers.
    pub(super) position: u32,
}

pub(super) struct Servers {
    pub(super) slab: Slab<ServerSlot, Server>,
    open: Vec<ServerSlot>,
    /// For each place, the servers with room as (rank, number, slot). Users join the first.
    vacancies: Vec<BTreeSet<(u32, u32, ServerSlot)>>,
    last_number: u32,
    /// For the slot of each user's owner, its position among its server's members.
    seat_of: Vec<u32>,
}

impl Servers {
    pub(super) fn new(model: &Model) -> Self {
        let vacancies = vec![BTreeSet::new(); model.people.places.len()];
        Self { slab: Slab::with_none(), open: Vec::new(), vacancies, last_number: 0, seat_of: Vec::new() }
    }

    pub(super) fn is_open(&self, slot: ServerSlot, number: u32) -> bool {
        self.slab[slot].number == number && self.slab[slot].life == Life::Open
    }

    pub(super) fn seat(&mut self, slot: ServerSlot, owner: OwnerSlot) {
        let members = &mut self.slab[slot].members;
        *grown(&mut self.seat_of, owner.index()) = members.len() as u32;
        members.push(owner);
    }

    pub(super) fn unseat(&mut self, slot: ServerSlot, owner: OwnerSlot) {
        let (members, seat) = (&mut self.slab[slot].members, self.seat_of[owner.index()]);
        members.swap_remove(seat as usize);
        if let Some(moved) = members.get(seat as usize) {
            self.seat_of[moved.index()] = seat;
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_seat(&self, owner: OwnerSlot) {
        prefetch_index::prefetch_index(&self.seat_of, owner.index());
    }

    /// Swaps an open server with the server at this position among them.
    pub(super) fn move_to(&mut self, slot: ServerSlot, position: u32) {
        let (other, from) = (self.open[position as usize], self.slab[slot].position);
        self.open.swap(position as usize, from as usize);
        (self.slab[other].position, self.slab[slot].position) = (from, position);
    }
}

impl<'m> Population<'m> {
    #[inline]
    pub(in crate::sim) fn server(&self, slot: ServerSlot) -> &Server {
        &self.servers.slab[slot]
    }

    pub(in crate::sim) fn open_servers(&self) -> &[ServerSlot] {
        &self.servers.open
    }

    pub(in crate::sim) fn server_caller(&self, slot: ServerSlot) -> Caller {
        Caller::server(self.server(slot).number)
    }

    /// Whether the server with this number has not shut down yet.
    pub(in crate::sim) fn is_running(&self, slot: ServerSlot, number: u32) -> bool {
        self.server(slot).number == number && !matches!(self.server(slot).life, Life::ShutDown(_))
    }

    pub(in crate::sim) fn has_server_closed(&self, owner: OwnerSlot) -> bool {
        !self.owners[owner].is_present() && self.server(self.owners[owner].server).life != Life::Open
    }

    pub(in crate::sim) fn has_server_crashed(&self, owner: OwnerSlot) -> bool {
        self.server(self.owners[owner].server).has_crashed
    }

    /// When the owner's server shut down or crashed, if it has.
    #[inline]
    pub(in crate::sim) fn shutdown_time(&self, owner: OwnerSlot) -> Option<Time> {
        let owner = Some(&self.owners[owner]).filter(|owner| !owner.is_present())?;
        if let Life::Crashing(at) | Life::ShutDown(at) = self.server(owner.server).life { Some(at) } else { None }
    }

    fn hosting(&self, slot: ServerSlot) -> Hosting {
        self.people.places[self.server(slot).place.index()].hosting
    }

    pub(super) fn server_with_room(&mut self, run: &mut impl Listener<'m>, place: PlaceId) -> ServerSlot {
        match self.servers.vacancies[place.index()].first() {
            Some(&(_, _, slot)) => slot,
            None => self.open_server(run, place),
        }
    }

    pub(super) fn open_server(&mut self, run: &mut impl Listener<'m>, place: PlaceId) -> ServerSlot {
        let lifetime = self.people.places[place.index()].lifetime.map(|lifetime| lifetime.draw(&mut self.rngs.place));
        let slot = self.add_server(run, place, Since::Now, lifetime);
        self.announce_server(run, slot, Since::Now);
        slot
    }

    /// Adds an open server, which has no budgets and no triggers until it is announced.
    pub(super) fn add_server(
        &mut self,
        run: &mut impl Listener<'m>,
        place: PlaceId,
        since: Since,
        lifetime: Option<Span>,
    ) -> ServerSlot {
        let spec = &self.people.places[place.index()];
        self.servers.last_number += 1;
        let (number, position) = (self.servers.last_number, self.servers.open.len() as u32);
        let opened = (since == Since::Now).then(|| run.clock().now());
        let seats = if let Hosting::OnDemand { capacity, .. } = spec.hosting { capacity } else { u32::MAX };
        let slot = self.servers.slab.insert(Server { number, place, opened, seats, position, ..Server::default() });
        self.servers.open.push(slot);
        let (caller, segment) = (Caller::server(number), place.0 as u8);
        let owner = Owner { server: slot, caller, kind: OwnerKind::Server, segment, ..Owner::default() };
        self.servers.slab[slot].owner = self.add_owner(run, owner, since);
        if let Some(lifetime) = lifetime {
            let age = if let Since::Before(age) = since { age } else { Span::ZERO };
            let left = Span(lifetime.0.saturating_sub(age.0).max(1));
            run.clock().schedule_after(left, Stage::Leave, PopulationEvent::RoundEnd(slot, number));
        }
        slot
    }

    pub(super) fn announce_server(&mut self, run: &mut impl Listener<'m>, slot: ServerSlot, since: Since) {
        run.announce(self, Change::ServerOpened(slot, since));
        run.announce(self, Change::OwnerReady(self.server(slot).owner, since));
        self.update_vacancy(run.clock(), slot);
    }

    /// When a server that has room will have a seat for one more user. A new server gains its seats gradually.
    fn next_seat(&self, slot: ServerSlot) -> Time {
        let server = self.server(slot);
        match (self.hosting(slot), server.opened) {
            (Hosting::OnDemand { capacity: capacity @ 2.., fill_time }, Some(opened)) if fill_time > Span::ZERO => {
                opened
                    + Span((u128::from(fill_time.0) * server.members.len() as u128 / u128::from(capacity - 1)) as u64)
            }
            _ => Time::ZERO,
        }
    }

    /// Lists a server among those with room, or takes it off the list.
    pub(super) fn update_vacancy(&mut self, clock: &mut Clock, slot: ServerSlot) {
        let next_seat = self.next_seat(slot);
        let server = &mut self.servers.slab[slot];
        let (spec, users) = (&self.people.places[server.place.index()], server.members.len() as u32);
        let rank = match spec.hosting {
            Hosting::Fleet(_) => users,
            Hosting::OnDemand { capacity, .. } => {
                if spec.lifetime.is_some() && users == capacity {
                    server.seats = 0;
                }
                capacity - users
            }
        };
        let (has_room, number) = (server.life == Life::Open && users < server.seats, server.number);
        let rank = (has_room && next_seat <= clock.now()).then_some(rank);
        let vacancies = &mut self.servers.vacancies[server.place.index()];
        if let Some(old) = std::mem::replace(&mut server.rank, rank) {
            vacancies.remove(&(old, number, slot));
        }
        vacancies.extend(rank.map(|rank| (rank, number, slot)));
        if has_room && next_seat > clock.now() {
            clock.schedule(next_seat, Stage::Expiry, PopulationEvent::NewSeat(slot, number));
        }
    }

    /// Announces a change in a server's users, and closes a server on demand that is empty.
    pub(super) fn recount(&mut self, run: &mut impl Listener<'m>, slot: ServerSlot) {
        run.announce(self, Change::ServerUsersChanged(slot));
        self.update_vacancy(run.clock(), slot);
        let server = self.server(slot);
        if server.members.is_empty() && server.life == Life::Open && !matches!(self.hosting(slot), Hosting::Fleet(_)) {
            self.close(run, slot, Self::move_on);
        }
    }

    pub(super) fn close<L: Listener<'m>>(
        &mut self,
        run: &mut L,
        slot: ServerSlot,
        evict: impl Fn(&mut Self, &mut L, UserSlot),
    ) {
        let server = &mut self.servers.slab[slot];
        let has_crashed = server.has_crashed;
        server.life = if has_crashed { Life::Crashing(run.clock().now()) } else { Life::Closing };
        let (owner, position, mut members) = (server.owner, server.position, server.members.clone());
        self.servers.open.swap_remove(position as usize);
        if let Some(&moved) = self.servers.open.get(position as usize) {
            self.servers.slab[moved].position = position;
        }
        self.update_vacancy(run.clock(), slot);
        run.announce(self, Change::ServerClosing(slot));
        // The server keeps its record until it shuts down.
        self.retain(owner);
        // It leaves before its users do, so that a firing for each of them finds them.
        self.remove_owner(run, owner);
        members.sort_by_key(|&member| self.owners[member].serial);
        for member in members {
            if self.is_connected(member) {
                evict(self, run, self.owners[member].user)
            } else {
                self.notice_leave(run, member)
            }
        }
        let (change, deadline) = if has_crashed {
            (Change::ServerCrashed(slot), Span::ZERO)
        } else {
            (Change::ServerClosed(slot), self.people.close_deadline)
        };
        run.announce(self, change);
        run.clock().schedule_after(deadline, Stage::Deadline, PopulationEvent::ShutDown(slot));
    }

    pub(super) fn shut_down(&mut self, run: &mut impl Listener<'m>, slot: ServerSlot) {
        self.servers.slab[slot].life = Life::ShutDown(run.clock().now());
        run.announce(self, Change::ServerShutDown(slot));
    }
}
