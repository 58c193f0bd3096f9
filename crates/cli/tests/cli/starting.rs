//! The first five minutes: `init`, `limits`, `show`, `schema`, `completions` and `--help`.

use quotasim_scenario::{LIBRARIES, PLATFORMS};

use crate::support::Scratch;

#[test]
fn what_init_writes_passes_as_it_is_and_without_warnings() {
    let platforms =
        PLATFORMS.iter().map(|platform| platform.name).chain(["custom"]).map(|name| format!("--platform {name}"));
    let libraries = LIBRARIES.iter().map(|library| format!("--library {}", library.name));
    for flags in platforms.chain(libraries) {
        let scratch = Scratch::new();
        scratch.run(&format!("init new/mine.yaml {flags}")).exits(0);
        let ran = scratch.run("run new/mine.yaml --json --no-report");
        assert!(ran.status == Some(0) && !ran.stderr.contains("warning"), "{flags}: {}", ran.stderr);
        assert_eq!(ran.json()["passed"], true, "{flags}");
    }
}

#[test]
fn the_sweep_that_init_writes_crosses_the_edge() {
    for platform in ["roblox", "nest-sandbox", "custom"] {
        let scratch = Scratch::new();
        scratch.run(&format!("init --platform {platform}")).exits(0);
        let sweep = scratch.run("sweep scenario.yaml --json --no-report").exits(0).json();
        let points = sweep["points"].as_array().unwrap();
        assert!([true, false].iter().all(|passed| points.iter().any(|point| point["passed"] == *passed)), "{platform}");
    }
}

#[test]
fn init_never_replaces_a_file() {
    let scratch = Scratch::with("mine");
    scratch.run("init scenario.yaml").exits(2).says("already exists");
    assert_eq!(scratch.read("scenario.yaml"), "mine");
}

#[test]
fn init_refuses_what_it_cannot_write() {
    let scratch = Scratch::new();
    scratch.run("init --library ProfileStor").exits(2).says("did you mean `ProfileStore`?");
    scratch.run("init --library ProfileStore --platform nest-sandbox").exits(2).says("written for `roblox`");
    assert!(scratch.files("").is_empty());
}

#[test]
fn limits_are_worked_out_for_the_players_given() {
    let scratch = Scratch::new();
    scratch.run("limits").exits(0).prints("nest-sandbox");
    let table = scratch.run("limits roblox --players 50000 --per-server 20").exits(0).stdout;
    let row = |limit: &str| table.lines().find(|line| line.contains(limit)).unwrap();
    assert!(row("server.StandardWrite").contains("860 in 1m"), "60 + 40 × 20");
    assert!(row("experience.StandardWrite").contains("1,000,300 in 1m"), "300 + 20 × 50,000");
    assert!(row("store.requests").contains("off"));
    scratch.write("own.yaml", crate::support::TWO_BURSTS);
    scratch.run("limits own.yaml").exits(0).prints("15 in 1h");
    scratch.run("limits roblx").exits(2).says("roblox");
}

#[test]
fn a_printed_platform_and_library_work_as_files() {
    let scratch = Scratch::new();
    scratch.run("init --library ProfileStore").exits(0);
    for name in ["roblox", "ProfileStore"] {
        scratch.write(&format!("{name}.yaml"), scratch.run(&format!("show {name}")).exits(0).stdout);
    }
    let workloads = |flags: &str| {
        scratch.run(&format!("run scenario.yaml --json --no-report {flags}")).exits(0).json()["workloads"].take()
    };
    assert_eq!(
        workloads("--set platform=roblox.yaml --set libraries.ProfileStore.use=ProfileStore.yaml"),
        workloads("")
    );
}

#[test]
fn editors_and_shells_get_their_files() {
    let scratch = Scratch::new();
    assert!(scratch.run("schema").exits(0).json()["properties"]["workloads"].is_object());
    scratch.run("completions bash").exits(0).prints("--no-report");
}

#[test]
fn every_command_s_help_has_an_example() {
    let scratch = Scratch::new();
    let help = scratch.run("--help").exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"run"));
    for command in commands.into_iter().filter(|command| !["", "help"].contains(command)) {
        scratch.run(&format!("{command} --help")).exits(0).prints(&format!("  quotasim {command} "));
    }
}

#[test]
fn a_figure_that_a_scenario_changed_is_not_shown_as_the_vendors() {
    let scenario = "platform: roblox\nduration: 1m\nservers: {count: 1}\nlimits: {key: {write: {base: 1MB}}}\n\
        workloads: {save: {per: server, at: 0s, call: SetAsync}}";
    let shown = Scratch::with(scenario).run("limits scenario.yaml").exits(0).stdout;
    let changed: Vec<&str> = shown.lines().filter(|line| line.contains("set here")).collect();
    assert!(matches!(changed[..], [line] if line.contains("key.write")), "{shown}");
}

#[test]
fn show_accepts_the_spellings_that_a_scenario_does() {
    let shown = Scratch::new().command("show").arg("Home Assistant").output().unwrap();
    let library = LIBRARIES.iter().find(|library| library.name == "HomeAssistant").unwrap();
    assert_eq!(String::from_utf8_lossy(&shown.stdout).trim(), library.text.trim());
}
