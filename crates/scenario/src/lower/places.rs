//! Servers, and kinds of server.

use quotasim_engine::model::{Dimension, Hosting, Place, PlaceId};
use quotasim_engine::{Share, Span};

use super::Lowering;
use super::people::normalise_shares;
use crate::bounds;
use crate::lower::platform;
use crate::names::{self, keys};
use crate::syntax::read::{At, Either, FieldExt, Name, items};
use crate::syntax::spec::{LimitSpec, PlaceSpec};

/// The language's own figures, for a platform that gives none.
const REJOIN: Span = Span::from_secs(5);
const CLOSE_DEADLINE: Span = Span::from_secs(30);

impl Lowering<'_> {
    pub(super) fn add_places(&mut self) {
        let (spec, hosting) = (self.spec, self.platform.spec.hosting.as_ref());
        self.model.people.rejoin = hosting.and_then(|hosting| hosting.rejoin.get()).unwrap_or(REJOIN);
        self.model.people.close_deadline =
            hosting.and_then(|hosting| hosting.close_deadline.get()).unwrap_or(CLOSE_DEADLINE);
        let mut places: Vec<(&str, &PlaceSpec)> =
            items(&spec.places).iter().map(|(name, place)| (&*name.value, place)).collect();
        if let Some(servers) = &spec.servers {
            self.sink.refuse(
                spec.places.at(),
                "a scenario has `servers` or `places`, not both",
                "describe the servers as one of the places",
            );
            let moves = servers.share.at().or(servers.next.at());
            self.sink.refuse(
                moves,
                "this is for `places`, between which users move",
                "write `places: {main: {...}}` instead of `servers`",
            );
            places = vec![("servers", servers)];
        }
        let Some(at) = spec.servers.at().or(spec.places.at()).filter(|_| !places.is_empty()) else { return };
        if spec.homes.is_some() {
            return self
                .sink
                .report(at.error("the users of `homes` are on no server").help("describe a back end under `clients`"));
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
                self.sink.refuse(at, &format!("a fixed fleet has no `{field}`"), help);
            }
            Hosting::Fleet(count.0)
        } else {
            let usual_fill_time = self.platform.spec.hosting.as_ref().and_then(|hosting| hosting.fill_time.get());
            let capacity = spec.need(&spec.capacity, "capacity: 30", self.sink).map_or(1, |capacity| capacity.0);
            Hosting::OnDemand { capacity, fill_time: spec.fill_time.get().or(usual_fill_time).unwrap_or_default() }
        };
        let too_short = |span: Span| span < Span::from_millis(1);
        self.sink.refuse(
            spec.stay.as_ref().filter(|stay| too_short(stay.mean())).map(|stay| &stay.at),
            "`stay` must be at least 1ms on average",
            "write how long users stay here",
        );
        self.sink.refuse(
            spec.lifetime.as_ref().filter(|life| too_short(life.value)).map(|life| &life.at),
            "`lifetime` must be at least 1ms",
            "write how long a round lasts",
        );
        if spec.stay.is_none() && spec.lifetime.is_none() && !spec.has_errors {
            self.sink.refuse(
                spec.next.at(),
                "nobody ever moves on from this place",
                "give it a `stay` or a `lifetime`",
            );
        }
        let next = match &spec.next {
            None => Vec::new(),
            Some(At { value: Either::Short(name), at }) => self
                .place_id(&At { value: name.clone(), at: at.clone() })
                .map(|place| (place, Share::ALL))
                .into_iter()
                .collect(),
            Some(At { value: Either::Long(next), at }) => {
                if spec.has_errors {
                    self.sink.mute(at);
                }
                let shares = normalise_shares(next.iter().map(|(_, share)| *share).collect(), at, self.sink);
                next.iter().zip(shares).filter_map(|((name, _), share)| Some((self.place_id(name)?, share))).collect()
            }
        };
        Place { name: name.to_owned(), share, hosting, stay: spec.stay.get(), lifetime: spec.lifetime.get(), next }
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
                self.sink.report(
                    name.at
                        .error(format!("`{}` is not counted by server", path.value))
                        .help("change it under the scenario's own `limits`"),
                );
                continue;
            }
            let LimitSpec {
                algorithm,
                period,
                by,
                unit,
                round,
                queue,
                when_full,
                error,
                device_type,
                users_lag,
                calls,
                ..
            } = change;
            let shared = [
                algorithm.at(),
                period.at(),
                by.at(),
                unit.at(),
                round.at(),
                queue.at(),
                when_full.at(),
                error.at(),
                device_type.at(),
                users_lag.at(),
                calls.at(),
            ];
            self.sink.refuse(
                shared.into_iter().flatten().next(),
                "this is the same in every place",
                "a place may change `base`, `per_user`, `start` and `cap`",
            );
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
