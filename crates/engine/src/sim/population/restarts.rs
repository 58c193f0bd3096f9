//! Restarts and crashes: which servers stop, and where their users go.

use rand::seq::SliceRandom;

use super::{Listener, Population};
use crate::model::{Hosting, Restart};
use crate::random::pick_by_share;
use crate::sim::clock::{Clock, PopulationEvent, Stage};
use crate::sim::ids::{ServerSlot, UserSlot};
use crate::units::Span;

impl<'m> Population<'m> {
    pub(in crate::sim) fn begin_restart(&mut self, clock: &mut Clock, restart: &Restart, incident: u16) {
        let Restart { share, over, ref places, .. } = *restart;
        let is_meant = |slot: &ServerSlot| places.is_empty() || places.contains(&self.server(*slot).place);
        let mut chosen: Vec<_> = self.open_servers().iter().copied().filter(is_meant).collect();
        let count = ((chosen.len() as f64 * share.0).round() as usize).max(usize::from(share.0 > 0.0));
        chosen.sort_by_key(|&slot| self.server(slot).number);
        if count < chosen.len() || over > Span::ZERO {
            chosen.shuffle(&mut self.rngs.restart);
            chosen.truncate(count);
        }
        for (turn, &slot) in chosen.iter().enumerate() {
            let wait = Span((u128::from(over.0) * turn as u128 / chosen.len() as u128) as u64);
            clock.schedule_after(
                wait,
                Stage::Incident,
                PopulationEvent::Restart(slot, self.server(slot).number, incident),
            );
        }
    }

    pub(super) fn restart(&mut self, run: &mut impl Listener<'m>, slot: ServerSlot, restart: &Restart) {
        let (position, place) = (self.server(slot).position, self.server(slot).place);
        self.servers.slab[slot].has_crashed = restart.is_crash;
        self.close(run, slot, |population, run, user| population.send_away(run, user, restart));
        if let Hosting::Fleet(_) = self.people.places[place.index()].hosting {
            // A driver may name servers by position, so the replacement takes the position of the one that closed.
            let new = self.open_server(run, place);
            self.servers.move_to(new, position);
        }
    }

    fn send_away(&mut self, run: &mut impl Listener<'m>, user: UserSlot, restart: &Restart) {
        let rng = &mut self.rngs.restart;
        if let Some(&(place, _)) = restart.to.get(pick_by_share(restart.to.iter().map(|to| to.1), rng)) {
            self.users.slab[user].place = place;
        }
        let transit = restart.rejoin.map_or(self.people.rejoin, |rejoin| rejoin.draw(rng));
        self.transfer(run, user, transit);
    }
}
