//! Runs a Roblox game's own Luau scripts on the engine's servers, and audits what they save.
//!
//! [`load`] turns a scenario's `game` into a driver of the engine. Each server has a VM (`vm`), in which `runtime`
//! builds Roblox's API. The `world` passes the engine's notices to the VMs. Scripts call the `host`, whose `service`
//! submits their requests and keeps their values, and whose `audit` compares what players leave with and come back to.
//!
//! The crate reads files only through [`quotasim_scenario::Files`].

mod audit;
mod clock;
mod findings;
mod game;
mod host;
mod ids;
mod learn;
mod project;
mod reflection;
mod runtime;
mod script;
mod service;
mod value;
mod vm;
mod world;

pub use game::load;
pub use learn::learn;
pub use project::Project;
