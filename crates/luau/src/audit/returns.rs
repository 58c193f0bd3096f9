//! A player's return: the wait for its values, and whether they are those that it left with.

use quotasim_engine::game::Loss;
use quotasim_engine::{Span, Time};

use super::history::Call;
use super::{Account, Audit, Happening, Ledger, Phase};
use crate::ids::{Player, Server, VisitId};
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

    pub(super) fn check_lockout(&mut self, player: Player, now: Time) {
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
}
