//! What the editor and the form need to know after each change.

use quotasim_engine::model::{Hosting, People};
use quotasim_planner::{compile, validate};
use quotasim_scenario::{Document, Scenario, Unit, units};
use serde::Serialize;
use serde_json::Value;

use crate::problem::Problem;
use crate::source::Source;

/// A larger sweep is checked at every point only when it is run, and not as the user types.
const MOST_POINTS: f64 = 200.0;
/// Setting up a user or a device takes about as long as this many requests.
const REQUESTS_PER_OWNER: f64 = 4.0;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Inspection {
    /// The file's values as they are written; `None` if it is not valid YAML.
    values: Option<Value>,
    has_scripts: bool,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    /// `None` if the scenario cannot be run. An error in `sweep` or `plan` alone does not prevent that.
    facts: Option<Facts>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    name: String,
    /// About how much time and memory a run with its replications takes, as a number of requests.
    work: f64,
    /// Half of the duration, as a scenario would write it.
    halfway: String,
    calls: Vec<String>,
    workloads: Vec<String>,
    device_types: Vec<String>,
    /// The indices of the attached files that it reads.
    files: Vec<usize>,
}

pub(crate) fn inspect(source: &Source) -> Inspection {
    let (scenario, errors) = match source.document() {
        Err(errors) => (None, errors.0),
        Ok(document) if points(&document) > MOST_POINTS => match compile(&document, &[]) {
            Ok(scenario) => (Some(scenario), Vec::new()),
            Err(errors) => (None, errors.0),
        },
        Ok(document) => match validate(&document) {
            Ok(scenario) => (Some(scenario), Vec::new()),
            Err(errors) => (compile(&document, &[]).ok(), errors.0),
        },
    };
    Inspection {
        values: source.draft().ok().map(|draft| draft.values(source.attachments())),
        has_scripts: source.has_scripts(),
        errors: Problem::all(&errors, &source.name),
        warnings: scenario.iter().flat_map(|scenario| Problem::all(&scenario.warnings, &source.name)).collect(),
        facts: scenario.map(|scenario| facts(scenario, source)),
    }
}

fn points(document: &Document) -> f64 {
    document.sweep().unwrap_or_default().iter().map(|axis| axis.values.len() as f64).product()
}

fn facts(scenario: Scenario, source: &Source) -> Facts {
    let (model, attachments) = (scenario.model, source.attachments());
    let one_run = scenario.estimated_requests + REQUESTS_PER_OWNER * owners(&model.people);
    Facts {
        name: scenario.name,
        work: one_run * f64::from(scenario.replications),
        halfway: units::format((model.duration.as_secs_f64() / 2.0).floor(), Unit::Seconds),
        calls: model.service.calls.into_iter().map(|call| call.name).collect(),
        workloads: model.workloads.into_iter().map(|workload| workload.name).collect(),
        device_types: model.people.device_types,
        files: scenario.files.iter().filter_map(|path| attachments.position(path)).collect(),
    }
}

fn owners(people: &People) -> f64 {
    let users = people.users.iter().map(|users| users.peak() as f64);
    let clients = people.clients.iter().map(|group| f64::from(group.count));
    let servers = people.places.iter().map(|place| if let Hosting::Fleet(n) = place.hosting { n.into() } else { 0.0 });
    let homes = people.homes.iter().map(|kind| {
        let devices: f64 = kind.devices.iter().map(|&(_, count)| f64::from(count)).sum();
        f64::from(kind.count) * (1.0 + f64::from(kind.users) + devices)
    });
    users.chain(clients).chain(servers).chain(homes).sum()
}
