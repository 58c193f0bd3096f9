//! A workload that advice may change: the limits that congest it, and the paths of its settings.

use quotasim_engine::model::{Dimension, Limit, Owners, Role, Step, WhenFull, Workload};
use quotasim_scenario::{Document, Origin, Override, Scenario, WorkloadSettings};

use super::{Change, ChangeKind, requirements};
use crate::figure::{Metric, Scope};
use crate::{Summary, compile};

pub(super) struct Target<'a> {
    pub(super) document: &'a Document,
    pub(super) scenario: &'a Scenario,
    pub(super) result: Option<&'a Summary>,
    pub(super) workload: &'a Workload,
    pub(super) settings: &'a WorkloadSettings,
}

#[derive(Clone, Copy)]
pub(super) struct StepAt<'a> {
    pub(super) workload: &'a Workload,
    pub(super) settings: &'a WorkloadSettings,
    pub(super) step: &'a Step,
    pub(super) path: &'a str,
}

impl Target<'_> {
    /// The limits of a step that dropped or held requests, that a failing threshold names, or that cause a failure,
    /// even one after the run's end. Its workload's pool is among them, and its pacer counts only as a cause.
    pub(super) fn congested(&self, step: &Step) -> impl Iterator<Item = &Limit> {
        let service = &self.scenario.model.service;
        service
            .limits_of(step)
            .chain(self.workload.pool)
            .map(|limit| &service.limits[limit.index()])
            .filter(|limit| {
                self.result.is_none_or(|result| {
                    let label = limit.label();
                    let scope = Scope::Limit { level: limit.level.clone(), name: limit.name.clone() };
                    let names_limit =
                        |path: &str| Metric::parse(path, result).is_some_and(|metric| metric.scope == scope);
                    result
                        .limit_or_pacer(&label)
                        .filter(|_| limit.when_full != WhenFull::Pace)
                        .is_some_and(|seen| seen.dropped.any() || seen.queued.any())
                        || result.binding_limit.as_ref().filter(|_| result.passed == Some(false)) == Some(&label)
                        || result
                            .failed_thresholds()
                            .any(|it| it.causes.contains_key(&label) || names_limit(&it.metric))
                })
            })
            .filter(|limit| !self.is_at_other_keys(step, limit))
    }

    /// Whether a limit by key is known to harm only keys that a step never names.
    fn is_at_other_keys(&self, step: &Step, limit: &Limit) -> bool {
        let Some(result) = self.result.filter(|_| limit.by.contains(&Dimension::Key)) else { return false };
        let (model, label) = (&self.scenario.model, limit.label());
        let is_harmed = |workload: &&Workload| {
            result.workloads.get(&workload.name).is_some_and(|figures| figures.causes.contains_key(&label))
        };
        let names_keys = |workload: &Workload| {
            workload.owners == Owners::Rows || workload.steps.iter().any(|other| step.key.may_equal(&other.key))
        };
        let mut harmed = model.workloads.iter().filter(is_harmed).peekable();
        harmed.peek().is_some() && !harmed.any(names_keys)
    }

    pub(super) fn is_congested_at(&self, is: impl Fn(&Limit) -> bool) -> bool {
        self.workload.steps.iter().any(|step| self.congested(step).any(&is))
    }

    pub(super) fn figures(&self) -> Option<&crate::Figures> {
        self.result?.workloads.get(&self.workload.name)
    }

    /// Whether it saves players' data, and a threshold on the play that they lose fails.
    pub(super) fn saves_too_rarely(&self) -> bool {
        let is_on_play =
            |result: &Summary| result.failed_thresholds().any(|it| it.metric.ends_with("play_minutes_lost"));
        matches!(self.workload.role, Some((Role::Save, _))) && self.result.is_some_and(is_on_play)
    }

    /// How promising the workload is to change: its requests if it is congested or saves too rarely, plus ten times its
    /// drops and losses.
    pub(super) fn priority(&self) -> f64 {
        self.figures().map_or(1.0, |of| {
            f64::from(self.is_congested_at(|_| true) || self.saves_too_rarely()) * of.requests.0.max(of.actions.0)
                + 10.0 * (of.dropped.0 + of.lost.0)
        })
    }

    /// The steps that are congested at a limit for which `is` holds, with their settings' paths.
    pub(super) fn steps(&self, is: fn(&Limit) -> bool) -> impl Iterator<Item = (&Step, &String)> {
        self.workload.steps.iter().zip(&self.settings.steps).filter(move |(step, _)| self.congested(step).any(is))
    }

    /// Every step of the scenario that has settings of its own, which a log's do not.
    pub(super) fn all_steps(&self) -> impl Iterator<Item = StepAt<'_>> {
        let workloads = self.scenario.model.workloads.iter().zip(&self.scenario.workloads);
        workloads.filter(|(workload, _)| workload.owners != Owners::Rows).flat_map(|(workload, settings)| {
            let steps = workload.steps.iter().zip(&settings.steps);
            steps.map(move |(step, path)| StepAt { workload, settings, step, path })
        })
    }

    pub(super) fn change(&self, kind: ChangeKind, size: f64, description: String, set: Vec<String>) -> Change {
        Change { workloads: vec![self.workload.name.clone()], ..Change::new(kind, size, description, set) }
    }

    /// The path to set: that of the variable or library parameter behind a setting, unless that also sets a
    /// requirement, such as a deadline or a threshold's bound.
    pub(super) fn source_of(&self, path: String) -> String {
        let setting = self.document.setting(&path);
        let is_free = |variable: &String| {
            let Some((number, kind)) = setting.number.zip(setting.unit) else { return true };
            let probe = Override::number(variable, number / 2.0, kind, Origin::Flag);
            compile(self.document, &[probe]).is_ok_and(|changed| requirements::are_kept(self.scenario, &changed, &[]))
        };
        setting.given_by.clone().filter(is_free).unwrap_or(path)
    }

    pub(super) fn run_length(&self) -> f64 {
        (self.scenario.model.duration.0 - self.scenario.model.warmup.0) as f64 / 1e9
    }

    /// Settings that replace a field of some steps. Maps merge, so an old value is removed first.
    pub(super) fn replace<'p>(&self, field: &str, value: &str, steps: impl Iterator<Item = &'p String>) -> Vec<String> {
        let of_step = |step| {
            let path = format!("{step}.{field}");
            let old = self.document.setting(&path).text.map(|_| format!("{path}=null"));
            old.into_iter().chain([format!("{path}={value}")])
        };
        steps.flat_map(of_step).collect()
    }
}
