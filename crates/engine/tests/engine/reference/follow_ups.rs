//! What an action's end sets off: follow-ups, and the kick of its user.

use quotasim_engine::Span;
use quotasim_engine::model::{Ending, Owners};
use quotasim_engine::random::happens;

use super::actions::End;
use super::firing::Firing;
use super::{Rank, Turn, World};

impl World<'_> {
    fn leads_to(&self, from: usize, to: usize) -> bool {
        let mut reached = vec![from];
        for _ in &self.model.workloads {
            let follow_ups = reached.iter().flat_map(|workload| &self.model.workloads[*workload].follow_ups);
            let next: Vec<_> = follow_ups.map(|follow_up| follow_up.workload.index()).collect();
            reached.extend(next);
        }
        reached.contains(&to)
    }

    pub(super) fn follow_end(&mut self, action: usize, end: End) {
        let has_unknown_write = self.requests.iter().any(|made| made.action == action && made.is_unknown_write);
        self.follow_up(action, |on| match on {
            Ending::Completed => end == End::Completed,
            Ending::Lost => end.is_loss(),
            Ending::Unknown => end.is_loss() && has_unknown_write,
            Ending::Locked => false,
        });
    }

    pub(super) fn follow_up(&mut self, action: usize, is_due: impl Fn(Ending) -> bool) {
        let (firing, triggered) = (self.actions[action].firing, self.actions[action].triggered);
        for follow_up in &self.model.workloads[firing.workload].follow_ups {
            let next = follow_up.workload.index();
            let is_cycle = self.leads_to(next, firing.workload);
            let has_ended = is_cycle && !self.owners[firing.actor.owner].is_present;
            if is_due(follow_up.on) && !has_ended && self.is_meant(&self.model.workloads[next], firing.actor.who) {
                if is_cycle && (triggered == self.now || follow_up.on == Ending::Locked) {
                    self.fire_a_frame_later(Firing { workload: next, ..firing });
                } else {
                    self.fire(next, firing.actor, firing.draws);
                }
            }
        }
    }

    /// Firings that wait for the workload go on waiting meanwhile.
    fn fire_a_frame_later(&mut self, firing: Firing) {
        self.note_fired(firing, 1);
        self.schedule(self.now + Span::FRAME, Turn::NewActions(firing.workload, Rank::PutOff), move |world| {
            world.fire(firing.workload, firing.actor, firing.draws);
            world.note_ended(firing, 1);
        });
    }

    /// Only a player who is still on the action's server can be kicked.
    pub(super) fn maybe_kick(&mut self, action: usize) {
        let firing = self.actions[action].firing;
        let (owner, people) = (&self.owners[firing.actor.owner], &self.model.people);
        let (chance, rngs) = (self.model.workloads[firing.workload].kick, &mut self.workload_rngs[firing.workload]);
        if owner.kind == Owners::Users && owner.is_present && people.users.is_some() && happens(chance, &mut rngs.other)
        {
            self.actions[action].has_kicked = true;
            self.schedule(self.now, Turn::Leaves, move |world| {
                if world.user(firing.actor.who.user.unwrap()).owner == Some(firing.actor.owner) {
                    let place = world.place_of(firing.actor.who).unwrap_or_default();
                    world.travel(firing.actor.who.user.unwrap(), place, people.rejoin.max(Span::FRAME));
                } else if world.owners[firing.actor.owner].is_present {
                    world.end_visit(firing.actor.owner);
                }
            });
        }
    }
}
