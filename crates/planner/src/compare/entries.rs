//! Running the scenarios of a comparison with the same seeds.

use quotasim_scenario::Scenario;

use super::Side;
use crate::queue::try_map;
use crate::{Error, Monitor, Recording, Summary, replicate};

/// With fewer, the interval of a difference is too wide to say much.
const LEAST_REPLICATIONS: u32 = 5;

/// A single result is judged by the range of the other side's replications, which five often understate.
const REPLICATIONS_AGAINST_ONE: u32 = 20;

#[derive(Clone, Debug)]
pub enum Entry {
    Scenario(Box<Scenario>),
    Saved(Box<Summary>),
}

impl Entry {
    fn name(&self) -> &str {
        match self {
            Self::Scenario(scenario) => &scenario.name,
            Self::Saved(result) => &result.name,
        }
    }
}

/// The seed and the replications that every scenario of a comparison runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    pub seed: u64,
    pub replications: u32,
}

impl Seeds {
    /// Those of the first stored result, which cannot change. Without a stored result: the first scenario's seed, and
    /// the most replications that any scenario asks for, but at least five.
    pub fn shared_by<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let mut shared = None::<Self>;
        for entry in entries {
            match entry {
                Entry::Saved(result) => return Self { seed: result.seed, replications: result.replications.max(1) },
                Entry::Scenario(scenario) => {
                    let shared = shared.get_or_insert(Self { seed: scenario.seed, replications: LEAST_REPLICATIONS });
                    shared.replications = shared.replications.max(scenario.replications);
                }
            }
        }
        shared.unwrap_or(Self { seed: 1, replications: LEAST_REPLICATIONS })
    }

    /// With another seed than a single stored run has, only several replications can show how much is chance.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        let is_against_one = seed != self.seed && self.replications == 1;
        Self { seed, replications: if is_against_one { REPLICATIONS_AGAINST_ONE } else { self.replications } }
    }
}

/// The result of each entry. The file names label the sides if two entries have the same name.
pub fn sides(mut entries: Vec<(String, Entry)>, seeds: Seeds, monitor: &dyn Monitor) -> Result<Vec<Side>, Error> {
    for (_, entry) in &mut entries {
        if let Entry::Scenario(scenario) = entry {
            (scenario.seed, scenario.replications) = (seeds.seed, seeds.replications);
            monitor.expect(seeds.replications.into());
        }
    }
    let is_repeated = |at: usize| entries[..at].iter().any(|(_, other)| other.name() == entries[at].1.name());
    let names_tell_apart = !(0..entries.len()).any(is_repeated);
    try_map(&entries, |(file, entry)| {
        let result = match entry {
            Entry::Saved(result) => Summary::clone(result),
            Entry::Scenario(scenario) => {
                replicate(scenario, 0..seeds.replications, Recording::default(), monitor)?.summary(scenario)
            }
        };
        Ok(Side { label: if names_tell_apart { entry.name() } else { file }.to_owned(), result })
    })
}
