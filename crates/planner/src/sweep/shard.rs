//! Parts of a sweep that run on their own, and joining them.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use quotasim_scenario::{Diagnostic, Diagnostics};
use serde::{Deserialize, Serialize};

use super::Sweep;
use crate::Format;

/// One of several parts of a sweep, written `I/N` with I from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Part {
    number: u32,
    of: u32,
}

impl Part {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// Its number, from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// How many parts there are.
    pub fn of(self) -> u32 {
        self.of
    }

    pub(super) fn deal(self, points: Vec<usize>) -> Vec<usize> {
        points.into_iter().skip(self.number as usize - 1).step_by(self.of as usize).collect()
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((number, of)) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err("write I/N, with I from 1 to N, as in `2/8`".to_owned()),
        }
    }
}

impl TryFrom<String> for Part {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Part> for String {
    fn from(part: Part) -> Self {
        part.to_string()
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}

/// What a report tells of its input. Shards carry it, so that merging them needs no scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The command line that makes the whole report.
    pub command: String,
    /// The scenario's file name.
    pub file: String,
    pub text: String,
    /// What each choice of each assumption means, by `assumption.choice`.
    pub meanings: IndexMap<String, String>,
    /// See [`PlatformFacts::error_colours`](quotasim_scenario::PlatformFacts::error_colours).
    #[serde(default)]
    pub error_colours: Vec<(String, usize)>,
    /// The part of the command line that names the scenario: its file, and the `--set` and `--seed` flags.
    #[serde(default)]
    pub subject: String,
    /// The other files that the scenario reads, each with its text if it is a platform or a library.
    #[serde(default)]
    pub other_files: IndexMap<String, Option<String>>,
    /// What each error of the platform means, by its key.
    #[serde(default)]
    pub errors: IndexMap<String, String>,
    /// What each limit of the platform allows, by its path.
    #[serde(default)]
    pub limits: IndexMap<String, String>,
}

/// What `sweep --shard` stores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub format: Format,
    pub shard: Part,
    /// See [`Grid::fingerprint`](super::Grid::fingerprint).
    pub fingerprint: String,
    pub recipe: Recipe,
    pub sweep: Sweep,
}

impl Shard {
    /// Its name in a report's folder.
    pub const FILE: &str = "shard.json";
}

/// Joins shards into the whole sweep. Each comes with the name by which errors refer to it.
pub fn merge(mut shards: Vec<(String, Shard)>) -> Result<(Sweep, Recipe), Diagnostics> {
    let strangers = strangers(&shards);
    shards.sort_by_key(|(_, shard)| shard.shard.number);
    let faults = if strangers.is_empty() { repeated(&shards).chain(missing(&shards)).collect() } else { strangers };
    let mut shards = shards.into_iter().map(|(_, shard)| shard);
    let Some(Shard { mut sweep, recipe, .. }) = shards.next().filter(|_| faults.is_empty()) else {
        return Err(Diagnostics(faults));
    };
    sweep.points.extend(shards.flat_map(|shard| shard.sweep.points));
    sweep.points.sort_unstable_by_key(|point| point.index);
    if !is_whole(&sweep) {
        let fault = Diagnostic::new("the shards do not hold each of the sweep's points once");
        return Err(fault.help("one was changed after it was written; run it again").into());
    }
    Ok((sweep, recipe))
}

fn is_whole(sweep: &Sweep) -> bool {
    let size = sweep.axes.iter().try_fold(1_usize, |size, axis| size.checked_mul(axis.values.len()));
    let has_all_numbers = |axis: &super::Axis| axis.numbers.as_ref().is_none_or(|n| n.len() == axis.values.len());
    size.is_some_and(|size| sweep.points.iter().map(|point| point.index).eq(0..size))
        && sweep.axes.iter().all(has_all_numbers)
}

/// An error for each shard that does not belong with most of the others.
fn strangers(shards: &[(String, Shard)]) -> Vec<Diagnostic> {
    let mut families = IndexMap::<_, Vec<_>>::new();
    for entry @ (_, shard) in shards {
        families.entry((&shard.fingerprint, shard.shard.of)).or_default().push(entry);
    }
    families.sort_by_cached_key(|_, members| std::cmp::Reverse(members.len()));
    let mut families = families.into_values();
    let Some((usual_folder, usual)) = families.next().map(|members| members[0]) else { return Vec::new() };
    let fault = |(folder, shard): &(String, Shard)| {
        let names = format!("{folder} (shard {}) and {usual_folder} (shard {})", shard.shard, usual.shard);
        if shard.fingerprint == usual.fingerprint {
            return Diagnostic::new(format!("{names} divide the sweep differently"))
                .help("give every shard the same N");
        }
        let cause = if shard.recipe.text != usual.recipe.text {
            "the scenarios' texts differ".to_owned()
        } else if shard.recipe.command != usual.recipe.command {
            format!("one is of `{}`, and the other of `{}`", shard.recipe.command, usual.recipe.command)
        } else {
            "a file that the scenario names differs, or the release of quotasim does".to_owned()
        };
        let error = Diagnostic::new(format!("{names} are of different scenarios"));
        error.note(cause).help("run every shard on the same input")
    };
    families.flatten().map(fault).collect()
}

fn repeated<'a>(sorted: &'a [(String, Shard)]) -> impl Iterator<Item = Diagnostic> + 'a {
    sorted.windows(2).filter(|pair| pair[0].1.shard == pair[1].1.shard).map(|pair| {
        let (part, one, other) = (pair[0].1.shard, &pair[0].0, &pair[1].0);
        Diagnostic::new(format!("shard {part} is repeated: it is in {one} and in {other}")).help("name each shard once")
    })
}

fn missing(sorted: &[(String, Shard)]) -> Option<Diagnostic> {
    const MOST_NAMED: usize = 50;
    let (_, first) = sorted.first()?;
    let of = first.shard.of;
    let is_absent = |number: &u32| sorted.binary_search_by_key(number, |(_, shard)| shard.shard.number).is_err();
    let mut absent = (1..=of).filter(is_absent).map(|number| Part { number, of }.to_string());
    let named: Vec<String> = absent.by_ref().take(MOST_NAMED).collect();
    let message = match (&named[..], absent.next()) {
        ([], _) => return None,
        ([one], _) => format!("shard {one} is missing"),
        (_, None) => format!("shards {} are missing", named.join(", ")),
        (_, Some(_)) => format!("shards {} and more are missing", named.join(", ")),
    };
    let help = format!("run `{} --shard {}`, and name its folder too", first.recipe.command, named[0]);
    Some(Diagnostic::new(message).help(help))
}
