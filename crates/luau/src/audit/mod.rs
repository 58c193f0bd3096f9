//! The audit: what a player left with must be what it comes back to.

mod cause;
mod history;

use std::collections::BTreeMap;

use cause::{Circumstances, Departure, Diagnosis};
pub(crate) use history::Happening;
use history::{Call, History, preview};
use quotasim_engine::game::{AuditOutcome, Finding, Loss, LossCause};
use quotasim_engine::{Cause, Model, Span, Time};
use quotasim_scenario::game::{AuditSetup, AuditedValue};

use crate::findings::tidy;
use crate::host::Visit;
use crate::ids::{Player, Server, VisitId};
use crate::service::{Ending, Family, Request};
use crate::value::{Value, View};

/// How long a value that has appeared may take to match, since many games show 0 while they load.
pub(crate) const PATIENCE: Span = Span::from_secs(20);
/// A returning player is locked out if its data has not loaded, over any number of visits, for this long since the service
/// last failed a call of its, or else for [`LOCKED_OUT_IN_ANY_CASE`].
pub(crate) const LOCKED_OUT_AFTER: Span = Span::from_secs(120);
const LOCKED_OUT_IN_ANY_CASE: Span = Span::from_secs(360);
/// A new player's values are taken no sooner than this after joining, since nothing says what they should be.
const NEWCOMER_WAIT: Span = Span::from_secs(1);

pub(crate) enum Look {
    Again,
    Loaded,
}

enum Phase {
    Away,
    Loading {
        visit: VisitId,
        server: Server,
        /// When any value first appeared.
        appeared: Option<Time>,
        /// For each audit, when its value first matched.
        matched: Vec<Option<Time>>,
    },
    Playing {
        visit: VisitId,
        since: Time,
        first_values: Vec<Value>,
    },
}

struct Ledger {
    phase: Phase,
    history: History,
    departure: Option<Departure>,
    /// For each audit, the value at the departure, and the value when the server noticed the departure.
    expected: Vec<[Value; 2]>,
    /// The values that it began with as a new player, and those that it last had.
    first: Vec<Value>,
    latest: Vec<Value>,
    /// Since when it has been trying to get its data.
    trying_since: Option<Time>,
    is_locked_out: bool,
    awaits_final_check: bool,
    /// The play before the current visit that its data reflects, and the part of all play that the last save holds.
    played: Span,
    saved_play: Span,
    purchases: u32,
}

struct Account {
    setup: AuditSetup,
    outcome: AuditOutcome,
    /// What new players have shown, while loading and after.
    new_values: Vec<Value>,
    /// The first rollback that raised the value, and the first that lowered it.
    first_rollbacks: [Option<Finding>; 2],
}

pub(crate) struct Audit {
    accounts: Vec<Account>,
    ledgers: BTreeMap<Player, Ledger>,
    circumstances: Circumstances,
    /// The names under which a stored table may hold an audited value.
    field_names: Vec<String>,
    limit_names: Vec<String>,
    problem: Option<String>,
}

impl Account {
    fn matches(&self, found: &Value, expected: &[Value; 2]) -> bool {
        let has_grown =
            |old: &Value| found.view().number().zip(old.view().number()).is_some_and(|(new, old)| new >= old);
        expected[0].is_nil()
            || expected.iter().any(|old| !old.is_nil() && (found == old || (self.setup.grows && has_grown(old))))
    }

    fn note_new_value(&mut self, value: &Value) {
        const MOST: usize = 16;
        if self.new_values.len() < MOST && !value.is_nil() && !self.new_values.contains(value) {
            self.new_values.push(value.clone());
        }
    }
}

impl Ledger {
    fn total_play(&self, now: Time) -> Option<Span> {
        if let Phase::Playing { since, .. } = self.phase { Some(self.played + (now - since)) } else { None }
    }

    /// Until when a visit's scripts seem to be still loading: while a load waits, and for a while after one has failed.
    /// With `is_trying`, also for a while after a load has been answered, as when it has met a session lock.
    fn loading_until(&self, visit: VisitId, is_trying: bool) -> Time {
        let mut loads =
            self.history.calls().map(|(_, call)| call).filter(|call| call.visit == Some(visit) && call.loads());
        let until = |call: &Call| match call.ending {
            None => Time::NEVER,
            Some((_, at)) if is_trying || call.has_failed() => at + PATIENCE,
            Some(_) => Time::ZERO,
        };
        loads.next_back().map_or(Time::ZERO, until)
    }
}

impl Audit {
    pub(crate) fn new(setups: &[AuditSetup], model: &Model) -> Self {
        let account = |setup: &AuditSetup| Account {
            setup: setup.clone(),
            outcome: AuditOutcome::default(),
            new_values: Vec::new(),
            first_rollbacks: [None, None],
        };
        let last_part = |setup: &AuditSetup| {
            if let AuditedValue::Path(parts) = &setup.value { parts.last().cloned() } else { None }
        };
        Self {
            accounts: setups.iter().map(account).collect(),
            ledgers: BTreeMap::new(),
            circumstances: Circumstances::new(model),
            field_names: setups
                .iter()
                .flat_map(|setup| last_part(setup).into_iter().chain([setup.name.clone()]))
                .collect(),
            limit_names: model.service.limits.iter().map(|limit| limit.label()).collect(),
            problem: None,
        }
    }

    pub(crate) fn note(&mut self, player: Player, server: Server, now: Time, happening: Happening) {
        if let Some(ledger) = self.ledgers.get_mut(&player) {
            ledger.purchases += u32::from(matches!(happening, Happening::Purchased(_)));
            ledger.history.add(now, server, happening);
        }
    }

    /// The function of an audited value has failed, as it may while a player loads.
    pub(crate) fn note_problem(&mut self, problem: &str) {
        self.problem.get_or_insert_with(|| tidy(problem));
    }

    pub(crate) fn begin_request(&mut self, request: &Request, key: &str, visit: Option<Visit>) {
        let is_kept = !matches!(request.call.family, Family::Topics | Family::Web);
        if let Some(ledger) = request.subject.and_then(|player| self.ledgers.get_mut(&player)).filter(|_| is_kept) {
            let visit = visit.map(|visit| visit.id);
            let played = match ledger.phase {
                Phase::Playing { visit: current, .. } if visit == Some(current) => ledger.total_play(request.made),
                _ => ledger.departure.filter(|departure| Some(departure.visit) == visit).map(|_| ledger.played),
            };
            ledger.history.add(request.made, request.server, Happening::Call(Call::new(request, key, visit, played)));
        }
    }

    pub(crate) fn update_request(&mut self, request: &Request, ending: Option<(Ending, Time)>) {
        let Some(ledger) = request.subject.and_then(|player| self.ledgers.get_mut(&player)) else { return };
        let Some(call) = ledger.history.update(request, ending, &self.field_names) else { return };
        // A save that lands after the next visit has read its key is not in what that visit has.
        let has_read = |visit| {
            ledger
                .history
                .calls()
                .any(|(_, other)| other.visit == Some(visit) && other.key == call.key && other.read_at.is_some())
        };
        let is_too_late = matches!(ledger.phase, Phase::Loading { visit, .. } if has_read(visit));
        if let Some(played) = call.played.filter(|_| {
            call.family == Family::Standard && call.written_at.is_some() && ending.is_none() && !is_too_late
        }) {
            ledger.saved_play = played;
        }
    }

    pub(crate) fn close_server(&mut self, server: Server, now: Time) {
        self.circumstances.fates.entry(server).or_default().closed = Some(now);
    }

    pub(crate) fn crash_server(&mut self, server: Server) {
        self.circumstances.fates.entry(server).or_default().has_crashed = true;
    }

    pub(crate) fn end_server(&mut self, server: Server, now: Time, visitors: impl Iterator<Item = Player>) {
        let fate = self.circumstances.fates.entry(server).or_default();
        fate.ended = Some(now);
        let has_crashed = fate.has_crashed;
        for player in visitors {
            let left =
                self.ledgers.get(&player).and_then(|ledger| ledger.departure).filter(|left| left.server == server);
            match left.map(|left| left.at) {
                Some(at) if has_crashed && at < now => self.note(player, server, now, Happening::Crashed(None)),
                Some(_) if !has_crashed => self.note(player, server, now, Happening::ServerEnded),
                _ => {}
            }
        }
    }

    pub(crate) fn arrive(&mut self, player: Player, server: Server, visit: VisitId, now: Time) {
        let count = self.accounts.len();
        if count == 0 {
            return;
        }
        let ledger = self.ledgers.entry(player).or_insert_with(|| Ledger {
            phase: Phase::Away,
            history: History::default(),
            departure: None,
            expected: vec![Default::default(); count],
            first: Vec::new(),
            latest: Vec::new(),
            trying_since: None,
            is_locked_out: false,
            awaits_final_check: false,
            played: Span::ZERO,
            saved_play: Span::ZERO,
            purchases: 0,
        });
        ledger.phase = Phase::Loading { visit, server, appeared: None, matched: vec![None; count] };
        ledger.trying_since.get_or_insert(now);
        ledger.history.add(now, server, Happening::Joined);
    }

    /// Looks at the values of a player who has joined and does not play yet.
    pub(crate) fn look(&mut self, player: Player, values: &[Value], now: Time) -> Look {
        let Some(ledger) = self.ledgers.get_mut(&player) else { return Look::Loaded };
        let Phase::Loading { visit, server, appeared, matched } = &mut ledger.phase else { return Look::Loaded };
        let (visit, server, is_new) = (*visit, *server, ledger.departure.is_none());
        if values.iter().all(Value::is_nil) {
            self.check_lockout(player, now);
            return Look::Again;
        }
        let appeared = *appeared.get_or_insert(now);
        let mut looks_new = false;
        for (((account, value), expected), matched) in
            self.accounts.iter_mut().zip(values).zip(&ledger.expected).zip(matched.iter_mut())
        {
            // A receipt may be granted again at any moment, so its final check takes the whole wait.
            let is_match = match account.setup.per_purchase {
                Some(_) => !ledger.awaits_final_check || ledger.purchases == 0,
                None => account.matches(value, expected),
            };
            *matched = matched.or((is_match && !(is_new && value.is_nil())).then_some(now));
            looks_new |= matched.is_none() && account.new_values.contains(value);
            if is_new {
                account.note_new_value(value);
            }
        }
        let (all_match, matched) = (matched.iter().all(Option::is_some), matched.clone());
        let is_trying = looks_new && now < appeared + LOCKED_OUT_AFTER;
        let earliest = if !all_match {
            appeared + PATIENCE
        } else if is_new {
            appeared + NEWCOMER_WAIT
        } else {
            now
        };
        if now < earliest.max(ledger.loading_until(visit, is_trying)) {
            if !all_match && now > appeared + PATIENCE && ledger.loading_until(visit, false) > now {
                self.check_lockout(player, now);
            }
            return Look::Again;
        }
        self.count_load(player, matched.iter().flatten().copied().fold(appeared, Time::max));
        self.settle(player, server, visit, values, &matched, now);
        Look::Loaded
    }

    fn describe(&self, values: &[Value]) -> String {
        let shown = self
            .accounts
            .iter()
            .zip(values)
            .map(|(account, value)| format!("{} {}", account.setup.name, preview(value.view(), &[])));
        shown.take(3).collect::<Vec<_>>().join(", ")
    }

    fn finding(
        &self,
        player: Player,
        loss: Loss,
        diagnosis: Diagnosis,
        [had, found]: [View<'_>; 2],
        since: Time,
    ) -> Finding {
        let cause_name = |cause: Cause| match cause {
            Cause::Limit(limit) => self.limit_names[limit.index()].clone(),
            Cause::Outage => "outage".to_owned(),
            Cause::TooLarge => "too large".to_owned(),
            _ => "random failure".to_owned(),
        };
        Finding {
            loss,
            cause: diagnosis.cause,
            is_preventable: diagnosis.is_preventable,
            count: 1,
            user_id: player.user_id(),
            had: preview(had, &[]),
            found: preview(found, &[]),
            timeline: self
                .ledgers
                .get(&player)
                .map(|ledger| ledger.history.timeline(since, &cause_name))
                .unwrap_or_default(),
        }
    }

    /// A returning player's values were there at `at`.
    fn count_load(&mut self, player: Player, at: Time) {
        let returning = self.ledgers.get(&player).filter(|ledger| ledger.departure.is_some());
        let took = returning.and_then(|ledger| ledger.trying_since).map_or(Span::ZERO, |since| at - since);
        self.accounts
            .iter_mut()
            .for_each(|account| account.outcome.slowest_load = account.outcome.slowest_load.max(took));
    }

    /// The player's data has loaded, or the wait for it is over.
    fn settle(
        &mut self,
        player: Player,
        server: Server,
        visit: VisitId,
        values: &[Value],
        matched: &[Option<Time>],
        now: Time,
    ) {
        self.note(player, server, now, Happening::Loaded(self.describe(values)));
        let Some(ledger) = self.ledgers.get(&player) else { return };
        let mut kept_play = ledger.played;
        let departure = ledger.departure;
        for (index, (value, departure)) in values.iter().zip(departure.into_iter().cycle()).enumerate() {
            let (ledger, account) = (&self.ledgers[&player], &self.accounts[index]);
            let had = ledger.expected[index][0].clone();
            let is_wipe = value.is_nil() || account.new_values.contains(value);
            let lost = ledger.played.0.saturating_sub(if is_wipe { 0 } else { ledger.saved_play.0 });
            if let Some(amount) = account.setup.per_purchase {
                self.check_receipts(player, index, amount, value);
            } else if matched[index].is_some() && !had.is_nil() {
                self.accounts[index].outcome.checked += 1;
            } else if !had.is_nil() {
                let diagnosis = self.circumstances.diagnose(&ledger.history, departure, visit);
                let loss = if is_wipe { Loss::Wipe } else { Loss::Rollback };
                let finding = self.finding(player, loss, diagnosis, [had.view(), value.view()], departure.at);
                kept_play = kept_play.min(Span(ledger.played.0 - lost));
                let account = &mut self.accounts[index];
                account.outcome.checked += 1;
                account.outcome.play_lost_seconds += Span(lost).as_secs_f64();
                account.first_rollbacks[usize::from(value.view().number() < had.view().number())]
                    .get_or_insert(finding.clone());
                account.outcome.report(finding);
            }
        }
        let Some(ledger) = self.ledgers.get_mut(&player) else { return };
        if departure.is_none() {
            ledger.first = values.to_vec();
        }
        ledger.phase = Phase::Playing { visit, since: now, first_values: values.to_vec() };
        (ledger.latest, ledger.played, ledger.saved_play) = (values.to_vec(), kept_play, kept_play);
        (ledger.trying_since, ledger.is_locked_out, ledger.awaits_final_check) = (None, false, false);
    }

    /// At the final return, a value that only purchases change must hold each purchase once.
    fn check_receipts(&mut self, player: Player, index: usize, amount: f64, value: &Value) {
        let Some(ledger) = self.ledgers.get(&player).filter(|ledger| ledger.awaits_final_check && ledger.purchases > 0)
        else {
            return;
        };
        let number = |value: Option<&Value>| value.and_then(|value| value.view().number()).unwrap_or(0.0);
        let due = number(ledger.first.get(index)) + amount * f64::from(ledger.purchases);
        let extra = ((number(Some(value)) - due) / amount).round();
        let has_crashed = ledger.history.records().any(|record| matches!(record.what, Happening::Crashed(_)));
        let (loss, cause) = match extra > 0.0 {
            true => (Loss::ReceiptGrantedTwice, LossCause::RepeatedReceipt),
            false => (Loss::ReceiptLost, if has_crashed { LossCause::Crash } else { LossCause::NotSaved }),
        };
        let is_repeated =
            |what: &Happening| matches!(what, Happening::Decided { is_granted: true, is_recorded: false, .. });
        let telling = ledger.history.records().find(|record| {
            if extra > 0.0 { is_repeated(&record.what) } else { matches!(record.what, Happening::Crashed(_)) }
        });
        let purchases = ledger.history.records().filter(|record| matches!(record.what, Happening::Purchased(_)));
        let since = purchases
            .rev()
            .find(|purchase| telling.is_none_or(|telling| purchase.at <= telling.at))
            .map_or(Time::ZERO, |record| record.at);
        let finding = self.finding(player, loss, cause.into(), [View::Number(due), value.view()], since);
        let account = &mut self.accounts[index];
        (account.outcome.checked, account.outcome.changed) = (account.outcome.checked + 1, account.outcome.changed + 1);
        if extra != 0.0 {
            account.outcome.report(Finding { count: extra.abs() as u64, ..finding });
        }
    }

    fn check_lockout(&mut self, player: Player, now: Time) {
        let Some(ledger) = self.ledgers.get_mut(&player) else { return };
        let last_failure = || {
            ledger
                .history
                .calls()
                .filter(|(_, call)| call.has_failed())
                .filter_map(|(_, call)| Some(call.ending?.1))
                .max()
        };
        let is_overdue = ledger.trying_since.map(|since| now - since).is_some_and(|waited| {
            waited >= LOCKED_OUT_IN_ANY_CASE
                || (waited >= LOCKED_OUT_AFTER && last_failure().is_none_or(|at| now - at >= LOCKED_OUT_AFTER))
        });
        let Some(departure) = ledger.departure.filter(|_| is_overdue && !ledger.is_locked_out) else { return };
        ledger.is_locked_out = true;
        let (diagnosis, expected) =
            (self.circumstances.diagnose_lockout(&ledger.history, departure), ledger.expected.clone());
        for (index, [had, _]) in expected.iter().enumerate().filter(|(_, [had, _])| !had.is_nil()) {
            let finding = self.finding(player, Loss::Lockout, diagnosis, [had.view(), View::Nil], departure.at);
            self.accounts[index].outcome.report(finding);
        }
    }

    /// A player has gone. If its data had not loaded, it is still owed what it had before.
    pub(crate) fn depart(&mut self, player: Player, server: Server, values: Vec<Value>, is_noticed: bool, now: Time) {
        self.check_lockout(player, now);
        let (described, has_crashed) = (self.describe(&values), self.circumstances.fate(server).has_crashed);
        let Some(ledger) = self.ledgers.get_mut(&player) else { return };
        let played = ledger.total_play(now);
        let described = played.map(|_| described);
        ledger.history.add(
            now,
            server,
            if has_crashed { Happening::Crashed(described) } else { Happening::Left(described) },
        );
        if let Phase::Playing { visit, first_values, .. } = std::mem::replace(&mut ledger.phase, Phase::Away) {
            for ((account, first), value) in self.accounts.iter_mut().zip(&first_values).zip(&values) {
                account.outcome.changed += u64::from(first != value && !value.is_nil());
            }
            ledger.expected = values.iter().map(|value| [value.clone(), Value::default()]).collect();
            (ledger.latest, ledger.played) = (values, played.unwrap_or_default());
            ledger.departure = Some(Departure { visit, server, at: now, is_noticed });
        }
    }

    /// A server has noticed a departure late. Its scripts may have changed the values meanwhile, and may save those.
    pub(crate) fn notice_departure(
        &mut self,
        player: Player,
        server: Server,
        visit: VisitId,
        values: Vec<Value>,
        now: Time,
    ) {
        let Some(ledger) = self.ledgers.get_mut(&player) else { return };
        if let Some(departure) =
            ledger.departure.as_mut().filter(|departure| departure.visit == visit && !departure.is_noticed)
        {
            ledger.history.add(now, server, Happening::LeaveNoticed);
            departure.is_noticed = true;
            ledger.expected.iter_mut().zip(values).for_each(|(expected, value)| expected[1] = value);
        }
    }

    /// The players who have left with something.
    pub(crate) fn begin_final_checks(&mut self) -> Vec<Player> {
        for ledger in self.ledgers.values_mut() {
            (ledger.awaits_final_check, ledger.trying_since) = (ledger.departure.is_some(), None);
        }
        self.ledgers.iter().filter(|(_, ledger)| ledger.awaits_final_check).map(|(player, _)| *player).collect()
    }

    pub(crate) fn awaits_final_check(&self, player: Player) -> bool {
        self.ledgers.get(&player).is_some_and(|ledger| ledger.awaits_final_check)
    }

    /// Counts those who never loaded at the final return, and compares the totals that should be conserved.
    pub(crate) fn conclude(&mut self, now: Time) {
        self.ledgers.keys().copied().collect::<Vec<_>>().into_iter().for_each(|player| self.check_lockout(player, now));
        for (index, account) in self.accounts.iter_mut().enumerate().filter(|(_, account)| account.setup.conserved) {
            let total = |values: fn(&Ledger) -> &[Value]| -> f64 {
                self.ledgers.values().filter_map(|ledger| values(ledger).get(index)?.view().number()).sum()
            };
            let (before, after) = (total(|ledger| &ledger.first), total(|ledger| &ledger.latest));
            let (loss, example) = if after > before { (Loss::Duplication, 0) } else { (Loss::Destruction, 1) };
            let unexplained = Finding { cause: LossCause::Script, ..Finding::default() };
            let finding = Finding {
                loss,
                // A transfer can be made safe against any fault, by recording it in one key first.
                is_preventable: true,
                count: (after - before).abs().round() as u64,
                had: before.to_string(),
                found: after.to_string(),
                ..account.first_rollbacks[example].take().unwrap_or(unexplained)
            };
            if finding.count > 0 {
                account.outcome.report(finding);
            }
        }
    }

    pub(crate) fn outcomes(&self) -> Vec<AuditOutcome> {
        let problem = |account: &Account| self.problem.clone().filter(|_| account.outcome.checked == 0);
        self.accounts
            .iter()
            .map(|account| AuditOutcome { problem: problem(account), ..account.outcome.clone() })
            .collect()
    }
}
