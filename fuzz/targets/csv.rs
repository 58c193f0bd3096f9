//! Data files, each tried as a curve of users, as a live export, and as a log in each format.
#![no_main]

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{document, run};
use quotasim_scenario::table::{Curve, Format, LogFile, LogOptions, RequestCounts};
use quotasim_scenario::{File, MemoryFiles};

const API: &str = "
calls: {get: {charges: [api.requests]}}
limits: {api: {requests: {algorithm: fixed_window, by: [client], base: 10, period: 1m}}}
";
const USERS: &str = "duration: 10m\nworkloads: {load: {per: user, when: join, call: get}}\nusers: {concurrent: 20";
const ROUTES: &str = "{'POST /a/{id}': get, '*.png': skip}";
const PLATFORMS: [&str; 2] = ["platform: roblox\nservers: {count: 2}", "platform: nest-sandbox"];
const FORMATS: [(Format, &str); 4] =
    [(Format::Csv, "csv"), (Format::JsonLines, "jsonl"), (Format::Har, "har"), (Format::Combined, "combined")];

fuzz_target!(|input: &[u8]| {
    let file = File { path: "input".into(), files: MemoryFiles::single("input", input) };
    let play = |text: String| run(&document(&text).expect("it parses").with_files(file.files.clone()), &[]);
    // A scenario takes far longer to compile than a file to refuse.
    if quotasim_fuzz::accepted(Curve::read(&file, None)).is_some() {
        play(format!("{API}{USERS}, shape: input}}"));
    }
    if quotasim_fuzz::accepted(RequestCounts::read(&file)).is_some() {
        play(format!("{API}{USERS}}}\nobserved: input"));
    }
    for (format, word) in FORMATS {
        let options = LogOptions { format: Some(format), call: Some("get".into()), ..LogOptions::default() };
        if quotasim_fuzz::accepted(LogFile::scan(&file, &options).map_err(Into::into)).is_some() {
            let replay = format!("duration: 10m\nreplay: {{file: input, format: {word}");
            play(format!("{API}{replay}, routes: {ROUTES}}}"));
            if format == Format::Csv {
                PLATFORMS.iter().for_each(|platform| play(format!("{platform}\n{replay}}}")));
            }
        }
    }
});
