//! The smallest changes that make a failing scenario pass.

mod cheats;
mod division;
mod ladders;
mod paces;
mod result;

use ladders::Ladder;
use quotasim_scenario::{Comparison, Diagnostics, Document, Override, Scenario};
pub use result::*;

use crate::queue::in_order;
use crate::trial::{Effort, Trial, require_thresholds};
use crate::{Error, Format, Monitor, Summary, Verdict, compile};

/// The most changes in one proposal.
const CHANGES: usize = 4;
/// The most proposals.
const PROPOSALS: usize = 5;

/// Checks that a document can be advised on.
pub fn check(document: &Document) -> Result<Scenario, Diagnostics> {
    let scenario = compile(document, &[])?;
    require_thresholds(document, &scenario, "advise")?;
    Ok(scenario)
}

/// Looks for changes that make a scenario pass over so many replications, or over its own if those are more.
pub fn advise(document: &Document, replications: u32, monitor: &dyn Monitor) -> Result<Advice, Error> {
    let scenario = check(document)?;
    let expected = 12.0 * scenario.model.workloads.len().min(8) as f64 * f64::from(scenario.replications);
    monitor.expect(expected + (PROPOSALS as f64 + 3.0) * f64::from(replications.max(scenario.replications)));
    let (screened, before) =
        (Trial::run(&scenario, SCREEN, monitor)?, Trial::run(&scenario, Effort::Full(replications), monitor)?);
    let adviser = Adviser { document, replications, monitor, screened: &screened, before: &before };
    let passed = before.verdict == Verdict::Pass;
    // Where the scenario's own run is lucky, it cannot tell a good change from none.
    let adviser = if screened.verdict == Verdict::Pass { Adviser { screened: &before, ..adviser } } else { adviser };
    let (proposals, not_enough) = if passed { Default::default() } else { adviser.search()? };
    let best = proposals.first().map(|best| &best.changes[..]);
    let division = match (adviser.divide(&[])?, best) {
        (None, Some(best)) => adviser.divide(best)?,
        (division, _) => division,
    };
    Ok(Advice {
        format: Format::CURRENT,
        passed,
        proposals,
        division,
        division_tried: !division::divisions(document, &scenario).is_empty(),
        not_enough,
        before: before.summary.clone(),
        name: scenario.name,
    })
}

impl Advice {
    /// Whether the scenario passes, as it is or with some advice.
    pub fn can_pass(&self) -> bool {
        self.passed || !self.proposals.is_empty() || self.division.is_some()
    }
}

/// Candidates are screened by the scenario's own replications, run to their end to show how far they fall short.
const SCREEN: Effort = Effort::Full(1);

#[derive(Clone, Copy)]
struct Adviser<'a> {
    document: &'a Document,
    replications: u32,
    monitor: &'a dyn Monitor,
    /// The unchanged scenario, with as many replications as screen a candidate.
    screened: &'a Trial,
    /// The same with as many as confirm one.
    before: &'a Trial,
}

/// Some changes, simulated.
struct Attempt {
    changes: Vec<Change>,
    trial: Trial,
    cheat: Option<Cheat>,
}

impl Attempt {
    fn is_good(&self) -> bool {
        self.trial.verdict == Verdict::Pass && self.cheat.is_none()
    }

    fn size(&self) -> f64 {
        self.changes.iter().map(|change| change.size).sum()
    }
}

/// What the steps of one ladder did, each with its position.
type Climb = Vec<(usize, Attempt)>;

impl Adviser<'_> {
    /// Tries each ladder. If none is enough, keeps the step that helped most and tries them all again on top of it.
    fn search(&self) -> Result<(Vec<Proposal>, Vec<Shortfall>), Error> {
        let (mut kept, mut result) = (Vec::<Change>::new(), self.screened.summary.clone());
        let (mut kept_ladders, mut not_enough) = (Vec::<Ladder>::new(), Vec::new());
        while kept.len() < CHANGES {
            let document = self.document.with(&overrides(&kept)?);
            let mut ladders = ladders::ladders(&document, &compile(&document, &[])?, result.as_ref());
            ladders.retain(|ladder| {
                kept.iter().all(|old| (old.kind, &old.workloads) != (ladder[0].kind, &ladder[0].workloads))
            });
            let mut climbs = Vec::new();
            in_order(ladders.len(), |index| self.climb(&kept, &ladders[index]), |climb| climbs.push(climb))?;
            let proposals = self.propose(&kept_ladders, &ladders, &climbs)?;
            if kept.is_empty() {
                let failed = climbs.iter().filter(|climb| proposals.is_empty() || mildest(climb).is_none());
                not_enough = failed.filter_map(shortfall).collect();
            }
            if !proposals.is_empty() {
                return Ok((proposals, not_enough));
            }
            let honest =
                ladders.iter().zip(climbs).flat_map(|(ladder, climb)| climb.into_iter().map(move |(_, a)| (ladder, a)));
            let gain = |attempt: &Attempt| gap(result.as_ref()) - gap(attempt.trial.summary.as_ref());
            let helpful = honest.filter(|(_, attempt)| attempt.cheat.is_none() && gain(attempt) > 0.05);
            let worth = |attempt: &Attempt| gain(attempt) / (2.0 + attempt.size());
            let Some((ladder, best)) = helpful.max_by(|a, b| worth(&a.1).total_cmp(&worth(&b.1))) else { break };
            kept_ladders.push(ladder.clone());
            (kept, result) = (best.changes, best.trial.summary);
            self.monitor.expect(3.0 * ladders.len() as f64 * f64::from(self.screened.replications));
        }
        Ok((Vec::new(), not_enough))
    }

    /// Halves a ladder for its mildest step that passes on top of `kept`. A step that cheats is taken to be too strong.
    fn climb(&self, kept: &[Change], ladder: &[Change]) -> Result<Climb, Error> {
        let (mut low, mut high, mut climb) = (0, ladder.len(), Vec::new());
        while low < high {
            let middle = (low + high) / 2;
            let Some(attempt) = self.attempt([kept, &ladder[middle..=middle]].concat(), self.screened)? else { break };
            let holds = attempt.trial.verdict == Verdict::Pass;
            let is_too_strong = match attempt.cheat {
                // A longer interval or a smaller value can only lessen a backlog.
                Some(Cheat::PilesUpWork) => !lessens_demand(ladder[middle].kind),
                Some(Cheat::LeavesWorkOut) => true,
                Some(Cheat::LosesWork) | None => holds,
            };
            (low, high) = if is_too_strong { (low, middle) } else { (middle + 1, high) };
            climb.push((middle, attempt));
        }
        Ok(climb)
    }

    /// Confirms the smallest of the changes that passed their screening, going up a ladder where that was luck.
    fn propose(&self, kept_ladders: &[Ladder], ladders: &[Ladder], climbs: &[Climb]) -> Result<Vec<Proposal>, Error> {
        let mut found: Vec<_> =
            ladders.iter().zip(climbs).filter_map(|(ladder, climb)| Some((ladder, mildest(climb)?))).collect();
        found.sort_by(|a, b| a.1.1.size().total_cmp(&b.1.1.size()));
        let mut confirmed = Vec::new();
        for (ladder, (step, attempt)) in found {
            let kept = &attempt.changes[..attempt.changes.len() - 1];
            if confirmed.len() < if kept.is_empty() { PROPOSALS } else { 2 } {
                let stronger =
                    ladder[*step..].iter().take(4).map(|change| [kept, std::slice::from_ref(change)].concat());
                confirmed
                    .extend(self.first_confirmed(stronger)?.map(|good| self.pare(good, kept_ladders)).transpose()?);
            }
        }
        confirmed.sort_by(|a, b| a.size().total_cmp(&b.size()));
        let mut proposals: Vec<Proposal> = confirmed.into_iter().filter_map(proposal).collect();
        proposals.dedup_by(|a, b| a.set == b.set);
        Ok(proposals)
    }

    /// Takes away or weakens the earlier changes of a proposal, which were chosen before the later ones were known.
    fn pare(&self, mut good: Attempt, ladders: &[Ladder]) -> Result<Attempt, Error> {
        for (index, ladder) in ladders.iter().enumerate().rev() {
            let milder = ladder.iter().take_while(|step| **step != good.changes[index]).map(std::slice::from_ref);
            let candidates: Vec<Vec<Change>> = [&[][..]]
                .into_iter()
                .chain(milder)
                .map(|step| [&good.changes[..index], step, &good.changes[index + 1..]].concat())
                .collect();
            good = self.first_screened(candidates)?.unwrap_or(good);
        }
        Ok(good)
    }

    fn divide(&self, with: &[Change]) -> Result<Option<Proposal>, Error> {
        let document = self.document.with(&overrides(with)?);
        let divisions = division::divisions(&document, &compile(&document, &[])?);
        let candidates = divisions.into_iter().map(|division| [with, &[division]].concat());
        Ok(self.first_screened(candidates)?.and_then(proposal))
    }

    /// The first candidate that passes its screening and then its confirmation.
    fn first_screened(&self, candidates: impl IntoIterator<Item = Vec<Change>>) -> Result<Option<Attempt>, Error> {
        for changes in candidates {
            if self.attempt(changes.clone(), self.screened)?.is_some_and(|attempt| attempt.is_good())
                && let Some(good) = self.first_confirmed([changes])?
            {
                return Ok(Some(good));
            }
        }
        Ok(None)
    }

    fn first_confirmed(&self, candidates: impl IntoIterator<Item = Vec<Change>>) -> Result<Option<Attempt>, Error> {
        for changes in candidates {
            // Advice is for the next run too, so it must hold in every replication unless the scenario pools its own.
            let is_sure = |attempt: &Attempt| attempt.trial.passes == attempt.trial.replications || self.is_pooled();
            if let Some(good) = self.attempt(changes, self.before)?.filter(|a| a.is_good() && is_sure(a)) {
                return Ok(Some(good));
            }
        }
        Ok(None)
    }

    fn is_pooled(&self) -> bool {
        self.document.setting("replications").number.is_some_and(|own| own > 1.0)
    }

    /// Simulates changes with as many replications as `baseline` had; `None` if the scenario does not take them.
    fn attempt(&self, changes: Vec<Change>, baseline: &Trial) -> Result<Option<Attempt>, Error> {
        let Ok(scenario) = compile(self.document, &overrides(&changes)?) else { return Ok(None) };
        let trial = Trial::run(&scenario, Effort::Full(baseline.replications.min(self.replications)), self.monitor)?;
        let cheat = match &trial.summary {
            Some(after) => cheats::cheat(&scenario, &changes, baseline.summary.as_ref(), after),
            None => Some(Cheat::PilesUpWork),
        };
        Ok(Some(Attempt { changes, trial, cheat }))
    }
}

fn lessens_demand(kind: Remedy) -> bool {
    matches!(kind, Remedy::LongerInterval | Remedy::SmallerValue | Remedy::SplitKey | Remedy::SmallerServers)
}

fn overrides(changes: &[Change]) -> Result<Vec<Override>, Diagnostics> {
    changes.iter().flat_map(|change| &change.set).map(|setting| setting.parse()).collect()
}

fn proposal(Attempt { changes, trial, .. }: Attempt) -> Option<Proposal> {
    let set = changes.iter().flat_map(|change| change.set.clone()).collect();
    Some(Proposal {
        changes,
        set,
        replications: trial.replications,
        passes: trial.passes,
        after: trial.summary.as_ref()?.into(),
    })
}

fn mildest(climb: &Climb) -> Option<&(usize, Attempt)> {
    climb.iter().filter(|(_, attempt)| attempt.is_good()).min_by_key(|(step, _)| *step)
}

fn shortfall(climb: &Climb) -> Option<Shortfall> {
    let attempts = || climb.iter().map(|(_, attempt)| attempt);
    let cheating = attempts().rfind(|attempt| attempt.trial.verdict == Verdict::Pass && attempt.cheat.is_some());
    let last = cheating.or(attempts().next_back())?;
    Some(Shortfall { change: last.changes.last()?.clone(), cheat: cheating.and_then(|attempt| attempt.cheat) })
}

/// How far a result is from passing: for each threshold that fails, 1 and the logarithm of how far it is out.
fn gap(result: Option<&Summary>) -> f64 {
    let Some(result) = result else { return 1e6 };
    let failing = result.thresholds.iter().filter(|judged| !judged.passed).map(|judged| {
        let is_floor =
            [Comparison::Above, Comparison::AtLeast].iter().any(|sign| sign.to_string() == judged.comparison);
        let scale = if judged.bound > 0.0 { judged.bound } else { 1e-6 };
        let out = |value: f64| if is_floor { scale / value.max(1e-9) } else { value / scale };
        judged.value.map_or(100.0, |value| 1.0 + libm::log(out(value.0)).max(0.0))
    });
    failing.sum()
}
