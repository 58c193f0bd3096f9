//! Bugs that the engine has had, and that the comparison with the reference could not show or would seldom meet.

use std::sync::Arc;

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Cause, Options, Share, Span, Time, Varying, simulate};

use crate::random::Listed;
use crate::record::trace;
use crate::small_models::*;

#[test]
fn a_rate_with_an_end_holds_while_users_come_and_go() {
    let rare = Workload::new("rare", Owners::Users, Trigger::Rate { per_second: 0.001 }, vec![step(GET)]);
    let mut model = model(vec![Workload { until: at(50), ..rare }]);
    let session = Some(Varying::Exponential(Span::from_secs(5)));
    model.people.users = Some(Users { shape: vec![(Time::ZERO, Amount::whole(20))], session, ..Users::default() });
    // 20 users for 50 s make one action a run, so 400 runs make 400, give or take 20.
    let actions: u64 = (0..400).map(|seed| tallies(&model, seed)[0].actions).sum();
    assert!((320..480).contains(&actions), "{actions}");
}

#[test]
fn an_action_ends_at_its_last_answer_if_no_later_step_is_taken() {
    let first = Step { wait: Some(Varying::Fixed(Span::from_secs(10))), ..step(GET) };
    let workload = once(0, 0, vec![first, Step { chance: Share::NONE, ..step(GET) }]);
    let tally = &tallies(&model(vec![Workload { deadline: Some(Span::from_secs(5)), ..workload }]), 0)[0];
    assert_eq!((tally.completed, tally.durations.max()), (1, Some(Span::from_secs(1))));
}

#[test]
fn a_save_after_the_release_leaves_the_key_free() {
    let turns = [(0, take(None)), (0, locking(Lock::Release)), (0, locking(Lock::Keep)), (1, take(None))];
    let workloads = (0..).zip(turns).map(|(turn, (client, steps))| once(client, 5 * turn, steps));
    let load = &tallies(&model(workloads.collect()), 0)[3];
    assert_eq!((load.completed, load.lock_waits), (1, 0));
}

#[test]
fn a_release_leaves_alone_a_lock_that_was_stolen_between_its_legs() {
    let (steal, release) = (once(1, 10, take(Some(Span::ZERO))), once(0, 10, locking(Lock::Release)));
    let tallies = tallies(&model(vec![once(0, 0, take(None)), steal, release, once(2, 20, take(None))]), 0);
    assert_eq!((tallies[1].locks_stolen, tallies[3].lock_waits), (1, 1));
}

#[test]
fn time_moves_when_a_stream_that_is_not_wanted_is_stopped_by_opening_another() {
    let watch = Some(Varying::Fixed(Span::ZERO));
    let stream = Stream { watch, lives: Span::MINUTE, extend: None, stop: Some(WorkloadId(0)), reopen: None };
    let mut model = model(vec![Workload { stream: Some(stream), ..once(0, 59, vec![step(GET)]) }]);
    model.service.calls[GET.index()].legs[0].latency = Varying::Fixed(Span::ZERO);
    let outcome = trace(&model, Options::default(), 1000, |_| {}).unwrap();
    assert_eq!(outcome.cells[0].tally.streams, 60, "one a frame, in the run's last second");
}

#[test]
fn a_waiter_is_not_held_for_ever_by_a_strict_queue_in_which_it_has_no_place() {
    let one_every = |seconds, queue| Limit { when_full: WhenFull::Wait(QueueId(queue)), ..window(1, seconds) };
    // The first two use up limits 0 and 1, and the third heads the strict queue until 20s.
    // The last waits for limit 0 in the other queue until 5s, and then meets limit 2, of the strict one.
    let paid: [&[u16]; 4] = [&[0], &[1], &[1], &[0, 2]];
    let mut model = model((0..4).map(|call| once(0, 0, vec![step(CallId(call))])).collect());
    model.service.limits = vec![one_every(5, 0), one_every(20, 1), one_every(1, 1)];
    model.service.queues = [false, true].map(|strict| Queue { name: strict.to_string(), length: 5, strict }).into();
    let calls = paid.map(|limits| {
        let mut call = model.service.calls[GET.index()].clone();
        call.legs[0].levels = vec![limits.iter().map(|limit| Charge { limit: LimitId(*limit), cost: 1 }).collect()];
        call
    });
    model.service.calls = calls.into();
    assert_eq!(tallies(&model, 0)[3].durations.max(), Some(Span::from_secs(5 + 1)));
}

#[test]
fn a_firing_that_comes_after_what_it_waits_for_was_lost_is_skipped() {
    let late = Workload { after: Some(WorkloadId(0)), ..once(0, 30, vec![step(GET)]) };
    let tally = &tallies(&with_outage(0, 5, model(vec![once(0, 0, vec![step(GET)]), late])), 0)[1];
    assert_eq!((tally.actions, tally.skipped), (1, 1));
}

#[test]
fn what_a_home_set_off_before_the_run_is_done_for_all_of_its_devices() {
    let setup = Workload::new("setup", Owners::Homes, Trigger::Arrival, vec![step(GET)]);
    let poll = Workload::new("poll", Owners::Devices(None), Trigger::At(vec![at(1)]), vec![step(GET)]);
    let model = model(vec![
        Workload { fan_out: Some(FanOut::Each(Owners::Devices(None))), ..setup },
        Workload { after: Some(WorkloadId(0)), ..poll },
    ]);
    assert_eq!(tallies(&with_flats(2, 3, model), 0)[1].completed, 2 * 3);
}

#[test]
fn a_client_does_not_get_the_quota_of_the_first_place() {
    let place_quotas = vec![(PlaceId(0), Quota { base: Amount::whole(5), ..Quota::default() })];
    let limit = Limit { by: vec![Dimension::Server], place_quotas, ..window(2, 60) };
    let model = with_limit(limit, model(vec![Workload { count: 10, ..once(0, 0, vec![step(GET)]) }]));
    assert_eq!(tallies(&with_game(Hosting::Fleet(1), &[(0, 1)], model), 0)[0].ok, 2);
}

#[test]
fn a_new_server_hands_its_first_firing_to_the_user_who_opened_it() {
    for trigger in [Trigger::Arrival, Trigger::Loop(Some(1))] {
        let greet = Workload::new("greet", Owners::Servers, trigger, vec![step(GET)]);
        let model = model(vec![Workload { fan_out: Some(FanOut::Each(Owners::Users)), ..greet }]);
        let private = Hosting::OnDemand { capacity: 1, fill_time: Span::ZERO };
        assert_eq!(made(&with_game(private, &[(0, 0), (30, 3)], model), 0), [10.0, 20.0, 30.0]);
    }
}

#[test]
fn a_user_who_has_joined_its_server_again_is_not_its_own_peer() {
    let gift = Step { key: Template(vec![Piece::Variable(Variable::Peer)]), ..step(GET) };
    let gifts = Workload::new("gifts", Owners::Users, Trigger::At(vec![at(0)]), vec![gift]);
    let gifts = Workload { count: 20, delay: Some(Varying::Fixed(Span::from_secs(30))), ..gifts };
    let mut model = with_game(Hosting::Fleet(1), &[(0, 2)], model(vec![gifts]));
    let place = &mut model.people.places[0];
    (place.stay, place.next) = (Some(Varying::Fixed(Span::from_secs(10))), vec![(PlaceId(0), Share::ALL)]);
    let mut gifts = Vec::new();
    trace(&model, Options::default(), 1000, |request| {
        gifts.push(format!("{} to {}", request.user.unwrap(), request.key))
    });
    assert_eq!(gifts, [["1 to 2"; 20], ["2 to 1"; 20]].concat());
}

#[test]
fn the_labels_of_a_log_keep_their_servers_when_another_server_restarts() {
    let rows = (0..3).map(|label| Row { at: at(20), server: Some(label), ..Row::default() });
    let replay = Replay { log: Arc::new(Listed(rows.collect())), users: 0, clients: 0, devices: vec![], speed: 1.0 };
    let log = Workload::new("replay", Owners::Rows, Trigger::Replay(replay), vec![step(GET)]);
    // The first place's one server restarts, and server 4 replaces it. The second place has servers 2 and 3.
    let mut model = with_game(Hosting::Fleet(1), &[(0, 0)], model(vec![log]));
    model.people.places.push(Place {
        hosting: Hosting::Fleet(2),
        share: Share::NONE,
        ..model.people.places[0].clone()
    });
    let kind = IncidentKind::Restart(Restart { share: Share::ALL, places: vec![PlaceId(0)], ..Restart::default() });
    model.incidents.push(Incident { name: "update".into(), at: at(10), kind });
    let mut servers = Vec::new();
    trace(&model, Options::default(), 1000, |request| servers.extend(request.server));
    assert_eq!(servers, [4, 2, 3]);
}

/// One camera in a flat of two users, for which `command` is handed on from each of them.
fn with_two_users_and_a_camera(command: Workload, others: Vec<Workload>) -> Model {
    let fan_out = Some(FanOut::Each(Owners::Devices(None)));
    let command = Workload { owners: Owners::Users, fan_out, ..command };
    let mut model = with_flats(1, 1, model([vec![command], others].concat()));
    model.people.homes[0].users = 2;
    model
}

#[test]
fn each_user_of_a_home_waits_for_the_same_device() {
    let setup = Workload { owners: Owners::Devices(None), ..once(0, 10, vec![step(GET)]) };
    let command = Workload { after: Some(WorkloadId(1)), ..once(0, 0, vec![step(GET)]) };
    assert_eq!(made(&with_two_users_and_a_camera(command, vec![setup]), 0), [11.0, 11.0]);
}

#[test]
fn the_commands_of_a_homes_second_user_are_merged_too() {
    let (merge, delay) = (Some(Merge::default()), Some(Varying::Fixed(Span::from_secs(5))));
    let dial = Workload { trigger: Trigger::At([0, 1, 2].map(at).into()), merge, delay, ..once(0, 0, vec![step(GET)]) };
    assert_eq!(made(&with_two_users_and_a_camera(dial, Vec::new()), 0), [5.0]);
}

/// The actions of a firing at 0s that waits for the last of these workloads, and those of them that were skipped.
fn actions_and_skipped(mut model: Model) -> (u64, u64) {
    let (awaited, last) = (model.workloads.len() - 1, model.workloads.last().unwrap());
    let after = Some(WorkloadId::from_index(awaited));
    model.workloads.push(Workload { owners: last.owners, after, name: "waits".into(), ..once(0, 0, vec![step(GET)]) });
    let tally = &tallies(&model, 0)[awaited + 1];
    (tally.actions, tally.skipped)
}

#[test]
fn an_action_that_is_put_off_past_the_end_is_not_taken_for_lost() {
    let late = Workload { delay: Some(Varying::Fixed(Span::from_secs(90))), ..once(0, 0, vec![step(GET)]) };
    assert_eq!(actions_and_skipped(model(vec![late])), (0, 0));
}

#[test]
fn a_timer_that_is_held_back_is_not_taken_for_lost() {
    let trigger = Trigger::InPhase { interval: Span::from_secs(10), phase: Time::ZERO };
    let save = Workload { trigger, after: Some(WorkloadId(0)), ..once(0, 0, vec![step(GET)]) };
    assert_eq!(actions_and_skipped(model(vec![once(0, 15, vec![step(GET)]), save])), (1, 0));
}

#[test]
fn an_action_past_its_deadline_is_lost_to_those_who_wait_while_its_request_runs_on() {
    let mut model = model(vec![Workload { deadline: Some(Span::from_secs(5)), ..once(0, 0, vec![step(GET)]) }]);
    model.service.calls[GET.index()].legs[0].latency = Varying::Fixed(Span::from_secs(90));
    assert_eq!(actions_and_skipped(model), (1, 1));
}

#[test]
fn what_waits_at_a_gone_servers_pacer_or_guard_ends_with_the_server() {
    let budget = Some(Budget { reserve: 0, otherwise: Otherwise::Wait });
    let paced = (WhenFull::Pace, Step { pace: Some(LimitId(0)), ..step(UPDATE) });
    for (when_full, step) in [paced, (WhenFull::Wait(QueueId(0)), Step { budget, ..step(GET) })] {
        let never =
            Limit { algorithm: Algorithm::TokenBucket, by: vec![Dimension::Server], when_full, ..window(0, 60) };
        let stuck = Workload { owners: Owners::Servers, ..once(0, 0, vec![step]) };
        let mut model = with_game(Hosting::Fleet(1), &[(0, 0)], with_limit(never, model(vec![stuck])));
        model.service.queues = vec![Queue { name: "main".into(), length: 1, strict: false }];
        model.service.calls[GET.index()].legs[0].levels.retain(|_| when_full != WhenFull::Pace);
        let kind = IncidentKind::Restart(Restart { share: Share::ALL, ..Restart::default() });
        model.incidents.push(Incident { name: "update".into(), at: at(10), kind });
        // The counts at the end show it as lost either way. Only if it has really ended is what waits for it skipped.
        assert_eq!(actions_and_skipped(model), (1, 1), "{when_full:?}");
    }
}

#[test]
fn streams_that_died_and_could_not_be_opened_again_are_no_backlog() {
    const AT_ONCE: u32 = 1000;
    // Their sum is more than the 2 million that may wait.
    const ROUNDS: u64 = 2010;
    let (lives, interval) = (Span::from_secs(1), Span::from_secs(2));
    let stream = Some(Stream { watch: None, lives, extend: None, stop: None, reopen: Some(Span::ZERO) });
    let trigger = Trigger::InPhase { interval, phase: Time::ZERO };
    let open = Workload { trigger, count: AT_ONCE, stream, ..once(0, 0, vec![step(GET)]) };
    // A round's openings fill the window, so each reopening is refused.
    let limit = Limit { algorithm: Algorithm::FixedWindow, ..window(AT_ONCE.into(), 2) };
    let mut model = Model { duration: Span::from_secs(2 * ROUNDS), ..with_limit(limit, model(vec![open])) };
    model.service.calls[GET.index()].legs[0].latency = Varying::Fixed(Span::ZERO);
    let tally = &tallies(&model, 0)[0];
    assert_eq!([tally.streams_cut_short, tally.lost], [ROUNDS * u64::from(AT_ONCE); 2]);
}

#[test]
fn a_partial_outage_strikes_its_share_of_the_tries_that_find_a_lock_held() {
    let tries = Workload { count: 1000, ..once(1, 10, take(None)) };
    let mut model = model(vec![once(0, 0, take(None)), tries]);
    let kind = IncidentKind::Outage { length: Span::MINUTE, share: Share(0.5), calls: Vec::new() };
    model.incidents.push(Incident { name: "outage".into(), at: at(5), kind });
    // Half of 1,000, give or take 16.
    let failed = tallies(&model, 0)[1].failed;
    assert!((430..570).contains(&failed), "{failed}");
}

#[test]
fn recording_a_series_does_not_change_when_a_full_bucket_is_forgotten() {
    // As users leave, a bucket that is remembered keeps a balance above its cap, and one that was forgotten does not.
    let quota = Quota { per_user: Amount::ONE, ..Quota::default() };
    let by = vec![Dimension::Client, Dimension::Key];
    let limit = Limit { algorithm: Algorithm::TokenBucket, by, quota, ..window(0, 1) };
    let visit = |name, phase, count| {
        let step = Step { key: Template(vec![Piece::Variable(Variable::Action)]), count, ..step(GET) };
        let trigger = Trigger::InPhase { interval: Span::from_millis(10), phase };
        Workload::new(name, Owners::Clients(ClientGroupId(0)), trigger, vec![step])
    };
    let model = with_limit(limit, model(vec![visit("first", at(0), 1), visit("again", at(10), 12)]));
    let model = with_game(Hosting::Fleet(1), &[(0, 12), (60, 0)], model);
    let dropped =
        |series| simulate(&model, Options { series, ..Options::default() }, &mut ()).unwrap().limits[0].dropped;
    assert_eq!(dropped(true), dropped(false));
}

#[test]
fn a_request_that_stops_at_its_pacer_is_lost_to_the_pacer_whatever_its_siblings_wait_for() {
    // The first part fails in the outage and waits until 12 s. The user leaves at 5 s, and the second part's turn comes at 20 s.
    let retry = Retry {
        attempts: Some(2),
        backoff: Backoff::Listed(vec![Span::from_secs(10)]),
        stop_on: Some(Stop::Leave),
        ..Retry::default()
    };
    let both = Step { count: 2, pace: Some(LimitId(0)), retry, ..step(GET) };
    let mut model = model(vec![Workload::new("both", Owners::Users, Trigger::At(vec![at(1)]), vec![both])]);
    model.service.limits = vec![Limit { when_full: WhenFull::Pace, ..window(1, 19) }];
    let model = with_game(Hosting::Fleet(1), &[(5, 1), (6, 0)], with_outage(0, 5, model));
    assert_eq!(tallies(&model, 0)[0].harm(Cause::Limit(LimitId(0))).lost.attempts, 1);
}
