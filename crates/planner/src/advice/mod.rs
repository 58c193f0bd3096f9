//! The smallest changes that make a failing scenario pass.

mod candidates;
mod capacity;
mod division;
mod findings;
mod paces;
mod requirements;
mod result;
mod retries;
mod search;
mod shards;
mod side_effects;
mod target;

use findings::Findings;
use quotasim_scenario::{Diagnostics, Document, Override, Scenario};
pub use result::*;
use search::Adviser;

use crate::trial::{Effort, Trial, require_thresholds};
use crate::{Error, Format, Monitor, Verdict, compile};

/// Candidates are screened by the scenario's own replications, run to their end to show how far they fall short.
const SCREEN: Effort = Effort::Full(1);
const PROPOSALS: usize = 5;

/// Compiles a document, and checks that it has thresholds.
pub fn check(document: &Document) -> Result<Scenario, Diagnostics> {
    let scenario = compile(document, &[])?;
    require_thresholds(document, &scenario, "advise")?;
    Ok(scenario)
}

/// Looks for changes that make a scenario pass over `replications`, or over its own replications if those are more.
///
/// If the monitor cancels after the unchanged scenario has run, the advice holds what was found so far.
pub fn advise(document: &Document, replications: u32, monitor: &dyn Monitor) -> Result<Advice, Error> {
    let scenario = check(document)?;
    let expected = 12.0 * scenario.model.workloads.len().min(8) as f64 * f64::from(scenario.replications);
    monitor.expect(expected + (PROPOSALS as f64 + 3.0) * f64::from(replications.max(scenario.replications)));
    let screened = Trial::run(&scenario, SCREEN, monitor)?;
    let before = &match replications > screened.replications {
        true => Trial::run_again(&scenario, Some(&screened), Effort::Full(replications), monitor)?,
        false => screened.clone(),
    };
    // A run that passes by chance cannot tell a good change from none.
    let screened = if screened.verdict == Verdict::Pass {
        (before, replications)
    } else {
        (&screened, screened.replications.min(replications))
    };
    let findings = Findings::default();
    let adviser =
        Adviser { document, scenario: &scenario, findings: &findings, replications, monitor, screened, before };
    let mut advice = Advice {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        passed: before.verdict == Verdict::Pass,
        interrupted: false,
        proposals: Vec::new(),
        division: None,
        division_tried: !division::divisions(document, &scenario, before.summary.as_ref()).is_empty(),
        not_enough: Vec::new(),
        before: before.summary.clone(),
    };
    match adviser.fill_in(&mut advice) {
        Err(Error::Cancelled) => {
            let (proposals, division) = findings.best();
            let proposals = if advice.proposals.is_empty() { proposals } else { advice.proposals };
            Ok(Advice { interrupted: true, proposals, division, ..advice })
        }
        finished => finished.map(|()| advice),
    }
}

impl Advice {
    pub fn can_pass(&self) -> bool {
        self.passed || !self.proposals.is_empty() || self.division.is_some()
    }
}

fn overrides(changes: &[Change]) -> Result<Vec<Override>, Diagnostics> {
    changes.iter().flat_map(|change| &change.set).map(|setting| setting.parse()).collect()
}
