//! The sliding log. All counters of a limit share one, since their charges expire in the order they were made.

use super::CounterSlot;
use super::fifo::Fifo;
use crate::units::Time;

/// Expired charges are cleared when this many are waiting, unless a counter looks full sooner:
/// in a batch, the processor fetches their counters side by side.
const BATCH: usize = 64;

/// One counter's part of the log. Charges are numbered from the start of the run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Account {
    /// May still include charges that have expired.
    pub(super) used: u64,
    /// Charges before this belong to an earlier tenant of the counter's slot. With links, the oldest live one.
    oldest: u64,
    newest: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Charge {
    expires: Time,
    pub(super) counter: CounterSlot,
    units: u32,
}

#[derive(Debug, Default)]
pub(super) struct SlidingLog {
    charges: Fifo<Charge>,
    /// For each charge, how much further on its counter's next one is. Kept only where forecasts are asked for.
    links: Option<Fifo<u32>>,
    /// The number of the first of `charges`.
    first: u64,
    batch_expires: Time,
}

impl SlidingLog {
    pub(super) fn new(forecasts: bool) -> Self {
        Self { links: forecasts.then(Fifo::default), ..Self::default() }
    }

    pub(super) fn open_account(&self) -> Account {
        Account { used: 0, oldest: self.first + self.charges.len() as u64, newest: 0 }
    }

    #[inline(always)]
    pub(super) fn charge(&mut self, counter: CounterSlot, account: &mut Account, units: u64, expires: Time) {
        match u32::try_from(units) {
            Ok(0) => {}
            Ok(units) => self.append(Charge { expires, counter, units }, account),
            Err(_) => self.charge_in_parts(counter, account, units, expires),
        }
    }

    #[cold]
    fn charge_in_parts(&mut self, counter: CounterSlot, account: &mut Account, mut units: u64, expires: Time) {
        while units > 0 {
            let part = u32::try_from(units).unwrap_or(u32::MAX);
            self.append(Charge { expires, counter, units: part }, account);
            units -= u64::from(part);
        }
    }

    #[inline(always)]
    fn append(&mut self, charge: Charge, account: &mut Account) {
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

    #[inline]
    pub(super) fn has_batch_to_clear(&self, now: Time) -> bool {
        self.batch_expires <= now
    }

    /// Notes when enough will have expired for another batch. Until then, only a counter that looks full clears any.
    pub(super) fn plan_batch(&mut self, if_few: Time) {
        self.batch_expires = self.charges.get(BATCH).map_or(if_few, |charge| charge.expires);
    }

    /// The counter of a charge that will be cleared soon.
    #[inline]
    pub(super) fn upcoming(&self) -> Option<CounterSlot> {
        self.charges.get(BATCH / 4).map(|charge| charge.counter)
    }

    #[inline]
    pub(super) fn first_expired(&self, now: Time) -> Option<Charge> {
        self.charges.get(0).filter(|charge| charge.expires <= now)
    }

    /// Removes the charge that `first_expired` gave, from the log and from its counter's account.
    #[inline]
    pub(super) fn clear(&mut self, charge: Charge, account: &mut Account) {
        self.charges.pop_front();
        let link = self.links.as_mut().and_then(Fifo::pop_front).unwrap_or(0);
        if self.first >= account.oldest {
            account.used -= u64::from(charge.units);
            account.oldest = self.first + u64::from(link);
        }
        self.first += 1;
    }

    /// When no more than `most` of the account's charges will be left.
    pub(super) fn forecast(&self, account: &Account, most: u64) -> Time {
        let links = self.links.as_ref().expect("the plan keeps links wherever a forecast is asked for");
        let mut position = (account.oldest - self.first) as usize;
        let mut used = account.used;
        loop {
            let charge = self.charges.get(position).expect("a link leads to a charge");
            used -= u64::from(charge.units);
            if used <= most {
                return charge.expires;
            }
            position += links.get(position).unwrap_or(0) as usize;
        }
    }
}
