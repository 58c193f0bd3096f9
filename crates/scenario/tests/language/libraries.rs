//! Libraries as data.

use quotasim_engine::model::WorkloadId;
use quotasim_engine::{Bytes, Varying};
use quotasim_scenario::{Diagnostics, Document, LIBRARIES, MemoryFiles, Scenario};

use crate::{GAME, compile, workload};

const LIBRARY: &str = "
parameters: {size: 2KB, store: {default: $name, description: Its store.}}
workloads:
  load: {per: user, when: join, call: GetAsync, store: $store, role: load}
  save: {per: user, after: load, call: SetAsync, store: $store, size: $size, role: save}
  autosave: {per: user, every: 1m, call: save}
";

fn with_library(rest: &str) -> Result<Scenario, Diagnostics> {
    let document = Document::from_text(&format!("{GAME}{rest}"), "game/main.yaml".as_ref())?;
    document.with_files(MemoryFiles::single("game/saves.yaml", LIBRARY)).compile(&[])
}

#[test]
fn two_uses_of_a_library_keep_apart() {
    let scenario = with_library("libraries: {a: {use: saves.yaml}, b: {use: saves.yaml, size: 5KB}}").unwrap();
    let (a, b) = (workload(&scenario, "a/autosave"), workload(&scenario, "b/autosave"));
    assert_eq!((a.steps[0].size, b.steps[0].size), (Varying::Fixed(Bytes(2048)), Varying::Fixed(Bytes(5120))));
    assert_eq!((a.after, b.after), (Some(WorkloadId(0)), Some(WorkloadId(2))));
    assert!(a.steps[0].store != b.steps[0].store && a.role != b.role);
}

#[test]
fn a_scenario_calls_changes_and_removes_a_librarys_workloads() {
    let own = "workloads: {a/autosave: null, a/save: {size: 9B}, buy: {per: user, rate: 1/h, call: a/save}}";
    let scenario = with_library(&format!("libraries: {{a: {{use: saves.yaml}}}}\n{own}")).unwrap();
    assert_eq!(scenario.model.workloads.iter().map(|workload| &workload.name).collect::<Vec<_>>(), ["a/load", "buy"]);
    let buy = workload(&scenario, "buy");
    assert_eq!((buy.steps[0].size, buy.after), (Varying::Fixed(Bytes(9)), Some(WorkloadId(0))));
}

#[test]
fn an_unknown_parameter_is_refused() {
    let message = with_library("libraries: {a: {use: saves.yaml, sise: 1KB}}").unwrap_err().to_string();
    assert!(message.contains("did you mean `size`?"), "{message}");
}

#[test]
fn every_built_in_library_works_on_its_platform_with_its_defaults() {
    for library in LIBRARIES {
        let platform = library.platform().unwrap();
        let home = format!(
            "platform: {platform}\nduration: 1h\nhomes: {{family: {{devices: {{thermostat: 1, camera: 1}}}}}}\n"
        );
        let scenario = compile(
            &format!("{}libraries: {{{}: }}", if platform == "roblox" { GAME } else { &home }, library.name),
            &[],
        );
        assert!(scenario.model.workloads.iter().all(|workload| workload.name.starts_with(library.name)));
    }
}

#[test]
fn a_size_for_all_workloads_leaves_a_librarys_messages_and_locks_alone() {
    for library in ["ProfileStore", "Lyra", "Suphi"] {
        let scenario = compile(&format!("{GAME}libraries: {{{library}: }}"), &["workloads.*.size=100KB"]);
        assert_eq!(scenario.warnings, [], "{library}");
    }
}
