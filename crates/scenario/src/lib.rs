//! Reads quotasim scenarios into checked models.
#![allow(dead_code, unused_imports)]

pub mod bounds;
mod builtin;
mod diagnostics;
mod document;
mod facts;
mod overrides;
mod scenario;
mod search;
mod source;
pub mod table;
mod threshold;
pub mod units;
mod yaml;

pub use builtin::{Builtin, LIBRARIES, PLATFORMS};
pub use diagnostics::{Diagnostic, Diagnostics, nearest};
pub use document::{Document, Setting};
pub use facts::{Assumption, Certainty, Choice, LimitFacts, PlatformFacts, Setter, StorageLimit, Unknown};
pub use overrides::{Origin, Override};
pub use scenario::{AccountRoom, DeletedStore, Room, Scenario, Storage, WorkloadSettings};
pub use search::{Axis, Direction, Plan};
pub use threshold::{Comparison, Threshold};
pub use units::Kind;

/// A platform without a scenario.
#[derive(Clone, Debug)]
pub struct Platform {
    /// Its calls, limits and queues.
    pub service: quotasim_engine::model::Service,
    /// The standing of its figures.
    pub facts: std::sync::Arc<PlatformFacts>,
    /// Its named unknowns.
    pub assumptions: Vec<Assumption>,
    /// The names of its device types.
    pub device_types: Vec<String>,
}

impl Platform {
    /// A built-in platform by its name, or a platform file by its path, under its default assumptions.
    pub fn load(_name: &str) -> Result<Self, Diagnostics> {
        Err(Diagnostic::new("platforms cannot be loaded yet").into())
    }
}

/// The JSON Schema of a scenario file.
pub fn json_schema() -> serde_json::Value {
    serde_json::Value::Bool(true)
}
