//! What the servers that are running at 0s hold. Each expected balance follows from a demand and an allowance.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Share, Span, StartingBudgets, Time, Varying};

use crate::small_models::{GET, at, model, step, window, with_game, with_limit};

/// Ten servers of 20 users, whose budgets start at 15, gain 30 + 5 a user each minute, and save three minutes' worth.
fn game(workloads: Vec<Workload>) -> Model {
    let quota = Quota {
        base: Amount::whole(30),
        per_user: Amount::whole(5),
        start: Some(Amount::whole(15)),
        cap: Cap::Times(Amount::whole(3)),
        ..Quota::default()
    };
    let budget = Limit { algorithm: Algorithm::TokenBucket, by: vec![Dimension::Server], quota, ..window(0, 60) };
    let hosting = Hosting::OnDemand { capacity: 20, fill_time: Span::ZERO };
    with_game(hosting, &[(0, 200)], with_limit(budget, model(workloads)))
}

fn every(owners: Owners, millis: u64) -> Workload {
    let trigger = Trigger::Every { interval: Span::from_millis(millis), first: None };
    Workload::new(&format!("every {millis}ms"), owners, trigger, vec![step(GET)])
}

/// `None` for a full budget.
fn balance(model: &Model, users: u32, age: Option<u64>) -> Option<u64> {
    let balance = StartingBudgets::measure(model).balance(LimitId(0), PlaceId(0), users, age.map(Span::from_secs));
    balance.map(|balance| balance.as_f64().round() as u64)
}

#[test]
fn a_budget_is_spent_exactly_when_timers_ask_for_more_than_the_allowance() {
    // 130 a minute is one for each user every 9,231 ms.
    assert_eq!(balance(&game(vec![every(Owners::Users, 9_200)]), 20, None), Some(0));
    assert_eq!(balance(&game(vec![every(Owners::Users, 9_260)]), 20, None), None);
}

#[test]
fn a_partly_full_server_has_its_own_demand_and_allowance() {
    // 10 n against 30 + 5 n.
    let of_users = game(vec![every(Owners::Users, 6_000)]);
    assert_eq!([6, 7].map(|users| balance(&of_users, users, None)), [None, Some(0)]);
    // 60 against 30 + 5 n.
    let of_server = game(vec![every(Owners::Servers, 1_000)]);
    assert_eq!([5, 6].map(|users| balance(&of_server, users, None)), [Some(0), None]);
}

#[test]
fn random_demand_spends_a_budget_only_if_it_is_above_the_allowance() {
    for name in (0..20).map(|index| format!("random stream {index}")) {
        let held = [0.5, 0.9, 1.5, 4.0].map(|load: f64| {
            let trigger = Trigger::Rate { per_second: load * 130.0 / 60.0 / 20.0 };
            balance(&game(vec![Workload::new(&name, Owners::Users, trigger, vec![step(GET)])]), 20, None)
        });
        assert_eq!(held, [None, None, Some(0), Some(0)], "{name}");
    }
}

#[test]
fn only_what_was_going_before_the_start_has_spent_anything() {
    let heavy = every(Owners::Users, 1_000);
    let with = |trigger| Workload { trigger, count: 1000, ..heavy.clone() };
    for late in [
        Workload { from: at(1), ..heavy.clone() },
        with(Trigger::At(vec![Time::ZERO])),
        with(Trigger::Loop(Some(1000))),
        with(Trigger::InPhase { interval: Span::from_secs(1), phase: at(5) }),
    ] {
        assert_eq!(balance(&game(vec![late]), 20, None), None);
    }
    assert_eq!(balance(&game(vec![Workload { until: at(1), ..heavy }]), 20, None), Some(0));
}

#[test]
fn joins_follow_ups_and_groups_count_as_steady_demand() {
    // 20 joins a minute, each with a follow-up of 3 or of 12 requests.
    for (count, expected) in [(3, None), (12, Some(0))] {
        let follow_ups = vec![FollowUp { on: Ending::Completed, workload: WorkloadId(1) }];
        let join = Workload { follow_ups, ..Workload::new("join", Owners::Users, Trigger::Arrival, vec![step(GET)]) };
        let more = Workload { count, ..Workload::new("more", Owners::Users, Trigger::Called, vec![step(GET)]) };
        let mut model = game(vec![join, more]);
        model.people.users.as_mut().unwrap().session = Some(Varying::Fixed(Span::MINUTE));
        assert_eq!(balance(&model, 20, None), expected);
    }
    // Less than one user of a server's 20, who asks for 3,000 a minute.
    for (share, expected) in [(0.001, None), (0.004, Some(0))] {
        let mut model = game(vec![Workload { groups: vec![GroupId(0)], ..every(Owners::Users, 20) }]);
        let groups = [share, 1.0 - share].map(|share| Group { name: String::new(), share: Share(share) });
        model.people.users.as_mut().unwrap().groups = groups.into();
        assert_eq!(balance(&model, 20, None), expected);
    }
}

#[test]
fn a_guard_leaves_its_reserve_unless_others_spend_it() {
    let mut guarded = every(Owners::Users, 1_000);
    guarded.steps[0].budget = Some(Budget { reserve: 25, otherwise: Otherwise::Skip });
    assert_eq!(balance(&game(vec![guarded.clone(), every(Owners::Users, 15_000)]), 20, None), Some(25));
    assert_eq!(balance(&game(vec![guarded, every(Owners::Users, 5_000)]), 20, None), Some(0));
}

#[test]
fn a_server_takes_only_its_share_of_a_pacer_that_all_servers_use() {
    for (per_minute, expected) in [(1000, None), (5000, Some(0))] {
        let mut paced = every(Owners::Users, 1_000);
        paced.steps[0].pace = Some(LimitId(1));
        let mut model = game(vec![paced]);
        let quota = Quota { base: Amount::whole(per_minute), cap: Cap::At(Amount::ONE), ..Quota::default() };
        let pacer = Limit { algorithm: Algorithm::TokenBucket, when_full: WhenFull::Pace, quota, ..window(0, 60) };
        model.service.limits.push(pacer);
        assert_eq!(balance(&model, 20, None), expected);
    }
}

#[test]
fn a_round_holds_its_start_and_what_it_has_not_spent_since() {
    let rounds = |millis| {
        let mut model = game(vec![every(Owners::Users, millis)]);
        model.people.places[0].lifetime = Some(Varying::Fixed(Span::from_secs(600)));
        model
    };
    // A user's timer fires 29 times within a round, which comes to 58 a minute against 130.
    let light = rounds(20_000);
    assert_eq!([0, 60, 300, 599].map(|age| balance(&light, 20, Some(age))), [15, 15 + 72, 15 + 5 * 72, 390].map(Some));
    assert_eq!(balance(&rounds(1_000), 20, Some(60)), Some(0));
}

#[test]
fn a_fixed_fleet_has_no_past() {
    let mut model = game(vec![every(Owners::Users, 1_000)]);
    model.people.places[0].hosting = Hosting::Fleet(10);
    assert_eq!(balance(&model, 20, None), None);
}
