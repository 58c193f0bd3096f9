//! The manual's commands and links work.
//!
//! Each page has a scratch folder with a copy of `scenarios/`, in which these are carried out in order:
//! - in a `console` block, each line that starts `$ quotasim`. It must exit 0 or 99, or as its `# exits N` says;
//! - a `diff` block that starts `--- FILE`, each `-` line of which is replaced by the `+` lines after it.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::support::{Ran, Scratch, repository, result_of};

fn pages() -> Vec<PathBuf> {
    let files = ["", "docs"].map(|folder| fs::read_dir(repository().join(folder)).unwrap()).into_iter().flatten();
    files.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref())).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    // As GitHub names a heading.
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().replace(|c: char| !c.is_alphanumeric() && !" _-".contains(c), "");
        kept.to_lowercase().replace(' ', "-")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            let is_there =
                if wanted.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_heading) };
            assert!(is_there, "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_manual_s_commands_work() {
    let errors: Vec<String> =
        pages().par_iter().filter_map(|page| Some(format!("{}: {}", page.display(), follow(page).err()?))).collect();
    assert!(errors.is_empty(), "{}", errors.join("\n\n"));
}

fn follow(page: &Path) -> Result<(), String> {
    let scratch = Scratch::new();
    Command::new("cp").arg("-R").arg(repository().join("scenarios")).arg(scratch.path("")).status().unwrap();
    let text = fs::read_to_string(page).map_err(|error| error.to_string())?.replace("\\\n", "");
    for block in text.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n') {
            Some(("console", lines)) => {
                let mut commands = lines.lines().filter(|line| line.starts_with("$ quotasim"));
                commands.try_for_each(|line| type_in(&scratch, &line[2..]))?;
            }
            Some(("diff", lines)) => edit(&scratch, lines)?,
            _ => {}
        }
    }
    Ok(())
}

fn type_in(scratch: &Scratch, line: &str) -> Result<(), String> {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("quotasim() {{ \"$QUOTASIM\" \"$@\"; }}\n{line}"));
    let ran = Ran::from(
        shell.env("QUOTASIM", env!("CARGO_BIN_EXE_quotasim")).current_dir(scratch.path("")).output().unwrap(),
    );
    let is_right = match line.split_once("# exits ") {
        Some((_, status)) => ran.status == status.trim().parse().ok(),
        None => matches!(ran.status, Some(0 | 99)),
    };
    if is_right { Ok(()) } else { Err(format!("`{line}` exited {:?}\n{}", ran.status, ran.stderr)) }
}

fn edit(scratch: &Scratch, diff: &str) -> Result<(), String> {
    let Some((file, changes)) = diff.strip_prefix("--- ").and_then(|diff| diff.split_once("\n-")) else {
        return Ok(());
    };
    let mut text = scratch.read(file);
    for change in changes.split("\n-") {
        let (old, new) = change.split_once("\n+").unwrap_or((change, ""));
        if !text.contains(old) {
            return Err(format!("{file} has no `{old}`"));
        }
        text = text.replacen(old, &new.replace("\n+", "\n"), 1);
    }
    scratch.write(file, text);
    Ok(())
}

#[test]
fn every_field_of_a_result_is_in_the_manual() {
    fn names(value: &serde_json::Value, found: &mut Vec<String>) {
        for (name, inside) in value.as_object().into_iter().flatten() {
            found.push(name.clone());
            names(inside, found);
        }
        value.as_array().into_iter().flatten().for_each(|inside| names(inside, found));
    }
    let scenario = format!("{}thresholds: [dropped == 0]\n", crate::support::TWO_BURSTS);
    let (mut fields, manual) = (Vec::new(), fs::read_to_string(repository().join("docs/results.md")).unwrap());
    names(&result_of("run", &scenario), &mut fields);
    let is_word_of =
        |text: &str, name: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let code: String = manual.split('`').skip(1).step_by(2).flat_map(|span| [span, " "]).collect();
    fields.retain(|name| !is_word_of(&code, name) && !name.split('.').all(|word| is_word_of(&scenario, word)));
    assert_eq!(fields, Vec::<String>::new());
}
