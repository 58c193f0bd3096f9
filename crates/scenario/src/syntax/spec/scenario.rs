//! The top of a scenario, and of a library file.

use quotasim_engine::{Share, Span, Varying};

use super::{
    ClientsSpec, Destinations, HomesSpec, LargeMap, PacerSpec, PlaceSpec, PoolSpec, ProjectSpec, ReplaySpec, SmallMap,
    UsersSpec, WorkloadSpec,
};
use crate::bounds;
use crate::syntax::read::{Count, Curve, Either, Many, Name, Raw, Size, section, word_enum};
use crate::units::Rate;

section!(ScenarioSpec {
    /// The path of a scenario that this one is merged over.
    extends: Name,
    /// Its name in reports. Default: the file's stem.
    name: Name,
    /// A built-in platform or the path of a platform file, or a list of those with the main one first.
    platform: Many<Name>,
    /// The length of the run. Default: that of the log under `replay`.
    duration: Span,
    /// The first part of the run, which is simulated but not counted.
    warmup: Span,
    /// The seed of the random streams. Default 1.
    seed: u64,
    /// Independent runs. Default 1.
    replications: Count<1, { bounds::REPLICATIONS }>,
    /// Values that other settings use as $name.
    vars: LargeMap<Raw>,
    /// A choice for each of the platform's assumptions.
    assume: SmallMap<crate::syntax::read::At<Name>>,
    /// Users who come and go.
    users: UsersSpec,
    /// The servers that the users are on.
    servers: PlaceSpec,
    /// Kinds of server, instead of `servers`.
    places: SmallMap<PlaceSpec>,
    /// Groups of callers that are not servers.
    clients: LargeMap<ClientsSpec>,
    /// Kinds of home, instead of `users`.
    homes: SmallMap<HomesSpec>,
    /// The projects that call.
    projects: SmallMap<ProjectSpec>,
    /// Leaky buckets that several workloads share.
    pacers: LargeMap<PacerSpec>,
    /// Pools of workers that several workloads share.
    pools: SmallMap<PoolSpec>,
    /// Ready-made workloads, each with `use`, `project`, `in`, `only` and its own parameters.
    libraries: SmallMap<SmallMap<Raw>>,
    /// The requests that users, servers and clients make.
    workloads: LargeMap<WorkloadSpec>,
    /// A game's own Luau scripts, which run on every server.
    game: super::GameSpec,
    /// The values that players must come back to, by name.
    audit: SmallMap<super::AuditSpec>,
    /// A log of real calls to play again: CSV, JSON Lines, HAR or an access log.
    replay: Either<Name, ReplaySpec>,
    /// An export of the live service's requests in each minute, for `run` to compare with.
    observed: Name,
    /// Restarts, crashes and outages.
    events: LargeMap<EventSpec>,
    /// Conditions that the result must meet, as in `drop_rate < 0.1%`.
    thresholds: Many<Name>,
    /// For each dotted path, a list of values or a range.
    sweep: SweepSpec,
    /// The setting whose largest or smallest passing value is wanted.
    plan: PlanSpec,
    /// How stored data grows.
    storage: StorageSpec,
});

section!(LibrarySpec {
    /// A description in one sentence.
    description: Name,
    /// The source for the library's behaviour.
    source: Name,
    /// The built-in platform that it is written for.
    platform: Name,
    /// What a scenario may set, each with its default.
    parameters: LargeMap<Raw>,
    /// Its pacers.
    pacers: Raw,
    /// Its workloads.
    workloads: Raw,
});

section!(EventSpec {
    /// When it begins.
    at: Span,
    /// The share of servers that restart.
    restart: Share,
    /// The share of servers that crash: no user leaves, no server closes, and nothing more is sent.
    crash: Share,
    /// The servers stop one by one over this time. Default: all at the same moment.
    over: Span,
    /// Only servers of these places stop.
    r#in: Many<Name>,
    /// The place that their users go to, or several with their shares. Default: the place that they were in.
    to: Destinations,
    /// How long each of their users takes to join another server. Default: the platform's.
    rejoin: Varying<Span>,
    /// How long the service is down.
    outage: Span,
    /// The share of requests that fail in the outage. Default 100%.
    share: Share,
    /// The services that are down. Default: the main one.
    service: Many<Name>,
    /// Only these calls fail.
    calls: Many<Name>,
});

word_enum!(Scale { "linear" => Linear, "log" | "logarithmic" => Log });

pub(crate) type SweepSpec = SmallMap<Either<Many<Raw>, RangeSpec>>;

section!(RangeSpec {
    /// The first value.
    from: Raw,
    /// The last value.
    to: Raw,
    /// The difference from one value to the next.
    step: Raw,
    /// The ratio of one value to the one before.
    factor: f64,
    /// The number of values.
    points: Count<2>,
    /// How `points` are spaced. Default linear.
    scale: Scale,
});

section!(PlanSpec {
    /// The dotted path of a setting to make as large as fits.
    maximize: Name,
    /// The dotted path of a setting to make as small as fits.
    minimize: Name,
    /// The range to search.
    between: [Raw; 2],
    /// The precision of the answer. Default 1%.
    tolerance: Share,
});

section!(StorageSpec {
    /// How far to project. Default 730d.
    horizon: Span,
    /// Users so far. Default 0.
    lifetime_users: u64,
    /// For how long those users have been coming. Default 0d, which takes them all for new users.
    age: Span,
    /// Users who come for the first time, as in 5000/day; or such rates over time.
    new_users: Either<Rate, Curve<Rate>>,
    /// The share of users who play on a day, by the time since they first came. Default: all, for ever.
    retention: Curve<Share>,
    /// What each user stores at first.
    size: Size,
    /// How much a user's data grows on a day on which that user plays.
    daily_growth: Size,
    /// How long a new user's data keeps growing. Default: forever.
    grows_for: Span,
    /// Data that belongs to no user.
    other: Size,
    /// How much `other` grows in a day.
    other_daily_growth: Size,
    /// The compressed size as a share of the plain size. Default 100%.
    compressed_to: Share,
    /// Users' keys that are deleted, as in 100/day.
    deleted_keys: Rate,
    /// Stores that are deleted.
    deleted_stores: LargeMap<DeletedStoreSpec>,
});

section!(DeletedStoreSpec {
    /// When it is deleted. Default 0d.
    at: Span,
    /// The store's size.
    size: Size,
});
