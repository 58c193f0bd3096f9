//! Users, servers, clients, homes and projects.

use quotasim_engine::{Share, Span, Varying};

use super::{LargeMap, LimitSpec, ShapeSpec, SmallMap};
use crate::bounds;
use crate::syntax::read::{Count, Either, Many, Name, section};

pub(crate) type Headcount<const LEAST: u32 = 0> = Count<LEAST, { bounds::PEOPLE as u32 }>;

section!(UsersSpec {
    /// Concurrent users at the peak.
    concurrent: Headcount,
    /// Users over time, as shares of the peak or as counts; or a file, as its path or as `{file, column, start}`.
    shape: Either<Name, ShapeSpec>,
    /// How long each user stays. Without it, users leave only as the shape falls.
    session: Varying<Span>,
    /// Kinds of user, each with its share.
    groups: SmallMap<Share>,
    /// Kinds of team, each with its size.
    teams: SmallMap<Headcount<1>>,
    /// Users who come back soon after they leave the game, as the same user.
    come_back: SometimesSpec,
    /// Users who move or come back, and whose old server notices late that they have left.
    late_leave: SometimesSpec,
});

section!(SometimesSpec {
    /// How often it happens. Default 100%.
    share: Share,
    /// How long after the user has left.
    after: Varying<Span>,
});

/// A place, or several with their shares.
pub(crate) type Destinations = Either<Name, SmallMap<Share>>;

section!(PlaceSpec {
    /// The most users on a server. Servers open and close on demand.
    capacity: Headcount<1>,
    /// A fixed fleet of so many servers.
    count: Headcount<1>,
    /// How long a new server takes to fill.
    fill_time: Span,
    /// The share of arriving users who come here first.
    share: Share,
    /// How long a user stays before moving on.
    stay: Varying<Span>,
    /// How long a server lives before its users move on.
    lifetime: Varying<Span>,
    /// The place that users move on to, or several with their shares.
    next: Destinations,
    /// Other figures for the limits of these servers, by level and name.
    limits: SmallMap<LargeMap<LimitSpec>>,
});

section!(ClientsSpec {
    /// How many such callers there are. Default 1.
    count: Headcount,
});

section!(HomesSpec {
    /// How many such homes there are. Default 1.
    count: Headcount,
    /// Users in each. Default 1.
    users: Headcount<1>,
    /// Devices in each, by type.
    devices: SmallMap<Headcount>,
    /// One of each home's users owns the developer account, and is not counted against its caps.
    owner: bool,
});

section!(ProjectSpec {
    /// Its developer account. Projects that name none share one.
    account: Name,
    /// The kinds of home that it reaches. Default: all.
    homes: Many<Name>,
});
