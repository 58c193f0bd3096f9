//! When workloads fire. Each keeps one clock for all its owners, so that no owner needs a timer in the calendar.

use std::collections::VecDeque;

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::Sim;
use super::event::Event;
use super::firing::Draws;
use super::owners::{OwnerSlot, Since};
use super::prefetch::FEW_OWNERS;
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::model::{Trigger, WorkloadId};
use crate::random::pick;
use crate::slab::{Slot, grown};
use crate::units::{Quantity, Span, Time};
use crate::varying::Varying;

/// Owners are known this many firings ahead, so that their records can be on their way from memory.
const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Timer {
    at: Time,
    owner: OwnerSlot,
    serial: u32,
}

#[derive(Default)]
struct Clock {
    next: Time,
    /// The present owners, for triggers that fire for all or for any of them.
    roster: Vec<OwnerSlot>,
    /// Each owner's position in the roster.
    positions: Vec<u32>,
    /// For `every`: one interval for all means that timers ring in the order in which they were set.
    timers: VecDeque<Timer>,
    /// For `rate`: the words that will pick the next owners.
    picks: [u64; LOOKAHEAD],
    /// Firings so far.
    fired: usize,
}

pub(super) struct Triggers {
    clocks: Vec<Clock>,
    /// For each workload, when it next has something to do.
    due: Vec<Time>,
}

impl Triggers {
    pub(super) fn new(plan: &Compiled<'_>) -> Self {
        let clocks = plan.workloads.iter().map(|_| Clock { next: Time::NEVER, ..Clock::default() });
        Self { clocks: clocks.collect(), due: vec![Time::NEVER; plan.workloads.len()] }
    }

    pub(super) fn reserve(&mut self, workload: &CompiledWorkload<'_>, owners: usize) {
        let clock = &mut self.clocks[workload.id.index()];
        match workload.spec.trigger {
            Trigger::Every { .. } => clock.timers.reserve(owners),
            Trigger::Arrival | Trigger::Departure | Trigger::Called | Trigger::Replay(_) => {}
            _ => {
                clock.roster.reserve(owners);
                clock.positions.reserve(owners);
            }
        }
    }

    /// Of workloads that are due together, the first in the file.
    #[inline(always)]
    pub(super) fn earliest(&self) -> (Time, WorkloadId) {
        let mut first = (Time::NEVER, 0);
        for (index, &due) in self.due.iter().enumerate() {
            first = std::hint::select_unpredictable(due < first.0, (due, index), first);
        }
        (first.0, WorkloadId::from_index(first.1))
    }

    /// Gives a workload a turn by `at`. A turn with nothing to do is harmless.
    #[inline]
    pub(super) fn call_by(&mut self, workload: WorkloadId, at: Time) {
        self.due[workload.index()] = self.due[workload.index()].min(at);
    }

    #[inline]
    pub(super) fn set_clock(&mut self, workload: &CompiledWorkload<'_>, next: Time) {
        self.clocks[workload.id.index()].next = next;
        self.call_by(workload.id, next);
    }
}

impl<'m> Sim<'m> {
    pub(super) fn arm_trigger(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, since: Since) {
        match (&workload.spec.trigger, since) {
            (&Trigger::Every { interval, first }, _) => self.arm_timer(workload, owner, since, interval, first),
            (Trigger::Arrival, Since::Now) => self.fire_on_arrival(workload, owner),
            (Trigger::Arrival, _) => {
                self.assume_completed(workload, owner);
                self.assume_taken(workload, owner);
            }
            (Trigger::Loop(_), Since::Now) if self.now > workload.spec.from => self.fire_on_arrival(workload, owner),
            (Trigger::At(_) | Trigger::InPhase { .. } | Trigger::Rate { .. } | Trigger::Loop(_), _) => {
                let clock = &mut self.triggers.clocks[workload.id.index()];
                *grown(&mut clock.positions, owner.index()) = clock.roster.len() as u32;
                clock.roster.push(owner);
                if let Since::Now = since {
                    self.follow_roster(workload, -1);
                }
            }
            (Trigger::Departure | Trigger::Called | Trigger::Replay(_), _) => {}
        }
    }

    /// Sets an `every` timer, which first rings when its owner is `first` old, or else one interval old.
    fn arm_timer(
        &mut self,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        since: Since,
        interval: Span,
        first: Option<Varying<Span>>,
    ) {
        let (id, serial) = (workload.id, self.owners[owner].serial);
        let timing = &mut self.workload_luck[id.index()].timing;
        // Clients and homes have no past to be part-way through, so `first` sets their timers going at 0s.
        let has_past = workload.kind == OwnerKind::Server
            || (workload.kind == OwnerKind::User && self.model.people.users.is_some());
        let age = match since {
            Since::Now if first.is_none() => return self.set_timer(workload, owner, interval),
            Since::Now => Span::ZERO,
            Since::Before(age) => age,
            Since::Always if first.is_some() && !has_past => Span::ZERO,
            Since::Always => {
                let phase = (u128::from(timing.next_u64()) * u128::from(interval.0)) >> 64;
                return self.resume_timer(workload, owner, interval, Span(phase as u64));
            }
        };
        let first_age = first.map_or(interval, |first| first.draw(timing));
        if age > first_age {
            let running = age.0 - first_age.0;
            self.resume_timer(workload, owner, interval, Span((interval.0 - running % interval.0) % interval.0));
        } else if first.is_some() {
            // It may be more than an interval away, which the ordered timers cannot hold.
            self.schedule_new_action(self.now + Span(first_age.0 - age.0), id, Event::FirstFiring(id, owner, serial));
        } else {
            let at = Time(interval.0 - age.0);
            self.triggers.clocks[id.index()].timers.push_back(Timer { at, owner, serial });
        }
    }

    /// Sets a timer that last rang before 0s, and next rings at `phase`.
    fn resume_timer(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, interval: Span, phase: Span) {
        let timer = Timer { at: Time::at(phase), owner, serial: self.owners[owner].serial };
        self.triggers.clocks[workload.id.index()].timers.push_back(timer);
        self.assume_saved(workload, owner, Span(interval.0 - phase.0));
    }

    pub(super) fn disarm_trigger(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        let clock = &mut self.triggers.clocks[workload.id.index()];
        if let Trigger::Departure = workload.spec.trigger {
            self.fire(workload, owner, Draws::default());
        } else if let Some(&position) = clock.positions.get(owner.index())
            && clock.roster.get(position as usize) == Some(&owner)
        {
            clock.roster.swap_remove(position as usize);
            if let Some(moved) = clock.roster.get(position as usize) {
                clock.positions[moved.index()] = position;
            }
            self.follow_roster(workload, 1);
        }
    }

    /// Stretches the wait for a Poisson workload's next firing, which was drawn for `surplus` more owners than it has.
    fn follow_roster(&mut self, workload: &'m CompiledWorkload<'m>, surplus: isize) {
        let Trigger::Rate { per_second } = workload.spec.trigger else { return };
        let clock = &self.triggers.clocks[workload.id.index()];
        let (owners, from) = (clock.roster.len(), self.now.max(workload.spec.from));
        if clock.next == Time::NEVER || owners == 0 {
            self.draw_next_firing(workload, per_second, from);
        } else {
            let stretch = owners.saturating_add_signed(surplus) as f64 / owners as f64;
            self.triggers.set_clock(workload, from + Span::from_f64((clock.next - from).to_f64() * stretch));
        }
    }

    #[inline(always)]
    fn draw_next_firing(&mut self, workload: &'m CompiledWorkload<'m>, per_second: f64, from: Time) {
        let rate = per_second * self.triggers.clocks[workload.id.index()].roster.len() as u32 as f64;
        let next = if rate > 0.0 {
            from + Span::from_f64(1e9 / rate * self.workload_luck[workload.id.index()].timing.sample::<f64, _>(Exp1))
        } else {
            Time::NEVER
        };
        self.triggers.set_clock(workload, next);
    }

    fn set_timer(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, interval: Span) {
        let at = self.now + interval;
        if at < self.end.min(workload.spec.until) {
            let timers = &mut self.triggers.clocks[workload.id.index()].timers;
            timers.push_back(Timer { at, owner, serial: self.owners[owner].serial });
            if timers.len() == 1 {
                self.triggers.set_clock(workload, at);
            }
        }
    }

    pub(super) fn fire_first(&mut self, id: WorkloadId, owner: OwnerSlot, serial: u32) {
        let workload = &self.plan.workloads[id.index()];
        if let Trigger::Every { interval, .. } = workload.spec.trigger
            && self.owners[owner].serial == serial
        {
            self.set_timer(workload, owner, interval);
            self.fire(workload, owner, Draws::default());
        }
    }

    /// Sets each clock, once the owners present at 0s are enrolled.
    pub(super) fn start_triggers(&mut self) {
        for workload in &self.plan.workloads {
            let (clock, from) = (&mut self.triggers.clocks[workload.id.index()], workload.spec.from);
            let first = match &workload.spec.trigger {
                Trigger::At(times) => times.first().copied(),
                Trigger::Every { .. } => {
                    clock.timers.make_contiguous().sort_unstable_by_key(|timer| timer.at);
                    clock.timers.front().map(|timer| timer.at)
                }
                Trigger::InPhase { interval, phase } => {
                    Some(*phase + Span((from - *phase).0.next_multiple_of(interval.0)))
                }
                Trigger::Rate { per_second } => {
                    clock.picks.fill_with(|| self.workload_luck[workload.id.index()].owner.next_u64());
                    self.draw_next_firing(workload, *per_second, from);
                    continue;
                }
                Trigger::Loop(_) => Some(from),
                Trigger::Replay(replay) => self.open_log(workload, replay),
                Trigger::Arrival | Trigger::Departure | Trigger::Called => None,
            };
            self.triggers.set_clock(workload, first.unwrap_or(Time::NEVER));
        }
    }

    /// A workload's turn: it fires if its clock says so, and starts one action. Earlier stages may then have work.
    #[inline(always)]
    pub(super) fn run_workload(&mut self, workload: &'m CompiledWorkload<'m>) {
        let index = workload.id.index();
        let alone = if self.triggers.clocks[index].next <= self.now { self.ring(workload) } else { None };
        match alone {
            Some(owner) => self.fire_in_turn(workload, owner),
            None => self.start_next_firing(workload),
        }
        self.triggers.due[index] =
            if self.firings.has_due(workload.id) { self.now } else { self.triggers.clocks[index].next };
    }

    /// Winds the clock on and fires, but leaves it to the caller to fire for an owner who is alone in being due.
    #[inline(always)]
    fn ring(&mut self, workload: &'m CompiledWorkload<'m>) -> Option<OwnerSlot> {
        let clock = &mut self.triggers.clocks[workload.id.index()];
        // Not when the clock is set: a Poisson wait that was forgotten would be drawn again until it fell in time.
        if self.now >= workload.spec.until {
            clock.next = Time::NEVER;
            return None;
        }
        clock.fired += 1;
        let next = match &workload.spec.trigger {
            Trigger::Rate { per_second } => return Some(self.ring_poisson(workload, *per_second)),
            Trigger::Every { interval, .. } => return self.ring_timers(workload, *interval),
            Trigger::Replay(replay) => self.replay_row(workload, replay).unwrap_or(Time::NEVER),
            Trigger::At(times) => times.get(clock.fired).copied().unwrap_or(Time::NEVER),
            Trigger::InPhase { interval, .. } => self.now + *interval,
            _ => Time::NEVER,
        };
        self.triggers.set_clock(workload, next);
        self.fire_for_all(workload);
        None
    }

    #[inline(never)]
    fn fire_for_all(&mut self, workload: &'m CompiledWorkload<'m>) {
        let mut roster = self.triggers.clocks[workload.id.index()].roster.clone();
        roster.sort_by_cached_key(|&owner| self.owners[owner].serial);
        roster.into_iter().for_each(|owner| self.fire(workload, owner, Draws::default()));
    }

    #[inline(always)]
    fn ring_poisson(&mut self, workload: &'m CompiledWorkload<'m>, per_second: f64) -> OwnerSlot {
        let clock = &mut self.triggers.clocks[workload.id.index()];
        let turn = clock.fired - 1;
        let word = self.workload_luck[workload.id.index()].owner.next_u64();
        let word = std::mem::replace(&mut clock.picks[turn % LOOKAHEAD], word);
        let owner = clock.roster[pick(word, clock.roster.len())];
        if clock.roster.len() > FEW_OWNERS {
            let position = |ahead| pick(clock.picks[(turn + ahead) % LOOKAHEAD], clock.roster.len());
            prefetch_index::prefetch_index(&clock.roster, position(LOOKAHEAD * 3 / 4));
            let (later, soon) = (clock.roster[position(LOOKAHEAD / 2)], clock.roster[position(LOOKAHEAD / 4)]);
            self.prefetch_firings(workload, later, soon);
        }
        self.draw_next_firing(workload, per_second, self.now);
        owner
    }

    #[inline(always)]
    fn ring_timers(&mut self, workload: &'m CompiledWorkload<'m>, interval: Span) -> Option<OwnerSlot> {
        let mut is_alone = true;
        loop {
            let timers = &mut self.triggers.clocks[workload.id.index()].timers;
            let timer = timers.pop_front()?;
            let is_present = self.owners[timer.owner].serial == timer.serial;
            if is_present {
                timers.push_back(Timer { at: self.now + interval, ..timer });
            }
            let next = timers.front().map_or(Time::NEVER, |timer| timer.at);
            if timers.len() > FEW_OWNERS {
                let (later, soon) = (timers[LOOKAHEAD / 2].owner, timers[LOOKAHEAD / 4].owner);
                self.prefetch_firings(workload, later, soon);
            }
            let is_last = next > self.now;
            is_alone &= is_last;
            if is_present && !is_alone {
                self.fire(workload, timer.owner, Draws::default());
            }
            if is_last {
                self.triggers.set_clock(workload, next);
                return (is_present && is_alone).then_some(timer.owner);
            }
        }
    }
}
