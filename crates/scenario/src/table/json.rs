//! JSON as a stream, with the line of each value.

use std::io::{BufReader, Read, Take};

use struson::reader::{JsonReader, JsonReaderPosition, JsonStreamReader, ReaderError, ReaderSettings, ValueType};

use super::errors::invalid;
use super::header::words;
use super::reader::{decoded, unreadable};
use crate::bounds;
use crate::diagnostics::{Diagnostic, Parsed};
use crate::files::{Decoded, File};

/// An entry of a HAR file may hold a whole download.
const LONGEST_OBJECT: u64 = 256 << 20;
/// Lists of `{name, value}`, which are read as if they were objects.
const PAIR_LISTS: [&str; 3] = [".headers", ".queryString", ".cookies"];

type Stream<'a> = JsonStreamReader<Take<BufReader<Decoded<'a>>>>;
type Streamed<T> = Result<T, ReaderError>;

pub(super) struct Json<'a> {
    stream: Stream<'a>,
    path: String,
}

impl<'a> Json<'a> {
    pub(super) fn open(file: &'a File) -> Parsed<Self> {
        let settings = ReaderSettings {
            allow_multiple_top_level: true,
            allow_trailing_comma: true,
            track_path: false,
            max_nesting_depth: Some(4 * bounds::NESTING as u32),
            restrict_number_values: false,
            ..ReaderSettings::default()
        };
        let source = BufReader::with_capacity(1 << 16, decoded(file)?).take(LONGEST_OBJECT);
        Ok(Self { stream: JsonStreamReader::new_custom(source, settings), path: String::new() })
    }

    fn step<T>(&mut self, step: impl FnOnce(&mut Stream<'a>) -> Streamed<T>) -> Parsed<T> {
        step(&mut self.stream).map_err(|error| self.explain(error))
    }

    fn explain(&mut self, error: ReaderError) -> Diagnostic {
        let position = self.stream.current_position(false);
        let column = position.line_pos.map_or(0, |at| at.column + 1);
        let error = match error {
            _ if self.stream.reader_mut().limit() == 0 => {
                invalid("this object is larger than 256 MB", "save the file without the bodies of responses")
            }
            ReaderError::SyntaxError(error) => invalid(
                format!("this is not valid JSON: {} at character {column}", words(&error.kind.to_string())),
                "correct it; if a line was cut short, delete that line",
            ),
            ReaderError::UnexpectedValueType { expected, actual, .. } => invalid(
                format!("expected a JSON {expected} at character {column}, but found a JSON {actual}")
                    .to_lowercase()
                    .replace("json", "JSON"),
                "check that this is the right file, and its `format`",
            ),
            ReaderError::MaxNestingDepthExceeded { max_nesting_depth, .. } => {
                invalid(format!("this JSON is nested more than {max_nesting_depth} deep"), "remove the deep field")
            }
            ReaderError::IoError { error, .. } if error.kind() == std::io::ErrorKind::InvalidData => {
                invalid(format!("character {column} is not in UTF-8"), "save the file as UTF-8")
            }
            other => return unreadable(other),
        };
        error.at_line(line(&position))
    }

    pub(super) fn is_at_list(&mut self) -> Parsed<bool> {
        Ok(self.step(Stream::peek)? == ValueType::Array)
    }

    pub(super) fn begin_list(&mut self) -> Parsed<()> {
        self.step(Stream::begin_array)
    }

    pub(super) fn begin_object(&mut self) -> Parsed<()> {
        self.step(Stream::begin_object)
    }

    /// Whether the list has another item. If not, the list is left.
    pub(super) fn has_item(&mut self) -> Parsed<bool> {
        self.step(|stream| if stream.has_next()? { Ok(true) } else { stream.end_array().map(|()| false) })
    }

    /// Whether another value follows one at the top of the file.
    pub(super) fn has_another(&mut self) -> Parsed<bool> {
        self.step(Stream::has_next)
    }

    /// Moves to the object's next field with one of these names. If there is none, the object is left.
    pub(super) fn field<'n>(&mut self, names: &[&'n str]) -> Parsed<Option<&'n str>> {
        self.step(|stream| {
            while stream.has_next()? {
                let name = stream.next_name()?;
                let wanted = names.iter().find(|wanted| **wanted == name);
                if let Some(name) = wanted
                    && stream.peek()? != ValueType::Null
                {
                    return Ok(Some(*name));
                }
                stream.skip_value()?;
            }
            stream.end_object().map(|()| None)
        })
    }

    /// Reads an object, shows each plain value in it with its dotted path, and returns the line on which it starts.
    pub(super) fn flatten(&mut self, mut visit: impl FnMut(&str, &str)) -> Parsed<u64> {
        self.stream.reader_mut().set_limit(LONGEST_OBJECT);
        self.step(Stream::peek)?;
        let line = line(&self.stream.current_position(false));
        self.path.clear();
        // An object that is cut short is noticed only on a later line.
        fields(&mut self.stream, &mut self.path, &mut visit).map_err(|error| {
            let error = self.explain(error);
            match error.line() {
                Some(found) if found > line => error.note(format!("the object starts on line {line}")),
                _ => error,
            }
        })?;
        Ok(line)
    }
}

fn line(position: &JsonReaderPosition) -> u64 {
    position.line_pos.map_or(0, |at| at.line) + 1
}

fn fields(stream: &mut Stream<'_>, path: &mut String, visit: &mut impl FnMut(&str, &str)) -> Streamed<()> {
    stream.begin_object()?;
    let length = path.len();
    while stream.has_next()? {
        path.push_str(if length == 0 { "" } else { "." });
        path.push_str(stream.next_name()?);
        // Every field below would repeat a long name.
        if path.len() > bounds::TEXT {
            stream.skip_value()?
        } else {
            value(stream, path, visit)?
        }
        path.truncate(length);
    }
    stream.end_object()
}

fn value(stream: &mut Stream<'_>, path: &mut String, visit: &mut impl FnMut(&str, &str)) -> Streamed<()> {
    match stream.peek()? {
        ValueType::Object => fields(stream, path, visit)?,
        ValueType::Array => list(stream, path, visit)?,
        ValueType::String => visit(path, stream.next_str()?),
        ValueType::Number => visit(path, stream.next_number_as_str()?),
        ValueType::Boolean => visit(path, if stream.next_bool()? { "true" } else { "false" }),
        ValueType::Null => stream.next_null().map(|()| visit(path, ""))?,
    }
    Ok(())
}

/// Of most lists only the first item is read, as `name.0`.
fn list(stream: &mut Stream<'_>, path: &mut String, visit: &mut impl FnMut(&str, &str)) -> Streamed<()> {
    stream.begin_array()?;
    let (length, has_pairs) = (path.len(), PAIR_LISTS.iter().any(|name| path.ends_with(name)));
    let mut is_first = true;
    while stream.has_next()? {
        if has_pairs && stream.peek()? == ValueType::Object {
            let (name, text) = pair(stream)?;
            path.extend([".", &name.to_ascii_lowercase()]);
            visit(path, &text);
        } else if std::mem::take(&mut is_first) {
            path.push_str(".0");
            value(stream, path, visit)?;
        } else {
            stream.skip_value()?;
        }
        path.truncate(length);
    }
    stream.end_array()
}

fn pair(stream: &mut Stream<'_>) -> Streamed<(String, String)> {
    let (mut name, mut text) = (String::new(), String::new());
    stream.begin_object()?;
    while stream.has_next()? {
        let part = match stream.next_name()? {
            "name" => Some(&mut name),
            "value" => Some(&mut text),
            _ => None,
        };
        match part {
            Some(part) if stream.peek()? == ValueType::String => *part = stream.next_string()?,
            _ => stream.skip_value()?,
        }
    }
    stream.end_object().map(|()| (name, text))
}
