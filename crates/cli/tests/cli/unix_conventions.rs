//! Streams, colour, signals and exit statuses.

use std::process::Stdio;

use crate::support::{RANDOM, Ran, Scratch, TWO_BURSTS};

/// Far more work than a test could wait for.
fn endless() -> Scratch {
    Scratch::with(&format!("{}replications: 10000\n", RANDOM.replace("10m", "30d")))
}

#[test]
fn no_report_writes_nothing_and_pipes_get_no_colour() {
    let scratch = Scratch::with(TWO_BURSTS);
    let ran = scratch.run("run scenario.yaml --no-report").exits(0).prints("host.minute");
    assert!(!ran.stdout.contains('\x1b') && ran.stderr.is_empty(), "{ran:?}");
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn no_color_wins_over_forced_colour() {
    let scratch = Scratch::with(TWO_BURSTS);
    let is_coloured = |no_color: &str| {
        let mut command = scratch.command("run scenario.yaml --no-report");
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(is_coloured("") && !is_coloured("1"));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status_and_the_report() {
    let scratch = Scratch::with(&format!("{TWO_BURSTS}thresholds: [dropped == 0]\n"));
    for (words, status) in
        [("run scenario.yaml --out out", 99), ("run scenario.yaml --json --no-report", 99), ("schema", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran =
            Ran::from(scratch.command(words).stdout(writer).stderr(Stdio::piped()).output().unwrap()).exits(status);
        assert!(!ran.stderr.contains("pipe"), "{ran:?}");
    }
    assert!(scratch.path("out/summary.json").exists());
}

#[test]
fn an_unwritable_folder_is_found_before_the_run() {
    endless().run("run scenario.yaml --out scenario.yaml/out").exits(1).says("cannot write");
}

#[test]
fn bad_usage_exits_2() {
    let scratch = Scratch::with(TWO_BURSTS);
    scratch.run("run missing.yaml").exits(2).says("missing.yaml");
    scratch.run("run scenario.yaml --threads 0").exits(2);
    scratch.run("run scenario.yaml --set duration").exits(2).says("PATH=VALUE");
    scratch.run("").exits(2).says("Examples:");
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_the_run_and_leaves_no_files() {
    use std::os::unix::process::ExitStatusExt;

    let scratch = endless();
    let child = scratch.command("run scenario.yaml --threads 1 --out out").stderr(Stdio::piped()).spawn().unwrap();
    while !scratch.path("out").exists() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let status = child.wait_with_output().unwrap().status;
    // A shell reports 130 for the signal too, which ends a process that has not begun its work.
    assert_eq!(status.code().or(status.signal().map(|signal| 128 + signal)), Some(130));
    assert!(scratch.files("out").is_empty());
}
