//! The conditions that a model must meet, type by type.

use std::mem::discriminant;

use super::*;
use crate::units::{Amount, Bytes, Quantity};
use crate::varying::Varying;

/// An owner holds its place, group or device type in 8 bits.
const MOST_KINDS: usize = 255;
/// An event's order holds its workload in 12 bits.
const MOST_WORKLOADS: usize = 1 << 12;
/// An owner has one bit for each.
const MOST_AWAITED: usize = 16;
/// Ids and positions have 16 bits.
const MOST_ENTRIES: usize = u16::MAX as usize;
/// A caller's number has 30 bits.
const MOST_PEOPLE: u64 = 1_000_000_000;
/// A step's parallel requests take their memory all at once.
const MOST_PARALLEL: u64 = 1_000_000;
/// Leaves room to round a size up.
const MOST_BYTES: u64 = 1 << 62;
/// How far a share or a sum of shares may be off.
const ROUNDING: f64 = 1e-6;

/// A condition that a [`Model`] does not meet.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`model{field}` {problem}")]
pub struct ModelError {
    /// The path from the model, such as `.service.limits[2].period`.
    pub field: String,
    /// What is wrong, as the rest of a sentence about the field.
    pub problem: String,
}

type Checked = Result<(), ModelError>;

/// Runs the checks of a struct's fields in turn. Each check sees a reference to its field, under the field's name.
macro_rules! fields {
    ($of:expr; $($field:ident: $check:expr,)*) => {{
        $(let $field = &$of.$field;
        $check.map_err(|error| inside(concat!(".", stringify!($field)), error))?;)*
        Ok(())
    }};
}

macro_rules! need {
    ($holds:expr, $($problem:tt)*) => {
        if $holds { Ok(()) } else { Err(ModelError { field: String::new(), problem: format!($($problem)*) }) }
    };
}

impl Model {
    /// Checks every id, and every condition that the fields' documentation states. [`simulate`](crate::simulate) does
    /// this first. A log's rows are not read.
    pub fn validate(&self) -> Result<(), ModelError> {
        fields!(self;
            duration: between(duration.0, 1, Self::LONGEST_RUN.0),
            people: self.people(people),
            service: self.service(service),
            stores: table(stores, MOST_ENTRIES, |_| Ok(())),
            workloads: table(workloads, MOST_WORKLOADS, |it| self.workload(it)).and_then(|()| few_awaited(workloads)),
            incidents: table(incidents, MOST_ENTRIES, |incident| fields!(incident; kind: self.incident(kind),)),
        )
    }

    fn people(&self, people: &People) -> Checked {
        let in_homes = |each: fn(&HomeKind) -> u64| {
            headcount(people.homes.iter().map(|kind| each(kind).saturating_mul(kind.count.into())))
        };
        fields!(people;
            users: if_set(users, |users| fields!(users;
                shape: need!(shape.is_sorted_by(|a, b| a.0 < b.0), "must have strictly rising times")
                    .and(headcount([users.peak()])),
                session: if_set(session, lasting),
                groups: table(groups, MOST_KINDS, |_| Ok(())).and(whole(groups.iter().map(|group| &group.share))),
                teams: each(teams, |team| fields!(team; size: positive(*size),)),
                come_back: if_set(come_back, sometimes),
                late_leave: if_set(late_leave, sometimes),
            )),
            places: table(places, MOST_KINDS, |it| self.place(it)).and(whole(places.iter().map(|place| &place.share))),
            clients: table(clients, MOST_ENTRIES, |_| Ok(())).and(headcount(clients.iter().map(|it| it.count.into()))),
            homes: need!(homes.is_empty() || people.users.is_none(), "must be empty in a model with `users`"),
            homes: table(homes, MOST_KINDS, |kind| fields!(kind;
                users: positive(*users),
                devices: each(devices, |(kind, _)| entry(kind.0, &people.device_types))
                    .and(headcount(devices.iter().map(|(_, count)| (*count).into()))),
            ))
            .and(in_homes(|kind| kind.users.into()))
            .and(in_homes(|kind| kind.devices.iter().map(|(_, count)| u64::from(*count)).sum())),
            device_types: table(device_types, MOST_KINDS, |_| Ok(())),
            projects: table(projects, MOST_ENTRIES, |_| Ok(())),
        )
    }

    fn place(&self, place: &Place) -> Checked {
        let is_fleet = matches!(place.hosting, Hosting::Fleet(_));
        fields!(place;
            hosting: match *hosting {
                Hosting::Fleet(servers) => between(servers, 1, MOST_PEOPLE),
                Hosting::OnDemand { capacity, .. } => positive(capacity),
            },
            stay: if_set(stay, lasting),
            lifetime: if_set(lifetime, |it| lasting(it).and(need!(!is_fleet, "is not for a fixed fleet"))),
            next: self.destinations(next),
        )
    }

    fn destinations(&self, places: &[(PlaceId, Share)]) -> Checked {
        each(places, |(to, _)| entry(to.0, &self.people.places)).and(whole(places.iter().map(|(_, it)| it)))
    }

    fn service(&self, service: &Service) -> Checked {
        let error = |id: &ErrorId| entry(id.0, &service.errors);
        fields!(service;
            limits: table(limits, MOST_ENTRIES, |limit| self.limit(limit)),
            calls: table(calls, MOST_ENTRIES, |call| fields!(call;
                legs: need!(matches!(legs.len(), 1 | 2), "must have one or two entries")
                    .and(each(legs, |leg| fields!(leg; levels: self.levels(levels), latency: varying(latency),))),
                queue_full_error: if_set(queue_full_error, error),
                max_size: if_set(max_size, |(_, id)| error(id)),
                refusal_latencies: each(refusal_latencies, varying),
                failure_rate: share(failure_rate),
                failure_error: error(failure_error),
                on_conflict: if let Conflict::Fail(id) = on_conflict { error(id) } else { Ok(()) },
            )),
            amounts: table(amounts, MOST_KINDS, |_| Ok(())),
        )
    }

    fn limit(&self, limit: &Limit) -> Checked {
        let is_by_server = limit.by.contains(&Dimension::Server);
        let is_held = limit.algorithm == Algorithm::Held;
        fields!(limit;
            period: if limit.algorithm.has_period() { between(period.0, 1, Span::LONGEST.0) } else { Ok(()) },
            place_quotas: each(place_quotas, |(place, _)| entry(place.0, &self.people.places))
                .and(need!(is_by_server || place_quotas.is_empty(), "is only for a limit by server")),
            quota: need!(!is_by_server || quota.per_server == Amount::ZERO, "must not count servers in a limit by server"),
            counts: match *counts {
                Measure::Bytes(round) => between(round.0, 1, MOST_BYTES),
                Measure::Amount(id) => entry(id.0, &self.service.amounts),
                Measure::Requests | Measure::Copies => Ok(()),
            },
            by: need!(
                !is_held || !by.iter().any(|by| matches!(by, Dimension::User | Dimension::Device | Dimension::Key)),
                "must not have a user, a device or a key in a limit on held items"
            ),
            users_peak: if_set(users_peak, |_| need!(is_held && !is_by_server, "is only for held items, and not by server")),
            ban: if_set(ban, |_| need!(limit.when_full == WhenFull::Refuse, "is only for a limit that refuses")),
            device_type: if_set(device_type, |kind| entry(kind.0, &self.people.device_types)),
            users_lag: if_set(users_lag, |it| positive(it.0).and(need!(!is_by_server, "is not for a limit by server"))),
            when_full: match *when_full {
                WhenFull::Refuse => Ok(()),
                _ if is_held => need!(false, "must refuse in a limit on held items"),
                WhenFull::Wait(queue) => entry(queue.0, &self.service.queues),
                WhenFull::Pool { queue } => need!(
                    *limit == Limit { error: limit.error, ..Limit::pool(&limit.name, limit.quota.base.floor() as u32, queue) },
                    "makes a pool, which must come from `Limit::pool`"
                ),
                WhenFull::SendBack | WhenFull::Pace => Ok(()),
            },
            error: entry(error.0, &self.service.errors),
        )
    }

    fn levels(&self, levels: &[Vec<Charge>]) -> Checked {
        let limits = &self.service.limits;
        each(levels, |level| each(level, |charge| fields!(charge; limit: entry(limit.0, limits),)))?;
        let when_full = |charge: &Charge| limits[charge.limit.index()].when_full;
        let waits = |charge: &&Charge| matches!(when_full(charge), WhenFull::Wait(_));
        let (all, first) = (levels.iter().flatten(), levels.first().map_or(&[][..], Vec::as_slice));
        let waiting = all.clone().filter(waits).count();
        let are_first = waiting == 0 || (waiting == first.len() && first.iter().all(|charge| waits(&charge)));
        need!(are_first, "must have the limits with a queue together as its first level")
            .and(need!(
                all.clone().all(|charge| limits[charge.limit.index()].is_charged()),
                "must not charge a pacer or a pool"
            ))
            .and(need!(all.count() <= MOST_ENTRIES, "must have at most {MOST_ENTRIES} charges"))
    }

    fn workload(&self, workload: &Workload) -> Checked {
        let (people, actors) = (&self.people, workload.actors());
        let all_groups = people.users.as_ref().map_or(people.homes.len(), |users| users.groups.len());
        let related = |id: &WorkloadId, fits: &dyn Fn(&Workload) -> bool| {
            entry(id.0, &self.workloads)?;
            need!(actors != Owners::Rows, "is not for the rows of a log")?;
            need!(fits(&self.workloads[id.index()]), "names a workload with another kind of owner")
        };
        let is_own_kind = |owners: Owners| discriminant(&owners) == discriminant(&actors);
        let started = |id: &WorkloadId| related(id, &|other| is_own_kind(other.owners));
        fields!(workload;
            owners: self.owners(*owners),
            places: each(places, |place| entry(place.0, &people.places)),
            groups: each(groups, |group| position(group.0, all_groups)),
            project: position(project.0, people.projects.len().max(1)),
            trigger: self.trigger(trigger, workload),
            shape: need!(shape.0.is_sorted_by(|a, b| a.0 < b.0), "must have strictly rising times")
                .and(each(&shape.0, |(_, part)| share(part))),
            fan_out: if_set(fan_out, |_| self.owners(actors).and(need!(
                matches!(
                    (workload.owners, actors, &people.users),
                    (Owners::Servers, Owners::Users, _)
                        | (Owners::Homes, Owners::Users | Owners::Devices(_), _)
                        | (Owners::Users, Owners::Users | Owners::Devices(_), None)
                ),
                "must lead from a server to its users, or from a home or its user to the home's users or devices"
            ))),
            after: if_set(after, |id| related(id, &|other| {
                is_own_kind(other.actors()) || (actors, other.actors()) == (Owners::Users, Owners::Servers)
            })),
            laps: if_set(laps, |laps| positive(*laps)).and(need!(
                *laps == Some(1) || !(actors == Owners::Rows || matches!(workload.trigger, Trigger::Loop(_))),
                "must be 1 for a log, a driver or a trigger that is a loop"
            )),
            pool: if_set(pool, |id| {
                entry(id.0, &self.service.limits)?;
                need!(matches!(self.service.limits[id.index()].when_full, WhenFull::Pool { .. }), "must name a pool")
            }),
            in_turn: if_set(in_turn, |_| need!(
                matches!(workload.trigger, Trigger::Every { .. }) && workload.owners == Owners::Users && workload.fan_out.is_none() && !people.places.is_empty(),
                "needs a timer of users on servers"
            )),
            serial: if_set(serial, |_| need!(workload.role.is_some() && workload.pool.is_none(), "needs a role and no pool")),
            gap: if_set(gap, varying),
            chance: share(chance),
            delay: if_set(delay, varying),
            spread: if_set(spread, |spread| fields!(spread; keys: positive(*keys), skew: finite(*skew),)),
            steps: table(steps, MOST_ENTRIES, |step| self.step(step))
                .and(need!(!steps.is_empty(), "must not be empty")),
            follow_ups: each(follow_ups, |follow_up| fields!(follow_up; workload: started(workload),)),
            kick: share(kick),
            stream: if_set(stream, |stream| fields!(stream;
                watch: if_set(watch, varying),
                lives: positive(lives.0),
                extend: if_set(extend, |extend| fields!(extend; workload: started(workload), every: lasting(every),)),
                stop: if_set(stop, started),
            )),
        )
    }

    fn owners(&self, owners: Owners) -> Checked {
        match owners {
            Owners::Clients(group) => entry(group.0, &self.people.clients),
            Owners::Devices(Some(kind)) => entry(kind.0, &self.people.device_types),
            Owners::Users | Owners::Servers | Owners::Homes | Owners::Devices(None) | Owners::Rows => Ok(()),
        }
    }

    fn trigger(&self, trigger: &Trigger, workload: &Workload) -> Checked {
        need!(
            trigger.driver().is_some() == (workload.owners == Owners::Rows),
            "must be a replay or a driver if and only if the owners are rows"
        )?;
        if let Some(reserved) = trigger.driver().map(|driver| driver.reserved()) {
            fields!(&reserved;
                users: headcount([(*users).into()]),
                clients: headcount([(*clients).into()]),
                devices: headcount(devices.iter().map(|&count| count.into())),
            )?;
        }
        match trigger {
            Trigger::At(times) => need!(times.is_sorted(), "must have rising times"),
            Trigger::Every { interval, first } => between(interval.0, 1, Span::LONGEST.0).and(if_set(first, varying)),
            Trigger::InPhase { interval, .. } => between(interval.0, 1, Span::LONGEST.0)
                .and(need!(workload.from <= Time::at(Span::LONGEST), "needs a `from` of at most `Span::LONGEST`")),
            // The clock would stand still at more than one firing a nanosecond.
            Trigger::Rate { per_second } => need!((0.0..=1e9).contains(per_second), "must be from 0 to 1e9 a second"),
            Trigger::Replay(replay) => {
                fields!(replay; speed: finite(*speed).and(need!(*speed > 0.0, "must be above zero")),)
            }
            Trigger::Arrival | Trigger::Departure | Trigger::Loop(_) | Trigger::Called | Trigger::Driver(_) => Ok(()),
        }
    }

    fn step(&self, step: &Step) -> Checked {
        let Service { calls, limits, .. } = &self.service;
        let teams = self.people.users.as_ref().map_or(0, |users| users.teams.len());
        let template = |template: &Template| {
            template
                .variables()
                .try_for_each(|it| if let Variable::Team(id) = it { position(id.0, teams) } else { Ok(()) })
        };
        fields!(step;
            call: entry(call.0, calls),
            store: entry(store.0, &self.stores).and_then(|()| template(&self.stores[store.index()].name)),
            key: template(key),
            size: varying(size).and(if let Varying::Fixed(Bytes(it)) = *size { between(it, 0, MOST_BYTES) } else { Ok(()) }),
            amounts: each(amounts, |(id, amount)| entry(id.0, &self.service.amounts).and(varying(amount))),
            expires: if_set(expires, |expires| positive(expires.0)),
            count: between(*count, 1, MOST_PARALLEL),
            chance: share(chance),
            wait: if_set(wait, varying),
            pace: if_set(pace, |id| {
                entry(id.0, limits)?;
                need!(limits[id.index()].when_full == WhenFull::Pace, "must name a pacer")
            }),
            retry: retries(retry).and(need!(!retry.from_first_step || step.count == 1, "goes back only from a step of one request")),
            lock: if_set(lock, |lock| {
                need!(calls[call.index()].legs.len() == 2, "needs a call of two legs")?;
                if let Lock::Take { retry, .. } = lock { if_set(retry, retries) } else { Ok(()) }
            }),
        )
    }

    fn incident(&self, kind: &IncidentKind) -> Checked {
        match kind {
            IncidentKind::Restart(restart) => fields!(restart;
                share: self::share(share),
                places: each(places, |place| entry(place.0, &self.people.places)),
                to: self.destinations(to),
                rejoin: if_set(rejoin, varying),
            ),
            IncidentKind::Outage { share: part, calls, .. } => {
                share(part).and(calls.iter().try_for_each(|call| entry(call.0, &self.service.calls)))
            }
        }
    }
}

fn sometimes(it: &Sometimes) -> Checked {
    share(&it.share).and(varying(&it.after))
}

fn retries(retry: &Retry) -> Checked {
    fields!(retry;
        attempts: if_set(attempts, |attempts| positive(*attempts)),
        repeat_after: if_set(repeat_after, |after| positive(after.0)),
        closing_repeat_after: if_set(closing_repeat_after, |after| positive(after.0)),
        from_first_step: need!(!from_first_step || retry.attempts.is_none(), "needs unlimited attempts"),
        backoff: match backoff {
            Backoff::Exponential { factor, .. } => finite(*factor),
            Backoff::Listed(waits) => need!(!waits.is_empty(), "must list a wait"),
        },
    )
}

fn few_awaited(workloads: &[Workload]) -> Checked {
    let awaited: std::collections::BTreeSet<_> = workloads.iter().filter_map(|workload| workload.after).collect();
    need!(awaited.len() <= MOST_AWAITED, "must name at most {MOST_AWAITED} different workloads in `after`")
}

fn inside(parent: &str, error: ModelError) -> ModelError {
    ModelError { field: format!("{parent}{}", error.field), ..error }
}

fn each<T>(items: &[T], check: impl Fn(&T) -> Checked) -> Checked {
    (items.iter().enumerate()).try_for_each(|(at, item)| check(item).map_err(|error| inside(&format!("[{at}]"), error)))
}

fn if_set<T>(item: &Option<T>, check: impl Fn(&T) -> Checked) -> Checked {
    item.iter().try_for_each(check)
}

fn table<T>(items: &[T], most: usize, check: impl Fn(&T) -> Checked) -> Checked {
    need!(items.len() <= most, "must have at most {most} entries")?;
    each(items, check)
}

fn entry<T>(id: u16, table: &[T]) -> Checked {
    position(id, table.len())
}

fn position(id: u16, entries: usize) -> Checked {
    need!(usize::from(id) < entries, "has the id {id}, and the length of that id's table is {entries}")
}

fn between(number: impl Into<u64>, least: u64, most: u64) -> Checked {
    let number = number.into();
    need!((least..=most).contains(&number), "has {number} where it needs a number from {least} to {most}")
}

fn positive(number: impl Into<u64>) -> Checked {
    need!(number.into() > 0, "must be above zero")
}

fn finite(number: f64) -> Checked {
    need!(number.is_finite() && number >= 0.0, "has {number} where it needs a finite number of at least 0")
}

fn headcount(counts: impl IntoIterator<Item = u64>) -> Checked {
    need!(counts.into_iter().fold(0, u64::saturating_add) <= MOST_PEOPLE, "must count at most {MOST_PEOPLE} in all")
}

fn share(&Share(share): &Share) -> Checked {
    need!((0.0..=1.0 + ROUNDING).contains(&share), "has {share} where it needs a share from 0 to 1")
}

fn whole<'a>(shares: impl Iterator<Item = &'a Share> + Clone) -> Checked {
    shares.clone().try_for_each(share)?;
    let sum = shares.map(|share| share.0).reduce(|sum, share| sum + share).unwrap_or(1.0);
    need!((sum - 1.0).abs() <= ROUNDING, "must have shares that sum to 1, not {sum}")
}

fn varying<T: Quantity>(varying: &Varying<T>) -> Checked {
    match *varying {
        Varying::Uniform(low, high) => need!(low.to_f64() <= high.to_f64(), "must have the lower end first"),
        Varying::Lognormal { sigma, .. } => finite(sigma),
        Varying::Bounded { draws, min, max } => self::varying(&draws.unbounded())
            .and(need!(max.is_none_or(|max| min.to_f64() <= max.to_f64()), "must not have `min` above `max`")),
        Varying::Fixed(_) | Varying::Exponential(_) => Ok(()),
    }
}

fn lasting(length: &Varying<Span>) -> Checked {
    varying(length).and(need!(length.mean() > Span::ZERO, "must not always be zero"))
}
