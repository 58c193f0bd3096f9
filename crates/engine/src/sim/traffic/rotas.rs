//! Timers that a server gives to its users in turn, at even steps.

use std::collections::VecDeque;

use prefetch_index::prefetch_index;
use rand::Rng;

use super::keys::Draws;
use super::{Context, Traffic};
use crate::compiled::CompiledWorkload;
use crate::model::{Role, Trigger, WorkloadId};
use crate::sim::clock::TrafficEvent;
use crate::sim::ids::{OwnerSlot, Serial, ServerSlot};
use crate::sim::population::Since;
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

#[derive(Clone, Copy)]
struct Member {
    owner: OwnerSlot,
    serial: Serial,
    /// Until then its turn goes to the next member.
    ready: Time,
}

/// One workload's users on one server.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Rota {
    /// The next to have a turn comes first. A user who has left is removed when its turn comes.
    members: VecDeque<Member>,
    present: u64,
    /// One interval after the last turn, so that a turn before 0s needs no sign.
    last_turn_ahead: Time,
    /// The time of the event that counts, or `NEVER`. Other events are out of date.
    due: Time,
    /// No member is ready before this.
    idle_until: Time,
}

#[derive(Clone, Default)]
struct WorkloadRotas {
    by_server: Vec<Rota>,
    /// For each owner's slot, the serial of the last owner that joined.
    joined: Vec<Serial>,
}

#[derive(Default)]
pub(super) struct Rotas(Vec<WorkloadRotas>);

impl Rotas {
    /// Asks memory for the records of a coming turn, as `link` counts down from 5. Returns whose turn it probably is,
    /// once that is known.
    #[inline(always)]
    pub(super) fn prefetch(&self, workload: WorkloadId, server: ServerSlot, link: usize) -> Option<OwnerSlot> {
        let rotas = &self.0[workload.index()].by_server;
        if link == 5 {
            prefetch_index(rotas, server.index());
            return None;
        }
        let (members, wrapped) = rotas[server.index()].members.as_slices();
        if link == 4 {
            prefetch_index(members, 0);
            let last = if wrapped.is_empty() { members } else { wrapped };
            prefetch_index(last, last.len());
            return None;
        }
        members.first().map(|member| member.owner)
    }
}

fn interval_of(workload: &CompiledWorkload<'_>) -> Span {
    if let Trigger::Every { interval, .. } = workload.spec.trigger { interval } else { Span::ZERO }
}

impl Rota {
    fn step(&self, interval: Span) -> Span {
        Span((interval.0 / self.present.max(1)).max(1))
    }

    fn next_turn(&self, interval: Span) -> Time {
        Time((self.last_turn_ahead + self.step(interval)).0.saturating_sub(interval.0))
    }

    /// Makes sure of an event by the next turn, which comes sooner when a user joins.
    fn schedule(&mut self, cx: &mut Context<'_, '_>, workload: &CompiledWorkload<'_>, server: ServerSlot) {
        let at = self.next_turn(interval_of(workload)).max(cx.now());
        if self.present > 0 && at < workload.spec.until && at < self.due {
            self.due = at;
            cx.clock.schedule_new_action(at, workload.id, TrafficEvent::Turn(workload.id, server));
        }
    }

    /// Goes round until a member is ready, and moves on past that member.
    fn take_turn(&mut self, cx: &Context<'_, '_>) -> Option<OwnerSlot> {
        if cx.now() < self.idle_until {
            return None;
        }
        let mut first_ready = Time::NEVER;
        for _ in 0..self.members.len() {
            let member = self.members.pop_front()?;
            if cx.population[member.owner].serial == member.serial {
                self.members.push_back(member);
                if member.ready <= cx.now() {
                    return Some(member.owner);
                }
                first_ready = first_ready.min(member.ready);
            }
        }
        self.idle_until = first_ready;
        None
    }
}

impl<'m> Traffic<'m> {
    /// Adds a present user as the last in turn, unless it has joined already.
    pub(super) fn join_rota(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
        since: Since,
    ) {
        let (serial, server) = (cx.population[owner].serial, cx.population[owner].server);
        let rotas = grown(&mut self.rotas.0, workload.id.index());
        if std::mem::replace(grown(&mut rotas.joined, owner.index()), serial) == serial {
            return;
        }
        let (rota, least_age) =
            (grown(&mut rotas.by_server, server.index()), workload.spec.in_turn.unwrap_or_default());
        let ready = match since {
            Since::Now => cx.now() + least_age,
            Since::Before(age) => Time(least_age.0.saturating_sub(age.0)),
            Since::Always => Time::ZERO,
        };
        if rota.present == 0 {
            *rota = Rota { last_turn_ahead: cx.now() + interval_of(workload), due: Time::NEVER, ..Rota::default() };
        }
        rota.members.push_back(Member { owner, serial, ready });
        rota.present += 1;
        if since == Since::Now {
            rota.schedule(cx, workload, server);
        }
    }

    /// The rotas that wait for a workload take the user for whom it has completed.
    pub(super) fn join_waiting_rotas(
        &mut self,
        cx: &mut Context<'_, 'm>,
        awaited: &CompiledWorkload<'_>,
        owner: OwnerSlot,
    ) {
        for &id in &awaited.rotas {
            let workload = self.workload(id);
            if cx.population[owner].is_present() && cx.population.is_selected(workload.spec, owner) {
                self.join_rota(cx, workload, owner, Since::Now);
            }
        }
    }

    pub(super) fn leave_rota(&mut self, cx: &Context<'_, 'm>, workload: WorkloadId, owner: OwnerSlot) {
        let (rotas, leaver) = (grown(&mut self.rotas.0, workload.index()), &cx.population[owner]);
        if rotas.joined.get(owner.index()) == Some(&leaver.serial) {
            rotas.by_server[leaver.server.index()].present -= 1;
        }
    }

    /// Puts each server's rota at a random point of its step, as if it had been going round before 0s.
    pub(super) fn start_rotas(&mut self, cx: &mut Context<'_, 'm>, workload: &CompiledWorkload<'_>) {
        let (interval, rng) = (interval_of(workload), &mut self.rngs[workload.id.index()].timing);
        let rotas = grown(&mut self.rotas.0, workload.id.index()).by_server.iter_mut();
        for (server, rota) in (0..).map(ServerSlot).zip(rotas).filter(|(_, rota)| rota.present > 0) {
            let step = rota.step(interval).0;
            let phase = ((u128::from(rng.next_u64()) * u128::from(step)) >> 64) as u64;
            rota.last_turn_ahead = Time(interval.0 - step + phase);
            rota.schedule(cx, workload, server);
            if let (Some((Role::Save, save)), Time::ZERO) = (workload.spec.role, workload.spec.from) {
                for (turn, member) in (0..).zip(&rota.members).filter(|(_, member)| member.ready == Time::ZERO) {
                    self.saves.assume_saved(member.owner, save, Span(interval.0.saturating_sub(phase + turn * step)));
                }
            }
        }
    }

    pub(super) fn turn_rota(&mut self, cx: &mut Context<'_, 'm>, id: WorkloadId, server: ServerSlot) {
        let (workload, now) = (self.workload(id), cx.now());
        let (rota, interval) = (&mut self.rotas.0[id.index()].by_server[server.index()], interval_of(workload));
        if rota.due != now {
            return;
        }
        rota.due = Time::NEVER;
        // A user who has left since makes the step longer.
        let is_due = rota.present > 0 && rota.next_turn(interval) <= now;
        let chosen = if is_due {
            rota.last_turn_ahead = rota.last_turn_ahead + rota.step(interval);
            rota.take_turn(cx)
        } else {
            None
        };
        rota.schedule(cx, workload, server);
        if let Some(owner) = chosen {
            self.fire(cx, workload, owner, Draws::default());
        }
    }
}
