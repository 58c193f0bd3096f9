//! Giving owners their triggers as they come, and taking them away as they leave.

use super::Timer;
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::{Lock, Role, Trigger};
use crate::sim::clock::TrafficEvent;
use crate::sim::ids::OwnerSlot;
use crate::sim::population::Since;
use crate::sim::traffic::keys::Draws;
use crate::sim::traffic::{Context, Traffic};
use crate::units::{Span, Time};
use crate::varying::Varying;
use rand::Rng;

impl<'m> Traffic<'m> {
    pub(in crate::sim::traffic) fn arm_triggers(&mut self, cx: &mut Context<'_, 'm>, owner: OwnerSlot, since: Since) {
        self.triggers.rosters.add(cx.population, owner);
        // At 0s no clock is set yet, so a place in the rosters is all that their workloads need.
        let kind = cx.population[owner].kind as usize;
        let count = if since == Since::Now {
            self.compiled.triggered_by[kind].len()
        } else {
            self.triggers.unlisted[kind].len()
        };
        for index in 0..count {
            let ids = if since == Since::Now { &self.compiled.triggered_by } else { &self.triggers.unlisted };
            let workload = self.workload(ids[kind][index]);
            if cx.population.is_selected(workload.spec, owner) {
                self.arm_trigger(cx, workload, owner, since);
            }
        }
    }

    pub(in crate::sim::traffic) fn disarm_triggers(&mut self, cx: &mut Context<'_, 'm>, owner: OwnerSlot) {
        self.triggers.rosters.remove(cx.population, owner);
        for &id in &self.compiled.triggered_by[cx.population[owner].kind as usize] {
            let workload = self.workload(id);
            if cx.population.is_selected(workload.spec, owner) {
                self.disarm_trigger(cx, workload, owner);
            }
        }
    }

    fn arm_trigger(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        since: Since,
    ) {
        match (&workload.spec.trigger, since) {
            (Trigger::Every { .. }, _) if workload.spec.in_turn.is_some() => {
                let awaited =
                    workload.spec.after.map(|id| self.workload(id)).filter(|awaited| awaited.actor == OwnerKind::User);
                if awaited.is_none_or(|awaited| since != Since::Now && awaited.spec.trigger == Trigger::Arrival) {
                    self.join_rota(cx, workload, owner, since);
                }
            }
            (&Trigger::Every { interval, first }, _) => self.arm_timer(cx, workload, owner, since, interval, first),
            (Trigger::Arrival, Since::Now) => self.fire_on_arrival(cx, workload, owner),
            (Trigger::Arrival, _) => self.assume_arrived(cx, workload, owner),
            (Trigger::Loop(_), Since::Now) if cx.now() > workload.spec.from => {
                self.fire_on_arrival(cx, workload, owner)
            }
            (Trigger::Rate { .. }, Since::Now) => self.rescale_rate(cx.now(), workload, -1),
            _ => {}
        }
    }

    /// An owner that is present at 0s has completed what its arrival started, and holds the locks that it took.
    fn assume_arrived(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        let taking = || workload.steps.iter().filter(|step| matches!(step.spec.lock, Some(Lock::Take { .. })));
        if workload.gate != 0 || taking().next().is_some() {
            self.for_targets(cx, workload, owner, |_, cx, actor| cx.population.mark_completed(actor, workload.gate));
            for step in taking() {
                self.for_targets(cx, workload, owner, |traffic, cx, actor| {
                    let key = traffic.key_of(cx, workload, step, actor);
                    cx.service.assume_lock_held(Time::ZERO, key, cx.population[actor].caller);
                });
            }
        }
    }

    fn for_targets(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
        visit: impl Fn(&mut Self, &mut Context<'_, 'm>, OwnerSlot),
    ) {
        if workload.spec.fan_out.is_none() {
            return visit(self, cx, owner);
        }
        let mut actors = Vec::new();
        cx.population.find_targets(workload.spec, owner, &mut actors);
        actors.into_iter().for_each(|actor| visit(self, cx, actor));
    }

    /// Sets an `every` timer, which first rings when its owner is `first` old, or else one interval old.
    fn arm_timer(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        since: Since,
        interval: Span,
        first: Option<Varying<Span>>,
    ) {
        let (id, serial) = (workload.id, cx.population[owner].serial);
        let rng = &mut self.rngs[id.index()].timing;
        // Clients and homes have no past to be part-way through, so `first` starts their timers at 0s.
        let has_past = workload.kind == OwnerKind::Server
            || (workload.kind == OwnerKind::User && self.model.people.users.is_some());
        let age = match since {
            Since::Now if first.is_none() => return self.set_timer(cx, workload, owner, interval),
            Since::Now => Span::ZERO,
            Since::Before(age) => age,
            Since::Always if first.is_some() && !has_past => Span::ZERO,
            Since::Always => {
                let phase = (u128::from(rng.next_u64()) * u128::from(interval.0)) >> 64;
                return self.resume_timer(cx, workload, owner, interval, Span(phase as u64));
            }
        };
        let first_age = first.map_or(interval, |first| first.draw(rng));
        if age > first_age {
            let running = age.0 - first_age.0;
            self.resume_timer(cx, workload, owner, interval, Span((interval.0 - running % interval.0) % interval.0));
        } else if first.is_some() {
            // It may be more than an interval away, which the ordered timers cannot hold.
            let at = cx.now() + Span(first_age.0 - age.0);
            cx.clock.schedule_new_action(at, id, TrafficEvent::FirstFiring(id, owner, serial));
        } else {
            self.triggers.clocks[id.index()].timers.push_back(Timer { at: Time(interval.0 - age.0), owner, serial });
        }
    }

    /// Sets a timer that last rang before 0s, and next rings at `phase`.
    fn resume_timer(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
        interval: Span,
        phase: Span,
    ) {
        let timer = Timer { at: Time::at(phase), owner, serial: cx.population[owner].serial };
        self.triggers.clocks[workload.id.index()].timers.push_back(timer);
        if let (Some((Role::Save, save)), Time::ZERO) = (workload.spec.role, workload.spec.from) {
            self.for_targets(cx, workload, owner, |traffic, _, actor| {
                traffic.saves.assume_saved(actor, save, Span(interval.0 - phase.0))
            });
        }
    }

    fn disarm_trigger(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        if let Trigger::Departure = workload.spec.trigger {
            // After a crash, a final save fires only to be counted as lost.
            if !cx.population.has_server_crashed(owner) || matches!(workload.spec.role, Some((Role::FinalSave, _))) {
                self.fire(cx, workload, owner, Draws::default());
            }
        } else if workload.spec.in_turn.is_some() {
            self.leave_rota(cx, workload.id, owner);
        } else if self.triggers.rosters.has_just_lost(workload.id, owner) {
            self.rescale_rate(cx.now(), workload, 1);
        }
    }
}
