//! Dotted paths, variables and thresholds.

use quotasim_engine::model::Trigger;
use quotasim_engine::{Amount, Span, Varying};
use quotasim_scenario::{Comparison, Override, Unit};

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
    let facts = |path: &str| (document.setting(path).unit, document.setting(path).number);
    assert_eq!(facts("vars.players"), (Some(Unit::Count), Some(250.0)));
    assert_eq!(facts("limits.key.write.base"), (Some(Unit::Bytes), Some(4.0 * 1024.0 * 1024.0)));
    assert_eq!(facts("limits.server.StandardRead.base"), (Some(Unit::Number), Some(60.0)));
    assert_eq!(facts("workloads.save.delay"), (Some(Unit::Seconds), None));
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
    assert_eq!((threshold.comparison, threshold.bound, threshold.unit), (Comparison::AtMost, 90.0, Unit::Seconds));
}

#[test]
fn an_override_displaces_what_it_cannot_stand_with() {
    let model = |flags: &[&str]| game(flags).model;
    let bucket = "limits.server.StandardWrite";
    for (flags, plainly) in [
        (&["servers.count=4"][..], "servers={count: 4}"),
        (
            &["workloads.save.phase=1s", "workloads.save.rate=2/s"],
            "workloads.save={per: user, rate: 2/s, call: SetAsync}",
        ),
        (
            &["workloads.save.retry={wait: 1s, factor: 2}", "workloads.save.retry.waits=[3s]"],
            "workloads.save.retry={waits: [3s]}",
        ),
        (&["users.session={uniform: [1m, 2m]}", "users.session.exponential=5m"], "users.session={exponential: 5m}"),
        (
            &["users.session={exponential: 5m}", "users.session.lognormal.median=1m", "users.session.lognormal.p95=2m"],
            "users.session={lognormal: {median: 1m, p95: 2m}}",
        ),
        (
            &[&format!("{bucket}.start=5"), &format!("{bucket}.algorithm=sliding_log")],
            &format!("{bucket}.algorithm=sliding_log"),
        ),
    ] {
        assert_eq!(model(flags), model(&[plainly]), "{flags:?}");
    }
}

#[test]
fn the_other_shares_make_room_for_one_that_is_set() {
    let places = "{a: {share: 20%, capacity: 2}, b: {share: 60%, capacity: 2}, c: {share: 20%, capacity: 2}}";
    let scenario = game(&[
        "servers=null",
        &format!("places={places}"),
        "places.a.share=60%",
        "users.groups={whale: 1%, regular: 99%}",
        "users.groups.whale=5%",
    ]);
    let people = &scenario.model.people;
    let groups = people.users.iter().flat_map(|users| &users.groups).map(|group| group.share);
    let shares = people.places.iter().map(|place| place.share).chain(groups);
    assert_eq!(shares.map(|share| (share.0 * 1e4).round() / 100.0).collect::<Vec<_>>(), [60.0, 30.0, 10.0, 5.0, 95.0]);
}

#[test]
fn a_deadline_stands_for_attempts_and_a_figure_per_user_for_a_base() {
    let attempts =
        |retry: &str| workload(&game(&[&format!("workloads.save.retry={retry}")]), "save").steps[0].retry.attempts;
    assert_eq!((attempts("{deadline: 9s}"), attempts("{deadline: 9s, wait: 1s}")), (Some(1), None));
    let scenario = game(&["limits.own.writes={algorithm: sliding_log, per_user: 2, period: 1s, calls: SetAsync}"]);
    assert_eq!(limit(&scenario, "own.writes").quota.base, Amount::ZERO);
}

#[test]
fn a_scenarios_trigger_displaces_a_librarys() {
    let scenario = game(&["libraries.ProfileStore={}", "workloads.ProfileStore/autosave.rate=2/s"]);
    assert_eq!(workload(&scenario, "ProfileStore/autosave").trigger, Trigger::Rate { per_second: 2.0 });
}

#[test]
fn of_a_star_and_a_name_the_later_wins() {
    let base = |flags: &[&str]| limit(&game(flags), "experience.StandardWrite").quota.base.floor();
    let (all, one) = ("limits.experience.*.base=1", "limits.experience.StandardWrite.base=2");
    assert_eq!([base(&[all, one]), base(&[one, all]), base(&[one, "limits.*.*.base=3"])], [2, 1, 3]);
    let count = |flags: &[&str]| game(flags).model.workloads.iter().map(|it| it.count).collect::<Vec<_>>();
    let (all, one, library) = ("workloads.*.count=3", "workloads.save.count=2", "libraries.Lapis={}");
    assert_eq!(count(&[library, all, one]), [2, 3, 3, 3]);
    assert_eq!(count(&[library, one, all]), [3, 3, 3, 3]);
}

#[test]
fn a_star_stands_for_any_names_of_the_scenario_and_must_find_some() {
    let clients = game(&["clients={a: {count: 1}, b: {}}", "clients.*.count=7"]).model.people.clients;
    assert_eq!(clients.iter().map(|group| group.count).collect::<Vec<_>>(), [7, 7]);
    let steps = "workloads.save={per: user, at: 1s, steps: [{call: GetAsync}, {call: SetAsync}]}";
    assert!(game(&[steps, "workloads.save.steps.*.count=2"]).model.workloads[0].steps.iter().all(|it| it.count == 2));
    assert!(crate::refusal(&format!("{GAME}{SAVE}"), &["places.*.capacity=5"]).contains("matches nothing"));
}

#[test]
fn a_star_changes_what_each_name_has_and_leaves_the_rest() {
    assert_eq!(game(&["workloads.*={count: 4}"]).model, game(&["workloads.save.count=4"]).model);
    let own = "workloads.job={per: user, at: 1s, steps: [{call: GetAsync}]}";
    let scenario = game(&[own, "libraries.DataStore2={}", "workloads.*.steps.*.count=9"]);
    let count = |name: &str| workload(&scenario, name).steps[0].count;
    assert_eq!([count("job"), count("DataStore2/load"), count("save")], [9, 9, 1]);
}
