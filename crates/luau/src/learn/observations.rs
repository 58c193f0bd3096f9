//! What scripts were seen to request.
//!
//! A request belongs to a player if its key names the player, or if the player's join, leave or remote event led to it.
//! Requests are grouped by script line, call, key pattern and occasion.

use std::collections::{BTreeMap, BTreeSet};

use quotasim_engine::{Span, Time};

use super::retries::Failures;
use crate::host::ServerRecord;
use crate::ids::{Player, Server};
use crate::service::{Ending, Family, Request};

/// Requests this soon after a join or a server's start may be caused by it.
pub(super) const ARRIVAL: Span = Span::from_secs(15);
const GUID_LENGTH: usize = 36;
/// Stands for a number in a name, until all names of a pattern have been seen.
pub(super) const NUMBER: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    User,
    Server,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern {
    pub(super) line: String,
    pub(super) owner: Owner,
    pub(super) call: &'static str,
    pub(super) family: Family,
    pub(super) writes: bool,
    pub(super) store: String,
    pub(super) key: String,
    pub(super) cancels: bool,
    pub(super) skips_cache: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Occasion {
    Arrival,
    Steady,
    Departure,
}

#[derive(Debug, Default)]
pub(super) struct Counts {
    /// By the occasion of the first attempt.
    pub(super) failures: BTreeMap<Occasion, Failures>,
    pub(super) on_arrival: f64,
    pub(super) steady: f64,
    pub(super) on_departure: f64,
    /// For a player who is still there as its server closes.
    pub(super) on_closing: f64,
    /// The steady requests that were made at the same instant as another player's.
    pub(super) together: f64,
    pub(super) gaps: Vec<f64>,
    /// From each owner's arrival until its first steady request.
    pub(super) firsts: Vec<f64>,
    latest: BTreeMap<(Server, Option<Player>), Time>,
    pub(super) sizes: Vec<usize>,
    pub(super) items: u64,
    pub(super) expires: Option<f64>,
    pub(super) subscribers: f64,
    /// The stores and keys, with their numbers.
    pub(super) names: BTreeSet<(String, String)>,
}

/// How many players or servers there were, and for how many seconds in all and after [`ARRIVAL`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exposure {
    pub(super) count: f64,
    pub(super) seconds: f64,
    pub(super) steady_seconds: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Observations {
    pub(super) patterns: BTreeMap<Pattern, Counts>,
    pub(super) exposures: [Exposure; 2],
    /// The players who were on a server as it closed.
    pub(super) closed_on: f64,
    /// Whose session each key with a GUID belongs to.
    guid_owners: BTreeMap<String, Player>,
}

fn find_guid(name: &str) -> Option<&str> {
    let is_guid = |text: &&str| {
        text.bytes()
            .enumerate()
            .all(|(at, byte)| if [8, 13, 18, 23].contains(&at) { byte == b'-' } else { byte.is_ascii_hexdigit() })
    };
    (0..name.len()).filter_map(|start| name.get(start..start + GUID_LENGTH)).find(is_guid)
}

fn without_numbers(name: &str) -> String {
    let parts = name.split(|letter: char| letter.is_ascii_digit()).enumerate().collect::<Vec<_>>();
    let kept = parts.iter().filter(|(index, part)| !part.is_empty() || *index == 0 || index + 1 == parts.len());
    kept.map(|(_, part)| *part).collect::<Vec<_>>().join(NUMBER)
}

impl Observations {
    fn expose(&mut self, owner: Owner, length: Span) {
        let (exposure, seconds) = (&mut self.exposures[owner as usize], length.as_secs_f64());
        exposure.count += 1.0;
        exposure.seconds += seconds;
        exposure.steady_seconds += (seconds - ARRIVAL.as_secs_f64()).max(0.0);
    }

    pub(crate) fn add_visit(&mut self, length: Span, is_closing: bool) {
        self.expose(Owner::User, length);
        self.closed_on += f64::from(is_closing);
    }

    pub(crate) fn add_server(&mut self, server: &ServerRecord, now: Time) {
        self.expose(Owner::Server, server.closed.unwrap_or(now) - server.opened);
    }

    pub(crate) fn add_request(
        &mut self,
        request: &Request,
        key: &str,
        ending: Ending,
        server: &ServerRecord,
        now: Time,
    ) {
        let has_guid = find_guid(key).is_some();
        let candidates = [request.subject, self.guid_owners.get(key).copied(), request.actor];
        let visitor = candidates.into_iter().flatten().find_map(|player| Some((player, server.visits.get(&player)?)));
        let (player, made) = (visitor.map(|(player, _)| player), request.made);
        if let Some(player) = player.filter(|_| has_guid && !key.contains(&request.server.job_id())) {
            self.guid_owners.entry(key.to_owned()).or_insert(player);
        }
        let generalise = |name: &str| {
            let mut name = name.replace(['{', '}'], "_").replace(&request.server.job_id(), "{server}");
            if let Some(subject) = request.subject {
                name = name.replace(
                    &subject.user_id().to_string(),
                    if player == Some(subject) { "{user}" } else { "{other}" },
                );
            }
            find_guid(&name)
                .map_or(name.clone(), |guid| name.replace(guid, if player.is_some() { "{user}" } else { "{n}" }))
        };
        let (store, key) = (generalise(&request.address.store), generalise(key));
        let pattern = Pattern {
            line: request.line.clone(),
            owner: if player.is_some() { Owner::User } else { Owner::Server },
            call: request.call.name,
            family: request.call.family,
            writes: request.call.verb.writes(),
            store: without_numbers(&store),
            key: without_numbers(&key),
            cancels: ending == Ending::Cancelled,
            skips_cache: request.arguments.view().get("skipsCache").is_true(),
        };
        let counts = self.patterns.entry(pattern).or_default();
        let is_closed = server.closed.is_some_and(|closed| made >= closed);
        let since_arrival = made - visitor.map_or(server.opened, |(_, visit)| visit.joined.min(made));
        if ending == Ending::Failed {
            let has_left = visitor.is_some_and(|(_, visit)| visit.left.is_some_and(|left| left <= made));
            let subject = (
                request.server.0,
                visitor.map(|(_, visit)| visit.id),
                request.address.store.clone(),
                request.address.key.clone(),
            );
            let is_loading =
                since_arrival < ARRIVAL || counts.failures.get(&Occasion::Arrival).is_some_and(|of| of.has(&subject));
            let occasion = match (is_loading, has_left || is_closed) {
                (true, _) => Occasion::Arrival,
                (false, true) => Occasion::Departure,
                (false, false) => Occasion::Steady,
            };
            return counts.failures.entry(occasion).or_default().add(subject, made, now);
        }
        match visitor.map(|(_, visit)| visit) {
            Some(visit) if is_closed && request.actor != player && visit.left.is_none_or(|left| left >= made) => {
                counts.on_closing += 1.0
            }
            Some(visit) if visit.left.is_some_and(|left| left <= made) => counts.on_departure += 1.0,
            None if is_closed => counts.on_departure += 1.0,
            _ if since_arrival < ARRIVAL => counts.on_arrival += 1.0,
            _ => {
                counts.steady += 1.0;
                let mut neighbours = counts.latest.range((request.server, None)..(Server(request.server.0 + 1), None));
                counts.together += f64::from(neighbours.any(|((_, other), at)| *other != player && *at == made));
                match counts.latest.insert((request.server, player), made).map(|last| made - last) {
                    Some(gap) if gap <= since_arrival => counts.gaps.push(gap.as_secs_f64()),
                    _ => counts.firsts.push(since_arrival.as_secs_f64()),
                }
            }
        }
        counts.sizes.extend(Some(request.size()).filter(|size| *size > 0));
        counts.items += u64::from(request.items.unwrap_or(0));
        counts.expires = request.arguments.view().get("expires").number();
        counts.subscribers += f64::from(request.subscribers);
        counts.names.insert((store, key));
    }
}
