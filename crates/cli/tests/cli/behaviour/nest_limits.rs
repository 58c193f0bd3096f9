//! Nest's three levels, its account caps and its assumptions.

use super::case::{Case, nest, on};

const HEAT: &str = "ThermostatTemperatureSetpoint.SetHeat";
const OPEN: &str = "CameraLiveStream.GenerateWebRtcStream";

fn house(devices: &str, workloads: &[String]) -> Case {
    let workloads = workloads.join(", ");
    nest(&format!(
        "duration: 3m\nhomes: {{house: {{count: 1, users: 1, devices: {{{devices}}}}}}}\nworkloads: {{{workloads}}}"
    ))
}

fn five_commands_to_each_of(thermostats: u32) -> Case {
    let workload = format!("heat: {{per: thermostat, at: [0s, 10s, 20s, 30s, 40s], call: {HEAT}}}");
    house(&format!("thermostat: {thermostats}"), &[workload]).set("homes.house.count=2")
}

#[test]
fn googles_first_example_two_users_with_two_devices_send_twenty_commands() {
    five_commands_to_each_of(2).run().is("ok", 20).is("dropped", 0);
}

#[test]
fn googles_second_example_a_third_device_does_not_raise_a_users_ten() {
    five_commands_to_each_of(3)
        .run()
        .is("ok", 20)
        .is("errors.RESOURCE_EXHAUSTED", 10)
        .is("limits.api.execute_command.dropped", 10);
}

fn two_projects(first: &str, second: &str) -> Case {
    let workload = |name, at| format!("{name}: {{project: {name}, per: thermostat, at: {at}, call: {HEAT}}}");
    house("thermostat: 1", &[workload("first", first), workload("second", second)])
        .set("projects={first: {}, second: {}}")
}

#[test]
fn googles_third_example_projects_share_the_minute_that_a_devices_first_command_opens() {
    let result = two_projects("[20s, 21s, 22s, 23s, 79s, 80s]", "[40s, 41s, 70s, 81s]").run();
    result
        .is("workloads.first.dropped", 1)
        .is("workloads.second.dropped", 2)
        .is("limits.device.thermostat_minute.dropped", 3);
}

#[test]
fn a_device_has_a_hundred_commands_an_hour_and_a_display_has_no_limit() {
    for (device, call, ok) in
        [("thermostat", HEAT, 100), ("camera", OPEN, 100), ("doorbell", OPEN, 100), ("display", OPEN, 180)]
    {
        let command = format!("command: {{per: {device}, every: 20s, phase: 0s, call: {call}}}");
        let read = format!("read: {{per: {device}, every: 20s, phase: 0s, call: devices.get}}");
        let result = house(&format!("{device}: 1"), &[command, read]).set("duration=1h").run();
        result.is("workloads.command.ok", ok).is("workloads.read.ok", 180);
    }
}

#[test]
fn each_read_has_its_own_allowance() {
    for (call, allowance) in [
        ("devices.get", 10),
        ("devices.list", 5),
        ("structures.get", 5),
        ("structures.list", 5),
        ("structures.rooms.get", 5),
        ("structures.rooms.list", 5),
    ] {
        house("camera: 1", &[format!("read: {{per: camera, at: 0s, count: 12, call: {call}}}")])
            .run()
            .is("ok", allowance);
    }
}

fn dial_then_mode() -> Case {
    let dial = format!("dial: {{per: thermostat, every: 500ms, phase: 1s, until: 6s, call: {HEAT}}}");
    house("thermostat: 1", &[dial, "mode: {per: thermostat, at: 15s, call: ThermostatMode.SetMode}".into()])
}

/// potmat/homebridge-google-nest-sdm, issue 7.
#[test]
fn public_report_a_stepped_setpoint_meets_the_command_level_and_then_the_api_level() {
    let result = dial_then_mode().run();
    result.is("workloads.dial.dropped", 5).is("limits.command.each.dropped", 5);
    result.is("workloads.mode.dropped", 1).is("limits.api.execute_command.dropped", 1);
}

/// AlexxIT/go2rtc, pull request 2493.
#[test]
fn public_report_a_restart_with_twelve_cameras_meets_the_api_level() {
    let restart = format!("dial: {{per: home, at: 0s, each: camera, call: {OPEN}}}");
    house("camera: 12, thermostat: 2", &[restart])
        .run()
        .is("ok", 10)
        .is("dropped", 2)
        .is("limits.api.execute_command.dropped", 2);
}

/// home-assistant/core, issue 106745.
#[test]
fn public_report_a_dashboard_reloaded_twice_meets_the_api_level() {
    let stop = "stop: {per: home, at: [15s, 30s], each: camera, call: CameraLiveStream.StopWebRtcStream}".into();
    let open = format!("open: {{per: home, at: [0s, 16s, 31s], each: camera, call: {OPEN}}}");
    house("camera: 3", &[stop, open]).run().is("dropped", 15 - 10).is("limits.api.execute_command.dropped", 5);
}

#[test]
fn refused_calls_may_be_assumed_free() {
    let result = dial_then_mode().set("assume.refused_calls=free").run();
    result.is("limits.api.execute_command.dropped", 0).is("limits.device.thermostat_minute.dropped", 1);
}

#[test]
fn commands_may_be_assumed_to_share_a_counter() {
    let workload = |name, call| format!("{name}: {{per: camera, at: 0s, count: 4, call: {call}}}");
    let case = house("camera: 1", &[workload("open", OPEN), workload("image", "CameraEventImage.GenerateImage")]);
    case.run().is("ok", 8);
    case.set("assume.command_counter=shared").run().is("ok", 5);
}

#[test]
fn the_kind_of_window_is_an_assumption() {
    // One list at 30s, four at 55s, five at 70s and five at 91s, against five a minute.
    let list = |name, at, count| format!("{name}: {{per: home, at: {at}, count: {count}, call: devices.list}}");
    let case =
        house("camera: 1", &[list("a", "30s", 1), list("b", "55s", 4), list("c", "70s", 5), list("d", "91s", 5)]);
    for (windows, third, fourth) in [("anchored", 0, 5), ("sliding", 0, 1), ("fixed", 5, 0), ("bucket", 2, 2)] {
        case.set(&format!("assume.windows={windows}")).run().is("workloads.c.ok", third).is("workloads.d.ok", fourth);
    }
}

#[test]
fn one_pacer_keeps_all_of_a_users_commands_under_the_api_level() {
    let workload = |name, call| format!("{name}: {{per: thermostat, at: 0s, count: 2, call: {call}, pace: own}}");
    let case =
        house("thermostat: 4", &[workload("heat", HEAT), workload("fan", "Fan.SetTimer")]).set("homes.house.count=3");
    case.set("pacers.own={rate: 8/min, burst: 1, by: [project, user]}").run().is("ok", 48).is("max", 15.0 * 7.5);
}

fn fleet(platform: &str, homes: u32, users: u32) -> Case {
    on(
        platform,
        &format!(
            "
            duration: 1m
            homes: {{house: {{count: {homes}, users: {users}, devices: {{camera: 1}}}}}}
            projects: {{main: {{}}}}
            workloads:
              sync: {{project: main, per: user, at: 0s, call: structures.list}}
            "
        ),
    )
}

#[test]
fn a_sandbox_account_is_held_to_its_caps() {
    let full = fleet("nest-sandbox", 5, 5).set("projects={main: {}, second: {}, third: {}}");
    full.run().is("ok", 25);
    full.set("projects.fourth={}").is_refused(&["3 projects", "4"]);
    full.set("projects.fourth={account: another}").run().is("ok", 25);
    fleet("nest-sandbox", 7, 1).is_refused(&["5 structures", "7"]);
    fleet("nest-sandbox", 2, 8).is_refused(&["5 users", "8"]);
}

#[test]
fn a_commercial_project_has_no_caps() {
    fleet("nest-commercial", 20_000, 6).run().is("ok", 120_000);
}

#[test]
fn a_command_that_a_device_lacks_is_refused() {
    house("camera: 1", &[format!("heat: {{per: camera, at: 0s, call: {HEAT}}}")]).is_refused(&["camera", "SetHeat"]);
}
