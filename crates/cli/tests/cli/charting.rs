//! Charts explain the result, by figures that follow from the rules.

use quotasim_planner::{Run, compile, run};
use quotasim_report::chart::{Colour, Plot, Series};
use quotasim_report::{Page, pages};
use quotasim_scenario::Document;

use crate::support::TWO_BURSTS;

fn simulate(text: &str) -> (Run, Page) {
    let document = Document::from_text(text, "scenario.yaml".as_ref()).unwrap();
    let ran = run(&compile(&document, &[]).unwrap(), true, &()).unwrap();
    let page = pages::run(&ran.summary, ran.timeline.as_ref(), None, &[]);
    (ran, page)
}

fn series<'a>(page: &'a Page, chart: &str) -> &'a [Series] {
    let Plot::Xy(xy) = &page.charts.iter().find(|it| it.name == chart).unwrap().plot else { panic!("no plot") };
    &xy.series
}

fn sum(series: &Series) -> f64 {
    series.points.iter().map(|point| point.y).filter(|y| y.is_finite()).sum()
}

#[test]
fn the_worst_server_spends_its_budget_fills_its_queue_and_drops_the_rest() {
    // At 30.5s the server has 10 + 30 units. Of 50 requests, 40 pass, 5 wait and 5 are dropped.
    let (ran, page) = simulate(
        "\
duration: 2m
calls: {get: {charges: [server.reads]}}
queues: {line: 5}
limits: {server: {reads: {algorithm: token_bucket, by: [server], base: 60, period: 1m, start: 10, queue: line}}}
servers: {count: 1}
workloads: {burst: {per: server, at: [30.5s], count: 50, call: get}}
",
    );
    let server = ran.timeline.unwrap().worst_server.unwrap();
    let at = |second: f64| *server.seconds.iter().find(|it| it.at == second).unwrap();
    assert_eq!((at(30.0).at_once, at(30.0).delayed, at(30.0).dropped), (40, 5, 5));
    let state = |second| at(second).state.map(|state| (state.budget, state.waiting));
    // A waiter leaves at each whole second, just after that second's reading.
    assert_eq!([state(30.0), state(33.0), state(40.0)], [Some((40, 0)), Some((1, 3)), Some((5, 0))]);
    assert!(page.charts.iter().any(|chart| chart.name == "worst-server"));
}

#[test]
fn limits_that_share_a_code_are_stacked_apart() {
    let (_, page) = simulate(&TWO_BURSTS.replace("OverQuota", "Busy"));
    let stacks: Vec<_> = series(&page, "errors").iter().map(|it| (it.name.as_str(), sum(it))).collect();
    assert_eq!(stacks, [("Busy from host.minute", 4.0), ("Busy from account.hour", 1.0)]);
}

#[test]
fn a_final_save_keeps_its_name_among_larger_losses_and_no_colour_has_two_meanings() {
    let polls: String = (1..=9).map(|n| format!("  poll{n}: {{per: user, every: 1s, call: GetAsync}}\n")).collect();
    let (_, page) = simulate(&format!(
        "\
platform: roblox
duration: 2m
users: {{concurrent: 10, session: 1m}}
servers: {{capacity: 10}}
events: {{down: {{at: 0s, outage: 2m}}}}
workloads:
  goodbye: {{per: user, when: leave, call: SetAsync}}
{polls}"
    ));
    let lost = series(&page, "lost-actions");
    assert!(lost[0].name == "goodbye" && sum(&lost[0]) < sum(&lost[1]) && lost.last().unwrap().name.contains("other"));
    let of_errors: Vec<Colour> = series(&page, "errors").iter().map(|it| it.colour).collect();
    assert!(lost.iter().all(|it| !of_errors.contains(&it.colour)));
}

#[test]
fn a_probe_is_crossed_only_in_the_panel_of_the_threshold_that_it_fails() {
    let text = crate::support::POLLS.replace("[dropped == 0]", "[dropped == 0, skipped == 0]");
    let document = Document::from_text(&text, "scenario.yaml".as_ref()).unwrap();
    let query = quotasim_planner::plan::PlanQuery::check(&document).unwrap();
    let page = pages::plan(&query.answer(Default::default(), &()).unwrap());
    let Plot::Separate(panels) = &page.charts[0].plot else { panic!("no panels") };
    let crosses = |panel: usize| {
        let Plot::Xy(xy) = &panels[panel].1 else { panic!("no plot") };
        xy.series[0].points.iter().filter(|point| point.status == quotasim_report::Status::Fail).count()
    };
    assert!(crosses(0) > 0 && crosses(1) == 0);
}
