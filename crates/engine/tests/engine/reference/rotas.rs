//! Timers that a server gives to its users in turn.

use quotasim_engine::Time;
use quotasim_engine::model::{Owners, Trigger};
use quotasim_engine::random::pick;
use rand::Rng;

use super::{Past, Rank, Turn, World};

#[derive(Clone, Debug, Default)]
pub(super) struct Rota {
    /// Each owner with the nanosecond at which it joined, the next in turn first.
    members: Vec<(usize, i64)>,
    last_turn: i64,
}

impl World<'_> {
    fn step_of_rota(&self, (workload, server): (usize, u32)) -> i64 {
        let Trigger::Every { interval, .. } = self.model.workloads[workload].trigger else { unreachable!() };
        interval.0 as i64 / self.rotas[&(workload, server)].members.len().max(1) as i64
    }

    /// A user that waits for a workload of its own takes part once that has completed, as an arrival before 0s has.
    pub(super) fn arm_rota(&mut self, workload: usize, owner: usize, past: Past) {
        let awaited = self.model.workloads[workload].after.map(|id| &self.model.workloads[id.index()]);
        if awaited
            .is_none_or(|it| it.actors() != Owners::Users || (past != Past::None && it.trigger == Trigger::Arrival))
        {
            self.join_rota(workload, owner, past);
        }
    }

    pub(super) fn join_rotas_after(&mut self, awaited: usize, owner: usize) {
        for workload in self.workloads_of(owner) {
            let spec = &self.model.workloads[workload];
            if spec.in_turn.is_some()
                && spec.after.is_some_and(|id| id.index() == awaited)
                && self.owners[owner].is_present
            {
                self.join_rota(workload, owner, Past::None);
            }
        }
    }

    fn join_rota(&mut self, workload: usize, owner: usize, past: Past) {
        let (key, now) = ((workload, self.owners[owner].who.server.unwrap()), self.now.0 as i64);
        let rota = self.rotas.entry(key).or_default();
        if rota.members.is_empty() {
            rota.last_turn = now;
        }
        let joined = match past {
            Past::None => now,
            Past::Aged(age) => -(age.0 as i64),
            Past::Endless => i64::MIN / 2,
        };
        if rota.members.iter().all(|member| member.0 != owner) {
            rota.members.push((owner, joined));
        }
        if past == Past::None {
            self.look_at_rota_in_time(key);
        }
    }

    pub(super) fn leave_rotas(&mut self, owner: usize) {
        self.rotas.values_mut().for_each(|rota| rota.members.retain(|member| member.0 != owner));
    }

    pub(super) fn start_rotas(&mut self) {
        for key in self.rotas.keys().copied().collect::<Vec<_>>() {
            let step = self.step_of_rota(key);
            let phase = pick(self.workload_rngs[key.0].timing.next_u64(), step as usize) as i64;
            self.rotas.get_mut(&key).unwrap().last_turn = phase - step;
            self.look_at_rota_in_time(key);
        }
    }

    fn look_at_rota_in_time(&mut self, key: (usize, u32)) {
        let next = self.rotas[&key].last_turn + self.step_of_rota(key);
        self.schedule(Time(next.max(0) as u64).max(self.now), Turn::NewActions(key.0, Rank::PutOff), move |world| {
            let (now, step) = (world.now.0 as i64, world.step_of_rota(key));
            let (rota, least_age) = (world.rotas.get_mut(&key).unwrap(), world.model.workloads[key.0].in_turn.unwrap());
            if rota.members.is_empty() {
                return;
            }
            if rota.last_turn + step <= now {
                rota.last_turn += step;
                if let Some(place) = rota.members.iter().position(|(_, joined)| now - joined >= least_age.0 as i64) {
                    let owner = rota.members[place].0;
                    rota.members.rotate_left(place + 1);
                    world.fire_trigger(key.0, owner);
                }
            }
            world.look_at_rota_in_time(key);
        });
    }
}
