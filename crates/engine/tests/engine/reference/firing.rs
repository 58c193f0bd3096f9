//! From a firing to the actions that it starts.

use quotasim_engine::random::happens;
use quotasim_engine::{Span, Time, Varying};

use super::keys::Draws;
use super::owners::Actor;
use super::{Rank, Turn, World};

#[derive(Clone, Copy, Debug)]
pub(super) struct Firing {
    pub(super) workload: usize,
    pub(super) actor: Actor,
    /// The owner, if it was still there when it fired.
    pub(super) present_owner: Option<usize>,
    /// What a follow-up inherits.
    pub(super) draws: Draws,
    /// For a loop: its actions before this one.
    pub(super) round: u64,
    /// For a log: the row's position.
    pub(super) row: Option<usize>,
}

impl Firing {
    pub(super) fn new(workload: usize, actor: Actor) -> Self {
        Self { workload, actor, present_owner: None, draws: Draws::default(), round: 0, row: None }
    }
}

impl World<'_> {
    pub(super) fn fire(&mut self, workload: usize, sender: Actor, draws: Draws) {
        let spec = &self.model.workloads[workload];
        if (spec.from..spec.until).contains(&self.now) {
            for actor in self.fan_out(workload, sender) {
                let present_owner = self.owners[actor.owner].is_present.then_some(actor.owner);
                self.pass_gate(Firing { draws, present_owner, ..Firing::new(workload, actor) });
            }
        }
    }

    pub(super) fn line_up(&mut self, firing: Firing) {
        let turn = Turn::NewActions(firing.workload, Rank::Start(firing.present_owner, self.next_ticket()));
        self.repeat(firing, turn, self.model.workloads[firing.workload].count, self.now);
    }

    /// Schedules the `left` last actions of a firing, the first of them for `at`.
    fn repeat(&mut self, firing: Firing, turn: Turn, left: u32, at: Time) {
        self.schedule(self.now, turn, move |world| {
            if left > 1 {
                let gap = world.model.workloads[firing.workload].gap.unwrap_or(Varying::Fixed(Span::ZERO));
                let next = at + gap.draw(&mut world.workload_rngs[firing.workload].delay);
                world.repeat(firing, turn, left - 1, next);
            }
            world.now_or_later(firing.workload, at, move |world| world.launch(firing));
        });
    }

    pub(super) fn now_or_later(&mut self, workload: usize, at: Time, task: impl FnOnce(&mut World<'_>) + 'static) {
        match at == self.now {
            true => task(self),
            false => self.schedule(at, Turn::NewActions(workload, Rank::PutOff), |world| task(world)),
        }
    }

    fn launch(&mut self, firing: Firing) {
        let (spec, rngs) = (&self.model.workloads[firing.workload], &mut self.workload_rngs[firing.workload]);
        if spec.ends_with_owner() && (spec.loop_length() == Some(0) || !self.owners[firing.actor.owner].is_present) {
            return self.note_ended(firing, 1);
        }
        if happens(spec.chance, &mut rngs.chance) {
            let delay = spec.delay.map_or(Span::ZERO, |delay| delay.draw(&mut rngs.delay));
            self.trigger_action(firing, delay);
        } else {
            self.loop_again(firing, self.now + Span::FRAME);
            self.note_ended(firing, 1);
        }
    }

    pub(super) fn loop_again(&mut self, last: Firing, at: Time) {
        let spec = &self.model.workloads[last.workload];
        if (at < spec.until || !spec.ends_with_owner()) && spec.loop_length() != Some(last.round + 1) {
            self.note_fired(last, 1);
            let next = Firing { round: last.round + 1, ..Firing::new(last.workload, last.actor) };
            let owner = Some(last.actor.owner).filter(|owner| self.owners[*owner].is_present);
            let turn = Turn::NewActions(last.workload, Rank::Again(owner));
            self.schedule(at, turn, move |world| world.launch(next));
        }
    }
}
