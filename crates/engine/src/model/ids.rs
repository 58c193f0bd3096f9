//! Positions in the model's tables.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u16);

        impl $name {
            /// The id of the table's entry at `index`, which must be below 65,536.
            pub const fn from_index(index: usize) -> Self {
                Self(index as u16)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An entry of [`Service::calls`](super::Service::calls).
    CallId;
    /// An entry of [`Service::limits`](super::Service::limits).
    LimitId;
    /// An entry of [`Service::queues`](super::Service::queues).
    QueueId;
    /// An entry of [`Service::errors`](super::Service::errors).
    ErrorId;
/// An entry of [`Service::amounts`](super::Service::amounts).
AmountId;
    /// An entry of [`Model::stores`](super::Model::stores).
    StoreId;
    /// An entry of [`Model::workloads`](super::Model::workloads).
    WorkloadId;
    /// An entry of [`People::places`](super::People::places).
    PlaceId;
    /// An entry of [`Users::groups`](super::Users::groups), or of [`People::homes`](super::People::homes).
    GroupId;
    /// An entry of [`Users::teams`](super::Users::teams).
    TeamId;
    /// An entry of [`People::clients`](super::People::clients).
    ClientGroupId;
    /// An entry of [`People::device_types`](super::People::device_types).
    DeviceTypeId;
    /// An entry of [`People::projects`](super::People::projects).
    ProjectId;
    /// One body of saved data that a user has, such as a profile. Numbered from 0.
    SaveId;
}
