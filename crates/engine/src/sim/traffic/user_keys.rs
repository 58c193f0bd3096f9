//! The keys that each user remembers from server to server, which saves spelling them and looking them up.

use super::Context;
use crate::sim::ids::{KeySlot, UserSlot};
use crate::slab::{Slot, grown};

pub(super) struct UserKeys {
    /// A row for each user's slot. A key is `NONE` until it is first used, and is retained from then on.
    keys: Vec<KeySlot>,
    per_user: usize,
}

impl UserKeys {
    pub(super) fn new(per_user: usize) -> Self {
        Self { keys: Vec::new(), per_user }
    }

    /// Releases the keys of the slot's last user.
    #[inline]
    pub(super) fn add_user(&mut self, cx: &mut Context<'_, '_>, user: UserSlot) {
        for position in user.index() * self.per_user..(user.index() + 1) * self.per_user {
            cx.service.release_key(std::mem::take(grown(&mut self.keys, position)));
        }
    }

    #[inline]
    pub(super) fn of(&self, user: UserSlot) -> &[KeySlot] {
        self.keys.get(user.index() * self.per_user..(user.index() + 1) * self.per_user).unwrap_or_default()
    }

    pub(super) fn remember(&mut self, cx: &mut Context<'_, '_>, user: UserSlot, nth: u8, key: KeySlot) {
        cx.service.retain_key(key);
        self.keys[user.index() * self.per_user + usize::from(nth)] = key;
    }

    #[inline]
    pub(super) fn prefetch(&self, user: UserSlot) {
        prefetch_index::prefetch_index(&self.keys, user.index() * self.per_user);
    }
}
