//! What scenarios come to, through the binary. Every expected figure follows from a rule, a formula or a measurement.

mod back_end;
mod bad_input;
mod callers;
mod case;
mod consequences;
mod counting;
mod data_files;
mod examples;
mod formulas;
mod homes;
mod incidents;
mod keys;
mod moves;
mod nest_limits;
mod people;
mod replay;
mod requests;
mod save_libraries;
mod server_budgets;
mod shared_limits;
mod steady_start;
mod triggers;
