//! How stored data grows.

use quotasim_engine::Share;

use super::Lowering;
use crate::scenario::{DeletedStore, Storage};
use crate::syntax::{At, Either, Field, FieldExt, Size, StorageSpec, items};
use crate::units::days;

const USUAL_HORIZON_DAYS: u32 = 730;
/// Each day of the curve of new users is a cohort, which every later day adds up.
const LONGEST_CURVE_DAYS: f64 = 3660.0;

impl Lowering<'_> {
    pub(super) fn storage(&mut self, spec: &At<StorageSpec>) -> Option<Storage> {
        let Some(limit) = self.platform.facts.storage.clone() else {
            if !self.platform_is_valid {
                return None;
            }
            let error = spec.at.error("this platform has no storage limit");
            return self.sink.fail(error.help("add a limit, as in `storage_limit: {base: 1GB, per_user: 1MB}`"));
        };
        let bytes = |size: &Field<Size>| size.get().map_or(0.0, |size| size.0);
        let mut deleted_stores = Vec::new();
        for (name, store) in items(&spec.deleted_stores) {
            let bytes = store.need(&store.size, "size: 2GB", self.sink).map_or(0.0, |size| size.0);
            deleted_stores.push(DeletedStore { name: name.to_string(), day: store.at.get().map_or(0.0, days), bytes });
        }
        let horizon = spec.horizon.get().map_or(USUAL_HORIZON_DAYS, |horizon| days(horizon).ceil() as u32);
        let help = "write it as in `730d`";
        self.sink.refuse(spec.horizon.at().filter(|_| horizon == 0), "`horizon` must be above zero", help);
        Some(Storage {
            days: horizon,
            lifetime_users: spec.lifetime_users.or_default(0) as f64,
            age_days: spec.age.get().map_or(0.0, days),
            new_users_per_day: self.new_users(spec),
            retention: self.retention(spec),
            bytes_per_user: spec.need(&spec.size, "size: 40KB", self.sink)?.0,
            growth_per_day: bytes(&spec.daily_growth),
            growth_days: spec.grows_for.get().map(days),
            other_bytes: bytes(&spec.other),
            other_growth_per_day: bytes(&spec.other_daily_growth),
            compressed_to: spec.compressed_to.or_default(Share::ALL),
            deleted_keys_per_day: spec.deleted_keys.get().map_or(0.0, |rate| rate.per_day()),
            deleted_stores,
            limit,
        })
    }

    fn new_users(&mut self, spec: &StorageSpec) -> Vec<(f64, f64)> {
        match spec.new_users.get() {
            None => vec![(0.0, 0.0)],
            Some(Either::Short(rate)) => vec![(0.0, rate.per_day())],
            Some(Either::Long(curve)) => {
                let late = curve.0.iter().find(|(time, _)| days(*time) > LONGEST_CURVE_DAYS).map(|(_, rate)| &rate.at);
                self.sink.refuse(
                    late,
                    "a curve of new users can be at most ten years long",
                    "remove this point; the last rate goes on for ever",
                );
                curve.0.iter().map(|(time, rate)| (days(*time), rate.per_day())).collect()
            }
        }
    }

    fn retention(&mut self, spec: &StorageSpec) -> Vec<(f64, Share)> {
        let Some(curve) = &spec.retention else { return Vec::new() };
        let mut points: Vec<_> = curve.0.iter().map(|(time, share)| (days(*time), share.value)).collect();
        if points.first().is_some_and(|(day, _)| *day > 0.0) {
            points.insert(0, (0.0, Share::ALL));
        }
        if points.len() < 3 {
            let error = curve.at.error("`retention` needs two points after day 0, to show how fast it falls");
            self.sink.report(error.help("write it as in `{1d: 30%, 7d: 10%, 30d: 4%}`"));
        }
        points
    }
}
