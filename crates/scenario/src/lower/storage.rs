//! How stored data grows.

use quotasim_engine::Share;

use super::Lowering;
use crate::scenario::{DeletedStore, Storage};
use crate::syntax::{At, Field, FieldExt, Size, StorageSpec, items};
use crate::units::days;

const USUAL_HORIZON_DAYS: u32 = 730;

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
            new_users_per_day: spec.new_users.get().map_or(0.0, |rate| rate.per_day()),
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
}
