//! A value that replaces a scenario's own, at a dotted path.

use std::fmt;
use std::str::FromStr;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::syntax::{Layer, Location, Node, Source, Value, yaml};
use crate::units::{self, Unit};

/// Where an override comes from, for messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Flag,
    Sweep,
    /// A value that the planner tries.
    Probe,
}

/// `PATH=VALUE`. It displays as `--set` takes it.
#[derive(Clone, Debug)]
pub struct Override {
    path: String,
    pub(crate) at: Location,
    pub(crate) node: Node,
    pub(crate) origin: Origin,
}

impl Override {
    /// `value` is YAML if it begins with a bracket or a quote, and plain text otherwise. `null` removes a setting.
    pub fn new(path: &str, value: &str, origin: Origin) -> Result<Self, Diagnostics> {
        let mut this = Self::of_text(path, value.trim(), origin);
        if yaml::segments(&this.path).contains(&"") {
            let help =
                r#"write it as in `users.concurrent=5000`, with an unusual name in quotes: `workloads."misc.".every`"#;
            return Err(this.error(format!("`{path}` is not a path")).help(help).into());
        }
        match value.trim() {
            "" => this.node.value = Value::Blank,
            "null" | "~" => this.node.value = Value::Null,
            text if text.starts_with(['{', '[', '"', '\'']) => {
                this.node = yaml::parse(&this.at.source, this.node.at.range.start)?
            }
            _ => {}
        }
        Ok(this)
    }

    /// The number is in seconds, bytes, events per second, or a share of 1.
    pub fn number(path: &str, number: f64, unit: Unit, origin: Origin) -> Self {
        Self::of_text(path, &units::format(number, unit), origin)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn value(&self) -> String {
        self.node.to_string()
    }

    /// An error that points at the path, where it was written.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }

    pub(crate) fn of_text(path: &str, value: &str, origin: Origin) -> Self {
        let name = match origin {
            Origin::Flag => "--set",
            Origin::Sweep => "sweep",
            Origin::Probe => "plan",
        };
        let path = path.trim();
        let source = Source::new(name, format!("{path}={value}"), Layer::Override);
        let node = Node::text(value, &Location::new(&source, path.len() + 1..source.text.len()));
        Self::of_node(path, &Location::new(&source, 0..path.len()), node, origin)
    }

    pub(crate) fn of_node(path: &str, at: &Location, node: Node, origin: Origin) -> Self {
        Self { path: path.to_owned(), at: at.clone(), node, origin }
    }
}

impl FromStr for Override {
    type Err = Diagnostics;

    fn from_str(text: &str) -> Result<Self, Diagnostics> {
        let (path, value) = yaml::split_assignment(text).ok_or_else(|| {
            Diagnostic::new(format!("`--set {text}` has no value"))
                .help("write PATH=VALUE, as in `users.concurrent=5000`")
        })?;
        Self::new(path, value, Origin::Flag)
    }
}

impl fmt::Display for Override {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.path, self.node)
    }
}

impl PartialEq for Override {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.value() == other.value()
    }
}
