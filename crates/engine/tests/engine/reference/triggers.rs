//! When each owner's workloads fire.

use quotasim_engine::model::{Owners, Role, Trigger};
use quotasim_engine::random::{happens, pick};
use quotasim_engine::{Quantity, Share, Span, Time};
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::firing::Firing;
use super::keys::Draws;
use super::owners::Owner;
use super::{Past, Rank, Turn, Who, World};

/// The one stream that a workload's Poisson owners share.
#[derive(Clone, Debug, Default)]
pub(super) struct Poisson {
    /// In the order in which random values pick them.
    owners: Vec<usize>,
    next: Option<Time>,
}

impl World<'_> {
    pub(super) fn appear(&mut self, kind: Owners, who: Who, past: Past) -> usize {
        self.appear_together(vec![(kind, who)], past)
    }

    /// Adds all the owners before any is given its workloads. Returns the first.
    pub(super) fn appear_together(&mut self, owners: Vec<(Owners, Who)>, past: Past) -> usize {
        let first = self.owners.len();
        self.owners.extend(owners.into_iter().map(|(kind, who)| Owner { kind, who, is_present: true }));
        for owner in first..self.owners.len() {
            self.workloads_of(owner).into_iter().for_each(|workload| self.arm(workload, owner, past));
        }
        first
    }

    fn arm(&mut self, workload: usize, owner: usize, past: Past) {
        let was_there = past != Past::None;
        let (spec, rngs, now) = (&self.model.workloads[workload], &mut self.workload_rngs[workload].timing, self.now);
        let comes_and_goes =
            spec.owners == Owners::Servers || (spec.owners == Owners::Users && self.model.people.users.is_some());
        let (at, rank) = match &spec.trigger {
            Trigger::At(times) => {
                let ahead = times.iter().filter(|at| **at >= now);
                return ahead.for_each(|at| self.set_timer(workload, owner, *at, Rank::Together(owner)));
            }
            Trigger::InPhase { interval, phase } => {
                let first = (0..).map(|tick| *phase + Span(tick * interval.0)).find(|at| *at >= now);
                (first.unwrap(), Rank::Together(owner))
            }
            Trigger::Every { .. } if spec.in_turn.is_some() => return self.arm_rota(workload, owner, past),
            Trigger::Every { interval, first } if past == Past::Endless && (first.is_none() || comes_and_goes) => {
                (Time(pick(rngs.next_u64(), interval.0 as usize) as u64), Rank::OwnTimer)
            }
            Trigger::Every { interval, first } => {
                // The owner's firings, by its age at each, from the first that is not in the past.
                let age = if let Past::Aged(age) = past { age } else { Span::ZERO };
                let first_age = first.map_or(*interval, |first| first.draw(rngs));
                let next = (0..).map(|tick| first_age + Span(tick * interval.0)).find(|next| *next >= age).unwrap();
                (
                    now + Span(next.0 - age.0),
                    if first.is_some() && next == first_age { Rank::PutOff } else { Rank::OwnTimer },
                )
            }
            Trigger::Rate { .. } => {
                self.poisson[workload].owners.push(owner);
                if !was_there {
                    self.plan_poisson(workload, self.poisson[workload].owners.len() - 1);
                }
                return;
            }
            Trigger::Loop(_) if now <= spec.from => (spec.from, Rank::Together(owner)),
            Trigger::Arrival if was_there => {
                for actor in self.reach(workload, self.actor(owner)) {
                    self.note_completed(Firing::new(workload, actor));
                    self.take_locks_at_start(workload, actor.who);
                }
                return;
            }
            // A new server's users are those who have joined it by the time of new actions.
            Trigger::Arrival | Trigger::Loop(_) if spec.fan_out.is_some() => (now, Rank::PutOff),
            Trigger::Arrival | Trigger::Loop(_) => return self.fire_trigger(workload, owner),
            Trigger::Departure | Trigger::Called | Trigger::Replay(_) | Trigger::Driver(_) => return,
        };
        self.set_timer(workload, owner, at, rank);
    }

    pub(super) fn depart(&mut self, owner: usize) {
        for workload in self.workloads_of(owner) {
            let owners = &mut self.poisson[workload].owners;
            if let Some(position) = owners.iter().position(|other| *other == owner) {
                owners.swap_remove(position);
                self.plan_poisson(workload, self.poisson[workload].owners.len() + 1);
            } else if self.model.workloads[workload].trigger == Trigger::Departure
                && (!self.has_crashed(self.owners[owner].who)
                    || matches!(self.model.workloads[workload].role, Some((Role::FinalSave, _))))
            {
                self.fire_trigger(workload, owner);
            }
        }
        self.owners[owner].is_present = false;
        self.leave_rotas(owner);
        self.skip_hopeless_firings();
    }

    pub(super) fn start_triggers(&mut self) {
        self.start_rotas();
        (0..self.model.workloads.len()).for_each(|workload| self.plan_poisson(workload, 0));
    }

    fn set_timer(&mut self, workload: usize, owner: usize, at: Time, rank: Rank) {
        self.schedule(at, Turn::NewActions(workload, rank), move |world| {
            if !world.owners[owner].is_present {
                return;
            }
            world.fire_trigger(workload, owner);
            match world.model.workloads[workload].trigger {
                Trigger::Every { interval, .. } => world.set_timer(workload, owner, at + interval, Rank::OwnTimer),
                Trigger::InPhase { interval, .. } => world.set_timer(workload, owner, at + interval, rank),
                _ => {}
            }
        });
    }

    /// A wait that was drawn for another number of owners is scaled to the present number.
    fn plan_poisson(&mut self, workload: usize, drawn_for: usize) {
        let spec = &self.model.workloads[workload];
        let Trigger::Rate { per_second } = spec.trigger else { return };
        let (from, owners) = (self.now.max(spec.from), self.poisson[workload].owners.len() as f64);
        let wait = match self.poisson[workload].next.take() {
            _ if owners == 0.0 => return,
            Some(next) => (next - from).to_f64() * (drawn_for as f64 / owners),
            None => 1e9 / (per_second * owners) * self.workload_rngs[workload].timing.sample::<f64, _>(Exp1),
        };
        let at = from + Span::from_f64(wait);
        self.poisson[workload].next = Some(at);
        self.schedule(at, Turn::NewActions(workload, Rank::PutOff), move |world| {
            if world.poisson[workload].next.take_if(|next| *next == at).is_some() {
                let owners = &world.poisson[workload].owners;
                let owner = owners[pick(world.workload_rngs[workload].owner.next_u64(), owners.len())];
                world.plan_poisson(workload, 0);
                let share = Share(world.model.workloads[workload].shape.at(world.now));
                if happens(share, &mut world.workload_rngs[workload].timing) {
                    world.fire_trigger(workload, owner);
                }
            }
        });
    }

    pub(super) fn fire_trigger(&mut self, workload: usize, owner: usize) {
        self.fire(workload, self.actor(owner), Draws::default());
    }
}
