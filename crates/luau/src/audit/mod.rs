//! The audit: what a player left with must be what it comes back to.

mod cause;
mod history;
mod returns;
mod sums;

use std::collections::BTreeMap;

use cause::{Circumstances, Departure, Diagnosis};
pub(crate) use history::Happening;
use history::{Call, History, preview};
use quotasim_engine::game::{AuditOutcome, Finding, Loss};
use quotasim_engine::{Cause, Model, Span, Time};
use quotasim_scenario::game::{AuditSetup, AuditedValue};
pub(crate) use returns::{LOCKED_OUT_AFTER, Look, PATIENCE};

use crate::findings::tidy;

use crate::ids::{Player, Server, VisitId};
use crate::service::{Ending, Family, Request};
use crate::value::{Value, View};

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

impl Ledger {
    fn total_play(&self, now: Time) -> Option<Span> {
        if let Phase::Playing { since, .. } = self.phase { Some(self.played + (now - since)) } else { None }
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

    pub(crate) fn begin_request(&mut self, request: &Request, key: &str, visit: Option<VisitId>) {
        let is_kept = !matches!(request.call.family, Family::Topics | Family::Web);
        if let Some(ledger) = request.subject.and_then(|player| self.ledgers.get_mut(&player)).filter(|_| is_kept) {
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
        self.check_totals();
    }

    pub(crate) fn outcomes(&self) -> Vec<AuditOutcome> {
        let problem = |account: &Account| self.problem.clone().filter(|_| account.outcome.checked == 0);
        self.accounts
            .iter()
            .map(|account| AuditOutcome { problem: problem(account), ..account.outcome.clone() })
            .collect()
    }
}
