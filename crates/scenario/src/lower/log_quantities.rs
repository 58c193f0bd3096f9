//! Whether a log gives what the limits count. A limit on bytes must not pass on a size that nobody stated.

use quotasim_engine::Amount;
use quotasim_engine::model::{AmountId, Limit, LimitId, Measure, Step};

use super::Lowering;
use super::log::ScannedLog;
use crate::Priced;
use crate::names;
use crate::syntax::{FieldExt, items};
use crate::table::{Field, LoggedCall};

/// Something that limits count, and that a log may give for each row.
struct Quantity<'a> {
    /// Its name under `columns`.
    field: &'a str,
    /// What a message calls it.
    noun: &'a str,
    /// The setting that gives it for rows without it, and whether the scenario has that.
    example: String,
    has_default: bool,
    is_counted_by: &'a dyn Fn(&Limit) -> bool,
    /// A call's first line with it, and its first line without.
    lines: &'a dyn Fn(&LoggedCall) -> [Option<u64>; 2],
}

impl Lowering<'_> {
    /// Gives the steps the size and the amounts of rows that have none, and checks the rest.
    pub(super) fn add_quantities(&mut self, log: &ScannedLog<'_>, steps: &mut [Step]) {
        let (names, size) = (&log.options.amounts, log.spec.and_then(|spec| spec.size.get()));
        let mut defaults = Vec::new();
        for (name, amount) in log.spec.map_or(&[][..], |spec| items(&spec.amounts)) {
            let position =
                names::find(name, "amount that a limit or a price counts", names.iter().map(String::as_str), self.sink);
            defaults.extend(position.map(|position| (AmountId::from_index(position), amount.value)));
        }
        for step in steps.iter_mut() {
            (step.size, step.amounts) = (size.unwrap_or(step.size), defaults.clone());
        }
        for (position, name) in names.iter().enumerate() {
            let (id, noun) = (AmountId::from_index(position), format!("`{name}`"));
            let amount = Quantity {
                field: name,
                noun: &noun,
                example: format!("amounts: {{{name}: 500}}"),
                has_default: defaults.iter().any(|(known, _)| *known == id),
                is_counted_by: &|limit| limit.counts == Measure::Amount(id),
                lines: &|call| call.amounts[position],
            };
            self.check_quantity(log, steps, &amount);
            self.check_prices(log, steps, id, &amount);
        }
        let size = Quantity {
            field: Field::Size.name(),
            noun: "bytes",
            example: "size: 1KB".to_owned(),
            has_default: size.is_some(),
            is_counted_by: &|limit| limit.counts.is_bytes(),
            lines: &|call| [call.first_with(Field::Size), call.first_without(Field::Size)],
        };
        self.check_quantity(log, steps, &size);
    }

    fn check_prices(&mut self, log: &ScannedLog<'_>, steps: &[Step], id: AmountId, amount: &Quantity<'_>) {
        let is_priced = |step: &Step| {
            let mut prices = self.platform.facts.prices.iter();
            prices.any(
                |price| matches!(&price.of, Priced::Calls(calls, of) if *of == Some(id) && calls.contains(&step.call)),
            )
        };
        let mut priced = log.file.calls.iter().zip(steps).filter(|(_, step)| is_priced(step));
        if !amount.has_default && priced.any(|(call, _)| matches!((amount.lines)(call), [None, _])) {
            let Quantity { field, noun, .. } = amount;
            let warning = log.at.error(format!("the cost leaves out {noun}, which the log does not give"));
            self.sink.warn(warning.help(format!("name its column, as in `columns: {{{field}: NAME}}`")));
        }
    }

    fn check_quantity(&mut self, log: &ScannedLog<'_>, steps: &[Step], quantity: &Quantity<'_>) {
        let Quantity { field, noun, example, .. } = quantity;
        let service = &self.model.service;
        let is_on = |limit: &Limit| limit.quota.base != Amount::UNLIMITED || !limit.place_quotas.is_empty();
        let (mut reached, mut measured, mut first_without) = (Vec::<LimitId>::new(), Vec::new(), None);
        for (logged, step) in log.file.calls.iter().zip(steps) {
            let [with, without] = (quantity.lines)(logged);
            let counts = |id: &LimitId| {
                (quantity.is_counted_by)(&service.limits[id.index()]) && is_on(&service.limits[id.index()])
            };
            for limit in service.limits_of(step).filter(counts) {
                names::intern(&mut reached, limit);
                measured.extend(with.and(Some(limit)));
                first_without = first_without.into_iter().chain(without).min();
            }
        }
        let is_given = log.file.calls.iter().any(|call| (quantity.lines)(call)[0].is_some());
        // An amount that no limit counts has a price.
        let matters = !measured.is_empty() || (is_given && *field != Field::Size.name());
        if matters && log.file.has_counts && log.spec.is_none_or(|spec| spec.totals.is_none()) {
            let error = log
                .at
                .error(format!("a row stands for several calls, and its {noun} could be those of each or of all"));
            self.sink.report(
                error.help("under `replay`, write `totals: true` for all together, or `totals: false` for each"),
            );
        }
        let Some(path) = reached.first().map(|limit| service.limits[limit.index()].path()) else { return };

        if quantity.has_default {
            return;
        }
        let is_declined = log.options.columns.iter().any(|mapping| mapping.field == *field);
        if measured.is_empty()
            && !is_declined
            && let [first, ..] = &log.file.unused_numbers[..]
        {
            let names: Vec<String> = log.file.unused_numbers.iter().take(20).map(|name| format!("`{name}`")).collect();
            let message = format!(
                "`{path}` counts {noun}, and the log gives none, but its column {} may hold them",
                names.join(" or ")
            );
            let help = format!(
                "under `replay`, name the column, as in `columns: {{{field}: {first}}}`; or give a value for all rows, as in `{example}`; or leave the limit untested with `columns: {{{field}: none}}`"
            );
            return self.sink.report(log.at.error(message).help(help));
        }
        reached.retain(|limit| !measured.contains(limit));
        if reached.is_empty()
            && let Some(line) = first_without
        {
            let warning =
                log.error(line, &format!("`{path}` counts {noun}, and this row is the first of those that give none"));
            self.sink.warn(warning.help(format!("under `replay`, give a value for such rows, as in `{example}`")));
        }
        self.unmeasured_limits.extend(reached);
    }
}
