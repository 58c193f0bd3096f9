//! As much of a faulty scenario as its thresholds can be checked against.

use quotasim_engine::model::{Model, Owners, Trigger, Workload};

use super::Assembled;
use crate::read::items;
use crate::scenario::Scenario;
use crate::spec::ScenarioSpec;
use crate::threshold::Threshold;
use crate::yaml::Node;

/// The parts of a result that only a whole scenario has.
const OF_THE_WHOLE: [&str; 11] = [
    "places",
    "projects",
    "device_types",
    "pacers",
    "stores",
    "players",
    "replay",
    "storage",
    "accounts",
    "intervals",
    "filled_by",
];

pub(super) fn outline(assembled: &Assembled, spec: &ScenarioSpec, mut thresholds: Vec<Threshold>) -> Scenario {
    let written = assembled.tree.get("workloads").map_or(&[][..], Node::entries).iter().map(|entry| &*entry.key);
    let names = written.chain(spec.replay.as_ref().map(|_| "replay"));
    let knows_workloads = assembled.has_all_libraries && !items(&spec.workloads).is_empty();
    let is_unknown = |part: &String| match part.as_str() {
        "workloads" => !knows_workloads,
        "limits" | "errors" => !assembled.platform_is_sound || assembled.platform.service.calls.is_empty(),
        part => OF_THE_WHOLE.contains(&part),
    };
    thresholds.retain(|threshold| !threshold.metric.iter().any(is_unknown));
    let model = Model {
        service: if assembled.platform_is_sound { assembled.platform.service.clone() } else { Default::default() },
        workloads: names.map(|name| Workload::new(name, Owners::Users, Trigger::Called, Vec::new())).collect(),
        ..Model::default()
    };
    Scenario { model, thresholds, replications: 1, ..Scenario::default() }
}
