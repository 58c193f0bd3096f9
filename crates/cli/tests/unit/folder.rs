//! Nothing is lost in a report's folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use quotasim_report::chart::Plot;
use quotasim_report::{Chart, Page};
use tempfile::tempdir;

use super::{Claim, Folder, FolderError, Owner};

/// Claims a folder for a report that no command owns.
pub(super) fn prepare(path: &Path) -> Result<Folder, FolderError> {
    Folder::claim(path, Claim::default())
}

fn page_with(charts: &[&str]) -> Page {
    let charts = charts.iter().map(|name| Chart::new(*name, *name, Plot::Empty("Nothing.".into())));
    Page { charts: charts.collect(), ..Page::default() }
}

fn read(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().flatten();
    entries
        .map(|entry| (entry.file_name().to_string_lossy().into(), fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

fn write(page: &Page, folder: &Path) {
    prepare(folder).unwrap().write(page).unwrap();
}

fn written(page: &Page) -> BTreeMap<String, Vec<u8>> {
    let folder = tempdir().unwrap();
    write(page, folder.path());
    read(folder.path())
}

#[test]
fn a_new_report_leaves_nothing_of_the_old_and_touches_nothing_else() {
    let folder = tempdir().unwrap();
    write(&page_with(&["old", "both"]), folder.path());
    fs::write(folder.path().join("mine.png"), "mine").unwrap();
    write(&page_with(&["both", "new"]), folder.path());
    let mut expected = written(&page_with(&["both", "new"]));
    expected.insert("mine.png".into(), b"mine".into());
    assert!(read(folder.path()) == expected);
}

#[test]
fn somebody_elses_file_keeps_its_name_and_its_content() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("Errors.png"), "mine").unwrap();
    write(&page_with(&["errors"]), folder.path());
    let notes = prepare(folder.path()).unwrap().write(&page_with(&["errors"])).unwrap().notes;
    assert!(matches!(&notes[..], [note] if note.contains("errors-2.png")));
    let files = read(folder.path());
    assert_eq!(files["Errors.png"], b"mine");
    assert!(files["errors-2.png"].starts_with(b"\x89PNG") && !files.contains_key("errors-3.png"));
    assert!(String::from_utf8_lossy(&files["report.html"]).contains("errors-2.png"));
}

#[test]
fn a_file_in_the_way_is_found_before_the_run() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("summary.json"), "mine").unwrap();
    assert!(matches!(prepare(folder.path()), Err(FolderError::NotOurs { .. })));
    assert!(matches!(prepare(&folder.path().join("summary.json/inside")), Err(FolderError::Io { .. })));
    assert_eq!(read(folder.path()).len(), 1);
}

#[test]
fn an_edited_file_is_not_replaced_but_other_line_ends_are_no_edit() {
    let folder = tempdir().unwrap();
    let summary = folder.path().join("summary.md");
    write(&page_with(&[]), folder.path());
    fs::write(&summary, fs::read_to_string(&summary).unwrap().replace('\n', "\r\n")).unwrap();
    let prepared = prepare(folder.path()).unwrap();
    fs::write(&summary, "edited during the run").unwrap();
    assert!(matches!(prepare(folder.path()), Err(FolderError::Edited { path }) if path == summary));
    prepared.write(&page_with(&[])).unwrap();
    assert_eq!(fs::read_to_string(&summary).unwrap(), "edited during the run");
}

#[test]
fn names_cannot_leave_the_folder_or_fall_together() {
    let parent = tempdir().unwrap();
    let long = "이름".repeat(200);
    let names = ["../up", "/up", r"..\up", "UP", "", "con", ".hidden", &long];
    write(&page_with(&names), &parent.path().join("report"));
    assert_eq!(read(parent.path()).len(), 1);
    let charts: Vec<String> =
        read(&parent.path().join("report")).into_keys().filter(|name| name.ends_with(".png")).collect();
    assert_eq!(charts.len(), names.len());
    assert!(charts.iter().all(|name| !name.starts_with('.') && !name.contains('\\') && name != "con.png"));
}

#[test]
fn a_run_that_does_not_finish_leaves_the_earlier_report() {
    let folder = tempdir().unwrap();
    write(&page_with(&["old"]), folder.path());
    let before = read(folder.path());
    let mut unfinished = prepare(folder.path()).unwrap();
    unfinished.stream("trace.csv").unwrap().write_all(b"half").unwrap();
    assert!(before.iter().all(|(name, bytes)| read(folder.path())[name] == *bytes));
    drop(unfinished);
    assert!(read(folder.path()) == before);
}

#[test]
fn a_streamed_file_joins_its_report_even_if_another_is_written_meanwhile() {
    let folder = tempdir().unwrap();
    let mut slow = prepare(folder.path()).unwrap();
    slow.stream("trace.csv").unwrap().write_all(b"rows").unwrap();
    write(&page_with(&["quick"]), folder.path());
    slow.write(&page_with(&[])).unwrap();
    let files = read(folder.path());
    assert!(files["trace.csv"] == b"rows" && !files.contains_key("quick.png"));
    write(&page_with(&[]), folder.path());
    assert!(!folder.path().join("trace.csv").exists());
}

#[test]
fn files_are_the_same_on_any_number_of_threads() {
    let page = page_with(&["저장", "セーブ", "plain"]);
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| written(&page));
    assert!(on(1) == on(3));
}

#[test]
fn of_two_scenarios_that_claim_a_folder_at_once_the_later_moves_on() {
    let parent = tempdir().unwrap();
    let claim = |scenario: &str| {
        let owner = Owner { command: "run".into(), scenario: Some(scenario.into()) };
        Folder::claim(&parent.path().join("game"), Claim { owner, inputs: Vec::new(), is_default: true }).unwrap()
    };
    let (quick, mut slow) = (claim("a/game.yaml"), claim("b/game.yaml"));
    slow.stream("trace.csv").unwrap().write_all(b"rows").unwrap();
    quick.write(&page_with(&["quick"])).unwrap();
    slow.write(&page_with(&[])).unwrap();
    assert!(parent.path().join("game/quick.png").exists());
    assert_eq!(read(&parent.path().join("game-2"))["trace.csv"], b"rows");
}
