//! The users and servers that are there at 0s, part-way through their sessions, stays and rounds.
//!
//! The rules say what holds at 0s but not how it is drawn, so the order of the draws here is the engine's.

use quotasim_engine::model::{Hosting, Place, PlaceId};
use quotasim_engine::random::Generator;
use quotasim_engine::{Quantity, Span, Time, Varying};
use rand::RngExt;

use super::{Past, World};

/// How many tours of all places a past without a known length covers.
const TOURS: f64 = 8.0;

/// Where a user's past has brought it.
enum Location {
    In(PlaceId, Visit),
    OnTheWay { to: PlaceId, left: Span },
}

#[derive(Clone, Copy)]
struct Visit {
    age: Span,
    stay_left: Option<Span>,
    /// Of its round.
    lifetime: Option<Span>,
}

/// The length of a session that is under way, which is likelier to be a long one.
fn length_under_way(session: Varying<Span>, rngs: &mut Generator) -> Span {
    match session {
        Varying::Fixed(length) => length,
        Varying::Uniform(low, high) => {
            let [low, high] = [low, high].map(|end| end.to_f64() * end.to_f64());
            Span::from_f64((low + rngs.random::<f64>() * (high - low)).sqrt())
        }
        Varying::Exponential(_) => session.draw(rngs) + session.draw(rngs),
        Varying::Lognormal { sigma, .. } => Span::from_f64(session.draw(rngs).to_f64() * libm::exp(sigma * sigma)),
        // By rejection. A proposal comes from the plain draws under `max`, or else in proportion to `min` plus the draw.
        Varying::Bounded { draws, min, max } => loop {
            let (draws, least) = (draws.unbounded(), min.to_f64());
            let mean_envelope = least + draws.mean().to_f64();
            let (drawn, envelope) = match max.filter(|max| max.to_f64() < mean_envelope) {
                Some(max) => (draws.draw(rngs), max.to_f64()),
                None => {
                    let is_plain = rngs.random::<f64>() * mean_envelope < least;
                    let drawn = if is_plain { draws.draw(rngs) } else { length_under_way(draws, rngs) };
                    (drawn, least + drawn.to_f64())
                }
            };
            let length = drawn.clamp(min, max.unwrap_or(Span(u64::MAX)));
            if rngs.random::<f64>() * envelope <= length.to_f64() {
                break length;
            }
        },
    }
}

/// A stay ends with the round, if that is sooner. `None` if neither ends.
fn visit_length(stay: Option<Span>, lifetime: Option<Span>) -> Option<Span> {
    [stay, lifetime].into_iter().flatten().min()
}

impl World<'_> {
    pub(super) fn add_players_at_start(&mut self) {
        let mut visitors = Vec::new();
        for _ in 0..self.users_wanted(Time::ZERO) {
            let (location, session_left) = self.draw_past();
            let user = self.add_player(session_left);
            match location {
                Location::In(place, visit) => visitors.push((place, user, visit)),
                Location::OnTheWay { to, left } => self.travel(user, to, left),
            }
        }
        self.deal_teams();
        if self.model.people.places.is_empty() {
            visitors.iter().for_each(|(_, user, visit)| self.seat(*user, None, None, self.past_of(*visit)));
        }
        for place in (0..self.model.people.places.len()).map(PlaceId::from_index) {
            let here = visitors.iter().filter(|(found_in, ..)| *found_in == place);
            self.host(place, here.map(|(_, user, visit)| (*user, *visit)).collect());
        }
    }

    /// Draws pasts until one has not left the game. Gives what is left of its session too.
    fn draw_past(&mut self) -> (Location, Option<Span>) {
        let session = self.model.people.users.as_ref().and_then(|users| users.session);
        loop {
            let rngs = &mut self.people_rngs.session;
            let length = session.map(|session| length_under_way(session, rngs));
            let played = length.map(|length| Span::from_f64(length.to_f64() * rngs.random::<f64>()));
            let past = self.length_of_past(played);
            if let Some(mut location) = self.walk(past) {
                // A user in a place that nobody leaves has spent the rest of the time played there too.
                if let (Location::In(place, visit), Some(played)) = (&mut location, played)
                    && place.index() < self.model.people.places.len()
                    && visit_length(visit.stay_left, visit.lifetime).is_none()
                {
                    visit.age = visit.age + Span(played.0 - past.0);
                }
                return (location, length.zip(played).map(|(length, played)| Span(length.0 - played.0)));
            }
        }
    }

    /// The time played, or some tours of the places where that is unknown or so long as to make no difference.
    fn length_of_past(&mut self, played: Option<Span>) -> Span {
        let people = &self.model.people;
        let mean_visit =
            |place: &Place| visit_length(place.stay.map(|stay| stay.mean()), place.lifetime.map(|round| round.mean()));
        let tour = people.places.iter().filter_map(mean_visit).map(|visit| (visit + people.rejoin).to_f64());
        let tours = TOURS * tour.sum::<f64>();
        let has_exit = people.places.iter().any(|place| mean_visit(place).is_some() && place.next.is_empty());
        let mut draw = || self.people_rngs.place.random::<f64>();
        match played {
            Some(played) if tours == 0.0 || has_exit || played.to_f64() < 3.0 * tours => played,
            None if tours == 0.0 => Span::ZERO,
            None if has_exit => Span::from_f64(tours * draw()),
            _ => Span::from_f64(tours * (1.0 + draw() + draw())),
        }
    }

    /// Where a user who arrived so long ago is now; `None` if it has left the game.
    fn walk(&mut self, past: Span) -> Option<Location> {
        let (mut place, mut joined, now) = (self.draw_first_place(), Time::ZERO, Time::at(past));
        while joined <= now {
            let spec = self.model.people.places.get(place.index());
            let stay = spec.and_then(|spec| spec.stay).map(|stay| stay.draw(&mut self.people_rngs.place));
            let lifetime = spec.and_then(|spec| spec.lifetime).map(|round| round.draw(&mut self.people_rngs.place));
            let left_at = visit_length(stay, lifetime).map_or(Time::NEVER, |length| joined + length);
            if now < left_at {
                let visit = Visit { age: now - joined, stay_left: stay.map(|stay| (joined + stay) - now), lifetime };
                return Some(Location::In(place, visit));
            }
            (place, joined) = (self.draw_next_place(place)?, left_at + self.model.people.rejoin);
        }
        Some(Location::OnTheWay { to: place, left: joined - now })
    }

    /// Outside a round, only a session or a stay gives a visit a beginning.
    fn past_of(&self, visit: Visit) -> Past {
        let has_session = self.model.people.users.iter().any(|users| users.session.is_some());
        if has_session || visit.stay_left.is_some() { Past::Aged(visit.age) } else { Past::Endless }
    }

    fn host(&mut self, place: PlaceId, mut visitors: Vec<(u32, Visit)>) {
        let spec = &self.model.people.places[place.index()];
        // Users who joined at about the same time share a round. Nobody leaves a round early in the models given.
        if spec.lifetime.is_some() {
            visitors.sort_by_key(|(_, visit)| visit.age);
        }
        let crowds: Vec<Vec<_>> = match spec.hosting {
            Hosting::Fleet(count) => (0..count as usize)
                .map(|first| visitors.iter().copied().skip(first).step_by(count as usize).collect())
                .collect(),
            Hosting::OnDemand { capacity, .. } => visitors.chunks(capacity as usize).map(<[_]>::to_vec).collect(),
        };
        for crowd in crowds {
            let number = self.add_server(place);
            let round_age = spec.lifetime.map(|_| crowd[crowd.len() / 2].1.age);
            for (user, visit) in &crowd {
                let past = round_age.map_or(self.past_of(*visit), |age| Past::Aged(age.min(visit.age)));
                self.seat(*user, Some(number), visit.stay_left, past);
            }
            let past = match (round_age, spec.hosting) {
                (Some(age), _) => Past::Aged(age),
                (None, Hosting::OnDemand { capacity: 1, .. }) => self.past_of(crowd[0].1),
                (None, _) => Past::Endless,
            };
            let server = self.server_mut(number);
            server.headcount = vec![(Time::ZERO, crowd.len() as u32)];
            server.has_been_running = matches!(spec.hosting, Hosting::OnDemand { .. }).then_some(past);
            server.has_been_full = true;
            self.run_server(number, past, crowd.get(crowd.len() / 2).and_then(|(_, visit)| visit.lifetime));
        }
    }
}
