//! A scenario once it is checked.

use std::path::PathBuf;
use std::sync::Arc;

use quotasim_engine::model::LimitId;
use quotasim_engine::{Model, Share};

use crate::diagnostics::Diagnostic;
use crate::facts::{Assumption, PlatformFacts, StorageLimit};
use crate::observed::Observed;
use crate::threshold::Threshold;

/// A scenario file with its overrides, checked and ready to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// Its `name`, or else its file's stem.
    pub name: String,
    pub model: Model,
    pub seed: u64,
    /// Independent runs; at least 1.
    pub replications: u32,
    /// Only their syntax has been checked.
    pub thresholds: Vec<Threshold>,
    /// The paths under `sweep`; [`Document::sweep`](crate::Document::sweep) lists their values.
    pub swept_paths: Vec<String>,
    pub storage: Option<Storage>,
    pub game: Option<crate::game::GameSetup>,
    /// Empty unless the platform caps accounts and the scenario has homes or projects.
    pub accounts: Vec<Account>,
    pub platform: Arc<PlatformFacts>,
    /// All of the platform's assumptions, each with the choice in use.
    pub assumptions: Vec<Assumption>,
    /// For each of the model's workloads.
    pub workloads: Vec<WorkloadSettings>,
    /// About how many requests a run makes, without retries and as if the users were at their peak throughout.
    pub estimated_requests: f64,
    /// For each workload, an upper estimate of its actions in one run; `None` if there is no such estimate.
    pub most_actions: Vec<Option<f64>>,
    /// The limits on bytes or on an amount that a replayed log reaches without giving that quantity.
    pub unmeasured_limits: Vec<LimitId>,
    pub observed: Option<Observed>,
    /// The platform files, library files, curves and logs that were read.
    pub files: Vec<PathBuf>,
    /// Valid settings that probably do not do what the user meant. The caller should show them.
    pub warnings: Vec<Diagnostic>,
}

/// Where a workload's settings are, for overrides.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadSettings {
    /// Such as `workloads.save` or `workloads.ProfileStore/load`; for a log, `replay`.
    pub path: String,
    /// For each of the model's steps: `path` itself if the workload has one `call`, else such as `workloads.job.steps.0`.
    pub steps: Vec<String>,
    /// Whether each call overwrites the effect of the previous one, so that only the latest is needed.
    pub only_overwrites: bool,
    /// For a library's workload, the path of the library's parameters, such as `libraries.ProfileStore`.
    pub library: Option<String>,
}

/// What one developer account uses of the platform's caps.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// `default` if the projects name no account.
    pub name: String,
    pub caps: Vec<AccountCap>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountCap {
    pub name: String,
    pub used: u64,
    pub cap: u64,
}

impl AccountCap {
    pub fn left(&self) -> u64 {
        self.cap.saturating_sub(self.used)
    }
}

/// How stored data grows. Sizes are bytes before compression.
#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub days: u32,
    /// Lifetime users on day 0.
    pub lifetime_users: f64,
    /// They came evenly over so many days before day 0.
    pub age_days: f64,
    /// Days, and new users a day then: joined by straight lines, and level before and after.
    pub new_users_per_day: Vec<(f64, f64)>,
    /// Days since users first came, from 0, and the share of them who play then. Empty if all play every day.
    pub retention: Vec<(f64, Share)>,
    /// What a new user stores, and each of the lifetime users on day 0.
    pub bytes_per_user: f64,
    /// On each day that the user plays.
    pub growth_per_day: f64,
    /// For how many days a new user's data grows; `None` if it never stops.
    pub growth_days: Option<f64>,
    /// Data that belongs to no user, on day 0.
    pub other_bytes: f64,
    pub other_growth_per_day: f64,
    /// The compressed size as a share of the plain size.
    pub compressed_to: Share,
    /// Users' keys that are deleted each day. Their users still count as lifetime users.
    pub deleted_keys_per_day: f64,
    /// Stores that are deleted. Until then each counts on top of `other_bytes`.
    pub deleted_stores: Vec<DeletedStore>,
    pub limit: StorageLimit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeletedStore {
    pub name: String,
    pub day: f64,
    pub bytes: f64,
}
