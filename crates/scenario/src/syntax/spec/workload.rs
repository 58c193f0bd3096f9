//! Workloads, their steps, and pacers.

use quotasim_engine::model::{Dimension, Jitter, Otherwise, Role, Serial, Steal, Stop};
use quotasim_engine::{Bytes, Share, Span, Units, Varying};

use super::{ShapeSpec, SmallMap};
use crate::syntax::read::{
    At, Count, Either, FieldExt, FirstFiring, Many, Name, OrUnlimited, choice, items, section, word_enum,
};
use crate::syntax::source::Location;
use crate::units::Rate;

pub(crate) const TRIGGERS: [&str; 5] = ["at", "every", "rate", "when", "loop"];

word_enum!(When { "join" => Join, "leave" => Leave, "start" => Start, "close" => Close });
word_enum!(LockWord { "take" => Take, "keep" => Keep, "release" => Release });
choice!(Jitter { "none" => None, "full" => Full, "equal" => Equal, "decorrelated" => Decorrelated, });
choice!(Otherwise { "wait" => Wait, "keep_place" => KeepPlace, "skip" => Skip, "retry" => Retry, });
choice!(Role { "load" => Load, "save" => Save, "final_save" => FinalSave, "lease" => Lease, });
choice!(Serial { "all" => All, "latest" => Latest, });
choice!(Stop { "leave" => Leave, "close" => Close, });

/// A workload with one step holds that step's fields itself.
macro_rules! section_with_step {
    ($name:ident { $($own:tt)* }) => {
        section!($name {
            $($own)*
            /// One of the platform's calls, or another workload whose steps run here.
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
            /// Whether an update stops after its read, without writing.
            cancel: bool,
            /// Whether it is harmless if a retry repeats a write that was already applied. Default false.
            idempotent: bool,
            /// The number of keys in a batch.
            keys: Count<1>,
            /// What each request uses of the amounts that limits count or prices name, such as `input_tokens`.
            amounts: SmallMap<At<Varying<Units>>>,
            /// How many get a copy of the message. Default: every open server.
            subscribers: Count,
            /// How long the stored item lives. Default: the call's longest.
            expires: Span,
            /// How long a read waits for items. It is also the default of `wait`.
            waiting: Span,
            /// The number of entries to list. Each page is one request.
            entries: Count<1>,
            /// Entries in a page. Default: the call's own.
            page_size: Count<1>,
            /// A pause after the step's last answer.
            wait: Varying<Span>,
            /// A pacer's name, or the owner's own leaky bucket.
            pace: Either<Name, PacerSpec>,
            /// Skips the action if another request already waits at its pacer. Default false.
            skip_if_queued: bool,
            /// Checks the caller's budget before each attempt.
            budget: BudgetSpec,
            /// How a failed attempt is retried.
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
    /// Who owns the workload: user, server, home, device, a device type or a group of clients.
    per: Name,
    /// Only on servers of these places.
    r#in: Many<Name>,
    /// Only for these groups of users or kinds of home.
    only: Many<Name>,
    /// The project that makes the calls.
    project: Name,
    /// False leaves the workload out.
    enabled: bool,
    /// Fires at these times.
    at: Many<Span>,
    /// Fires on a timer.
    every: Span,
    /// With `every`: all owners fire together, first at this time.
    phase: Span,
    /// With `every`: the time until an owner first fires, as a duration or a share of the interval. Default 100%.
    first: FirstFiring,
    /// With `every`, for users: each server fires for its users in turn, at even steps.
    in_turn: Either<bool, TurnSpec>,
    /// Fires at random, this often for each owner.
    rate: Rate,
    /// With `rate`: the share of that rate over time, as in `{0s: 0%, 10m: 100%}`; or a file, whose peak is that rate.
    shape: Either<Name, ShapeSpec>,
    /// Fires as a user joins or leaves, or as a server starts or closes.
    when: When,
    /// Runs this many actions one after another, or `forever`: for each firing, or else from the start.
    r#loop: OrUnlimited<u64>,
    /// Does not fire before this time.
    from: Span,
    /// Does not fire at or after this time.
    until: Span,
    /// Each firing starts an action for all of the owner's users or devices.
    each: Name,
    /// Each firing starts an action for one random user or device of the owner.
    any: Name,
    /// Waits until an action of this workload has completed for the same owner.
    after: Name,
    /// Actions for each firing. Default 1.
    count: Count,
    /// The time between those actions.
    gap: Varying<Span>,
    /// The share of actions that happen.
    chance: Share,
    /// Delays the start of each action.
    delay: Varying<Span>,
    /// Merges an action into an earlier action of the same owner that has not started yet.
    merge: Either<bool, MergeSpec>,
    /// The number of keys that {shard} is drawn from.
    spread: Either<Count<1>, SpreadSpec>,
    /// The steps of each action, in order.
    steps: Many<StepSpec>,
    /// An action that takes longer than this is lost.
    deadline: Span,
    /// The pool from which each action needs a worker.
    pool: Name,
    /// In the pool's queue, a higher priority comes first. Default 0.
    priority: Count,
    /// Workloads that a completed action starts.
    then: Many<Name>,
    /// Workloads that a lost action starts.
    on_lost: Many<Name>,
    /// Workloads that a lost action starts if one of its writes may have been applied.
    on_unknown: Many<Name>,
    /// Workloads that each attempt starts that finds a session lock held.
    on_locked: Many<Name>,
    /// A completed action makes a server that still holds the user notice that the user has left.
    asks_holder: bool,
    /// Actions on one owner's data run one at a time: `all` wait their turn, or only the `latest`.
    serial: Serial,
    /// The share of lost actions that kick their user, who joins again.
    kick: Share,
    /// What the action means for its owner's saved data.
    role: Role,
    /// Which saved data `role` refers to. Default: each library has its own, and all other workloads share one.
    data: Name,
    /// A completed action opens a stream.
    stream: StreamSpec,
});

section!(TurnSpec {
    /// A user's turn goes to the next user until it has taken part this long: a time, or a share of the interval.
    min_age: FirstFiring,
});

section!(PacerSpec {
    /// How fast it lets requests through.
    rate: Rate,
    /// How many requests may pass at once after an idle time. Default 1.
    burst: Count<1>,
    /// One bucket for each combination of these.
    by: Many<Dimension>,
});

section!(PoolSpec {
    /// How many actions run at once.
    workers: Count<1>,
    /// How many actions may wait for a worker. Default unlimited.
    queue: OrUnlimited<Count>,
});

section!(RetryQuotaSpec {
    /// The retries that the caller can pay for.
    retries: Count,
    /// How many retries each success gives back. Default 0.
    per_success: f64,
});

section!(BudgetSpec {
    /// The requests to leave for others. Default 0.
    reserve: Count,
    /// Without enough budget: wait (the default), keep_place (a retry waits in its old place), skip, or retry (uses up an attempt).
    otherwise: Otherwise,
});

section!(RetrySpec {
    /// Attempts, the first included, or `unlimited`.
    attempts: OrUnlimited<Count<1>>,
    /// The first wait.
    wait: Span,
    /// Each wait is the previous wait times this factor. Default 1.
    factor: f64,
    /// A list of waits. The last wait repeats.
    waits: Many<Span>,
    /// The longest wait.
    max_wait: Span,
    /// The longest wait after the caller's server has closed.
    closing_max_wait: Span,
    /// How waits are randomised. Default none.
    jitter: Jitter,
    /// After a refusal, first wait until the refusing limit has room.
    until_room: bool,
    /// Retries that all of the caller's steps with the same quota share.
    quota: RetryQuotaSpec,
    /// When the attempts are used up, they begin again after this wait.
    repeat_after: Span,
    /// Takes its place once the caller's server has closed.
    closing_repeat_after: Span,
    /// Gives up once the owner has left (`leave`), or its server has closed (`close`).
    stop_on: Stop,
    /// A retry goes back to the action's first step. Needs unlimited attempts.
    from_first_step: bool,
    /// The same as the workload's `deadline`.
    deadline: Span,
});

section!(TakeSpec {
    /// How to retry while another caller holds the lock. Default: the step's own `retry`.
    retry: RetrySpec,
    /// An attempt that is made this long after the first one takes the lock anyway. `attempts`: once those are used up.
    steal_after: Steal,
    /// A lock that was not written for this long counts as free.
    expires_after: Span,
    /// Whether an attempt still writes when another caller holds the lock.
    writes_when_held: bool,
    /// Such an attempt fails even if a conflict runs it again and the lock is then free.
    looks_once: bool,
    /// Such an attempt makes the holder, once the user has left it, make the final save in place of its next save.
    asks_holder: bool,
});

section!(MergeSpec {
    /// A list of minimum times between two starts. The last time repeats.
    gaps: Many<Span>,
    /// After this time without a start, the list of gaps starts again.
    reset_after: Span,
});

section!(SpreadSpec {
    /// The number of keys.
    keys: Count<1>,
    /// Zipf's exponent. Default 0, which spreads evenly.
    skew: f64,
});

section!(StreamSpec {
    /// How long the stream is needed. Default: the whole run.
    watch: Varying<Span>,
    /// How long the stream lasts unless it is extended. Default: the call's `stream_lives`.
    lives: Span,
    /// How the stream is extended.
    extend: ExtendSpec,
    /// The workload that closes the stream.
    stop: Name,
    /// Reopens the stream this long after it ended too early.
    reopen: Span,
});

section!(ExtendSpec {
    /// The workload whose completed action extends the stream.
    with: Name,
    /// The time from opening or extending the stream to the next extension.
    every: Varying<Span>,
    /// The most extensions of one stream.
    times: Count,
});

impl WorkloadSpec {
    /// The workload's defaults that every one of its `steps` overrides.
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
        copy!(origin has_errors call store scope key size metadata cache cancel idempotent keys amounts subscribers expires waiting entries page_size wait pace skip_if_queued budget retry lock)
    }
}

impl StepSpec {
    /// Copies the missing fields from `other`, except the call.
    pub(crate) fn inherit(&mut self, other: &Self) {
        macro_rules! fill {
            ($($field:ident)*) => {
                $(if self.$field.is_none() { self.$field.clone_from(&other.$field); })*
            };
        }
        fill!(count chance store scope key size metadata cache cancel idempotent keys amounts subscribers expires waiting entries page_size wait pace skip_if_queued budget retry lock);
    }
}
