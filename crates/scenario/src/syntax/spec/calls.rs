//! A platform's calls, and the services that answer them.

use quotasim_engine::model::{Effect, ItemChange};
use quotasim_engine::{Bytes, Share, Span, Varying};

use super::LargeMap;
use crate::syntax::read::{Count, Either, Many, Name, choice, section, word_enum};

word_enum!(Caller { "server" => Server, "user" => User });
word_enum!(QueueOrder { "per_limit" => PerLimit, "strict" => Strict });
word_enum!(RefusedCalls { "charged" => Charged, "free" => Free });
word_enum!(OnConflict { "overwrite" => Overwrite, "rerun" => Rerun, "fail" => Fail });
choice!(Effect { "none" => None, "read" => Read, "write" => Write, });
choice!(ItemChange {
    "put" => Put,
    "remove" => Remove,
    "push" => Push,
    "pop" => Pop,
});

/// A limit's path, or a map from that to a cost.
pub(crate) type ChargeSpec = Either<Name, LargeMap<Count<1>>>;

section!(CallSpec {
    /// The limits that it pays, as `level.name`, or as `level.name: cost`.
    charges: Many<ChargeSpec>,
    /// The units that it pays each limit that counts requests. Default 1.
    cost: Count<1>,
    /// The time from a request to its answer. Default: the service's.
    latency: Varying<Span>,
    /// What it does to its key. Default none.
    effect: Effect,
    /// Whether the caller's cache may answer it.
    cached: bool,
    /// For an update, instead of the five fields above: its read, and its write.
    legs: Many<LegSpec>,
    /// Other names for it.
    aliases: Many<Name>,
    /// The service that it belongs to. Default: the main one.
    service: Name,
    /// What it does to the items that a `held` limit counts. Default put.
    items: ItemChange,
    /// Whether it sends a message to subscribers.
    publishes: bool,
    /// The longest life of an item that it stores, which is also the default.
    expires: Span,
    /// Only a server, or only a home's user, may make it.
    caller: Caller,
    /// It is made on a device, of one of these types.
    devices: Many<Name>,
    /// Stores of different families never share a key.
    family: Name,
    /// What a drop at a full queue is counted as. Default: the limit's error.
    queue_full: Name,
    /// Whether applying the call twice gives a different value than applying it once.
    cumulative: bool,
    /// Whether it replaces what the last such call set, as a setpoint does, so that a client may send only the latest.
    overwrites: bool,
    /// Whether its refusals say when to try again. Default: the service's.
    retry_after: bool,
    /// The maximum number of keys in a batch.
    batch: Count<1>,
    /// The units that each key of a batch costs. Default 1. A request costs at least one unit.
    per_key: Count<0, 1000>,
    /// The units that a batch costs besides its keys. Default 0.
    per_batch: Count<0, 1000>,
    /// A request that is `waiting` costs one more unit each time that this has passed.
    poll: Span,
    /// The maximum number of entries in a page.
    page: Count<1>,
    /// The entries in a page if the caller does not say. Default: the maximum.
    default_page: Count<1>,
    /// It opens a stream that lives this long unless it is extended.
    stream_lives: Span,
});

section!(LegSpec {
    /// The limits that it pays, as `level.name`, or as `level.name: cost`.
    charges: Many<ChargeSpec>,
    /// The units that it pays each limit that counts requests. Default 1.
    cost: Count<1>,
    /// The time from a request to its answer. Default: the service's.
    latency: Varying<Span>,
    /// What it does to its key. Default: the first leg reads, and the second writes.
    effect: Effect,
    /// Whether the caller's cache may answer it.
    cached: bool,
});

section!(ServiceSpec {
    /// The main service's name in results and outages. Default: the platform's.
    name: Name,
    /// The maximum lengths of names, keys and values, for a service under `services`.
    data: DataSpec,
    /// The time from a request to its answer.
    latency: Varying<Span>,
    /// The latency of legs that do not write.
    read_latency: Varying<Span>,
    /// The latency of legs that write.
    write_latency: Varying<Span>,
    /// The time from a request to a refusal or an outage's error. Default: the service's latency, never a call's own.
    refusal_latency: Varying<Span>,
    /// Whether refusals say when to try again. If not, `until_room` waits a whole period. Default true.
    retry_after: bool,
    /// The share of requests that pass every limit and still fail.
    failure_rate: Share,
    /// What such a failure is counted as. Default Failed.
    failure_error: Name,
    /// How long a caller's cache holds a key.
    cache: Span,
    /// What happens to a write if another caller wrote the key after the read. Default overwrite.
    on_conflict: OnConflict,
    /// What a failure by conflict is counted as. Default Conflict.
    conflict_error: Name,
    /// Whether a queue keeps the order of requests within each limit (the default), or across all limits.
    queue_order: QueueOrder,
    /// Whether levels already passed stay charged for a refused call (the default).
    refused_calls: RefusedCalls,
});

section!(ErrorSpec {
    /// A short description for reports.
    label: Name,
    /// Other names that logs give it.
    aliases: Many<Name>,
    /// Which of the charts' ten colours the error always has, from 1.
    colour: Count<1, 10>,
});

section!(DataSpec {
    /// Characters in a store's name.
    store: BoundSpec,
    /// Characters in a scope.
    scope: BoundSpec,
    /// Characters in a key.
    key: BoundSpec,
    /// Bytes in a value.
    value: BoundSpec,
    /// Characters in all metadata.
    metadata: BoundSpec,
    /// Characters in a metadata key.
    metadata_key: BoundSpec,
    /// Characters in a metadata value.
    metadata_value: BoundSpec,
    /// The error for an empty key.
    empty_key_error: Name,
    /// The scope of a step that names none.
    default_scope: Name,
    /// The characters that a user's real id has at least. Default: one, as in the simulation.
    id_length: Count<1, 1000>,
});

section!(BoundSpec {
    /// The maximum.
    most: Bytes,
    /// The error when the maximum is exceeded.
    error: Name,
});
