use quotasim_engine::model::Zone;
use quotasim_engine::{Bytes, Span};

use super::logs::rows_of;
use super::{assert_names, saved, saved_as};
use crate::Diagnostics;
use crate::table::{Field, Format, LogFile, LogOptions, Mapping, Route};

fn one_call() -> LogOptions {
    LogOptions { call: Some("api".into()), calls: vec!["api".into()], ..LogOptions::default() }
}

fn mapped(pairs: &[(&str, &str)]) -> LogOptions {
    let mapping = |(field, column): &(&str, &str)| Mapping { field: (*field).into(), columns: vec![(*column).into()] };
    LogOptions { columns: pairs.iter().map(mapping).collect(), ..one_call() }
}

/// Each row's seconds, size and whether it was refused.
fn read(path: &str, text: &str, options: &LogOptions) -> Result<Vec<(f64, u64, bool)>, Diagnostics> {
    let rows = rows_of(&saved_as(path, text), options)?;
    Ok(rows
        .iter()
        .map(|row| (row.at.as_secs_f64(), row.size.unwrap_or(Bytes(0)).0, row.was_refused == Some(true)))
        .collect())
}

const EXPECTED: [(f64, u64, bool); 2] = [(0.0, 512, false), (2.0, 0, true)];
const ACCESS: &str = "192.0.2.1 - kim [13/Nov/2026:10:30:40 +0100] \"GET /a?q=\\\"b c\\\" HTTP/1.1\" 200 512 \"-\" \"A (\\\"x\\\")\" \"198.51.100.7\"\r\n\
    \r\nshop.example:443 2001:db8::1 - - [13/Nov/2026:10:30:42 +0100] \"\\x16\\x03\" 429 -";
const HAR: &str = r#"{"log": {"pages": [{"id": 1}], "entries": [
    {"startedDateTime": "2026-11-13T10:30:42+01:00", "time": 7, "response": {"status": 429, "bodySize": -1},
     "request": {"method": "GET", "url": "https://a.example/x", "headers": [{"name": "X-Key", "value": "k2"}]}},
    {"startedDateTime": "2026-11-13T10:30:41+01:00", "_fromCache": "disk", "request": {"url": "https://a.example/"}},
    {"startedDateTime": "2026-11-13T10:30:41+01:00", "request": {"method": "GET", "url": "data:image/png;base64,AA"}},
    {"startedDateTime": "2026-11-13T10:30:40+01:00", "response": {"status": 200, "content": {"size": 500}},
     "request": {"method": "POST", "url": "https://a.example/x", "bodySize": 12, "headers": [{"value": "k1", "name": "x-key"}]}}
], "version": "1.2"}}"#;

#[test]
fn every_format_gives_the_same_rows() {
    let (first, second) =
        (r#"{"ts": 1794565840, "size": 512, "tags": [1, [2]]}"#, r#"{"status": 429, "ts": "1794565842.0"}"#);
    for (path, text) in [
        ("a.csv", "ts,size,status\n0,512,200\n2,,429"),
        ("a.log", "ts,size,status\n0,512,200\n2,,429"),
        ("a.jsonl", &format!("\u{feff}{first}\r\n\r\n{second}\r\n")),
        ("a.json", &format!("[{first},\n{second}]")),
        ("a.log", &format!("{first}\n{second}")),
        ("a.har", HAR),
        ("access.log.1", ACCESS),
    ] {
        assert_eq!(read(path, text, &one_call()), Ok(EXPECTED.to_vec()), "{path}: {text}");
    }
    assert_eq!(read("a.csv", HAR, &LogOptions { format: Some(Format::Har), ..one_call() }), Ok(EXPECTED.to_vec()));
}

#[test]
fn columns_name_nested_fields_headers_and_extra_fields() {
    let clients = |path, text, column| {
        let (file, _) = LogFile::scan(&saved_as(path, text), &mapped(&[("client", column)])).unwrap();
        file.labels(Field::Client).iter().map(|label| label.text.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(clients("a.har", HAR, "request.headers.X-Key"), ["k2", "k1"]);
    assert_eq!(clients("a.log", ACCESS, "client"), ["192.0.2.1", "2001:db8::1"]);
    assert_eq!(clients("a.log", ACCESS, "extra.1"), ["198.51.100.7"]);
    assert_eq!(clients("a.jsonl", "{\"t\": 0}\n{\"t\": 1, \"who\": {\"keys\": [\"a\", \"b\"]}}", "who.keys.0"), ["a"]);
    let options =
        LogOptions { time_unit: Some(Span::from_millis(1)), ..mapped(&[("time", "Sent"), ("size", "body_kb")]) };
    assert_eq!(
        read("a.csv", "Export;\nsent;time;body_kb\n10;9;2\n510;1;0,5", &options),
        Ok(vec![(0.0, 2048, false), (0.5, 512, false)])
    );
}

#[test]
fn a_missing_column_lists_those_of_the_file() {
    let refused =
        |path, text, options: &LogOptions, words| assert_names(&read(path, text, options).unwrap_err(), None, words);
    refused("a.csv", "sent,who\n0,a\n", &one_call(), "no column of times; the file has `sent`, `who`");
    refused("a.csv", "time,who\n0,a\n", &LogOptions::default(), "the file has `time`, `who`");
    refused("a.jsonl", r#"{"t": 0, "a": {"bytes": 1}}"#, &mapped(&[("size", "a.byte")]), "did you mean `a.bytes`?");
}

#[test]
fn broken_files_are_refused_at_their_line() {
    let refused =
        |path, text: &str, line, words| assert_names(&read(path, text, &one_call()).unwrap_err(), line, words);
    refused("a.jsonl", "{\"t\": 0}\n{\"t\": 1, \"a\": \"cut", Some(2), "not valid JSON");
    refused("a.jsonl", "{\"t\": 0}\n\n7\n", Some(3), "expected a JSON object");
    refused("a.jsonl", "{\"t\": 0}\n{\"other\": 1}\n", Some(2), "no time");
    refused("a.jsonl", &"{\"a\":".repeat(5_000), Some(1), "nested");
    refused("a.jsonl", " \n", None, "empty");
    refused("a.jsonl", "{\"t\": 0}\n{\"t\": 54000}", Some(2), "seconds or milliseconds");
    refused("a.har", "{\"t\": 0}", None, "no `log.entries`");
    refused("a.log", &format!("{ACCESS}\n2026/11/13 [error] 7"), Some(4), "not a line of an access log");
}

#[test]
fn the_first_route_that_matches_gives_the_call() {
    let routes = [
        ("*.png", None),
        ("POST /v1/items/{id}", Some("put")),
        ("cdn.example/*", None),
        ("GET /v1/*", Some("get")),
        ("DELETE", Some("drop")),
    ];
    let routes = routes.map(|(pattern, call)| Route::new(pattern, call.map(str::to_owned))).to_vec();
    let call = |method: &str, url: &str, default: Option<&str>| {
        let options = LogOptions { routes: routes.clone(), call: default.map(str::to_owned), ..LogOptions::default() };
        let (file, errors) = LogFile::scan(&saved(format!("time,method,url\n0,{method},{url}")), &options).unwrap();
        file.calls.first().map_or_else(|| errors.0[0].message().to_owned(), |logged| logged.call.text.to_string())
    };
    assert_eq!(call("post", "https://a.example/v1/items/7?next=/b", None), "put");
    assert_eq!(call("", "GET /v1/items/7/notes HTTP/1.1", None), "get");
    assert_eq!(call("DELETE", "/", None), "drop");
    assert_eq!(call("POST", "/v1/items/7/notes", Some("other")), "other");
    assert_eq!(
        call("POST", "/v1/items/7/notes?key=secret", None),
        "no route gives the call of `POST /v1/items/7/notes`"
    );
    for skipped in ["/v1/logo.png", "http://cdn.example/v1/a"] {
        assert!(call("GET", skipped, None).contains("no rows"));
    }
}

#[test]
fn clock_times_are_kept() {
    let clock = |header: &str, time: &str| {
        let (file, _) = LogFile::scan(&saved(format!("{header},client\n{time},a")), &one_call()).unwrap();
        file.clock.map(|clock| (clock.since_epoch.as_secs_f64(), clock.zone))
    };
    assert_eq!(clock("time", "1970-01-02T01:00:30+01:00"), Some((86_430.0, Zone::Offset(3_600))));
    assert_eq!(clock("time", "1970-01-02 00:00:30"), Some((86_430.0, Zone::Local)));
    assert_eq!(clock("time_ms", "1794565840000"), Some((1_794_565_840.0, Zone::Offset(0))));
    assert_eq!(clock("time", "00:01:30"), Some((90.0, Zone::Undated)));
    assert_eq!(clock("time", "03/04/2026 00:01"), Some((60.0, Zone::Undated)));
    assert_eq!(clock("time", "90"), None);
}
