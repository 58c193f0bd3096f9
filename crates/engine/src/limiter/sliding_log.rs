//! The sliding log. All counters of a limit share one, since their charges expire in the order they were made.

use super::algorithm::{Context, Counting, State};
use super::fifo::Fifo;
use super::{Claim, CounterSlot, Limiter};
use crate::slab::Slot;
use crate::units::{Amount, Time};

/// Expired charges are cleared when this many are waiting, unless a counter looks full sooner:
/// in a batch, the processor fetches their counters side by side.
const BATCH: usize = 64;

/// One counter's part of the log. Charges are numbered from the start of the run.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlidingLog {
    /// May still include charges that have expired.
    used: u64,
    /// Charges before this belong to an earlier counter in the same slot. With links, the oldest live one.
    oldest: u64,
    newest: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Charge {
    expires: Time,
    counter: CounterSlot,
    units: u32,
}

#[derive(Debug, Default)]
pub(super) struct ChargeLog {
    charges: Fifo<Charge>,
    /// For each charge, how much further on its counter's next one is. Kept only where forecasts are asked for.
    links: Option<Fifo<u32>>,
    /// The number of the first of `charges`.
    first: u64,
    /// When enough will have expired for another batch.
    batch_expires: Time,
}

impl ChargeLog {
    pub(super) fn new(forecasts: bool) -> Self {
        Self { links: forecasts.then(Fifo::default), ..Self::default() }
    }

    #[inline(always)]
    fn charge(&mut self, counter: CounterSlot, account: &mut SlidingLog, units: u64, expires: Time) {
        match u32::try_from(units) {
            Ok(0) => {}
            Ok(units) => self.append(Charge { expires, counter, units }, account),
            Err(_) => self.charge_in_parts(counter, account, units, expires),
        }
    }

    #[cold]
    fn charge_in_parts(&mut self, counter: CounterSlot, account: &mut SlidingLog, mut units: u64, expires: Time) {
        while units > 0 {
            let part = u32::try_from(units).unwrap_or(u32::MAX);
            self.append(Charge { expires, counter, units: part }, account);
            units -= u64::from(part);
        }
    }

    #[inline(always)]
    fn append(&mut self, charge: Charge, account: &mut SlidingLog) {
        if let Some(links) = &mut self.links {
            let number = self.first + links.len() as u64;
            if account.used == 0 {
                account.oldest = number;
            } else {
                links.set((account.newest - self.first) as usize, (number - account.newest) as u32);
            }
            links.push_back(0);
            account.newest = number;
        }
        self.charges.push_back(charge);
        account.used += u64::from(charge.units);
    }
}

impl Limiter<'_> {
    /// Removes the charges that have expired from the log, and from their counters.
    #[inline(never)]
    pub(crate) fn clear_expired(&mut self, now: Time) {
        let log = &mut self.log;
        while log.charges.front().first().is_some_and(|charge| charge.expires <= now) {
            let (charges, links) = (log.charges.front(), log.links.as_ref().map_or(&[][..], Fifo::front));
            let mut cleared = 0;
            while let Some(charge) = charges.get(cleared).filter(|charge| charge.expires <= now) {
                if let Some(upcoming) = charges.get(cleared + BATCH / 4) {
                    prefetch_index::prefetch_index(&self.counters, upcoming.counter.index());
                }
                let number = log.first + cleared as u64;
                if let State::SlidingLog(account) = &mut self.counters[charge.counter.index()].state
                    && number >= account.oldest
                {
                    account.used -= u64::from(charge.units);
                    account.oldest = number + links.get(cleared).map_or(0, |&link| u64::from(link));
                }
                cleared += 1;
            }
            log.charges.remove_front(cleared);
            log.links.iter_mut().for_each(|links| links.remove_front(cleared));
            log.first += cleared as u64;
        }
        log.batch_expires = log.charges.get(BATCH).map_or(now + self.rules.period, |charge| charge.expires);
    }
}

impl Counting for SlidingLog {
    fn open(_: Option<Amount>, _: Context<'_>, log: &ChargeLog) -> Self {
        Self { used: 0, oldest: log.first + log.charges.len() as u64, newest: 0 }
    }

    #[inline(always)]
    fn is_stale(&self, units: u64, at: Context<'_>, log: &ChargeLog) -> bool {
        !at.fits(self.used, units) || log.batch_expires <= at.now
    }

    #[inline(always)]
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, log: &mut ChargeLog) -> bool {
        let fits = at.fits(self.used, claim.units);
        if fits && pay {
            log.charge(claim.counter, self, claim.units, at.now + at.scale.period);
        }
        fits
    }

    fn forecast(&self, units: u64, at: Context<'_>, log: &ChargeLog) -> Time {
        let Some(most) = at.allowance.floor().checked_sub(units) else { return Time::NEVER };
        let links = log.links.as_ref().expect("a limit that is asked for forecasts keeps links");
        let (mut position, mut used) = ((self.oldest - log.first) as usize, self.used);
        loop {
            let charge = log.charges.get(position).expect("a link leads to a charge");
            used -= u64::from(charge.units);
            if used <= most {
                return charge.expires;
            }
            position += links.get(position).unwrap_or(0) as usize;
        }
    }

    fn give_back(&mut self, _: u64) {}

    fn settle(&mut self, _: bool, _: Context<'_>) {}

    fn charges_in_the_way(&self, _: Context<'_>) -> u64 {
        self.used
    }

    fn is_idle(&mut self, _: Context<'_>) -> bool {
        self.used == 0
    }

    fn reserve(self, at: Context<'_>) -> (f64, f64) {
        at.unused(self.used)
    }

    fn use_up(&mut self, counter: CounterSlot, _: Time, at: Context<'_>, log: &mut ChargeLog) {
        let room = at.allowance.floor().saturating_sub(self.used);
        log.charge(counter, self, room, at.now + at.scale.period);
    }
}
