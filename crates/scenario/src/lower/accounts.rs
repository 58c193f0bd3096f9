//! The caps on a developer account.

use quotasim_engine::model::{GroupId, ProjectId};

use super::Lowering;
use crate::names::{self, keys, text};
use crate::scenario::{Account, AccountCap};
use crate::syntax::{
    AccountCapSpec, At, Count, Counted, Either, FieldExt, Location, Name, Node, Read, items, same_name,
};

type NamedCap = (At<Name>, Either<Count, AccountCapSpec>);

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

    pub(super) fn check_accounts(&mut self) -> Vec<Account> {
        let spec = self.spec;
        let projects = items(&spec.projects);
        for kind in projects.iter().flat_map(|(_, project)| items(&project.homes)) {
            names::find(kind, "kind of home", keys(items(&spec.homes)), self.sink);
        }
        let caps = items(&self.platform.spec.accounts);
        if self.platform.spec.accounts.is_none() || (spec.homes.is_none() && spec.projects.is_none()) {
            // There is nothing to count, but a misspelled cap is still an error.
            caps.iter().for_each(|cap| _ = self.check_cap(cap, &[], ""));
            return Vec::new();
        }
        let account_of = |project: usize| {
            let written = projects.get(project).and_then(|(_, project)| project.account.as_ref());
            written.map_or("default", |name| &name.value)
        };
        let all = 0..projects.len().max(1);
        let mut accounts: Vec<Account> = Vec::new();
        for name in all.clone().map(account_of) {
            if accounts.iter().all(|account| !same_name(&account.name, name)) {
                let members: Vec<usize> = all.clone().filter(|&project| same_name(account_of(project), name)).collect();
                let whose = if members.len() == all.len() { "this account".to_owned() } else { format!("`{name}`") };
                let caps = caps.iter().filter_map(|cap| self.check_cap(cap, &members, &whose)).collect();
                accounts.push(Account { name: name.to_owned(), caps });
            }
        }
        accounts
    }

    fn check_cap(&mut self, (name, written): &NamedCap, projects: &[usize], whose: &str) -> Option<AccountCap> {
        let (cap, spec) = match written {
            Either::Short(most) => (most.0.into(), None),
            Either::Long(spec) => (spec.need(&spec.most, "most: 5", self.sink)?.0.into(), Some(spec)),
        };
        let counts = spec.and_then(|spec| spec.counts.get());
        let counts = counts.or_else(|| Counted::read(&Node::text(name, &name.at), self.sink))?;
        let reached: Vec<_> = projects.iter().flat_map(|&project| self.reach(ProjectId::from_index(project))).collect();
        // For each kind of home that is reached: how many there are, and their users without the account's owner.
        let homes = (self.model.people.homes.iter().zip(items(&self.spec.homes)).enumerate())
            .filter(|(index, (kind, _))| kind.count > 0 && reached.contains(&GroupId::from_index(*index)))
            .map(|(_, (kind, (_, written)))| (kind.count, kind.users - u32::from(written.owner.or_default(false))))
            .map(|(count, users)| (u64::from(count), u64::from(users)));
        let fewer = "use fewer, move some `homes` to a project of another account, or use a platform without caps";
        let (used, help) = match counts {
            Counted::Projects => (projects.len() as u64, "give some of the projects another `account`"),
            Counted::Homes => (homes.map(|(count, _)| count).sum(), fewer),
            Counted::Users => (homes.map(|(count, users)| count * users).sum(), fewer),
            Counted::UsersPerHome => {
                let help = "use fewer; if one of the users owns the account, write `owner: true`";
                (homes.map(|(_, users)| users).max().unwrap_or(0), help)
            }
        };
        let at = if counts == Counted::Projects { self.spec.projects.at() } else { self.spec.homes.at() };
        if let Some(at) = at.filter(|_| used > cap) {
            let what = name.replace('_', " ");
            let message = format!("a developer account may have at most {cap} {what}, and {whose} has {used}");
            let mut error = at.error(message).help(help).of_cap(format!("accounts.{}", name.value));
            if let Some(spec) =
                spec.filter(|spec| spec.source.is_some() && !spec.most.at().is_some_and(Location::is_own))
            {
                let certainty = spec.certainty.get().unwrap_or_default().as_str();
                error = error.note(format!("this cap is {certainty}: {} {}", text(&spec.source), text(&spec.date)));
            }
            self.sink.report(error);
        }
        Some(AccountCap { name: name.to_string(), used, cap })
    }
}
