//! How workloads wait for each other and start each other.

use quotasim_engine::Span;
use quotasim_engine::model::{Extend, FollowUp, Owners, SaveId, Stream, Workload, WorkloadId};

use super::Compiler;
use super::owners::{Cast, same_kind};
use super::roster::Roster;
use super::steps::Flat;
use crate::bounds;
use crate::names;
use crate::read::{At, FieldExt, Name, items};
use crate::spec::{StreamSpec, WorkloadSpec};

impl Compiler<'_> {
    /// Fills in what refers to other workloads.
    pub(super) fn link(&mut self, roster: &mut Roster<'_>, index: usize, flat: &[Flat], workload: &mut Workload) {
        let draft = roster.drafts.0[index];
        // A workload that is one call of another stands for that, with its place among a player's saves.
        let callee = flat.first().map(|step| step.draft).filter(|_| draft.spec.steps.is_none());
        let sources = || [index].into_iter().chain(callee).map(|source| (source, roster.drafts.0[source]));
        if let Some(deadline) = sources().find_map(|(_, source)| self.deadline(source.spec)) {
            workload.deadline = Some(deadline.value);
            self.log.refuse(
                Some(&deadline.at).filter(|_| deadline.value == Span::ZERO),
                "`deadline` must be above zero",
                "leave it out for none",
            );
        }
        if let Some((source, name)) = sources().find_map(|(source, draft)| Some((source, draft.spec.after.as_ref()?))) {
            workload.after = self.partner(roster, index, source, name, |target| target.actors());
        }
        let role = sources().find_map(|(_, source)| {
            let data = source.spec.data.as_ref().map_or(source.library.unwrap_or_default(), |data| &data.value);
            Some((source.spec.role.get()?, data.to_ascii_lowercase()))
        });
        for (on, name) in draft.follow_ups() {
            workload.follow_ups.extend(
                self.partner(roster, index, index, name, |target| target.owners)
                    .map(|workload| FollowUp { on, workload }),
            );
        }
        workload.stream = draft.spec.stream.as_ref().and_then(|stream| self.stream(roster, index, stream, flat));
        workload.role = role.map(|(role, data)| (role, SaveId::from_index(names::intern(&mut roster.saves, data))));
    }

    /// It may stand in two places, and then the later layer's wins.
    fn deadline(&mut self, spec: &WorkloadSpec) -> Option<At<Span>> {
        let both = [spec.deadline.as_ref(), spec.retry.as_ref().and_then(|retry| retry.deadline.as_ref())];
        if let [Some(own), Some(of_retry)] = both
            && own.at.layer() == of_retry.at.layer()
            && own.value != of_retry.value
        {
            self.log
                .report(of_retry.at.error("the workload has another `deadline` of its own").help("keep one of them"));
        }
        both.into_iter().flatten().max_by_key(|deadline| deadline.at.layer()).cloned()
    }

    /// The workload that `name`, written in `source`, gives the workload `index` to wait for or to start.
    /// `None` also if that is turned off.
    fn partner(
        &mut self,
        roster: &Roster<'_>,
        index: usize,
        source: usize,
        name: &At<Name>,
        whose: fn(&Cast) -> Owners,
    ) -> Option<WorkloadId> {
        let was_removed = self
            .spec
            .workloads
            .iter()
            .flat_map(|workloads| &workloads.removed)
            .any(|removed| **removed == *roster.drafts.0[source].scoped(name));
        if was_removed {
            return None;
        }
        let target = roster
            .drafts
            .resolve(source, name)
            .or_else(|| names::find(name, "workload", roster.drafts.names(), self.log))?;
        if !same_kind(roster.casts[index].as_ref()?.actors(), whose(roster.casts[target].as_ref()?)) {
            let message = format!("`{}` and `{}` have different owners", roster.drafts.0[index].name.value, name.value);
            return self.log.fail(name.at.error(message).help("give both the same `per`"));
        }
        Some(roster.ids[target])
    }

    fn stream(&mut self, roster: &Roster<'_>, index: usize, spec: &StreamSpec, flat: &[Flat]) -> Option<Stream> {
        let of_call = flat.iter().find_map(|step| self.platform.call_spec(step.call).stream_lives.clone());
        let lives = spec.lives.clone().or(of_call);
        let lives = spec.need(&lives, "lives: 5m", self.log)?;
        let mut extend = None;
        if let Some(written) = &spec.extend {
            let (with, every) = (
                written.need(&written.with, "with: extend", self.log)?,
                written.need(&written.every, "every: 4m", self.log)?,
            );
            self.log.refuse(
                Some(&every.at).filter(|_| every.mean() < Span::from_millis(1)),
                "`every` must be at least 1ms on average",
                "write how often the stream is extended",
            );
            let partner = self.partner(roster, index, index, with, |target| target.owners);
            extend = partner.map(|workload| Extend {
                workload,
                every: every.value,
                times: written.times.get().map(|times| times.0),
            });
        }
        self.log.refuse(
            Some(&lives.at).filter(|_| lives.value < Span::from_millis(1)),
            "`lives` must be at least 1ms",
            "write how long a stream lasts by itself",
        );
        let stop = spec.stop.as_ref().and_then(|name| self.partner(roster, index, index, name, |target| target.owners));
        Some(Stream { watch: spec.watch.get(), lives: lives.value, extend, stop, reopen: spec.reopen.get() })
    }

    /// What only shows once all workloads are there.
    pub(super) fn check_whole(&mut self) {
        if self.log.fault_count > 0 {
            return;
        }
        let workloads = &self.model.workloads;
        let mut awaited = Vec::new();
        for (index, workload) in workloads.iter().enumerate() {
            let Some(after) = workload.after else { continue };
            let mut chain = std::iter::successors(Some(after), |awaited| workloads[awaited.index()].after)
                .take(bounds::AWAITED + 1);
            if chain.any(|awaited| awaited.index() == index) {
                self.log.report(self.workload_error(
                    index,
                    format!("through `after`, the workload `{}` waits for itself", workload.name),
                ));
            } else if names::intern(&mut awaited, after) == bounds::AWAITED {
                self.log.report(self.workload_error(
                    index,
                    format!("at most {} workloads can be waited for with `after`", bounds::AWAITED),
                ));
            }
        }
        if workloads.len() > bounds::ENTRIES {
            self.log.report(self.workload_error(0, format!("there can be at most {} workloads", bounds::ENTRIES)));
        }
        let limits = self.model.service.limits.len();
        if workloads.len() * limits > bounds::PAIRS {
            let message = format!(
                "there are {} workloads and {limits} limits and pacers, and their product can be at most {}",
                workloads.len(),
                bounds::PAIRS
            );
            self.log.report(self.workload_error(0, message).help("join workloads that are alike"));
        }
    }

    /// An error at the name of one of the model's workloads.
    pub(super) fn workload_error(&self, index: usize, message: String) -> crate::Diagnostic {
        let written =
            items(&self.spec.workloads).iter().find(|(name, _)| *name.value == self.model.workloads[index].name);
        written.map(|(name, _)| &name.at).or(self.spec.replay.at()).unwrap_or(&self.spec.origin).error(message)
    }
}
