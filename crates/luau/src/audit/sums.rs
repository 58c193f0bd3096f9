//! The checks of the final return that add up: each player's purchases, and the totals that must be conserved.

use quotasim_engine::Time;
use quotasim_engine::game::{Finding, Loss, LossCause};

use super::{Audit, Happening, Ledger};
use crate::ids::Player;
use crate::value::{Value, View};

impl Audit {
    /// At the final return, a value that only purchases change must hold each purchase once.
    pub(super) fn check_receipts(&mut self, player: Player, index: usize, amount: f64, value: &Value) {
        let Some(ledger) = self.ledgers.get(&player).filter(|ledger| ledger.awaits_final_check && ledger.purchases > 0)
        else {
            return;
        };
        let number = |value: Option<&Value>| value.and_then(|value| value.view().number()).unwrap_or(0.0);
        let due = number(ledger.first.get(index)) + amount * f64::from(ledger.purchases);
        let extra = ((number(Some(value)) - due) / amount).round();
        let has_crashed = ledger.history.records().any(|record| matches!(record.what, Happening::Crashed(_)));
        let (loss, cause) = match extra > 0.0 {
            true => (Loss::ReceiptGrantedTwice, LossCause::RepeatedReceipt),
            false => (Loss::ReceiptLost, if has_crashed { LossCause::Crash } else { LossCause::NotSaved }),
        };
        let is_repeated =
            |what: &Happening| matches!(what, Happening::Decided { is_granted: true, is_recorded: false, .. });
        let telling = ledger.history.records().find(|record| {
            if extra > 0.0 { is_repeated(&record.what) } else { matches!(record.what, Happening::Crashed(_)) }
        });
        let purchases = ledger.history.records().filter(|record| matches!(record.what, Happening::Purchased(_)));
        let since = purchases
            .rev()
            .find(|purchase| telling.is_none_or(|telling| purchase.at <= telling.at))
            .map_or(Time::ZERO, |record| record.at);
        let finding = self.finding(player, loss, cause.into(), [View::Number(due), value.view()], since);
        let account = &mut self.accounts[index];
        (account.outcome.checked, account.outcome.changed) = (account.outcome.checked + 1, account.outcome.changed + 1);
        if extra != 0.0 {
            account.outcome.report(Finding { count: extra.abs() as u64, ..finding });
        }
    }

    pub(super) fn check_totals(&mut self) {
        for (index, account) in self.accounts.iter_mut().enumerate().filter(|(_, account)| account.setup.conserved) {
            let total = |values: fn(&Ledger) -> &[Value]| -> f64 {
                self.ledgers.values().filter_map(|ledger| values(ledger).get(index)?.view().number()).sum()
            };
            let (before, after) = (total(|ledger| &ledger.first), total(|ledger| &ledger.latest));
            let (loss, example) = if after > before { (Loss::Duplication, 0) } else { (Loss::Destruction, 1) };
            let unexplained = Finding { cause: LossCause::Script, ..Finding::default() };
            let finding = Finding {
                loss,
                // A transfer can be made safe against any fault, by recording it in one key first.
                is_preventable: true,
                count: (after - before).abs().round() as u64,
                had: before.to_string(),
                found: after.to_string(),
                ..account.first_rollbacks[example].take().unwrap_or(unexplained)
            };
            if finding.count > 0 {
                account.outcome.report(finding);
            }
        }
    }
}
