//! Turning the requests that scripts make into workloads, which run far faster.
//!
//! A request belongs to a player if its key names the player, or if the player's join, leave or remote event led to it.
//! Requests are grouped by script line, call, key pattern and occasion, and each group becomes a workload.

mod retries;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use quotasim_engine::driver::{Driver, DriverFactory, SharedFactory};
use quotasim_engine::model::{Hosting, Incident, IncidentKind, Trigger, Workload};
use quotasim_engine::{Amount, Model, Observer, Options, RunError, Share, Span, Time, Varying, simulate};
use quotasim_scenario::game::WORKLOAD;
use quotasim_scenario::{Files, Scenario};
use retries::Failures;
use serde_json::json;

use crate::clock;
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
/// A second run shows the retries. It is all one outage, in which players come and go.
const OUTAGE: Span = Span::from_secs(8 * 60);
const MOST_PLAYERS_IN_OUTAGE: u64 = 60;
/// Slow failures keep the scripts that retry on every frame from costing too much.
const LATENCY_IN_OUTAGE: Span = Span::from_secs(1);
const SESSION_IN_OUTAGE: Span = Span::from_secs(10 * 60);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    Arrival,
    Steady,
    Departure,
}

#[derive(Debug, Default)]
struct Counts {
    /// By the occasion of the first attempt.
    failures: BTreeMap<Occasion, Failures>,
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
    fn workloads(&self, in_outage: &Self) -> Vec<(String, String)> {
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
                fields.extend(self.retry(pattern, occasion, in_outage));
                workloads.push((name, format!("{{{trigger}, {}}}", fields.join(", "))));
            }
        }
        workloads
    }

    fn retry(&self, pattern: &Pattern, occasion: &str, in_outage: &Self) -> Option<String> {
        let occasion = match occasion {
            "join" | "start" => Occasion::Arrival,
            "leave" | "close" => Occasion::Departure,
            _ => Occasion::Steady,
        };
        // An update that fails has not come to its transform.
        let failures =
            in_outage.patterns.get(&Pattern { cancels: false, ..pattern.clone() })?.failures.get(&occasion)?;
        let usual_gap = self.exposures[pattern.owner as usize].steady_seconds / self.patterns[pattern].steady;
        let usual_gap = if occasion == Occasion::Departure { f64::INFINITY } else { usual_gap };
        failures.retry(usual_gap, clock::of_run(Time::at(OUTAGE)))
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
    sample.service.calls.iter_mut().for_each(|call| call.failure_rate = Share::NONE);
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

fn with_outage(mut model: Model) -> Model {
    let kind = IncidentKind::Outage { length: OUTAGE, share: Share::ALL, calls: Vec::new() };
    (model.duration, model.incidents) = (OUTAGE, vec![Incident { name: "outage".into(), at: Time::ZERO, kind }]);
    model
        .service
        .calls
        .iter_mut()
        .for_each(|call| call.refusal_latencies = vec![Varying::Fixed(LATENCY_IN_OUTAGE); call.legs.len()]);
    // A player who moved on would come back, and its loads would overlap.
    model.people.places.iter_mut().for_each(|place| (place.stay, place.lifetime) = (None, None));
    if let Some(users) = &mut model.people.users {
        users.shape = vec![(Time::ZERO, Amount::whole(users.peak().min(MOST_PLAYERS_IN_OUTAGE)))];
        (users.session, users.come_back) = (Some(Varying::Exponential(SESSION_IN_OUTAGE)), None);
    }
    model
}

/// Watches a scenario's scripts with no limit enforced, when nothing fails and in an outage. Returns workloads that make
/// the same requests, each as its name and a YAML map.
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
    let mut watch = |model: &Model| {
        simulate(model, Options { seed: scenario.seed, meter_only: true, ..Options::default() }, observer)?;
        Ok::<_, RunError>(std::mem::take(&mut *sink.lock().unwrap_or_else(PoisonError::into_inner)))
    };
    Ok(watch(&model)?.workloads(&watch(&with_outage(model))?))
}
