//! A stub of an invalid scenario, with just enough to check its thresholds.

use quotasim_engine::model::{Model, Owners, Trigger, Workload};

use super::Expanded;
use crate::scenario::Scenario;
use crate::syntax::{Node, ScenarioSpec, items};
use crate::threshold::Threshold;

/// The parts of a result whose names are known only for a valid scenario.
const NEED_VALID_MODEL: [&str; 18] = [
    "pools",
    "queues",
    "services",
    "calls",
    "cost",
    "places",
    "projects",
    "device_types",
    "pacers",
    "stores",
    "players",
    "game",
    "audit",
    "replay",
    "storage",
    "accounts",
    "intervals",
    "filled_by",
];

pub(crate) fn stub(expanded: &Expanded, spec: &ScenarioSpec, mut thresholds: Vec<Threshold>) -> Scenario {
    let written = expanded.tree.get("workloads").map_or(&[][..], Node::entries).iter().map(|entry| &*entry.key);
    let names = written.chain(spec.replay.as_ref().map(|_| "replay"));
    let knows_workloads = expanded.has_all_libraries && !items(&spec.workloads).is_empty();
    let is_unknown = |part: &String| match part.as_str() {
        "workloads" => !knows_workloads,
        "limits" | "errors" | "causes" => !expanded.platform_is_valid || expanded.platform.service.calls.is_empty(),
        part => NEED_VALID_MODEL.contains(&part),
    };
    thresholds.retain(|threshold| !threshold.metric.iter().any(is_unknown));
    let model = Model {
        service: if expanded.platform_is_valid { expanded.platform.service.clone() } else { Default::default() },
        workloads: names.map(|name| Workload::new(name, Owners::Users, Trigger::Called, Vec::new())).collect(),
        ..Model::default()
    };
    Scenario { model, thresholds, replications: 1, ..Scenario::default() }
}
