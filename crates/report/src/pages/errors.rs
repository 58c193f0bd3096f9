//! The order, names and colours of errors, the same in every chart.

use std::collections::BTreeMap;

use quotasim_planner::Summary;

use crate::chart::Colour;

/// The errors that keep their colour from one report to the next, each with its position in the palette.
pub type ErrorColours = [(String, usize)];

#[derive(Clone, Debug)]
pub(super) struct Error {
    pub(super) key: String,
    /// Its key, followed by its label.
    pub(super) name: String,
    /// `None` for the rarest errors, if there are more errors than colours.
    pub(super) colour: Option<Colour>,
}

/// The errors of some results: codes in order, and then names.
pub(super) fn occurring<'a>(results: impl IntoIterator<Item = &'a Summary>, colours: &ErrorColours) -> Vec<Error> {
    let mut seen: BTreeMap<&str, (&str, f64)> = BTreeMap::new();
    for result in results {
        for (key, count) in result.total.errors.iter().filter(|(_, count)| count.any()) {
            let label = result.error_names.get(key).map_or("", |name| &name.label);
            seen.entry(key).or_insert((label, 0.0)).1 += count.0;
        }
    }
    let fixed = |key: &str| colours.iter().find(|(error, _)| error.eq_ignore_ascii_case(key)).map(|entry| entry.1);
    // Where any error has a fixed colour, the other errors keep clear of all the fixed colours.
    let has_fixed = seen.keys().any(|key| fixed(key).is_some());
    let free = (0..Colour::DISTINCT).filter(|colour| !has_fixed || colours.iter().all(|entry| entry.1 != *colour));
    let mut others: Vec<&str> = seen.keys().copied().filter(|key| fixed(key).is_none()).collect();
    others.sort_by(|a, b| seen[b].1.total_cmp(&seen[a].1));
    others.truncate(free.clone().count());
    others.sort_unstable();
    let error = |(key, (label, _)): (&&str, &(&str, f64))| Error {
        key: (*key).to_owned(),
        name: format!("{key} {label}").trim_end().to_owned(),
        colour: fixed(key).or_else(|| free.clone().nth(others.iter().position(|other| other == key)?)).map(Colour::Nth),
    };
    seen.iter().map(error).collect()
}

/// The errors as series: one for each that has a colour, and one for all the rest. Each has the keys that it sums.
pub(super) fn grouped(errors: &[Error]) -> Vec<(String, Colour, Vec<&str>)> {
    let mut groups: Vec<_> =
        errors.iter().filter_map(|error| Some((error.name.clone(), error.colour?, vec![error.key.as_str()]))).collect();
    match &errors.iter().filter(|error| error.colour.is_none()).collect::<Vec<_>>()[..] {
        [] => {}
        [lone] => groups.push((lone.name.clone(), Colour::Muted, vec![&lone.key])),
        rest => {
            let keys = rest.iter().map(|error| error.key.as_str()).collect();
            groups.push((format!("{} other errors", rest.len()), Colour::Muted, keys));
        }
    }
    groups
}

pub(super) fn count(figures: &quotasim_planner::Figures, key: &str) -> f64 {
    figures.errors.get(key).map_or(0.0, |count| count.0)
}
