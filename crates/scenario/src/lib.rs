//! Reads quotasim scenarios into checked models.
//!
//! A scenario passes through four phases, each a folder: `syntax` parses YAML and declares the fields, `expand` applies
//! overrides, variables, platform layers and libraries, `lower` builds the engine's model, and `lint` checks the model.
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
mod diagnostics;
mod document;
mod expand;
mod facts;
mod files;
pub mod game;
mod lint;
mod loader;
mod lower;
mod names;
mod observed;
mod overrides;
mod price;
mod scenario;
mod search;
mod sink;
mod syntax;
pub mod table;
mod threshold;
pub mod units;

pub use builtin::{Builtin, LIBRARIES, PLATFORMS};
pub use diagnostics::{Diagnostic, Diagnostics, nearest};
pub use document::{Document, Setting};
pub use expand::rewrite::Draft;
pub use facts::{Assumption, Certainty, Choice, LimitFacts, PlatformFacts, Setter, StorageLimit, Unknown};
pub use files::{File, Files, MemoryFiles};
pub use lower::platform::Platform;
pub use observed::{Observed, ObservedOperation};
pub use overrides::{Origin, Override};
pub use price::{MONTH, Price, Priced};
pub use scenario::{Account, AccountCap, DeletedStore, Scenario, Storage, WorkloadSettings};
pub use search::{Axis, Direction, PlanRange};
pub use syntax::yaml::path_segment;
pub use threshold::{Comparison, Threshold};
pub use units::Unit;

/// The JSON Schema of a scenario file, made from the types that read one.
pub fn json_schema() -> serde_json::Value {
    use syntax::{PlatformSpec, Read, ScenarioSpec};
    let mut schema = ScenarioSpec::schema();
    if let (Some(all), Some(more)) =
        (schema["properties"].as_object_mut(), PlatformSpec::schema()["properties"].as_object_mut())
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
