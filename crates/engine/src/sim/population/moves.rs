//! Users who move to another server or come back, and servers that notice late that a user has left.

use rustc_hash::FxHashMap;

use super::users::User;
use super::{Change, Listener, Population};
use crate::model::Sometimes;
use crate::random::{Generator, happens};
use crate::sim::clock::{Clock, PopulationEvent, Stage};
use crate::sim::ids::{OwnerSlot, ServerSlot, UserSlot};
use crate::units::{Span, Time};

/// A user's owner on a server that has not noticed that the user has left.
struct Remnant {
    owner: OwnerSlot,
    server: ServerSlot,
}

#[derive(Default)]
pub(super) struct Disconnected(FxHashMap<UserSlot, Vec<Remnant>>);

impl Disconnected {
    fn of(&self, user: UserSlot) -> &[Remnant] {
        self.0.get(&user).map_or(&[], Vec::as_slice)
    }

    pub(super) fn on(&self, user: UserSlot, server: ServerSlot) -> Option<OwnerSlot> {
        self.of(user).iter().find(|remnant| remnant.server == server).map(|remnant| remnant.owner)
    }

    pub(super) fn remove(&mut self, user: UserSlot, owner: OwnerSlot) {
        self.0.entry(user).or_default().retain(|remnant| remnant.owner != owner);
        if self.of(user).is_empty() {
            self.0.remove(&user);
        }
    }
}

/// The time after which it happens, if it does.
fn draw(sometimes: Option<Sometimes>, rng: &mut Generator) -> Option<Span> {
    let Sometimes { share, after } = sometimes?;
    happens(share, rng).then(|| after.draw(rng))
}

impl<'m> Population<'m> {
    /// The user's stay or its round is over.
    pub(super) fn move_on(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        let Some(place) = self.draw_next_place(self.users.slab[slot].place) else { return self.end_session(run, slot) };
        self.users.slab[slot].place = place;
        self.disconnect(run, slot);
        self.transfer(run, slot, self.people.rejoin);
    }

    /// The user leaves the game by itself, and may come back.
    pub(super) fn end_session(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        let Some(users) = &self.people.users else { return };
        let Some(away) = draw(users.come_back, &mut self.rngs.come_back) else { return self.leave_game(run, slot) };
        let place = self.draw_first_place();
        let user = &mut self.users.slab[slot];
        (user.place, user.returns) = (place, user.returns.wrapping_add(1));
        self.disconnect(run, slot);
        self.transfer(run, slot, away);
        if let Some(session) = users.session {
            let session = session.draw(&mut self.rngs.session);
            self.end_session_after(run.clock(), slot, away + session);
        }
    }

    /// Takes a user off its server, to join a server of its place after `transit`.
    pub(super) fn transfer(&mut self, run: &mut impl Listener<'m>, slot: UserSlot, transit: Span) {
        self.end_visit(run, slot);
        let User { number, returns, .. } = self.users.slab[slot];
        run.clock().schedule_after(transit, Stage::Join, PopulationEvent::Arrive(slot, number, returns));
    }

    /// In a late leave, parts the user from its owner, which keeps its seat and its triggers.
    fn disconnect(&mut self, run: &mut impl Listener<'m>, slot: UserSlot) {
        let late_leave = self.people.users.as_ref().and_then(|users| users.late_leave);
        let Some(owner) = self.users.slab[slot].owner().filter(|_| late_leave.is_some()) else { return };
        let server = self.owners[owner].server;
        if server != ServerSlot::NONE
            && self.servers.is_open(server, self.server(server).number)
            && let Some(late) = draw(late_leave, &mut self.rngs.late_leave)
        {
            self.users.slab[slot].take_owner();
            self.users.disconnected.0.entry(slot).or_default().push(Remnant { owner, server });
            let noticed = run.clock().now() + late;
            self.notice_at(run.clock(), owner, noticed);
            run.announce(self, Change::UserDisconnected(owner));
        }
    }

    fn notice_at(&self, clock: &mut Clock, owner: OwnerSlot, at: Time) {
        clock.schedule(at, Stage::Leave, PopulationEvent::LateLeave(owner, self.owners[owner].serial));
    }

    /// The other servers that still hold this owner's user notice its leave.
    pub(in crate::sim) fn hand_over_now(&self, clock: &mut Clock, asker: OwnerSlot) {
        for remnant in
            self.users.disconnected.of(self.owners[asker].user).iter().filter(|remnant| remnant.owner != asker)
        {
            self.notice_at(clock, remnant.owner, clock.now());
        }
    }

    /// Whether an owner stands for a user who has left its server. The server then notices that, if it has not yet.
    pub(in crate::sim) fn hand_over(&self, clock: &mut Clock, owner: OwnerSlot) -> bool {
        let user = self.owners[owner].user;
        let is_remnant = self.users.disconnected.of(user).iter().any(|remnant| remnant.owner == owner);
        if is_remnant {
            self.notice_at(clock, owner, clock.now());
        }
        is_remnant || (user != UserSlot::NONE && !self.owners[owner].is_present())
    }

    /// Whether a present owner's user is still on that server.
    pub(super) fn is_connected(&self, owner: OwnerSlot) -> bool {
        self.user(self.owners[owner].user).owner() == Some(owner)
    }

    pub(super) fn notice_leave(&mut self, run: &mut impl Listener<'m>, owner: OwnerSlot) {
        self.users.disconnected.remove(self.owners[owner].user, owner);
        let server = self.unseat(run, owner);
        self.recount(run, server);
    }
}
