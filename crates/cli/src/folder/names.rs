//! File names that stay in the folder and differ from each other on every system.

use std::collections::HashSet;

const LONGEST_STEM: usize = 48;
/// Windows takes these for devices, whatever their extension, and so `com` or `lpt` with a digit.
const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];

/// Gives out the names of one report's files.
#[derive(Debug)]
pub(super) struct Names {
    /// Other people's files, in lower case.
    theirs: HashSet<String>,
    /// Other people's files and our own.
    taken: HashSet<String>,
    /// Each name that somebody else's file had, and the one given instead.
    pub(super) displaced: Vec<(String, String)>,
}

impl Names {
    pub(super) fn beside(theirs: &[String]) -> Self {
        let theirs: HashSet<String> = theirs.iter().map(|name| name.to_lowercase()).collect();
        Self { taken: theirs.clone(), theirs, displaced: Vec::new() }
    }

    /// The free name nearest to the wanted: `name.csv`, or else `name-2.csv` and so on.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let (stem, extension) = wanted.rsplit_once('.').unwrap_or((wanted, "txt"));
        let (stem, extension) = (plain(stem), plain(extension));
        let first = format!("{stem}.{extension}");
        let (mut name, mut number) = (first.clone(), 1);
        while !self.taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem}-{number}.{extension}");
        }
        if self.theirs.contains(&first.to_lowercase()) {
            self.displaced.push((first, name.clone()));
        }
        name
    }
}

/// Runs of letters, digits and underscores, joined by hyphens.
fn plain(text: &str) -> String {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let plain: String = words.join("-").chars().take(LONGEST_STEM).collect();
    let lower = plain.to_lowercase();
    let is_port = lower.len() == 4 && matches!(lower.trim_end_matches(|c: char| c.is_ascii_digit()), "com" | "lpt");
    if plain.is_empty() || is_port || DEVICES.contains(&lower.as_str()) { plain + "_" } else { plain }
}
