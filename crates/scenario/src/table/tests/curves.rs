use super::{assert_names, saved};
use crate::Diagnostics;
use crate::table::Curve;

const CLEAN: [(f64, f64); 3] = [(0.0, 950.0), (1800.0, 1250.5), (3600.0, 12000.0)];

fn curve(bytes: impl AsRef<[u8]>) -> Result<Vec<(f64, f64)>, Diagnostics> {
    Ok(Curve::read(&saved(bytes), None)?.points.iter().map(|(at, users)| (at.as_secs_f64(), users.as_f64())).collect())
}

fn with_times(header: &str, [a, b, c]: [&str; 3]) -> String {
    format!("{header};users\n{a};950\n{b};1250.5\n{c};12000\n")
}

#[test]
fn layouts_and_number_spellings_give_the_clean_curve() {
    for text in [
        "time,users\n0,950\n1800,1250.5\n3600,12000",
        "\u{feff}Time , Users\r\n0, 950\r\n\r\n1800, 1250.5\r\n   \r\n3600, 12000\r\n,\r\n",
        "time,users\r0,950\r1800,1250.5\r3600,12000\r",
        "Spring event, peak users;\n;\nTime;Players\n0;950\n1.800;1.250,5\n3.600;12.000\n",
        "sep=|\ntime|ccu|\n0|950|\n1800|1\u{a0}250,5|\n3600|1,2E+04|\n",
        "# exported today\nusers\tnote\ttime\n950\t\t0\n1,250.5\t\"two\nlines\"\t1,800\n12'000\t\t3,600\n",
        "Zeit;Spieler\n0;950\n1800;1250,5\n3600;12000\n",
        "0,950\n1800,1250.5\n3600,12000\n",
        "time,users\n3600,12000\n1800,1250.5\n0,950\n",
        "time,Phone,Total\n0,1,950\n1800,2,1250.5\n3600,3,12000\n",
        "Date,Time,Users\n2026-03-04,23:30,950\n2026-03-05,00:00,1250.5\n2026-03-05,00:30,12000\n",
        "Country,Date,Peak concurrent players\nPeru,0s,1\nPeru,30m,2\nTotal,0s,950\ntotal,30m,1250.5\nTotal,1h,12000",
    ] {
        assert_eq!(curve(text), Ok(CLEAN.to_vec()), "{text}");
    }
}

#[test]
fn eight_digits_are_a_date_unless_the_column_began_as_seconds() {
    let span = |header, times| curve(with_times(header, times)).unwrap()[2].0;
    assert_eq!(span("date", ["20261130", "20261201", "20261202"]), 2.0 * 86_400.0);
    assert_eq!(span("time", ["0", "20261201", "20261202"]), 20_261_202.0);
    assert_eq!(span("seconds", ["20261130", "20261201", "20261202"]), 72.0);
}

#[test]
fn utf_16_is_read() {
    let text = "\u{feff}time\tusers\r\n0\t950\r\n1800\t1250.5\r\n3600\t12000\r\n";
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(curve(text.encode_utf16().flat_map(order).collect::<Vec<_>>()), Ok(CLEAN.to_vec()));
    }
}

#[test]
fn time_spellings_give_the_clean_curve() {
    for (header, times) in [
        ("time", ["2026-03-04T23:30:00.000Z", "2026-03-05T05:30:00+05:30", "2026-03-04 19:30:00-0500"]),
        ("time", ["2026-03-04 23:30:00 UTC", "2026-03-05 01:00:00 +0100", "2026/03/05 00:30Z"]),
        ("time", ["04.03.2026 23:30", "5.3.2026 0:00", "05.03.26 00:30:00"]),
        ("time", ["12/03/2026 23:30", "13/03/2026 00:00", "13/03/2026 00:30"]),
        ("time", ["3/12/26 11:30 PM", "3/13/26 12:00 AM", "3/13/2026, 12:30:00\u{202f}am"]),
        ("time", ["03/04/2026 10:00", "03/04/2026 10:30", "03/04/2026 11:00"]),
        ("time", ["4 Mar 2026 23:30", "March 5, 2026 00:00", "05-MAR-26 00:30"]),
        ("time", ["[04/Mar/2026:23:30:00 +0000]", "05/Mar/2026:00:00:00 +0000", "Thu, 05 Mar 2026 00:30:00 GMT"]),
        ("time", ["23:30", "0:00", "00:30:00"]),
        ("time", ["0", "30 min", "1h"]),
        ("time", ["0s", "1799.500s 500ms", "0.5 Hours 30m"]),
        ("time", ["1772667000", "1772668800", "1772670600"]),
        ("time", ["1772667000000", "1772668800000", "1772670600000"]),
        ("Time (min)", ["10", "40", "70"]),
        ("hours", ["0", "0.5", "1"]),
        ("Minutes since launch", ["0", "30", "60"]),
        ("Launch day time (seconds)", ["0", "1800", "3600"]),
        ("Launch day time", ["0", "1800", "3600"]),
        ("Time of day (s)", ["0", "1800", "3600"]),
        ("hour of day", ["7", "7.5", "8"]),
        ("Stunde", ["7", "7.5", "8"]),
        ("time", ["202603042330", "202603050000", "20260305003000"]),
        ("time", ["20260304T233000Z", "20260305T010000+0100", "20260305T0030Z"]),
        ("Date", ["46085.9791666667", "46086", "46086.0208333333"]),
    ] {
        assert_eq!(curve(with_times(header, times)), Ok(CLEAN.to_vec()), "{times:?}");
    }
}

#[test]
fn commas_in_a_comma_separated_file_group_digits() {
    assert_eq!(curve("time,users\n0,\"1,200\"\n"), Ok(vec![(0.0, 1200.0)]));
}

#[test]
fn what_could_mean_two_things_is_refused() {
    let refused = |text: &str, line, words| assert_names(&curve(text).unwrap_err(), Some(line), words);
    refused("time;users\n0;900\n60;1.234\n", 3, "`1.234` could be 1234");
    refused("time;users\n0;1,234\n", 2, "`1,234` could be 1234");
    refused("time;users\n0;1,5\n60;2.5\n", 3, "a different decimal mark from the number on line 2");
    refused("date,users\n03/04/2026,1\n04/04/2026,2\n", 2, "the day or the month first");
    refused("date,users\n13/04/2026,1\n04/14/2026,2\n", 3, "a different order from line 2");
    refused("time,users\n46085.5,1\n46085.75,2\n", 2, "name the column `seconds` or `date`");
    refused("time,users\n2026-03-04 10:00Z,1\n2026-03-04 11:00,2\n", 3, "time zone");
    refused("time,new users,peak users\n0,1,2\n", 1, "column: NAME");
    refused("platform,time,users\nPhone,0,1\nPhone,60,1\nTablet,0,2\n", 4, "`Total`");
    refused("platform,time,users\nTotl,0,3\nTotal,60,3\nPhone,0,1\nPhone,60,1\n", 2, "no row at `0`");
}

#[test]
fn every_bad_row_is_named_by_its_line() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["time,users", "", "0,many", "60,1x", "", "soon,5", "180,-1", "240,1,5", "Total,6"].join(end);
        let errors = curve(text).unwrap_err();
        for (line, words) in [(3, "`many`"), (4, "`1x`"), (6, "`soon`"), (7, "`-1`"), (8, "2 columns"), (9, "`Total`")]
        {
            assert_names(&errors, Some(line), words);
        }
    }
}

#[test]
fn an_open_quotation_mark_cannot_swallow_rows() {
    let errors = curve("time,users,note\n0,1,\n60,2,\"oops\n120,3,\n180,4,\n").unwrap_err();
    assert_names(&errors, Some(3), "quotation mark");
    let endless = format!("time,users,note\n0,1,\"{}", "x".repeat(2 << 20));
    assert_names(&curve(endless).unwrap_err(), Some(2), "longer than 1 MB");
}

#[test]
fn files_without_a_curve_are_refused() {
    assert_names(&curve("").unwrap_err(), None, "no table");
    assert_names(&curve("time,users\n").unwrap_err(), Some(1), "no rows");
    assert_names(&curve(b"PK\x03\x04\0\0").unwrap_err(), None, "save it as CSV");
}

fn warnings(text: &str) -> Vec<String> {
    Curve::read(&saved(text), None).unwrap().warnings.iter().map(|warning| warning.message().to_owned()).collect()
}

#[test]
fn missing_samples_are_bridged_and_counted_once() {
    let text = "time,users\n10:00,\n10:10,200\n10:20,n/a\n10:30,400\n10:40,300\n11:00,100\n11:10,NaN\n";
    assert_eq!(curve(text), Ok(vec![(0.0, 200.0), (600.0, 200.0), (1800.0, 400.0), (2400.0, 300.0), (3600.0, 100.0)]));
    // Three cells are empty, and the row of 10:50 is absent.
    assert!(matches!(&warnings(text)[..], [only] if only.starts_with("4 of the curve's 8 samples")));
    assert!(warnings("time,users\n0,1\n60,2\n120,3\n180,3\n600,4\n").is_empty());
    assert_names(&curve("time,users\n0,\n60,\n").unwrap_err(), Some(1), "no row has");
}

#[test]
fn a_column_can_be_chosen() {
    let read = |column| Curve::read(&saved("time,eu,us\n0,1,2\n"), Some(column));
    assert_eq!(read("US").unwrap().points[0].1.as_f64(), 2.0);
    assert_names(&read("asia").unwrap_err(), None, "the file has `time`, `eu`, `us`");
}

#[test]
fn active_users_of_a_day_or_a_month_are_refused() {
    for name in ["Daily active users", "DAU", "monthlyActiveUsers", "Active users", "Unique players"] {
        let text = format!("Date,{name}\n2026-11-13,9000\n2026-11-14,9500\n");
        assert_names(&curve(text).unwrap_err(), Some(1), "concurrent");
    }
    assert_eq!(curve("Date,Daily active users,Peak players\n2026-11-13,9000,700\n"), Ok(vec![(0.0, 700.0)]));
    assert!(curve("time,Active users\n10:00,900\n10:05,950\n").is_ok());
    assert_eq!(warnings("date,users\n2026-11-13,9000\n2026-11-14,9500\n").len(), 1);
}

#[test]
fn the_analytics_api_gives_the_sum_of_its_breakdowns() {
    let answer = |times: [&str; 2]| {
        let series = |platform: &str, values: [u32; 2]| {
            let points = [0, 1].map(|at| serde_json::json!({"time": times[at], "value": values[at]}));
            serde_json::json!({"dataPoints": points, "breakdowns": [{"dimension": "Platform", "value": platform}]})
        };
        let values = [series("Phone", [30, 50]), series("Computer", [4, 6])];
        format!("{:#}", serde_json::json!({"done": true, "error": null, "response": {"values": values}}))
    };
    let by_minute = answer(["2026-11-13T21:00:00Z", "2026-11-13T21:01:00Z"]);
    assert_eq!(curve(&by_minute), Ok(vec![(0.0, 34.0), (60.0, 56.0)]));
    assert_eq!(curve(by_minute.repeat(2)), curve(&by_minute));
    let by_day = answer(["2026-11-13T00:00:00Z", "2026-11-14T00:00:00Z"]);
    assert_names(&curve(by_day).unwrap_err(), None, "not concurrent users");
    assert_names(&curve(r#"{"path": "p", "done": false}"#).unwrap_err(), None, "fetch its `path`");
    assert_names(&curve(r#"{"error": {"code": 2001, "message": "No."}}"#).unwrap_err(), Some(1), "query failed");
}

#[test]
fn a_start_is_a_date_a_time_of_day_or_a_duration() {
    let curve =
        Curve::read(&saved("time,users\n2026-11-13T23:00+02:00,0\n2026-11-14T03:00+02:00,400\n"), None).unwrap();
    for start in ["2026-11-14 00:00", "2026-11-13T22:00Z", "00:00", "1h", "1794607200"] {
        assert_eq!(curve.since_first_row(start), Some(3_600_000_000_000), "{start}");
    }
    let points = curve.points_from(quotasim_engine::Time(3_600_000_000_000));
    assert_eq!(
        points.iter().map(|(at, users)| (at.as_secs_f64(), *users)).collect::<Vec<_>>(),
        [(0.0, 100.0), (10_800.0, 400.0)]
    );
}
