//! Stored data against the platform's allowance, day by day.

mod cohorts;

use cohorts::Cohorts;
use quotasim_scenario::{Scenario, Storage};
use serde::{Deserialize, Serialize};

use crate::figure::{Metric, Scope};
use crate::summary::ThresholdResult;
use crate::{Format, Summary, thresholds};

/// How far ahead the day on which storage runs out is looked for: a hundred years.
pub const HORIZON: u32 = 36_500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageFigures {
    /// The first day on which more is stored than allowed, counted from day 0; [`HORIZON`] if there is none.
    pub days_left: u32,
    pub runs_out: bool,
    /// The days that were projected.
    pub days: u32,
    /// The greatest share of the allowance in use on any projected day.
    pub peak_use: f64,
    /// The bytes stored on the last projected day, when `allowed_bytes` may be.
    pub stored_bytes: f64,
    pub allowed_bytes: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Day {
    pub day: u32,
    /// All users who have ever come.
    pub lifetime_users: f64,
    /// The users who play on this day, if there is a retention curve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_users: Option<f64>,
    /// What counts against the allowance, compressed.
    pub stored_bytes: f64,
    pub allowed_bytes: f64,
}

/// What `storage --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Projection {
    pub format: Format,
    pub name: String,
    /// Whether the thresholds on storage hold; `None` without any.
    pub passed: Option<bool>,
    pub thresholds: Vec<ThresholdResult>,
    pub storage: StorageFigures,
    pub days: Vec<Day>,
    /// Whether data grows for every user who ever came, for want of a retention curve or an end to the growth.
    #[serde(skip)]
    pub grows_for_all: bool,
}

/// Projects a scenario's `storage`, if it has that section. Nothing is simulated.
pub fn project(scenario: &Scenario) -> Option<Projection> {
    let storage = scenario.storage.as_ref()?;
    let cohorts = Cohorts::new(storage);
    let figures = figures_of(storage, &cohorts);
    let summary = Summary { storage: Some(figures), ..Summary::default() };
    let mut thresholds = thresholds::judge(scenario, &summary);
    thresholds.retain(|judged| Metric::parse(&judged.metric, &summary).is_some_and(|of| of.scope == Scope::Storage));
    Some(Projection {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        passed: (!thresholds.is_empty()).then(|| thresholds.iter().all(|judged| judged.passed)),
        thresholds,
        grows_for_all: storage.growth_per_day > 0.0 && storage.retention.is_empty() && storage.growth_days.is_none(),
        storage: figures,
        days: (0..=storage.days)
            .map(|day| Day { active_users: cohorts.active(day), ..on_day(storage, &cohorts, day) })
            .collect(),
    })
}

pub(crate) fn figures(storage: &Storage) -> StorageFigures {
    figures_of(storage, &Cohorts::new(storage))
}

fn figures_of(storage: &Storage, cohorts: &Cohorts<'_>) -> StorageFigures {
    let days = |last| (0..=last).map(|day| on_day(storage, cohorts, day));
    let first_over = days(HORIZON.max(storage.days)).find(|day| day.stored_bytes > day.allowed_bytes);
    let last = on_day(storage, cohorts, storage.days);
    StorageFigures {
        days_left: first_over.map_or(HORIZON, |over| over.day),
        runs_out: first_over.is_some(),
        days: storage.days,
        peak_use: days(storage.days).map(|day| day.stored_bytes / day.allowed_bytes.max(1.0)).fold(0.0, f64::max),
        stored_bytes: last.stored_bytes,
        allowed_bytes: last.allowed_bytes,
    }
}

fn on_day(storage: &Storage, cohorts: &Cohorts<'_>, day: u32) -> Day {
    let elapsed = f64::from(day);
    let (users, days_grown) = (cohorts.users(day), cohorts.days_grown(day));
    let kept = if users > 0.0 { (1.0 - storage.deleted_keys_per_day * elapsed / users).max(0.0) } else { 0.0 };
    let of_users = (storage.bytes_per_user * users + storage.growth_per_day * days_grown) * kept;
    let counting = storage.deleted_stores.iter().filter(|store| elapsed < store.day + storage.limit.deleted_store_days);
    let of_others =
        storage.other_bytes + storage.other_growth_per_day * elapsed + counting.map(|store| store.bytes).sum::<f64>();
    Day {
        day,
        lifetime_users: users,
        active_users: None,
        stored_bytes: ((of_users + of_others) * storage.compressed_to.0).round(),
        allowed_bytes: (storage.limit.base + storage.limit.per_user * users).round(),
    }
}
