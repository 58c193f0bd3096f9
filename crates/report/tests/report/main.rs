//! The promises of reports, whatever they hold.

mod charts;
mod folder;
mod formats;
mod numbers;
mod pages;
mod results;
mod samples;
mod trace;
