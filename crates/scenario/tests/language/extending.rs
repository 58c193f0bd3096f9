//! Scenarios that extend each other.

use std::sync::Arc;

use quotasim_scenario::{Diagnostics, Document, MemoryFiles, Override, Scenario};

use crate::compile;

const BASE: &str = "
name: Base
platform: roblox
duration: 10m
vars: {profile: 20KB}
users: {concurrent: 100, shape: {0s: 0%, 5m: 100%}}
servers: {capacity: 10}
limits: {experience: {StandardRead: {base: 7}}}
workloads:
  load: {per: user, when: join, call: GetAsync}
  save: {per: user, every: 30s, call: SetAsync, size: $profile, retry: {wait: 1s, attempts: 3}}
thresholds: [lost == 0, dropped == 0]
";

fn variant(text: &str, flags: &[&str]) -> Result<Scenario, Diagnostics> {
    let files =
        [("shared/base.yaml", BASE), ("shared/long.yaml", "extends: base.yaml\nduration: 1h"), ("game.yaml", text)];
    let files = MemoryFiles(files.into_iter().map(|(path, text)| (path.into(), text.into())).collect());
    let overrides: Vec<Override> = flags.iter().map(|flag| flag.parse().unwrap()).collect();
    Document::read("game.yaml".as_ref(), Arc::new(files))?.compile(&overrides)
}

#[test]
fn a_variant_means_the_same_as_its_settings_given_by_path() {
    let cases: [(&str, &[&str]); 10] = [
        ("", &[]),
        ("vars: {profile: 1KB}", &["vars.profile=1KB"]),
        ("users: {shape: {0s: 50%, 1m: 100%}}", &["users.shape={0s: 50%, 1m: 100%}"]),
        ("servers: {count: 3}", &["servers.count=3"]),
        ("places: {hub: {capacity: 5}}", &["servers=null", "places.hub.capacity=5"]),
        ("workloads: {load: null}", &["workloads.load=null"]),
        ("workloads: {save: {rate: 1/min}}", &["workloads.save.rate=1/min"]),
        ("workloads: {save: {retry: {waits: [2s]}}}", &["workloads.save.retry.waits=[2s]"]),
        ("workloads: {'*': {every: 5m}}", &["workloads.*.every=5m"]),
        ("limits: {experience: {'*': {base: 9}}}", &["limits.experience.*.base=9"]),
    ];
    for (text, flags) in cases {
        let found =
            variant(&format!("extends: shared/base.yaml\n{text}"), &[]).unwrap_or_else(|errors| panic!("{errors}"));
        assert!(found.model == compile(BASE, flags).model, "{text}");
    }
}

#[test]
fn a_variant_has_its_own_name_and_lists_and_names_the_files_that_it_reads() {
    let found = variant("extends: shared/long.yaml\nthresholds: [p99 < 1s]", &[]).unwrap();
    assert_eq!((&*found.name, found.thresholds.len(), found.model.duration.as_secs_f64()), ("game", 1, 3600.0));
    assert_eq!(found.files, ["shared/long.yaml", "shared/base.yaml"].map(std::path::PathBuf::from));
    let other = variant("extends: shared/long.yaml", &["extends=shared/base.yaml"]).unwrap();
    assert_eq!(other.model.duration.as_secs_f64(), 600.0);
}

#[test]
fn an_error_names_the_file_that_has_it() {
    let refusal = |text| variant(text, &[]).map(|_| ()).unwrap_err().to_string();
    assert!(refusal("extends: game.yaml").contains("extends itself"));
    assert!(refusal("extends: missing.yaml").contains("game.yaml:1"));
    assert!(refusal("extends: shared/base.yaml\nusers: null\nservers: null").contains("base.yaml:10"));
}
