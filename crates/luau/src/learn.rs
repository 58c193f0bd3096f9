//! Turning the requests that scripts make into workloads, which run far faster.
//!
//! A request belongs to a player if its key names the player, or if the player's join, leave or remote event led to it.
//! Requests are grouped by script line, call, key pattern and occasion, and each group becomes a workload.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use quotasim_engine::driver::{Driver, DriverFactory, SharedFactory};
use quotasim_engine::model::{Hosting, Trigger, Workload};
use quotasim_engine::{Amount, Model, Observer, Options, RunError, Span, Time, simulate};
use quotasim_scenario::game::WORKLOAD;
use quotasim_scenario::{Files, Scenario};
use serde_json::json;

use crate::game::Game;
use crate::host::ServerRecord;
use crate::ids::{Player, Server};
use crate::service::{Ending, Family, Request};
use crate::world::{ObservationSink, ScriptDriver};

/// The run that is watched has at most so many players, or else so many full servers.
const MOST_PLAYERS: u64 = 300;
const LEAST_SERVERS: u64 = 4;
const SHORTEST_RUN: Span = Span::from_secs(30 * 60);
const LONGEST_RUN: Span = Span::from_secs(2 * 3600);
/// Requests this soon after a join or a server's start may be caused by it.
const ARRIVAL: Span = Span::from_secs(15);
/// Gaps whose standard deviation is below this share of their mean are a timer's.
const REGULAR: f64 = 0.35;
/// First requests that vary by less than this share of a timer's period show that the timer starts with its owner.
const ANCHORED: f64 = 0.1;
/// Fewer requests than this for each arrival are taken for chance.
const NEGLIGIBLE: f64 = 0.02;
const GUID_LENGTH: usize = 36;
/// Stands for a number in a name, until all names of a pattern have been seen.
const NUMBER: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    User,
    Server,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    line: String,
    owner: Owner,
    call: &'static str,
    family: Family,
    writes: bool,
    store: String,
    key: String,
    cancels: bool,
    skips_cache: bool,
}

#[derive(Debug, Default)]
struct Counts {
    on_arrival: f64,
    steady: f64,
    on_departure: f64,
    /// For a player who is still there as its server closes.
    on_closing: f64,
    /// The steady requests that were made at the same instant as another player's.
    together: f64,
    gaps: Vec<f64>,
    /// From each owner's arrival until its first steady request.
    firsts: Vec<f64>,
    latest: BTreeMap<(Server, Option<Player>), Time>,
    sizes: Vec<usize>,
    items: u64,
    expires: Option<f64>,
    subscribers: f64,
    /// The stores and keys, with their numbers.
    names: BTreeSet<(String, String)>,
}

/// How many players or servers there were, and for how many seconds in all and after [`ARRIVAL`].
#[derive(Clone, Copy, Debug, Default)]
struct Exposure {
    count: f64,
    seconds: f64,
    steady_seconds: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Observations {
    patterns: BTreeMap<Pattern, Counts>,
    exposures: [Exposure; 2],
    /// The players who were on a server as it closed.
    closed_on: f64,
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

    pub(crate) fn add_request(&mut self, request: &Request, key: &str, ending: Ending, server: &ServerRecord) {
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

    /// The write on leaving that saves a player's data: the largest, and to a standard store if there is one.
    fn final_save(&self) -> Option<&Pattern> {
        let on_leaving = self
            .patterns
            .iter()
            .filter(|(pattern, counts)| pattern.owner == Owner::User && pattern.writes && counts.on_departure > 0.0);
        let rank = |(pattern, counts): &(&Pattern, &Counts)| {
            (pattern.family == Family::Standard, counts.sizes.iter().sum::<usize>())
        };
        on_leaving.max_by_key(rank).map(|(pattern, _)| pattern)
    }

    /// Each workload's name, and its fields as a YAML map on one line.
    fn workloads(&self) -> Vec<(String, String)> {
        let mut workloads: Vec<(String, String)> = Vec::new();
        let final_save = self.final_save();
        for (pattern, counts) in &self.patterns {
            for (occasion, trigger) in self.triggers(pattern.owner, counts) {
                let mut name = format!("{occasion}_{}", pattern.call.rsplit('.').next().unwrap_or_default());
                if let Some((file, line)) = pattern.line.rsplit_once(':') {
                    let words =
                        file.rsplit(['/', '.']).filter(|word| !["luau", "lua", "server", "init", "src"].contains(word));
                    name += &format!(
                        "_{}_{line}",
                        words.take(1).collect::<String>().replace(|letter: char| !letter.is_alphanumeric(), "")
                    );
                }
                while workloads.iter().any(|(other, _)| other.eq_ignore_ascii_case(&name)) {
                    name.push('_');
                }
                let mut fields = step(pattern, counts);
                fields.extend(
                    final_save.and_then(|save| role(pattern, occasion, save)).map(|role| format!("role: {role}")),
                );
                workloads.push((name, format!("{{{trigger}, {}}}", fields.join(", "))));
            }
        }
        workloads
    }

    /// The occasions on which a pattern's requests are made, each with the fields that fire as often.
    fn triggers(&self, owner: Owner, counts: &Counts) -> Vec<(&'static str, String)> {
        let exposure = self.exposures[owner as usize];
        let [per, arrival, departure] =
            if owner == Owner::User { ["user", "join", "leave"] } else { ["server", "start", "close"] };
        let steady_rate = counts.steady / exposure.steady_seconds.max(1.0);
        let ((gap, gap_deviation), (first, first_deviation)) = (moments(&counts.gaps), moments(&counts.firsts));
        let is_regular = gap_deviation < REGULAR * gap;
        let is_anchored = is_regular && gap > ARRIVAL.as_secs_f64() && first_deviation < ANCHORED * gap;
        // Steady requests also fall soon after an arrival, unless their timer starts then.
        let by_chance = if is_anchored { 0.0 } else { steady_rate * (exposure.seconds - exposure.steady_seconds) };
        let on_arrival = (counts.on_arrival - by_chance) / exposure.count;
        let is_on_arrival = on_arrival > NEGLIGIBLE || counts.steady == 0.0;
        let rate = if is_on_arrival { steady_rate } else { (counts.steady + counts.on_arrival) / exposure.seconds };
        let times = |mean: f64| {
            let count = (mean - NEGLIGIBLE).ceil().max(1.0);
            let chance = Some(mean / count).filter(|chance| *chance < 1.0 - NEGLIGIBLE);
            let count = Some(count).filter(|count| *count > 1.0).map(|count| format!(", count: {count}"));
            count
                .into_iter()
                .chain(chance.map(|chance| format!(", chance: {}%", rounded(100.0 * chance))))
                .collect::<String>()
        };
        let once = |when: &'static str, each: &str, mean: f64| {
            (mean > 0.0).then(|| (when, format!("per: {each}, when: {when}{}", times(mean))))
        };
        let steady = (rate > 0.0).then(|| {
            let every = format!("every: {}s, first: {{uniform: [0%, 100%]}}", rounded(1.0 / rate));
            match is_regular {
                true if is_anchored => {
                    ("timer", format!("per: {per}, every: {}s, first: {}s", rounded(gap), rounded(first)))
                }
                true if counts.together > counts.steady / 2.0 => ("timer", format!("per: server, each: user, {every}")),
                true => ("timer", format!("per: {per}, {every}")),
                false => ("random", format!("per: {per}, rate: {}/h", rounded(3600.0 * rate))),
            }
        });
        let triggers = [
            once(arrival, per, if is_on_arrival { on_arrival } else { 0.0 }),
            steady,
            once(departure, per, counts.on_departure / exposure.count),
            once("close", "server, each: user", counts.on_closing / self.closed_on.max(1.0)),
        ];
        triggers.into_iter().flatten().collect()
    }
}

/// The mean and the standard deviation, which are not numbers if there are no values.
fn moments(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt())
}

/// To three significant digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// With roles, the learned scenario counts the play that a crash or a lost save costs.
fn role(pattern: &Pattern, occasion: &str, final_save: &Pattern) -> Option<&'static str> {
    let is_same_data =
        (pattern.family, &pattern.store, &pattern.key) == (final_save.family, &final_save.store, &final_save.key);
    match occasion {
        "leave" if pattern == final_save => Some("final_save"),
        "timer" | "random" if pattern.owner == Owner::User && pattern.writes && is_same_data => Some("save"),
        _ => None,
    }
}

fn step(pattern: &Pattern, counts: &Counts) -> Vec<String> {
    let requests = counts.on_arrival + counts.steady + counts.on_departure + counts.on_closing;
    let mut fields = vec![format!("call: {}", pattern.call)];
    let has_few_names = counts.names.len() as f64 <= requests / 4.0;
    let (stores, keys): (BTreeSet<_>, BTreeSet<_>) = counts.names.iter().map(|(store, key)| (store, key)).unzip();
    for (field, general, names) in [("store", &pattern.store, stores), ("key", &pattern.key, keys)] {
        let name = match names.first().filter(|_| names.len() == 1) {
            Some(only) => (*only).clone(),
            None => general.replace(NUMBER, if has_few_names { "{shard}" } else { "{n}" }),
        };
        fields.extend((!name.is_empty()).then(|| format!("{field}: {}", json!(name.replace('$', "_")))));
    }
    fields.extend((has_few_names && counts.names.len() > 1).then(|| format!("spread: {}", counts.names.len())));
    let mut sizes = counts.sizes.clone();
    sizes.sort_unstable();
    if let Some((&median, &p95)) = sizes.get(sizes.len() / 2).zip(sizes.get(sizes.len() * 95 / 100)) {
        fields.push(match p95 > median + median / 4 {
            true => format!("size: {{lognormal: {{median: {median}B, p95: {p95}B}}}}"),
            false => format!("size: {median}B"),
        });
    }
    fields.extend(
        Some((counts.items as f64 / requests).round()).filter(|keys| *keys >= 1.0).map(|keys| format!("keys: {keys}")),
    );
    fields.extend(counts.expires.map(|seconds| format!("expires: {}s", seconds.max(1.0))));
    // A topic with a fixed name is heard by every server, however many there are.
    let is_private = pattern.call == "PublishAsync" && pattern.key.contains(['{', '\0']);
    fields.extend(is_private.then(|| format!("subscribers: {}", (counts.subscribers / requests).ceil())));
    fields.extend(pattern.cancels.then(|| "cancel: true".to_owned()));
    fields.extend(pattern.skips_cache.then(|| "cache: false".to_owned()));
    fields
}

#[derive(Debug)]
struct Watched(Arc<Game>, ObservationSink);

impl DriverFactory for Watched {
    fn create(&self, workload: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
        Ok(Box::new(ScriptDriver::new(&self.0, workload, Some(Arc::clone(&self.1)))))
    }
}

/// The scenario's people at their peak, or a sample of them, with only the game's workload and no incident.
fn sample(model: &Model, factory: SharedFactory) -> Model {
    let duration = model.duration.clamp(SHORTEST_RUN, LONGEST_RUN);
    let mut sample = Model { duration, warmup: Span::ZERO, incidents: Vec::new(), ..model.clone() };
    sample.workloads.retain(|workload| workload.name == WORKLOAD);
    sample.workloads.iter_mut().for_each(|workload| workload.trigger = Trigger::Driver(factory.clone()));
    let capacity = |hosting| if let Hosting::OnDemand { capacity, .. } = hosting { u64::from(capacity) } else { 0 };
    let most =
        model.people.places.iter().map(|place| LEAST_SERVERS * capacity(place.hosting)).fold(MOST_PLAYERS, u64::max);
    let peak = model.people.users.as_ref().map_or(0, |users| users.peak());
    sample.people.users.iter_mut().for_each(|users| users.shape = vec![(Time::ZERO, Amount::whole(peak.min(most)))]);
    for place in &mut sample.people.places {
        if let Hosting::Fleet(count) = &mut place.hosting {
            *count = (u64::from(*count) * most).div_ceil(peak.max(most)).min(MOST_PLAYERS) as u32;
        }
    }
    sample
}

/// Watches a scenario's scripts with no limit enforced. Returns workloads that make the same requests, each as its
/// name and a YAML map.
pub fn learn(
    scenario: &Scenario,
    files: &dyn Files,
    observer: &mut dyn Observer,
) -> Result<Vec<(String, String)>, RunError> {
    let Some(setup) = &scenario.game else { return Ok(Vec::new()) };
    // The audit stays, since it decides when `play` starts, but nobody comes back for it.
    let game = Game::read(setup, files).map_err(|error| RunError::Driver(error.message().to_owned()))?;
    let sink = ObservationSink::default();
    let model = sample(&scenario.model, SharedFactory(Arc::new(Watched(Arc::new(game), Arc::clone(&sink)))));
    simulate(&model, Options { seed: scenario.seed, meter_only: true, ..Options::default() }, observer)?;
    Ok(sink.lock().unwrap_or_else(PoisonError::into_inner).workloads())
}
