//! No command deletes another command's report, another scenario's, or its own input.

use crate::support::{POLLS, Scratch};

fn swept() -> Scratch {
    Scratch::with(&format!("{POLLS}sweep: {{users.concurrent: [10, 20]}}"))
}

#[test]
fn each_command_has_a_folder_of_its_own() {
    let scratch = swept();
    for command in ["run", "check", "plan", "sweep", "advise"] {
        scratch.run(&format!("{command} scenario.yaml")).exits(0);
    }
    for file in ["/summary.json", "-check/check.json", "-plan/plan.json", "-sweep/sweep.csv", "-advise/advice.json"] {
        assert!(scratch.path(&format!("reports/scenario{file}")).exists(), "{file}");
    }
}

#[test]
fn a_named_folder_that_holds_another_command_s_report_is_refused() {
    let scratch = swept();
    scratch.run("run scenario.yaml --out out").exits(0);
    let before = scratch.files("out");
    scratch.run("check scenario.yaml --out out").exits(2).says("report of `quotasim run`");
    assert!(scratch.files("out") == before);

    // Release 0.2.0 recorded no owner.
    let mut manifest: serde_json::Value = serde_json::from_slice(&before[".quotasim-report.json"]).unwrap();
    manifest.as_object_mut().unwrap().remove("owner").unwrap();
    scratch.write("out/.quotasim-report.json", manifest.to_string());
    scratch.run("check scenario.yaml --out out").exits(2).says("report of `quotasim run`");
    scratch.run("run scenario.yaml --out out").exits(0);
}

#[test]
fn scenarios_with_one_file_name_keep_their_own_reports() {
    let scratch = Scratch::new();
    for folder in ["a", "b"] {
        scratch.write(&format!("{folder}/game.yaml"), format!("{POLLS}name: from-{folder}"));
    }
    scratch.run("run a/game.yaml").exits(0);
    scratch.run("run b/game.yaml").exits(0).says("game-2");
    scratch.run("run ./b/../b/game.yaml").exits(0).says("game-2");
    scratch.run("run a/game.yaml").exits(0);
    assert!(scratch.read("reports/game/summary.json").contains("from-a"));
    assert!(scratch.read("reports/game-2/summary.json").contains("from-b"));
    assert_eq!(std::fs::read_dir(scratch.path("reports")).unwrap().count(), 2);
}

#[test]
fn a_shard_is_replaced_neither_by_the_merge_nor_by_another_shard() {
    let scratch = swept();
    scratch.run("sweep scenario.yaml --shard 1/2 --out A").exits(0);
    scratch.run("sweep scenario.yaml --shard 2/2 --out A").exits(2);
    scratch.run("sweep scenario.yaml --shard 2/2 --out B").exits(0);
    scratch.run("merge A B --out B/../A").exits(2).says("which this command reads");
    scratch.run("merge A B --out merged").exits(0);
}

#[test]
fn a_file_of_the_earlier_report_that_the_scenario_reads_is_kept() {
    let scratch = Scratch::with(POLLS);
    scratch.run("run scenario.yaml --out out").exits(0);
    let before = scratch.files("out");
    let refused = scratch.run("run scenario.yaml --set users.shape=out/timeseries.csv --out out").exits(2);
    refused.says("which this command reads");
    assert!(scratch.files("out") == before);
}

#[cfg(unix)]
#[test]
fn an_init_that_cannot_write_leaves_no_file() {
    let scratch = Scratch::new();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" init game.yaml", env!("CARGO_BIN_EXE_quotasim")]);
    crate::support::Ran::from(shell.current_dir(scratch.path("")).output().unwrap()).exits(1);
    assert!(scratch.files("").is_empty());
    scratch.run("init game.yaml").exits(0);
}
