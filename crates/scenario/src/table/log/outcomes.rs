//! What real outcomes say: was the call refused by a limit?

use super::Label;
use crate::diagnostics::Diagnostics;
use crate::table::errors::{invalid, quoted};

const REFUSED: &[&str] = &[
    "429",
    "503",
    "dropped",
    "refused",
    "rejected",
    "throttled",
    "limited",
    "toomanyrequests",
    "ratelimited",
    "ratelimitexceeded",
    "ratelimiterror",
    "resourceexhausted",
];
const SUCCEEDED: &[&str] =
    &["ok", "statusok", "success", "succeeded", "completed", "passed", "allowed", "accepted", "cached"];
const FAILED: &[&str] = &["failed", "failure", "error", "timeout"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    /// A limit or a full queue refused it.
    Refused,
    /// It passed the limits, and failed for another reason.
    Failed,
}

/// The names and codes of a platform's errors.
#[derive(Clone, Debug, Default)]
pub struct ErrorNames {
    /// Those with which limits and full queues refuse.
    pub refusals: Vec<String>,
    pub failures: Vec<String>,
}

impl ErrorNames {
    /// An error may come with its text, as in `429 Too Many Requests`.
    pub fn status(&self, text: &str) -> Option<Status> {
        let words = || text.split(|c: char| !c.is_alphanumeric() && c != '_');
        // A general code may come before the name of a refusal, as in `502: KeyThrottled`.
        let names_refusal = |word: &str| word.starts_with(char::is_alphabetic) && is_among(word, &self.refusals);
        if words().any(names_refusal) {
            return Some(Status::Refused);
        }
        std::iter::once(text).chain(words()).find_map(|word| self.status_of_word(word))
    }

    fn status_of_word(&self, word: &str) -> Option<Status> {
        let meanings = [
            (is_among(word, &self.refusals), Status::Refused),
            (is_among(word, &self.failures), Status::Failed),
            (is_among(word, REFUSED), Status::Refused),
            (is_among(word, SUCCEEDED) || word.parse().is_ok_and(|code: u16| (100..400).contains(&code)), Status::Ok),
            (is_among(word, FAILED) || word.parse().is_ok_and(|code: u16| (400..600).contains(&code)), Status::Failed),
        ];
        meanings.into_iter().find_map(|(is_meant, status)| is_meant.then_some(status))
    }

    /// For each distinct outcome, whether it is a refusal; `None` if the call got no answer.
    pub(super) fn interpret(&self, outcomes: &[Label]) -> Result<Vec<Option<bool>>, Diagnostics> {
        let mut errors = Diagnostics::default();
        let mut meanings = Vec::new();
        for outcome in outcomes {
            let status = self.status(&outcome.text);
            meanings.push(status.map(|status| status == Status::Refused));
            if status.is_none() && !matches!(&*outcome.text, "0" | "000" | "-1" | "-") {
                let message = format!("{} is not an outcome", quoted(&outcome.text));
                let help = "write `ok`, `dropped`, an HTTP status, or the name or code of one of the platform's errors; `columns: {outcome: none}` ignores the column";
                errors.add(invalid(message, help).at_line(outcome.line));
            }
        }
        errors.or(meanings)
    }
}

/// In any letter case, and with or without spaces and underscores.
fn is_among(word: &str, names: &[impl AsRef<str>]) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !matches!(byte, b' ' | b'_')).map(|byte| byte.to_ascii_lowercase())
    }
    names.iter().any(|name| letters(name.as_ref()).eq(letters(word)))
}
