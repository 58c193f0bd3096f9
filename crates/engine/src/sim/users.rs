//! Users who come and go: along the shape, by session, and from server to server.

use rand::Rng;

use super::Sim;
use super::event::{Event, Stage};
use super::owners::{Caller, Owner, OwnerSlot, Since};
use super::recorder::Affected;
use super::servers::ServerSlot;
use crate::compiled::OwnerKind;
use crate::limiter::{InitialState, RowOf};
use crate::model::{GroupId, PlaceId};
use crate::random::{pick, pick_by_share};
use crate::shape;
use crate::slab::{Slab, Slot, grown, slots};
use crate::units::{Span, Time};

slots! {
    /// A [`User`].
    UserSlot;
}

impl UserSlot {
    pub(super) const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct User {
    pub(super) number: u32,
    /// Its own presence, and its owners.
    pub(super) pins: u32,
    /// `None` on the way between servers.
    pub(super) owner: Option<OwnerSlot>,
    /// Its position among the concurrent users.
    position: u32,
    /// Its position among its server's users, or its home's number.
    pub(super) seat: u32,
    pub(super) joined: Time,
    pub(super) group: GroupId,
    /// Where it is, or is going.
    pub(super) place: PlaceId,
    pub(super) is_present: bool,
}

pub(super) struct Users {
    pub(super) slab: Slab<UserSlot, User>,
    /// The concurrent users, those between servers included.
    pub(super) present: Vec<UserSlot>,
    /// The counts in which each slot's user is among those who lost an action. Beside the slab, because every loss asks.
    pub(super) affected: Vec<Affected>,
    pub(super) numbered: u32,
    /// How many the shape asks for.
    pub(super) wanted: usize,
    is_fill_due: bool,
}

impl Users {
    pub(super) fn new() -> Self {
        let mut slab: Slab<UserSlot, User> = Slab::with_none();
        slab[UserSlot::NONE].pins = 1;
        // Slot 0, which is no user, is marked so that it is never counted.
        Self {
            slab,
            present: Vec::new(),
            affected: vec![Affected::NEVER_COUNTED],
            numbered: 0,
            wanted: 0,
            is_fill_due: false,
        }
    }

    fn is_here(&self, slot: UserSlot, number: u32) -> bool {
        self.slab[slot].number == number && self.slab[slot].is_present
    }
}

impl Sim<'_> {
    pub(super) fn add_user(&mut self, group: GroupId) -> UserSlot {
        self.users.numbered += 1;
        let slot = self.users.slab.insert(User {
            number: self.users.numbered,
            pins: 1,
            position: self.users.present.len() as u32,
            joined: self.now,
            group,
            is_present: true,
            ..User::default()
        });
        self.users.present.push(slot);
        *grown(&mut self.users.affected, slot.index()) = Affected::default();
        self.open_rows(RowOf::User, slot.0, InitialState { at: self.now, ..InitialState::default() });
        slot
    }

    pub(super) fn unpin_user(&mut self, slot: UserSlot) {
        self.users.slab[slot].pins -= 1;
        if self.users.slab[slot].pins == 0 {
            self.users.slab.free(slot);
        }
    }

    /// Adds a user of a random group, who stays for `session`.
    pub(super) fn add_player(&mut self, session: Option<Span>) -> UserSlot {
        let groups = self.model.people.users.as_ref().map_or(&[][..], |users| &users.groups);
        let group = pick_by_share(groups.iter().map(|group| group.share), &mut self.people_luck.group);
        let slot = self.add_user(GroupId::from_index(group));
        if let Some(session) = session {
            self.schedule(self.now + session.max(Span(1)), Stage::Leave, Event::SessionEnd(slot, self.users.numbered));
        }
        slot
    }

    pub(super) fn follow_shape(&mut self) {
        let Some(users) = &self.model.people.users else { return };
        let wanted = shape::users_at(&users.shape, self.now) as usize;
        self.users.wanted =
            if self.now < Time::at(self.model.duration) { wanted } else { wanted.min(self.users.wanted) };
        while self.users.present.len() > self.users.wanted {
            let leaver = pick(self.people_luck.leaver.next_u64(), self.users.present.len());
            self.leave_game(self.users.present[leaver]);
        }
        self.ask_for_fill();
        self.schedule(shape::next_change(&users.shape, self.now), Stage::ShapeFall, Event::FollowShape);
    }

    fn ask_for_fill(&mut self) {
        if self.users.present.len() < self.users.wanted && !std::mem::replace(&mut self.users.is_fill_due, true) {
            self.schedule(self.now, Stage::Join, Event::Fill);
        }
    }

    pub(super) fn fill(&mut self) {
        self.users.is_fill_due = false;
        let session = self.model.people.users.as_ref().and_then(|users| users.session);
        while self.users.present.len() < self.users.wanted {
            let session = session.map(|session| session.draw(&mut self.people_luck.session));
            let slot = self.add_player(session);
            self.teams.iter_mut().for_each(|team| team.seat(slot));
            self.users.slab[slot].place = self.draw_first_place();
            self.recorder.outcome.people.users_seen += 1;
            self.join(slot);
        }
        self.count_users(true);
    }

    pub(super) fn draw_first_place(&mut self) -> PlaceId {
        let shares = self.model.people.places.iter().map(|place| place.share);
        PlaceId::from_index(pick_by_share(shares, &mut self.people_luck.place))
    }

    /// `None` if users leave the game from there.
    pub(super) fn draw_next_place(&mut self, place: PlaceId) -> Option<PlaceId> {
        let next = &self.model.people.places[place.index()].next;
        next.get(pick_by_share(next.iter().map(|next| next.1), &mut self.people_luck.place)).map(|next| next.0)
    }

    pub(super) fn arrive(&mut self, slot: UserSlot, number: u32) {
        if self.users.is_here(slot, number) {
            self.join(slot);
        }
    }

    fn join(&mut self, slot: UserSlot) {
        let place = self.users.slab[slot].place;
        let Some(spec) = self.model.people.places.get(place.index()) else {
            return self.begin_visit(slot, ServerSlot::NONE, Since::Now, None);
        };
        let server = self.server_with_room(place);
        let stay = spec.stay.map(|stay| stay.draw(&mut self.people_luck.place));
        self.begin_visit(slot, server, Since::Now, stay);
        self.recount_server(server);
    }

    /// Puts a user on a server, which must then be recounted.
    pub(super) fn begin_visit(&mut self, slot: UserSlot, server: ServerSlot, since: Since, stay: Option<Span>) {
        let user = self.users.slab[slot];
        let caller = match server {
            ServerSlot::NONE => Caller::user(user.number),
            _ => Caller::server(self.servers.slab[server].number),
        };
        let segment = user.place.0 as u8;
        let owner = self
            .add_owner(Owner { server, user: slot, caller, kind: OwnerKind::User, segment, ..Owner::default() }, since);
        self.users.slab[slot].owner = Some(owner);
        if server != ServerSlot::NONE {
            let members = &mut self.servers.slab[server].members;
            self.users.slab[slot].seat = members.len() as u32;
            members.push(owner);
        }
        if let Some(stay) = stay {
            self.schedule(self.now + stay.max(Span(1)), Stage::Leave, Event::MoveOn(owner, self.owners[owner].serial));
        }
        self.enrol(owner, since);
    }

    fn end_visit(&mut self, slot: UserSlot) {
        let Some(owner) = self.users.slab[slot].owner.take() else { return };
        let server = self.owners[owner].server;
        self.dismiss(owner);
        if server != ServerSlot::NONE {
            let (members, seat) = (&mut self.servers.slab[server].members, self.users.slab[slot].seat);
            members.swap_remove(seat as usize);
            if let Some(&moved) = members.get(seat as usize) {
                self.users.slab[self.owners[moved].user].seat = seat;
            }
            self.recount_server(server);
        }
    }

    pub(super) fn end_session(&mut self, slot: UserSlot, number: u32) {
        if self.users.is_here(slot, number) {
            self.leave_game(slot);
        }
    }

    fn leave_game(&mut self, slot: UserSlot) {
        self.end_visit(slot);
        let position = self.users.slab[slot].position;
        self.users.present.swap_remove(position as usize);
        if let Some(&moved) = self.users.present.get(position as usize) {
            self.users.slab[moved].position = position;
        }
        self.users.slab[slot].is_present = false;
        self.teams.iter_mut().for_each(|team| team.unseat(slot));
        self.unpin_user(slot);
        self.count_users(false);
        self.ask_for_fill();
    }

    pub(super) fn end_stay(&mut self, owner: OwnerSlot, serial: u32) {
        if self.owners[owner].serial == serial {
            self.move_on(self.owners[owner].user);
        }
    }

    pub(super) fn move_on(&mut self, slot: UserSlot) {
        match self.draw_next_place(self.users.slab[slot].place) {
            Some(place) => {
                self.users.slab[slot].place = place;
                self.send_on(slot, self.model.people.rejoin);
            }
            None => self.leave_game(slot),
        }
    }

    pub(super) fn kick(&mut self, owner: OwnerSlot, serial: u32) {
        if self.owners[owner].serial == serial {
            // A join that is lost at once would otherwise kick without time moving.
            self.send_on(self.owners[owner].user, self.model.people.rejoin.max(Span::FRAME));
        }
    }

    /// Takes a user off its server, to join one of its place after `transit`.
    pub(super) fn send_on(&mut self, slot: UserSlot, transit: Span) {
        self.end_visit(slot);
        self.schedule(self.now + transit, Stage::Join, Event::Arrive(slot, self.users.slab[slot].number));
    }
}
