//! Adding up what a game's scripts did, and explaining a threshold on it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use quotasim_engine::game::{self, AuditOutcome, GameOutcome, LossCause, Message};
use quotasim_engine::{Cause, Model};
use quotasim_scenario::Scenario;

use super::cause_name;
use super::counted::Counted;
use crate::figure::{Explanation, Metric, Scope};
use crate::summary::{AuditFigures, FailedCall, Finding, GameFigures, Loss, Moment, ScriptCall, ScriptMessage};
use crate::{Count, Summary};

pub(super) fn add(sum: &mut GameOutcome, more: GameOutcome) {
    for (sum, more) in [(&mut sum.errors, more.errors), (&mut sum.warnings, more.warnings)] {
        for (line, Message { text, count }) in more {
            sum.entry(line).or_insert(Message { text, count: 0 }).count += count;
        }
    }
    for (site, more) in more.calls {
        let sum = sum.calls.entry(site).or_default();
        (sum.requests, sum.dropped) = (sum.requests + more.requests, sum.dropped + more.dropped);
        (sum.failed, sum.cut_off) = (sum.failed + more.failed, sum.cut_off + more.cut_off);
        (sum.largest, sum.slowest) = (sum.largest.max(more.largest), sum.slowest.max(more.slowest));
    }
    sum.kicks += more.kicks;
    sum.inert.extend(more.inert);
    sum.player_values.extend(more.player_values);
    sum.remotes.extend(more.remotes);
    sum.audits.resize_with(more.audits.len(), AuditOutcome::default);
    for (sum, more) in sum.audits.iter_mut().zip(more.audits) {
        (sum.checked, sum.changed) = (sum.checked + more.checked, sum.changed + more.changed);
        sum.play_lost_seconds += more.play_lost_seconds;
        sum.slowest_load = sum.slowest_load.max(more.slowest_load);
        sum.problem = sum.problem.take().or(more.problem);
        more.findings.into_iter().for_each(|finding| sum.report(finding));
    }
}

fn loss_cause_name(model: &Model, cause: LossCause) -> String {
    let word = match cause {
        LossCause::FailedLoad(cause) | LossCause::FailedSave(cause) => return cause_name(model, cause),
        LossCause::Crash => return cause_name(model, Cause::Crash),
        LossCause::Shutdown => "shutdown",
        LossCause::Race => return cause_name(model, Cause::Race),
        LossCause::StaleCache => "stale_cache",
        LossCause::Overwritten => "overwritten",
        LossCause::NotSaved => "not_saved",
        LossCause::InvalidValue => "invalid_value",
        LossCause::RepeatedReceipt => "repeated_receipt",
        LossCause::Script => "script",
    };
    word.to_owned()
}

impl Counted<'_> {
    pub(super) fn game(self) -> Option<GameFigures> {
        let game = self.sum.game.as_ref()?;
        let total = |messages: &BTreeMap<String, Message>| self.mean(messages.values().map(|of| of.count).sum());
        let lines = |messages: &BTreeMap<String, Message>| {
            let line = |(line, of): (&String, &Message)| ScriptMessage {
                line: line.clone(),
                message: of.text.clone(),
                count: self.mean(of.count),
            };
            let mut lines: Vec<_> = messages.iter().map(line).collect();
            lines.sort_by(|a, b| b.count.0.total_cmp(&a.count.0));
            lines
        };
        let calls = game.calls.iter().map(|((line, call), of)| ScriptCall {
            line: line.clone(),
            call: call.clone(),
            requests: self.mean(of.requests),
            dropped: self.mean(of.dropped),
            failed: self.mean(of.failed),
            cut_off: self.mean(of.cut_off),
            largest_bytes: of.largest.0,
            slowest: of.slowest.as_secs_f64(),
        });
        let mut calls: Vec<_> = calls.collect();
        calls.sort_by(|a, b| b.requests.0.total_cmp(&a.requests.0));
        Some(GameFigures {
            errors: total(&game.errors),
            warnings: total(&game.warnings),
            kicks: self.mean(game.kicks),
            error_lines: lines(&game.errors),
            warning_lines: lines(&game.warnings),
            calls,
            inert: game.inert.iter().cloned().collect(),
            player_values: game.player_values.iter().cloned().collect(),
            remotes: game.remotes.iter().cloned().collect(),
        })
    }

    pub(super) fn audits(self, scenario: &Scenario) -> IndexMap<String, AuditFigures> {
        let names = scenario.game.iter().flat_map(|game| &game.audits).map(|audit| audit.name.clone());
        names.zip(self.sum.game.iter().flat_map(|game| &game.audits).map(|audit| self.audit(audit))).collect()
    }

    fn audit(self, audit: &AuditOutcome) -> AuditFigures {
        let mut findings: Vec<_> = audit.findings.iter().map(|finding| self.finding(finding)).collect();
        findings.sort_by(|a, b| b.preventable.cmp(&a.preventable).then(b.count.0.total_cmp(&a.count.0)));
        let sum = |is_meant: &dyn Fn(&Finding) -> bool| {
            Count(findings.iter().filter(|finding| is_meant(finding)).fold(0.0, |sum, finding| sum + finding.count.0))
        };
        let of = |loss: Loss| sum(&|finding| finding.loss == loss);
        AuditFigures {
            checked: self.mean(audit.checked),
            changed: self.mean(audit.changed),
            rollbacks: sum(&|finding| matches!(finding.loss, Loss::Rollback | Loss::Wipe)),
            wipes: of(Loss::Wipe),
            locked_out: of(Loss::Lockout),
            duplicated: of(Loss::Duplication),
            destroyed: of(Loss::Destruction),
            receipts_granted_twice: of(Loss::ReceiptGrantedTwice),
            receipts_lost: of(Loss::ReceiptLost),
            preventable: sum(&|finding| finding.preventable),
            play_minutes_lost: self.mean_minutes(audit.play_lost_seconds),
            slowest_load: audit.slowest_load.as_secs_f64(),
            problem: audit.problem.clone().filter(|_| audit.checked == 0),
            findings,
        }
    }

    fn finding(self, finding: &game::Finding) -> Finding {
        let moment = |moment: &game::Moment| {
            let game::Moment { at, server, what, took_effect, line, key, value } = moment.clone();
            Moment { at, server, what, took_effect, line, key, value }
        };
        Finding {
            loss: match finding.loss {
                game::Loss::Rollback => Loss::Rollback,
                game::Loss::Wipe => Loss::Wipe,
                game::Loss::Lockout => Loss::Lockout,
                game::Loss::Duplication => Loss::Duplication,
                game::Loss::Destruction => Loss::Destruction,
                game::Loss::ReceiptGrantedTwice => Loss::ReceiptGrantedTwice,
                game::Loss::ReceiptLost => Loss::ReceiptLost,
            },
            cause: loss_cause_name(self.model, finding.cause),
            failed_call: match finding.cause {
                LossCause::FailedLoad(_) => Some(FailedCall::Load),
                LossCause::FailedSave(_) => Some(FailedCall::Save),
                _ => None,
            },
            preventable: finding.is_preventable,
            count: self.mean(finding.count),
            user_id: finding.user_id,
            had: finding.had.clone(),
            found: finding.found.clone(),
            timeline: finding.timeline.iter().map(moment).collect(),
        }
    }
}

/// Each cause's part of an audit's figure, the greatest first; `None` for any other figure.
pub(super) fn causes(metric: &Metric, summary: &Summary) -> Option<IndexMap<String, f64>> {
    let audit = summary.audit.get(metric.keys.first()?).filter(|_| metric.scope == Scope::Audits)?;
    let is_meant = |finding: &&Finding| match metric.figure.explanation {
        Explanation::Findings(losses) => losses.contains(&finding.loss),
        Explanation::PreventableFindings => finding.preventable,
        _ => false,
    };
    let mut causes = IndexMap::new();
    for finding in audit.findings.iter().filter(is_meant) {
        *causes.entry(finding.cause.clone()).or_insert(0.0) += finding.count.0;
    }
    causes.sort_by(|_, a: &f64, _, b| b.total_cmp(a));
    Some(causes)
}
