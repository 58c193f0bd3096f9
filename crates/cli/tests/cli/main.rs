//! Tests of the binary, as its users run it. Each file is one behaviour.
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

mod advice_rules;
mod advising;
mod agreement;
mod behaviour;
mod causes;
mod charting;
mod checking;
mod comparing;
mod deciding;
mod input_errors;
mod lasting;
mod lasting_answers;
mod manual;
mod ownership;
mod plan_range;
mod planning;
mod rate_shapes;
mod replications;
mod report_folder;
mod results;
mod reviewing;
#[cfg(feature = "luau")]
mod scripts;
mod shards;
mod starting;
mod stored;
mod storing;
mod support;
mod sweeping;
mod thresholds;
mod tracing;
mod unix_conventions;
mod unreached;
