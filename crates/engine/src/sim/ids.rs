//! The slots by which the parts of a run refer to each other's records.

use crate::slab::slots;

slots! {
OwnerSlot;
UserSlot;
ServerSlot;
/// A device's number. Devices never leave, so the number is also the slot.
DeviceSlot;
KeySlot;
/// An action that has to wait.
ActionSlot;
/// A request that has to wait.
Ticket;
/// A firing that is deferred.
FiringSlot;
StreamSlot; DetailsSlot; }

// Slot 0 of these tables stands for "none", so that a look-up needs no test.
impl UserSlot {
    pub(super) const NONE: Self = Self(0);
}

impl ServerSlot {
    pub(super) const NONE: Self = Self(0);
}

impl DeviceSlot {
    pub(super) const NONE: Self = Self(0);
}

impl DetailsSlot {
    pub(super) const NONE: Self = Self(0);
}

impl KeySlot {
    pub(super) const NONE: Self = Self(0);
}

/// An owner's place in the order of appearance. It tells the owner from earlier users of its slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Serial(pub(super) u32);

impl Serial {
    /// The serial of an owner that has left, or that exists only for one action.
    pub(super) const ABSENT: Self = Self(0);
}

/// Tells a record from earlier users of its slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp(u32);

impl Stamp {
    /// The stamp of a record that has no slot, and of a free slot.
    pub(super) const NONE: Self = Self(0);

    /// Moves this counter on, and gives its new value.
    #[inline]
    pub(super) fn advance(&mut self) -> Self {
        self.0 = self.0.wrapping_add(1).max(1);
        *self
    }
}

/// How many things still refer to a record. The record is freed when the last one releases it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RefCount(u32);

impl RefCount {
    pub(super) const ONE: Self = Self(1);

    #[inline]
    pub(super) fn retain(&mut self) {
        self.0 += 1;
    }

    /// Returns true if that was the last reference.
    #[inline]
    pub(super) fn release(&mut self) -> bool {
        self.0 -= 1;
        self.is_zero()
    }

    pub(super) fn is_zero(self) -> bool {
        self.0 == 0
    }
}
