//! The promises of reports, whatever they hold.

mod charts;
mod formats;
mod numbers;
mod pages;
mod results;
mod samples;
mod trace;
