//! Simulating candidate changes, alone and combined, to find the smallest that pass.

use quotasim_scenario::{Document, Scenario};

use super::candidates::{self, Series};
use super::findings::Findings;
use super::{Advice, Change, ChangeKind, PROPOSALS, Proposal, Shortfall, SideEffect};
use super::{division, overrides, requirements, side_effects};
use crate::figure::Worse;
use crate::queue::try_map;
use crate::trial::{Effort, Trial};
use crate::{Error, Monitor, Summary, Unit, Verdict, compile};

const CHANGES: usize = 4;

pub(super) struct Adviser<'a> {
    pub(super) document: &'a Document,
    /// The unchanged scenario.
    pub(super) scenario: &'a Scenario,
    pub(super) findings: &'a Findings,
    pub(super) replications: u32,
    pub(super) monitor: &'a dyn Monitor,
    /// The unchanged scenario, run as a candidate's screening is, and the replications of that.
    pub(super) screened: (&'a Trial, u32),
    /// The unchanged scenario, run with as many replications as a candidate's confirmation.
    pub(super) before: &'a Trial,
}

#[derive(Clone)]
struct Attempt {
    changes: Vec<Change>,
    trial: Trial,
    side_effect: Option<SideEffect>,
}

impl Attempt {
    fn is_good(&self) -> bool {
        self.trial.verdict == Verdict::Pass && self.side_effect.is_none()
    }

    /// Unlike the verdict, this ignores a growing backlog.
    fn meets_thresholds(&self) -> bool {
        self.trial.summary.as_ref().is_some_and(|result| result.thresholds.iter().all(|judged| judged.passed))
    }

    fn size(&self) -> f64 {
        total_size(&self.changes)
    }
}

/// What the steps of one series did, each with its position.
type Bisection = Vec<(usize, Attempt)>;

impl Adviser<'_> {
    pub(super) fn fill_in(&self, advice: &mut Advice) -> Result<(), Error> {
        if !advice.passed {
            (advice.proposals, advice.not_enough) = self.search()?;
        }
        advice.division = match (self.divide(&[])?, advice.proposals.first()) {
            (None, Some(best)) => self.divide(&best.changes)?,
            (division, _) => division,
        };
        Ok(())
    }

    /// Tries each series. If none is enough, keeps the step that helped most and tries them all again on top of it.
    fn search(&self) -> Result<(Vec<Proposal>, Vec<Shortfall>), Error> {
        let (mut kept, mut result) = (Vec::<Change>::new(), self.screened.0.summary.clone());
        let (mut kept_series, mut not_enough) = (Vec::<Series>::new(), Vec::new());
        while kept.len() < CHANGES {
            let document = self.document.with(&overrides(&kept)?);
            let mut all_series = candidates::all(&document, &compile(&document, &[])?, result.as_ref());
            all_series.retain(|series| {
                kept.iter().all(|old| (old.kind, &old.workloads) != (series[0].kind, &series[0].workloads))
            });
            // Changes to the whole scenario come last in the list. They are the likeliest to be enough, so they are tried
            // first, for the sake of a search that is cut short.
            let mut bisections =
                try_map(&Vec::from_iter(all_series.iter().rev()), |series| self.bisect(&kept, series))?;
            bisections.reverse();
            let proposals = self.propose(&kept_series, &all_series, &bisections)?;
            if kept.is_empty() {
                let failed = bisections.iter().filter(|bisection| proposals.is_empty() || mildest(bisection).is_none());
                not_enough = failed.filter_map(shortfall).collect();
            }
            if !proposals.is_empty() {
                return Ok((proposals, not_enough));
            }
            let tried = all_series.iter().zip(bisections);
            let tried = tried.flat_map(|(series, bisection)| bisection.into_iter().map(move |(_, a)| (series, a)));
            let gain = |attempt: &Attempt| gap(result.as_ref()) - gap(attempt.trial.summary.as_ref());
            let helpful = tried.filter(|(_, attempt)| attempt.side_effect.is_none() && gain(attempt) > 0.05);
            let gain_for_size = |attempt: &Attempt| gain(attempt) / (2.0 + attempt.size());
            let Some((series, best)) = helpful.max_by(|a, b| gain_for_size(&a.1).total_cmp(&gain_for_size(&b.1)))
            else {
                break;
            };
            kept_series.push(series.clone());
            (kept, result) = (best.changes, best.trial.summary);
            self.monitor.expect(3.0 * all_series.len() as f64 * f64::from(self.screened.1));
        }
        Ok((Vec::new(), not_enough))
    }

    /// Bisects a series for its mildest step that passes on top of `kept`.
    fn bisect(&self, kept: &[Change], series: &[Change]) -> Result<Bisection, Error> {
        let (mut low, mut high, mut bisection) = (0, series.len(), Vec::new());
        while low < high {
            let middle = (low + high) / 2;
            let Some(attempt) = self.attempt([kept, &series[middle..=middle]].concat(), None, self.screened)? else {
                break;
            };
            let holds = attempt.trial.verdict == Verdict::Pass;
            let is_too_strong = match attempt.side_effect {
                // A longer interval or a smaller value can only lessen a backlog.
                Some(SideEffect::PilesUpWork) => !lessens_demand(series[middle].kind),
                Some(SideEffect::LeavesWorkOut) => true,
                Some(SideEffect::LosesWork) => holds,
                None => holds || (!lessens_demand(series[middle].kind) && is_only_too_slow(&attempt.trial)),
            };
            (low, high) = if is_too_strong { (low, middle) } else { (middle + 1, high) };
            bisection.push((middle, attempt));
        }
        Ok(bisection)
    }

    /// Confirms the smallest changes that passed their screening. If a step passed only by chance, tries stronger
    /// steps.
    fn propose(&self, kept_series: &[Series], all: &[Series], tried: &[Bisection]) -> Result<Vec<Proposal>, Error> {
        let mut found: Vec<_> = all.iter().zip(tried).filter_map(|(series, of)| Some((series, mildest(of)?))).collect();
        found.sort_by(|a, b| a.1.1.size().total_cmp(&b.1.1.size()));
        let mut confirmed = Vec::new();
        for (series, (step, attempt)) in found {
            let kept = &attempt.changes[..attempt.changes.len() - 1];
            if confirmed.len() < if kept.is_empty() { PROPOSALS } else { 2 } {
                let stronger =
                    series[*step..].iter().take(4).map(|change| [kept, std::slice::from_ref(change)].concat());
                confirmed.extend(
                    self.first_confirmed(attempt, stronger)?
                        .map(|good| self.minimise(good, kept_series))
                        .transpose()?,
                );
            }
        }
        confirmed.sort_by(|a, b| a.size().total_cmp(&b.size()));
        let mut proposals: Vec<Proposal> = confirmed.into_iter().filter_map(proposal).collect();
        proposals.dedup_by(|a, b| a.set == b.set);
        Ok(proposals)
    }

    /// Takes away or weakens the earlier changes of a proposal, which were chosen before the later ones were known.
    fn minimise(&self, mut good: Attempt, all_series: &[Series]) -> Result<Attempt, Error> {
        for (index, series) in all_series.iter().enumerate().rev() {
            let milder = series.iter().take_while(|step| **step != good.changes[index]).map(std::slice::from_ref);
            let with = |step| [&good.changes[..index], step, &good.changes[index + 1..]].concat();
            good = self.first_screened([&[][..]].into_iter().chain(milder).map(with))?.unwrap_or(good);
        }
        Ok(good)
    }

    fn divide(&self, with: &[Change]) -> Result<Option<Proposal>, Error> {
        let document = self.document.with(&overrides(with)?);
        let divisions = division::divisions(&document, &compile(&document, &[])?, self.before.summary.as_ref());
        let candidates = divisions.into_iter().map(|division| [with, &[division]].concat());
        Ok(self.first_screened(candidates)?.and_then(proposal))
    }

    /// The first candidate that passes its screening and then its confirmation.
    fn first_screened(&self, candidates: impl IntoIterator<Item = Vec<Change>>) -> Result<Option<Attempt>, Error> {
        for changes in candidates {
            if let Some(screened) = self.attempt(changes.clone(), None, self.screened)?.filter(Attempt::is_good)
                && let Some(good) = self.first_confirmed(&screened, [changes])?
            {
                return Ok(Some(good));
            }
        }
        Ok(None)
    }

    fn first_confirmed(
        &self,
        screened: &Attempt,
        candidates: impl IntoIterator<Item = Vec<Change>>,
    ) -> Result<Option<Attempt>, Error> {
        for changes in candidates {
            let earlier = (changes == screened.changes).then_some(&screened.trial);
            if let Some(good) =
                self.attempt(changes, earlier, (self.before, self.replications))?.filter(|a| self.is_reliable(a))
            {
                return Ok(Some(good));
            }
        }
        Ok(None)
    }

    /// Advice is for the next run too, so it must hold in every replication unless the scenario pools its own.
    fn is_reliable(&self, attempt: &Attempt) -> bool {
        attempt.is_good() && (attempt.trial.passes == attempt.trial.replications || self.scenario.replications > 1)
    }

    /// Simulates changes with up to so many replications, and looks for side effects against `baseline`.
    ///
    /// `None` if the scenario does not take them, or if they would loosen a requirement.
    fn attempt(
        &self,
        changes: Vec<Change>,
        earlier: Option<&Trial>,
        (baseline, replications): (&Trial, u32),
    ) -> Result<Option<Attempt>, Error> {
        let Ok(scenario) = compile(self.document, &overrides(&changes)?) else { return Ok(None) };
        if !requirements::are_kept(self.scenario, &scenario, &changes) {
            return Ok(None);
        }
        let trial = Trial::run_again(&scenario, earlier, Effort::Full(replications), self.monitor)?;
        let side_effect = match &trial.summary {
            Some(after) => side_effects::find(&scenario.model, &changes, baseline.summary.as_ref(), after),
            None => Some(SideEffect::PilesUpWork),
        };
        let attempt = Attempt { changes, trial, side_effect };
        self.findings.record(&attempt.changes, self.is_reliable(&attempt).then(|| attempt.clone()).and_then(proposal));
        Ok(Some(attempt))
    }
}

pub(super) fn total_size(changes: &[Change]) -> f64 {
    changes.iter().map(|change| change.size).sum()
}

fn lessens_demand(kind: ChangeKind) -> bool {
    use ChangeKind::*;
    matches!(kind, LongerInterval | SmallerValue | SplitKey | SmallerServers)
}

/// Whether nothing is lost and only thresholds on times fail, which a change that adds more waiting cannot cure.
fn is_only_too_slow(trial: &Trial) -> bool {
    trial.summary.as_ref().is_some_and(|result| {
        let mut failed = result.failed_thresholds().peekable();
        result.total.lost.is_zero() && failed.peek().is_some() && failed.all(|it| it.unit() == Unit::Seconds)
    })
}

fn proposal(Attempt { changes, trial, .. }: Attempt) -> Option<Proposal> {
    let set = changes.iter().flat_map(|change| change.set.clone()).collect();
    let Trial { replications, passes, summary, .. } = trial;
    Some(Proposal { changes, set, replications, passes, after: summary.as_ref()?.into() })
}

fn mildest(bisection: &Bisection) -> Option<&(usize, Attempt)> {
    bisection.iter().filter(|(_, attempt)| attempt.is_good()).min_by_key(|(step, _)| *step)
}

fn shortfall(bisection: &Bisection) -> Option<Shortfall> {
    let attempts = || bisection.iter().map(|(_, attempt)| attempt);
    let with_side_effect = attempts().rfind(|attempt| attempt.meets_thresholds() && attempt.side_effect.is_some());
    let last = with_side_effect.or(attempts().next_back())?;
    Some(Shortfall { change: last.changes.last()?.clone(), side_effect: with_side_effect.and(last.side_effect) })
}

/// How far a result is from passing. Each failed threshold adds 1, plus the logarithm of its value over its bound.
fn gap(result: Option<&Summary>) -> f64 {
    let Some(result) = result else { return 1e6 };
    let failing = result.failed_thresholds().map(|judged| {
        let is_floor = judged.worse() == Some(Worse::Lower);
        let scale = if judged.bound > 0.0 { judged.bound } else { 1e-6 };
        let out = |value: f64| if is_floor { scale / value.max(1e-9) } else { value / scale };
        let unmeasured =
            if judged.causes.is_empty() { 100.0 } else { 20.0 + judged.causes.values().sum::<f64>() * 10.0 };
        judged.decisive_value().map_or(unmeasured, |value| 1.0 + libm::log(out(value)).max(0.0))
    });
    failing.chain(result.backlog.iter().map(|backlog| 1.0 + libm::log1p(backlog.per_minute))).sum()
}
