//! A game's own scripts and their audit in words and tables, for the pages of `run` and `audit`.

use quotasim_planner::Summary;
use quotasim_planner::summary::GAME_WORKLOAD as WORKLOAD;
use quotasim_planner::summary::{AuditFigures, FailedCall, Finding, GameFigures, Loss, ScriptMessage};

use super::parts::{counted, joined, listed};
use super::{causes, losses};
use crate::Unit::{Bytes, Count, Seconds};
use crate::{Answer, Cell, Figure, Page, Status, Step, Table};

/// The most timelines on a page.
pub(super) const MOST_TIMELINES: usize = 8;

/// The causes that lie in a game's code: each as the subject of a sentence, and what prevents it.
const CAUSES: [(&str, &str, &str); 8] = [
    (
        "race",
        "a load on the next server that comes before the last server's save",
        "Lock each player's key for the session, so that the next server waits for the last one's save. \
         ProfileStore does this.",
    ),
    (
        "shutdown",
        "a server that ends before its save is done",
        "Wait in `game:BindToClose` until every save has finished, also those of players who have just left.",
    ),
    (
        "stale_cache",
        "a load that is answered from the server's cache",
        "Load with `UpdateAsync`, or pass `DataStoreGetOptions` with `UseCache = false`.",
    ),
    (
        "overwritten",
        "an older value that is written over the final save",
        "Make one write to a key at a time, and stop writing it when the session ends.",
    ),
    (
        "not_saved",
        "a change that no save holds",
        "Save in `PlayerRemoving`, and include this value. If it rightly rises while a player is away, audit it with `grows: true`.",
    ),
    (
        "invalid_value",
        "a value that a data store cannot hold",
        "Save only numbers, booleans, valid UTF-8 text, buffers and tables of those.",
    ),
    (
        "repeated_receipt",
        "a receipt that Roblox offers again",
        "Keep the `PurchaseId` of each granted receipt in the player's data, and grant only ids that are not there.",
    ),
    (
        "script",
        "the scripts' own logic",
        "Look for code that adds or removes the value on one side of a transfer only.",
    ),
];

pub(super) fn cause_in_words(cause: &str) -> Option<&'static str> {
    CAUSES.iter().find(|(name, ..)| *name == cause).map(|(_, words, _)| *words)
}

pub(super) fn prevention(cause: &str) -> Option<&'static str> {
    CAUSES.iter().find(|(name, ..)| *name == cause).map(|(.., fix)| *fix)
}

/// A finding's cause, as the subject of a sentence.
pub(super) fn cause(finding: &Finding) -> String {
    let named = causes::named(&finding.cause);
    match (finding.failed_call, finding.loss) {
        (None, _) | (_, Loss::Lockout) => named,
        (Some(FailedCall::Load), _) => {
            format!("a load that fails because of {named}, after which the game goes on without the data")
        }
        (Some(FailedCall::Save), _) => format!("a save that fails because of {named}"),
    }
}

fn fix(finding: &Finding) -> &'static str {
    match (finding.loss, finding.failed_call, finding.cause.as_str()) {
        (Loss::ReceiptLost, ..) => "Return `PurchaseGranted` only after the purchase has been saved.",
        (Loss::Duplication | Loss::Destruction, _, cause) if cause != "script" => {
            "Record a transfer in one key before either player's data changes, and finish it on the next load."
        }
        _ if !finding.preventable => {
            "Save more often, to lose less in a crash or in an outage that outlasts the server."
        }
        (Loss::Lockout, _, "lock") => {
            "Let a new session take over a lock whose holder has not answered for a minute or so."
        }
        (_, Some(FailedCall::Load), _) => {
            "Retry a failed load, and never let a player play or be saved without their data."
        }
        (_, _, "too_large") => "Keep less in one key, or split the data over several.",
        (_, _, "lock") => "Let the holder of a lock make its last save before another server takes the lock.",
        (_, Some(FailedCall::Save), _) => {
            "Retry a failed save, with growing waits, until it works. Keep the player's key locked meanwhile."
        }
        _ => prevention(&finding.cause).unwrap_or_default(),
    }
}

/// A finding's count with its noun.
pub(super) fn amount(finding: &Finding) -> String {
    let of = |noun| counted(finding.count.0, noun);
    match finding.loss {
        Loss::Rollback => of("rollback"),
        Loss::Wipe => of("wipe"),
        Loss::Lockout => format!("{} locked out", of("player")),
        Loss::Duplication => format!("{} duplicated", Count.format(finding.count.0)),
        Loss::Destruction => format!("{} destroyed", Count.format(finding.count.0)),
        Loss::ReceiptGrantedTwice => format!("{} granted again", of("receipt")),
        Loss::ReceiptLost => format!("{} lost", of("purchase")),
    }
}

/// The end of a script's path, so that it fits a column.
fn short(line: &str) -> Cell {
    const MOST: usize = 32;
    let mut ends = line.match_indices(['/', '.']).map(|(at, _)| &line[at + 1..]);
    let end = ends.find(|end| end.len() <= MOST && !end.starts_with("lua")).filter(|_| line.len() > MOST);
    end.unwrap_or(line).into()
}

fn clock(seconds: f64) -> String {
    let hundredths = (seconds.abs() * 100.0).round() as u64;
    let sign = if seconds < 0.0 { "-" } else { "" };
    format!("{sign}{}:{:02}.{:02}", hundredths / 6000, hundredths / 100 % 60, hundredths % 100)
}

/// `context` says which value and which run the finding is of.
pub(super) fn timeline(finding: &Finding, context: &str) -> Table {
    let (user, had, found) = (finding.user_id, &finding.had, &finding.found);
    let case = match finding.loss {
        Loss::Rollback | Loss::Wipe => format!("Player {user} left with {had}, and came back to {found}."),
        Loss::Lockout => format!("Player {user} left with {had}, and could not load it for over two minutes."),
        Loss::Duplication | Loss::Destruction => format!("All players began with {had}, and ended with {found}."),
        Loss::ReceiptGrantedTwice | Loss::ReceiptLost => format!("Player {user} paid for {had}, and has {found}."),
    };
    let mut keys: Vec<&String> =
        finding.timeline.iter().map(|moment| &moment.key).filter(|key| !key.is_empty()).collect();
    keys.dedup();
    let only_key = keys.first().filter(|_| keys.len() == 1);
    let key = only_key.map(|key| format!(" The key is {key}.")).unwrap_or_default();
    let title = format!("{context}: {}", amount(finding));
    let mut table = Table::new(title, ["Time", "Server", "What happens", "Takes effect", "Value", "Script line"])
        .caption(format!("The cause is {}. {case}{key}", cause(finding)));
    for moment in &finding.timeline {
        let on_key =
            if only_key.is_some() || moment.key.is_empty() { String::new() } else { format!(" [{}]", moment.key) };
        table.row([
            Cell::Numeric(clock(moment.at)),
            Cell::Numeric(moment.server.map(|server| server.to_string()).unwrap_or_default()),
            format!("{}{on_key}", moment.what).into(),
            Cell::Numeric(moment.took_effect.map(clock).unwrap_or_default()),
            (&moment.value).into(),
            short(&moment.line),
        ]);
    }
    table
}

pub(super) const AUDIT_COLUMNS: [&str; 7] =
    ["Returns checked", "Rollbacks", "Wipes", "Locked out", "Play lost", "Slowest load", "Preventable"];

pub(super) fn audit_cells(audit: &AuditFigures) -> [Cell; 7] {
    let count = |count: quotasim_planner::Count| Cell::Number(count.0, Count);
    [
        count(audit.checked),
        count(audit.rollbacks),
        count(audit.wipes),
        count(audit.locked_out),
        Cell::Number((60.0 * audit.play_minutes_lost).round(), Seconds),
        Cell::Number(audit.slowest_load, Seconds),
        count(audit.preventable),
    ]
}

pub(super) fn messages(title: &str, lines: &[ScriptMessage]) -> Table {
    let mut table = Table::new(title, ["Script line", "Times", "First message"]);
    lines.iter().for_each(|of| table.row([short(&of.line), Cell::Number(of.count.0, Count), (&of.message).into()]));
    table
}

pub(super) fn calls(game: &GameFigures) -> Table {
    let columns = ["Script line", "Call", "Requests", "Dropped", "Failed", "Cut off", "Largest", "Slowest"];
    let mut table = Table::new("Requests by script line", columns);
    for of in &game.calls {
        let counts = [of.requests, of.dropped, of.failed, of.cut_off].map(|count| Cell::Number(count.0, Count));
        let extremes = [Cell::Number(of.largest_bytes as f64, Bytes), Cell::Number(of.slowest, Seconds)];
        table.row([short(&of.line), (&of.call).into()].into_iter().chain(counts).chain(extremes));
    }
    table
}

pub(super) fn inert(game: &GameFigures) -> (Option<String>, Table) {
    let mut table =
        Table::new("Inert members", ["Member"]).caption("The scripts used these, and they do nothing here.").detail();
    game.inert.iter().for_each(|name| table.row([name.into()]));
    let note = format!(
        "The scripts use {}, which do nothing here. Data that depends on them is not tested.",
        listed(&game.inert)
    );
    ((!game.inert.is_empty()).then_some(note), table)
}

fn warnings(name: &str, audit: &AuditFigures, game: &GameFigures) -> Option<String> {
    let others = (!game.player_values.is_empty()).then(|| format!(" Players have {}.", listed(&game.player_values)));
    match &audit.problem {
        Some(problem) => {
            Some(format!("The audit `{name}` checked nobody. A function that reads a value fails: {problem}"))
        }
        None if audit.checked.is_zero() => Some(format!(
            "The audit `{name}` checked nobody, because no player left with its value.{}",
            others.unwrap_or_default()
        )),
        None => audit
            .changed
            .is_zero()
            .then(|| format!("`{name}` never changed, so its audit proves little. Give the game a `play` script.")),
    }
}

/// Adds to the page of a run what its scripts did.
pub(super) fn add_to(page: &mut Page, result: &Summary) {
    let Some(game) = &result.game else { return };
    let findings =
        || result.audit.iter().flat_map(|(name, audit)| audit.findings.iter().map(move |finding| (name, finding)));
    let mut audits = Table::new("Audit", ["Value"].into_iter().chain(AUDIT_COLUMNS));
    result.audit.iter().for_each(|(name, audit)| audits.row([name.into()].into_iter().chain(audit_cells(audit))));
    let timelines = findings().take(MOST_TIMELINES).map(|(name, finding)| timeline(finding, name));
    let (inert_note, inert) = inert(game);
    let own = [
        calls(game),
        messages("Script errors", &game.error_lines),
        messages("Script warnings", &game.warning_lines).detail(),
        inert,
    ];
    page.tables.splice(..0, [audits].into_iter().chain(timelines).chain(own));

    let warnings: Vec<String> = result.audit.iter().filter_map(|(name, audit)| warnings(name, audit, game)).collect();
    let losses = result.audit.iter().filter_map(|(name, audit)| {
        let main = audit.findings.first()?;
        let alike =
            audit.findings.iter().filter(|other| (&other.cause, other.failed_call) == (&main.cause, main.failed_call));
        let others = if alike.clone().count() < audit.findings.len() { ", and other losses below" } else { "" };
        Some(format!("`{name}` has {} from {}{others}.", joined(alike.map(amount).collect()), cause(main)))
    });
    let mut sentences: Vec<String> = warnings.iter().cloned().chain(losses).collect();
    let checked = result.audit.values().map(|audit| audit.checked.0).reduce(f64::max);
    // The engine counts each failed request of a script as lost, but the script may have tried again.
    let failed = result.workloads.get(WORKLOAD).map_or(0.0, |figures| figures.lost.0);
    let has_other_losses = result.total.lost.0 > failed;
    if !has_other_losses {
        page.answers.retain(|answer| ![losses::PLAYERS, losses::OTHERS].contains(&answer.question));
        if checked.is_some() && result.passed == Some(true) && result.unreached.is_empty() {
            (page.verdict, page.has_warning) = ("Every threshold holds.".to_owned(), false);
            page.steps.clear();
        }
    }
    page.has_warning |= page.status != Status::Fail && !sentences.is_empty();
    if let Some(checked) = checked {
        let returns = counted(checked, "return");
        sentences.extend(sentences.is_empty().then(|| format!("Players had what they left with at all {returns}.")));
        let rollbacks = result.audit.values().map(|audit| audit.rollbacks.0).fold(0.0, f64::max);
        page.figures.insert(0, Figure::new("Rollbacks", Count.format(rollbacks), format!("in {returns}")));
    } else if failed > 0.0 {
        let requests = counted(failed, "request");
        sentences.push(format!(
            "The scripts have {requests} that did not succeed. An `audit` shows whether players lose data."
        ));
    }
    page.answers.splice(..0, Answer::of("What the scripts lose", sentences.into_iter().map(Some)));
    let mut failures = result.thresholds.iter().filter(|judged| !judged.passed);
    if page.status == Status::Fail
        && result.backlog.is_none()
        && failures.all(|of| of.metric.starts_with("audit.") || of.metric.starts_with("game."))
    {
        // The load is not what fails.
        let clauses = result.thresholds.iter().filter(|judged| !judged.passed).map(causes::failure);
        page.verdict = format!("{}.", joined(clauses.collect()));
        page.steps.clear();
    }
    page.steps.splice(..0, fixes(findings().map(|(_, finding)| finding)));
    let errors = game
        .errors
        .any()
        .then(|| format!("The scripts raised {} that nothing caught.", counted(game.errors.0, "error")));
    page.notes.extend(errors.into_iter().chain(inert_note));
}

pub(super) fn fixes<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Step> {
    let mut seen = std::collections::BTreeSet::new();
    findings
        .map(fix)
        .filter(|text| seen.insert(*text))
        .map(|text| Step { text: text.to_owned(), ..Step::default() })
        .collect()
}
