//! The owners of a workload, and whether they can make its calls.

use quotasim_engine::model::*;

use super::Lowering;
use super::declarations::Declaration;
use crate::diagnostics::Diagnostic;
use crate::names::{self, keys};
use crate::syntax::{At, Caller, FieldExt, Location, Name, WorkloadSpec, items};

const BUILTIN: [(&str, Owners); 4] =
    [("user", Owners::Users), ("server", Owners::Servers), ("home", Owners::Homes), ("device", Owners::Devices(None))];

/// Selects the users, servers, homes or devices that a workload runs for.
#[derive(Clone, Debug)]
pub(super) struct Selector {
    pub(super) owners: Owners,
    pub(super) fan_out: Option<FanOut>,
    pub(super) places: Vec<PlaceId>,
    pub(super) groups: Vec<GroupId>,
    pub(super) project: ProjectId,
    /// `only` and the project's reach leave no home.
    pub(super) is_empty: bool,
}

pub(super) fn same_kind(a: Owners, b: Owners) -> bool {
    a == b
        || matches!((a, b), (Owners::Devices(None), Owners::Devices(_)) | (Owners::Devices(_), Owners::Devices(None)))
}

pub(crate) fn homes<'a>(people: &'a People, groups: &'a [GroupId]) -> impl Iterator<Item = &'a HomeKind> {
    let is_chosen = move |index: usize| groups.is_empty() || groups.contains(&GroupId::from_index(index));
    people.homes.iter().enumerate().filter(move |(index, _)| is_chosen(*index)).map(|(_, kind)| kind)
}

/// Whether a scenario ever has such owners, in these kinds of home.
pub(crate) fn exist(people: &People, owners: Owners, groups: &[GroupId]) -> bool {
    let has_users = people.users.as_ref().is_some_and(|users| users.peak() > 0);
    let mut homes = homes(people, groups).filter(|kind| kind.count > 0);
    match owners {
        Owners::Users => has_users || homes.any(|kind| kind.users > 0),
        Owners::Servers => people.places.iter().any(|place| has_users || matches!(place.hosting, Hosting::Fleet(1..))),
        Owners::Clients(group) => people.clients[group.index()].count > 0,
        Owners::Homes => homes.next().is_some(),
        Owners::Devices(wanted) => (homes.flat_map(|kind| &kind.devices))
            .any(|&(found, count)| count > 0 && wanted.is_none_or(|wanted| wanted == found)),
        Owners::Rows => true,
    }
}

impl Selector {
    pub(super) fn actors(&self) -> Owners {
        self.fan_out.map_or(self.owners, FanOut::target)
    }

    fn is_in_no_group(&self, people: &People) -> bool {
        let is_empty = |group: &GroupId| {
            people.users.as_ref().and_then(|users| users.groups.get(group.index())).is_some_and(|it| it.share.0 == 0.0)
        };
        !self.groups.is_empty() && self.groups.iter().all(is_empty)
    }

    /// Whether `in` names only places that no user comes to, and where it has no fixed fleet to run on either.
    fn is_in_no_place(&self, model: &Model) -> bool {
        let people = &model.people;
        if self.places.is_empty() {
            return false;
        }
        let mut visited: Vec<usize> = (0..people.places.len()).filter(|it| people.places[*it].share.0 > 0.0).collect();
        for incident in &model.incidents {
            if let IncidentKind::Restart(restart) = &incident.kind {
                restart.to.iter().for_each(|(place, _)| _ = names::intern(&mut visited, place.index()));
            }
        }
        let mut followed = 0;
        while let Some(&place) = visited.get(followed) {
            followed += 1;
            for (next, _) in people.places[place].next.iter().filter(|(_, share)| share.0 > 0.0) {
                names::intern(&mut visited, next.index());
            }
        }
        let has_fleet = |place: usize| matches!(people.places[place].hosting, Hosting::Fleet(_));
        let has_actors = |place| visited.contains(&place) || (self.actors() == Owners::Servers && has_fleet(place));
        !self.places.iter().any(|place| has_actors(place.index()))
    }

    pub(super) fn has_no_owners(&self, model: &Model) -> bool {
        let people = &model.people;
        self.is_empty
            || self.is_in_no_group(people)
            || self.is_in_no_place(model)
            || [self.owners, self.actors()].into_iter().any(|owners| !exist(people, owners, &self.groups))
    }
}

impl Lowering<'_> {
    pub(super) fn builtin_owners(&self, name: &str) -> Option<Owners> {
        let device_type = || names::position(name, self.model.people.device_types.iter().map(String::as_str));
        let builtin = names::position(name, BUILTIN.map(|(word, _)| word)).map(|index| BUILTIN[index].1);
        builtin.or_else(|| Some(Owners::Devices(Some(DeviceTypeId::from_index(device_type()?)))))
    }

    fn owners(&mut self, name: &At<Name>) -> Option<Owners> {
        let people = &self.model.people;
        let clients = people.clients.iter().map(|group| group.name.as_str());
        let found = self
            .builtin_owners(name)
            .or_else(|| Some(Owners::Clients(ClientGroupId::from_index(names::position(name, clients.clone())?))));
        found.or_else(|| {
            let device_types = people.device_types.iter().map(String::as_str);
            let known = BUILTIN.map(|(word, _)| word).into_iter().chain(clients).chain(device_types);
            let error =
                name.at.error(format!("`{}` is neither a kind of owner nor a group under `clients`", name.value));
            self.sink.fail(error.suggest(name, known))
        })
    }

    /// A workload that another one starts inherits its missing fields from `starter`.
    pub(super) fn selector(&mut self, decl: Declaration<'_>, starter: Option<&Selector>) -> Option<Selector> {
        let (spec, is_own) = (decl.spec, decl.is_own());
        let owners = match starter {
            Some(starter) if spec.per.is_none() => starter.actors(),
            _ => spec.need(&spec.per, "per: user", self.sink).and_then(|per| self.owners(per))?,
        };
        if spec.each.is_some() {
            self.sink.refuse(spec.any.at(), "a workload has `each` or `any`, not both", "remove one of them");
        }
        let mut fan_out = None;
        if let Some(name) = spec.each.as_ref().or(spec.any.as_ref()) {
            let target = self.owners(name)?;
            let in_homes = self.spec.users.is_none();
            if !matches!(
                (owners, target, in_homes),
                (Owners::Servers | Owners::Homes, Owners::Users, _)
                    | (Owners::Homes | Owners::Users, Owners::Devices(_), true)
            ) {
                let error = name.at.error(format!("the owner of this workload has no `{}`", name.value));
                let help = "a server has users; a home has users and devices; a home's user has devices";
                return self.sink.fail(error.help(help));
            }
            fan_out = Some(if spec.each.is_some() { FanOut::Each(target) } else { FanOut::Any(target) });
        }
        let project = match starter {
            Some(starter) if spec.project.is_none() => starter.project,
            _ => self.project(spec)?,
        };
        let mut selector =
            Selector { owners, fan_out, places: Vec::new(), groups: Vec::new(), project, is_empty: false };
        // A library's `in` and `only` are copied to all its workloads, so they are no error where they do not apply.
        if matches!(owners, Owners::Users | Owners::Servers) {
            selector.places = items(&spec.r#in).iter().filter_map(|name| self.place_id(name)).collect();
        } else if is_own {
            self.sink.refuse(spec.r#in.at(), "only users and servers are in a place", "remove `in`");
        }
        if !matches!(selector.actors(), Owners::Servers | Owners::Clients(_)) {
            self.choose_groups(spec, &mut selector);
        } else if is_own {
            let help = "remove it, or add `each: user`";
            self.sink.refuse(spec.only.at(), "`only` works only in a workload of users or homes", help);
        }
        Some(selector)
    }

    fn project(&mut self, spec: &WorkloadSpec) -> Option<ProjectId> {
        let projects: Vec<&str> = self.model.people.projects.iter().map(String::as_str).collect();
        match &spec.project {
            Some(name) => names::find(name, "project under `projects`", projects, self.sink).map(ProjectId::from_index),
            None if projects.len() <= 1 => Some(ProjectId(0)),
            None => {
                let error = spec.origin.error("this workload needs a `project`, because there are several");
                let error = error.help(format!("add `project: {}`, or another", projects[0]));
                if self.spec.projects.is_some() {
                    return self.sink.fail(error);
                }
                self.sink.warn(error.note("the simulation uses the first project in the log"));
                Some(ProjectId(0))
            }
        }
    }

    fn choose_groups(&mut self, spec: &WorkloadSpec, selector: &mut Selector) {
        let user_groups = self.spec.users.iter().flat_map(|users| keys(items(&users.groups)));
        let known = user_groups.chain(keys(items(&self.spec.homes)));
        let find = |name| names::find(name, "group of users or kind of home", known.clone(), self.sink);
        selector.groups = items(&spec.only).iter().filter_map(find).map(GroupId::from_index).collect();
        if self.project_spec(selector.project).is_some_and(|project| project.homes.is_some()) {
            let reach = self.reach(selector.project);
            selector.groups =
                reach.into_iter().filter(|kind| selector.groups.is_empty() || selector.groups.contains(kind)).collect();
            selector.is_empty = selector.groups.is_empty();
        }
    }

    pub(super) fn report_no_owners(&mut self, name: &At<Name>, spec: &WorkloadSpec, selector: &Selector) {
        let people = &self.model.people;
        let missing =
            if exist(people, selector.owners, &selector.groups) { selector.actors() } else { selector.owners };
        let (what, help) = match missing {
            _ if selector.is_empty => ("home that its project reaches", "change `only`, or the project's `homes`"),
            _ if selector.is_in_no_group(people) => ("user in its groups", "give one of the groups a share above 0%"),
            _ if selector.is_in_no_place(&self.model) => {
                ("user who comes to its place", "give the place a `share`, or make it the `next` of another place")
            }
            Owners::Users => ("user", "add `users: {concurrent: 1000}`, or `homes`"),
            Owners::Servers => ("server", "add `servers: {count: 1}`, or `users` and `servers: {capacity: 30}`"),
            Owners::Clients(_) | Owners::Rows => {
                ("client in its group", "raise the group's `count`, or write `enabled: false`")
            }
            Owners::Homes => ("home", "add `homes: {family: {count: 1}}`"),
            Owners::Devices(wanted) => {
                let device = wanted.map_or("device", |wanted| &people.device_types[wanted.index()]);
                (device, "add such a device to a home's `devices`")
            }
        };
        let message = format!("the workload `{}` has no owner: there is no {what}", name.value);
        self.sink.refuse(spec.per.at().or(Some(&name.at)), &message, help);
    }

    pub(super) fn check_caller(&mut self, call: CallId, selector: &Selector, at: &Location) {
        let (spec, name, actors) =
            (self.platform.call_spec(call), &self.platform.service.calls[call.index()].name, selector.actors());
        let people = &self.model.people;
        match spec.caller.get() {
            Some(Caller::Server) if !matches!(actors, Owners::Users | Owners::Servers) => {
                let error = at.error(format!("only a server can call `{name}`"));
                self.sink.report(error.help("write `per: user` or `per: server`, or use a call for clients"));
            }
            Some(Caller::Server) if people.places.is_empty() => {
                let error = at.error(format!("only a server can call `{name}`, and there are no `servers`"));
                self.sink.report(error.help("add `servers: {capacity: 30}`"));
            }
            Some(Caller::User) if matches!(actors, Owners::Servers | Owners::Clients(_)) => {
                let error = at.error(format!("`{name}` is called on behalf of a user"));
                self.sink.report(error.help("make the workload `per` a user, a home or a device"));
            }
            _ => {}
        }
        let Some(example) = items(&spec.devices).first() else { return };
        let Owners::Devices(wanted) = actors else {
            let error = at.error(format!("`{name}` is sent to a device, but this workload has no device"));
            let help = format!("write `per: {0}`, or add `each: {0}` or `any: {0}`", example.value);
            return self.sink.report(error.help(help));
        };
        let is_present = |found: &DeviceTypeId| match wanted {
            Some(wanted) => wanted == *found,
            None => exist(people, Owners::Devices(Some(*found)), &selector.groups),
        };
        let mut types = (0..people.device_types.len()).map(DeviceTypeId::from_index).filter(is_present);
        if let Some(error) = types.find_map(|device_type| self.lacks_call(device_type, call)) {
            self.sink.report(error.at(at));
        }
    }

    /// An error without a location, if devices of this type do not accept the call.
    pub(super) fn lacks_call(&self, device_type: DeviceTypeId, call: CallId) -> Option<Diagnostic> {
        let able: Vec<&str> = items(&self.platform.call_spec(call).devices).iter().map(|name| &*name.value).collect();
        let (device_type, call) =
            (&self.model.people.device_types[device_type.index()], &self.platform.service.calls[call.index()].name);
        (!able.is_empty() && names::position(device_type, able.iter().copied()).is_none()).then(|| {
            let error = Diagnostic::new(format!("a {device_type} has no command `{call}`"));
            error.help(format!("the command works for these device types: {}", able.join(", ")))
        })
    }
}
