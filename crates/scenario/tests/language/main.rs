//! The scenario language, through the crate's public API.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

mod as_typed;
mod extending;
mod libraries;
mod overrides;
mod platforms;
mod refusals;
mod rewriting;
mod schema;
mod search;
mod workloads;

use quotasim_engine::model::{Limit, Workload};
use quotasim_scenario::{Diagnostics, Document, Override, Scenario};

const GAME: &str = "platform: roblox\nduration: 10m\nusers: {concurrent: 100}\nservers: {capacity: 10}\n";
const SAVE: &str = "workloads:\n  save: {per: user, every: 30s, call: SetAsync}\n";

fn document(text: &str) -> Document {
    Document::from_text(text, "game.yaml".as_ref()).unwrap_or_else(|errors| panic!("{errors}"))
}

fn try_compile(text: &str, flags: &[&str]) -> Result<Scenario, Diagnostics> {
    let overrides = flags.iter().map(|flag| flag.parse()).collect::<Result<Vec<Override>, _>>()?;
    Document::from_text(text, "game.yaml".as_ref())?.compile(&overrides)
}

fn compile(text: &str, flags: &[&str]) -> Scenario {
    try_compile(text, flags).unwrap_or_else(|errors| panic!("{errors}"))
}

/// A game that saves, under these flags.
fn game(flags: &[&str]) -> Scenario {
    compile(&format!("{GAME}{SAVE}"), flags)
}

fn refusal(text: &str, flags: &[&str]) -> String {
    try_compile(text, flags).map(|_| ()).expect_err(&format!("{text} {flags:?}")).to_string()
}

fn limit<'a>(scenario: &'a Scenario, path: &str) -> &'a Limit {
    scenario.model.service.limits.iter().find(|limit| limit.path() == path).expect(path)
}

fn workload<'a>(scenario: &'a Scenario, name: &str) -> &'a Workload {
    scenario.model.workloads.iter().find(|workload| workload.name == name).expect(name)
}
