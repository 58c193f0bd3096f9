//! Who is where at 0s: as if the game had been running at this size for a long time.

use rand::RngExt;

use super::{Listener, Population, Since};
use crate::model::{Hosting, Model, Place, PlaceId};
use crate::shape;
use crate::sim::clock::{PopulationEvent, Stage};
use crate::sim::ids::{ServerSlot, UserSlot};
use crate::units::{Quantity, Span, Time};
use crate::varying::Varying;

/// Where a user is has stopped depending on where it began after about this many tours of all places.
const TOURS_TO_FORGET: f64 = 8.0;
/// Bounds the work for stays that are tiny beside the session, and for games that nearly everyone leaves early.
const MOST_MOVES: u32 = 4096;

const ENDLESS: Span = Span(u64::MAX);
/// Keeps one very short visit from standing for a crowd.
const LEAST_SHARE_OF_ROUND: f64 = 0.01;

/// Where a user is at 0s.
#[derive(Clone, Copy)]
struct Location {
    user: UserSlot,
    /// Since it joined its server.
    age: Span,
    /// [`ENDLESS`] if it has no stay.
    stay_left: Span,
    /// Of its round; [`ENDLESS`] outside one.
    lifetime: Span,
    /// How long it will have been in the round, as a part of a round's mean lifetime.
    share_of_round: f32,
    leaves_early: bool,
}

enum Found {
    In {
        place: PlaceId,
        age: Span,
        stay_left: Option<Span>,
        lifetime: Span,
    },
    /// On the way, for so much longer.
    Bound(PlaceId, Span),
}

impl<'m> Population<'m> {
    fn users_at_start(&self) -> usize {
        self.people.users.as_ref().map_or(0, |users| shape::users_at(&users.shape, Time::ZERO)) as usize
    }

    /// Sizes the large tables for the users at 0s and some turnover, and returns that size.
    pub(in crate::sim) fn reserve(&mut self) -> usize {
        let room = self.users_at_start() + self.users_at_start() / 3;
        self.users.slab.reserve(room);
        self.users.present.reserve(self.users_at_start());
        self.owners.reserve(room);
        room
    }

    pub(in crate::sim) fn start(&mut self, run: &mut impl Listener<'m>, model: &Model) {
        let (places, count) = (&self.people.places, self.users_at_start());
        let mut by_place = vec![Vec::new(); places.len().max(1)];
        by_place[0].reserve(count);
        for _ in 0..count {
            let (found, session_left) = self.draw_past();
            let user = self.add_player(run, session_left, Since::Always);
            match found {
                Found::In { place, age, stay_left, lifetime } => {
                    self.users.slab[user].place = place;
                    let left = stay_left.into_iter().chain(session_left).min().unwrap_or(ENDLESS);
                    let usual = places
                        .get(place.index())
                        .and_then(|place| place.lifetime)
                        .map_or(ENDLESS, |lifetime| lifetime.mean());
                    let share_of_round =
                        ((age + left).min(lifetime).to_f64() / usual.to_f64()).max(LEAST_SHARE_OF_ROUND) as f32;
                    let leaves_early = age + left < lifetime;
                    let stay_left = stay_left.unwrap_or(ENDLESS);
                    by_place[place.index()].push(Location {
                        user,
                        age,
                        stay_left,
                        lifetime,
                        share_of_round,
                        leaves_early,
                    });
                }
                Found::Bound(place, left) => {
                    self.users.slab[user].place = place;
                    run.clock().schedule_after(
                        left,
                        Stage::Join,
                        PopulationEvent::Arrive(user, self.users.last_number, 0),
                    );
                }
            }
        }
        for team in &mut self.teams {
            team.deal(&self.users.present, &mut self.rngs.team);
        }

        for (place, present) in by_place.into_iter().enumerate() {
            match places.get(place) {
                Some(spec) => self.host(run, PlaceId::from_index(place), spec, present),
                None => present.iter().for_each(|user| self.put(run, user, ServerSlot::NONE, None)),
            }
        }
        self.add_residents(run, model);
        if let Some(users) = &self.people.users {
            self.users.wanted = count;
            run.clock().schedule(
                shape::next_change(&users.shape, Time::ZERO),
                Stage::ShapeFall,
                PopulationEvent::FollowShape,
            );
        }
    }

    /// Where a user's past has brought it, and what is left of its session.
    fn draw_past(&mut self) -> (Found, Option<Span>) {
        let people = self.people;
        let session = people.users.as_ref().and_then(|users| users.session);
        let has_exit = people.places.iter().any(|place| mean_stay(place).is_some() && place.next.is_empty());
        let tour: f64 = people.places.iter().filter_map(mean_stay).map(|stay| (stay + people.rejoin).to_f64()).sum();
        let horizon = tour * TOURS_TO_FORGET;
        let mut moves_left = MOST_MOVES;
        loop {
            let length = session.map(|session| session.draw_length_biased(&mut self.rngs.session));
            let age = length.map(|length| Span::from_f64(length.to_f64() * self.rngs.session.random::<f64>()));
            let session_left = length.zip(age).map(|(length, age)| Span(length.0.saturating_sub(age.0)));
            let rng = &mut self.rngs.place;
            let walked = match age {
                _ if tour == 0.0 => age.unwrap_or_default(),
                Some(age) if has_exit || age.to_f64() < 3.0 * horizon => age,
                None if has_exit => Span::from_f64(horizon * rng.random::<f64>()),
                // Two draws, so that the ages spread evenly over a tour of any length.
                _ => Span::from_f64(horizon * (1.0 + rng.random::<f64>() + rng.random::<f64>())),
            };
            // A past in which the user left the game is drawn again.
            match self.retrace(walked, &mut moves_left) {
                // The part of a long session that was not retraced was spent in the place that nobody moves on from.
                Some(Found::In { place, age: here, stay_left: None, lifetime })
                    if people.places.get(place.index()).and_then(mean_stay).is_none() =>
                {
                    let skipped = Span(age.map_or(0, |age| age.0.saturating_sub(walked.0)));
                    return (Found::In { place, age: here + skipped, stay_left: None, lifetime }, session_left);
                }
                Some(found) => return (found, session_left),
                None => {}
            }
        }
    }

    /// Follows a user through the places for `age`.
    fn retrace(&mut self, age: Span, moves_left: &mut u32) -> Option<Found> {
        let people = self.people;
        let mut place = self.draw_first_place();
        let mut left = age.0;
        loop {
            let Some(spec) = people.places.get(place.index()) else {
                return Some(Found::In { place, age, stay_left: None, lifetime: ENDLESS });
            };
            let stay = spec.stay.map(|stay| stay.draw(&mut self.rngs.place));
            let lifetime = spec.lifetime.map_or(ENDLESS, |lifetime| lifetime.draw(&mut self.rngs.place));
            let length = stay.unwrap_or(ENDLESS).min(lifetime);
            if *moves_left == 0 {
                left %= length.0.max(1);
            }
            if left < length.0 || *moves_left == 0 {
                let stay_left = stay.map(|stay| Span(stay.0.saturating_sub(left)));
                return Some(Found::In { place, age: Span(left), stay_left, lifetime });
            }
            *moves_left -= 1;
            left -= length.0;
            place = self.draw_next_place(place)?;
            if left < people.rejoin.0 {
                return Some(Found::Bound(place, Span(people.rejoin.0 - left)));
            }
            left -= people.rejoin.0;
        }
    }

    fn host(&mut self, run: &mut impl Listener<'m>, place: PlaceId, spec: &Place, mut present: Vec<Location>) {
        match (spec.hosting, spec.lifetime) {
            (Hosting::Fleet(servers), _) => {
                for first in 0..servers as usize {
                    let users = present.iter().skip(first).step_by(servers as usize);
                    self.run_server(run, place, None, None, users);
                }
            }
            (Hosting::OnDemand { capacity, .. }, None) => {
                for users in present.chunks(capacity as usize) {
                    // A server for one user opened as that user joined.
                    let age = self.finite_age(&users[0]).filter(|_| capacity == 1);
                    self.run_server(run, place, age, None, users.iter());
                }
            }
            (Hosting::OnDemand { capacity, .. }, Some(lifetime)) => {
                present.sort_by_key(|user| user.age);
                let rounds = rounds(&present, capacity as usize, lifetime);
                for users in rounds {
                    let middle = users[users.len() / 2];
                    self.run_server(run, place, Some(middle.age), Some(middle.lifetime), users.iter());
                }
            }
        }
    }

    /// A server with an `age` takes no newcomers.
    fn run_server<'a>(
        &mut self,
        run: &mut impl Listener<'m>,
        place: PlaceId,
        age: Option<Span>,
        lifetime: Option<Span>,
        users: impl Iterator<Item = &'a Location>,
    ) {
        let since = age.map_or(Since::Always, Since::Before);
        let server = self.add_server(run, place, since, lifetime);
        users.for_each(|user| self.put(run, user, server, age));
        if age.is_some() {
            self.servers.slab[server].seats = 0;
        }
        self.announce_server(run, server, since);
    }

    /// `None` if neither a session nor a stay ends the user's visit.
    fn finite_age(&self, found: &Location) -> Option<Span> {
        let has_session = self.people.users.as_ref().is_some_and(|users| users.session.is_some());
        (has_session || found.stay_left != ENDLESS).then_some(found.age)
    }

    fn put(&mut self, run: &mut impl Listener<'m>, found: &Location, server: ServerSlot, server_age: Option<Span>) {
        let since = match server_age {
            Some(server_age) => Since::Before(found.age.min(server_age)),
            None => self.finite_age(found).map_or(Since::Always, Since::Before),
        };
        self.begin_visit(run, found.user, server, since, Some(found.stay_left));
    }
}

fn mean_stay(place: &Place) -> Option<Span> {
    place.stay.into_iter().chain(place.lifetime).map(|length| length.mean()).min()
}

/// Divides users, youngest first, into the rounds that they began together. Older rounds have lost more of them.
fn rounds(present: &[Location], capacity: usize, lifetime: Varying<Span>) -> Vec<&[Location]> {
    // Someone who will have stayed for t stands for arrivals at the rate 1/t.
    let arrivals_per_round: f64 = present.iter().map(|user| 1.0 / f64::from(user.share_of_round)).sum();
    let arrivals_per_nanosecond = arrivals_per_round / lifetime.mean().to_f64();
    let has_leavers = present.iter().any(|user| user.leaves_early);
    let mut rounds = Vec::new();
    let mut rest = present;
    let mut round = 0.0;
    while !rest.is_empty() {
        round += 1.0;
        let began_by = round * capacity as f64 / arrivals_per_nanosecond;
        // Of the rounds that began long ago, only the long ones are still going.
        let is_in_round = |user: &&Location| !has_leavers || lifetime.mean_up_to(user.age.to_f64()) < began_by;
        let size = rest.iter().take(capacity).take_while(is_in_round).count();
        let (users, later) = rest.split_at(size);
        rounds.extend((size > 0).then_some(users));
        rest = later;
    }
    rounds
}
