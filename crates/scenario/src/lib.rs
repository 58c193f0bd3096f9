//! Reads quotasim scenarios into checked models.
//!
//! ```
//! use quotasim_scenario::Document;
//!
//! let text = "
//! platform: roblox
//! duration: 10m
//! users: {concurrent: 1000}
//! servers: {capacity: 50}
//! workloads:
//!   save: {per: user, every: 60s, call: SetAsync}
//! ";
//! let document = Document::from_text(text, "game.yaml".as_ref())?;
//! let scenario = document.compile(&["workloads.save.every=30s".parse()?])?;
//! assert_eq!(scenario.estimated_requests, 20_000.0);
//! # Ok::<(), quotasim_scenario::Diagnostics>(())
//! ```

pub mod bounds;
mod builtin;
mod compile;
mod diagnostics;
mod document;
mod facts;
mod files;
mod loader;
mod names;
mod overrides;
mod platform;
mod read;
mod scenario;
mod search;
mod source;
mod spec;
pub mod table;
mod threshold;
pub mod units;
mod variables;
mod yaml;

pub use builtin::{Builtin, LIBRARIES, PLATFORMS};
pub use diagnostics::{Diagnostic, Diagnostics, nearest};
pub use document::{Document, Setting};
pub use facts::{Assumption, Certainty, Choice, LimitFacts, PlatformFacts, Setter, StorageLimit, Unknown};
pub use files::{File, Files, MemoryFiles};
pub use overrides::{Origin, Override};
pub use platform::Platform;
pub use scenario::{AccountRoom, DeletedStore, Room, Scenario, Storage, WorkloadSettings};
pub use search::{Axis, Direction, Plan};
pub use threshold::{Comparison, Threshold};
pub use units::Unit;
pub use yaml::path_segment;

/// The JSON Schema of a scenario file, made from the types that read one.
pub fn json_schema() -> serde_json::Value {
    use read::Read;
    let mut schema = spec::ScenarioSpec::schema();
    if let (Some(all), Some(more)) =
        (schema["properties"].as_object_mut(), spec::PlatformSpec::schema()["properties"].as_object_mut())
    {
        all.append(more);
    }
    serde_json::json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "quotasim scenario",
        "type": "object",
        "properties": schema["properties"],
        "additionalProperties": false,
    })
}
