//! The page of `audit`.

use quotasim_planner::audit::{Condition, Need, Reason, StandardAudit};
use quotasim_planner::summary::{AuditFigures, Finding, Loss, ScriptMessage};

use super::game::{self, AUDIT_COLUMNS, MOST_TIMELINES};
use super::parts::{counted, joined, listed};
use crate::{Answer, Cell, DataFile, Listing, Page, Step, Table};

/// A condition's findings are those of its value that fared worst, since one lost save rolls back all its values.
fn worst(condition: &Condition) -> Option<(&String, &AuditFigures)> {
    let badness =
        |audit: &AuditFigures| (audit.checked.is_zero(), audit.preventable.0 as u64, audit.rollbacks.0 as u64);
    condition.audit.iter().rev().max_by_key(|(_, audit)| badness(audit))
}

fn findings(result: &StandardAudit) -> impl Iterator<Item = (&Condition, &String, &Finding)> + Clone {
    let audits = result.conditions.iter().filter_map(|condition| Some((condition, worst(condition)?)));
    audits.flat_map(|(condition, (name, audit))| audit.findings.iter().map(move |finding| (condition, name, finding)))
}

/// Limits differ only in their names, and wipes and rollbacks only in their depth.
fn kind(finding: &Finding) -> impl PartialEq + use<> {
    let cause = if finding.cause.contains('.') { String::new() } else { finding.cause.clone() };
    (finding.loss == Loss::Lockout, cause, finding.failed_call, finding.preventable)
}

/// The first finding of each kind. Those that could have been prevented come first.
fn examples(result: &StandardAudit) -> Vec<(&Condition, &String, &Finding)> {
    let mut examples: Vec<(&Condition, &String, &Finding)> = Vec::new();
    for found in findings(result) {
        if examples.iter().all(|known| kind(known.2) != kind(found.2)) {
            examples.push(found);
        }
    }
    examples.sort_by_key(|(.., finding)| !finding.preventable);
    examples
}

pub fn audit(result: &StandardAudit) -> Page {
    let (inert_note, inert) = game::inert(&result.game);
    let mut page = Page {
        kind: "audit",
        title: result.project.clone(),
        about: result.values.iter().map(|value| value.value.clone()).collect(),
        status: result.passed.into(),
        notes: notes(result).chain(inert_note).collect(),
        files: vec![
            DataFile::json("audit.json", result),
            DataFile { name: "audit.yaml".to_owned(), bytes: result.scenario.clone().into_bytes() },
        ],
        ..Page::default()
    };
    match result.needs {
        Some(need) => ask_for(need, result, &mut page),
        None => report(result, &mut page),
    }
    let lines = |of: fn(&quotasim_planner::summary::GameFigures) -> &Vec<ScriptMessage>| {
        let mut lines = of(&result.game).clone();
        for line in result.conditions.iter().skip(1).flat_map(|condition| of(&condition.game)) {
            match lines.iter_mut().find(|known| known.line == line.line) {
                Some(known) => known.count.0 += line.count.0,
                None => lines.push(line.clone()),
            }
        }
        lines
    };
    let warnings = game::messages("Script warnings", &lines(|game| &game.warning_lines));
    page.tables.extend([
        game::messages("Script errors", &lines(|game| &game.error_lines)),
        Table { detail: result.needs.is_none(), ..warnings },
        game::calls(&result.game).detail(),
        inert,
    ]);
    page
}

fn report(result: &StandardAudit, page: &mut Page) {
    let mut table = Table::new("Conditions", ["Result", "Condition"].into_iter().chain(AUDIT_COLUMNS)).caption(
        "Each row shows the value that fared worst. Rollbacks include wipes, which go back to a new player's value.",
    );
    let mut meanings =
        Table::new("What happens in each condition", ["Condition", "What happens", "Settings for audit.yaml"]).detail();
    let mut failing = Vec::new();
    for (condition, (_, audit)) in result.conditions.iter().filter_map(|condition| Some((condition, worst(condition)?)))
    {
        let passes = audit.checked.any() && audit.preventable.is_zero();
        failing.extend((!passes).then(|| condition.name.to_owned()));
        table.row([Cell::Status(passes.into()), condition.name.into()].into_iter().chain(game::audit_cells(audit)));
        let flags = crate::shell_command(condition.settings.iter().flat_map(|setting| ["--set", setting]));
        meanings.row([condition.name.into(), condition.description.into(), flags.into()]);
    }
    let (examples, all) = (examples(result), counted(result.conditions.len() as f64, "condition"));
    let is_lockout_only = findings(result).filter(|(.., of)| of.preventable).all(|(.., of)| of.loss == Loss::Lockout);
    page.verdict = match (failing.len(), examples.iter().any(|(.., finding)| finding.preventable)) {
        (0, _) => format!("In all {all}, players lose nothing that the code could have kept."),
        (_, false) => format!("No returning player could be checked in: {}.", failing.join(", ")),
        (count, true) if is_lockout_only => {
            format!("Players are locked out of their data in {count} of {all}: {}.", joined(failing))
        }
        (count, true) => {
            format!("Players lose data that the code could have kept, in {count} of {all}: {}.", joined(failing))
        }
    };
    for (question, is_preventable) in [("What the code could prevent", true), ("What no code could prevent", false)] {
        let sentence = |example: &Finding| {
            let alike = findings(result).filter(|(.., finding)| kind(finding) == kind(example));
            let mut names: Vec<String> = alike.clone().map(|(condition, ..)| condition.name.to_owned()).collect();
            names.dedup();
            let count = alike.map(|(.., finding)| finding.count.0).sum();
            let what =
                if example.loss == Loss::Lockout { counted(count, "lockout") } else { counted(count, "rollback") };
            format!("{what} ({}) from {}.", names.join(", "), game::cause(example))
        };
        let own = examples.iter().filter(|(.., finding)| finding.preventable == is_preventable);
        page.answers.extend(Answer::of(question, own.map(|(.., finding)| Some(sentence(finding)))));
    }
    page.steps = game::fixes(examples.iter().map(|(.., finding)| *finding));
    if result.passed {
        let checked = result.conditions.iter().filter_map(worst).map(|(_, audit)| audit.checked.0).sum();
        let text = format!(
            "This pass covers {}. To look for rarer losses, raise `users.concurrent` with `--set`, or try another `--seed`.",
            counted(checked, "return")
        );
        page.steps.push(Step { text, ..Step::default() });
    }
    let timeline = |(condition, name, finding): &(&Condition, &String, &Finding)| {
        game::timeline(finding, &format!("{name}, {}", condition.name))
    };
    page.tables =
        [table].into_iter().chain(examples.iter().take(MOST_TIMELINES).map(timeline)).chain([meanings]).collect();
}

fn ask_for(need: Need, result: &StandardAudit, page: &mut Page) {
    let (verdict, step) = match need {
        Need::Value => (
            if result.left_out.is_empty() {
                "Nothing was audited, because players have no leaderstats, no other value and no attribute."
            } else {
                "Nothing was audited, because players never have a value that was named."
            },
            "Name a Luau file that returns `function(player)` with `--value`. The function gives the player's saved value, \
             or nil while it has not loaded. If the game should show values, see its errors and warnings below.",
        ),
        Need::Play => (
            "Nothing was audited, because the game needs a `play` script: no value changes and is saved without one.",
            "Make the script below do what earns a player something, and name it with `--play`.",
        ),
    };
    (page.verdict, page.steps) = (verdict.to_owned(), vec![Step { text: step.to_owned(), ..Step::default() }]);
    page.findings.extend(result.problem.iter().map(|problem| format!("A value's function fails: {problem}")));
    let found = &result.game.player_values;
    page.findings.extend((!found.is_empty()).then(|| format!("Players have {}.", listed(found))));
    page.listings.extend((need == Need::Play).then(|| Listing::new("play.luau", play_script(result))));
}

/// A `play` script to start from, with a line for each remote that has a handler.
pub fn play_script(result: &StandardAudit) -> String {
    let line = |remote: &String| {
        let (verb, path) = remote.split_once(' ').unwrap_or_default();
        format!("\t\tsim.{verb}({path}, player)\n")
    };
    let mut lines: String = result.game.remotes.iter().map(line).collect();
    if lines.is_empty() {
        lines = "\t\t-- require(game.ServerScriptService.Data).add(player, 10)\n".to_owned();
    }
    format!(
        "-- What each player does, from when their data has loaded until they leave.\n\
         -- Keep the lines that earn something, and add the arguments that a client would send.\n\
         return function(player, sim)\n\twhile task.wait(5) do\n{lines}\tend\nend\n"
    )
}

fn notes(result: &StandardAudit) -> impl Iterator<Item = String> {
    let left_out = |reason: Reason, why: &str| {
        let names: Vec<String> =
            result.left_out.iter().filter(|(_, own)| **own == reason).map(|(name, _)| name.clone()).collect();
        (!names.is_empty() && result.needs.is_none()).then(|| format!("Not audited: {}. {why}", listed(&names)))
    };
    let directly =
        "Without `--play`, each player adds to the audited values directly. Purchases and trades are not tested.";
    let notes = [
        left_out(Reason::NeverAppeared, "No player ever had that."),
        left_out(Reason::NeverChanged, "No play changed that and kept it; a `--play` script could."),
        left_out(
            Reason::NeverSaved,
            "That is never saved, even when all is calm; if it should be, name it with `--value`.",
        ),
        result.plays_directly.then(|| directly.to_owned()),
    ];
    notes.into_iter().flatten()
}
