//! Servers: which one a user joins, and how they open and close.

use std::collections::BTreeMap;

use quotasim_engine::model::{Hosting, Owners, Place, PlaceId, Restart};
use quotasim_engine::{Span, Time};
use rand::seq::SliceRandom;

use super::counter::Headcount;
use super::users::draw_share;
use super::{Past, Turn, Who, World};

#[derive(Clone, Debug, Default)]
pub(super) struct Server {
    pub(super) place: PlaceId,
    /// `None` if it was there at 0s.
    pub(super) opened: Option<Time>,
    pub(super) closed: Option<Time>,
    gone: Option<Time>,
    pub(super) has_crashed: bool,
    /// The past of a server on demand that was there at 0s.
    pub(super) has_been_running: Option<Past>,
    pub(super) has_been_full: bool,
    pub(super) headcount: Headcount,
    /// In the order in which random values pick them.
    pub(super) users: Vec<u32>,
    /// The owners of its users, including users who have gone without its noticing.
    pub(super) visits: BTreeMap<u32, usize>,
    pub(super) owner: usize,
}

impl<'m> World<'m> {
    pub(super) fn server(&self, number: u32) -> &Server {
        &self.servers[number as usize - 1]
    }

    pub(super) fn server_mut(&mut self, number: u32) -> &mut Server {
        &mut self.servers[number as usize - 1]
    }

    fn place_of_server(&self, number: u32) -> &'m Place {
        &self.model.people.places[self.server(number).place.index()]
    }

    pub(super) fn place_of(&self, who: Who) -> Option<PlaceId> {
        Some(self.server(who.server?).place)
    }

    /// When the deadline of their closed server passed.
    pub(super) fn gone_since(&self, who: Who) -> Option<Time> {
        self.server(who.server?).gone
    }

    pub(super) fn has_crashed(&self, who: Who) -> bool {
        who.server.is_some_and(|server| self.server(server).has_crashed)
    }

    /// Oldest first.
    pub(super) fn open_servers(&self) -> Vec<u32> {
        (1..=self.servers.len() as u32).filter(|number| self.server(*number).closed.is_none()).collect()
    }

    fn has_free_seat(&self, number: u32, capacity: u32, fill_time: Span) -> bool {
        let server = self.server(number);
        let users = server.users.len() as u64;
        let seat_opens = Span(fill_time.0 * users / u64::from(capacity - 1).max(1));
        let is_under_way = server.has_been_full && self.place_of_server(number).lifetime.is_some();
        users < capacity.into() && !is_under_way && server.opened.is_none_or(|opened| opened + seat_opens <= self.now)
    }

    pub(super) fn server_for_newcomer(&mut self, place: PlaceId) -> u32 {
        let open = self.open_servers().into_iter().filter(|number| self.server(*number).place == place);
        let users = |number: &u32| self.server(*number).users.len();
        let server = match self.model.people.places[place.index()].hosting {
            Hosting::Fleet(_) => open.min_by_key(users),
            Hosting::OnDemand { capacity, fill_time } => {
                open.filter(|number| self.has_free_seat(*number, capacity, fill_time)).rev().max_by_key(users)
            }
        };
        server.unwrap_or_else(|| self.open_server(place))
    }

    pub(super) fn admit(&mut self, number: u32, user: u32) {
        let (now, hosting, server) = (self.now, self.place_of_server(number).hosting, self.server_mut(number));
        server.users.push(user);
        let users = server.users.len() as u32;
        server.headcount.push((now, users));
        server.has_been_full |= matches!(hosting, Hosting::OnDemand { capacity, .. } if users == capacity);
    }

    pub(super) fn free_seat(&mut self, number: u32, user: u32) {
        let (now, server) = (self.now, self.server_mut(number));
        server.visits.remove(&user);
        server.users.swap_remove(server.users.iter().position(|other| *other == user).unwrap());
        server.headcount.push((now, server.users.len() as u32));
    }

    pub(super) fn close_if_empty(&mut self, number: u32) {
        let (hosting, server) = (self.place_of_server(number).hosting, self.server(number));
        if matches!(hosting, Hosting::OnDemand { .. }) && server.users.is_empty() && server.closed.is_none() {
            self.close_server(number, |_, _| {});
        }
    }

    pub(super) fn add_server(&mut self, place: PlaceId) -> u32 {
        self.servers.push(Server { place, headcount: vec![(self.now, 0)], ..Server::default() });
        self.logged_servers.push(self.servers.len() as u32);
        self.note_peaks();
        self.servers.len() as u32
    }

    /// Starts a server's workloads and its round.
    pub(super) fn run_server(&mut self, number: u32, past: Past, lifetime: Option<Span>) {
        let who = Who { server: Some(number), ..Who::default() };
        self.server_mut(number).owner = self.owners.len();
        self.appear(Owners::Servers, who, past);
        if let Some(lifetime) = lifetime {
            let place = self.server(number).place;
            let age = if let Past::Aged(age) = past { age } else { Span::ZERO };
            self.schedule(self.now + Span((lifetime.0 - age.0).max(1)), Turn::Leaves, move |world| {
                if world.server(number).closed.is_none() {
                    world.close_server(number, |world, user| world.move_on(user, place));
                }
            });
        }
    }

    fn open_server(&mut self, place: PlaceId) -> u32 {
        let number = self.add_server(place);
        self.server_mut(number).opened = Some(self.now);
        let lifetime = self.place_of_server(number).lifetime.map(|lifetime| lifetime.draw(&mut self.people_rngs.place));
        self.run_server(number, Past::None, lifetime);
        number
    }

    fn close_server(&mut self, number: u32, send_away: impl Fn(&mut Self, u32)) {
        self.server_mut(number).closed = Some(self.now);
        self.logged_servers.swap_remove(self.logged_servers.iter().position(|open| *open == number).unwrap());
        // The server's closing workloads fire first, so that they still find its users.
        self.depart(self.server(number).owner);
        let mut visits: Vec<_> = self.server(number).visits.iter().map(|(user, owner)| (*owner, *user)).collect();
        visits.sort_unstable();
        for (owner, user) in visits {
            if self.user(user).owner == Some(owner) { send_away(self, user) } else { self.end_visit(owner) }
        }
        if self.server(number).has_crashed {
            self.server_mut(number).gone = Some(self.now);
            return self.abandon(number);
        }
        self.lift_buckets_of(number);
        self.schedule(self.now + self.model.people.close_deadline, Turn::Deadlines, move |world| {
            world.server_mut(number).gone = Some(world.now);
            world.abandon(number);
        });
    }

    pub(super) fn restart(&mut self, restart: &'m Restart) {
        let Restart { share, over, ref places, .. } = *restart;
        let mut chosen = self.open_servers();
        chosen.retain(|number| places.is_empty() || places.contains(&self.server(*number).place));
        let count = ((chosen.len() as f64 * share.0).round() as usize).max(1);
        if count < chosen.len() || over > Span::ZERO {
            chosen.shuffle(&mut self.people_rngs.restart);
        }
        for (turn, server) in chosen.into_iter().take(count).enumerate() {
            let at = self.now + Span(over.0 * turn as u64 / count as u64);
            self.schedule(at, Turn::Incidents, move |world| world.restart_server(server, restart));
        }
    }

    fn restart_server(&mut self, number: u32, restart: &Restart) {
        let Server { place, closed: None, .. } = *self.server(number) else { return };
        let logged = self.logged_servers.clone();
        self.server_mut(number).has_crashed = restart.is_crash;
        self.close_server(number, |world, user| {
            let (places, shares): (Vec<_>, _) = restart.to.iter().copied().unzip();
            let to = places.get(draw_share(shares, &mut world.people_rngs.restart)).copied().unwrap_or(place);
            let transit = restart.rejoin.map(|rejoin| rejoin.draw(&mut world.people_rngs.restart));
            world.travel(user, to, transit.unwrap_or(world.model.people.rejoin));
        });
        if let Hosting::Fleet(_) = self.place_of_server(number).hosting {
            let new = self.open_server(place);
            self.logged_servers = logged.into_iter().map(|open| if open == number { new } else { open }).collect();
        }
    }
}
