//! The retries that each caller can still pay for.

use rustc_hash::FxHashMap;

use crate::model::RetryQuota;
use crate::sim::population::Caller;
use crate::units::Amount;

/// What each caller has spent of a quota. A caller that has spent nothing has no entry.
#[derive(Default)]
pub(super) struct RetryQuotas(FxHashMap<(Caller, RetryQuota), Amount>);

impl RetryQuotas {
    /// Pays for one retry, if the caller can.
    pub(super) fn pay(&mut self, caller: Caller, quota: RetryQuota) -> bool {
        let spent = self.0.entry((caller, quota)).or_default();
        let can_pay = spent.0 + Amount::ONE.0 <= Amount::whole(quota.retries.into()).0;
        spent.0 += if can_pay { Amount::ONE.0 } else { 0 };
        can_pay
    }

    pub(super) fn note_success(&mut self, caller: Caller, quota: RetryQuota) {
        if let Some(spent) = self.0.remove(&(caller, quota)).filter(|spent| *spent > quota.per_success) {
            self.0.insert((caller, quota), Amount(spent.0 - quota.per_success.0));
        }
    }
}
