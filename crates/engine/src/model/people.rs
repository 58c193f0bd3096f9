//! Users, servers, clients, homes and projects.

use super::{DeviceTypeId, PlaceId};
use crate::shape::users_at;
use crate::units::{Amount, Share, Span, Time};
use crate::varying::Varying;

/// The population. A model has `users` or `homes`, never both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct People {
    pub users: Option<Users>,
    /// Kinds of server. With none, users are on no server.
    pub places: Vec<Place>,
    /// From leaving a server (restart, teleport, kick) to joining the next.
    pub rejoin: Span,
    /// What a closed server has not sent this much later is abandoned.
    pub close_deadline: Span,
    /// Callers that are not servers.
    pub clients: Vec<ClientGroup>,
    /// Kinds of home. Homes, their users and their devices are there throughout.
    pub homes: Vec<HomeKind>,
    /// At most 255.
    pub device_types: Vec<String>,
    /// With no projects, all calls are made under one unnamed project.
    pub projects: Vec<String>,
}

/// The concurrent users.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Users {
    /// Users at strictly rising times: joined by straight lines, level before and after, and rounded down.
    pub shape: Vec<(Time, Amount)>,
    /// How long each user stays, never always zero. Without it users leave only as the shape falls.
    pub session: Option<Varying<Span>>,
    /// Kinds of user, drawn once for each user; the shares sum to 1. At most 255.
    pub groups: Vec<Group>,
    pub teams: Vec<Team>,
    /// Users who leave by themselves, and begin a new session so much later. Meanwhile they count as concurrent.
    pub come_back: Option<Sometimes>,
    /// Users who move or will come back, and whose server notices only so much later that they have left.
    pub late_leave: Option<Sometimes>,
}

/// Something that happens in a share of the cases, after a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sometimes {
    pub share: Share,
    pub after: Varying<Span>,
}

impl Users {
    /// The fewest and the most users within `[from, until]`.
    pub fn range(&self, from: Time, until: Time) -> [u64; 2] {
        let inside = self.shape.iter().filter(|(at, _)| (from..=until).contains(at)).map(|(_, users)| users.floor());
        let levels = inside.chain([from, until].map(|at| users_at(&self.shape, at)));
        levels.fold([u64::MAX, 0], |[fewest, most], users| [fewest.min(users), most.max(users)])
    }

    /// The most users at any time, within the run or not.
    pub fn peak(&self) -> u64 {
        self.shape.iter().map(|(_, users)| users.floor()).max().unwrap_or(0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub name: String,
    pub share: Share,
}

/// Teams of one size, to which all concurrent users belong, whichever servers they are on.
#[derive(Clone, Debug, PartialEq)]
pub struct Team {
    pub name: String,
    /// Users in a team; at least 1.
    pub size: u32,
}

/// A kind of server. At most 255 in a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: String,
    /// Its share of arriving users; the places' shares sum to 1.
    pub share: Share,
    pub hosting: Hosting,
    /// How long a user stays before moving on, never always zero.
    pub stay: Option<Varying<Span>>,
    /// How long a server lives before its users move on; never always zero, and only on demand. After it has been
    /// full it takes no more users.
    pub lifetime: Option<Varying<Span>>,
    /// Where users move on to; the shares sum to 1. If empty, they leave the game.
    pub next: Vec<(PlaceId, Share)>,
}

/// When a place's servers open and close.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hosting {
    /// So many servers (at least 1), which share the users evenly.
    Fleet(u32),
    /// A user joins the fullest server with room, or opens one. An empty server closes.
    OnDemand {
        /// The most users on a server; at least 1.
        capacity: u32,
        /// A new server opens with one seat and gains the others evenly over this time.
        fill_time: Span,
    },
}

/// Callers that are not servers, such as jobs and back ends.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientGroup {
    pub name: String,
    pub count: u32,
}

/// Homes that are alike. At most 255 kinds in a model.
#[derive(Clone, Debug, PartialEq)]
pub struct HomeKind {
    pub name: String,
    pub count: u32,
    /// Users in each home; at least 1. A home's and a device's calls are made as its first user.
    pub users: u32,
    /// Devices in each home, by type.
    pub devices: Vec<(DeviceTypeId, u32)>,
}
