//! One workload, from its draft to the engine's.

use quotasim_engine::model::{Merge, Owners, Spread, Variable, Workload};
use quotasim_engine::{Share, Span, Time};

use super::Compiler;
use super::owners::Cast;
use super::roster::Roster;
use super::steps::Flat;
use crate::bounds;
use crate::read::{Either, FieldExt, items};
use crate::scenario::WorkloadSettings;
use crate::spec::{SpreadSpec, WorkloadSpec};

impl Compiler<'_> {
    pub(super) fn workload(
        &mut self,
        roster: &mut Roster<'_>,
        index: usize,
        flat: &[Flat],
    ) -> Option<(Workload, WorkloadSettings)> {
        let (draft, cast) = (roster.drafts.0[index], roster.casts[index].clone()?);
        let spec = draft.spec;
        let faults_before = self.log.fault_count;
        let (mut steps, mut paths) = (Vec::new(), Vec::new());
        let spread = spec.spread.as_ref().and_then(|spread| self.spread(spread));
        for flat in flat {
            if let Some((step, pages)) =
                self.step(flat, &roster.drafts, &cast, spec.spread.is_some()).filter(|_| steps.len() <= bounds::STEPS)
            {
                steps.extend(std::iter::repeat_n(step, pages));
                paths.extend(std::iter::repeat_n(flat.path.clone(), pages));
            }
        }
        if steps.len() > bounds::STEPS {
            return self.log.fail(
                draft.name.at.error(format!("a workload can have at most {} steps, with every page", bounds::STEPS)),
            );
        }
        let mut workload = Workload::new(draft.name, cast.owners, self.trigger(spec, cast.owners)?, steps);
        workload.from = Time::at(spec.from.or_default(Span::ZERO));
        workload.until = spec.until.get().map_or(Time::NEVER, Time::at);
        workload.count = spec.count.get().map_or(1, |count| count.0);
        workload.chance = spec.chance.or_default(Share::ALL);
        workload.kick = spec.kick.or_default(Share::NONE);
        (workload.gap, workload.delay, workload.spread) = (spec.gap.get(), spec.delay.get(), spread);
        workload.merge = match spec.merge.as_deref() {
            None | Some(Either::Short(false)) => None,
            Some(Either::Short(true)) => Some(Merge::default()),
            Some(Either::Long(merge)) => Some(Merge {
                gaps: items(&merge.gaps).iter().map(|gap| gap.value).collect(),
                reset_after: merge.reset_after.get(),
            }),
        };
        self.link(roster, index, flat, &mut workload);
        if self.log.fault_count == faults_before && !spec.is_faulty && !workload.steps.is_empty() {
            self.check_timing(spec, &workload);
            self.check_settings(spec, &cast, &workload);
        }
        (workload.places, workload.groups, workload.project, workload.fan_out) =
            (cast.places, cast.groups, cast.project, cast.fan_out);
        let path = roster.drafts.path(index);
        let only_overwrites = flat.iter().all(|step| {
            let call = self.platform.call_spec(step.call);
            call.overwrites.or_default(false) && !call.cumulative.or_default(false)
        });
        Some((
            workload,
            WorkloadSettings {
                path,
                steps: paths,
                only_overwrites,
                library: draft.library.map(|library| format!("libraries.{library}")),
            },
        ))
    }

    fn spread(&mut self, spread: &Either<crate::read::Count<1>, SpreadSpec>) -> Option<Spread> {
        const STEEPEST: f64 = 100.0;
        match spread {
            Either::Short(keys) => Some(Spread { keys: keys.0, skew: 0.0 }),
            Either::Long(SpreadSpec { skew: Some(skew), .. }) if skew.value > STEEPEST => {
                self.log.fail(skew.at.error(format!("`skew` can be at most {STEEPEST}")).help("1 is Zipf's law"))
            }
            Either::Long(spread) => Some(Spread {
                keys: spread.need(&spread.keys, "keys: 8", self.log)?.0,
                skew: spread.skew.or_default(0.0),
            }),
        }
    }

    /// Refuses settings that would have no effect.
    fn check_settings(&mut self, spec: &WorkloadSpec, cast: &Cast, workload: &Workload) {
        let templates = workload.steps.iter().flat_map(|step| [&step.key, &self.model.stores[step.store.index()].name]);
        let has_shard = templates.flat_map(|template| template.variables()).any(|variable| variable == Variable::Shard);
        if !has_shard && workload.follow_ups.is_empty() {
            self.log.refuse(
                spec.spread.at(),
                "no key of this workload holds `{shard}`",
                "write it as in `key: \"config_{shard}\"`",
            );
        }
        if workload.kick > Share::NONE && (cast.actors() != Owners::Users || self.model.people.places.is_empty()) {
            self.log.refuse(
                spec.kick.at(),
                "only a user on a server can be kicked",
                "write `per: user` or `each: user`, and add `servers`",
            );
        }
        if workload.role.is_none() {
            self.log.refuse(
                spec.data.at(),
                "`data` says what a `role` is about, and there is none",
                "add `role: save`",
            );
        }
    }
}
