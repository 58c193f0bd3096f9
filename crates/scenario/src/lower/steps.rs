//! A workload's steps, and the pacers in front of them.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Share, Varying};

use super::declarations::{Declaration, Declarations};
use super::keys::{DEFAULT_STORE, own_key, push};
use super::owners::Selector;
use super::{Lowering, retry};
use crate::bounds;
use crate::names::{self, keys};
use crate::syntax::{At, Either, FieldExt, Location, Name, PacerSpec, StepSpec, items, or_one, present};

/// A step of one of the platform's calls, with all that it inherits.
pub(super) struct FlatStep {
    pub(super) call: CallId,
    pub(super) spec: StepSpec,
    /// Where its settings are, for overrides.
    pub(super) path: String,
    /// The workload that it was written in.
    pub(super) decl: usize,
}

impl Lowering<'_> {
    /// A workload's steps, with each call of another workload replaced by the steps of that.
    pub(super) fn flatten(&mut self, decls: &Declarations<'_>, index: usize, depth: usize) -> Option<Vec<FlatStep>> {
        let Declaration { name, spec, .. } = decls.0[index];
        let (defaults, path) = (spec.as_step(), decls.path(index));
        let mut written = Vec::new();
        if let Some(steps) = &spec.steps {
            let misplaced = present!(spec: call, wait, cancel, lock, keys, amounts, subscribers, expires, waiting, entries, page_size).next();
            let help = "move it into a step";
            self.sink.refuse(misplaced, "in a workload with `steps`, this field belongs in a step", help);
            for (number, step) in steps.iter().enumerate() {
                step.retry.iter().for_each(|retry| retry::refuse_deadline(retry, self.sink));
                let mut step = step.value.clone();
                step.inherit(&defaults);
                written.push((step, format!("{path}.steps.{number}")));
            }
            // A size that a `*` gives to every workload is not meant for those with sizes of their own.
            let is_for_all =
                |at: &Location| decls.0.iter().filter(|other| other.spec.size.at() == Some(at)).nth(1).is_some();
            for at in spec.unused_defaults().into_iter().filter(|at| at.is_own() && !is_for_all(at)) {
                let warning =
                    at.error(format!("every step of `{}` sets this field, so this default is not used", name.value));
                self.sink.warn(warning.help(format!("change it in the steps, which are `{path}.steps.0` and so on")));
            }
            if written.is_empty() && !spec.has_errors {
                let help = "list at least one step, as in `[{call: NAME}]`";
                return self.sink.fail(steps.at.error("`steps` is empty").help(help));
            }
        } else {
            written.push((defaults, path));
        }
        let mut flat = Vec::new();
        for (step, path) in written {
            let Some(name) = step.need(&step.call, "call: NAME", self.sink).cloned() else { continue };
            if let Some(call) = self.platform.call_id(&name) {
                flat.push(FlatStep { call, spec: step, path, decl: index });
            } else if let Some(callee) = decls.resolve(index, &name).filter(|callee| *callee != index) {
                if depth == bounds::CHAIN {
                    let error = name.at.error(format!("more than {depth} workloads call each other"));
                    return self.sink.fail(error.help("check that none of them calls itself"));
                }
                for inner in self.flatten(decls, callee, depth + 1)? {
                    let mut spec = step.clone();
                    spec.inherit(&inner.spec);
                    flat.push(FlatStep { spec, ..inner });
                }
            } else {
                let callable = decls.0.iter().filter(|decl| !decl.is_own()).map(|decl| &*decl.name.value);
                self.unknown_call(&name, callable.collect());
            }
            if flat.len() > bounds::STEPS || self.sink.is_full() {
                return self.sink.fail(name.at.error(format!("a workload can have at most {} steps", bounds::STEPS)));
            }
        }
        Some(flat)
    }

    /// Reports the call, unless an error in the platform may be the cause. `others` can also be called.
    pub(super) fn unknown_call(&mut self, name: &At<Name>, others: Vec<&str>) -> Option<CallId> {
        let written = self.platform.tree.get("calls").filter(|calls| calls.is_map());
        if !self.platform_is_valid && written.is_none_or(|calls| calls.entry(name).is_some()) {
            self.sink.mute(&name.at);
        }
        let error = name.at.error(format!("there is no call named `{}`", name.value));
        if self.platform.service.calls.is_empty() {
            let help = "name a `platform`, as in `platform: roblox`, or describe the API under `calls`";
            return self.sink.fail(error.help(help));
        }
        self.sink.fail(error.suggest(name, self.platform.call_names().chain(others)))
    }

    /// The engine's step, and how many times it repeats: once for each page.
    pub(super) fn step(
        &mut self,
        flat: &FlatStep,
        decls: &Declarations<'_>,
        selector: &Selector,
        has_spread: bool,
    ) -> Option<(Step, usize)> {
        let (spec, call, actors) = (&flat.spec, &self.platform.service.calls[flat.call.index()], selector.actors());
        let at = spec.call.at().unwrap_or(&spec.origin);
        self.check_caller(flat.call, selector, at);
        let pacer = spec.pace.as_ref().map(|pace| self.pacer(pace, decls, flat, actors));
        let retry = spec.retry.as_ref().map(|retry| retry::retry(retry, self.sink));

        let mut template = |field: &Option<At<Name>>, default: Template| {
            field.as_ref().map_or(Some(default), |text| self.template(text, actors, has_spread))
        };
        let store = template(&spec.store, Template::literal(DEFAULT_STORE));
        let scope = template(&spec.scope, Template::default());
        let key = template(&spec.key, own_key(actors));
        let (store, mut scoped, key) = (store?, scope?, key?);
        self.check_data(flat.call, spec, &store, &scoped, &key);
        let default_scope =
            self.platform.service_of(flat.call).spec.data.as_ref().and_then(|data| data.default_scope.get());
        if scoped.0.is_empty() || spec.scope.get() == default_scope {
            scoped = key;
        } else {
            [Piece::Text("/".to_owned())].into_iter().chain(key.0).for_each(|piece| push(&mut scoped, piece));
        }
        let store = self.store(self.platform.family_of(flat.call), store, at)?;

        let mut step = Step::new(flat.call, store, scoped);
        step.size = spec.size.or_default(step.size);
        step.count = or_one(&spec.count);
        if step.count > bounds::PARALLEL {
            let message = format!("a step can make at most {} requests at once", bounds::PARALLEL);
            self.sink.refuse(spec.count.at(), &message, "move `count` to the workload, or use `loop`");
        }
        step.chance = spec.chance.or_default(Share::ALL);
        step.use_cache = spec.cache.or_default(true);
        step.cancel = spec.cancel.or_default(false);
        step.idempotent = spec.idempotent.or_default(false);
        step.wait = spec.wait.get().or(spec.waiting.get().map(Varying::Fixed));
        let pages = self.usage(flat, &mut step);
        step.lock = spec.lock.as_ref().map(|lock| retry::lock(lock, self.sink));
        if call.legs.len() < 2 {
            let needs_update = spec.cancel.at().filter(|_| step.cancel).or(spec.lock.at());
            let help = "`cancel` and `lock` are for an update";
            self.sink.refuse(needs_update, &format!("`{}` does not read and then write", call.name), help);
        }

        if let Some(budget) = &spec.budget {
            let limits = &self.model.service.limits;
            if call.charges().any(|charge| matches!(limits[charge.limit.index()].when_full, WhenFull::Wait(_))) {
                let reserve = budget.reserve.get().map_or(0, |reserve| reserve.0);
                step.budget = Some(Budget { reserve, otherwise: budget.otherwise.or_default(Otherwise::Wait) });
            } else if self.platform_is_valid {
                let error = budget.at.error(format!("the caller of `{}` has no budget to check", call.name));
                self.sink.report(error.help("use `pace` to slow it down"));
            }
        }
        if let Some(retry) = retry {
            step.retry = retry?;
        }
        if step.retry.from_first_step && step.count > 1 {
            step.retry.from_first_step = false;
            let own = spec.retry.as_ref().and_then(|retry| retry.from_first_step.at()).filter(|at| at.is_own());
            self.sink.refuse(
                own,
                "parallel requests cannot go back to the first step",
                "remove this field, or `count`",
            );
        }
        step.skips_if_queued = spec.skip_if_queued.or_default(false);
        let unpaced = spec.skip_if_queued.at().filter(|at| step.skips_if_queued && pacer.is_none() && at.is_own());
        self.sink.refuse(unpaced, "`skip_if_queued` has no effect without a pacer", "add `pace`");
        if let Some(pacer) = pacer {
            step.pace = Some(pacer?);
        }
        Some((step, pages?))
    }

    fn pacer(
        &mut self,
        pace: &At<Either<Name, PacerSpec>>,
        decls: &Declarations<'_>,
        flat: &FlatStep,
        actors: Owners,
    ) -> Option<LimitId> {
        let decl = &decls.0[flat.decl];
        let (name, spec, usual_by) = match &pace.value {
            Either::Short(name) if crate::units::Unit::written_in(name).is_some() => {
                let error = pace.at.error("`pace` takes a pacer's name or a map");
                return self.sink.fail(error.help(format!("write `pace: {{rate: {name}}}`")));
            }
            Either::Short(name) => {
                let pacers = items(&self.spec.pacers);
                let scoped = names::position(&decl.scoped(name), keys(pacers));
                let name = pace.with(name.clone());
                let index = scoped.or_else(|| names::find(&name, "pacer under `pacers`", keys(pacers), self.sink))?;
                (pacers[index].0.to_string(), &pacers[index].1, None)
            }
            Either::Long(spec) => {
                let by = match actors {
                    Owners::Servers => Dimension::Server,
                    Owners::Clients(_) | Owners::Rows => Dimension::Client,
                    Owners::Users | Owners::Homes => Dimension::User,
                    Owners::Devices(_) => Dimension::Device,
                };
                // A workload's own bucket is in front of all its steps, and a step's in front of that step alone.
                let is_shared = decl.spec.pace.at() == Some(&pace.at);
                let step = flat.path.strip_prefix(&decls.path(flat.decl)).filter(|_| !is_shared);
                (format!("workloads.{}{}", decl.name.value, step.unwrap_or_default()), spec, Some(by))
            }
        };
        let known = self.pacers.iter().position(|known| *known == name);
        let index =
            self.platform.service.limits.len() + items(&self.spec.pools).len() + known.unwrap_or(self.pacers.len());
        if known.is_some() {
            return Some(LimitId::from_index(index));
        }
        let rate = spec.need(&spec.rate, "rate: 60/min", self.sink)?;
        if Amount::from_f64(rate.amount) == Amount::ZERO {
            let error = rate.at.error("a pacer at this rate would let nothing through");
            return self.sink.fail(error.help("raise it, or write `enabled: false` in the workload"));
        } else if self.pacers.len() == bounds::ENTRIES {
            return self.sink.fail(pace.at.error(format!("there can be at most {} pacers", bounds::ENTRIES)));
        }
        let burst = Amount::whole(or_one(&spec.burst).into());
        let written_by = items(&spec.by).iter().map(|dimension| dimension.value);
        let by = names::distinct(written_by.chain(usual_by.filter(|_| spec.by.is_none())));
        let (base, short_name) = (Amount::from_f64(rate.amount), name.strip_prefix("workloads.").unwrap_or(&name));
        self.model.service.limits.push(Limit {
            by,
            quota: Quota { base, start: Some(burst), cap: Cap::At(burst), ..Quota::default() },
            when_full: WhenFull::Pace,

            ..Limit::new("", short_name, Algorithm::TokenBucket, base, rate.period)
        });
        self.pacers.push(name);
        Some(LimitId::from_index(index))
    }
}
