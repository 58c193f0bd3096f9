use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use quotasim_engine::model::{DeviceTypeId, ProjectId, Replay, Row};
use quotasim_engine::{Bytes, Span, Time};

use super::{assert_names, saved};
use crate::Diagnostics;
use crate::files::{File, Files};
use crate::table::{Binding, ErrorNames, Field, LogFile, LogOptions};

pub(super) fn bound(source: &File, options: &LogOptions, most_kept: usize) -> Result<Replay, Diagnostics> {
    let (file, errors) = LogFile::scan_keeping(source, options, most_kept)?;
    let file = Arc::new(errors.or(file)?);
    file.bind(Binding {
        projects: (0..file.labels(Field::Project).len()).map(ProjectId::from_index).collect(),
        device_types: file.devices.iter().map(|d| DeviceTypeId::from_index(d.device_type.unwrap())).collect(),
        device_type_count: 2,
        errors: ErrorNames {
            refusals: vec!["302".into(), "KeyThrottled".into()],
            failures: vec!["InternalServerError".into()],
        },
        interval: file.interval.unwrap_or_default(),
        has_totals: true,
        speed: 1.0,
        ..Binding::default()
    })
}

fn streamed(replay: &Replay) -> Result<Vec<Row>, String> {
    let (mut pass, mut row, mut rows) = (replay.log.open()?, Row::default(), Vec::new());
    while pass.read(&mut row)? {
        rows.push(row.clone());
    }
    Ok(rows)
}

/// The rows, which must be the same whether they are kept or read again.
pub(super) fn rows_of(source: &File, options: &LogOptions) -> Result<Vec<Row>, Diagnostics> {
    let kept = streamed(&bound(source, options, usize::MAX)?).unwrap();
    assert_eq!(kept, streamed(&bound(source, options, 0)?).unwrap());
    Ok(kept)
}

fn rows(text: &str) -> Result<Vec<Row>, Diagnostics> {
    rows_of(&saved(text), &LogOptions::default())
}

#[test]
fn labels_are_numbered_as_they_first_appear() {
    let text = "Calls of one evening\n\nTimestamp;Call;User ID;Project;Device;deviceType;Store;Key;Size;Remarks\n\
        1772667000,25;get;kim;a;hall;thermostat;;k1;1,5 KB;\n\
        1772667001;put;lee;b;door;camera;;;;late\n\
        1772667002;get;kim;A;attic;Thermostat;other;k2;800;\n";
    let rows = rows(text).unwrap();
    let first = Row {
        line: 4,
        user: Some(0),
        device: Some((DeviceTypeId(0), 0)),
        key: "k1".into(),
        size: Some(Bytes(1536)),
        ..Row::default()
    };
    assert_eq!(rows[0], first);
    assert_eq!((rows[1].at, rows[1].step, rows[1].user), (Time::at(Span::from_millis(750)), 1, Some(1)));
    assert_eq!((rows[1].project, rows[1].device, rows[1].size), (ProjectId(1), Some((DeviceTypeId(1), 0)), None));
    assert_eq!((rows[2].step, rows[2].project, rows[2].device), (2, ProjectId(0), Some((DeviceTypeId(0), 1))));
}

#[test]
fn the_scan_says_where_a_call_lacks_a_field() {
    let (file, errors) =
        LogFile::scan(&saved("time,call,server\n5,get,s1\n6,get,\n9,put,s1\n"), &LogOptions::default()).unwrap();
    let file = errors.or(file).unwrap();
    assert_eq!((file.rows, file.span), (3, Span::from_secs(4)));
    assert_eq!(file.calls.iter().map(|call| call.first_without(Field::Server)).collect::<Vec<_>>(), [Some(3), None]);
    assert_eq!(file.calls[1].first_without(Field::User), Some(4));
}

#[test]
fn a_late_row_decides_how_earlier_ones_are_read() {
    let seconds = |text| rows(text).unwrap().iter().map(|row| row.at.as_secs_f64()).collect::<Vec<_>>();
    assert_eq!(seconds("time,call\n11/03/2026,a\n12/03/2026,a\n13/03/2026,a\n"), [0.0, 86_400.0, 172_800.0]);
    assert_eq!(seconds("time;call\n1,250;a\n2,5;a\n"), [0.0, 1.25]);
    assert_eq!(seconds("time,call\n1.250,a\n2.500,a\n"), [0.0, 1.25]);
    assert_eq!(seconds("time,call\n23:59:58,a\n00:00:01,a\n23:59:59,a\n"), [0.0, 1.0, 3.0]);
}

#[test]
fn real_outcomes_are_refusals_or_not() {
    let refused = [
        "429",
        "503",
        "302",
        "keythrottled",
        "429 Too Many Requests",
        "dropped",
        "502: KeyThrottled",
        "rate_limit_exceeded",
    ];
    let passed = ["ok", "200", "404", "500", "InternalServerError"];
    for (outcomes, expected) in [(&refused[..], Some(true)), (&passed, Some(false)), (&["", "0"], None)] {
        for outcome in outcomes {
            assert_eq!(
                rows(&format!("time,call,status\n0,a,{outcome}")).unwrap()[0].was_refused,
                expected,
                "{outcome}"
            );
        }
    }
    assert_eq!(rows("time,call,error\n0,a,\n").unwrap()[0].was_refused, Some(false));
    assert_names(&rows("time,call,outcome\n0,a,ok\n1,a,fine\n").unwrap_err(), Some(3), "`fine` is not an outcome");
}

#[test]
fn errors_are_named_by_their_lines() {
    let refused = |text: &str, line, words| assert_names(&rows(text).unwrap_err(), line, words);
    refused("0,get\n1,get\n", None, "header");
    refused("time,call\n", Some(1), "no rows");
    refused("time,call,szie\n0,a,1\n", Some(1), "name it `size`");
    refused("time,call,key,Key\n0,a,1,2\n", Some(1), "two columns");
    refused("time,call\n0,a\n1,\n", Some(3), "no call");
    refused("time,call,size\n0,a,big\n", Some(2), "`big` is not a size");
    refused("time,call,user\n0,a,Kim\n1,a,kim\n", Some(3), "nearly the same");
    refused("time,call,user\n0,a,Zo\u{eb}\n1,a,Zoe\u{308}.\n", Some(3), "nearly the same");
    refused("time;call;size\n0.5;a;1.200\n", Some(2), "whole bytes");
    refused("time,call,device,device_type\n0,a,hall,camera\n1,a,hall,display\n", Some(3), "its own label");
}

#[test]
fn a_log_that_is_too_large_to_keep_may_grow_during_a_run_but_not_change() {
    #[derive(Debug)]
    struct Changing(Mutex<&'static str>);
    impl Files for Changing {
        fn open(&self, _: &Path) -> io::Result<Box<dyn Read + '_>> {
            Ok(Box::new(Cursor::new(*self.0.lock().unwrap())))
        }
    }
    let log = Arc::new(Changing(Mutex::new("time,call\n0,a\n1,a\n")));
    let source = File { path: "log.csv".into(), files: log.clone() };
    let [replay, kept] = [0, usize::MAX].map(|most_kept| bound(&source, &LogOptions::default(), most_kept).unwrap());
    *log.0.lock().unwrap() = "time,call\n0,a\n1,a\n2,b\n";
    assert_eq!(streamed(&replay).unwrap().len(), 2);
    *log.0.lock().unwrap() = "time,call\n0,a\n";
    assert!(streamed(&replay).unwrap_err().contains("has changed"));
    assert_eq!(streamed(&kept).unwrap().len(), 2);
}

#[test]
fn an_empty_count_is_not_taken_for_zero() {
    let text = "time,call,count\n0,a,5\n60,a,\n";
    assert_names(&rows(text).unwrap_err(), Some(3), "no count");
    assert_names(&crate::table::RequestCounts::read(&saved(text)).unwrap_err(), Some(3), "no count");
}

#[test]
fn counts_are_spread_evenly_over_the_step_between_rows() {
    let calls = |text| rows(text).unwrap().iter().map(|row| (row.at.as_secs_f64(), row.step)).collect::<Vec<_>>();
    let blocks = calls("time,call,count\n0,a,2\n60,a,0\n120,a,1\n0,b,3\n");
    assert_eq!(blocks, [(0.0, 0), (0.0, 1), (20.0, 1), (30.0, 0), (40.0, 1), (120.0, 0)]);
    // No two rows are a minute apart, but all are whole minutes apart.
    assert_eq!(calls("time,call,requests\n0,a,2\n120,a,1\n300,a,1\n")[1], (30.0, 0));
    assert_eq!(rows("time,call,count\n0,a,\"1,200\"\n60,a,1\n").unwrap().len(), 1201);
    let sizes: Vec<_> =
        rows("time,call,count,size\n0,a,3,10\n1,a,0,0\n").unwrap().iter().map(|row| row.size.unwrap().0).collect();
    assert_eq!(sizes, [3, 3, 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn rows_come_in_order_of_time_and_then_of_line(
        delays in (1..2_000_u64).prop_flat_map(|most| prop::collection::vec(0..most, 1..1_200)),
    ) {
        let mut expected: Vec<(u64, u64)> = delays.iter().zip(2..).map(|(delay, line)| (line + delay, line)).collect();
        let text: String = expected.iter().map(|(time, _)| format!("{time},a\n")).collect();
        expected.sort_unstable();
        let zero = expected[0].0;
        let rows = rows(&format!("time,call\n{text}")).unwrap();
        let read: Vec<_> = rows.iter().map(|row| (row.at.as_secs_f64() as u64 + zero, row.line)).collect();
        prop_assert_eq!(read, expected);
    }
}

#[test]
fn the_points_of_a_sweep_share_one_reading_of_a_log() {
    #[derive(Debug, Default)]
    struct Counting(Mutex<u32>);
    impl Files for Counting {
        fn open(&self, _: &Path) -> io::Result<Box<dyn Read + '_>> {
            *self.0.lock().unwrap() += 1;
            Ok(Box::new(Cursor::new("time\n0\n1\n2\n")))
        }
    }
    let text = "{calls: {get: {charges: [a.r]}}, limits: {a: {r: {algorithm: sliding_log, base: 1, period: 1m}}}, replay: a.csv}";
    let files = Arc::new(Counting::default());
    let document = crate::Document::from_text(text, "s.yaml".as_ref()).unwrap().with_files(files.clone());
    document.compile(&[]).unwrap();
    *files.0.lock().unwrap() = 0;
    for base in 1..=3 {
        let scenario = document.compile(&[format!("limits.a.r.base={base}").parse().unwrap()]).unwrap();
        let outcome = quotasim_engine::simulate(&scenario.model, Default::default(), &mut ()).unwrap();
        assert_eq!(outcome.cells[0].tally.ok, base);
    }
    assert_eq!(*files.0.lock().unwrap(), 0);
}
