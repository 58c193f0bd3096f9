//! The promises of reports, whatever they hold.

mod charts;
mod folder;
mod formats;
mod numbers;
mod samples;
mod trace;
