//! The requests of each call and each service.

use indexmap::IndexMap;
use quotasim_engine::model::Call;
use quotasim_engine::outcome::CallOutcome;

use super::counted::Counted;
use super::sums::add_call;
use crate::count::ratio;
use crate::summary::CallFigures;

impl Counted<'_> {
    /// The calls that were made, added up by the name that `group` gives them.
    pub(super) fn calls(self, group: fn(&Call) -> &String) -> IndexMap<String, CallFigures> {
        let mut sums = IndexMap::<&String, CallOutcome>::new();
        for (call, made) in self.model.service.calls.iter().zip(&self.sum.calls).filter(|(_, made)| made.requests > 0) {
            add_call(sums.entry(group(call)).or_default(), made);
        }
        let figures = |sum: &CallOutcome| {
            let amounts = self.model.service.amounts.iter().zip(&sum.amounts).filter(|(_, used)| **used > 0);
            CallFigures {
                requests: self.mean(sum.requests),
                ok: self.mean(sum.ok()),
                cached: self.mean(sum.cached),
                dropped: self.mean(sum.dropped),
                failed: self.mean(sum.failed),
                drop_rate: ratio(sum.dropped, sum.requests),
                amounts: amounts.map(|(name, used)| (name.clone(), self.mean(*used))).collect(),
            }
        };
        sums.iter().map(|(name, sum)| ((*name).clone(), figures(sum))).collect()
    }
}
