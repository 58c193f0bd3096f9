//! Calls, limits, queues, and what else a platform says.

use quotasim_engine::model::{Algorithm, Cap, Dimension, Effect, ItemChange};
use quotasim_engine::{Amount, Bytes, Share, Span, Varying};

use super::{LargeMap, SmallMap};
use crate::facts::Certainty;
use crate::syntax::read::{
    Allowance, At, Count, Either, Many, Name, NumberType, OrUnlimited, Raw, Read, Schema, Sink, Size, choice, section,
    word_enum,
};
use crate::syntax::yaml::{Node, same_name};

// The second words are the names of the caps in files that were written for 0.2.0, which have no `counts`.
word_enum!(Counted {
    "projects" => Projects,
    "homes" | "structures" => Homes,
    "users" => Users,
    "users_per_home" | "users_per_structure" => UsersPerHome
});
word_enum!(Caller { "server" => Server, "user" => User });

word_enum!(WhenFullWord { "refuse" => Refuse, "send_back" => SendBack });
word_enum!(QueueOrder { "per_limit" => PerLimit, "strict" => Strict });
word_enum!(RefusedCalls { "charged" => Charged, "free" => Free });
word_enum!(OnConflict { "overwrite" => Overwrite, "rerun" => Rerun, "fail" => Fail });
choice!(Effect { "none" => None, "read" => Read, "write" => Write, });
choice!(Certainty { "documented" => Documented, "measured" => Measured, "assumed" => Assumed, "unpublished" => Unpublished, });
choice!(Algorithm {
    "token_bucket" => TokenBucket,
    "sliding_log" => SlidingLog,
    "fixed_window" => FixedWindow,
    "anchored_window" => AnchoredWindow,
    "concurrency" => Concurrency,
    "held" => Held,
});

choice!(ItemChange {
    "put" => Put,
    "remove" => Remove,
    "push" => Push,
    "pop" => Pop,
});
choice!(Dimension {
    "server" => Server,
    "client" => Client,
    "user" => User,
    "project" => Project,
    "device" => Device,
    "store" => Store,
    "key" => Key,
    "call" => Call,
});

/// A bucket's balance: an amount, a multiple of its allowance, or unlimited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Balance {
    pub(crate) level: Cap,
    pub(crate) is_size: bool,
}

impl Read for Balance {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        const MOST_TIMES: f64 = 1e6;
        let Some(times) = node.as_text().and_then(|text| text.strip_suffix(['x', 'X', '×'])) else {
            let OrUnlimited(given) = OrUnlimited::<Allowance>::read(node, sink)?;
            let level = given.map_or(Cap::Unlimited, |given| Cap::At(given.amount));
            return Some(Self { level, is_size: given.is_some_and(|given| given.is_size) });
        };
        match f64::read(&Node::text(times, &node.at), sink)? {
            times if times > MOST_TIMES => {
                sink.fail(node.at.error(format!("write at most {MOST_TIMES}x, or `unlimited`")))
            }
            times => Some(Self { level: Cap::Times(Amount::from_f64(times)), is_size: false }),
        }
    }

    fn schema() -> Schema {
        OrUnlimited::<Allowance>::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Allowance::number_at(path)
    }
}

/// Whether a key names one of the sections of a platform, which a scenario may hold too.
pub(crate) fn is_platform_section(key: &str) -> bool {
    PlatformSpec::FIELDS.iter().any(|section| same_name(section, key))
}

section!(PlatformSpec {
    /// What can be called.
    calls: LargeMap<CallSpec>,
    /// The limits by level and name. Levels are checked in this order.
    limits: SmallMap<LargeMap<LimitSpec>>,
    /// The callers' queues, each with its length.
    queues: SmallMap<At<Count>>,
    /// The main service's latency, failures, cache and conflicts.
    service: ServiceSpec,
    /// Other services, each with settings of its own. A call names its `service`.
    services: SmallMap<ServiceSpec>,
    /// What errors are called, by their code or name.
    errors: LargeMap<ErrorSpec>,
    /// How servers open and close.
    hosting: HostingSpec,
    /// The types of device that homes may have.
    device_types: Many<Name>,
    /// The caps on a developer account, by name.
    accounts: SmallMap<Either<Count, AccountCapSpec>>,
    /// The maximum lengths of names, keys and values in the main service.
    data: DataSpec,
    /// The function with which callers set their own limits.
    setter: SetterSpec,
    /// What a game's own scripts meet, beyond the calls and limits.
    scripts: super::ScriptsSpec,
    /// The limit on stored data.
    storage_limit: StorageLimitSpec,
    /// What requests, amounts and use beyond a limit cost.
    prices: LargeMap<PriceSpec>,
    /// The currency of the prices. Default USD.
    currency: Name,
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

section!(LimitSpec {
    /// The rate-limiting algorithm.
    algorithm: Algorithm,
    /// The allowance per period without users, or `unlimited`.
    base: OrUnlimited<Allowance>,
    /// Added for each user: the server's if `by` has server, else all concurrent users.
    per_user: Allowance,
    /// Added for each open server.
    per_server: Allowance,
    /// The allowance's period.
    period: Span,
    /// One counter for each combination of these. Default: one for all.
    by: Many<Dimension>,
    /// A bucket's first balance. Default: its cap.
    start: Balance,
    /// Where a bucket's refill stops: a number, a multiple such as 3x, or `unlimited`. Default 1x.
    cap: Balance,
    /// When its server closes, a bucket's balance is raised to this multiple of its base.
    closing_lift: f64,
    /// What it counts: requests (the default), bytes, copies of a message, or any word that steps give under `amounts`.
    unit: Name,
    /// After refusing a request, it refuses all others for this long.
    ban: Span,
    /// Sizes are rounded up to a multiple of this.
    round: Bytes,
    /// The limit lives in the caller, and makes requests wait in this queue.
    queue: Name,
    /// Without room, the service refuses (the default), or sends the request back to its caller's queue.
    when_full: WhenFullWord,
    /// What a refusal is counted as. Default: the limit's name.
    error: Name,
    /// The limit applies only to requests for a device of this type.
    device_type: Name,
    /// The number of concurrent users is read only this often.
    users_lag: Span,
    /// For a `held` limit: the allowance follows the most concurrent users within this time.
    users_peak: Span,
    /// Calls, or whole services, that pay it, besides the calls that name it under `charges`.
    calls: Many<Name>,
    /// Where the figures come from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well it is known.
    certainty: Certainty,
    /// What else a reader should know.
    note: Name,
});

section!(PriceSpec {
    /// The price, in the platform's currency.
    price: f64,
    /// How many requests, units or bytes the price is for. Default 1.
    per: Allowance,
    /// The calls, or whole services, whose successful requests are paid for.
    calls: Many<Name>,
    /// With `calls`: the amount that is paid for, instead of requests.
    unit: Name,
    /// Instead of `calls`: the limit, or `storage`, beyond which use is paid for.
    beyond: Name,
    /// For what is stored: the time that the price is for.
    each: Span,
    /// With `beyond`: the most to spend in a month. Without it nothing is bought, and the limit holds.
    budget: f64,
    /// Where the price comes from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well it is known.
    certainty: Certainty,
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

section!(HostingSpec {
    /// The time from leaving one server to joining the next.
    rejoin: Span,
    /// Requests that a server has not sent this long after it closed are abandoned.
    close_deadline: Span,
    /// How long a new server takes to fill, unless its place says.
    fill_time: Span,
});

section!(AccountCapSpec {
    /// The highest count that is allowed.
    most: Count,
    /// What is counted. Default: the cap's name.
    counts: Counted,
    /// Where the figure comes from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well the figure is known.
    certainty: Certainty,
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
});

section!(BoundSpec {
    /// The maximum.
    most: Bytes,
    /// The error when the maximum is exceeded.
    error: Name,
});

section!(SetterSpec {
    /// Its name.
    function: Name,
    /// A line that calls it, with {name}, {base} and {per_user}.
    code: Name,
    /// The level whose limits it sets.
    level: Name,
    /// The minimum and the maximum base.
    base: [f64; 2],
    /// The minimum and the maximum allowance per user.
    per_user: [f64; 2],
    /// The limits that take other ranges.
    narrower: SmallMap<SetterRangesSpec>,
});

section!(SetterRangesSpec {
    /// The minimum and the maximum base.
    base: [f64; 2],
    /// The minimum and the maximum allowance per user.
    per_user: [f64; 2],
});

section!(StorageLimitSpec {
    /// The bytes that are allowed without any users.
    base: Size,
    /// Bytes for each lifetime user.
    per_user: Size,
    /// How long a deleted store still counts.
    deleted_stores_count_for: Span,
    /// Where the figures come from.
    source: Name,
    /// The date of the source.
    date: Name,
});

section!(UnknownSpec {
    /// What is not known.
    description: Name,
    /// The possible answers. The first is the default.
    choices: SmallMap<ChoiceSpec>,
});

section!(ChoiceSpec {
    /// What the choice means, and its source.
    description: Name,
    /// The platform's settings that this choice changes.
    set: Raw,
});

section!(
    /// What a platform file holds besides the sections of a [`PlatformSpec`].
    PlatformHeadSpec {
        /// A description in one sentence.
        description: Name,
        /// The platform that it changes: a built-in name or a path.
        extends: Name,
        /// Values for `$name` elsewhere in the file.
        vars: LargeMap<Raw>,
        /// Behaviour that the vendor does not document.
        assumptions: SmallMap<UnknownSpec>,
    }
);
