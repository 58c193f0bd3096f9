//! Users and servers, as they come and go.

use quotasim_engine::luck::pick;
use quotasim_engine::model::{Hosting, IncidentKind, Owners};
use quotasim_engine::{Quantity, Share, Span, Time, Varying};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::counter::Headcount;
use super::{Turn, Who, World, first_moment};

#[derive(Clone, Debug)]
pub(super) struct User {
    pub(super) joined: Time,
    /// `None` between servers, and after leaving.
    owner: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Server {
    /// `None` if it was there at 0s.
    pub(super) opened: Option<Time>,
    pub(super) closed: Option<Time>,
    gone: Option<Time>,
    pub(super) has_been_running: bool,
    pub(super) headcount: Headcount,
    /// In order of arrival.
    users: Vec<u32>,
    owner: usize,
}

impl World<'_> {
    pub(super) fn user(&self, number: u32) -> &User {
        &self.users[number as usize - 1]
    }

    pub(super) fn server(&self, number: u32) -> &Server {
        &self.servers[number as usize - 1]
    }

    fn server_mut(&mut self, number: u32) -> &mut Server {
        &mut self.servers[number as usize - 1]
    }

    /// When the deadline of their closed server passed.
    pub(super) fn gone_since(&self, who: Who) -> Option<Time> {
        self.server(who.server?).gone
    }

    fn hosting(&self) -> Option<Hosting> {
        self.model.people.places.first().map(|place| place.hosting)
    }

    fn open_servers(&self) -> Vec<u32> {
        (1..=self.servers.len() as u32).filter(|number| self.server(*number).closed.is_none()).collect()
    }

    fn shape(&self) -> Vec<(Time, i128)> {
        self.model.people.users.iter().flat_map(|users| &users.shape).map(|(at, users)| (*at, users.0.into())).collect()
    }

    fn users_wanted(&self, at: Time) -> usize {
        let shape = self.shape();
        let millionths = match (shape.iter().rfind(|point| point.0 <= at), shape.iter().find(|point| point.0 > at)) {
            (Some((from, first)), Some((until, last))) => {
                first + ((last - first) * i128::from((at - *from).0)).div_euclid((*until - *from).0.into())
            }
            (Some((_, users)), None) | (None, Some((_, users))) => *users,
            (None, None) => 0,
        };
        (millionths / 1_000_000) as usize
    }

    pub(super) fn populate(&mut self) {
        let users: Vec<u32> = (0..self.users_wanted(Time::ZERO)).map(|_| self.add_user(true)).collect();
        let crowds: Vec<Vec<u32>> = match self.hosting() {
            Some(Hosting::Fleet(count)) => (0..count)
                .map(|turn| users.iter().copied().filter(|user| (user - 1) % count == turn).collect())
                .collect(),
            Some(Hosting::OnDemand { capacity, .. }) => users.chunks(capacity as usize).map(<[u32]>::to_vec).collect(),
            None => {
                users.iter().for_each(|user| self.seat(*user, None, true));
                Vec::new()
            }
        };
        for crowd in crowds {
            let server = self.open_server(true);
            crowd.iter().for_each(|user| self.seat(*user, Some(server), true));
            self.server_mut(server).headcount = vec![(Time::ZERO, crowd.len() as u32)];
        }
        let mut clients = 1..;
        for (group, spec) in self.model.people.clients.iter().enumerate() {
            for client in clients.by_ref().take(spec.count as usize) {
                let kind = Owners::Clients(quotasim_engine::model::ClientGroupId::from_index(group));
                self.appear(kind, Who { client: Some(client), ..Who::default() }, true);
            }
        }
        self.headcount = vec![(Time::ZERO, users.len() as u32)];
        (0..self.readings.len()).for_each(|limit| self.take_reading(limit));
        self.schedule(Time::at(self.model.warmup), Turn::Readings, |world| {
            world.people_counts = Default::default();
            world.people_counts.users_seen = world.present.len() as u64;
            world.note_peaks();
        });
        for incident in &self.model.incidents {
            if let IncidentKind::Restart { share, over, .. } = incident.kind {
                self.schedule(incident.at, Turn::Incidents, move |world| world.restart(share, over));
            }
        }
        self.follow_shape();
    }

    fn take_reading(&mut self, limit: usize) {
        if let Some(lag) = self.model.service.limits[limit].users_lag {
            self.readings[limit].push((self.now, self.present.len() as u32));
            self.schedule(self.now + lag, Turn::Readings, move |world| world.take_reading(limit));
        }
    }

    fn note_peaks(&mut self) {
        let (users, servers) = (self.present.len() as u32, self.open_servers().len() as u32);
        self.people_counts.peak_users = self.people_counts.peak_users.max(users);
        self.people_counts.peak_servers = self.people_counts.peak_servers.max(servers);
    }

    fn add_user(&mut self, was_there: bool) -> u32 {
        self.users.push(User { joined: self.now, owner: None });
        let number = self.users.len() as u32;
        self.present.push(number);
        self.headcount.push((self.now, self.present.len() as u32));
        self.people_counts.users_seen += 1;
        if let Some(session) = self.model.people.users.as_ref().and_then(|users| users.session) {
            let luck = &mut self.people_luck.session;
            let mut left = session.draw(luck);
            if was_there {
                // A session that is under way is likelier to be a long one: for an exponential, the sum of two.
                assert!(matches!(session, Varying::Fixed(_) | Varying::Exponential(_)));
                let length = if session == Varying::Fixed(left) { left } else { left + session.draw(luck) };
                left = Span(length.0 - Span::from_f64(length.to_f64() * luck.random::<f64>()).0);
            }
            self.schedule(self.now + left.max(Span(1)), Turn::Leaves, move |world| world.leave_game(number));
        }
        number
    }

    fn follow_shape(&mut self) {
        let wanted = self.users_wanted(self.now);
        while self.present.len() > wanted {
            let leaver = self.present[pick(self.people_luck.leaver.next_u64(), self.present.len())];
            self.leave_game(leaver);
        }
        self.ask_for_users();
        // Between two points the shape goes one way only.
        let mut later = self.shape().into_iter().map(|point| point.0).filter(|at| *at > self.now);
        if let Some(next) = later.find_map(|point| first_moment(self.now, point, |at| self.users_wanted(at) != wanted))
        {
            self.schedule(next, Turn::ShapeFalls, Self::follow_shape);
        }
    }

    fn ask_for_users(&mut self) {
        self.schedule(self.now, Turn::Joins, |world| {
            while world.present.len() < world.users_wanted(world.now) {
                let user = world.add_user(false);
                world.join(user);
            }
            world.note_peaks();
        });
    }

    fn leave_game(&mut self, user: u32) {
        let Some(position) = self.present.iter().position(|present| *present == user) else { return };
        self.present.swap_remove(position);
        self.headcount.push((self.now, self.present.len() as u32));
        self.unseat(user);
        self.ask_for_users();
    }

    fn join(&mut self, user: u32) {
        let open = self.open_servers().into_iter().map(|number| (self.server(number).users.len() as u64, number));
        let server = match self.hosting() {
            None => return self.seat(user, None, false),
            Some(Hosting::Fleet(_)) => open.min(),
            Some(Hosting::OnDemand { capacity, fill_time }) => {
                let has_room = |(users, number): &(u64, u32)| {
                    let seat_opens = Span(fill_time.0 * users / u64::from(capacity - 1).max(1));
                    let opened = self.server(*number).opened;
                    *users < capacity.into() && opened.is_none_or(|opened| opened + seat_opens <= self.now)
                };
                open.filter(has_room).rev().max_by_key(|(users, _)| *users)
            }
        };
        let server = server.map_or_else(|| self.open_server(false), |(_, number)| number);
        self.seat(user, Some(server), false);
    }

    fn seat(&mut self, user: u32, server: Option<u32>, was_there: bool) {
        let owner = self.appear(Owners::Users, Who { user: Some(user), server, client: None }, was_there);
        self.users[user as usize - 1].owner = Some(owner);
        let now = self.now;
        if let Some(server) = server.map(|number| self.server_mut(number)) {
            server.users.push(user);
            server.headcount.push((now, server.users.len() as u32));
        }
    }

    fn unseat(&mut self, user: u32) {
        let Some(owner) = self.users[user as usize - 1].owner.take() else { return };
        self.depart(owner);
        let (Some(number), now) = (self.owners[owner].who.server, self.now) else { return };
        let is_on_demand = matches!(self.hosting(), Some(Hosting::OnDemand { .. }));
        let server = self.server_mut(number);
        server.users.retain(|other| *other != user);
        server.headcount.push((now, server.users.len() as u32));
        if is_on_demand && server.users.is_empty() && server.closed.is_none() {
            self.close_server(number);
        }
    }

    fn open_server(&mut self, was_there: bool) -> u32 {
        let number = self.servers.len() as u32 + 1;
        let owner = self.appear(Owners::Servers, Who { server: Some(number), ..Who::default() }, was_there);
        self.servers.push(Server {
            opened: (!was_there).then_some(self.now),
            has_been_running: was_there && matches!(self.hosting(), Some(Hosting::OnDemand { .. })),
            headcount: vec![(self.now, 0)],
            owner,
            ..Server::default()
        });
        self.note_peaks();
        number
    }

    fn close_server(&mut self, number: u32) {
        self.server_mut(number).closed = Some(self.now);
        for user in self.server(number).users.clone() {
            self.unseat(user);
            self.schedule(self.now + self.model.people.rejoin, Turn::Joins, move |world| {
                if world.present.contains(&user) {
                    world.join(user);
                }
            });
        }
        self.depart(self.server(number).owner);
        self.lift_buckets_of(number);
        self.schedule(self.now + self.model.people.close_deadline, Turn::Deadlines, move |world| {
            world.server_mut(number).gone = Some(world.now);
            world.abandon(number);
        });
    }

    fn restart(&mut self, share: Share, over: Span) {
        let mut chosen = self.open_servers();
        let count = ((chosen.len() as f64 * share.0).round() as usize).max(1);
        if count < chosen.len() || over > Span::ZERO {
            chosen.shuffle(&mut self.people_luck.restart);
        }
        for (turn, server) in chosen.into_iter().take(count).enumerate() {
            self.schedule(self.now + Span(over.0 * turn as u64 / count as u64), Turn::Incidents, move |world| {
                if world.server(server).closed.is_none() {
                    world.close_server(server);
                    if let Some(Hosting::Fleet(_)) = world.hosting() {
                        world.open_server(false);
                    }
                }
            });
        }
    }
}
