//! Changes YAML text so that it holds another tree. Comments and layout stay as they are.

use std::ops::Range;

use super::{Entry, Node, Value, quoted};

/// The text that replaces a range.
pub(crate) type Splice = (Range<usize>, String);

/// Whether two trees hold the same values. The order of a map's entries does not count.
pub(crate) fn same(a: &Node, b: &Node) -> bool {
    match (&a.value, &b.value) {
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b)),
        (Value::Map(_), Value::Map(_)) => {
            kept(a).count() == kept(b).count()
                && kept(a).all(|entry| b.entry(&entry.key).is_some_and(|other| same(&entry.node, &other.node)))
        }
        (a, b) => a == b,
    }
}

/// One step from the text that `old` was parsed from towards `new`; `None` if this way of writing it cannot be edited.
pub(crate) fn next_splice(old: &Node, new: &Node) -> Option<Splice> {
    match (&old.value, &new.value) {
        _ if is_alias(old) => replace(old, new),
        (Value::Map(_), Value::Map(_)) => splice_map(old, new),
        (Value::List(before), Value::List(after)) => {
            let differs = before.iter().zip(after.iter()).position(|(a, b)| !same(a, b));
            let spans = || before.iter().map(|item| item_span(old, item)).collect::<Option<Vec<_>>>();
            match differs {
                _ if before.len() > after.len() => remove(old, &spans()?, differs.unwrap_or(after.len())),
                Some(index) => next_splice(&before[index], &after[index]),
                None => {
                    let dash = if is_block(old) { "- " } else { "" };
                    append(old, &spans()?, &format!("{dash}{}", flow(after.get(before.len())?)))
                }
            }
        }
        _ => replace(old, new),
    }
}

fn splice_map(old: &Node, new: &Node) -> Option<Splice> {
    // The other entries come through `<<`, and an entry of the map's own overrides them.
    let own: Vec<&Entry> = old.entries().iter().filter(|entry| old.at.range.contains(&entry.at.range.start)).collect();
    let spans: Vec<_> = own.iter().map(|entry| entry.at.range.start..entry_end(entry)).collect();
    let changed = kept(new).find(|entry| old.entry(&entry.key).is_none_or(|before| !same(&before.node, &entry.node)));
    let Some(entry) = changed else {
        let is_gone = |entry: &&Entry| new.entry(&entry.key).is_none_or(|after| after.node.value == Value::Removed);
        return remove(old, &spans, own.iter().position(is_gone)?);
    };
    let Some(before) = own.iter().find(|before| super::same_name(&before.key, &entry.key)) else {
        return append(old, &spans, &if is_block(old) { block(entry) } else { pair(entry) });
    };
    let keeps_kind = std::mem::discriminant(&before.node.value) == std::mem::discriminant(&entry.node.value);
    if before.node.value == Value::Blank || (is_block(&before.node) && !keeps_kind) {
        return Some((before.at.range.start..entry_end(before), pair(entry)));
    }
    next_splice(&before.node, &entry.node)
}

fn replace(old: &Node, new: &Node) -> Option<Splice> {
    Some((old.at.range.start..end(old), flow(new)))
}

/// Adds an entry or an item after those at `spans`.
fn append(parent: &Node, spans: &[Range<usize>], new: &str) -> Option<Splice> {
    let text = text(parent);
    let (at, added) = match spans.last() {
        Some(last) if is_block(parent) => {
            let line = format!("\n{}", " ".repeat(last.start - line_start(text, last.start)));
            let gap = if line == "\n" && parent.is_map() { "\n" } else { "" };
            (line_end(text, last.end), format!("{gap}{line}{}", new.replace('\n', &line)))
        }
        Some(last) => (last.end, format!(", {new}")),
        None if parent.entries().is_empty() => (parent.at.range.start + 1, new.to_owned()),
        None => return None,
    };
    Some((at..at, added))
}

/// Takes out the entry or item at `spans[index]`.
fn remove(parent: &Node, spans: &[Range<usize>], index: usize) -> Option<Splice> {
    let (text, span) = (text(parent), spans.get(index)?);
    let line = line_start(text, span.start);
    let range = match (index.checked_sub(1), spans.get(index + 1)) {
        (None, None) if is_block(parent) => {
            return Some((span.clone(), if parent.is_map() { "{}" } else { " []" }.to_owned()));
        }
        _ if is_block(parent) && text[line..span.start].trim().is_empty() => {
            line..text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1)
        }
        (_, Some(next)) => span.start..next.start,
        (Some(previous), None) => spans[previous].end..span.end,
        (None, None) => span.start..parent.at.range.end - 1,
    };
    Some((range, String::new()))
}

fn text(node: &Node) -> &str {
    &node.at.source.text
}

fn is_alias(node: &Node) -> bool {
    text(node)[node.at.range.start..].starts_with('*')
}

/// Whether the node is a list or a map without brackets.
fn is_block(node: &Node) -> bool {
    matches!(node.value, Value::List(_) | Value::Map(_))
        && !text(node)[node.at.range.start..].starts_with(['{', '[', '*'])
}

/// Where the node's last value ends. A block's own range runs on over the comments after it.
fn end(node: &Node) -> usize {
    let last = match &node.value {
        Value::List(items) if is_block(node) => items.last().map(end),
        Value::Map(entries) if is_block(node) => entries.last().map(entry_end),
        _ => None,
    };
    let written = text(node)[node.at.range.clone()].trim_end();
    last.filter(|last| *last > node.at.range.start).unwrap_or(node.at.range.start + written.len())
}

fn entry_end(entry: &Entry) -> usize {
    if entry.node.value != Value::Blank {
        return end(&entry.node);
    }
    let text = text(&entry.node);
    let after_key = text[entry.at.range.end..].trim_start_matches(' ');
    after_key.strip_prefix(':').map_or(entry.at.range.end, |rest| text.len() - rest.len())
}

/// An item with its dash, if it has one.
fn item_span(list: &Node, item: &Node) -> Option<Range<usize>> {
    let start = item.at.range.start;
    Some(if is_block(list) { text(list)[..start].rfind('-')? } else { start }..end(item))
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end)
}

fn kept(map: &Node) -> impl Iterator<Item = &Entry> {
    map.entries().iter().filter(|entry| entry.node.value != Value::Removed)
}

/// An entry of a block. A map of maps gets a line for each of them.
fn block(entry: &Entry) -> String {
    if kept(&entry.node).count() == 0 || !kept(&entry.node).all(|inner| inner.node.is_map()) {
        return pair(entry);
    }
    kept(&entry.node).fold(format!("{}:", scalar(&entry.key)), |lines, inner| format!("{lines}\n  {}", pair(inner)))
}

fn pair(entry: &Entry) -> String {
    format!("{}: {}", scalar(&entry.key), flow(&entry.node))
}

fn flow(node: &Node) -> String {
    match &node.value {
        Value::Blank => String::new(),
        Value::Null | Value::Removed => "null".to_owned(),
        Value::Text(text) => scalar(text),
        Value::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Map(_) => format!("{{{}}}", kept(node).map(pair).collect::<Vec<_>>().join(", ")),
    }
}

fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphanumeric() || "$._/".contains(first))
        && !text.contains(|letter: char| ",:#{}[]".contains(letter) || letter.is_control())
        && !text.eq_ignore_ascii_case("null")
        && text.trim() == text;
    if is_plain { text.to_owned() } else { quoted(text) }
}
