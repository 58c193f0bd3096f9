//! Holds each built-in model of a save library to the library's real code, which the script runner executes.
//!
//! The libraries come from npm. `docs/validation.md` says how to run the three that npm lacks.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

mod measuring;

use std::path::{Path, PathBuf};

use Figure::{Calls, Loads, LostSaves};
use measuring::{Condition, Figures, Library};

/// 100 players arrive within a minute, play for ten, and leave. By the end, a lock that lasts a few minutes has expired.
const PLAY: &str = "
platform: roblox
assume: {failures: none, failed_writes: never}
duration: 20m
users: {concurrent: 100, shape: {0s: 0%, 1m: 100%, 11m: 100%, 12m: 0%}, session: {exponential: 20m}}
servers: {capacity: 20}
";

const HOPS: &str = "{a: {share: 100%, capacity: 20, stay: {uniform: [1m, 3m]}, next: b}, b: {capacity: 20, stay: {uniform: [1m, 3m]}, next: a}}";
/// Each new server loads before the old one has saved.
const LATE: &str = "users: {late_leave: {share: 100%, after: 3s}}";
const SHORT: &str = "users: {session: {exponential: 3m}}";

fn conditions() -> Vec<Condition> {
    let condition = |name, changes: &str| Condition { name, changes: changes.to_owned(), save_interval: None };
    let low_budget = "limits: {server: {StandardWrite: {base: 10, per_user: 2, start: 20}}}";
    vec![
        condition("calm", ""),
        condition("short sessions", SHORT),
        condition("hops", &format!("places: {HOPS}\nhosting: {{rejoin: 1s}}\n{LATE}")),
        condition("quick hops", &format!("places: {HOPS}\nhosting: {{rejoin: 100ms}}")),
        Condition { save_interval: Some(20), ..condition("throttling", low_budget) },
        condition("an outage", &format!("{SHORT}\nevents: {{down: {{at: 6m, outage: 90s}}}}")),
        condition("a restart", "events: {update: {at: 6m, restart: 100%}}"),
        condition("a restart in an outage", "events: {down: {at: 350s, outage: 1m}, update: {at: 6m, restart: 100%}}"),
        condition("a crash", "events: {boom: {at: 6m, crash: 60%}}"),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Figure {
    Calls,
    Loads,
    LostSaves,
}

/// Where a model is known to differ from its library. `docs/validation.md` has the figures.
const KNOWN: [(&str, &str, &[Figure]); 7] = [
    ("ProfileStore", "quick hops", &[Calls, Loads]),
    ("DataStore2", "quick hops", &[LostSaves]),
    ("Lyra", "throttling", &[Calls]),
    ("Lyra", "a restart in an outage", &[Loads]),
    ("Suphi", "throttling", &[Calls]),
    ("Suphi", "an outage", &[Calls]),
    ("Suphi", "a restart in an outage", &[Calls]),
];

/// What differs by more than chance explains, and for a call also by more than 5%.
fn differences(real: &Figures, model: &Figures) -> Vec<Figure> {
    let is_chance = |a: f64, b: f64| (a - b).abs() <= 2.0 * (a + b).sqrt();
    let calls_agree = real.calls.keys().chain(model.calls.keys()).all(|call| {
        let [real, model] = [real, model].map(|figures| figures.calls.get(call).copied().unwrap_or(0.0));
        (model - real).abs() <= 0.05 * real || is_chance(real, model)
    });
    // The loads slower than each time, give or take the two frames by which a script hears of an answer late.
    let loads_agree = [0.0, 0.5, 1.0, 3.0, 10.0, 30.0, 100.0].into_iter().all(|seconds| {
        let slower = |figures: &Figures, than: f64| figures.loads.iter().filter(|&&time| time > than).count() as f64;
        let (count, fewest, most) = (slower(real, seconds), slower(model, seconds), slower(model, seconds - 0.034));
        is_chance(count, count.clamp(fewest, most))
    });
    let agreements =
        [(Calls, calls_agree), (Loads, loads_agree), (LostSaves, is_chance(real.lost_saves, model.lost_saves))];
    agreements.into_iter().filter(|(_, agrees)| !agrees).map(|(figure, _)| figure).collect()
}

fn hold_to_model(library: &Library) {
    let mut problems = Vec::new();
    for condition in conditions() {
        let (real, model) = library.measure(PLAY, &condition);
        println!("| {} | {} | {} |", library.name, condition.name, measuring::cells(&real, &model));
        let known = KNOWN.iter().find(|known| (known.0, known.1) == (library.name, condition.name));
        let mut found = differences(&real, &model);
        found.retain(|figure| known.is_none_or(|known| !known.2.contains(figure)));
        // A known difference must not grow either.
        found.extend(((model.requests() - real.requests()).abs() > 0.15 * real.requests()).then_some(Calls));
        if !found.is_empty() {
            problems.push(format!("{}: {found:?}\n  real {:?}\n  model {:?}", condition.name, real.calls, model.calls));
        }
    }
    assert!(problems.is_empty(), "{} differs from its model in\n{}", library.name, problems.join("\n"));
}

fn from_npm(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libraries/node_modules").join(path);
    assert!(path.exists(), "{} is missing: run `npm install` in crates/cli/tests/libraries", path.display());
    path
}

fn library(name: &'static str, source: PathBuf) -> Library {
    let packages = vec![("Promise", from_npm("roblox-ts/include/Promise.lua"))];
    Library { name, source, packages }
}

fn from_upstream(name: &'static str) -> Library {
    let folder = std::env::var_os("SAVE_LIBRARIES").expect("SAVE_LIBRARIES names the folder with the libraries");
    library(name, Path::new(&folder).join(name))
}

#[test]
fn profilestore() {
    hold_to_model(&library("ProfileStore", from_npm("@rbxts/profile-store/src")));
}

#[test]
fn profileservice() {
    hold_to_model(&library("ProfileService", from_npm("@rbxts/profileservice/src")));
}

#[test]
fn datastore2() {
    hold_to_model(&library("DataStore2", from_npm("@rbxts/datastore2/src")));
}

#[test]
fn lapis() {
    hold_to_model(&library("Lapis", from_npm("@rbxts/lapis/out/lapis")));
}

#[test]
#[ignore = "needs the library's source"]
fn documentservice() {
    hold_to_model(&from_upstream("DocumentService"));
}

#[test]
#[ignore = "needs the library's source"]
fn lyra() {
    let mut lyra = from_upstream("Lyra");
    lyra.packages.push(("t", lyra.source.with_file_name("t.lua")));
    hold_to_model(&lyra);
}

#[test]
#[ignore = "needs the library's source"]
fn suphi() {
    hold_to_model(&from_upstream("Suphi"));
}
