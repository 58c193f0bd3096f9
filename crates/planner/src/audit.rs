//! The standard audit of a game: finding what to follow, and running it under a set of conditions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use quotasim_scenario::{Diagnostic, Diagnostics, Document, Files, Origin, Override};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::summary::{AuditFigures, GameFigures};
use crate::{Error, Format, Monitor, Summary, compile, run};

const SCENARIO: &str = "audit.yaml";
const MOST_VALUES: usize = 12;
/// A value that is lost at this share of calm returns is not saved at all.
const NEVER_SAVED: f64 = 0.9;
const PILOT: [&str; 4] = ["users.concurrent=6", "duration=4m", "places.first.stay=150s", "places.second.stay=150s"];

/// The base of every condition. Players move between two places, so that each move is to another server.
const BASE: &str = "\
platform: roblox
assume: {failures: none}
duration: 12m
users: {concurrent: 60, shape: {0s: 0%, 1m: 100%}}
places:
  first: {share: 100%, capacity: 10, stay: {uniform: [2m, 6m]}, next: second}
  second: {capacity: 10, stay: {uniform: [2m, 6m]}, next: first}
";

/// Each condition's name, what happens in it, and its settings.
const CONDITIONS: [(&str, &str, &[&str]); 7] = [
    ("calm", "Players move to another server every few minutes, and nothing goes wrong.", &[]),
    (
        "quick hops",
        "Players join the next server at once, and some before the last has noticed that they left.",
        &["hosting.rejoin=100ms", "users.late_leave={share: 25%, after: {uniform: [1s, 8s]}}"],
    ),
    (
        "throttling",
        "Other code uses up each server's read and write budgets for three minutes.",
        &[
            "limits.experience.*.base=unlimited",
            "workloads.other_reads={per: user, rate: 3/s, from: 5m, until: 8m, call: GetAsync, key: 'other_{n}'}",
            "workloads.other_writes={per: user, rate: 3/s, from: 5m, until: 8m, call: SetAsync, key: 'other_{n}'}",
        ],
    ),
    ("outage", "The data stores are down for a minute.", &["events.down={at: 6m, outage: 1m}"]),
    ("restart", "All servers restart, as for an update.", &["events.update={at: 6m, restart: 100%}"]),
    (
        "restart in an outage",
        "All servers restart, and the data stores come back 15 seconds later.",
        &["events.down={at: 355s, outage: 20s}", "events.update={at: 6m, restart: 100%}"],
    ),
    ("crash", "Half of the servers crash.", &["events.crash={at: 8m, crash: 50%}"]),
];

/// What to audit.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub project: String,
    pub run: Vec<String>,
    pub play: Option<String>,
    /// Each is a path from the player or a Luau file. Without any, the leaderstats.
    pub values: Vec<String>,
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct StandardAudit {
    pub format: Format,
    pub project: String,
    /// Whether players were checked in every condition, and nothing was lost that other code could have kept.
    pub passed: bool,
    /// What the audit lacked, if it could not be carried out.
    pub needs: Option<Need>,
    pub values: Vec<AuditedValue>,
    /// Values that were found and not audited.
    pub left_out: IndexMap<String, Reason>,
    /// The error of a function that never gave its value.
    pub problem: Option<String>,
    /// Whether players changed the values directly, for want of a `play` script.
    pub plays_directly: bool,
    pub conditions: Vec<Condition>,
    /// From the calm condition, or else from a short trial.
    pub game: GameFigures,
    /// The calm condition as a scenario.
    pub scenario: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Value,
    Play,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NeverAppeared,
    NeverChanged,
    NeverSaved,
}

#[derive(Clone, Debug, Serialize)]
pub struct AuditedValue {
    pub name: String,
    pub value: String,
    /// It changes with nobody playing, so a player may come back to more.
    pub grows: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Condition {
    pub name: &'static str,
    pub description: &'static str,
    /// What makes it of the calm scenario, as for `--set`.
    pub settings: &'static [&'static str],
    pub audit: IndexMap<String, AuditFigures>,
    pub game: GameFigures,
}

struct Auditor<'a> {
    subject: &'a Subject,
    files: Arc<dyn Files>,
    monitor: &'a dyn Monitor,
}

/// The user has not written the scenario, so an error does not point into it.
fn without_places(errors: Diagnostics) -> Diagnostics {
    let plain = |error: Diagnostic| match error.underlined_in(SCENARIO.as_ref()) {
        Some(_) => error.remarks().last().into_iter().fold(Diagnostic::new(error.message()), Diagnostic::help),
        None => error,
    };
    Diagnostics(errors.0.into_iter().map(plain).collect())
}

/// As a YAML string in which no variable is filled in.
fn quoted(text: &str) -> String {
    json!(if text.starts_with('$') { format!("${text}") } else { text.to_owned() }).to_string()
}

/// A `play` function that adds to these values where they are numbers.
fn direct_play(values: &[AuditedValue]) -> String {
    let paths: Vec<_> = values.iter().map(|value| json!(value.value).to_string()).collect();
    let lines = [
        "function(player)",
        "  while task.wait(5) do",
        &format!("    for _, path in {{{}}} do", paths.join(", ")),
        "      local found = player",
        "      for _, name in path:split('.') do found = found and found:FindFirstChild(name) end",
        "      if found and (found:IsA('IntValue') or found:IsA('NumberValue')) then found.Value += math.random(100) end",
        "    end",
        "  end",
        "end",
    ];
    lines.join("\n")
}

fn named(paths: &[String]) -> Vec<AuditedValue> {
    let mut values: Vec<AuditedValue> = Vec::new();
    for path in paths {
        let is_file = Path::new(path).extension().is_some_and(|extension| extension == "luau" || extension == "lua");
        let last =
            if is_file { Path::new(path).file_stem().and_then(|stem| stem.to_str()) } else { path.rsplit('.').next() };
        let mut name = last.unwrap_or_default().replace(|letter: char| !letter.is_alphanumeric(), "_");
        while name.is_empty() || values.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        values.push(AuditedValue { name, value: path.clone(), grows: false });
    }
    values
}

impl Auditor<'_> {
    fn document(&self, play: Option<&str>, values: &[AuditedValue]) -> Result<Document, Error> {
        let mut text = format!("{BASE}game:\n  project: {}\n", quoted(&self.subject.project));
        let run: Vec<_> = self.subject.run.iter().map(|path| quoted(path)).collect();
        text.extend((!run.is_empty()).then(|| format!("  run: [{}]\n", run.join(", "))));
        text.extend(play.map(|play| match play.contains('\n') {
            true => format!("  play: |\n    {}\n", play.replace('\n', "\n    ")),
            false => format!("  play: {}\n", quoted(play)),
        }));
        text.extend((!values.is_empty()).then_some("audit:\n"));
        for AuditedValue { name, value, grows } in values {
            text += &format!(
                "  {}: {{value: {}{}}}\n",
                quoted(name),
                quoted(value),
                if *grows { ", grows: true" } else { "" }
            );
        }
        Ok(Document::from_text(&text, SCENARIO.as_ref())?
            .with_files(Arc::clone(&self.files))
            .with(&self.subject.overrides))
    }

    fn run(&self, document: &Document, settings: &[&str]) -> Result<Summary, Error> {
        let setting = |setting: &&str| {
            let (path, value) = setting.split_once('=').unwrap_or_default();
            Override::new(path, value, Origin::Flag)
        };
        let scenario =
            compile(document, &settings.iter().map(setting).collect::<Result<Vec<_>, _>>()?).map_err(without_places)?;
        Ok(run(&scenario, false, self.monitor)?.summary)
    }

    /// For each value, why a short and calm run shows it to be of no use, if it does. Also any error of a value's function.
    fn try_out(
        &self,
        play: Option<&str>,
        values: &[AuditedValue],
    ) -> Result<(Vec<Option<Reason>>, Option<String>), Error> {
        let summary = self.run(&self.document(play, values)?, &PILOT)?;

        let reason = |of: &AuditFigures| match of.changed.any() {
            false if of.checked.is_zero() => Some(Reason::NeverAppeared),
            false => Some(Reason::NeverChanged),
            true => (of.rollbacks.0 >= NEVER_SAVED * of.changed.0.min(of.checked.0) && of.rollbacks.any())
                .then_some(Reason::NeverSaved),
        };
        Ok((summary.audit.values().map(reason).collect(), summary.audit.values().find_map(|of| of.problem.clone())))
    }
}

/// Checks what an audit would read, and returns those files.
pub fn inputs(subject: &Subject, files: Arc<dyn Files>) -> Result<Vec<PathBuf>, Error> {
    let document =
        Auditor { subject, files, monitor: &() }.document(subject.play.as_deref(), &named(&subject.values))?;
    Ok(compile(&document, &[]).map_err(without_places)?.files)
}

/// Finds the values to follow and a way to play, and runs every condition in parallel.
pub fn audit(subject: &Subject, files: Arc<dyn Files>, monitor: &dyn Monitor) -> Result<StandardAudit, Error> {
    let (auditor, mut play) = (Auditor { subject, files, monitor }, subject.play.clone());
    let survey = auditor.document(play.as_deref(), &[])?;
    let game = auditor.run(&survey, &PILOT)?.game.unwrap_or_default();
    let mut paths = game.player_values.clone();
    if paths.iter().any(|path| path.starts_with("leaderstats.")) {
        paths.retain(|path| path.starts_with("leaderstats."));
    }
    paths.truncate(MOST_VALUES);
    let mut values = named(if subject.values.is_empty() { &paths } else { &subject.values });
    let mut result = StandardAudit { project: subject.project.clone(), game, ..StandardAudit::default() };
    if values.is_empty() {
        return Ok(StandardAudit { needs: Some(Need::Value), scenario: survey.text().to_owned(), ..result });
    }

    values.iter_mut().for_each(|value| value.grows = true);
    let mut reasons;
    (reasons, result.problem) = auditor.try_out(None, &values)?;
    values
        .iter_mut()
        .zip(&reasons)
        .for_each(|(value, reason)| value.grows = matches!(reason, None | Some(Reason::NeverSaved)));
    if play.is_some() {
        (reasons, _) = auditor.try_out(play.as_deref(), &values)?;
    } else {
        let still: Vec<_> = values.iter().filter(|value| !value.grows).cloned().collect();
        let (direct, _) = auditor.try_out(Some(&direct_play(&still)), &values)?;
        let works = |index: &usize| !values[*index].grows && direct[*index].is_none();
        let working: Vec<usize> = (0..values.len()).filter(works).collect();
        working.iter().for_each(|&index| reasons[index] = None);
        result.plays_directly = !working.is_empty();
        play = result
            .plays_directly
            .then(|| direct_play(&working.iter().map(|&index| values[index].clone()).collect::<Vec<_>>()));
    }
    if let Some((value, _)) = values
        .iter()
        .zip(&reasons)
        .find(|(_, reason)| **reason == Some(Reason::NeverAppeared))
        .filter(|_| !subject.values.is_empty())
    {
        result.left_out.insert(value.value.clone(), Reason::NeverAppeared);
        return Ok(StandardAudit { needs: Some(Need::Value), scenario: survey.text().to_owned(), ..result });
    }
    // A value that is never saved is usually a score of one round. If it was asked for, or is all there is, it is a loss.
    let keeps_unsaved = !subject.values.is_empty() || reasons.iter().all(Option::is_some);
    for (value, reason) in values.iter().zip(reasons) {
        match reason.filter(|reason| *reason != Reason::NeverSaved || !keeps_unsaved) {
            Some(reason) => drop(result.left_out.insert(value.value.clone(), reason)),
            None => result.values.push(value.clone()),
        }
    }
    let document =
        auditor.document(play.as_deref(), if result.values.is_empty() { &values } else { &result.values })?;
    result.scenario = document.text().to_owned();

    if result.values.is_empty() {
        return Ok(StandardAudit { needs: Some(Need::Play), ..result });
    }

    let run_condition = |&(name, description, settings): &(&'static str, &'static str, &'static [&'static str])| {
        let Summary { audit, game, .. } = auditor.run(&document, settings)?;
        Ok(Condition { name, description, settings, audit, game: game.unwrap_or_default() })
    };
    let conditions: Vec<Result<Condition, Error>> = CONDITIONS.par_iter().map(run_condition).collect();
    result.conditions = conditions.into_iter().collect::<Result<_, _>>()?;
    result.game = result.conditions[0].game.clone();
    let mut audits = result.conditions.iter().flat_map(|condition| condition.audit.values());
    result.passed = audits.all(|audit| audit.checked.any() && audit.preventable.is_zero());
    Ok(result)
}
