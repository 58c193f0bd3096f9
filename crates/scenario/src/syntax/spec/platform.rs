//! The sections of a platform, and its assumptions.

use quotasim_engine::Span;

use super::{
    AccountCapSpec, CallSpec, DataSpec, ErrorSpec, LargeMap, LimitSpec, PriceSpec, ServiceSpec, SetterSpec, SmallMap,
    StorageLimitSpec,
};
use crate::syntax::read::{At, Count, Either, Many, Name, Raw, section};
use crate::syntax::yaml::same_name;

/// Whether a key names one of the sections of a platform, which a scenario may hold too.
pub(crate) fn is_platform_section(key: &str) -> bool {
    PlatformSpec::FIELDS.iter().any(|section| same_name(section, key))
}

section!(PlatformSpec {
    /// What can be called.
    calls: LargeMap<CallSpec>,
    /// The limits by level and name. Levels are checked in this order.
    limits: SmallMap<LargeMap<LimitSpec>>,
    /// The callers' queues, each with its length.
    queues: SmallMap<At<Count>>,
    /// The main service's latency, failures, cache and conflicts.
    service: ServiceSpec,
    /// Other services, each with settings of its own. A call names its `service`.
    services: SmallMap<ServiceSpec>,
    /// What errors are called, by their code or name.
    errors: LargeMap<ErrorSpec>,
    /// How servers open and close.
    hosting: HostingSpec,
    /// The types of device that homes may have.
    device_types: Many<Name>,
    /// The caps on a developer account, by name.
    accounts: SmallMap<Either<Count, AccountCapSpec>>,
    /// The maximum lengths of names, keys and values in the main service.
    data: DataSpec,
    /// The function with which callers set their own limits.
    setter: SetterSpec,
    /// What a game's own scripts meet, beyond the calls and limits.
    scripts: super::ScriptsSpec,
    /// The limit on stored data.
    storage_limit: StorageLimitSpec,
    /// What requests, amounts and use beyond a limit cost.
    prices: LargeMap<PriceSpec>,
    /// The currency of the prices. Default USD.
    currency: Name,
});

section!(HostingSpec {
    /// The time from leaving one server to joining the next.
    rejoin: Span,
    /// Requests that a server has not sent this long after it closed are abandoned.
    close_deadline: Span,
    /// How long a new server takes to fill, unless its place says.
    fill_time: Span,
});

section!(UnknownSpec {
    /// What is not known.
    description: Name,
    /// The possible answers. The first is the default.
    choices: SmallMap<ChoiceSpec>,
});

section!(ChoiceSpec {
    /// What the choice means, and its source.
    description: Name,
    /// The platform's settings that this choice changes.
    set: Raw,
});

section!(
    /// What a platform file holds besides the sections of a [`PlatformSpec`].
    PlatformHeadSpec {
        /// A description in one sentence.
        description: Name,
        /// The platform that it changes: a built-in name or a path.
        extends: Name,
        /// Values for `$name` elsewhere in the file.
        vars: LargeMap<Raw>,
        /// Behaviour that the vendor does not document.
        assumptions: SmallMap<UnknownSpec>,
    }
);
