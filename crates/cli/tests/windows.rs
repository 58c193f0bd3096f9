//! What is particular to Windows. On Linux, `.ci/windows` runs these under Wine.
#![cfg(windows)]
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "cli/support.rs"]
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use support::{Ran, Scratch, TWO_BURSTS, assert_same_files};

const FILE_SHARE_READ: u32 = 1;
/// The process gets a console of its own, as it does from File Explorer, but no window.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

fn run(scratch: &Scratch, words: &[&str]) -> Ran {
    scratch.command("").args(words).output().unwrap().into()
}

fn type_in_cmd(scratch: &Scratch, words: &str) -> Ran {
    let mut cmd = Command::new("cmd");
    cmd.current_dir(scratch.path("")).env("QUOTASIM", std::path::absolute(env!("CARGO_BIN_EXE_quotasim")).unwrap());
    cmd.raw_arg(format!(r#"/d /s /c ""%QUOTASIM%" {words}""#)).output().unwrap().into()
}

#[test]
fn paths_may_have_spaces_backslashes_and_korean_letters() {
    let scratch = Scratch::new();
    scratch.write("내 게임/기본 설정/base.yaml", TWO_BURSTS);
    scratch.write("내 게임/출시 날.yaml", r"extends: 기본 설정\base.yaml");
    run(&scratch, &["run", r"내 게임\출시 날.yaml", "--out", r"결과 폴더\하나\"])
        .exits(0)
        .prints("host.minute")
        .says("결과 폴더/하나/report.html");
    run(&scratch, &["run", "내 게임/출시 날.yaml", "--out", "결과 폴더/둘"]).exits(0);
    assert_same_files(&scratch, "결과 폴더/하나", "결과 폴더/둘");

    let with_drive = scratch.path(r"내 게임\출시 날.yaml");
    let ran = run(&scratch, &["run", with_drive.to_str().unwrap(), "--json", "--no-report"]).exits(0);
    assert_eq!(ran.json()["dropped"], 5);
}

#[test]
fn a_printed_command_works_in_cmd() {
    for file in [r"my games\a & b (2), it's 5%.yaml", "내 게임.yaml", "@a^b;c!.yaml", r"my games\$a b$$.yaml"] {
        let scratch = Scratch::new();
        let told = run(&scratch, &["init", file, "--platform", "custom"]).exits(0).stderr;
        let (_, words) = told.trim_end().split_once("Try it with: quotasim ").unwrap();
        type_in_cmd(&scratch, &format!("{words} --set duration=1m --no-report")).exits(0).prints("PASS");
    }
}

#[test]
fn a_printed_setting_with_quotes_and_a_last_backslash_works_in_cmd() {
    let scratch = Scratch::with(TWO_BURSTS);
    let name = r#"the "big" day\"#;
    let words = quotasim_report::shell_command(["run", "scenario.yaml", "--set", &format!("name={name}")]);
    assert_eq!(type_in_cmd(&scratch, &format!("{words} --json --no-report")).exits(0).json()["name"], name);
}

#[test]
fn a_report_that_is_open_in_excel_is_named_and_kept_whole() {
    let scratch = Scratch::with(TWO_BURSTS);
    scratch.run("run scenario.yaml --out out").exits(0);
    let before = scratch.files("out");
    let table = before.keys().find(|name| name.ends_with(".csv")).unwrap();
    let excel =
        File::options().read(true).write(true).share_mode(FILE_SHARE_READ).open(scratch.path("out").join(table));

    let changed = "run scenario.yaml --out out --set workloads.burst.count=12";
    let ran = scratch.run(changed).exits(1).says(table).says("is open in another program");
    assert!(ran.stdout.is_empty(), "the error comes before the run");
    assert!(scratch.files("out") == before);
    assert_eq!(fs::read_dir(scratch.path("out")).unwrap().count(), before.len(), "no hidden folder is left");

    drop(excel.unwrap());
    scratch.run(changed).exits(0);
    assert!(scratch.files("out")["summary.json"] != before["summary.json"]);
}

#[test]
fn a_double_click_says_what_to_do_and_waits() {
    let scratch = Scratch::with(TWO_BURSTS);
    for dropped_files in ["", "scenario.yaml"] {
        let mut command = scratch.command(dropped_files);
        let mut child =
            command.creation_flags(CREATE_NO_WINDOW).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains(r".\quotasim init mine.yaml")));
        assert!(lines.any(|line| line.contains("Press Enter to close")));
        std::thread::sleep(std::time::Duration::from_millis(200));
        assert!(child.try_wait().unwrap().is_none());
        child.stdin.take().unwrap().write_all(b"\r\n").unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
    }
}

#[test]
fn an_editor_that_gives_the_program_its_own_console_gets_the_usual_error() {
    let mut command = Scratch::new().command("--unknown");
    let ran = Ran::from(command.current_dir(".").creation_flags(CREATE_NO_WINDOW).output().unwrap());
    assert!(!ran.exits(2).says("--unknown").stderr.contains("Press Enter"));
}
