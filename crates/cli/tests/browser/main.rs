//! The HTML report in headless Chromium, which must be on the `PATH`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const NAME: &str = "<img src=x> 출시일 & </script>";

const SCENARIO: &str = r#"
name: "<img src=x> 출시일 & </script>"
platform: roblox
duration: 10m
users: {concurrent: 60}
servers: {capacity: 30}
workloads:
  "<b>a save with a name so long that it cannot fit on one line of a phone": {per: user, every: 500ms, call: SetAsync}
  불러오기: {per: user, every: 20s, call: GetAsync}
events:
  update: {at: 3m, restart: 100%}
  incident: {at: 3m 10s, outage: 1m}
thresholds: [drop_rate < 1%]
sweep:
  users.concurrent: [1, 30, 60]
  servers.capacity: [1, 10, 30]
"#;

/// Runs a command, and returns its page and how many PNG files it wrote.
fn report(command: &str, folder: &Path) -> (String, usize) {
    fs::write(folder.join("game.yaml"), SCENARIO).expect("the folder is writable");
    let mut quotasim = Command::new(env!("CARGO_BIN_EXE_quotasim"));
    let ran = quotasim.args([command, "game.yaml", "--out", command]).current_dir(folder).output().expect("it starts");
    let page = fs::read_to_string(folder.join(command).join("report.html"));
    let page = page.unwrap_or_else(|_| panic!("no page: {}", String::from_utf8_lossy(&ran.stderr)));
    let files = fs::read_dir(folder.join(command)).expect("the folder exists").flatten();
    (page, files.filter(|file| file.path().extension().is_some_and(|extension| extension == "png")).count())
}

/// What `probe.js` sees of a page. It is put in a frame, because no window can be as narrow as a phone.
fn look(page: &str, width: u32, flags: &[&str], folder: &Path) -> Value {
    let framed = page.replace('&', "&amp;").replace('"', "&quot;");
    let probe = include_str!("probe.js");
    let host = folder.join("host.html");
    let frame = format!("<iframe width={width} height=800 srcdoc=\"{framed}\"></iframe>");
    fs::write(&host, format!("<!doctype html><meta charset=utf-8><script>{probe}</script>{frame}"))
        .expect("it is writable");
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let ran = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"])
        .args(["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.join("profile").display()))
        .args(flags)
        .arg(&host)
        .output()
        .expect("`chromium` is on the PATH");
    let document = String::from_utf8_lossy(&ran.stdout);
    let seen = document.split_once("<body>").and_then(|(_, body)| body.split_once("</body>")).map(|(seen, _)| seen);
    let seen = seen.and_then(|seen| serde_json::from_str(seen).ok());
    seen.unwrap_or_else(|| panic!("the probe saw nothing: {}", String::from_utf8_lossy(&ran.stderr)))
}

#[test]
fn pages_read_well_at_a_desk_on_a_phone_in_the_dark_and_on_paper() {
    let folder = tempfile::tempdir().unwrap();
    let dark = ["--blink-settings=preferredColorScheme=0"];
    for (command, verdict) in [("run", "The cause is the limit server.StandardWrite"), ("sweep", "thresholds")] {
        let (page, pngs) = report(command, folder.path());
        let printed = page.replace("@media print", "@media all").replace("@media screen", "@media print");
        for (view, page, width, flags) in [
            ("desk", &page, 1200, &[][..]),
            ("phone in the dark", &page, 360, &dark),
            ("paper from a dark screen", &printed, 690, &dark),
        ] {
            let seen = look(page, width, flags, folder.path());
            let number = |name: &str| seen[name].as_f64().unwrap();
            let context = format!("{command}, {view}: {seen:#}");
            assert_eq!(seen["title"], NAME, "{context}");
            assert!(seen["verdict"].as_str().unwrap().contains(verdict), "{context}");
            assert!(seen["tip"].as_str().unwrap().contains('%'), "{context}");
            assert!(seen["charts"] == pngs && seen["loads"] == 0, "{context}");
            assert!(seen["problems"].as_array().unwrap().is_empty() && seen["scrolls_sideways"] == false, "{context}");
            assert!(number("smallest_chart_text") >= 8.5, "{context}");
            assert_eq!(number("chart_paper") < 0.5, view == "phone in the dark", "{context}");
            assert!((number("chart_paper") - number("chart_ink")).abs() > 0.7, "{context}");
            if command == "run" {
                assert_responds(&seen["used"]);
            }
        }
    }
}

/// The probe has dragged from the second minute to the fifth, and then used the keyboard.
fn assert_responds(used: &Value) {
    let length = |name: &str| used[name].as_array().expect("a list").len();
    assert_eq!(used["period"], "2m to 5m", "{used:#}");
    let has_label = |label: &str| used["zoomed_labels"].as_array().expect("a list").contains(&label.into());
    assert!(has_label("3m") && has_label("4m") && !has_label("0s") && !has_label("10m"), "{used:#}");
    let [drawn, told] = ["drawn", "told"].map(|name| used[name].as_f64().expect("a number"));
    assert!(told > 1.0 && (drawn - told).abs() < 0.1, "{used:#}");
    assert_eq!(used["first_tip"][0][0], "2m to 2m 2s", "{used:#}");
    assert!(used["first_tip"].as_array().expect("a list").iter().any(|line| line[1] == "0"), "{used:#}");
    assert!(length("first_tip") > 2 && length("isolated_tip") == 2 && used["isolated_areas"] == 1, "{used:#}");
    assert_eq!(used["redrawn_after_reset"], 0);
    assert_eq!(used["copied"], "quotasim advise game.yaml");
}
