//! Users, servers, clients, homes and projects.

use quotasim_engine::{Share, Span, Varying};

use super::{Entries, Kinds, LimitSpec};
use crate::bounds;
use crate::read::{Count, Either, Many, Name, Named, Raw, section};

pub(crate) type Heads<const LEAST: u32 = 0> = Count<LEAST, { bounds::PEOPLE as u32 }>;

section!(UsersSpec {
    /// Concurrent users at the peak.
    concurrent: Heads,
    /// Users over time, as shares of the peak or as counts; or the path of a CSV file.
    shape: Either<Name, Named<Raw, { bounds::VALUES }>>,
    /// How long each user stays. Without it, users leave only as the shape falls.
    session: Varying<Span>,
    /// Kinds of user, each with its share.
    groups: Kinds<Share>,
    /// Kinds of team, each with its size.
    teams: Kinds<Heads<1>>,
});

section!(PlaceSpec {
    /// The most users on a server. Servers open and close on demand.
    capacity: Heads<1>,
    /// A fixed fleet of so many servers.
    count: Heads<1>,
    /// How long a new server takes to fill.
    fill_time: Span,
    /// The share of arriving users who come here first.
    share: Share,
    /// How long a user stays before moving on.
    stay: Varying<Span>,
    /// How long a server lives before its users move on.
    lifetime: Span,
    /// The place that users move on to, or several with their shares.
    next: Either<Name, Kinds<Share>>,
    /// Other figures for the limits of these servers, by level and name.
    limits: Kinds<Entries<LimitSpec>>,
});

section!(ClientsSpec {
    /// How many such callers there are. Default 1.
    count: Heads,
});

section!(HomesSpec {
    /// How many such homes there are. Default 1.
    count: Heads,
    /// Users in each. Default 1.
    users: Heads<1>,
    /// Devices in each, by type.
    devices: Kinds<Heads>,
    /// One of each home's users owns the developer account, and is not counted against its caps.
    owner: bool,
});

section!(ProjectSpec {
    /// Its developer account. Projects that name none share one.
    account: Name,
    /// The kinds of home that it reaches. Default: all.
    homes: Many<Name>,
});
