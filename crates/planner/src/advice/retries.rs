//! Trying failed requests again.

use quotasim_engine::model::{Backoff, Jitter};

use super::ChangeKind;
use super::candidates::{Series, seconds};
use super::target::Target;

impl Target<'_> {
    /// A fixed wait between attempts, for a workload that does not retry yet.
    pub(super) fn retry(&self) -> Series {
        let tries_once = self.workload.steps.iter().all(|step| step.retry.attempts == Some(1));
        let change = |(index, (attempts, wait)): (usize, (u32, f64))| {
            let wait = seconds(wait);
            let description =
                format!("Give `{}` {attempts} attempts, {wait} apart{}", self.workload.name, self.precaution());
            let set = self.with_retry(&format!("attempts: {attempts}, wait: {wait}"));
            self.change(ChangeKind::Retry, 0.07 + 0.1 * index as f64, description, set)
        };
        let steps = [(2, 1.0), (3, 1.0), (3, 5.0), (3, 15.0), (3, 30.0), (3, 60.0), (5, 60.0)];
        steps.into_iter().enumerate().filter(|_| tries_once && self.has_failures()).map(change).collect()
    }

    pub(super) fn back_off(&self) -> Series {
        let retries = self.workload.steps.iter().map(|step| &step.retry);
        let Some(retry) = retries.max_by_key(|retry| retry.attempts.unwrap_or(u32::MAX)) else { return Vec::new() };
        let first_wait = match &retry.backoff {
            Backoff::Exponential { wait, .. } => wait.as_secs_f64(),
            Backoff::Listed(waits) => waits.first().map_or(0.0, |wait| wait.as_secs_f64()),
        };
        let closing = retry.closing_max_wait.map(|wait| format!(", closing_max_wait: {}", seconds(wait.as_secs_f64())));
        let kept = closing.unwrap_or_default() + if retry.until_room { ", until_room: true" } else { "" };
        let steps = [(2, 1.0), (3, 1.0), (5, 1.0), (5, 2.0), (7, 2.0), (7, 5.0), (10, 5.0)];
        let mut series: Series = Vec::new();
        for (index, (attempts, wait)) in steps.into_iter().enumerate().filter(|_| self.has_failures()) {
            let (attempts, wait) = (retry.attempts.map(|old| old.max(attempts)), first_wait.max(wait));
            let is_as_before = (attempts, wait, retry.jitter) == (retry.attempts, first_wait, Jitter::Full);
            let (times, wait, most) =
                (attempts.map_or("unlimited".to_owned(), |n| n.to_string()), seconds(wait), seconds(wait.max(60.0)));
            let (name, precaution) = (&self.workload.name, self.precaution());
            let waits = format!("random waits that double from {wait} up to {most}");
            let description = format!("Give `{name}` {times} attempts, with {waits}{precaution}");
            let fields = format!("attempts: {times}, wait: {wait}, factor: 2, max_wait: {most}, jitter: full{kept}");
            let set = self.with_retry(&fields);
            if !is_as_before && series.last().is_none_or(|last| last.set != set) {
                series.push(self.change(ChangeKind::BackOff, 0.1 + 0.1 * index as f64, description, set));
            }
        }
        series
    }

    /// A request that failed may have been applied, and a retry would then apply it twice.
    fn precaution(&self) -> &'static str {
        let calls = &self.scenario.model.service.calls;
        let adds_up = self.workload.steps.iter().any(|step| calls[step.call.index()].cumulative && !step.idempotent);
        let is_needed = adds_up && self.figures().is_some_and(|of| of.failed.any());
        if is_needed { ", and make its write safe to repeat (idempotent)" } else { "" }
    }

    /// Whether its requests fail, for a cause that may have a part in a failed threshold.
    fn has_failures(&self) -> bool {
        let (Some(result), Some(figures)) = (self.result, self.figures()) else { return true };
        let mut failed = result.failed_thresholds().peekable();
        let is_cause = failed.peek().is_none()
            || failed
                .any(|it| it.causes.is_empty() || it.causes.keys().any(|cause| figures.causes.contains_key(cause)));
        is_cause && (figures.dropped.any() || figures.failed.any())
    }

    /// Settings that give every step a `retry` of these fields. A deadline that was written in the old one stays.
    fn with_retry(&self, fields: &str) -> Vec<String> {
        let of_step = |path: &String| {
            let written = self.document.setting(&format!("{path}.retry.deadline")).text;
            // The workload's own `deadline` may have overridden the written one.
            let in_force = self.workload.deadline.filter(|_| *path == self.settings.path);
            let deadline = written.map(|written| in_force.map_or(written, |span| seconds(span.as_secs_f64())));
            let deadline = deadline.map(|deadline| format!(", deadline: {deadline}")).unwrap_or_default();
            self.replace("retry", &format!("{{{fields}{deadline}}}"), [path].into_iter())
        };
        let mut paths: Vec<&String> = self.settings.steps.iter().collect();
        paths.dedup();
        paths.into_iter().flat_map(of_step).collect()
    }
}
