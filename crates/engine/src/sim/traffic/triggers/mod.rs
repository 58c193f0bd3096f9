//! When workloads fire. Each keeps one clock for all its owners, so that no owner needs a timer in the calendar.

mod arming;

use std::collections::VecDeque;

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::keys::Draws;
use super::prefetch::FEW_OWNERS;
use super::rosters::Rosters;
use super::turns::Turns;
use super::{Context, Traffic};
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::model::{Trigger, WorkloadId};
use crate::random::{happens, pick};
use crate::sim::ids::{OwnerSlot, Serial};
use crate::units::{Quantity, Share, Span, Time};

/// Owners are known this many firings ahead, so that their records can be on their way from memory.
const LOOKAHEAD: usize = 16;
/// Firings between the prefetches of two links of a chain of records.
const FIRINGS_APART: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Timer {
    at: Time,
    owner: OwnerSlot,
    serial: Serial,
}

#[derive(Default)]
struct WorkloadClock {
    next: Time,

    /// For `every`. All have one interval, so they ring in the order in which they were set.
    timers: VecDeque<Timer>,
    /// For `rate`: the random words that will pick the next owners.
    picks: [u64; LOOKAHEAD],
    /// Firings so far.
    fired: usize,
}

pub(super) struct Triggers<'m> {
    clocks: Vec<WorkloadClock>,
    pub(super) turns: Turns,
    rosters: Rosters<'m>,
    /// For each kind of owner, the workloads that keep something for each owner apart from a roster.
    unlisted: [Vec<WorkloadId>; 6],
}

impl<'m> Triggers<'m> {
    pub(super) fn new(compiled: &Compiled<'m>) -> Self {
        let clocks = compiled.workloads.iter().map(|_| WorkloadClock { next: Time::NEVER, ..WorkloadClock::default() });
        let rosters = Rosters::new(compiled);
        let unlisted = compiled
            .triggered_by
            .each_ref()
            .map(|ids| ids.iter().copied().filter(|&id| !rosters.has_list(id)).collect());
        Self { clocks: clocks.collect(), turns: Turns::new(compiled.workloads.len()), rosters, unlisted }
    }

    #[inline(always)]
    pub(super) fn prefetch_owner(&self, owner: OwnerSlot) {
        self.rosters.prefetch(owner);
    }

    pub(super) fn clock(&self, workload: WorkloadId) -> Time {
        self.clocks[workload.index()].next
    }

    #[inline]
    pub(super) fn set_clock(&mut self, workload: WorkloadId, next: Time) {
        self.clocks[workload.index()].next = next;
        self.turns.call_by(workload, next);
    }
}

impl<'m> Traffic<'m> {
    /// Sizes the large tables for so many users, which saves copying them as they grow.
    pub(in crate::sim) fn reserve(&mut self, users: usize) {
        self.triggers.rosters.reserve(users);
        for &id in &self.compiled.triggered_by[OwnerKind::User as usize] {
            if let Trigger::Every { .. } = self.model.workloads[id.index()].trigger {
                self.triggers.clocks[id.index()].timers.reserve(users);
            }
        }
    }

    /// The next workload's turn. Of workloads that are due together, it is the first in the model.
    #[inline(always)]
    pub(in crate::sim) fn next_turn(&self, now: Time) -> (Time, WorkloadId) {
        self.triggers.turns.next(now)
    }

    /// Rescales the wait for a Poisson workload's next firing, which was drawn for `surplus` more owners than it has.
    fn rescale_rate(&mut self, now: Time, workload: &CompiledWorkload<'_>, surplus: isize) {
        let Trigger::Rate { per_second } = workload.spec.trigger else { return };
        let clock = &self.triggers.clocks[workload.id.index()];
        let (owners, from) = (self.triggers.rosters[workload.id].len(), now.max(workload.spec.from));
        if clock.next == Time::NEVER || owners == 0 {
            return self.draw_next_firing(workload.id, per_second, from);
        }
        let scale = owners.saturating_add_signed(surplus) as f64 / owners as f64;
        self.triggers.set_clock(workload.id, from + Span::from_f64((clock.next - from).to_f64() * scale));
    }

    #[inline(always)]
    fn draw_next_firing(&mut self, workload: WorkloadId, per_second: f64, from: Time) {
        let rate = per_second * self.triggers.rosters[workload].len() as u32 as f64;
        let timing = &mut self.rngs[workload.index()].timing;
        let next =
            if rate > 0.0 { from + Span::from_f64(1e9 / rate * timing.sample::<f64, _>(Exp1)) } else { Time::NEVER };
        self.triggers.set_clock(workload, next);
    }

    fn set_timer(&mut self, cx: &Context<'_, 'm>, workload: &CompiledWorkload<'_>, owner: OwnerSlot, interval: Span) {
        let at = cx.now() + interval;
        if at < cx.clock.horizon().min(workload.spec.until) {
            let timers = &mut self.triggers.clocks[workload.id.index()].timers;
            timers.push_back(Timer { at, owner, serial: cx.population[owner].serial });
            if timers.len() == 1 {
                self.triggers.set_clock(workload.id, at);
            }
        }
    }

    pub(super) fn fire_first(&mut self, cx: &mut Context<'_, 'm>, id: WorkloadId, owner: OwnerSlot, serial: Serial) {
        let workload = self.workload(id);
        if let Trigger::Every { interval, .. } = workload.spec.trigger
            && cx.population[owner].serial == serial
        {
            self.set_timer(cx, workload, owner, interval);
            self.fire(cx, workload, owner, Draws::default());
        }
    }

    /// Sets each workload's clock, once the population at 0s is complete.
    pub(in crate::sim) fn start(&mut self, cx: &mut Context<'_, 'm>) {
        for workload in &self.compiled.workloads {
            let (clock, from) = (&mut self.triggers.clocks[workload.id.index()], workload.spec.from);
            let first = match &workload.spec.trigger {
                Trigger::At(times) => times.first().copied(),
                Trigger::Every { .. } if workload.spec.in_turn.is_some() => {
                    self.start_rotas(cx, workload);
                    continue;
                }
                Trigger::Every { .. } => {
                    clock.timers.make_contiguous().sort_unstable_by_key(|timer| timer.at);
                    clock.timers.front().map(|timer| timer.at)
                }
                Trigger::InPhase { interval, phase } => {
                    Some(*phase + Span((from - *phase).0.next_multiple_of(interval.0)))
                }
                Trigger::Rate { per_second } => {
                    clock.picks.fill_with(|| self.rngs[workload.id.index()].owner.next_u64());
                    self.draw_next_firing(workload.id, *per_second, from);
                    continue;
                }
                Trigger::Loop(_) => Some(from),
                Trigger::Replay(_) | Trigger::Driver(_) => Some(Time::ZERO),
                Trigger::Arrival | Trigger::Departure | Trigger::Called => None,
            };
            self.triggers.set_clock(workload.id, first.unwrap_or(Time::NEVER));
        }
    }

    /// A workload's turn: it fires if its clock says so, and starts one action. Earlier stages may then have work.
    #[inline(always)]
    pub(in crate::sim) fn take_turn(&mut self, cx: &mut Context<'_, 'm>, id: WorkloadId) {
        let (workload, now) = (self.workload(id), cx.now());
        let mut alone = None;
        if self.triggers.turns.time_of(id) <= now {
            if self.triggers.clocks[id.index()].next <= now {
                alone = self.ring(cx, workload);
            }
            self.triggers.turns.set(id, self.triggers.clocks[id.index()].next);
        }
        match alone {
            Some(owner) => self.fire_in_turn(cx, workload, owner),
            None => self.start_next_firing(cx, workload),
        }
    }

    /// Winds a workload's clock on and fires. If only one owner is due, returns that owner for the caller to fire.
    #[inline(always)]
    fn ring(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>) -> Option<OwnerSlot> {
        let clock = &mut self.triggers.clocks[workload.id.index()];
        // Not when the clock is set: a Poisson wait that was forgotten would be drawn again until it fell in time.
        if cx.now() >= workload.spec.until {
            clock.next = Time::NEVER;
            return None;
        }
        clock.fired += 1;
        let next = match &workload.spec.trigger {
            Trigger::Rate { per_second } => {
                let owner = self.ring_poisson(cx, workload, *per_second);
                return (workload.spec.shape.is_flat() || self.is_within_shape(cx.now(), workload)).then_some(owner);
            }
            Trigger::Every { interval, .. } => return self.ring_timers(cx, workload, *interval),
            Trigger::Replay(_) | Trigger::Driver(_) => self.run_driver(cx, workload),
            Trigger::At(times) => times.get(clock.fired).copied().unwrap_or(Time::NEVER),
            Trigger::InPhase { interval, .. } => cx.now() + *interval,
            Trigger::Arrival | Trigger::Departure | Trigger::Loop(_) | Trigger::Called => Time::NEVER,
        };
        self.triggers.set_clock(workload.id, next);
        self.fire_for_all(cx, workload);
        None
    }

    /// A rate with a shape rings at its whole rate, and keeps the shape's share of the firings.
    #[inline(never)]
    fn is_within_shape(&mut self, now: Time, workload: &CompiledWorkload<'_>) -> bool {
        happens(Share(workload.spec.shape.at(now)), &mut self.rngs[workload.id.index()].timing)
    }

    #[inline(never)]
    fn fire_for_all(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>) {
        let mut owners = self.triggers.rosters[workload.id].to_vec();
        owners.sort_by_cached_key(|&owner| cx.population[owner].serial);
        owners.into_iter().for_each(|owner| self.fire(cx, workload, owner, Draws::default()));
    }

    #[inline(always)]
    fn ring_poisson(&mut self, cx: &Context<'_, 'm>, workload: &CompiledWorkload<'_>, per_second: f64) -> OwnerSlot {
        let (clock, owners) = (&mut self.triggers.clocks[workload.id.index()], &self.triggers.rosters[workload.id]);
        let turn = clock.fired - 1;
        let word =
            std::mem::replace(&mut clock.picks[turn % LOOKAHEAD], self.rngs[workload.id.index()].owner.next_u64());
        let owner = owners[pick(word, owners.len())];
        if owners.len() > FEW_OWNERS {
            let picks = &self.triggers.clocks[workload.id.index()].picks;
            let position = |link| pick(picks[(turn + link * FIRINGS_APART) % LOOKAHEAD], owners.len());
            prefetch_index::prefetch_index(owners, position(4));
            self.prefetch_firings(cx, workload, |link| owners[position(link)]);
        }
        self.draw_next_firing(workload.id, per_second, cx.now());
        owner
    }

    #[inline(always)]
    fn ring_timers(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        interval: Span,
    ) -> Option<OwnerSlot> {
        let (now, mut is_alone) = (cx.now(), true);
        loop {
            let timers = &mut self.triggers.clocks[workload.id.index()].timers;
            let timer = timers.pop_front()?;
            let is_present = cx.population[timer.owner].serial == timer.serial;
            if is_present {
                timers.push_back(Timer { at: now + interval, ..timer });
            }
            let next = timers.front().map_or(Time::NEVER, |timer| timer.at);
            if timers.len() > FEW_OWNERS {
                let timers = &self.triggers.clocks[workload.id.index()].timers;
                self.prefetch_firings(cx, workload, |link| timers[link * FIRINGS_APART].owner);
            }
            let is_last = next > now;
            is_alone &= is_last;
            if is_present && !is_alone {
                self.fire(cx, workload, timer.owner, Draws::default());
            }
            if is_last {
                self.triggers.set_clock(workload.id, next);
                return (is_present && is_alone).then_some(timer.owner);
            }
        }
    }
}
