//! Thresholds, from their text to their verdict.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{run_with, valid};
use quotasim_scenario::Document;

static DOCUMENT: LazyLock<Document> = LazyLock::new(|| valid(include_str!("../seeds/scenario/own-api.yaml")));

fuzz_target!(|input: &[u8]| {
    if let Ok(text) = str::from_utf8(input) {
        run_with(&DOCUMENT, "thresholds", &format!("['{}']", text.replace('\'', "''")));
    }
});
