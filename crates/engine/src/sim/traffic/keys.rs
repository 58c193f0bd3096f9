//! Which key, size and other details a request has.

use rand::{Rng, RngExt};

use super::actions::Action;
use super::attempts::Attempt;
use super::{Context, Traffic};
use crate::compiled::{CompiledStep, CompiledWorkload, OwnerKind, names};
use crate::model::{Dimension, Variable};
use crate::name::{Digest, spell};
use crate::random::pick;
use crate::sim::ids::{DetailsSlot, KeySlot, OwnerSlot};
use crate::sim::population::Population;
use crate::sim::service::{Details, Progress, Request};
use crate::units::{Bytes, Time, Units};
use crate::varying::Varying;

/// The key variables that are drawn once for an action, and that its follow-ups inherit. Each is 0 until it is drawn.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Draws {
    pub(super) shard: u32,
    peer: u32,
    other: u32,
}

/// The values of the variables in one of an action's keys.
fn values<'a>(population: &'a Population<'_>, action: &'a Action<'_>, part: u32) -> impl Fn(Variable) -> u64 + 'a {
    let owner = &population[action.owner];
    move |variable| {
        u64::from(match variable {
            Variable::Action => return action.number,
            Variable::User => population.user(owner.user).number,
            Variable::Server => owner.caller.number_as(Dimension::Server),
            Variable::Client => owner.caller.number_as(Dimension::Client),
            Variable::Home => population.home_of(owner.user),
            Variable::Device => owner.device.0,
            Variable::Part => part,
            Variable::Team(team) => population.team_of(team, owner.user),
            Variable::Shard => action.draws.shard,
            Variable::Peer => action.draws.peer,
            Variable::Other => action.draws.other,
        })
    }
}

impl<'m> Traffic<'m> {
    #[inline(always)]
    pub(super) fn new_request(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        step: &'m CompiledStep<'m>,
        part: u32,
    ) -> Request<'m> {
        let store = step.store.unwrap_or_else(|| self.store_digest(cx, action, step, part));
        let own_key = if step.is_own_key { cx.population[action.owner].own_key } else { KeySlot::NONE };
        let (key, size) = match step.spec.size {
            Varying::Fixed(size)
                if own_key != KeySlot::NONE || (!step.needs_key && action.workload.kind != OwnerKind::Driven) =>
            {
                (own_key, size)
            }
            _ => match self.find_key(cx, action, step, part, store, own_key) {
                (key, Some(size)) => (key, size),
                (key, None) => (key, step.spec.size.draw(&mut self.rngs[action.workload.id.index()].size)),
            },
        };
        let (owner, project, workload) = (action.owner, action.project, action.workload.id);
        Request {
            step,
            size,
            made: Time::ZERO,
            locked_out_since: Time::NEVER,
            store,
            key,
            details: if step.has_details { self.details(cx, action, step) } else { DetailsSlot::NONE },
            owner,
            project,
            workload,
            progress: Progress::default(),
        }
    }

    #[inline(never)]
    fn details(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>, step: &CompiledStep<'_>) -> DetailsSlot {
        let (spec, rng) = (step.spec, &mut self.rngs[action.workload.id.index()].size);
        let own = self.drivers.submission(action).and_then(|submission| submission.details.as_deref());
        let mut amounts = vec![Units(0); self.model.service.amounts.len()];
        spec.amounts.iter().for_each(|(id, amount)| amounts[id.index()] = amount.draw(rng));
        for (id, amount) in own.into_iter().flat_map(|own| &own.amounts) {
            amounts.get_mut(id.index()).into_iter().for_each(|known| *known = *amount);
        }
        let subscribers = own.and_then(|own| own.subscribers).or(spec.subscribers);
        cx.service.keep_details(Details {
            units: own.and_then(|own| own.units).unwrap_or(spec.units),
            subscribers: subscribers.unwrap_or(cx.population.open_servers().len() as u32),
            items: own.and_then(|own| own.items).unwrap_or(spec.items),
            expires: own.and_then(|own| own.expires).or(spec.expires),
            amounts,
        })
    }

    #[inline(never)]
    fn store_digest(&self, cx: &Context<'_, 'm>, action: &Action<'m>, step: &CompiledStep<'_>, part: u32) -> Digest {
        let store = &self.model.stores[step.spec.store.index()];
        match self.drivers.submission(action).and_then(|submission| submission.store.as_ref()) {
            Some(name) => Digest::EMPTY.text(&store.family).end().text(name).end(),
            None => Digest::of_store(store, values(cx.population, action, part)),
        }
    }

    /// Returns the size too, unless the request must draw its own.
    #[inline(never)]
    fn find_key(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        step: &CompiledStep<'_>,
        part: u32,
        store: Digest,
        mut known: KeySlot,
    ) -> (KeySlot, Option<Bytes>) {
        let user = cx.population[action.owner].user;
        if let (Some(nth), KeySlot::NONE) = (step.user_key, known) {
            known = self.user_keys.of(user)[usize::from(nth)];
        }
        let submission = self.drivers.submission(action);
        let size = submission.and_then(|submission| submission.size).map_or(step.spec.size, Varying::Fixed);
        let digest = match (submission.filter(|submission| !submission.key.is_empty()), size) {
            (_, Varying::Fixed(size)) if !step.needs_key || known != KeySlot::NONE => return (known, Some(size)),
            _ if known != KeySlot::NONE => cx.service.key_digest(known),
            (Some(submission), _) => store.text(&submission.key),
            (None, _) => store.pieces(&step.spec.key.0, values(cx.population, action, part)),
        };
        let mut key = known;
        if step.needs_key && known == KeySlot::NONE {
            key = cx.service.find_key(digest);
            step.user_key.into_iter().for_each(|nth| self.user_keys.remember(cx, user, nth, key));
        }
        let is_settled = step.stores_data || matches!(size, Varying::Fixed(_));
        (key, is_settled.then(|| size.quantile(self.rng_source.quantile_of(digest))))
    }

    /// The key that an owner's action would use in a step.
    pub(super) fn key_of(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        step: &CompiledStep<'_>,
        owner: OwnerSlot,
    ) -> KeySlot {
        let action = Action::new(workload, owner, Draws::default());
        let store = step.store.unwrap_or_else(|| self.store_digest(cx, &action, step, 1));
        self.find_key(cx, &action, step, 1, store, KeySlot::NONE).0
    }

    /// Done as an owner appears, while its records are in the processor's cache.
    pub(super) fn look_up_own_key(&mut self, cx: &mut Context<'_, 'm>, owner: OwnerSlot) {
        if let Some((workload, step)) = self.compiled.own_keys[cx.population[owner].kind as usize] {
            let key = self.key_of(cx, self.workload(workload), &self.workload(workload).steps[step], owner);
            cx.service.retain_key(key);
            cx.population.set_own_key(owner, key);
        }
    }

    /// Overwrites `names` with the names of a request's store and key.
    pub(super) fn spell_names(
        &self,
        population: &Population<'_>,
        action: &Action<'m>,
        attempt: &Attempt<'m>,
        names: &mut [String; 2],
    ) {
        let (step, values) = (attempt.request.step.spec, || values(population, action, attempt.part));
        match self.drivers.submission(action).and_then(|submission| submission.store.as_ref()) {
            Some(name) => names[0].clone_from(name),
            None => spell(&self.model.stores[step.store.index()].name, values(), &mut names[0]),
        }
        match self.drivers.submission(action).filter(|submission| !submission.key.is_empty()) {
            Some(submission) => names[1].clone_from(&submission.key),
            None => spell(&step.key, values(), &mut names[1]),
        }
    }

    /// Draws the key variables that the action needs and has not inherited.
    #[inline(never)]
    pub(super) fn draw_variables(&mut self, cx: &Context<'_, 'm>, action: &mut Action<'m>) {
        let (workload, owner) = (action.workload, &cx.population[action.owner]);
        let (rng, draws) = (&mut self.rngs[workload.id.index()].other, &mut action.draws);
        if let (0, Some(spread), Some(zipf)) = (draws.shard, workload.spec.spread, workload.zipf) {
            draws.shard = if spread.skew == 0.0 {
                1 + pick(rng.next_u64(), spread.keys as usize) as u32
            } else {
                rng.sample(zipf) as u32
            };
        }
        if draws.peer == 0 && names(self.model, workload.spec, Variable::Peer) {
            draws.peer = cx.population.pick_peer(owner, rng);
        }
        if draws.other == 0 && names(self.model, workload.spec, Variable::Other) {
            draws.other = cx.population.pick_other(owner, rng);
        }
    }
}
