//! Stored items, which count against limits until they expire, or are removed or replaced.

use std::collections::{BTreeMap, BTreeSet};

use super::{Request, Service};
use crate::limiter::{CounterSlot, Life};
use crate::model::{ItemChange, LimitId};
use crate::name::Digest;
use crate::sim::ids::ServerSlot;
use crate::units::{Span, Time};

/// The server whose item it is or `NONE`, its store, and its key's digest or else its place among those pushed.
type ItemId = (ServerSlot, u64, Option<u64>, u64);

/// What an item holds of one counter.
pub(super) type Holding = (LimitId, CounterSlot, u64);

struct Item {
    expires: Time,
    holdings: Vec<Holding>,
}

#[derive(Default)]
pub(super) struct Items {
    items: BTreeMap<ItemId, Item>,
    expiries: BTreeSet<(Time, ItemId)>,
    pushed: u64,
}

impl Items {
    fn remove(&mut self, id: ItemId) -> Option<Item> {
        let item = self.items.remove(&id)?;
        self.expiries.remove(&(item.expires, id));
        Some(item)
    }
}

impl Service<'_> {
    /// The id of the item that a request names, or else the least id of those that were pushed to its store.
    fn item_id(&self, request: &Request<'_>, server: ServerSlot) -> ItemId {
        let mut held = request.leg().charges.iter().filter(|charge| charge.holds_items);
        let server =
            if held.any(|charge| self.limiters[charge.limit.index()].by_server) { server } else { ServerSlot::NONE };
        let has_key = matches!(request.step.call.items, ItemChange::Put | ItemChange::Remove);
        let Digest(store) = request.store;
        (server, store, has_key.then(|| self.key_digest(request.key).0), 0)
    }

    /// What a request would add to one counter, if its item has so many units.
    pub(super) fn growth(&mut self, now: Time, request: &Request<'_>, server: ServerSlot, new: Holding) -> u64 {
        self.expire_items(now);
        let (limit, counter, units) = new;
        self.limiters[limit.index()].forget_old_peaks(now);
        match request.step.call.items {
            ItemChange::Remove | ItemChange::Pop => 0,
            ItemChange::Push => units,
            ItemChange::Put => {
                let old =
                    self.items.items.get(&self.item_id(request, server)).into_iter().flat_map(|old| &old.holdings);
                units.saturating_sub(old.filter(|old| (old.0, old.1) == (limit, counter)).map(|old| old.2).sum())
            }
        }
    }

    /// Stores or removes the items of a leg that has taken effect.
    pub(super) fn change_items(
        &mut self,
        now: Time,
        request: &Request<'_>,
        server: ServerSlot,
        holdings: Vec<Holding>,
    ) {
        let (mut id, details) = (self.item_id(request, server), &self.details[request.details]);
        let (expires, count) = (details.expires.map_or(Time::NEVER, |expires| now + expires), details.items);
        match request.step.call.items {
            ItemChange::Put => self.replace_item(now, id, Some(Item { expires, holdings })),
            ItemChange::Remove => self.replace_item(now, id, None),
            ItemChange::Push => {
                self.items.pushed += 1;
                id.3 = self.items.pushed;
                self.replace_item(now, id, Some(Item { expires, holdings }));
            }
            ItemChange::Pop => {
                let pushed = self.items.items.range(id..=(id.0, id.1, None, u64::MAX));
                let oldest: Vec<ItemId> = pushed.take(count as usize).map(|(id, _)| *id).collect();
                oldest.into_iter().for_each(|id| self.replace_item(now, id, None));
            }
        }
    }

    fn replace_item(&mut self, now: Time, id: ItemId, new: Option<Item>) {
        let old = self.items.remove(id);
        let life = |item: &Option<Item>, limit: LimitId, counter: CounterSlot| -> Option<Life> {
            let item = item.as_ref()?;
            let holding = item.holdings.iter().find(|holding| (holding.0, holding.1) == (limit, counter))?;
            Some((holding.2, (item.expires - now).min(Span::LONGEST)))
        };
        for &(limit, counter, _) in new.iter().flat_map(|new| &new.holdings) {
            let [old, new] = [&old, &new].map(|item| life(item, limit, counter).unwrap_or_default());
            self.limiters[limit.index()].replace_item(counter, now, old, new);
        }
        for &(limit, counter, _) in old.iter().flat_map(|old| &old.holdings) {
            if let (Some(old), None) = (life(&old, limit, counter), life(&new, limit, counter)) {
                self.limiters[limit.index()].replace_item(counter, now, old, Life::default());
            }
        }
        if let Some(new) = new {
            self.items.expiries.extend((new.expires != Time::NEVER).then_some((new.expires, id)));
            self.items.items.insert(id, new);
        }
    }

    /// Items expire without an event, so call this before looking at a limit on them.
    pub(in crate::sim) fn expire_items(&mut self, now: Time) {
        while let Some(&(at, id)) = self.items.expiries.first().filter(|(at, _)| *at <= now) {
            self.replace_item(at, id, None);
        }
    }

    /// Removes the items of a server that has shut down.
    pub(in crate::sim) fn forget_items_of(&mut self, now: Time, server: ServerSlot) {
        self.expire_items(now);
        let own = self.items.items.range((server, 0, None, 0)..(ServerSlot(server.0 + 1), 0, None, 0));
        own.map(|(id, _)| *id).collect::<Vec<_>>().into_iter().for_each(|id| self.replace_item(now, id, None));
    }

    pub(in crate::sim) fn item_count(&self) -> usize {
        self.items.items.len()
    }
}
