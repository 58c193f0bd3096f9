//! How often each workload acts, for each kind of owner.

use quotasim_engine::model::{DeviceTypeId, Ending, FanOut, Owners, Spread, Trigger, Workload};
use quotasim_engine::{Model, Span, Time, Varying};

use super::crowd::{self, Crowd, Load, QUANTILES, quantile};

/// Owners who are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cohort {
    Users {
        place: usize,
        group: Option<usize>,
    },
    Servers {
        place: usize,
    },
    Clients {
        group: usize,
    },
    /// With `each_user` every user of a home acts; without it only the first.
    Homes {
        kind: usize,
        each_user: bool,
        device: Option<DeviceTypeId>,
    },
}

/// One workload's actions in one cohort.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub(super) workload: usize,
    /// The workload whose trigger sets it going: itself, or one that it follows.
    pub(super) root: usize,
    /// Whose trigger that is.
    pub(super) owners: Cohort,
    /// Whose the actions are.
    pub(super) actors: Cohort,
    /// Whether a firing goes to one of the actors, not to each.
    pub(super) to_any: bool,
    /// Firings a second, for each owner.
    pub(super) rate: f64,
    /// Actions for each firing and actor.
    pub(super) actions: f64,
    /// When it stops.
    pub(super) until: Time,
}

/// A model's traffic, ready to be reckoned at any load.
#[derive(Debug)]
pub(super) struct Flows<'a> {
    pub(super) model: &'a Model,
    pub(super) crowd: Crowd<'a>,
    pub(super) all: Vec<Flow>,
    /// For each workload, all of its traffic over that of its busiest shard.
    pub(super) shards: Vec<f64>,
}

impl<'a> Flows<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let shards = model.workloads.iter().map(|workload| workload.spread.map_or(1.0, shards)).collect();
        let mut this = Self { model, crowd: Crowd::of(model), all: Vec::new(), shards };
        for (index, workload) in model.workloads.iter().enumerate() {
            let (fan_out, to_any) =
                (workload.fan_out.map(FanOut::target), matches!(workload.fan_out, Some(FanOut::Any(_))));
            for owners in cohorts(model, workload, workload.owners) {
                let handed = fan_out.map_or_else(|| vec![owners], |to| handed_to(model, workload, owners, to));
                let members: f64 = handed.iter().map(|&actors| this.members(actors, crowd::peak(model))).sum();
                for actors in handed {
                    let part = if to_any { this.members(actors, crowd::peak(model)) / members.max(1e-9) } else { 1.0 };
                    let (rate, until) = this.rate(workload, owners);
                    let actions = actions_per_firing(workload) * part;
                    let flow = Flow { workload: index, root: index, owners, actors, to_any, rate, actions, until };
                    this.add_with_sequels(flow, &mut vec![index]);
                }
            }
        }
        this
    }

    /// Adds a flow, and what its completed actions start. `chain` holds the workloads that led here.
    fn add_with_sequels(&mut self, flow: Flow, chain: &mut Vec<usize>) {
        const LONGEST_CHAIN: usize = 4;
        self.all.push(flow);
        let workload = &self.model.workloads[flow.workload];
        let completed = workload.follow_ups.iter().filter(|follow_up| follow_up.on == Ending::Completed);
        let mut sequels: Vec<(usize, f64)> = completed.map(|next| (next.workload.index(), flow.rate)).collect();
        if let Some(stream) = &workload.stream {
            sequels.extend(stream.stop.map(|stop| (stop.index(), flow.rate)));
            sequels.extend(stream.extend.iter().map(|extend| {
                let every = extend.every.mean().max(Span::FRAME).as_secs_f64();
                let watch = stream.watch.map_or(self.model.duration, |watch| watch.mean()).as_secs_f64();
                let times = (watch / every).floor().min(extend.times.map_or(f64::INFINITY, f64::from));
                let stays_open = matches!(workload.trigger, Trigger::At(_)) && times > 0.0;
                (extend.workload.index(), if stays_open { 1.0 / every } else { flow.rate * times })
            }));
        }
        for (next, rate) in sequels {
            if chain.len() < LONGEST_CHAIN && !chain.contains(&next) {
                let actions = flow.actions * actions_per_firing(&self.model.workloads[next]);
                chain.push(next);
                self.add_with_sequels(Flow { workload: next, rate, actions, ..flow }, chain);
                chain.pop();
            }
        }
    }

    /// How many a cohort has at a load.
    pub(super) fn members(&self, cohort: Cohort, load: Load) -> f64 {
        let people = &self.model.people;
        match cohort {
            Cohort::Users { place, group } => {
                let share = people.users.as_ref().zip(group).map_or(1.0, |(users, group)| users.groups[group].share.0);
                self.crowd.occupancy(place, load).users * share
            }
            Cohort::Servers { place } => self.crowd.occupancy(place, load).servers,
            Cohort::Clients { group } => people.clients[group].count.into(),
            Cohort::Homes { kind, each_user, device } => {
                let home = &people.homes[kind];
                let devices = home.devices.iter().find(|(of, _)| Some(*of) == device).map_or(1, |(_, count)| *count);
                let users = if each_user { home.users } else { 1 };
                let scale = load.size() / crowd::homes(self.model).max(1.0);
                f64::from(home.count) * scale * f64::from(users) * f64::from(devices)
            }
        }
    }

    /// The actions that start if each owner fires once.
    pub(super) fn actions(&self, flow: &Flow, load: Load) -> f64 {
        flow.actions * self.members(if flow.to_any { flow.owners } else { flow.actors }, load)
    }

    /// Whether a flow is going at a time.
    pub(super) fn is_on(&self, flow: &Flow, at: Time) -> bool {
        flow.rate > 0.0 && (self.model.workloads[flow.root].from..flow.until).contains(&at)
    }

    /// An owner's firings a second, and when they end.
    fn rate(&self, workload: &Workload, owners: Cohort) -> (f64, Time) {
        let lifetime = |place: usize| self.model.people.places[place].lifetime.map(Span::as_secs_f64);
        let visits = || match owners {
            Cohort::Users { place, .. } => self.crowd.visits(place),
            Cohort::Servers { place } => lifetime(place).into_iter().collect(),
            _ => Vec::new(),
        };
        let rate = match (&workload.trigger, owners) {
            (&Trigger::Every { interval, first }, _) => {
                timer_rate(interval, first.unwrap_or(Varying::Fixed(interval)), &visits())
            }
            (Trigger::InPhase { interval, .. }, _) => 1.0 / interval.as_secs_f64(),
            (Trigger::Rate { per_second }, _) => *per_second,
            (Trigger::Arrival | Trigger::Departure, Cohort::Users { place, .. }) => self.crowd.turnover[place],
            (Trigger::Arrival | Trigger::Departure, Cohort::Servers { place }) => {
                lifetime(place).map_or(0.0, f64::recip)
            }
            (&Trigger::Loop(Some(times)), _) if !visits().is_empty() => {
                // Each visit runs the loop afresh, for as long as it lasts.
                let (round, visits) = (round_of_loop(self.model, workload), visits());
                let actions: f64 = visits.iter().map(|visit| (visit / round).ceil().min(times as f64)).sum();
                actions / visits.iter().sum::<f64>().max(1e-9)
            }
            (&Trigger::Loop(times), _) => {
                let round = round_of_loop(self.model, workload);
                // A loop that is over within a minute has no more to ask in that minute.
                let length = times.map_or(f64::INFINITY, |times| (times as f64 * round).max(60.0));
                let rate = times.map_or(1.0 / round, |times| times as f64 / length);
                let is_paced = workload.steps.iter().any(|step| step.pace.is_some());
                let end = if is_paced { Time::NEVER } else { workload.from + Span::from_secs_f64(length) };
                return (rate, end.min(workload.until));
            }
            _ => 0.0,
        };
        let least_gap = workload.merge.as_ref().and_then(|merge| merge.gaps.last());
        let most = least_gap.map_or(f64::INFINITY, |gap| 1.0 / (gap.as_secs_f64() * actions_per_firing(workload)));
        (rate.min(most), workload.until)
    }
}

/// The seconds that one action of a loop takes when nothing holds it up.
fn round_of_loop(model: &Model, workload: &Workload) -> f64 {
    let steps = workload.steps.iter().map(|step| {
        let waits = model.service.legs(step).iter().map(|leg| leg.latency).chain(step.wait);
        step.chance.0 * waits.map(|wait| wait.mean().as_secs_f64()).sum::<f64>()
    });
    let round = steps.sum::<f64>() + workload.delay.map_or(0.0, |delay| delay.mean().as_secs_f64());
    if round > 0.0 { round } else { Span::FRAME.as_secs_f64() }
}

/// The requests a second of one owner's loop, when nothing holds it up.
pub(crate) fn rate_of_loop(model: &Model, workload: &Workload) -> f64 {
    let requests: f64 = workload.steps.iter().map(|step| f64::from(step.count) * step.chance.0).sum();
    requests * actions_per_firing(workload) / round_of_loop(model, workload)
}

fn actions_per_firing(workload: &Workload) -> f64 {
    f64::from(workload.count) * workload.chance.0
}

/// The sum of Zipf's weights, whose long tail is taken as an integral.
fn shards(Spread { keys, skew }: Spread) -> f64 {
    let head = keys.min(1_000);
    let weights: f64 = (1..=head).map(|key| libm::pow(key.into(), -skew)).sum();
    let area = |key: u32| {
        let edge = f64::from(key) + 0.5;
        if skew == 1.0 { libm::log(edge) } else { libm::pow(edge, 1.0 - skew) / (1.0 - skew) }
    };
    weights + area(keys) - area(head)
}

/// A timer starts afresh with each visit, so short visits make it fire less often than its interval says.
fn timer_rate(interval: Span, first: Varying<Span>, visits: &[f64]) -> f64 {
    let interval = interval.as_secs_f64();
    if visits.is_empty() {
        return 1.0 / interval;
    }
    // An odd stride pairs short visits with early and late first firings alike.
    let firsts = (0..QUANTILES).map(|nth| first.quantile(quantile(nth * 97 % QUANTILES)).as_secs_f64());
    let pairs = || visits.iter().cycle().zip(firsts.clone());
    let firings: f64 = pairs().map(|(visit, first)| ((visit - first) / interval).ceil().max(0.0)).sum();
    firings / pairs().map(|(visit, _)| visit).sum::<f64>().max(1e-9)
}

fn cohorts(model: &Model, workload: &Workload, owners: Owners) -> Vec<Cohort> {
    let people = &model.people;
    let is_in = |place: &usize| workload.places.is_empty() || workload.places.iter().any(|id| id.index() == *place);
    let is_of = |group: &usize| workload.groups.is_empty() || workload.groups.iter().any(|id| id.index() == *group);
    let kinds = (0..people.homes.len()).filter(is_of);
    match (owners, &people.users) {
        (Owners::Users, Some(users)) => {
            let groups = (0..users.groups.len()).filter(is_of).map(Some);
            let groups: Vec<_> = groups.chain(users.groups.is_empty().then_some(None)).collect();
            let places = (0..people.places.len().max(1)).filter(is_in);
            places.flat_map(|place| groups.iter().map(move |&group| Cohort::Users { place, group })).collect()
        }
        (Owners::Users | Owners::Homes, _) => {
            kinds.map(|kind| Cohort::Homes { kind, each_user: owners == Owners::Users, device: None }).collect()
        }
        (Owners::Servers, _) => (0..people.places.len()).filter(is_in).map(|place| Cohort::Servers { place }).collect(),
        (Owners::Clients(group), _) => vec![Cohort::Clients { group: group.index() }],
        (Owners::Devices(wanted), _) => {
            let of_kind = |kind: usize| {
                let types = people.homes[kind].devices.iter().filter(|(_, count)| *count > 0).map(|(of, _)| *of);
                let types = types.filter(move |of| wanted.is_none_or(|wanted| wanted == *of));
                types.map(move |of| Cohort::Homes { kind, each_user: false, device: Some(of) })
            };
            kinds.flat_map(of_kind).collect()
        }
        (Owners::Rows, _) => Vec::new(),
    }
}

/// The cohorts that share a server or a home with `owners`.
fn handed_to(model: &Model, workload: &Workload, owners: Cohort, to: Owners) -> Vec<Cohort> {
    let beside = |actors| match (owners, actors) {
        (Cohort::Servers { place }, Cohort::Users { place: theirs, .. }) => (place == theirs).then_some(actors),
        (Cohort::Homes { kind, each_user, .. }, Cohort::Homes { kind: theirs, each_user: all, device }) => {
            (kind == theirs).then_some(Cohort::Homes { kind, each_user: each_user || all, device })
        }
        _ => None,
    };
    cohorts(model, workload, to).into_iter().filter_map(beside).collect()
}

/// For each workload, a count of actions that one run is most unlikely to pass; `None` where only a run can tell.
pub(crate) fn most_actions(model: &Model) -> Vec<Option<f64>> {
    let flows = Flows::of(model);
    let (load, waves) = (crowd::peak(model), crowd::waves(model));
    let is_kicking = model.workloads.iter().any(|workload| workload.kick.0 > 0.0);
    let mut most: Vec<Option<f64>> = vec![Some(100.0); model.workloads.len()];
    for flow in &flows.all {
        let once = match (&model.workloads[flow.root].trigger, flow.owners) {
            (Trigger::At(times), _) => Some(times.len() as f64),
            (Trigger::Every { .. } | Trigger::InPhase { .. } | Trigger::Rate { .. }, _) => Some(1.0 + waves),
            (Trigger::Arrival | Trigger::Departure, Cohort::Users { .. }) if !is_kicking => Some(1.0 + waves),
            _ => None,
        };
        let firings = once.map(|once| once + flow.rate * model.duration.as_secs_f64());
        most[flow.workload] =
            most[flow.workload].zip(firings).map(|(sum, n)| sum + 2.0 * n * flows.actions(flow, load));
    }
    for (index, workload) in model.workloads.iter().enumerate() {
        workload.follow_ups.iter().for_each(|next| most[next.workload.index()] = None);
        if workload.owners == Owners::Rows || workload.stream.is_some() {
            most[index] = None;
        }
    }
    most
}
