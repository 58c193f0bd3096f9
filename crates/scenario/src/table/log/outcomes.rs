//! What a log's real outcomes say: was the call refused by a limit?

use super::{Binding, Label};
use crate::diagnostics::Diagnostics;
use crate::table::errors::{invalid, quoted};

const REFUSED: &[&str] = &["429", "503", "dropped", "refused", "rejected", "throttled", "limited", "toomanyrequests"];
const PASSED: &[&str] = &["ok", "success", "succeeded", "passed", "allowed", "accepted", "cached", "failed"];

/// For each distinct outcome, whether it is a refusal. A call that failed for another reason did pass the limits.
pub(super) fn interpret(outcomes: &[Label], binding: &Binding) -> Result<Vec<bool>, Diagnostics> {
    let mut errors = Diagnostics::default();
    let mut meanings = Vec::new();
    for outcome in outcomes {
        // An error may come with its text, as in `429 Too Many Requests`.
        let words = outcome.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        match std::iter::once(&*outcome.text).chain(words).find_map(|word| is_refusal(word, binding)) {
            Some(meaning) => meanings.push(meaning),
            None => {
                let message = format!("{} is not an outcome", quoted(&outcome.text));
                let help = "write `ok`, `dropped`, an HTTP status, or the name or code of one of the platform's errors";
                errors.add(invalid(message, help).at_line(outcome.line));
            }
        }
    }
    errors.or(meanings)
}

fn is_refusal(word: &str, binding: &Binding) -> Option<bool> {
    let is = |name: &str| name.eq_ignore_ascii_case(word);
    if binding.refusals.iter().any(|name| is(name)) {
        Some(true)
    } else if binding.failures.iter().any(|name| is(name)) {
        Some(false)
    } else if REFUSED.iter().any(|name| is(name)) {
        Some(true)
    } else {
        let is_status = word.parse().is_ok_and(|status: u16| (100..600).contains(&status));
        (is_status || PASSED.iter().any(|name| is(name))).then_some(false)
    }
}
