//! What workloads become.

use quotasim_engine::model::{Dimension, Ending, FollowUp, Owners, Trigger, WorkloadId};
use quotasim_engine::{Amount, Span, Time, Varying};

use crate::{GAME, SAVE, game, refusal, workload};

#[test]
fn a_list_takes_a_step_a_page_and_a_batch_pays_for_each_key() {
    let listed = game(&["workloads.save.call=GetSortedAsync", "workloads.save.entries=250"]);
    assert_eq!(listed.model.workloads[0].steps.len(), 250 / 50);
    let batched = game(&["workloads.save.call=BatchGetAsync", "workloads.save.keys=40"]);
    assert_eq!(batched.model.workloads[0].steps[0].units, 40);
}

#[test]
fn ordered_stores_and_scopes_keep_keys_apart() {
    let steps = "workloads.save.steps=[{call: SetAsync}, {call: OrderedDataStore.SetAsync}, {call: SetAsync, scope: global}, {call: SetAsync, scope: eu}]";
    let scenario = game(&["workloads.save.call=null", steps]);
    let names: Vec<_> = scenario.model.workloads[0].steps.iter().map(|step| (step.store, &step.key)).collect();
    assert_eq!(names.iter().map(|name| *name == names[0]).collect::<Vec<_>>(), [true, false, true, false]);
}

#[test]
fn a_workloads_own_pacer_is_one_bucket_for_each_owner_in_front_of_all_steps() {
    let scenario = game(&[
        "workloads.save.call=null",
        "workloads.save.steps=[{call: GetAsync}, {call: SetAsync}]",
        "workloads.save.pace.rate=2/min",
    ]);
    let steps = &scenario.model.workloads[0].steps;
    assert_eq!(steps[0].pace, steps[1].pace);
    assert_eq!(scenario.model.service.limits[steps[0].pace.unwrap().index()].by, [Dimension::User]);
}

#[test]
fn a_follow_up_takes_its_owner_from_what_starts_it() {
    let scenario = game(&["workloads.save.on_unknown=verify", "workloads.verify={call: GetAsync, cache: false}"]);
    assert_eq!(workload(&scenario, "save").follow_ups, [FollowUp { on: Ending::Unknown, workload: WorkloadId(1) }]);
    assert_eq!(
        (workload(&scenario, "verify").owners, &workload(&scenario, "verify").trigger),
        (Owners::Users, &Trigger::Called)
    );
}

#[test]
fn a_shape_of_counts_is_scaled_to_the_peak() {
    let shape = game(&["users.shape={0s: 1,000, 1s: 4,000}"]).model.people.users.unwrap().shape;
    assert_eq!(shape, [(Time::ZERO, Amount::whole(25)), (Time(1_000_000_000), Amount::whole(100))]);
}

#[test]
fn what_comes_after_the_end_is_pointed_out() {
    assert!(game(&[]).warnings.is_empty());
    assert!(
        game(&["events.update={at: 1h, restart: 100%}"]).warnings[0].message().contains("before the event `update`")
    );
}

#[test]
fn what_does_nothing_in_this_scenario_is_pointed_out() {
    for (flags, words) in [
        (&["users.shape={0s: 0%, 40m: 100%}"][..], "peaks at 100 users, but the run reaches only 25"),
        (&["limits.key.write.device_type=camera"], "no home has a camera"),
        (&["limits.key.write.by=client"], "`key.write` counts by client, but the requests of `save` have no client"),
        (&["pacers.p={rate: 1/s, by: device}", "workloads.save.pace=p"], "`pacers.p` counts by device"),
        (&["pacers.p={rate: 1/s}"], "no workload uses the pacer"),
        (&["workloads.save.key=p_$user"], "the same name"),
        (&["workloads.save.key=a123456789b123456789c123456789d123456789e{n}"], "with ids of 10 digits"),
        (
            &["workloads.save={per: user, at: 1s, size: 9KB, steps: [{call: SetAsync, size: 2KB}]}"],
            "default is not used",
        ),
        (&["service.cache=null"], "the cache has no lifetime"),
    ] {
        let warnings = game(flags).warnings;
        assert!(warnings.first().is_some_and(|warning| warning.message().contains(words)), "{flags:?}: {warnings:?}");
    }
    assert!(game(&["users.shape={0s: 100%, 2h: 60%}", "warmup=5m"]).warnings.is_empty());
    assert!(game(&["users.shape={0s: 0%, 10m: 100%}", "limits.key.write.by=[client, user]"]).warnings.is_empty());
}

#[test]
fn a_first_firing_given_as_a_share_follows_the_interval() {
    for path in ["workloads.ProfileStore/autosave.every=40s", "libraries.ProfileStore.autosave=40s"] {
        let in_turn = workload(&game(&["libraries.ProfileStore={}", path]), "ProfileStore/autosave").in_turn;
        assert_eq!(in_turn, Some(Span::from_secs(20)));
        let scenario =
            game(&["libraries.ProfileStore={}", path, "workloads.ProfileStore/autosave.first={uniform: [50%, 150%]}"]);
        let first = Some(Varying::Uniform(Span::from_secs(20), Span::from_secs(60)));
        let expected = Trigger::Every { interval: Span::from_secs(40), first };
        assert_eq!(workload(&scenario, "ProfileStore/autosave").trigger, expected);
    }
}

#[test]
fn a_deadline_in_both_places_is_the_later_layers_or_else_refused() {
    let scenario = game(&["libraries.ProfileStore={}", "workloads.ProfileStore/load.retry.deadline=10s"]);
    assert_eq!(workload(&scenario, "ProfileStore/load").deadline, Some(Span::from_secs(10)));
    let both = ["workloads.save.deadline=100s", "workloads.save.retry={wait: 1s, deadline: 5s}"];
    assert!(refusal(&format!("{GAME}{SAVE}"), &both).contains("different `deadline`"));
}
