//! When each owner's workloads fire, and the actions that a firing starts.

use quotasim_engine::luck::{happens, pick};
use quotasim_engine::model::{Owners, Trigger};
use quotasim_engine::{Quantity, Span, Time, Varying};
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::{Turn, Who, World};

/// A client, a server, or a user for as long as it is on one server.
#[derive(Clone, Debug)]
pub(super) struct Owner {
    kind: Owners,
    pub(super) who: Who,
    is_present: bool,
}

/// The one stream that a workload's Poisson owners share.
#[derive(Clone, Debug, Default)]
pub(super) struct Poisson {
    /// In the order in which random values pick them.
    owners: Vec<usize>,
    next: Option<Time>,
}

fn turn(workload: usize, owner: Option<usize>) -> Turn {
    Turn::NewActions { workload, owner }
}

impl World<'_> {
    fn workloads_of(&self, owner: usize) -> Vec<usize> {
        let all = 0..self.model.workloads.len();
        all.filter(|workload| self.model.workloads[*workload].owners == self.owners[owner].kind).collect()
    }

    pub(super) fn appear(&mut self, kind: Owners, who: Who, was_there: bool) -> usize {
        let owner = self.owners.len();
        self.owners.push(Owner { kind, who, is_present: true });
        for workload in self.workloads_of(owner) {
            let (spec, luck) = (&self.model.workloads[workload], &mut self.workload_luck[workload].timing);
            match &spec.trigger {
                Trigger::At(times) => times.iter().for_each(|at| self.set_timer(workload, owner, *at, None)),
                Trigger::InPhase { interval, phase } => {
                    let first = (0..).map(|beat| *phase + Span(beat * interval.0)).find(|at| *at >= self.now);
                    self.set_timer(workload, owner, first.unwrap(), Some(*interval));
                }
                Trigger::Every { interval, first } => {
                    let wait = match was_there {
                        true => Span(pick(luck.next_u64(), interval.0 as usize) as u64),
                        false => first.unwrap_or(Varying::Fixed(*interval)).draw(luck),
                    };
                    self.set_timer(workload, owner, self.now + wait, Some(*interval));
                }
                Trigger::Rate { .. } => {
                    self.poisson[workload].owners.push(owner);
                    if !was_there {
                        self.plan_poisson(workload, self.poisson[workload].owners.len() - 1);
                    }
                }
                Trigger::Arrival if !was_there => self.fire(workload, owner),
                Trigger::Loop(_) => self.set_timer(workload, owner, spec.from.max(self.now), None),
                _ => {}
            }
        }
        owner
    }

    pub(super) fn depart(&mut self, owner: usize) {
        self.owners[owner].is_present = false;
        for workload in self.workloads_of(owner) {
            let owners = &mut self.poisson[workload].owners;
            if let Some(position) = owners.iter().position(|other| *other == owner) {
                owners.swap_remove(position);
                self.plan_poisson(workload, self.poisson[workload].owners.len() + 1);
            } else if self.model.workloads[workload].trigger == Trigger::Departure {
                self.fire(workload, owner);
            }
        }
    }

    pub(super) fn start_triggers(&mut self) {
        (0..self.model.workloads.len()).for_each(|workload| self.plan_poisson(workload, 0));
    }

    fn set_timer(&mut self, workload: usize, owner: usize, at: Time, again: Option<Span>) {
        if at < self.now {
            return;
        }
        self.schedule(at, turn(workload, Some(owner)), move |world| {
            if world.owners[owner].is_present {
                world.fire(workload, owner);
                again.into_iter().for_each(|interval| world.set_timer(workload, owner, at + interval, again));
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
            None => 1e9 / (per_second * owners) * self.workload_luck[workload].timing.sample::<f64, _>(Exp1),
        };
        let at = from + Span::from_f64(wait);
        self.poisson[workload].next = Some(at);
        self.schedule(at, turn(workload, None), move |world| {
            if world.poisson[workload].next.take_if(|next| *next == at).is_some() {
                let owners = &world.poisson[workload].owners;
                let owner = owners[pick(world.workload_luck[workload].owner.next_u64(), owners.len())];
                world.fire(workload, owner);
                world.plan_poisson(workload, 0);
            }
        });
    }

    fn fire(&mut self, workload: usize, owner: usize) {
        let spec = &self.model.workloads[workload];
        if (spec.from..spec.until).contains(&self.now) {
            self.repeat(workload, owner, spec.count, self.now);
        }
    }

    /// Lines up the `left` last actions of a firing, the first of them for `at`.
    fn repeat(&mut self, workload: usize, owner: usize, left: u32, at: Time) {
        self.schedule(self.now, turn(workload, Some(owner)), move |world| {
            if left > 1 {
                let gap = world.model.workloads[workload].gap.unwrap_or(Varying::Fixed(Span::ZERO));
                let next = at + gap.draw(&mut world.workload_luck[workload].delay);
                world.repeat(workload, owner, left - 1, next);
            }
            world.now_or_later(workload, at, move |world| world.launch(workload, owner, 0));
        });
    }

    fn now_or_later(&mut self, workload: usize, at: Time, task: impl FnOnce(&mut World<'_>) + 'static) {
        if at == self.now { task(self) } else { self.schedule(at, turn(workload, None), |world| task(world)) }
    }

    fn launch(&mut self, workload: usize, owner: usize, round: u64) {
        let (spec, luck) = (&self.model.workloads[workload], &mut self.workload_luck[workload]);
        if let Trigger::Loop(rounds) = spec.trigger
            && (rounds == Some(round) || !self.owners[owner].is_present)
        {
            return;
        }
        if happens(spec.chance, &mut luck.chance) {
            let at = self.now + spec.delay.map_or(Span::ZERO, |delay| delay.draw(&mut luck.delay));
            self.now_or_later(workload, at, move |world| world.start_action(workload, owner, round));
        } else if let Trigger::Loop(_) = spec.trigger {
            self.loop_again(workload, owner, round + 1, self.now + Span::FRAME);
        }
    }

    pub(super) fn loop_again(&mut self, workload: usize, owner: usize, round: u64, at: Time) {
        if at < self.model.workloads[workload].until {
            self.schedule(at, turn(workload, Some(owner)), move |world| world.launch(workload, owner, round));
        }
    }
}
