//! Users as they come and go: along the shape, by session, and from place to place.

use quotasim_engine::model::{GroupId, Owners, PlaceId};
use quotasim_engine::random::{Generator, happens, pick};
use quotasim_engine::{Share, Span, Time};
use rand::{Rng, RngExt};

use super::{Past, Turn, Who, World, first_moment};

#[derive(Clone, Debug, Default)]
pub(super) struct User {
    pub(super) joined: Time,
    /// Its group, or the kind of its home.
    pub(super) group: GroupId,
    /// Its team of each kind, which it keeps for the actions that outlast it.
    pub(super) teams: Vec<u32>,
    /// `None` between servers, and after leaving.
    pub(super) owner: Option<usize>,
    returns: u32,
}

/// The position of one of the shares. A choice of one takes no draw.
pub(super) fn draw_share(shares: Vec<Share>, rngs: &mut Generator) -> usize {
    if shares.len() < 2 {
        return 0;
    }
    let draw = rngs.random::<f64>();
    let is_covered = |last: &usize| draw < shares[..=*last].iter().map(|share| share.0).sum();
    (0..shares.len()).find(is_covered).unwrap()
}

impl World<'_> {
    pub(super) fn user(&self, number: u32) -> &User {
        &self.users[number as usize - 1]
    }

    pub(super) fn user_mut(&mut self, number: u32) -> &mut User {
        &mut self.users[number as usize - 1]
    }

    pub(super) fn shape(&self) -> Vec<(Time, i128)> {
        self.model.people.users.iter().flat_map(|users| &users.shape).map(|(at, users)| (*at, users.0.into())).collect()
    }

    pub(super) fn users_wanted(&self, at: Time) -> usize {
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

    pub(super) fn draw_first_place(&mut self) -> PlaceId {
        let shares = self.model.people.places.iter().map(|place| place.share).collect();
        PlaceId::from_index(draw_share(shares, &mut self.people_rngs.place))
    }

    /// `None` if users leave the game from there.
    pub(super) fn draw_next_place(&mut self, from: PlaceId) -> Option<PlaceId> {
        let (places, shares): (Vec<_>, _) = self.model.people.places[from.index()].next.iter().copied().unzip();
        places.get(draw_share(shares, &mut self.people_rngs.place)).copied()
    }

    pub(super) fn add_user(&mut self, group: GroupId) -> u32 {
        self.users.push(User { joined: self.now, group, ..User::default() });
        let number = self.users.len() as u32;
        self.present.push(number);
        self.headcount.push((self.now, self.present.len() as u32));
        self.people_counts.users_seen += 1;
        number
    }

    /// Adds a user of a random group, who stays for `session`.
    pub(super) fn add_player(&mut self, session: Option<Span>) -> u32 {
        let shares = self.model.people.users.iter().flat_map(|users| &users.groups).map(|group| group.share).collect();
        let group = GroupId::from_index(draw_share(shares, &mut self.people_rngs.group));
        let user = self.add_user(group);
        session.into_iter().for_each(|session| self.end_session_after(user, session));
        user
    }

    fn end_session_after(&mut self, user: u32, wait: Span) {
        let returns = self.user(user).returns;
        self.schedule(self.now + wait.max(Span(1)), Turn::Leaves, move |world| {
            if world.is_in_session(user, returns) {
                world.end_session(user);
            }
        });
    }

    fn is_in_session(&self, user: u32, returns: u32) -> bool {
        self.present.contains(&user) && self.user(user).returns == returns
    }

    fn end_session(&mut self, user: u32) {
        let users = self.model.people.users.as_ref().unwrap();
        let Some(come_back) = users.come_back.filter(|it| happens(it.share, &mut self.people_rngs.come_back)) else {
            return self.leave_game(user);
        };
        let (away, place) = (come_back.after.draw(&mut self.people_rngs.come_back), self.draw_first_place());
        self.user_mut(user).returns += 1;
        self.maybe_slip_away(user);
        self.travel(user, place, away);
        if let Some(session) = users.session {
            let session = session.draw(&mut self.people_rngs.session);
            self.end_session_after(user, away + session);
        }
    }

    /// In a late leave, the user's owner stays on the server without the user.
    fn maybe_slip_away(&mut self, user: u32) {
        let Some(owner) = self.user(user).owner else { return };
        if self.owners[owner].who.server.is_some_and(|server| self.server(server).closed.is_none())
            && let Some(late) = self.model.people.users.as_ref().unwrap().late_leave
            && happens(late.share, &mut self.people_rngs.late_leave)
        {
            self.user_mut(user).owner = None;
            let noticed = self.now + late.after.draw(&mut self.people_rngs.late_leave);
            self.notice_leave(owner, noticed);
        }
    }

    pub(super) fn notice_leave(&mut self, owner: usize, at: Time) {
        self.schedule(at, Turn::Leaves, move |world| {
            if world.owners[owner].is_present {
                world.end_visit(owner);
            }
        });
    }

    pub(super) fn follow_shape(&mut self) {
        let wanted = self.users_wanted(self.now);
        while self.present.len() > wanted {
            let leaver = self.present[pick(self.people_rngs.leaver.next_u64(), self.present.len())];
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
                let session = world.model.people.users.as_ref().and_then(|users| users.session);
                let session = session.map(|session| session.draw(&mut world.people_rngs.session));
                let user = world.add_player(session);
                world.join_teams(user);
                let place = world.draw_first_place();
                world.join(user, place);
            }
            world.note_peaks();
        });
    }

    fn leave_game(&mut self, user: u32) {
        let Some(position) = self.present.iter().position(|present| *present == user) else { return };
        self.present.swap_remove(position);
        self.headcount.push((self.now, self.present.len() as u32));
        self.leave_teams(user);
        self.unseat(user);
        self.ask_for_users();
    }

    /// The user joins a server of the place after `transit`, unless it has left the game by then.
    pub(super) fn travel(&mut self, user: u32, to: PlaceId, transit: Span) {
        self.unseat(user);
        let returns = self.user(user).returns;
        self.schedule(self.now + transit, Turn::Joins, move |world| {
            if world.is_in_session(user, returns) {
                world.join(user, to);
            }
        });
    }

    /// The user's stay or its round is over.
    pub(super) fn move_on(&mut self, user: u32, from: PlaceId) {
        match self.draw_next_place(from) {
            Some(next) => {
                self.maybe_slip_away(user);
                self.travel(user, next, self.model.people.rejoin);
            }
            None => self.end_session(user),
        }
    }

    fn join(&mut self, user: u32, place: PlaceId) {
        let Some(spec) = self.model.people.places.get(place.index()) else {
            return self.seat(user, None, None, Past::None);
        };
        let server = self.server_for_newcomer(place);
        if let Some(&earlier) = self.server(server).visits.get(&user) {
            self.depart(earlier);
            self.free_seat(server, user);
        }
        let stay = spec.stay.map(|stay| stay.draw(&mut self.people_rngs.place));
        self.seat(user, Some(server), stay, Past::None);
    }

    pub(super) fn seat(&mut self, user: u32, server: Option<u32>, stay: Option<Span>, past: Past) {
        server.into_iter().for_each(|server| self.admit(server, user));
        let owner = self.appear(Owners::Users, Who { user: Some(user), server, ..Who::default() }, past);
        self.user_mut(user).owner = Some(owner);
        server.into_iter().for_each(|server| _ = self.server_mut(server).visits.insert(user, owner));
        if let Some((stay, server)) = stay.zip(server) {
            self.schedule(self.now + stay.max(Span(1)), Turn::Leaves, move |world| {
                if world.user(user).owner == Some(owner) {
                    world.move_on(user, world.server(server).place);
                }
            });
        }
    }

    fn unseat(&mut self, user: u32) {
        self.user_mut(user).owner.take().into_iter().for_each(|owner| self.end_visit(owner));
    }

    pub(super) fn end_visit(&mut self, owner: usize) {
        self.depart(owner);
        if let Who { server: Some(server), user: Some(user), .. } = self.owners[owner].who {
            self.free_seat(server, user);
            self.close_if_empty(server);
        }
    }
}
