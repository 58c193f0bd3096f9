//! Built-in platforms, their assumptions, and platform files.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use quotasim_engine::Amount;
use quotasim_scenario::game::{GameSetup, LoadedGame, ScriptRules};
use quotasim_scenario::{Diagnostic, Document, Files, MemoryFiles, Override, PLATFORMS, Platform, Scenario};

use crate::{GAME, SAVE, compile, game, limit, refusal};

const HOME: &str = "platform: nest-sandbox\nduration: 1m\nhomes: {family: {count: 5, users: 3, devices: {camera: 1}}}\n\
                    workloads: {look: {per: camera, at: 0s, call: CameraLiveStream.ExtendRtspStream}}\n";

fn levels(scenario: &Scenario, call: &str) -> Vec<Vec<String>> {
    let service = &scenario.model.service;
    let levels = &service.calls.iter().find(|known| known.name == call).expect(call).legs[0].levels;
    levels
        .iter()
        .map(|level| level.iter().map(|charge| service.limits[charge.limit.index()].path()).collect())
        .collect()
}

/// Holds one scenario with a game, and notes the rules that its scripts would get.
#[derive(Debug, Default)]
struct GameFiles(OnceLock<ScriptRules>);

impl Files for GameFiles {
    fn open(&self, _: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(io::Cursor::new(format!("{GAME}game: {{project: save.luau}}\n"))))
    }

    fn load_game(&self, setup: &GameSetup) -> Result<LoadedGame, Diagnostic> {
        self.0.get_or_init(|| setup.rules.clone());
        Err(Diagnostic::new("no scripts are run here"))
    }
}

fn script_rules(flags: &[&str]) -> ScriptRules {
    let files = Arc::new(GameFiles::default());
    let overrides: Vec<Override> = flags.iter().map(|flag| flag.parse().expect("an override")).collect();
    let compiled =
        Document::read("game.yaml".as_ref(), files.clone()).and_then(|document| document.compile(&overrides));
    files.0.get().cloned().unwrap_or_else(|| panic!("{flags:?}: {:?}", compiled.err()))
}

#[test]
fn every_choice_of_every_assumption_changes_the_model_or_the_rules_for_scripts() {
    for platform in PLATFORMS {
        let text = if platform.name.starts_with("nest") { HOME.to_owned() } else { format!("{GAME}{SAVE}") };
        let named = format!("platform={}", platform.name);
        let usual = compile(&text, &[&named]);
        assert!(!usual.assumptions.is_empty());
        for assumption in &usual.assumptions {
            for choice in assumption.alternatives() {
                let flag = format!("assume.{}={}", assumption.name(), choice.name);
                let changes_model = compile(&text, &[&named, &flag]).model != usual.model;
                assert!(changes_model || script_rules(&[&named, &flag]) != script_rules(&[&named]), "{named} {flag}");
            }
        }
    }
}

#[test]
fn every_built_in_limit_has_a_source_and_a_date() {
    for platform in PLATFORMS {
        let platform = Platform::load(platform.name, Arc::new(MemoryFiles::default())).unwrap();
        assert_eq!(platform.facts.limits.len(), platform.service.limits.len());
        assert!(platform.facts.limits.iter().all(|facts| !facts.source.is_empty() && !facts.date.is_empty()));
    }
}

#[test]
fn an_assumption_matters_only_if_the_scenario_meets_it() {
    let is_relevant = |flags: &[&str], name: &str| {
        game(flags).assumptions.iter().find(|known| known.name() == name).unwrap().is_relevant
    };
    assert!(is_relevant(&[], "failures") && !is_relevant(&["service.failure_rate=1%"], "failures"));
    assert!(!is_relevant(&[], "update_read") && is_relevant(&["workloads.save.call=UpdateAsync"], "update_read"));
    assert!(is_relevant(&[], "server_fill") && !is_relevant(&["servers={count: 4}"], "server_fill"));
}

#[test]
fn an_edition_changes_only_what_it_names() {
    assert_eq!(
        levels(&game(&[]), "RemoveAsync"),
        [["server.StandardRemove"], ["experience.StandardRemove"], ["store.requests"], ["key.write"]]
    );
    let classic = game(&["platform=roblox-classic"]);
    assert_eq!(levels(&classic, "GetAsync"), [["server.StandardRead"], ["store.requests"], ["key.read"]]);
    let quota = limit(&classic, "server.StandardRead").quota;
    assert_eq!((quota.allowance(10), quota.closing_balance), (Amount::whole(160), Some(Amount::whole(150))));
    assert_eq!(
        limit(&game(&["platform=roblox-2026-04"]), "experience.StandardWrite").quota.allowance(10),
        Amount::whole(450)
    );
}

#[test]
fn free_refusals_make_one_level_of_all() {
    let call = "Fan.SetTimer";
    assert_eq!(levels(&compile(HOME, &[]), call).len(), 3);
    assert_eq!(levels(&compile(HOME, &["assume.refused_calls=free"]), call).len(), 1);
}

#[test]
fn account_caps_leave_room_or_refuse() {
    let left = |flags: &[&str]| Vec::from_iter(compile(HOME, flags).accounts[0].caps.iter().map(|cap| cap.left()));
    // Five homes of three users, under caps of 3 projects, 5 homes, 25 users and 5 users in a home.
    assert_eq!(left(&[]), [2, 0, 10, 2]);
    assert_eq!(left(&["accounts.structures=7", "accounts.rooms={most: 9, counts: homes}"]), [2, 2, 10, 2, 4]);
    assert!(refusal(HOME, &["homes.family.users=6"]).contains("5 users per structure, and this account has 6"));
    assert_eq!(left(&["homes.family.users=6", "homes.family.owner=true"]), [2, 0, 0, 0]);
    assert!(refusal(HOME, &["homes.flat.count=1"]).contains("5 structures"));
    assert!(refusal(&format!("{GAME}{SAVE}"), &["accounts.projcts=3"]).contains("did you mean `projects`?"));
    let split = [
        "homes.flat.count=1",
        "projects={a: {homes: family}, b: {account: other, homes: flat}}",
        "workloads.look.project=a",
    ];
    assert_eq!(compile(HOME, &split).accounts.len(), 2);
}

#[test]
fn a_battery_doorbell_cannot_extend_a_stream() {
    let message = refusal(HOME, &["homes.family.devices.battery_doorbell=1", "workloads.look.per=device"]);
    assert!(message.contains("a battery_doorbell has no command"), "{message}");
}

#[test]
fn a_platform_file_is_found_beside_its_scenario_and_has_its_own_errors() {
    let compile = |platform: &str| {
        Document::from_text(&format!("{GAME}{SAVE}").replace("roblox", "mine.yaml"), "game/main.yaml".as_ref())?
            .with_files(MemoryFiles::single("game/mine.yaml", platform))
            .compile(&[])
    };
    assert_eq!(compile(PLATFORMS[0].text).unwrap().model, game(&[]).model);
    let message = compile("extends: roblox\nlimits: {key: {write: {bsae: 1}}}").unwrap_err().to_string();
    assert!(message.contains("mine.yaml:2:24"), "{message}");
    assert!(compile("extends: mine.yaml").unwrap_err().to_string().contains("extend each other"));
}

#[test]
fn a_platform_without_hosting_gets_the_documented_defaults() {
    let people = game(&["hosting=null"]).model.people;
    assert_eq!((people.rejoin.as_secs_f64(), people.close_deadline.as_secs_f64()), (5.0, 30.0));
}

#[test]
fn a_loop_that_a_shutdown_would_take_too_long_to_lose_is_refused() {
    let boards = "workloads: {boards: {per: server, when: close, loop: 1000000000000, call: SetAsync}}\n";
    assert!(refusal(&format!("{GAME}{boards}"), &[]).contains("a run would make about"));
}
