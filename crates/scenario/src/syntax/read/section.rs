//! Maps with a fixed set of fields.

use serde_json::json;

use super::{Schema, Sink};
use crate::syntax::yaml::{Node, Value};

/// Declares a struct of optional, located fields, and its reader. Field comments become the schema's descriptions.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident { $(#[doc = $doc:literal] $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        #[allow(dead_code, reason = "some fields take effect on the tree, and are only checked here")]
        pub(crate) struct $name {
            pub(crate) origin: $crate::syntax::Location,
            /// An error in it was reported, so a field that seems to be missing may only be misspelled.
            pub(crate) has_errors: bool,
            $(#[doc = $doc] pub(crate) $field: $crate::syntax::Field<$type>,)*
        }

        impl $name {
            #[allow(dead_code, reason = "few sections are asked for their fields")]
            pub(crate) const FIELDS: &[&str] = &[$(stringify!($field)),*];

            /// Returns a required field, or reports that it is missing.
            #[allow(dead_code, reason = "not every section has such a field")]
            pub(crate) fn need<'a, T>(&self, field: &'a Option<T>, example: &str, sink: &mut $crate::syntax::Sink) -> Option<&'a T> {
                if field.is_none() && !self.has_errors {
                    let name = example.split(':').next().unwrap_or(example);
                    sink.report(self.origin.error(format!("`{name}` is missing")).help(format!("add it, as in `{example}`")));
                }
                field.as_ref()
            }
        }

        impl $crate::syntax::Read for $name {
            fn read(node: &$crate::syntax::Node, sink: &mut $crate::syntax::Sink) -> Option<Self> {
                let errors_before = sink.error_count;
                let [$($field),*] = $crate::syntax::read_fields(node, [$(stringify!($field)),*], sink)?;
                $(let $field = $field.and_then(|node| $crate::syntax::Read::read(node, sink));)*
                Some(Self { origin: node.at.clone(), has_errors: sink.error_count > errors_before, $($field),* })
            }

            fn schema() -> $crate::syntax::Schema {
                $crate::syntax::section_schema(vec![$((stringify!($field), $doc, <$type as $crate::syntax::Read>::schema())),*])
            }

            fn number_at(path: &[&str]) -> Option<$crate::syntax::NumberType> {
                match path.split_first()? {
                    $((name, rest) if $crate::syntax::is_field(name, stringify!($field)) => {
                        <$type as $crate::syntax::Read>::number_at(rest)
                    })*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use section;

/// A field whose name is a Rust keyword is declared as a raw identifier.
fn spelled(field: &str) -> &str {
    field.strip_prefix("r#").unwrap_or(field)
}

pub(crate) fn is_field(written: &str, field: &str) -> bool {
    same_word(written, spelled(field))
}

/// Letter case does not matter in the language's own words, nor whether `-`, `_` or a space joins them.
pub(crate) fn same_word(written: &str, word: &str) -> bool {
    let fold = |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    written.len() == word.len() && written.bytes().map(fold).eq(word.bytes())
}

/// The node of each field that a map has.
pub(crate) fn read_fields<'a, const N: usize>(
    node: &'a Node,
    fields: [&str; N],
    sink: &mut Sink,
) -> Option<[Option<&'a Node>; N]> {
    let fields = fields.map(spelled);
    if matches!(node.value, Value::Text(_) | Value::List(_)) {
        return sink.mismatch(node, &format!("a map with fields such as `{}`", fields[..N.min(3)].join("`, `")));
    }
    let mut found = [None; N];
    for entry in node.entries() {
        match fields.iter().position(|field| same_word(&entry.key, field)) {
            Some(index) if found[index].is_some() => {
                sink.report(entry.at.error(format!("`{}` is repeated", fields[index])).help("keep one of them"))
            }
            Some(index) => found[index] = Some(&entry.node).filter(|node| !node.is_null()),
            None if sink.is_full() => return None,
            None => {
                let error = entry.at.error(format!("unknown field `{}`", entry.key));
                sink.report(match entry.key.split_once(':') {
                    Some((field, value)) => error.help(format!("put a space after the colon: `{field}: {value}`")),
                    None => error.suggest(&entry.key, fields),
                });
            }
        }
    }
    Some(found)
}

pub(crate) fn section_schema(fields: Vec<(&str, &str, Schema)>) -> Schema {
    let describe = |(field, description, mut schema): (&str, &str, Schema)| {
        schema["description"] = description.trim().into();
        (spelled(field).to_owned(), schema)
    };
    let properties: serde_json::Map<_, _> = fields.into_iter().map(describe).collect();
    // A string is a `$variable`, and `null` removes a setting.
    json!({"type": ["object", "string", "null"], "pattern": "^\\$", "properties": properties, "additionalProperties": false})
}
