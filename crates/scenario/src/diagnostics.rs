//! Errors and warnings, shown with the line of input that caused them.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::files::File;
use crate::syntax::Location;
use crate::table::line_of;

/// More errors than this would scroll the first one off the screen.
const MOST_SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Parts>);

pub(crate) type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Debug, Default, PartialEq)]
struct Parts {
    message: String,
    place: Option<Place>,
    help: Option<String>,
    notes: Vec<String>,
    is_warning: bool,
    /// The platform's cap that the input exceeds, such as `accounts.structures`.
    cap: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Place {
    Text(Location),
    /// A line of a CSV file, which may be too large to keep, and is read again to be shown.
    Row(File, u64),
    /// A line of the CSV file that is being read, until [`Diagnostic::in_file`] names the file.
    Line(u64),
}

impl Diagnostic {
    /// An error that has no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Parts { message: message.into(), ..Parts::default() }))
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Suggests the nearest of the `known` names, or else lists them.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 48;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(name, known.iter().copied()) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None if known.is_empty() => self,
            None if known.len() > MOST_LISTED => {
                self.help(format!("use one of: {}, ...", known[..MOST_LISTED].join(", ")))
            }
            None => self.help(format!("use one of: {}", known.join(", "))),
        }
    }

    /// The name of the platform's cap that the input exceeds, if that is the error.
    pub fn cap(&self) -> Option<&str> {
        self.0.cap.as_deref()
    }

    pub(crate) fn of_cap(mut self, name: impl Into<String>) -> Self {
        self.0.cap = Some(name.into());
        self
    }

    /// The first line, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The notes, and then the help.
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        self.0.notes.iter().chain(&self.0.help).map(String::as_str)
    }

    /// If it points into this YAML file: the text before the underlined part, and that part.
    pub fn underlined_in(&self, path: &Path) -> Option<(&str, &str)> {
        let location = self.location().filter(|location| Path::new(&location.source.name) == path)?;
        let (text, range) = (&location.source.text, underlined(location));
        Some((text.get(..range.start)?, text.get(range)?))
    }

    /// The message, the underlined line and the help.
    pub fn render(&self, colour: bool) -> String {
        let parts = &self.0;
        let level = if parts.is_warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(&parts.message));
        match &parts.place {
            Some(Place::Text(location @ Location { source, .. })) => {
                let mark = AnnotationKind::Primary.span(underlined(location));
                group = group.element(Snippet::source(&source.text).path(&source.name).annotation(mark));
            }
            Some(Place::Row(file, line)) => {
                let row = line_of(file, *line).unwrap_or_default();
                let mark = AnnotationKind::Primary.span(quoted_cell(&parts.message, &row).unwrap_or(0..row.len()));
                let snippet = Snippet::source(row).line_start(*line as usize).path(file.path.to_string_lossy());
                group = group.element(snippet.annotation(mark));
            }
            Some(Place::Line(_)) | None => {}
        }
        let printable = |text: &String| text.replace(char::is_control, " ");
        group = group.elements(parts.notes.iter().map(|note| Level::NOTE.message(printable(note))));
        group = group.elements(parts.help.iter().map(|help| Level::HELP.message(printable(help))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    pub(crate) fn at(mut self, location: &Location) -> Self {
        self.0.place = Some(Place::Text(location.clone()));
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.place = Some(Place::Line(line));
        self
    }

    pub(crate) fn line(&self) -> Option<u64> {
        if let Some(Place::Line(line)) = self.0.place { Some(line) } else { None }
    }

    /// Points an error of a CSV file at its row, or else at the setting that names the file.
    pub(crate) fn in_file(mut self, file: &File, named_at: &Location) -> Self {
        let Some(line) = self.line() else {
            self.0.message = format!("{}: {}", file.path.display(), self.0.message);
            return self.at(named_at);
        };
        self.0.place = Some(Place::Row(file.clone(), line));
        self
    }

    /// The error of a CSV file on one line, for an error that is found during a run.
    pub(crate) fn one_line(&self) -> String {
        let line = self.line().map(|line| format!("line {line}: ")).unwrap_or_default();
        format!("{line}{}; {}", self.0.message, self.0.help.as_deref().unwrap_or_default())
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        if let Some(Place::Text(location)) = &self.0.place { Some(location) } else { None }
    }

    pub(crate) fn into_warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Whether both have the same message and location. Their notes may differ.
    pub fn is_like(&self, other: &Self) -> bool {
        self.order() == other.order()
    }

    /// Diagnostics sort by file, then by position.
    fn order(&self) -> (Option<(&Path, u64)>, &str) {
        let position = self.0.place.as_ref().map(|place| match place {
            Place::Text(location) => (Path::new(&location.source.name), location.range.start as u64),
            Place::Row(file, line) => (file.path.as_path(), *line),
            Place::Line(line) => (Path::new(""), *line),
        });
        (position, self.message())
    }
}

/// A map or a list is marked by its first line.
fn underlined(Location { source, range }: &Location) -> Range<usize> {
    let first_line = source.text.get(range.clone()).and_then(|text| text.lines().next()).unwrap_or("");
    let start = source.text.floor_char_boundary(range.start);
    start..start + first_line.len()
}

/// The position in the row of the first value that the message quotes. A part of a longer word does not count.
fn quoted_cell(message: &str, row: &str) -> Option<Range<usize>> {
    let is_whole = |cell: &Range<usize>| {
        !row[..cell.start].ends_with(char::is_alphanumeric) && !row[cell.end..].starts_with(char::is_alphanumeric)
    };
    let values = message.split('`').skip(1).step_by(2).filter(|value| !value.is_empty());
    values.flat_map(|value| row.match_indices(value)).map(|(at, value)| at..at + value.len()).find(is_whole)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        let mut blocks: Vec<String> = self.0.iter().take(MOST_SHOWN).map(|error| error.render(colour)).collect();
        if self.0.len() > MOST_SHOWN {
            blocks.push("... and more errors, which are shown after you fix these".to_owned());
        }
        blocks.join("\n\n")
    }

    /// Sorts by location, and removes duplicates.
    pub fn sorted(mut errors: Vec<Diagnostic>) -> Self {
        errors.sort_by(|a, b| a.order().cmp(&b.order()));
        errors.dedup_by(|a, b| a.is_like(b));
        Self(errors)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}

/// The known name for which `name` is most likely a typo, if any is close.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let name = name.to_lowercase();
    let length = name.chars().count();
    let distance = |candidate: &'a str| {
        let lower = candidate.to_lowercase();
        let edits = strsim::osa_distance(&name, &lower);
        let is_part = length >= 4 && lower.len() >= 4 && (lower.contains(&name) || name.starts_with(&lower));
        let is_typo = edits <= (length / 3).max(1);
        (is_typo || is_part).then_some((!is_typo, edits, candidate))
    };
    let known = known.into_iter().filter(|candidate| candidate.len() <= LONGEST_NAME);
    known.filter_map(distance).min_by_key(|&(is_far, edits, _)| (is_far, edits)).map(|(.., candidate)| candidate)
}
