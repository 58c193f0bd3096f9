//! The readers of data files alone, which try far more inputs a second than whole scenarios can.
#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use quotasim_engine::Time;
use quotasim_engine::model::Row;
use quotasim_scenario::table::{Binding, Curve, Format, LogFile, LogOptions, RequestCounts, Route};
use quotasim_scenario::{File, MemoryFiles};

const MOST_CALLS: u64 = 1_000;

fuzz_target!(|input: &[u8]| {
    let file = File { path: "input".into(), files: MemoryFiles::single("input", input) };
    // Only the readers for what the input looks like get past its first bytes.
    let formats: &[Format] = match input.first() {
        Some(b'{' | b'[') => &[Format::JsonLines, Format::Har],
        Some(b'0'..=b'9') => &[Format::Combined],
        _ => &[Format::Csv],
    };
    if formats != [Format::Combined] {
        drop((Curve::read(&file, None), RequestCounts::read(&file)));
    }
    for &format in formats {
        let routes = vec![Route::new("POST /a/{id}", Some("put".into())), Route::new("*.png", None)];
        let options = LogOptions { format: Some(format), routes, call: Some("get".into()), ..LogOptions::default() };
        if let Ok((log, errors)) = LogFile::scan(&file, &options)
            && errors.0.is_empty()
        {
            stream(Arc::new(log));
        }
    }
});

/// A log that is accepted gives all its calls, in order of time.
fn stream(log: Arc<LogFile>) {
    let binding = Binding { interval: log.interval.unwrap_or_default(), has_totals: true, ..Binding::default() };
    let Ok(replay) = log.bind(binding) else { return };
    let (mut rows, mut row) = (replay.log.open().expect("it was scanned"), Row::default());
    let (mut calls, mut latest) = (0, Time::ZERO);
    while calls < MOST_CALLS && rows.read(&mut row).expect("it has not changed") {
        assert!(row.at >= latest);
        (calls, latest) = (calls + 1, row.at);
    }
    assert_eq!(calls, log.requests.min(MOST_CALLS));
}
