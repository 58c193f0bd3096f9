//! From text to a tree, within the stated limits.

use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Node, Value, same_name};
use crate::bounds;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::syntax::source::{Location, Source};

/// The one document that a source holds from byte `offset` on.
pub(crate) fn parse(source: &Arc<Source>, offset: usize) -> Result<Node, Diagnostics> {
    let (node, yaml_errors) = parse_with_errors(source, offset)?;
    if yaml_errors.is_empty() { Ok(node) } else { Err(Diagnostics::sorted(yaml_errors)) }
}

/// Like [`parse`], but also returns a tree after errors that allow one, such as a repeated key.
pub(crate) fn parse_with_errors(source: &Arc<Source>, offset: usize) -> Result<(Node, Vec<Diagnostic>), Diagnostics> {
    if source.text.len() > bounds::FILE_BYTES {
        let message =
            format!("{} is larger than {} MB, the maximum for a YAML file", source.name, bounds::FILE_BYTES >> 20);
        return Err(Diagnostic::new(message).help("put long curves and logs in CSV files").into());
    }
    let offset = if source.text[offset..].starts_with('\u{feff}') { offset + '\u{feff}'.len_utf8() } else { offset };
    let parser = Parser::new_from_str(&source.text[offset..]);
    let mut builder =
        Builder { source, offset, parser, anchors: FxHashMap::default(), values: 0, deepest: 0, errors: vec![] };
    match builder.document() {
        Ok(node) => Ok((node, builder.errors)),
        Err(error) => Err(Diagnostics::sorted(builder.errors.into_iter().chain([error]).collect())),
    }
}

/// The value of an alias, and its size when it is expanded.
struct Anchored {
    node: Node,
    values: usize,
    height: usize,
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    offset: usize,
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Anchored>,
    values: usize,
    deepest: usize,
    errors: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Node, Diagnostic> {
        let mut root = Node { value: Value::Blank, at: Location::new(self.source, self.offset..self.offset) };
        loop {
            match self.event()? {
                None => return Ok(root),
                Some((event, at)) if event.is_node() => {
                    let node = self.node(event, at, 0)?;
                    if root.value == Value::Blank {
                        root = node;
                    } else if node.value != Value::Blank {
                        let error = node.at.error("a second YAML document begins here");
                        return Err(error.help("put each document in its own file"));
                    }
                }
                Some(_) => {}
            }
        }
    }

    fn event(&mut self) -> Result<Option<(Event<'a>, Location)>, Diagnostic> {
        let Some(next) = self.parser.next() else { return Ok(None) };
        let (event, span) = next.map_err(|error| self.syntax_error(&error))?;
        let range = span.byte_range().unwrap_or_default();
        Ok(Some((event, Location::new(self.source, self.offset + range.start..self.offset + range.end))))
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let text = &self.source.text;
        let start = text.floor_char_boundary(self.offset + error.marker().byte_offset().unwrap_or(0));
        let line = text[text[..start].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or("");
        let opens_inside_word = |(index, _): (usize, &str)| line[..index].ends_with(|letter| !" [\"'".contains(letter));
        let help = if line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces, not tabs"
        } else if text.lines().any(|line| line.starts_with("```")) {
            "remove the lines of backticks, which are Markdown"
        } else if line.match_indices('{').any(opens_inside_word) {
            "put quotes around text that contains braces, as in `key: \"player_{user}\"`"
        } else {
            "check the indentation, that a space follows each colon, and that every bracket and quote is closed"
        };
        let at = Location::new(self.source, start..text.ceil_char_boundary(start + 1));
        at.error(format!("this is not valid YAML: {}", error.info())).help(help)
    }

    fn spend(&mut self, values: usize, depth: usize, at: &Location) -> Result<(), Diagnostic> {
        self.values += values;
        self.deepest = self.deepest.max(depth);
        if depth > bounds::NESTING {
            Err(at.error(format!("lists and maps are nested more than {} deep", bounds::NESTING)))
        } else if self.values > bounds::VALUES {
            Err(at.error(format!("the file has more than {} values after aliases are expanded", bounds::VALUES)))
        } else {
            Ok(())
        }
    }

    fn node(&mut self, event: Event<'a>, mut at: Location, depth: usize) -> Result<Node, Diagnostic> {
        let (values_before, deepest_before) = (self.values, std::mem::take(&mut self.deepest));
        self.spend(1, depth, &at)?;
        let (value, anchor) = match event {
            Event::Scalar { value, style, anchor_id, .. } => (self.scalar(&value, style, &at)?, anchor_id),
            Event::SequenceStart { anchor_id, .. } => {
                let items = self.children(&mut at, depth)?;
                self.refuse_grouped_digits(&items);
                (Value::List(items.into()), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => {
                let children = self.children(&mut at, depth)?;
                (Value::Map(self.entries(&children).into()), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let anchored =
                    self.anchors.get(&anchor_id).ok_or_else(|| at.error("this alias is inside its own anchor"))?;
                let value = anchored.node.value.clone();
                self.spend(anchored.values, depth + anchored.height, &at)?;
                (value, 0)
            }
            _ => (Value::Blank, 0),
        };
        let node = Node { value, at };
        if anchor != 0 {
            let (values, height) = (self.values - values_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), values, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn scalar(&self, text: &str, style: ScalarStyle, at: &Location) -> Result<Value, Diagnostic> {
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        Ok(match text {
            "" if is_plain => Value::Blank,
            "~" if is_plain && self.written(at) != "~" => Value::Blank,
            "~" | "null" | "Null" | "NULL" if is_plain => Value::Null,
            _ if text.chars().nth(bounds::TEXT).is_some() => {
                return Err(at.error(format!("this text is longer than {} characters", bounds::TEXT)));
            }
            _ if is_plain => Value::Text(text.trim().into()),
            _ => Value::Text(text.into()),
        })
    }

    fn written(&self, at: &Location) -> &'a str {
        self.source.text.get(at.range.clone()).unwrap_or("")
    }

    /// The nodes up to the end of the list or map that began `at`, which grows to cover them.
    fn children(&mut self, at: &mut Location, depth: usize) -> Result<Vec<Node>, Diagnostic> {
        let mut children = Vec::new();
        while let Some((event, child_at)) = self.event()? {
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                at.range.end = at.range.end.max(child_at.range.end);
                break;
            } else if event.is_node() {
                children.push(self.node(event, child_at, depth + 1)?);
            }
        }
        Ok(children)
    }

    /// Whether only a comma stands between a digit of one value and a digit of the next.
    fn splits_number(&self, before: &Location, after: &Location) -> bool {
        let is_digit = |letter: char| letter.is_ascii_digit();
        self.source.text.get(before.range.end..after.range.start) == Some(",")
            && self.written(before).ends_with(is_digit)
            && self.written(after).starts_with(is_digit)
    }

    /// `[1,000, 2,000]` is four numbers to YAML, but the user meant two.
    fn refuse_grouped_digits(&mut self, items: &[Node]) {
        let is_split = |pair: &[Node]| self.splits_number(&pair[0].at, &pair[1].at);
        let is_spaced = |pair: &[Node]| pair[1].at.range.start > pair[0].at.range.end + 1;
        let any_spaced = items.windows(2).any(is_spaced);
        let is_suspect = |pair: &&[Node]| {
            let after = self.written(&pair[1].at).as_bytes();
            is_split(pair) && (any_spaced || (after[0] == b'0' && after.get(1).is_some_and(u8::is_ascii_digit)))
        };
        if let Some(pair) = items.windows(2).find(is_suspect) {
            let at = Location::new(self.source, pair[0].at.range.start..pair[1].at.range.end);
            let error = at.error(format!("in a list, `{}` could be one value or two", self.written(&at)));
            let help = "write numbers without commas here, as in `1000` or `1.5`, and a space after each comma";
            self.errors.push(error.help(help));
        }
    }

    fn entries(&mut self, children: &[Node]) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut inherited: Vec<&Entry> = Vec::new();
        let mut seen = FxHashSet::default();
        for [key, node] in children.as_chunks::<2>().0 {
            let name = if key.is_null() { Some(self.written(&key.at)) } else { key.as_text() };
            match (name, entries.last_mut()) {
                (None, _) => self
                    .errors
                    .push(key.at.error("a name is needed here").help("put quotes around text that contains braces")),
                // `{concurrent: 1,000}` reaches us as `concurrent: 1` and a key `000` with no value.
                (_, Some(last)) if node.value == Value::Blank && self.splits_number(&last.node.at, &key.at) => {
                    let at = Location::new(self.source, last.node.at.range.start..key.at.range.end);
                    last.node = Node::text(self.written(&at), &at);
                }
                (Some("<<"), _) => match &node.value {
                    Value::Map(more) => inherited.extend(more.iter()),
                    Value::List(maps) if maps.iter().all(Node::is_map) => {
                        inherited.extend(maps.iter().flat_map(Node::entries))
                    }
                    _ => self.errors.push(node.at.error("`<<` takes a map, or a list of maps")),
                },
                (Some(name), _) if seen.insert(name.to_ascii_lowercase()) => {
                    let mut node = node.clone();
                    if node.value == Value::Blank {
                        node.at = key.at.clone();
                    }
                    entries.push(Entry::new(name, &key.at, node));
                }
                (Some(name), _) if self.errors.len() < bounds::KINDS => {
                    let first = entries.iter().find(|entry| same_name(&entry.key, name));
                    let line = self.source.text[..first.map_or(0, |it| it.at.range.start)].matches('\n').count() + 1;
                    let error = key.at.error(format!("`{name}` is repeated: it is also on line {line}"));
                    self.errors.push(error.help("keep one of them, or give them different names"));
                }
                _ => {}
            }
        }
        inherited.retain(|entry| seen.insert(entry.key.to_ascii_lowercase()));
        inherited.into_iter().cloned().chain(entries).collect()
    }
}
