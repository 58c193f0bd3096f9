//! Stored items, in one list, oldest first.

use quotasim_engine::Time;
use quotasim_engine::model::{Algorithm, Charge, Dimension, ItemChange};

use super::attempts::Request;
use super::limits::Claim;
use super::{Who, World};

#[derive(Clone, Debug)]
pub(super) struct Item {
    /// Its server, if it has one of its own; its store; and its key, unless it was pushed.
    name: (Option<u32>, String, Option<String>),
    expires: Time,
    holds: Vec<Claim>,
}

impl World<'_> {
    pub(super) fn is_held(&self, claim: &Claim) -> bool {
        self.model.service.limits[claim.limit.index()].algorithm == Algorithm::Held
    }

    fn held_charges(&self, request: &Request) -> Vec<Charge> {
        let service = &self.model.service;
        let charges = service.calls[self.step_of(request).call.index()].legs[request.leg].charges();
        charges.filter(|charge| service.limits[charge.limit.index()].algorithm == Algorithm::Held).copied().collect()
    }

    fn change_of(&self, request: &Request) -> ItemChange {
        self.model.service.calls[self.step_of(request).call.index()].items
    }

    fn item_name(&self, request: &Request) -> (Option<u32>, String, Option<String>) {
        let is_by_server =
            |charge: &Charge| self.model.service.limits[charge.limit.index()].by.contains(&Dimension::Server);
        let server =
            self.actions[request.action].who.server.filter(|_| self.held_charges(request).iter().any(is_by_server));
        let has_key = matches!(self.change_of(request), ItemChange::Put | ItemChange::Remove);
        (server, request.store.clone(), has_key.then(|| request.key.clone()))
    }

    /// What the live items that `is_meant` picks hold of a claim's counter.
    pub(super) fn held(&self, claim: &Claim, is_meant: impl Fn(&Item) -> bool) -> u64 {
        let has_lost_server = |item: &Item| self.gone_since(Who { server: item.name.0, ..Who::default() }).is_some();
        let live = self.items.iter().filter(|item| item.expires > self.now && !has_lost_server(item) && is_meant(item));
        live.flat_map(|item| &item.holds).filter(|held| held.same_counter(claim)).map(|held| held.units).sum()
    }

    /// What a request adds to a counter, if its item claims so much.
    pub(super) fn growth(&self, request: &Request, whole: &Claim) -> u64 {
        let name = self.item_name(request);
        match self.change_of(request) {
            ItemChange::Remove | ItemChange::Pop => 0,
            ItemChange::Push => whole.units,
            ItemChange::Put => whole.units.saturating_sub(self.held(whole, |item| item.name == name)),
        }
    }

    pub(super) fn change_items(&mut self, request: usize) {
        let request = &self.requests[request];
        let (charges, step, change) = (self.held_charges(request), self.step_of(request), self.change_of(request));
        if charges.is_empty() {
            return;
        }
        let holds = charges.iter().filter_map(|charge| self.whole_claim(request, *charge)).collect();
        let new = Item {
            name: self.item_name(request),
            expires: step.expires.map_or(Time::NEVER, |life| self.now + life),
            holds,
        };
        let mut to_remove = match change {
            ItemChange::Push => 0,
            ItemChange::Put | ItemChange::Remove => 1,
            ItemChange::Pop => step.items,
        };
        self.items.retain(|item| {
            let is_removed = item.expires > self.now && item.name == new.name && to_remove > 0;
            to_remove -= u32::from(is_removed);
            !is_removed
        });
        self.items.extend(matches!(change, ItemChange::Put | ItemChange::Push).then_some(new));
    }
}
