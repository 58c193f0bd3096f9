//! The manual's scenarios and the files in `scenarios/` run, and the guides' tables are those of the platform files.

use std::fs;
use std::path::{Path, PathBuf};

use quotasim_engine::Amount;
use quotasim_engine::model::{Dimension, Limit, WhenFull};
use quotasim_scenario::{Document, Scenario};

use crate::support::{Ran, Scratch, repository};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// A scenario must come to a verdict, and all that it describes must happen.
fn error_of(scratch: &Scratch, file: &Path) -> Option<String> {
    let ran = Ran::from(scratch.command("run --json --no-report").arg(file).output().unwrap());
    // The README's first command must succeed.
    let may_fail = !file.ends_with("launch-day.yaml");
    if !(ran.status == Some(0) || may_fail && ran.status == Some(99)) {
        return Some(format!("exit {:?}: {}", ran.status, ran.stderr));
    }
    let idle = ran.json()["never_fired"].as_array().cloned().unwrap();
    (!idle.is_empty()).then(|| format!("never fired: {idle:?}"))
}

#[test]
fn every_example_asks_a_question_and_runs() {
    let (scratch, examples) = (Scratch::new(), files("scenarios", "yaml"));
    assert!(!examples.is_empty());
    for file in examples {
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.lines().next().is_some_and(|line| line.starts_with("# ") && line.ends_with('?')), "{file:?}");
        assert_eq!(error_of(&scratch, &file), None, "{file:?}");
    }
}

#[test]
fn every_whole_scenario_in_the_manual_runs() {
    let scratch = Scratch::new();
    for file in [files("scenarios/platforms", "yaml"), files("scenarios/logs", "csv")].concat() {
        let name = file.strip_prefix(repository().join("scenarios")).unwrap();
        scratch.write(name.to_str().unwrap(), fs::read(&file).unwrap());
    }
    for file in [files("scenarios/coin-game", "rbxlx"), files("scenarios/coin-game", "luau")].concat() {
        scratch.write(file.strip_prefix(repository()).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    let (mut count, mut errors) = (0, Vec::new());
    for page in [files("docs", "md"), files("", "md")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("yaml"));
        for block in blocks.filter(|block| block.contains("\nduration:")) {
            scratch.write("block.yaml", block);
            count += 1;
            errors
                .extend(error_of(&scratch, Path::new("block.yaml")).map(|error| format!("{page:?}:{block}\n{error}")));
        }
    }
    assert!(count > 0 && errors.is_empty(), "{}", errors.join("\n\n"));
}

#[test]
fn the_guide_to_any_api_shows_the_files_as_they_are() {
    let guide = fs::read_to_string(repository().join("docs/any-api.md")).unwrap();
    for file in ["scenarios/platforms/search-api.yaml", "scenarios/any-api.yaml"] {
        let text = fs::read_to_string(repository().join(file)).unwrap();
        assert!(guide.contains(text.split_once('\n').unwrap().1), "{file}");
    }
}

fn allowance(limit: &Limit) -> String {
    let (base, per_user) = (limit.quota.base.floor(), limit.quota.per_user.floor());
    match limit.quota.base {
        Amount::UNLIMITED => "off".into(),
        _ if limit.counts.is_bytes() && per_user > 0 => {
            format!("{} KB + {:.1} KB CCU", base >> 10, per_user as f64 / 1024.0)
        }
        _ if limit.quota.per_server > Amount::ZERO => format!("{base} + {} S", limit.quota.per_server.floor()),
        _ if per_user == 0 && !limit.counts.is_bytes() => base.to_string(),
        _ if limit.counts.is_bytes() => format!("{} MB", base >> 20),
        _ if limit.by.contains(&Dimension::Server) => format!("{base} + {per_user} n"),
        _ => format!("{base} + {per_user} CCU"),
    }
}

fn roblox() -> Scenario {
    let text =
        "platform: roblox\nduration: 1m\nservers: {count: 1}\nworkloads: {w: {per: server, at: 0s, call: GetAsync}}";
    Document::from_text(text, Path::new("any.yaml")).unwrap().compile(&[]).unwrap()
}

/// The rows of the first table below a heading of the Roblox guide.
fn table_below(heading: &str) -> Vec<Vec<String>> {
    let guide = fs::read_to_string(repository().join("docs/roblox.md")).unwrap();
    let lines = guide.split_once(heading).unwrap().1.lines().skip_while(|line| !line.starts_with("|-")).skip(1);
    let cells = |line: &str| line[1..line.len() - 1].split('|').map(|cell| cell.trim().replace('`', "")).collect();
    lines.take_while(|line| line.starts_with('|')).map(cells).collect()
}

#[test]
fn the_roblox_guide_has_every_limit_as_the_platform_file_has_it() {
    let roblox = roblox();
    let service = &roblox.model.service;
    let rows = service.limits.iter().zip(&roblox.platform.limits).map(|(limit, facts)| {
        let start = limit.quota.start.map(|start| start.floor().to_string()).unwrap_or_default();
        let queue = match limit.when_full {
            WhenFull::Wait(queue) => service.queues[queue.index()].name.clone(),
            _ => String::new(),
        };
        vec![limit.path(), allowance(limit), facts.certainty.as_str().into(), start, queue]
    });
    let others = table_below("## Memory stores, messaging and HTTP")
        .into_iter()
        .map(|row| [&row[..3], &[String::new(), String::new()]].concat());
    assert_eq!([table_below("## The limits"), others.collect()].concat(), rows.collect::<Vec<_>>());
}

#[test]
fn the_roblox_guide_has_every_assumption_with_its_choices() {
    let (rows, assumptions) = (table_below("## Assumptions"), roblox().assumptions);
    assert_eq!(rows.len(), assumptions.len());
    for assumption in assumptions {
        let row = rows.iter().find(|row| row[0] == assumption.name()).unwrap();
        assert!(row[1].starts_with(&assumption.choice().name), "{row:?}");
        assert!(assumption.alternatives().all(|choice| row[2].contains(&choice.name)), "{row:?}");
    }
}
