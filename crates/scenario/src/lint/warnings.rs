//! Settings that are valid, but do nothing in this scenario or not what they seem to.

use quotasim_engine::model::{CallId, Dimension, LimitId, Owners, Workload};

use super::{Linter, workload_error};
use crate::lower::owners::exist;
use crate::syntax::{FieldExt, items};

const CALLERS: [Dimension; 4] = [Dimension::Server, Dimension::Client, Dimension::User, Dimension::Device];

impl Linter<'_> {
    pub(super) fn warn_of_unused_settings(&mut self) {
        for (name, _) in items(&self.spec.pacers) {
            if name.at.is_own() && !self.pacers.iter().any(|used| *used == *name.value) {
                let warning = name.at.error(format!("no workload uses the pacer `{}`", name.value));
                self.sink.warn(warning.help(format!("write `pace: {}` in a workload", name.value)));
            }
        }
        for (position, (name, _)) in items(&self.spec.pools).iter().enumerate() {
            let pool = Some(LimitId::from_index(self.platform.service.limits.len() + position));
            if self.model.workloads.iter().all(|workload| workload.pool != pool) {
                let warning = name.at.error(format!("no workload uses the pool `{}`", name.value));
                self.sink.warn(warning.help(format!("write `pool: {}` in a workload", name.value)));
            }
        }
        if let Some(((peak, reached), at)) =
            self.model.unreached_peak().zip(self.spec.users.as_ref().and_then(|users| users.shape.at()))
        {
            let warning = at.error(format!("the shape peaks at {peak} users, but the run reaches only {reached}"));
            self.sink.warn(warning.help("make `duration` longer, or begin the shape nearer to its peak"));
        }
        self.warn_of_absent_devices();
        self.warn_of_shared_counters();
        self.warn_of_absent_cache();
    }

    fn warn_of_absent_devices(&mut self) {
        let model = &self.model;
        let has_log = model.workloads.iter().any(|workload| workload.owners == Owners::Rows);
        for (limit, spec) in model.service.limits.iter().zip(&self.platform.limit_specs) {
            if let Some(name) = spec.device_type.as_ref().filter(|name| name.at.is_own() && !has_log)
                && !exist(&model.people, Owners::Devices(limit.device_type), &[])
            {
                let message = format!("no home has a {}, so the limit `{}` never applies", name.value, limit.path());
                let help = "add such a device to a home's `devices`, or remove `device_type`";
                self.sink.warn(name.at.error(message).help(help));
            }
        }
    }

    /// If a limit counts by a dimension that none of its requests have, they all share one counter.
    fn warn_of_shared_counters(&mut self) {
        let service = &self.model.service;
        let mut warnings: Vec<(LimitId, usize, Dimension)> = Vec::new();
        let mut is_divided = vec![false; service.limits.len()];
        for (index, workload) in self.model.workloads.iter().enumerate() {
            for id in workload.steps.iter().flat_map(|step| service.limits_of(step)) {
                let limit = &service.limits[id.index()];
                let mut callers = limit.by.iter().copied().filter(|dimension| CALLERS.contains(dimension));
                let first = callers.clone().next().filter(|_| limit.device_type.is_none());
                is_divided[id.index()] |= callers.any(|dimension| self.has(workload, dimension));
                warnings.extend(first.filter(|_| !is_divided[id.index()]).map(|dimension| (id, index, dimension)));
            }
        }
        for (id, workload, dimension) in warnings {
            if !std::mem::replace(&mut is_divided[id.index()], true) {
                let (limit, word) = (&service.limits[id.index()], dimension.word());
                let (label, name) = (limit.label(), &self.model.workloads[workload].name);
                let lack = format!("the requests of `{name}` have no {word}");
                let message = format!("`{label}` counts by {word}, but {lack}, so they all share one counter");
                let warning = workload_error(self.spec, self.model, workload, message);
                self.sink.warn(warning.help("change its `by`, or the workload's `per`"));
            }
        }
    }

    fn has(&self, workload: &Workload, dimension: Dimension) -> bool {
        match (workload.actors(), dimension) {
            (Owners::Users, Dimension::Server) => !self.model.people.places.is_empty(),
            (Owners::Users | Owners::Homes | Owners::Devices(_), Dimension::User)
            | (Owners::Servers, Dimension::Server)
            | (Owners::Clients(_), Dimension::Client)
            | (Owners::Devices(_), Dimension::Device)
            | (Owners::Rows, _) => true,
            _ => false,
        }
    }

    fn warn_of_absent_cache(&mut self) {
        let calls = items(&self.platform.spec.calls).iter().zip(0..);
        for ((_, call), _) in calls.filter(|(_, index)| self.platform.service_of(CallId(*index)).spec.cache.is_none()) {
            if let Some(at) = call.cached.at().filter(|_| call.cached.or_default(false)) {
                let warning = at.error("`cached` has no effect, because the cache has no lifetime");
                self.sink.warn(warning.help("set a lifetime, as in `service: {cache: 4s}`"));
            }
        }
    }
}
