//! The values in data stores and memory stores, and what each call does to them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use quotasim_engine::{Span, Time};

use super::calls::{Family, Verb};
use crate::clock::unix_milliseconds;
use crate::value::{Value, View};

/// Within one hour, a write replaces the key's latest version.
const HOUR_MILLISECONDS: f64 = 3_600_000.0;
const VERSION_PREFIX: &str = "08DE000000000000.";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) family: Family,
    pub(crate) store: String,
    /// In a data store, it begins with its scope and a slash.
    pub(crate) key: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    /// Nil if the key has been removed.
    pub(crate) value: Value,
    /// A data store's user ids and metadata, or a sorted map's sort key.
    extra: Value,
    pub(crate) size: usize,
    /// It rises with every write to any key. 0 for a key that has never been written.
    pub(crate) version: u64,
    created: Time,
    updated: Time,
    expires: Option<Time>,
}

/// What a call writes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Write {
    pub(crate) value: Value,
    pub(crate) extra: Value,
    pub(crate) size: usize,
}

struct Queued {
    value: Value,
    priority: f64,
    expires: Time,
    /// The read that has hidden it, and until when.
    hidden: (u64, Time),
}

#[derive(Default)]
pub(crate) struct Stores {
    /// Each key's versions, the latest last.
    keyed: BTreeMap<Family, BTreeMap<String, BTreeMap<String, Vec<Entry>>>>,
    queues: BTreeMap<String, Vec<Queued>>,
    last_number: u64,
}

/// One call's effect.
pub(crate) struct Operation<'a> {
    pub(crate) verb: Verb,
    pub(crate) address: &'a Address,
    pub(crate) arguments: View<'a>,
    pub(crate) now: Time,
}

impl Operation<'_> {
    fn number(&self, name: &str) -> Option<f64> {
        self.arguments.get(name).number()
    }

    fn text(&self, name: &str) -> &str {
        self.arguments.get(name).text().unwrap_or_default()
    }

    fn count(&self) -> usize {
        self.number("count").unwrap_or(1.0) as usize
    }

    fn after(&self, name: &str) -> Option<Time> {
        self.number(name).map(|seconds| self.now + Span::from_secs_f64(seconds))
    }

    fn is_within_bounds(&self, number: f64) -> bool {
        self.number("least").is_none_or(|least| number >= least)
            && self.number("most").is_none_or(|most| number <= most)
    }

    /// The page of a list that begins at the cursor, which is a position.
    fn page<T>(&self, mut all: Vec<T>, item: impl Fn(&T) -> Value) -> Value {
        if self.arguments.get("descending").is_true() {
            all.reverse();
        }
        let start: usize = self.text("cursor").parse().unwrap_or(0);
        let (items, end) =
            (Value::array(all.iter().skip(start).take(self.count()).map(item)), start.saturating_add(self.count()));
        let cursor = end.to_string();
        Value::map([
            ("items", items.view()),
            ("cursor", if end < all.len() { cursor.as_str().into() } else { View::Nil }),
        ])
    }
}

impl Entry {
    pub(crate) fn version_id(&self) -> String {
        format!("{VERSION_PREFIX}{:010}.08DE{:012X}.01", self.version, self.version)
    }

    fn is_live(&self, now: Time) -> bool {
        !self.value.is_nil() && self.expires.is_none_or(|expires| now < expires)
    }

    /// What a script gets for it.
    pub(crate) fn reply(&self) -> Value {
        if self.value.is_nil() {
            return Value::default();
        }
        Value::map([
            ("value", self.value.view()),
            ("extra", self.extra.view()),
            ("version", self.version_id().as_str().into()),
            ("created", View::Number(unix_milliseconds(self.created))),
            ("updated", View::Number(unix_milliseconds(self.updated))),
        ])
    }
}

/// A sorted map has numbers first, then texts, and then the items without a sort key.
fn compare_sort_keys(a: View<'_>, b: View<'_>) -> Ordering {
    match (a, b) {
        (View::Number(a), View::Number(b)) => a.total_cmp(&b),
        (View::Text(a), View::Text(b)) => a.cmp(b),
        _ => (a.number().is_none(), a.text().is_none()).cmp(&(b.number().is_none(), b.text().is_none())),
    }
}

impl Stores {
    fn versions(&self, at: &Address) -> &[Entry] {
        self.keyed.get(&at.family).and_then(|stores| stores.get(&at.store)?.get(&at.key)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn read(&self, at: &Address, now: Time) -> Entry {
        let latest = self.versions(at).last().filter(|entry| entry.expires.is_none_or(|expires| now < expires));
        latest.cloned().unwrap_or_default()
    }

    /// Writes a value, or with nil removes the key.
    pub(crate) fn write(&mut self, operation: &Operation<'_>, Write { value, extra, size }: Write) -> Entry {
        let (at, now) = (operation.address, operation.now);
        let created = Some(self.read(at, now)).filter(|old| old.is_live(now)).map_or(now, |old| old.created);
        self.last_number += 1;
        let expires = operation.after("expires");
        let entry = Entry { value, extra, size, version: self.last_number, created, updated: now, expires };
        let keys = self.keyed.entry(at.family).or_default().entry(at.store.clone()).or_default();
        if at.family != Family::Standard && entry.value.is_nil() {
            keys.remove(&at.key);
            return entry;
        }
        let versions = keys.entry(at.key.clone()).or_default();
        let hour = |time| (unix_milliseconds(time) / HOUR_MILLISECONDS).floor();
        versions
            .pop_if(|last| at.family != Family::Standard || (hour(last.updated) == hour(now) && !entry.value.is_nil()));
        versions.push(entry.clone());
        entry
    }

    /// The keys of the operation's store and scope, without the scope, each with its latest version.
    fn entries<'a>(&'a self, operation: &'a Operation<'_>) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let keys = self.keyed.get(&operation.address.family).and_then(|stores| stores.get(&operation.address.store));
        let scope = operation.text("scope");
        keys.into_iter().flatten().filter_map(move |(key, versions)| Some((key.strip_prefix(scope)?, versions.last()?)))
    }

    fn live<'a>(&'a self, operation: &'a Operation<'_>) -> Vec<(&'a str, &'a Entry)> {
        self.entries(operation).filter(|(_, entry)| entry.is_live(operation.now)).collect()
    }

    /// How many items a batch would return or remove now, which decides its cost.
    pub(crate) fn batch_size(&self, operation: &Operation<'_>) -> Option<usize> {
        let queue = || self.queues.get(&operation.address.store).into_iter().flatten();
        let available = match operation.verb {
            Verb::GetBatch => usize::MAX,
            Verb::ListItems | Verb::GetRange => self.live(operation).len(),
            Verb::Peek => queue().filter(|item| item.is_visible(operation.now)).count(),
            Verb::Pop => return Some(queue().filter(|item| item.is_hidden_by(operation)).count()),
            _ => return None,
        };
        Some(available.min(operation.count()))
    }

    /// The reply to a call that lists or looks up, and changes no key's value.
    pub(crate) fn query(&mut self, operation: &Operation<'_>) -> Result<Value, String> {
        let item = |(key, entry): &(&str, &Entry)| {
            let sort_key = if operation.verb == Verb::GetRange { entry.extra.view() } else { View::Nil };
            Value::map([("key", (*key).into()), ("value", entry.value.view()), ("sortKey", sort_key)])
        };
        Ok(match operation.verb {
            Verb::GetVersion | Verb::RemoveVersion | Verb::ListVersions => self.query_versions(operation)?,
            Verb::ListKeys => {
                let has_deleted = !operation.arguments.get("skipsDeleted").is_true();
                let all = self.entries(operation).filter(|(key, _)| key.starts_with(operation.text("prefix")));
                let keys = all.filter(|(_, entry)| has_deleted || !entry.value.is_nil()).collect();
                operation.page(keys, |(key, _)| Value::map([("KeyName", (*key).into())]))
            }
            Verb::ListStores => {
                let names = self.keyed.get(&Family::Standard).into_iter().flat_map(BTreeMap::keys);
                let names = names.filter(|name| name.starts_with(operation.text("prefix"))).collect();
                operation.page(names, |name| Value::map([("DataStoreName", name.as_str().into())]))
            }
            Verb::ListSorted => {
                let (mut all, number) =
                    (self.live(operation), |entry: &Entry| entry.value.view().number().unwrap_or(0.0));
                all.retain(|(_, entry)| operation.is_within_bounds(number(entry)));
                all.sort_by(|a, b| number(a.1).total_cmp(&number(b.1)));
                operation.page(all, item)
            }
            Verb::GetBatch => {
                let View::Array(keys) = operation.arguments.get("keys") else { return Ok(Value::array([])) };
                let is_wanted = |found: &&(&str, &Entry)| keys.iter().any(|key| key == found.0.into());
                let all = self.live(operation);
                let found: Vec<_> = all.iter().filter(is_wanted).map(|found| (found.0, item(found))).collect();
                Value::map(found.iter().map(|(key, item)| (*key, item.view())))
            }
            Verb::ListItems => operation.page(self.live(operation), item),
            Verb::GetRange => {
                let is_beyond = |bound: &str, side: Ordering, (key, entry): &(&str, &Entry)| {
                    let (bound_key, sort_key) =
                        (operation.arguments.get(bound).get("key"), operation.arguments.get(bound).get("sortKey"));
                    let by_key = bound_key.text().map_or(Ordering::Equal, |bound_key| (*key).cmp(bound_key));
                    (bound_key == View::Nil && sort_key == View::Nil)
                        || compare_sort_keys(entry.extra.view(), sort_key).then(by_key) == side
                };
                let mut all = self.live(operation);
                all.retain(|found| {
                    is_beyond("above", Ordering::Greater, found) && is_beyond("below", Ordering::Less, found)
                });
                all.sort_by(|a, b| compare_sort_keys(a.1.extra.view(), b.1.extra.view()));
                operation.page(all, item)
            }
            Verb::Count => View::Number(self.live(operation).len() as f64).into(),
            _ => Value::default(),
        })
    }

    fn query_versions(&mut self, operation: &Operation<'_>) -> Result<Value, String> {
        let (at, id) = (operation.address, operation.arguments.get("version").text());
        if id.is_some_and(|id| id.split('.').count() != 4) {
            return Err(
                "502: API Services rejected request with error. Error code: 25 Reason: The version is invalid."
                    .to_owned(),
            );
        }
        let is_named = |entry: &Entry| id == Some(&entry.version_id());
        if operation.verb == Verb::RemoveVersion {
            let versions =
                self.keyed.get_mut(&at.family).and_then(|stores| stores.get_mut(&at.store)?.get_mut(&at.key));
            versions.into_iter().for_each(|versions| versions.retain(|entry| !is_named(entry)));
        }
        let (versions, time) = (self.versions(at).iter(), |entry: &Entry| unix_milliseconds(entry.updated));
        if operation.verb != Verb::ListVersions {
            let is_meant =
                |entry: &&Entry| is_named(entry) || operation.number("at").is_some_and(|at| time(entry) <= at);
            return Ok(versions.rev().find(is_meant).map(Entry::reply).unwrap_or_default());
        }
        Ok(operation.page(versions.filter(|entry| operation.is_within_bounds(time(entry))).collect(), |entry| {
            Value::map([
                ("Version", entry.version_id().as_str().into()),
                ("CreatedTime", View::Number(time(entry))),
                ("IsDeleted", View::Boolean(entry.value.is_nil())),
            ])
        }))
    }

    pub(crate) fn use_queue(&mut self, operation: &Operation<'_>, value: Value) -> Value {
        let (queue, now) = (self.queues.entry(operation.address.store.clone()).or_default(), operation.now);
        queue.retain(|item| now < item.expires && !(operation.verb == Verb::Pop && item.is_hidden_by(operation)));
        let visible = queue.iter().filter(|item| item.is_visible(now)).count();
        let least = if operation.arguments.get("allOrNothing").is_true() { operation.count() } else { 1 };
        match operation.verb {
            Verb::Push => {
                let (priority, expires) =
                    (operation.number("priority").unwrap_or(0.0), operation.after("expires").unwrap_or(now));
                let position = queue.partition_point(|item| item.priority >= priority);
                queue.insert(position, Queued { value, priority, expires, hidden: (0, Time::ZERO) });
                Value::default()
            }
            Verb::Peek if visible >= least => {
                self.last_number += 1;
                let read = queue.iter_mut().filter(|item| item.is_visible(now)).take(operation.count()).map(|item| {
                    item.hidden = (self.last_number, operation.after("hides").unwrap_or(now));
                    item.value.clone()
                });
                Value::map([("items", Value::array(read).view()), ("id", self.last_number.to_string().as_str().into())])
            }
            Verb::Count if operation.arguments.get("skipsHidden").is_true() => View::Number(visible as f64).into(),
            Verb::Count => View::Number(queue.len() as f64).into(),
            _ => Value::default(),
        }
    }
}

impl Queued {
    fn is_visible(&self, now: Time) -> bool {
        self.hidden.1 <= now && now < self.expires
    }

    fn is_hidden_by(&self, operation: &Operation<'_>) -> bool {
        operation.now < self.hidden.1 && operation.text("id").parse() == Ok(self.hidden.0)
    }
}
