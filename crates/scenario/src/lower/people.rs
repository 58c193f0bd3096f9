//! Users, clients, homes and projects.

use quotasim_engine::Share;
use quotasim_engine::model::{ClientGroup, DeviceTypeId, Group, HomeKind, Sometimes, Team, Users};

use super::Lowering;
use super::keys::is_builtin_variable;
use super::platform::device_type;
use crate::bounds;
use crate::loader::Loader;
use crate::names::keys;
use crate::syntax::{
    At, Field, FieldExt, HomesSpec, Location, Name, Sink, SometimesSpec, UsersSpec, items, mean, or_one,
};
use crate::units::{self, Unit};

/// Scales shares to a sum of exactly 100%. It allows for rounding, as in three times 33.3%.
pub(super) fn normalise_shares(shares: Vec<Share>, at: &Location, sink: &mut Sink) -> Vec<Share> {
    let sum: f64 = shares.iter().fold(0.0, |sum, share| sum + share.0);
    if (sum - 1.0).abs() > 0.0015 {
        let error = at.error(format!("these shares add up to {}", units::format(sum, Unit::Share)));
        sink.report(error.help("make them add up to 100%"));
        return shares;
    }
    shares.into_iter().map(|share| Share(share.0 / sum)).collect()
}

impl Lowering<'_> {
    pub(super) fn add_people(&mut self, files: &mut Loader<'_>) {
        let spec = self.spec;
        self.model.people.device_types.clone_from(&self.platform.device_types);
        self.model.people.projects = keys(items(&spec.projects)).map(str::to_owned).collect();
        self.model.people.users = spec.users.as_ref().and_then(|users| self.users(users, files));
        if spec.users.is_some() {
            let help = "give each kind of home its own `users`";
            self.sink.refuse(spec.homes.at(), "a scenario has `users` or `homes`, not both", help);
        }
        self.add_places();
        for (name, homes) in items(&spec.homes) {
            let homes = self.homes(name, homes);
            self.model.people.homes.push(homes);
        }
        for (name, clients) in items(&spec.clients) {
            if self.builtin_owners(name).is_some() {
                let error = name.at.error(format!("`per: {}` already means something else", name.value));
                self.sink.report(error.help("give these clients another name"));
            }
            self.model.people.clients.push(ClientGroup { name: name.to_string(), count: or_one(&clients.count) });
        }
        let people = &self.model.people;
        let in_homes = |each: fn(&HomeKind) -> f64| {
            people.homes.iter().map(|kind| f64::from(kind.count) * each(kind)).sum::<f64>()
        };
        let totals = [
            ("users of homes", in_homes(|kind| kind.users.into()), spec.homes.at()),
            ("devices", in_homes(|kind| kind.devices.iter().map(|of| f64::from(of.1)).sum()), spec.homes.at()),
            ("clients", people.clients.iter().map(|group| f64::from(group.count)).sum(), spec.clients.at()),
        ];
        for (what, total, at) in totals.into_iter().filter(|(_, total, _)| *total > bounds::PEOPLE as f64) {
            let help = "simulate fewer";
            self.sink.refuse(at, &format!("there are {total} {what}, and the maximum is {}", bounds::PEOPLE), help);
        }
    }

    fn users(&mut self, spec: &UsersSpec, files: &mut Loader<'_>) -> Option<Users> {
        self.sink.refuse_below_1ms(&mean(&spec.session), "session", "leave it out to keep users for the whole run");
        let groups = items(&spec.groups);
        // A share that could not be read is missing from the sum.
        spec.groups.at().filter(|_| spec.has_errors).into_iter().for_each(|at| self.sink.mute(at));
        let shares = groups.iter().map(|(_, share)| *share).collect();
        let shares = spec.groups.at().map(|at| normalise_shares(shares, at, self.sink)).unwrap_or_default();
        for (name, _) in items(&spec.teams).iter().filter(|(name, _)| is_builtin_variable(name)) {
            let error = name.at.error(format!("`{{{}}}` already means something else in keys", name.value));
            self.sink.report(error.help("give this team another name"));
        }
        let groups = keys(groups).zip(shares).map(|(name, share)| Group { name: name.to_owned(), share }).collect();
        let teams = items(&spec.teams).iter().map(|(name, size)| Team { name: name.to_string(), size: size.0 });
        let (come_back, late_leave) = (self.sometimes(&spec.come_back), self.sometimes(&spec.late_leave));
        Some(Users {
            session: spec.session.get(),
            groups,
            come_back,
            late_leave,
            teams: teams.collect(),
            shape: self.users_shape(spec, files)?,
        })
    }

    fn sometimes(&mut self, field: &Field<SometimesSpec>) -> Option<Sometimes> {
        let spec = field.as_ref()?;
        Some(Sometimes {
            share: spec.share.or_default(Share::ALL),
            after: spec.need(&spec.after, "after: 10s", self.sink)?.value,
        })
    }

    fn homes(&mut self, name: &str, spec: &HomesSpec) -> HomeKind {
        let devices =
            items(&spec.devices).iter().filter_map(|(name, count)| Some((self.device_type(name)?, count.0))).collect();
        let count = or_one(&spec.count);
        HomeKind { name: name.to_owned(), count, users: or_one(&spec.users), devices }
    }

    pub(super) fn device_type(&mut self, name: &At<Name>) -> Option<DeviceTypeId> {
        device_type(&self.platform.spec, &mut self.model.people.device_types, name, self.sink)
    }
}
