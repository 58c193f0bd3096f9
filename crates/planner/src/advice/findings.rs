//! The changes that have passed so far, kept in case the search is interrupted.

use std::sync::{Mutex, PoisonError};

use super::search::total_size;
use super::{Change, ChangeKind, PROPOSALS, Proposal};

#[derive(Default)]
pub(super) struct Findings(Mutex<Vec<Proposal>>);

impl Findings {
    /// Records the latest simulation of some changes, which gave a proposal if it passed.
    pub(super) fn record(&self, changes: &[Change], passed: Option<Proposal>) {
        let mut found = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        found.retain(|earlier| earlier.changes != changes);
        found.extend(passed);
    }

    /// The best proposal for each combination of kinds, and the best division: by most replications, then by smallest
    /// size.
    pub(super) fn best(self) -> (Vec<Proposal>, Option<Proposal>) {
        let mut found = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.sort_by(|a, b| {
            b.replications.cmp(&a.replications).then(total_size(&a.changes).total_cmp(&total_size(&b.changes)))
        });
        let is_division = |it: &Proposal| it.changes.iter().any(|change| change.kind == ChangeKind::DividedBudget);
        let (divisions, others): (Vec<_>, Vec<_>) = found.into_iter().partition(is_division);
        let kinds = |it: &Proposal| it.changes.iter().map(|it| (it.kind, it.workloads.clone())).collect::<Vec<_>>();
        let mut proposals: Vec<Proposal> = Vec::new();
        for proposal in others {
            if proposals.len() < PROPOSALS && proposals.iter().all(|better| kinds(better) != kinds(&proposal)) {
                proposals.push(proposal);
            }
        }
        (proposals, divisions.into_iter().next())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::atomic::{AtomicU64, Ordering};

    use quotasim_scenario::Document;

    use crate::Monitor;
    use crate::advice::advise;

    /// Ten clients poll twice as often as the limit allows.
    const POLLS: &str = "\
duration: 10m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 10, period: 1m}}}
clients: {app: {count: 10}}
workloads: {poll: {per: app, every: 30s, call: get}}
thresholds: [dropped == 0]
";

    /// Cancels once it has been asked this many times.
    struct Countdown(AtomicU64);

    impl Monitor for Countdown {
        fn cancelled(&self) -> bool {
            self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_err()
        }
    }

    #[test]
    fn an_interrupted_search_gives_what_has_passed_so_far() {
        let document = Document::from_text(POLLS, Path::new("polls.yaml")).unwrap();
        let never = Countdown(AtomicU64::new(u64::MAX));
        let whole = advise(&document, 10, &never).unwrap();
        let asked = u64::MAX - never.0.into_inner();
        let partial = advise(&document, 10, &Countdown(AtomicU64::new(asked - 1))).unwrap();
        assert!(partial.interrupted && !whole.interrupted);
        assert_eq!(partial.proposals[0].set, whole.proposals[0].set);
    }
}
