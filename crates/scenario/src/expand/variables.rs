//! `$name`, `$name * 2` and `${name}` inside text, for a scenario's `vars` and a library's parameters.

use crate::bounds;
use crate::syntax::{Entry, Node, Sink, Value, same_name};
use crate::units::{self, Unit};

pub(crate) struct Variables<'a> {
    entries: &'a [Entry],
    values: Vec<Slot>,
    /// The number of values that were visited or copied so far.
    spent: usize,
}

#[derive(Clone)]
enum Slot {
    Unused,
    Resolving,
    /// The value, and the number of values inside it.
    Resolved(Node, usize),
}

impl<'a> Variables<'a> {
    pub(crate) fn new(entries: &'a [Entry]) -> Self {
        Self { entries, values: vec![Slot::Unused; entries.len()], spent: 0 }
    }

    /// Subtrees without variables are shared, and a text with an error stays unchanged.
    pub(crate) fn fill(&mut self, node: &Node, sink: &mut Sink) -> Node {
        self.changed(node, 0, sink).unwrap_or_else(|| node.clone())
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().zip(&self.values).filter(|(_, slot)| matches!(slot, Slot::Unused)).map(|(entry, _)| entry)
    }

    fn changed(&mut self, node: &Node, depth: usize, sink: &mut Sink) -> Option<Node> {
        self.spent += 1;
        if depth > 2 * bounds::NESTING {
            return sink.fail(node.at.error("variables are nested too deep"));
        }
        let value = match &node.value {
            Value::Text(text) if text.contains('$') => {
                let errors_before = sink.error_count;
                let filled = self.fill_text(text, node, depth, sink);
                if sink.error_count > errors_before {
                    sink.mute(&node.at);
                }
                return filled;
            }
            Value::List(items) => Value::List(map_changed(items, |item| self.changed(item, depth + 1, sink))?.into()),
            Value::Map(entries) => {
                let fill = |entry: &Entry| Some(entry.with(self.changed(&entry.node, depth + 1, sink)?));
                Value::Map(map_changed(entries, fill)?.into())
            }
            _ => return None,
        };
        Some(Node { value, at: node.at.clone() })
    }

    fn fill_text(&mut self, text: &str, node: &Node, depth: usize, sink: &mut Sink) -> Option<Node> {
        if text.starts_with("$$") {
            return Some(Node::text(&text[1..], &node.at));
        }
        let is_name = |name: &&str| name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
        if let Some(reference) = text.strip_prefix('$').filter(is_name) {
            let Some((name, factor)) = reference.split_once('*') else {
                return self.value(reference, node, depth, sink);
            };
            let factor = sink.ok(units::parse(factor, Unit::Number).map_err(|error| error.at(&node.at)))?;
            return scale(&self.value(name.trim(), node, depth, sink)?, factor, sink);
        }
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, more)| Some((before, more.split_once('}')?)))
        {
            let value = self.value(name, node, depth, sink)?;
            filled = filled + before + sink.text(&value, "text")?;
            if filled.len() > 4 * bounds::TEXT {
                return sink.fail(node.at.error("this text is too long after its variables are replaced"));
            }
            rest = after;
        }
        (rest.len() < text.len()).then(|| Node::text(&(filled + rest), &node.at))
    }

    fn value(&mut self, name: &str, usage: &Node, depth: usize, sink: &mut Sink) -> Option<Node> {
        if sink.is_full() {
            return None;
        } else if let Some(extra) = self.entries.get(bounds::ENTRIES) {
            return sink.fail(extra.at.error(format!("there can be at most {} variables", bounds::ENTRIES)));
        }
        let Some(index) = self.entries.iter().position(|entry| same_name(&entry.key, name)) else {
            let error = usage.at.error(format!("there is no variable named `{name}`"));
            let error = error.help(format!("add it, as in `vars: {{{name}: 10}}`, or write `$$` for a dollar sign"));
            return sink.fail(error.suggest(name, self.entries.iter().map(|entry| &*entry.key)));
        };
        let value = match &self.values[index] {
            Slot::Resolving => {
                let error = usage.at.error(format!("the variable `{name}` depends on itself"));
                return sink.fail(error.help("give it a value that does not use this variable"));
            }
            Slot::Resolved(value, size) => {
                self.spent += size;
                value.clone()
            }
            Slot::Unused => {
                self.values[index] = Slot::Resolving;
                let (written, spent_before) = (&self.entries[index].node, self.spent);
                let value = self.changed(written, depth + 1, sink).unwrap_or_else(|| written.clone());
                self.values[index] = Slot::Resolved(value.clone(), self.spent - spent_before);
                value
            }
        };
        if self.spent > 2 * bounds::VALUES {
            self.spent = 2 * bounds::VALUES;
            let message = format!("there are more than {} values after the variables are replaced", bounds::VALUES);
            return sink.fail(usage.at.error(message));
        }
        Some(value)
    }
}

/// The items with `change` applied, or `None` if it changed none.
fn map_changed<T: Clone>(items: &[T], mut change: impl FnMut(&T) -> Option<T>) -> Option<Vec<T>> {
    let mut changed: Option<Vec<T>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(item) = change(item) {
            changed.get_or_insert_with(|| items.to_vec())[index] = item;
        }
    }
    changed
}

/// Multiplies a number, or each number of a distribution.
fn scale(node: &Node, factor: f64, sink: &mut Sink) -> Option<Node> {
    let value = match &node.value {
        Value::Text(text) => {
            let unit = Unit::written_in(text).unwrap_or(Unit::Number);
            let number = sink.ok(units::parse(text, unit).map_err(|error| error.at(&node.at)))?;
            Value::Text(units::format(number * factor, unit).into())
        }
        Value::List(items) => Value::List(items.iter().map(|item| scale(item, factor, sink)).collect::<Option<_>>()?),
        Value::Map(entries) => Value::Map(
            entries.iter().map(|entry| Some(entry.with(scale(&entry.node, factor, sink)?))).collect::<Option<_>>()?,
        ),
        other => other.clone(),
    };
    Some(Node { value, at: node.at.clone() })
}
