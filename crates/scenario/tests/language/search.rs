//! Sweeps and plans.

use quotasim_scenario::{Direction, Override, Unit};

use crate::{GAME, SAVE, document};

fn values(axis: &str) -> Vec<String> {
    document(&format!("{GAME}{SAVE}sweep:\n  {axis}\n")).sweep().expect("a valid sweep")[0]
        .values
        .iter()
        .map(Override::value)
        .collect()
}

#[test]
fn ranges_include_both_ends() {
    assert_eq!(values("workloads.save.every: {from: 30s, to: 90s, step: 30s}"), ["30s", "1m", "90s"]);
    assert_eq!(values("workloads.save.chance: {from: 10%, to: 30%, step: 10%}"), ["10%", "20%", "30%"]);
    assert_eq!(
        values("users.concurrent: {from: 10, to: 10000, points: 4, scale: log}"),
        ["10", "100", "1000", "10000"]
    );
    assert_eq!(values("users.concurrent: {from: 8, to: 2, factor: 2}"), ["8", "4", "2"]);
}

#[test]
fn a_sweep_that_is_too_large_or_leads_nowhere_is_refused() {
    for (axis, reason) in [
        ("users.concurrent: {from: 1, to: 1000000, step: 1}", "1000000 points"),
        ("users.concurrent: {from: 1, to: 5, step: 0}", "never reach"),
        ("users.concurent: {from: 1, to: 5, step: 1}", "did you mean `concurrent`?"),
    ] {
        let message = document(&format!("{GAME}{SAVE}sweep:\n  {axis}\n")).sweep().unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_bad_point_is_shown_at_its_value() {
    let document = document(&format!("{GAME}{SAVE}sweep:\n  workloads.save.every: [1s, 0s]\n"));
    let message = document.compile(&document.sweep().unwrap()[0].values[1..]).unwrap_err().to_string();
    assert!(message.contains("game.yaml:8:30") && message.contains("with workloads.save.every=0s"), "{message}");
}

#[test]
fn a_plan_has_its_range_in_base_units() {
    let plan = document(&format!("{GAME}{SAVE}plan: {{minimize: workloads.save.every, between: [1s, 5m]}}"))
        .plan()
        .unwrap()
        .unwrap();
    assert_eq!(
        (plan.direction, plan.unit, plan.low, plan.high, plan.tolerance),
        (Direction::Minimize, Unit::Seconds, 1.0, 300.0, 0.01)
    );
    assert_eq!(plan.probe(10.75).to_string(), "workloads.save.every=10.75s");
}

#[test]
fn a_planned_path_has_the_unit_of_the_field_that_its_value_reaches() {
    let rest = "libraries: {Lapis: {size: $bytes}}
workloads:
  v1.2: {per: user, at: 0s, count: $undeclared, steps: [{call: SetAsync, size: {uniform: [1, 9]}}]}";
    for (path, unit) in [
        ("workloads.v1.2.steps.0.size.uniform.1", Unit::Bytes),
        ("workloads.*.retry.factor", Unit::Number),
        ("limits.server.StandardRead.per_user", Unit::Count),
        ("users.shape.5m", Unit::Count),
        ("libraries.Lapis.size", Unit::Bytes),
        ("vars.bytes", Unit::Bytes),
        ("vars.undeclared", Unit::Count),
    ] {
        let text = format!("{GAME}vars: {{bytes: 5}}\n{rest}\nplan: {{maximize: {path}, between: [1, 100]}}");
        assert_eq!(document(&text).plan().expect(path).expect("a plan").unit, unit, "{path}");
    }
}
