//! Tests of the binary, as its users run it. Each file is one behaviour.

mod behaviour;
mod comparing;
mod manners;
mod manual;
mod replications;
mod results;
mod shards;
mod starting;
mod stored;
mod support;
mod sweeping;
mod thresholds;
mod tracing;
