//! What a figure is measured over.

use crate::summary::CallFigures;
use quotasim_engine::Cause;
use quotasim_engine::Model;
use quotasim_engine::model::{Call, LimitId, Role, WhenFull, Workload};
use quotasim_engine::outcome::Cell;

use super::{Figure, table};
use crate::summary::LimitFigures;
use crate::{Figures, Summary};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    All,
    Workload(String),
    Place(String),
    Project(String),
    DeviceType(String),
    Limit {
        level: String,
        name: String,
    },
    Pacer(String),
    Pool(String),
    Queue(String),
    Service(String),
    Call(String),
    Cost,
    /// The actions that load a player's data.
    Loads,
    /// The actions that save a player's data as the player leaves.
    FinalSaves,
    Users,
    Servers,
    /// The stores. The metric's key names one.
    Stores,
    /// The accounts. The metric's keys name one, and one of its caps.
    Accounts,
    Replay,
    Game,
    /// The audits. The metric's key names one.
    Audits,
    Storage,
    Run,
}

/// A kind of scope: how its paths begin, and which figures it has.
pub(super) struct Section {
    /// A part in braces stands for a name.
    pub(super) prefix: &'static str,
    pub(super) figures: &'static [Figure],
    /// Makes the scope, taking one name for each in the prefix.
    pub(super) scope: fn(&mut dyn FnMut() -> String) -> Scope,
}

pub(super) static SECTIONS: [Section; 23] = [
    Section { prefix: "", figures: table::TRAFFIC, scope: |_| Scope::All },
    Section { prefix: "workloads.{workload}.", figures: table::TRAFFIC, scope: |name| Scope::Workload(name()) },
    Section { prefix: "places.{place}.", figures: table::TRAFFIC, scope: |name| Scope::Place(name()) },
    Section { prefix: "projects.{project}.", figures: table::TRAFFIC, scope: |name| Scope::Project(name()) },
    Section { prefix: "device_types.{device_type}.", figures: table::TRAFFIC, scope: |name| Scope::DeviceType(name()) },
    Section {
        prefix: "limits.{level}.{limit}.",
        figures: table::LIMIT,
        scope: |name| Scope::Limit { level: name(), name: name() },
    },
    Section { prefix: "pacers.{pacer}.", figures: table::LIMIT, scope: |name| Scope::Pacer(name()) },
    Section { prefix: "pools.{pool}.", figures: table::LIMIT, scope: |name| Scope::Pool(name()) },
    Section { prefix: "queues.{queue}.", figures: table::QUEUE, scope: |name| Scope::Queue(name()) },
    Section { prefix: "services.{service}.", figures: table::CALL, scope: |name| Scope::Service(name()) },
    Section { prefix: "calls.{call}.", figures: table::CALL, scope: |name| Scope::Call(name()) },
    Section { prefix: "cost.", figures: table::COST, scope: |_| Scope::Cost },
    Section { prefix: "players.", figures: table::LOADS, scope: |_| Scope::Loads },
    Section { prefix: "players.", figures: table::FINAL_SAVES, scope: |_| Scope::FinalSaves },
    Section { prefix: "users.", figures: table::USERS, scope: |_| Scope::Users },
    Section { prefix: "servers.", figures: table::SERVERS, scope: |_| Scope::Servers },
    Section { prefix: "stores.", figures: table::STORES, scope: |_| Scope::Stores },
    Section { prefix: "accounts.", figures: table::ACCOUNTS, scope: |_| Scope::Accounts },
    Section { prefix: "replay.", figures: table::REPLAY, scope: |_| Scope::Replay },
    Section { prefix: "game.", figures: super::game::GAME, scope: |_| Scope::Game },
    Section { prefix: "audit.", figures: super::game::AUDITS, scope: |_| Scope::Audits },
    Section { prefix: "storage.", figures: table::STORAGE, scope: |_| Scope::Storage },
    Section { prefix: "", figures: table::RUN, scope: |_| Scope::Run },
];

impl Scope {
    pub(super) fn prefix(&self) -> String {
        match self {
            Self::All | Self::Run => String::new(),
            Self::Workload(name) => format!("workloads.{name}."),
            Self::Place(name) => format!("places.{name}."),
            Self::Project(name) => format!("projects.{name}."),
            Self::DeviceType(name) => format!("device_types.{name}."),
            Self::Limit { level, name } => format!("limits.{level}.{name}."),
            Self::Pacer(name) => format!("pacers.{name}."),
            Self::Pool(name) => format!("pools.{name}."),
            Self::Queue(name) => format!("queues.{name}."),
            Self::Service(name) => format!("services.{name}."),
            Self::Call(name) => format!("calls.{name}."),
            Self::Cost => "cost.".to_owned(),
            Self::Loads | Self::FinalSaves => "players.".to_owned(),
            Self::Users => "users.".to_owned(),
            Self::Servers => "servers.".to_owned(),
            Self::Stores => "stores.".to_owned(),
            Self::Accounts => "accounts.".to_owned(),
            Self::Replay => "replay.".to_owned(),
            Self::Game => "game.".to_owned(),
            Self::Audits => "audit.".to_owned(),
            Self::Storage => "storage.".to_owned(),
        }
    }

    /// Its requests and actions in a result, if it is the total, a workload, a place, a project or a device type.
    pub fn traffic<'a>(&self, summary: &'a Summary) -> Option<&'a Figures> {
        match self {
            Self::All => Some(&summary.total),
            Self::Workload(name) => summary.workloads.get(name),
            Self::Place(name) => summary.places.get(name),
            Self::Project(name) => summary.projects.get(name),
            Self::DeviceType(name) => summary.device_types.get(name),
            _ => None,
        }
    }

    /// What it saw in a result, if it is a limit, a pacer or a pool.
    pub fn limit<'a>(&self, summary: &'a Summary) -> Option<&'a LimitFigures> {
        match self {
            Self::Limit { level, name } => summary.limits.get(level)?.get(name),
            Self::Pacer(name) => summary.pacers.get(name),
            Self::Pool(name) => summary.pools.get(name),
            _ => None,
        }
    }

    /// Its place among a model's limits, if it is a limit, a pacer or a pool.
    pub fn limit_id(&self, model: &Model) -> Option<LimitId> {
        let position = model.service.limits.iter().position(|limit| match self {
            Self::Limit { level, name } => limit.level == *level && limit.name == *name,
            Self::Pacer(name) => limit.when_full == WhenFull::Pace && limit.name == *name,
            Self::Pool(name) => matches!(limit.when_full, WhenFull::Pool { .. }) && limit.name == *name,
            _ => false,
        });
        position.map(LimitId::from_index)
    }

    /// Whether actions of `workload` can be within it. A scope that selects no actions, such as a limit, has them all.
    pub fn includes_workload(&self, workload: &Workload) -> bool {
        let role = workload.role.map(|(role, _)| role);
        match self {
            Self::Workload(name) => workload.name == *name,
            Self::Loads => role == Some(Role::Load),
            Self::FinalSaves => role == Some(Role::FinalSave),
            _ => true,
        }
    }

    pub fn includes(&self, model: &Model, cell: &Cell) -> bool {
        let people = &model.people;
        match self {
            Self::Place(name) => cell.place.is_some_and(|place| people.places[place.index()].name == *name),
            Self::Project(name) => people.projects.get(cell.project.index()) == Some(name),
            Self::DeviceType(name) => cell.device_type.is_some_and(|id| people.device_types[id.index()] == *name),
            Self::Service(_) | Self::Call(_) => model.workloads[cell.workload.index()]
                .steps
                .iter()
                .any(|step| self.includes_call(&model.service.calls[step.call.index()])),
            _ => self.includes_workload(&model.workloads[cell.workload.index()]),
        }
    }

    fn includes_call(&self, call: &Call) -> bool {
        matches!(self, Self::Service(name) if call.service == *name)
            || matches!(self, Self::Call(name) if call.name == *name)
    }

    /// False for a limit that has nothing to do with its calls or its queue, though it may with the same workloads.
    pub(crate) fn can_meet(&self, model: &Model, cause: Cause) -> bool {
        let (service, Cause::Limit(id)) = (&model.service, cause) else { return true };
        match self {
            Self::Service(_) | Self::Call(_) => service
                .calls
                .iter()
                .filter(|call| self.includes_call(call))
                .flat_map(Call::charges)
                .any(|charge| charge.limit == id),
            Self::Queue(name) => {
                matches!(service.limits[id.index()].when_full, WhenFull::Wait(queue) if service.queues[queue.index()].name == *name)
            }
            _ => true,
        }
    }

    /// Its requests in a result, if it is a service or a call that was asked.
    pub(super) fn call<'a>(&self, summary: &'a Summary) -> Option<&'a CallFigures> {
        match self {
            Self::Service(name) => summary.services.get(name),
            Self::Call(name) => summary.calls.get(name),
            _ => None,
        }
    }

    pub(super) fn has_actions(&self, summary: &Summary) -> bool {
        match self {
            Self::Workload(_) | Self::Place(_) | Self::Project(_) | Self::DeviceType(_) => {
                self.traffic(summary).is_some_and(|figures| figures.actions.any())
            }
            Self::Service(_) | Self::Call(_) => self.call(summary).is_some(),
            Self::Loads => summary.players.is_some_and(|players| players.loads.any()),
            Self::FinalSaves => summary.players.is_some_and(|players| players.final_saves.any()),
            _ => summary.total.actions.any(),
        }
    }
}
