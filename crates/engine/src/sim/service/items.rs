//! Stored items, which count against limits until they expire, or are removed or replaced.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Request, Service};
use crate::limiter::{CounterSlot, Life};
use crate::model::{ItemChange, LimitId};

use crate::sim::ids::ServerSlot;
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

/// The server whose item it is or `NONE`, and its name there.
type ItemId = (ServerSlot, Name);

/// Its key's digest and 0, or else its store's digest and its number among the items that were pushed.
type Name = (u64, u64);

/// What an item holds of one counter.
pub(super) type Holding = (LimitId, CounterSlot, u64);

pub(super) type Holdings = SmallVec<[Holding; 1]>;

#[derive(Clone)]
struct Item {
    expires: Time,
    holdings: Holdings,
}

#[derive(Default)]
pub(super) struct Items {
    by_server: Vec<FxHashMap<Name, Item>>,
    count: usize,
    expiries: BTreeSet<(Time, ItemId)>,
    /// The items that were pushed, in the order in which they will be popped.
    queued: BTreeSet<ItemId>,
    pushed: u64,
}

impl Items {
    fn get(&self, (server, name): ItemId) -> Option<&Item> {
        self.by_server.get(server.index())?.get(&name)
    }

    fn insert(&mut self, id @ (server, name): ItemId, item: Item) {
        self.expiries.extend((item.expires != Time::NEVER).then_some((item.expires, id)));
        self.queued.extend((name.1 > 0).then_some(id));
        grown(&mut self.by_server, server.index()).insert(name, item);
        self.count += 1;
    }

    fn remove(&mut self, id @ (server, name): ItemId) -> Option<Item> {
        let item = self.by_server.get_mut(server.index())?.remove(&name)?;
        self.expiries.remove(&(item.expires, id));
        self.queued.remove(&id);
        self.count -= 1;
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
        (server, (if has_key { self.key_digest(request.key).0 } else { request.store.0 }, 0))
    }

    /// What a request would add to one counter, if its item has so many units.
    #[inline(never)]
    pub(super) fn growth(&mut self, now: Time, request: &Request<'_>, server: ServerSlot, new: Holding) -> u64 {
        self.expire_items(now);
        let (limit, counter, units) = new;
        self.limiters[limit.index()].forget_old_peaks(now);
        match request.step.call.items {
            ItemChange::Remove | ItemChange::Pop => 0,
            ItemChange::Push => units,
            ItemChange::Put => {
                let old = self.items.get(self.item_id(request, server)).into_iter().flat_map(|old| &old.holdings);
                units.saturating_sub(old.filter(|old| (old.0, old.1) == (limit, counter)).map(|old| old.2).sum())
            }
        }
    }

    /// Stores or removes the items of a leg that has taken effect.
    pub(super) fn change_items(&mut self, now: Time, request: &Request<'_>, server: ServerSlot, holdings: Holdings) {
        let (mut id, details) = (self.item_id(request, server), &self.details[request.details]);
        let (expires, count) = (details.expires.map_or(Time::NEVER, |expires| now + expires), details.items);
        match request.step.call.items {
            ItemChange::Put => self.replace_item(now, id, Some(Item { expires, holdings })),
            ItemChange::Remove => self.replace_item(now, id, None),
            ItemChange::Push => {
                self.items.pushed += 1;
                id.1.1 = self.items.pushed;
                self.replace_item(now, id, Some(Item { expires, holdings }));
            }
            ItemChange::Pop => {
                let pushed = self.items.queued.range(id..=(id.0, (id.1.0, u64::MAX)));
                let oldest: Vec<ItemId> = pushed.take(count as usize).copied().collect();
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
            self.items.insert(id, new);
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
        let mut names: Vec<Name> = grown(&mut self.items.by_server, server.index()).keys().copied().collect();
        // The order of a hash table differs between processors.
        names.sort_unstable();
        names.into_iter().for_each(|name| self.replace_item(now, (server, name), None));
    }

    pub(in crate::sim) fn item_count(&self) -> usize {
        self.items.count
    }
}
