//! What people and integrations do in a home.

use super::case::{Case, nest};

const HEAT: &str = "call: ThermostatTemperatureSetpoint.SetHeat";

fn home(devices: &str, rest: &str) -> Case {
    nest(&format!("duration: 1h\nhomes: {{house: {{count: 1, users: 1, devices: {{{devices}}}}}}}\n{rest}"))
}

#[test]
fn a_refusal_at_the_device_is_laid_to_those_who_filled_its_window() {
    let workloads = format!(
        "projects: {{loud: {{}}, quiet: {{}}}}\nworkloads:\n  \
         flood: {{project: loud, per: thermostat, at: 0s, count: 4, {HEAT}}}\n  \
         nudge: {{project: quiet, per: thermostat, at: [1s, 2s], {HEAT}}}"
    );
    let result = home("thermostat: 1", &workloads).run();
    result.is("projects.quiet.dropped", 1).is("projects.loud.dropped", 0).is("device_types.thermostat.requests", 6);
    result.is("limits.device.thermostat_minute.drops.filled_by.quiet.loud", 4.0 / 5.0);
}

#[test]
fn each_user_has_their_own_command_limit_but_all_share_the_device() {
    let tap = "workloads: {tap: {per: user, at: 0s, each: camera, count: 6, call: CameraEventImage.GenerateImage}}";
    home("camera: 1", tap).set("homes.house.users=5").run().is("ok", 25).is("limits.command.each.dropped", 5);
    let turn = format!("workloads: {{turn: {{per: user, at: 0s, any: thermostat, count: 3, {HEAT}}}}}");
    home("thermostat: 1", &turn).set("homes.house.users=3").run().is("limits.device.thermostat_minute.dropped", 4);
}

#[test]
fn workloads_and_projects_may_reach_only_some_homes() {
    let case = home("camera: 1", "projects: {app: {}}\nworkloads: {list: {per: home, at: 0s, call: devices.list}}");
    let case = case.set("homes.flat={count: 4, users: 3, devices: {camera: 1}}").set("homes.house.users=3");
    let (all, account) = (case.run(), "accounts.default");
    all.is("ok", 5).is(&format!("{account}.users.left"), 10).is(&format!("{account}.structures.left"), 0);
    case.set("workloads.list.only=flat").run().is("ok", 4);
    case.set("homes.flat.count=40").set("projects.app.homes=[house]").run().is("ok", 1);
}

#[test]
fn a_turn_of_the_dial_is_lost_merged_or_waited_out() {
    let dial =
        home("thermostat: 1", &format!("workloads: {{dial: {{per: thermostat, at: 0s, count: 8, gap: 1s, {HEAT}}}}}"));
    dial.run().is("lost", 3);
    // Sent at 0s, 5s and 10s.
    dial.set("workloads.dial.merge={gaps: [5s]}").set("workloads.dial.gap=900ms").run().is("ok", 3).is("merged", 5);
    // No refusal says when the minute ends, so each of the last three waits a whole one.
    let patient = dial.set("workloads.dial.retry={attempts: 2, until_room: true}").run();
    patient.is("lost", 0).is("requests", 8 + 3).is("max", 60);
}

fn using(library: &str, devices: &str) -> Case {
    home(devices, &format!("libraries: {{app: {{use: {library}}}}}"))
}

fn at_ten_minutes(case: &Case, workload: &str) -> Case {
    case.set(&format!("workloads.app/{workload}={{rate: null, at: 10m}}"))
}

#[test]
fn integrations_send_a_turn_of_the_dial_each_in_its_own_way() {
    // Ten clicks in 4.5 s. Home Assistant sends at 0, 3 and 13 s, and Scrypted at 0 and 12 s.
    for (library, sent, lost) in
        [("HomeAssistant", 3, 0), ("Scrypted", 2, 0), ("Homebridge", 10, 5), ("openHAB", 10, 5)]
    {
        let result = at_ten_minutes(&using(library, "thermostat: 1").set("libraries.app.clicks=10"), "setpoint").run();
        result.is("workloads.app/setpoint.requests", sent).is("workloads.app/setpoint.lost", lost);
    }
}

#[test]
fn a_long_view_lasts_only_where_it_is_extended() {
    let view = |library| at_ten_minutes(&using(library, "camera: 1").set("libraries.app.watch=20m"), "view");
    view("HomeAssistant")
        .run()
        .is("streams_cut_short", 0)
        .is("workloads.app/extend.ok", 4)
        .is("workloads.app/stop.ok", 1);
    view("Homebridge").run().is("streams", 1).is("streams_cut_short", 1);
}

#[test]
fn home_assistant_retries_a_refused_extension_too_late() {
    let view = at_ten_minutes(&using("HomeAssistant", "camera: 1").set("libraries.app.watch=20m"), "view");
    let result = view.set("events.down={at: 869s, outage: 2s}").run();
    result.is("workloads.app/extend.max", 90).is("streams_cut_short", 1);
}

#[test]
fn go2rtc_dials_again_whenever_a_stream_expires() {
    let case = using("go2rtc", "camera: 1");
    case.run().is("streams", 12).is("streams_cut_short", 11);
    case.set("libraries.app.extended=true").run().is("streams", 7).is("workloads.app/extend.ok", 7);
    // Nine attempts take 6 minutes, and the next round begins a second later.
    case.set("events.down={at: 0s, outage: 380s}").run().is("workloads.app/dial.max", 360 + 1 + 30);
}

#[test]
fn camera_events_cost_an_image_each() {
    for library in ["HomeAssistant", "Homebridge", "openHAB"] {
        let case = using(library, "camera: 1").set("duration=500h").set("libraries.app.images=50%");
        case.run().near("workloads.app/image.requests", 500, 15);
    }
}

#[test]
fn a_turn_of_the_dial_makes_one_refresh_in_openhab() {
    at_ten_minutes(&using("openHAB", "thermostat: 1"), "setpoint").run().is("workloads.app/refresh.requests", 1);
}

#[test]
fn an_rtsp_stream_is_extended_for_ever_in_home_assistant_and_while_it_is_watched_in_scrypted() {
    let rtsp = |library| using(library, "camera: 1").set("libraries.app.rtsp=true").set("libraries.app.webrtc=false");
    rtsp("HomeAssistant").run().is("streams", 1).is("workloads.app/rtsp_extend.ok", 3600 / 270);
    at_ten_minutes(&rtsp("Scrypted").set("libraries.app.watch=20m"), "rtsp_view")
        .run()
        .is("workloads.app/rtsp_extend.ok", 1200 / 210);
}

#[test]
fn scrypted_hammers_until_every_camera_streams() {
    // Two of twelve are refused, and try every 5 s until the minute ends.
    let result = using("Scrypted", "camera: 12")
        .set("libraries.app={use: Scrypted, prebuffer: true, views: 0/h}")
        .set("duration=3m")
        .run();
    result.is("streams", 12).is("limits.api.execute_command.dropped", 2 * 12).is("workloads.app/sync.ok", 1);
}

#[test]
fn openhab_polls_all_devices_together() {
    using("openHAB", "camera: 9, display: 4").run().is("limits.api.devices_get.dropped", 12 * (13 - 10));
}

#[test]
fn a_battery_doorbell_cannot_extend_a_stream() {
    let extend = "workloads: {extend: {per: battery_doorbell, at: 0s, call: CameraLiveStream.ExtendWebRtcStream}}";
    home("battery_doorbell: 1", extend).is_refused(&["battery_doorbell", "ExtendWebRtcStream"]);
}
