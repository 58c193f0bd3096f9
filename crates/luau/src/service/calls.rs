//! The calls that scripts can make, the steps of the model that stand for them, and Roblox's texts for their errors.

use quotasim_engine::model::{LimitId, Model, Step};
use quotasim_engine::{Bytes, Span};

use crate::value::Unstorable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Family {
    Standard,
    Ordered,
    HashMap,
    SortedMap,
    Queue,
    Topics,
    Web,
}

impl Family {
    pub(crate) fn is_data_store(self) -> bool {
        matches!(self, Self::Standard | Self::Ordered)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Get,
    Set,
    Increment,
    Update,
    Remove,
    GetVersion,
    RemoveVersion,
    ListVersions,
    ListKeys,
    ListStores,
    ListSorted,
    GetBatch,
    ListItems,
    GetRange,
    Count,
    Push,
    Peek,
    Pop,
    Publish,
    /// It has no effect on any value.
    Other,
}

impl Verb {
    pub(crate) fn writes(self) -> bool {
        use Verb::*;
        matches!(self, Set | Increment | Update | Remove | RemoveVersion | Push | Pop)
    }
}

/// By the names of the platform's calls.
const CALLS: &[(&str, Family, Verb)] = {
    use {Family::*, Verb::*};
    &[
        ("GetAsync", Standard, Get),
        ("SetAsync", Standard, Set),
        ("IncrementAsync", Standard, Increment),
        ("UpdateAsync", Standard, Update),
        ("RemoveAsync", Standard, Remove),
        ("GetVersionAsync", Standard, GetVersion),
        ("GetVersionAtTimeAsync", Standard, GetVersion),
        ("RemoveVersionAsync", Standard, RemoveVersion),
        ("ListVersionsAsync", Standard, ListVersions),
        ("ListKeysAsync", Standard, ListKeys),
        ("ListDataStoresAsync", Standard, ListStores),
        ("OrderedDataStore.GetAsync", Ordered, Get),
        ("OrderedDataStore.SetAsync", Ordered, Set),
        ("OrderedDataStore.IncrementAsync", Ordered, Increment),
        ("OrderedDataStore.UpdateAsync", Ordered, Update),
        ("OrderedDataStore.RemoveAsync", Ordered, Remove),
        ("GetSortedAsync", Ordered, ListSorted),
        ("BatchGetAsync", Ordered, GetBatch),
        ("MemoryStoreHashMap.GetAsync", HashMap, Get),
        ("MemoryStoreHashMap.SetAsync", HashMap, Set),
        ("MemoryStoreHashMap.UpdateAsync", HashMap, Update),
        ("MemoryStoreHashMap.RemoveAsync", HashMap, Remove),
        ("MemoryStoreHashMap.ListItemsAsync", HashMap, ListItems),
        ("MemoryStoreSortedMap.GetAsync", SortedMap, Get),
        ("MemoryStoreSortedMap.SetAsync", SortedMap, Set),
        ("MemoryStoreSortedMap.UpdateAsync", SortedMap, Update),
        ("MemoryStoreSortedMap.RemoveAsync", SortedMap, Remove),
        ("MemoryStoreSortedMap.GetRangeAsync", SortedMap, GetRange),
        ("MemoryStoreSortedMap.GetSizeAsync", SortedMap, Count),
        ("MemoryStoreQueue.AddAsync", Queue, Push),
        ("MemoryStoreQueue.ReadAsync", Queue, Peek),
        ("MemoryStoreQueue.RemoveAsync", Queue, Pop),
        ("MemoryStoreQueue.GetSizeAsync", Queue, Count),
        ("PublishAsync", Topics, Publish),
        ("SubscribeAsync", Topics, Other),
        ("Unsubscribe", Topics, Other),
        ("HttpService.RequestAsync", Web, Other),
    ]
};

/// Each `Enum.DataStoreRequestType`, and a call that spends its budget.
const REQUEST_TYPES: [(&str, &str); 15] = [
    ("GetAsync", "GetAsync"),
    ("StandardRead", "GetAsync"),
    ("SetIncrementAsync", "SetAsync"),
    ("StandardWrite", "SetAsync"),
    ("UpdateAsync", "UpdateAsync"),
    ("StandardRemove", "RemoveAsync"),
    ("ListAsync", "ListKeysAsync"),
    ("StandardList", "ListKeysAsync"),
    ("GetVersionAsync", "GetVersionAsync"),
    ("RemoveVersionAsync", "RemoveVersionAsync"),
    ("OrderedRead", "OrderedDataStore.GetAsync"),
    ("SetIncrementSortedAsync", "OrderedDataStore.SetAsync"),
    ("OrderedWrite", "OrderedDataStore.SetAsync"),
    ("OrderedRemove", "OrderedDataStore.RemoveAsync"),
    ("OrderedList", "GetSortedAsync"),
];

pub(crate) fn call_of_request_type(kind: &str) -> &str {
    REQUEST_TYPES.iter().find(|(known, _)| *known == kind).map_or(kind, |(_, call)| call)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) verb: Verb,
    /// `None` if the platform lacks the call, which then has no limit.
    pub(crate) step: Option<u16>,
    pub(crate) uncached_step: Option<u16>,
    pub(crate) most_bytes: Option<Bytes>,
    pub(crate) cache_lifetime: Span,
    /// The first limit that it pays.
    pub(crate) budget: Option<LimitId>,
}

pub(crate) fn all(model: &Model, steps: &[Step]) -> Vec<Call> {
    let describe = |&(name, family, verb): &(&'static str, Family, Verb)| {
        let of_call = || (0..).zip(steps).filter(|(_, step)| model.service.calls[step.call.index()].name == name);
        let spec = of_call().next().map(|(_, step)| &model.service.calls[step.call.index()]);
        Call {
            name,
            family,
            verb,
            step: of_call().next().map(|(index, _)| index),
            uncached_step: of_call().last().map(|(index, _)| index),
            most_bytes: spec.and_then(|spec| Some(spec.max_size?.0)),
            cache_lifetime: spec.map_or(Span::ZERO, |spec| spec.cache_lifetime),
            budget: spec.and_then(|spec| Some(spec.charges().next()?.limit)),
        }
    };
    CALLS.iter().map(describe).collect()
}

impl Call {
    /// What a script's `pcall` gets for one of the platform's errors.
    pub(crate) fn error_text(&self, error: &str) -> String {
        let method = self.name.rsplit('.').next().unwrap_or(self.name);
        let rejected = |reason: &str| format!("502: API Services rejected request with error. {error}: {reason}");
        match (self.family, error) {
            (Family::Web, "HttpError") => "HttpError: ConnectFail".to_owned(),
            (Family::Web, _) => "Number of requests exceeded limit".to_owned(),

            (Family::Topics, _) => format!("MessagingService: {error}"),
            (Family::HashMap | Family::SortedMap | Family::Queue, _) => {
                format!("{error}: The request failed. API: {method}")
            }
            (_, "105") => self.too_large(),
            (_, "305") => "305: GetSorted request dropped. Request was throttled but queue was full.".to_owned(),
            _ if error.starts_with("30") => {
                format!("{error}: {method} request dropped. Request was throttled but queue was full.")
            }
            _ if error.ends_with("Throttle") => format!("{method} request dropped. Request was throttled."),
            (_, "KeyThrottled") => rejected("The request rate exceeds the allowed maximum for the key."),
            (_, "DatastoreThrottled") => rejected("The request rate exceeds the allowed maximum for the datastore."),
            _ if error.ends_with("Throttled") => rejected("The request was throttled by the experience's limits."),
            _ => rejected("An internal server error occurred."),
        }
    }

    pub(crate) fn too_large(&self) -> String {
        match self.family {
            Family::Standard | Family::Ordered => "105: Serialized value exceeds 4MB limit.".to_owned(),
            Family::Topics | Family::Web => "MessagingService: The message has exceeded 1kb.".to_owned(),
            Family::HashMap | Family::SortedMap | Family::Queue => {
                "ItemValueSizeTooLarge: The value is too large.".to_owned()
            }
        }
    }

    pub(crate) fn unstorable(&self, problem: Unstorable, type_name: &str) -> String {
        match problem {
            Unstorable::TooLarge => self.too_large(),
            Unstorable::Cyclic => "tables cannot be cyclic".to_owned(),
            Unstorable::KeyType => "Invalid table key type used".to_owned(),
            Unstorable::Content if self.family.is_data_store() => {
                format!(
                    "104: Cannot store {type_name} in data store. Data stores can only accept valid UTF-8 characters."
                )
            }
            Unstorable::Content => "InvalidRequest: The value cannot be converted to JSON.".to_owned(),
        }
    }
}
