//! Users who come and go: along the shape, by session, and from server to server.

use rand::Rng;

use super::moves::Disconnected;
use super::{Caller, Change, Listener, Owner, Population, Since};
use crate::model::{GroupId, PlaceId};
use crate::random::{Generator, pick, pick_by_share};
use crate::shape;
use crate::sim::clock::{Clock, PopulationEvent, Stage};
use crate::sim::ids::{OwnerSlot, RefCount, ServerSlot, UserSlot};
use crate::slab::Slab;
use crate::units::{Span, Time};

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(in crate::sim) struct User {
    pub(in crate::sim) number: u32,
    pub(in crate::sim) joined: Time,
    pub(in crate::sim) group: GroupId,
    /// Held by its own presence, and by its owners.
    pub(super) references: RefCount,
    /// Only if `has_owner`. An `Option` would make the record larger than half a cache line.
    owner: OwnerSlot,
    has_owner: bool,
    /// Its position among the concurrent users.
    position: u32,
    /// How often it has come back, which tells its sessions apart.
    pub(super) returns: u16,
    /// Where it is, or is going.
    pub(super) place: PlaceId,
    pub(super) is_present: bool,
}

impl User {
    /// `None` on the way between servers.
    #[inline]
    pub(super) fn owner(&self) -> Option<OwnerSlot> {
        self.has_owner.then_some(self.owner)
    }

    pub(super) fn set_owner(&mut self, owner: OwnerSlot) {
        (self.owner, self.has_owner) = (owner, true);
    }

    pub(super) fn take_owner(&mut self) -> Option<OwnerSlot> {
        std::mem::take(&mut self.has_owner).then_some(self.owner)
    }
}

pub(super) struct Users {
    pub(super) slab: Slab<UserSlot, User>,
    /// The concurrent users, including those between servers.
    pub(super) present: Vec<UserSlot>,
    pub(super) last_number: u32,
    /// How many the shape asks for.
    pub(super) wanted: usize,
    is_fill_due: bool,
    pub(super) disconnected: Disconnected,
}

impl Users {
    pub(super) fn new() -> Self {
        let mut slab: Slab<UserSlot, User> = Slab::with_none();
        slab[UserSlot::NONE].references = RefCount::ONE;
        Self {
            slab,
            present: Vec::new(),
            last_number: 0,
            wanted: 0,
            is_fill_due: false,
            disconnected: Disconnected::default(),
        }
    }

    pub(super) fn is_in_session(&self, slot: UserSlot, number: u32, returns: u16) -> bool {
        let user = &self.slab[slot];
        user.number == number && user.returns == returns && user.is_present
    }

    pub(super) fn release(&mut self, slot: UserSlot) {
        if self.slab[slot].references.release() {
            self.slab.free(slot);
        }
    }
}

impl<'m> Population<'m> {
    #[inline]
    pub(in crate::sim) fn user(&self, slot: UserSlot) -> &User {
        &self.users.slab[slot]
    }

    /// Whether the user with this number still has its slot, which it may after leaving.
    pub(in crate::sim) fn knows_user(&self, slot: UserSlot, number: u32) -> bool {
        self.users.slab[slot].number == number && !self.users.slab[slot].references.is_zero()
    }

    /// `None` between servers.
    pub(in crate::sim) fn visit_of(&self, slot: UserSlot) -> Option<OwnerSlot> {
        self.users.slab[slot].owner()
    }

    pub(in crate::sim) fn concurrent_users(&self) -> u32 {
        self.users.present.len() as u32
    }

    pub(in crate::sim) fn wanted_users(&self) -> usize {
        self.users.wanted
    }

    /// The number of a random other user on an owner's server, or its own if there is none.
    pub(in crate::sim) fn pick_peer(&self, owner: &Owner, rng: &mut Generator) -> u32 {
        let (user, members) = (self.user(owner.user), &self.servers.slab[owner.server].members);
        // By where the user is now: it may have left the owner's server and joined it again.
        let is_among = owner.server != ServerSlot::NONE
            && (user.owner().is_some_and(|visit| self.owners[visit].server == owner.server)
                || self.users.disconnected.on(owner.user, owner.server).is_some());
        pick_another(user.number, is_among, members.len(), |at| self.user(self.owners[members[at]].user).number, rng)
    }

    /// The same among all concurrent users.
    pub(in crate::sim) fn pick_other(&self, owner: &Owner, rng: &mut Generator) -> u32 {
        let (user, present) = (self.user(owner.user), &self.users.present);
        pick_another(user.number, user.is_present, present.len(), |at| self.user(present[at]).number, rng)
    }

    pub(super) fn add_user(&mut self, run: &mut impl Listener<'m>, group: GroupId, since: Since) -> UserSlot {
        self.users.last_number += 1;
        let (number, position, joined) = (self.users.last_number, self.concurrent_users(), run.clock().now());
        let user =
            User { number, references: RefCount::ONE, position, joined, group, is_present: true, ..User::default() };
        let slot = self.users.slab.insert(user);
        self.users.present.push(slot);
        run.announce(self, Change::UserAdded(slot, since));
        slot
    }

    /// Adds a user of a random group, who stays for `session`.
    pub(super) fn add_player(&mut self, run: &mut impl Listener<'m>, session: Option<Span>, since: Since) -> UserSlot {
        let groups = self.people.users.as_ref().map_or(&[][..], |users| &users.groups);
        let group = pick_by_share(groups.iter().map(|group| group.share), &mut self.rngs.group);
        let slot = self.add_user(run, GroupId::from_index(group), since);
        session.into_iter().for_each(|session| self.end_session_after(run.clock(), slot, session));
        slot
    }

    pub(super) fn end_session_after(&self, clock: &mut Clock, slot: UserSlot, wait: Span) {
        let User { number, returns, .. } = self.users.slab[slot];
        clock.schedule_after(wait.max(Span(1)), Stage::Leave, PopulationEvent::SessionEnd(slot, number, returns));
    }

    pub(super) fn follow_shape(&mut self, run: &mut impl Listener<'m>) {
        let (Some(users), now) = (&self.people.users, run.clock().now()) else { return };
        let wanted = shape::users_at(&users.shape, now) as usize;
        self.users.wanted = if now < self.end { wanted } else { wanted.min(self.users.wanted) };
        while self.users.present.len() > self.users.wanted {
            let leaver = pick(self.rngs.leaver.next_u64(), self.users.present.len());
            self.leave_game(run, self.users.present[leaver]);
        }
        self.ask_for_fill(run.clock());
        run.clock().schedule(shape::next_change(&users.shape, now), Stage::ShapeFall, PopulationEvent::FollowShape);
    }

    fn ask_for_fill(&mut self, clock: &mut Clock) {
        if self.users.present.len() < self.users.wanted && !std::mem::replace(&mut self.users.is_fill_due, true) {
            clock.schedule_after(Span::ZERO, Stage::Join, PopulationEvent::Fill);
        }
    }

    pub(super) fn fill(&mut self, run: &mut impl Listener<'m>) {
        self.users.is_fill_due = false;
        let session = self.people.users.as_ref().and_then(|users| users.session);
        while self.users.present.len() < self.users.wanted {
            let session = session.map(|session| session.draw(&mut self.rngs.session));
            let slot = self.add_player(run, session, Since::Now);
            self.teams.iter_mut().for_each(|team| team.seat(slot));
            self.users.slab[slot].place = self.draw_first_place();
            self.join(run, slot);
        }
        run.announce(self, Change::UserCount { has_risen: true });
    }

    pub(super) fn draw_first_place(&mut self) -> PlaceId {
        PlaceId::from_index(pick_by_share(self.people.places.iter().map(|place| place.share), &mut self.rngs.place))
    }

    /// `None` if users leave the game from there.
    pub(super) fn draw_next_place(&mut self, place: PlaceId) -> Option<PlaceId> {
        let next = &self.people.places[place.index()].next;
        next.get(pick_by_share(next.iter().map(|next| next.1), &mut self.rngs.place)).map(|next| next.0)
    }

    pub(super) fn join(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        let place = self.users.slab[slot].place;
        let Some(spec) = self.people.places.get(place.index()) else {
            return self.begin_visit(run, slot, ServerSlot::NONE, Since::Now, None);
        };
        let server = self.server_with_room(run, place);
        // A server that the user joins again learns from that of the earlier leave.
        if let Some(earlier) = self.users.disconnected.on(slot, server) {
            self.users.disconnected.remove(slot, earlier);
            self.unseat(run, earlier);
        }
        let stay = spec.stay.map(|stay| stay.draw(&mut self.rngs.place));
        self.begin_visit(run, slot, server, Since::Now, stay);
        self.recount(run, server);
    }

    /// Puts a user on a server, which must then be recounted.
    pub(super) fn begin_visit(
        &mut self,
        run: &mut impl Listener<'m>,
        user: UserSlot,
        server: ServerSlot,
        since: Since,
        stay: Option<Span>,
    ) {
        let User { number, place, .. } = self.users.slab[user];
        let caller = if server == ServerSlot::NONE { Caller::user(number) } else { self.server_caller(server) };
        let owner =
            self.add_owner(run, Owner { server, user, caller, segment: place.0 as u8, ..Owner::default() }, since);
        self.users.slab[user].set_owner(owner);
        if server != ServerSlot::NONE {
            self.servers.seat(server, owner);
        }
        if let Some(stay) = stay {
            let move_on = PopulationEvent::MoveOn(owner, self.owners[owner].serial);
            run.clock().schedule_after(stay.max(Span(1)), Stage::Leave, move_on);
        }
        run.announce(self, Change::OwnerReady(owner, since));
    }

    pub(super) fn end_visit(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        let Some(owner) = self.users.slab[slot].take_owner() else { return };
        let server = self.unseat(run, owner);
        if server != ServerSlot::NONE {
            self.recount(run, server);
        }
    }

    /// Takes a user's owner off its server, which must then be recounted.
    pub(super) fn unseat(&mut self, run: &mut impl Listener<'m>, owner: OwnerSlot) -> ServerSlot {
        let server = self.owners[owner].server;
        self.remove_owner(run, owner);
        if server != ServerSlot::NONE {
            self.servers.unseat(server, owner);
        }
        server
    }

    pub(super) fn leave_game(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        self.end_visit(run, slot);
        let position = self.users.slab[slot].position;
        self.users.present.swap_remove(position as usize);
        if let Some(&moved) = self.users.present.get(position as usize) {
            self.users.slab[moved].position = position;
        }
        self.users.slab[slot].is_present = false;
        self.teams.iter_mut().for_each(|team| team.unseat(slot));
        self.users.release(slot);
        run.announce(self, Change::UserCount { has_risen: false });
        self.ask_for_fill(run.clock());
    }
}

/// Picks uniformly among the other users of `count`, whose numbers `number` gives by position.
fn pick_another(own: u32, is_among: bool, count: usize, number: impl Fn(usize) -> u32, rng: &mut Generator) -> u32 {
    let others = count - usize::from(is_among);
    if others == 0 {
        return own;
    }
    let drawn = number(pick(rng.next_u64(), others));
    if drawn == own { number(count - 1) } else { drawn }
}
