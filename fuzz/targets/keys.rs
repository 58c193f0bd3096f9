//! The templates of keys and stores.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{run_with, valid};
use quotasim_scenario::Document;

const SCENARIO: &str = "
platform: roblox
duration: 20s
users: {concurrent: 5, teams: {guild: 2}}
servers: {capacity: 3}
clients: {job: {count: 1}}
workloads:
  player: {per: user, every: 5s, call: UpdateAsync, size: {uniform: [1KB, 9KB]}}
  server: {per: server, every: 5s, call: GetAsync}
  job: {per: job, loop: 3, call: GetDataStoreEntry}
";
const PATHS: [&str; 5] = [
    "workloads.player.key",
    "workloads.player.store",
    "workloads.server.key",
    "workloads.job.key",
    "workloads.job.store",
];

static DOCUMENT: LazyLock<Document> = LazyLock::new(|| valid(SCENARIO));

fuzz_target!(|input: &[u8]| {
    if let Some((&choice, Ok(text))) = input.split_first().map(|(choice, rest)| (choice, str::from_utf8(rest))) {
        run_with(&DOCUMENT, PATHS[usize::from(choice) % PATHS.len()], &format!("'{}'", text.replace('\'', "''")));
    }
});
