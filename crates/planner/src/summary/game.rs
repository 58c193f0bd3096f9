//! What a game's own scripts did, and what the audit of their data found.

pub use quotasim_scenario::game::WORKLOAD as GAME_WORKLOAD;
use serde::{Deserialize, Serialize};

use crate::Count;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GameFigures {
    /// Errors that no script caught.
    pub errors: Count,
    pub warnings: Count,
    pub kicks: Count,
    /// The most frequent first.
    pub error_lines: Vec<ScriptMessage>,
    pub warning_lines: Vec<ScriptMessage>,
    /// The requests of each line, the busiest first.
    pub calls: Vec<ScriptCall>,
    /// The members that scripts used, and that do nothing here.
    pub inert: Vec<String>,
    /// The paths of the values that players had.
    pub player_values: Vec<String>,
    /// The remotes that had a handler, each as `fire` or `invoke` and an expression for it.
    pub remotes: Vec<String>,
}

/// The first message at a script's line, and how many there were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptMessage {
    pub line: String,
    pub message: String,
    pub count: Count,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptCall {
    pub line: String,
    pub call: String,
    pub requests: Count,
    pub dropped: Count,
    pub failed: Count,
    /// Their server ended before the answer.
    pub cut_off: Count,
    pub largest_bytes: u64,
    pub slowest: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditFigures {
    /// Returns at which the value was compared.
    pub checked: Count,
    /// Visits in which the value changed.
    pub changed: Count,
    /// Returns to another value than the player left with.
    pub rollbacks: Count,
    /// The part of `rollbacks` that went back to a new player's value.
    pub wipes: Count,
    pub locked_out: Count,
    /// By how much a conserved total rose, or fell.
    pub duplicated: Count,
    pub destroyed: Count,
    pub receipts_granted_twice: Count,
    pub receipts_lost: Count,
    /// The part of all those losses that other code could have prevented.
    pub preventable: Count,
    pub play_minutes_lost: f64,
    pub slowest_load: f64,
    /// Those that could have been prevented come first, and then the most frequent.
    pub findings: Vec<Finding>,
    /// If nobody was checked: the first error of a function that reads a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    Rollback,
    Wipe,
    Lockout,
    Duplication,
    Destruction,
    ReceiptGrantedTwice,
    ReceiptLost,
}

/// The call that a cause of the service's made fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailedCall {
    Load,
    Save,
}

/// The first case of a kind of loss with one cause, and how many there were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub loss: Loss,
    pub cause: String,
    pub failed_call: Option<FailedCall>,
    pub preventable: bool,
    pub count: Count,
    pub user_id: u64,
    pub had: String,
    pub found: String,
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// It is negative in the lead-in, and beyond the duration at the final return.
    pub at: f64,
    pub server: Option<u32>,
    pub what: String,
    /// When a request read or wrote its key.
    pub took_effect: Option<f64>,
    pub line: String,
    pub key: String,
    pub value: String,
}
