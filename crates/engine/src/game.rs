//! What a driver that runs a game's scripts reports, besides the requests that the engine counts itself.

use std::collections::{BTreeMap, BTreeSet};

use crate::cause::Cause;
use crate::units::{Bytes, Span};

/// A script's line is written as `file:line`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameOutcome {
    /// The errors that no script caught, by line.
    pub errors: BTreeMap<String, Message>,
    pub warnings: BTreeMap<String, Message>,
    /// The members that scripts used, and that do nothing here.
    pub inert: BTreeSet<String>,
    /// The counted requests that have ended, by line and call.
    pub calls: BTreeMap<(String, String), CallCounts>,
    pub kicks: u64,
    /// The paths of the values that players had, which an audit could follow.
    pub player_values: BTreeSet<String>,
    /// The remotes that had a handler, each as `fire` or `invoke` and an expression for it.
    pub remotes: BTreeSet<String>,
    pub audits: Vec<AuditOutcome>,
}

/// The first message at a line, and how many there were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub text: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CallCounts {
    pub requests: u64,
    pub dropped: u64,
    pub failed: u64,
    /// Their server ended before the answer.
    pub cut_off: u64,
    pub largest: Bytes,
    pub slowest: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditOutcome {
    /// Returns at which the value was compared.
    pub checked: u64,
    /// Visits in which the value changed.
    pub changed: u64,
    pub play_lost_seconds: f64,
    /// From a returning player's first join until its values were there.
    pub slowest_load: Span,
    /// One for each kind of loss and cause.
    pub findings: Vec<Finding>,
    /// If nobody was checked: the first error of a function that reads a value.
    pub problem: Option<String>,
}

/// The first case of a kind of loss, and how many there were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub loss: Loss,
    pub cause: LossCause,
    /// Whether other code could have prevented it.
    pub is_preventable: bool,
    /// Of returns, players or receipts; for a total that changed, the difference.
    pub count: u64,
    pub user_id: u64,
    pub had: String,
    pub found: String,
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loss {
    /// A player came back to another value, but not to a new player's.
    #[default]
    Rollback,
    Wipe,
    Lockout,
    Duplication,
    Destruction,
    ReceiptGrantedTwice,
    ReceiptLost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LossCause {
    FailedLoad(Cause),
    FailedSave(Cause),
    Crash,
    /// The server ended before the save took effect.
    Shutdown,
    /// The next server read the key before the save took effect.
    Race,
    StaleCache,
    /// Another write replaced the save.
    Overwritten,
    /// No save held the value that the player left with.
    NotSaved,
    InvalidValue,
    RepeatedReceipt,
    /// No player was rolled back, so the scripts themselves changed a total.
    #[default]
    Script,
}

/// One line of a finding's timeline. Times are seconds from 0s, and negative in the lead-in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moment {
    pub at: f64,
    pub server: Option<u32>,
    pub what: String,
    /// When a request read or wrote its key.
    pub took_effect: Option<f64>,
    pub line: String,
    pub key: String,
    pub value: String,
}

impl AuditOutcome {
    /// Adds a finding to those of its kind and cause, of which the first stays the example.
    pub fn report(&mut self, finding: Finding) {
        let kind = |of: &Finding| (of.loss, of.cause, of.is_preventable);
        match self.findings.iter_mut().find(|known| kind(known) == kind(&finding)) {
            Some(known) => known.count += finding.count,
            None => self.findings.push(finding),
        }
    }
}
