//! A platform's limits and caps, and the prices of going beyond them.

use quotasim_engine::model::{Algorithm, Cap, Dimension};
use quotasim_engine::{Amount, Bytes, Span};

use super::SmallMap;
use crate::facts::Certainty;
use crate::syntax::read::{
    Allowance, Count, Many, Name, NumberType, OrUnlimited, Read, Schema, Sink, Size, choice, section, word_enum,
};
use crate::syntax::yaml::Node;

// The second words are the names of the caps in files that were written for 0.2.0, which have no `counts`.
word_enum!(Counted {
    "projects" => Projects,
    "homes" | "structures" => Homes,
    "users" => Users,
    "users_per_home" | "users_per_structure" => UsersPerHome
});
word_enum!(WhenFullWord { "refuse" => Refuse, "send_back" => SendBack });
choice!(Certainty { "documented" => Documented, "measured" => Measured, "assumed" => Assumed, "unpublished" => Unpublished, });
choice!(Algorithm {
    "token_bucket" => TokenBucket,
    "sliding_log" => SlidingLog,
    "fixed_window" => FixedWindow,
    "anchored_window" => AnchoredWindow,
    "concurrency" => Concurrency,
    "held" => Held,
});
choice!(Dimension {
    "server" => Server,
    "client" => Client,
    "user" => User,
    "project" => Project,
    "device" => Device,
    "store" => Store,
    "key" => Key,
    "call" => Call,
});

/// A bucket's balance: an amount, a multiple of its allowance, or unlimited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Balance {
    pub(crate) level: Cap,
    pub(crate) is_size: bool,
}

impl Read for Balance {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        const MOST_TIMES: f64 = 1e6;
        let Some(times) = node.as_text().and_then(|text| text.strip_suffix(['x', 'X', '×'])) else {
            let OrUnlimited(given) = OrUnlimited::<Allowance>::read(node, sink)?;
            let level = given.map_or(Cap::Unlimited, |given| Cap::At(given.amount));
            return Some(Self { level, is_size: given.is_some_and(|given| given.is_size) });
        };
        match f64::read(&Node::text(times, &node.at), sink)? {
            times if times > MOST_TIMES => {
                sink.fail(node.at.error(format!("write at most {MOST_TIMES}x, or `unlimited`")))
            }
            times => Some(Self { level: Cap::Times(Amount::from_f64(times)), is_size: false }),
        }
    }

    fn schema() -> Schema {
        OrUnlimited::<Allowance>::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Allowance::number_at(path)
    }
}

section!(LimitSpec {
    /// The rate-limiting algorithm.
    algorithm: Algorithm,
    /// The allowance per period without users, or `unlimited`.
    base: OrUnlimited<Allowance>,
    /// Added for each user: the server's if `by` has server, else all concurrent users.
    per_user: Allowance,
    /// Added for each open server.
    per_server: Allowance,
    /// The allowance's period.
    period: Span,
    /// One counter for each combination of these. Default: one for all.
    by: Many<Dimension>,
    /// A bucket's first balance. Default: its cap.
    start: Balance,
    /// Where a bucket's refill stops: a number, a multiple such as 3x, or `unlimited`. Default 1x.
    cap: Balance,
    /// When its server closes, a bucket's balance is raised to this multiple of its base.
    closing_lift: f64,
    /// What it counts: requests (the default), bytes, copies of a message, or any word that steps give under `amounts`.
    unit: Name,
    /// After refusing a request, it refuses all others for this long.
    ban: Span,
    /// Sizes are rounded up to a multiple of this.
    round: Bytes,
    /// The limit lives in the caller, and makes requests wait in this queue.
    queue: Name,
    /// Without room, the service refuses (the default), or sends the request back to its caller's queue.
    when_full: WhenFullWord,
    /// What a refusal is counted as. Default: the limit's name.
    error: Name,
    /// The limit applies only to requests for a device of this type.
    device_type: Name,
    /// The number of concurrent users is read only this often.
    users_lag: Span,
    /// For a `held` limit: the allowance follows the most concurrent users within this time.
    users_peak: Span,
    /// Calls, or whole services, that pay it, besides the calls that name it under `charges`.
    calls: Many<Name>,
    /// Where the figures come from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well it is known.
    certainty: Certainty,
    /// What else a reader should know.
    note: Name,
});

section!(AccountCapSpec {
    /// The highest count that is allowed.
    most: Count,
    /// What is counted. Default: the cap's name.
    counts: Counted,
    /// Where the figure comes from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well the figure is known.
    certainty: Certainty,
});

section!(SetterSpec {
    /// Its name.
    function: Name,
    /// A line that calls it, with {name}, {base} and {per_user}.
    code: Name,
    /// The level whose limits it sets.
    level: Name,
    /// The minimum and the maximum base.
    base: [f64; 2],
    /// The minimum and the maximum allowance per user.
    per_user: [f64; 2],
    /// The limits that take other ranges.
    narrower: SmallMap<SetterRangesSpec>,
});

section!(SetterRangesSpec {
    /// The minimum and the maximum base.
    base: [f64; 2],
    /// The minimum and the maximum allowance per user.
    per_user: [f64; 2],
});

section!(StorageLimitSpec {
    /// The bytes that are allowed without any users.
    base: Size,
    /// Bytes for each lifetime user.
    per_user: Size,
    /// How long a deleted store still counts.
    deleted_stores_count_for: Span,
    /// Where the figures come from.
    source: Name,
    /// The date of the source.
    date: Name,
});

section!(PriceSpec {
    /// The price, in the platform's currency.
    price: f64,
    /// How many requests, units or bytes the price is for. Default 1.
    per: Allowance,
    /// The calls, or whole services, whose successful requests are paid for.
    calls: Many<Name>,
    /// With `calls`: the amount that is paid for, instead of requests.
    unit: Name,
    /// Instead of `calls`: the limit, or `storage`, beyond which use is paid for.
    beyond: Name,
    /// For what is stored: the time that the price is for.
    each: Span,
    /// With `beyond`: the most to spend in a month. Without it nothing is bought, and the limit holds.
    budget: f64,
    /// Where the price comes from.
    source: Name,
    /// The date of the source.
    date: Name,
    /// How well it is known.
    certainty: Certainty,
});
