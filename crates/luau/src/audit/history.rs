//! What has lately happened to one player and its keys.

use std::collections::VecDeque;

use quotasim_engine::game::Moment;
use quotasim_engine::{Cause, Span, Time};

use crate::clock::run_seconds;
use crate::ids::{Server, Tag, VisitId};
use crate::service::{Ending, Family, Request, Verb};
use crate::value::View;

const MOST_RECORDS: usize = 80;
/// A timeline shows so many of its first and of its last records.
const SHOWN: [usize; 2] = [8, 6];
const LONGEST_VALUE: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Happening {
    Joined,
    /// With the audited values.
    Loaded(String),
    /// With the audited values, if they had loaded.
    Left(Option<String>),
    LeaveNoticed,
    Kicked {
        line: String,
        message: String,
    },
    Teleported,
    Purchased(String),
    Decided {
        receipt: String,
        is_granted: bool,
        is_recorded: bool,
    },
    Crashed(Option<String>),
    ServerEnded,
    Call(Call),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    tag: Tag,
    name: &'static str,
    pub(super) verb: Verb,
    pub(super) family: Family,
    pub(super) line: String,
    pub(super) key: String,
    /// The player's latest visit to the server that made it.
    pub(super) visit: Option<VisitId>,
    value: String,
    pub(super) read_at: Option<Time>,
    pub(super) written_at: Option<Time>,
    pub(super) trouble: Option<Cause>,
    pub(super) ending: Option<(Ending, Time)>,
    /// How many calls in a row have ended like this one.
    times: u32,
    /// How long the player had played when it was made, if the player's data had loaded.
    pub(super) played: Option<Span>,
}

impl Call {
    pub(super) fn new(request: &Request, key: &str, visit: Option<VisitId>, played: Option<Span>) -> Self {
        let store = &request.address.store;
        Self {
            tag: request.tag,
            name: request.call.name,
            verb: request.call.verb,
            family: request.call.family,
            line: request.line.clone(),
            key: if key.is_empty() { store.clone() } else { format!("{store}/{key}") },
            visit,
            value: String::new(),
            read_at: None,
            written_at: None,
            trouble: None,
            ending: None,
            times: 1,
            played,
        }
    }

    pub(super) fn ended(&self) -> Option<Ending> {
        self.ending.map(|(ending, _)| ending)
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.ended(), Some(Ending::Dropped | Ending::Failed | Ending::Invalid))
    }

    /// Whether it could be the load of a player's data.
    pub(super) fn loads(&self) -> bool {
        self.family.is_data_store()
            && matches!(self.verb, Verb::Get | Verb::Update | Verb::ListSorted | Verb::GetVersion)
    }

    pub(super) fn saves(&self) -> bool {
        self.family.is_data_store() && self.verb.writes()
    }

    fn result(&self, cause_name: &dyn Fn(Cause) -> String) -> String {
        let trouble = self.trouble.map(|cause| format!(" ({})", cause_name(cause))).unwrap_or_default();
        let result = match (self.ended(), self.written_at) {
            (Some(Ending::Dropped), _) => format!("dropped{trouble}"),
            (Some(Ending::Failed), Some(_)) => format!("failed{trouble}, but written"),
            (Some(Ending::Failed), None) => format!("failed{trouble}"),
            (Some(Ending::Invalid), _) => "refused: the value cannot be stored".to_owned(),
            (Some(Ending::Cached), _) => "read from the cache".to_owned(),
            (Some(Ending::Cancelled), _) => "read, and wrote nothing".to_owned(),
            (_, Some(_)) => "written".to_owned(),
            (Some(Ending::Ok), None) => "read".to_owned(),
            (Some(Ending::CutOff), None) => format!("cut off{trouble}"),
            (None, None) => format!("still waiting{trouble}"),
        };
        if self.times > 1 { format!("{result}, {} times", self.times) } else { result }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub(super) at: Time,
    pub(super) server: Server,
    pub(super) what: Happening,
}

#[derive(Default)]
pub(super) struct History(VecDeque<Record>);

/// A value in a few characters. Of a table, it shows a field with one of these names if it has one.
pub(super) fn preview(value: View<'_>, names: &[String]) -> String {
    let mut level = vec![value];
    for _ in 0..3 {
        let fields: Vec<_> = level
            .iter()
            .filter_map(|of| if let View::Map(map) = of { Some(map.pairs()) } else { None })
            .flatten()
            .collect();
        let is_named = |key: &[u8]| names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(key));
        if let Some((key, field)) = fields.iter().find(|(key, _)| is_named(key)) {
            return format!("{{{}: {}, ...}}", String::from_utf8_lossy(key), preview(*field, &[]));
        }
        level = fields.into_iter().map(|(_, field)| field).collect();
    }
    let text = if value == View::Nil { "nil".to_owned() } else { value.json(LONGEST_VALUE) };
    if text.len() < LONGEST_VALUE { text } else { format!("{}...", &text[..text.floor_char_boundary(LONGEST_VALUE)]) }
}

impl History {
    pub(super) fn add(&mut self, at: Time, server: Server, what: Happening) {
        if self.0.len() == MOST_RECORDS {
            self.0.pop_front();
        }
        self.0.push_back(Record { at, server, what });
    }

    pub(super) fn records(&self) -> impl DoubleEndedIterator<Item = &Record> + Clone {
        self.0.iter()
    }

    /// With the time at which each was made.
    pub(super) fn calls(&self) -> impl DoubleEndedIterator<Item = (Time, &Call)> + Clone {
        self.0
            .iter()
            .filter_map(|record| if let Happening::Call(call) = &record.what { Some((record.at, call)) } else { None })
    }

    /// Brings a call's record up to date. Calls in a row that fail alike, or find a lock, become one record.
    pub(super) fn update(
        &mut self,
        request: &Request,
        ending: Option<(Ending, Time)>,
        names: &[String],
    ) -> Option<Call> {
        let position = self
            .0
            .iter()
            .rposition(|record| matches!(&record.what, Happening::Call(call) if call.tag == request.tag))?;
        let Happening::Call(call) = &mut self.0[position].what else { return None };
        let value =
            request.write.as_ref().map(|write| &write.value).or(request.entry.as_ref().map(|entry| &entry.value));
        call.value = value.map(|value| preview(value.view(), names)).unwrap_or_default();
        (call.read_at, call.written_at, call.trouble, call.ending) =
            (request.read_at, request.written_at, request.trouble, ending);
        let call = call.clone();
        let is_fruitless =
            |of: &Call| (of.has_failed() || of.ended() == Some(Ending::Cancelled)) && of.written_at.is_none();
        if let Some(Record { what: Happening::Call(before), .. }) =
            position.checked_sub(1).map(|before| &mut self.0[before])
            && is_fruitless(before)
            && is_fruitless(&call)
            && before.has_failed() == call.has_failed()
            && (before.visit, &before.line, &before.key, before.trouble)
                == (call.visit, &call.line, &call.key, call.trouble)
        {
            (before.times, before.ending) = (before.times + 1, call.ending);
            self.0.remove(position);
        }
        Some(call)
    }

    /// The records from `since`, after the last save before then.
    pub(super) fn timeline(&self, since: Time, cause_name: &dyn Fn(Cause) -> String) -> Vec<Moment> {
        let is_earlier_save = |record: &&Record| {
            record.at < since
                && matches!(&record.what, Happening::Call(call) if call.saves() && call.written_at.is_some())
        };
        let records =
            self.0.iter().rfind(is_earlier_save).into_iter().chain(self.0.iter().filter(|record| record.at >= since));
        let mut moments: Vec<Moment> = records.map(|record| moment(record, cause_name)).collect();
        if moments.len() > SHOWN[0] + SHOWN[1] + 1 {
            let left_out = SHOWN[0]..moments.len() - SHOWN[1];
            let what = format!("({} more)", left_out.len());
            let gap = Moment { at: moments[SHOWN[0]].at, what, ..Moment::default() };
            moments.splice(left_out, [gap]);
        }
        moments
    }
}

fn moment(record: &Record, cause_name: &dyn Fn(Cause) -> String) -> Moment {
    let plain = Moment { at: run_seconds(record.at), server: Some(record.server.0), ..Moment::default() };
    let short = |receipt: &str| receipt.chars().take(8).collect();
    let (what, value) = match &record.what {
        Happening::Call(call) => {
            return Moment {
                what: format!("{}: {}", call.name, call.result(cause_name)),
                took_effect: call.written_at.or(call.read_at).map(run_seconds),
                line: call.line.clone(),
                key: call.key.clone(),
                value: call.value.clone(),
                ..plain
            };
        }
        Happening::Kicked { line, message } => {
            return Moment { what: "is kicked".to_owned(), line: line.clone(), value: message.clone(), ..plain };
        }
        Happening::Joined => ("joins", String::new()),
        Happening::Loaded(values) => ("starts to play with", values.clone()),
        Happening::Left(Some(values)) => ("leaves with", values.clone()),
        Happening::Left(None) => ("leaves before loading", String::new()),
        Happening::LeaveNoticed => ("the server notices the leave", String::new()),
        Happening::Teleported => ("is teleported", String::new()),
        Happening::Purchased(receipt) => ("makes a purchase", short(receipt)),
        Happening::Decided { receipt, is_recorded: true, .. } => ("receipt granted", short(receipt)),
        Happening::Decided { receipt, is_granted: true, .. } => {
            ("receipt granted, but Roblox will offer it again", short(receipt))
        }
        Happening::Decided { receipt, .. } => ("receipt not processed yet", short(receipt)),
        Happening::Crashed(values) => ("the server crashes", values.clone().unwrap_or_default()),
        Happening::ServerEnded => ("the server ends", String::new()),
    };
    Moment { what: what.to_owned(), value, ..plain }
}
