//! Writing overrides into a scenario's text.

use std::sync::Arc;

use proptest::prelude::*;
use quotasim_scenario::{Document, Draft, MemoryFiles, Override};

const GAME: &str = "\
# A game
platform: roblox
duration: 10m   # short
vars: {usual: {attempts: 3, wait: 1s}}
users:
  concurrent: 1,000
  session:
    exponential: 20m
servers: {capacity: 30}
libraries:
  ProfileStore:
workloads:
  save: &save
    per: user
    every: 60s    # often
    call: SetAsync
    retry: $usual
  # The same, on another store
  backup:
    <<: *save
    store: Backups
  copy: *save
  job:
    per: server
    every: 5m
    steps:
      - call: GetAsync
        size: 1KB
      - {call: SetAsync}
thresholds:
  - drop_rate < 1%   # overall
  - p99 < 5s
";

fn overrides(settings: &[&str]) -> Vec<Override> {
    settings.iter().map(|setting| setting.parse().unwrap()).collect()
}

fn rewritten(text: &str, settings: &[&str]) -> String {
    let draft = Draft::parse(text, "game.yaml".as_ref()).unwrap();
    let written = draft.text_with(&overrides(settings), Arc::new(MemoryFiles::default()));
    written.unwrap_or_else(|errors| panic!("{errors}"))
}

#[test]
fn only_the_setting_changes() {
    for (setting, before, after) in [
        ("duration=1h", "10m   #", "1h   #"),
        ("users.concurrent=5", "1,000", "5"),
        ("users.session=5m", "session:\n    exponential: 20m", "session: 5m"),
        ("users.session=null", "  session:\n    exponential: 20m\n", ""),
        ("servers.count=4", "{capacity: 30}", "{count: 4}"),
        ("libraries.ProfileStore.size=9KB", "ProfileStore:", "ProfileStore: {size: 9KB}"),
        ("workloads.backup.every=2m", "Backups\n", "Backups\n    every: 2m\n"),
        ("workloads.job.steps.0.size=null", "        size: 1KB\n", ""),
        ("workloads.job.steps.1.key=k_{server}", "{call: SetAsync}", "{call: SetAsync, key: \"k_{server}\"}"),
        ("thresholds=[drop_rate < 1%]", "  - p99 < 5s\n", ""),
        ("thresholds=[drop_rate < 1%, p99 < 5s, lost == 0]", "5s\n", "5s\n  - lost == 0\n"),
        ("events.update={at: 5m, restart: 100%}", "5s\n", "5s\n\nevents:\n  update: {at: 5m, restart: 100%}\n"),
    ] {
        assert_eq!(rewritten(GAME, &[setting]), GAME.replacen(before, after, 1), "{setting}");
    }
}

#[test]
fn a_scenario_with_errors_takes_edits() {
    assert_eq!(rewritten("platform: nowhere\nduration: x\n", &["duration=5m"]), "platform: nowhere\nduration: 5m\n");
}

#[test]
fn a_removed_setting_of_a_library_stays_removed() {
    let game = |kick| GAME.replace("  job:", &format!("  ProfileStore/load: {{kick: {kick}}}\n  job:"));
    assert_eq!(rewritten(&game("9%"), &["workloads.ProfileStore/load.kick=null"]), game("null"));
}

const SETTINGS: &[&str] = &[
    "users.concurrent=70",
    "users.session.uniform=[1m, 2m]",
    "servers.count=40",
    "name=\"a: b # c\"",
    "workloads.*.size=2KB",
    "workloads.save.every=90s",
    "workloads.save.retry.attempts=5",
    "workloads.copy.delay={uniform: [0s, 5s]}",
    "workloads.backup.store=null",
    "workloads.ProfileStore/autosave.every=1m",
    "workloads.job.rate=1/min",
    "workloads.job.steps.0.call=UpdateAsync",
    "thresholds=[]",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_new_text_gives_the_model_that_the_overrides_give(settings in prop::sample::subsequence(SETTINGS, 1..6)) {
        let document = |text: &str| Document::from_text(text, "game.yaml".as_ref()).unwrap();
        let wanted = document(GAME).compile(&overrides(&settings));
        prop_assume!(wanted.is_ok());
        let text = rewritten(GAME, &settings);
        prop_assert_eq!(document(&text).compile(&[]).unwrap().model, wanted.unwrap().model);
        prop_assert!(text.contains("# often") && text.contains("# The same, on another store"));
    }
}
