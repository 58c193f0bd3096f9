//! File names that stay in the folder and differ from each other on every system.

use std::collections::HashSet;

const LONGEST_STEM: usize = 48;
/// Windows takes these for devices, whatever their extension, and so `com` or `lpt` with a digit.
const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];

/// The names that are taken, in lower case.
#[derive(Debug, Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    pub(super) fn of(taken: &[String]) -> Self {
        Self(taken.iter().map(|name| name.to_lowercase()).collect())
    }

    /// The free name nearest to the wish: `name.csv`, or else `name-2.csv` and so on.
    pub(super) fn take(&mut self, wish: &str) -> String {
        let (stem, extension) = wish.rsplit_once('.').unwrap_or((wish, "txt"));
        let (stem, extension) = (plain(stem), plain(extension));
        let mut name = format!("{stem}.{extension}");
        let mut number = 1;
        while !self.0.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem}-{number}.{extension}");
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
