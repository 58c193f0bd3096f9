//! A game's own scripts as a scenario describes them. [`Files::load_game`](crate::Files::load_game) makes them run.

use std::path::PathBuf;

use quotasim_engine::driver::SharedFactory;
use quotasim_engine::{Share, Span, Varying};

use crate::facts::Setter;

/// The name of the workload that a game's requests belong to.
pub const WORKLOAD: &str = "game";

#[derive(Clone, Debug, PartialEq)]
pub struct GameSetup {
    pub project: PathBuf,
    /// The dotted paths of the scripts to start, or of what holds them; empty for all that a server would start.
    pub run: Vec<String>,
    pub play: Option<OwnScript>,
    pub audits: Vec<AuditSetup>,
    pub rules: ScriptRules,
}

/// A script that belongs to the scenario, and returns a function.
#[derive(Clone, Debug, PartialEq)]
pub enum OwnScript {
    File(PathBuf),
    Inline { name: String, text: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct AuditSetup {
    pub name: String,
    pub value: AuditedValue,
    /// A player may come back to more than it left with.
    pub grows: bool,
    /// The total over all players must stay what they began with.
    pub conserved: bool,
    /// Only purchases change the value, each by this much.
    pub per_purchase: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AuditedValue {
    /// The names from the player to the value.
    Path(Vec<String>),
    Function(OwnScript),
}

/// What the platform says about scripts' calls, beyond what its model has.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptRules {
    /// The most characters in a store's name, a scope, a key and all metadata.
    pub store: Option<u64>,
    pub scope: Option<u64>,
    pub key: Option<u64>,
    pub metadata: Option<u64>,
    pub default_scope: String,
    pub failed_writes_applied: Share,
    pub message_delay: Varying<Span>,
    pub receipts_repeated: Share,
    pub setter: Option<Setter>,
    /// For each call that takes a batch: its name, the units for each item, and the units besides.
    pub batches: Vec<(String, u32, u32)>,
}

impl ScriptRules {
    /// What a batch of so many items costs.
    pub fn units(&self, call: &str, items: u32) -> u32 {
        let batch = self.batches.iter().find(|(name, ..)| name == call);
        batch.map_or(1, |(_, each, besides)| items.saturating_mul(*each).saturating_add(*besides).max(1))
    }
}

#[derive(Clone, Debug)]
pub struct LoadedGame {
    pub factory: SharedFactory,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}
