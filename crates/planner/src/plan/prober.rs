//! Carrying out a search. Idle threads try the values that may come next, and only those that do come are kept.

use std::sync::OnceLock;

use quotasim_scenario::{Document, PlanRange};

use super::search::{Known, NextProbe, Search};
use crate::queue::in_order;
use crate::trial::{Effort, Trial};
use crate::{Error, Monitor, Verdict, compile};

pub(super) struct Prober<'a> {
    pub(super) document: &'a Document,
    pub(super) plan: &'a PlanRange,
    pub(super) search: Search,
    /// The replications that settle a value.
    pub(super) replications: u32,
    /// How many values to try at once.
    pub(super) threads: usize,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// From the near end outward.
    pub(super) known: Vec<Known>,
    /// The last trial of each value, in the order in which the values were first tried.
    pub(super) trials: Vec<(f64, Trial)>,
}

impl Evidence {
    pub(super) fn trial(&self, value: f64) -> Option<&Trial> {
        self.trials.iter().find(|(tried, _)| *tried == value).map(|(_, trial)| trial)
    }
}

/// A probe and its result. An error counts only if the search reaches that probe.
type Tried = (NextProbe, Result<Trial, Error>);

/// A speculative probe, and the verdicts of earlier guesses that would lead to it.
struct Guess {
    step: NextProbe,
    after: Vec<(usize, Verdict)>,
}

impl Prober<'_> {
    pub(super) fn run(&self, monitor: &dyn Monitor) -> Result<Evidence, Error> {
        let mut evidence = Evidence::default();
        let mut ready: Vec<Tried> = Vec::new();
        while let Some(step) = self.search.next(&evidence.known) {
            let Some(position) = ready.iter().position(|(tried, _)| *tried == step) else {
                ready = self.try_ahead(step, &evidence, monitor)?;
                continue;
            };
            let trial = ready.swap_remove(position).1?;
            let known =
                Known { value: step.value, verdict: trial.verdict, settled: trial.is_settled(self.replications) };
            self.search.learn(&mut evidence.known, known);
            match evidence.trials.iter_mut().find(|(value, _)| *value == step.value) {
                Some((_, earlier)) => *earlier = trial,
                None => evidence.trials.push((step.value, trial)),
            }
        }
        Ok(evidence)
    }

    /// `earlier` is a trial of the same value.
    pub(super) fn try_one(
        &self,
        step: NextProbe,
        earlier: Option<&Trial>,
        monitor: &dyn Monitor,
    ) -> Result<Trial, Error> {
        let effort = if step.settle { Effort::Full(self.replications) } else { Effort::Quick };
        Trial::run_again(&compile(self.document, &[self.plan.probe(step.value)])?, earlier, effort, monitor)
    }

    /// Tries `first` and the probes most likely to follow. A guess is cancelled once the search can no longer reach it.
    fn try_ahead(&self, first: NextProbe, evidence: &Evidence, monitor: &dyn Monitor) -> Result<Vec<Tried>, Error> {
        let guesses = self.guesses(first, &evidence.known);
        let verdicts: Vec<OnceLock<Option<Verdict>>> = guesses.iter().map(|_| OnceLock::new()).collect();
        let try_guess = |index: usize| {
            let guess = &guesses[index];
            let speculation = Speculation { monitor, after: &guess.after, verdicts: &verdicts };
            let result = self.try_one(guess.step, evidence.trial(guess.step.value), &speculation);
            verdicts[index].get_or_init(|| result.as_ref().ok().map(|trial| trial.verdict));
            match result {
                Err(Error::Cancelled) if monitor.cancelled() => Err(Error::Cancelled),
                Err(Error::Cancelled) => Ok(None),
                result => Ok(Some((guess.step, result))),
            }
        };
        let mut ready = Vec::new();
        in_order(guesses.len(), try_guess, |tried| ready.extend(tried))?;
        Ok(ready)
    }

    fn guesses(&self, first: NextProbe, known: &[Known]) -> Vec<Guess> {
        let threads = if first.settle { self.threads / self.replications as usize } else { self.threads };
        let mut guesses = vec![Guess { step: first, after: Vec::new() }];
        let mut parent = 0;
        while parent < guesses.len() && guesses.len() < threads {
            for verdict in [Verdict::Pass, Verdict::Fail] {
                let after = [&guesses[parent].after[..], &[(parent, verdict)]].concat();
                let mut supposed = known.to_vec();
                for &(index, verdict) in &after {
                    let NextProbe { value, settle } = guesses[index].step;
                    self.search.learn(&mut supposed, Known { value, verdict, settled: settle });
                }
                // A guess far ahead could take many times the memory of any probe that is needed.
                let is_cheap =
                    |step: &NextProbe| step.settle == first.settle && self.search.are_close(step.value, first.value);
                guesses.extend(self.search.next(&supposed).filter(is_cheap).map(|step| Guess { step, after }));
            }
            parent += 1;
        }
        guesses.truncate(threads.max(1));
        guesses
    }
}

/// Cancels a guess once an earlier guess has had another verdict than this one needs.
struct Speculation<'a> {
    monitor: &'a dyn Monitor,
    after: &'a [(usize, Verdict)],
    verdicts: &'a [OnceLock<Option<Verdict>>],
}

impl Monitor for Speculation<'_> {
    fn advance(&self, work: f64) {
        self.monitor.advance(work);
    }

    fn cancelled(&self) -> bool {
        let is_refuted =
            |&(index, verdict): &(usize, Verdict)| self.verdicts[index].get().is_some_and(|v| *v != Some(verdict));
        self.monitor.cancelled() || self.after.iter().any(is_refuted)
    }
}
