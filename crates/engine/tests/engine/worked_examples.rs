//! Merging, streams, play lost, locks and workloads that depend on others, worked out by hand. A leg takes a second.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Model, Options, Share, Span, Time, Varying, simulate};

use crate::small_models::*;

fn called(name: &str) -> Workload {
    Workload::new(name, Owners::Clients(ClientGroupId(0)), Trigger::Called, vec![step(GET)])
}

fn seconds(seconds: u64) -> Varying<Span> {
    Varying::Fixed(Span::from_secs(seconds))
}

/// One user, who joins at 10s and leaves just after 40s.
fn with_a_visit(mut model: Model) -> Model {
    let shape = [(9, 0), (10, 1), (40, 1), (41, 0)].map(|(second, users)| (at(second), Amount::whole(users)));
    model.people.users = Some(Users { shape: shape.into(), ..Users::default() });
    model
}

fn of_users(trigger: Trigger) -> Workload {
    Workload::new(&format!("{trigger:?}"), Owners::Users, trigger, vec![step(GET)])
}

#[test]
fn merged_commands_go_out_at_the_gaps_and_the_gaps_begin_again_after_a_rest() {
    let merge = Merge { gaps: [2, 5].map(Span::from_secs).into(), reset_after: Some(Span::from_secs(20)) };
    let trigger = Trigger::At([0, 1, 3, 4, 5, 8, 40, 41].map(at).into());
    let model = model(vec![Workload { trigger, merge: Some(merge), ..called("dial") }]);
    assert_eq!(made(&model, 0), [0.0, 2.0, 7.0, 12.0, 40.0, 42.0]);
    assert_eq!(tallies(&model, 0)[0].merged, 2);
}

#[test]
fn a_firing_waits_for_the_load_and_is_skipped_if_that_is_lost() {
    let after_load = |trigger| Workload { after: Some(WorkloadId(0)), ..of_users(trigger) };
    let timer = Trigger::InPhase { interval: Span::from_secs(10), phase: Time::ZERO };
    let model = with_a_visit(model(vec![of_users(Trigger::Arrival), after_load(Trigger::Arrival), after_load(timer)]));
    assert_eq!((made(&model, 1), made(&model, 2)), (vec![11.0], vec![20.0, 30.0, 40.0]));
    let tallies = tallies(&with_outage(10, 1, model), 0);
    assert_eq!((tallies[1].skipped, tallies[1].requests, tallies[2].actions), (1, 0, 0));
}

#[test]
fn a_lost_final_save_loses_the_play_since_the_last_save_began() {
    let with_role = |role, trigger| Workload { role: Some((role, SaveId(0))), ..of_users(trigger) };
    let saves =
        vec![with_role(Role::Save, Trigger::At(vec![at(25), at(38)])), with_role(Role::FinalSave, Trigger::Departure)];
    let lost = tallies(&with_outage(35, 10, with_a_visit(model(saves))), 0)[1].play_lost_seconds;
    assert!((lost - (40.0 - 25.0)).abs() < 1e-6, "{lost}");
}

#[test]
fn a_kicked_user_joins_again_until_its_load_works() {
    let mut model =
        with_outage(0, 20, with_a_visit(model(vec![Workload { kick: Share::ALL, ..of_users(Trigger::Arrival) }])));
    model.people.rejoin = Span::from_secs(5);
    assert_eq!((made(&model, 0), tallies(&model, 0)[0].kicks), (vec![10.0, 16.0, 22.0], 2));
}

#[test]
fn only_a_failed_write_sets_off_the_follow_up_of_an_unknown_outcome() {
    let follow_ups = [(Ending::Completed, 1), (Ending::Lost, 2), (Ending::Unknown, 3)];
    let follow_ups = follow_ups.map(|(on, workload)| FollowUp { on, workload: WorkloadId(workload) }).into();
    let save =
        Workload { trigger: Trigger::At([0, 9, 15].map(at).into()), follow_ups, ..once(0, 0, vec![step(UPDATE)]) };
    let model = with_outage(10, 10, model(vec![save, called("done"), called("lost"), called("verify")]));
    assert_eq!([1, 2, 3].map(|workload| made(&model, workload)), [vec![2.0], vec![11.0, 16.0], vec![11.0]]);
}

#[test]
fn a_held_lock_is_tried_until_it_may_be_stolen_or_has_expired() {
    let retry = Retry { attempts: None, backoff: Backoff::Listed(vec![Span::from_secs(4)]), ..Retry::default() };
    let tries = |steal_after: Option<u64>, expires_after: Option<u64>| {
        let (steal_after, expires_after) = (steal_after.map(Span::from_secs), expires_after.map(Span::from_secs));
        let lock = Lock::Take {
            retry: Some(retry.clone()),
            steal: steal_after.map(Steal::After),
            asks_holder: false,
            expires_after,
            writes_when_held: false,
            looks_once: false,
        };
        made(&model(vec![once(0, 0, take(None)), once(1, 6, locking(lock))]), 1)
    };
    assert_eq!(tries(Some(10), None), [6.0, 11.0, 16.0]);
    assert_eq!(tries(None, Some(20)), [6.0, 11.0, 16.0, 21.0], "it was written at 1s");
}

#[test]
fn a_stream_is_extended_so_often_then_dies_is_reopened_and_is_stopped() {
    let stream = Stream {
        watch: Some(seconds(35)),
        lives: Span::from_secs(10),
        extend: Some(Extend { workload: WorkloadId(1), every: seconds(6), times: Some(2) }),
        stop: Some(WorkloadId(2)),
        reopen: Some(Span::from_secs(1)),
    };
    let open = Workload { stream: Some(stream), ..once(0, 0, vec![step(GET)]) };
    let model = model(vec![open, called("extend"), called("stop")]);
    // Open at 1s and extended at 8s and 15s, it dies at 25s, and is open again at 27s.
    assert_eq!([0, 1, 2].map(|workload| made(&model, workload)), [vec![0.0, 26.0], vec![7.0, 14.0, 33.0], vec![35.0]]);
    let tally = &tallies(&model, 0)[0];
    assert_eq!((tally.streams, tally.streams_cut_short), (2, 1));
}

#[test]
fn a_refusal_is_laid_to_the_projects_whose_charges_fill_the_window() {
    let command = |project, seconds: &[u64]| {
        let trigger = Trigger::At(seconds.iter().copied().map(at).collect());
        Workload { project: ProjectId(project), owners: Owners::Devices(None), trigger, ..called("command") }
    };
    let mut model = with_flats(1, 1, model(vec![command(0, &[0, 1, 9, 10]), command(1, &[11, 12])]));
    model.people.projects = vec!["a".into(), "b".into()];
    let model = with_limit(Limit { by: vec![Dimension::Device], ..window(3, 10) }, model);
    let outcome = simulate(&model, Options::default(), &mut ()).unwrap();
    assert_eq!(outcome.limits[0].filled_by, [[0.0, 0.0], [2.0 / 3.0, 1.0 / 3.0]], "only the command at 12s is refused");
}
