//! The caps on a developer account.

use quotasim_engine::model::{GroupId, ProjectId};

use super::Lowering;
use crate::names::{self, keys};
use crate::scenario::{AccountRoom, Room};
use crate::syntax::read::{FieldExt, items};
use crate::syntax::source::Location;
use crate::syntax::yaml::same_name;

impl Lowering<'_> {
    /// The kinds of home that a project reaches.
    pub(super) fn reach(&self, project: ProjectId) -> Vec<GroupId> {
        let kinds = items(&self.spec.homes);
        match self.project_spec(project).and_then(|project| project.homes.as_ref()) {
            Some(homes) => {
                homes.iter().filter_map(|kind| names::position(kind, keys(kinds))).map(GroupId::from_index).collect()
            }
            None => (0..kinds.len()).map(GroupId::from_index).collect(),
        }
    }

    pub(super) fn check_accounts(&mut self) -> Vec<AccountRoom> {
        let spec = self.spec;
        let projects = items(&spec.projects);
        for kind in projects.iter().flat_map(|(_, project)| items(&project.homes)) {
            names::find(kind, "kind of home", keys(items(&spec.homes)), self.sink);
        }
        let Some(caps) =
            self.platform.spec.accounts.as_ref().filter(|_| spec.homes.is_some() || spec.projects.is_some())
        else {
            return Vec::new();
        };
        let account_of = |project: usize| {
            projects
                .get(project)
                .and_then(|(_, project)| project.account.as_ref())
                .map_or("default", |name| &name.value)
        };
        let all = 0..projects.len().max(1);
        let mut rooms: Vec<AccountRoom> = Vec::new();
        for account in all.clone().map(account_of) {
            if rooms.iter().any(|room| same_name(&room.account, account)) {
                continue;
            }
            let members: Vec<usize> = all.clone().filter(|&project| same_name(account_of(project), account)).collect();
            let reached: Vec<GroupId> =
                members.iter().flat_map(|&project| self.reach(ProjectId::from_index(project))).collect();
            let (mut structures, mut users, mut fullest) = (0, 0, 0);
            for (index, (kind, (_, written))) in self.model.people.homes.iter().zip(items(&spec.homes)).enumerate() {
                if kind.count > 0 && reached.contains(&GroupId::from_index(index)) {
                    let counted = u64::from(kind.users) - u64::from(written.owner.or_default(false));
                    structures += u64::from(kind.count);
                    users += u64::from(kind.count) * counted;
                    fullest = fullest.max(counted);
                }
            }
            let mut room =
                |used: u64, cap: Option<u32>, (name, what): (&str, &str), at: Option<&Location>, help: &str| {
                    let cap = cap.map_or(u64::MAX, u64::from);
                    if let Some(at) = at.filter(|_| used > cap) {
                        let whose = if projects.len() == members.len() || projects.is_empty() {
                            "this one".to_owned()
                        } else {
                            format!("`{account}`")
                        };
                        let message =
                            format!("a developer account may have at most {cap} {what}, and {whose} has {used}");
                        self.sink.report(at.error(message).help(help).of_cap(format!("accounts.{name}")));
                    }
                    Room { used, cap }
                };
            let fewer =
                "use fewer, let projects of other accounts reach some of the `homes`, or take a platform without caps";
            let without_owner = "use fewer; if one of them owns the account, write `owner: true`";
            rooms.push(AccountRoom {
                account: account.to_owned(),
                projects: room(
                    members.len() as u64,
                    caps.projects.get().map(|cap| cap.0),
                    ("projects", "projects"),
                    spec.projects.at(),
                    "give some of them another `account`",
                ),
                structures: room(
                    structures,
                    caps.structures.get().map(|cap| cap.0),
                    ("structures", "structures (homes)"),
                    spec.homes.at(),
                    fewer,
                ),
                users: room(users, caps.users.get().map(|cap| cap.0), ("users", "users"), spec.homes.at(), fewer),
                users_per_structure: room(
                    fullest,
                    caps.users_per_structure.get().map(|cap| cap.0),
                    ("users_per_structure", "users in a structure"),
                    spec.homes.at(),
                    without_owner,
                ),
            });
        }
        rooms
    }
}
