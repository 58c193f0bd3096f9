//! The random streams of a run.
//!
//! Each workload has a stream for each purpose, seeded by its name, so a change to one setting leaves the other
//! draws as they were and neighbouring sweep points use common random numbers. The streams are public so that
//! another simulator can be given the same values. Draws are taken in the order in which things happen.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::model::Store;
use crate::name::Digest;
use crate::units::Share;

/// One stream of random values. This generator's output is fixed across releases of `rand`.
pub type Generator = Xoshiro256PlusPlus;

/// The source of all of one run's streams.
#[derive(Clone, Copy, Debug)]
pub struct RngSource(Digest);

/// A workload's streams.
#[derive(Clone, Debug)]
pub struct WorkloadRngs {
    /// The phases of `every` at 0s, a newcomer's `first`, and the gaps of `rate`.
    pub timing: Generator,
    /// Which owner a firing of `rate` belongs to.
    pub owner: Generator,
    /// The `chance` of actions and of steps.
    pub chance: Generator,
    /// `gap`, `delay` and a step's `wait`.
    pub delay: Generator,
    /// One draw for each leg that reaches the service.
    pub latency: Generator,
    /// Partial outages, and then the failure rate.
    pub failure: Generator,
    /// One draw for each wait with jitter.
    pub jitter: Generator,
    /// Shards, other users, `any`, kicks and streams.
    pub other: Generator,
    /// The sizes of requests whose call stores no data, and then their amounts.
    pub size: Generator,
}

/// The population's streams.
#[derive(Clone, Debug)]
pub struct PopulationRngs {
    pub session: Generator,
    /// Which users leave as the shape falls.
    pub leaver: Generator,
    /// Places, and stays in them.
    pub place: Generator,
    pub group: Generator,
    /// Teams at 0s.
    pub team: Generator,
    /// Which servers restart, and where and when their users join others.
    pub restart: Generator,
    /// Which users come back, and when.
    pub come_back: Generator,
    /// Which leaves a server notices late, and when.
    pub late_leave: Generator,
}

impl RngSource {
    pub fn new(seed: u64, replication: u32) -> Self {
        Self(Digest::EMPTY.word(seed).end().word(replication.into()).end())
    }

    /// The streams of the workload with this name.
    pub fn workload(self, name: &str) -> WorkloadRngs {
        let [timing, owner, chance, delay, latency, failure, jitter, other, size] = streams(self.0.text(name).end());
        WorkloadRngs { timing, owner, chance, delay, latency, failure, jitter, other, size }
    }

    pub fn people(self) -> PopulationRngs {
        let [session, leaver, place, group, team, restart, come_back, late_leave] = streams(self.0.end().end());
        PopulationRngs { session, leaver, place, group, team, restart, come_back, late_leave }
    }

    /// The quantile at which a key sits in every distribution of sizes. The store's name must have no variables.
    pub fn key_quantile(self, store: &Store, key: &str) -> f64 {
        self.quantile_of(Digest::of_store(store, |_| 0).text(key))
    }

    #[inline]
    pub(crate) fn quantile_of(self, key: Digest) -> f64 {
        let bits = self.0.word(key.0).end().end().0 >> 12;
        (bits as f64 + 0.5) / (1u64 << 52) as f64
    }
}

fn streams<const N: usize>(root: Digest) -> [Generator; N] {
    std::array::from_fn(|purpose| Generator::seed_from_u64(root.word(purpose as u64).0))
}

/// Whether something with this chance happens. Takes nothing from the stream if it is certain either way.
#[inline]
pub fn happens(chance: Share, stream: &mut Generator) -> bool {
    chance.0 >= 1.0 || (chance.0 > 0.0 && stream.random::<f64>() < chance.0)
}

/// The position among `len` things that a random word picks.
#[inline]
pub fn pick(word: u64, len: usize) -> usize {
    ((u128::from(word) * len as u128) >> 64) as usize
}

/// The position of the share that a draw falls in. Takes nothing from the stream if there is no choice.
pub(crate) fn pick_by_share(shares: impl ExactSizeIterator<Item = Share>, stream: &mut Generator) -> usize {
    if shares.len() < 2 {
        return 0;
    }
    let mut left = stream.random::<f64>();
    let mut picked = 0;
    for (position, share) in shares.enumerate().filter(|(_, share)| share.0 > 0.0) {
        picked = position;
        left -= share.0;
        if left < 0.0 {
            break;
        }
    }
    picked
}
