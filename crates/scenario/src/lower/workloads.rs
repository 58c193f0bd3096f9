//! One workload, from its declaration to the engine's type.

use quotasim_engine::model::{Merge, Owners, Spread, Trigger, Variable, Workload};
use quotasim_engine::{Share, Span, Time};

use super::Lowering;
use super::owners::Selector;
use super::steps::FlatStep;
use super::workload_table::WorkloadTable;
use crate::bounds;
use crate::loader::Loader;
use crate::scenario::WorkloadSettings;
use crate::syntax::{Count, Either, FieldExt, SpreadSpec, WorkloadSpec, items, or_one};

impl Lowering<'_> {
    pub(super) fn workload(
        &mut self,
        table: &mut WorkloadTable<'_>,
        index: usize,
        flat: &[FlatStep],
        files: &mut Loader<'_>,
    ) -> Option<(Workload, WorkloadSettings)> {
        let (decl, selector) = (table.decls.0[index], table.selectors[index].clone()?);
        let spec = decl.spec;
        let errors_before = self.sink.error_count;
        let (mut steps, mut paths) = (Vec::new(), Vec::new());
        let spread = spec.spread.as_ref().and_then(|spread| self.spread(spread));
        for flat in flat {
            if let Some((step, pages)) =
                self.step(flat, &table.decls, &selector, spec.spread.is_some()).filter(|_| steps.len() <= bounds::STEPS)
            {
                steps.extend(std::iter::repeat_n(step, pages));
                paths.extend(std::iter::repeat_n(flat.path.clone(), pages));
            }
        }
        if steps.len() > bounds::STEPS {
            let message = format!("a workload can have at most {} steps, counting each page as a step", bounds::STEPS);
            return self.sink.fail(decl.name.at.error(message));
        }
        let trigger = self.trigger(spec, selector.owners, table.decls.is_follow_up(index))?;
        let mut workload = Workload::new(decl.name, selector.owners, trigger, steps);
        self.join_pool(spec, &mut workload);
        workload.from = Time::at(spec.from.or_default(Span::ZERO));
        workload.until = spec.until.get().map_or(Time::NEVER, Time::at);
        workload.count = or_one(&spec.count);
        workload.in_turn = self.turns(spec, &selector, &workload.trigger);
        if let Some(laps) = spec.r#loop.get().filter(|_| !matches!(workload.trigger, Trigger::Loop(_))) {
            (workload.laps, workload.count) = if laps.0 == Some(0) { (Some(1), 0) } else { (laps.0, workload.count) };
        }
        workload.shape = self.rate_shape(spec, files).unwrap_or_default();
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
        self.link(table, index, flat, &mut workload);
        if self.sink.error_count == errors_before && !spec.has_errors && !workload.steps.is_empty() {
            self.check_timing(spec, &workload);
            self.check_settings(spec, &selector, &workload);
        }
        (workload.places, workload.groups, workload.project, workload.fan_out) =
            (selector.places, selector.groups, selector.project, selector.fan_out);
        let only_overwrites = flat.iter().all(|step| {
            let call = self.platform.call_spec(step.call);
            call.overwrites.or_default(false) && !call.cumulative.or_default(false)
        });
        let library = decl.library.map(|library| format!("libraries.{library}"));
        Some((workload, WorkloadSettings { path: table.decls.path(index), steps: paths, only_overwrites, library }))
    }

    fn spread(&mut self, spread: &Either<Count<1>, SpreadSpec>) -> Option<Spread> {
        const STEEPEST: f64 = 100.0;
        match spread {
            Either::Short(keys) => Some(Spread { keys: keys.0, skew: 0.0 }),
            Either::Long(SpreadSpec { skew: Some(skew), .. }) if skew.value > STEEPEST => {
                self.sink.fail(skew.at.error(format!("`skew` can be at most {STEEPEST}")).help("1 is Zipf's law"))
            }
            Either::Long(spread) => Some(Spread {
                keys: spread.need(&spread.keys, "keys: 8", self.sink)?.0,
                skew: spread.skew.or_default(0.0),
            }),
        }
    }

    /// Refuses settings that would have no effect.
    fn check_settings(&mut self, spec: &WorkloadSpec, selector: &Selector, workload: &Workload) {
        let templates = workload.steps.iter().flat_map(|step| [&step.key, &self.model.stores[step.store.index()].name]);
        let has_shard = templates.flat_map(|template| template.variables()).any(|variable| variable == Variable::Shard);
        if !has_shard && workload.follow_ups.is_empty() {
            let help = "write it as in `key: \"config_{shard}\"`";
            self.sink.refuse(spec.spread.at(), "`spread` has no effect, because no key contains `{shard}`", help);
        }
        if workload.kick > Share::NONE && (selector.actors() != Owners::Users || self.model.people.places.is_empty()) {
            let help = "write `per: user` or `each: user`, and add `servers`";
            self.sink.refuse(spec.kick.at(), "only a user on a server can be kicked", help);
        }
        if workload.role.is_none() {
            let help = "add `role: save`";
            self.sink.refuse(spec.data.at(), "`data` has no effect without a `role`", help);
        }
    }
}
