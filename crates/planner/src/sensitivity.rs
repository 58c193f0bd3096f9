//! How much of a verdict rests on what the vendor has not published.

use indexmap::IndexMap;
use quotasim_scenario::{Assumption, Diagnostics, Document, Origin, Override, Scenario};
use serde::Serialize;

use crate::queue::try_map;
use crate::summary::ThresholdResult;
use crate::trial::{Effort, Trial};
use crate::{Error, Monitor, Summary, compile};

/// Another choice for one of the platform's assumptions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alternative {
    /// The assumption's name under `assume`.
    pub assumption: String,
    pub choice: String,
    pub meaning: String,
}

impl Alternative {
    /// Every other choice for each assumption that can change this scenario's result.
    pub fn all(scenario: &Scenario) -> Vec<Self> {
        let of_each = relevant(scenario).flat_map(|assumption| {
            assumption.alternatives().map(|choice| Self {
                assumption: assumption.name().to_owned(),
                choice: choice.name.clone(),
                meaning: choice.description.clone(),
            })
        });
        of_each.collect()
    }

    pub(crate) fn apply(&self, document: &Document) -> Result<Document, Diagnostics> {
        Ok(document.with(&[Override::new(&format!("assume.{}", self.assumption), &self.choice, Origin::Probe)?]))
    }
}

fn relevant(scenario: &Scenario) -> impl Iterator<Item = &Assumption> {
    scenario.assumptions.iter().filter(|assumption| assumption.is_relevant)
}

/// The choice in force for each assumption that can change this scenario's result.
pub(crate) fn choices(scenario: &Scenario) -> IndexMap<String, String> {
    relevant(scenario).map(|assumption| (assumption.name().to_owned(), assumption.choice().name.clone())).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AlternativeRun {
    #[serde(flatten)]
    pub alternative: Alternative,
    /// Whether all thresholds hold; `None` without thresholds.
    pub passed: Option<bool>,
    pub changes_verdict: bool,
    /// `None`, like `loss_rate`, if there was nothing to measure or the run could not finish.
    pub drop_rate: Option<f64>,
    pub loss_rate: Option<f64>,
    pub binding_limit: Option<String>,
    pub thresholds: Vec<ThresholdResult>,
}

/// What `run --each-assumption --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sensitivity<'a> {
    #[serde(flatten)]
    pub result: &'a Summary,
    pub alternatives: Vec<AlternativeRun>,
}

/// Runs a scenario, whose own result is `result`, under each alternative of its assumptions.
pub fn run_each<'a>(
    document: &Document,
    scenario: &Scenario,
    result: &'a Summary,
    monitor: &dyn Monitor,
) -> Result<Sensitivity<'a>, Error> {
    let all = Alternative::all(scenario);
    monitor.expect(all.len() as f64 * f64::from(scenario.replications));
    let alternatives = try_map(&all, |alternative| {
        let trial = Trial::run(&compile(&alternative.apply(document)?, &[])?, Effort::Full(1), monitor)?;
        let summary = trial.summary.unwrap_or_else(|| Summary { passed: Some(false), ..Summary::default() });
        Ok::<_, Error>(AlternativeRun {
            alternative: alternative.clone(),
            passed: summary.passed,
            changes_verdict: summary.passed != result.passed,
            drop_rate: summary.total.drop_rate,
            loss_rate: summary.total.loss_rate,
            binding_limit: summary.binding_limit,
            thresholds: summary.thresholds,
        })
    })?;
    Ok(Sensitivity { result, alternatives })
}
