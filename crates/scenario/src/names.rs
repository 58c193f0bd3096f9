//! Finding things by the names that users give them.

use crate::syntax::{At, Name, Sink, same_name};

/// The position of a name among the `known` ones, in any letter case.
pub(crate) fn position<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    known.into_iter().position(|candidate| same_name(candidate, name))
}

/// Like [`position`], but reports an unknown name. `what` is the type of thing that it should name.
pub(crate) fn find<'a>(
    name: &At<Name>,
    what: &str,
    known: impl IntoIterator<Item = &'a str> + Clone,
    sink: &mut Sink,
) -> Option<usize> {
    position(name, known.clone()).or_else(|| {
        let error = name.at.error(format!("there is no {what} named `{}`", name.value));
        sink.fail(if sink.is_full() { error } else { error.suggest(name, known) })
    })
}

pub(crate) fn keys<T>(entries: &[(At<Name>, T)]) -> impl Iterator<Item = &str> + Clone {
    entries.iter().map(|(name, _)| &*name.value)
}

/// An optional text, or an empty string.
pub(crate) fn text(field: &Option<At<Name>>) -> String {
    field.as_ref().map(|text| text.to_string()).unwrap_or_default()
}

/// The position of `item` in `table`, where it is added if it is new.
pub(crate) fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> usize {
    table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    })
}

/// The items without repeats, in order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    items.into_iter().for_each(|item| _ = intern(&mut distinct, item));
    distinct
}
