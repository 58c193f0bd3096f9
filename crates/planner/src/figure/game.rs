//! The rows of the table for a game's own scripts and their audit.

use super::Explanation::{Findings, Nothing, PreventableFindings};
use super::Figure;
use super::Reader::Summary;
use super::rows::{attempts, count, peak};
use crate::Unit;
use crate::summary::Loss;

macro_rules! audited {
    ($row:ident, $field:ident) => {
        $row(concat!("{audit}.", stringify!($field)), Summary(|of, keys| Some(of.audit.get(keys.first()?)?.$field.0)))
    };
}

pub(super) static GAME: &[Figure] = &[
    count("errors", Summary(|of, _| Some(of.game.as_ref()?.errors.0))).bad(Nothing),
    count("warnings", Summary(|of, _| Some(of.game.as_ref()?.warnings.0))).bad(Nothing),
    count("kicks", Summary(|of, _| Some(of.game.as_ref()?.kicks.0))).bad(Nothing),
];

const ROLLED_BACK: &[Loss] = &[Loss::Rollback, Loss::Wipe];
pub const ROLLBACKS: Figure = audited!(count, rollbacks).bad(Findings(ROLLED_BACK));

pub(super) static AUDITS: &[Figure] = &[
    audited!(attempts, checked),
    audited!(attempts, changed),
    ROLLBACKS,
    audited!(count, wipes).bad(Findings(&[Loss::Wipe])),
    audited!(count, locked_out).bad(Findings(&[Loss::Lockout])),
    audited!(count, duplicated).bad(Findings(&[Loss::Duplication])),
    audited!(count, destroyed).bad(Findings(&[Loss::Destruction])),
    audited!(count, receipts_granted_twice).bad(Findings(&[Loss::ReceiptGrantedTwice])),
    audited!(count, receipts_lost).bad(Findings(&[Loss::ReceiptLost])),
    audited!(count, preventable).bad(PreventableFindings),
    count("{audit}.play_minutes_lost", Summary(|of, keys| Some(of.audit.get(keys.first()?)?.play_minutes_lost)))
        .bad(Findings(ROLLED_BACK)),
    peak("{audit}.slowest_load", Unit::Seconds, Summary(|of, keys| Some(of.audit.get(keys.first()?)?.slowest_load)))
        .bad(Nothing),
];
