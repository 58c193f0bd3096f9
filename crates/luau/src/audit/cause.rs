//! Why a player did not come back to what it had, and whether other code could have prevented that.

use std::collections::BTreeMap;
use std::ops::Range;

use quotasim_engine::game::LossCause;
use quotasim_engine::model::{IncidentKind, Model};
use quotasim_engine::{Cause, Span, Time};

use super::history::{Call, History};
use crate::clock;
use crate::ids::{Server, VisitId};
use crate::service::Ending;

/// A server that ends this soon after a player has left, or after an outage, gave its scripts no time to save.
const HASTY_END: Span = Span::from_secs(5);

/// The end of the last visit in which a player's data had loaded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    pub(super) visit: VisitId,
    pub(super) server: Server,
    pub(super) at: Time,
    pub(super) is_noticed: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Fate {
    pub(super) closed: Option<Time>,
    pub(super) ended: Option<Time>,
    pub(super) has_crashed: bool,
}

/// What has happened to the servers and the service.
pub(super) struct Circumstances {
    pub(super) fates: BTreeMap<Server, Fate>,
    /// The outages in which no save can succeed.
    total_outages: Vec<Range<Time>>,
    close_deadline: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Diagnosis {
    pub(super) cause: LossCause,
    pub(super) is_preventable: bool,
}

impl From<LossCause> for Diagnosis {
    fn from(cause: LossCause) -> Self {
        Self { cause, is_preventable: true }
    }
}

/// The cause of a call that did not do its job, if the call shows one.
fn trouble(call: &Call) -> Option<LossCause> {
    match (call.trouble, call.ended()) {
        (Some(Cause::TooLarge), _) => Some(LossCause::FailedSave(Cause::TooLarge)),
        (_, Some(Ending::Invalid)) => Some(LossCause::InvalidValue),
        (_, Some(Ending::Cancelled)) => Some(LossCause::FailedSave(Cause::Lock)),
        (cause, _) => cause.map(LossCause::FailedSave),
    }
}

impl Circumstances {
    pub(super) fn new(model: &Model) -> Self {
        let is_save = |call: &quotasim_engine::model::CallId| model.service.calls[call.index()].name == "UpdateAsync";
        let outages = model.incidents.iter().filter_map(|incident| match &incident.kind {
            IncidentKind::Outage { length, share, calls }
                if share.0 >= 1.0 && (calls.is_empty() || calls.iter().any(is_save)) =>
            {
                Some(clock::of_run(incident.at)..clock::of_run(incident.at + *length))
            }
            _ => None,
        });
        Self { fates: BTreeMap::new(), total_outages: outages.collect(), close_deadline: model.people.close_deadline }
    }

    pub(super) fn fate(&self, server: Server) -> Fate {
        self.fates.get(&server).copied().unwrap_or_default()
    }

    /// Why the player of `visit` has other values than at its `departure`.
    pub(super) fn diagnose(&self, history: &History, departure: Departure, visit: VisitId) -> Diagnosis {
        let calls = || history.calls().map(|(_, call)| call);
        if let Some(cause) = failed_load(history, departure.visit, visit) {
            return LossCause::FailedLoad(cause).into();
        }
        let is_load = |call: &&Call| call.visit > Some(departure.visit) && call.loads() && call.read_at.is_some();
        let (load, fate) = (calls().find(is_load), self.fate(departure.server));
        let saves = history.calls().filter(|(_, call)| call.visit == Some(departure.visit) && call.saves());
        let final_saves: Vec<&Call> =
            saves.clone().filter(|(made, _)| *made >= departure.at).map(|(_, call)| call).collect();
        let is_written = |key: &str| final_saves.iter().any(|call| call.key == key && call.written_at.is_some());
        let unwritten: Vec<&Call> = final_saves.iter().copied().filter(|call| !is_written(&call.key)).collect();
        if fate.has_crashed
            && (final_saves.is_empty() || unwritten.iter().any(|call| call.ended() == Some(Ending::CutOff)))
        {
            return Diagnosis { cause: LossCause::Crash, is_preventable: false };
        }
        let written_at = final_saves.iter().filter_map(|call| call.written_at).max();
        let own_load = failed_load(history, VisitId(departure.visit.0 - 1), departure.visit);
        if let Some(cause) = own_load.filter(|_| written_at.is_none()) {
            return LossCause::FailedLoad(cause).into();
        }
        let is_outage_to_the_end = fate.closed.is_some_and(|closed| {
            let deadline = closed + self.close_deadline;
            let kept_trying = unwritten.iter().any(|call| call.ending.is_some_and(|(_, at)| at + HASTY_END > deadline));
            let slack = if kept_trying { HASTY_END } else { Span::ZERO };
            self.total_outages.iter().any(|outage| outage.start <= departure.at && deadline <= outage.end + slack)
        });
        let cause = if is_outage_to_the_end && (written_at.is_none() || !unwritten.is_empty()) {
            return Diagnosis { cause: LossCause::FailedSave(Cause::Outage), is_preventable: false };
        } else if let Some(last) = unwritten.last() {
            let otherwise = if last.ending.is_none() { LossCause::Race } else { LossCause::Shutdown };
            unwritten.iter().rev().find_map(|call| trouble(call)).unwrap_or(otherwise)
        } else if let Some(written_at) = written_at {
            let is_overwritten = |call: &Call| {
                let is_rival = call.saves() && call.visit != Some(visit) && call.written_at > Some(written_at);
                is_rival && is_written(&call.key)
            };
            // A failure makes the save late, or makes the script skip the rest of it.
            let delay = final_saves.iter().filter(|call| call.has_failed()).find_map(|call| trouble(call));
            match load {
                Some(load) if load.ended() == Some(Ending::Cached) => LossCause::StaleCache,
                Some(load) if load.read_at <= Some(written_at) => delay.unwrap_or(LossCause::Race),
                _ if calls().any(is_overwritten) => LossCause::Overwritten,
                _ => delay.unwrap_or(LossCause::NotSaved),
            }
        } else if !departure.is_noticed {
            LossCause::Race
        } else if let Some(cause) =
            saves.clone().next_back().filter(|(_, call)| call.written_at.is_none()).and_then(|(_, call)| trouble(call))
        {
            cause
        } else if fate.ended.is_some_and(|ended| ended - departure.at < HASTY_END) {
            LossCause::Shutdown
        } else {
            LossCause::NotSaved
        };
        cause.into()
    }

    /// Why a player's data does not load.
    pub(super) fn diagnose_lockout(&self, history: &History, departure: Departure) -> Diagnosis {
        let last = history.calls().rfind(|(_, call)| call.visit > Some(departure.visit) && call.ending.is_some());
        match last.filter(|(_, call)| call.has_failed()).and_then(|(_, call)| call.trouble) {
            Some(cause) => Diagnosis { cause: LossCause::FailedLoad(cause), is_preventable: cause != Cause::Outage },
            None => LossCause::FailedLoad(Cause::Lock).into(),
        }
    }
}

/// What failed the load of a visit after `after`, up to `last`, if the script then gave up loading.
/// The visits before `last` count only if they went on to write the key.
fn failed_load(history: &History, after: VisitId, last: VisitId) -> Option<Cause> {
    let calls =
        || history.calls().map(|(_, call)| call).filter(|call| call.visit > Some(after) && call.visit <= Some(last));
    let early = || calls().filter(|call| call.loads() && call.played.is_none() && call.ending.is_some());
    early().filter(|call| call.has_failed()).find_map(|failed| {
        let is_same = |call: &&Call| call.visit == failed.visit && call.key == failed.key;
        // A visit's first call on a key is its load. A later call from another line is a save.
        let line = &early().find(is_same)?.line;
        let last_try = early().filter(is_same).rfind(|call| call.line == *line)?;
        let has_mattered = failed.visit == Some(last) || calls().filter(is_same).any(|call| call.written_at.is_some());
        last_try.trouble.filter(|_| last_try.has_failed() && has_mattered)
    })
}
