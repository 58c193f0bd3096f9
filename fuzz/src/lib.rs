//! What the fuzz targets share. Any input may be refused; none may panic, hang or take all memory.

use std::sync::atomic::{AtomicU32, Ordering};

use quotasim_engine::model::{Hosting, Users};
use quotasim_engine::{Model, Outcome, Time};
use quotasim_planner::{Recording, replicate};
use quotasim_scenario::{Diagnostics, Document, Origin, Override};

/// More people than this are valid, but take too long to set up for every input.
const MOST_PEOPLE: u64 = 3_000;
/// A run is stopped when it has made this many requests and actions, or reported its progress this often.
const MOST_WORK: u64 = 3_000;
const MOST_REPORTS: u32 = 50;

/// Parses a scenario, which can read no file.
pub fn document(text: &str) -> Option<Document> {
    accepted(Document::from_text(text, "scenario.yaml".as_ref()))
}

/// The text of an input.
pub fn text(input: &[u8]) -> Option<&str> {
    str::from_utf8(input).ok()
}

/// Renders a refusal, which must work too.
pub fn accepted<T>(result: Result<T, Diagnostics>) -> Option<T> {
    result.map_err(|errors| assert!(!errors.render(true).is_empty(), "a refusal gives its reason")).ok()
}

/// Runs a valid scenario with one setting changed.
pub fn run_with(valid: &Document, path: &str, value: &str) {
    if let Some(setting) = accepted(Override::new(path, value, Origin::Flag)) {
        run(valid, &[setting]);
    }
}

/// A scenario of a target's own.
pub fn valid(text: &str) -> Document {
    let document = document(text).expect("the target's scenario parses");
    if let Err(errors) = quotasim_planner::compile(&document, &[]) {
        panic!("{}", errors.render(false));
    }
    document
}

/// Compiles a scenario and, if it is accepted, runs its beginning and makes its result.
pub fn run(document: &Document, overrides: &[Override]) {
    let Some(scenario) = accepted(quotasim_planner::compile(document, overrides)) else { return };
    scenario.warnings.iter().for_each(|warning| drop(warning.render(false)));
    if people(&scenario.model) > MOST_PEOPLE {
        return;
    }
    quotasim_planner::check::estimate(&scenario);
    let reports = AtomicU32::new(0);
    let stop = |_: Time, so_far: &Outcome| {
        let work: u64 = so_far.cells.iter().map(|cell| cell.tally.requests + cell.tally.actions).sum();
        work > MOST_WORK || reports.fetch_add(1, Ordering::Relaxed) > MOST_REPORTS
    };
    if let Ok(pool) = replicate(&scenario, 0..1, Recording { series: true, stop: Some(&stop) }, &()) {
        pool.summary(&scenario);
        pool.timeline(&scenario);
    }
}

fn people(model: &Model) -> u64 {
    let people = &model.people;
    let users = people.users.as_ref().map(Users::peak);
    let fleets =
        people.places.iter().map(|place| if let Hosting::Fleet(servers) = place.hosting { servers } else { 0 });
    let clients = people.clients.iter().map(|group| group.count);
    let at_home = people.homes.iter().map(|unit| {
        let each = unit.devices.iter().map(|(_, devices)| *devices).chain([unit.users]);
        u64::from(unit.count) * each.map(u64::from).sum::<u64>()
    });
    users.unwrap_or(0) + fleets.chain(clients).map(u64::from).chain(at_home).sum::<u64>()
}
