//! Servers, and kinds of server.

use std::sync::LazyLock;

use quotasim_engine::model::{Dimension, Hosting, Place, PlaceId};
use quotasim_engine::{Share, Span};

use super::Lowering;
use super::people::normalise_shares;
use crate::bounds;
use crate::builtin::DEFAULTS;
use crate::lower::platform;
use crate::names::{self, keys};
use crate::syntax::{
    At, Destinations, Either, Field, FieldExt, HostingSpec, LimitSpec, Name, PlaceSpec, Read, Sink, items, mean,
    present,
};

static DEFAULT_HOSTING: LazyLock<Option<HostingSpec>> =
    LazyLock::new(|| HostingSpec::read(DEFAULTS[0].parse().ok()?.get("hosting")?, &mut Sink::default()));

impl Lowering<'_> {
    fn hosting(&self, field: fn(&HostingSpec) -> &Field<Span>) -> Span {
        let layers = [self.platform.spec.hosting.as_deref(), DEFAULT_HOSTING.as_ref()];
        layers.into_iter().flatten().find_map(|hosting| field(hosting).get()).unwrap_or_default()
    }

    pub(super) fn add_places(&mut self) {
        let spec = self.spec;
        self.model.people.rejoin = self.hosting(|hosting| &hosting.rejoin);
        self.model.people.close_deadline = self.hosting(|hosting| &hosting.close_deadline);
        let mut places: Vec<(&str, &PlaceSpec)> =
            items(&spec.places).iter().map(|(name, place)| (&*name.value, place)).collect();
        if let Some(servers) = &spec.servers {
            let help = "describe the servers as one of the places";
            self.sink.refuse(spec.places.at(), "a scenario has `servers` or `places`, not both", help);
            let moves = servers.share.at().or(servers.next.at());
            let help = "write `places: {main: {...}}` instead of `servers`";
            self.sink.refuse(moves, "this field works only under `places`", help);
            places = vec![("servers", servers)];
        }
        let Some(at) = spec.servers.at().or(spec.places.at()).filter(|_| !places.is_empty()) else { return };
        if spec.homes.is_some() {
            let error = at.error("a scenario with `homes` cannot have servers");
            return self.sink.report(error.help("describe a back end under `clients`"));
        }
        let mut shares: Vec<Share> = places.iter().map(|(_, place)| place.share.or_default(Share::NONE)).collect();
        if places.len() == 1 && places[0].1.share.is_none() {
            shares[0] = Share::ALL;
        } else if places.iter().all(|(_, place)| !place.has_errors) {
            shares = normalise_shares(shares, at, self.sink);
        }
        for (index, (&(name, place), share)) in places.iter().zip(shares).enumerate() {
            if self.platform_is_valid {
                self.add_place_limits(PlaceId::from_index(index), place);
            }
            let place = self.place(name, place, share);
            self.model.people.places.push(place);
        }
        let fleet = |place: &Place| if let Hosting::Fleet(count) = place.hosting { u64::from(count) } else { 0 };
        if self.model.people.places.iter().map(fleet).sum::<u64>() > bounds::PEOPLE {
            self.sink.report(at.error(format!("there can be at most {} servers", bounds::PEOPLE)));
        }
    }

    fn place(&mut self, name: &str, spec: &PlaceSpec, share: Share) -> Place {
        let hosting = if let Some(count) = spec.count.get() {
            let help = "remove it, or write `capacity` instead of `count` to open servers on demand";
            for (field, at) in
                [("capacity", spec.capacity.at()), ("fill_time", spec.fill_time.at()), ("lifetime", spec.lifetime.at())]
            {
                self.sink.refuse(at, &format!("a fixed `count` of servers cannot have `{field}`"), help);
            }
            Hosting::Fleet(count.0)
        } else {
            let fill_time = spec.fill_time.or_default(self.hosting(|hosting| &hosting.fill_time));
            let capacity = spec.need(&spec.capacity, "capacity: 30", self.sink).map_or(1, |capacity| capacity.0);
            Hosting::OnDemand { capacity, fill_time }
        };
        self.sink.refuse_below_1ms(&mean(&spec.stay), "stay", "write how long users stay here on average");
        self.sink.refuse_below_1ms(&mean(&spec.lifetime), "lifetime", "write how long a round lasts");
        if spec.stay.is_none() && spec.lifetime.is_none() && !spec.has_errors {
            let help = "give the place a `stay` or a `lifetime`";
            self.sink.refuse(spec.next.at(), "`next` has no effect, because users never leave this place", help);
        }
        let next = self.destinations(&spec.next, spec.has_errors);
        Place { name: name.to_owned(), share, hosting, stay: spec.stay.get(), lifetime: spec.lifetime.get(), next }
    }

    pub(super) fn destinations(&mut self, field: &Field<Destinations>, has_errors: bool) -> Vec<(PlaceId, Share)> {
        match field {
            None => Vec::new(),
            Some(next @ At { value: Either::Short(name), .. }) => {
                Vec::from_iter(self.place_id(&next.with(name.clone())).map(|place| (place, Share::ALL)))
            }
            Some(At { value: Either::Long(next), at }) => {
                if has_errors {
                    self.sink.mute(at);
                }
                let shares = normalise_shares(next.iter().map(|(_, share)| *share).collect(), at, self.sink);
                next.iter().zip(shares).filter_map(|((name, _), share)| Some((self.place_id(name)?, share))).collect()
            }
        }
    }

    pub(super) fn place_id(&mut self, name: &At<Name>) -> Option<PlaceId> {
        names::find(name, "place under `places`", keys(items(&self.spec.places)), self.sink).map(PlaceId::from_index)
    }

    fn add_place_limits(&mut self, place: PlaceId, spec: &PlaceSpec) {
        let platform = self.platform;
        let paths = || platform.service.limits.iter().map(|limit| limit.path()).collect::<Vec<_>>();
        for (level, (name, change)) in
            items(&spec.limits).iter().flat_map(|(level, limits)| limits.iter().map(move |limit| (level, limit)))
        {
            let path = At { value: format!("{}.{}", level.value, name.value).into(), at: name.at.clone() };
            let Some(index) = names::find(&path, "limit", paths().iter().map(String::as_str), self.sink) else {
                continue;
            };
            let limit = &mut self.model.service.limits[index];
            if !limit.by.contains(&Dimension::Server) {
                let error = name.at.error(format!("`{}` is not counted by server", path.value));
                self.sink.report(error.help("change it under the scenario's own `limits`"));
                continue;
            }
            let mut shared = present!(
                change: algorithm, period, by, unit, round, queue, when_full, error, device_type, users_lag, calls
            );
            let help = "a place may change `base`, `per_user`, `start` and `cap`";
            self.sink.refuse(shared.next(), "this field must be the same in every place", help);
            let usual = platform.limit_specs[index].clone();
            let change = change.clone();
            let merged = LimitSpec {
                base: change.base.or(usual.base),
                per_user: change.per_user.or(usual.per_user),
                start: change.start.or(usual.start),
                cap: change.cap.or(usual.cap),
                closing_lift: change.closing_lift.or(usual.closing_lift),
                ..usual
            };
            let quota = platform::quota(limit, &merged, platform.facts.setter.as_ref(), self.sink);
            limit.place_quotas.push((place, quota));
        }
    }
}
