//! Prices, and the limits that a budget lifts.

use quotasim_engine::Span;
use quotasim_engine::model::{Algorithm, LimitId};

use super::{Builder, services};
use crate::facts::Certainty;
use crate::names::{self, text};
use crate::price::{Price, Priced};
use crate::syntax::{At, FieldExt, Name, PriceSpec, Sink, items, present, same_name};

impl Builder<'_> {
    pub(super) fn add_prices(&mut self, sink: &mut Sink) {
        self.facts.currency = self.spec.currency.or_default("USD".into()).to_string();
        for (name, spec) in items(&self.spec.prices) {
            let price = self.price(name, spec, sink);
            self.facts.prices.extend(price);
        }
    }

    fn price(&mut self, name: &str, spec: &PriceSpec, sink: &mut Sink) -> Option<Price> {
        let price = spec.need(&spec.price, "price: 0.5", sink)?.value;
        let mut per = spec.per.get().map_or(1.0, |per| per.amount.as_f64());
        let of = match &spec.beyond {
            Some(beyond) => self.beyond(beyond, spec, sink)?,
            None => {
                let help = "add `beyond`, or remove this field";
                sink.refuse(present!(spec: budget, each).next(), "this field is for use beyond a limit", help);
                let names = self.call_and_service_names();
                let names: Vec<_> = names.iter().map(|(call, service)| (&**call, &**service)).collect();
                let written = spec.need(&spec.calls, "calls: [NAME]", sink)?;
                let calls = written.iter().flat_map(|name| services::calls_named(&names, name, sink)).collect();
                let unit = spec.unit.as_ref().filter(|unit| !same_name(unit, "requests"));
                Priced::Calls(calls, unit.map(|unit| self.amount(unit, sink)))
            }
        };
        let is_stored = match of {
            Priced::Calls(..) => false,
            Priced::Beyond(limit) => self.service.limits[limit.index()].algorithm == Algorithm::Held,
            Priced::Storage => true,
        };
        if is_stored {
            per *= spec.need(&spec.each, "each: 30d", sink).map_or(Span::ZERO, |each| each.value).as_secs_f64();
        } else {
            sink.refuse(spec.each.at(), "`each` is for what is stored", "remove it");
        }
        if per == 0.0 {
            return sink.fail(spec.origin.error("this price is for nothing").help("make `per` and `each` above zero"));
        }
        Some(Price {
            name: name.to_owned(),
            of,
            per_unit: price / per,
            budget: spec.budget.get().filter(|budget| *budget > 0.0),
            source: text(&spec.source),
            date: text(&spec.date),
            certainty: spec.certainty.or_default(Certainty::Unstated),
        })
    }

    /// `None` without an error if a `null` removed the limit.
    fn beyond(&mut self, name: &At<Name>, spec: &PriceSpec, sink: &mut Sink) -> Option<Priced> {
        sink.refuse(present!(spec: calls, unit).next(), "this field cannot be combined with `beyond`", "remove one");
        if same_name(name, "storage") {
            return Some(Priced::Storage);
        } else if self.was_removed(name) {
            return None;
        }
        let paths: Vec<String> = self.service.limits.iter().map(|limit| limit.path()).collect();
        let index = names::find(name, "limit", paths.iter().map(String::as_str), sink)?;
        let limit = &mut self.service.limits[index];
        if limit.algorithm == Algorithm::Concurrency || (limit.algorithm == Algorithm::Held && !limit.by.is_empty()) {
            let error = name.at.error("use beyond this limit cannot have a price");
            return sink.fail(error.help("name a limit with a `period`, or a `held` limit without `by`"));
        }
        limit.is_lifted |= spec.budget.get().is_some_and(|budget| budget > 0.0);
        Some(Priced::Beyond(LimitId::from_index(index)))
    }
}
