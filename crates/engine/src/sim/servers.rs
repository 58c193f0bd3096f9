//! Servers: which one a user joins, and how they open, restart and close.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use super::Sim;
use super::event::{Event, Stage};
use super::owners::{Caller, Owner, OwnerSlot, Since};
use super::users::UserSlot;
use crate::compiled::OwnerKind;
use crate::limiter::{InitialState, Load, RowOf};
use crate::model::{Hosting, Model, PlaceId};
use crate::slab::{Slab, Slot, grown, slots};
use crate::units::{Share, Span, Time};

slots! {
    /// A [`Server`].
    ServerSlot;
}

impl ServerSlot {
    pub(super) const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Life {
    #[default]
    Open,
    /// Its users have left, and it may still send.
    Closing,
    /// Its deadline passed at this time.
    Gone(Time),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Server {
    pub(super) number: u32,
    pub(super) owner: OwnerSlot,
    pub(super) members: Vec<OwnerSlot>,
    /// `None` if it was there at 0s.
    pub(super) opened: Option<Time>,
    pub(super) life: Life,
    /// How many users it takes once it has filled.
    pub(super) seats: u32,
    /// Its rank among the servers with room, if it has any.
    rank: Option<u32>,
    /// Its position among the open servers.
    position: u32,
}

pub(super) struct Servers {
    pub(super) slab: Slab<ServerSlot, Server>,
    /// Beside the slab, because every request reads it.
    pub(super) loads: Vec<Load>,
    pub(super) open: Vec<ServerSlot>,
    /// For each place, the servers with room as (rank, number, slot). Users join the first.
    vacancies: Vec<BTreeSet<(u32, u32, ServerSlot)>>,
    numbered: u32,
}

impl Servers {
    pub(super) fn new(model: &Model) -> Self {
        let vacancies = vec![BTreeSet::new(); model.people.places.len()];
        Self { slab: Slab::with_none(), loads: vec![Load::default()], open: Vec::new(), vacancies, numbered: 0 }
    }

    fn is_open(&self, slot: ServerSlot, number: u32) -> bool {
        self.slab[slot].number == number && self.slab[slot].life == Life::Open
    }

    /// Gives an open server this position among them, in exchange for its own.
    fn move_to(&mut self, slot: ServerSlot, position: u32) {
        let (other, own) = (self.open[position as usize], self.slab[slot].position);
        self.open.swap(position as usize, own as usize);
        (self.slab[other].position, self.slab[slot].position) = (own, position);
    }

    pub(super) fn place(&self, slot: ServerSlot) -> PlaceId {
        self.loads[slot.index()].place()
    }
}

impl Sim<'_> {
    fn hosting(&self, slot: ServerSlot) -> Hosting {
        self.model.people.places[self.servers.place(slot).index()].hosting
    }

    pub(super) fn server_with_room(&mut self, place: PlaceId) -> ServerSlot {
        match self.servers.vacancies[place.index()].first() {
            Some(&(_, _, slot)) => slot,
            None => self.open_server(place),
        }
    }

    fn open_server(&mut self, place: PlaceId) -> ServerSlot {
        let slot = self.add_server(place, Since::Now);
        self.commission(slot, Since::Now);
        self.note_population();
        slot
    }

    /// An open server that has no budgets and no triggers until it is commissioned.
    pub(super) fn add_server(&mut self, place: PlaceId, since: Since) -> ServerSlot {
        let spec = &self.model.people.places[place.index()];
        self.servers.numbered += 1;
        let number = self.servers.numbered;
        let (opened, age) = match since {
            Since::Now => (Some(self.now), Span::ZERO),
            Since::Before(age) => (None, age),
            Since::Always => (None, Span::ZERO),
        };
        let seats = match spec.hosting {
            Hosting::Fleet(_) => u32::MAX,
            Hosting::OnDemand { capacity, .. } => capacity,
        };
        let position = self.servers.open.len() as u32;
        let slot = self.servers.slab.insert(Server { number, opened, seats, position, ..Server::default() });
        self.servers.open.push(slot);
        *grown(&mut self.servers.loads, slot.index()) = Load::of_empty_server(place);
        let (caller, segment) = (Caller::server(number), place.0 as u8);
        let owner =
            Owner { server: slot, user: UserSlot::NONE, caller, kind: OwnerKind::Server, segment, ..Owner::default() };
        self.servers.slab[slot].owner = self.add_owner(owner, since);
        if let Some(lifetime) = spec.lifetime {
            let left = Span(lifetime.0.saturating_sub(age.0).max(1));
            self.schedule(self.now + left, Stage::Leave, Event::RoundEnd(slot, number));
        }
        slot
    }

    pub(super) fn commission(&mut self, slot: ServerSlot, since: Since) {
        self.servers.loads[slot.index()].users = self.servers.slab[slot].members.len() as u32;
        self.open_rows(RowOf::Server, slot.0, self.server_birth(slot));
        self.enrol(self.servers.slab[slot].owner, since);
        self.advertise(slot);
    }

    pub(super) fn server_birth(&self, slot: ServerSlot) -> InitialState {
        let opened = self.servers.slab[slot].opened;
        let was_running =
            slot != ServerSlot::NONE && opened.is_none() && matches!(self.hosting(slot), Hosting::OnDemand { .. });
        InitialState { at: opened.unwrap_or_default(), was_running, load: self.servers.loads[slot.index()] }
    }

    pub(super) fn add_seat(&mut self, slot: ServerSlot, number: u32) {
        if self.servers.is_open(slot, number) {
            self.advertise(slot);
        }
    }

    /// When a server that has room will have a seat for one more user, which a new one may not have yet.
    fn next_seat(&self, slot: ServerSlot) -> Time {
        let server = &self.servers.slab[slot];
        match (self.hosting(slot), server.opened) {
            (Hosting::OnDemand { capacity: capacity @ 2.., fill_time }, Some(opened)) if fill_time > Span::ZERO => {
                let age = u128::from(fill_time.0) * server.members.len() as u128 / u128::from(capacity - 1);
                opened + Span(age as u64)
            }
            _ => Time::ZERO,
        }
    }

    /// Lists a server among those with room, or takes it off the list.
    fn advertise(&mut self, slot: ServerSlot) {
        let (place, next_seat) = (self.servers.place(slot), self.next_seat(slot));
        let spec = &self.model.people.places[place.index()];
        let server = &mut self.servers.slab[slot];
        let users = server.members.len() as u32;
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
        let rank = (has_room && next_seat <= self.now).then_some(rank);
        let vacancies = &mut self.servers.vacancies[place.index()];
        if let Some(old) = std::mem::replace(&mut server.rank, rank) {
            vacancies.remove(&(old, number, slot));
        }
        vacancies.extend(rank.map(|rank| (rank, number, slot)));
        if has_room && next_seat > self.now {
            self.schedule(next_seat, Stage::Expiry, Event::NewSeat(slot, number));
        }
    }

    /// Follows a change in a server's users through to its budgets, its room, and its closing if it is empty.
    pub(super) fn recount_server(&mut self, slot: ServerSlot) {
        let users = self.servers.slab[slot].members.len() as u32;
        self.set_server_users(slot, users);
        self.advertise(slot);
        if users == 0 && self.servers.slab[slot].life == Life::Open && !matches!(self.hosting(slot), Hosting::Fleet(_))
        {
            self.close_server(slot, |_, _| {});
        }
    }

    pub(super) fn begin_restart(&mut self, share: Share, over: Span, places: &[PlaceId]) {
        let is_meant = |slot: &ServerSlot| places.is_empty() || places.contains(&self.servers.place(*slot));
        let mut chosen: Vec<_> = self.servers.open.iter().copied().filter(is_meant).collect();
        let count = ((chosen.len() as f64 * share.0).round() as usize).max(usize::from(share.0 > 0.0));
        chosen.sort_by_key(|&slot| self.servers.slab[slot].number);
        if count < chosen.len() || over > Span::ZERO {
            chosen.shuffle(&mut self.people_luck.restart);
            chosen.truncate(count);
        }
        for (turn, &slot) in chosen.iter().enumerate() {
            let at = self.now + Span((u128::from(over.0) * turn as u128 / chosen.len() as u128) as u64);
            self.schedule(at, Stage::Incident, Event::Restart(slot, self.servers.slab[slot].number));
        }
    }

    pub(super) fn restart_server(&mut self, slot: ServerSlot, number: u32) {
        if self.servers.is_open(slot, number) {
            let position = self.servers.slab[slot].position;
            self.close_server(slot, |sim, user| sim.send_on(user, sim.model.people.rejoin));
            if let Hosting::Fleet(_) = self.hosting(slot) {
                let replacement = self.open_server(self.servers.place(slot));
                // A log names servers by position, and its other labels must keep theirs.
                self.servers.move_to(replacement, position);
            }
        }
    }

    pub(super) fn end_round(&mut self, slot: ServerSlot, number: u32) {
        if self.servers.is_open(slot, number) {
            self.close_server(slot, Self::move_on);
        }
    }

    fn close_server(&mut self, slot: ServerSlot, evict: impl Fn(&mut Self, UserSlot)) {
        let server = &mut self.servers.slab[slot];
        server.life = Life::Closing;
        let (owner, position) = (server.owner, server.position);
        let mut members = server.members.clone();
        self.servers.open.swap_remove(position as usize);
        if let Some(&moved) = self.servers.open.get(position as usize) {
            self.servers.slab[moved].position = position;
        }
        self.advertise(slot);
        self.pin(owner);
        // Before its users go, so that a firing for each of them finds them.
        self.dismiss(owner);
        members.sort_by_key(|&member| self.owners[member].serial);
        for member in members {
            evict(self, self.owners[member].user);
        }
        self.lift_closing_budgets(slot);
        self.schedule(self.now + self.model.people.close_deadline, Stage::Deadline, Event::ServerGone(slot));
    }

    pub(super) fn shut_down(&mut self, slot: ServerSlot) {
        self.servers.slab[slot].life = Life::Gone(self.now);
        self.abandon_queued(Caller::server(self.servers.slab[slot].number));
        self.abandon_unmade(slot);
        self.unpin(self.servers.slab[slot].owner);
    }

    pub(super) fn free_server(&mut self, slot: ServerSlot) {
        self.servers.slab[slot].members = Vec::new();
        self.servers.slab.free(slot);
        for &limit in &self.watchers.hashed {
            self.limiters[limit.index()].retire_server(slot.0);
        }
    }

    /// When the owner's server passed its closing deadline, if it has.
    #[inline]
    pub(super) fn server_gone(&self, owner: OwnerSlot) -> Option<Time> {
        let owner = &self.owners[owner];
        if owner.serial != 0 {
            return None;
        }
        match self.servers.slab[owner.server].life {
            Life::Gone(at) => Some(at),
            Life::Open | Life::Closing => None,
        }
    }
}
