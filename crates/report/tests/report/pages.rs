//! What the pages of `run`, `sweep` and `compare` say.

use quotasim_planner::{Comparison, Summary, Timeline};
use quotasim_report::chart::{Colour, Plot, Series};
use quotasim_report::{Page, Status, pages};

use crate::results::{busy_week, comparison, device, result, sweep};
use crate::samples::{text, written};

fn plot<'a>(page: &'a Page, name: &str) -> &'a Plot {
    &page.charts.iter().find(|chart| chart.name == name).unwrap_or_else(|| panic!("no chart {name}")).plot
}

#[test]
fn the_decision_says_when_who_with_what_and_by_which_limit() {
    let page = pages::run(&result(&[("302", 50.0)]), None, None, &[]);
    assert_eq!(page.status, Status::Fail);
    let decision = format!("{} {}", page.verdict, page.answers[0].text);
    for part in ["does not fit", "21m 14s", "`save`", "on new servers", "302", "`server.Write`", "drop_rate < 1%", "5%"]
    {
        assert!(decision.contains(part), "{part} is not in: {decision}");
    }
}

#[test]
fn the_terminal_goes_from_the_verdict_to_the_details() {
    let (never_fired, untested_limits) = (vec!["idle".into()], vec!["store.requests".into()]);
    let shown = pages::run(&Summary { never_fired, untested_limits, ..result(&[("302", 50.0)]) }, None, None, &[])
        .terminal(None);
    let parts =
        ["FAIL", "drops 50 requests", "worst minute", "By workload", "302 SetAsync", "`idle` never ran", "not tested"];
    let places = parts.map(|part| shown.find(part).unwrap_or_else(|| panic!("{part} is not in: {shown}")));
    assert!(places.is_sorted());
}

#[test]
fn a_code_keeps_its_colour_whatever_else_occurs() {
    let colours = |errors: &[(&str, f64)]| {
        let fixed = [("301", 0), ("302", 4), ("306", 1)].map(|(error, colour)| (error.to_owned(), colour));
        let page = pages::run(&result(errors), Some(&Timeline::default()), None, &fixed);
        let Plot::Xy(errors) = plot(&page, "errors") else { panic!("no errors") };
        errors.series.iter().map(|series| (series.name.clone(), series.colour)).collect::<Vec<(String, Colour)>>()
    };
    let all = colours(&[("Other", 9.0), ("306", 1.0), ("302", 1.0), ("301", 1.0)]);
    assert_eq!(colours(&[("302", 5.0)]), [all[1].clone()]);
    assert_eq!(all[1], ("302 SetAsync".to_owned(), Colour::Nth(4)));
    assert!((0..4).all(|a| (0..a).all(|b| all[a].1 != all[b].1)));
}

#[test]
fn an_empty_result_has_its_charts_and_each_says_that_it_is_empty() {
    let timeline = Timeline { queues: vec![("get".into(), 30)], ..Timeline::default() };
    let page = pages::run(&Summary::default(), Some(&timeline), None, &[]);
    for name in ["drop-rate", "errors", "demand", "queue-depth"] {
        assert!(matches!(plot(&page, name), Plot::Empty(_)));
    }
    assert!(!text(&written(&page), "report.html").contains("NaN"));
}

#[test]
fn the_page_of_a_busy_week_stays_under_two_megabytes() {
    let (result, timeline) =
        busy_week((0..30).map(|index| format!("ProfileStore/workload-with-a-long-name-{index}")).collect());
    let size = written(&pages::run(&result, Some(&timeline), None, &[]))["report.html"].len();
    assert!(size < 2_000_000, "{size} bytes");
}

#[test]
fn a_sweep_of_one_path_names_its_edge_and_draws_its_threshold() {
    let page = pages::sweep(&sweep(&[&[40.0, 5.0, 25.0, 15.0]]), &[]);
    assert!(page.verdict.contains("up to 15, and fail from 25"), "{}", page.verdict);
    let Plot::Xy(drop_rate) = plot(&page, "drop-rate") else { panic!("no line") };
    let points: Vec<_> = drop_rate.series[0].points.iter().map(|point| (point.x, point.y)).collect();
    assert_eq!(points, [(5.0, 0.0), (15.0, 0.005), (25.0, 0.015), (40.0, 0.03)]);
    assert_eq!(drop_rate.rules[0].at, 0.01);
}

#[test]
fn each_cell_of_a_heat_map_is_the_point_that_its_labels_name() {
    let page = pages::sweep(&sweep(&[&[1.0, 7.0], &[3.0, 2.0], &[1.0], &[5.0, 11.0, 13.0]]), &[]);
    let Plot::Multiples(panels) = plot(&page, "errors-302") else { panic!("no panels") };
    assert_eq!(panels.len(), 2);
    let number = |text: &str| text.trim_start_matches("a: ").parse::<f64>().unwrap();
    for (title, panel) in panels {
        let Plot::Heat(map) = panel else { panic!("no map") };
        let products = map
            .rows
            .iter()
            .flat_map(|row| map.columns.iter().map(|column| number(title) * number(row) * number(column)));
        let expected: Vec<_> =
            products.map(|product| ((product - 10.0).max(0.0), Status::from(product < 20.0))).collect();
        assert_eq!(map.cells, expected);
    }
}

#[test]
fn sweep_csv_has_a_row_for_each_point_in_order() {
    let files = written(&pages::sweep(&sweep(&[&[1.0, 7.0], &[3.0, 5.0]]), &[]));
    let mut reader = csv::Reader::from_reader(&files["sweep.csv"][..]);
    let rows = reader.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap);
    let rows: Vec<_> =
        rows.map(|row| ["a", "b", "passed", "errors.302", "drop_rate"].map(|name| &*row[name]).join(" ")).collect();
    assert_eq!(rows, ["1 3 true 0 0", "1 5 true 0 0", "7 3 false 11 0.011", "7 5 false 25 0.025"]);
}

#[test]
fn the_device_chart_holds_the_busiest_minute_with_its_refusals() {
    let page = pages::run(&result(&[]), Some(&Timeline::default()), Some(&device()), &[]);
    let Plot::Separate(panels) = plot(&page, "busiest-device") else { panic!("no panels") };
    let Plot::Xy(minutes) = &panels[0].1 else { panic!("no plot") };
    let stack = |minute: f64| {
        let height = |series: &Series| series.points.iter().find(|point| point.x == minute * 60.0).unwrap().y;
        minutes.series.iter().map(|series| (series.name.as_str(), height(series))).collect::<Vec<_>>()
    };
    assert_eq!(stack(600.0), [("a", 1.0), ("b", 4.0), ("refused", 2.0)]);
    assert_eq!(stack(601.0), [("a", 0.0), ("b", 0.0), ("refused", 0.0)]);
}

#[test]
fn a_comparison_names_the_best_side_and_says_when_that_may_be_chance() {
    let verdict = |dropped| {
        let mut comparison = comparison(dropped);
        comparison.sides.iter_mut().for_each(|side| side.result.passed = None);
        pages::compare(&comparison).verdict
    };
    assert!(verdict(&[50.0, 20.0]).contains("lowest with `side 1`, at 2%"));
    assert!(!verdict(&[50.0, 20.0]).contains("chance"));
    assert!(verdict(&[50.0, 48.0]).contains("chance"));
}

#[test]
fn a_comparison_ranks_no_side_first_whose_thresholds_fail() {
    let page = pages::compare(&comparison(&[50.0, 20.0]));
    assert_eq!(page.verdict, "The scenario's own thresholds fail in `side 0` and `side 1`.");
    assert!(page.findings[0].contains("lowest with `side 1`"));
}

#[test]
fn a_regression_fails_its_junit_test() {
    let mut comparison = Comparison { passed: Some(false), tolerance: Some(0.1), ..comparison(&[20.0, 50.0]) };
    comparison.rows.iter_mut().for_each(|row| row.guarded = true);
    comparison.rows[1].cells[1].regressed = true;
    let page = pages::compare(&comparison);
    assert!(page.verdict.starts_with("`loss_rate` is worse"));
    assert!(text(&written(&page), "junit.xml").contains(r#"tests="3" "#));
    // The two guarded figures, and then the side's own thresholds.
    assert_eq!(page.thresholds.iter().map(|check| check.passed).collect::<Vec<_>>(), [true, false, false]);
}
