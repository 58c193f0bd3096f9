//! Workloads, their steps, and pacers.

use quotasim_engine::model::{Dimension, Jitter, Otherwise, Role};
use quotasim_engine::{Bytes, Share, Span, Varying};

use super::SmallMap;
use crate::syntax::read::{
    Count, Either, FieldExt, FirstFiring, Many, Name, OrUnlimited, choice, items, section, word_enum,
};
use crate::syntax::source::Location;
use crate::units::Rate;

word_enum!(When { "join" => Join, "leave" => Leave, "start" => Start, "close" => Close });
word_enum!(LockWord { "take" => Take, "keep" => Keep, "release" => Release });
choice!(Jitter { "none" => None, "full" => Full, "equal" => Equal, "decorrelated" => Decorrelated, });
choice!(Otherwise { "wait" => Wait, "skip" => Skip, "retry" => Retry, });
choice!(Role { "load" => Load, "save" => Save, "final_save" => FinalSave, });

/// A workload with one step holds that step's fields itself.
macro_rules! section_with_step {
    ($name:ident { $($own:tt)* }) => {
        section!($name {
            $($own)*
            /// One of the platform's calls, or a workload whose steps are taken.
            call: Name,
            /// The store's name.
            store: Name,
            /// The scope within the store.
            scope: Name,
            /// The key, with variables such as {user}, {server} and {n}. Default: the owner's own.
            key: Name,
            /// Bytes read or written. Default 1KB.
            size: Varying<Bytes>,
            /// Metadata written with the value; it is checked against the platform's limits.
            metadata: SmallMap<Name>,
            /// Whether the caller's cache may answer. Default true.
            cache: bool,
            /// An update that reads and does not write.
            cancel: bool,
            /// Whether applying it twice is harmless, so that its retries are not risky. Default false.
            idempotent: bool,
            /// The keys in a batch.
            keys: Count<1>,
            /// The entries to list, a page at a time.
            entries: Count<1>,
            /// Entries in a page. Default: the most that the call gives.
            page_size: Count<1>,
            /// A pause after the step's last answer.
            wait: Varying<Span>,
            /// A pacer's name, or the owner's own leaky bucket.
            pace: Either<Name, PacerSpec>,
            /// A look at the caller's budget before each attempt.
            budget: BudgetSpec,
            /// What follows a failed attempt.
            retry: RetrySpec,
            /// What the step does with the key's session lock.
            lock: Either<LockWord, TakeSpec>,
        });
    };
}

section_with_step!(StepSpec {
    /// Parallel requests. Default 1.
    count: Count<1>,
    /// The share of actions that take this step.
    chance: Share,
});

section_with_step!(WorkloadSpec {
    /// Whose trigger it is: user, server, home, device, a device type or a group of clients.
    per: Name,
    /// Only on servers of these places.
    r#in: Many<Name>,
    /// Only for these groups of users or kinds of home.
    only: Many<Name>,
    /// The project that calls.
    project: Name,
    /// False leaves the workload out.
    enabled: bool,
    /// Fires at these times.
    at: Many<Span>,
    /// Fires on a timer.
    every: Span,
    /// With `every`: all owners fire together, first at this time.
    phase: Span,
    /// With `every`: from an owner's appearance to its first firing, as a time or a share of the interval. Default 100%.
    first: FirstFiring,
    /// Fires at random, this often for each owner.
    rate: Rate,
    /// Fires as a user joins or leaves, or as a server starts or closes.
    when: When,
    /// So many actions back to back, or `forever`.
    r#loop: OrUnlimited<u64>,
    /// Does not fire before this time.
    from: Span,
    /// Does not fire at or after this time.
    until: Span,
    /// Hands each firing to all of the owner's users or devices.
    each: Name,
    /// Hands each firing to one of the owner's users or devices.
    any: Name,
    /// Waits until an action of this workload has completed for the same owner.
    after: Name,
    /// Actions for each firing. Default 1.
    count: Count,
    /// The time between those actions.
    gap: Varying<Span>,
    /// The share of actions that happen.
    chance: Share,
    /// Puts off each action's start.
    delay: Varying<Span>,
    /// Folds an action into one of the same owner that has not started yet.
    merge: Either<bool, MergeSpec>,
    /// The number of keys that {shard} is drawn from.
    spread: Either<Count<1>, SpreadSpec>,
    /// The steps of each action, in order.
    steps: Many<StepSpec>,
    /// An action that has taken longer is lost.
    deadline: Span,
    /// Workloads that a completed action starts.
    then: Many<Name>,
    /// Workloads that a lost action starts.
    on_lost: Many<Name>,
    /// Workloads that a lost action starts if one of its writes may have been applied.
    on_unknown: Many<Name>,
    /// The share of lost actions that kick their user, who joins again.
    kick: Share,
    /// What the action means for its owner's saved data.
    role: Role,
    /// Which body of saved data `role` is about. Default: one for each library, and one for all other workloads.
    data: Name,
    /// A completed action opens a stream.
    stream: StreamSpec,
});

section!(PacerSpec {
    /// How fast it lets requests through.
    rate: Rate,
    /// How many it lets through at once after a rest. Default 1.
    burst: Count<1>,
    /// One bucket for each combination of these.
    by: Many<Dimension>,
});

section!(BudgetSpec {
    /// The requests to leave for others. Default 0.
    reserve: Count,
    /// Without room: wait (the default), skip the action, or use up an attempt.
    otherwise: Otherwise,
});

section!(RetrySpec {
    /// Attempts, the first included, or `unlimited`.
    attempts: OrUnlimited<Count<1>>,
    /// The first wait.
    wait: Span,
    /// Each wait is so many times the one before. Default 1.
    factor: f64,
    /// The waits in turn, and then the last again.
    waits: Many<Span>,
    /// No wait is longer.
    max_wait: Span,
    /// No wait is longer once the caller's server has closed.
    closing_max_wait: Span,
    /// How waits are randomised. Default none.
    jitter: Jitter,
    /// After a refusal, first wait until the refusing limit has room.
    until_room: bool,
    /// The same as the workload's `deadline`.
    deadline: Span,
});

section!(TakeSpec {
    /// The tries while the lock is held. Default: they use up the step's own attempts.
    retry: RetrySpec,
    /// A try made this long after the first takes the lock anyway.
    steal_after: Span,
    /// A lock that was not written for this long counts as free.
    expires_after: Span,
    /// Whether a try that finds the lock held still writes.
    writes_when_held: bool,
});

section!(MergeSpec {
    /// The least time from one start to the next: these in turn, and then the last again.
    gaps: Many<Span>,
    /// After so long without a start, the gaps begin again.
    reset_after: Span,
});

section!(SpreadSpec {
    /// The number of keys.
    keys: Count<1>,
    /// Zipf's exponent. Default 0, which spreads evenly.
    skew: f64,
});

section!(StreamSpec {
    /// How long it is wanted. Default: the whole run.
    watch: Varying<Span>,
    /// How long it lives unless it is extended. Default: the call's own figure.
    lives: Span,
    /// How it is kept alive.
    extend: ExtendSpec,
    /// The workload that closes it.
    stop: Name,
    /// Opens it again this long after it was cut short.
    reopen: Span,
});

section!(ExtendSpec {
    /// The workload whose completed action extends the stream.
    with: Name,
    /// From the opening or the last extension to the next.
    every: Varying<Span>,
    /// The most extensions of one stream.
    times: Count,
});

impl WorkloadSpec {
    /// The defaults of its `steps` that none of them takes.
    pub(crate) fn unused_defaults(&self) -> Vec<&Location> {
        macro_rules! unused {
            ($($field:ident)*) => {
                [$(self.$field.at().filter(|_| items(&self.steps).iter().all(|step| step.$field.is_some()))),*]
            };
        }
        let [retry, others @ ..] = unused!(retry store scope key size metadata cache idempotent pace budget);
        let holds_deadline = self.retry.as_ref().is_some_and(|retry| retry.deadline.is_some());
        others.into_iter().chain([retry.filter(|_| !holds_deadline)]).flatten().collect()
    }

    /// Its only step, or the defaults of its `steps`.
    pub(crate) fn as_step(&self) -> StepSpec {
        macro_rules! copy {
            ($($field:ident)*) => {
                StepSpec { count: None, chance: None, $($field: self.$field.clone()),* }
            };
        }
        copy!(origin has_errors call store scope key size metadata cache cancel idempotent keys entries page_size wait pace budget retry lock)
    }
}

impl StepSpec {
    /// Fills in what it leaves out from `other`, all but the call.
    pub(crate) fn inherit(&mut self, other: &Self) {
        macro_rules! fill {
            ($($field:ident)*) => {
                $(if self.$field.is_none() { self.$field.clone_from(&other.$field); })*
            };
        }
        fill!(count chance store scope key size metadata cache cancel idempotent keys entries page_size wait pace budget retry lock);
    }
}
