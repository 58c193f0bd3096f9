//! Users, clients, homes and projects.

use quotasim_engine::model::{ClientGroup, DeviceTypeId, Group, HomeKind, Sometimes, Team, Users};
use quotasim_engine::{Amount, Share, Span, Time};

use super::Lowering;
use super::keys::is_builtin_variable;
use super::platform::device_type;
use crate::bounds;
use crate::loader::Loader;
use crate::names::keys;
use crate::syntax::{
    At, Either, Field, FieldExt, HomesSpec, Location, Name, Node, Read, ShapeSpec, ShapeValue, Sink, SometimesSpec,
    UsersSpec, items, mean, or_one,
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
            shape: self.shape(spec, files)?,
        })
    }

    fn sometimes(&mut self, field: &Field<SometimesSpec>) -> Option<Sometimes> {
        let spec = field.as_ref()?;
        Some(Sometimes {
            share: spec.share.or_default(Share::ALL),
            after: spec.need(&spec.after, "after: 10s", self.sink)?.value,
        })
    }

    fn shape(&mut self, spec: &UsersSpec, files: &mut Loader<'_>) -> Option<Vec<(Time, Amount)>> {
        let Some(shape) = &spec.shape else {
            let users = spec.need(&spec.concurrent, "concurrent: 1000", self.sink)?;
            return Some(vec![(Time::ZERO, Amount::whole(users.0.into()))]);
        };
        let (points, are_shares): (Vec<(Time, f64)>, bool) = match &shape.value {
            Either::Short(file) => (self.curve(&shape.with(file.clone()), None, files)?, false),
            Either::Long(ShapeSpec::Curve(curve)) => {
                let file = curve.need(&curve.file, "file: users.csv", self.sink)?;
                (self.curve(file, Some(curve), files)?, false)
            }
            Either::Long(ShapeSpec::Points(points)) if points.is_empty() && !spec.has_errors => {
                let error = shape.at.error("this shape has no points");
                return self.sink.fail(error.help("write them as in `{0s: 0%, 10m: 100%}`"));
            }
            Either::Long(ShapeSpec::Points(points)) => read_points(points, self.sink),
        };
        let peak = points.iter().map(|&(_, value)| value).fold(0.0, f64::max);
        if are_shares {
            spec.need(&spec.concurrent, "concurrent: 1000", self.sink)?;
        }
        let (to, from) = match spec.concurrent.get().map(|count| f64::from(count.0)) {
            Some(concurrent) if are_shares || peak == 0.0 => (concurrent, 1.0),
            Some(concurrent) => (concurrent, peak),
            None if peak > bounds::PEOPLE as f64 => {
                let most = bounds::PEOPLE;
                let message = format!("this shape rises to {peak} concurrent users, and the maximum is {most}");
                return self.sink.fail(shape.at.error(message).help("use `concurrent` to scale the shape down"));
            }
            None => (1.0, 1.0),
        };
        Some(points.into_iter().map(|(time, value)| (time, Amount::from_f64(value * to / from))).collect())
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

/// The points of a shape in order of time, and whether their values are shares rather than users.
fn read_points(written: &[(At<Name>, At<ShapeValue>)], sink: &mut Sink) -> (Vec<(Time, f64)>, bool) {
    let are_shares = written.iter().any(|(_, value)| value.is_share);
    let mut points = Vec::new();
    for (time, value) in written {
        if are_shares && !value.is_share && value.number != 0.0 {
            let error = value.at.error("this value has no `%`, but other points of the shape are shares");
            sink.report(error.help("write all points as shares, or all as numbers of users"));
        }
        match Span::read(&Node::text(time, &time.at), sink).map(Time::at) {
            Some(when) if points.last().is_some_and(|&(last, _)| when <= last) => {
                let error = time.at.error(format!("`{}` is not later than the point before it", time.value));
                sink.report(error.help("list the points in order of time"));
            }
            when => points.extend(when.map(|when| (when, value.number))),
        }
    }
    (points, are_shares)
}
