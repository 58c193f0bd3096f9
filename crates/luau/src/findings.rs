//! The errors, warnings and inert members that a run's scripts have met.

use std::collections::BTreeMap;

use quotasim_engine::RunError;
use quotasim_engine::game::{GameOutcome, Message};

const LONGEST_MESSAGE: usize = 300;
/// A script can make up any number of names.
const MOST_INERT: usize = 500;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) outcome: GameOutcome,
    /// While true, an error before a script's first yield ends the run.
    pub(crate) is_first_start: bool,
    pub(crate) fatal: Option<RunError>,
}

/// On one line, and without the addresses of tables, which differ between runs.
pub(crate) fn tidy(message: &str) -> String {
    let mut parts = message.split(": 0x");
    let mut text = parts.next().unwrap_or_default().to_owned();
    parts.for_each(|part| text.push_str(part.trim_start_matches(|letter: char| letter.is_ascii_hexdigit())));
    let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
    text
}

fn count(messages: &mut BTreeMap<String, Message>, line: String, text: &str) {
    let first = || Message { text: tidy(text.strip_prefix(&format!("{line}: ")).unwrap_or(text)), count: 0 };
    match messages.get_mut(&line) {
        Some(known) => known.count += 1,
        None => drop(messages.insert(line.clone(), Message { count: 1, ..first() })),
    }
}

impl Findings {
    pub(crate) fn list_inert(&mut self, name: &str) {
        if self.outcome.inert.len() < MOST_INERT {
            self.outcome.inert.insert(tidy(name));
        }
    }

    pub(crate) fn warn(&mut self, line: String, message: &str) {
        count(&mut self.outcome.warnings, line, message);
    }

    pub(crate) fn fail(&mut self, line: String, message: &str, is_at_start: bool) {
        count(&mut self.outcome.errors, line.clone(), message);
        if is_at_start && self.is_first_start {
            let is_located = line.is_empty() || message.starts_with(&line);
            let located = if is_located { tidy(message) } else { format!("{line}: {}", tidy(message)) };
            let help = "fix it, or list only the scripts that keep data in `run`, as in `run: [ServerScriptService.Data]` \
                        or `--run ServerScriptService.Data`; if it needs instances that exist only in Studio, name the \
                        place file as the project";
            let error = self.fatal.get_or_insert_with(|| RunError::Script {
                message: "a script cannot start".to_owned(),
                help: help.to_owned(),
            });
            if let RunError::Script { message, .. } = error {
                *message += &format!("\n{located}");
            }
        }
    }
}
