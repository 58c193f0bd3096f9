//! Dotted paths, variables and thresholds.

use quotasim_engine::model::Trigger;
use quotasim_engine::{Amount, Span, Varying};
use quotasim_scenario::{Comparison, Kind, Override};

use crate::{GAME, SAVE, compile, document, game, limit, workload};

#[test]
fn later_layers_win_field_by_field() {
    let start = |text: &str, flags: &[&str]| {
        limit(&compile(&format!("{GAME}{SAVE}{text}"), flags), "server.StandardRead").quota.start
    };
    let own = "assume: {startup_burst: studio}\nlimits: {server: {StandardRead: {start: 7}}}";
    assert_eq!(start("", &[]), Some(Amount::whole(120)));
    assert_eq!(start("assume: {startup_burst: studio}", &[]), Some(Amount::whole(600)));
    assert_eq!(start(own, &["limits.server.StandardRead.base=1"]), Some(Amount::whole(7)));
    assert_eq!(
        start(own, &["limits.server.StandardRead.start=8", "limits.server.standardread.start=9"]),
        Some(Amount::whole(9))
    );
}

#[test]
fn a_path_reaches_a_name_that_holds_dots() {
    let scenario = game(&["calls.OrderedDataStore.SetAsync.latency=3s"]);
    let call = scenario.model.service.calls.iter().find(|call| call.name == "OrderedDataStore.SetAsync").unwrap();
    assert_eq!(call.legs[0].latency, Varying::Fixed(Span::from_secs(3)));
}

#[test]
fn a_variable_is_scaled_and_can_be_overridden() {
    let text = format!("{GAME}vars: {{gap: 10s}}\n{}", SAVE.replace("30s", "$gap * 1.5"));
    let trigger = workload(&compile(&text, &["vars.gap=1m"]), "save").trigger.clone();
    assert_eq!(trigger, Trigger::Every { interval: Span::from_secs(90), first: None });
}

#[test]
fn a_setting_is_found_in_whichever_layer_gives_it() {
    let document = document(&format!("{}vars: {{players: 250}}\n{SAVE}", GAME.replace("100", "$players")));
    let facts = |path: &str| (document.setting(path).kind, document.setting(path).number);
    assert_eq!(facts("vars.players"), (Some(Kind::Count), Some(250.0)));
    assert_eq!(facts("limits.key.write.base"), (Some(Kind::Size), Some(4.0 * 1024.0 * 1024.0)));
    assert_eq!(facts("limits.server.StandardRead.base"), (Some(Kind::Number), Some(60.0)));
    assert_eq!(facts("workloads.save.delay"), (Some(Kind::Duration), None));
    assert_eq!(facts("workloads.save.call"), (None, None));
    assert_eq!(document.setting("users.concurrent").given_by.as_deref(), Some("vars.players"));
}

#[test]
fn an_override_displays_as_it_is_typed() {
    for flag in ["a.b=1,000", "a.key=player_{n}", "a.retry={attempts: 5, waits: [1s, 2s]}", "a=null"] {
        assert_eq!(flag.parse::<Override>().unwrap().to_string(), flag);
    }
}

#[test]
fn a_thresholds_names_are_whole_and_in_their_own_case() {
    let scenario = compile(
        &format!("{GAME}{}thresholds: [Workloads.v1.2 SAVE.P99 <= 1.5 min]", SAVE.replace("save", "v1.2 Save")),
        &[],
    );
    let threshold = &scenario.thresholds[0];
    assert_eq!(threshold.metric, ["workloads", "v1.2 Save", "p99"]);
    assert_eq!((threshold.comparison, threshold.bound, threshold.kind), (Comparison::AtMost, 90.0, Kind::Duration));
}
