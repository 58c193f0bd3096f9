//! Random models. Their times are coarse, so that things often fall on one instant.

mod back_end;
mod corrupt;
mod extras;
mod extremes;
mod games;
mod homes;
mod links;
mod log;
mod owners;
mod people;
mod saves;
mod service;
mod workloads;

use std::ops::{Range, RangeInclusive};

use quotasim_engine::model::*;
use quotasim_engine::random::Generator;
use quotasim_engine::{Share, Span, Time, Varying};
use rand::{RngExt, SeedableRng};

pub(crate) use self::back_end::back_end;
pub(crate) use self::corrupt::corrupt;
pub(crate) use self::extras::rich;
pub(crate) use self::extremes::extreme;
pub(crate) use self::log::Listed;
pub(crate) use self::saves::saves;

/// The seeds of a property: `usual` many, times `QUOTASIM_EFFORT`, from `QUOTASIM_FIRST_SEED`.
pub(crate) fn seeds(usual: u64) -> Range<u64> {
    let setting = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("QUOTASIM_FIRST_SEED", 0);
    first..first + usual * setting("QUOTASIM_EFFORT", 1)
}

pub(crate) struct Dice(Generator);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Generator::seed_from_u64(seed))
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub(crate) fn word(&mut self) -> u64 {
        self.0.random()
    }

    pub(crate) fn one_in(&mut self, cases: u32) -> bool {
        self.within(1..=cases) == 1
    }

    pub(crate) fn index(&mut self, len: usize) -> usize {
        self.0.random_range(0..len)
    }

    pub(crate) fn any<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    fn maybe<T>(&mut self, one_in: u32, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| make(self))
    }

    /// Now and then, one of the workloads at these positions.
    fn one_of(&mut self, one_in: u32, positions: impl Iterator<Item = usize>) -> Option<WorkloadId> {
        let workloads: Vec<_> = positions.map(WorkloadId::from_index).collect();
        (!workloads.is_empty() && self.one_in(one_in)).then(|| self.any(&workloads))
    }

    fn several<T>(&mut self, count: RangeInclusive<u32>, mut make: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        (0..self.within(count) as usize).map(|index| make(self, index)).collect()
    }

    /// So many half seconds.
    fn span(&mut self, halves: RangeInclusive<u32>) -> Span {
        Span::from_millis(500 * u64::from(self.within(halves)))
    }

    fn varying(&mut self, halves: RangeInclusive<u32>) -> Varying<Span> {
        let span = self.span(halves);
        match self.within(1..=12) {
            1 => Varying::Uniform(Span::ZERO, span),
            2 => Varying::Exponential(span),
            3 => Varying::Lognormal { median: span, sigma: 0.5 },
            _ => Varying::Fixed(span),
        }
    }

    /// A whole second of the run.
    fn time(&mut self, model: &Model) -> Time {
        Time::at(Span::from_secs(self.within(0..=model.duration.as_secs_f64() as u32 - 1).into()))
    }

    fn times(&mut self, count: RangeInclusive<u32>, model: &Model) -> Vec<Time> {
        let mut times = self.several(count, |dice, _| dice.time(model));
        times.sort();
        times.dedup();
        times
    }

    /// `usual`, or now and then something in between.
    fn share(&mut self, usual: Share) -> Share {
        self.maybe(5, |dice| Share(dice.any(&[0.2, 0.5, 0.9]))).unwrap_or(usual)
    }
}

/// A model of one place at the most, whose workloads have nothing to do with each other.
pub(crate) fn plain(dice: &mut Dice) -> Model {
    let duration = Span::from_secs(dice.any(&[12, 30, 30, 70, 130]));
    let mut model =
        Model { duration, warmup: dice.maybe(4, |dice| dice.span(1..=20)).unwrap_or_default(), ..Model::default() };
    model.people = people::people(dice, &model);
    model.service = service::service(dice, &model);
    model.stores = workloads::stores(dice);
    model.workloads = dice.several(1..=4, |dice, index| workloads::workload(dice, index, &model));
    model.incidents = dice.several(0..=3, |dice, _| people::incident(dice, &model));
    model.incidents.sort_by_key(|incident| incident.at);
    model
}

/// A game of several places, or homes; now and then with a log.
pub(crate) fn wide(dice: &mut Dice) -> Model {
    let mut model = plain(dice);
    // Fan-out multiplies the requests, and the reference's time grows with their square.
    model.duration = model.duration.min(Span::from_secs(70));
    if model.people.users.is_none() || dice.one_in(4) {
        homes::move_in(dice, &mut model);
    } else {
        games::grow(dice, &mut model);
    }
    model.workloads = dice.several(2..=5, |dice, index| owners::workload(dice, index, &model));
    model.workloads.extend(dice.maybe(4, |dice| log::workload(dice, &model)));
    if model.workloads.last().is_some_and(|workload| workload.owners == Owners::Rows) {
        model.clock =
            Some(WallClock { since_epoch: Span::from_secs(1_794_565_840) + dice.span(0..=60), zone: Zone::Offset(0) });
    }
    model
}

/// A wide model whose workloads wait for each other, start each other, lock keys and kick users.
pub(crate) fn linked(dice: &mut Dice) -> Model {
    let mut model = wide(dice);
    let failure_rate = dice.share(model.service.calls[0].failure_rate);
    model.service.calls.iter_mut().for_each(|call| call.failure_rate = failure_rate);
    for index in 0..model.workloads.len() {
        if model.workloads[index].owners != Owners::Rows {
            links::link(dice, index, &mut model);
        }
    }
    model
}

/// A plain model with thousands of keys that are used, left alone and used again, so that the engine sweeps its tables.
pub(crate) fn long(dice: &mut Dice) -> Model {
    let mut model = plain(dice);
    model.duration = Span::from_secs(250);
    model.workloads.truncate(1);
    let cache_lifetime = dice.span(0..=120);
    model.service.calls.iter_mut().for_each(|call| call.cache_lifetime = cache_lifetime);
    // Whether a key is still known decides what its next read meets.
    let mut get = Call {
        legs: vec![model.service.calls[0].legs[0].clone()],
        cache_lifetime,
        on_conflict: model.service.calls[0].on_conflict,
        ..Call::default()
    };
    let charge = Charge { limit: LimitId::from_index(model.service.limits.len()), cost: 1 };
    let leg = &mut get.legs[0];
    (leg.levels, leg.effect, leg.cacheable) = (vec![vec![charge]], Effect::Read, dice.one_in(2));
    let call = CallId::from_index(model.service.calls.len());
    model.service.calls.push(get);
    model.service.limits.push(service::one_for_a_key(dice, &model));
    let interval = Span::from_secs(1);
    for (index, lag) in [Span::ZERO, dice.span(1..=60), dice.span(60..=200)].into_iter().enumerate() {
        let step = Step::new(call, StoreId(0), workloads::template("k", Variable::Action));
        let trigger = Trigger::InPhase { interval, phase: Time::at(lag) };
        let sweep = Workload::new(&format!("sweep {index}"), Owners::Clients(ClientGroupId(0)), trigger, vec![step]);
        model.workloads.push(Workload { count: 10 / model.people.clients[0].count, ..sweep });
    }
    model
}
