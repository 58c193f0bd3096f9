//! How workloads wait for each other and start each other.

use quotasim_engine::Span;
use quotasim_engine::model::{Extend, FollowUp, Lock, Owners, SaveId, Stream, Workload, WorkloadId};

use super::Lowering;
use super::owners::{Selector, same_kind};
use super::steps::FlatStep;
use super::workload_table::WorkloadTable;
use crate::names;
use crate::syntax::{At, FieldExt, Name, StreamSpec, WorkloadSpec, mean};

impl Lowering<'_> {
    /// Fills in what refers to other workloads.
    pub(super) fn link(&mut self, table: &mut WorkloadTable, index: usize, flat: &[FlatStep], workload: &mut Workload) {
        let decl = table.decls.0[index];
        // A workload that only calls another one inherits its `deadline`, `after`, `role` and `serial`.
        let callee = flat.first().map(|step| step.decl).filter(|_| decl.spec.steps.is_none());
        let sources = || [index].into_iter().chain(callee).map(|source| (source, table.decls.0[source]));
        if let Some(deadline) = sources().find_map(|(_, source)| self.deadline(source.spec)) {
            workload.deadline = Some(deadline.value);
            let zero = Some(&deadline.at).filter(|_| deadline.value == Span::ZERO);
            self.sink.refuse(zero, "`deadline` must be above zero", "remove it if there is no deadline");
        }
        if let Some((source, name)) = sources().find_map(|(source, decl)| Some((source, decl.spec.after.as_ref()?))) {
            workload.after = self.linked_workload(table, index, source, name, |target| target.actors());
        }
        let role = sources().find_map(|(_, source)| {
            let data = source.spec.data.as_ref().map_or(source.library.unwrap_or_default(), |data| &data.value);
            Some((source.spec.role.get()?, data.to_ascii_lowercase()))
        });
        if let Some(serial) = sources().find_map(|(_, source)| source.spec.serial.as_ref()) {
            let is_possible = role.is_some() && workload.pool.is_none();
            let help = "`serial` orders the actions on the data of a `role`, outside any pool";
            self.sink.refuse(
                Some(&serial.at).filter(|at| !is_possible && at.is_own()),
                "this workload cannot be `serial`",
                help,
            );
            workload.serial = is_possible.then_some(serial.value);
        }
        let takes_lock = workload.steps.iter().any(|step| matches!(step.lock, Some(Lock::Take { .. })));
        let idle = decl.spec.on_locked.at().filter(|at| !takes_lock && at.is_own() && !workload.steps.is_empty());
        self.sink.refuse(idle, "`on_locked` has no effect, because no step takes a lock", "add `lock: take`");
        workload.asks_holder = decl.spec.asks_holder.or_default(false);
        for (on, name) in decl.follow_ups() {
            let next = self.linked_workload(table, index, index, name, |target| target.owners);
            workload.follow_ups.extend(next.map(|workload| FollowUp { on, workload }));
        }
        workload.stream = decl.spec.stream.as_ref().and_then(|stream| self.stream(table, index, stream, flat));
        workload.role = role.map(|(role, data)| (role, SaveId::from_index(names::intern(&mut table.saves, data))));
    }

    /// A deadline may be in the workload or in its `retry`. The later layer wins.
    fn deadline(&mut self, spec: &WorkloadSpec) -> Option<At<Span>> {
        let both = [spec.deadline.as_ref(), spec.retry.as_ref().and_then(|retry| retry.deadline.as_ref())];
        if let [Some(own), Some(of_retry)] = both
            && own.at.layer() == of_retry.at.layer()
            && own.value != of_retry.value
        {
            self.sink
                .report(of_retry.at.error("the workload also has a different `deadline`").help("keep one of them"));
        }
        both.into_iter().flatten().max_by_key(|deadline| deadline.at.layer()).cloned()
    }

    /// Resolves `name`, written in the workload `source`, for the workload `index` to wait for or to start.
    /// Also returns `None` if the named workload is disabled.
    fn linked_workload(
        &mut self,
        table: &WorkloadTable<'_>,
        index: usize,
        source: usize,
        name: &At<Name>,
        whose: fn(&Selector) -> Owners,
    ) -> Option<WorkloadId> {
        let mut removed = self.spec.workloads.iter().flat_map(|workloads| &workloads.removed);
        if removed.any(|removed| **removed == *table.decls.0[source].scoped(name)) {
            return None;
        }
        let target = table.decls.resolve(source, name);
        let target = target.or_else(|| names::find(name, "workload", table.decls.names(), self.sink))?;
        if !same_kind(table.selectors[index].as_ref()?.actors(), whose(table.selectors[target].as_ref()?)) {
            let message = format!("`{}` and `{}` have different owners", table.decls.0[index].name.value, name.value);
            return self.sink.fail(name.at.error(message).help("give both the same `per`"));
        }
        Some(table.ids[target])
    }

    fn stream(&mut self, table: &WorkloadTable, index: usize, spec: &StreamSpec, flat: &[FlatStep]) -> Option<Stream> {
        let of_call = flat.iter().find_map(|step| self.platform.call_spec(step.call).stream_lives.clone());
        let lives = spec.lives.clone().or(of_call);
        self.sink.refuse_below_1ms(&lives, "lives", "write how long a stream lasts if it is not extended");
        let lives = spec.need(&lives, "lives: 5m", self.sink)?;
        let mut extend = None;
        if let Some(written) = &spec.extend {
            let with = written.need(&written.with, "with: extend", self.sink)?;
            let every = written.need(&written.every, "every: 4m", self.sink)?.value;
            self.sink.refuse_below_1ms(&mean(&written.every), "every", "write how often the stream is extended");
            let times = written.times.get().map(|times| times.0);
            let workload = self.linked_workload(table, index, index, with, |target| target.owners);
            extend = workload.map(|workload| Extend { workload, every, times });
        }
        let stop =
            spec.stop.as_ref().and_then(|name| self.linked_workload(table, index, index, name, |target| target.owners));
        Some(Stream { watch: spec.watch.get(), lives: lives.value, extend, stop, reopen: spec.reopen.get() })
    }
}
