//! Whether a limit on held items is filling up. By Little's law, the level that a load leads to is the units times the
//! seconds that it adds to the items' lives in each second.

use std::collections::BTreeMap;

use super::drain::{Balance, Drain};
use super::{Claim, CounterSlot, Limiter, Load};
use crate::units::{Span, Time};

/// The items must have grown by more than so many standard deviations of their comings and goings.
const GROWTH_IN_DEVIATIONS: f64 = 2.0;

/// What has been stored and freed since some time.
#[derive(Debug, Default)]
pub(super) struct Turnover {
    since: Time,
    counters: BTreeMap<CounterSlot, Flow>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Flow {
    /// What was stored less what was freed, and the sum of the squares of each such change.
    growth: f64,
    variance: f64,
    /// The units times the seconds that were added to the items' lives.
    promised: f64,
}

/// The units of an item, and how long it has to live.
pub(crate) type Life = (u64, Span);

impl Limiter<'_> {
    /// Replaces one item of a counter by another. Either may have no units.
    pub(crate) fn replace_item(&mut self, counter: CounterSlot, now: Time, old: Life, new: Life) {
        let claim = |units| Claim { counter, units, server: Load::default() };
        self.give_back(claim(old.0), now);
        self.hold(claim(new.0), now);
        if !self.by_server {
            let flow = self.turnover.counters.entry(counter).or_default();
            let (growth, promise) = (new.0 as f64 - old.0 as f64, |life: Life| life.0 as f64 * life.1.as_secs_f64());
            flow.growth += growth;
            flow.variance += growth * growth;
            flow.promised += promise(new) - promise(old);
        }
    }

    pub(crate) fn restart_turnover(&mut self, now: Time) {
        self.turnover = Turnover { since: now, counters: BTreeMap::new() };
    }

    /// The counters whose items are growing towards more than the allowance.
    pub(super) fn filling(&self, now: Time) -> Drain {
        let (seconds, allowance) = ((now - self.turnover.since).as_secs_f64(), self.allowance_for(Load::default()));
        let mut drain = Drain { at: now, is_level: true, ..Drain::default() };
        for (&counter, flow) in &self.turnover.counters {
            let steady_use = flow.promised / seconds / allowance.as_f64();
            let reserve = allowance.as_f64() - self.in_use(counter) as f64;
            if flow.growth > GROWTH_IN_DEVIATIONS * flow.variance.sqrt() && seconds > 0.0 {
                drain.steady_use = drain.steady_use.max(steady_use);
                if steady_use > 1.0 && reserve > 0.0 {
                    let rate = flow.growth / seconds;
                    drain.near.push(Balance { counter, rate, refill: 0.0, reserve, is_full: false, lifetime: None });
                    drain.has_reserve = true;
                }
            }
        }
        drain
    }
}
