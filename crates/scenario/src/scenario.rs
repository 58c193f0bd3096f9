//! A scenario once it is checked.

use std::path::PathBuf;
use std::sync::Arc;

use quotasim_engine::{Model, Share};

use crate::diagnostics::Diagnostic;
use crate::facts::{Assumption, PlatformFacts, StorageLimit};
use crate::threshold::Threshold;

/// Everything that a file and its overrides say, checked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// Its `name`, or else its file's stem.
    pub name: String,
    /// What the engine runs.
    pub model: Model,
    /// The seed of its random streams.
    pub seed: u64,
    /// Independent runs; at least 1.
    pub replications: u32,
    /// What must hold. Only their syntax is checked here.
    pub thresholds: Vec<Threshold>,
    /// The paths under `sweep`; [`Document::sweep`](crate::Document::sweep) lists their values.
    pub swept_paths: Vec<String>,
    /// The stored data to project.
    pub storage: Option<Storage>,
    /// For each developer account, if the platform caps them and there are homes.
    pub accounts: Vec<AccountRoom>,
    /// Where the platform's figures come from.
    pub platform: Arc<PlatformFacts>,
    /// Every named unknown of the platform, with the choice in force.
    pub assumptions: Vec<Assumption>,
    /// For each of the model's workloads.
    pub workloads: Vec<WorkloadSettings>,
    /// About how many requests a run makes, without retries and as if the users were at their peak throughout.
    pub estimated_requests: f64,
    /// For each workload, a count of actions that one run is most unlikely to pass; `None` where only a run can tell.
    pub most_actions: Vec<Option<f64>>,
    /// The platform files, library files, curves and logs that were read.
    pub files: Vec<PathBuf>,
    /// Settings that are valid but have no effect, or less than was probably meant. Show them.
    pub warnings: Vec<Diagnostic>,
}

/// Where a workload's settings are, for overrides.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadSettings {
    /// Such as `workloads.save` or `workloads.ProfileStore/load`; for a log, `replay`.
    pub path: String,
    /// For each of the model's steps: `path` itself if the workload has one `call`, else such as `workloads.job.steps.0`.
    pub steps: Vec<String>,
    /// Whether each of its calls replaces what the last one set, so that only the latest matters.
    pub only_overwrites: bool,
    /// For a library's workload, the path of the library's parameters, such as `libraries.ProfileStore`.
    pub library: Option<String>,
}

/// What one developer account uses of its caps.
#[derive(Clone, Debug, PartialEq)]
pub struct AccountRoom {
    /// The account's name; `default` if the projects name none.
    pub account: String,
    /// Its projects.
    pub projects: Room,
    /// The homes that they reach.
    pub structures: Room,
    /// The users of those homes, without the account's owner.
    pub users: Room,
    /// The users of the fullest of them, without the owner.
    pub users_per_structure: Room,
}

/// A count and its cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// The scenario's count.
    pub used: u64,
    /// The platform's cap.
    pub cap: u64,
}

impl Room {
    /// How many more fit.
    pub fn left(self) -> u64 {
        self.cap.saturating_sub(self.used)
    }
}

/// How stored data grows. Sizes are bytes before compression.
#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    /// How many days to project.
    pub days: u32,
    /// Lifetime users on day 0.
    pub lifetime_users: f64,
    /// Users who come for the first time, each day.
    pub new_users_per_day: f64,
    /// What a new user stores, and each of the lifetime users on day 0.
    pub bytes_per_user: f64,
    /// What each user's data gains in a day.
    pub growth_per_day: f64,
    /// For how many days after a user came it does so; `None` for ever.
    pub growth_days: Option<f64>,
    /// Data that belongs to no user, on day 0.
    pub other_bytes: f64,
    /// What that gains in a day.
    pub other_growth_per_day: f64,
    /// The compressed size as a share of the plain size.
    pub compressed_to: Share,
    /// Users' keys that are deleted each day. Their users still count as lifetime users.
    pub deleted_keys_per_day: f64,
    /// Stores that are deleted. Until then each counts on top of `other_bytes`.
    pub deleted_stores: Vec<DeletedStore>,
    /// The platform's formula.
    pub limit: StorageLimit,
}

/// A store that is there on day 0 and is deleted.
#[derive(Clone, Debug, PartialEq)]
pub struct DeletedStore {
    /// Its name.
    pub name: String,
    /// The day of its deletion.
    pub day: f64,
    /// Its size.
    pub bytes: f64,
}
