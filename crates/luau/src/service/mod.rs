//! The scripts' requests. The engine decides when each takes effect and how it ends, and this module keeps the values.
//!
//! Before 0s and after the run's end there is no engine. Requests then meet no limit and no fault, and are not counted.

mod calls;
mod requests;
mod settings;
mod stores;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use calls::Call;
pub(crate) use calls::{Family, Verb};
use quotasim_engine::driver::Update;
use quotasim_engine::model::{LimitId, Model, Step};
use quotasim_engine::{Amount, Bytes, Cause, Time};
pub(crate) use requests::Resumption;
use rustc_hash::FxHashMap;
use stores::{Address, Entry, Stores, Write};

use crate::clock;
use crate::ids::{Player, Server, Tag};
use crate::value::{Unstorable, Value};

/// A script's value, or why it cannot be stored and the name of its type.
pub(crate) type Payload = Result<Value, (Unstorable, &'static str)>;

pub(crate) struct Asked<'a> {
    pub(crate) server: Server,
    pub(crate) call: &'a str,
    pub(crate) line: String,
    /// The player whose join, leave or remote event the script is handling.
    pub(crate) actor: Option<Player>,
    /// If its thread's last request failed, the first of the failures in a row.
    pub(crate) failed_since: Option<Tag>,
    pub(crate) arguments: Value,
}

pub(crate) struct Request {
    pub(crate) tag: Tag,
    pub(crate) server: Server,
    pub(crate) call: Call,
    pub(crate) line: String,
    pub(crate) made: Time,
    pub(crate) address: Address,
    pub(crate) arguments: Value,
    /// The player whose id is in its key or its store's name.
    pub(crate) subject: Option<Player>,
    pub(crate) actor: Option<Player>,
    /// For an update, `None` until its transform has given a value.
    pub(crate) write: Option<Write>,
    /// The key as it last read or wrote it.
    pub(crate) entry: Option<Entry>,
    pub(crate) read_at: Option<Time>,
    pub(crate) written_at: Option<Time>,
    /// What has held it up or failed it.
    pub(crate) trouble: Option<Cause>,
    /// For a batch, how many items it is charged for.
    pub(crate) items: Option<u32>,
    /// For a message, the servers that listen to its topic.
    pub(crate) subscribers: u32,
    reply: Option<Result<Value, String>>,
    update: Option<Update>,
    is_in_engine: bool,
}

/// How a request has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Ok,
    Cached,
    /// An update's transform gave no value.
    Cancelled,
    Dropped,
    Failed,
    /// Its value cannot be stored.
    Invalid,
    /// Its server ended first.
    CutOff,
}

pub(crate) struct Service {
    calls: Vec<Call>,
    /// The keys of the model's errors.
    errors: Vec<String>,
    counted: Range<Time>,
    requests: BTreeMap<Tag, Request>,
    pub(crate) last_tag: Tag,
    stores: Stores,
    /// What each server has lately read or written, and until when the engine may answer with it.
    caches: BTreeMap<Server, FxHashMap<Address, (Entry, Time)>>,
    subscribers: BTreeMap<String, BTreeSet<Server>>,
    /// The limits that scripts have set in the lead-in, each with its base and its part for each player.
    pending_quotas: Vec<(Server, LimitId, Amount, Amount)>,
}

impl Service {
    pub(crate) fn new(model: &Model, steps: &[Step]) -> Self {
        Self {
            calls: calls::all(model, steps),
            errors: model.service.errors.iter().map(|error| error.key.clone()).collect(),
            counted: clock::of_run(Time::at(model.warmup))..clock::of_run(Time::at(model.duration)),
            requests: BTreeMap::new(),
            last_tag: Tag(0),
            stores: Stores::default(),
            caches: BTreeMap::new(),
            subscribers: BTreeMap::new(),
            pending_quotas: Vec::new(),
        }
    }

    /// The sizes of the requests that the engine has not answered.
    pub(crate) fn sizes_in_engine(&self) -> BTreeMap<Tag, Bytes> {
        let size = |request: &Request| request.size().max(self.stores.read(&request.address, request.made).size).max(1);
        self.requests
            .values()
            .filter(|request| request.is_in_engine)
            .map(|request| (request.tag, Bytes(size(request) as u64)))
            .collect()
    }

    pub(crate) fn is_counting(&self, time: Time) -> bool {
        self.counted.contains(&time)
    }

    fn call(&self, name: &str) -> Option<Call> {
        self.calls.iter().find(|call| call.name == name).copied()
    }
}

impl Request {
    /// The key as a workload would write it: without the default scope.
    pub(crate) fn key(&self, default_scope: &str) -> &str {
        let key = self.address.key.as_str();
        let unscoped = key.strip_prefix(default_scope).and_then(|rest| rest.strip_prefix('/'));
        unscoped.filter(|_| self.call.family.is_data_store()).unwrap_or(key)
    }

    pub(crate) fn size(&self) -> usize {
        self.write.as_ref().map(|write| write.size).or(self.entry.as_ref().map(|entry| entry.size)).unwrap_or(0)
    }
}
