//! Parsing a dotted path against the table.

use std::sync::LazyLock;

use indexmap::IndexMap;

use super::metric::End;
use super::names::NameKind;
use super::scope::{SECTIONS, Section};
use super::{Figure, Metric, Names};

/// Fields of a result that are not numbers. They are listed so that an error message can say so.
const NOT_NUMBERS: [&str; 28] = [
    "version",
    "name",
    "platform",
    "passed",
    "thresholds",
    "cause",
    "binding_limit",
    "first_drop.limit",
    "first_drop.workload",
    "first_drop.error",
    "first_drop.on_new_servers",
    "error_names",
    "never_fired",
    "unreached",
    "untested_limits",
    "unmeasured_limits",
    "start",
    "observed",
    "overdrawn_limits",
    "assumptions",
    "by_replication",
    "storage.runs_out",
    "limits.{level}.{limit}.peak.bytes",
    "pacers.{pacer}.peak.bytes",
    "pools.{pool}.peak.bytes",
    "limits.{level}.{limit}.peak.unit",
    "pools.{pool}.peak.unit",
    "cost.currency",
];

#[derive(Debug, PartialEq)]
pub(crate) enum PathError {
    /// The path is right as far as `found`, and `name` is none of the `known` parts that can follow.
    Unknown { found: String, name: String, known: Vec<String>, is_error_key: bool },
    /// It names text, a list or a group of figures. `inside` is a part that could follow.
    NotANumber { inside: Option<String> },
    /// It names the interval of this figure, which has none.
    NoInterval(String),
}

/// The patterns of all paths, as a tree with one level for each part.
#[derive(Default)]
struct Node {
    words: IndexMap<&'static str, Node>,
    name: Option<(NameKind, Box<Node>)>,
    figure: Option<(&'static Section, &'static Figure)>,
}

static ROOT: LazyLock<Node> = LazyLock::new(|| {
    let mut root = Node::default();
    for section in &SECTIONS {
        for figure in section.figures {
            root.insert(section.prefix).insert(figure.name).figure = Some((section, figure));
        }
    }
    for pattern in NOT_NUMBERS {
        root.insert(pattern);
    }
    root
});

impl Node {
    fn insert(&mut self, pattern: &'static str) -> &mut Self {
        pattern.split_terminator('.').fold(self, |node, part| match NameKind::of_placeholder(part) {
            Some(kind) => &mut node.name.get_or_insert_with(|| (kind, Box::default())).1,
            None => node.words.entry(part).or_default(),
        })
    }

    fn leads_to_figure(&self) -> bool {
        self.figure.is_some() || self.name.is_some() || self.words.values().any(Self::leads_to_figure)
    }
}

/// The point at which a parse could not go on.
struct Stuck<'p> {
    node: &'static Node,
    /// The last name before that point.
    parent: &'p str,
    /// What is left of the path; `None` if it ended there.
    rest: Option<&'p str>,
}

pub(super) fn parse(path: &str, names: Names<'_>) -> Result<Metric, PathError> {
    if (path == "intervals" || path.starts_with("intervals.")) && names.has_section("intervals") {
        return parse_interval(path, names);
    }
    parse_figure(path, 0, names)
}

fn parse_interval(path: &str, names: Names<'_>) -> Result<Metric, PathError> {
    let start = "intervals.".len();
    if path.len() < start {
        return Err(PathError::NotANumber { inside: Some("drop_rate.high".to_owned()) });
    }
    let ends = [(".low", End::Low), (".high", End::High)].into_iter();
    let mut ends = ends.filter_map(|(suffix, end)| Some((path.strip_suffix(suffix)?, end)));
    let Some((figure, end)) = ends.find(|(figure, _)| figure.len() >= start) else {
        return Err(match parse_figure(path, start, names) {
            Ok(_) => PathError::NotANumber { inside: Some("high".to_owned()) },
            Err(PathError::Unknown { found, name, .. })
                if parse_figure(&found, start.min(found.len()), names).is_ok() =>
            {
                PathError::Unknown { found, name, known: vec!["low".into(), "high".into()], is_error_key: false }
            }
            Err(error) => error,
        });
    };
    let metric = parse_figure(figure, start, names)?;
    if metric.figure.has_interval() {
        Ok(Metric { end: Some(end), ..metric })
    } else {
        Err(PathError::NoInterval(metric.to_string()))
    }
}

/// Parses `path` from byte `start`.
fn parse_figure(path: &str, start: usize, names: Names<'_>) -> Result<Metric, PathError> {
    let Stuck { node, parent, rest } = match descend(&ROOT, Some(&path[start..]), names, &mut Vec::new()) {
        Ok(metric) => return Ok(metric),
        Err(stuck) => stuck,
    };
    let is_root = std::ptr::eq(node, &*ROOT);
    let words =
        node.words.iter().filter(|(word, next)| next.leads_to_figure() && (!is_root || names.has_section(word)));
    let mut known: Vec<String> = words.map(|(word, _)| (*word).to_owned()).collect();
    known.extend(node.name.iter().flat_map(|(kind, _)| names.all(*kind, parent)));
    if is_root && start == 0 && names.has_section("intervals") {
        known.push("intervals".to_owned());
    }
    Err(match rest {
        Some(rest) if node.leads_to_figure() => PathError::Unknown {
            found: path[..(path.len() - rest.len()).saturating_sub(1)].to_owned(),
            name: rest.split('.').next().unwrap_or(rest).to_owned(),
            known,
            is_error_key: matches!(node.name, Some((NameKind::Error, _))),
        },
        _ => PathError::NotANumber { inside: known.into_iter().next() },
    })
}

/// Follows `rest` from `node`. Names may hold dots, so each dot is tried as the end of one.
fn descend<'p>(
    node: &'static Node,
    rest: Option<&'p str>,
    names: Names<'_>,
    taken: &mut Vec<&'p str>,
) -> Result<Metric, Stuck<'p>> {
    let parent = taken.last().copied().unwrap_or("");
    let mut furthest = Stuck { node, parent, rest };
    let Some(rest) = rest else {
        let (section, figure) = node.figure.ok_or(furthest)?;
        let mut taken = taken.iter().map(|name| (*name).to_owned());
        let scope = (section.scope)(&mut || taken.next().unwrap_or_default());
        return Ok(Metric { scope, figure, keys: taken.collect(), end: None });
    };
    let split = |end: usize| (&rest[..end], rest.get(end + 1..));
    let Some((kind, next)) = &node.name else {
        let (word, after) = split(rest.find('.').unwrap_or(rest.len()));
        let is_there = !std::ptr::eq(node, &*ROOT) || names.has_section(word);
        return descend(node.words.get(word).filter(|_| is_there).ok_or(furthest)?, after, names, taken);
    };
    let mut ends: Vec<usize> = rest.match_indices('.').map(|(dot, _)| dot).chain([rest.len()]).collect();
    // The longest known name wins. If any name is allowed, the shortest wins, or it would swallow the figure's own
    // name.
    if !matches!(names, Names::Any) {
        ends.reverse();
    }
    for (name, after) in ends.into_iter().map(split).filter(|(name, _)| names.has(*kind, parent, name)) {
        taken.push(name);
        match descend(next, after, names, taken) {
            Ok(metric) => return Ok(metric),
            Err(stuck) if stuck.rest.map(str::len) < furthest.rest.map(str::len) => furthest = stuck,
            Err(_) => {}
        }
        taken.pop();
    }
    Err(furthest)
}
