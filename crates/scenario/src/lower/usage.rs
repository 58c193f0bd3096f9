//! What a step's request uses: its units and pages, its amounts, its subscribers and the life of its item.

use quotasim_engine::Span;
use quotasim_engine::model::{Algorithm, AmountId, ItemChange, Limit, Measure, Step};

use super::Lowering;
use super::steps::FlatStep;
use crate::syntax::{At, Count, FieldExt, items};
use crate::units::spell;
use crate::{Priced, bounds, names};

impl Lowering<'_> {
    /// Fills in what the step uses, and returns how many times it repeats: once for each page.
    pub(super) fn usage(&mut self, flat: &FlatStep, step: &mut Step) -> Option<usize> {
        self.amounts(flat, step);
        let (spec, call) = (&flat.spec, self.platform.call_spec(flat.call));
        let service = &self.platform.service;
        let (name, change) = (&service.calls[flat.call.index()].name, service.calls[flat.call.index()].items);
        let pays =
            |test: fn(&Limit) -> bool| service.charges(step).any(|charge| test(&service.limits[charge.limit.index()]));
        let stores =
            pays(|limit| limit.algorithm == Algorithm::Held) && matches!(change, ItemChange::Put | ItemChange::Push);
        let misplaced = [
            (spec.expires.at().filter(|_| !stores && call.expires.is_none()), "stores no item that expires"),
            (spec.waiting.at().filter(|_| call.poll.is_none()), "does not wait for items"),
            (
                spec.subscribers
                    .at()
                    .filter(|_| !pays(|limit| limit.counts == Measure::Copies) && !call.publishes.or_default(false)),
                "has no subscribers",
            ),
        ];
        for (at, lack) in misplaced.into_iter().filter(|_| self.platform_is_valid) {
            self.sink.refuse(at, &format!("`{name}` {lack}"), "remove this field");
        }
        self.sink.refuse_below_1ms(&spec.expires, "expires", "write how long the item lives, as in `expires: 1h`");
        if let Some((expires, longest)) = spec.expires.as_ref().zip(call.expires.get()).filter(|it| it.0.value > it.1) {
            let error = expires.at.error(format!("an item of `{name}` lives at most {}", spell(longest)));
            self.sink.report(error.of_cap(format!("calls.{name}")));
        }
        step.expires = spec.expires.get().or(call.expires.get()).filter(|expires| *expires > Span::ZERO);
        step.subscribers = spec.subscribers.get().map(|subscribers| subscribers.0);

        let mut within = |asked: Option<&At<Count<1>>>, most: Option<u32>, what: &str| match (asked, most) {
            (Some(asked), None) => {
                let error = asked.at.error(format!("`{name}` does not take a number of {what}"));
                self.sink.fail(error.help("remove this field; use `count` to make several requests"))
            }
            (Some(asked), Some(most)) if asked.0 > most => {
                let error = asked.at.error(format!("`{name}` takes at most {most} {what}"));
                self.sink.fail(error.of_cap(format!("calls.{name}")))
            }
            _ => Some(asked.map(|asked| asked.0)),
        };
        step.items = within(spec.keys.as_ref(), call.batch.get().map(|batch| batch.0), "keys")?.unwrap_or(1);
        let polls = spec.waiting.get().zip(call.poll.get()).map_or(0, |(waiting, poll)| waiting.0 / poll.0.max(1));
        let [per_key, per_batch] =
            [(&call.per_key, 1), (&call.per_batch, 0)].map(|(it, usual)| it.get().map_or(usual, |it| it.0));
        let units = (u64::from(step.items) * u64::from(per_key) + u64::from(per_batch)).max(1).saturating_add(polls);
        step.units = u32::try_from(units).unwrap_or(u32::MAX);

        let (largest, usual) = (call.page.get().map(|page| page.0), call.default_page.get().map(|page| page.0));
        let page = largest.or(usual.map(|_| bounds::COUNT));
        let page_size = within(spec.page_size.as_ref(), page, "entries in a page")?.or(usual).or(page).unwrap_or(1);
        let most_entries = page.map(|_| page_size.saturating_mul(bounds::STEPS as u32));
        Some(within(spec.entries.as_ref(), most_entries, "entries")?.map_or(1, |entries| entries.div_ceil(page_size))
            as usize)
    }

    /// A step must give exactly the amounts that its call's limits count and its prices name.
    fn amounts(&mut self, flat: &FlatStep, step: &mut Step) {
        let service = &self.platform.service;
        let of_limits = service.charges(step).filter_map(|charge| match service.limits[charge.limit.index()].counts {
            Measure::Amount(id) => Some(id),
            _ => None,
        });
        let of_prices = self.platform.facts.prices.iter().filter_map(|price| match &price.of {
            Priced::Calls(calls, amount) if calls.contains(&flat.call) => *amount,
            _ => None,
        });
        let mut missing: Vec<AmountId> = names::distinct(of_limits.chain(of_prices));
        let (needed, call) = (missing.clone(), &service.calls[flat.call.index()].name);
        let words = || needed.iter().map(|id| &*service.amounts[id.index()]);
        let errors_before = self.sink.error_count;
        for (name, amount) in items(&flat.spec.amounts) {
            if let Some(position) = names::position(name, words()) {
                step.amounts.push((needed[position], amount.value));
                missing.retain(|id| *id != needed[position]);
            } else if self.platform_is_valid {
                let error = name.at.error(format!("no limit or price of `{call}` counts `{}`", name.value));
                self.sink.report(
                    error.help(format!("give a limit `unit: {}`, or remove this", name.value)).suggest(name, words()),
                );
            }
        }
        if let Some(id) = missing.first().filter(|_| self.sink.error_count == errors_before && !flat.spec.has_errors) {
            let (word, at) = (&service.amounts[id.index()], flat.spec.call.at().unwrap_or(&flat.spec.origin));
            let error = at.error(format!("`{call}` is counted in `{word}`, and this step gives none"));
            self.sink.report(error.help(format!("add `amounts: {{{word}: 500}}`")));
        }
    }
}
