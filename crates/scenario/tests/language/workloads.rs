//! What workloads become.

use quotasim_engine::model::{Dimension, Ending, FollowUp, Owners, Trigger, WorkloadId};
use quotasim_engine::{Amount, Time};

use crate::{game, workload};

#[test]
fn a_list_takes_a_step_a_page_and_a_batch_pays_for_each_key() {
    let listed = game(&["workloads.save.call=GetSortedAsync", "workloads.save.entries=250"]);
    assert_eq!(listed.model.workloads[0].steps.len(), 3);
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
