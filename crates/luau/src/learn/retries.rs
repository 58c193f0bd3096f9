//! How scripts try a failed request again, as an outage shows it.
//!
//! A library may retry from any thread, so a retry is known only by its timing: after most failures, the same line asks
//! for the same key again, and far sooner than it would have anyway.

use std::collections::BTreeMap;

use quotasim_engine::{Span, Time};

use super::workloads::rounded;
use crate::ids::VisitId;

/// A longer wait is not taken for a retry's.
const LONGEST_WAIT: Span = Span::from_secs(60);
/// An attempt is retried if this share of its failures is followed in time.
const MOST: f64 = 0.75;
/// Once fewer requests are left to watch, the attempts are taken to have no end.
const FEWEST: usize = 5;
/// Scripts that try so often are taken to try without end.
const MOST_ATTEMPTS: usize = 64;
/// The last waits are written as one, if they differ by less than this share.
const ALIKE: f64 = 0.1;

/// When each attempt was made, and when it failed.
type Attempts = Vec<(Time, Time)>;

/// The failed requests of one pattern on one occasion.
#[derive(Debug, Default)]
pub(super) struct Failures(BTreeMap<Subject, Attempts>);

/// A request's server, the visit that it belongs to, and its store and key.
pub(super) type Subject = (u32, Option<VisitId>, String, String);

impl Failures {
    pub(super) fn has(&self, subject: &Subject) -> bool {
        self.0.contains_key(subject)
    }

    pub(super) fn add(&mut self, subject: Subject, made: Time, failed: Time) {
        let attempts = self.0.entry(subject).or_default();
        attempts.extend((attempts.len() < MOST_ATTEMPTS).then_some((made, failed)));
    }

    /// The `retry` field, if there are retries. `usual_gap` is the seconds between two requests when none fails.
    pub(super) fn retry(&self, usual_gap: f64, outage_end: Time) -> Option<String> {
        let longest = LONGEST_WAIT.as_secs_f64().min(usual_gap / 2.0);
        let (mut going, mut waits): (Vec<&Attempts>, Vec<f64>) = (self.0.values().collect(), Vec::new());
        let mut fewest = FEWEST;
        let is_endless = loop {
            let attempt = waits.len();
            let wait = |of: &Attempts| Some((of.get(attempt + 1)?.0.max(of[attempt].1) - of[attempt].1).as_secs_f64());
            // Near the end of the outage, the next attempt may have worked.
            going.retain(|of| of[attempt].1 + LONGEST_WAIT + LONGEST_WAIT < outage_end);
            let failed = going.len();
            fewest = if attempt == 0 { failed.div_ceil(2).clamp(1, fewest) } else { fewest };
            if failed < fewest || attempt + 1 == MOST_ATTEMPTS {
                break true;
            }
            going.retain(|of| wait(of).is_some_and(|wait| wait < longest));
            if (going.len() as f64) < MOST * failed as f64 {
                break false;
            }
            let mut seen: Vec<f64> = going.iter().copied().filter_map(wait).collect();
            seen.sort_by(f64::total_cmp);
            waits.push(seen[seen.len() / 2].max(Span::FRAME.as_secs_f64()));
        };
        let last = *waits.last()?;
        let attempts = if is_endless { "unlimited".to_owned() } else { (waits.len() + 1).to_string() };
        waits.truncate(waits.iter().rposition(|wait| (wait - last).abs() >= ALIKE * last).map_or(1, |at| at + 2));
        let waits: Vec<_> = waits.into_iter().map(|wait| format!("{}s", rounded(wait))).collect();
        Some(format!("retry: {{attempts: {attempts}, waits: [{}]}}", waits.join(", ")))
    }
}
